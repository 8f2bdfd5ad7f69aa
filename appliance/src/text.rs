//! Turning the bytes of a text file into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads UTF-8, UTF-16 or Windows-1252, less any byte-order mark. What is not valid in the
/// encoding becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // A byte-order mark overrules the guess.
    guess(bytes).decode(bytes).0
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
