//! One APDU in the making.

use alloc::vec;
use alloc::vec::Vec;

use super::SegmentError;

/// A buffer that is filled in any order.
///
/// One bit for each byte records what has arrived. Unlike a list of ranges, that costs the same
/// however finely a peer cuts.
#[derive(Clone)]
pub(super) struct Partial {
    bytes: Vec<u8>,
    arrived: Vec<u8>,
    missing: usize,
}

impl Partial {
    pub(super) fn new(total: usize) -> Self {
        Self {
            bytes: vec![0; total],
            arrived: vec![0; total.div_ceil(8)],
            missing: total,
        }
    }

    /// Stores `slice`, which must end within the buffer, and says whether that completed it.
    pub(super) fn insert(&mut self, start: usize, slice: &[u8]) -> Result<bool, SegmentError> {
        for (offset, &byte) in (start..).zip(slice) {
            let (flags, flag) = (&mut self.arrived[offset / 8], 1 << (offset % 8));
            if *flags & flag == 0 {
                *flags |= flag;
                self.bytes[offset] = byte;
                self.missing -= 1;
            } else if self.bytes[offset] != byte {
                return Err(SegmentError::Conflict { offset });
            }
        }
        Ok(self.missing == 0)
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
