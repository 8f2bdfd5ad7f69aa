//! Fixed-width text, in characters or in BCD.

use alloc::string::String;
use core::fmt::{self, Write};

use nom::Parser;
use nom::bytes::complete::take;

use super::{CharacterSet, Format};
use crate::ErrorKind;
use crate::parse::{Parse, checked};

/// A text field of a table.
///
/// It displays without its padding and with control characters escaped, so that a device cannot
/// send commands to the terminal that prints it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text(String);

impl Text {
    /// The whole field, with its padding. U+FFFD stands for each byte that is not a character.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The field without the spaces and zero bytes around it.
    pub fn trimmed(&self) -> &str {
        self.0.trim_matches([' ', '\0'])
    }

    /// A reserved character set is read as ASCII, which all the known ones contain.
    pub(super) fn characters<'a>(format: Format, len: u8) -> impl Parse<'a, Self> {
        take(len).map(move |bytes: &[u8]| {
            let characters = bytes.iter().map(|&byte| char::from(byte));
            Self(match format.character_set() {
                Some(CharacterSet::Utf8) => String::from_utf8_lossy(bytes).into(),
                Some(CharacterSet::Latin1) => characters.collect(),
                Some(CharacterSet::Ascii) | None => characters
                    .map(|c| {
                        if c.is_ascii() {
                            c
                        } else {
                            char::REPLACEMENT_CHARACTER
                        }
                    })
                    .collect(),
            })
        })
    }

    /// Two characters to a byte, the high half first.
    pub(super) fn bcd<'a>(len: u8) -> impl Parse<'a, Self> {
        checked(take(len), |bytes: &[u8]| {
            let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0x0F]);
            digits
                .map(bcd_character)
                .collect::<Result<_, _>>()
                .map(Self)
        })
    }

    /// A serial number or device id of `len` characters, in whichever form ST0 names.
    pub(super) fn id<'a>(format: Format, len: u8) -> impl Parse<'a, Self> {
        move |input| {
            if format.bcd_ids() {
                Self::bcd(len / 2).parse(input)
            } else {
                Self::characters(format, len).parse(input)
            }
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trimmed().chars().try_for_each(|character| {
            if character.is_control() {
                write!(f, "{}", character.escape_default())
            } else {
                f.write_char(character)
            }
        })
    }
}

fn bcd_character(digit: u8) -> Result<char, ErrorKind> {
    match digit {
        0..=9 => Ok(char::from(b'0' + digit)),
        0xA => Ok('-'),
        0xB => Ok(' '),
        0xD => Ok('.'),
        _ => Err(ErrorKind::Invalid("a BCD digit is undefined")),
    }
}
