//! Rules that limit how many different meters may be commanded in a period.
//!
//! A brake gives no message its mode. It counts all that it matches, wherever it stands among the
//! rules, so no other rule can hide it. Only a hub knows of it.

use std::fmt;

use c1222::ApTitle;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::rule::key_ids;
use super::{Access, Action, Class, Direction, Exception, Policy, Rule, Subject};
use crate::as_text;
use crate::name::Name;

/// Each command is matched against every brake.
const MAX_BRAKES: usize = 32;
/// The most meters that one brake counts.
pub const MAX_BRAKE_METERS: u32 = 1_000_000;
/// One week.
pub const MAX_BRAKE_MINUTES: u32 = 7 * 24 * 60;

/// A rule whose action is `brake`.
#[derive(Debug, Clone, Copy)]
pub struct Brake<'a> {
    /// Its count is kept under this, so that it outlasts edits of the policy.
    pub name: &'a Name,
    /// Its place among the rules, from 1.
    pub number: usize,
    pub max_meters: u32,
    pub minutes: u32,
    /// It only reports, and refuses nothing.
    pub is_observed: bool,
    pub rule: &'a Rule,
}

/// Which encrypted messages a brake takes for reads, and so does not count. They meet every
/// condition that is given. With no condition, none does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
pub struct Reads {
    #[serde(default, deserialize_with = "key_ids")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_id: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listener: Option<Name>,
    #[serde(default, with = "as_text::Optional")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calling: Option<ApTitle>,
}

impl Reads {
    const COUNTED: &str = "counted";

    /// Whether reads cannot be told from commands, so that both count.
    pub fn are_counted(&self) -> bool {
        *self == Self::default()
    }

    fn include(&self, subject: &Subject<'_>) -> bool {
        let has_key = |ids: &Vec<u8>| subject.key_id.is_some_and(|id| ids.contains(&id));
        let is_caller = |root| subject.calling.is_some_and(|title| title.is_within(root));
        !self.are_counted()
            && self.key_id.as_ref().is_none_or(has_key)
            && (self.listener.as_ref()).is_none_or(|name| name.as_str() == subject.listener)
            && self.calling.as_ref().is_none_or(is_caller)
    }
}

impl Policy {
    pub fn has_brakes(&self) -> bool {
        !self.brakes.is_empty()
    }

