//! The public halves of this node's keys and its hub's, past and present. Old evidence needs them.

use amphikey::{Fingerprint, PublicKey};
use anyhow::Result;
use jiff::Timestamp;

use super::keys::public_key;
use super::{Tables, optional_timestamp, params, timestamp};

#[derive(Debug)]
pub struct NodeKeyRow {
    pub key: PublicKey,
    pub is_own: bool,
    pub added_at: Timestamp,
    pub retired_at: Option<Timestamp>,
}

impl Tables<'_> {
    /// Oldest first.
    pub fn node_keys(&self) -> Result<Vec<NodeKeyRow>> {
        let sql = "SELECT spki, own, added_at, retired_at FROM node_keys ORDER BY rowid";
        self.rows(sql, [], |row| {
            Ok(NodeKeyRow {
                key: public_key(row, 0)?,
                is_own: row.get(1)?,
                added_at: timestamp(row, 2)?,
                retired_at: optional_timestamp(row, 3)?,
            })
        })
    }

    /// Leaves a key that is there already as it is.
    pub fn note_node_key(&self, key: &PublicKey, is_own: bool) -> Result<()> {
        self.execute(
            "INSERT INTO node_keys (fingerprint, spki, own) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            params![key.fingerprint().as_bytes(), key.to_der(), is_own],
        )
        .map(drop)
    }

    pub fn retire_node_key(&self, key: &Fingerprint) -> Result<()> {
        let sql = "UPDATE node_keys SET retired_at = unixepoch() WHERE fingerprint = ?";
        self.execute(sql, [key.as_bytes()]).map(drop)
    }

    /// Any key that this node has ever known, its devices' too.
    pub fn public_key(&self, key: &Fingerprint) -> Result<Option<PublicKey>> {
        let sql = "SELECT spki FROM node_keys WHERE fingerprint = ?1
                   UNION ALL SELECT spki FROM device_keys WHERE fingerprint = ?1
                   UNION ALL SELECT spki FROM removed_keys WHERE fingerprint = ?1";
        Ok(self
            .rows(sql, [key.as_bytes()], |row| public_key(row, 0))?
            .pop())
    }
}
