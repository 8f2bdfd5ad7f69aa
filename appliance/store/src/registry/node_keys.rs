//! The public halves of this node's keys and its hub's, past and present. Old evidence needs them.

use amphikey::{Fingerprint, PublicKey};
use anyhow::Result;
use jiff::Timestamp;

use super::{Tables, from_row, params};

/// A public key of this node or of its hub.
#[derive(Debug)]
pub struct NodeKeyRow {
    pub key: PublicKey,
    pub is_own: bool,
    pub added_at: Timestamp,
    pub retired_at: Option<Timestamp>,
}

from_row!(NodeKeyRow: key, is_own, added_at, retired_at);

impl Tables<'_> {
    /// Oldest first.
    pub fn node_keys(&self) -> Result<Vec<NodeKeyRow>> {
        let sql = "SELECT spki, own, added_at, retired_at FROM node_keys ORDER BY rowid";
        self.all(sql, [])
    }

    /// Leaves a key that is there already as it is.
    pub fn note_node_key(&self, key: &PublicKey, is_own: bool) -> Result<()> {
        self.run(
            "INSERT INTO node_keys (fingerprint, spki, own) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            params![key.fingerprint(), key.to_der(), is_own],
        )
    }

    pub fn retire_node_key(&self, key: &Fingerprint) -> Result<()> {
        let sql = "UPDATE node_keys SET retired_at = unixepoch() WHERE fingerprint = ?";
        self.run(sql, [key])
    }

    /// Any key that this node has ever known, its devices' too.
    pub fn public_key(&self, key: &Fingerprint) -> Result<Option<PublicKey>> {
        let sql = "SELECT spki FROM node_keys WHERE fingerprint = ?1
                   UNION ALL SELECT spki FROM device_keys WHERE fingerprint = ?1
                   UNION ALL SELECT spki FROM removed_keys WHERE fingerprint = ?1";
        self.one(sql, [key])
    }
}
