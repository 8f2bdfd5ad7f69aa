//! Small values that know how to show themselves.

use std::fmt;

use askama::Template;
use askama::filters::HtmlSafe;
use jiff::Timestamp;

/// A number, shown with its thousands apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(pub u64);

impl Count {
    /// The number and its noun, such as "1 meter" or "2 meters".
    pub fn of(self, noun: &str) -> String {
        format!("{self} {noun}{}", if self.0 == 1 { "" } else { "s" })
    }

    pub(crate) fn any(self) -> bool {
        self.0 > 0
    }
}

impl From<usize> for Count {
    fn from(count: usize) -> Self {
        Self(count as u64)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.0.to_string();
        for (index, digit) in digits.char_indices() {
            let starts_group = index > 0 && (digits.len() - index).is_multiple_of(3);
            write!(f, "{}{digit}", if starts_group { "," } else { "" })?;
        }
        Ok(())
    }
}

/// A number of bytes, shown in megabytes.
#[derive(Debug, Clone, Copy)]
pub struct Megabytes(pub u64);

impl fmt::Display for Megabytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = self.0.saturating_add(5_000) / 10_000;
        write!(
            f,
            "{}.{:02}\u{a0}MB",
            Count(hundredths / 100),
            hundredths % 100
        )
    }
}

/// A moment, shown as a distance from now, with the exact time as its tooltip.
#[derive(Debug, Clone, Copy, Template)]
#[template(
    source = r#"<time datetime="{{ self.0.strftime("%FT%TZ") }}" title="{{ self.exact() }} UTC">{{ self.seen_from(Timestamp::now()) }}</time>"#,
    ext = "html"
)]
pub struct Time(pub Timestamp);

impl HtmlSafe for Time {}

impl Time {
    /// In UTC.
    pub(crate) fn exact(&self) -> impl fmt::Display {
        self.0.strftime("%F %T")
    }

    pub(crate) fn is_past(&self) -> bool {
        self.0 <= Timestamp::now()
    }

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
        let span = Count((seconds + unit / 2) / unit).of(noun);
        if self.0 <= now {
            format!("{span} ago")
        } else {
            format!("in {span}")
        }
    }
}

/// A word on a coloured ground. The word carries the meaning, and the colour only repeats it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Template)]
#[template(
    source = r#"<span class="badge {{ self.look().1 }}">{{ self.look().0 }}</span>"#,
    ext = "html"
)]
#[expect(missing_docs, reason = "each variant is the word that it shows")]
pub enum Badge {
    Verified,
    Unverified,
    KeyChanged,
    Revoked,
    Retired,
    Keyless,
    Authenticated,
    Deniable,
    BothModes,
    Denied,
    Done,
    Delivered,
    Unreachable,
    Expired,
    Superseded,
    Refused,
}

impl HtmlSafe for Badge {}

impl Badge {
    fn look(&self) -> (&'static str, &'static str) {
        match self {
            Self::Verified => ("Verified", "good"),
            Self::Unverified => ("Unverified", "warn"),
            Self::KeyChanged => ("Key changed", "bad"),
            Self::Revoked => ("Revoked", "plain"),
            Self::Retired => ("Retired", "plain"),
            Self::Keyless => ("No key", "plain"),
            Self::Authenticated => ("Authenticated", "authenticated"),
            Self::Deniable => ("Deniable", "deniable"),
            Self::BothModes => ("Either mode", "plain"),
            Self::Denied => ("Denied", "bad"),
            Self::Done => ("Done", "good"),
            Self::Delivered => ("Delivered", "good"),
            Self::Unreachable => ("Unreachable", "bad"),
            Self::Expired => ("Expired", "bad"),
            Self::Superseded => ("Superseded", "bad"),
            Self::Refused => ("Refused", "bad"),
        }
    }
}

/// One page of a long list.
#[derive(Debug, Clone)]
pub struct Listing<T> {
    /// The rows of this page.
    pub rows: Vec<T>,
    /// The address of the first page, unless this is it.
    pub first: Option<String>,
    /// The address of the next page.
    pub next: Option<String>,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            first: None,
            next: None,
        }
    }
}

/// A message of the service layer, made into a sentence. What stands in backticks is code.
#[derive(Template)]
#[template(
    source = r#"{% for part in self.0.split('`') %}{% if loop.index0 % 2 == 1 %}<code>{{ part }}</code>{% else %}{{ part }}{% endif %}{% endfor %}"#,
    ext = "html"
)]
pub(crate) struct Sentence(String);

impl HtmlSafe for Sentence {}

impl Sentence {
    pub fn of(text: &str) -> Self {
        let mut text = text.trim().to_owned();
        // A first word with more than letters in it is a name or an address.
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
        let shown = [0, 999, 1_000, 1_234_567].map(|count| Count(count).to_string());
        assert_eq!(shown, ["0", "999", "1,000", "1,234,567"]);
        assert_eq!(
            [Count(1).of("meter"), Count(0).of("meter")],
            ["1 meter", "0 meters"]
        );
    }

    #[test]
    fn bytes_are_rounded_to_hundredths_of_a_megabyte() {
        let shown = [4_999, 995_000, 1_234_560_000].map(|bytes| Megabytes(bytes).to_string());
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
            .map(|seconds| Time(now + SignedDuration::from_secs(seconds)).seen_from(now));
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
