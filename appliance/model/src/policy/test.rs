//! The tests inside a policy, which must pass before it is put in force.

use std::fmt;

use c1222::ApTitle;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rule::{answer_in_words, is_one_line};
use super::{Action, Class, Direction, Message, Outcome, Policy, Rule, Signing, Table};
use crate::as_text;
use crate::name::Name;
use crate::toml_file::one_or_more;

/// A [`Message`], and what must become of it. It depends on nothing outside its policy, so a meter
/// does not imply its device.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    pub device: Option<Name>,
    #[serde(default, with = "as_text::Optional")]
    pub meter: Option<ApTitle>,
    #[serde(default, with = "as_text::Optional")]
    pub calling: Option<ApTitle>,
    pub key_id: Option<u8>,
    pub direction: Option<Direction>,
    pub listener: Option<Name>,
    pub class: Class,
    #[serde(default)]
    pub tables: Vec<Table>,
    /// Any of these passes.
    #[serde(deserialize_with = "one_or_more")]
    pub expect: Vec<Action>,
    /// When the message must be signed, if it is authenticated.
    pub sign: Option<Signing>,
    /// Whether its answer must be signed, if it is authenticated.
    pub sign_answer: Option<bool>,
    /// It must hold today, and not only once the observed rules are enforced.
    #[serde(default)]
    pub enforced: bool,
}

/// The result of one [`Test`].
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct TestResult {
    pub name: String,
    pub passed: bool,
    /// What the test expects, in words.
    pub expected: String,
    /// With all rules enforced, unless the test fails for what happens meanwhile.
    pub outcome: Outcome,
    /// The message meets what the test expects only once an observed rule is enforced.
    pub is_only_observed: bool,
}

impl Test {
    pub(super) fn check(&self) -> Result<(), String> {
        let flaw = if self.name.is_empty() || !is_one_line(&self.name) {
            Some("a test's name is one line of at most 200 bytes")
        } else if self.expect.is_empty() {
            Some("a test that expects nothing can never pass")
        } else if self.expect.contains(&Action::Brake) {
            Some("a brake decides on no message, so a test cannot expect it")
        } else {
            self.message().flaw()
        };
        flaw.map_or(Ok(()), |flaw| Err(flaw.into()))
    }

    fn message(&self) -> Message {
        Message {
            device: self.device.clone(),
            meter: self.meter.clone(),
            calling: self.calling.clone(),
            key_id: self.key_id,
            direction: self.direction,
            listener: self.listener.clone(),
            class: self.class,
            tables: self.tables.clone(),
        }
    }

    /// Such as `authenticated or deny`.
    pub fn expected(&self) -> String {
        let sign = self.sign.map(|sign| format!("signed {}", sign.in_words()));
        let answer = self.sign_answer.map(answer_in_words);
        let signing = Vec::from_iter(sign.as_deref().into_iter().chain(answer)).join(", ");
        let words = |action: &Action| match action {
            Action::Authenticated if !signing.is_empty() => format!("{action} ({signing})"),
            _ => action.to_string(),
        };
        let actions = Vec::from_iter(self.expect.iter().map(words)).join(" or ");
        match self.enforced {
            true => format!("{actions}, enforced"),
            false => actions,
        }
    }

    fn accepts(&self, outcome: &Outcome) -> bool {
        self.expect.contains(&outcome.action)
            && self.sign.zip(outcome.sign).is_none_or(|(a, b)| a == b)
            && (self.sign_answer.zip(outcome.sign_answer)).is_none_or(|(a, b)| a == b)
    }
}

