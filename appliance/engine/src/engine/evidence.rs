//! Between the receipts, the links and the threads that store evidence.

use std::time::Instant;

use amphikey::Mode;
use amphikey_c1222::Envelope;
use amphikey_model::evidence::{KeyUsage, Usage};
use amphikey_model::live::LinkState;
use amphikey_model::name::Name;

use super::Engine;
use crate::alarms::Alarm;
use crate::receipts::{Action, EvidenceTask, Report, Room};

impl Engine {
    pub(super) fn dispatch_receipt_actions(&mut self, now: Instant) {
        while let Some(action) = self.receipts.poll_action() {
            let wan = self.end.wan_mut();
            match action {
                Action::Store(task) => self
                    .actions
                    .push_back(crate::action::Action::Evidence(EvidenceTask(task))),
                Action::Send(peer, bytes) => {
                    let encoded = Envelope::Unknown { bytes: &bytes };
                    if wan.send(now, &peer, Mode::Authenticated, &encoded).is_err() {
                        self.receipts.end(peer, None);
                    }
                }
                Action::RenewSession(peer) => wan.renew_session(now, &peer, Mode::Authenticated),
                // What waits on that link is then never delivered.
                Action::EndLink(peer, offence) => {
                    wan.disconnect(now, &peer);
                    let who = self.split_for_relay(now).1.describe_peer(&peer);
                    match offence {
                        Some(offence) => {
                            let message = format!("{who} {offence}, so its link was ended");
                            self.alarms.set(now, Alarm::Receipts(peer), Some(message));
                        }
                        None => tracing::warn!(
                            "the link to {who} is ended, since its receipts cannot be kept up"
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
                    self.with_relay(now, |relay, cx| relay.handle_proof(&proof, cx));
                }
            }
            Report::Broken(failure) => {
                self.receipts.set_store_broken(now, failure.is_some());
                self.alarms.set(now, Alarm::Evidence, failure);
            }
        }
    }

    /// Shares out the room anew, and warns if it is short now or will be in a week.
    pub(super) fn apply_usage(&mut self, now: Instant, usage: &Usage) {
        let trusted =
            [LinkState::Up, LinkState::Down].map(|it| self.stats.fleet.in_state(it).len());
        let devices = if usage.deletes_early {
            0
        } else {
            trusted.iter().sum()
        };
        let room_at = |bytes: fn(&KeyUsage) -> u64| {
            let by_key = usage.by_key.iter();
            let used = by_key.map(|(key, used)| (self.owner_of(key).cloned(), bytes(used)));
            Room::new(
                usage.capacity,
                devices,
                used.chain([(None, usage.index_bytes)]),
            )
        };
        let (room, next_week) = (room_at(|used| used.now), room_at(|used| used.in_a_week));

        let whose = |device: Option<&Name>| match device {
            Some(device) => format!("the room for evidence, of which {device:?} takes the most,"),
            None => "the room for evidence".into(),
        };
        let alarm = match (room.shortage(), next_week.shortage()) {
            (Some(device), _) => Some(format!(
                "{} has run out, so requests that would go unproved get `onp`",
                whose(device)
            )),
            (None, Some(device)) if !usage.deletes_early => Some(format!(
                "{} will run out within a week at the present rate",
                whose(device)
            )),
            _ => None,
        };
        self.alarms.set(now, Alarm::EvidenceRoom, alarm);
        self.receipts.set_room(room, usage.deletes_early);
    }
}
