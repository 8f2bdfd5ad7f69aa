//! Enrolment tokens. A row holds no secret: that is derived from the id.

use amphikey::{Epoch, Fingerprint};
use amphikey_model::name::Name;
use anyhow::Result;
use jiff::Timestamp;

use super::{Tables, from_row, params};

const SELECT: &str = "SELECT number, id, device, purpose, hub_key, created_by, created_at, expires_at, revoked, used_by
                      FROM enrolment_tokens";

/// An enrolment token, without its secret.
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

from_row!(TokenRow:
    number, id, device, purpose, hub_key, created_by, created_at, expires_at, is_revoked, used_by);

impl Tables<'_> {
    /// Returns its number.
    pub fn insert_token(&self, token: &TokenRow) -> Result<i64> {
        self.number(
            "INSERT INTO enrolment_tokens (number, id, device, purpose, hub_key, created_by, created_at, expires_at)
             VALUES ((SELECT coalesce(max(number), 0) + 1 FROM enrolment_tokens), ?, ?, ?, ?, ?, ?, ?)
             RETURNING number",
            params![
                token.id,
                token.device,
                token.purpose,
                token.hub_key,
                token.created_by,
                token.created_at,
                token.expires_at
            ],
        )
    }

    /// The newest first.
    pub fn tokens_before(&self, number: i64, limit: usize) -> Result<Vec<TokenRow>> {
        let sql = format!("{SELECT} WHERE number < ? ORDER BY number DESC LIMIT ?");
        self.all(&sql, params![number, limit])
    }

    pub fn token_numbered(&self, number: i64) -> Result<Option<TokenRow>> {
        let sql = format!("{SELECT} WHERE number = ?");
        self.one(&sql, [number])
    }

    pub fn token_with_id(&self, id: Epoch) -> Result<Option<TokenRow>> {
        let sql = format!("{SELECT} WHERE id = ?");
        self.one(&sql, [id])
    }

    pub fn spend_token(&self, number: i64, key: &Fingerprint) -> Result<()> {
        let sql = "UPDATE enrolment_tokens SET used_by = ? WHERE number = ?";
        self.run(sql, params![key, number])
    }

    pub fn revoke_token(&self, number: i64) -> Result<()> {
        let sql = "UPDATE enrolment_tokens SET revoked = TRUE WHERE number = ?";
        self.run(sql, [number])
    }

    /// Revokes the open tokens that name this hub key, or with `None` all of them.
    pub fn revoke_open_tokens(&self, hub_key: Option<&Fingerprint>) -> Result<usize> {
        self.execute(
            "UPDATE enrolment_tokens SET revoked = TRUE
             WHERE used_by IS NULL AND NOT revoked AND expires_at > unixepoch() AND hub_key = coalesce(?, hub_key)",
            [hub_key],
        )
    }

    /// Revokes the open tokens for these devices, except those with the purpose `except`.
    pub fn revoke_tokens_of(&self, devices: &[Name], except: Option<&str>) -> Result<()> {
        let sql = format!(
            "UPDATE enrolment_tokens SET revoked = TRUE
             WHERE used_by IS NULL AND NOT revoked AND expires_at > unixepoch()
             AND device {} AND purpose IS DISTINCT FROM ?",
            self.in_list()
        );
        self.run(&sql, params![serde_json::to_string(devices)?, except])
    }

    pub fn count_open_tokens(&self, hub_key: &Fingerprint) -> Result<u32> {
        let sql = "SELECT count(*) FROM enrolment_tokens
                   WHERE used_by IS NULL AND NOT revoked AND expires_at > unixepoch() AND hub_key = ?";
        self.number(sql, [hub_key])
    }
}
