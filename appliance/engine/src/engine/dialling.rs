//! Carries the orders to open a connection for streams. The driver opens and runs that.

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Features};
use amphikey_model::management::{DialError, DialOrder};
use amphikey_model::name::Name;

use super::Engine;
use crate::action::{Action, Dial};
use crate::time::Now;
use crate::wan::Wan;

impl Engine {
    /// Sends the order to `device` or, on a field gateway, to the preferred hub.
    pub fn send_dial(
        &mut self,
        now: Now,
        device: Option<&Name>,
        order: &DialOrder,
    ) -> Result<(), DialError> {
        let peer = match &self.wan {
            Wan::Hub(_) => device.and_then(|device| self.directory.peer_of(device)),
            Wan::Field(field) => field.peer_at(None),
        };
        let holders = self.cluster.as_ref().zip(device);
        let holders = holders.map(|(cluster, device)| cluster.holders(device));
        let no_link = DialError::NoLink(holders.unwrap_or_default());
        let Some(peer) = peer.filter(|peer| self.wan.any_mode(peer).is_some()) else {
            return Err(no_link);
        };
        if !self.wan.features(&peer).contains(Features::STREAMS) {
            // Until the first messages of a link have crossed, the peer's features are unknown.
            let is_known = self.wan.policy_version(&peer).is_some();
            return Err(if is_known { DialError::TooOld } else { no_link });
        }
        let envelope = Envelope::Dial {
            mode: order.mode.into(),
            is_for_device: order.is_for_device,
            token: &order.token,
        };
        let is_sent = self.step(now, |engine, now| engine.wan.notify(now, &peer, &envelope));
        is_sent.then_some(()).ok_or(no_link)
    }

    pub(super) fn handle_dial(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        is_for_device: bool,
        token: &str,
    ) {
        let order = DialOrder {
            mode: mode.into(),
            is_for_device,
            token: token.into(),
        };
        let dial = match &self.wan {
            Wan::Hub(_) => (self.owner_of(peer)).map(|device| Dial::Asked(device.clone(), order)),
            Wan::Field(field) => (field.link(peer)).map(|link| Dial::Told(link.url.clone(), order)),
        };
        self.actions.extend(dial.map(Box::new).map(Action::Dial));
    }
}
