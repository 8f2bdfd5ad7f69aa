//! Summarises refusals for the audit log, since each entry there is a disk write.

use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::time::{Duration, Instant};

use amphikey_model::status::{Reason, Refused};
use amphikey_model::throttle::Throttle;

/// The entries for one reason: this many at once, and then one in each interval.
const BURST: u32 = 10;
const INTERVAL: Duration = Duration::from_secs(15 * 60);
/// A subject that goes on being refused waits ever longer for its next entry, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(6 * 3600);
/// Further subjects of one reason are counted together.
const MAX_SUBJECTS: usize = 32;
const OTHERS: &str = "(several)";

/// One entry for the audit log.
#[derive(Debug)]
pub struct RefusalSummary {
    /// The address that the first of its refusals came from.
    pub origin: String,
    /// What was attempted, as the audit log names it.
    pub action: &'static str,
    /// The meter, device or address that was refused.
    pub subject: String,
    /// How many refusals it covers, and the log line of the first.
    pub detail: String,
}

#[derive(Debug, Default)]
pub struct AuditQueue(BTreeMap<Reason, PerReason>);

#[derive(Debug)]
struct PerReason {
    action: &'static str,
    throttle: Throttle,
    subjects: BTreeMap<String, Tally>,
}

#[derive(Debug)]
struct Tally {
    /// The refusals that no entry covers yet, and the first of them.
    count: u64,
    origin: String,
    line: String,
    due: Instant,
    pause: Duration,
}

/// Only refusals of access are audited. Network faults are just logged.
fn action_of(reason: Reason) -> Option<&'static str> {
    match reason {
        Reason::UnknownKey | Reason::UnverifiedKey | Reason::RevokedKey => Some("device.connect"),
        Reason::Policy | Reason::Floor | Reason::Braked | Reason::ForeignMeter => {
            Some("message.forward")
        }
        Reason::NotAllowed => Some("listener.connect"),
        _ => None,
    }
}

impl AuditQueue {
    pub fn count(&mut self, now: Instant, refused: &Refused<'_>, line: Arguments<'_>) {
        let Some(action) = action_of(refused.reason) else {
            return;
        };
        let group = self.0.entry(refused.reason).or_insert_with(|| PerReason {
            action,
            throttle: Throttle::new(BURST, INTERVAL),
            subjects: BTreeMap::new(),
        });
        let mut subject = subject_of(refused);
        if group.subjects.len() >= MAX_SUBJECTS && !group.subjects.contains_key(&subject) {
            subject = OTHERS.into();
        }
        let tally = group.subjects.entry(subject).or_insert(Tally {
            count: 0,
            origin: String::new(),
            line: String::new(),
            due: now,
            pause: INTERVAL,
        });
        if tally.count == 0 {
            tally.origin = refused.origin.unwrap_or_default().into();
            tally.line = line.to_string();
        }
        tally.count += 1;
    }

    /// The entries that may be written now. Whoever has waited longest goes first.
    pub fn take_due(&mut self, now: Instant) -> Vec<RefusalSummary> {
        let mut summaries = Vec::new();
        for group in self.0.values_mut() {
            group
                .subjects
                .retain(|_, tally| tally.count > 0 || now < tally.due);
            while let Some((subject, tally)) =
                group.subjects.iter_mut().min_by_key(|(_, tally)| tally.due)
                && now >= tally.due
                && group.throttle.admit(now).is_some()
            {
                summaries.push(tally.summary(group.action, subject));
                tally.count = 0;
                tally.due = now + tally.pause;
                tally.pause = LONGEST_PAUSE.min(tally.pause * 4);
            }
        }
        summaries
    }

    /// On stopping: one entry for each reason that has refusals left.
    pub fn take_rest(&mut self) -> Vec<RefusalSummary> {
        let summarise = |(_, group): (Reason, PerReason)| {
            let left = group
                .subjects
                .into_iter()
                .filter(|(_, tally)| tally.count > 0);
            let (subject, tally) = left.reduce(|(_, mut all), (_, tally)| {
                all.count += tally.count;
                (OTHERS.into(), all)
            })?;
            Some(tally.summary(group.action, &subject))
        };
        std::mem::take(&mut self.0)
            .into_iter()
            .filter_map(summarise)
            .collect()
    }
}

/// An unregistered client is named by its address, without the port, which changes each time.
fn subject_of(refused: &Refused<'_>) -> String {
    match (refused.meter, refused.device, refused.origin) {
        (Some(meter), ..) => meter.to_string(),
        (_, Some(device), _) => device.to_string(),
        (.., origin) => {
            let origin = origin.unwrap_or_default();
            let address = origin
                .split_once("://")
                .map_or(origin, |(_, address)| address);
            address
                .rsplit_once(':')
                .map_or(address, |(host, _)| host)
                .into()
        }
    }
}

impl Tally {
    fn summary(&self, action: &'static str, subject: &str) -> RefusalSummary {
        RefusalSummary {
            origin: self.origin.clone(),
            action,
            subject: subject.into(),
            detail: match self.count {
                1 => self.line.clone(),
                count => format!("{count} refusals, of which the first: {}", self.line),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The entries for a day with a refusal every ten seconds, and how many refusals they cover.
    fn day_of(origin: impl Fn(u64) -> String) -> (usize, u64) {
        let (mut audit, start, mut entries) =
            (AuditQueue::default(), crate::time::test_start(), Vec::new());
        for step in 0..8640 {
            let now = start + Duration::from_secs(step * 10);
            audit.count(
                now,
                &Reason::UnknownKey.origin(&origin(step)),
                format_args!("no"),
            );
            audit.count(now, &Reason::NoAnswer.into(), format_args!("not audited"));
            entries.extend(audit.take_due(now));
        }
        entries.extend(audit.take_rest());
        let count =
            |entry: &RefusalSummary| entry.detail.split(' ').next().unwrap().parse().unwrap_or(1);
        (entries.len(), entries.iter().map(count).sum())
    }

    #[test]
    fn a_gateway_that_retries_all_day_costs_eight_entries() {
        assert_eq!(day_of(|port| format!("tcp://192.0.2.1:{port}")), (8, 8640));
    }

    #[test]
    fn a_flood_from_everywhere_is_bounded_and_still_counted() {
        let (entries, covered) = day_of(|host| format!("udp://[2001:db8::{host}]:1"));
        assert!(entries <= 10 + 96 + 1, "{entries}");
        assert_eq!(covered, 8640);
    }
}
