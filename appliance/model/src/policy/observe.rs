//! Observe mode: rules that only report what they would do.
//!
//! An observed rule is set aside, so a message travels as it would without it, and no device is sent
//! it. In a policy that is observed as a whole, each deny is set aside, and the default rules stand in
//! where no other matches. The hub alone keeps the enforced policy beside that, and compares.

use amphikey::Mode;

use super::{Action, Class, Outcome, Policy, Rule, RuleKeys, Subject};
use crate::name::Name;

const STAND_INS: [(Class, Action); 4] = [
    (Class::Telemetry, Action::Deniable),
    (Class::Control, Action::Authenticated),
    (Class::Opaque, Action::Authenticated),
    (Class::Tunnel, Action::Both),
];

/// What becomes of a message today, and what would if the whole policy were enforced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub today: Outcome,
    /// If it differs, its rule is the observed one that makes it so.
    pub enforced: Outcome,
}

impl Policy {
    /// Completes a policy that was just parsed.
    pub(super) fn with_observation(mut self) -> Self {
        if !self.observe && !self.rules.iter().any(|rule| self.observes(rule)) {
            return self;
        }
        let mut enforced = self.clone();
        enforced.observe = false;
        for rule in &mut enforced.rules {
            rule.observe = None;
        }
        self.enforced = Some(Box::new(enforced));
        if self.observe {
            self.rules.extend(STAND_INS.map(|(class, action)| Rule {
                class: Some(class),
                reason: "no rule matches, and the policy is only observed".into(),
                ..Rule::for_everything(action)
            }));
        }
        self
    }

    /// Whether the policy, or any rule of it, is only observed.
    pub fn is_observing(&self) -> bool {
        self.enforced.is_some()
    }

    /// Whether `rule` must refuse nothing, and only report.
    pub fn observes(&self, rule: &Rule) -> bool {
        rule.observe.unwrap_or(self.observe)
    }

    /// The policy as it would be with nothing observed.
    pub fn as_enforced(&self) -> &Self {
        self.enforced.as_deref().unwrap_or(self)
    }

    /// The operator's own rules with their numbers, as far as they are observed.
    pub fn observed_rules(&self) -> impl Iterator<Item = (usize, &Rule)> {
        let own = self.rules.iter().take(self.as_enforced().rules.len());
        (1..).zip(own).filter(|(_, rule)| self.sets_aside(rule))
    }

    /// Rules are numbered from 1.
    pub fn rule_numbered(&self, number: usize) -> Option<&Rule> {
        self.rules.get(number.checked_sub(1)?)
    }

    /// Whether the policy as a whole is observed.
    pub fn is_observed(&self) -> bool {
        self.observe
    }

    pub(super) fn sets_aside(&self, rule: &Rule) -> bool {
        let refuses = matches!(rule.action, Action::Deny | Action::Brake);
        rule.observe == Some(true) || (self.observes(rule) && refuses)
    }

    pub(super) fn is_stand_in(&self, index: usize) -> bool {
        index >= self.as_enforced().rules.len()
    }

    /// Compares the two for a message whose device knows `keys`.
    pub fn verdict(&self, subject: &Subject<'_>, keys: RuleKeys) -> Verdict {
        let enforced = self.as_enforced();
        let mut verdict = Verdict {
            today: self.outcome(subject, keys),
            enforced: enforced.outcome(subject, keys),
        };
        if !verdict.enforced.is_like(&verdict.today) {
            // With several tables, the strictest rule need not be the one that makes the difference.
            let is_observed = |rule: Option<usize>| match rule {
                Some(index) => self.sets_aside(&self.rules[index]),
                None => self.observe,
            };
            let cause = (enforced.rulings(subject, RuleKeys::All))
                .filter(|ruling| is_observed(ruling.rule))
                .max_by_key(|ruling| (ruling.action, ruling.signing));
            if let Some(cause) = cause {
                verdict.enforced.rule = cause.rule.map(|index| index + 1);
            }
        }
        verdict
    }

    /// As [`decide`](Self::decide) has it, with the rule's number.
    fn outcome(&self, subject: &Subject<'_>, keys: RuleKeys) -> Outcome {
        let outcome = Outcome::of(&self.rule_on(subject, RuleKeys::All));
        if keys == RuleKeys::All {
            return outcome;
        }
        let decision = self.decide(subject, keys);
        let is_signed = decision.mode == Some(Mode::Authenticated);
        Outcome {
            rule: outcome.rule,
            action: match decision.mode {
                Some(Mode::Authenticated) => Action::Authenticated,
                Some(Mode::Deniable) => Action::Deniable,
                None => Action::Deny,
            },
            sign: is_signed.then_some(decision.signing),
            sign_answer: is_signed.then_some(decision.signs_answer),
        }
    }

    /// The number of the observed rule that would deny an encrypted reply for what it may hide.
    pub fn observed_denial_of_hidden(&self, subject: &Subject<'_>) -> Option<usize> {
        let enforced = self.enforced.as_deref()?;
        enforced.denial_of_hidden(subject)?;
        Some(enforced.rule_on(subject, RuleKeys::All).rule? + 1)
    }

    /// For a tunnel that is allowed only while something is observed: the number of the rule that
    /// would refuse it, unless that is for want of any.
    pub fn observed_denial_of_tunnel(&self, device: &Name, mode: Mode) -> Option<Option<usize>> {
        let enforced = self.enforced.as_deref()?;
        let is_waived =
            self.allow_tunnel(device, mode).is_ok() && enforced.allow_tunnel(device, mode).is_err();
        is_waived.then(|| enforced.tunnel_rule(Some(device)).map(|index| index + 1))
    }

    /// The text of the alarm, while anything is observed.
    pub fn observation_notice(&self) -> Option<String> {
        if self.observe {
            let is_kept = |rule: &&Rule| rule.action == Action::Deny && !self.observes(rule);
            return Some(match self.rules.iter().filter(is_kept).count() {
                0 => "the policy is only observed, so all that it would refuse goes through".into(),
                kept => format!(
                    "the policy is only observed, so all that it would refuse goes through, \
                     apart from what {kept} enforced rule(s) deny"
                ),
            });
        }
        let is_deny = |(_, rule): &(usize, &Rule)| rule.action == Action::Deny;
        let first_deny = self.observed_rules().find(is_deny);
        let (number, rule) = first_deny.or_else(|| self.observed_rules().next())?;
        let effect = match rule.action {
            Action::Deny => "what it would deny goes through",
            Action::Brake => "it stops no mass command",
            _ => "it has no effect",
        };
        let others = match self.observed_rules().count() - 1 {
            0 => String::new(),
            count => format!("; {count} more rule(s) are only observed"),
        };
        Some(format!(
            "rule {number} of the policy ({}) is only observed, so {effect}{others}",
            rule.conditions()
        ))
    }

    pub(super) fn observation_warnings(&self) -> Vec<String> {
        let tests = self.run_tests().into_iter();
        let waiting = tests.filter(|test| test.passed && test.is_only_observed);
        let waiting = waiting.map(|test| {
            let name = test.name;
            format!("the test {name:?} holds only once all that is observed is enforced")
        });
        let notice = self.observation_notice();
        notice.into_iter().chain(waiting).collect()
    }
}

#[cfg(test)]
mod tests;
