//! Finding the APDUs in a TCP stream.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::{fmt, mem};

use crate::apdu::declared_len;
use crate::{DEFAULT_MAX_APDU_LEN, ErrorKind, ParseError};

/// Cuts a byte stream into APDUs. It looks only at their outer tag and length.
///
/// An APDU that lies whole in one read is borrowed from it. Only one that spans reads is buffered,
/// and the buffer leaves with it: an idle framer holds no heap memory, and a busy one at most twice
/// what it has received of the current APDU, whatever length that declares.
///
/// ```
/// let mut framer = c1222::Framer::new();
/// let mut apdus = Vec::new();
/// for mut read in [&[0x60, 0x01, 0xAA, 0x60][..], &[0x01, 0xBB]] {
///     while let Some(apdu) = framer.next_apdu(&mut read)? {
///         apdus.push(apdu);
///     }
/// }
/// framer.finish()?;
/// assert_eq!(apdus, [&[0x60, 0x01, 0xAA][..], &[0x60, 0x01, 0xBB]]);
/// # Ok::<(), c1222::ParseError>(())
/// ```
#[derive(Clone)]
pub struct Framer {
    partial: Vec<u8>,
    max_len: usize,
}

impl Framer {
    /// A framer for APDUs of up to [`DEFAULT_MAX_APDU_LEN`] bytes.
    pub const fn new() -> Self {
        Self::with_limit(DEFAULT_MAX_APDU_LEN)
    }

    /// A framer for APDUs of up to `max_len` bytes, tag and length included.
    pub const fn with_limit(max_len: usize) -> Self {
        Self {
            partial: Vec::new(),
            max_len,
        }
    }

    /// Takes bytes off the front of `input` until an APDU is complete, and returns it. `None` means
    /// that `input` is used up.
    ///
    /// A wrong tag or a length past the limit is refused as soon as it shows, with an offset from
    /// the start of that APDU. The stream has no other boundary to recover at, so every later call
    /// fails too: close the connection.
    pub fn next_apdu<'a>(
        &mut self,
        input: &mut &'a [u8],
    ) -> Result<Option<Cow<'a, [u8]>>, ParseError> {
        if self.partial.is_empty()
            && let Ok(Some(len)) = declared_len(input, self.max_len)
            && let Some(apdu) = input.split_off(..len)
        {
            return Ok(Some(Cow::Borrowed(apdu)));
        }

        // A bad header stays in the buffer, which is what makes the error final.
        let len = loop {
            if let Some(len) = declared_len(&self.partial, self.max_len)? {
                break len;
            }
            match input.split_off_first() {
                Some(&byte) => self.partial.push(byte),
                None => return Ok(None),
            }
        };

        let (taken, rest) = input.split_at(input.len().min(len - self.partial.len()));
        *input = rest;
        self.partial.extend_from_slice(taken);
        Ok((self.partial.len() == len).then(|| mem::take(&mut self.partial).into()))
    }

    /// How many bytes of an unfinished APDU are held.
    pub fn pending(&self) -> usize {
        self.partial.len()
    }

    /// Checks that the stream may end here, between two APDUs.
    pub fn finish(&self) -> Result<(), ParseError> {
        declared_len(&self.partial, self.max_len)?;
        match self.pending() {
            0 => Ok(()),
            len => Err(ParseError::new("APDU", len, ErrorKind::Truncated)),
        }
    }
}

impl Default for Framer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Framer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Framer")
            .field("pending", &self.pending())
            .field("max_len", &self.max_len)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_follows_the_bytes_received_and_not_the_length_declared() {
        let mut framer = Framer::new();
        assert_eq!(
            framer.next_apdu(&mut &[0x60, 0x82, 0xFF, 0x00][..]),
            Ok(None)
        );
        for _ in 1..0xFF00 {
            assert!(framer.partial.capacity() <= 2 * framer.pending());
            assert_eq!(framer.next_apdu(&mut &[0][..]), Ok(None));
        }
        assert!(framer.next_apdu(&mut &[0][..]).unwrap().is_some());
        assert_eq!(framer.partial.capacity(), 0);
        assert_eq!(size_of::<Framer>(), 4 * size_of::<usize>());
    }
}
