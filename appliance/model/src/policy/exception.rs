//! A deny rule also stops messages that might be what it names. Its `except` list turns that off.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Access, Action, Class, Direction, Draft, Policy, Rule};

const PENDING: u16 = 0x1000;

/// A way in which a message may be what a deny rule names, without plainly matching it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = PolicyException)]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Exception {
    /// Its class, table or key cannot be told: ciphertext, a segment or an unknown service.
    Unreadable,
    /// It names the pending copy of a table.
    Pending,
    /// It is a read inside a command.
    Bundled,
    /// For a brake alone: it is cleartext, and does no more than set the clock.
    TimeSync,
}

impl Exception {
    /// Those of a deny rule.
    pub const ALL: [Self; 3] = [Self::Unreadable, Self::Pending, Self::Bundled];

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Unreadable => "what it cannot see into",
            Self::Pending => "pending tables",
            Self::Bundled => "reads inside commands",
            Self::TimeSync => "cleartext time syncs",
        }
    }
}

impl Rule {
    /// Whether this rule denies or brakes, and its conditions leave room for `exception`.
    pub(super) fn admits(&self, exception: Exception) -> bool {
        let is = |class| self.class == Some(class) && self.direction != Some(Direction::FromMeter);
        matches!(self.action, Action::Deny | Action::Brake)
            && match exception {
                Exception::Unreadable => {
                    is(Class::Control)
                        || is(Class::Telemetry)
                        || self.tables.is_some()
                        || self.key_id.is_some()
                }
                Exception::Pending => self.tables.is_some(),
                Exception::Bundled => is(Class::Telemetry),
                Exception::TimeSync => self.is_brake(),
            }
    }

    pub(super) fn stops(&self, exception: Exception) -> bool {
        self.admits(exception) && !self.except.iter().flatten().any(|it| *it == exception)
    }

    /// Whether it matches nothing but what its conditions plainly name.
    pub(super) fn is_literal(&self) -> bool {
        !Exception::ALL
            .into_iter()
            .any(|exception| self.stops(exception))
    }

    /// Writes out `except` for a rule from an assignment or a format 1 policy, where a rule without
    /// it matches only what it names.
    pub fn spelt_out(mut self) -> Self {
        if self.except.is_none() && !self.is_literal() {
            let exceptions = Exception::ALL
                .into_iter()
                .filter(|exception| self.admits(*exception));
            self.except = Some(exceptions.collect());
        }
        self
    }

    pub fn awaits_review(&self) -> bool {
        self.reviewed == Some(false)
    }

    /// Such as `what it cannot see into and pending tables`.
    pub fn exceptions_in_words(&self) -> Option<String> {
        let words = Vec::from_iter(
            self.except
                .iter()
                .flatten()
                .map(|exception| exception.in_words()),
        );
        (!words.is_empty()).then(|| words.join(" and "))
    }

    pub(super) fn matches_key(&self, key_id: Option<u8>, is_hidden: bool, literally: bool) -> bool {
        self.key_id.as_ref().is_none_or(|ids| {
            key_id.is_some_and(|id| ids.contains(&id))
                || (is_hidden && !literally && self.stops(Exception::Unreadable))
        })
    }

    pub(super) fn matches_content(&self, class: Class, access: Access, literally: bool) -> bool {
        let stops = |exception| !literally && self.stops(exception);
        let has_class = self.class.is_none_or(|own| match (own, class, access) {
            _ if own == class => true,
            (Class::Control | Class::Telemetry, Class::Opaque, _)
            | (Class::Telemetry, Class::Control, Access::Unknown) => stops(Exception::Unreadable),
            (Class::Telemetry, Class::Control, Access::Read(_) | Access::DefaultRead) => {
                stops(Exception::Bundled)
            }
            _ => false,
        });
        has_class
            && self.tables.as_ref().is_none_or(|tables| {
                let has = |flag| {
                    let mut numbers = tables.iter().map(|listed| listed.0.0 | flag);
                    access
                        .table()
                        .is_some_and(|table| numbers.any(|it| it == table.0))
                };
                has(0)
                    || (has(PENDING) && stops(Exception::Pending))
                    || (access.hides_table() && stops(Exception::Unreadable))
            })
    }

    /// The numbers of a listed table and of its pending copy.
    pub(super) fn table_numbers(&self) -> impl Iterator<Item = u16> {
        let tables = self.tables.iter().flatten();
        tables.flat_map(|table| [table.0.0, table.0.0 | PENDING])
    }
}

impl Policy {
    /// The text of the alarm, while a migrated rule has not been reviewed.
    pub fn review_due(&self) -> Option<String> {
        let mut due = self.rules.iter().zip(1..).filter(|it| it.0.awaits_review());
        let (first, number) = due.next()?;
        let others = match due.count() {
            0 => String::new(),
            count => format!("; {count} more rule(s) await review"),
        };
        Some(format!(
            "rule {number} of the policy denies {}, but still lets through {}, as it did before \
             the upgrade{others}",
            first.conditions(),
            first.exceptions_in_words().as_deref().unwrap_or("nothing")
        ))
    }

