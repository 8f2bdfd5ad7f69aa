//! Enrolment tokens. A row holds no secret: that is derived from the id.

use amphikey::{Epoch, Fingerprint};
use amphikey_model::name::Name;
use anyhow::Result;
use jiff::Timestamp;

use super::keys::{fingerprint, optional_fingerprint};
use super::{Row, Tables, params, parsed, timestamp};

const SELECT: &str = "SELECT number, id, device, purpose, hub_key, created_by, created_at, expires_at, revoked, used_by
                      FROM enrolment_tokens";

#[derive(Debug)]
pub struct TokenRow {
    /// Given by the registry.
    pub number: i64,
    pub id: Epoch,
    pub device: Name,
    pub purpose: String,
    pub hub_key: Fingerprint,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub is_revoked: bool,
    pub used_by: Option<Fingerprint>,
}

fn read_row(row: &Row<'_>) -> rusqlite::Result<TokenRow> {
    Ok(TokenRow {
        number: row.get(0)?,
        id: row.get::<[u8; 16]>(1)?.into(),
        device: parsed(row, 2)?,
        purpose: row.get(3)?,
        hub_key: fingerprint(row, 4)?,
        created_by: row.get(5)?,
        created_at: timestamp(row, 6)?,
        expires_at: timestamp(row, 7)?,
        is_revoked: row.get(8)?,
        used_by: optional_fingerprint(row, 9)?,
    })
}

impl Tables<'_> {
    /// Returns its number.
    pub fn insert_token(&self, token: &TokenRow) -> Result<i64> {
        self.number(
            "INSERT INTO enrolment_tokens (number, id, device, purpose, hub_key, created_by, created_at, expires_at)
             VALUES ((SELECT coalesce(max(number), 0) + 1 FROM enrolment_tokens), ?, ?, ?, ?, ?, ?, ?)
             RETURNING number",
            params![
                token.id.as_bytes(),
                token.device.as_str(),
                token.purpose,
                token.hub_key.as_bytes(),
                token.created_by,
                token.created_at.as_second(),
                token.expires_at.as_second()
            ],
        )
    }

    /// The newest first.
    pub fn tokens_before(&self, number: i64, limit: usize) -> Result<Vec<TokenRow>> {
        let sql = format!("{SELECT} WHERE number < ? ORDER BY number DESC LIMIT ?");
        self.rows(&sql, [number, limit as i64], read_row)
    }

    pub fn token_numbered(&self, number: i64) -> Result<Option<TokenRow>> {
        let sql = format!("{SELECT} WHERE number = ?");
        Ok(self.rows(&sql, [number], read_row)?.pop())
    }

    pub fn token_with_id(&self, id: Epoch) -> Result<Option<TokenRow>> {
        let sql = format!("{SELECT} WHERE id = ?");
        Ok(self.rows(&sql, [id.as_bytes()], read_row)?.pop())
    }

    pub fn spend_token(&self, number: i64, key: &Fingerprint) -> Result<()> {
        let sql = "UPDATE enrolment_tokens SET used_by = ? WHERE number = ?";
        self.execute(sql, params![key.as_bytes(), number]).map(drop)
    }

    pub fn revoke_token(&self, number: i64) -> Result<()> {
        let sql = "UPDATE enrolment_tokens SET revoked = TRUE WHERE number = ?";
        self.execute(sql, [number]).map(drop)
    }

    /// Those that name one key of the hub, or else all.
    pub fn revoke_open_tokens(&self, hub_key: Option<&Fingerprint>) -> Result<usize> {
        self.execute(
            "UPDATE enrolment_tokens SET revoked = TRUE
             WHERE used_by IS NULL AND NOT revoked AND expires_at > unixepoch() AND hub_key = coalesce(?, hub_key)",
            [hub_key.map(Fingerprint::as_bytes)],
        )
    }

    /// The open ones for these names, but for those of one purpose.
    pub fn revoke_tokens_of(&self, devices: &[Name], except: Option<&str>) -> Result<()> {
        let sql = format!(
            "UPDATE enrolment_tokens SET revoked = TRUE
             WHERE used_by IS NULL AND NOT revoked AND expires_at > unixepoch()
             AND device {} AND purpose IS DISTINCT FROM ?",
            self.in_list()
        );
        self.execute(&sql, params![serde_json::to_string(devices)?, except])
            .map(drop)
    }

    pub fn count_open_tokens(&self, hub_key: &Fingerprint) -> Result<u32> {
        let sql = "SELECT count(*) FROM enrolment_tokens
                   WHERE used_by IS NULL AND NOT revoked AND expires_at > unixepoch() AND hub_key = ?";
        self.number(sql, [hub_key.as_bytes()])
    }
}
