//! Parses each message from a link, and passes it to the part that it concerns.

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Move};
use amphikey_model::status::Reason;
use anyhow::{Result, bail};

use super::Engine;
use crate::action::Action;
use crate::relay::{Answer, Arrival, Exchange, Provable};
use crate::wan::Wan;

impl Engine {
    /// `order` counts the messages of the link from 0.
    pub(super) fn handle_message(
        &mut self,
        peer: Fingerprint,
        mode: Mode,
        order: u64,
        payload: &[u8],
    ) -> Result<()> {
        let (now, is_signed) = (self.time.instant, mode == Mode::Authenticated);
        self.receipts.note_traffic(now, &peer);
        let (envelope, provable) = parse(payload, mode)?;
        let exchange = |ticket| Exchange { peer, mode, ticket };
        match envelope {
            Envelope::Request {
                ticket,
                policy,
                listener,
                apdu,
            }
            | Envelope::Stamped {
                ticket,
                policy,
                listener,
                apdu,
                ..
            } if provable.is_some() || !is_signed => {
                let stamp = match envelope {
                    Envelope::Stamped { stamp, .. } => Some(stamp),
                    _ => None,
                };
                let arrival = Arrival {
                    exchange: exchange(ticket),
                    policy,
                    listener,
                    stamp,
                    apdu,
                };
                self.with_relay(|relay, cx| relay.deliver_request(&arrival, provable, cx))?;
            }
            Envelope::Broadcast {
                ticket,
                policy,
                listener,
                audience,
                stamp,
                apdu,
            } if provable.is_some() || !is_signed => {
                let arrival = Arrival {
                    exchange: exchange(ticket),
                    policy,
                    listener,
                    stamp: Some(stamp),
                    apdu,
                };
                self.with_relay(|relay, cx| {
                    relay.deliver_broadcast(&arrival, audience, provable, cx)
                })?;
            }
            Envelope::Report {
                ticket,
                first,
                runs,
            } if provable.is_some() || !is_signed => {
                self.with_relay(|relay, cx| {
                    relay.handle_report(exchange(ticket), (first, runs), provable, cx)
                })?;
            }
            Envelope::Answer { ticket, last, apdu } => {
                let answer = Answer {
                    exchange: exchange(ticket),
                    last,
                    apdu,
                };
                self.with_relay(|relay, cx| relay.deliver_answer(answer, provable, cx))?;
            }
            _ if provable.is_some() => bail!("{envelope:?} cannot be covered by a receipt"),
            Envelope::Failure {
                ticket,
                code,
                cause,
            } => self
                .with_relay(|relay, cx| relay.deliver_failure(exchange(ticket), code, cause, cx)),
            Envelope::Delivered { ticket } => {
                self.with_relay(|relay, cx| relay.handle_delivered(exchange(ticket), cx))
            }
            Envelope::FlowClosed { flow } => {
                self.with_relay(|relay, cx| relay.handle_flow_closed(&peer, flow, cx))
            }
            Envelope::Sighting { ap_title, from } => {
                if let Ok(meter) = ap_title.parse() {
                    let device = self.owner_of(&peer).cloned();
                    let refused = Reason::UnknownMeter.origin(from).device(device.as_ref());
                    self.with_relay(|_, cx| cx.observe_refusal(refused.meter(Some(&meter))));
                    self.with_relay(|relay, cx| relay.meters.note_reported(&peer, meter, from, cx));
                }
            }
            Envelope::Registered { ap_title, address } => {
                let report = (ap_title, address);
                let checked =
                    self.with_relay(|relay, cx| relay.handle_registered(&peer, report, cx));
                self.actions
                    .extend(checked.map(Box::new).map(Action::Registration));
            }
            Envelope::Receipt { bytes } | Envelope::ChainedReceipt { bytes } if is_signed => {
                let is_chained = matches!(envelope, Envelope::ChainedReceipt { .. });
                self.receipts.handle_receipt(&peer, bytes, is_chained);
            }
            Envelope::Done { session } if is_signed => {
                self.receipts.handle_done(now, &peer, session)?
            }
            Envelope::Outbox(word) => self.handle_outbox_word(peer, word)?,
            Envelope::Echo { token, is_reply } => self.handle_echo(peer, mode, token, is_reply),
            Envelope::Vitals { bytes } => self.handle_vitals(&peer, bytes)?,
            Envelope::Dial {
                mode,
                is_for_device,
                token,
            } => self.handle_dial(&peer, mode, is_for_device, token),
            Envelope::Move(Move::Ready { is_elsewhere }) if self.cluster.is_some() => {
                self.handle_ready(now, &peer, is_elsewhere)
            }
            Envelope::Keys(_) => {
                let (wan, mut cx) = self.split_for_wan();
                wan.handle_control(&peer, mode, envelope, &mut cx)?;
            }
            Envelope::Profile(_)
            | Envelope::Holds { .. }
            | Envelope::Assignment { .. }
            | Envelope::Update { .. }
            | Envelope::Comparison { .. }
            | Envelope::Standing(_)
            | Envelope::Move(_) => {
                // An attacker who drops a device's Profile must not make it pass for an old release.
                if let (Wan::Hub(hub), Envelope::Holds { .. }, 1..) =
                    (&mut self.wan, envelope, order)
                    && hub.awaits_first_message(&peer)
                {
                    hub.server.disconnect(now, &peer);
                    bail!("the first message of its link is missing");
                }
                let (wan, mut cx) = self.split_for_wan();
                wan.handle_control(&peer, mode, envelope, &mut cx)?;
                if let Envelope::Profile(_) = envelope {
                    self.receipts.set_features(peer, self.wan.features(&peer));
                    self.with_relay(|_, cx| cx.greet_outbox(&peer));
                }
                if let Envelope::Profile(_) | Envelope::Holds { .. } = envelope {
                    self.start_vitals(peer);
                }
                self.with_relay(|relay, cx| relay.retry(&peer, cx));
            }
            Envelope::Unknown { .. } => {}
            _ => bail!("{envelope:?} is not allowed in {mode} mode"),
        }
        Ok(())
    }
}

/// Returns the message inside a `Provable`, with its wrapper, or any other as it is.
fn parse(payload: &[u8], mode: Mode) -> Result<(Envelope<'_>, Option<Provable<'_>>)> {
    match Envelope::parse(payload)? {
        Envelope::Provable {
            session,
            counter,
            salt,
            inner,
        } if mode == Mode::Authenticated => {
            let inner = (inner, Envelope::parse(inner)?);
            let provable = Provable {
                session,
                counter,
                salt,
                inner,
            };
            Ok((inner.1, Some(provable)))
        }
        envelope => Ok((envelope, None)),
    }
}
