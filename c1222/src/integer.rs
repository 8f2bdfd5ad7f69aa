//! The INTEGERs of an APDU. Unlike BER's they are unsigned: 200 may be `C8` or `00 C8`.

use core::fmt;

use nom::Parser;
use nom::combinator::rest;

use crate::ErrorKind;
use crate::ber::{self, Writer};
use crate::parse::{Parsed, checked};

/// A value together with the number of bytes that it takes on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Integer {
    pub(crate) value: u32,
    width: u8,
}

impl Integer {
    pub(crate) const fn shortest(value: u32) -> Self {
        let width = (value | 1).ilog2() as u8 / 8 + 1;
        Self { value, width }
    }

    pub(crate) fn parse(input: &[u8]) -> Parsed<'_, Self> {
        ber::tlv(ber::INTEGER, Self::parse_content).parse(input)
    }

    pub(crate) fn parse_content(input: &[u8]) -> Parsed<'_, Self> {
        checked(rest, |bytes: &[u8]| match bytes {
            [] => Err(ErrorKind::Invalid("the integer is empty")),
            // A fifth byte can only be the sign byte of proper BER.
            [_] | [_, _] | [_, _, _] | [_, _, _, _] | [0, _, _, _, _] => Ok(Self {
                value: bytes.iter().fold(0, |n, &byte| n << 8 | u32::from(byte)),
                width: bytes.len() as u8,
            }),
            _ => Err(ErrorKind::Invalid("the integer is wider than 32 bits")),
        })
        .parse(input)
    }

    pub(crate) fn write(self, out: &mut Writer<'_>) {
        let bytes = u64::from(self.value).to_be_bytes();
        out.primitive(
            ber::INTEGER,
            &bytes[bytes.len() - usize::from(self.width)..],
        );
    }
}

/// The number that ties a response to its request.
///
/// A parsed id remembers its width, so that a reply echoes it byte for byte, and `==` compares
/// that wire form. Some peers echo an id in another width: match answers on
/// [`value`](Self::value).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InvocationId(pub(crate) Integer);

impl InvocationId {
    /// The id in as few bytes as possible and with no sign byte, as meters write it.
    ///
    /// Ids from `0x0100_0000` to `0x7FFF_FFFF` look the same in that form and in strict BER, and
    /// all have one length. Prefer them where the choice is free.
    pub const fn new(value: u32) -> Self {
        Self(Integer::shortest(value))
    }

    /// The id as a number.
    pub const fn value(self) -> u32 {
        self.0.value
    }
}

impl From<u32> for InvocationId {
    fn from(value: u32) -> Self {
        Self::new(value)
    }
}

impl fmt::Display for InvocationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

/// The calling AE qualifier, whose bits say what kind of message this is.
///
/// Like an [`InvocationId`], it keeps the width that it came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AeQualifier(pub(crate) Integer);

impl AeQualifier {
    /// The qualifier with these bits: 1 test, 2 urgent, 4 notification.
    pub const fn new(bits: u32) -> Self {
        Self(Integer::shortest(bits))
    }

    /// The qualifier as a number.
    pub const fn value(self) -> u32 {
        self.0.value
    }

    /// Whether the message is only a test.
    pub const fn is_test(self) -> bool {
        self.value() & 1 != 0
    }

    /// Whether the message is urgent.
    pub const fn is_urgent(self) -> bool {
        self.value() & 2 != 0
    }

    /// Whether the message is a notification: a write that reports the sender's own tables.
    pub const fn is_notification(self) -> bool {
        self.value() & 4 != 0
    }
}