impl Policy {
    pub fn run_tests(&self) -> Vec<TestResult> {
        let run = |test: &Test| {
            let explanation = self.explain(&test.message());
            let today = explanation.outcome;
            let enforced = explanation.if_enforced.unwrap_or(today);
            let is_only_observed = test.accepts(&enforced) && !test.accepts(&today);
            // Observing must not leave unsigned what a test wants signed.
            let loses_proof = is_only_observed
                && test.expect.contains(&Action::Authenticated)
                && today.action != Action::Deny;
            let fails_today = loses_proof || (test.enforced && is_only_observed);
            TestResult {
                name: test.name.clone(),
                passed: test.accepts(&enforced) && !fails_today,
                expected: test.expected(),
                outcome: if fails_today { today } else { enforced },
                is_only_observed,
            }
        };
        self.tests.iter().map(run).collect()
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let as_rule = Rule {
            device: self.device.clone(),
            meter: self.meter.clone(),
            direction: self.direction,
            listener: self.listener.clone(),
            class: Some(self.class),
            tables: Some(self.tables.clone()).filter(|tables| !tables.is_empty()),
            calling: self.calling.clone(),
            key_id: self.key_id.map(|id| vec![id]),
            ..Rule::for_everything(Action::Deny)
        };
        write!(f, "{} expects {}", as_rule.conditions(), self.expected())
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, expected, outcome) = (&self.name, &self.expected, self.outcome);
        if self.passed {
            write!(f, "the test {name:?} passes")
        } else {
            write!(
                f,
                "the test {name:?} fails: it expects {expected}, but gets {outcome}"
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use c1222::BaseOid;

    use super::*;
    use crate::policy::DEFAULT_POLICY;

    fn run(test: &str) -> Result<bool, String> {
        let text = format!(
            "version = 1
            groups = {{ north = ['a'] }}
            rule = [
                {{ group = 'north', action = 'deny' }},
                {{ meter = '.7', action = 'deniable' }},
                {{ calling = '.2', key_id = [0, 3], action = 'deniable' }},
                {{ calling = '.8', action = 'authenticated' }},
                {{ class = 'control', action = 'authenticated' }},
                {{ class = 'tunnel', action = 'both' }},
            ]
            test = [{{ name = 'it', {test} }}]"
        );
        let policy = Policy::parse(&text, &BaseOid::default()).map_err(|error| error.message)?;
        Ok(policy.run_tests()[0].passed)
    }

    #[test]
    fn a_test_passes_only_on_what_it_expects() {
        for (test, passes) in [
            ("class = 'control', expect = 'authenticated'", true),
            ("class = 'control', expect = ['deniable', 'deny']", false),
            (
                "class = 'control', expect = 'authenticated', sign = 'within-a-second'",
                false,
            ),
            ("class = 'control', device = 'a', expect = 'deny'", true),
            (
                "class = 'control', meter = '.7.1', expect = 'deniable'",
                true,
            ),
            ("class = 'telemetry', expect = 'deny'", true),
            (
                "class = 'opaque', calling = '.2.1', key_id = 3, expect = 'deniable'",
                true,
            ),
            (
                "class = 'opaque', calling = '.21', key_id = 3, expect = 'deniable'",
                false,
            ),
            (
                "class = 'opaque', calling = '.2', key_id = 1, expect = 'deniable'",
                false,
            ),
            (
                "class = 'opaque', calling = '.2', expect = 'deniable'",
                false,
            ),
            ("class = 'opaque', key_id = 3, expect = 'deniable'", false),
            ("class = 'telemetry', meter = '.8', expect = 'deny'", true),
            (
                "class = 'telemetry', meter = '.8', direction = 'from-meter', expect = 'deny'",
                false,
            ),
            (
                "class = 'control', expect = 'authenticated', sign_answer = true",
                true,
            ),
            (
                "class = 'control', expect = 'authenticated', sign_answer = false",
                false,
            ),
            ("class = 'tunnel', expect = 'both'", true),
            ("class = 'tunnel', device = 'a', expect = 'both'", false),
        ] {
            assert_eq!(run(test), Ok(passes), "{test}");
        }
    }

    #[test]
    fn a_test_of_an_impossible_message_is_a_mistake() {
        for (test, expected) in [
            (
                "class = 'opaque', tables = [7], expect = 'deny'",
                "cannot be seen",
            ),
            ("class = 'control', expect = []", "expects nothing"),
            (
                "class = 'control', expect = 'allow'",
                "unknown variant `allow`",
            ),
        ] {
            assert!(run(test).unwrap_err().contains(expected), "{test}");
        }
    }

    #[test]
    fn the_default_policy_passes_its_own_tests() {
        let policy = Policy::parse(DEFAULT_POLICY, &BaseOid::default()).unwrap();
        let passed: Vec<_> = policy.run_tests().iter().map(|test| test.passed).collect();
        assert_eq!(passed, [true, true]);
    }
}
