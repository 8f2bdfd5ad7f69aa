//! Numbers, times, fingerprints and messages, formatted for people.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use jiff::Timestamp;

pub trait FormatCount: Display {
    /// With commas between the thousands.
    fn grouped(&self) -> String {
        let (digits, mut text) = (self.to_string(), String::new());
        for (index, digit) in digits.char_indices() {
            if index > 0 && (digits.len() - index).is_multiple_of(3) {
                text.push(',');
            }
            text.push(digit);
        }
        text
    }

    /// The number and its noun, such as "1 meter" or "2 meters".
    fn of(&self, noun: &str) -> String {
        let number = self.grouped();
        format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
    }
}

impl FormatCount for u32 {}
impl FormatCount for u64 {}
impl FormatCount for usize {}

pub trait FormatBytes {
    /// Rounded to two decimals, with the unit.
    fn megabytes(&self) -> String;
}

impl FormatBytes for u64 {
    fn megabytes(&self) -> String {
        let hundredths = self.saturating_add(5_000) / 10_000;
        format!(
            "{}.{:02}\u{a0}MB",
            (hundredths / 100).grouped(),
            hundredths % 100
        )
    }
}

pub trait FormatSeconds {
    /// Such as "40 seconds" or "3 hours".
    fn duration(&self) -> String;
}

impl FormatSeconds for u64 {
    fn duration(&self) -> String {
        match self {
            0..120 => self.of("second"),
            120..7200 => (self / 60).of("minute"),
            _ => (self / 3600).of("hour"),
        }
    }
}

pub trait FormatTime {
    /// Such as "2 hours ago", with the exact time as its tooltip.
    fn relative(&self) -> RelativeTime;
    /// In UTC.
    fn exact(&self) -> String;
    fn is_past(&self) -> bool;
}

impl FormatTime for Timestamp {
    fn relative(&self) -> RelativeTime {
        RelativeTime(*self)
    }

    fn exact(&self) -> String {
        self.strftime("%F %T").to_string()
    }

    fn is_past(&self) -> bool {
        *self <= Timestamp::now()
    }
}

#[derive(Template)]
#[template(
    source = r#"<time datetime="{{ self.0.strftime("%FT%TZ") }}" title="{{ self.0.exact() }} UTC">{{ self.seen_from(Timestamp::now()) }}</time>"#,
    ext = "html"
)]
pub struct RelativeTime(Timestamp);

impl HtmlSafe for RelativeTime {}

impl RelativeTime {
    fn seen_from(&self, now: Timestamp) -> String {
        const MINUTE: u64 = 60;
        const HOUR: u64 = 60 * MINUTE;
        const DAY: u64 = 24 * HOUR;
        const YEAR: u64 = 365 * DAY;

        let seconds = now.as_second().abs_diff(self.0.as_second());
        let (unit, noun) = match seconds {
            0..MINUTE if self.0 <= now => return "just now".into(),
            0..MINUTE => return "in under a minute".into(),
            MINUTE..HOUR => (MINUTE, "minute"),
            _ if seconds < 2 * DAY => (HOUR, "hour"),
            _ if seconds < 2 * YEAR => (DAY, "day"),
            _ => (YEAR, "year"),
        };
        let span = ((seconds + unit / 2) / unit).of(noun);
        if self.0 <= now {
            format!("{span} ago")
        } else {
            format!("in {span}")
        }
    }
}

/// Groups of four digits, which are easier to read out.
pub fn fingerprint_groups(fingerprint: &str) -> Vec<String> {
    let digits: Vec<char> = fingerprint.chars().collect();
    digits.chunks(4).map(String::from_iter).collect()
}

/// A message of the service layer, with a capital and a full stop. Text in backticks becomes code.
#[derive(Template)]
#[template(
    source = r#"{% for part in self.0.split('`') %}{% if loop.index0 % 2 == 1 %}<code>{{ part }}</code>{% else %}{{ part }}{% endif %}{% endfor %}"#,
    ext = "html"
)]
pub struct Sentence(String);

impl HtmlSafe for Sentence {}

impl Sentence {
    pub fn of(text: &str) -> Self {
        let mut text = text.trim().to_owned();
        // A first word with anything but letters is a name or an address, so it keeps its case.
        let first_word = text.split([' ', ',']).next().unwrap_or_default();
        if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            text[..1].make_ascii_uppercase();
        }
        if !text.is_empty() && !text.ends_with(['.', '?', '!']) {
            text.push('.');
        }
        Self(text)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn counts_group_their_thousands() {
        let shown = [0_u64, 999, 1_000, 1_234_567].map(|count| count.grouped());
        assert_eq!(shown, ["0", "999", "1,000", "1,234,567"]);
        assert_eq!(
            [1_u64.of("meter"), 0_u64.of("meter")],
            ["1 meter", "0 meters"]
        );
    }

    #[test]
    fn bytes_are_rounded_to_hundredths_of_a_megabyte() {
        let shown = [4_999_u64, 995_000, 1_234_560_000].map(|bytes| bytes.megabytes());
        assert_eq!(shown, ["0.00\u{a0}MB", "1.00\u{a0}MB", "1,234.56\u{a0}MB"]);
    }

    #[test]
    fn messages_become_sentences() {
        let shown =
            ["run `a <b>`", "pole-7 is down.", "é", ""].map(|text| Sentence::of(text).to_string());
        assert_eq!(
            shown,
            [
                "Run <code>a &#60;b&#62;</code>.",
                "pole-7 is down.",
                "é.",
                ""
            ]
        );
    }

    #[test]
    fn times_read_as_a_distance() {
        let now = Timestamp::UNIX_EPOCH;
        let shown = [-5, -60, -7_000, 86_399, -400 * 86_400, -3_650 * 86_400]
            .map(|seconds| RelativeTime(now + SignedDuration::from_secs(seconds)).seen_from(now));
        assert_eq!(
            shown,
            [
                "just now",
                "1 minute ago",
                "2 hours ago",
                "in 24 hours",
                "400 days ago",
                "10 years ago"
            ]
        );
    }
}
