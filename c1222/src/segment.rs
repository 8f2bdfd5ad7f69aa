//! The segmentation sub-layer, for APDUs that are too large for a datagram.
//!
//! Seal first and then [`split`]; feed a [`Reassembler`] and then open. Segments are neither
//! authenticated nor acknowledged, and few peers implement them, so prefer TCP or partial reads and
//! writes where there is a choice. A peer that does not, such as Elster's MeteringSDK, may take the
//! slice for an EPSEM, so a filter must not assume that a segment is harmless by itself.
//!
//! ```
//! use core::time::Duration;
//! use c1222::segment::{Reassembler, split};
//! use c1222::service::TableData;
//! use c1222::{ApTitle, Apdu, EpsemBuf, Request, TableId};
//!
//! let (meter, head_end): (ApTitle, ApTitle) = (".123.8437".parse()?, ".123.4".parse()?);
//! let data = TableData::new(vec![0; 2000]);
//! let epsem = EpsemBuf::from_requests(&[Request::FullWrite { table: TableId(2050), data }])?;
//! let whole = Apdu::request(&meter, &head_end, 1.into(), epsem.as_epsem()).to_vec();
//!
//! let mut reassembler = Reassembler::default();
//! let mut received = None;
//! for datagram in split(&whole, 548)? {
//!     assert!(datagram.len() <= 548);
//!     received = reassembler.push(&Apdu::parse(&datagram)?, Duration::ZERO)?;
//! }
//! assert_eq!(received, Some(whole));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod partial;
mod reassembler;
mod split;

pub use reassembler::{Limits, Reassembler};
pub use split::{Split, split};

use crate::{ParseError, Segment};

/// Why an APDU could not be cut or put together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SegmentError {
    /// The APDU to cut, or the one that the segments add up to, is malformed.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The size limit leaves no room for data after the header of a segment.
    #[error("a segment of this APDU needs at least {needed} bytes")]
    NoRoom {
        /// The least limit that would do.
        needed: usize,
    },
    /// A whole APDU was given to a [`Reassembler`].
    #[error("the APDU is not a segment")]
    NotASegment,
    /// The segment is empty, reaches past the end of its APDU, or claims to be all of it.
    #[error("{len} bytes at offset {offset} are not a proper part of {total} bytes")]
    Range {
        /// Where the segment starts.
        offset: u32,
        /// Its length.
        len: usize,
        /// The size of the whole APDU.
        total: u32,
    },
    /// The whole APDU would not fit within the [`Limits`].
    #[error("the segmented APDU has {total} bytes, and the limit is {limit}")]
    TooLarge {
        /// The size of the whole APDU.
        total: u32,
        /// The limit in force.
        limit: usize,
    },
    /// Two segments overlap and differ. The message is dropped.
    #[error("two segments disagree on byte {offset}")]
    Conflict {
        /// The first byte that differs.
        offset: usize,
    },
    /// The segments add up to another segment, or to an APDU between other nodes than they name.
    #[error("the reassembled APDU is not the whole message that its segments announced")]
    Mismatch,
}

/// Refuses a segment that is not a proper part of its APDU.
fn check_range(segment: &Segment<'_>) -> Result<(), SegmentError> {
    let (Segment { offset, total, .. }, len) = (*segment, segment.bytes.len());
    let room = total.saturating_sub(offset) as usize;
    if len == 0 || len > room || len == total as usize {
        return Err(SegmentError::Range { offset, len, total });
    }
    Ok(())
}
