//! The policy and its history. Every revision is kept, and the highest is in force.

mod consent;
pub mod drafts;
mod editor;
mod explain;
mod forecast;
pub mod groups;
pub mod multicasts;
mod observation;
mod report;
mod review;

use amphikey_model::policy::{Draft, Policy, Rule};
use amphikey_model::toml_file::LineError;
use amphikey_store::registry::PolicyRow;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

pub use self::consent::ALLOW_DENIED;
pub(crate) use self::consent::{
    check_removal, last_valid_policy, openings_of_moves, require_consent,
};
pub(crate) use self::editor::policy_editor;
use self::editor::require_nothing_undone;
pub use self::editor::{Applied, PolicyDiff, PolicyEdit, Preview};
pub use self::explain::{MAX_UPLOADED_CAPTURE, check_upload, explain, explain_apdu, rehearse};
pub use self::observation::{enforce, observe, store_observations};
pub use self::report::{ObservationReport, ObservedMessages, report};
pub use self::review::{RuleReview, review};
use crate::prelude::*;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct PolicyRevision {
    pub revision: i64,
    #[schema(value_type = String, format = DateTime)]
    pub applied_at: Timestamp,
    /// As the audit log has it.
    pub author: String,
    pub note: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StoredPolicy {
    #[serde(flatten)]
    pub about: PolicyRevision,
    /// The text as it was applied, comments and all.
    pub toml: String,
    /// Why the text cannot be used. While such a revision is in force, every message is denied.
    pub damage: Option<String>,
}

/// That revision, or else the one in force. A damaged one comes back too.
pub fn show(node: &mut Node, revision: Option<i64>) -> Result<StoredPolicy> {
    let base_oid = node.hub()?.base_oid.clone();
    let (row, toml) = node.view(UserRole::Viewer, "policy.show", |tables| {
        stored(tables, revision)
    })?;
    Ok(StoredPolicy {
        about: row.into(),
        damage: Policy::parse(&toml, &base_oid)
            .err()
            .map(|error| error.to_string()),
        toml,
    })
}

/// The policy in force, as data.
pub fn draft(node: &mut Node) -> Result<Draft> {
    node.hub()?;
    node.view(UserRole::Viewer, "policy.show", draft_in_force)
}

/// On a hub, the text in force. On a field gateway, its own part.
pub fn export(node: &mut Node) -> Result<String> {
    if node.is_hub() {
        return Ok(show(node, None)?.toml);
    }

    #[derive(Serialize)]
    struct File {
        version: u32,
        rule: Vec<Rule>,
    }
    node.require(UserRole::Viewer, "policy.show", "")?;
    let own = node.assignment_head()?.ok_or_else(|| {
        Refusal::not_found("the hub has not sent a policy yet").hint("see `amphikey status`")
    })?;

    Ok(toml::to_string(&File {
        version: 1,
        rule: own.rules.into_iter().map(Rule::spelt_out).collect(),
    })?)
}

/// The newest first.
pub fn history(node: &mut Node, paging: &Paging) -> Result<Page<PolicyRevision>> {
    node.hub()?;
    let rows = node.view(UserRole::Viewer, "policy.history", |tables| {
        tables.policies_before(paging.after()?.unwrap_or(i64::MAX), paging.rows()?)
    })?;
    Ok(paging.page(rows, |item: &PolicyRevision| item.revision.to_string()))
}

/// Those that came after `base`, the oldest first.
pub fn history_since(node: &mut Node, base: i64) -> Result<Vec<PolicyRevision>> {
    let rows = node.view(UserRole::Viewer, "policy.history", |tables| {
        revisions_since(tables, base)
    })?;
    Ok(rows.into_iter().map(PolicyRevision::from).collect())
}

/// What revision `to` changed, since `from` or else since the one before it.
pub fn diff(node: &mut Node, from: Option<i64>, to: Option<i64>) -> Result<PolicyDiff> {
    node.hub()?;
    node.view(UserRole::Viewer, "policy.show", |tables| {
        let (row, new) = stored(tables, to)?;
        let previous = tables.policies_before(row.revision, 1)?.pop();
        let old = match from.or(previous.map(|row| row.revision)) {
            Some(from) => stored(tables, Some(from))?.1,
            None => String::new(),
        };
        Ok(PolicyDiff::between(&old, &new))
    })
}

/// What applying `text` would do. Its problems are part of the preview, and not an error.
pub fn preview(node: &mut Node, text: &str) -> Result<Preview> {
    let editor = policy_editor(node)?;
    node.view(UserRole::Viewer, "policy.check", |tables| {
        editor.preview(tables, text)
    })
}

/// Puts `text` in force, if it is sound and its tests pass.
pub fn apply(node: &mut Node, text: &str, edit: &PolicyEdit) -> Result<Applied> {
    let author = node.actor.name.clone();
    edit_policy(node, "policy.apply", edit, |tables| {
        let draft = text.parse().map_err(flawed)?;
        if edit.base.is_none() {
            require_nothing_undone(tables, &draft, &author)?;
        }
        Ok((draft, None))
    })
}

/// Puts an earlier revision's text in force, as a new revision. It is checked like any other.
pub fn roll_back(node: &mut Node, revision: i64, edit: &PolicyEdit) -> Result<Applied> {
    edit_policy(node, "policy.rollback", edit, |tables| {
        let draft = stored(tables, Some(revision))?.1.parse().map_err(flawed)?;
        Ok((draft, Some(format!("back to revision {revision}"))))
    })
    .with_context(|| format!("revision {revision} was not put in force"))
}

/// `make` gives the new policy, and a note for it unless the operator has one.
fn edit_policy(
    node: &mut Node,
    action: &'static str,
    edit: &PolicyEdit,
    make: impl FnOnce(&Tables<'_>) -> Result<(Draft, Option<String>)>,
) -> Result<Applied> {
    let editor = policy_editor(node)?;
    let audited = AuditedAction::operator(action, "policy");
    node.change(audited, |tables, audited| {
        let note = edit.check(tables)?;
        let (draft, usual_note) = make(tables)?;
        let applied = editor.apply(tables, &draft, note.or(usual_note.as_deref()))?;
        let consent = require_consent(&applied.openings, edit.allow_denied)?;
        let changes = applied.changes.iter().map(|change| format!("; {change}"));
        audited.detail = format!(
            "revision {}{}{consent}",
            applied.revision,
            changes.collect::<String>()
        );
        Ok(applied)
    })
}

fn stored(tables: &Tables<'_>, revision: Option<i64>) -> Result<(PolicyRow, String)> {
    let missing = || match revision {
        Some(revision) => Refusal::not_found(format!("the policy has no revision {revision}"))
            .at("revision")
            .hint("see `amphikey policy history`"),
        None => Refusal::not_found("there is no policy")
            .hint("import one with `amphikey policy import`"),
    };
    Ok(tables.policy(revision)?.ok_or_else(missing)?)
}

/// The oldest first.
fn revisions_since(tables: &Tables<'_>, base: i64) -> Result<Vec<PolicyRow>> {
    let latest = tables.policies_before(i64::MAX, 1)?.pop();
    let count = latest.map_or(0, |row| row.revision.saturating_sub(base.max(0)));
    let mut rows = tables.policies_before(i64::MAX, usize::try_from(count).unwrap_or(0))?;
    rows.retain(|row| row.revision > base);
    rows.reverse();
    Ok(rows)
}

pub(crate) fn draft_in_force(tables: &Tables<'_>) -> Result<Draft> {
    Ok(stored(tables, None)?.1.parse().map_err(damaged)?)
}

/// `None` if the policy is damaged, which must not block the management of devices.
pub(crate) fn readable_policy(tables: &Tables<'_>) -> Result<Option<Draft>> {
    Ok(tables.policy(None)?.and_then(|(_, text)| text.parse().ok()))
}

fn flawed(error: LineError) -> Refusal {
    Refusal::invalid(error.to_string()).at("toml")
}

fn damaged(error: LineError) -> Refusal {
    Refusal::conflict(format!(
        "the policy in force is damaged ({error}); replace it or roll it back first"
    ))
    .hint("see `amphikey policy history`")
}

impl From<PolicyRow> for PolicyRevision {
    fn from(row: PolicyRow) -> Self {
        Self {
            revision: row.revision,
            applied_at: row.applied_at,
            author: row.author,
            note: row.note,
        }
    }
}
