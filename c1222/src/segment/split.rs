//! Cutting an APDU into segments.

use alloc::borrow::Cow;
use core::fmt;
use core::iter::FusedIterator;

use super::{SegmentError, check_range};
use crate::{Apdu, Payload, Segment};

/// Cuts an encoded APDU into encoded segments of at most `max_len` bytes each.
///
/// An APDU that fits comes out as it is. One that is a segment already is cut into smaller
/// segments of the same message, as a relay would.
pub fn split(apdu: &[u8], max_len: usize) -> Result<Split<'_>, SegmentError> {
    let header = Apdu::parse_with_limit(apdu, usize::MAX)?;
    let unsent = match header.payload {
        Payload::Segment(segment) => check_range(&segment).map(|()| segment)?,
        Payload::Epsem(_) => Segment {
            // It parsed, so it has no more than 16 MiB and a header.
            total: apdu.len() as u32,
            offset: 0,
            bytes: apdu,
        },
    };
    let mut split = Split {
        header,
        unsent,
        as_it_is: None,
        max_len,
    };
    if apdu.len() <= max_len {
        split.as_it_is = Some(apdu);
        split.unsent.bytes = &[];
        return Ok(split);
    }
    // The last byte has the widest offset. If it can be sent, every step makes progress.
    let last_offset = unsent.offset + (unsent.bytes.len() as u32 - 1);
    let needed = split.segment(last_offset, &[0]).encoded_len();
    if needed > max_len {
        return Err(SegmentError::NoRoom { needed });
    }
    Ok(split)
}

/// The iterator behind [`split`].
#[derive(Clone)]
pub struct Split<'a> {
    header: Apdu<'a>,
    unsent: Segment<'a>,
    as_it_is: Option<&'a [u8]>,
    max_len: usize,
}

impl<'a> Split<'a> {
    fn segment(&self, offset: u32, bytes: &'a [u8]) -> Apdu<'a> {
        Apdu {
            payload: Payload::Segment(Segment {
                offset,
                bytes,
                ..self.unsent
            }),
            ..self.header
        }
    }
}

impl<'a> Iterator for Split<'a> {
    type Item = Cow<'a, [u8]>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(apdu) = self.as_it_is.take() {
            return Some(apdu.into());
        }
        let Segment { offset, bytes, .. } = self.unsent;
        // The length fields grow with the data, so the first guess may be a few bytes too long.
        let overhead = self.segment(offset, &[]).encoded_len();
        let guess = bytes.len().min(self.max_len.saturating_sub(overhead));
        let (len, segment) = (1..=guess)
            .rev()
            .map(|len| (len, self.segment(offset, &bytes[..len])))
            .find(|(_, segment)| segment.encoded_len() <= self.max_len)?;
        self.unsent.offset += len as u32;
        self.unsent.bytes = &bytes[len..];
        Some(segment.to_vec().into())
    }
}

impl FusedIterator for Split<'_> {}

impl fmt::Debug for Split<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Split")
            .field("unsent", &self.unsent)
            .field("max_len", &self.max_len)
            .finish_non_exhaustive()
    }
}
