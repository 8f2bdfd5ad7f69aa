//! Dates and times, in each of the formats that ST0 can name.

use core::fmt;

use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::cond;
use nom::number::complete::be_u8;

use super::{Format, TimeFormat};
use crate::ErrorKind;
use crate::parse::{Parse, exactly, fail};

/// No source gives the unit of a short time in [`TimeFormat::EpochSeconds`], but the value does: as
/// seconds this is in 1973, and as minutes in 2160.
const LEAST_PLAUSIBLE_SECONDS: u64 = 100_000_000;

/// A date and time as the device's clock shows it, with no time zone.
///
/// It displays as `2026-03-14 15:09:26`, or without the seconds if it has none. A two-digit year
/// lies between 1990 and 2089.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct DateTime {
    /// The year, in full.
    pub year: u16,
    /// 1 to 12.
    pub month: u8,
    /// 1 to 31.
    pub day: u8,
    /// 0 to 23.
    pub hour: u8,
    /// 0 to 59.
    pub minute: u8,
    /// 0 to 59. Short times, such as that of a demand peak, have none.
    pub second: Option<u8>,
}

/// The standard's `STIME_DATE` and `LTIME_DATE`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    Minutes,
    Seconds,
}

impl DateTime {
    /// Yields `None` for a field that was never set: all zeros, or erased flash.
    pub(super) fn parser<'a>(format: Format, precision: Precision) -> impl Parse<'a, Option<Self>> {
        move |input: &'a [u8]| {
            let Some(kind) = format.time_format() else {
                return fail(
                    input,
                    ErrorKind::Invalid("ST0 names a reserved time format"),
                );
            };
            let has_seconds = precision == Precision::Seconds;
            let len = match kind {
                TimeFormat::NoClock => 0,
                TimeFormat::Bcd | TimeFormat::Binary => 5 + u8::from(has_seconds),
                TimeFormat::EpochMinutes => 4 + u8::from(has_seconds),
                TimeFormat::EpochSeconds => 4,
            };
            let (rest, field) = take(len).parse(input)?;
            if [0x00, 0xFF]
                .iter()
                .any(|fill| field.iter().all(|byte| byte == fill))
            {
                return Ok((rest, None));
            }
            let time = match kind {
                TimeFormat::NoClock => None,
                TimeFormat::Bcd => Self::from_fields(field, from_bcd),
                TimeFormat::Binary => Self::from_fields(field, Some),
                TimeFormat::EpochMinutes => {
                    let parts = (format.unsigned(4), cond(has_seconds, be_u8));
                    let (minutes, second) = exactly(field, parts)?;
                    Some(Self::from_epoch(minutes, second))
                }
                TimeFormat::EpochSeconds => Some(match exactly(field, format.unsigned(4))? {
                    minutes @ ..LEAST_PLAUSIBLE_SECONDS if !has_seconds => {
                        Self::from_epoch(minutes, None)
                    }
                    seconds => Self::from_epoch(seconds / 60, Some((seconds % 60) as u8)),
                }),
            };
            match time.filter(Self::exists) {
                Some(time) => Ok((rest, Some(time))),
                None => fail(input, ErrorKind::Invalid("no such date or time")),
            }
        }
    }

    fn from_fields(bytes: &[u8], decode: fn(u8) -> Option<u8>) -> Option<Self> {
        let (&[year, month, day, hour, minute], second) = bytes.split_first_chunk()?;
        Some(Self {
            year: match u16::from(decode(year)?) {
                year @ 0..=89 => 2000 + year,
                year @ 90..=99 => 1900 + year,
                _ => return None,
            },
            month: decode(month)?,
            day: decode(day)?,
            hour: decode(hour)?,
            minute: decode(minute)?,
            second: match second {
                &[second] => Some(decode(second)?),
                _ => None,
            },
        })
    }

    /// `minutes` has 32 bits, which reach the year 10136.
    fn from_epoch(minutes: u64, second: Option<u8>) -> Self {
        let (mut year, mut month, mut days) = (1970, 1, minutes / (24 * 60));
        while let Some(later) = days.checked_sub(365 + u64::from(is_leap(year))) {
            (year, days) = (year + 1, later);
        }
        while let Some(later) = days.checked_sub(days_in_month(year, month).into()) {
            (month, days) = (month + 1, later);
        }
        Self {
            year,
            month,
            day: days as u8 + 1,
            hour: (minutes / 60 % 24) as u8,
            minute: (minutes % 60) as u8,
            second,
        }
    }

    fn exists(&self) -> bool {
        (1..=12).contains(&self.month)
            && (1..=days_in_month(self.year, self.month)).contains(&self.day)
            && self.hour < 24
            && self.minute < 60
            && self.second.is_none_or(|second| second < 60)
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}-{:02}", self.year, self.month, self.day)?;
        write!(f, " {:02}:{:02}", self.hour, self.minute)?;
        self.second
            .map_or(Ok(()), |second| write!(f, ":{second:02}"))
    }
}

fn from_bcd(byte: u8) -> Option<u8> {
    let (tens, units) = (byte >> 4, byte & 0x0F);
    (tens < 10 && units < 10).then_some(10 * tens + units)
}

fn is_leap(year: u16) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

fn days_in_month(year: u16, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
