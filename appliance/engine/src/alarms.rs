//! Conditions that need a person. Each is logged when it starts, and shown by `status` until it ends.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::live::{AlarmKind, RaisedAlarm};
use amphikey_model::name::Name;

use crate::time::Now;

/// A second holder of a key tries again every few minutes, for as long as it exists.
const DUPLICATE_MEMORY: Duration = Duration::from_secs(15 * 60);

/// Long enough for the next shift to see it.
const RECEIPTS_MEMORY: Duration = Duration::from_secs(24 * 3600);

/// Any link may break with a receipt under way, but not this often within [`RECEIPTS_MEMORY`].
const SUSPICIOUS_HANG_UPS: u32 = 3;

/// A condition that needs an operator. Lists of alarms are in this order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    /// This hub cannot reach the shared database.
    Database,
    /// An earlier copy of the registry has replaced the current one.
    Rewind,
    /// The node was restored from a backup, and awaits confirmation.
    Restored,
    /// A background job has hung or crashed.
    Stalled,
    /// A revocation is in force, but not yet in the registry.
    Unstored,
    /// The registry cannot be read.
    Registry,
    /// Evidence is not being copied to the shared database.
    Copying,
    /// The state folder cannot be read or written.
    Storage,
    /// The stored policy is damaged.
    Policy,
    /// The policy is due for review.
    PolicyReview,
    /// Evidence cannot be stored.
    Evidence,
    /// The evidence store is full, or will be within a week.
    EvidenceRoom,
    /// Stored evidence cannot be closed, indexed or deleted.
    EvidenceUpkeep,
    /// This hub was removed from its cluster.
    Removed,
    /// The hub with this member key cannot be reached.
    HubLost(Fingerprint),
    /// Two nodes hold this key.
    DuplicateKey(Fingerprint),
    /// This peer has withheld or forged receipts.
    Receipts(Fingerprint),
    /// This device is over its data budget. It is last, so that many of these hide no other alarm.
    OverBudget(Name),
}

impl Alarm {
    fn kind(&self) -> AlarmKind {
        match self {
            Self::Database | Self::Copying => AlarmKind::Database,
            Self::Rewind => AlarmKind::DatabaseRewound,
            Self::Restored => AlarmKind::Restored,
            Self::Stalled => AlarmKind::Stalled,
            Self::Unstored => AlarmKind::Revocation,
            Self::Storage | Self::Registry | Self::EvidenceUpkeep => AlarmKind::Storage,
            Self::EvidenceRoom => AlarmKind::EvidenceRoom,
            Self::Policy => AlarmKind::Policy,
            Self::PolicyReview => AlarmKind::PolicyReview,
            Self::Evidence => AlarmKind::Evidence,
            Self::Removed | Self::HubLost(_) => AlarmKind::Cluster,
            Self::DuplicateKey(_) => AlarmKind::DuplicateKey,
            Self::Receipts(_) => AlarmKind::Receipts,
            Self::OverBudget(_) => AlarmKind::DataBudget,
        }
    }

