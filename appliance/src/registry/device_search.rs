//! Finding devices. No query here costs more in a large fleet than in a small one.

use amphikey::{Algorithm, Fingerprint, PublicKey};
use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{KeyState, Tables, parsed, timestamp};
use crate::name::Name;
use crate::service::Trust;

/// The list is in this order, which its two indexes have too.
const ORDER: &str = "ORDER BY name COLLATE NOCASE, name";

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

fn read_device(row: &Row<'_>) -> rusqlite::Result<DeviceRow> {
    Ok(DeviceRow {
        name: parsed(row, 0)?,
        trust: parsed(row, 1)?,
    })
}

fn by_name_sql(is_filtered: bool) -> String {
    let trust = if is_filtered {
        "trust = ?4"
    } else {
        "?4 IS NULL"
    };
    format!(
        "SELECT name, trust FROM devices
         WHERE {trust} AND name COLLATE NOCASE >= ?1 AND name COLLATE NOCASE < ?2
           AND (name COLLATE NOCASE != ?3 OR name > ?3)
         {ORDER} LIMIT ?5"
    )
}

impl Tables<'_> {
    pub fn find_device(&self, name: &Name) -> Result<Option<DeviceRow>> {
        let sql = "SELECT name, trust FROM devices WHERE name = ?";
        Ok(self.rows(sql, [name.as_str()], read_device)?.pop())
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
        // One lower bound, since SQLite seeks to only one.
        let from = prefix.to_ascii_lowercase().max(after.to_ascii_lowercase());
        let until = format!("{prefix}{}", char::MAX);
        let values = params![from, until, after, trust.map(Trust::as_str), limit as i64];
        self.rows(&by_name_sql(trust.is_some()), values, read_device)
    }

    /// The devices that have or had a key from `first` to `last`. That range must be narrow.
    pub fn devices_by_key(
        &self,
        first: &Fingerprint,
        last: &Fingerprint,
    ) -> Result<Vec<DeviceRow>> {
        let sql = format!(
            "SELECT name, trust FROM devices
             WHERE id IN (SELECT device FROM device_keys WHERE fingerprint BETWEEN ? AND ?) {ORDER}"
        );
        self.rows(&sql, [first.as_bytes(), last.as_bytes()], read_device)
    }

    pub fn trust_totals(&self) -> Result<Vec<(Trust, u32)>> {
        let sql = "SELECT trust, devices FROM trust_totals";
        self.rows(sql, [], |row| Ok((parsed(row, 0)?, row.get(1)?)))
    }

    /// Newest first.
    pub fn key_rows(&self, device: &Name) -> Result<Vec<KeyRow>> {
        let sql = "SELECT fingerprint, state, added_at, spki FROM device_keys
                   WHERE device = (SELECT id FROM devices WHERE name = ?) ORDER BY rowid DESC";
        self.rows(sql, [device.as_str()], |row| {
            Ok(KeyRow {
                fingerprint: row.get::<_, [u8; 32]>(0)?.into(),
                state: parsed(row, 1)?,
                added_at: timestamp(row, 2)?,
                spki: row.get(3)?,
            })
        })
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
            let sql = format!("EXPLAIN QUERY PLAN {}", by_name_sql(is_filtered));
            let values = params!["a", "b", "", "verified", 1];
            let plan =
                registry.read(|tables| tables.rows(&sql, values, |row| row.get::<_, String>(3)));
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
