//! Detects a registry that has lost changes, through a restore or a database rewind.
//!
//! Every change leaves a *mark* in the registry, and a hub also keeps the latest mark in a file. If
//! the registry lacks that mark, it has gone back in time.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use amphikey_model::changes::Hold;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_store::registry::{Recovery, Tables};
use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;

use super::Node;
use crate::clock::now;
use crate::folder::cannot;

/// For this long after a recovery, a gateway that the hub does not know may have rotated its key.
const RECOVERY_PERIOD: SignedDuration = SignedDuration::from_hours(90 * 24);

pub(crate) fn read_hold(tables: &Tables<'_>) -> Result<Option<Hold>> {
    let recoveries = tables.open_recoveries()?;
    let mut details = Vec::from_iter(recoveries.iter().map(|it| it.detail.as_str()));
    details.dedup();
    Ok(recoveries.last().map(|last| Hold {
        cause: last.cause,
        message: details.join(". Also, "),
    }))
}

impl Node {
    pub fn hold(&mut self) -> Result<Option<Hold>> {
        self.read(read_hold)
    }

    pub(crate) fn was_recovered_lately(&mut self) -> bool {
        matches!(self.read(recent_recovery), Ok(Some(_)))
    }

    /// Reads credentials. Fails if the registry was rewound and the hub has not repaired it yet.
    pub(crate) fn read_credentials<T>(
        &mut self,
        view: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        let mark = self.known_mark();
        self.read(|tables| {
            ensure!(!tables.has_lost(mark)?, unconfirmed());
            view(tables)
        })
    }

    /// The latest change that a hub knows its registry to have had.
    fn known_mark(&self) -> i64 {
        self.stored_mark().max(self.folder.seen_mark())
    }

    /// Saves the registry's latest mark, so that a rewind is detected even while the hub is
    /// stopped. A mark that the registry has lost is kept until the rewind is handled.
    pub fn save_mark(&mut self) -> Result<()> {
        let Some(path) = self.mark_file() else {
            return Ok(());
        };
        let stored = self.stored_mark();
        let (last, is_lost) =
            self.read(|tables| Ok((tables.last_mark()?, tables.has_lost(stored)?)))?;
        if is_lost || last <= stored {
            return Ok(());
        }
        // Several processes may do this at once, so each uses its own temporary file.
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(self.folder.path())?;
            writeln!(draft, "{last}")?;
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            anyhow::Ok(())
        };
        write().with_context(cannot("write", &path))
    }

    pub(crate) fn stored_mark(&self) -> i64 {
        let text = self.mark_file().and_then(|it| fs::read_to_string(it).ok());
        text.and_then(|text| text.trim().parse().ok()).unwrap_or(0)
    }

    /// One for each kind of registry, since a migration starts a new history.
    fn mark_file(&self) -> Option<PathBuf> {
        Some(match self.hub().ok()?.database {
            Some(_) => self.folder.database_mark(),
            None => self.folder.registry_mark(),
        })
    }
}

/// Fails while a restore or rewind awaits confirmation.
pub(crate) fn require_confirmed(tables: &Tables<'_>) -> Result<()> {
    ensure!(tables.open_recoveries()?.is_empty(), unconfirmed());
    Ok(())
}

/// The last recovery, if gateways may still be out of step because of it.
pub(crate) fn recent_recovery(tables: &Tables<'_>) -> Result<Option<Recovery>> {
    let is_recent = |recovery: &Recovery| now().duration_since(recovery.began_at) < RECOVERY_PERIOD;
    Ok(tables.last_recovery()?.filter(is_recent))
}

fn unconfirmed() -> Refusal {
    // Not `Unavailable`: during an outage, a monitor's cached token is still accepted.
    Refusal::new(
        RefusalKind::Unauthenticated,
        "this node has gone back to an earlier state, and takes no token or password until an admin \
         has confirmed that on its command line, with `amphikey recovery review`",
    )
}
