//! Turning the bytes of a text file into text.

use std::borrow::Cow;

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads UTF-8, UTF-16 or Windows-1252, less any byte-order mark. What is not valid in the
/// encoding becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // A byte-order mark overrules the guess.
    guess(bytes).decode(bytes).0
}

/// Does what [`decode`] does a piece at a time, for a file that is too large to hold twice.
pub struct Pieces<'a> {
    decoder: Decoder,
    rest: &'a [u8],
    len: usize,
}

impl<'a> Pieces<'a> {
    const LEN: usize = 16 << 10;

    pub fn of(bytes: &'a [u8]) -> Self {
        Self {
            decoder: guess(bytes).new_decoder(),
            rest: bytes,
            len: bytes.len(),
        }
    }

    /// Returns false if there was no more.
    pub fn append_to(&mut self, text: &mut String) -> bool {
        if self.rest.is_empty() {
            return false;
        }
        let (piece, rest) = self.rest.split_at(self.rest.len().min(Self::LEN));
        // A byte becomes three at most, and the last piece may have left part of a character.
        text.reserve(3 * piece.len() + 16);
        let (_, read, _) = self.decoder.decode_to_string(piece, text, rest.is_empty());
        self.rest = &self.rest[read..];
        true
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        1.0 - self.rest.len() as f32 / self.len.max(1) as f32
    }
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let pairs = bytes[..bytes.len().min(512)].as_chunks::<2>().0;
    let is_mostly_ascii = |unit: fn([u8; 2]) -> u16| {
        let is_ascii = |pair: &&[u8; 2]| (1..0x80).contains(&unit(**pair));
        pairs.iter().filter(is_ascii).count() * 2 > pairs.len()
    };
    if is_mostly_ascii(u16::from_le_bytes) {
        UTF_16LE
    } else if is_mostly_ascii(u16::from_be_bytes) {
        UTF_16BE
    } else if str::from_utf8(bytes).is_ok() {
        UTF_8
    } else {
        WINDOWS_1252
    }
}
