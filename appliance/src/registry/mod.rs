//! The SQLite registry. All SQL is in this module, and no rule about what may be stored.

mod audit;
mod device_search;
mod devices;
mod enrolment;
mod keys;
mod meters;
mod node_keys;
mod settings;
mod sightings;
mod snapshot;
#[cfg(test)]
mod upgrades;
mod users;

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Transaction, TransactionBehavior};

pub use self::audit::{AuditFilter, AuditRow};
pub use self::device_search::{DeviceRow, KeyRow};
pub use self::enrolment::TokenRow;
pub use self::keys::{DeviceKey, KeyState};
pub use self::meters::{MeterRow, MeterText};
pub use self::node_keys::NodeKeyRow;
pub use self::settings::PolicyRow;
pub use self::sightings::StrangerRow;
pub use self::users::{ApiTokenRow, UserRow};
use crate::files::OWNER_ONLY;
use crate::refusal::Refusal;

/// Applied in order. `PRAGMA user_version` counts those that a file has had.
const MIGRATIONS: &[&str] = &[concat!(
    include_str!("migrations/0001/audit.sql"),
    include_str!("migrations/0001/devices.sql"),
    include_str!("migrations/0001/keys.sql"),
    include_str!("migrations/0001/meters.sql"),
    include_str!("migrations/0001/settings.sql"),
    include_str!("migrations/0001/trust.sql"),
    include_str!("migrations/0001/users.sql"),
)];

/// "AmKy", in the file's header.
const APPLICATION_ID: u32 = 0x416d_4b79;

/// How long a change waits for another writer.
const WRITER_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Registry(Connection);

/// One consistent view of the registry, or one all-or-nothing change to it.
pub struct Tables<'a>(Transaction<'a>);

impl Registry {
    /// Opens the registry, and makes it if there is none.
    pub fn create(path: &Path) -> Result<Self> {
        // SQLite gives its journal files the permissions of this one.
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .mode(OWNER_ONLY)
            .open(path);
        drop(file.with_context(|| format!("cannot create {}", path.display()))?);
        Self::connect(path, true)
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::connect(path, false)
    }

    fn connect(path: &Path, may_be_new: bool) -> Result<Self> {
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let mut registry = Self(Connection::open_with_flags(path, flags)?);
            registry.0.busy_timeout(WRITER_WAIT)?;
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
            registry.0.execute_batch("PRAGMA foreign_keys = ON")?;
            Ok(registry)
        };
        connect().with_context(|| format!("cannot open the registry {}", path.display()))
    }

    /// Opens a copy in `scratch`, for when the disk is too full, or read-only, for SQLite to keep
    /// its index of the write-ahead log beside the original.
    pub fn open_copy(path: &Path, scratch: &Path) -> Result<Self> {
        let copy = scratch.join("registry.db");
        fs::copy(path, &copy)?;
        let log = path.with_extension("db-wal");
        if log.exists() {
            fs::copy(log, copy.with_extension("db-wal"))?;
        }
        Self::open(&copy)
    }

    fn version(&self) -> Result<usize> {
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

    fn migrate(&mut self, migrations: &[&str]) -> Result<()> {
        // Off, so that a migration which rebuilds a table deletes nothing that refers to it. The
        // pragma has no effect inside a transaction.
        self.0.execute_batch("PRAGMA foreign_keys = OFF")?;
        self.write(|Tables(db)| {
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

    /// Never waits for a writer.
    pub fn read<T>(&mut self, view: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        view(&Tables(self.0.transaction()?))
    }

    /// When this returns `Ok`, the change is on the disk. Otherwise none of it is.
    pub fn write<T>(&mut self, change: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        let transaction = self
            .0
            .transaction_with_behavior(TransactionBehavior::Immediate);
        let tables = Tables(transaction.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => anyhow!(Refusal::unavailable(
                "cannot change the registry now: another change has it locked; try again shortly"
            )),
            _ => anyhow!(error).context("cannot change the registry now"),
        })?);
        let result = change(&tables)?;
        tables.0.commit().context("cannot write to the registry")?;
        Ok(result)
    }
}

impl Tables<'_> {
    fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<Result<_, _>>()?)
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }
}

/// A column that holds a value as text.
fn parsed<T: FromStr<Err: Display>>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    row.get_ref(column)?
        .as_str()?
        .parse()
        .map_err(|error| damaged(column, error))
}

fn optional<T: FromStr<Err: Display>>(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<T>> {
    row.get_ref(column)?
        .as_str_or_null()?
        .map(|_| parsed(row, column))
        .transpose()
}

/// A column that holds seconds since 1970.
fn timestamp(row: &Row<'_>, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_second(row.get(column)?).map_err(|error| damaged(column, error))
}

fn optional_timestamp(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<Timestamp>> {
    let seconds: Option<i64> = row.get(column)?;
    seconds.map(|_| timestamp(row, column)).transpose()
}

fn damaged(column: usize, error: impl Display) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_registry_is_versioned_and_in_wal_mode() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("registry.db");
        drop(Registry::create(&path).unwrap());

        let registry = Registry::open(&path).unwrap();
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

            let error = format!("{:#}", Registry::open(file.path()).unwrap_err());
            assert!(error.contains(expected), "{error}");
            assert_eq!(fs::read(file.path()).unwrap(), before);
        }
    }
}