    pub fn brakes(&self) -> impl Iterator<Item = Brake<'_>> {
        self.brakes.iter().filter_map(|index| {
            let rule = &self.rules[*index];
            Some(Brake {
                name: rule.name.as_ref()?,
                number: index + 1,
                max_meters: rule.max_meters?,
                minutes: rule.minutes?,
                is_observed: self.observes(rule),
                rule,
            })
        })
    }

    pub fn brake(&self, name: &Name) -> Option<Brake<'_>> {
        self.brakes().find(|brake| brake.name == name)
    }

    /// The brakes that count a message. With `is_subtree`, it goes to all below its meter's ApTitle.
    pub fn brakes_on(
        &self,
        subject: &Subject<'_>,
        is_subtree: bool,
    ) -> impl Iterator<Item = Brake<'_>> {
        self.brakes().filter(move |Brake { rule, .. }| {
            let is_reached = |root: &&ApTitle| subject.meter.is_some_and(|it| root.is_within(it));
            let below = rule
                .meter
                .as_ref()
                .filter(|it| is_subtree && is_reached(it));
            let meter = below.or(subject.meter);
            self.names(rule, subject.device) && rule.counts(&Subject { meter, ..*subject })
        })
    }

    /// Each brake of `old` that would stop less under this policy, with a sentence that says how.
    pub fn brakes_loosened_since<'a>(&self, old: &'a Self) -> Vec<(&'a Name, String)> {
        let loosened = |was: Brake<'a>| {
            let members = |policy: &Self| policy.groups.get(was.rule.group.as_ref()?).cloned();
            let keeps_members = |is: Brake<'_>| {
                let (now, before) = (members(self), members(old));
                is.rule.group.is_none()
                    || (now.unwrap_or_default()).is_superset(&before.unwrap_or_default())
            };
            let how = match self.brake(was.name) {
                None => "be removed".into(),
                Some(is) if is.is_observed => "only report".into(),
                Some(is) if is.max_meters > was.max_meters || is.minutes < was.minutes => {
                    format!("allow {is}, in place of {was}")
                }
                Some(is) if !keeps_members(is) => "lose devices of its group".into(),
                Some(is)
                    if is.rule.hides(was.rule, &self.groups) && is.spares_no_more_than(was) =>
                {
                    return None;
                }
                Some(is) => format!("no longer count all that it does, but {}", is.counts()),
            };
            Some((was.name, format!("the brake {:?} would {how}", was.name)))
        };
        let enforced = old.brakes().filter(|brake| !brake.is_observed);
        enforced.filter_map(loosened).collect()
    }

    /// The brakes that count a meter behind the device `from`, but not behind `to`. `None` stands
    /// for a device that the policy does not name.
    pub fn brakes_left(
        &self,
        meter: &ApTitle,
        [from, to]: [Option<&Name>; 2],
    ) -> impl Iterator<Item = Brake<'_>> {
        self.brakes().filter(move |brake| {
            let [was, is] = [from, to].map(|name| self.names(brake.rule, name));
            let is_below = |root: &ApTitle| root.is_within(meter) || meter.is_within(root);
            was && !is && !brake.is_observed && brake.rule.meter.as_ref().is_none_or(is_below)
        })
    }

    /// What an operator may not expect of each brake. `listeners` are the hub's.
    pub(super) fn brake_warnings(&self, listeners: &[Name]) -> Vec<String> {
        let mut warnings = Vec::new();
        for brake in self.brakes() {
            let (rule, number) = (brake.rule, brake.number);
            let reads = rule.reads.as_ref();
            if !rule.counts_encrypted() {
                warnings.push(format!(
                    "rule {number}: this brake does not count encrypted commands, however many"
                ));
            } else if reads.is_some_and(Reads::are_counted) {
                warnings.push(format!(
                    "rule {number}: this brake counts encrypted reads too, so reading more than \
                     {brake} puts it on"
                ));
            } else if let Some(reads) = reads {
                warnings.push(format!(
                    "rule {number}: this brake does not count an encrypted command {reads}, since \
                     it takes that for a read"
                ));
            }
            let listener = reads.and_then(|reads| reads.listener.as_ref());
            if let Some(name) = listener.filter(|name| !listeners.contains(name)) {
                warnings.push(format!("rule {number}: this hub has no listener {name:?}"));
            }
        }
        warnings
    }
}

impl Brake<'_> {
    /// What it counts, such as `commands and encrypted messages (group "north")`.
    pub fn counts(&self) -> String {
        let rule = self.rule;
        let mut words = String::from(match rule.class {
            Some(Class::Opaque) => "encrypted messages",
            _ if rule.counts_encrypted() => "commands and encrypted messages",
            _ => "cleartext commands",
        });
        let others = Rule {
            class: None,
            direction: None,
            ..rule.clone()
        };
        match others.conditions().as_str() {
            "everything" => {}
            conditions => words += &format!(" ({conditions})"),
        }
        if rule.spares_time_syncs() {
            words += " other than cleartext time syncs";
        }
        match rule.reads.as_ref().filter(|reads| !reads.are_counted()) {
            Some(reads) => format!("{words}, except encrypted reads {reads}"),
            None => words,
        }
    }

    fn spares_no_more_than(&self, old: Brake<'_>) -> bool {
        let (is, was) = (self.rule, old.rule);
        let mut exceptions = is.except.iter().flatten();
        (is.reads == was.reads || is.reads.as_ref().is_none_or(Reads::are_counted))
            && exceptions.all(|new| was.except.iter().flatten().any(|old| old == new))
    }
}

impl Rule {
    pub fn is_brake(&self) -> bool {
        self.action == Action::Brake
    }

