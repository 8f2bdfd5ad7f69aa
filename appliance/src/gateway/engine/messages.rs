//! From a link's messages, past the notary, to the relay.

use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Move};
use anyhow::{Result, bail};

use super::Engine;
use crate::gateway::alarms::Alarm;
use crate::gateway::notary::{Arrival, Report};

impl Engine {
    pub(super) fn handle_message(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        payload: Vec<u8>,
    ) -> Result<()> {
        self.notary.note_traffic(now, peer);
        let arrival = match (Envelope::parse(&payload)?, mode) {
            (Envelope::Move(Move::Ready { is_elsewhere }), _) if self.cluster.is_some() => {
                self.handle_ready(now, peer, is_elsewhere);
                return Ok(());
            }
            (
                envelope @ (Envelope::Holds { .. }
                | Envelope::Assignment { .. }
                | Envelope::Standing(_)
                | Envelope::Move(_)),
                _,
            ) => {
                let (end, mut around) = self.split_for_wan(now);
                end.wan_mut()
                    .handle_setting(peer, mode, &envelope, &mut around)?;
                self.with_relay(now, |relay, cx| relay.retry(peer, cx));
                return Ok(());
            }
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
            (Envelope::Receipt { bytes }, Mode::Authenticated) => {
                self.notary.handle_receipt(peer, bytes);
                return Ok(());
            }
            (Envelope::Done { session }, Mode::Authenticated) => {
                return self
                    .notary
                    .handle_done(now, peer, session, self.end.wan_mut());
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
                let (relay, cx) = self.split_for_relay(now);
                let (flow, awaits_receipt) = match Envelope::parse(inner)? {
                    Envelope::Request {
                        ticket,
                        listener,
                        apdu,
                        ..
                    } => (Some(ticket.flow), relay.needs_receipt(listener, apdu, &cx)),
                    Envelope::Answer { .. } => (None, false),
                    other => bail!("{other:?} is nothing to prove"),
                };
                let booking = Some(
                    self.notary
                        .receive(now, peer, session, counter, salt, inner)?,
                );
                Arrival {
                    mode,
                    envelope: inner.to_vec(),
                    flow,
                    booking,
                    awaits_receipt,
                }
            }
            (Envelope::Request { ticket, .. }, Mode::Deniable) => {
                Arrival::unsigned(mode, Some(ticket.flow), payload)
            }
            (Envelope::FlowClosed { flow }, _) => Arrival::unsigned(mode, Some(flow), payload),
            (Envelope::Answer { .. }, Mode::Deniable)
            | (Envelope::Failure { .. } | Envelope::Sighting { .. }, _) => {
                Arrival::unsigned(mode, None, payload)
            }
            (other, _) => bail!("{other:?} has no place in {mode} mode"),
        };
        if let Some(arrival) = self.notary.pass(peer, arrival) {
            self.deliver(now, peer, arrival);
        }
        Ok(())
    }

    fn deliver(&mut self, now: Instant, peer: &Fingerprint, arrival: Arrival) {
        let (relay, mut cx) = self.split_for_relay(now);
        let envelope = Envelope::parse(&arrival.envelope);
        let is_accepted = envelope
            .is_ok_and(|envelope| relay.handle_envelope(peer, arrival.mode, envelope, &mut cx));
        if let Some(booking) = arrival.booking.filter(|_| is_accepted) {
            self.notary.accept(now, peer, booking);
        }
    }

    pub(super) fn handle_report(&mut self, now: Instant, report: Report) {
        match report {
            Report::Filed(filed) => {
                let peer = filed.peer;
                for arrival in self.notary.handle_filed(now, filed, self.end.wan_mut()) {
                    self.deliver(now, &peer, arrival);
                }
            }
            Report::Trouble(trouble) => {
                self.notary.set_store_broken(now, trouble.is_some());
                self.alarms.set(now, Alarm::Evidence, trouble);
            }
        }
    }

    /// Ends the links on which receipts have failed. What waits on them is then never delivered.
    pub(super) fn end_failed_links(&mut self, now: Instant) {
        while let Some((peer, offence)) = self.notary.poll_ending() {
            let who = self.split_for_relay(now).1.describe_peer(&peer);
            match offence {
                Some(offence) => self.alarms.set(
                    now,
                    Alarm::Receipts(peer),
                    Some(format!("{who} {offence}, so its link was ended")),
                ),
                None => tracing::warn!(
                    "the link to {who} is ended, since its receipts cannot be kept up"
                ),
            }
            self.end.wan_mut().disconnect(now, &peer);
        }
    }
}
