//! What tunnels read of a node's state. Any process may do so, with or without a running node.

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::assignment::Assignment;
use amphikey_model::changes::Changes;
use amphikey_model::config::Role;
use amphikey_model::keys::Keys;
use anyhow::Result;

use super::changes::{Revisions, changes};
use crate::cluster::membership;
use crate::cluster::membership::remember_removals;
use crate::folder::KeyStamp;
use crate::keys::load_if_changed;
use crate::node::Node;

/// How far the state has been followed.
#[derive(Debug, Default)]
pub struct Progress {
    revisions: Revisions,
    keys: KeyStamp,
    data_version: Option<i64>,
    /// In a cluster, this hub's member key, and the secret that vouches for a removal.
    member: Option<(Fingerprint, LinkSecret)>,
    is_removed: bool,
    /// How many keys are barred.
    barred: usize,
}

/// Something new in the state. What is damaged on a field gateway counts as absent, since its hub
/// sends it again.
#[derive(Debug)]
pub enum Update {
    Registry(Changes),
    Keys(Keys),
    Assignment(Option<Assignment>),
    /// This hub is out of its cluster. Nothing follows.
    Removed,
    /// These count as revoked, whatever the registry says.
    Barred(Vec<Fingerprint>),
}

impl Progress {
    /// For a thread that follows anything but the registry.
    pub fn of_files(&self) -> Self {
        Self {
            keys: self.keys.clone(),
            barred: self.barred,
            ..Self::default()
        }
    }
}

/// The state as it is now, even on a disk that is full or read-only.
pub fn first_updates(node: &mut Node, keys: KeyStamp) -> Result<(Vec<Update>, Progress)> {
    let mut progress = Progress {
        keys,
        ..Progress::default()
    };
    // A hub that cannot tell does not start its tunnels.
    progress.is_removed = is_removed(node, &mut progress)?;
    let mut updates = match progress.is_removed {
        true => vec![Update::Removed],
        false => node.load_despite_disk(|node| updates(node, &mut progress))?,
    };
    updates.extend(revocation_updates(node, &mut progress)?);
    // It is comparable only within one connection to the registry, and that one is closed.
    progress.data_version = None;
    Ok((updates, progress))
}

/// What has changed in the registry since `progress`, which advances only on success.
pub fn updates(node: &mut Node, progress: &mut Progress) -> Result<Vec<Update>> {
    if progress.is_removed {
        return Ok(Vec::new());
    }
    let updates = match node.config.role {
        Role::Hub(_) => {
            node.follow_migration();
            let changes = changes(node, &mut progress.revisions)?;
            let is_new = !changes.is_empty();
            progress.is_removed = match is_removed(node, progress) {
                // This must not hold up a revocation. The next round reports it.
                Err(_) if is_new => false,
                known => known?,
            };
            match progress.is_removed {
                true => vec![Update::Removed],
                false => Vec::from_iter(is_new.then_some(Update::Registry(changes))),
            }
        }
        Role::Field(_) => updates_from_hub(node, progress)?,
    };
    Ok(updates)
}

/// Whether this hub was removed from its cluster, by its own memory or by the database.
fn is_removed(node: &mut Node, progress: &mut Progress) -> Result<bool> {
    if progress.member.is_none() && node.is_in_cluster() && node.folder.member_key().exists() {
        let key = node.folder.public_key_of(&node.folder.member_key())?;
        progress.member = Some((key.fingerprint(), node.link_secret()?));
    }
    let Some((own, secret)) = &progress.member else {
        return Ok(false);
    };
    let known = membership::remembered(node)?;
    if known.removed.contains(own) {
        return Ok(true);
    }
    let roster = membership::load(node, secret, &known)?;
    let is_removed = roster.removed.contains(own);
    // `amphikey serve` may not be running, and the database may lose the removal.
    if is_removed && let Err(error) = remember_removals(node, &roster) {
        tracing::warn!("this hub cannot note its own removal: {error:#}");
    }
    Ok(is_removed)
}

/// The same for the key files. If one is damaged, the running node raises the alarm.
pub fn key_updates(node: &mut Node, progress: &mut Progress) -> Result<Vec<Update>> {
    let keys = load_if_changed(node, &mut progress.keys).ok().flatten();
    Ok(Vec::from_iter(keys.map(Update::Keys)))
}

/// The same for the revocations that the registry may not have yet.
pub fn revocation_updates(node: &mut Node, progress: &mut Progress) -> Result<Vec<Update>> {
    let keys = node.folder.read_bars()?;
    let is_new = std::mem::replace(&mut progress.barred, keys.len()) != keys.len();
    Ok(Vec::from_iter(is_new.then_some(Update::Barred(keys))))
}

fn updates_from_hub(node: &mut Node, progress: &mut Progress) -> Result<Vec<Update>> {
    let mut updates = Vec::new();
    // An assignment can be megabytes long, so it is read only after a write.
    let version = Some(node.read(|tables| tables.data_version())?);
    if version != progress.data_version {
        let stored = node.stored_assignment()?;
        let assignment = stored.and_then(|encoded| Assignment::parse(&encoded).ok());
        updates.push(Update::Assignment(assignment));
        progress.data_version = version;
    }
    Ok(updates)
}
