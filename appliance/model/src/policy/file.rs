//! The policy as TOML.

use c1222::{ApTitle, BaseOid};
use serde::Deserialize;
use toml::Spanned;

use super::{
    Action, Class, Direction, Exception, Groups, Multicast, Policy, Rule, Signing, Test, multicast,
};
use crate::name::Name;
use crate::toml_file::{LineError, checked, parse_toml};

/// The policy of a new hub.
pub const DEFAULT_POLICY: &str = include_str!("default.toml");

/// Every message is matched against the rules, and every device is sent them.
const MAX_RULES: usize = 1000;
const MAX_TESTS: usize = 1000;
/// 1 MiB, and room for what a migration adds to each rule.
const MAX_LEN: usize = 1152 << 10;

/// Well-formed, but not checked for sense.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    pub observe: bool,
    #[serde(default)]
    pub groups: Groups,
    #[serde(default)]
    pub multicast: Vec<Spanned<Multicast>>,
    #[serde(default)]
    pub rule: Vec<Spanned<Rule>>,
    #[serde(default)]
    pub test: Vec<Spanned<Test>>,
}

impl File {
    pub fn parse(text: &str) -> Result<Self, LineError> {
        if text.len() > MAX_LEN {
            return Err(LineError::at(text, 0..0, "a policy has at most 1,152 KiB"));
        }
        let file: Self = parse_toml(text)?;
        if let Some(rule) = file.rule.get(MAX_RULES) {
            let message = format!("a policy has at most {MAX_RULES} rules");
            return Err(LineError::at(text, rule.span(), message));
        }
        if let Some(test) = file.test.get(MAX_TESTS) {
            let message = format!("a policy has at most {MAX_TESTS} tests");
            return Err(LineError::at(text, test.span(), message));
        }
        Ok(file)
    }
}

impl Policy {
    pub fn parse(text: &str, base_oid: &BaseOid) -> Result<Self, LineError> {
        let File {
            observe,
            groups,
            rule,
            test,
            multicast,
            ..
        } = File::parse(text)?;
        let brakes = (0..rule.len()).filter(|index| rule[*index].get_ref().is_brake());
        let (brakes, mut brake_names) = (brakes.collect(), Vec::new());
        let rules = rule.into_iter().zip(1..).map(|(rule, number)| {
            checked(text, rule, |rule| {
                if rule.reason.is_empty() {
                    rule.reason = format!("rule {number}");
                }
                make_absolute(&mut rule.meter, base_oid)?;
                make_absolute(&mut rule.calling, base_oid)?;
                if let Some(reads) = &mut rule.reads {
                    make_absolute(&mut reads.calling, base_oid)?;
                }
                rule.check(&groups)?;
                rule.check_among_brakes(&mut brake_names)
            })
        });
        let tests = test.into_iter().map(|test| {
            checked(text, test, |test| {
                test.check()?;
                make_absolute(&mut test.meter, base_oid)?;
                make_absolute(&mut test.calling, base_oid)
            })
        });
        let policy = Self {
            rules: rules.collect::<Result<_, _>>()?,
            tests: tests.collect::<Result<_, _>>()?,
            multicasts: multicast::parse_all(text, multicast, &groups, base_oid)?.into(),
            groups,
            brakes,
            observe,
            ..Self::default()
        };
        Ok(policy.with_observation())
    }

    /// What an operator should know before relying on this policy. `listeners` are the hub's.
    pub fn warnings(&self, listeners: &[Name]) -> Vec<String> {
        if let Some(enforced) = &self.enforced {
            return [self.observation_warnings(), enforced.warnings(listeners)].concat();
        }
        let mut warnings = Vec::new();
        if self.rules.len() == self.brakes.len() {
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
            let risks = risks_to_commands(rule, &place).into_iter();
            warnings.extend(risks.map(|risk| format!("rule {number}: {risk}")));
            if rule
                .listener
                .as_ref()
                .is_some_and(|name| !listeners.contains(name))
            {
                warnings.push(format!("rule {number}: this hub has no {place}"));
            }
        }
        warnings.extend(self.tunnel_warnings());
        warnings.extend(self.brake_warnings(listeners));
        warnings.extend(self.hidden_rules());
        warnings
    }

    fn hidden_rules(&self) -> impl Iterator<Item = String> {
        self.rules.iter().enumerate().filter_map(|(index, rule)| {
            let hiding = |rule: &Rule| {
                let mut earlier = self.rules[..index].iter().zip(1..);
                earlier.find(|(earlier, _)| {
                    !earlier.is_brake() && !rule.is_brake() && earlier.hides(rule, &self.groups)
                })
            };
            let encrypted = Rule {
                class: Some(Class::Opaque),
                tables: None,
                ..rule.clone()
            };
            let is_for_encrypted = rule.stops(Exception::Unreadable);
            let warning = match (hiding(rule), hiding(&encrypted)) {
                (Some((earlier, number)), None)
                    if is_for_encrypted && !earlier.stops(Exception::Unreadable) =>
                {
                    format!(
                        "rule {number} matches all that it names, so it is reached only by messages \
                         that cannot be inspected"
                    )
                }
                (Some((_, number)), _) => {
                    format!("it is never reached, since rule {number} matches all that it does")
                }
                (None, Some((earlier, number)))
                    if is_for_encrypted && earlier.action != Action::Deny =>
                {
                    format!("no encrypted message reaches it, since rule {number} allows them")
                }
                _ => return None,
            };
            Some(format!("rule {}: {warning}", index + 1))
        })
    }
}

