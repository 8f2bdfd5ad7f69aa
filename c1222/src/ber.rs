//! The part of BER that C12.22 uses: one-byte tags and definite lengths.

use alloc::vec::Vec;

use nom::Parser;
use nom::number::complete::be_u8;

use crate::ErrorKind;
use crate::parse::{Fault, Parse, Parsed, exactly, fail, prefixed, unsigned};

pub(crate) const INTEGER: u8 = 0x02;
pub(crate) const OID: u8 = 0x06;
pub(crate) const RELATIVE_OID: u8 = 0x0D;
pub(crate) const EXTERNAL: u8 = 0x28;
/// The choice of an EXTERNAL that holds plain bytes.
pub(crate) const OCTET_ALIGNED: u8 = 0x81;

const LONG_FORM: u8 = 0x80;

#[inline]
pub(crate) fn length(input: &[u8]) -> Parsed<'_, usize> {
    match *input {
        [short @ 0x00..=0x7F, ref rest @ ..] => Ok((rest, short.into())),
        _ => long_length(input),
    }
}

fn long_length(input: &[u8]) -> Parsed<'_, usize> {
    match be_u8(input)? {
        (rest, form @ 0x81..=0x83) => unsigned(usize::from(form - LONG_FORM))
            .map(|len| usize::try_from(len).unwrap_or(usize::MAX))
            .parse(rest),
        (_, form) => fail(input, ErrorKind::LengthForm(form)),
    }
}

/// Reads a tag, and the length of what follows.
#[inline]
pub(crate) fn header(expected: u8, input: &[u8]) -> Parsed<'_, usize> {
    length(after_tag(expected, input)?)
}

#[inline]
fn after_tag(expected: u8, input: &[u8]) -> Result<&[u8], nom::Err<Fault<'_>>> {
    match input.split_first() {
        Some((&found, rest)) if found == expected => Ok(rest),
        Some((&found, _)) => fail(input, ErrorKind::UnexpectedTag(found)),
        None => fail(input, ErrorKind::Missing),
    }
}

/// The content of an element with this tag. Nearly all are short, and those take no call.
#[inline]
fn content(expected: u8, input: &[u8]) -> Parsed<'_, &[u8]> {
    #[inline(never)]
    fn in_any_form(expected: u8, input: &[u8]) -> Parsed<'_, &[u8]> {
        prefixed(length).parse(after_tag(expected, input)?)
    }

    if let [found, len @ 0x00..=0x7F, ref rest @ ..] = *input
        && found == expected
        && let Some((content, rest)) = rest.split_at_checked(len.into())
    {
        return Ok((rest, content));
    }
    in_any_form(expected, input)
}

/// An element with this tag, all of whose content `parser` has to read.
pub(crate) fn tlv<'a, T>(expected: u8, mut parser: impl Parse<'a, T>) -> impl Parse<'a, T> {
    move |input| {
        let (rest, bytes) = content(expected, input)?;
        Ok((rest, exactly(bytes, |bytes| parser.parse(bytes))?))
    }
}

/// Like [`tlv`], but reads nothing if the next tag is another.
pub(crate) fn optional<'a, T>(
    expected: u8,
    content: impl Parse<'a, T>,
) -> impl Parse<'a, Option<T>> {
    let mut element = tlv(expected, content).map(Some);
    move |input: &'a [u8]| match input.first() {
        Some(&found) if found == expected => element.parse(input),
        _ => Ok((input, None)),
    }
}

/// Writes bytes or only counts them, so that one description yields an encoding and its length.
pub(crate) enum Writer<'v> {
    Append(&'v mut Vec<u8>),
    Count(usize),
}

impl Writer<'_> {
    pub(crate) fn measure(write: impl FnOnce(&mut Writer<'_>)) -> usize {
        let mut counter = Writer::Count(0);
        write(&mut counter);
        counter.len()
    }

    fn len(&self) -> usize {
        match self {
            Self::Append(out) => out.len(),
            Self::Count(len) => *len,
        }
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        match self {
            Self::Append(out) => out.extend_from_slice(bytes),
            Self::Count(len) => *len += bytes.len(),
        }
    }

    fn byte(&mut self, byte: u8) {
        match self {
            Self::Append(out) => out.push(byte),
            Self::Count(len) => *len += 1,
        }
    }

    /// Writes a length in its shortest form.
    #[inline]
    pub(crate) fn length(&mut self, len: usize) {
        match len < usize::from(LONG_FORM) {
            true => self.byte(len as u8),
            false => self.long_length(len),
        }
    }

    #[inline(never)]
    fn long_length(&mut self, len: usize) {
        let bytes = len.to_be_bytes();
        let significant = &bytes[len.leading_zeros() as usize / 8..];
        self.byte(LONG_FORM | significant.len() as u8);
        self.bytes(significant);
    }

    pub(crate) fn primitive(&mut self, tag: u8, content: &[u8]) {
        self.byte(tag);
        self.length(content.len());
        self.bytes(content);
    }

    /// The length is filled in afterwards, and most need no more room than is left for them.
    pub(crate) fn nested(&mut self, tag: u8, content: impl FnOnce(&mut Writer<'_>)) {
        self.bytes(&[tag, 0]);
        let start = self.len();
        content(self);
        self.fill_in_length(start);
    }

    /// Puts the length of all that follows `start` in place of the byte before it.
    #[inline]
    pub(crate) fn fill_in_length(&mut self, start: usize) {
        let len = self.len() - start;
        match self {
            _ if len >= usize::from(LONG_FORM) => self.fill_in_long_length(start, len),
            Self::Append(out) => out[start - 1] = len as u8,
            Self::Count(_) => {}
        }
    }

    #[inline(never)]
    fn fill_in_long_length(&mut self, start: usize, len: usize) {
        self.long_length(len);
        match self {
            Self::Append(out) => {
                let written = out.len() - start - len;
                out[start..].rotate_right(written);
                out.remove(start - 1);
            }
            Self::Count(count) => *count -= 1,
        }
    }
}
