//! What only tunnels read of a node's state. Any process may do so, with or without a running node.

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::assignment::Assignment;
use amphikey_model::config::Role;
use anyhow::Result;

use crate::cluster::membership::{self, remember_removals};
use crate::node::Node;

/// How far a tunnel process has read the node's state.
#[derive(Debug, Default)]
pub struct Progress {
    data_version: Option<i64>,
    /// In a cluster, this hub's member key, and the secret that authenticates a removal.
    member: Option<(Fingerprint, LinkSecret)>,
    is_removed: bool,
}

/// A change in the node's state. On a field gateway, damaged data counts as absent, since the hub
/// sends it again.
#[derive(Debug)]
pub enum Update {
    /// A damaged one counts as absent, since the hub sends it again.
    Assignment(Option<Assignment>),
    /// This hub is out of its cluster, for good.
    Removed,
}

/// The state as it is now, even on a disk that is full or read-only.
pub fn first_update(node: &mut Node) -> Result<(Option<Update>, Progress)> {
    let mut progress = Progress::default();
    let update = node.load_despite_disk(|node| update(node, &mut progress))?;
    // A data version is only valid on one connection, and that one is closed.
    progress.data_version = None;
    Ok((update, progress))
}

/// What has changed since `progress`, which advances only on success.
pub fn update(node: &mut Node, progress: &mut Progress) -> Result<Option<Update>> {
    match node.config.role {
        Role::Hub(_) if progress.is_removed => Ok(None),
        Role::Hub(_) => {
            node.follow_migration();
            progress.is_removed = is_removed(node, progress)?;
            Ok(progress.is_removed.then_some(Update::Removed))
        }
        Role::Field(_) => {
            // The rules can be long, so they are read only after a write.
            let version = Some(node.read(|tables| tables.data_version())?);
            if version == progress.data_version {
                return Ok(None);
            }
            let stored = node.stored_assignment()?;
            progress.data_version = version;
            let assignment = stored.and_then(|encoded| Assignment::parse(&encoded).ok());
            Ok(Some(Update::Assignment(assignment)))
        }
    }
}

/// Whether this hub was removed from its cluster, according to its own file or the database.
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
    let membership = membership::load(node, secret, &known)?;
    let is_removed = membership.removed.contains(own);
    // `amphikey serve` may not be running, and the database may lose the removal.
    if is_removed && let Err(error) = remember_removals(node, &membership) {
        tracing::warn!("this hub cannot note its own removal: {error:#}");
    }
    Ok(is_removed)
}