    /// Such as `at most 100 meters in 60 minutes`, if this is a brake.
    pub fn limit_in_words(&self) -> Option<String> {
        let limit = meters_in_minutes(self.max_meters?, self.minutes?);
        Some(format!("at most {limit}"))
    }

    fn spares_time_syncs(&self) -> bool {
        (self.except.iter().flatten()).any(|it| *it == Exception::TimeSync)
    }

    fn counts(&self, subject: &Subject<'_>) -> bool {
        let is_harmless = |it: &Access| matches!(it, Access::SetTime | Access::Read(_));
        if self.spares_time_syncs()
            && subject.tables.contains(&Access::SetTime)
            && subject.tables.iter().all(is_harmless)
        {
            return false;
        }
        let is_read = || self.reads.as_ref().is_some_and(|it| it.include(subject));
        let mut classes = subject.classes.iter().filter(|class| match class {
            Class::Control => true,
            Class::Opaque => !is_read(),
            Class::Telemetry | Class::Tunnel => false,
        });
        classes.any(|class| {
            (subject.accesses().iter()).any(|access| self.matches(subject, *class, *access, false))
        })
    }

    pub fn counts_encrypted(&self) -> bool {
        (self.class != Some(Class::Control) && self.tables.is_none())
            || self.stops(Exception::Unreadable)
    }

    pub(super) fn brake_flaw(&self) -> Option<&'static str> {
        let is_within = |value: Option<u32>, max| value.is_some_and(|it| (1..=max).contains(&it));
        let names_sender =
            self.key_id.is_some() || self.listener.is_some() || self.calling.is_some();
        let reads = self.reads.as_ref();
        if !self.is_brake() && self.spares_time_syncs() {
            Some("only a brake can make an exception for a time sync")
        } else if !self.is_brake() {
            let has_limit = self.max_meters.or(self.minutes).is_some();
            (has_limit || self.name.is_some() || reads.is_some()).then_some(
                "`name`, `max_meters`, `minutes` and `reads` belong to a rule of their own, with \
                 action = \"brake\"",
            )
        } else if self.name.is_none() {
            Some("a brake needs a `name`, under which its count is kept")
        } else if !is_within(self.max_meters, MAX_BRAKE_METERS) {
            Some("a brake needs `max_meters`, from 1 to 1,000,000")
        } else if !is_within(self.minutes, MAX_BRAKE_MINUTES) {
            Some("a brake needs `minutes`, from 1 to 10,080, which is a week")
        } else if self.direction == Some(Direction::FromMeter)
            || matches!(self.class, Some(Class::Telemetry | Class::Tunnel))
        {
            Some("a brake counts commands, and never reads, meters' own messages or tunnels")
        } else if self.except.iter().flatten().any(|it| !self.admits(*it)) {
            Some(
                "that `except` has no effect here; to count only cleartext, add class = \"control\"",
            )
        } else if reads.is_some() && !self.counts_encrypted() {
            Some("this brake counts no encrypted message, so `reads` would have no effect")
        } else if reads.is_some_and(|it| it.key_id.as_ref().is_some_and(Vec::is_empty)) {
            Some("an empty list of key ids matches no read")
        } else if reads.is_none() && self.counts_encrypted() && !names_sender {
            Some(
                "an encrypted read looks like a command, so a billing run would put this brake \
                 on; tell reads apart with reads = { key_id = 2 } or { listener = \"billing\" }, \
                 or else set reads = \"counted\"",
            )
        } else {
            None
        }
    }

    /// Why this rule cannot follow the brakes in `earlier`, to which it adds its own name.
    pub(super) fn check_among_brakes(&self, earlier: &mut Vec<Name>) -> Result<(), String> {
        match &self.name {
            Some(name) if earlier.contains(name) => {
                Err(format!("there is a brake {name:?} already"))
            }
            Some(_) if earlier.len() == MAX_BRAKES => {
                Err(format!("a policy has at most {MAX_BRAKES} brakes"))
            }
            name => {
                earlier.extend(name.clone());
                Ok(())
            }
        }
    }
}

