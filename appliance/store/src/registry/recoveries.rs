//! Restores and rollbacks of the registry, and their review by an admin.

use amphikey::Fingerprint;
use amphikey_model::changes::RecoveryCause;
use amphikey_model::name::Name;
use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::settings::POLICY_FORMAT;
use super::{Tables, from_row, params};

/// One occasion on which the registry went back to an earlier state.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Recovery {
    pub cause: RecoveryCause,
    /// What was changed after this is lost.
    pub as_of: Timestamp,
    pub began_at: Timestamp,
    pub detail: String,
}

/// A gateway whose new key waits to be accepted.
#[derive(Debug, Clone, Serialize)]
pub struct RotatedKey {
    pub device: Name,
    #[serde(serialize_with = "amphikey_model::as_text::serialize")]
    pub fingerprint: Fingerprint,
    /// Where it has reported from.
    pub origin: String,
}

from_row!(RotatedKey: device, fingerprint, origin);

impl Tables<'_> {
    /// Those that nobody has confirmed, the oldest first.
    pub fn open_recoveries(&self) -> Result<Vec<Recovery>> {
        self.recoveries_where("confirmed_at IS NULL")
    }

    pub fn last_recovery(&self) -> Result<Option<Recovery>> {
        Ok(self.recoveries_where("true")?.pop())
    }

    fn recoveries_where(&self, condition: &str) -> Result<Vec<Recovery>> {
        let sql = format!(
            "SELECT cause = 'restore', as_of, began_at, detail FROM recoveries WHERE {condition} ORDER BY id"
        );
        self.rows(&sql, [], |row| {
            Ok(Recovery {
                cause: match row.get(0)? {
                    true => RecoveryCause::Restore,
                    false => RecoveryCause::Rewind,
                },
                as_of: row.get(1)?,
                began_at: row.get(2)?,
                detail: row.get(3)?,
            })
        })
    }

    /// A rewind covers every mark that was issued before now. Running rollouts are paused.
    pub fn insert_recovery(&self, recovery: &Recovery) -> Result<()> {
        let now = self.number::<i64>("SELECT unixepoch()", [])? * 1_000_000;
        let (cause, covers) = match recovery.cause {
            RecoveryCause::Restore => ("restore", 0),
            RecoveryCause::Rewind => ("rewind", now.max(self.last_mark()?)),
        };
        self.pause_rollouts()?;
        self.announce();
        self.run(
            "INSERT INTO recoveries (id, cause, as_of, began_at, covers, detail)
             VALUES ((SELECT coalesce(max(id), 0) + 1 FROM recoveries), ?, ?, ?, ?, ?)",
            params![
                cause,
                recovery.as_of,
                recovery.began_at,
                covers,
                recovery.detail
            ],
        )
    }

    pub fn confirm_recoveries(&self) -> Result<()> {
        let sql = "UPDATE recoveries SET confirmed_at = unixepoch() WHERE confirmed_at IS NULL";
        self.run(sql, [])
    }

    /// Whether `mark` is missing from the history, and no recorded recovery covers it.
    pub fn has_lost(&self, mark: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM recoveries WHERE covers >= ?";
        Ok(!self.history_holds(mark)? && !self.number::<bool>(sql, [mark])?)
    }

    /// Whether an admin has accepted the loss of that mark.
    pub fn is_loss_confirmed(&self, mark: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM recoveries WHERE covers >= ? AND confirmed_at IS NOT NULL";
        self.number(sql, [mark])
    }

    /// Puts a lost revision in force again, unless the registry has that or a later one.
    pub fn put_policy_back(&self, revision: i64, toml: &str) -> Result<bool> {
        if self.policy_since(revision - 1)?.is_some() {
            return Ok(false);
        }
        self.announce();
        let sql = "INSERT INTO policies (revision, toml, format, author, note)
                   VALUES (?, ?, ?, 'node', 'put back, since the database had lost it')";
        Ok(self.execute(sql, params![revision, toml, POLICY_FORMAT])? > 0)
    }

    pub fn api_token_digests(&self) -> Result<Vec<(Name, [u8; 32])>> {
        let sql = "SELECT name, digest FROM api_tokens ORDER BY name";
        self.all(sql, [])
    }

    pub fn insert_rotated_key(&self, key: &Fingerprint, origin: &str) -> Result<()> {
        let sql = "INSERT INTO rotated_keys VALUES (?, ?)";
        self.run(sql, params![key, origin])
    }

    /// Whether a gateway has reported this key, even if it was accepted or rejected since.
    pub fn was_reported(&self, key: &Fingerprint) -> Result<bool> {
        let sql = "SELECT 1 FROM rotated_keys WHERE fingerprint = ?";
        self.number(sql, [key])
    }

    /// By device.
    pub fn rotated_keys(&self) -> Result<Vec<RotatedKey>> {
        let sql = "SELECT name, fingerprint, origin FROM rotated_keys
                   JOIN device_keys USING (fingerprint) JOIN devices ON id = device
                   WHERE state = 'pending' ORDER BY name";
        self.all(sql, [])
    }
}
