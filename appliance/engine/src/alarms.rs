//! Conditions that need an operator. Each is logged when it starts, and shown until it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::name::Name;
use amphikey_model::status::{AlarmKind, RaisedAlarm};
use amphikey_model::usage::Month;
use strum::VariantArray;

use crate::time::Now;

/// A second node with the same key redials every few minutes, so its alarm outlasts that gap.
const DUPLICATE_MEMORY: Duration = Duration::from_secs(15 * 60);

/// How long an alarm about receipts or lost messages lasts, so that the next shift sees it.
pub const EVENT_MEMORY: Duration = Duration::from_secs(24 * 3600);

/// A link may drop while a receipt is owed, but this many drops in a day are an alarm.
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
    /// The policy, or a rule of it, is only observed.
    PolicyObserved,
    /// This brake is on.
    Brake(Name),
    /// Rollouts have stopped by themselves.
    Rollout,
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
    /// The head-end cannot be reached.
    HeadEnd,
    /// The port of a managed tunnel cannot be opened.
    Tunnel,
    /// This device, or this gateway itself, cannot write its outbox.
    Outbox(Option<Name>),
    /// This device, or this gateway itself, has lost meters' own messages.
    MessagesLost(Option<Name>),
    /// Two nodes hold this key.
    DuplicateKey(Fingerprint),
    /// This peer has withheld or forged receipts.
    Receipts(Fingerprint),
    /// This device stays with an older assignment.
    Assignment(Name),
    /// This device's vitals need an operator.
    Vitals(Name),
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
            Self::PolicyObserved => AlarmKind::PolicyObserved,
            Self::Brake(_) => AlarmKind::Brake,
            Self::Rollout => AlarmKind::Rollout,
            Self::Evidence => AlarmKind::Evidence,
            Self::Removed | Self::HubLost(_) => AlarmKind::Cluster,
            Self::HeadEnd => AlarmKind::HeadEnd,
            Self::Tunnel => AlarmKind::Tunnel,
            Self::Outbox(_) => AlarmKind::Outbox,
            Self::MessagesLost(_) => AlarmKind::MessagesLost,
            Self::DuplicateKey(_) => AlarmKind::DuplicateKey,
            Self::Receipts(_) => AlarmKind::Receipts,
            Self::Assignment(_) => AlarmKind::Assignment,
            Self::Vitals(_) => AlarmKind::Vitals,
            Self::OverBudget(_) => AlarmKind::DataBudget,
        }
    }
}

/// A device that has used more data than its budget.
#[derive(Debug)]
pub struct OverBudget {
    /// Its name.
    pub device: Name,
    /// Its budget for one month.
    pub budget_megabytes: u32,
    /// The month in which it went over.
    pub month: Month,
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
        if earlier.as_ref().is_none_or(|it| it.message != message) {
            let (kind, remedy) = (alarm.kind().as_str(), alarm.kind().remedy());
            tracing::error!(alarm = kind, remedy, "alarm: {message}");
        }
        let raised = Raised {
            message,
            since: earlier.map_or(now, |earlier| earlier.since),
            last: now,
        };
        self.raised.insert(alarm, raised);
    }

    /// Makes these devices the only ones with an alarm about their budget.
    pub fn set_over_budget(&mut self, now: Instant, devices: Vec<OverBudget>) {
        let names: BTreeSet<_> = devices.iter().map(|it| &it.device).collect();
        self.end_where(|alarm, _| matches!(alarm, Alarm::OverBudget(it) if !names.contains(it)));
        for it in devices {
            // The message leaves out the amount used, or it would be logged again with each change.
            let (device, budget, month) = (it.device, it.budget_megabytes, it.month);
            let message =
                format!("{device:?} has used more than its budget of {budget} MB in {month}");
            self.set(now, Alarm::OverBudget(device), Some(message));
        }
    }

    /// Makes these brakes, each with its message, the only ones with an alarm.
    pub fn set_brakes(&mut self, now: Instant, on: BTreeMap<Name, String>) {
        self.end_where(|alarm, _| matches!(alarm, Alarm::Brake(it) if !on.contains_key(it)));
        for (brake, message) in on {
            self.set(now, Alarm::Brake(brake), Some(message));
        }
    }

    /// Makes these devices, each with its message, the only ones with an alarm about their vitals.
    pub fn set_troubled(&mut self, now: Instant, devices: BTreeMap<Name, String>) {
        self.end_where(|alarm, _| matches!(alarm, Alarm::Vitals(it) if !devices.contains_key(it)));
        for (device, message) in devices {
            self.set(now, Alarm::Vitals(device), Some(message));
        }
    }

    fn end_where(&mut self, is_over: impl Fn(&Alarm, &Raised) -> bool) {
        for (alarm, raised) in self.raised.extract_if(.., |alarm, it| is_over(alarm, it)) {
            log_end(&alarm, &raised);
        }
    }

    /// Notes a link that ended while `who` owed a receipt.
    pub fn note_hang_up(&mut self, now: Instant, peer: Fingerprint, who: &str) {
        let (count, since) = self.hang_ups.entry(peer).or_insert((0, now));
        if now - *since >= EVENT_MEMORY {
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
        self.end_where(|alarm, raised| match alarm {
            Alarm::DuplicateKey(_) => now - raised.last >= DUPLICATE_MEMORY,
            Alarm::Receipts(_) | Alarm::MessagesLost(_) => now - raised.last >= EVENT_MEMORY,
            _ => false,
        });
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
                Alarm::Outbox(device) | Alarm::MessagesLost(device) => device.clone(),
                Alarm::OverBudget(device) | Alarm::Assignment(device) => Some(device.clone()),
                Alarm::Vitals(device) => Some(device.clone()),
                Alarm::DuplicateKey(peer) | Alarm::Receipts(peer) => device_of(peer),
                _ => None,
            },
            since: now.time_of(raised.since),
            message: raised.message.clone(),
            remedy: alarm.kind().remedy().into(),
        })
    }

    pub fn counts(&self) -> BTreeMap<AlarmKind, u64> {
        let mut counts: BTreeMap<_, _> =
            AlarmKind::VARIANTS.iter().map(|kind| (*kind, 0)).collect();
        for alarm in self.raised.keys() {
            *counts.entry(alarm.kind()).or_default() += 1;
        }
        counts
    }
}

fn log_end(alarm: &Alarm, raised: &Raised) {
    let alarm = alarm.kind().as_str();
    tracing::info!(alarm, "alarm over: {}", raised.message);
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn only_repeated_hang_ups_raise_an_alarm_and_it_passes() {
        let peer = [0; 32].into();
        let (mut alarms, start) = (Alarms::default(), crate::time::test_start());
        let next_day = start + EVENT_MEMORY;
        for at in [start, start, next_day, next_day] {
            alarms.note_hang_up(at, peer, "it");
            assert!(!alarms.is_raised(&Alarm::Receipts(peer)));
        }
        alarms.note_hang_up(next_day, peer, "it");
        assert_eq!(alarms.counts()[&AlarmKind::Receipts], 1);
        alarms.expire(next_day + EVENT_MEMORY);
        assert_eq!(alarms.counts()[&AlarmKind::Receipts], 0);
    }
}
