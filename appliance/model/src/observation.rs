//! What a hub finds while its policy, or a rule of it, is only observed. None of it holds any content
//! of a message.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use c1222::ApTitle;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use utoipa::ToSchema;

use crate::cost::Counted;
use crate::name::Name;
use crate::policy::{Action, Class, Outcome, below_default_floor};
use crate::status::Reason;

/// The examples that are kept of one finding, each about another meter.
pub const MAX_EXAMPLES: usize = 10;
/// Different meters are counted exactly up to this many, and then estimated to about 1%.
const EXACT_METERS: usize = 10_000;

/// What was found under each revision of the policy, and is not in the registry yet.
pub type Observations = BTreeMap<i64, Observed>;

/// What was found under one revision.
#[derive(Debug, Default)]
pub struct Observed {
    pub findings: BTreeMap<Cause, Finding>,
    /// Today, and if enforced; with the time of each link's first message.
    pub links: BTreeMap<Name, (Timestamp, Counted)>,
}

/// What the messages of one finding have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// What the rule with this number would do to them, or else the lack of any rule.
    Rule(Option<usize>, Effect),
    /// They were really refused, or have failed.
    Refused(Reason),
}

/// What enforcing a rule would do to a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = ObservedEffect)]
#[derive(strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    /// The policy would refuse it.
    Refused,
    /// The rule's brake would refuse it.
    Braked,
    /// It would go in Deniable Mode, where a gateway's default floor refuses it.
    BelowFloor,
    /// It would go in Deniable Mode.
    Deniable,
    /// It would go in Authenticated Mode, or be signed in another way.
    Authenticated,
}

/// The messages with one [`Cause`].
#[derive(Debug, Clone, Default)]
pub struct Finding {
    pub messages: u64,
    pub meters: MeterCount,
    /// The oldest first. The last is the latest message.
    pub examples: Vec<Example>,
}

/// One message of a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ObservedMessage)]
pub struct Example {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub meter: Option<String>,
    pub device: Option<Name>,
    pub class: Option<Class>,
    pub listener: Option<Name>,
    /// The address that it came from, or the user.
    pub sender: Option<Name>,
}

/// Counts different meters in bounded room, by keeping the smallest of their hashes. Two counts can
/// be merged, so a meter that several hubs have seen counts once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MeterCount(BTreeSet<u64>);

impl Effect {
    /// For a message of these classes, whose outcome would become `enforced`.
    pub fn of(enforced: &Outcome, classes: &[Class]) -> Self {
        match enforced.action {
            Action::Deniable if below_default_floor(classes).is_some() => Self::BelowFloor,
            Action::Deniable => Self::Deniable,
            Action::Authenticated => Self::Authenticated,
            Action::Both | Action::Deny => Self::Refused,
            Action::Brake => Self::Braked,
        }
    }

    pub fn is_refusal(self) -> bool {
        self <= Self::BelowFloor
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Refused => "would be refused",
            Self::Braked => "would be refused by its brake",
            Self::BelowFloor => "would be refused by a gateway's default floor",
            Self::Deniable => "would go deniable",
            Self::Authenticated => "would be signed, or signed otherwise",
        }
    }
}

impl Observed {
    pub fn note<'a>(
        &mut self,
        cause: Cause,
        meters: impl IntoIterator<Item = &'a ApTitle>,
        example: Example,
    ) {
        let finding = self.findings.entry(cause).or_default();
        finding.messages += 1;
        for meter in meters {
            finding.meters.add(meter);
        }
        finding.add_example(example);
    }

    pub fn add_link(&mut self, device: Name, first: Timestamp, more: Counted) {
        let (_, counted) = (self.links.entry(device)).or_insert((first, Counted::default()));
        counted.messages += more.messages;
        counted.bytes = [0, 1].map(|side| counted.bytes[side] + more.bytes[side]);
    }

    /// Adds what was found later.
    pub fn absorb(&mut self, later: Self) {
        for (cause, finding) in later.findings {
            self.findings.entry(cause).or_default().absorb(&finding);
        }
        for (device, (first, counted)) in later.links {
            self.add_link(device, first, counted);
        }
    }
}