/// How `rule` lets a command that comes in on `place` run without a signature.
fn risks_to_commands(rule: &Rule, place: &str) -> Vec<String> {
    let (place, proviso) = match rule.keys_in_words() {
        Some(keys) => (
            format!("under {keys} on {place}"),
            "; that is safe only if the meters give that key read-only rights",
        ),
        None => (format!("on {place}"), ""),
    };
    let [control, opaque] =
        [Class::Control, Class::Opaque].map(|class| rule.may_match_to_meter(class));
    let mut risks = Vec::new();
    if rule.action == Action::Deniable && opaque {
        risks.push(format!(
            "an encrypted command {place} would go unsigned{proviso}"
        ));
    }
    if rule.action == Action::Deniable && control {
        risks.push(format!(
            "a command {place} would go unsigned, and a field gateway refuses that unless its \
             own deniable_classes allow it"
        ));
    }
    if rule.sign.is_some_and(|sign| sign < Signing::BeforeDelivery) && (control || opaque) {
        let command = if control {
            "a command"
        } else {
            "an encrypted command"
        };
        risks.push(format!(
            "{command} {place} would run before it is signed{proviso}"
        ));
    }
    risks
}

fn make_absolute(title: &mut Option<ApTitle>, base_oid: &BaseOid) -> Result<(), String> {
    if let Some(title) = title {
        *title = title
            .to_absolute(base_oid)
            .map_err(|error| error.to_string())?;
    }
    Ok(())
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
                "action = 'deny'\nkey_id = 256",
                "line 5: a key id is a number",
            ),
            (
                "action = 'deny'\nkey_id = [1, -1]",
                "line 5: a key id is a number",
            ),
            (
                "action = 'deny'\nkey_id = []",
                "line 3: an empty list of key ids",
            ),
            (
                "action = 'deny'\nclass = 'tunnel'\nkey_id = 1",
                "line 3: a tunnel has no",
            ),
            (
                "action = 'deny'\nclass = 'tunnel'\ncalling = '.2'",
                "line 3: a tunnel has no",
            ),
            (
                "action = 'deny'\ndirection = 'from-meter'\nmeter = '.7'\ncalling = '2.9'",
                "line 3: a meter calls from its own ApTitle",
            ),
            (
                "action = 'deniable'\nsign_answer = false",
                "line 3: only an authenticated message",
            ),
            (
                "action = 'authenticated'\nclass = 'tunnel'\nsign_answer = true",
                "line 3: what a tunnel carries is never signed",
            ),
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

    #[test]
    fn a_rule_that_lets_a_command_run_before_it_is_signed_warns() {
        let late = |rule: &str| {
            let rule = format!("action = 'authenticated'\nsign = 'within-a-minute'\n{rule}");
            parse(&rule).unwrap().warnings(&[])
        };
        assert_eq!(
            late(""),
            ["rule 1: a command on any listener would run before it is signed"]
        );
        assert_eq!(
            late("class = 'opaque'"),
            ["rule 1: an encrypted command on any listener would run before it is signed"]
        );
        assert_eq!(late("class = 'telemetry'"), [""; 0]);
        assert_eq!(late("direction = 'from-meter'"), [""; 0]);
    }

    #[test]
    fn a_deniable_key_warns_that_it_must_be_read_only() {
        let policy = parse("class = 'opaque'\nkey_id = 2\naction = 'deniable'").unwrap();
        assert_eq!(
            policy.warnings(&[]),
            [
                "rule 1: an encrypted command under key 2 on any listener would go unsigned; \
              that is safe only if the meters give that key read-only rights"
            ]
        );
    }

    #[test]
    fn a_rule_that_an_earlier_one_hides_warns() {
        let hides = |first: &str, second: &str| {
            let text = format!(
                "version = 1\ngroups = {{ north = ['a'] }}\n\
                 rule = [{{ action = 'deny', {first} }}, {{ action = 'deny', {second} }}]"
            );
            let policy = Policy::parse(&text, &BaseOid::default()).unwrap();
            policy.hidden_rules().count() == 1
        };
        for (wide, narrow) in [
            ("class = 'control'", "class = 'control', device = 'a'"),
            ("group = 'north'", "device = 'a'"),
            ("meter = '.7'", "meter = '.7.1'"),
            ("calling = '.7'", "calling = '.7.1'"),
            ("key_id = [1, 2]", "key_id = 2"),
            ("class = 'opaque'", "class = 'opaque', key_id = 0"),
            ("tables = [1, 2]", "tables = ['ST2']"),
        ] {
            assert!(hides(wide, narrow), "{wide}");
            assert!(!hides(narrow, wide), "{narrow}");
        }
    }
}
