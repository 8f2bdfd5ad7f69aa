//! The copies of all hubs' evidence. Only PostgreSQL has these tables.

use amphikey::Fingerprint;
use anyhow::Result;
use jiff::Timestamp;

use super::keys::fingerprint;
use super::{Row, Tables, params, timestamp};

const SELECT: &str = "SELECT name, device, bytes, written_at, expires_at FROM evidence_sessions";

/// The copy of one session's file.
#[derive(Debug, Clone, PartialEq)]
pub struct EvidenceRow {
    pub name: String,
    pub device: Fingerprint,
    pub len: u64,
    pub written_at: Timestamp,
    pub expires_at: Timestamp,
}

fn read_row(row: &Row<'_>) -> rusqlite::Result<EvidenceRow> {
    Ok(EvidenceRow {
        name: row.get(0)?,
        device: fingerprint(row, 1)?,
        len: row.get::<i64>(2)?.cast_unsigned(),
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

    /// Empty if it has expired.
    pub fn evidence_content(&self, name: &str) -> Result<Vec<u8>> {
        let sql = "SELECT content FROM evidence_pieces WHERE session = ? ORDER BY start";
        Ok(self
            .rows(sql, [name], |row| row.get::<Vec<u8>>(0))?
            .concat())
    }

    /// Stores each session as it is with the piece at its end, which may be empty.
    pub fn extend_evidence(&self, sessions: &[(EvidenceRow, Vec<u8>)]) -> Result<()> {
        let db = self.postgres()?;
        db.execute_bulk(
            "INSERT INTO evidence_sessions
             SELECT * FROM unnest(?::TEXT[], ?::BYTEA[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[])
             ON CONFLICT (name) DO UPDATE SET bytes = greatest(excluded.bytes, evidence_sessions.bytes),
                 written_at = excluded.written_at, expires_at = excluded.expires_at",
            |put| {
                sessions.iter().try_for_each(|(row, _)| {
                    let (written, expires) = (row.written_at.as_second(), row.expires_at.as_second());
                    put(params![row.name, row.device.as_bytes(), row.len as i64, written, expires])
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

    /// Returns how many sessions went. Hubs that do this at once take different ones.
    pub fn delete_expired_evidence(&self, limit: u32) -> Result<usize> {
        self.execute(
            "DELETE FROM evidence_sessions WHERE name = ANY (ARRAY(
                 SELECT name FROM evidence_sessions WHERE expires_at < unixepoch()
                 LIMIT ? FOR UPDATE SKIP LOCKED))",
            [limit],
        )
    }
}
