//! A revocation is put in force first and stored afterwards, so that it waits for no disk and no
//! other change. The caller is told how far it got.

use amphikey_model::name::Name;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_store::registry::Tables;
use anyhow::{Result, bail};

use super::Node;
use super::change::{AuditedAction, Urgency};
use crate::folder::{RevocationOrder, Revoked};

/// This many fit in one message to a node, or between hubs.
const REVOKED_PER_MESSAGE: usize = 500;

/// Which nodes have put a revocation in force.
enum Confirmed {
    /// The running node, and all other hubs except these.
    AllBut(Vec<Name>),
    /// The node is not running.
    Nobody,
    Unknown(anyhow::Error),
}

impl Node {
    /// Puts a revocation in force on every running hub, then stores it with `work`. Succeeds only
    /// if it is in force and will survive a restart.
    pub(crate) fn revoke_at_once(
        &mut self,
        audited: AuditedAction,
        revoked: &[Revoked],
        work: impl Fn(&Tables<'_>, &mut AuditedAction) -> Result<()>,
    ) -> Result<()> {
        let confirmed = self.send_revocation(revoked);
        let prompt = AuditedAction {
            urgency: Urgency::NoWait,
            ..audited.clone()
        };
        match self.store(prompt, &work) {
            Ok(()) => {}
            Err(error) if !is_node_failure(&error) => return Err(error),
            Err(error) => {
                let revocations =
                    Vec::from_iter(revoked.iter().map(|it| (*it, self.actor.clone())));
                let is_noted = self.folder.write_revocation_notes(&revocations).is_ok();
                let state = confirmed.describe(is_noted);
                if is_noted && matches!(&confirmed, Confirmed::AllBut(hubs) if hubs.is_empty()) {
                    (self.notify)(&format!("{state} ({error:#})"));
                    return Ok(());
                }
                let fail = |error| Refusal::unavailable(format!("{state} ({error:#})"));
                // Only the command line can show progress, so a web request fails instead of
                // waiting.
                if !self.actor.is_local() {
                    bail!(fail(error));
                }
                self.store(audited.revoking(), &work).map_err(fail)?;
            }
        }
        revoked.iter().for_each(|it| self.folder.mark_stored(it));
        match confirmed {
            Confirmed::AllBut(hubs) if !hubs.is_empty() => (self.notify)(&format!(
                "the revocation is stored, but {} not confirmed it; see `amphikey cluster status`",
                have(&hubs)
            )),
            Confirmed::AllBut(_) | Confirmed::Nobody => {}
            Confirmed::Unknown(_) => self.require_in_force(false)?,
        }
        Ok(())
    }

    /// Fails unless the running node, if there is one, has caught up.
    pub(super) fn require_in_force(&self, with_keys: bool) -> Result<()> {
        match self.catch_up(with_keys) {
            Ok(()) => Ok(()),
            Err(error) => bail!(
                Refusal::unavailable(format!(
                    "the change is stored, but is NOT in force yet: {error:#}"
                ))
                .hint("see `amphikey status`, and restart the node if that does not answer")
            ),
        }
    }

    fn send_revocation(&self, revoked: &[Revoked]) -> Confirmed {
        let mut silent = Vec::new();
        for revoked in revoked.chunks(REVOKED_PER_MESSAGE) {
            let order = RevocationOrder {
                revoked: revoked.into(),
                actor: self.actor.name.clone(),
                origin: self.actor.origin.clone(),
            };
            match self.live.revoke(order) {
                Ok(Some(hubs)) => silent.extend(hubs),
                Ok(None) => return Confirmed::Nobody,
                Err(error) => return Confirmed::Unknown(error),
            }
        }
        silent.sort();
        silent.dedup();
        Confirmed::AllBut(silent)
    }
}

impl Confirmed {
    fn describe(&self, is_noted: bool) -> String {
        let force = match self {
            Self::AllBut(hubs) if hubs.is_empty() => "is in force".into(),
            Self::AllBut(hubs) => format!(
                "is in force on this hub, but NOT everywhere: {} not confirmed it",
                have(hubs)
            ),
            Self::Nobody => "is NOT in force yet".into(),
            Self::Unknown(error) => format!("is NOT in force yet: {error:#}"),
        };
        let future = match (is_noted, self) {
            (true, Self::Nobody) => "the node will apply it at its next start",
            (true, _) => "the node will store it as soon as it can",
            (false, Self::AllBut(_)) => {
                "it could not be written to disk, so a restart would undo it, and no separate tunnel process knows of it"
            }
            (false, _) => "it is not stored, so revoke again",
        };
        format!("the revocation {force}; {future}")
    }
}

fn have(hubs: &[Name]) -> String {
    match hubs {
        [hub] => format!("hub {hub:?} has"),
        _ => format!("the hubs {hubs:?} have"),
    }
}

/// Whether the error is the node's failure, as opposed to a refusal of the request.
pub(crate) fn is_node_failure(error: &anyhow::Error) -> bool {
    Refusal::within(error).is_none_or(|refusal| refusal.kind == RefusalKind::Unavailable)
}
