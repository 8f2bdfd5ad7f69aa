//! A revocation is put in force first and stored afterwards, so that it waits for no disk and for
//! no other change. Whoever has ordered it is told how far it has got.

use std::slice;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::device::KeyState;
use amphikey_model::name::Name;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::UserRole;
use amphikey_store::registry::Tables;
use anyhow::{Result, bail};

use super::bars::{Bar, Barred};
use super::{Actor, AuditedAction, Node, TokenPurpose, Urgency, audit, devices};
use crate::control;
use crate::control::Question;

/// So many fit a question to a node, and one between hubs.
const BARS_AT_ONCE: usize = 500;
/// For this long, storing a revocation is left to whoever has ordered it.
const HEAD_START: Duration = Duration::from_secs(2);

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
    pub(super) fn revoke_at_once(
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

    /// The keys that revoking these devices bars. If the registry cannot say, a running hub can.
    pub(super) fn keys_to_bar(&mut self, names: &[Name]) -> Result<Vec<Barred>> {
        let read = |tables: &Tables<'_>| {
            let mut keys = Vec::new();
            for name in names {
                devices::require_device(tables, name)?;
                let rows = tables.key_rows(name)?.into_iter();
                let live = rows.filter(|key| !key.state.is_final());
                keys.extend(live.map(|key| key.fingerprint));
            }
            Ok(keys)
        };
        let error = match self.registry().and_then(|registry| registry.read(read)) {
            Ok(keys) => return Ok(keys.into_iter().map(Barred::Key).collect()),
            Err(error) if !is_obstacle(&error) => return Err(error),
            Err(error) => error,
        };
        match control::ask::<Vec<String>>(&self.folder, Question::KeysToBar(names.into())) {
            Ok(Some(keys)) => keys.iter().map(|key| key.parse()).collect(),
            _ => Err(error.context("nothing is revoked")),
        }
    }

    /// Stores the revocations that are in force here, and that the registry still lacks.
    pub fn store_bars(&mut self) -> Result<()> {
        let bars = self.folder.unstored_bars(HEAD_START);
        if bars.is_empty() {
            return Ok(());
        }
        let stored = self.registry().and_then(|registry| {
            let lacks_any = registry.read(|tables| {
                let lacks = |any, (barred, _): &_| Ok(any || is_lacking(tables, barred)?);
                bars.iter().try_fold(false, lacks)
            })?;
            if !lacks_any {
                return Ok(());
            }
            registry.write_promptly(|tables| {
                let store = |(barred, actor): &_| store(tables, barred, actor);
                bars.iter().try_for_each(store)
            })
        });
        if let Err(error) = stored {
            let restart = match self.folder.write_bars(&bars) {
                Ok(()) => "",
                Err(_) => ", and a restart would undo that",
            };
            bail!("a revocation is in force but not stored yet{restart}: {error:#}");
        }
        for (barred, _) in &bars {
            self.folder.settle_bar(barred);
        }
        Ok(())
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
fn is_obstacle(error: &anyhow::Error) -> bool {
    Refusal::within(error).is_none_or(|refusal| refusal.kind == RefusalKind::Unavailable)
}

fn is_lacking(tables: &Tables<'_>, barred: &Barred) -> Result<bool> {
    Ok(match barred {
        Barred::ApiToken(digest) => tables.find_api_token(digest)?.is_some(),
        Barred::Key(key) => !matches!(tables.find_key(key)?, None | Some((KeyState::Revoked, _))),
    })
}

fn store(tables: &Tables<'_>, barred: &Barred, actor: &Actor) -> Result<()> {
    let audited = match barred {
        Barred::Key(key) => revoke_key(tables, key)?,
        Barred::ApiToken(digest) => match tables.find_api_token(digest)? {
            Some(token) => {
                tables.delete_api_token(&token.name)?;
                Some(AuditedAction::new(
                    UserRole::Admin,
                    "api-token.revoke",
                    token.name,
                ))
            }
            None => None,
        },
    };
    tables.announce();
    audited.map_or(Ok(()), |audited| {
        audit::append(tables, actor, &audited, None)
    })
}

fn revoke_key(tables: &Tables<'_>, key: &Fingerprint) -> Result<Option<AuditedAction>> {
    let name = match tables.find_registered_key(key)? {
        Some((KeyState::Revoked, _) | (_, None)) => return Ok(None),
        Some((_, Some(name))) => name,
        // Its device has been removed meanwhile, which alone would let the key come back.
        None => {
            if let Some(removed) = tables.public_key(key)? {
                tables.insert_revoked_key(key, &removed.to_der())?;
            }
            return Ok(None);
        }
    };
    let mut audited = AuditedAction::new(UserRole::Operator, "device.revoke", &name);
    audited.detail = devices::revoke(tables, &name)? + "; in force before it could be stored";
    let spare = TokenPurpose::Replace.to_string();
    tables.revoke_tokens_of(slice::from_ref(&name), Some(&spare))?;
    Ok(Some(audited))
}
