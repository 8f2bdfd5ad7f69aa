//! What differs between two policies, rule by rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use serde::Serialize;
use similar::{DiffTag, TextDiff};
use utoipa::ToSchema;

use super::{Draft, Multicast, Rule, Test};
use crate::name::Name;

/// After this, a diff is still correct, but no longer the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// One difference between two policies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = PolicyChange)]
pub struct Change {
    pub kind: ChangeKind,
    pub part: Part,
    /// The number of a rule, as it is afterwards unless it is removed, or the name of a group or test.
    pub name: String,
    /// What it was, in words. For a group, the devices that leave; for a move, the old number.
    pub before: Option<String>,
    /// What it becomes, in words. For a group, the devices that join.
    pub after: Option<String>,
}

/// What happened to a rule, group or test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = PolicyChangeKind)]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
    Moved,
}

/// Which part of a policy has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = PolicyPart)]
pub enum Part {
    Group,
    Multicast,
    Rule,
    Test,
    /// Whether the policy as a whole is observed.
    Policy,
}

impl Draft {
    /// Comments and layout do not count.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut changes = Vec::from_iter(observation_change(old, self));
        changes.extend(group_changes(old, self));
        changes.extend(multicast_changes(old.multicasts(), self.multicasts()));
        changes.extend(rule_changes(old.rules(), self.rules()));
        changes.extend(test_changes(old.tests(), self.tests()));
        changes
    }

    /// Whether replacing `in_force` with this draft would undo part of the change from `before` to
    /// `after`.
    pub fn undoes(&self, in_force: &Self, [before, after]: [&Self; 2]) -> bool {
        let [new, now, was, became] = [self, in_force, before, after].map(Self::facts);
        let is_taken_back = |fact: &String| {
            now.contains(fact) == became.contains(fact) && new.contains(fact) == was.contains(fact)
        };
        let shared_order = |draft: &Self| {
            let rules = draft.rules().iter().map(Rule::to_string);
            Vec::from_iter(rules.filter(|rule| {
                [&new, &now, &was, &became]
                    .iter()
                    .all(|it| it.contains(rule))
            }))
        };
        let [new_order, order_now, old_order, their_order] =
            [self, in_force, before, after].map(shared_order);
        was.symmetric_difference(&became).any(is_taken_back)
            || (new_order == old_order && old_order != their_order && new_order != order_now)
    }

    /// Each rule, test and membership in words.
    fn facts(&self) -> BTreeSet<String> {
        let groups = self.groups().iter().flat_map(|(group, members)| {
            let members = members
                .iter()
                .map(move |name| format!("{group:?} {name:?}"));
            members.chain([format!("{group:?}")])
        });
        let tests = self.tests().iter().map(Test::to_string);
        let rules = self.rules().iter().map(Rule::to_string);
        let whole = [observation_in_words(self)];
        let multicasts = self.multicasts().iter().flat_map(|it| {
            let members = it.members().map(move |member| format!("{it} {member}"));
            members.chain([it.to_string()])
        });
        rules
            .chain(tests)
            .chain(groups)
            .chain(multicasts)
            .chain(whole)
            .collect()
    }
}

/// In the format of `diff -u`, without file names.
pub fn unified_diff(old: &str, new: &str) -> String {
    let mut config = TextDiff::configure();
    let diff = config.timeout(DIFF_TIMEOUT).diff_lines(old, new);
    diff.unified_diff().to_string()
}

