//! A revocation is put in force first and stored afterwards, so that it waits for no disk and for
//! no other change. Whoever has ordered it is told how far it has got.

use amphikey_model::name::Name;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_store::registry::Tables;
use anyhow::{Result, bail};

use super::Node;
use super::change::{AuditedAction, Urgency};
use crate::control;
use crate::control::Question;
use crate::folder::{Bar, Barred};

/// So many fit a question to a node, and one between hubs.
const BARS_AT_ONCE: usize = 500;

/// Who has confirmed a bar.
enum Reach {
    /// The running node, and the other hubs but for these.
    AllBut(Vec<Name>),
    /// The node is not running.
    Nobody,
    Unknown(anyhow::Error),
}

impl Node {
    /// Has every running hub refuse what is `barred`, and then makes the change. It succeeds only
    /// if the revocation is in force and will stay so.
    pub(crate) fn revoke_at_once(
        &mut self,
        audited: AuditedAction,
        barred: &[Barred],
        work: impl Fn(&Tables<'_>, &mut AuditedAction) -> Result<()>,
    ) -> Result<()> {
        let reach = self.bar_everywhere(barred);
        let prompt = AuditedAction {
            urgency: Urgency::Prompt,
            ..audited.clone()
        };
        match self.store(prompt, &work) {
            Ok(()) => {}
            Err(error) if !is_obstacle(&error) => return Err(error),
            Err(error) => {
                let bars = Vec::from_iter(barred.iter().map(|it| (*it, self.actor.clone())));
                let is_noted = self.folder.write_bars(&bars).is_ok();
                let state = reach.describe(is_noted);
                if is_noted && matches!(&reach, Reach::AllBut(hubs) if hubs.is_empty()) {
                    (self.tell)(&format!("{state} ({error:#})"));
                    return Ok(());
                }
                let fail = |error| Refusal::unavailable(format!("{state} ({error:#})"));
                // A web request could not say this while it waited.
                if !self.actor.is_local() {
                    bail!(fail(error));
                }
                self.store(audited.revoking(), &work).map_err(fail)?;
            }
        }
        barred.iter().for_each(|it| self.folder.settle_bar(it));
        match reach {
            Reach::AllBut(hubs) if !hubs.is_empty() => (self.tell)(&format!(
                "the revocation is stored, but {} not confirmed it; see `amphikey cluster status`",
                have(&hubs)
            )),
            Reach::AllBut(_) | Reach::Nobody => {}
            Reach::Unknown(_) => self.require_in_force(Question::FollowRegistry)?,
        }
        Ok(())
    }

    /// Fails unless the running node, if there is one, has caught up.
    pub(super) fn require_in_force(&self, catch_up: Question) -> Result<()> {
        match control::ask::<()>(&self.folder, catch_up) {
            Ok(_) => Ok(()),
            Err(error) => bail!(
                Refusal::unavailable(format!(
                    "the change is stored, but take it as NOT in force yet: {error:#}"
                ))
                .hint("see `amphikey status`, and restart the node if that does not answer")
            ),
        }
    }

    fn bar_everywhere(&self, barred: &[Barred]) -> Reach {
        let mut silent = Vec::new();
        for barred in barred.chunks(BARS_AT_ONCE) {
            let bar = Bar {
                barred: barred.into(),
                actor: self.actor.name.clone(),
                origin: self.actor.origin.clone(),
            };
            match control::ask::<Vec<Name>>(&self.folder, Question::Bar(bar)) {
                Ok(Some(hubs)) => silent.extend(hubs),
                Ok(None) => return Reach::Nobody,
                Err(error) => return Reach::Unknown(error),
            }
        }
        silent.sort();
        silent.dedup();
        Reach::AllBut(silent)
    }
}

impl Reach {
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
            (true, Self::Nobody) => "the node takes it up at its next start",
            (true, _) => "the node will store it as soon as it can",
            (false, Self::AllBut(_)) => {
                "it is on no disk, so a restart would undo it, and no separate tunnel process knows of it"
            }
            (false, _) => "it is not stored, so order it again",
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

/// Whether the request was in order, and the node could not carry it out.
pub(crate) fn is_obstacle(error: &anyhow::Error) -> bool {
    Refusal::within(error).is_none_or(|refusal| refusal.kind == RefusalKind::Unavailable)
}
