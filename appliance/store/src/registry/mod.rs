//! The registry, in SQLite or PostgreSQL. All SQL is in this module, and no rule about what may be
//! stored.

mod activity;
mod assignment;
mod audit;
mod brakes;
mod broadcasts;
mod device_search;
mod devices;
mod enrolment;
mod evidence;
mod evidence_index;
mod history;
mod hub_keys;
mod hubs;
mod keys;
mod meters;
mod node_keys;
mod observations;
mod packages;
mod params;
mod postgres;
mod recoveries;
mod removed_keys;
mod rollouts;
mod row;
mod settings;
mod sqlite;
mod subtrees;
mod tables;
#[cfg(test)]
mod tests;
mod transfer;
mod tunnel_connections;
mod tunnels;
#[cfg(test)]
mod upgrades;
mod usage;
mod users;
mod vitals;

use std::path::Path;
use std::time::{Duration, Instant};

use amphikey_model::refusal::Refusal;
use anyhow::{Context, Result, anyhow};

pub use self::activity::UnregisteredRow;
pub use self::audit::{AuditFilter, AuditRow};
pub use self::device_search::{DeviceRow, KeyRow};
pub use self::enrolment::TokenRow;
pub use self::evidence::EvidenceRow;
pub use self::evidence_index::{IndexEntry, IndexPlace, IndexProgress, IndexQuery, METER_STRIDE};
pub use self::hub_keys::Holding;
pub use self::hubs::HubRow;
pub use self::meters::{MeterRow, MeterText};
pub use self::node_keys::NodeKeyRow;
use self::params::{Param, Params, params};
use self::postgres::Access;
pub use self::postgres::{Postgres, Subscription};
pub use self::recoveries::{Recovery, RotatedKey};
pub use self::rollouts::RolloutRow;
use self::row::{FromRow, Row, damaged, from_row};
pub use self::settings::PolicyRow;
use self::sqlite::Sqlite;
use self::tables::Db;
pub use self::tables::Tables;
pub use self::usage::UsageRow;
pub use self::users::{ApiTokenRow, UserRow};

/// How long a change waits for the write lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// The same for a change that can be retried later.
const SHORT_LOCK_TIMEOUT: Duration = Duration::from_millis(300);
/// The same for a revocation: several times what the largest import takes.
pub const REVOCATION_TIMEOUT: Duration = Duration::from_secs(600);
const LOCKED: &str =
    "cannot change the registry now: another change has it locked; try again shortly";

/// An open registry. All access goes through a transaction.
#[derive(Debug)]
pub struct Registry(Store);

#[derive(Debug)]
enum Store {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Registry {
    /// Opens a file, and makes it if there is none.
    pub fn create(path: &Path) -> Result<Self> {
        Sqlite::create(path).map(Store::Sqlite).map(Self)
    }

    pub fn open(path: &Path) -> Result<Self> {
        Sqlite::open(path).map(Store::Sqlite).map(Self)
    }

    /// Opens a copy in `temporary`, for a disk that is too full, or read-only, for SQLite's WAL
    /// index.
    pub fn open_copy(path: &Path, temporary: &Path) -> Result<Self> {
        Sqlite::open_copy(path, temporary)
            .map(Store::Sqlite)
            .map(Self)
    }

    /// Opens a lone node's index of evidence, and makes it if there is none. It has no other tables.
    pub fn open_evidence_index(path: &Path) -> Result<Self> {
        Sqlite::open_evidence_index(path)
            .map(Store::Sqlite)
            .map(Self)
    }

    /// Whether SQLite has found its file to be corrupt.
    pub fn is_damage(error: &anyhow::Error) -> bool {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        let code = error
            .downcast_ref()
            .and_then(rusqlite::Error::sqlite_error_code);
        matches!(code, Some(DatabaseCorrupt | NotADatabase))
    }

    /// Opens a database, and makes the schema if there is none.
    pub fn create_in(database: Postgres) -> Result<Self> {
        database.create()?;
        Ok(Self::open_in(database))
    }

