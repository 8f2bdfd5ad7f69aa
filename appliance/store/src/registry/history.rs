//! The history of marks, from which hubs learn that their registry has changed or was rolled back.
//! A mark is a number that identifies one committed change.

use anyhow::Result;
use jiff::Timestamp;

use super::{Db, Tables};

impl Tables<'_> {
    /// The mark of the last change that hubs must apply. It grows with each change.
    pub fn last_mark(&self) -> Result<i64> {
        self.number("SELECT coalesce(max(mark), 0) FROM history", [])
    }

    /// The same, but `None` in SQLite, where nobody replaces the registry under a running node.
    pub fn history_head(&self) -> Result<Option<i64>> {
        match self.db {
            Db::Sqlite(_) => Ok(None),
            Db::Postgres(_) => self.last_mark().map(Some),
        }
    }

    /// Whether the database still holds all that it held when `mark` was its head.
    pub fn history_holds(&self, mark: i64) -> Result<bool> {
        Ok(mark == 0 || self.number("SELECT 1 FROM history WHERE mark = ?", [mark])?)
    }

    /// Adds a mark after `lost`, even if the database's clock is behind.
    pub fn move_history_past(&self, lost: i64) -> Result<()> {
        self.announce();
        let sql = "INSERT INTO history VALUES (?) ON CONFLICT DO NOTHING";
        self.run(sql, [lost.saturating_add(1)])
    }

    pub(super) fn extend_history(&self) -> Result<()> {
        match self.db {
            _ if !self.must_notify.get() => Ok(0),
            Db::Sqlite(_) => self.execute(
                "INSERT INTO history SELECT max(coalesce(max(mark), 0) + 1, ?) FROM history",
                [Timestamp::now().as_microsecond()],
            ),
            Db::Postgres(_) => self.execute(
                "WITH added AS (
                     INSERT INTO history
                     SELECT greatest(max(mark) + 1, extract(epoch FROM clock_timestamp()) * 1000000) FROM history
                 ) SELECT pg_notify('amphikey', '')",
                [],
            ),
        }
        .map(drop)
    }
}
