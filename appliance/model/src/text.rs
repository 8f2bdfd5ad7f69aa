//! Turning the bytes of a text file into text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding};

/// How much the detector sees, from the first byte that is not ASCII. It is slow on a large file.
const SAMPLE_LEN: usize = 64 << 10;

/// Decodes UTF-8, UTF-16 with a byte-order mark, or a legacy encoding such as Windows-1252. Invalid
/// bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // A byte-order mark overrules the guess.
    guess(bytes).decode(bytes).0
}

/// Does what [`decode`] does a piece at a time, for a file that is too large to hold twice.
#[expect(missing_debug_implementations, reason = "the text may hold keys")]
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
    // The letters just before that byte help the detector.
    let rest = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(16)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(
        &rest[..rest.len().min(SAMPLE_LEN)],
        rest.len() <= SAMPLE_LEN,
    );
    // The hint prefers Windows-1252 where the bytes leave doubt.
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}
