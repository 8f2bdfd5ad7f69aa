//! A device's part of the policy, reduced to the rule keys that its release knows.

use super::{Action, Class, Policy, Rule, Signing};
use crate::name::Name;

/// The keys and values of a rule that a device knows. It refuses an assignment with any other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RuleKeys {
    All,
    /// Without `key_id`, `calling`, `except` and `sign = "within-a-minute"`. Each rule is literal,
    /// so it is the hub that stops what a deny cannot see into.
    Basic,
}

impl RuleKeys {
    /// Whether the device knows each condition of `rule`.
    pub(super) fn cover(self, rule: &Rule) -> bool {
        self != Self::Basic || (rule.key_id.is_none() && rule.calling.is_none())
    }

    /// The laxest signing that the device knows and that is no laxer than `signing`.
    pub(super) fn nearest(self, signing: Signing) -> Signing {
        match self {
            Self::All => signing,
            Self::Basic => signing.max(Signing::WithinASecond),
        }
    }
}

impl Policy {
    /// The rules that one device needs. They say nothing about any other.
    pub fn part_of(&self, device: &Name, keys: RuleKeys) -> Vec<Rule> {
        let rules = self.rules.iter();
        let mut part = Vec::new();
        for rule in rules.filter(|rule| keys.cover(rule) && self.concerns(rule, Some(device))) {
            let rule = Rule {
                device: None,
                group: None,
                sign: rule.sign.map(|signing| keys.nearest(signing)),
                // The hub tells the device with each request.
                sign_answer: None,
                // Left out, it makes a rule of an assignment literal.
                except: (keys == RuleKeys::All && !rule.is_literal())
                    .then(|| rule.except.clone().unwrap_or_default()),
                reviewed: None,
                observe: None,
                ..rule.clone()
            };
            // An older device has a laxer default for opaque, so ours is spelt out.
            if rule.action == Action::Authenticated
                && rule.sign.is_none()
                && rule.may_match_to_meter(Class::Opaque)
            {
                part.push(Rule {
                    class: Some(Class::Opaque),
                    sign: Some(Class::Opaque.signing()),
                    ..rule.clone()
                });
                if rule.class.is_some() {
                    continue;
                }
            }
            part.push(rule);
        }
        part
    }
}

#[cfg(test)]
mod tests {
    use amphikey::Mode;

    use super::*;
    use crate::policy::Subject;
    use crate::policy::tests::{policy_of, to_meter};

    fn part(rules: &str, keys: RuleKeys) -> Vec<String> {
        let part = policy_of(rules).part_of(&Name::fixed("a"), keys);
        part.iter().map(Rule::to_string).collect()
    }

    #[test]
    fn a_part_spells_out_the_default_for_opaque_and_leaves_out_sign_answer() {
        let rules = "
            { class = 'opaque', listener = 'x', action = 'authenticated', sign_answer = true },
            { tables = [7], action = 'authenticated' },
            { direction = 'from-meter', action = 'authenticated' },
            { listener = 'y', action = 'authenticated', sign = 'within-a-second' },
            { action = 'authenticated' }";
        let expected = [
            r#"opaque, listener "x": authenticated, signed before delivery ("rule 1")"#,
            r#"table ST7: authenticated ("rule 2")"#,
            r#"from-meter: authenticated ("rule 3")"#,
            r#"listener "y": authenticated, signed within a second ("rule 4")"#,
            r#"opaque: authenticated, signed before delivery ("rule 5")"#,
            r#"everything: authenticated ("rule 5")"#,
        ];
        assert_eq!(part(rules, RuleKeys::All), expected);
        assert_eq!(part(rules, RuleKeys::Basic), expected);
    }

    #[test]
    fn a_basic_part_has_only_what_every_device_knows() {
        let rules = "
            { key_id = 2, action = 'deniable' },
            { calling = '.2', action = 'deny' },
            { action = 'authenticated', sign = 'within-a-minute' }";
        assert_eq!(part(rules, RuleKeys::All).len(), 3);
        assert_eq!(
            part(rules, RuleKeys::Basic),
            [r#"everything: authenticated, signed within a second ("rule 3")"#]
        );
    }

    #[test]
    fn a_rule_that_a_device_lacks_never_makes_a_message_laxer() {
        let (deny, deniable) = ("'deny'", "'deniable'");
        let [minute, second, before] = ["within-a-minute", "within-a-second", "before-delivery"]
            .map(|sign| format!("'authenticated', sign = '{sign}'"));
        let signed = |signing| Ok((Mode::Authenticated, Some(signing)));
        for (full, reduced, expected) in [
            (deny, deniable, Err(("rule 1", false))),
            (deny, deny, Err(("rule 1", false))),
            (deniable, deny, Err(("rule 1", true))),
            (&*before, deniable, Err(("rule 1", true))),
            (deniable, deniable, Ok((Mode::Deniable, None))),
            (deniable, &*minute, signed(Signing::WithinASecond)),
            (deniable, &*before, signed(Signing::BeforeDelivery)),
            (&*minute, &*minute, signed(Signing::WithinASecond)),
            (&*before, &*second, signed(Signing::BeforeDelivery)),
            (&*second, &*before, signed(Signing::BeforeDelivery)),
        ] {
            let policy = policy_of(&format!(
                "{{ key_id = 2, action = {full} }}, {{ action = {reduced} }}"
            ));
            let subject = Subject {
                key_id: Some(2),
                ..to_meter(&[Class::Opaque])
            };
            let decision = policy.decide(&subject, RuleKeys::Basic);
            let result = decision
                .mode
                .map(|mode| {
                    (
                        mode,
                        (mode == Mode::Authenticated).then_some(decision.signing),
                    )
                })
                .ok_or((decision.reason, decision.needs_upgrade));
            assert_eq!(result, expected, "{full}, then {reduced}");
        }
    }
}
