//! Finding the messages that a policy change would allow, and that are denied today.
//!
//! Rules tell only finitely many kinds of message apart. The search tries each value that some rule
//! names and one that none does, condition by condition, and keeps the rules that still match.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use amphikey::Mode;
use c1222::{ApTitle, TableId};

use super::{Access, Action, Class, Direction, Exception, Policy, Rule};
use crate::name::Name;

/// How many rule checks the search may make. Past that, it assumes that the change allows more.
const MAX_STEPS: usize = 20_000_000;
const MAX_LINES: usize = 20;

/// The indices of the rules that may still match, in the old policy and in the new.
type Live = [Vec<usize>; 2];

#[derive(Clone, Copy)]
enum Condition {
    Meter,
    Content,
    Calling,
    Listener,
    Key,
}

const CONDITIONS: [Condition; 5] = [
    Condition::Meter,
    Condition::Content,
    Condition::Calling,
    Condition::Listener,
    Condition::Key,
];

/// What a message has for one condition. `None` is a value that no rule names.
#[derive(Clone, Copy)]
enum Value<'a> {
    Meter(Option<&'a ApTitle>),
    Content(Direction, Class, Access),
    Calling(Option<&'a ApTitle>),
    Listener(Option<&'a Name>),
    Key(Option<u8>),
    HiddenKey,
}

/// The old rule that denies, if any; the new rule that allows; and an example message in words.
type Finding = (Option<usize>, usize, String);

/// Collects what a new policy allows and an old one denies. For a moved meter they may be the same.
#[derive(Debug)]
pub struct NewlyAllowed<'a> {
    policies: [&'a Policy; 2],
    /// Equal for rules that match and deny alike, whichever devices they are for.
    likeness: Live,
    of_device: [HashMap<Option<Name>, Rc<[usize]>>; 2],
    searched: HashMap<(usize, Live), Rc<[Finding]>>,
    /// Each with the first device or meter that it was found for, and their number.
    found: BTreeMap<Finding, (String, usize)>,
    steps: usize,
}

impl Policy {
    /// What this policy lets through and `old` denies, in sentences.
    pub fn newly_allowed_since(&self, old: &Self) -> Vec<String> {
        let mut named = BTreeSet::new();
        for policy in [old, self] {
            named.extend(policy.groups.values().flatten());
            named.extend(policy.rules.iter().filter_map(|rule| rule.device.as_ref()));
        }
        let mut findings = NewlyAllowed::between(old, self);
        for device in [None].into_iter().chain(named.into_iter().map(Some)) {
            findings.add_device(device, device);
        }
        findings.in_words()
    }
}

impl<'a> NewlyAllowed<'a> {
    pub fn between(old: &'a Policy, new: &'a Policy) -> Self {
        let mut kinds = HashMap::new();
        let mut kind_of = |rule: &Rule| {
            let for_any_device = Rule {
                device: None,
                group: None,
                ..rule.clone()
            };
            let kind = (
                for_any_device.conditions(),
                rule.action == Action::Deny,
                Exception::ALL.map(|exception| rule.stops(exception)),
            );
            let next = kinds.len();
            *kinds.entry(kind).or_insert(next)
        };
        Self {
            policies: [old, new],
            likeness: [old, new].map(|policy| policy.rules.iter().map(&mut kind_of).collect()),
            of_device: Default::default(),
            searched: HashMap::new(),
            found: BTreeMap::new(),
            steps: 0,
        }
    }

    /// For the meters and tunnels of a device that is `old` today and would be `new`.
    pub fn add_device(&mut self, old: Option<&Name>, new: Option<&Name>) {
        let who = || match (old, new) {
            (Some(old), Some(new)) if old != new => format!("{new:?} in place of {old:?}"),
            (Some(name), _) => format!("device {name:?}"),
            (None, _) => "any device that the policy does not name".into(),
        };
        let live = self.rules_of([old, new]);
        for finding in self.search(live, &CONDITIONS).iter() {
            self.note(finding.clone(), who);
        }

        let [before, after] = self.policies;
        let (denying, allowing) = (before.tunnel_rule(old), after.tunnel_rule(new));
        let allows = |policy: &Policy, rule: Option<usize>, mode| {
            rule.is_some_and(|index| policy.rules[index].allows_tunnel(mode))
        };
        for (mode, what) in [
            (Mode::Deniable, "a deniable tunnel"),
            (Mode::Authenticated, "an authenticated tunnel"),
        ] {
            if let Some(index) = allowing
                && allows(after, allowing, mode)
                && !allows(before, denying, mode)
            {
                self.note((denying, index, what.into()), who);
            }
        }
    }

    /// For a meter or a subtree that goes from one device to another, with all that lies below it.
    /// Its ApTitle is absolute.
    pub fn add_move(&mut self, meter: &ApTitle, from: &Name, to: &Name) {
        let live = self.rules_of([Some(from), Some(to)]);
        let rules = (0..2).flat_map(|side| live[side].iter().map(move |at| (side, *at)));
        let named = rules.filter_map(|(side, at)| self.rule(side, at).meter.as_ref());
        let below = BTreeSet::from_iter(named.filter(|it| it.is_within(meter) && *it != meter));
        let mut seen = HashSet::new();
        for title in [meter].into_iter().chain(below) {
            let live = self.matching(&live, Value::Meter(Some(title)));
            for finding in self.search(live, &CONDITIONS[1..]).iter() {
                if seen.insert((finding.0, finding.1)) {
                    self.note(finding.clone(), || {
                        format!("meter {title}, moved from {from:?} to {to:?}")
                    });
                }
            }
        }
    }

    /// One sentence for each finding. Empty only if nothing more is allowed.
    pub fn in_words(&self) -> Vec<String> {
        let sentence = |((denying, allowing, what), (who, count)): (&Finding, &(String, usize))| {
            let others = match count - 1 {
                0 => String::new(),
                more => format!(" (and {more} more)"),
            };
            let today = denying.map_or("no rule allows it today".into(), |index| {
                let rule = format!("rule {}", index + 1);
                match &self.rule(0, index).reason {
                    reason if *reason == rule => format!("{rule} denies it today"),
                    reason => format!("{rule} denies it today ({reason:?})"),
                }
            });
            let opener = match self.policies[1].is_stand_in(*allowing) {
                true => "observe mode".into(),
                false => format!("rule {}", allowing + 1),
            };
            format!("{what}, for {who}{others}: {today}, and {opener} would let it through")
        };
        let mut lines = Vec::from_iter(self.found.iter().take(MAX_LINES).map(sentence));
        if let more @ 1.. = self.found.len().saturating_sub(MAX_LINES) {
            lines.push(format!("and {more} more kinds of message"));
        }
        if self.steps > MAX_STEPS {
            lines.push("possibly anything, since the rules are too many to compare in full".into());
        }
        lines
    }

    fn note(&mut self, finding: Finding, who: impl FnOnce() -> String) {
        self.found.entry(finding).or_insert_with(|| (who(), 0)).1 += 1;
    }

    fn rules_of(&mut self, devices: [Option<&Name>; 2]) -> Live {
        [0, 1].map(|side| {
            let (policy, device) = (self.policies[side], devices[side]);
            let concerns = |index: &usize| policy.concerns(&policy.rules[*index], device);
            let known = self.of_device[side].entry(device.cloned());
            known
                .or_insert_with(|| (0..policy.rules.len()).filter(concerns).collect())
                .to_vec()
        })
    }

    fn rule(&self, side: usize, index: usize) -> &'a Rule {
        &self.policies[side].rules[index]
    }

    fn denies(&self, side: usize, index: usize) -> bool {
        self.rule(side, index).action == Action::Deny
    }

    fn matching(&self, live: &Live, value: Value<'_>) -> Live {
        [0, 1].map(|side| {
            let indices = live[side].iter().copied();
            indices
                .filter(|index| value.meets(self.rule(side, *index)))
                .collect()
        })
    }

    /// Whether the new rules are the old ones with only denials added and grants taken away.
    fn only_tightens(&self, [old, new]: &Live) -> bool {
        let (mut old, mut new) = (old.as_slice(), new.as_slice());
        loop {
            (old, new) = match (old, new) {
                (_, []) => return true,
                ([a, old @ ..], [b, new @ ..]) if self.likeness[0][*a] == self.likeness[1][*b] => {
                    (old, new)
                }
                (_, [b, new @ ..]) if self.denies(1, *b) => (old, new),
                ([a, old @ ..], _) if !self.denies(0, *a) => (old, new),
                _ => return false,
            };
        }
    }

    /// One finding for each pair of rules, over all values of `conditions`.
    fn search(&mut self, live: Live, conditions: &[Condition]) -> Rc<[Finding]> {
        if self.only_tightens(&live) || self.steps > MAX_STEPS {
            return Rc::default();
        }
        let Some((condition, rest)) = conditions.split_first() else {
            let [denying, allowing] = live.map(|rules| rules.first().copied());
            let is_denied = denying.is_none_or(|index| self.denies(0, index));
            let allowing = allowing.filter(|index| is_denied && !self.denies(1, *index));
            let finding = allowing.map(|index| (denying, index, String::new()));
            return finding.into_iter().collect();
        };
        let key = (conditions.len(), live);
        if let Some(findings) = self.searched.get(&key) {
            return Rc::clone(findings);
        }

        let (live, mut findings, mut pairs) = (&key.1, Vec::new(), HashSet::new());
        for value in self.values(*condition, live) {
            // Remembering a result costs about as much as trying this many rules.
            self.steps += 50 + live[0].len() + live[1].len();
            if self.steps > MAX_STEPS {
                break;
            }
            for (denying, allowing, what) in self.search(self.matching(live, value), rest).iter() {
                if pairs.insert((*denying, *allowing)) {
                    findings.push((*denying, *allowing, value.describe(what)));
                }
            }
        }
        let findings = Rc::from(findings);
        self.searched.insert(key, Rc::clone(&findings));
        findings
    }

    /// The plainest first, so that they become the examples.
    fn values(&self, condition: Condition, live: &Live) -> Vec<Value<'a>> {
        /// `None`, and then each value that a rule names, once.
        fn distinct<'a, T: PartialEq>(
            named: impl Iterator<Item = T>,
            value: fn(Option<T>) -> Value<'a>,
        ) -> Vec<Value<'a>> {
            let mut values = vec![None];
            for value in named.map(Some) {
                if !values.contains(&value) {
                    values.push(value);
                }
            }
            values.into_iter().map(value).collect()
        }
        let rules = (0..2).flat_map(|side| live[side].iter().map(move |at| self.rule(side, *at)));
        match condition {
            Condition::Meter => distinct(rules.flat_map(|rule| &rule.meter), Value::Meter),
            Condition::Calling => distinct(rules.flat_map(|rule| &rule.calling), Value::Calling),
            Condition::Listener => distinct(rules.flat_map(|rule| &rule.listener), Value::Listener),
            Condition::Key => {
                let ids = rules.flat_map(|rule| rule.key_id.iter().flatten().copied());
                [distinct(ids, Value::Key), vec![Value::HiddenKey]].concat()
            }
            Condition::Content => contents(rules.flat_map(Rule::table_numbers).collect()),
        }
    }
}

