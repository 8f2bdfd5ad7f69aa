//! The copies of all hubs' evidence. Only PostgreSQL has these tables.

use amphikey::Fingerprint;
use anyhow::Result;
use jiff::Timestamp;

use super::keys::fingerprint;
use super::{Row, Tables, params, timestamp};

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

fn read_row(row: &Row<'_>) -> rusqlite::Result<EvidenceRow> {
    Ok(EvidenceRow {
        name: row.get(0)?,
        device: fingerprint(row, 1)?,
        len: row.get::<i64>(2)?.cast_unsigned(),
        is_closed: row.get::<i64>(5)? != 0,
        written_at: timestamp(row, 3)?,
        expires_at: timestamp(row, 4)?,
    })
}

impl Tables<'_> {
    pub fn evidence_named(&self, names: &[&str]) -> Result<Vec<EvidenceRow>> {
        let sql = format!("{SELECT} WHERE name {}", self.in_list());
        self.rows(&sql, [serde_json::to_string(names)?], read_row)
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
        let device = device.map(Fingerprint::as_bytes);
        self.rows(&sql, params![device, name, limit], read_row)
    }

    /// From the byte `from` on. Empty if it has expired.
    pub fn evidence_content(&self, name: &str, from: u64) -> Result<Vec<u8>> {
        let sql =
            "SELECT substring(content FROM greatest(?2 - start + 1, 1)::INT) FROM evidence_pieces
                   WHERE session = ?1 AND start >= (
                       SELECT max(start) FROM evidence_pieces WHERE session = ?1 AND start <= ?2)
                   ORDER BY start";
        let pieces = self.rows(sql, params![name, from as i64], |row| row.get::<Vec<u8>>(0))?;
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
                    let (written, expires) = (row.written_at.as_second(), row.expires_at.as_second());
                    put(params![row.name, row.device.as_bytes(), row.len as i64, written, expires, row.is_closed])
                })
            },
        )?;
        db.execute_bulk(
            "INSERT INTO evidence_pieces SELECT * FROM unnest(?::TEXT[], ?::BIGINT[], ?::BYTEA[])",
            |put| {
                let mut grown = sessions.iter().filter(|(_, piece)| !piece.is_empty());
                grown.try_for_each(|(row, piece)| {
                    put(params![
                        row.name,
                        row.len as i64 - piece.len() as i64,
                        piece
                    ])
                })
            },
        )
    }

    /// By the database's clock, the oldest first.
    pub fn expired_evidence(&self, limit: u32) -> Result<Vec<EvidenceRow>> {
        let sql = format!("{SELECT} WHERE expires_at < unixepoch() ORDER BY expires_at LIMIT ?");
        self.rows(&sql, [limit], read_row)
    }

    pub fn delete_evidence(&self, names: &[&str]) -> Result<()> {
        let sql = format!(
            "DELETE FROM evidence_sessions WHERE name {}",
            self.in_list()
        );
        self.execute(&sql, [serde_json::to_string(names)?])
            .map(drop)
    }
}
