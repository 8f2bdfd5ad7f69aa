//! Writing and verifying the audit log, which is two hash chains in one sequence.
//!
//! Changes are kept for good. Refusals have a chain of their own, so that old ones can be deleted
//! without breaking the other, and no flood of them can push out a change.

use std::slice;

use amphikey_store::registry::{AuditFilter, AuditRow, Tables};
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Node;
use super::change::AuditedAction;
use crate::actor::Actor;

const KEPT_REFUSALS: i64 = 20_000;
/// The most refusals recorded per window, for each actor or, for strangers, each action. This keeps
/// a flood from pushing out other entries or wearing out an SD card.
const BUDGET: usize = 60;
const WINDOW_MILLIS: u64 = 10 * 60_000;
const MAX_NAME_LEN: usize = 160;
pub(crate) const MAX_DETAIL_LEN: usize = 600;
const VERIFY_BATCH: u32 = 1000;
/// The `previous` hash of a chain's first entry.
pub(crate) const GENESIS: [u8; 32] = [0; 32];

#[derive(Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct AuditVerdict {
    /// The first sign of tampering. Null means that the log is intact.
    pub fault: Option<String>,
    /// How many entries were found good, of what was done and of what was refused.
    pub changes: u64,
    pub refusals: u64,
    /// The hash of the last good change. Kept elsewhere, it later proves that none up to it was
    /// rewritten.
    pub head: String,
}

impl Node {
    /// Records that a caller without credentials was turned away, within a budget.
    pub fn try_record_refusal(
        &mut self,
        origin: &str,
        action: &'static str,
        subject: &str,
        reason: &str,
    ) -> Result<()> {
        let stranger = Actor::anonymous(origin.into());
        self.store_refusal(&stranger, &AuditedAction::viewer(action, subject), reason)
    }

    /// The refusal stands even if it cannot be recorded.
    pub(crate) fn audit_refusal(&mut self, audited: &AuditedAction, reason: &str) {
        if let Err(error) = self.store_refusal(&self.actor.clone(), audited, reason) {
            tracing::debug!("a refusal is missing from the audit log: {error:#}");
        }
    }

    fn store_refusal(
        &mut self,
        actor: &Actor,
        audited: &AuditedAction,
        reason: &str,
    ) -> Result<()> {
        let reason = match self.read(|tables| room_for(tables, actor, audited.action))? {
            0 => return Ok(()),
            1 => &format!("{reason} (there are many, and the next may go unrecorded)"),
            _ => reason,
        };
        self.write(|tables| append_all(tables, actor, slice::from_ref(audited), Some(reason)))
    }
}

fn room_for(tables: &Tables<'_>, actor: &Actor, action: &str) -> Result<usize> {
    let filter = AuditFilter {
        actor: Some(&actor.name),
        action: actor.role.is_none().then_some(action),
        refused: Some(true),
        ..AuditFilter::default()
    };
    // Compare in both directions, so that a clock set back does not suppress entries for long.
    let now = Timestamp::now().as_millisecond();
    let is_recent = |row: &&AuditRow| row.at.abs_diff(now) < WINDOW_MILLIS;
    let latest = tables.audit_rows(&filter, BUDGET)?;
    Ok(BUDGET - latest.iter().filter(is_recent).count())
}

pub(crate) fn append(tables: &Tables<'_>, actor: &Actor, audited: &AuditedAction) -> Result<()> {
    append_all(tables, actor, slice::from_ref(audited), None)
}

pub(crate) fn append_all(
    tables: &Tables<'_>,
    actor: &Actor,
    actions: &[AuditedAction],
    refusal: Option<&str>,
) -> Result<()> {
    let refused = refusal.is_some();
    let head = tables.audit_head(refused)?;
    let (mut link, mut previous) =
        head.map_or((0, GENESIS.to_vec()), |head| (head.link, head.hash));
    let (mut sequence, mut rows) = (tables.last_audit_sequence()?, Vec::new());
    for audited in actions {
        (sequence, link) = (sequence.saturating_add(1), link.saturating_add(1));
        let mut row = AuditRow {
            sequence,
            at: Timestamp::now().as_millisecond(),
            actor: one_line(&actor.name, MAX_NAME_LEN),
            origin: one_line(&actor.origin, MAX_NAME_LEN),
            action: audited.action.into(),
            subject: one_line(&audited.subject, MAX_NAME_LEN),
            detail: one_line(refusal.unwrap_or(&audited.detail), MAX_DETAIL_LEN),
            refused,
            link,
            previous,
            hash: Vec::new(),
        };
        row.hash = hash(&row);
        previous = row.hash.clone();
        rows.push(row);
    }
    tables.insert_audit_rows(&rows)?;
    if refused {
        tables.delete_refusals_up_to(link - KEPT_REFUSALS)?;
    }
    Ok(())
}