fn contents<'a>(listed: BTreeSet<u16>) -> Vec<Value<'a>> {
    let unlisted = [0..Access::RESERVED, Access::RESERVED..u16::MAX]
        .map(|mut numbers| numbers.find(|number| !listed.contains(number)));
    let tables = listed.iter().chain(unlisted.iter().flatten());
    let accesses = [Access::NoTable]
        .into_iter()
        .chain(
            tables.flat_map(|number| [Access::Write, Access::Read].map(|of| of(TableId(*number)))),
        )
        .chain([Access::DefaultRead, Access::Unknown]);
    let to_meter = |class, access| Value::Content(Direction::ToMeter, class, access);
    let from_meter = |access| Value::Content(Direction::FromMeter, Class::Telemetry, access);
    let mut values = vec![to_meter(Class::Opaque, Access::Unknown)];
    for access in accesses {
        if !matches!(access, Access::Write(_) | Access::Unknown) {
            values.push(to_meter(Class::Telemetry, access));
        }
        values.extend([to_meter(Class::Control, access), from_meter(access)]);
    }
    // Prefer a plain read or command as the example, and an encrypted message after those.
    values[..3].rotate_left(1);
    values
}

impl Value<'_> {
    fn meets(self, rule: &Rule) -> bool {
        match self {
            Self::Meter(title) => rule.matches_meter(title),
            Self::Calling(title) => rule.matches_calling(title),
            Self::Listener(name) => rule.listener.as_ref().is_none_or(|own| Some(own) == name),
            Self::Key(id) => rule.matches_key(id, false, false),
            Self::HiddenKey => rule.matches_key(None, true, false),
            Self::Content(direction, class, access) => {
                rule.direction.is_none_or(|own| own == direction)
                    && rule.matches_content(class, access, false)
            }
        }
    }

    /// Adds this value to the words for the later conditions.
    fn describe(self, rest: &str) -> String {
        match self {
            Self::Meter(Some(title)) => format!("{rest} at meter {title}"),
            Self::Calling(Some(title)) => format!(" from {title}{rest}"),
            Self::Listener(Some(name)) => format!(" on listener {name:?}{rest}"),
            Self::Key(Some(id)) => format!(" under key {id}{rest}"),
            Self::HiddenKey => format!(" under a key that cannot be told{rest}"),
            Self::Content(direction, class, access) => {
                let message = match (direction, class) {
                    (Direction::FromMeter, _) => "a meter's own message",
                    (_, Class::Opaque) => return format!("an encrypted message{rest}"),
                    (_, Class::Control) => "a command",
                    _ => "a read",
                };
                let table = match (class, access) {
                    (_, Access::NoTable | Access::SetTime) => String::new(),
                    (Class::Control, Access::Read(table)) => format!(" that reads table {table}"),
                    (_, Access::Read(table) | Access::Write(table)) => format!(" on table {table}"),
                    (_, Access::DefaultRead) => " with a default read".into(),
                    (_, Access::Unknown) => " that cannot be read".into(),
                };
                format!("{message}{table}{rest}")
            }
            _ => rest.into(),
        }
    }
}

#[cfg(test)]
mod tests;
