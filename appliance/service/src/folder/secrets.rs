//! The private files of a state folder, which are encrypted if it has a `vault.pem`.
//!
//! `vault.pem` is written before the first file is sealed, and removed after the last is plain
//! again. Plain files are always readable, so a crash at any step leaves every key usable.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use amphikey::{Identity, KeyError, PublicKey};
use amphikey_store::armor;
use amphikey_store::files::{OWNER_ONLY, read_text, write_atomically};
use amphikey_store::vault::{Passphrase, Purpose, Sealed, VaultKey, Wrapped};
use anyhow::{Context, Result, anyhow, bail, ensure};
use zeroize::Zeroizing;

use super::{Folder, cannot, has_extension, read_file};

pub(crate) const VAULT_FILE: &str = "vault.pem";

/// The outcome of a process's only attempt to unlock. A failure is cached too, so that polling a
/// file does not prompt or run Argon2id each time.
#[derive(Debug, Default)]
pub(super) struct Unlocked(Mutex<Option<Result<VaultKey, String>>>);

impl Folder {
    /// Reads a private file, plain or encrypted. The first call may ask for the passphrase.
    pub fn read_secret(&self, path: &Path) -> Result<Zeroizing<String>> {
        // Unlock even for a plain file, so that a wrong passphrase shows at once and not at the
        // first write.
        let key = self.vault_key()?;
        unseal(path, read_text(path)?, key.as_ref())
    }

    pub(crate) fn read_secret_key<T>(
        &self,
        path: &Path,
        parse: fn(&str) -> Result<T, KeyError>,
    ) -> Result<T> {
        parse(&self.read_secret(path)?).with_context(cannot("use", path))
    }

    /// The public half of a private signing key. It needs no passphrase.
    pub(crate) fn public_key_of(&self, path: &Path) -> Result<PublicKey> {
        let text = read_text(path)?;
        let key = match Sealed::is_in(&text) {
            true => Sealed::from_pem(&text).and_then(|sealed| sealed.public_key()),
            false => Identity::from_pem(&text)
                .map(|identity| identity.public_key().clone())
                .map_err(Into::into),
        };
        key.with_context(cannot("use", path))
    }

    /// Replaces a private file atomically. It must be a `*.pem` or `*.secret` directly in the
    /// folder, which is how encryption and backups find it.
    pub fn write_secret(&self, path: &Path, text: &str) -> Result<()> {
        ensure!(
            path.parent() == Some(self.path()) && is_secret(path, text),
            "{} is not a valid path for a private file",
            path.display()
        );
        // Prompt before taking the lock, so that no other writer waits for a person.
        self.vault_key()?;
        let _lock = self.lock_secrets()?;
        store(path, text, self.vault_key()?.as_ref())
    }

