//! Parsing the TOML files that carry a format version, with errors that name their line.

use std::ops::Range;

use toml_parser::lexer::TokenKind;

/// Parsed, a table takes a kilobyte, and a dot is enough to make one.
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
        let line = 1 + text
            .bytes()
            .take(span.start)
            .filter(|byte| *byte == b'\n')
            .count();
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
        Err(LineError::at(
            text,
            token.span().start()..token.span().end(),
            message,
        ))
    })
}

/// Parses a TOML file of format version 1.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, LineError> {
    parse_toml_up_to(1, text)
}

/// The version is checked first, since a later format's fields would only confuse.
pub fn parse_toml_up_to<T: serde::de::DeserializeOwned>(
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
        None => Err(LineError::at(
            text,
            0..0,
            format!("the file must start with the line: version = {latest}"),
        )),
    }
}
