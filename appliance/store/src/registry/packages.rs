//! Signed packages, in pieces, so that no change holds the lock for long and no hub holds one whole.

use amphikey_model::management::release::PackageSignature;
use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Tables, params};

impl Tables<'_> {
    /// Each one's signature, and when it was added.
    pub fn packages(&self) -> Result<Vec<(PackageSignature, Timestamp)>> {
        let sql = "SELECT signature, added_at FROM packages ORDER BY sha256";
        let parse = |(text, added_at): (String, Timestamp)| {
            let signature = PackageSignature::parse(&text);
            Ok((signature.context("a stored package is damaged")?, added_at))
        };
        self.all(sql, [])?.into_iter().map(parse).collect()
    }

    /// Replaces the signature of a package that is there already.
    pub fn put_package(&self, signature: &PackageSignature) -> Result<()> {
        let sql = "INSERT INTO packages VALUES (?1, unixepoch(), ?2)
                   ON CONFLICT (sha256) DO UPDATE SET signature = ?2";
        self.run(
            sql,
            params![signature.unverified().sha256, signature.to_string()],
        )
    }

    /// Its pieces are then strays.
    pub fn delete_package(&self, sha256: &str) -> Result<()> {
        self.run("DELETE FROM packages WHERE sha256 = ?", [sha256])
    }

    pub fn put_piece(&self, sha256: &str, number: u64, bytes: &[u8]) -> Result<()> {
        let sql =
            "INSERT INTO package_pieces VALUES (?, ?, unixepoch(), ?) ON CONFLICT (sha256, number)
                   DO UPDATE SET added_at = excluded.added_at, bytes = excluded.bytes";
        self.run(sql, params![sha256, number, bytes])
    }

    pub fn piece(&self, sha256: &str, number: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM package_pieces WHERE sha256 = ? AND number = ?";
        self.one(sql, params![sha256, number])
    }

    pub fn count_pieces(&self, sha256: &str) -> Result<u64> {
        self.number(
            "SELECT count(*) FROM package_pieces WHERE sha256 = ?",
            [sha256],
        )
    }

    /// The hashes under which pieces were stored before that time, and which no package has.
    pub fn strays(&self, before: i64) -> Result<Vec<String>> {
        let sql = "SELECT sha256 FROM package_pieces
                   WHERE number = 0 AND added_at < ? AND sha256 NOT IN (SELECT sha256 FROM packages)";
        self.all(sql, [before])
    }

    /// Deletes the last pieces under a hash that no package has, and returns whether there were any.
    pub fn delete_stray_pieces(&self, sha256: &str, limit: usize) -> Result<bool> {
        let sql = "DELETE FROM package_pieces
                   WHERE sha256 = ?1 AND sha256 NOT IN (SELECT sha256 FROM packages) AND number IN (
                       SELECT number FROM package_pieces WHERE sha256 = ?1 ORDER BY number DESC LIMIT ?2)";
        Ok(self.execute(sql, params![sha256, limit])? > 0)
    }
}
