//! The hubs of a cluster. Only PostgreSQL has this table.

use amphikey::PublicKey;
use anyhow::Result;

use super::{Tables, from_row, params};

/// Anyone who can write to the database may have made it, so nothing in it is parsed here.
#[derive(Debug)]
pub struct HubRow {
    pub spki: Vec<u8>,
    pub name: String,
    /// Empty if it has none.
    pub address: String,
    /// With spaces between them.
    pub urls: String,
    pub is_public: bool,
    pub mac: Vec<u8>,
    pub is_removed: bool,
}

from_row!(HubRow: spki, name, address, urls, mac, is_removed, is_public);

impl Tables<'_> {
    /// By name, with those that were removed.
    pub fn hubs(&self) -> Result<Vec<HubRow>> {
        let sql =
            "SELECT spki, name, address, urls, mac, removed, public FROM hubs ORDER BY name, spki";
        self.all(sql, [])
    }

    /// Adds a hub, or changes it.
    pub fn put_hub(&self, key: &PublicKey, row: &HubRow) -> Result<()> {
        self.execute(
            "INSERT INTO hubs (fingerprint, spki, name, address, urls, mac, removed, public)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (fingerprint) DO UPDATE
             SET spki = ?2, name = ?3, address = ?4, urls = ?5, mac = ?6, removed = ?7, public = ?8",
            params![
                key.fingerprint(),
                row.spki,
                row.name,
                row.address,
                row.urls,
                row.mac,
                row.is_removed,
row.is_public
            ],
        )?;
        self.announce();
        Ok(())
    }
}