impl ChangeKind {
    fn between<T>(old: Option<T>, new: Option<T>) -> Self {
        match (old, new) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

fn observation_in_words(draft: &Draft) -> String {
    match draft.is_observed() {
        true => "only observed".into(),
        false => "enforced".into(),
    }
}

fn observation_change(old: &Draft, new: &Draft) -> Option<Change> {
    (old.is_observed() != new.is_observed()).then(|| Change {
        kind: ChangeKind::Changed,
        part: Part::Policy,
        name: "observe".into(),
        before: Some(observation_in_words(old)),
        after: Some(observation_in_words(new)),
    })
}

fn group_changes(old: &Draft, new: &Draft) -> Vec<Change> {
    let names: BTreeSet<_> = old.groups().keys().chain(new.groups().keys()).collect();
    let change = |name: &Name| {
        let (old, new) = (old.groups().get(name), new.groups().get(name));
        (old != new).then(|| Change {
            kind: ChangeKind::between(old, new),
            part: Part::Group,
            name: name.to_string(),
            before: members_only_of(old, new),
            after: members_only_of(new, old),
        })
    };
    names.into_iter().filter_map(change).collect()
}

fn multicast_changes(old: &[Multicast], new: &[Multicast]) -> Vec<Change> {
    let [old, new] = [old, new].map(|all| {
        let members = |it: &Multicast| (it.ap_title.clone(), BTreeSet::from_iter(it.members()));
        BTreeMap::from_iter(all.iter().map(members))
    });
    let only_of = |one: Option<&BTreeSet<String>>, other: Option<&BTreeSet<String>>| {
        let is_only = |member: &&String| other.is_none_or(|it| !it.contains(*member));
        let only = Vec::from_iter(one?.iter().filter(is_only).map(String::as_str));
        (!only.is_empty()).then(|| only.join(", "))
    };
    let titles: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changes = titles.into_iter().filter_map(|title| {
        let (old, new) = (old.get(title), new.get(title));
        (old != new).then(|| Change {
            kind: ChangeKind::between(old, new),
            part: Part::Multicast,
            name: title.to_string(),
            before: only_of(old, new),
            after: only_of(new, old),
        })
    });
    changes.collect()
}

fn members_only_of(one: Option<&BTreeSet<Name>>, other: Option<&BTreeSet<Name>>) -> Option<String> {
    let only = one?
        .iter()
        .filter(|name| other.is_none_or(|other| !other.contains(name)));
    let names: Vec<_> = only.map(|name| format!("{name:?}")).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

/// Rules have no identity. Of those that did not stay in order, equal ones have moved, and ones
/// with the same conditions or the same reason have changed.
fn rule_changes(old: &[Rule], new: &[Rule]) -> Vec<Change> {
    let words = |rules: &[Rule]| rules.iter().map(Rule::to_string).collect::<Vec<_>>();
    let (old_words, new_words) = (words(old), words(new));
    let (mut gone, mut come) = (Vec::new(), Vec::new());
    let [old_lines, new_lines] =
        [&old_words, &new_words].map(|words| Vec::from_iter(words.iter().map(String::as_str)));
    let mut config = TextDiff::configure();
    config.timeout(DIFF_TIMEOUT);
    for step in config.diff_slices(&old_lines, &new_lines).ops() {
        if step.tag() != DiffTag::Equal {
            gone.extend(step.old_range());
            come.extend(step.new_range().map(|to| (None, to)));
        }
    }

    for likeness in [Rule::to_string, Rule::conditions, |rule: &Rule| {
        rule.reason.clone()
    }] {
        let old_keys: Vec<_> = old.iter().map(likeness).collect();
        for (from, to) in come.iter_mut().filter(|(from, _)| from.is_none()) {
            let key = likeness(&new[*to]);
            let alike = gone
                .iter()
                .position(|from| !key.is_empty() && old_keys[*from] == key);
            *from = alike.map(|position| gone.remove(position));
        }
    }

    let change = |kind, index: usize, before, after| Change {
        kind,
        part: Part::Rule,
        name: (index + 1).to_string(),
        before,
        after,
    };
    let removed = gone.iter().map(|from| {
        let before = Some(old_words[*from].clone());
        change(ChangeKind::Removed, *from, before, None)
    });
    let others = come.into_iter().map(|(from, to)| {
        let (kind, before) = match from {
            None => (ChangeKind::Added, None),
            Some(from) if old[from] == new[to] => (ChangeKind::Moved, Some((from + 1).to_string())),
            Some(from) if from == to => (ChangeKind::Changed, Some(old_words[from].clone())),
            Some(from) => (
                ChangeKind::Changed,
                Some(format!("rule {}, {}", from + 1, old_words[from])),
            ),
        };
        change(kind, to, before, Some(new_words[to].clone()))
    });
    removed.chain(others).collect()
}

fn test_changes(old: &[Test], new: &[Test]) -> Vec<Change> {
    let mut gone: Vec<_> = old.iter().filter(|test| !new.contains(test)).collect();
    let change = |name: &str, old: Option<&Test>, new: Option<&Test>| Change {
        kind: ChangeKind::between(old, new),
        part: Part::Test,
        name: name.into(),
        before: old.map(Test::to_string),
        after: new.map(Test::to_string),
    };
    let mut changes = Vec::new();
    for test in new.iter().filter(|test| !old.contains(test)) {
        let namesake = gone.iter().position(|old| old.name == test.name);
        let old = namesake.map(|index| gone.remove(index));
        changes.push(change(&test.name, old, Some(test)));
    }
    changes.extend(gone.iter().map(|test| change(&test.name, Some(test), None)));
    changes
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = self.kind;
        let (name, before, after) = (&self.name, &self.before, &self.after);
        match self.part {
            Part::Policy => write!(f, "the policy as a whole {verb}")?,
            Part::Rule => write!(f, "rule {name} {verb}")?,
            Part::Test => write!(f, "test {name:?} {verb}")?,
            Part::Group | Part::Multicast => {
                match self.part {
                    Part::Group => write!(f, "group {name:?} {verb}")?,
                    _ => write!(f, "multicast {name} {verb}")?,
                }
                if let Some(names) = after {
                    write!(f, ", gains {names}")?;
                }
                return before.iter().try_for_each(|it| write!(f, ", loses {it}"));
            }
        }
        match (self.kind, before, after) {
            (ChangeKind::Moved, Some(from), Some(rule)) => write!(f, " from place {from}: {rule}"),
            (_, Some(before), Some(after)) => write!(f, ": {after}; it was {before}"),
            _ => before
                .iter()
                .chain(after)
                .try_for_each(|words| write!(f, ": {words}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_change_is_told_apart() {
        let old = "version = 1
            groups = { north = ['a', 'b'], south = [] }
            test = [{ name = 'x', class = 'opaque', expect = 'deny' }]
            rule = [
                { device = 'a', action = 'deny' },
                { device = 'b', action = 'deny' },
                { device = 'c', action = 'deny' },
                { device = 'd', action = 'deny' },
                { class = 'opaque', action = 'deny' },
            ]";
        let new = "version = 1 # a comment is no change
            groups = { north = ['b', 'c'] }
            test = [{ name = 'x', class = 'opaque', expect = 'deniable' }]
            rule = [
                { device = 'b', action = 'deny' },
                { device = 'c', action = 'deny' },
                { device = 'a', action = 'deny' },
                { tables = [7], action = 'deny' },
                { class = 'opaque', action = 'deniable' },
            ]";
        let [old, new] = [old, new].map(|text| text.parse::<Draft>().unwrap());
        let changes: Vec<_> = new
            .changes_since(&old)
            .iter()
            .map(Change::to_string)
            .collect();
        assert_eq!(
            changes,
            [
                r#"group "north" changed, gains "c", loses "a""#,
                r#"group "south" removed"#,
                r#"rule 4 removed: device "d": deny"#,
                r#"rule 3 moved from place 1: device "a": deny"#,
                "rule 4 added: table ST7: deny",
                "rule 5 changed: opaque: deniable; it was opaque: deny",
                r#"test "x" changed: opaque expects deniable; it was opaque expects deny"#,
            ]
        );
        assert_eq!(new.changes_since(&new), []);
    }

    #[test]
    fn a_diff_has_three_lines_of_context_and_marks_an_unfinished_line() {
        let diff = unified_diff("a\nb\nc\nd\ne\n", "a\nb\nc\nd\nE");
        let expected = "@@ -2,4 +2,4 @@\n b\n c\n d\n-e\n+E\n\\ No newline at end of file\n";
        assert_eq!(diff, expected);
        assert_eq!(unified_diff("a\n", "a\n"), "");
        assert_eq!(unified_diff("", ""), "");
    }

    #[test]
    fn a_change_of_key_caller_or_answer_shows() {
        let [old, new] = [
            "key_id = 2",
            "key_id = [2, 3], calling = '.2', sign_answer = true",
        ]
        .map(|keys| {
            format!("version = 1\nrule = [{{ action = 'authenticated', reason = 'x', {keys} }}]")
        })
        .map(|text| text.parse::<Draft>().unwrap());
        assert_eq!(
            new.changes_since(&old)[0].to_string(),
            "rule 1 changed: calling .2, key 2 or 3: authenticated, answer signed (\"x\"); \
             it was key 2: authenticated (\"x\")"
        );
    }
}
