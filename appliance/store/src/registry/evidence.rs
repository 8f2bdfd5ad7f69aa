//! The copies of all hubs' evidence. Only PostgreSQL has these tables.

use amphikey::Fingerprint;
use anyhow::Result;
use jiff::Timestamp;

use super::{Tables, from_row, params};

const SELECT: &str =
    "SELECT name, device, bytes, written_at, expires_at, is_closed FROM evidence_sessions";

/// The copy of one session's file.
#[derive(Debug, Clone, PartialEq)]
pub struct EvidenceRow {
    pub name: String,
    pub device: Fingerprint,
    pub len: u64,
    pub is_closed: bool,
    pub written_at: Timestamp,
    pub expires_at: Timestamp,
}

from_row!(EvidenceRow: name, device, len, written_at, expires_at, is_closed);

impl Tables<'_> {
    pub fn evidence_named(&self, names: &[&str]) -> Result<Vec<EvidenceRow>> {
        let sql = format!("{SELECT} WHERE name {}", self.in_list());
        self.all(&sql, [serde_json::to_string(names)?])
    }

    /// By name, of one key or of all.
    pub fn evidence_after(
        &self,
        name: &str,
        device: Option<&Fingerprint>,
        limit: u32,
    ) -> Result<Vec<EvidenceRow>> {
        let of_device = device.map_or("?1::BYTEA IS NULL", |_| "device = ?1");
        let sql = format!("{SELECT} WHERE {of_device} AND name > ?2 ORDER BY name LIMIT ?3");
        self.all(&sql, params![device, name, limit])
    }

    /// From the byte `from` on. Empty if it has expired.
    pub fn evidence_content(&self, name: &str, from: u64) -> Result<Vec<u8>> {
        let sql =
            "SELECT substring(content FROM greatest(?2 - start + 1, 1)::INT) FROM evidence_pieces
                   WHERE session = ?1 AND start >= (
                       SELECT max(start) FROM evidence_pieces WHERE session = ?1 AND start <= ?2)
                   ORDER BY start";
        let pieces: Vec<Vec<u8>> = self.all(sql, params![name, from])?;
        Ok(pieces.concat())
    }

    /// Stores each session as it is with the piece at its end, which may be empty. A piece that is
    /// the whole session replaces what was there.
    pub fn extend_evidence(&self, sessions: &[(EvidenceRow, Vec<u8>)]) -> Result<()> {
        let db = self.postgres()?;
        let whole = sessions
            .iter()
            .filter(|(row, piece)| row.len == piece.len() as u64);
        self.delete_evidence(&Vec::from_iter(whole.map(|(row, _)| row.name.as_str())))?;
        db.execute_bulk(
            "INSERT INTO evidence_sessions
             SELECT * FROM unnest(?::TEXT[], ?::BYTEA[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[])
             ON CONFLICT (name) DO UPDATE SET bytes = greatest(excluded.bytes, evidence_sessions.bytes),
                 written_at = excluded.written_at, expires_at = excluded.expires_at",
            |put| {
                sessions.iter().try_for_each(|(row, _)| {
                    put(params![row.name, row.device, row.len, row.written_at, row.expires_at, row.is_closed])
                })
            },
        )?;
        db.execute_bulk(
            "INSERT INTO evidence_pieces SELECT * FROM unnest(?::TEXT[], ?::BIGINT[], ?::BYTEA[])",
            |put| {
                let mut grown = sessions.iter().filter(|(_, piece)| !piece.is_empty());
                grown.try_for_each(|(row, piece)| {
                    let start = row.len as i64 - piece.len() as i64;
                    put(params![row.name, start, piece])
                })
            },
        )
    }

    /// By the database's clock, the oldest first.
    pub fn expired_evidence(&self, limit: u32) -> Result<Vec<EvidenceRow>> {
        let sql = format!("{SELECT} WHERE expires_at < unixepoch() ORDER BY expires_at LIMIT ?");
        self.all(&sql, [limit])
    }

    pub fn delete_evidence(&self, names: &[&str]) -> Result<()> {
        let in_list = self.in_list();
        let sql = format!("DELETE FROM evidence_sessions WHERE name {in_list}");
        self.run(&sql, [serde_json::to_string(names)?])
    }
}
