//! Names that are safe to print.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

const MAX_LEN: usize = 128;

/// What an operator calls a device, a group or a listener, or a meter's serial number: any text
/// that is safe to print on one line.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, utoipa::ToSchema)]
#[schema(value_type = String, min_length = 1, max_length = 128, example = "pole-7")]
pub struct Name(Arc<str>);

/// Why a text is not a [`Name`].
#[derive(Debug, thiserror::Error)]
#[error(
    "must be 1 to {MAX_LEN} bytes of text, with no control character and no space at either end"
)]
pub struct InvalidName;

impl Name {
    pub fn fixed(name: &'static str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let valid = (1..=MAX_LEN).contains(&text.len())
            && text.trim() == text
            && !text.contains(is_unsafe_to_print);
        valid.then(|| Self(text.into())).ok_or(InvalidName)
    }
}

/// Whether a character could control a terminal, or break or reorder a line.
pub fn is_unsafe_to_print(c: char) -> bool {
    // The two ranges reverse the direction of the text around them.
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A peer's text as one harmless line, of at most `max_len` bytes.
pub fn printable(text: &str, max_len: usize) -> String {
    text[..text.floor_char_boundary(max_len)].replace(is_unsafe_to_print, " ")
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::as_text::deserialize(deserializer)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