impl Finding {
    pub fn absorb(&mut self, other: &Self) {
        self.messages += other.messages;
        for hash in &other.meters.0 {
            self.meters.add_hash(*hash);
        }
        let mut examples = [&self.examples[..], &other.examples].concat();
        examples.sort_by_key(|example| example.at);
        self.examples.clear();
        examples.into_iter().for_each(|it| self.add_example(it));
    }

    fn add_example(&mut self, example: Example) {
        self.examples.retain(|old| old.meter != example.meter);
        if self.examples.len() >= MAX_EXAMPLES {
            self.examples.remove(0);
        }
        self.examples.push(example);
    }
}

impl MeterCount {
    fn add(&mut self, meter: &ApTitle) {
        let digest = Sha256::digest(meter.as_bytes());
        self.add_hash(u64::from_be_bytes(std::array::from_fn(|at| digest[at])));
    }

    fn add_hash(&mut self, hash: u64) {
        self.0.insert(hash);
        if self.0.len() > EXACT_METERS + 1 {
            self.0.pop_last();
        }
    }

    pub fn is_exact(&self) -> bool {
        self.0.len() <= EXACT_METERS
    }

    pub fn get(&self) -> u64 {
        match self.0.last().filter(|_| !self.is_exact()) {
            Some(&largest) => {
                let estimate = EXACT_METERS as f64 * (u64::MAX as f64 / largest as f64);
                (estimate as u64).max(self.0.len() as u64)
            }
            None => self.0.len() as u64,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|hash| hash.to_be_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let hashes = bytes.as_chunks().0.iter().copied();
        Self(hashes.map(u64::from_be_bytes).collect())
    }
}

/// As the registry has it: `3 refused`, `0 refused` for no rule, or a [`Reason`].
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(number, effect) => write!(f, "{} {effect}", number.unwrap_or(0)),
            Self::Refused(reason) => reason.fmt(f),
        }
    }
}

impl FromStr for Cause {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let Some((number, effect)) = text.split_once(' ') else {
            return Ok(Self::Refused(text.parse()?));
        };
        let number = Some(number.parse()?).filter(|number| *number > 0);
        Ok(Self::Rule(number, effect.parse()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(numbers: std::ops::Range<u32>) -> Observed {
        let mut observed = Observed::default();
        for number in numbers {
            let meter: ApTitle = format!(".1.{number}").parse().unwrap();
            let example = Example {
                at: Timestamp::from_second(number.into()).unwrap(),
                meter: Some(meter.to_string()),
                device: None,
                class: None,
                listener: None,
                sender: None,
            };
            observed.note(Cause::Rule(None, Effect::Refused), Some(&meter), example);
        }
        observed
    }

    #[test]
    fn a_meter_that_two_hubs_have_seen_counts_once_and_the_room_is_bounded() {
        for (end, tolerance) in [(10_000, 0), (30_000, 900)] {
            let mut observed = seen(0..end / 2);
            observed.absorb(seen(end / 2 - 100..end));
            let (cause, finding) = observed.findings.pop_first().unwrap();
            assert_eq!(cause.to_string().parse::<Cause>().unwrap(), cause);
            assert_eq!(finding.messages, u64::from(end) + 100);
            assert_eq!(finding.examples.len(), MAX_EXAMPLES);

            let stored = finding.meters.to_bytes();
            assert!(stored.len() <= 8 * (EXACT_METERS + 1));
            let meters = MeterCount::from_bytes(&stored);
            assert!(meters.get().abs_diff(end.into()) <= tolerance);
            assert_eq!(meters.is_exact(), tolerance == 0);
        }
    }
}
