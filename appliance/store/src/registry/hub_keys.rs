//! Which hub of a cluster has which private key. Only PostgreSQL has this table.

use amphikey::Fingerprint;
use anyhow::Result;

use super::{Tables, from_row, params};

/// Records that one hub holds one of the cluster's private keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Holding {
    /// The hub's member key.
    pub hub: Fingerprint,
    pub key: Fingerprint,
    /// The hub has made it its current key, now or earlier.
    pub was_in_force: bool,
}

from_row!(Holding: hub, key, was_in_force);

impl Tables<'_> {
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        self.all("SELECT hub, key, was_in_force FROM hub_keys", [])
    }

    /// A key that was in force stays marked so.
    pub fn put_holding(&self, holding: &Holding) -> Result<()> {
        self.run(
            "INSERT INTO hub_keys (hub, key, was_in_force) VALUES (?1, ?2, ?3)
             ON CONFLICT (hub, key) DO UPDATE SET was_in_force = hub_keys.was_in_force OR ?3",
            params![holding.hub, holding.key, holding.was_in_force],
        )
    }

    pub fn delete_holding(&self, holding: &Holding) -> Result<()> {
        let sql = "DELETE FROM hub_keys WHERE hub = ? AND key = ?";
        self.run(sql, [holding.hub, holding.key])
    }
}
