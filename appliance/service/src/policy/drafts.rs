//! Each user's draft of the policy. It is kept until they apply or discard it.

use crate::node::Urgency;
use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredDraft {
    /// The revision that it began from.
    pub base: i64,
    pub text: String,
}

impl StoredDraft {
    pub fn outdated() -> Refusal {
        Refusal::conflict(
            "your draft has changed since this page was opened, or is gone; open the policy again",
        )
    }
}

pub fn load(node: &mut Node, user: &str) -> Result<Option<StoredDraft>> {
    let draft = node.view(UserRole::Operator, "policy.draft", |tables| {
        tables.policy_draft(user)
    })?;
    Ok(draft.map(|(base, text)| StoredDraft { base, text }))
}

/// Replaces `old`, unless it has changed meanwhile. A draft is not in force, and so is not audited.
pub fn replace(
    node: &mut Node,
    user: &str,
    old: Option<&StoredDraft>,
    new: Option<&StoredDraft>,
) -> Result<()> {
    node.require(UserRole::Operator, "policy.draft", "")?;
    node.write_unless_migrated(Urgency::Usual, |tables| {
        let stored = tables.policy_draft(user)?;
        let stored = stored.map(|(base, text)| StoredDraft { base, text });
        ensure!(stored.as_ref() == old, StoredDraft::outdated());
        tables.set_policy_draft(user, new.map(|new| (new.base, new.text.as_str())))
    })
}
