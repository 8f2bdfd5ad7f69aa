//! The policy as TOML.

use std::collections::{BTreeMap, BTreeSet};

use c1222::{BaseOid, TableId};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::Spanned;

use super::{Action, Class, Direction, Policy, Rule};
use crate::files::{LineError, parse_toml};
use crate::name::Name;

pub const DEFAULT_POLICY: &str = include_str!("default.toml");

/// Every message is matched against the rules, and every device is sent them.
const MAX_RULES: usize = 1000;
const MAX_REASON_LEN: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    groups: BTreeMap<Name, BTreeSet<Name>>,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
}

impl Policy {
    pub fn parse(text: &str, base_oid: &BaseOid) -> Result<Self, LineError> {
        let File {
            groups,
            rule: listed,
            ..
        } = parse_toml(text)?;
        let mut rules = Vec::new();
        for rule in listed {
            let span = rule.span();
            let mistake = |message: &str| LineError::at(text, span.clone(), message);
            let mut rule = rule.into_inner();

            if rules.len() == MAX_RULES {
                return Err(mistake(&format!("a policy has at most {MAX_RULES} rules")));
            }
            if let Some(group) = rule
                .group
                .as_ref()
                .filter(|group| !groups.contains_key(group))
            {
                return Err(mistake(&format!(
                    "there is no group {group:?} under [groups]"
                )));
            }
            if let Some(flaw) = rule.flaw() {
                return Err(mistake(flaw));
            }
            let absolute = rule
                .meter
                .map(|meter| meter.to_absolute(base_oid))
                .transpose();
            rule.meter = absolute.map_err(|error| mistake(&error.to_string()))?;
            if rule.reason.is_empty() {
                rule.reason = format!("rule {}", rules.len() + 1);
            }
            rules.push(rule);
        }
        Ok(Self { groups, rules })
    }

    /// What an operator should know before relying on this policy. `listeners` are the hub's.
    pub fn warnings(&self, listeners: &[Name]) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.rules.is_empty() {
            warnings.push("there is no rule, so every message is denied".into());
        }
        for (rule, number) in self.rules.iter().zip(1..) {
            if rule.direction == Some(Direction::FromMeter) {
                continue;
            }
            let place = rule
                .listener
                .as_ref()
                .map_or("any listener".into(), |name| format!("listener {name:?}"));
            let is_deniable = |class| {
                rule.action == Action::Deniable && rule.class.is_none_or(|own| own == class)
            };
            if is_deniable(Class::Opaque) && rule.tables.is_none() {
                warnings.push(format!(
                    "rule {number}: an encrypted command on {place} would go unsigned"
                ));
            }
            if is_deniable(Class::Control) {
                warnings.push(format!(
                    "rule {number}: a command on {place} would go unsigned, and a field gateway \
                     refuses that unless its own deniable_classes allow it"
                ));
            }
            if rule
                .listener
                .as_ref()
                .is_some_and(|name| !listeners.contains(name))
            {
                warnings.push(format!("rule {number}: this hub has no {place}"));
            }
        }
        warnings.extend(self.tunnel_warnings());
        warnings
    }
}

impl Rule {
    /// A rule that can never match is a mistake, and a dangerous one if it was meant to deny.
    fn flaw(&self) -> Option<&'static str> {
        if self.tables.as_ref().is_some_and(Vec::is_empty) {
            Some("an empty list of tables matches nothing; leave it out to match all")
        } else if self.tables.is_some() && self.class == Some(Class::Opaque) {
            Some("the tables of an opaque message cannot be seen, so this rule would never match")
        } else if self.direction == Some(Direction::FromMeter)
            && self.class.is_some_and(|class| class != Class::Telemetry)
        {
            Some("all that a meter sends unasked is telemetry, so this rule would never match")
        } else if self.sign.is_some() && self.action != Action::Authenticated {
            Some("only an authenticated message is signed, so `sign` would have no effect")
        } else if self.sign.is_some() && self.class == Some(Class::Tunnel) {
            Some("what a tunnel carries is never signed, so `sign` would have no effect")
        } else if self.class == Some(Class::Tunnel) && !self.covers_tunnels() {
            Some(
                "a tunnel has no meter, direction, listener or tables, so this rule would never match",
            )
        } else if self.action == Action::Both && self.class != Some(Class::Tunnel) {
            Some("a message travels in one mode, so the action \"both\" needs class = \"tunnel\"")
        } else if self.reason.len() > MAX_REASON_LEN || self.reason.contains(char::is_control) {
            Some("a reason is one line of at most 200 bytes")
        } else {
            None
        }
    }
}

/// A table as a number, or as text such as `ST23`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Table(pub(super) TableId);

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u16(self.0.0)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map(Self).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rule: &str) -> Result<Policy, LineError> {
        Policy::parse(
            &format!("version = 1\n\n[[rule]]\n{rule}"),
            &BaseOid::default(),
        )
    }

    #[test]
    fn each_mistake_is_named_with_its_line() {
        for (rule, expected) in [
            ("action = \"allow\"", "line 4: unknown variant `allow`"),
            (
                "action = \"deny\"\nlistner = \"a\"",
                "line 5: unknown field `listner`",
            ),
            ("class = \"control\"", "line 3: missing field `action`"),
            (
                "action = \"deny\"\nmeter = \"1..2\"",
                "line 5: expected numbers joined by dots",
            ),
            (
                "action = \"deny\"\ntables = [70000]",
                "line 5: expected ST0 to ST2047",
            ),
            (
                "action = \"deny\"\ngroup = \"north\"",
                "line 3: there is no group \"north\"",
            ),
            (
                "action = \"deny\"\nclass = \"opaque\"\ntables = [7]",
                "line 3: the tables of an opaque",
            ),
            (
                "action = \"authenticated\"\nclass = \"tunnel\"\nsign = \"before-delivery\"",
                "line 3: what a tunnel carries is never signed",
            ),
            ("action = \"both\"", "line 3: a message travels in one mode"),
            (
                "action = \"deny\"\nclass = \"tunnel\"\nmeter = \".7\"",
                "line 3: a tunnel has no meter",
            ),
        ] {
            let error = parse(rule).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn only_a_risky_policy_warns() {
        let listeners = [Name::fixed("billing")];
        let default = Policy::parse(DEFAULT_POLICY, &BaseOid::default()).unwrap();
        assert_eq!(default.warnings(&listeners), [""; 0]);

        let billing =
            parse("listener = \"billing\"\nclass = \"opaque\"\naction = \"deniable\"").unwrap();
        let unsigned = "rule 1: an encrypted command on listener \"billing\" would go unsigned";
        assert_eq!(billing.warnings(&listeners), [unsigned]);
        assert_eq!(
            billing.warnings(&[]),
            [unsigned, "rule 1: this hub has no listener \"billing\""]
        );
    }
}
