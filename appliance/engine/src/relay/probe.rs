//! Requests that come from this node itself, and meet the same rules as any other.

use amphikey::Mode;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::policy::{Direction, Inspected, RuleKeys};
use amphikey_model::probe::{Setback, Trace};

use super::connections::Origin;
use super::egress::check_floor;
use super::fault::Fault;
use super::judge::judge;
use super::{Context, Relay};
use crate::sockets::{ConnectionId, Side};

impl Relay {
    pub fn open_probe(
        &mut self,
        listener: Name,
        trace: &Trace,
        cx: &mut Context<'_>,
    ) -> ConnectionId {
        let id = cx.sockets.add(Side::Lan, None);
        let origin = Origin::Probe {
            user: trace.user.clone(),
            has_bare_password: trace.has_bare_password,
        };
        self.connections.insert(cx.now, id, origin, listener);
        id
    }

    /// The mode that a request towards a meter would arrive in, and where it would go.
    pub fn vet(
        &self,
        listener: &Name,
        apdu: &[u8],
        cx: &Context<'_>,
    ) -> Result<(Mode, Endpoint), Setback> {
        let vet = || {
            let message =
                Inspected::new(apdu, apdu.len()).map_err(|error| Fault::malformed(&error))?;
            let verdict = judge(
                &message,
                Direction::ToMeter,
                listener.as_str(),
                cx.directory,
                |_| RuleKeys::All,
            )?;
            check_floor(cx.config, verdict.mode, verdict.classes)?;
            let meter = verdict.device.meter(&verdict.meter);
            let meter = meter.ok_or_else(|| Fault::denied("the meter has no address"))?;
            Ok((verdict.mode, meter.address.clone()))
        };
        vet().map_err(|fault: Fault| fault.to_setback())
    }
}
