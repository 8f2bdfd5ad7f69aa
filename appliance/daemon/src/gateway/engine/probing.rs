//! The engine's part in a [probe](crate::gateway::probe): flows from within, and echoes.

use std::collections::HashMap;
use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Envelope;
use amphikey_model::config::Role;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::probe::{Setback, Trace};
use amphikey_net::wire::Pipe;
use c1222::{ApTitle, BaseOid};
use tokio::sync::{oneshot, watch};

use super::Engine;
use crate::gateway::wan::End;

/// The echoes that are under way.
#[derive(Debug, Default)]
pub struct Echoes(HashMap<(Fingerprint, u64), oneshot::Sender<()>>);

impl Engine {
    /// This node's ApTitle, what relative ones hang from, and its role.
    pub fn setting(&self) -> (ApTitle, BaseOid, Role) {
        (
            self.config.ap_title.clone(),
            self.directory.base_oid.clone(),
            self.config.role.clone(),
        )
    }

    /// On a hub, takes `pipe` as a connection to `listener`, whoever that allows.
    pub fn open_flow(
        &mut self,
        now: Instant,
        pipe: Pipe,
        listener: Name,
        trace: watch::Sender<Trace>,
    ) {
        self.with_relay(now, |relay, cx| {
            relay.adopt_probe(pipe, listener, trace, cx)
        });
    }

    /// On a field gateway, what would become of this request if the hub sent it.
    pub fn vet(
        &mut self,
        now: Instant,
        listener: &Name,
        apdu: &[u8],
    ) -> Result<(Mode, Endpoint), Setback> {
        let (relay, cx) = self.split_for_relay(now);
        relay.vet(listener, apdu, &cx)
    }

    /// Resolves when the far end of the meter's link, or else a hub, has answered. With no such
    /// link, it fails at once.
    pub fn send_echo(
        &mut self,
        now: Instant,
        meter: Option<&ApTitle>,
        hub: Option<&str>,
    ) -> oneshot::Receiver<()> {
        let peer = match &self.end {
            End::Hub(_) => meter
                .map(|meter| self.directory.absolute(meter.into()))
                .and_then(|meter| self.directory.device_of_meter(&meter)?.peer),
            End::Field(field) => field.peer_at(hub),
        };
        let (done, returned) = oneshot::channel();
        let (wan, token) = (self.end.wan_mut(), rand::random());
        let echo = Envelope::Echo {
            token,
            is_reply: false,
        };
        if let Some(peer) = peer
            && let Some(mode) = wan.any_mode(&peer)
            && wan.send(now, &peer, mode, &echo).is_ok()
        {
            self.echoes.0.retain(|_, waiter| !waiter.is_closed());
            self.echoes.0.insert((peer, token), done);
        }
        returned
    }

    pub(super) fn handle_echo(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        token: u64,
        is_reply: bool,
    ) {
        if !is_reply {
            // On a link too congested for this, the asker's own timer answers.
            let reply = Envelope::Echo {
                token,
                is_reply: true,
            };
            let _ = self.end.wan_mut().send(now, peer, mode, &reply);
        } else if let Some(done) = self.echoes.0.remove(&(*peer, token)) {
            let _ = done.send(());
        }
    }
}
