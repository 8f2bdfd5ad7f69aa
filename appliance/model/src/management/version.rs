//! A package's version, in Debian's order.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

const MAX_LEN: usize = 100;

/// `[EPOCH:]UPSTREAM[-REVISION]`. Versions are equal if dpkg says so, as `1.0` and `0:1.00` are.
#[derive(Debug, Clone)]
pub struct Version(String);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("that is not a Debian version")]
pub struct VersionError;

impl Version {
    fn parts(&self) -> [&str; 3] {
        let (epoch, rest) = self.0.split_once(':').unwrap_or(("0", &self.0));
        let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
        [epoch, upstream, revision]
    }
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let version = Self(text.into());
        let [epoch, upstream, _] = version.parts();
        let is_valid = text.len() <= MAX_LEN
            && (text.chars()).all(|c| c.is_ascii_alphanumeric() || ".+~-:".contains(c))
            && epoch.parse::<u32>().is_ok()
            && upstream.starts_with(|c: char| c.is_ascii_digit());
        is_valid.then_some(version).ok_or(VersionError)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        let pairs = self.parts().into_iter().zip(other.parts());
        pairs.fold(Ordering::Equal, |order, (a, b)| order.then(compare(a, b)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

/// Compares runs of other characters and runs of digits in turn (Debian Policy, 5.6.12).
fn compare(mut a: &str, mut b: &str) -> Ordering {
    let mut order = Ordering::Equal;
    while order.is_eq() && !(a.is_empty() && b.is_empty()) {
        order = take_run(&mut a).cmp(&take_run(&mut b));
    }
    order
}

/// The weights of the characters up to the next number, and that number's length and digits.
fn take_run<'a>(text: &mut &'a str) -> (Vec<i16>, usize, &'a str) {
    let number = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    let weight = |byte: u8| match byte {
        b'~' => -1,
        _ if byte.is_ascii_alphabetic() => i16::from(byte),
        _ => i16::from(byte) + 256,
    };
    let weights = text.bytes().take(text.len() - number.len()).map(weight);
    let digits = number[..number.len() - rest.len()].trim_start_matches('0');
    *text = rest;
    (weights.chain([0]).collect(), digits.len(), digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checked with `dpkg --compare-versions`.
    #[test]
    fn versions_are_in_debians_order() {
        let rising = "0.9 1.0~~ 1.0~debug 1.0~rc.1 1.0~rc.10 1.0 1.0-1~bpo 1.0-1 1.0-10 1.0a \
                      1.0+next 1.0-1-1 1.0.0 1.2 1.10 99999999999999999999999 1:0.1 10:0";
        let version = |text: &str| text.parse::<Version>().unwrap();
        let rising = Vec::from_iter(rising.split(' ').map(version));
        for (index, earlier) in rising.iter().enumerate() {
            for later in &rising[index + 1..] {
                assert_eq!(earlier.cmp(later), Ordering::Less, "{earlier} {later}");
                assert_eq!(later.cmp(earlier), Ordering::Greater, "{earlier} {later}");
            }
        }
        assert_eq!(version("1.0"), version("0:1.00-0"));
        for text in ["", "v1", "1 2", "1/2", "a:1", "1\n"] {
            assert_eq!(text.parse::<Version>(), Err(VersionError));
        }
    }
}
