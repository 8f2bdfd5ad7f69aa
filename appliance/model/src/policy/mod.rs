//! The policy table, which gives every message exactly one mode, or none.

mod brake;
mod changes;
mod classify;
mod draft;
mod exception;
mod explain;
mod file;
mod multicast;
mod newly_allowed;
mod observe;
mod part;
mod rule;
mod test;
mod tunnel;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use amphikey::Mode;
use c1222::ApTitle;

pub use self::brake::{Brake, MAX_BRAKE_METERS, MAX_BRAKE_MINUTES, Reads, meters_in_minutes};
pub use self::changes::{Change, unified_diff};
pub use self::classify::{Access, Content, Inspected};
pub use self::draft::{Draft, EditError};
pub use self::exception::{Exception, migrated};
pub use self::explain::{Explanation, Message, Outcome, below_default_floor};
pub use self::file::DEFAULT_POLICY;
pub use self::multicast::Multicast;
pub use self::newly_allowed::NewlyAllowed;
pub use self::observe::Verdict;
pub use self::part::RuleKeys;
pub use self::rule::{Action, Class, Direction, Rule, Signing, Table};
pub use self::test::{Test, TestResult};
use crate::name::Name;

/// The classes that a field gateway accepts in Deniable Mode, unless it is configured otherwise.
pub const DEFAULT_FLOOR: [Class; 2] = [Class::Telemetry, Class::Opaque];
/// The name of a listener that is given none.
pub const DEFAULT_LISTENER: &str = "default";

/// An ordered table. The first rule that matches decides, and no match means deny.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    groups: Groups,
    multicasts: Arc<BTreeMap<ApTitle, Multicast>>,
    rules: Vec<Rule>,
    tests: Vec<Test>,
    /// The policy as a whole is observed.
    observe: bool,
    /// While anything is observed, the same policy with all of it enforced.
    enforced: Option<Box<Policy>>,
    /// Its revision in the registry, if a running hub has read it from there.
    pub revision: i64,
    /// The indices of the rules that are brakes.
    brakes: Vec<usize>,
}

/// Each group with its devices.
pub type Groups = BTreeMap<Name, BTreeSet<Name>>;

/// What the rules are matched against.
#[derive(Debug)]
pub struct Subject<'a> {
    /// `None` stands for a device that the policy does not name.
    pub device: Option<&'a Name>,
    /// Absolute. `None` stands for a meter that is in no rule's subtree.
    pub meter: Option<&'a ApTitle>,
    /// Absolute. `None` stands for a sender that is in no rule's subtree, or gives no ApTitle.
    pub calling: Option<&'a ApTitle>,
    /// As [`Inspected::key_id`].
    pub key_id: Option<u8>,
    /// As [`Inspected::hides_key`].
    pub hides_key: bool,
    pub direction: Direction,
    pub listener: &'a str,
    /// Each class that the message may be of.
    pub classes: &'a [Class],
    /// What each service does to tables. Those that only keep a session are left out.
    pub tables: &'a [Access],
}

impl Subject<'_> {
    /// Each that a rule is matched against. There is at least one.
    fn accesses(&self) -> &[Access] {
        match self.tables {
            [] if self.classes.contains(&Class::Opaque) => &[Access::Unknown],
            [] => &[Access::NoTable],
            tables => tables,
        }
    }
}

/// What a gateway does with a message.
#[derive(Debug, PartialEq, Eq)]
pub struct Decision<'a> {
    /// `None` denies.
    pub mode: Option<Mode>,
    pub signing: Signing,
    /// Whether the answer is signed and stored. Only an Authenticated one can be.
    pub signs_answer: bool,
    pub reason: &'a str,
    /// It is denied only because its device cannot be sent the rule that `reason` is from.
    pub needs_upgrade: bool,
}

