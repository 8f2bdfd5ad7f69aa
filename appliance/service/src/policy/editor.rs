//! The checks on a new policy. Every change goes through them, rollbacks included.

use std::collections::BTreeSet;

use amphikey_model::name::is_unsafe_to_print;
use amphikey_model::policy::{Change, Draft, Policy, TestResult, unified_diff};
use c1222::BaseOid;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::consent::last_valid_policy;
use super::revisions_since;
use crate::brake_ledger;
use crate::prelude::*;

const MAX_NOTE_LEN: usize = 200;
/// A refusal names this many problems, and a preview lists this many unknown devices.
const PROBLEMS_IN_A_REFUSAL: usize = 5;
const MAX_UNKNOWN_DEVICES: usize = 100;
/// How far back an import without a base is checked for what it would undo.
const REVISIONS_GUARDED: usize = 20;

/// What goes with any change of the policy.
#[derive(Debug, Clone, Default, Deserialize, clap::Args, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PolicyEdit {
    /// Refuse if the revision in force is no longer this one, since someone else has made a change
    #[arg(long, value_name = "REVISION")]
    #[param(nullable = false)]
    pub base: Option<i64>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    #[param(nullable = false)]
    pub note: Option<String>,
    /// Confirm a change that lets through what is denied today
    #[arg(long)]
    #[serde(default)]
    pub allow_denied: bool,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = AppliedPolicy)]
pub struct Applied {
    /// The revision that is in force now.
    pub revision: i64,
    /// It is not if the very same text was in force already.
    pub is_new: bool,
    pub changes: Vec<Change>,
    /// What it lets through that was denied.
    pub openings: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct PolicyDiff {
    /// Groups, rules and tests. A text that cannot be read counts as having none.
    pub changes: Vec<Change>,
    /// The same as a unified diff of the text, which shows comments too.
    pub text: String,
}

#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = PolicyPreview)]
pub struct Preview {
    /// The revision in force, which the draft was compared with.
    pub base: i64,
    pub diff: PolicyDiff,
    /// Why it would be refused, failing tests included. With none, it can be applied.
    pub problems: Vec<String>,
    /// What it lets through that is denied today. With any, applying it takes `allow_denied`.
    pub openings: Vec<String>,
    pub warnings: Vec<String>,
    pub tests: Vec<TestResult>,
}

/// What editing needs to know of the node, apart from its registry.
pub struct Editor {
    base_oid: BaseOid,
    listeners: Vec<Name>,
    author: String,
}

pub(crate) fn policy_editor(node: &Node) -> Result<Editor> {
    Ok(Editor {
        base_oid: node.hub()?.base_oid.clone(),
        listeners: node.config.lan.iter().map(|it| it.name.clone()).collect(),
        author: node.actor.name.clone(),
    })
}

impl PolicyEdit {
    /// Returns the note, unless it is blank.
    pub(super) fn check(&self, tables: &Tables<'_>) -> Result<Option<&str>> {
        let note = self.note.as_deref().map(str::trim);
        let note = note.filter(|note| !note.is_empty());
        ensure!(
            note.is_none_or(|note| note.len() <= MAX_NOTE_LEN && !note.contains(is_unsafe_to_print)),
            Refusal::invalid(format!("a note is one line of at most {MAX_NOTE_LEN} bytes")).at("note")
        );
        if let Some(base) = self.base
            && let Some(latest) = tables.policies_before(i64::MAX, 1)?.pop()
            && latest.revision != base
        {
            let since = revisions_since(tables, base)?;
            let others = since.iter().map(|row| row.author.as_str());
            let others = BTreeSet::from_iter(others.filter(|author| *author != latest.author));
            let others = match Vec::from_iter(others).join(", ") {
                names if names.is_empty() => names,
                names => format!(", after changes by {names}"),
            };
            let message = format!(
                "this edit is based on revision {base}, but {} put revision {} in force at {}{others}; \
                 nothing was changed",
                latest.author, latest.revision, latest.applied_at
            );
            bail!(Refusal::conflict(message).at("base").hint(format!(
                "`amphikey policy diff --from {base}` shows what differs"
            )));
        }
        Ok(note)
    }
}

/// A file does not say which revision it was exported from. It counts as outdated if it undoes what
/// others changed since `author`'s last change.
pub(super) fn require_nothing_undone(
    tables: &Tables<'_>,
    draft: &Draft,
    author: &str,
) -> Result<()> {
    let read = |revision| -> Result<Option<Draft>> {
        Ok(tables
            .policy(revision)?
            .and_then(|(_, text)| text.parse().ok()))
    };
    let rows = tables.policies_before(i64::MAX, REVISIONS_GUARDED)?;
    let mut undone = Vec::new();
    let Some(in_force) = read(None)? else {
        return Ok(());
    };
    for pair in rows.windows(2).take_while(|pair| pair[0].author != author) {
        if let (Some(after), Some(before)) =
            (read(Some(pair[0].revision))?, read(Some(pair[1].revision))?)
            && draft.undoes(&in_force, [&before, &after])
        {
            undone.push(format!(
                "revision {} by {}",
                pair[0].revision, pair[0].author
            ));
        }
    }
    ensure!(
        undone.is_empty(),
        Refusal::conflict(format!(
            "this would undo {}; nothing was changed",
            undone.join(", ")
        ))
        .at("base")
        .hint(format!(
            "export the policy again, or if you mean to undo that, add --base {}",
            rows[0].revision
        ))
    );
    Ok(())
}

impl Editor {
    pub fn preview(&self, tables: &Tables<'_>, text: &str) -> Result<Preview> {
        let (base, old) = tables.policy_since(0)?.unwrap_or_default();
        let mut preview = Preview::default();
        match text.parse::<Draft>() {
            Ok(draft) => {
                preview = self.check(tables, &draft)?;
                preview.diff = PolicyDiff::between(&old, &draft.to_string());
            }
            Err(error) => preview.problems.push(error.to_string()),
        }
        Ok(Preview { base, ..preview })
    }

