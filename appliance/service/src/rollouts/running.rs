//! What a running hub loads and stores for its rollouts.
//!
//! Each decision is stored before it is carried out, and only on top of the revision that it was
//! made from. So neither another hub nor an operator's pause is ever overruled.

use amphikey_model::rollout::{Planner, Rollout, RolloutState};
use amphikey_store::registry::RolloutRow;
use jiff::Timestamp;

use super::RolloutSummary;
use crate::node::audit_chain;
use crate::prelude::*;

/// A rollout as one hub has it in memory.
pub struct Loaded {
    pub planner: Planner,
    id: i64,
    revision: i64,
    stored: Rollout,
}

/// The open rollouts, and the time by the database's clock, which all hubs share.
pub fn open(node: &mut Node) -> Result<(Vec<RolloutRow>, Timestamp)> {
    node.read(|tables| Ok((tables.open_rollouts()?, tables.now()?)))
}

/// Makes this hub the only one to act on a rollout for so many seconds, unless another is. With 0,
/// it lets go.
pub fn hold(node: &mut Node, id: i64, hub: &str, seconds: i64) -> Result<bool> {
    node.write(|tables| {
        let now = tables.now()?.as_second();
        let is_free =
            (tables.rollout(id)?).is_some_and(|it| it.holder == hub || it.held_until <= now);
        if is_free {
            tables.hold_rollout(id, hub, now + seconds)?;
        }
        Ok(is_free)
    })
}

/// Those of these devices that have a key in force.
pub fn trusted(node: &mut Node, devices: &[Name]) -> Result<Vec<Name>> {
    node.read(|tables| tables.trusted_among(devices))
}

impl Loaded {
    pub fn read(node: &mut Node, id: i64) -> Result<Self> {
        node.read(|tables| {
            let row = super::find(tables, id)?;
            Ok(Self {
                planner: Planner::load(row.rollout.clone(), tables.members_of(id)?, tables.now()?)?,
                id,
                revision: row.revision,
                stored: row.rollout,
            })
        })
    }

    /// Whether nobody else has changed it. The pause after a rewind may reuse a revision.
    pub fn is_current(&self, row: &RolloutRow) -> bool {
        (row.id, row.revision, row.rollout.state) == (self.id, self.revision, self.stored.state)
    }

    /// Stores and audits what the planner has decided. Returns false, and stores nothing, if someone
    /// else has changed the rollout.
    pub fn store(&mut self, node: &mut Node) -> Result<bool> {
        let (changed, rollout) = (self.planner.take_changes(), self.planner.rollout());
        if changed.is_empty() && *rollout == self.stored {
            return Ok(true);
        }
        let (actor, audited) = (node.actor.clone(), self.milestone());
        let revision = node.write(|tables| {
            if !tables
                .rollout(self.id)?
                .is_some_and(|row| self.is_current(&row))
            {
                return Ok(None);
            }
            if let Some(audited) = &audited {
                audit_chain::append(tables, &actor, audited)?;
            }
            tables.put_rollout(self.id, rollout, &changed).map(Some)
        })?;
        if let Some(revision) = revision {
            (self.revision, self.stored) = (revision, rollout.clone());
            if let Some(AuditedAction { action, detail, .. }) = audited {
                tracing::info!("{action} {}: {detail}", self.id);
            }
        }
        Ok(revision.is_some())
    }

    fn milestone(&self) -> Option<AuditedAction> {
        let rollout = self.planner.rollout();
        let progress = RolloutSummary::of(self.id, rollout).progress();
        let (action, detail) = match Some(rollout.state).filter(|it| *it != self.stored.state) {
            Some(RolloutState::Stopped) => ("rollout.stop", rollout.cause.clone()?),
            Some(RolloutState::Finished | RolloutState::Incomplete) => ("rollout.finish", progress),
            _ if rollout.stage != self.stored.stage => (
                "rollout.stage",
                format!("stage {}, with {progress}", rollout.stage + 1),
            ),
            _ => return None,
        };
        Some(AuditedAction::operator(action, self.id).with_detail(detail))
    }
}
