//! The marks that keep a cell's text from being taken for a number or a formula.

use std::borrow::Cow;

use super::damage::{Damage, is_digits, lost_digits};

/// What starts a formula. Excel in East Asia takes the full-width forms too.
const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const FIXED_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Cell<'a> {
    /// Without the spaces, quotes or guard around it.
    pub text: Cow<'a, str>,
    /// The file marks it as text, so no spreadsheet has reshaped it.
    pub is_guarded: bool,
    /// A workbook stores it as a number.
    pub is_number: bool,
    /// A workbook stores it as text.
    pub is_text: bool,
}

impl<'a> Cell<'a> {
    pub(super) fn of_text(raw: &'a str) -> Self {
        let raw = trim(raw);
        let between = |start, end| raw.strip_prefix(start)?.strip_suffix(end);
        let (text, is_guarded) = if let Some(text) = raw.strip_prefix('\'') {
            (text.replace(";'", ";").into(), true)
        } else if let Some(text) = between("=\"", "\"") {
            (trim(text).into(), true)
        } else {
            // After a space, a quote is not one to the CSV parser.
            let text = between("\"", "\"").or_else(|| between("“", "”"));
            let text = text.map_or(raw, trim);
            if text.is_ascii() {
                (text.into(), false)
            } else {
                (text.replace(FIXED_SPACES, " ").into(), false)
            }
        };
        Self {
            text,
            is_guarded,
            is_number: false,
            is_text: false,
        }
    }

    /// Whether it is what a spreadsheet leaves of a long number, such as `4.12877E+11`.
    pub fn is_scientific(&self) -> bool {
        let parts = self
            .text
            .split_once(['E', 'e'])
            .filter(|_| !self.is_guarded);
        parts.is_some_and(|(mantissa, exponent)| match is_decimal(mantissa) {
            true => is_digits(exponent.trim_start_matches(['+', '-'])),
            // `12E3` and `12E-3` are likelier to be serials.
            false => is_digits(mantissa) && exponent.strip_prefix('+').is_some_and(is_digits),
        })
    }

    /// What a spreadsheet seems to have made of it, unless the file says that it is text.
    pub fn damage(&self) -> Option<Damage> {
        Damage::of(&self.text).filter(|_| !self.is_guarded && !self.is_text)
    }

    /// Whether it has digits that a spreadsheet would have lost, which shows that none has rounded
    /// its column.
    pub fn is_long_and_whole(&self) -> bool {
        !self.is_guarded && !self.is_text && lost_digits(&self.text) == Some(false)
    }

    /// Whether it reads as a number with a fraction, such as `0.123` or `123,8437`.
    pub fn is_decimal(&self) -> bool {
        !self.is_guarded && is_decimal(&self.text)
    }
}

/// The form in which to write text to CSV, so that no spreadsheet runs it and it reads back as it is.
pub fn guard(text: &str) -> Cow<'_, str> {
    let cell = Cell::of_text(text);
    let is_reshaped = cell.text != text
        || cell.is_scientific()
        || cell.is_decimal()
        || cell
            .damage()
            .is_some_and(|damage| damage != Damage::Rounded);
    if is_reshaped || text.starts_with(FORMULA) || text.contains(';') {
        // Where the semicolon is the separator, a spreadsheet starts a new cell after it.
        format!("'{}", text.replace(';', ";'")).into()
    } else {
        text.into()
    }
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{1a}' | '\0')
    })
}

fn is_decimal(text: &str) -> bool {
    text.split_once(['.', ','])
        .is_some_and(|(whole, fraction)| is_digits(whole) && is_digits(fraction))
}