    /// Warns of each new deny rule that also stops encrypted messages, which its author may not
    /// expect.
    pub fn warnings_since(&self, old: &Self) -> Vec<String> {
        let stops_unreadable = |rule: &&Rule| !rule.is_brake() && rule.stops(Exception::Unreadable);
        let known = old.rules.iter().filter(stops_unreadable);
        let known = Vec::from_iter(known.map(Rule::conditions));
        let rules = self.rules.iter().zip(1..);
        rules
            .filter(|(rule, _)| stops_unreadable(rule) && !known.contains(&rule.conditions()))
            .map(|(_, number)| {
                format!(
                    "rule {number}: it also denies what it cannot see into, which may stop \
                     encrypted billing reads; allow those in an earlier rule, by key or listener"
                )
            })
            .collect()
    }
}

/// Upgrades a format 1 policy: each deny rule gets the `except` that keeps its meaning. A text that
/// does not parse is returned unchanged.
pub fn migrated(text: String) -> String {
    let Ok(mut draft) = text.parse::<Draft>() else {
        return text;
    };
    let is_changed = draft.change_rules(|_, rule| {
        let spelt_out = rule.clone().spelt_out();
        (spelt_out != *rule).then_some(Rule {
            reviewed: Some(false),
            ..spelt_out
        })
    });
    match is_changed {
        Ok(true) => draft.to_string(),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use c1222::{BaseOid, TableId};

    use super::*;
    use crate::policy::tests::{policy_of, to_meter};
    use crate::policy::{RuleKeys, Subject};

    #[test]
    fn a_deny_stops_each_exception_unless_it_says_otherwise() {
        use Class::{Control, Opaque, Telemetry};
        let [read, write] = [Access::Read, Access::Write].map(|of| move |id| of(TableId(id)));
        for (rule, class, access, exception) in [
            ("class = 'control'", Opaque, Access::Unknown, "unreadable"),
            ("class = 'telemetry'", Opaque, Access::Unknown, "unreadable"),
            ("tables = [42]", Opaque, Access::Unknown, "unreadable"),
            ("tables = [42]", Control, Access::Unknown, "unreadable"),
            (
                "tables = [42]",
                Telemetry,
                Access::DefaultRead,
                "unreadable",
            ),
            ("tables = [42]", Control, write(0x402a), "unreadable"),
            ("key_id = 3", Opaque, Access::Unknown, "unreadable"),
            ("tables = [42]", Control, write(0x102a), "pending"),
            ("tables = ['MT1']", Telemetry, read(0x1801), "pending"),
            ("class = 'telemetry'", Control, read(23), "bundled"),
        ] {
            let subject = Subject {
                tables: &[access],
                hides_key: class == Opaque,
                ..to_meter(std::slice::from_ref(&class))
            };
            for word in Exception::ALL.map(|exception| exception.to_string()) {
                let policy = policy_of(&format!(
                    "{{ {rule}, action = 'deny', except = ['{word}'] }}, {{ action = 'deniable' }}"
                ));
                for keys in [RuleKeys::All, RuleKeys::Basic] {
                    let passes = policy.decide(&subject, keys).mode.is_some();
                    assert_eq!(passes, word == exception, "{rule} {access:?} {word}");
                }
            }
        }
    }

    #[test]
    fn a_deny_spares_what_is_plainly_something_else_and_a_grant_is_literal() {
        let passes = |rules: &str, class, access| {
            let subject = Subject {
                tables: &[access],
                ..to_meter(std::slice::from_ref(&class))
            };
            policy_of(rules)
                .decide(&subject, RuleKeys::All)
                .mode
                .is_some()
        };
        let deny = "{ tables = [42], action = 'deny' }, { action = 'deniable' }";
        assert!(passes(deny, Class::Control, Access::NoTable));
        for other in [43, 0x82a, 0x202a] {
            assert!(passes(deny, Class::Control, Access::Write(TableId(other))));
        }
        let grant = "{ tables = [42], action = 'deniable' }";
        assert!(!passes(grant, Class::Opaque, Access::Unknown));
        assert!(!passes(
            grant,
            Class::Control,
            Access::Write(TableId(0x102a))
        ));
    }

    #[test]
    fn migration_touches_only_the_rules_whose_meaning_would_change() {
        let kept = "version = 1\n# Ours.\n[[rule]]\ndevice = 'a'\naction = 'deny'\n";
        assert_eq!(migrated(kept.into()), kept);
        assert_eq!(migrated("not TOML".into()), "not TOML");
        let old = format!("{kept}\n# Keys.\n[[rule]]\ntables = [42]\naction = 'deny' # always\n");
        assert_eq!(
            migrated(old.clone()),
            old + "except = [\"unreadable\", \"pending\"]\nreviewed = false\n"
        );
    }

    #[test]
    fn the_largest_policy_of_the_first_format_still_fits() {
        let rule = "{class='telemetry',tables=[1],meter='.1',listener='a',action='deny'},";
        let mut text = format!("version = 1\nrule = [{}]\n#", rule.repeat(1000));
        text += &"x".repeat((1 << 20) - text.len());
        let policy = Policy::parse(&migrated(text), &BaseOid::default()).unwrap();
        assert!(policy.review_due().unwrap().contains("999 more"));
    }
}
