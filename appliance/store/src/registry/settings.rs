//! The hub's policy, and its release key.

use amphikey::PublicKey;
use amphikey_model::policy::migrated;
use anyhow::Result;
use jiff::Timestamp;

use super::{FromRow, Row, Tables, from_row, params};

/// Of the texts that are stored now.
pub(super) const POLICY_FORMAT: i64 = 2;

/// One revision of the policy, without its text.
#[derive(Debug)]
pub struct PolicyRow {
    pub revision: i64,
    pub applied_at: Timestamp,
    pub author: String,
    pub note: Option<String>,
}

from_row!(PolicyRow: revision, applied_at, author, note);

/// Bytes that are no longer UTF-8 become a character that TOML forbids. The policy then counts as
/// damaged, and the registry does not. The next column has the format.
fn read_toml(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    let bytes = row.get_ref(column)?.as_bytes()?;
    let text = String::from_utf8(bytes.into());
    let text =
        text.unwrap_or_else(|_| String::from_utf8_lossy(bytes).replace('\u{fffd}', "\u{1a}"));
    let is_current = row.get::<i64>(column + 1)? >= POLICY_FORMAT;
    Ok(if is_current { text } else { migrated(text) })
}

impl Tables<'_> {
    /// The policy in force with its revision, if that is later than `revision`.
    pub fn policy_since(&self, revision: i64) -> Result<Option<(i64, String)>> {
        let sql = "SELECT revision, toml, format FROM policies WHERE revision > ? ORDER BY revision DESC LIMIT 1";
        let read = |row: &Row<'_>| Ok((row.get(0)?, read_toml(row, 1)?));
        Ok(self.rows(sql, [revision], read)?.pop())
    }

    /// That revision with its text, or else the one in force.
    pub fn policy(&self, revision: Option<i64>) -> Result<Option<(PolicyRow, String)>> {
        let sql = "SELECT revision, applied_at, author, note, toml, format FROM policies
                   WHERE revision = coalesce(?, (SELECT max(revision) FROM policies))";
        let read = |row: &Row<'_>| Ok((PolicyRow::from_row(row)?, read_toml(row, 4)?));
        Ok(self.rows(sql, [revision], read)?.pop())
    }

    /// Newest first.
    pub fn policies_before(&self, revision: i64, limit: usize) -> Result<Vec<PolicyRow>> {
        let sql = "SELECT revision, applied_at, author, note FROM policies
                   WHERE revision < ? ORDER BY revision DESC LIMIT ?";
        self.all(sql, params![revision, limit])
    }

    /// Returns its revision.
    pub fn insert_policy(&self, toml: &str, author: &str, note: Option<&str>) -> Result<i64> {
        let sql = "INSERT INTO policies (revision, toml, author, note, format)
                   VALUES ((SELECT coalesce(max(revision), 0) + 1 FROM policies), ?, ?, ?, ?) RETURNING revision";
        self.announce();
        self.number(sql, params![toml, author, note, POLICY_FORMAT])
    }

    /// A user's draft: the revision that it began from, and its text.
    pub fn policy_draft(&self, user: &str) -> Result<Option<(i64, String)>> {
        let sql = "SELECT base, toml FROM policy_drafts WHERE author = ?";
        self.one(sql, [user])
    }

    pub fn set_policy_draft(&self, user: &str, draft: Option<(i64, &str)>) -> Result<()> {
        self.execute("DELETE FROM policy_drafts WHERE author = ?", [user])?;
        if let Some((base, toml)) = draft {
            let sql = "INSERT INTO policy_drafts (author, base, toml) VALUES (?, ?, ?)";
            self.execute(sql, params![user, base, toml])?;
        }
        Ok(())
    }

    pub fn release_key(&self) -> Result<Option<PublicKey>> {
        let der = self.one::<Vec<u8>>("SELECT spki FROM release_key", [])?;
        Ok(der.as_deref().map(PublicKey::from_der).transpose()?)
    }

    pub fn set_release_key(&self, key: &PublicKey) -> Result<()> {
        self.execute("DELETE FROM release_key", [])?;
        let sql = "INSERT INTO release_key (id, spki) VALUES (1, ?)";
        self.run(sql, params![key.to_der()])
    }

    /// Differs from this connection's last answer if another has changed the registry since.
    pub fn data_version(&self) -> Result<i64> {
        self.number("PRAGMA data_version", [])
    }
}
