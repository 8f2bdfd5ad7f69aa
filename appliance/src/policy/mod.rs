//! The policy table, which gives every message exactly one mode, or none.

mod changes;
mod classify;
mod diff;
mod draft;
mod explain;
mod file;
mod rehearse;
mod rule;
mod test;
mod tunnel;

use std::collections::{BTreeMap, BTreeSet};

use amphikey::Mode;
use c1222::{ApTitle, TableId};

pub use self::changes::Change;
pub use self::classify::{Content, Inspected};
pub use self::diff::unified_diff;
pub use self::draft::{Draft, EditError};
pub use self::explain::{Explanation, Message, Outcome};
pub use self::file::DEFAULT_POLICY;
pub use self::rehearse::{Kind, Rehearsal, Sorted, Sorter};
pub use self::rule::{Action, Class, Direction, Rule, Signing, Table};
pub use self::test::{Test, TestResult};
use crate::name::Name;

/// An ordered table. The first rule that matches decides, and no match means deny.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    groups: Groups,
    rules: Vec<Rule>,
    tests: Vec<Test>,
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
    pub direction: Direction,
    pub listener: &'a str,
    /// Each class that the message may be of.
    pub classes: &'a [Class],
    /// The table of each service that may touch one; `None` where we cannot tell which.
    pub tables: &'a [Option<TableId>],
}

#[derive(Debug, PartialEq, Eq)]
pub struct Decision<'a> {
    /// `None` denies.
    pub mode: Option<Mode>,
    pub signing: Signing,
    pub reason: &'a str,
}

/// The rule that decides, by its index, and the class and table that it decides on.
struct Ruling {
    rule: Option<usize>,
    action: Action,
    signing: Signing,
    class: Class,
    table: Option<TableId>,
}

impl Policy {
    /// A policy of rules that name no device or group.
    pub fn of_rules(rules: Vec<Rule>) -> Self {
        Self {
            rules,
            ..Self::default()
        }
    }

    pub fn decide(&self, subject: &Subject<'_>) -> Decision<'_> {
        let ruling = self.rule_on(subject);
        Decision {
            mode: match ruling.action {
                Action::Deniable => Some(Mode::Deniable),
                Action::Authenticated => Some(Mode::Authenticated),
                Action::Both | Action::Deny => None,
            },
            signing: ruling.signing,
            reason: self.reason(ruling.rule),
        }
    }

    /// Each table and class of a message is judged alone and the strictest result holds, so that
    /// none can hide behind a harmless one.
    fn rule_on(&self, subject: &Subject<'_>) -> Ruling {
        let tables = if subject.tables.is_empty() {
            &[None]
        } else {
            subject.tables
        };
        let cases = subject
            .classes
            .iter()
            .flat_map(|class| tables.iter().map(|table| (*class, *table)));
        let rulings = cases.map(|(class, table)| {
            let index = self.rules.iter().position(|rule| {
                self.concerns(rule, subject.device) && rule.matches(subject, class, table)
            });
            let rule = index.map(|index| &self.rules[index]);
            Ruling {
                rule: index,
                action: rule.map_or(Action::Deny, |rule| rule.action),
                signing: rule.and_then(|rule| rule.sign).unwrap_or(class.signing()),
                class,
                table,
            }
        });
        let strictest = rulings.max_by_key(|ruling| (ruling.action, ruling.signing));
        strictest.unwrap_or(Ruling {
            rule: None,
            action: Action::Deny,
            signing: Signing::BeforeDelivery,
            class: Class::Control,
            table: None,
        })
    }

    fn reason(&self, rule: Option<usize>) -> &str {
        rule.map_or("no rule matches", |index| &self.rules[index].reason)
    }

    /// The rules that one device needs. They say nothing about any other.
    pub fn part_of(&self, device: &Name) -> Vec<Rule> {
        let rules = self
            .rules
            .iter()
            .filter(|rule| self.concerns(rule, Some(device)));
        rules
            .map(|rule| Rule {
                device: None,
                group: None,
                ..rule.clone()
            })
            .collect()
    }

    fn concerns(&self, rule: &Rule, device: Option<&Name>) -> bool {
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
    use c1222::BaseOid;

    use super::*;

    const POLICY: &str = r#"
        version = 1
        groups = { north = ["pole-1"] }
        rule = [
            { group = "north", meter = ".7", action = "deny" },
            { device = "pole-2", direction = "from-meter", action = "authenticated" },
            { tables = ["ST42"], action = "deny" },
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
        let tables: Vec<_> = tables.iter().map(|table| Some(TableId(*table))).collect();
        let meter = meter
            .parse::<ApTitle>()
            .unwrap()
            .to_absolute(&BaseOid::default())
            .unwrap();
        let device = &device.parse().unwrap();
        let subject = Subject {
            device: Some(device),
            meter: Some(&meter),
            direction,
            listener,
            classes: &[class],
            tables: &tables,
        };
        assert_eq!(
            Policy::of_rules(policy.part_of(device)).decide(&subject),
            policy.decide(&subject)
        );
        policy.decide(&subject).mode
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
