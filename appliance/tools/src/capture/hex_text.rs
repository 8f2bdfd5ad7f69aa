//! Hex text, as people paste it and as editors save it.

use std::io::{self, Read};

use amphikey_model::text::decode;

use super::dump;
use super::stream::Start;

const MAX_TEXT_LEN: u64 = 16 << 20;
/// What may stand between bytes, beside white space: enough for a C array or a quoted string.
const SEPARATORS: &str = ":,;-\"'`[]{}()\\\u{feff}\u{200b}\u{1a}“”‘’";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum HexError {
    #[error(
        "line {line}, column {column} (byte {offset}): '{}' is not a hex digit; \
         the input must be a pcap or pcapng file, raw APDUs or hex text",
        character.escape_default()
    )]
    NotHex {
        line: usize,
        column: usize,
        offset: usize,
        character: char,
    },
    #[error("line {line} (byte {offset}): a hex digit is missing, since each byte takes two")]
    HalfAByte { line: usize, offset: usize },
    #[error("line {line}: the offset does not follow from the lines above, so some are missing")]
    Offset { line: usize },
    #[error("the hex text is larger than 16 MiB; split it, or give raw bytes or a capture")]
    TooLarge,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Hex {
    /// Up to the first fault, if there is one.
    Bytes(Vec<u8>, Option<HexError>),
    Frames(Vec<Vec<u8>>),
}

/// Whether an input that starts with `head` is text.
pub fn is_text(head: &[u8]) -> bool {
    // An APDU starts with 0x60, a backtick, as pasted text may. But an APDU is never all ASCII.
    if head.first() == Some(&0x60) && !head.is_ascii() {
        return false;
    }
    let is_binary = |c: char| c.is_ascii_control() && !c.is_whitespace() && !is_separator(c);
    !decode(head).chars().any(is_binary)
}

/// Decodes hex text or a hex dump.
pub fn read(input: impl Read) -> io::Result<Hex> {
    let (mut text, mut bytes) = (Vec::new(), Vec::new());
    input.take(MAX_TEXT_LEN + 1).read_to_end(&mut text)?;
    if text.len() as u64 > MAX_TEXT_LEN {
        return Ok(Hex::Bytes(bytes, Some(HexError::TooLarge)));
    }
    let text = decode(&text);
    let error = parse(&text, &mut bytes).err();
    // A line of plain hex may start with zeros, as a dump's does.
    let is_plain = Start::of(&bytes) == Start::Apdu;
    Ok(match (!is_plain).then(|| dump::parse(&text)).flatten() {
        None => Hex::Bytes(bytes, error),
        Some(Err(error)) => Hex::Bytes(Vec::new(), Some(error)),
        Some(Ok(blocks)) if Start::of(&blocks[0]) == Start::Apdu => {
            Hex::Bytes(blocks.concat(), None)
        }
        Some(Ok(blocks)) => Hex::Frames(blocks),
    })
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || SEPARATORS.contains(character)
}

fn parse(text: &str, bytes: &mut Vec<u8>) -> Result<(), HexError> {
    let half_a_byte = |line, offset| HexError::HalfAByte { line, offset };
    // A digit that waits for its partner, and its line. Mail wraps text in the middle of a byte.
    let mut high: Option<(u8, usize)> = None;

    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (content, line) in text.split(line_end).zip(1..) {
        let content = content.split('#').next().unwrap_or_default();
        let mut next_column = 1;
        for word in content.trim_end().split(is_separator) {
            let digits = ["0x", "0X", "x"].iter().find_map(|x| word.strip_prefix(x));
            let (is_prefixed, digits) = (digits.is_some(), digits.unwrap_or(word));
            match high {
                Some((_, from)) if from == line => return Err(half_a_byte(line, bytes.len())),
                None if is_prefixed && digits.len() == 1 => high = Some((0, line)),
                _ => {}
            }
            for (character, column) in digits
                .chars()
                .zip(next_column + word.len() - digits.len()..)
            {
                let digit = character.to_digit(16).ok_or(HexError::NotHex {
                    line,
                    column,
                    offset: bytes.len(),
                    character,
                })? as u8;
                match high.take() {
                    Some((high, _)) => bytes.push(high << 4 | digit),
                    None => high = Some((digit, line)),
                }
            }
            next_column += word.len() + 1;
        }
    }
    high.map_or(Ok(()), |(_, line)| Err(half_a_byte(line, bytes.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_bytes() {
        let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(unit).collect()
        };
        for text in [
            b"6003a2".to_vec(),
            b"60:03:A2\r\n".to_vec(),
            b"{0x60, 0x3, 0XA2};".to_vec(),
            br#""\x60\x03\xa2""#.to_vec(),
            b"```\n600\r\n3a2 # wrapped\n```".to_vec(),
            b"# old Mac\r60-03\ra2".to_vec(),
            "\u{feff}60\u{a0}03\ta2".into(),
            utf16("\u{feff}60 03 a2\r\n", u16::to_le_bytes),
            utf16("\u{feff}60 03 a2", u16::to_be_bytes),
        ] {
            assert!(is_text(&text), "{text:?}");
            assert_eq!(
                read(&text[..]).unwrap(),
                Hex::Bytes(vec![0x60, 3, 0xA2], None)
            );
        }
    }

    #[test]
    fn faults_are_placed() {
        for (text, message) in [
            ("60\n03 aZ", "line 2, column 5 (byte 2): 'Z' is not"),
            ("60 3 a2", "line 1 (byte 1): a hex digit is missing"),
            ("60\n03a\n", "line 2 (byte 2): a hex digit is missing"),
        ] {
            let error = parse(text, &mut Vec::new()).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    fn endless_text_is_refused() {
        let refusal = Hex::Bytes(Vec::new(), Some(HexError::TooLarge));
        assert_eq!(read(io::repeat(b' ')).unwrap(), refusal);
    }
}
