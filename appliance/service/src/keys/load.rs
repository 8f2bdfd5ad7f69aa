//! Loads a node's keys. Every key change is a file change, and each serving process watches the
//! files.

use std::iter;

use amphikey::{Algorithm, Identity};
use amphikey_model::config::Role;
use amphikey_model::keys::{Keys, RoleKeys};

use super::history::{load_handovers, replaced_epochs};
use crate::folder::KeyStamp;
use crate::prelude::*;

/// Loads the keys, and stores each Raccoon key again under fresh masks. Loading the same
/// shares at every start would let a power analyst average over restarts.
pub fn load_to_serve(node: &Node) -> Result<(Keys, KeyStamp)> {
    let folder = &node.folder;
    folder.unlock()?;
    let _lock = folder.lock_identities();
    let keys = load_keys(node)?;
    let mut files = vec![(folder.identity(), &keys.identity)];
    if let RoleKeys::Hub { former, next } = &keys.role {
        files.extend(former.iter().map(|key| match key.fingerprint() {
            name if Some(name) == *next => (folder.next_identity(), key),
            name => (folder.former_identity(&name), key),
        }));
    }
    for (path, key) in files {
        if key.public_key().algorithm() == Algorithm::Raccoon
            && let Err(error) = folder.write_identity(&path, key)
        {
            tracing::warn!("cannot store the key again under fresh masks: {error:#}");
        }
    }
    Ok((keys, folder.key_stamp()?))
}

/// The keys, if their files have changed since `seen`, which it advances.
pub fn load_if_changed(node: &Node, seen: &mut KeyStamp) -> Result<Option<Keys>> {
    let stamp = node.folder.key_stamp()?;
    if stamp == *seen {
        return Ok(None);
    }
    let keys = load_keys(node)?;
    *seen = stamp;
    Ok(Some(keys))
}

/// Skips damaged files that the node can run without.
pub(crate) fn load_keys(node: &Node) -> Result<Keys> {
    // Read next, current, former: the order in which a key moves, so a concurrent rotation hides
    // none.
    let next = node
        .is_in_cluster()
        .then(|| node.folder.read_next_identity())
        .flatten();
    let identity = node.identity()?;
    let role = match node.config.role {
        Role::Hub(_) => {
            let mut former = Vec::new();
            for path in node.folder.former_identities()? {
                match node.folder.read_identity(&path) {
                    Ok(key) if key.fingerprint() == identity.fingerprint() => {}
                    Ok(key) => former.push(key),
                    Err(error) => {
                        tracing::error!("devices that need a former key are refused: {error:#}")
                    }
                }
            }
            let mut known = former
                .iter()
                .chain(iter::once(&identity))
                .map(Identity::fingerprint);
            let waiting = next.filter(|next| known.all(|key| key != next.fingerprint()));
            let next = waiting.as_ref().map(Identity::fingerprint);
            former.extend(waiting);
            RoleKeys::Hub { former, next }
        }
        Role::Field(_) => {
            let link_key = node.link_key().unwrap_or_else(|error| {
                tracing::warn!(
                    "the link key is unusable, so the hub will be asked again: {error:#}"
                );
                None
            });
            RoleKeys::Field {
                hub: node.hub_key()?,
                handovers: load_handovers(node, &identity.fingerprint()),
                replaced: replaced_epochs(node, link_key.as_ref()),
                link_key,
            }
        }
    };
    Ok(Keys { identity, role })
}
