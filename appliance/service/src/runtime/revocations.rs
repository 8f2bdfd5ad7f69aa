//! Stores the revocations that were put in force while the registry could not take them.

use std::slice;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::device::KeyState;
use amphikey_store::registry::Tables;
use anyhow::{Result, bail};

use crate::devices::enrolment::TokenPurpose;
use crate::devices::revoke_keys;
use crate::folder::Barred;
use crate::node::{Actor, AuditedAction, Node, audit_chain};

/// For this long, storing a revocation is left to whoever has ordered it.
const HEAD_START: Duration = Duration::from_secs(2);

/// Stores the revocations that are in force here, and that the registry still lacks.
pub fn store_revocations(node: &mut Node) -> Result<()> {
    let bars = node.folder.unstored_bars(HEAD_START);
    if bars.is_empty() {
        return Ok(());
    }
    let stored = node.registry().and_then(|registry| {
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
        let restart = match node.folder.write_bars(&bars) {
            Ok(()) => "",
            Err(_) => ", and a restart would undo that",
        };
        bail!("a revocation is in force but not stored yet{restart}: {error:#}");
    }
    for (barred, _) in &bars {
        node.folder.settle_bar(barred);
    }
    Ok(())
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
                Some(AuditedAction::admin("api-token.revoke", token.name))
            }
            None => None,
        },
    };
    tables.announce();
    audited.map_or(Ok(()), |audited| {
        audit_chain::append(tables, actor, &audited)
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
    let audited = AuditedAction::operator("device.revoke", &name)
        .with_detail(revoke_keys(tables, &name)? + "; in force before it could be stored");
    let spare = TokenPurpose::Replace.to_string();
    tables.revoke_tokens_of(slice::from_ref(&name), Some(&spare))?;
    Ok(Some(audited))
}
