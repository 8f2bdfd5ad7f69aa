//! A field gateway's side of a key rotation. Each step can be repeated, and after a crash the hub
//! still accepts the keys on disk.

use amphikey::{Algorithm, Fingerprint, Identity, PublicKey};
use amphikey_model::keys::{Proved, Successor};
use amphikey_model::random;
use amphikey_store::files::write_atomically;

use super::history::{note_handover, replace_link_key};
use crate::prelude::*;

/// Makes the next signing key. Reuses that of an earlier attempt, which the hub may have accepted.
pub fn prepare_successor(node: &mut Node, algorithm: Algorithm) -> Result<Successor> {
    let (current, path) = (node.public_key()?, node.folder.next_identity());
    let earlier = node.folder.read_next_identity();
    let fits = |key: &PublicKey| key.algorithm() == algorithm && *key != current;
    let identity = match earlier.filter(|earlier| fits(earlier.public_key())) {
        Some(earlier) => earlier,
        None => Identity::generate(algorithm, &mut random::system())?,
    };
    node.folder.write_identity(&path, &identity)?;
    let claim = identity.claim_succession(&current.fingerprint(), &mut random::system())?;
    Ok(Successor { identity, claim })
}

/// Stores a key that the hub has announced. `hub.pem` stays until a handshake has proved it.
pub fn note_hub_key(node: &mut Node, key: &PublicKey) -> Result<()> {
    node.write(|tables| tables.note_node_key(key, false))
}

pub fn adopt_keys(node: &mut Node, proved: &Proved) -> Result<()> {
    let current = node.public_key()?;
    if proved.identity != current.fingerprint() && !adopt_successor(node, &proved.identity)? {
        return Ok(());
    }
    let old_hub = node.hub_key()?;
    if proved.hub != old_hub {
        write_atomically(&node.folder.hub_key(), &proved.hub.to_pem())?;
        record_succession(node, "key.hub-rotated", &old_hub, &proved.hub, false)?;
    }
    let old_link_key = node.link_key().ok().flatten();
    if let Some(key) = &proved.link_key
        && Some(key) != old_link_key.as_ref()
    {
        replace_link_key(node, Some(key))?;
        if old_link_key.is_some() {
            tracing::info!("the hub has sent a new link key");
            node.record(AuditedAction::admin("key.link-rotated", ""))?;
        }
    }
    Ok(())
}

/// Puts the next signing key in force. Returns false if `key` is not that key.
fn adopt_successor(node: &mut Node, key: &Fingerprint) -> Result<bool> {
    let folder = node.folder.clone();
    let _lock = folder.lock_identities()?;
    let (old, path) = (node.public_key()?, folder.next_identity());
    let waiting = path.exists().then(|| folder.read_identity(&path));
    let Some(new) = waiting.transpose()?.filter(|new| new.fingerprint() == *key) else {
        return Ok(false);
    };
    note_handover(node, old.fingerprint(), key)?;
    // The link key belongs to the old signing key. With none stored, a restart fetches the new one
    // at once.
    replace_link_key(node, None)?;
    folder.write_identity(&folder.identity(), &new)?;
    folder.destroy(&path)?;
    record_succession(node, "key.rotated", &old, new.public_key(), true)?;
    Ok(true)
}

fn record_succession(
    node: &mut Node,
    action: &'static str,
    old: &PublicKey,
    new: &PublicKey,
    is_own: bool,
) -> Result<()> {
    match is_own {
        true => tracing::info!("this gateway's key is now {new:?}"),
        false => tracing::info!("the hub's key is now {new:?}"),
    }
    let audited = AuditedAction::admin(action, "");
    node.change(audited, |tables, audited| {
        audited.detail = format!("{new:?} follows {}", old.fingerprint());
        tables.note_node_key(old, is_own)?;
        tables.note_node_key(new, is_own)?;
        tables.retire_node_key(&old.fingerprint())
    })
}
