//! The time of day in which a rollout may act.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::as_text;

const DAY: u16 = 24 * 60;
const FORM: &str = "write a window as \"22:00-05:00 ZONE\", where ZONE is a place such as \
                    Europe/Berlin, an offset such as +01:00, or UTC";

/// From one time of day until another, which may be on the next day.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Window {
    /// In minutes after midnight.
    from: u16,
    until: u16,
    pub zone: Zone,
}

/// Whose clock a [`Window`] goes by. An abbreviation such as `CST` has several meanings, and is none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Zone {
    /// Minutes ahead of UTC.
    Fixed(i16),
    /// A name in the time zone database. It is safe as a relative path.
    Place(String),
}

impl Window {
    /// `rules` is the TZif file of a [`Zone::Place`].
    pub(super) fn clock(&self, rules: &[u8]) -> Result<TimeZone, jiff::Error> {
        match &self.zone {
            Zone::Fixed(minutes) => {
                Ok(Offset::from_seconds(i32::from(*minutes) * 60)?.to_time_zone())
            }
            Zone::Place(name) => TimeZone::tzif(name, rules),
        }
    }

    pub(super) fn is_open(&self, clock: &TimeZone, now: Timestamp) -> bool {
        let local = clock.to_datetime(now);
        let minute = local.hour() as u16 * 60 + local.minute() as u16;
        match self.from < self.until {
            true => (self.from..self.until).contains(&minute),
            false => !(self.until..self.from).contains(&minute),
        }
    }
}

impl FromStr for Window {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (times, zone) = text.trim().rsplit_once(' ').ok_or(FORM)?;
        let (from, until) = times.split_once(['-', '–']).ok_or(FORM)?;
        let window = Self {
            from: minutes(from).ok_or(FORM)? % DAY,
            until: minutes(until).ok_or(FORM)? % DAY,
            zone: Zone::parse(zone).ok_or(FORM)?,
        };
        let is_empty = window.from == window.until;
        (!is_empty)
            .then_some(window)
            .ok_or("a window must end at another time than it begins; for the whole day, give none")
    }
}

impl Zone {
    fn parse(text: &str) -> Option<Self> {
        if ["UTC", "Etc/UTC", "Z"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(text))
        {
            return Some(Self::Fixed(0));
        }
        let offset = text.strip_prefix("UTC").unwrap_or(text);
        if let Some(digits) = offset.strip_prefix(['+', '-']) {
            let minutes = minutes(digits).filter(|it| *it <= 14 * 60)? as i16;
            let sign = if offset.starts_with('-') { -1 } else { 1 };
            return Some(Self::Fixed(sign * minutes));
        }
        // No digit, since the sign of `Etc/GMT+5` is the opposite of what it seems.
        let is_word = |part: &str| {
            let is_allowed = |c: char| c.is_ascii_alphabetic() || "_-".contains(c);
            (1..=32).contains(&part.len()) && part.chars().all(is_allowed)
        };
        let is_place = (2..=3).contains(&text.split('/').count()) && text.split('/').all(is_word);
        is_place.then(|| Self::Place(text.into()))
    }
}

/// Reads `H:MM`, up to `24:00`.
fn minutes(text: &str) -> Option<u16> {
    let (hours, minutes) = text.trim().split_once(':').filter(|it| it.1.len() == 2)?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    Some(u16::from(hours) * 60 + u16::from(minutes)).filter(|it| minutes < 60 && *it <= DAY)
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |minutes: u16| format!("{:02}:{:02}", minutes / 60, minutes % 60);
        write!(f, "{}-{} ", time(self.from), time(self.until))?;
        match &self.zone {
            Zone::Fixed(0) => f.write_str("UTC"),
            Zone::Fixed(ahead @ 1..) => write!(f, "+{}", time(ahead.unsigned_abs())),
            Zone::Fixed(behind) => write!(f, "-{}", time(behind.unsigned_abs())),
            Zone::Place(name) => f.write_str(name),
        }
    }
}

impl Serialize for Window {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        as_text::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Window {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        as_text::deserialize(deserializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_read_as_people_type_it_but_never_without_a_clear_zone() {
        for (typed, meant) in [
            ("22:00-05:00 Europe/Berlin", "22:00-05:00 Europe/Berlin"),
            (" 2:30 – 24:00  utc", "02:30-00:00 UTC"),
            ("01:00-02:00 UTC-03:30", "01:00-02:00 -03:30"),
        ] {
            assert_eq!(typed.parse::<Window>().unwrap().to_string(), meant);
        }
        for zone in ["", "CST", "Etc/GMT+5", "../passwd", "/etc/passwd", "+15:00"] {
            assert!(
                format!("22:00-05:00 {zone}").parse::<Window>().is_err(),
                "{zone}"
            );
        }
        for times in ["22:00-22:00", "22-5", "25:00-05:00", "22:60-05:00"] {
            assert!(format!("{times} UTC").parse::<Window>().is_err(), "{times}");
        }
    }

    #[test]
    fn a_window_spans_midnight_and_follows_summer_time() {
        let window: Window = "22:00-05:00 Europe/Berlin".parse().unwrap();
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        for (time, is_open) in [
            ("2027-01-10T20:59Z", false),
            ("2027-01-10T21:00Z", true),
            ("2027-01-11T03:59Z", true),
            ("2027-01-11T04:00Z", false),
            ("2027-07-10T20:00Z", true),
            ("2027-07-11T03:00Z", false),
        ] {
            assert_eq!(
                window.is_open(&berlin, time.parse().unwrap()),
                is_open,
                "{time}"
            );
        }
    }
}
