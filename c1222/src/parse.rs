//! The nom plumbing that every parser shares: errors that remember an element and a position.
//!
//! Every choice in these grammars is settled by its first byte, so no parser backtracks and the
//! first fault is the one reported.

use nom::bytes::complete::take;
use nom::{IResult, Offset, Parser};

use crate::{ErrorKind, ParseError};

pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, Fault<'a>>;

/// Shorthand for a nom parser of bytes that fails with a [`Fault`].
pub(crate) trait Parse<'a, T>: Parser<&'a [u8], Output = T, Error = Fault<'a>> {}

impl<'a, T, P: Parser<&'a [u8], Output = T, Error = Fault<'a>>> Parse<'a, T> for P {}

/// A [`ParseError`] on its way out of the parsers, while its position is still a slice.
pub(crate) struct Fault<'a> {
    at: &'a [u8],
    element: Option<&'static str>,
    kind: ErrorKind,
}

impl<'a> nom::error::ParseError<&'a [u8]> for Fault<'a> {
    // The nom primitives that we use fail only by running out of input.
    fn from_error_kind(at: &'a [u8], _: nom::error::ErrorKind) -> Self {
        Self {
            at,
            element: None,
            kind: ErrorKind::Truncated,
        }
    }

    fn append(_: &'a [u8], _: nom::error::ErrorKind, inner: Self) -> Self {
        inner
    }
}

/// Fails at `at`, which must be a part of the input.
pub(crate) fn fail<T>(at: &[u8], kind: ErrorKind) -> Result<T, nom::Err<Fault<'_>>> {
    Err(nom::Err::Failure(Fault {
        at,
        element: None,
        kind,
    }))
}

/// Runs `parser` over all of `input`, which starts `origin` bytes into the caller's message.
pub(crate) fn run<'a, T>(
    element: &'static str,
    input: &'a [u8],
    origin: usize,
    parser: impl Parse<'a, T>,
) -> Result<T, ParseError> {
    exactly(input, parser).map_err(|error| match error {
        nom::Err::Error(fault) | nom::Err::Failure(fault) => ParseError::new(
            fault.element.unwrap_or(element),
            origin + input.offset(fault.at),
            fault.kind,
        ),
        nom::Err::Incomplete(_) => {
            ParseError::new(element, origin + input.len(), ErrorKind::Truncated)
        }
    })
}

/// Runs `parser`, and refuses anything that it leaves unread.
pub(crate) fn exactly<'a, T>(
    input: &'a [u8],
    mut parser: impl Parse<'a, T>,
) -> Result<T, nom::Err<Fault<'a>>> {
    match parser.parse_complete(input)? {
        ([], value) => Ok(value),
        (rest, _) => fail(rest, ErrorKind::TrailingBytes(rest.len())),
    }
}

/// Blames `element` for the faults of `parser`, unless an element further in has the blame.
pub(crate) fn named<'a, T>(
    element: &'static str,
    mut parser: impl Parse<'a, T>,
) -> impl Parse<'a, T> {
    move |input| {
        parser.parse_complete(input).map_err(|error| {
            error.map(|fault| Fault {
                element: fault.element.or(Some(element)),
                ..fault
            })
        })
    }
}

/// Converts the output of `parser`. A refusal points at the start of what was parsed.
pub(crate) fn checked<'a, T, U>(
    mut parser: impl Parse<'a, T>,
    convert: impl Fn(T) -> Result<U, ErrorKind>,
) -> impl Parse<'a, U> {
    move |input| {
        let (rest, value) = parser.parse_complete(input)?;
        convert(value).map_or_else(|kind| fail(input, kind), |value| Ok((rest, value)))
    }
}

/// A length, as read by `length`, and then that many bytes.
pub(crate) fn prefixed<'a, N: Into<usize>>(
    mut length: impl Parse<'a, N>,
) -> impl Parse<'a, &'a [u8]> {
    move |input| {
        let (rest, declared) = length.parse_complete(input)?;
        let (declared, available) = (declared.into(), rest.len());
        match rest.split_at_checked(declared) {
            Some((content, rest)) => Ok((rest, content)),
            None => fail(
                input,
                ErrorKind::Overrun {
                    declared,
                    available,
                },
            ),
        }
    }
}

pub(crate) fn array<const N: usize>(input: &[u8]) -> Parsed<'_, [u8; N]> {
    match input.split_first_chunk() {
        Some((bytes, rest)) => Ok((rest, *bytes)),
        None => fail(input, ErrorKind::Truncated),
    }
}

/// A big-endian number of `width` bytes, four at most.
pub(crate) fn unsigned<'a>(width: usize) -> impl Parse<'a, u32> {
    take(width).map(|bytes: &[u8]| {
        let append = |value: u32, &byte| value << 8 | u32::from(byte);
        bytes.iter().fold(0, append)
    })
}
