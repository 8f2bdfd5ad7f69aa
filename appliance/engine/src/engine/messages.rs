//! From a link's messages to the part of the engine that each is for.

use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Move};
use anyhow::{Result, bail, ensure};

use super::Engine;
use crate::relay::Provable;
use crate::wan::{End, Wan};

impl Engine {
    pub(super) fn handle_message(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        order: u64,
        payload: &[u8],
    ) -> Result<()> {
        self.receipts.note_traffic(now, peer);
        let (envelope, provable) = match (Envelope::parse(payload)?, mode) {
            (Envelope::Move(Move::Ready { is_elsewhere }), _) if self.cluster.is_some() => {
                self.handle_ready(now, peer, is_elsewhere);
                return Ok(());
            }
            (
                envelope @ (Envelope::Profile(_)
                | Envelope::Holds { .. }
                | Envelope::Assignment { .. }
                | Envelope::Standing(_)
                | Envelope::Move(_)),
                _,
            ) => return self.handle_setting(now, peer, mode, order, &envelope),
            (Envelope::Echo { token, is_reply }, _) => {
                self.handle_echo(now, peer, mode, token, is_reply);
                return Ok(());
            }
            (Envelope::Unknown { .. }, _) => return Ok(()),
            (Envelope::Keys(message), _) => {
                return self
                    .end
                    .wan_mut()
                    .handle_key_message(now, peer, mode, message);
            }
            (
                envelope @ (Envelope::Receipt { bytes } | Envelope::ChainedReceipt { bytes }),
                Mode::Authenticated,
            ) => {
                let is_chained = matches!(envelope, Envelope::ChainedReceipt { .. });
                self.receipts.handle_receipt(peer, bytes, is_chained);
                return Ok(());
            }
            (Envelope::Done { session }, Mode::Authenticated) => {
                return self.receipts.handle_done(now, peer, session);
            }
            (
                Envelope::Provable {
                    session,
                    counter,
                    salt,
                    inner,
                },
                Mode::Authenticated,
            ) => {
                let envelope = Envelope::parse(inner)?;
                ensure!(
                    matches!(
                        envelope,
                        Envelope::Request { .. }
                            | Envelope::Stamped { .. }
                            | Envelope::Answer { .. }
                    ),
                    "{envelope:?} is nothing to prove"
                );
                let provable = Provable {
                    session,
                    counter,
                    salt,
                    inner,
                };
                (envelope, Some(provable))
            }
            (envelope @ (Envelope::Request { .. } | Envelope::Stamped { .. }), Mode::Deniable)
            | (
                envelope @ (Envelope::Answer { .. }
                | Envelope::Failure { .. }
                | Envelope::Delivered { .. }
                | Envelope::FlowClosed { .. }
                | Envelope::Sighting { .. }),
                _,
            ) => (envelope, None),
            (other, _) => bail!("{other:?} has no place in {mode} mode"),
        };
        let (relay, mut cx) = self.split_for_relay(now);
        relay.handle_envelope(peer, mode, envelope, provable, &mut cx)
    }

    fn handle_setting(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        order: u64,
        envelope: &Envelope<'_>,
    ) -> Result<()> {
        // Whoever could remove a device's Profile could make it pass for one without features.
        if let (End::Hub(hub), Envelope::Holds { .. }) = (&mut self.end, envelope)
            && order > 0
            && hub.awaits_first_message(peer)
        {
            hub.disconnect(now, peer);
            bail!("the first message of its link is missing");
        }
        let (end, mut cx) = self.split_for_wan(now);
        end.wan_mut()
            .handle_setting(peer, mode, envelope, &mut cx)?;
        if let Envelope::Profile(_) = envelope {
            let features = self.end.wan().features(peer);
            self.receipts.set_features(*peer, features);
        }
        self.with_relay(now, |relay, cx| relay.retry(peer, cx));
        Ok(())
    }
}