/// The rule that decides, by its index, and the class and table that it decides on.
#[derive(Debug)]
pub struct Ruling {
    rule: Option<usize>,
    /// No rule of the operator's matches, and one that stands in for those decides.
    is_stand_in: bool,
    action: Action,
    signing: Signing,
    signs_answer: bool,
    class: Class,
    access: Access,
}

impl Policy {
    /// A policy of the rules in an assignment.
    pub fn of_rules(rules: Vec<Rule>) -> Self {
        Self {
            rules: rules.into_iter().map(Rule::spelt_out).collect(),
            ..Self::default()
        }
    }

    /// What becomes of a message whose device knows `keys`.
    pub fn decide(&self, subject: &Subject<'_>, keys: RuleKeys) -> Decision<'_> {
        let full = self.decision(&self.rule_on(subject, RuleKeys::All));
        if keys == RuleKeys::All || full.mode.is_none() {
            return full;
        }
        // The device judges by its reduced part, and refuses a message in any other mode.
        let reduced = self.decision(&self.rule_on(subject, keys));
        if reduced.mode == full.mode {
            let signing = full.signing.max(reduced.signing);
            Decision { signing, ..full }
        } else if reduced.mode == Some(Mode::Authenticated) {
            reduced
        } else {
            let is_left_out = |index: usize| !keys.cover(&self.rules[index]);
            let left_out = self
                .rulings(subject, RuleKeys::All)
                .filter(|ruling| ruling.rule.is_some_and(is_left_out))
                .max_by_key(|ruling| ruling.action);
            Decision {
                mode: None,
                signs_answer: false,
                reason: self.reason(left_out.and_then(|ruling| ruling.rule)),
                needs_upgrade: true,
                ..full
            }
        }
    }

    /// The reason of the rule that denies a message for the command or table that it may hide.
    pub fn denial_of_hidden(&self, subject: &Subject<'_>) -> Option<&str> {
        let index = self.rule_on(subject, RuleKeys::All).rule?;
        let rule = &self.rules[index];
        let names_content = rule.class == Some(Class::Control) || rule.tables.is_some();
        (rule.action == Action::Deny && names_content).then(|| self.reason(Some(index)))
    }

    fn decision(&self, ruling: &Ruling) -> Decision<'_> {
        Decision {
            mode: match ruling.action {
                Action::Deniable => Some(Mode::Deniable),
                Action::Authenticated => Some(Mode::Authenticated),
                Action::Both | Action::Deny | Action::Brake => None,
            },
            signing: ruling.signing,
            signs_answer: ruling.signs_answer,
            reason: self.reason(ruling.rule),
            needs_upgrade: false,
        }
    }

    /// Each table and class of a message is judged alone and the strictest result holds, so that
    /// none can hide behind a harmless one.
    pub fn rule_on(&self, subject: &Subject<'_>, keys: RuleKeys) -> Ruling {
        let mut signs_answer = false;
        let strictest = self
            .rulings(subject, keys)
            .inspect(|ruling| signs_answer |= ruling.signs_answer)
            .max_by_key(|ruling| (ruling.action, ruling.signing));
        let mut ruling = strictest.unwrap_or(Ruling {
            rule: None,
            is_stand_in: false,
            action: Action::Deny,
            signing: Signing::BeforeDelivery,
            signs_answer: false,
            class: Class::Control,
            access: Access::NoTable,
        });
        ruling.signs_answer = signs_answer && ruling.action == Action::Authenticated;
        ruling
    }

