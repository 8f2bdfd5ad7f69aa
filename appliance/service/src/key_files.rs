//! The keys that a running node works with, as its files have them. Whatever changes a key changes
//! a file, and every process that serves follows the files.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use amphikey::{Algorithm, Fingerprint, Identity, LinkKey, LinkSecret, PublicKey};
use amphikey_model::config::Role;
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::random;
use anyhow::{Context, Result};

use super::{Folder, Node, read_key};

const FORMER: &str = "former-";

/// What the key files looked like when they were last read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct KeyStamp(Vec<Option<(u64, u64, SystemTime)>>);

impl Node {
    /// Loads the keys, and stores each Raccoon key again under fresh masks. Loading the same
    /// shares at every start would let a power analyst average over restarts.
    pub fn keys_to_serve(&self) -> Result<(Keys, KeyStamp)> {
        let folder = &self.folder;
        folder.unlock()?;
        let _turn = folder.lock_identities();
        let keys = self.keys()?;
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
                tracing::warn!("the key keeps the masks that it was stored with: {error:#}");
            }
        }
        Ok((keys, folder.key_stamp()?))
    }

    /// The keys, if their files have changed since `seen`, which it advances.
    pub fn changed_keys(&self, seen: &mut KeyStamp) -> Result<Option<Keys>> {
        let stamp = self.folder.key_stamp()?;
        if stamp == *seen {
            return Ok(None);
        }
        let keys = self.keys()?;
        *seen = stamp;
        Ok(Some(keys))
    }

    /// One damaged file must not keep a node off the air if it can do without that key.
    pub(super) fn keys(&self) -> Result<Keys> {
        // In the order that a key moves through the files, so that none is missed on its way.
        let next = self
            .is_in_cluster()
            .then(|| self.folder.read_next_identity())
            .flatten();
        let identity = self.identity()?;
        let role = match self.config.role {
            Role::Hub(_) => {
                let mut former = Vec::new();
                for path in self.folder.former_identities()? {
                    match self.folder.read_secret_key(&path, Identity::from_pem) {
                        Ok(key) if key.fingerprint() == identity.fingerprint() => {}
                        Ok(key) => former.push(key),
                        Err(error) => {
                            tracing::error!("devices that need a former key are refused: {error:#}")
                        }
                    }
                }
                let is_known = |next: &Identity| {
                    former
                        .iter()
                        .chain([&identity])
                        .any(|key| key.fingerprint() == next.fingerprint())
                };
                let waiting = next.filter(|next| !is_known(next));
                let next = waiting.as_ref().map(Identity::fingerprint);
                former.extend(waiting);
                RoleKeys::Hub { former, next }
            }
            Role::Field(_) => {
                let link_key = self.link_key().unwrap_or_else(|error| {
                    tracing::warn!("the hub will be asked again: {error:#}");
                    None
                });
                RoleKeys::Field {
                    hub: self.hub_key()?,
                    handovers: self.handovers(&identity.fingerprint()),
                    replaced: self.replaced_epochs(link_key.as_ref()),
                    link_key,
                }
            }
        };
        Ok(Keys { identity, role })
    }

    pub fn link_secret(&self) -> Result<LinkSecret> {
        self.folder
            .read_secret_key(&self.folder.link_secret(), LinkSecret::from_pem)
    }

    pub fn hub_key(&self) -> Result<PublicKey> {
        read_key(&self.folder.hub_key(), PublicKey::from_pem)
    }

    pub(super) fn link_key(&self) -> Result<Option<LinkKey>> {
        let path = self.folder.link_key();
        path.exists()
            .then(|| self.folder.read_secret_key(&path, LinkKey::from_pem))
            .transpose()
    }
}

impl Folder {
    pub(super) fn next_identity(&self) -> PathBuf {
        self.path().join("next-identity.pem")
    }

    /// One that is damaged counts as absent, and is fetched again.
    fn read_next_identity(&self) -> Option<Identity> {
        self.read_secret_key(&self.next_identity(), Identity::from_pem)
            .ok()
    }

    pub(super) fn destroy_next_if(&self, key: &Fingerprint) -> Result<()> {
        match self.read_next_identity() {
            Some(next) if next.fingerprint() == *key => self.destroy(&self.next_identity()),
            _ => Ok(()),
        }
    }

    pub(super) fn replace_hub_key(&self, old: &Identity, new: &Identity) -> Result<()> {
        // In this order, so that the old key is on the disk at every moment.
        self.write_identity(&self.former_identity(&old.fingerprint()), old)?;
        self.write_identity(&self.identity(), new)
    }

    pub(super) fn former_identity(&self, key: &Fingerprint) -> PathBuf {
        self.path().join(format!("{FORMER}{key}.pem"))
    }

    pub(super) fn former_identities(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.files_ending_in(&["pem"])?;
        paths.retain(|path| {
            let name = path.file_name().and_then(|name| name.to_str());
            name.is_some_and(|name| name.starts_with(FORMER))
        });
        Ok(paths)
    }

    /// Held from reading a signing key to writing one. Otherwise a tunnel that starts in another
    /// process could mask the old key afresh, and write it over the new.
    pub(super) fn lock_identities(&self) -> Result<File> {
        let path = self.config();
        let locked = File::open(&path).and_then(|file| file.lock().map(|()| file));
        locked.with_context(|| format!("cannot lock {}", path.display()))
    }

    pub(super) fn write_identity(&self, path: &Path, identity: &Identity) -> Result<()> {
        self.write_secret(path, &identity.to_pem(&mut random::system())?)
    }

    /// Removes a file for good, if it is there.
    pub(super) fn destroy(&self, path: &Path) -> Result<()> {
        let removed = match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| File::open(self.path())?.sync_all()),
        };
        removed.with_context(|| format!("cannot remove {}", path.display()))
    }

    fn key_stamp(&self) -> Result<KeyStamp> {
        let paths = [
            self.identity(),
            self.next_identity(),
            self.hub_key(),
            self.link_key(),
        ];
        let stamps = paths
            .into_iter()
            .chain(self.former_identities()?)
            .map(|path| {
                let file = path.metadata().ok()?;
                Some((file.ino(), file.len(), file.modified().ok()?))
            });
        Ok(KeyStamp(stamps.collect()))
    }
}
