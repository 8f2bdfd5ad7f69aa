//! What the policy table says about a device's tunnels.

use amphikey::Mode;

use super::{Action, Class, Policy, Rule};
use crate::name::Name;

impl Policy {
    /// Whether `device` may be an end of a tunnel in `mode`. A denial gives its reason.
    pub fn allow_tunnel(&self, device: &Name, mode: Mode) -> Result<(), &str> {
        let index = self
            .tunnel_rule(Some(device))
            .ok_or("no rule matches; add one with class = \"tunnel\"")?;
        let rule = &self.rules[index];
        rule.allows_tunnel(mode).then_some(()).ok_or(&rule.reason)
    }

    pub(super) fn tunnel_rule(&self, device: Option<&Name>) -> Option<usize> {
        let mut rules = self.rules.iter();
        rules.position(|rule| rule.covers_tunnels() && self.concerns(rule, device))
    }

    /// Warns of rules without a class, which also restrict tunnels to their mode.
    pub(super) fn tunnel_warnings(&self) -> impl Iterator<Item = String> {
        let is_for_tunnels = |rule: &Rule| rule.class == Some(Class::Tunnel);
        let last = self.rules.iter().rposition(is_for_tunnels).unwrap_or(0);
        let earlier = self.rules.iter().take(last).zip(1..);
        earlier
            .filter(|(rule, _)| {
                rule.class.is_none() && rule.covers_tunnels() && rule.action != Action::Deny
            })
            .map(|(_, number)| {
                format!(
                    "rule {number}: it names no class, so it also limits tunnels to its mode, \
                     ahead of the rules for them below"
                )
            })
    }
}

impl Rule {
    pub(super) fn allows_tunnel(&self, mode: Mode) -> bool {
        matches!(
            (self.action, mode),
            (Action::Both, _)
                | (Action::Deniable, Mode::Deniable)
                | (Action::Authenticated, Mode::Authenticated)
        )
    }

    /// A condition that only a message can meet keeps a rule away from tunnels.
    pub(super) fn covers_tunnels(&self) -> bool {
        !self.is_brake()
            && self.class.is_none_or(|class| class == Class::Tunnel)
            && self.meter.is_none()
            && self.calling.is_none()
            && self.key_id.is_none()
            && self.direction.is_none()
            && self.listener.is_none()
            && self.tables.is_none()
    }
}

#[cfg(test)]
mod tests {
    use c1222::BaseOid;

    use super::*;
    use crate::policy::RuleKeys;

    const POLICY: &str = r#"
        version = 1
        groups = { north = ["private"] }
        rule = [
            { meter = ".7", action = "deny" },
            { class = "control", action = "deny" },
            { key_id = 0, action = "deny" },
            { calling = ".2", action = "deny" },
            { device = "barred", action = "deny" },
            { device = "signed", action = "authenticated" },
            { group = "north", class = "tunnel", action = "deniable" },
            { device = "free", class = "tunnel", action = "both" },
        ]"#;

    fn policy() -> Policy {
        Policy::parse(POLICY, &BaseOid::default()).unwrap()
    }

    #[test]
    fn the_first_rule_that_covers_tunnels_decides_at_both_ends() {
        for (device, expected) in [
            ("barred", [false, false]),
            ("signed", [false, true]),
            ("private", [true, false]),
            ("free", [true, true]),
            ("unnamed", [false, false]),
        ] {
            let device = Name::fixed(device);
            for policy in [
                policy(),
                Policy::of_rules(policy().part_of(&device, RuleKeys::All)),
            ] {
                let allowed = [Mode::Deniable, Mode::Authenticated]
                    .map(|mode| policy.allow_tunnel(&device, mode).is_ok());
                assert_eq!(allowed, expected, "{device}");
            }
        }
    }

    #[test]
    fn only_a_classless_rule_that_hides_a_tunnel_rule_warns() {
        let warnings = policy().warnings(&[]);
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        assert!(warnings[0].starts_with("rule 6: it names no class"));
    }
}
