//! Parsing the TOML files that carry a format version, with errors that name their line.

use std::ops::Range;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use toml_parser::lexer::TokenKind;

/// A parsed table takes a kilobyte of memory, and one dot in a key creates a table.
const MAX_TOML_TABLES: usize = 50_000;

/// A mistake at a place in a TOML file.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct LineError {
    pub line: usize,
    pub message: String,
}

impl LineError {
    pub fn at(text: &str, span: Range<usize>, message: impl Into<String>) -> Self {
        let before = text.bytes().take(span.start);
        let line = 1 + before.filter(|byte| *byte == b'\n').count();
        Self {
            line,
            message: message.into(),
        }
    }
}

/// Refuses TOML that would take far more memory than its length suggests.
fn check_toml_weight(text: &str) -> Result<(), LineError> {
    let mut tables = toml_parser::Source::new(text).lex().filter(|token| {
        use TokenKind::{Dot, LeftCurlyBracket, LeftSquareBracket};
        matches!(token.kind(), Dot | LeftCurlyBracket | LeftSquareBracket)
    });
    tables.nth(MAX_TOML_TABLES).map_or(Ok(()), |token| {
        let message = format!("the file is past the limit of {MAX_TOML_TABLES} tables and lists");
        let span = token.span();
        Err(LineError::at(text, span.start()..span.end(), message))
    })
}

/// Parses a TOML file of format version 1.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, LineError> {
    parse_toml_up_to(1, text)
}

/// The version is checked first, since a later format's fields would only confuse.
pub(crate) fn parse_toml_up_to<T: DeserializeOwned>(
    latest: i64,
    text: &str,
) -> Result<T, LineError> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: Option<toml::Spanned<i64>>,
    }
    let locate = |error: toml::de::Error| {
        LineError::at(text, error.span().unwrap_or(0..0), error.message().trim())
    };

    check_toml_weight(text)?;
    match toml::from_str::<Versioned>(text).map_err(locate)?.version {
        Some(version) if (1..=latest).contains(version.get_ref()) => {
            toml::from_str(text).map_err(locate)
        }
        Some(version) => {
            let message = format!("format version {version} needs a later release of amphikey");
            Err(LineError::at(text, version.span(), message))
        }
        None => {
            let message = format!("the file must start with the line: version = {latest}");
            Err(LineError::at(text, 0..0, message))
        }
    }
}

/// Reads a key that takes one value or a list of them. Unlike an untagged enum, this keeps the
/// value's own error message.
pub(crate) fn one_or_more<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let list = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Array(values) => values,
        value => vec![value],
    };
    serde_json::from_value(list.into()).map_err(D::Error::custom)
}

/// Runs `check` on a section, and gives its error the section's line.
pub(crate) fn checked<T>(
    text: &str,
    section: toml::Spanned<T>,
    check: impl FnOnce(&mut T) -> Result<(), String>,
) -> Result<T, LineError> {
    let (span, mut section) = (section.span(), section.into_inner());
    check(&mut section).map_err(|message| LineError::at(text, span, message))?;
    Ok(section)
}
