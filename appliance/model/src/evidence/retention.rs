//! How much room evidence has, what is deleted, and how the room will look in a week.

use std::collections::BTreeMap;
use std::time::Duration;

use amphikey::Fingerprint;
use serde::Deserialize;

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);
const WEEK: Duration = Duration::from_secs(7 * 86_400);
/// What evidence leaves free on the disk, for the registry and the keys.
const KEPT_FREE: u64 = 64_000_000;

/// How much evidence is kept, and for how long.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Retention {
    /// `None` follows the disk's size.
    pub bytes: Option<u64>,
    pub age: Duration,
    pub when_full: WhenFull,
}

/// What a node does when evidence has no room left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WhenFull {
    Refuse,
    DeleteOldest,
}

/// In bytes.
#[derive(Debug, Clone, Copy)]
pub struct Disk {
    pub size: u64,
    pub free: u64,
}

/// One session's file.
#[derive(Debug, Clone)]
pub struct Stored<'a> {
    pub name: &'a str,
    /// `None` if the file is damaged.
    pub device: Option<Fingerprint>,
    pub len: u64,
    pub age: Duration,
    pub has_ended: bool,
}

/// Why a session is deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Age,
    Room,
}

/// The bytes that evidence takes, and may take.
#[derive(Debug, Clone, PartialEq)]
pub struct Usage {
    pub capacity: u64,
    pub deletes_early: bool,
    pub by_key: BTreeMap<Fingerprint, KeyUsage>,
    /// Bytes that belong to no session: the index, and damaged files.
    pub index_bytes: u64,
}

/// The bytes of evidence of one device key.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct KeyUsage {
    pub now: u64,
    pub in_a_week: u64,
}

/// A store at one moment, under its node's settings.
#[derive(Debug)]
pub struct Plan<'a> {
    pub retention: Retention,
    pub is_hub: bool,
    /// `None` if it cannot be measured.
    pub disk: Option<Disk>,
    pub files: Vec<Stored<'a>>,
    pub index_bytes: u64,
}

impl<'a> Plan<'a> {
    /// `may_go_early` says whether a session may be deleted for room, before its time.
    pub fn deletions(
        &self,
        mut may_go_early: impl FnMut(&str) -> bool,
    ) -> Vec<(&Stored<'a>, Cause)> {
        let ended = self.files.iter().filter(|file| file.has_ended);
        let (old, mut rest): (Vec<_>, Vec<_>) = ended.partition(|it| it.age >= self.retention.age);
        let mut used = self.used() - old.iter().map(|file| file.len).sum::<u64>();
        let mut deletions = Vec::from_iter(old.into_iter().map(|file| (file, Cause::Age)));

        // Delete from 80% full, before the reserve for commands is reached, down to 70%.
        let tenth = self.capacity() / 10;
        if self.deletes_early() && used > 8 * tenth {
            rest.sort_by_key(|file| std::cmp::Reverse(file.age));
            for file in rest {
                if used <= 7 * tenth {
                    break;
                }
                if self.retention.when_full == WhenFull::DeleteOldest || may_go_early(file.name) {
                    used -= file.len;
                    deletions.push((file, Cause::Room));
                }
            }
        }
        deletions
    }

    /// The forecast takes the last day's growth, or that of `running_time` if that is shorter.
    pub fn usage(&self, running_time: Duration) -> Usage {
        let hours = running_time.clamp(HOUR, DAY).as_secs() / HOUR.as_secs();
        // What is written now is gone again within the week, if it is kept for less than that.
        let hours_of_growth = self.retention.age.min(WEEK).as_secs() / HOUR.as_secs();
        let mut usage = Usage {
            capacity: self.capacity(),
            deletes_early: self.deletes_early(),
            by_key: BTreeMap::new(),
            index_bytes: self.index_bytes,
        };
        for file in &self.files {
            let Some(device) = file.device else {
                usage.index_bytes += file.len;
                continue;
            };
            let used = usage.by_key.entry(device).or_default();
            used.now += file.len;
            if !file.has_ended || file.age + WEEK < self.retention.age {
                used.in_a_week += file.len;
            }
            // An open session will shrink, so it says little about growth.
            if file.has_ended && file.age < HOUR * hours as u32 {
                used.in_a_week += file.len * hours_of_growth / hours;
            }
        }
        usage
    }

    fn deletes_early(&self) -> bool {
        !self.is_hub || self.retention.when_full == WhenFull::DeleteOldest
    }

    fn used(&self) -> u64 {
        self.index_bytes + self.files.iter().map(|file| file.len).sum::<u64>()
    }

    fn capacity(&self) -> u64 {
        let part = if self.is_hub { 2 } else { 10 };
        let by_disk = self.disk.map(|disk| disk.size / part);
        let wanted = self.retention.bytes.or(by_disk).unwrap_or(u64::MAX);
        // In whole megabytes, so that not every write to the disk changes it.
        let available =
            |disk: Disk| (self.used() + disk.free).saturating_sub(KEPT_FREE) >> 20 << 20;
        wanted.min(self.disk.map_or(u64::MAX, available))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GB: u64 = 1 << 30;

    /// Each file has a gigabyte, and its age in days as its name. The youngest is open.
    fn plan(is_hub: bool, when_full: WhenFull, ages: &[&'static str]) -> Plan<'static> {
        let file = |(index, name): (usize, &&'static str)| Stored {
            name,
            device: Some([1; 32].into()),
            len: GB,
            age: DAY * name.parse().unwrap(),
            has_ended: index > 0,
        };
        Plan {
            retention: Retention {
                bytes: Some(5 * GB),
                age: 90 * DAY,
                when_full,
            },
            is_hub,
            disk: None,
            files: ages.iter().enumerate().map(file).collect(),
            index_bytes: 0,
        }
    }

    #[test]
    fn only_a_gateway_or_a_hub_that_was_told_to_deletes_before_the_time() {
        let deleted = |is_hub, when_full| {
            let plan = plan(is_hub, when_full, &["200", "1", "2", "3", "89", "90"]);
            let deletions = plan.deletions(|name| name != "89").into_iter();
            Vec::from_iter(deletions.map(|(file, cause)| (file.name, cause)))
        };
        let (age, room) = (("90", Cause::Age), |name| (name, Cause::Room));
        assert_eq!(deleted(true, WhenFull::Refuse), [age]);
        assert_eq!(
            deleted(true, WhenFull::DeleteOldest),
            [age, room("89"), room("3")]
        );
        assert_eq!(
            deleted(false, WhenFull::Refuse),
            [age, room("3"), room("2")]
        );
    }

    #[test]
    fn the_room_follows_the_disk_and_leaves_some_of_it_free() {
        let capacity = |is_hub, free| {
            let mut plan = plan(is_hub, WhenFull::Refuse, &["0"]);
            let size = 100 * GB;
            (plan.retention.bytes, plan.disk) = (None, Some(Disk { size, free }));
            plan.capacity()
        };
        assert_eq!(capacity(true, 90 * GB), 50 * GB);
        assert_eq!(capacity(false, 90 * GB), 10 * GB);
        assert_eq!(capacity(true, GB + KEPT_FREE), 2 * GB);
    }

    #[test]
    fn the_forecast_adds_a_weeks_growth_and_takes_off_what_expires() {
        let plan = plan(true, WhenFull::Refuse, &["0", "0", "40", "85"]);
        let usage = plan.usage(100 * DAY).by_key.into_values().next().unwrap();
        assert_eq!((usage.now, usage.in_a_week), (4 * GB, (3 + 7) * GB));
    }
}
