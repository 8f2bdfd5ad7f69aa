//! Diagnostics that start in this node: probes of a meter, and echoes over a link.

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Envelope;
use amphikey_model::name::Name;
use amphikey_model::probe::Trace;
use c1222::{ApTitle, BaseOid};

use super::Engine;
use crate::action::{Action, EchoId};
use crate::relay::{Context, Relay};
use crate::sockets::ConnectionId;
use crate::time::Now;
use crate::wan::Wan;

impl Engine {
    /// The OID that relative ApTitles start from. A field gateway learns it from its hub.
    pub fn base_oid(&self) -> &BaseOid {
        &self.directory.base_oid
    }

    /// Opens a connection from within this node, as if to the hub's `listener` from an allowed address.
    /// It is driven like an accepted one. `trace` names its user, and says whether it carries a password.
    pub fn open_probe(&mut self, now: Now, listener: Name, trace: &Trace) -> ConnectionId {
        let open =
            |relay: &mut Relay, cx: &mut Context<'_>| relay.open_probe(listener, trace.clone(), cx);
        self.step(now, |engine, _| engine.with_relay(open))
    }

    /// Sends an echo: on a hub to the device of `meter`, and on a field gateway to the hub at the URL `hub` or
    /// to its preferred one. Returns `None` if that link is down. The reply is an [`Action::EchoReply`].
    pub fn send_echo(
        &mut self,
        now: Now,
        meter: Option<&ApTitle>,
        hub: Option<&str>,
    ) -> Option<EchoId> {
        let peer = match &self.wan {
            Wan::Hub(_) => {
                self.directory
                    .device_of_meter(&self.directory.absolute(meter?.into()))?
                    .peer?
            }
            Wan::Field(field) => field.peer_at(hub)?,
        };
        self.step(now, |engine, now| {
            let (token, is_reply) = (engine.receipts.rng.next_u64(), false);
            let echo = Envelope::Echo { token, is_reply };
            engine
                .wan
                .notify(now, &peer, &echo)
                .then_some(EchoId { peer, token })
        })
    }

    pub(super) fn handle_echo(
        &mut self,
        peer: Fingerprint,
        mode: Mode,
        token: u64,
        is_reply: bool,
    ) {
        if is_reply {
            self.with_relay(|relay, cx| relay.handle_echo_reply(&peer, token, cx));
            return self
                .actions
                .push_back(Action::EchoReply(EchoId { peer, token }));
        }
        // If the link is too congested for this, the sender times out.
        let reply = Envelope::Echo {
            token,
            is_reply: true,
        };
        let _ = self.wan.send(self.time.instant, &peer, mode, &reply);
    }
}
