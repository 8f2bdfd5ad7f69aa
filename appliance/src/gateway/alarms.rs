//! Conditions that need a person. Each is logged when it starts, and shown by `status` until it ends.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;

use super::keywords::keywords;
use super::live::{RaisedAlarm, time_of};
use crate::name::Name;

/// A second holder of a key tries again every few minutes, for as long as it exists.
const DUPLICATE_MEMORY: Duration = Duration::from_secs(15 * 60);

/// Long enough for the next shift to see it.
const RECEIPTS_MEMORY: Duration = Duration::from_secs(24 * 3600);

/// Any link may break with a receipt under way, but not this often within [`RECEIPTS_MEMORY`].
const SUSPICIOUS_HANG_UPS: u32 = 3;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    /// This hub is out of touch with the shared database.
    Database,
    Rewind,
    Restored,
    Stalled,
    Unstored,
    Registry,
    Copying,
    Storage,
    Policy,
    PolicyReview,
    Evidence,
    EvidenceRoom,
    EvidenceUpkeep,
    Removed,
    /// By its member key.
    HubLost(Fingerprint),
    DuplicateKey(Fingerprint),
    Receipts(Fingerprint),
    /// Last, so that many of these hide no other from a short list.
    OverBudget(Name),
}

keywords! {
    /// The kinds of alarm. Their words are a promise: more may be added, but none is changed.
    pub enum AlarmKind {
        /// The disk is full or read-only, or the registry cannot be used.
        Storage = "storage",
        /// The shared database cannot be used, so changes cannot spread.
        Database = "database",
        /// The registry has gone back to an earlier state, which nobody has confirmed.
        DatabaseRewound = "database-rewound",
        /// The node was restored from a backup, which nobody has confirmed.
        Restored = "restored",
        /// A background job hangs, or has crashed.
        Stalled = "stalled",
        /// A revocation is in force, and the registry does not have it yet.
        Revocation = "revocation",
        /// The stored policy is damaged, so everything is denied.
        Policy = "policy",
        /// A deny rule from before an upgrade lets through what it cannot see into.
        PolicyReview = "policy-review",
        /// Evidence cannot be stored, so commands are refused.
        Evidence = "evidence",
        /// The room for evidence has run out, or will within a week.
        EvidenceRoom = "evidence-room",
        /// Another hub of the cluster cannot be reached, or this one was removed from it.
        Cluster = "cluster",
        /// Two nodes hold one key.
        DuplicateKey = "duplicate-key",
        /// A peer withheld a receipt, or sent a bad one.
        Receipts = "receipts",
        /// A device has used more data this month than its budget.
        DataBudget = "data-budget",
    }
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

impl AlarmKind {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Storage => {
                "Free space on the state folder's disk, or replace it. Readings still flow, but changes are not stored."
            }
            Self::Database => {
                "Check PostgreSQL, the network to it, and the password in database.secret. A running hub goes on forwarding, and catches up by itself."
            }
            Self::DatabaseRewound | Self::Restored => {
                "Run `amphikey recovery review`, make the lost changes again, and confirm. Until then no token or password works, and a hub links with nobody."
            }
            Self::Stalled => {
                "Check the disks that hold the state folder and the key files, and PostgreSQL if the hub uses it. If they are well, restart the node."
            }
            Self::Revocation => {
                "The node stores it as soon as it can. If no import is under way, see to its other alarms."
            }
            Self::Policy => "Import a policy, or roll back to an earlier one.",
            Self::PolicyReview => {
                "Decide for each such rule whether it should stop those messages too, on the Policy page or with `amphikey policy review`. Traffic flows as before."
            }
            Self::Evidence => {
                "Free space on the state folder's disk, and check that its evidence folder can be written. Commands are refused until then."
            }
            Self::EvidenceRoom => {
                "Move old sessions away with `amphikey evidence archive`, give the disk or evidence_megabytes more room, or lower evidence_days."
            }
            Self::Cluster => {
                "See `amphikey cluster status`. Start a lost hub, mend the network to it, or take it out with `amphikey cluster remove`. A removed hub must join afresh."
            }
            Self::DuplicateKey => {
                "If an SD card was cloned or stolen, revoke the key and enrol each gateway afresh."
            }
            Self::Receipts => {
                "Check the other gateway's log and network. If neither explains it, revoke that gateway and export the evidence."
            }
            Self::DataBudget => {
                "Check how often its meters are read, and whether its link keeps dropping. If its data plan allows more, raise the budget with `amphikey device budget`. Traffic goes on."
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Alarms {
    raised: BTreeMap<Alarm, Raised>,
    /// How often a peer's link has ended with a receipt owed, and since when.
    hang_ups: HashMap<Fingerprint, (u32, Instant)>,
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
        device_of: impl Fn(&Fingerprint) -> Option<Name>,
    ) -> impl Iterator<Item = RaisedAlarm> {
        self.raised.iter().map(move |(alarm, raised)| RaisedAlarm {
            kind: alarm.kind(),
            device: match alarm {
                Alarm::OverBudget(device) => Some(device.clone()),
                _ => alarm.peer().and_then(&device_of),
            },
            since: time_of(raised.since),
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
    use amphikey::{Algorithm, Identity};

    use super::*;

    #[test]
    fn only_repeated_hang_ups_raise_an_alarm_and_it_passes() {
        let peer = Identity::generate(Algorithm::Raccoon, &mut rand::rng())
            .unwrap()
            .fingerprint();
        let (mut alarms, start) = (Alarms::default(), Instant::now());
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
