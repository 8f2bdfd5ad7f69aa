//! The policy table, which gives every message exactly one mode, or none.

mod classify;
mod file;
mod tunnel;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use amphikey::Mode;
use c1222::{ApTitle, TableId};
use serde::{Deserialize, Serialize};

pub use self::classify::{Content, Inspected};
pub use self::file::DEFAULT_POLICY;
use crate::as_text;
use crate::name::Name;

/// An ordered table. The first rule that matches decides, and no match means deny.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    groups: BTreeMap<Name, BTreeSet<Name>>,
    rules: Vec<Rule>,
}

/// A condition that is left out matches everything.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    device: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    group: Option<Name>,
    /// The root of a subtree. It is absolute once the rule is in a [`Policy`].
    #[serde(
        default,
        with = "as_text::optional",
        skip_serializing_if = "Option::is_none"
    )]
    meter: Option<ApTitle>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    direction: Option<Direction>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    listener: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    class: Option<Class>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tables: Option<Vec<file::Table>>,
    action: Action,
    /// By default, before delivery for `control` and within a second for the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sign: Option<Signing>,
    #[serde(default)]
    reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    ToMeter,
    FromMeter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// Reads and the services around them, and all that a meter sends unasked.
    Telemetry,
    /// Towards a meter: any write or procedure, and any service that is not known to be a read.
    Control,
    /// Towards a meter, and unreadable: ciphertext or a segment.
    Opaque,
    /// No message, but a connection through a tunnel.
    Tunnel,
}

/// Ordered from the laxest to the strictest, as they bear on a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Deniable,
    Authenticated,
    /// Allows a tunnel in both modes. A message needs exactly one, so this would deny it.
    Both,
    Deny,
}

/// When the sender's receipt for an Authenticated message is due. Ordered from laxest to strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signing {
    WithinASecond,
    BeforeDelivery,
}

/// What the rules are matched against.
#[derive(Debug)]
pub struct Subject<'a> {
    pub device: &'a Name,
    pub meter: &'a ApTitle,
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

impl Policy {
    /// A policy of rules that name no device or group.
    pub fn of_rules(rules: Vec<Rule>) -> Self {
        Self {
            groups: BTreeMap::new(),
            rules,
        }
    }

    /// Each table and class of a message is judged alone and the strictest result holds, so that
    /// none can hide behind a harmless one.
    pub fn decide(&self, subject: &Subject<'_>) -> Decision<'_> {
        let tables = if subject.tables.is_empty() {
            &[None]
        } else {
            subject.tables
        };
        let cases = subject
            .classes
            .iter()
            .flat_map(|class| tables.iter().map(|table| (*class, *table)));
        let verdicts = cases.map(|(class, table)| {
            let mut rules = self
                .rules
                .iter()
                .filter(|rule| self.concerns(rule, subject.device));
            let rule = rules.find(|rule| rule.matches(subject, class, table));
            let usual = if class == Class::Control {
                Signing::BeforeDelivery
            } else {
                Signing::WithinASecond
            };
            rule.map_or((Action::Deny, usual, "no rule matches"), |rule| {
                (
                    rule.action,
                    rule.sign.unwrap_or(usual),
                    rule.reason.as_str(),
                )
            })
        });
        let strictest = verdicts.max_by_key(|(action, signing, _)| (*action, *signing));
        let (action, signing, reason) =
            strictest.unwrap_or((Action::Deny, Signing::BeforeDelivery, ""));
        let mode = match action {
            Action::Deniable => Some(Mode::Deniable),
            Action::Authenticated => Some(Mode::Authenticated),
            Action::Both | Action::Deny => None,
        };
        Decision {
            mode,
            signing,
            reason,
        }
    }

    /// The rules that one device needs. They say nothing about any other.
    pub fn part_of(&self, device: &Name) -> Vec<Rule> {
        let rules = self.rules.iter().filter(|rule| self.concerns(rule, device));
        rules
            .map(|rule| Rule {
                device: None,
                group: None,
                ..rule.clone()
            })
            .collect()
    }

    pub fn named_devices(&self) -> impl Iterator<Item = &Name> {
        self.rules
            .iter()
            .filter_map(|rule| rule.device.as_ref())
            .chain(self.groups.values().flatten())
    }

    fn concerns(&self, rule: &Rule, device: &Name) -> bool {
        let is_member = |group| {
            self.groups
                .get(group)
                .is_some_and(|members| members.contains(device))
        };
        rule.device.as_ref().is_none_or(|name| name == device)
            && rule.group.as_ref().is_none_or(is_member)
    }
}

impl Rule {
    fn matches(&self, subject: &Subject<'_>, class: Class, table: Option<TableId>) -> bool {
        self.meter
            .as_ref()
            .is_none_or(|root| subject.meter.is_within(root))
            && self
                .direction
                .is_none_or(|direction| direction == subject.direction)
            && self
                .listener
                .as_ref()
                .is_none_or(|name| name.as_str() == subject.listener)
            && self.class.is_none_or(|own| own == class)
            && self
                .tables
                .as_ref()
                .is_none_or(|tables| tables.iter().any(|listed| Some(listed.0) == table))
    }
}

impl Direction {
    pub fn reversed(self) -> Self {
        match self {
            Self::ToMeter => Self::FromMeter,
            Self::FromMeter => Self::ToMeter,
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Telemetry => "telemetry",
            Self::Control => "control",
            Self::Opaque => "opaque",
            Self::Tunnel => "tunnel",
        })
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
            device,
            meter: &meter,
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
