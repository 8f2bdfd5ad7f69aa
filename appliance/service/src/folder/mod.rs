//! A state folder: the names of its files, and how they are read and written.

mod database;
pub(crate) mod hex_list;
pub mod installation;
mod key_files;
mod proxy;
mod revocations;
mod secrets;
mod staging;
pub mod system_service;

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use amphikey_model::config::Config;
use amphikey_model::evidence::Disk;
use amphikey_model::refusal::Refusal;
use amphikey_store::files::{OWNER_ONLY, read_text};
use amphikey_store::registry::Postgres;
use anyhow::{Context, Result, bail, ensure};

pub use self::key_files::KeyStamp;
use self::revocations::Revocations;
pub use self::revocations::{RevocationOrder, Revoked};
use self::secrets::Unlocked;
pub(crate) use self::secrets::{VAULT_FILE, unseal};
pub(crate) use self::staging::fill_empty_folder;
use crate::login_backoff::LoginBackoff;
use crate::watchdog::Watchdog;

/// A state folder. Its clones share the unlocked key, the database connections and
/// the other state of this process.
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
    revocations: Revocations,
    /// The latest mark that this process has read from the registry.
    mark: AtomicI64,
    watchdog: Watchdog,
    login_backoff: LoginBackoff,
}

/// Declares, for each file of a state folder, the method that gives its path.
macro_rules! files {
    ($($(#[$doc:meta])* $vis:vis $method:ident = $name:literal;)*) => {
        impl Folder {
            $($(#[$doc])* $vis fn $method(&self) -> PathBuf {
                self.path.join($name)
            })*
        }
    };
}

files! {
    pub config = "amphikey.toml";
    pub control_socket = "control.sock";
    pub outbox = "outbox";
    pub recent_log = "recent.log";
    pub web_certificate = "web-certificate.pem";
    pub web_key = "web-key.pem";
    pub(crate) database_mark = "database.mark";
    pub(crate) database_secret = "database.secret";
    pub(crate) proxy_secret = "proxy.secret";
    pub(crate) evidence = "evidence";
    pub(crate) evidence_age = "evidence-age.json";
    pub(crate) evidence_index = "evidence-index.db";
    pub(crate) handovers = "handovers.toml";
    pub(crate) hub_key = "hub.pem";
    pub(crate) identity = "identity.pem";
    pub(crate) link_key = "link-key.pem";
    pub(crate) link_secret = "link-secret.pem";
    /// The link secret of the hub that this one was restored from. It only checks notices.
    pub(crate) lost_link_secret = "lost-link-secret.pem";
    pub(crate) member_key = "member-key.pem";
    pub(crate) next_identity = "next-identity.pem";
    pub(crate) recovery_key = "recovery-public.pem";
    pub(crate) registry = "registry.db";
    pub(crate) removed_hubs = "removed-hubs.toml";
    pub(crate) replaced_link_keys = "replaced-link-keys.toml";
    pub(crate) totp_key = "totp-key.pem";
    pub(crate) registry_mark = "registry.mark";
    pub(crate) trials = "trials.json";
    pub upgrade = "upgrade";
    pub upgrade_called = "upgrade/called";
    pub upgrade_package = "upgrade/package.deb";
    /// The privileged unit starts when it appears.
    pub upgrade_request = "upgrade/request.json";
    pub upgrade_signature = "upgrade/package.sig";
    pub(crate) vault = "vault.pem";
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

    pub(crate) fn login_backoff(&self) -> &LoginBackoff {
        &self.shared.login_backoff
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

    /// Fails, and says what to do, unless a node has been set up here.
    pub fn check(&self) -> Result<()> {
        let exists = self.config().try_exists();
        ensure!(
            exists.with_context(cannot("look into", &self.path))?,
            "{} holds no node; run `amphikey init hub` or `amphikey init field`, or name another folder with --dir",
            self.path.display()
        );
        Ok(())
    }

    pub fn load_config(&self) -> Result<Config> {
        self.check()?;
        read_config(&self.config())
    }

    /// Takes the lock that a running node holds, so that none can start until it is dropped.
    pub(crate) fn prevent_start(&self) -> Result<File> {
        let cannot_open = cannot("open", self.path());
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

    /// Removes a file if it exists, and fsyncs the folder.
    pub(crate) fn destroy(&self, path: &Path) -> Result<()> {
        let removed = match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| self.sync()),
        };
        removed.with_context(cannot("remove", path))
    }

    /// Fsyncs the folder itself, so that files created or removed in it stay so after a power cut.
    fn sync(&self) -> io::Result<()> {
        File::open(&self.path)?.sync_all()
    }

    /// `None` if the file system reports no size.
    pub(crate) fn disk(&self) -> Option<Disk> {
        let disk = rustix::fs::statvfs(&self.path).ok()?;
        (disk.f_blocks > 0).then(|| Disk {
            size: disk.f_blocks.saturating_mul(disk.f_frsize),
            free: disk.f_bavail.saturating_mul(disk.f_frsize),
        })
    }

    /// Sorted by name, and without hidden files.
    pub(crate) fn files_ending_in(&self, extensions: &[&str]) -> Result<Vec<PathBuf>> {
        let listed = fs::read_dir(self.path()).and_then(|entries| {
            let paths = entries.map(|entry| Ok(entry?.path()));
            paths.collect::<io::Result<Vec<_>>>()
        });
        let mut paths = listed.with_context(cannot("read", self.path()))?;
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

/// Reads and parses a file that is not encrypted.
pub fn read_file<T, E>(path: &Path, parse: fn(&str) -> Result<T, E>) -> Result<T>
where
    Result<T, E>: Context<T, E>,
{
    parse(&read_text(path)?).with_context(cannot("use", path))
}

/// The context of an error with a file, such as "cannot read PATH".
pub(crate) fn cannot(verb: &str, path: &Path) -> impl Fn() -> String + Copy {
    move || format!("cannot {verb} {}", path.display())
}

/// Creates a folder for its owner alone, unless it exists.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates a file for its owner alone. It must not exist.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(OWNER_ONLY)
        .open(path)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}
