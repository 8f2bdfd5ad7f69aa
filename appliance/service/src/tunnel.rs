//! What tunnels read of a node's state. Any process may do so, with or without a running node.

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::assignment::Assignment;
use amphikey_model::changes::Changes;
use amphikey_model::config::Role;
use amphikey_model::keys::Keys;
use anyhow::Result;

use super::{KeyStamp, Node, Revisions};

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

impl Node {
    /// The state as it is now, even on a disk that is full or read-only.
    pub fn first_updates(&mut self, keys: KeyStamp) -> Result<(Vec<Update>, Progress)> {
        let mut progress = Progress {
            keys,
            ..Progress::default()
        };
        // A hub that cannot tell does not start its tunnels.
        progress.is_removed = self.is_removed(&mut progress)?;
        let mut updates = match progress.is_removed {
            true => vec![Update::Removed],
            false => self.load_despite_disk(|node| node.updates(&mut progress))?,
        };
        updates.extend(self.bar_updates(&mut progress)?);
        // It is comparable only within one connection to the registry, and that one is closed.
        progress.data_version = None;
        Ok((updates, progress))
    }

    /// What has changed in the registry since `progress`, which advances only on success.
    pub fn updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        if progress.is_removed {
            return Ok(Vec::new());
        }
        let updates = match self.config.role {
            Role::Hub(_) => {
                self.follow_migration();
                let changes = self.changes(&mut progress.revisions)?;
                let is_new = !changes.is_empty();
                progress.is_removed = match self.is_removed(progress) {
                    // This must not hold up a revocation. The next round reports it.
                    Err(_) if is_new => false,
                    known => known?,
                };
                match progress.is_removed {
                    true => vec![Update::Removed],
                    false => Vec::from_iter(is_new.then_some(Update::Registry(changes))),
                }
            }
            Role::Field(_) => self.updates_from_hub(progress)?,
        };
        Ok(updates)
    }

    /// Whether this hub was removed from its cluster, by its own memory or by the database.
    fn is_removed(&mut self, progress: &mut Progress) -> Result<bool> {
        if progress.member.is_none() && self.is_in_cluster() && self.folder.member_key().exists() {
            let key = self.folder.public_key_of(&self.folder.member_key())?;
            progress.member = Some((key.fingerprint(), self.link_secret()?));
        }
        let Some((own, secret)) = &progress.member else {
            return Ok(false);
        };
        let known = self.remembered_roster()?;
        if known.removed.contains(own) {
            return Ok(true);
        }
        let roster = self.roster(secret, &known)?;
        let is_removed = roster.removed.contains(own);
        // `amphikey serve` may not be running, and the database may lose the removal.
        if is_removed && let Err(error) = self.remember_removals(&roster) {
            tracing::warn!("this hub cannot note its own removal: {error:#}");
        }
        Ok(is_removed)
    }

    /// The same for the key files. If one is damaged, the running node raises the alarm.
    pub fn key_updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        let keys = self.changed_keys(&mut progress.keys).ok().flatten();
        Ok(Vec::from_iter(keys.map(Update::Keys)))
    }

    /// The same for the revocations that the registry may not have yet.
    pub fn bar_updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        let keys = self.folder.read_bars()?;
        let is_new = std::mem::replace(&mut progress.barred, keys.len()) != keys.len();
        Ok(Vec::from_iter(is_new.then_some(Update::Barred(keys))))
    }

    fn updates_from_hub(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        let mut updates = Vec::new();
        // An assignment can be megabytes long, so it is read only after a write.
        let version = Some(self.registry()?.read(|tables| tables.data_version())?);
        if version != progress.data_version {
            let stored = self.stored_assignment()?;
            let assignment = stored.and_then(|encoded| Assignment::parse(&encoded).ok());
            updates.push(Update::Assignment(assignment));
            progress.data_version = version;
        }
        Ok(updates)
    }
}
