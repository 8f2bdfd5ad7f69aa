//! ST21 and ST23: the shape of the registers, and their present values.

use alloc::vec::Vec;

use nom::Parser;
use nom::combinator::cond;
use nom::multi::count;
use nom::number::complete::be_u8;

use super::time::Precision;
use super::{DateTime, Format, Number};
use crate::flags::flags;
use crate::parse::{Parse, array, named, run};
use crate::{ParseError, TableId};

flags! {
    /// Which optional fields and functions the register tables have.
    RegisterFlags(u8) {
        SEASON = 0, "season field";
        DATE_TIME = 1, "date and time field";
        RESET_COUNTER = 2, "demand reset counter";
        RESET_LOCK = 3, "demand reset lock";
        CUMULATIVE_DEMAND = 4, "cumulative demand";
        CONTINUOUS_CUMULATIVE_DEMAND = 5, "continuous cumulative demand";
        TIME_REMAINING = 6, "time remaining";
    }
}

/// ST21: how many registers of each kind the device keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterLayout {
    /// The optional fields.
    pub flags: RegisterFlags,
    /// The second byte of flags, which has no bearing on ST23.
    pub flags2: u8,
    /// The number of stored self-reads.
    pub self_reads: u8,
    /// The number of summations in a block.
    pub summations: u8,
    /// The number of demands in a block.
    pub demands: u8,
    /// The number of coincident values in a block.
    pub coincident_values: u8,
    /// The number of peaks kept for each demand.
    pub occurrences: u8,
    /// The number of time-of-use tiers.
    pub tiers: u8,
    /// The number of present demands.
    pub present_demands: u8,
    /// The number of present values.
    pub present_values: u8,
}

impl RegisterLayout {
    /// The id of this table.
    pub const TABLE: TableId = TableId(21);

    /// Parses the whole table.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let table = array::<10>.map(|fields| Self {
            flags: RegisterFlags(fields[0]),
            flags2: fields[1],
            self_reads: fields[2],
            summations: fields[3],
            demands: fields[4],
            coincident_values: fields[5],
            occurrences: fields[6],
            tiers: fields[7],
            present_demands: fields[8],
            present_values: fields[9],
        });
        run("ST21", bytes, 0, table)
    }
}

/// ST23: the present values of the billing registers.
///
/// The values have no units here. ST22 maps each to a source in ST16, whose unit is in ST12.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CurrentRegisters {
    /// How often the demands have been reset, if the device counts that.
    pub demand_resets: Option<u8>,
    /// The registers over all tiers.
    pub total: RegisterBlock,
    /// The registers of each time-of-use tier.
    pub tiers: Vec<RegisterBlock>,
}

/// The registers of one tier, or of all together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RegisterBlock {
    /// Running totals, such as energy.
    pub summations: Vec<Number>,
    /// The demand registers. Empty if the layout gives them no fields.
    pub demands: Vec<Demand>,
    /// For each coincident value, its reading at each occurrence. Empty without occurrences.
    pub coincident_values: Vec<Vec<Number>>,
}

/// One demand register.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Demand {
    /// The sum of the peaks at past resets.
    pub cumulative: Option<Number>,
    /// That sum with the present peak included.
    pub continuous_cumulative: Option<Number>,
    /// One peak for each occurrence.
    pub peaks: Vec<Peak>,
}

/// An extreme of a demand.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak {
    /// The demand.
    pub value: Number,
    /// When it occurred, if the device records that and there has been one.
    pub time: Option<DateTime>,
}

impl CurrentRegisters {
    /// The id of this table.
    pub const TABLE: TableId = TableId(23);

    /// Parses the whole table.
    pub fn parse(
        bytes: &[u8],
        format: Format,
        layout: &RegisterLayout,
    ) -> Result<Self, ParseError> {
        let has_counter = layout.flags.contains(RegisterFlags::RESET_COUNTER);
        let fields = (
            named("ST23 reset counter", cond(has_counter, be_u8)),
            block(format, layout),
            count(block(format, layout), layout.tiers.into()),
        );
        let table = fields.map(|(demand_resets, total, tiers)| Self {
            demand_resets,
            total,
            tiers,
        });
        run("ST23", bytes, 0, table)
    }
}

fn block<'a>(format: Format, layout: &RegisterLayout) -> impl Parse<'a, RegisterBlock> {
    // Records of no bytes are left out, or an empty table could fill megabytes with them.
    let has_peaks = layout.occurrences > 0;
    let has_sums = layout.flags.contains(RegisterFlags::CUMULATIVE_DEMAND)
        || layout
            .flags
            .contains(RegisterFlags::CONTINUOUS_CUMULATIVE_DEMAND);
    let demands = if has_peaks || has_sums {
        layout.demands
    } else {
        0
    };
    let coincident_values = if has_peaks {
        layout.coincident_values
    } else {
        0
    };

    let summation = named("ST23 summation", Number::parser(format, format.ni1()));
    let coincident = named(
        "ST23 coincident value",
        Number::parser(format, format.ni2()),
    );
    (
        count(summation, layout.summations.into()),
        count(demand(format, layout), demands.into()),
        count(
            count(coincident, layout.occurrences.into()),
            coincident_values.into(),
        ),
    )
        .map(|(summations, demands, coincident_values)| RegisterBlock {
            summations,
            demands,
            coincident_values,
        })
}

fn demand<'a>(format: Format, layout: &RegisterLayout) -> impl Parse<'a, Demand> {
    let has = |flag| layout.flags.contains(flag);
    let occurrences = usize::from(layout.occurrences);
    let time = cond(
        has(RegisterFlags::DATE_TIME),
        DateTime::parser(format, Precision::Minutes),
    );
    let sum = |flag| cond(has(flag), Number::parser(format, format.ni1()));
    (
        named(
            "ST23 demand time",
            count(time.map(Option::flatten), occurrences),
        ),
        named(
            "ST23 cumulative demand",
            sum(RegisterFlags::CUMULATIVE_DEMAND),
        ),
        named(
            "ST23 continuous cumulative demand",
            sum(RegisterFlags::CONTINUOUS_CUMULATIVE_DEMAND),
        ),
        named(
            "ST23 demand",
            count(Number::parser(format, format.ni2()), occurrences),
        ),
    )
        .map(
            |(times, cumulative, continuous_cumulative, values)| Demand {
                cumulative,
                continuous_cumulative,
                peaks: core::iter::zip(values, times)
                    .map(|(value, time)| Peak { value, time })
                    .collect(),
            },
        )
}
