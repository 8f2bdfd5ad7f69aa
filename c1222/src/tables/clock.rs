//! ST52, the clock.

use nom::Parser;
use nom::number::complete::be_u8;

use super::time::Precision;
use super::{DateTime, Format};
use crate::flags::flags;
use crate::parse::{named, run};
use crate::{ParseError, TableId};

const WEEKDAY: u8 = 0x07;

flags! {
    /// How the time of a [`Clock`] relates to UTC.
    ClockFlags(u8) {
        DAYLIGHT_SAVING = 3, "daylight saving time";
        GMT = 4, "GMT";
        ZONE_APPLIED = 5, "time zone applied";
        DAYLIGHT_SAVING_APPLIED = 6, "daylight saving applied";
    }
}

/// ST52: the device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clock {
    /// The time, or `None` if the device has no clock or it was never set.
    pub time: Option<DateTime>,
    /// The day of the week, from 0 for Sunday.
    pub weekday: u8,
    /// How the time relates to UTC.
    pub flags: ClockFlags,
}

impl Clock {
    /// The id of this table.
    pub const TABLE: TableId = TableId(52);

    /// Parses the whole table.
    pub fn parse(bytes: &[u8], format: Format) -> Result<Self, ParseError> {
        let fields = (
            named("ST52 time", DateTime::parser(format, Precision::Seconds)),
            named("ST52 qualifier", be_u8),
        );
        let table = fields.map(|(time, qualifier)| Self {
            time,
            weekday: qualifier & WEEKDAY,
            flags: ClockFlags(qualifier & !WEEKDAY),
        });
        run("ST52", bytes, 0, table)
    }
}
