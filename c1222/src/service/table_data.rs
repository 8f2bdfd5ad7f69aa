//! The data of reads and writes, and the indices that select a part of a table.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;

use nom::Parser;
use nom::bytes::complete::take;
use nom::multi::fill;
use nom::number::complete::{be_u8, be_u16};

use crate::parse::{Parse, Parsed, checked, named, prefixed};
use crate::{EncodeError, ErrorKind};

/// The count of a block that another block follows.
const CONTINUED: u16 = u16::MAX;

/// The contents of a table, or of a part of one.
///
/// On the wire it has a count and a checksum, which parsing verifies and encoding supplies. Data of
/// 65,535 bytes or more travels in several blocks, and only then does parsing copy it.
#[derive(Clone, PartialEq, Eq)]
pub struct TableData<'a> {
    bytes: Cow<'a, [u8]>,
    element_count: Option<u16>,
}

impl<'a> TableData<'a> {
    /// Data whose count is its length in bytes.
    pub fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            bytes: bytes.into(),
            element_count: None,
        }
    }

    /// Data for index access, whose count is a number of elements. Both the count and the length
    /// in bytes must be below 65,535.
    pub fn elements(count: u16, bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self, EncodeError> {
        let bytes = bytes.into();
        let max = usize::from(CONTINUED - 1);
        EncodeError::check_range("an element count", count.into(), 0, max)?;
        EncodeError::check_range("the length of the elements", bytes.len(), 0, max)?;
        Ok(Self {
            element_count: (usize::from(count) != bytes.len()).then_some(count),
            bytes,
        })
    }

    /// The data, without count and checksum.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The count on the wire, if it is not the length in bytes. Only index access allows that.
    pub fn element_count(&self) -> Option<u16> {
        self.element_count
    }

    pub(super) fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let mut block = named("table data", with_checksum(prefixed(be_u16)));
        let (mut input, mut last) = block.parse(input)?;
        let mut bytes = Cow::Borrowed(last);
        while last.len() == usize::from(CONTINUED) {
            (input, last) = block.parse(input)?;
            bytes.to_mut().extend_from_slice(last);
        }
        Ok((input, Self::new(bytes)))
    }

    /// The count may be in elements of unknown size here, so the service's end bounds the data.
    pub(super) fn parse_indexed(input: &'a [u8]) -> Parsed<'a, Self> {
        let (after_count, count) = named("table data", be_u16).parse(input)?;
        let len = after_count.len().saturating_sub(1);
        if count == CONTINUED || len >= usize::from(CONTINUED) {
            return Self::parse(input);
        }
        let (rest, bytes) = named("table data", with_checksum(take(len))).parse(after_count)?;
        let data = Self {
            bytes: bytes.into(),
            element_count: (usize::from(count) != len).then_some(count),
        };
        Ok((rest, data))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        // Also for the count, the checksum and the service's length.
        out.reserve(self.bytes.len() + 8);
        let mut write_block = |count: u16, block: &[u8]| {
            out.extend_from_slice(&count.to_be_bytes());
            out.extend_from_slice(block);
            out.push(checksum(block));
        };
        let full_blocks = self.bytes.chunks_exact(CONTINUED.into());
        let last = full_blocks.remainder();
        full_blocks.for_each(|block| write_block(CONTINUED, block));
        write_block(self.element_count.unwrap_or(last.len() as u16), last);
    }
}

/// Leaves out the bytes, because some tables hold passwords and keys.
impl fmt::Debug for TableData<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableData")
            .field("len", &self.bytes.len())
            .field("element_count", &self.element_count)
            .finish()
    }
}

fn with_checksum<'a>(mut data: impl Parse<'a, &'a [u8]>) -> impl Parse<'a, &'a [u8]> {
    move |input| {
        let (input, bytes) = data.parse(input)?;
        let computed = checksum(bytes);
        checked(be_u8, |found| {
            (found == computed)
                .then_some(bytes)
                .ok_or(ErrorKind::Checksum { found, computed })
        })
        .parse(input)
    }
}

fn checksum(data: &[u8]) -> u8 {
    data.iter().fold(0, |sum, &byte| sum.wrapping_sub(byte))
}

/// The path to an element of a table: one to nine indices, outermost first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Indices {
    len: u8,
    values: [u16; Self::MAX_LEN],
}

impl Indices {
    const MAX_LEN: usize = 9;

    /// The path with these indices.
    pub fn new(indices: &[u16]) -> Result<Self, EncodeError> {
        EncodeError::check_range("the number of indices", indices.len(), 1, Self::MAX_LEN)?;
        let mut values = [0; Self::MAX_LEN];
        values[..indices.len()].copy_from_slice(indices);
        Ok(Self {
            len: indices.len() as u8,
            values,
        })
    }

    /// The indices.
    pub fn as_slice(&self) -> &[u16] {
        &self.values[..usize::from(self.len)]
    }

    /// How many there are, which is also the low digit of the service code.
    pub(super) fn len(&self) -> u8 {
        self.len
    }

    /// `len` must be between 1 and 9.
    pub(super) fn parser<'a>(len: u8) -> impl Parse<'a, Self> {
        named("table index", move |input| {
            let mut values = [0; Self::MAX_LEN];
            let (rest, ()) = fill(be_u16, &mut values[..usize::from(len)]).parse(input)?;
            Ok((rest, Self { len, values }))
        })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.as_slice().iter().flat_map(|index| index.to_be_bytes()));
    }
}

impl fmt::Debug for Indices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
