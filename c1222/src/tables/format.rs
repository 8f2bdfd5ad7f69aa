//! How a device writes its data: the first three bytes of ST0.

use core::fmt;

use nom::Parser;
use nom::bytes::complete::take;

use crate::parse::Parse;

/// The byte order and the data formats of a device.
///
/// A reserved code shows as `None`. It becomes an error only when a table needs that format, so
/// that the other tables stay readable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format([u8; 3]);

/// The order of the bytes in a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant first.
    Little,
    /// Most significant first.
    Big,
}

/// The encoding of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CharacterSet {
    /// Seven-bit ASCII.
    Ascii,
    /// ISO 8859-1.
    Latin1,
    /// UTF-8.
    Utf8,
}

/// The encoding of a date and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeFormat {
    /// The device has no clock, and its times take no bytes.
    NoClock,
    /// Year, month, day, hour, minute and second, as two BCD digits each.
    Bcd,
    /// The same fields, as one binary byte each.
    Binary,
    /// Minutes since 1970, then a byte of seconds.
    EpochMinutes,
    /// Seconds since 1970.
    EpochSeconds,
}

/// The encoding of a negative integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SignedForm {
    /// Two's complement.
    TwosComplement,
    /// Ones' complement.
    OnesComplement,
    /// A sign bit and a magnitude.
    SignAndMagnitude,
}

/// The encoding of a measured value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NumberFormat {
    /// IEEE 754, 8 bytes.
    Float64,
    /// IEEE 754, 4 bytes.
    Float32,
    /// A decimal number written in this many characters.
    Text(u8),
    /// A signed integer of 4 bytes that counts ten-thousandths.
    FixedPoint,
    /// A decimal number in this many bytes of BCD.
    Bcd(u8),
    /// A signed integer of this many bytes.
    Integer(u8),
}

impl Format {
    /// The format that an ST0 starting with these bytes describes.
    pub const fn from_bytes(bytes: [u8; 3]) -> Self {
        Self(bytes)
    }

    /// The first three bytes of ST0.
    pub const fn to_bytes(self) -> [u8; 3] {
        self.0
    }

    /// The byte order of every number in every table.
    pub fn byte_order(self) -> ByteOrder {
        match self.0[0] & 1 {
            0 => ByteOrder::Little,
            _ => ByteOrder::Big,
        }
    }

    /// The encoding of text.
    pub fn character_set(self) -> Option<CharacterSet> {
        match self.0[0] >> 1 & 7 {
            1 => Some(CharacterSet::Ascii),
            2 => Some(CharacterSet::Latin1),
            3 => Some(CharacterSet::Utf8),
            _ => None,
        }
    }

    /// The code of the data model.
    pub fn model(self) -> u8 {
        self.0[0] >> 4 & 7
    }

    /// The encoding of times.
    pub fn time_format(self) -> Option<TimeFormat> {
        match self.0[1] & 7 {
            0 => Some(TimeFormat::NoClock),
            1 => Some(TimeFormat::Bcd),
            2 => Some(TimeFormat::Binary),
            3 => Some(TimeFormat::EpochMinutes),
            4 => Some(TimeFormat::EpochSeconds),
            _ => None,
        }
    }

    /// Whether the device serves offset reads and writes.
    pub fn offset_access(self) -> bool {
        self.0[1] & 0x08 != 0
    }

    /// Whether the device serves index reads and writes.
    pub fn index_access(self) -> bool {
        self.0[1] & 0x10 != 0
    }

    /// Whether the serial number and the device id are BCD and not text.
    pub fn bcd_ids(self) -> bool {
        self.0[1] & 0x20 != 0
    }

    /// The encoding of negative integers.
    pub fn signed_form(self) -> Option<SignedForm> {
        match self.0[1] >> 6 {
            0 => Some(SignedForm::TwosComplement),
            1 => Some(SignedForm::OnesComplement),
            2 => Some(SignedForm::SignAndMagnitude),
            _ => None,
        }
    }

    /// `NI_FMAT1`, the format of summations and cumulative demands.
    pub fn ni1(self) -> Option<NumberFormat> {
        NumberFormat::from_code(self.0[2] & 0x0F)
    }

    /// `NI_FMAT2`, the format of demands and coincident values.
    pub fn ni2(self) -> Option<NumberFormat> {
        NumberFormat::from_code(self.0[2] >> 4)
    }

    /// An unsigned number of `width` bytes, eight at most.
    pub(super) fn unsigned<'a>(self, width: u8) -> impl Parse<'a, u64> {
        let append = |value: u64, &byte| value << 8 | u64::from(byte);
        take(width).map(move |bytes: &[u8]| match self.byte_order() {
            ByteOrder::Big => bytes.iter().fold(0, append),
            ByteOrder::Little => bytes.iter().rfold(0, append),
        })
    }

    pub(super) fn u16<'a>(self) -> impl Parse<'a, u16> {
        self.unsigned(2).map(|value| value as u16)
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Format")
            .field("byte_order", &self.byte_order())
            .field("character_set", &self.character_set())
            .field("time_format", &self.time_format())
            .field("bcd_ids", &self.bcd_ids())
            .field("signed_form", &self.signed_form())
            .field("ni1", &self.ni1())
            .field("ni2", &self.ni2())
            .finish_non_exhaustive()
    }
}

impl NumberFormat {
    fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            0 => Self::Float64,
            1 => Self::Float32,
            2 => Self::Text(12),
            3 => Self::Text(6),
            4 => Self::FixedPoint,
            5 => Self::Bcd(6),
            6 => Self::Bcd(4),
            7 => Self::Integer(3),
            8 => Self::Integer(4),
            9 => Self::Integer(5),
            10 => Self::Integer(6),
            11 => Self::Integer(8),
            12 => Self::Bcd(8),
            13 => Self::Text(21),
            _ => return None,
        })
    }
}
