//! Finding devices. No query here costs more in a large fleet than in a small one.

use amphikey::{Algorithm, Fingerprint, PublicKey};
use amphikey_model::device::{KeyState, Trust};
use amphikey_model::name::Name;
use anyhow::Result;
use jiff::Timestamp;

use super::{Tables, from_row, params};

/// A device in a list.
#[derive(Debug, Clone)]
pub struct DeviceRow {
    pub name: Name,
    pub trust: Trust,
}

/// A key, not parsed yet.
#[derive(Debug)]
pub struct KeyRow {
    pub fingerprint: Fingerprint,
    pub state: KeyState,
    pub added_at: Timestamp,
    spki: Vec<u8>,
}

impl KeyRow {
    pub fn algorithm(&self) -> Result<Algorithm> {
        Ok(PublicKey::from_der(&self.spki)?.algorithm())
    }
}

from_row!(DeviceRow: name, trust);
from_row!(KeyRow: fingerprint, state, added_at, spki);

impl Tables<'_> {
    /// The list is in the order of this and then the name, which its two indexes have too.
    fn folded_name(&self) -> &'static str {
        self.either("name COLLATE NOCASE", "lower(name)")
    }

    fn by_name_sql(&self, is_filtered: bool) -> String {
        let trust = match is_filtered {
            true => "trust = ?5",
            false => "CAST(?5 AS TEXT) IS NULL",
        };
        let folded = self.folded_name();
        format!(
            "SELECT name, trust FROM devices
             WHERE {trust} AND {folded} >= ?1 AND {folded} < ?2 AND ({folded} != ?3 OR name > ?4)
             ORDER BY {folded}, name LIMIT ?6"
        )
    }

    pub fn find_device(&self, name: &Name) -> Result<Option<DeviceRow>> {
        let sql = "SELECT name, trust FROM devices WHERE name = ?";
        self.one(sql, [name])
    }

    /// The case of ASCII letters does not count, in `prefix` or in the order.
    pub fn devices_by_name(
        &self,
        prefix: &str,
        trust: Option<Trust>,
        after: Option<&Name>,
        limit: usize,
    ) -> Result<Vec<DeviceRow>> {
        let after = after.map_or("", Name::as_str);
        let (prefix, folded_after) = (prefix.to_ascii_lowercase(), after.to_ascii_lowercase());
        // One lower bound, since SQLite seeks to only one.
        let from = (&prefix).max(&folded_after);
        let until = format!("{prefix}{}", char::MAX);
        let values = params![from, until, folded_after, after, trust, limit];
        self.all(&self.by_name_sql(trust.is_some()), values)
    }

    /// The devices that have or had a key from `first` to `last`. That range must be narrow.
    pub fn devices_by_key(
        &self,
        first: &Fingerprint,
        last: &Fingerprint,
    ) -> Result<Vec<DeviceRow>> {
        let sql = format!(
            "SELECT name, trust FROM devices
             WHERE id IN (SELECT device FROM device_keys WHERE fingerprint BETWEEN ? AND ?)
             ORDER BY {}, name",
            self.folded_name()
        );
        self.all(&sql, [first, last])
    }

    pub fn trust_totals(&self) -> Result<Vec<(Trust, u32)>> {
        let sql = "SELECT trust, devices FROM trust_totals";
        self.all(sql, [])
    }

    /// Newest first.
    pub fn key_rows(&self, device: &Name) -> Result<Vec<KeyRow>> {
        let sql = "SELECT fingerprint, state, added_at, spki FROM device_keys
                   WHERE device = (SELECT id FROM devices WHERE name = ?) ORDER BY rowid DESC";
        self.all(sql, [device])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Registry;

    #[test]
    fn a_page_is_one_seek_in_an_index_and_needs_no_sorting() {
        let folder = tempfile::tempdir().unwrap();
        let mut registry = Registry::create(&folder.path().join("registry.db")).unwrap();
        for is_filtered in [false, true] {
            let values = params!["a", "b", "", "", "verified", 1u32];
            let plan = registry.read(|tables| {
                let sql = format!("EXPLAIN QUERY PLAN {}", tables.by_name_sql(is_filtered));
                tables.rows(&sql, values, |row| row.get::<String>(3))
            });
            let plan = plan.unwrap();
            let seek = if is_filtered {
                "(trust=? AND name>? AND name<?)"
            } else {
                "(name>? AND name<?)"
            };
            assert!(plan.len() == 1 && plan[0].ends_with(seek), "{plan:?}");
        }
    }
}
