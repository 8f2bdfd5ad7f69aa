//! Detects text that a spreadsheet has converted. In a workbook the cell's type shows it, and in
//! CSV only its shape.

use std::ops::RangeInclusive;

/// A spreadsheet keeps this many digits of a number.
const KEPT_DIGITS: usize = 15;
const ERRORS: &[&str] = &["#N/A", "#NV", "#N/D", "#N/B", "#SPILL", "#GETTING_DATA"];
const TRUTH_VALUES: &[&str] = &[
    "TRUE",
    "FALSE",
    "WAHR",
    "FALSCH",
    "VRAI",
    "FAUX",
    "VERDADERO",
    "FALSO",
];
const MONTHS: &[&str] = &[
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec",
    "mrz", "mär", "mai", "okt", "dez", "janv", "févr", "mars", "avr", "juin", "juil", "août",
    "déc", "ene", "abr", "ago", "dic",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("a formula's error")]
    Error,
    #[error("a truth value")]
    Truth,
    #[error("a date or time")]
    Date,
    #[error("a number so long that its last digits are lost")]
    Rounded,
    #[error("a formatted number")]
    Formatted,
}

impl Damage {
    /// The rest of an error message, after the name of the value.
    pub fn advice(self) -> String {
        format!(
            "looks like what a spreadsheet leaves, {self}; format the column as text and enter it \
             again, or put an apostrophe before it if it is right"
        )
    }

    /// What the text looks like, if a spreadsheet writes such text.
    pub(super) fn of(text: &str) -> Option<Self> {
        if is_error(text) {
            Some(Self::Error)
        } else if TRUTH_VALUES.contains(&text) {
            Some(Self::Truth)
        } else if lost_digits(text) == Some(true) {
            Some(Self::Rounded)
        } else if is_formatted(text) {
            Some(Self::Formatted)
        } else {
            is_date_or_time(text).then_some(Self::Date)
        }
    }
}

/// For a number with more digits than a spreadsheet keeps: whether all the rest are zeros.
pub(super) fn lost_digits(text: &str) -> Option<bool> {
    let rest = text.get(KEPT_DIGITS..)?;
    (is_digits(rest) && is_digits(text) && !text.starts_with('0'))
        .then(|| rest.bytes().all(|digit| digit == b'0'))
}

/// Whether `now` is another spelling of `before` that a spreadsheet would give it, as a number.
pub fn is_reshaped(before: &str, now: &str) -> bool {
    let zeros = |text: &str| text.len() - text.trim_start_matches('0').len();
    let Some(value) = number(before).filter(|_| before != now && zeros(now) <= zeros(before))
    else {
        return false;
    };
    let ungrouped = now.replace([',', '.', ' ', '\'', '’'], "");
    let is_same = |now: &str| match lost_digits(now) {
        Some(true) => number(now).is_some_and(|now| (now - value).abs() <= value * 1e-14),
        Some(false) => before.trim_start_matches(['+', '0']) == now,
        None => {
            let digits = now
                .trim_start_matches('0')
                .matches(|c: char| c.is_ascii_digit());
            digits.count() <= KEPT_DIGITS && number(now) == Some(value)
        }
    };
    is_same(now) || is_same(&ungrouped)
}

fn number(text: &str) -> Option<f64> {
    let number = text.replace(',', ".").parse().ok();
    number.filter(|number: &f64| number.is_finite())
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Such as `#REF!` and `#NAME?` in any language, the `####` of a narrow column, and `Err:502`.
fn is_error(text: &str) -> bool {
    match text.strip_prefix('#') {
        Some(rest) => {
            ERRORS.contains(&text)
                || rest.ends_with(['!', '?']) && !rest.contains(char::is_lowercase)
                || !rest.is_empty() && rest.bytes().all(|byte| byte == b'#')
        }
        None => text.strip_prefix("Err:").is_some_and(is_digits),
    }
}

/// Such as `412877.0` and `412,877`.
fn is_formatted(text: &str) -> bool {
    let whole = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|end| text.strip_suffix(end));
    let mut groups = whole.unwrap_or(text).split(',');
    let first = groups.next().unwrap_or_default();
    is_digits(first)
        && !first.starts_with('0')
        && match groups.clone().next() {
            Some(_) => first.len() <= 3 && groups.all(|group| group.len() == 3 && is_digits(group)),
            None => whole.is_some(),
        }
}

fn is_date_or_time(text: &str) -> bool {
    let clock = [" AM", " PM"].iter().find_map(|end| text.strip_suffix(end));
    let clock = clock.unwrap_or(text);
    is_date(text)
        || is_time(clock)
        || clock
            .rsplit_once([' ', 'T'])
            .is_some_and(|(date, time)| is_time(time) && is_date(date))
}

fn is_time(text: &str) -> bool {
    let Some((hours, rest)) = text.split_once(':') else {
        return false;
    };
    is_in(hours, 1..=2, 0..=99)
        && rest.len() <= 5
        && rest.split(':').all(|part| is_in(part, 2..=2, 0..=59))
}

/// Only the forms that spreadsheets write, so that `12-3-45` and `1.2.3` stay text.
fn is_date(text: &str) -> bool {
    let Some(mark) = text.chars().find(|c| matches!(c, '/' | '-' | '.' | ' ')) else {
        return false;
    };
    let digits = if mark == '/' { 1..=2 } else { 2..=2 };
    let day = |part| is_in(part, digits.clone(), 1..=31);
    let month = |part| is_in(part, digits.clone(), 1..=12);
    let year = |part| is_in(part, 4..=4, 1900..=2099);
    let short = |part| is_in(part, 2..=2, 0..=99);
    let named = |part: &str| MONTHS.contains(&part.trim_end_matches('.').to_lowercase().as_str());
    let mut parts = text.split(mark).map(str::trim);
    match std::array::from_fn(|_| parts.next()) {
        [Some(a), Some(b), None, _] => {
            // A device may well be called `mar-01` or `MAR-01`.
            let is_capitalised =
                a.starts_with(char::is_uppercase) && a.ends_with(char::is_lowercase);
            is_in(a, 1..=2, 1..=31) && named(b) || is_capitalised && short(b) && named(a)
        }
        [Some(a), Some(b), Some(c), None] => {
            year(a) && month(b) && day(c)
                || (day(a) && month(b) || month(a) && day(b))
                    && (year(c) || mark != '-' && short(c))
                || is_in(a, 1..=2, 1..=31) && (year(c) || short(c)) && named(b)
        }
        _ => false,
    }
}

fn is_in(text: &str, digits: RangeInclusive<usize>, values: RangeInclusive<u32>) -> bool {
    digits.contains(&text.len())
        && is_digits(text)
        && text.parse().is_ok_and(|value| values.contains(&value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_serials_are_text() {
        let serials = "00412877|A3R-0091|12-3-45|1.2.3|mar-01|#12|True-1|12.5|2024-13-01|12E3|1234567890123456";
        for text in serials.split('|') {
            assert_eq!(Damage::of(text), None, "{text}");
        }
    }

    #[test]
    fn a_repair_or_another_number_is_no_reshaping() {
        for (before, now) in [
            ("412877", "00412877"),
            ("00412877", "412878"),
            ("1234567890123450000", "1234567890123456789"),
            ("1234567890123456789", "1234567890123456788"),
            ("01234567890123456789", "01234567890123456788"),
            ("09234567890123457", "09234567890123456"),
            ("A7", "7"),
        ] {
            assert!(!is_reshaped(before, now), "{before} {now}");
        }
    }
}
