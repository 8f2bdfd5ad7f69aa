//! ST7 and ST8: a write to the one runs a procedure, and the other holds its outcome.

use alloc::vec::Vec;
use core::fmt;

use nom::Parser;
use nom::combinator::rest;
use nom::number::complete::be_u8;

use super::{ByteOrder, Format};
use crate::parse::{Parse, checked, named, run};
use crate::service::TableData;
use crate::{EncodeError, ErrorKind, ParseError, Request, TableId};

const NUMBER: u16 = 0x07FF;
const MANUFACTURER: u16 = 0x0800;
const SELECTOR_SHIFT: u32 = 12;

/// A procedure. It displays as `SP9` if it is standard, and as `MP9` if it is the manufacturer's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProcedureId(u16);

impl ProcedureId {
    /// SP0: restart with the factory state.
    pub const COLD_START: Self = Self(0);
    /// SP1: restart.
    pub const WARM_START: Self = Self(1);
    /// SP2: save the configuration.
    pub const SAVE_CONFIGURATION: Self = Self(2);
    /// SP3: clear the measured data.
    pub const CLEAR_DATA: Self = Self(3);
    /// SP9: remote reset, of the demands among others.
    pub const REMOTE_RESET: Self = Self(9);
    /// SP10: set the date and time.
    pub const SET_TIME: Self = Self(10);
    /// SP25: control a network interface.
    pub const NETWORK_INTERFACE_CONTROL: Self = Self(25);
    /// SP26: report an exception.
    pub const EXCEPTION_REPORT: Self = Self(26);

    /// The standard procedure with this number, up to 2047.
    pub const fn standard(number: u16) -> Result<Self, EncodeError> {
        Self::of_kind(0, number)
    }

    /// The manufacturer's procedure with this number, up to 2047.
    pub const fn manufacturer(number: u16) -> Result<Self, EncodeError> {
        Self::of_kind(MANUFACTURER, number)
    }

    const fn of_kind(kind: u16, number: u16) -> Result<Self, EncodeError> {
        match EncodeError::check_range("a procedure number", number as usize, 0, NUMBER as usize) {
            Ok(()) => Ok(Self(kind | number)),
            Err(error) => Err(error),
        }
    }

    /// The number within its kind.
    pub const fn number(self) -> u16 {
        self.0 & NUMBER
    }

    /// Whether the manufacturer, and not the standard, defines the procedure.
    pub const fn is_manufacturer(self) -> bool {
        self.0 & MANUFACTURER != 0
    }
}

impl fmt::Display for ProcedureId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_manufacturer() { "MP" } else { "SP" };
        write!(f, "{kind}{}", self.number())
    }
}

/// When the device posts the outcome of a procedure in ST8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selector {
    /// When the procedure ends.
    OnCompletion = 0,
    /// Only if it fails.
    OnError = 1,
    /// Not at all.
    Never = 2,
    /// At once, and again when it ends.
    NowAndOnCompletion = 3,
}

/// ST7: an order to run a procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcedureCall<'a> {
    /// What to run.
    pub procedure: ProcedureId,
    /// When to post the outcome.
    pub selector: Selector,
    /// A number that ST8 repeats, to tell this call's outcome from an earlier one.
    pub sequence: u8,
    /// The procedure's own parameters.
    pub parameters: &'a [u8],
}

impl<'a> ProcedureCall<'a> {
    /// The id of this table.
    pub const TABLE: TableId = TableId(7);

    /// Parses the whole table.
    pub fn parse(bytes: &'a [u8], format: Format) -> Result<Self, ParseError> {
        let fields = (named("ST7 procedure", procedure(format)), be_u8, rest);
        let table = fields.map(|((procedure, selector), sequence, parameters)| Self {
            procedure,
            selector,
            sequence,
            parameters,
        });
        run("ST7", bytes, 0, table)
    }

    /// The contents of ST7, in the device's byte order.
    pub fn to_vec(&self, format: Format) -> Vec<u8> {
        let id = self.procedure.0 | (self.selector as u16) << SELECTOR_SHIFT;
        let id = match format.byte_order() {
            ByteOrder::Little => id.to_le_bytes(),
            ByteOrder::Big => id.to_be_bytes(),
        };
        [&id[..], &[self.sequence], self.parameters].concat()
    }

    /// The write that makes the call. A read of ST8 can follow it in the same APDU.
    pub fn to_request(&self, format: Format) -> Request<'static> {
        Request::FullWrite {
            table: Self::TABLE,
            data: TableData::new(self.to_vec(format)),
        }
    }
}

/// ST8: the outcome of the last procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcedureResponse<'a> {
    /// What was run.
    pub procedure: ProcedureId,
    /// The selector of the call.
    pub selector: Selector,
    /// The sequence number of the call.
    pub sequence: u8,
    /// How it went.
    pub result: ProcedureResult,
    /// What the procedure returned.
    pub data: &'a [u8],
}

impl<'a> ProcedureResponse<'a> {
    /// The id of this table.
    pub const TABLE: TableId = TableId(8);

    /// Parses the whole table.
    pub fn parse(bytes: &'a [u8], format: Format) -> Result<Self, ParseError> {
        let fields = (
            named("ST8 procedure", procedure(format)),
            be_u8,
            be_u8,
            rest,
        );
        let table = fields.map(|((procedure, selector), sequence, result, data)| Self {
            procedure,
            selector,
            sequence,
            result: ProcedureResult(result),
            data,
        });
        run("ST8", bytes, 0, table)
    }
}

/// The result code in ST8. It displays as a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcedureResult(pub u8);

impl ProcedureResult {
    /// The procedure ran to its end.
    pub const COMPLETED: Self = Self(0);
    /// The procedure is still running. Read ST8 again.
    pub const IN_PROGRESS: Self = Self(1);
    /// A parameter is wrong.
    pub const INVALID_PARAMETER: Self = Self(2);
    /// The procedure conflicts with how the device is set up.
    pub const CONFLICT: Self = Self(3);
    /// The procedure cannot run at this time.
    pub const TIMING: Self = Self(4);
    /// The caller may not run the procedure.
    pub const NOT_AUTHORISED: Self = Self(5);
    /// The device has no such procedure.
    pub const UNKNOWN_PROCEDURE: Self = Self(6);
}

impl fmt::Display for ProcedureResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::COMPLETED => "completed",
            Self::IN_PROGRESS => "in progress",
            Self::INVALID_PARAMETER => "invalid parameter",
            Self::CONFLICT => "in conflict with the device's set-up",
            Self::TIMING => "not possible at this time",
            Self::NOT_AUTHORISED => "not authorised",
            Self::UNKNOWN_PROCEDURE => "unknown procedure",
            Self(code) => return write!(f, "reserved result {code}"),
        })
    }
}

fn procedure<'a>(format: Format) -> impl Parse<'a, (ProcedureId, Selector)> {
    checked(format.u16(), |bits| {
        let selector = match bits >> SELECTOR_SHIFT {
            0 => Selector::OnCompletion,
            1 => Selector::OnError,
            2 => Selector::Never,
            3 => Selector::NowAndOnCompletion,
            _ => return Err(ErrorKind::Invalid("the selector is reserved")),
        };
        Ok((ProcedureId(bits & (MANUFACTURER | NUMBER)), selector))
    })
}
