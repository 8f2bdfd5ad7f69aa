//! The registry in a SQLite file, which is where a lone node keeps it.

use std::fs::{self};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{LOCK_TIMEOUT, locked};
use crate::files::create_private;

/// Applied in order. `PRAGMA user_version` counts those that a file has had.
pub(super) const MIGRATIONS: &[&str] = &[
    concat!(
        include_str!("schema/sqlite/0001/audit.sql"),
        include_str!("schema/sqlite/0001/devices.sql"),
        include_str!("schema/sqlite/0001/keys.sql"),
        include_str!("schema/sqlite/0001/meters.sql"),
        include_str!("schema/sqlite/0001/settings.sql"),
        include_str!("schema/sqlite/0001/trust.sql"),
        include_str!("schema/sqlite/0001/users.sql"),
    ),
    concat!(
        include_str!("schema/sqlite/0002/assigned_meters.sql"),
        include_str!("schema/sqlite/0002/backup_tokens.sql"),
        include_str!("schema/sqlite/0002/brakes.sql"),
        include_str!("schema/sqlite/0002/observations.sql"),
        include_str!("schema/sqlite/0002/broadcasts.sql"),
        include_str!("schema/sqlite/0002/policy.sql"),
        include_str!("schema/sqlite/0002/recoveries.sql"),
        include_str!("schema/sqlite/0002/release_key.sql"),
        include_str!("schema/sqlite/0002/removed_keys.sql"),
        include_str!("schema/sqlite/0002/rollouts.sql"),
        include_str!("schema/sqlite/0002/subtrees.sql"),
        include_str!("schema/sqlite/0002/tunnels.sql"),
        include_str!("schema/sqlite/0002/usage.sql"),
        include_str!("schema/sqlite/0002/vitals.sql"),
    ),
];

/// "AmKy", in the file's header.
const APPLICATION_ID: u32 = 0x416d_4b79;

#[derive(Debug)]
pub(super) struct Sqlite(pub Connection);

impl Sqlite {
    pub fn create(path: &Path) -> Result<Self> {
        create_file(path)?;
        Self::connect(path, true)
    }

    /// The index can be built anew, so a power cut may lose its last changes.
    pub fn open_evidence_index(path: &Path) -> Result<Self> {
        if path != Path::new(":memory:") {
            create_file(path)?;
        }
        let db = Connection::open(path)?;
        db.busy_timeout(LOCK_TIMEOUT)?;
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA wal_autocheckpoint = 64; PRAGMA journal_size_limit = 0",
        )?;
        db.execute_batch(include_str!("schema/evidence_index.sql"))?;
        Ok(Self(db))
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::connect(path, false)
    }

    fn connect(path: &Path, may_be_new: bool) -> Result<Self> {
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let mut registry = Self(Connection::open_with_flags(path, flags)?);
            registry.0.busy_timeout(LOCK_TIMEOUT)?;
            let version = registry.version()?;
            // Treating a file that was cut to nothing as new would hide the loss.
            ensure!(
                may_be_new || version > 0,
                "it is empty; restore it from a backup"
            );
            registry
                .0
                .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
            if version < MIGRATIONS.len() {
                registry.migrate(MIGRATIONS)?;
            }
            // Or each row of a long import writes its statement's journal to a temporary file.
            (registry.0).execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
            Ok(registry)
        };
        connect().with_context(|| format!("cannot open the registry {}", path.display()))
    }

    pub fn open_copy(path: &Path, temporary: &Path) -> Result<Self> {
        let copy = temporary.join("registry.db");
        fs::copy(path, &copy)?;
        let log = path.with_extension("db-wal");
        if log.exists() {
            fs::copy(log, copy.with_extension("db-wal"))?;
        }
        Self::open(&copy)
    }

    pub fn version(&self) -> Result<usize> {
        let pragma = |name| {
            self.0
                .pragma_query_value(None, name, |row| row.get::<_, u32>(0))
        };
        let version = pragma("user_version")? as usize;
        ensure!(
            version == 0 || pragma("application_id")? == APPLICATION_ID,
            "it is another program's database"
        );
        ensure!(
            version <= MIGRATIONS.len(),
            "its format version {version} needs a later release of amphikey"
        );
        Ok(version)
    }

    pub fn migrate(&mut self, migrations: &[&str]) -> Result<()> {
        // Off, so that a migration which rebuilds a table deletes nothing that refers to it. The
        // pragma has no effect inside a transaction.
        self.0.execute_batch("PRAGMA foreign_keys = OFF")?;
        self.write(|db| {
            // Another process may have got here first.
            let done: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
            for migration in migrations.iter().skip(done as usize) {
                db.execute_batch(migration)?;
            }
            ensure!(
                !db.prepare("PRAGMA foreign_key_check")?.exists([])?,
                "a migration broke a reference"
            );
            db.pragma_update(None, "application_id", APPLICATION_ID)?;
            Ok(db.pragma_update(None, "user_version", done.max(migrations.len() as u32))?)
        })
    }

    pub fn read<T>(&mut self, view: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        view(&*self.0.transaction()?)
    }

    pub fn write<T>(&mut self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let transaction = self
            .0
            .transaction_with_behavior(TransactionBehavior::Immediate);
        let transaction = transaction.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => locked(),
            _ => anyhow!(error).context("cannot change the registry now"),
        })?;
        let result = change(&transaction)?;
        transaction
            .commit()
            .context("cannot write to the registry")?;
        Ok(result)
    }

    /// This is one long read, so no writer waits for it, and the copy has none of the deleted rows
    /// that the original's free pages may still hold.
    pub fn snapshot(&self, path: &Path) -> Result<()> {
        // SQLite would take a relative name that starts with "file:" for a URI.
        let path = std::path::absolute(path)?;
        let name = path.as_os_str().as_encoded_bytes();
        self.0.execute("VACUUM INTO CAST(? AS TEXT)", [name])?;
        Ok(())
    }
}

/// SQLite gives its journal files the permissions of this one.
fn create_file(path: &Path) -> Result<()> {
    // Closing a file that is open already would give up this process's locks on it.
    match create_private(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot create {}", path.display()))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_registry_is_versioned_and_in_wal_mode() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("registry.db");
        drop(Sqlite::create(&path).unwrap());

        let registry = Sqlite::open(&path).unwrap();
        assert_eq!(registry.version().unwrap(), MIGRATIONS.len());
        let mode: String = registry
            .0
            .pragma_query_value(None, "journal_mode", |row| row.get(0))
            .unwrap();
        assert_eq!(mode, "wal");
    }

    #[test]
    fn a_later_foreign_or_emptied_file_is_refused_and_left_alone() {
        for (sql, expected) in [
            (
                format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 99"),
                "a later release",
            ),
            ("PRAGMA user_version = 1".into(), "another program's"),
            (String::new(), "it is empty"),
        ] {
            let file = tempfile::NamedTempFile::new().unwrap();
            Connection::open(file.path())
                .unwrap()
                .execute_batch(&sql)
                .unwrap();
            let before = fs::read(file.path()).unwrap();

            let error = format!("{:#}", Sqlite::open(file.path()).unwrap_err());
            assert!(error.contains(expected), "{error}");
            assert_eq!(fs::read(file.path()).unwrap(), before);
        }
    }
}
