//! What tunnels read of a node's state. Any process may do so, with or without a running node.

use anyhow::Result;

use super::{Changes, KeyStamp, Keys, Node, Revisions};
use crate::assignment::Assignment;
use crate::config::Role;

/// How far the state has been followed.
#[derive(Debug, Default)]
pub struct Progress {
    revisions: Revisions,
    keys: KeyStamp,
    data_version: Option<i64>,
}

/// Something new in the state. What is damaged on a field gateway counts as absent, since its hub
/// sends it again.
#[derive(Debug)]
pub enum Update {
    Registry(Changes),
    Keys(Keys),
    Assignment(Option<Assignment>),
}

impl Node {
    /// The state as it is now, even on a disk that is full or read-only.
    pub fn first_updates(&mut self, keys: KeyStamp) -> Result<(Vec<Update>, Progress)> {
        let mut progress = Progress {
            keys,
            ..Progress::default()
        };
        let updates = self.load_despite_disk(|node| node.updates(&mut progress))?;
        // It is comparable only within one connection to the registry, and that one is closed.
        progress.data_version = None;
        Ok((updates, progress))
    }

    /// What has changed since `progress`, which advances only on success.
    pub fn updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        let mut stamp = progress.keys.clone();
        // A damaged key file must not hold up a revocation. The running node raises the alarm.
        let keys = self.changed_keys(&mut stamp).ok().flatten();
        let mut updates = match self.config.role {
            Role::Hub(_) => {
                self.follow_migration();
                let changes = self.changes(&mut progress.revisions)?;
                let is_new = !changes.is_empty();
                Vec::from_iter(is_new.then_some(Update::Registry(changes)))
            }
            Role::Field(_) => self.updates_from_hub(progress)?,
        };
        updates.extend(keys.map(Update::Keys));
        progress.keys = stamp;
        Ok(updates)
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
