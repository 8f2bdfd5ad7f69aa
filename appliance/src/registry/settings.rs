//! The hub's policy, and a field gateway's assignment.

use anyhow::Result;

use super::Tables;

impl Tables<'_> {
    /// The policy in force with its revision, if that is later than `revision`.
    pub fn policy_since(&self, revision: i64) -> Result<Option<(i64, String)>> {
        let sql =
            "SELECT revision, toml FROM policies WHERE revision > ? ORDER BY revision DESC LIMIT 1";
        Ok(self
            .rows(sql, [revision], |row| Ok((row.get(0)?, row.get(1)?)))?
            .pop())
    }

    pub fn insert_policy(&self, toml: &str) -> Result<()> {
        self.execute("INSERT INTO policies (toml) VALUES (?)", [toml])
            .map(drop)
    }

    pub fn assignment(&self) -> Result<Option<Vec<u8>>> {
        Ok(self
            .rows("SELECT body FROM assignment", [], |row| row.get(0))?
            .pop())
    }

    /// Differs from this connection's last answer if another has changed the registry since.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self
            .0
            .pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    pub fn store_assignment(&self, body: &[u8]) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO assignment (id, body) VALUES (1, ?)",
            [body],
        )
        .map(drop)
    }
}
