//! What a field gateway remembers of its past keys.

use std::iter::once;
use std::path::Path;

use amphikey::{Epoch, Fingerprint, LinkKey};
use amphikey_model::enrolment::{Handover, MAX_FORMER};

use crate::folder::hex_list;
use crate::prelude::*;

const REMEMBERED: usize = 8;

/// Proofs of the key rotations that led to `current`, newest first, for a hub that has lost them. A
/// damaged file counts as empty.
pub(super) fn load_handovers(node: &Node, current: &Fingerprint) -> Vec<Handover> {
    let mut handovers = read_or_empty(&node.folder.handovers(), "handovers", Handover::parse);
    // Drop the proof of a rotation that a crash interrupted.
    handovers.retain(|handover| handover.key != *current);
    handovers
}

/// Needs the link key of `old`, so call it before that is deleted.
pub(super) fn note_handover(node: &Node, old: Fingerprint, new: &Fingerprint) -> Result<()> {
    let Ok(Some(link_key)) = node.link_key() else {
        return Ok(());
    };
    let all = once(Handover::new(old, &link_key, new)).chain(load_handovers(node, &old));
    let comment = "How this gateway's keys followed each other.";
    let items = all.take(MAX_FORMER).map(Handover::to_bytes);
    hex_list::write(&node.folder.handovers(), comment, "handovers", items)
}

/// The link keys that this gateway has replaced, latest first. It refuses them: one may have
/// leaked, and a hub cut off from its database still delivers it. Leaves out `stored`, which may
/// have been imported again.
pub(super) fn replaced_epochs(node: &Node, stored: Option<&LinkKey>) -> Vec<Epoch> {
    let parse = |bytes: &[u8]| <[u8; 16]>::try_from(bytes).ok().map(Epoch::from);
    let mut epochs = read_or_empty(&node.folder.replaced_link_keys(), "epochs", parse);
    epochs.retain(|epoch| Some(*epoch) != stored.map(LinkKey::epoch));
    epochs
}

/// Stores another link key, or none. The old one is noted first, so that no crash forgets it.
pub(super) fn replace_link_key(node: &Node, new: Option<&LinkKey>) -> Result<()> {
    let folder = &node.folder;
    if let Ok(Some(old)) = node.link_key() {
        let epochs = once(old.epoch()).chain(replaced_epochs(node, Some(&old)));
        let comment = "Link keys that this gateway has replaced.";
        let items = epochs.take(REMEMBERED).map(|epoch| *epoch.as_bytes());
        hex_list::write(&folder.replaced_link_keys(), comment, "epochs", items)?;
    }
    match new {
        Some(key) => folder.write_secret(&folder.link_key(), &key.to_pem()),
        None => folder.destroy(&folder.link_key()),
    }
}

fn read_or_empty<T>(path: &Path, key: &str, parse: impl Fn(&[u8]) -> Option<T>) -> Vec<T> {
    hex_list::read(path, key, parse).unwrap_or_else(|error| {
        tracing::warn!("cannot use {}: {error:#}", path.display());
        Vec::new()
    })
}
