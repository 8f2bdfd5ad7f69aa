//! Data usage by device and month, and budgets for it. Nothing here reads a clock or does I/O.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use amphikey_c1222::Traffic;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::as_text;
use crate::name::Name;

/// The bytes in a megabyte, as carriers count them.
pub const MEGABYTE: u64 = 1_000_000;
/// The largest budget.
pub const MAX_MEGABYTES: u64 = 100_000_000;
/// How many months are kept before the current one.
const MONTHS_KEPT: i32 = 13;

/// A calendar month in UTC, written as `2026-01`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, utoipa::ToSchema)]
#[schema(value_type = String, pattern = "^[0-9]{4}-[0-9]{2}$", example = "2026-01")]
pub struct Month(i32);

impl Month {
    /// The month that a moment is in.
    pub fn of(time: Timestamp) -> Self {
        Self::of_date(Offset::UTC.to_datetime(time).date())
    }

    fn of_date(date: Date) -> Self {
        Self(i32::from(date.year()) * 12 + i32::from(date.month()) - 1)
    }

    /// The oldest month to keep while this is the current one, or `None` to keep all.
    ///
    /// Only an unbroken run of months with usage shows that time has really passed. A clock that
    /// has jumped leaves a gap, and so deletes nothing.
    pub fn oldest_to_keep<E>(
        self,
        mut has_usage: impl FnMut(Self) -> Result<bool, E>,
    ) -> Result<Option<Self>, E> {
        let oldest = self.0 - MONTHS_KEPT;
        for month in oldest..self.0 {
            if !has_usage(Self(month))? {
                return Ok(None);
            }
        }
        Ok(Some(Self(oldest)))
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}", self.0 / 12, self.0 % 12 + 1)
    }
}

impl FromStr for Month {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let first_day = format!("{text}-01")
            .parse()
            .ok()
            .filter(|_| text.len() == "2026-01".len());
        first_day
            .map(Self::of_date)
            .ok_or("a month is written as 2026-01")
    }
}

impl Serialize for Month {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        as_text::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Month {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        as_text::deserialize(deserializer)
    }
}

/// Whether a month's traffic is past a budget in megabytes. A budget of 0 is no limit.
pub fn is_over_budget(traffic: Traffic, megabytes: u32) -> bool {
    megabytes > 0 && traffic.total() > u64::from(megabytes) * MEGABYTE
}

/// Traffic that is not in the registry yet.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<(Month, Name), Traffic>);

impl Tally {
    /// Adds traffic to a month. A device may be named more than once.
    pub fn add(&mut self, month: Month, counted: impl IntoIterator<Item = (Name, Traffic)>) {
        for (device, traffic) in counted {
            *self.0.entry((month, device)).or_default() += traffic;
        }
    }

    /// Hands all of it to `write`, at most `batch_len` rows at a time and each device and month
    /// once. After an error, exactly what was not written is left.
    pub fn write_out<E>(
        &mut self,
        batch_len: usize,
        mut write: impl FnMut(&[(Month, &Name, Traffic)]) -> Result<(), E>,
    ) -> Result<(), E> {
        while !self.0.is_empty() {
            let rows = self
                .0
                .iter()
                .map(|((month, device), traffic)| (*month, device, *traffic));
            write(&Vec::from_iter(rows.take(batch_len)))?;
            for _ in 0..batch_len {
                self.0.pop_first();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn month(text: &str) -> Month {
        text.parse().unwrap()
    }

    fn traffic(from_device: u64, to_device: u64) -> Traffic {
        Traffic {
            from_device,
            to_device,
        }
    }

    #[test]
    fn a_month_ends_at_midnight_in_utc() {
        let months = [
            "2025-12-31T23:59:59Z",
            "2026-01-01T00:59:59+01:00",
            "2026-01-01T00:00:00Z",
        ]
        .map(|time| Month::of(time.parse().unwrap()).to_string());
        assert_eq!(months, ["2025-12", "2025-12", "2026-01"]);
        assert_eq!(month("2025-12").to_string(), "2025-12");
        for bad in [
            "",
            "2026",
            "2026-1",
            "2026-00",
            "2026-13",
            "2026-01-01",
            "-000001-01",
        ] {
            assert!(bad.parse::<Month>().is_err(), "{bad}");
        }
    }

    #[test]
    fn months_expire_as_time_passes_but_not_when_the_clock_jumps() {
        let stored = month("2024-01")..=month("2026-03");
        let oldest = |now| month(now).oldest_to_keep(|it| Ok::<_, ()>(stored.contains(&it)));
        assert_eq!(oldest("2026-03"), Ok(Some(month("2025-02"))));
        assert_eq!(oldest("2026-04"), Ok(Some(month("2025-03"))));
        for wrong in ["2026-06", "2040-01", "1970-01"] {
            assert_eq!(oldest(wrong), Ok(None));
        }
    }

    #[test]
    fn a_budget_covers_both_directions_and_zero_is_no_limit() {
        assert!(!is_over_budget(traffic(MEGABYTE, MEGABYTE), 2));
        assert!(is_over_budget(traffic(MEGABYTE, MEGABYTE + 1), 2));
        assert!(!is_over_budget(traffic(MEGABYTE, MEGABYTE), 0));
    }

    #[test]
    fn a_failed_write_loses_no_byte_and_counts_none_twice() {
        let (mut tally, mut written) = (Tally::default(), Vec::new());
        let each = |names: [&'static str; 3]| names.map(|name| (Name::fixed(name), traffic(1, 2)));
        let mut write_out = |tally: &mut Tally, room: usize| {
            tally.write_out(2, |rows| {
                if written.len() >= room {
                    return Err("full");
                }
                written.extend(
                    rows.iter()
                        .map(|(month, name, it)| format!("{month} {name} {}", it.total())),
                );
                Ok(())
            })
        };
        tally.add(month("2026-01"), each(["a", "b", "c"]));
        assert_eq!(write_out(&mut tally, 2), Err("full"));
        tally.add(month("2026-02"), each(["c", "c", "c"]));
        assert_eq!(write_out(&mut tally, 9), Ok(()));
        assert_eq!(
            written,
            ["2026-01 a 3", "2026-01 b 3", "2026-01 c 3", "2026-02 c 9"]
        );
    }
}