    /// One for each class and table of a message, by the rules that `keys` cover.
    fn rulings(&self, subject: &Subject<'_>, keys: RuleKeys) -> impl Iterator<Item = Ruling> {
        let tables = subject.accesses();
        let cases = subject
            .classes
            .iter()
            .flat_map(move |class| tables.iter().map(move |table| (*class, *table)));
        // The answer to what we cannot read may be a reading, which should stay deniable.
        let is_readable = !subject.classes.contains(&Class::Opaque);
        cases.map(move |(class, access)| {
            let index = self.rules.iter().position(|rule| {
                keys.cover(rule)
                    && self.concerns(rule, subject.device)
                    && rule.matches(subject, class, access, keys == RuleKeys::Basic)
            });
            let rule = index.map(|index| &self.rules[index]);
            let action = rule.map_or(Action::Deny, |rule| rule.action);
            let signing = rule.and_then(|rule| rule.sign).unwrap_or(class.signing());
            let signs_answer = rule
                .and_then(|rule| rule.sign_answer)
                .unwrap_or(is_readable);
            Ruling {
                rule: index,
                is_stand_in: index.is_some_and(|index| self.is_stand_in(index)),
                action,
                signing: keys.nearest(signing),
                signs_answer: signs_answer && action == Action::Authenticated,
                class,
                access,
            }
        })
    }

    fn reason(&self, rule: Option<usize>) -> &str {
        rule.map_or("no rule matches", |index| &self.rules[index].reason)
    }

    /// Whether `rule` has a say in what becomes of a device's messages.
    fn concerns(&self, rule: &Rule, device: Option<&Name>) -> bool {
        !rule.is_brake() && !self.sets_aside(rule) && self.names(rule, device)
    }

    /// Whether `device` meets the `device` and `group` of `rule`.
    fn names(&self, rule: &Rule, device: Option<&Name>) -> bool {
        let is_member = |group| {
            self.groups
                .get(group)
                .is_some_and(|members| device.is_some_and(|name| members.contains(name)))
        };
        rule.device.as_ref().is_none_or(|name| Some(name) == device)
            && rule.group.as_ref().is_none_or(is_member)
    }
}

#[cfg(test)]
mod tests {
    use c1222::{BaseOid, TableId};

    use super::*;

    const POLICY: &str = r#"
        version = 1
        groups = { north = ["pole-1"] }
        rule = [
            { group = "north", meter = ".7", action = "deny" },
            { device = "pole-2", direction = "from-meter", action = "authenticated" },
            { tables = ["ST42"], action = "deny", except = ["unreadable"] },
            { listener = "billing", class = "opaque", action = "deniable" },
            { tables = [23, "MT1"], class = "telemetry", action = "deniable" },
            { class = "telemetry", action = "authenticated" },
        ]"#;

    /// The decision of the hub, which must also be that of the device with only its part.
    fn decide(
        device: &str,
        meter: &str,
        direction: Direction,
        listener: &str,
        class: Class,
        tables: &[u16],
    ) -> Option<Mode> {
        let policy = Policy::parse(POLICY, &BaseOid::default()).unwrap();
        let tables: Vec<_> = tables
            .iter()
            .map(|table| Access::Read(TableId(*table)))
            .collect();
        let meter = meter
            .parse::<ApTitle>()
            .unwrap()
            .to_absolute(&BaseOid::default())
            .unwrap();
        let device = &device.parse().unwrap();
        let subject = Subject {
            device: Some(device),
            meter: Some(&meter),
            calling: None,
            key_id: None,
            hides_key: false,
            direction,
            listener,
            classes: &[class],
            tables: &tables,
        };
        let keys = RuleKeys::All;
        assert_eq!(
            Policy::of_rules(policy.part_of(device, keys)).decide(&subject, keys),
            policy.decide(&subject, keys)
        );
        policy.decide(&subject, keys).mode
    }

    fn read(device: &str, meter: &str, tables: &[u16]) -> Option<Mode> {
        decide(
            device,
            meter,
            Direction::ToMeter,
            "default",
            Class::Telemetry,
            tables,
        )
    }

    /// A policy of these inline tables.
    pub(super) fn policy_of(rules: &str) -> Policy {
        let text = format!("version = 1\nrule = [{rules}]");
        Policy::parse(&text, &BaseOid::default()).unwrap()
    }