    fn peer(&self) -> Option<&Fingerprint> {
        match self {
            Self::DuplicateKey(peer) | Self::Receipts(peer) => Some(peer),
            Self::Removed | Self::HubLost(_) | Self::OverBudget(_) => None,
            Self::Storage | Self::Policy | Self::PolicyReview | Self::Evidence => None,
            Self::EvidenceRoom | Self::EvidenceUpkeep => None,
            Self::Database | Self::Rewind | Self::Copying => None,
            Self::Restored | Self::Stalled | Self::Unstored | Self::Registry => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Alarms {
    raised: BTreeMap<Alarm, Raised>,
    /// How often a peer's link has ended with a receipt owed, and since when.
    hang_ups: BTreeMap<Fingerprint, (u32, Instant)>,
}

#[derive(Debug)]
struct Raised {
    message: String,
    since: Instant,
    last: Instant,
}

impl Alarms {
    /// Raises the alarm with a message, or ends it.
    pub fn set(&mut self, now: Instant, alarm: Alarm, message: Option<String>) {
        let earlier = self.raised.remove(&alarm);
        let Some(message) = message else {
            if let Some(earlier) = earlier {
                log_end(&alarm, &earlier);
            }
            return;
        };
        if earlier
            .as_ref()
            .is_none_or(|earlier| earlier.message != message)
        {
            let kind = alarm.kind();
            tracing::error!(
                alarm = kind.as_str(),
                remedy = kind.remedy(),
                "alarm: {message}"
            );
        }
        let since = earlier.map_or(now, |earlier| earlier.since);
        self.raised.insert(
            alarm,
            Raised {
                message,
                since,
                last: now,
            },
        );
    }

    /// Makes these devices the only ones with an alarm about their budget.
    pub fn set_over_budget(&mut self, now: Instant, messages: BTreeMap<Name, String>) {
        let is_over = |alarm: &Alarm, _: &mut Raised| matches!(alarm, Alarm::OverBudget(device) if !messages.contains_key(device));
        for (alarm, raised) in self.raised.extract_if(.., is_over) {
            log_end(&alarm, &raised);
        }
        for (device, message) in messages {
            self.set(now, Alarm::OverBudget(device), Some(message));
        }
    }

    /// Notes a link that ended while `who` owed a receipt.
    pub fn note_hang_up(&mut self, now: Instant, peer: Fingerprint, who: &str) {
        let (count, since) = self.hang_ups.entry(peer).or_insert((0, now));
        if now - *since >= RECEIPTS_MEMORY {
            (*count, *since) = (0, now);
        }
        *count += 1;
        let alarm = Alarm::Receipts(peer);
        if *count >= SUSPICIOUS_HANG_UPS && !self.is_raised(&alarm) {
            let message = format!("{who} keeps dropping its link while it owes a receipt");
            self.set(now, alarm, Some(message));
        }
    }

    pub fn expire(&mut self, now: Instant) {
        let is_over = |alarm: &Alarm, raised: &mut Raised| match alarm {
            Alarm::DuplicateKey(_) => now - raised.last >= DUPLICATE_MEMORY,
            Alarm::Receipts(_) => now - raised.last >= RECEIPTS_MEMORY,
            Alarm::Removed | Alarm::HubLost(_) | Alarm::OverBudget(_) => false,
            Alarm::Storage | Alarm::Policy | Alarm::PolicyReview | Alarm::Evidence => false,
            Alarm::EvidenceRoom | Alarm::EvidenceUpkeep => false,
            Alarm::Rewind | Alarm::Restored => false,
            Alarm::Stalled | Alarm::Unstored | Alarm::Registry => false,
            Alarm::Database | Alarm::Copying => false,
        };
        for (alarm, raised) in self.raised.extract_if(.., is_over) {
            log_end(&alarm, &raised);
        }
    }

    pub fn is_raised(&self, alarm: &Alarm) -> bool {
        self.raised.contains_key(alarm)
    }

    pub fn list(
        &self,
        now: Now,
        device_of: impl Fn(&Fingerprint) -> Option<Name>,
    ) -> impl Iterator<Item = RaisedAlarm> {
        self.raised.iter().map(move |(alarm, raised)| RaisedAlarm {
            kind: alarm.kind(),
            device: match alarm {
                Alarm::OverBudget(device) => Some(device.clone()),
                _ => alarm.peer().and_then(&device_of),
            },
            since: now.time_of(raised.since),
            message: raised.message.clone(),
            remedy: alarm.kind().remedy().into(),
        })
    }

    pub fn counts(&self) -> BTreeMap<AlarmKind, u64> {
        let mut counts: BTreeMap<_, _> = AlarmKind::ALL.iter().map(|kind| (*kind, 0)).collect();
        for alarm in self.raised.keys() {
            *counts.entry(alarm.kind()).or_default() += 1;
        }
        counts
    }
}

fn log_end(alarm: &Alarm, raised: &Raised) {
    tracing::info!(
        alarm = alarm.kind().as_str(),
        "alarm over: {}",
        raised.message
    );
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn only_repeated_hang_ups_raise_an_alarm_and_it_passes() {
        let peer = [0; 32].into();
        let (mut alarms, start) = (Alarms::default(), crate::time::test_start());
        let next_day = start + RECEIPTS_MEMORY;
        for at in [start, start, next_day, next_day] {
            alarms.note_hang_up(at, peer, "it");
            assert!(!alarms.is_raised(&Alarm::Receipts(peer)));
        }
        alarms.note_hang_up(next_day, peer, "it");
        assert_eq!(alarms.counts()[&AlarmKind::Receipts], 1);
        alarms.expire(next_day + RECEIPTS_MEMORY);
        assert_eq!(alarms.counts()[&AlarmKind::Receipts], 0);
    }
}
