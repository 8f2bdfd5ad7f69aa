//! A registry that has gone back may trust whom it should not. So until an admin has confirmed it,
//! a hub links with nobody, and no node takes a token or a password.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::changes::Hold;
use amphikey_model::device::KeyState;
use amphikey_model::enrolment::Notice;
use amphikey_model::name::Name;
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::role::UserRole;
use amphikey_store::registry::{Recovery, RotatedKey, Tables};
use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::keys::{add_key, key_in};
use super::{AuditedAction, Folder, Node, PolicyRevision, User, now};

/// For this long after a recovery, a gateway that the hub does not know may have rotated its key.
const AFTERMATH: SignedDuration = SignedDuration::from_hours(90 * 24);
pub(super) const EVERYONE: usize = 1 << 30;

/// What may be out of date.
#[derive(Debug, Serialize)]
pub struct Review {
    /// Those that wait to be confirmed.
    pub recoveries: Vec<Recovery>,
    /// Confirms just those.
    pub code: Option<String>,
    /// They will get links.
    pub devices: Vec<Name>,
    pub api_tokens: Vec<TokenUnderReview>,
    pub users: Vec<User>,
    pub policy: Option<PolicyRevision>,
    /// The fingerprint of the key that backups are sealed to.
    pub recovery_key: Option<String>,
    pub rotated: Vec<RotatedKey>,
}

#[derive(Debug, Serialize)]
pub struct TokenUnderReview {
    pub name: Name,
    pub role: String,
}

pub(super) fn read_hold(tables: &Tables<'_>) -> Result<Option<Hold>> {
    let recoveries = tables.open_recoveries()?;
    let mut details = Vec::from_iter(recoveries.iter().map(|it| it.detail.as_str()));
    details.dedup();
    Ok(recoveries.last().map(|last| Hold {
        cause: last.cause,
        message: details.join(". Also, "),
    }))
}

impl Node {
    pub fn review_recovery(&mut self) -> Result<Review> {
        self.require(UserRole::Admin, "recovery.review", "")?;
        // The hub may not have run since.
        self.notice_rewind()?;
        let recovery_key = self.recovery_key()?.map(|key| key.fingerprint.to_string());
        self.registry()?.read(|tables| {
            let (recoveries, mut devices) = (tables.open_recoveries()?, tables.trusted_devices()?);
            devices.sort();
            let tokens = tables.api_tokens_after("", EVERYONE)?.into_iter();
            let tokens = tokens.map(|token| TokenUnderReview {
                name: token.name,
                role: token.role.to_string(),
            });
            let users = tables.users_after("", EVERYONE)?.into_iter();
            Ok(Review {
                code: code_of(&recoveries)?,
                recoveries,
                devices,
                api_tokens: tokens.collect(),
                users: users.map(User::from).collect(),
                policy: tables.policies_before(i64::MAX, 1)?.pop().map(Into::into),
                recovery_key,
                rotated: tables.rotated_keys()?,
            })
        })
    }

    /// `code` is from the [`Review`], so nobody confirms what they have not been shown.
    pub fn confirm_recovery(&mut self, code: &str) -> Result<()> {
        let audited = AuditedAction::new(UserRole::Admin, "recovery.confirm", "");
        self.change(audited, |tables, audited| {
            let recoveries = tables.open_recoveries()?;
            let as_of = recoveries.iter().map(|recovery| recovery.as_of).min();
            let as_of = as_of.ok_or(Refusal::conflict("nothing waits to be confirmed"))?;
            ensure!(
                code_of(&recoveries)?.is_some_and(|right| right.eq_ignore_ascii_case(code.trim())),
                Refusal::conflict("that is not the code of what waits to be confirmed now")
                    .hint("see `amphikey recovery review`")
            );
            audited.detail = format!("changes after {as_of} were lost");
            tables.confirm_recoveries()
        })
    }

    pub fn hold(&mut self) -> Result<Option<Hold>> {
        self.registry()?.read(read_hold)
    }

    pub(super) fn was_recovered_lately(&mut self) -> bool {
        let recovery = self.registry().and_then(|it| it.read(recent_recovery));
        matches!(recovery, Ok(Some(_)))
    }

    /// Reads what credentials are worth, unless the registry has lost changes that the hub has yet
    /// to make up for.
    pub(super) fn read_credentials<T>(
        &mut self,
        view: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        let mark = self.known_mark();
        self.registry()?.read(|tables| {
            ensure!(!tables.has_lost(mark)?, unconfirmed());
            view(tables)
        })
    }

