//! Which hub of a cluster has which private key. Only PostgreSQL has this table.

use amphikey::Fingerprint;
use anyhow::Result;

use super::{Tables, params};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Holding {
    /// The hub's member key.
    pub hub: Fingerprint,
    pub key: Fingerprint,
    /// The hub has made it its current key, now or earlier.
    pub was_in_force: bool,
}

impl Tables<'_> {
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        self.rows("SELECT hub, key, was_in_force FROM hub_keys", [], |row| {
            Ok(Holding {
                hub: row.get::<[u8; 32]>(0)?.into(),
                key: row.get::<[u8; 32]>(1)?.into(),
                was_in_force: row.get(2)?,
            })
        })
    }

    /// A key that was in force stays marked so.
    pub fn put_holding(&self, holding: &Holding) -> Result<()> {
        self.execute(
            "INSERT INTO hub_keys (hub, key, was_in_force) VALUES (?1, ?2, ?3)
             ON CONFLICT (hub, key) DO UPDATE SET was_in_force = hub_keys.was_in_force OR ?3",
            params![
                holding.hub.as_bytes(),
                holding.key.as_bytes(),
                holding.was_in_force
            ],
        )
        .map(drop)
    }

    pub fn delete_holding(&self, holding: &Holding) -> Result<()> {
        let sql = "DELETE FROM hub_keys WHERE hub = ? AND key = ?";
        self.execute(sql, [holding.hub.as_bytes(), holding.key.as_bytes()])
            .map(drop)
    }
}