/// Such as `100 meters in 60 minutes`.
pub fn meters_in_minutes(meters: u32, minutes: u32) -> String {
    let [s, t] = [meters, minutes].map(|count| if count == 1 { "" } else { "s" });
    format!("{meters} meter{s} in {minutes} minute{t}")
}

/// Its limit.
impl fmt::Display for Brake<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&meters_in_minutes(self.max_meters, self.minutes))
    }
}

/// Such as `under key 2 on listener "billing"`, or `counted`.
impl fmt::Display for Reads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids = |ids: &Vec<u8>| Vec::from_iter(ids.iter().map(u8::to_string)).join(" or ");
        let words = [
            self.are_counted().then(|| Self::COUNTED.into()),
            (self.key_id.as_ref()).map(|it| format!("under key {}", ids(it))),
            (self.listener.as_ref()).map(|name| format!("on listener {name:?}")),
            self.calling.as_ref().map(|root| format!("from {root}")),
        ];
        f.write_str(&Vec::from_iter(words.into_iter().flatten()).join(" "))
    }
}

impl Serialize for Reads {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.are_counted() {
            true => serializer.serialize_str(Self::COUNTED),
            false => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Reads {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        if value == Self::COUNTED {
            Ok(Self::default())
        } else if value.as_object().is_some_and(|keys| !keys.is_empty()) {
            Self::deserialize(value).map_err(D::Error::custom)
        } else {
            Err(D::Error::custom(
                "`reads` is \"counted\", or a table with `key_id`, `listener` or `calling`",
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use c1222::{BaseOid, TableId};

    use super::*;
    use crate::policy::tests::{policy_of, to_meter};
    use crate::policy::{Access, Draft, RuleKeys};

    const BRAKE: &str = "action = 'brake', name = 'b', max_meters = 10, minutes = 60";

    fn parse(rules: &str) -> Result<Policy, String> {
        let text = format!("version = 1\ngroups = {{ g = ['a'] }}\nrule = [{rules}]");
        Policy::parse(&text, &BaseOid::default()).map_err(|error| error.message)
    }

    #[test]
    fn a_brake_counts_behind_a_broader_rule_and_decides_nothing() {
        use Class::{Control, Opaque, Telemetry};
        let brake = format!("{{ {BRAKE}, reads = {{ key_id = 2, listener = 'default' }} }}");
        let allow = "{ action = 'authenticated', reason = 'x' }";
        for rules in [[&brake, allow], [allow, &brake]] {
            let (policy, device) = (policy_of(&rules.join(",")), Name::fixed("a"));
            for (classes, key_id, listener, is_counted) in [
                (&[Control][..], None, "default", true),
                (&[Control], Some(2), "default", true),
                (&[Opaque], Some(3), "default", true),
                (&[Opaque], None, "default", true),
                (&[Opaque], Some(2), "other", true),
                (&[Opaque, Control], Some(2), "default", true),
                (&[Opaque], Some(2), "default", false),
                (&[Telemetry], None, "default", false),
            ] {
                let subject = Subject {
                    key_id,
                    listener,
                    ..to_meter(classes)
                };
                let count = policy.brakes_on(&subject, false).count();
                assert_eq!(count == 1, is_counted, "{subject:?}");
                assert!(policy.decide(&subject, RuleKeys::All).mode.is_some());
            }
            let part = |policy: &Policy| policy.part_of(&device, RuleKeys::All);
            assert_eq!(part(&policy), part(&policy_of(allow)));
            assert_eq!(policy.newly_allowed_since(&policy_of(allow)), [""; 0]);
            assert_eq!(policy.warnings(&[Name::fixed("default")]).len(), 1);
        }
    }

    #[test]
    fn a_brake_counts_what_might_be_its_table_or_reach_its_meters() {
        let policy = policy_of(&format!(
            "{{ {BRAKE}, tables = [7], meter = '2.9.1', reads = 'counted' }}"
        ));
        for (class, access, meter, is_subtree, is_counted) in [
            (Class::Opaque, Access::Unknown, "2.9.1.4", false, true),
            (Class::Opaque, Access::Unknown, "2.9", true, true),
            (Class::Opaque, Access::Unknown, "2.9", false, false),
            (Class::Opaque, Access::Unknown, "2.8", true, false),
            (
                Class::Control,
                Access::Write(TableId(8)),
                "2.9.1",
                false,
                false,
            ),
        ] {
            let title = meter.parse().unwrap();
            let subject = Subject {
                meter: Some(&title),
                tables: &[access],
                ..to_meter(std::slice::from_ref(&class))
            };
            let count = policy.brakes_on(&subject, is_subtree).count();
            assert_eq!(count == 1, is_counted, "{subject:?}");
        }
    }

    #[test]
    fn a_brake_that_makes_no_sense_is_refused() {
        let whole = format!("{BRAKE}, reads = 'counted'");
        for (rule, expected) in [
            (BRAKE.into(), "an encrypted read looks like a command"),
            (whole.replace("name = 'b',", ""), "needs a `name`"),
            (whole.replace("10", "0"), "needs `max_meters`"),
            (whole.replace("60", "20000"), "needs `minutes`"),
            (whole.replace("'brake'", "'deny'"), "a rule of their own"),
            (whole.replace("'counted'", "{}"), "`reads` is \"counted\""),
            (whole.replace("'counted'", "{ key = 2 }"), "unknown field"),
            (format!("{whole}, class = 'telemetry'"), "never reads"),
            (
                "action = 'deny', except = ['time-sync']".into(),
                "only a brake",
            ),
            (
                format!("{whole}, except = ['unreadable']"),
                "no effect here",
            ),
            (format!("{whole} }}, {{ {whole}"), "a brake \"b\" already"),
        ] {
            let error = parse(&format!("{{ {rule} }}")).unwrap_err();
            assert!(error.contains(expected), "{rule}: {error}");
        }
    }

    #[test]
    fn every_way_to_loosen_a_brake_shows() {
        let strict = format!("{{ {BRAKE}, class = 'control', reads = 'counted' }}");
        for (old, new) in [
            ("10", "11"),
            ("60", "59"),
            ("'counted'", "{ key_id = 2 }"),
            ("reads = 'counted'", "except = ['unreadable']"),
            ("reads", "except = ['time-sync'], reads"),
            ("reads", "group = 'g', reads"),
            ("reads", "meter = '.7', reads"),
        ] {
            let [strict, lax] = [&strict, &strict.replace(old, new)].map(|it| parse(it).unwrap());
            assert_eq!(lax.brakes_loosened_since(&strict).len(), 1, "{new}");
            assert_eq!(strict.brakes_loosened_since(&lax), [], "{new}");
        }
        let grouped = parse(&strict.replace("reads", "group = 'g', reads")).unwrap();
        let mut emptied = grouped.clone();
        emptied.groups.values_mut().for_each(|it| it.clear());
        for lax in [emptied, parse(&strict.replace("'b'", "'c'")).unwrap()] {
            assert_eq!(lax.brakes_loosened_since(&grouped).len(), 1);
        }
        let (meter, [a, z]) = ("2.9".parse().unwrap(), ["a", "z"].map(Name::fixed));
        assert_eq!(grouped.brakes_left(&meter, [&a, &z].map(Some)).count(), 1);
        assert_eq!(grouped.brakes_left(&meter, [&z, &a].map(Some)).count(), 0);
    }

    #[test]
    fn a_draft_writes_and_changes_the_reads() {
        let mut draft: Draft = "version = 1".parse().unwrap();
        let rule =
            |reads| toml::from_str(&format!("{BRAKE}, {reads}").replace(", ", "\n")).unwrap();
        draft
            .insert_rule(0, rule("reads = { key_id = 2 }"))
            .unwrap();
        for next in [
            "reads = { calling = '.2' }",
            "reads = 'counted'",
            "key_id = 1",
        ] {
            let again: Draft = draft.to_string().parse().unwrap();
            assert_eq!(again.rules(), draft.rules());
            draft.set_rule(0, rule(next)).unwrap();
        }
    }
}
