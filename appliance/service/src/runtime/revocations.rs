//! Stores the revocations that were put in force while the registry could not take them.

use std::slice;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::device::KeyState;

use crate::devices::enrolment::TokenPurpose;
use crate::devices::revoke_keys;
use crate::folder::Revoked;
use crate::node::{Actor, audit_chain};
use crate::prelude::*;

/// For this long, storing a revocation is left to the process that ordered it.
const STORE_DELAY: Duration = Duration::from_secs(2);

/// Stores the revocations that are in force here, and that the registry still lacks.
pub fn store_revocations(node: &mut Node) -> Result<()> {
    let revocations = node.folder.unstored_revocations(STORE_DELAY);
    if revocations.is_empty() {
        return Ok(());
    }
    let stored = node.registry().and_then(|registry| {
        let lacks_any = registry.read(|tables| {
            let lacks = |any, (revoked, _): &_| Ok(any || is_lacking(tables, revoked)?);
            revocations.iter().try_fold(false, lacks)
        })?;
        if !lacks_any {
            return Ok(());
        }
        registry.write_promptly(|tables| {
            let store = |(revoked, actor): &_| store(tables, revoked, actor);
            revocations.iter().try_for_each(store)
        })
    });
    if let Err(error) = stored {
        let restart = match node.folder.write_revocation_notes(&revocations) {
            Ok(()) => "",
            Err(_) => ", and a restart would undo that",
        };
        bail!("a revocation is in force but not stored yet{restart}: {error:#}");
    }
    for (revoked, _) in &revocations {
        node.folder.mark_stored(revoked);
    }
    Ok(())
}

fn is_lacking(tables: &Tables<'_>, revoked: &Revoked) -> Result<bool> {
    Ok(match revoked {
        Revoked::ApiToken(digest) => tables.find_api_token(digest)?.is_some(),
        Revoked::Key(key) => !matches!(tables.find_key(key)?, None | Some((KeyState::Revoked, _))),
    })
}

fn store(tables: &Tables<'_>, revoked: &Revoked, actor: &Actor) -> Result<()> {
    tables.announce();
    match revoked {
        Revoked::Key(key) => revoke_key(tables, key, actor),
        Revoked::ApiToken(digest) => {
            let Some(token) = tables.find_api_token(digest)? else {
                return Ok(());
            };
            tables.delete_api_token(&token.name)?;
            let audited = AuditedAction::admin("api-token.revoke", token.name);
            audit_chain::append(tables, actor, &audited)
        }
    }
}

fn revoke_key(tables: &Tables<'_>, key: &Fingerprint, actor: &Actor) -> Result<()> {
    let name = match tables.find_registered_key(key)? {
        Some((KeyState::Revoked, _) | (_, None)) => return Ok(()),
        Some((_, Some(name))) => name,
        // The device was removed meanwhile. Record the key as revoked, or it could be added again.
        None => {
            if let Some(removed) = tables.public_key(key)? {
                tables.insert_revoked_key(key, &removed.to_der())?;
            }
            return Ok(());
        }
    };
    let audited = AuditedAction::operator("device.revoke", &name)
        .with_detail(revoke_keys(tables, &name)? + "; in force before it could be stored");
    let spare = TokenPurpose::Replace.to_string();
    tables.revoke_tokens_of(slice::from_ref(&name), Some(&spare))?;
    audit_chain::append(tables, actor, &audited)
}
