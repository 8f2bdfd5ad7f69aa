//! A state folder: the names of its files, and how they are read and written.

mod database;
mod key_files;
mod revocations;
mod secrets;
mod staging;
pub mod system_service;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use amphikey::KeyError;
use amphikey_model::config::Config;
use amphikey_model::refusal::Refusal;
use amphikey_store::files::read_text;
use amphikey_store::registry::Postgres;
use anyhow::{Context, Result, bail};

pub use self::key_files::KeyStamp;
use self::revocations::Bars;
pub use self::revocations::{Bar, Barred};
use self::secrets::Unlocked;
pub(crate) use self::secrets::{VAULT_FILE, is_secret, unseal};
pub(crate) use self::staging::{fill_empty_folder, make_folder};
use crate::watchdog::Watchdog;

/// A state folder. Its clones share the unlocked key, the database connections and all of
/// [`Shared`].
#[derive(Debug, Clone)]
pub struct Folder {
    path: PathBuf,
    unlocked: Arc<Unlocked>,
    shared: Arc<Shared>,
}

/// What the threads of one process share in memory.
#[derive(Debug, Default)]
struct Shared {
    database: OnceLock<Postgres>,
    bars: Bars,
    /// The latest mark that this process has read from the registry.
    mark: AtomicI64,
    watchdog: Watchdog,
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            unlocked: Arc::default(),
            shared: Arc::default(),
        }
    }

    pub fn watchdog(&self) -> &Watchdog {
        &self.shared.watchdog
    }

    pub fn seen_mark(&self) -> i64 {
        self.shared.mark.load(Ordering::Relaxed)
    }

    pub(crate) fn note_mark(&self, mark: i64) {
        self.shared.mark.fetch_max(mark, Ordering::Relaxed);
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn config(&self) -> PathBuf {
        self.path.join("amphikey.toml")
    }

    pub fn control_socket(&self) -> PathBuf {
        self.path.join("control.sock")
    }

    pub fn web_certificate(&self) -> PathBuf {
        self.path.join("web-certificate.pem")
    }

    pub fn web_key(&self) -> PathBuf {
        self.path.join("web-key.pem")
    }

    pub(crate) fn totp_key(&self) -> PathBuf {
        self.path().join("totp-key.pem")
    }

    pub(crate) fn registry(&self) -> PathBuf {
        self.path.join("registry.db")
    }

    pub(crate) fn evidence(&self) -> PathBuf {
        self.path.join("evidence")
    }

    pub(crate) fn evidence_index(&self) -> PathBuf {
        self.path.join("evidence-index.db")
    }

    pub(crate) fn evidence_age(&self) -> PathBuf {
        self.path.join("evidence-age.json")
    }

    pub(crate) fn identity(&self) -> PathBuf {
        self.path.join("identity.pem")
    }

    pub(crate) fn link_secret(&self) -> PathBuf {
        self.path.join("link-secret.pem")
    }

    pub(crate) fn hub_key(&self) -> PathBuf {
        self.path.join("hub.pem")
    }

    pub(crate) fn link_key(&self) -> PathBuf {
        self.path.join("link-key.pem")
    }

    /// Fails, and says what to do, unless a node has been set up here.
    pub fn check(&self) -> Result<()> {
        let config = self.config();
        if !config
            .try_exists()
            .with_context(|| format!("cannot look into {}", self.path.display()))?
        {
            bail!(
                "{} holds no node; run `amphikey init hub` or `amphikey init field`, or name another folder with --dir",
                self.path.display()
            );
        }
        Ok(())
    }

    pub fn load_config(&self) -> Result<Config> {
        self.check()?;
        read_config(&self.config())
    }

    pub(crate) fn recovery_key(&self) -> PathBuf {
        self.path().join("recovery-public.pem")
    }

    pub(crate) fn member_key(&self) -> PathBuf {
        self.path().join("member-key.pem")
    }

    pub(crate) fn removed_hubs(&self) -> PathBuf {
        self.path().join("removed-hubs.toml")
    }

    pub(crate) fn database_secret(&self) -> PathBuf {
        self.path().join("database.secret")
    }

    /// Takes the lock that a running node holds, so that none starts until this is dropped.
    /// A node that had started on plain keys could neither read nor store encrypted ones.
    pub(crate) fn keep_stopped(&self) -> Result<File> {
        let cannot_open = || format!("cannot open {}", self.path().display());
        let folder = File::open(self.path()).with_context(cannot_open)?;
        match folder.try_lock() {
            Ok(()) => Ok(folder),
            Err(TryLockError::WouldBlock) => bail!(
                Refusal::conflict("the node is running")
                    .hint("stop it first, for instance with `systemctl stop amphikey`")
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(cannot_open),
        }
    }

    pub(crate) fn handovers(&self) -> PathBuf {
        self.path().join("handovers.toml")
    }

    pub(crate) fn next_identity(&self) -> PathBuf {
        self.path().join("next-identity.pem")
    }

    /// Removes a file for good, if it is there.
    pub(crate) fn destroy(&self, path: &Path) -> Result<()> {
        let removed = match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| File::open(self.path())?.sync_all()),
        };
        removed.with_context(|| format!("cannot remove {}", path.display()))
    }

    pub(crate) fn database_mark(&self) -> PathBuf {
        self.path().join("database.mark")
    }

    /// The link secret of the hub that this one was restored from. It only checks notices.
    pub(crate) fn lost_link_secret(&self) -> PathBuf {
        self.path().join("lost-link-secret.pem")
    }

    pub(crate) fn replaced_link_keys(&self) -> PathBuf {
        self.path().join("replaced-link-keys.toml")
    }

    /// Sorted by name, and without hidden files.
    pub(crate) fn files_ending_in(&self, extensions: &[&str]) -> Result<Vec<PathBuf>> {
        let listed = fs::read_dir(self.path()).and_then(|entries| {
            let paths = entries.map(|entry| Ok(entry?.path()));
            paths.collect::<io::Result<Vec<_>>>()
        });
        let mut paths = listed.with_context(|| format!("cannot read {}", self.path().display()))?;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            has_extension(path, extensions) && !name.starts_with('.') && path.is_file()
        });
        paths.sort();
        Ok(paths)
    }
}

pub fn read_config(path: &Path) -> Result<Config> {
    Config::parse(&read_text(path)?).with_context(|| path.display().to_string())
}

pub fn read_key<T>(path: &Path, parse: fn(&str) -> Result<T, KeyError>) -> Result<T> {
    parse(&read_text(path)?).with_context(|| format!("cannot use {}", path.display()))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}