    /// Files the key that a gateway has rotated to in what was lost, for a person to accept.
    /// Returns whose it is, if it was filed.
    pub fn file_notice(&mut self, notice: &Notice) -> Result<Option<Name>> {
        if !self.was_recovered_lately() {
            return Ok(None);
        }
        let lost = self.folder.lost_link_secret();
        let lost = self.folder.read_secret_key(&lost, LinkSecret::from_pem);
        let secrets = Vec::from_iter([self.link_secret()?].into_iter().chain(lost.ok()));
        let former = notice.proved_former_keys(&secrets);
        let (key, origin) = (notice.key.fingerprint(), self.actor.origin.clone());
        let Some(name) = self
            .registry()?
            .read(|tables| sender_of(tables, &key, &former))?
        else {
            return Ok(None);
        };
        let audited = AuditedAction::new(UserRole::Operator, "device.add", &name);
        self.change(audited, |tables, audited| {
            // The gateway's other hub has been quicker.
            ensure!(
                sender_of(tables, &key, &former)?.as_ref() == Some(&name),
                Refusal::unavailable("it has just been filed")
            );
            audited.detail = format!("key {key}; it reports a rotation that this hub has lost");
            add_key(tables, &name, notice.key.clone(), false)?;
            tables.insert_rotated_key(&key, &origin)
        })?;
        Ok(Some(name))
    }

    /// The latest change that a hub knows its registry to have had.
    fn known_mark(&self) -> i64 {
        self.stored_mark().max(self.folder.seen_mark())
    }

    /// Writes down how far the registry has got, so that even a hub that is stopped during a rewind
    /// can tell. A mark that is lost stays until that has been noticed.
    pub fn keep_mark(&mut self) -> Result<()> {
        let Some(path) = self.mark_file() else {
            return Ok(());
        };
        let stored = self.stored_mark();
        let (last, is_lost) = (self.registry()?)
            .read(|tables| Ok((tables.last_mark()?, tables.has_lost(stored)?)))?;
        if is_lost || last <= stored {
            return Ok(());
        }
        // Several processes may do this at once, so each has a draft of its own.
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(self.folder.path())?;
            writeln!(draft, "{last}")?;
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(super) fn stored_mark(&self) -> i64 {
        let text = self.mark_file().and_then(|it| fs::read_to_string(it).ok());
        text.and_then(|text| text.trim().parse().ok()).unwrap_or(0)
    }

    /// One for each kind of registry, since a migration starts a new history.
    fn mark_file(&self) -> Option<PathBuf> {
        Some(match self.hub().ok()?.database {
            Some(_) => self.folder.database_mark(),
            None => self.folder.path().join("registry.mark"),
        })
    }
}

impl Folder {
    pub(super) fn database_mark(&self) -> PathBuf {
        self.path().join("database.mark")
    }

    /// The link secret of the hub that this one was restored from. It only checks notices.
    pub(super) fn lost_link_secret(&self) -> PathBuf {
        self.path().join("lost-link-secret.pem")
    }
}

/// Fails while the node takes no token and no password.
pub(super) fn require_confirmed(tables: &Tables<'_>) -> Result<()> {
    ensure!(tables.open_recoveries()?.is_empty(), unconfirmed());
    Ok(())
}

/// The last recovery, if gateways may still be out of step because of it.
pub(super) fn recent_recovery(tables: &Tables<'_>) -> Result<Option<Recovery>> {
    let is_recent = |recovery: &Recovery| now().duration_since(recovery.began_at) < AFTERMATH;
    Ok(tables.last_recovery()?.filter(is_recent))
}

fn unconfirmed() -> Refusal {
    // Not an outage, through which a monitor's token would still be taken.
    Refusal::new(
        RefusalKind::Unauthenticated,
        "this node has gone back to an earlier state, and takes no token or password until an admin \
         has confirmed that on its command line, with `amphikey recovery review`",
    )
}

fn code_of(recoveries: &[Recovery]) -> Result<Option<String>> {
    let digest = Sha256::digest(serde_json::to_vec(recoveries)?);
    Ok((!recoveries.is_empty()).then(|| hex::encode(&digest[..4])))
}

/// The device that has had one of the `former` keys, if `key` is one to file. A device that was
/// revoked gets no new key this way, and a key that waits is not pushed aside.
fn sender_of(
    tables: &Tables<'_>,
    key: &Fingerprint,
    former: &[Fingerprint],
) -> Result<Option<Name>> {
    if tables.find_key(key)?.is_some() || tables.was_reported(key)? {
        return Ok(None);
    }
    for former in former {
        let Some((state, Some(name))) = tables.find_registered_key(former)? else {
            continue;
        };
        let keys = tables.keys_of(&name)?;
        let is_newest = keys
            .last()
            .is_some_and(|it| it.key.fingerprint() == *former);
        let was_in_force = match state {
            KeyState::Verified | KeyState::Next => true,
            // A hub that ran through a rewind has retired it again.
            KeyState::Retired => is_newest,
            KeyState::Pending | KeyState::Revoked => false,
        };
        return Ok((was_in_force && key_in(&keys, KeyState::Pending).is_none()).then_some(name));
    }
    Ok(None)
}