    /// Writes a file of a backup or an invitation, encrypted if it is private.
    pub(crate) fn write_text(&self, path: &Path, text: &str) -> Result<()> {
        match is_secret(path, text) {
            true => self.write_secret(path, text),
            false => write_atomically(path, text),
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.vault().exists()
    }

    /// Encrypts every private file, present and future, and returns how many were plain. If a
    /// crash has cut that short, the same passphrase finishes it.
    pub(crate) fn encrypt(&self, passphrase: &Passphrase) -> Result<usize> {
        let _lock = self.lock_secrets()?;
        let key = match self.wrapped()? {
            Some(wrapped) => self.unwrap(&wrapped, passphrase)?,
            None => {
                // Refuse if files are sealed under a lost vault.pem. A new one would hide that they
                // are unreadable.
                for path in self.secret_files()? {
                    unseal(&path, read_text(&path)?, None)?;
                }
                let key = VaultKey::generate();
                write_atomically(&self.vault(), &Wrapped::new(&key, passphrase)?.to_pem())?;
                key
            }
        };
        *self.unlocked() = Some(Ok(key.clone()));

        let own = [self.identity(), self.link_secret(), self.link_key()];
        let mut count = 0;
        for path in self.secret_files()? {
            let text = read_text(&path)?;
            // Such as a web key that another program keeps and reads.
            let is_foreign = path.is_symlink() && !own.contains(&path);
            if !Sealed::is_in(&text) && !is_foreign {
                store(&path, &text, Some(&key))?;
                count += 1;
            }
        }
        // A temporary file left by a crash may hold a plain key.
        for draft in self.files_ending_in(&["new"])? {
            self.destroy(&draft)?;
        }
        Ok(count)
    }

    pub(crate) fn decrypt(&self) -> Result<usize> {
        let key = self.vault_key()?;
        let _lock = self.lock_secrets()?;
        // All are opened before any is written, so that a damaged one changes nothing.
        let mut files = Vec::new();
        for path in self.secret_files()? {
            let text = read_text(&path)?;
            if Sealed::is_in(&text) {
                files.push((unseal(&path, text, key.as_ref())?, path));
            }
        }
        for (text, path) in &files {
            store(path, text, None)?;
        }
        self.destroy(&self.vault())?;
        *self.unlocked() = None;
        Ok(files.len())
    }

    /// Changes the passphrase. The vault key stays, so a running node is not disturbed.
    pub(crate) fn rewrap(&self, passphrase: &Passphrase) -> Result<()> {
        self.vault_key()?;
        let _lock = self.lock_secrets()?;
        let key = self.vault_key()?.context("the keys are not encrypted")?;
        write_atomically(&self.vault(), &Wrapped::new(&key, passphrase)?.to_pem())
    }

    /// Asks for the passphrase now, if one is needed.
    pub(crate) fn unlock(&self) -> Result<()> {
        self.vault_key().map(drop)
    }

    fn secret_files(&self) -> Result<Vec<PathBuf>> {
        let mut secret = Vec::new();
        for path in self.files_ending_in(&["pem", "secret"])? {
            if is_secret(&path, &read_text(&path)?) {
                secret.push(path);
            }
        }
        Ok(secret)
    }

    fn unlocked(&self) -> MutexGuard<'_, Option<Result<VaultKey, String>>> {
        let Unlocked(outcome) = &*self.unlocked;
        outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wrapped(&self) -> Result<Option<Wrapped>> {
        let path = self.vault();
        let exists = path.try_exists().with_context(cannot("use", &path))?;
        exists
            .then(|| read_file(&path, Wrapped::from_pem))
            .transpose()
    }

    /// `None` if the folder is not encrypted.
    pub(crate) fn vault_key(&self) -> Result<Option<VaultKey>> {
        let mut unlocked = self.unlocked();
        let Some(wrapped) = self.wrapped()? else {
            ensure!(
                !matches!(*unlocked, Some(Ok(_))),
                "{} was removed after this process started; put it back, or restart",
                self.vault().display()
            );
            return Ok(None);
        };
        let outcome = unlocked.get_or_insert_with(|| {
            Passphrase::obtain(Purpose::Unlock)
                .context("this node's keys are encrypted")
                .and_then(|passphrase| self.unwrap(&wrapped, &passphrase))
                .map_err(|error| format!("{error:#}"))
        });
        match outcome {
            Ok(key) if wrapped.holds(key) => Ok(Some(key.clone())),
            Ok(_) => {
                bail!("the keys have been re-encrypted since this process started; restart it")
            }
            Err(message) => Err(anyhow!("{message}")),
        }
    }

    fn unwrap(&self, wrapped: &Wrapped, passphrase: &Passphrase) -> Result<VaultKey> {
        wrapped.open(passphrase)?.with_context(|| {
            format!(
                "the passphrase from {} does not open {}",
                passphrase.source,
                self.vault().display()
            )
        })
    }

    /// Locks out other writers of private files, across processes, until it is dropped.
    fn lock_secrets(&self) -> Result<File> {
        let path = self.path().join("keys.lock");
        let file = File::options()
            .append(true)
            .create(true)
            .mode(OWNER_ONLY)
            .open(&path);
        file.and_then(|file| file.lock().map(|()| file))
            .with_context(cannot("write to", self.path()))
    }
}

/// Whatever is not plainly public counts as private.
fn is_secret(path: &Path, text: &str) -> bool {
    let is_public = |label: &str| label.ends_with("PUBLIC KEY") || label.contains("CERTIFICATE");
    let is_all_public = armor::labels(text).next().is_some() && armor::labels(text).all(is_public);
    has_extension(path, &["secret"])
        || has_extension(path, &["pem"]) && !path.ends_with(VAULT_FILE) && !is_all_public
}

pub(crate) fn unseal(
    path: &Path,
    text: Zeroizing<String>,
    key: Option<&VaultKey>,
) -> Result<Zeroizing<String>> {
    if !Sealed::is_in(&text) {
        return Ok(text);
    }
    key.context("it is encrypted, and the state folder has no vault.pem to open it with")
        .and_then(|key| Sealed::from_pem(&text)?.open(key))
        .with_context(cannot("use", path))
}

fn store(path: &Path, text: &str, key: Option<&VaultKey>) -> Result<()> {
    // A key may be a link to another disk, and stays there.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    match key {
        Some(key) => write_atomically(&path, &Sealed::new(key, text)?.to_pem()),
        None => write_atomically(&path, text),
    }
}