    /// It takes a connection only for the length of each transaction.
    pub fn open_in(database: Postgres) -> Self {
        Self(Store::Postgres(database))
    }

    /// Sees the registry as it was at one moment, and never waits for a writer.
    pub fn read<T>(&mut self, view: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        self.transaction(Access::Read, view)
    }

    /// Runs `change` under the write lock, which all hubs share. On `Ok` the change is durable.
    /// Otherwise none of it is stored, unless the error says that the outcome is unknown.
    pub fn write<T>(&mut self, change: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        self.write_locked(Access::Write, change)
    }

    /// As [`write`](Self::write), but gives up after 300 ms without the lock.
    pub fn write_promptly<T>(
        &mut self,
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        self.write_locked(Access::WritePromptly, change)
    }

    fn write_locked<T>(
        &mut self,
        access: Access,
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        self.transaction(access, |tables| {
            let outcome = change(tables)?;
            tables.extend_history()?;
            Ok(outcome)
        })
    }

    /// As [`write`](Self::write), but retries for the lock until [`REVOCATION_TIMEOUT`]. `on_delay`
    /// is called as soon as it has to wait.
    pub fn write_with_retries<T>(
        &mut self,
        on_delay: impl FnOnce(),
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        let deadline = Instant::now() + REVOCATION_TIMEOUT;
        let (mut on_delay, mut change) = (Some(on_delay), Some(change));
        loop {
            let access = match on_delay {
                Some(_) => Access::WritePromptly,
                None => Access::Write,
            };
            let outcome =
                self.write_locked(access, |tables| change.take().ok_or_else(locked)?(tables));
            let refusal = outcome.as_ref().err().and_then(Refusal::within);
            let got_no_lock =
                change.is_some() && refusal.is_some_and(|refusal| refusal.message == LOCKED);
            if !got_no_lock || Instant::now() >= deadline {
                return outcome;
            }
            if let Some(on_delay) = on_delay.take() {
                on_delay();
            }
        }
    }

    /// For rows that only this hub writes. In PostgreSQL it neither waits for other writers nor
    /// holds them up, so what it reads may change under it.
    pub fn write_unlocked<T>(
        &mut self,
        change: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        self.transaction(Access::WriteUnlocked, change)
    }

    /// Fills the empty file at `path` with the whole registry as it was at one moment, for SQLite.
    pub fn snapshot(&mut self, path: &Path) -> Result<()> {
        let copied = match &self.0 {
            Store::Sqlite(file) => file.snapshot(path),
            Store::Postgres(_) => self.read(|source| {
                let mut copy = Sqlite::create(path)?;
                // It is thrown away after any failure, and so needs no journal on the disk.
                copy.0.execute_batch("PRAGMA journal_mode = MEMORY")?;
                copy.write(|db| Tables::new(Db::Sqlite(db)).fill_from(source))
            }),
        };
        copied.context("cannot copy the registry")
    }

    fn transaction<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&Tables<'_>) -> Result<T>,
    ) -> Result<T> {
        match (&mut self.0, access) {
            (Store::Sqlite(file), Access::Read) => {
                file.read(|db| work(&Tables::new(Db::Sqlite(db))))
            }
            (Store::Sqlite(file), Access::WritePromptly) => {
                file.0.busy_timeout(SHORT_LOCK_TIMEOUT)?;
                let outcome = file.write(|db| work(&Tables::new(Db::Sqlite(db))));
                file.0.busy_timeout(LOCK_TIMEOUT)?;
                outcome
            }
            (Store::Sqlite(file), _) => file.write(|db| work(&Tables::new(Db::Sqlite(db)))),
            (Store::Postgres(database), _) => {
                database.transaction(access, |db| work(&Tables::new(Db::Postgres(db))))
            }
        }
    }
}

fn locked() -> anyhow::Error {
    anyhow!(Refusal::unavailable(LOCKED))
}