    /// The caller must have the openings confirmed before it commits.
    pub fn apply(&self, tables: &Tables<'_>, draft: &Draft, note: Option<&str>) -> Result<Applied> {
        let checked = self.check(tables, draft)?;
        let mut problems = checked.problems;
        if let more @ 1.. = problems.len().saturating_sub(PROBLEMS_IN_A_REFUSAL) {
            problems.splice(PROBLEMS_IN_A_REFUSAL.., [format!("and {more} more")]);
        }
        ensure!(
            problems.is_empty(),
            Refusal::invalid(problems.join("; ")).at("toml")
        );

        let (in_force, old) = tables.policy_since(0)?.unwrap_or_default();
        let new = draft.to_string();
        let is_new = new != old;
        brake_ledger::forget_removed(tables, &Policy::parse(&new, &self.base_oid)?)?;
        Ok(Applied {
            revision: if is_new {
                tables.insert_policy(&new, &self.author, note)?
            } else {
                in_force
            },
            is_new,
            changes: draft.changes_since(&old.parse().unwrap_or_default()),
            openings: checked.openings,
            warnings: checked.warnings,
        })
    }

    /// Leaves `base` and `diff` empty.
    fn check(&self, tables: &Tables<'_>, draft: &Draft) -> Result<Preview> {
        let mut found = Preview::default();
        for (name, place) in draft.named_devices() {
            if found.problems.len() < MAX_UNKNOWN_DEVICES && !tables.has_device(name)? {
                found
                    .problems
                    .push(format!("there is no device {name:?}, which {place} names"));
            }
        }
        match Policy::parse(&draft.to_string(), &self.base_oid) {
            Ok(policy) => {
                (found.warnings, found.tests) =
                    (policy.warnings(&self.listeners), policy.run_tests());
                if let Some(old) = last_valid_policy(tables, &self.base_oid)? {
                    found.openings = policy.newly_allowed_since(&old);
                    found.warnings.extend(policy.warnings_since(&old));
                    let loosened = policy.brakes_loosened_since(&old);
                    (found.problems).extend(brake_ledger::obstacles(tables, &loosened)?);
                    (found.openings).extend(loosened.into_iter().map(|(_, how)| how));
                }
                (found.warnings).extend(brake_ledger::lack_of_operators(tables, &policy)?);
                let failed = found.tests.iter().filter(|test| !test.passed);
                found.problems.extend(failed.map(TestResult::to_string));
            }
            Err(error) => found.problems.insert(0, error.to_string()),
        }
        Ok(found)
    }
}

impl PolicyDiff {
    pub(super) fn between(old: &str, new: &str) -> Self {
        let [before, after] = [old, new].map(|text| text.parse::<Draft>().unwrap_or_default());
        Self {
            changes: after.changes_since(&before),
            text: unified_diff(old, new),
        }
    }
}
