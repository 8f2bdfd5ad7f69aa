//! Carries out the actions of the receipts, and applies the evidence writer's reports.

use std::time::Instant;

use amphikey::Mode;
use amphikey_c1222::Envelope;
use amphikey_model::evidence::{KeyUsage, Usage};
use amphikey_model::status::LinkState;

use super::Engine;
use crate::alarms::Alarm;
use crate::receipts::{Action, EvidenceTask, Quota, Report};

impl Engine {
    pub(super) fn dispatch_receipt_actions(&mut self, now: Instant) {
        while let Some(action) = self.receipts.poll_action() {
            match action {
                Action::Store(task) => self
                    .actions
                    .push_back(crate::action::Action::Evidence(EvidenceTask(task))),
                Action::Send(peer, bytes) => {
                    let encoded = Envelope::Unknown { bytes: &bytes };
                    let sent = self.wan.send(now, &peer, Mode::Authenticated, &encoded);
                    if sent.is_err() {
                        self.receipts.end(peer, None);
                    }
                }
                Action::RenewSession(peer) => {
                    self.wan.renew_session(now, &peer, Mode::Authenticated)
                }
                // Requests that wait for a receipt on that link are then never delivered.
                Action::EndLink(peer, offence) => {
                    self.wan.disconnect(now, &peer);
                    let who = self.with_relay(|_, cx| cx.describe_peer(&peer));
                    match offence {
                        Some(offence) => {
                            let message = format!("{who} {offence}, so its link was ended");
                            self.alarms.set(now, Alarm::Receipts(peer), Some(message));
                        }
                        None => tracing::warn!(
                            "closed the link to {who}, since receipts cannot be stored or sent"
                        ),
                    }
                }
            }
        }
    }

    pub(super) fn handle_report(&mut self, now: Instant, report: Report) {
        match report {
            Report::Filed(filed) => {
                if let Some(proof) = self.receipts.handle_filed(now, *filed) {
                    self.with_relay(|relay, cx| relay.handle_proof(&proof, cx));
                }
            }
            Report::Broken(failure) => {
                self.receipts.set_store_broken(now, failure.is_some());
                self.alarms.set(now, Alarm::Evidence, failure);
            }
        }
    }

    /// Recomputes the quota, and raises an alarm if it is used up or will be in a week.
    pub(super) fn apply_usage(&mut self, now: Instant, usage: &Usage) {
        let trusted =
            [LinkState::Up, LinkState::Down].map(|it| self.stats.fleet.in_state(it).len());
        // A store that deletes early has no shares.
        let devices = trusted.iter().filter(|_| !usage.deletes_early).sum();
        let quota_at = |bytes: fn(&KeyUsage) -> u64| {
            let by_key = usage.by_key.iter();
            let used = by_key.map(|(key, used)| (self.owner_of(key).cloned(), bytes(used)));
            let used = used.chain([(None, usage.index_bytes)]);
            Quota::new(usage.capacity, devices, used)
        };
        let (quota, next_week) = (quota_at(|used| used.now), quota_at(|used| used.in_a_week));

        let is_full = quota.shortage();
        let fills_soon = next_week.shortage().filter(|_| !usage.deletes_early);
        let state = match is_full {
            Some(_) => "has run out, so requests that need evidence get `onp`",
            None => "will run out within a week at the present rate",
        };
        let alarm = is_full.or(fills_soon).map(|device| match device {
            Some(device) => {
                format!("the evidence quota, of which {device:?} takes the most, {state}")
            }
            None => format!("the evidence quota {state}"),
        });
        self.alarms.set(now, Alarm::EvidenceRoom, alarm);
        self.receipts.set_quota(quota, usage.deletes_early);
    }
}
