//! How hubs that share a database learn that it has changed, or has gone back.

use anyhow::Result;
use rand::Rng;

use super::{Db, Tables};
use crate::random;

impl Tables<'_> {
    pub(super) fn extend_history(&self) -> Result<()> {
        if let (Db::Postgres(_), true) = (self.db, self.has_news.get()) {
            self.execute(
                "WITH added AS (INSERT INTO history SELECT coalesce(max(number), 0) + 1, ? FROM history)
                 SELECT pg_notify('amphikey', '')",
                [random::system().next_u64().cast_signed()],
            )?;
        }
        Ok(())
    }
}