/// Removes control characters, which could fake an entry on a terminal, and cuts to `limit` bytes.
fn one_line(text: &str, limit: usize) -> String {
    let kept = &text[..text.floor_char_boundary(limit)];
    let mut line = kept.replace(amphikey_model::name::is_unsafe_to_print, " ");
    if kept.len() < text.len() {
        line.push('…');
    }
    line
}

fn hash(row: &AuditRow) -> Vec<u8> {
    let mut hash = Sha256::new_with_prefix(b"AmphiKey1 audit");
    hash.update(&row.previous);
    for number in [row.sequence, row.at, row.refused.into(), row.link] {
        hash.update(number.to_be_bytes());
    }
    for text in [
        &row.actor,
        &row.origin,
        &row.action,
        &row.subject,
        &row.detail,
    ] {
        hash.update((text.len() as u64).to_be_bytes());
        hash.update(text);
    }
    hash.finalize().to_vec()
}

/// One chain, as far as it has been checked.
struct Chain {
    link: i64,
    /// `None` at the start of a chain whose oldest entries were deleted.
    hash: Option<Vec<u8>>,
    count: u64,
}

impl Chain {
    fn after(link: i64) -> Self {
        Self {
            link,
            hash: (link == 0).then(|| GENESIS.to_vec()),
            count: 0,
        }
    }

    fn extend(&mut self, row: AuditRow) -> Result<(), String> {
        let sequence = row.sequence;
        if hash(&row) != row.hash {
            return Err(format!("entry {sequence} was altered"));
        }
        if row.link != self.link + 1 {
            return Err(format!("an entry before {sequence} was removed"));
        }
        if self.hash.as_ref().is_some_and(|hash| *hash != row.previous) {
            return Err(format!("an entry before {sequence} was replaced"));
        }
        (self.link, self.hash, self.count) = (row.link, Some(row.hash), self.count + 1);
        Ok(())
    }
}

pub(crate) fn verify(tables: &Tables<'_>, mut sought: Option<Vec<u8>>) -> Result<AuditVerdict> {
    let refused = tables.audit_head(true)?.map_or(0, |head| head.link);
    let mut changes = Chain::after(0);
    let mut refusals = Chain::after(refused.max(KEPT_REFUSALS) - KEPT_REFUSALS);

    let mut sequence = i64::MIN;
    let fault = 'rows: loop {
        let rows = tables.audit_rows_after(sequence, VERIFY_BATCH)?;
        if rows.is_empty() {
            // Every sequence number belongs to one link of one chain.
            let missing = tables.last_audit_sequence()? - changes.link - refusals.link;
            break match sought {
                _ if missing != 0 => Some("the newest entries of a chain were removed".into()),
                Some(_) => Some("no entry has that head: the log was rewritten, cut short, or restored from before it".into()),
                None => None,
            };
        }
        for row in rows {
            sequence = row.sequence;
            sought.take_if(|sought| *sought == row.hash);
            let chain = if row.refused {
                &mut refusals
            } else {
                &mut changes
            };
            if let Err(fault) = chain.extend(row) {
                break 'rows Some(fault);
            }
        }
    };
    Ok(AuditVerdict {
        fault,
        changes: changes.count,
        refusals: refusals.count,
        head: hex::encode(changes.hash.unwrap_or_default()),
    })
}

#[cfg(test)]
mod tests {
    use amphikey_store::registry::Registry;

    use super::*;

    #[test]
    fn a_flood_of_refusals_drops_only_the_oldest_refusals_and_still_verifies() {
        let folder = tempfile::tempdir().unwrap();
        let mut registry = Registry::create(&folder.path().join("registry.db")).unwrap();
        let (actor, audited) = (Actor::local(), AuditedAction::admin("test", "x"));
        let verdict = registry.write(|tables| {
            append(tables, &actor, &audited)?;
            for _ in 0..KEPT_REFUSALS + 50 {
                append_all(tables, &actor, slice::from_ref(&audited), Some("no"))?;
            }
            let intact = verify(tables, None)?;
            tables.delete_refusals_up_to(51)?;
            Ok((intact, verify(tables, None)?))
        });

        let (intact, cut) = verdict.unwrap();
        assert_eq!(intact.fault, None);
        assert_eq!((intact.changes, intact.refusals), (1, KEPT_REFUSALS as u64));
        assert_eq!(cut.fault.unwrap(), "an entry before 53 was removed");
    }

    #[test]
    fn text_is_one_line_of_bounded_length() {
        assert_eq!(one_line("a\n\x1b[2Jb\u{202e}", 99), "a  [2Jb ");
        assert_eq!(one_line("ééé", 5), "éé…");
    }
}
