//! The files that hold a node's signing keys.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use amphikey::{Fingerprint, Identity};
use amphikey_model::random;
use anyhow::{Context, Result};

use super::{Folder, cannot};

const FORMER: &str = "former-";

/// The inode, length and modification time of each key file, to detect changes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct KeyStamp(Vec<Option<(u64, u64, SystemTime)>>);

impl Folder {
    /// A damaged one counts as absent, and is made or fetched again.
    pub(crate) fn read_next_identity(&self) -> Option<Identity> {
        self.read_identity(&self.next_identity()).ok()
    }

    pub(crate) fn destroy_next_if(&self, key: &Fingerprint) -> Result<()> {
        match self.read_next_identity() {
            Some(next) if next.fingerprint() == *key => self.destroy(&self.next_identity()),
            _ => Ok(()),
        }
    }

    pub(crate) fn replace_hub_key(&self, old: &Identity, new: &Identity) -> Result<()> {
        // Save the old key first, so that no crash loses it.
        self.write_identity(&self.former_identity(&old.fingerprint()), old)?;
        self.write_identity(&self.identity(), new)
    }

    pub(crate) fn former_identity(&self, key: &Fingerprint) -> PathBuf {
        self.path().join(format!("{FORMER}{key}.pem"))
    }

    pub(crate) fn former_identities(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.files_ending_in(&["pem"])?;
        paths.retain(|path| {
            let name = path.file_name().and_then(|name| name.to_str());
            name.is_some_and(|name| name.starts_with(FORMER))
        });
        Ok(paths)
    }

    /// Hold this from reading a signing key until writing one. Otherwise a tunnel process that
    /// starts could re-mask the old key and overwrite the new one.
    pub(crate) fn lock_identities(&self) -> Result<File> {
        let path = self.config();
        let locked = File::open(&path).and_then(|file| file.lock().map(|()| file));
        locked.with_context(cannot("lock", &path))
    }

    pub(crate) fn read_identity(&self, path: &Path) -> Result<Identity> {
        self.read_secret_key(path, Identity::from_pem)
    }

    pub(crate) fn write_identity(&self, path: &Path, identity: &Identity) -> Result<()> {
        self.write_secret(path, &identity.to_pem(&mut random::system())?)
    }

    pub(crate) fn key_stamp(&self) -> Result<KeyStamp> {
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
