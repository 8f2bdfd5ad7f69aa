//! Object identifiers as they lie in a message.

use core::cmp::Ordering;
use core::fmt;

use nom::Parser;
use nom::combinator::rest;

use crate::ErrorKind;
use crate::ber::{self, Writer};
use crate::parse::{Parsed, checked, fail};

/// The tag of a relative ApTitle.
const RELATIVE_TITLE: u8 = 0x80;
/// Set in every byte of an arc but its last.
pub(crate) const MORE: u8 = 0x80;

/// A borrowed object identifier, absolute or relative: the zero-copy form of an
/// [`ApTitle`](crate::ApTitle), and also what names a context, a mechanism or a device class.
///
/// Only the shortest encoding of each arc is accepted, so two identifiers have equal bytes exactly
/// when they have equal arcs. They sort by arcs, absolute ones first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Oid<'a> {
    pub(crate) relative: bool,
    pub(crate) content: &'a [u8],
}

/// Why bytes or text are not an object identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OidError {
    /// There are no arcs.
    #[error("the identifier is empty")]
    Empty,
    /// The encoding is longer than [`Oid::MAX_LEN`].
    #[error("the identifier is longer than {} bytes", Oid::MAX_LEN)]
    TooLong,
    /// An arc has a leading zero, which would give one identifier two spellings.
    #[error("an arc has a leading zero")]
    PaddedArc,
    /// The bytes stop inside an arc.
    #[error("the last arc is unfinished")]
    UnfinishedArc,
    /// An arc does not fit in 128 bits.
    #[error("an arc is wider than 128 bits")]
    ArcTooLarge,
    /// The text is not numbers and dots.
    #[error("expected numbers joined by dots, such as .123.4 or 2.16.124.113620.1.22.0.123.4")]
    Syntax,
    /// The first two arcs cannot start an absolute identifier.
    #[error(
        "an absolute identifier starts with 0.0 to 0.39, 1.0 to 1.39 or 2.n; \
         a relative one starts with a dot"
    )]
    Root,
    /// A relative identifier stands where only an absolute one can.
    #[error("the identifier must be absolute, with no leading dot")]
    NotAbsolute,
}

impl<'a> Oid<'a> {
    /// The most content bytes that an identifier may have.
    pub const MAX_LEN: usize = 64;

    /// The absolute identifier with these content bytes (no tag, no length).
    pub const fn absolute(content: &'a [u8]) -> Result<Self, OidError> {
        Self::validate(false, content)
    }

    /// The relative identifier with these content bytes (no tag, no length).
    pub const fn relative(content: &'a [u8]) -> Result<Self, OidError> {
        Self::validate(true, content)
    }

    /// Whether the identifier needs a [`BaseOid`](crate::BaseOid) in front to be complete.
    pub const fn is_relative(self) -> bool {
        self.relative
    }

    /// The content bytes, without tag and length.
    pub const fn as_bytes(self) -> &'a [u8] {
        self.content
    }

    /// The numbers between the dots.
    pub fn arcs(self) -> impl Iterator<Item = u128> + 'a {
        let mut numbers = self
            .content
            .split_inclusive(|byte| byte & MORE == 0)
            .map(|arc| {
                arc.iter()
                    .fold(0, |n, byte| n << 7 | u128::from(byte & !MORE))
            });
        // An absolute identifier packs its first two arcs into one number.
        let packed = if self.relative { None } else { numbers.next() };
        let root = packed.map(|packed| {
            let first = (packed / 40).min(2);
            [first, packed - 40 * first]
        });
        root.into_iter().flatten().chain(numbers)
    }

    const fn validate(relative: bool, content: &'a [u8]) -> Result<Self, OidError> {
        if content.is_empty() {
            return Err(OidError::Empty);
        }
        if content.len() > Self::MAX_LEN {
            return Err(OidError::TooLong);
        }
        let mut unread = content;
        let mut arc_bits = 0;
        while let [byte, tail @ ..] = unread {
            arc_bits = match arc_bits {
                0 if *byte == MORE => return Err(OidError::PaddedArc),
                0 => u8::BITS - (*byte & !MORE).leading_zeros(),
                _ => arc_bits + 7,
            };
            if arc_bits > u128::BITS {
                return Err(OidError::ArcTooLarge);
            }
            if *byte & MORE == 0 {
                arc_bits = 0;
            }
            unread = tail;
        }
        match arc_bits {
            0 => Ok(Self { relative, content }),
            _ => Err(OidError::UnfinishedArc),
        }
    }

    /// The bare content of an absolute identifier.
    pub(crate) fn parse_content(input: &'a [u8]) -> Parsed<'a, Self> {
        checked(rest, |bytes| Self::absolute(bytes).map_err(ErrorKind::Oid)).parse(input)
    }

    /// An ApTitle in the header of an APDU.
    pub(crate) fn parse_title(input: &'a [u8]) -> Parsed<'a, Self> {
        match input.first() {
            Some(&ber::RELATIVE_OID) => fail(input, ErrorKind::UnexpectedTag(ber::RELATIVE_OID)),
            _ => Self::parse_in_service(input),
        }
    }

    /// An identifier inside a service, where implementations disagree on the relative tag.
    pub(crate) fn parse_in_service(input: &'a [u8]) -> Parsed<'a, Self> {
        match input.first() {
            Some(&tag @ (RELATIVE_TITLE | ber::RELATIVE_OID)) => {
                let content = checked(rest, |bytes| Self::relative(bytes).map_err(ErrorKind::Oid));
                ber::tlv(tag, content).parse(input)
            }
            _ => ber::tlv(ber::OID, Self::parse_content).parse(input),
        }
    }

    /// Like [`Self::parse_in_service`], for the places where an empty identifier means "none yet".
    pub(crate) fn parse_or_empty(input: &'a [u8]) -> Parsed<'a, Option<Self>> {
        match input {
            [ber::OID | ber::RELATIVE_OID | RELATIVE_TITLE, 0, rest @ ..] => Ok((rest, None)),
            _ => Self::parse_in_service.map(Some).parse(input),
        }
    }

    pub(crate) fn write(self, out: &mut Writer<'_>) {
        let tag = if self.relative {
            RELATIVE_TITLE
        } else {
            ber::OID
        };
        out.primitive(tag, self.content);
    }

    pub(crate) fn write_or_empty(oid: Option<Self>, out: &mut Writer<'_>) {
        match oid {
            Some(oid) => oid.write(out),
            None => out.primitive(ber::RELATIVE_OID, &[]),
        }
    }
}

impl Ord for Oid<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let form = self.relative.cmp(&other.relative);
        // No arc is padded, so of the first two that differ, the longer is the greater.
        let pairs = self.content.iter().zip(other.content);
        let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        let rank = |oid: &Self| {
            let rest = &oid.content[shared..];
            let arc_end = rest.iter().position(|byte| byte & MORE == 0);
            (arc_end, rest.first().copied())
        };
        form.then_with(|| rank(self).cmp(&rank(other)))
    }
}

impl PartialOrd for Oid<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Dotted decimal, with a leading dot if relative.
impl fmt::Display for Oid<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut dot = if self.relative { "." } else { "" };
        for arc in self.arcs() {
            write!(f, "{dot}{arc}")?;
            dot = ".";
        }
        Ok(())
    }
}

impl fmt::Debug for Oid<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Oid({self})")
    }
}
