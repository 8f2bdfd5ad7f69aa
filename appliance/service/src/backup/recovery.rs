//! Reviewing and confirming a restore or a rewind. The registry may then trust revoked keys, so
//! until an admin confirms it, a hub accepts no link, and no node accepts a token or password.

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::device::KeyState;
use amphikey_model::enrolment::Notice;
use amphikey_store::registry::{Recovery, RotatedKey};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::recovery_key;
use crate::access::users::User;
use crate::devices::add_key;
use crate::lookup::{NO_LIMIT, key_in};
use crate::policy::PolicyRevision;
use crate::prelude::*;
use crate::runtime::check_for_rewind;

/// What an admin must check before confirming a recovery.
#[derive(Debug, Serialize)]
pub struct Review {
    /// The restores and rewinds that await confirmation.
    pub recoveries: Vec<Recovery>,
    /// The code that confirms exactly these.
    pub code: Option<String>,
    /// The devices that the hub will trust.
    pub devices: Vec<Name>,
    /// The managed tunnels that it will open.
    pub tunnels: Vec<Name>,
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

pub fn review(node: &mut Node) -> Result<Review> {
    node.require(UserRole::Admin, "recovery.review", "")?;
    // The hub may not have run since the rewind.
    check_for_rewind(node)?;
    let recovery_key = recovery_key(node)?.map(|key| key.fingerprint.to_string());
    node.read(|tables| {
        let (recoveries, mut devices) = (tables.open_recoveries()?, tables.trusted_devices()?);
        devices.sort();
        let tokens = tables.api_tokens_after("", NO_LIMIT)?.into_iter();
        let tokens = tokens.map(|token| TokenUnderReview {
            name: token.name,
            role: token.role.to_string(),
        });
        let users = tables.users_after("", NO_LIMIT)?.into_iter();
        let tunnels = tables.tunnels_after("", NO_LIMIT)?.into_iter();
        Ok(Review {
            code: code_of(&recoveries)?,
            recoveries,
            devices,
            tunnels: tunnels.map(|tunnel| tunnel.name).collect(),
            api_tokens: tokens.collect(),
            users: users.map(User::from).collect(),
            policy: tables.policies_before(i64::MAX, 1)?.pop().map(Into::into),
            recovery_key,
            rotated: tables.rotated_keys()?,
        })
    })
}

/// `code` is from the [`Review`], so nobody confirms what they have not been shown.
pub fn confirm(node: &mut Node, code: &str) -> Result<()> {
    let audited = AuditedAction::admin("recovery.confirm", "");
    node.change(audited, |tables, audited| {
        let recoveries = tables.open_recoveries()?;
        let as_of = recoveries.iter().map(|recovery| recovery.as_of).min();
        let as_of = as_of.ok_or(Refusal::conflict("nothing waits to be confirmed"))?;
        ensure!(
            code_of(&recoveries)?.is_some_and(|right| right.eq_ignore_ascii_case(code.trim())),
            Refusal::conflict("that is not the code of the current review")
                .hint("see `amphikey recovery review`")
        );
        audited.detail = format!("changes after {as_of} were lost");
        tables.confirm_recoveries()
    })
}

/// Records, for an admin to accept, a key from a rotation that the hub has lost. Returns the
/// device's name if it was recorded.
pub fn file_notice(node: &mut Node, notice: &Notice) -> Result<Option<Name>> {
    if !node.was_recovered_lately() {
        return Ok(None);
    }
    let lost = node.folder.lost_link_secret();
    let lost = node.folder.read_secret_key(&lost, LinkSecret::from_pem);
    let secrets = Vec::from_iter([node.link_secret()?].into_iter().chain(lost.ok()));
    let former = notice.proved_former_keys(&secrets);
    let (key, origin) = (notice.key.fingerprint(), node.actor.origin.clone());
    let Some(name) = node.read(|tables| sender_of(tables, &key, &former))? else {
        return Ok(None);
    };
    let audited = AuditedAction::operator("device.add", &name);
    node.change(audited, |tables, audited| {
        // The gateway's other hub may have recorded it meanwhile.
        ensure!(
            sender_of(tables, &key, &former)?.as_ref() == Some(&name),
            Refusal::unavailable("another hub has just recorded this key")
        );
        audited.detail = format!("key {key}; it reports a rotation that this hub has lost");
        add_key(tables, &name, notice.key.clone(), false)?;
        tables.insert_rotated_key(&key, &origin)
    })?;
    Ok(Some(name))
}

fn code_of(recoveries: &[Recovery]) -> Result<Option<String>> {
    let digest = Sha256::digest(serde_json::to_vec(recoveries)?);
    Ok((!recoveries.is_empty()).then(|| hex::encode(&digest[..4])))
}

/// The device that owned one of the `former` keys, if `key` should be recorded for it. A revoked
/// device gets no new key this way, and a pending key is not replaced.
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
            // A hub that was running during the rewind has retired the key again.
            KeyState::Retired => is_newest,
            KeyState::Pending | KeyState::Revoked => false,
        };
        return Ok((was_in_force && key_in(&keys, KeyState::Pending).is_none()).then_some(name));
    }
    Ok(None)
}