    pub(super) fn to_meter(classes: &[Class]) -> Subject<'_> {
        Subject {
            device: None,
            meter: None,
            calling: None,
            key_id: None,
            hides_key: false,
            direction: Direction::ToMeter,
            listener: "default",
            classes,
            tables: &[],
        }
    }

    #[test]
    fn what_may_be_a_command_is_signed_before_delivery_unless_a_rule_says_otherwise() {
        for (sign, class, expected) in [
            ("", Class::Control, Signing::BeforeDelivery),
            ("", Class::Opaque, Signing::BeforeDelivery),
            ("", Class::Telemetry, Signing::WithinASecond),
            (
                ", sign = 'within-a-minute'",
                Class::Opaque,
                Signing::WithinAMinute,
            ),
        ] {
            let policy = policy_of(&format!("{{ action = 'authenticated'{sign} }}"));
            let decision = policy.decide(&to_meter(&[class]), RuleKeys::All);
            assert_eq!(decision.signing, expected, "{class}{sign}");
        }
    }

    #[test]
    fn an_answer_is_signed_unless_its_request_is_opaque_or_a_rule_says_otherwise() {
        const SEGMENT: &[Class] = &[Class::Opaque, Class::Control];
        let signs_answer = |rule: &str, classes: &[Class], tables: &[Access]| {
            let policy = policy_of(&format!(
                "{{ action = 'authenticated', {rule} }},
                 {{ tables = [23], action = 'deniable' }},
                 {{ action = 'authenticated' }}"
            ));
            let subject = Subject {
                tables,
                ..to_meter(classes)
            };
            policy.decide(&subject, RuleKeys::All).signs_answer
        };
        for (rule, classes, expected) in [
            ("reason = 'x'", &[Class::Control][..], true),
            ("reason = 'x'", &[Class::Telemetry], true),
            ("reason = 'x'", &[Class::Opaque], false),
            ("reason = 'x'", SEGMENT, false),
            ("sign_answer = false", &[Class::Control], false),
            ("sign_answer = true", &[Class::Opaque], true),
            ("class = 'control', sign_answer = true", SEGMENT, true),
            (
                "class = 'opaque', sign_answer = true, sign = 'within-a-minute'",
                SEGMENT,
                true,
            ),
        ] {
            assert_eq!(
                signs_answer(rule, classes, &[]),
                expected,
                "{rule} {classes:?}"
            );
        }
        for (tables, expected) in [([1, 7], true), ([1, 23], false), ([23, 23], false)] {
            let tables = tables.map(|table| Access::Write(TableId(table)));
            let rule = "tables = [1], sign_answer = false";
            assert_eq!(
                signs_answer(rule, &[Class::Control], &tables),
                expected,
                "{tables:?}"
            );
        }
    }

    #[test]
    fn groups_and_subtrees_match_whole_names_and_arcs() {
        assert_eq!(read("pole-1", ".7.1", &[23]), None);
        assert_eq!(read("pole-1", ".71", &[23]), Some(Mode::Deniable));
        assert_eq!(read("pole-10", ".7.1", &[23]), Some(Mode::Deniable));
    }

    #[test]
    fn the_strictest_table_decides() {
        assert_eq!(read("pole-2", ".1", &[23, 2049]), Some(Mode::Deniable));
        assert_eq!(read("pole-2", ".1", &[23, 1]), Some(Mode::Authenticated));
        assert_eq!(read("pole-2", ".1", &[23, 42]), None);
        assert_eq!(read("pole-2", ".1", &[]), Some(Mode::Authenticated));
    }

    #[test]
    fn direction_and_listener_match_and_no_match_denies() {
        let unasked = decide(
            "pole-2",
            ".1",
            Direction::FromMeter,
            "default",
            Class::Telemetry,
            &[23],
        );
        assert_eq!(unasked, Some(Mode::Authenticated));
        let opaque = |listener| {
            decide(
                "pole-2",
                ".1",
                Direction::ToMeter,
                listener,
                Class::Opaque,
                &[],
            )
        };
        assert_eq!(
            (opaque("billing"), opaque("default")),
            (Some(Mode::Deniable), None)
        );
    }
}
