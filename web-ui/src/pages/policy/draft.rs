//! A user's draft of the policy.
//!
//! A draft remembers the revision that it began from, and is applied only on top of that one.

use amphikey_model::policy::Draft;
use amphikey_model::refusal::Refusal;
use amphikey_service::policy;
use amphikey_service::policy::drafts;
use amphikey_service::policy::drafts::StoredDraft;
use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::handler::Context;

/// The user's draft, or else the policy that a draft would begin from.
pub struct WorkingCopy {
    pub stored: StoredDraft,
    pub is_draft: bool,
    /// The revision in force.
    pub in_force: i64,
    /// Identifies the base revision and the text. Each form sends it back.
    pub stamp: String,
}

impl WorkingCopy {
    pub fn load(cx: &mut Context<'_>) -> Result<Self> {
        let policy = policy::show(cx.node, None)?;
        let (in_force, user) = (policy.about.revision, cx.user_name().to_owned());
        let draft = match cx.frame.is_operator() {
            true => drafts::load(cx.node, &user)?,
            false => None,
        };
        let is_draft = draft.is_some();
        let stored = draft.unwrap_or(StoredDraft {
            base: in_force,
            text: policy.toml,
        });
        Ok(Self {
            stamp: stamp_of(&stored),
            stored,
            is_draft,
            in_force,
        })
    }

    /// The copy that the posted form was rendered from. Forms name rules by number, so an edit is
    /// refused if the draft has changed since.
    pub fn as_posted(cx: &mut Context<'_>) -> Result<Self> {
        let (mut copy, posted) = (Self::load(cx)?, cx.text("stamp"));
        let base = posted.split('-').next().and_then(|base| base.parse().ok());
        if let Some(base) = base.filter(|_| !copy.is_draft) {
            let text = policy::show(cx.node, Some(base))?.toml;
            copy.stored = StoredDraft { base, text };
            copy.stamp = stamp_of(&copy.stored);
        }
        ensure!(copy.stamp == posted, StoredDraft::outdated());
        Ok(copy)
    }

    pub fn parse(&self) -> Result<Draft> {
        let advice = "this policy cannot be read, so fix it as text or roll back";
        let damaged = |error| Refusal::conflict(format!("{advice}: {error}"));
        Ok(self.stored.text.parse().map_err(damaged)?)
    }

    /// Stores `text` as the draft. If it equals the base revision, the draft is deleted.
    pub fn save(self, cx: &mut Context<'_>, text: String) -> Result<()> {
        let base = self.stored.base;
        let differs = policy::show(cx.node, Some(base))?.toml != text;
        self.replace(cx, differs.then_some(&StoredDraft { base, text }))
    }

    pub fn discard(self, cx: &mut Context<'_>) -> Result<()> {
        self.replace(cx, None)
    }

    fn replace(&self, cx: &mut Context<'_>, new: Option<&StoredDraft>) -> Result<()> {
        let user = cx.user_name().to_owned();
        let old = self.is_draft.then_some(&self.stored);
        drafts::replace(cx.node, &user, old, new)
    }
}

fn stamp_of(draft: &StoredDraft) -> String {
    format!("{}-{}", draft.base, digest(&draft.text))
}

pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}
