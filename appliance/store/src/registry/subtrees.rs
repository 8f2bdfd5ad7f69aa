//! The entries above and below an ApTitle, and the meters that were adopted in subtrees.
//!
//! A key is an ApTitle's [`sort_key`]. It starts with the keys of all the titles above it.

use std::collections::{BTreeMap, BTreeSet};

use amphikey_model::name::Name;
use amphikey_model::title_order::{keys_above, sort_key};
use anyhow::Result;
use c1222::ApTitle;

use super::meters::past;
use super::{MeterRow, Tables, params};

/// The most keys in one query.
const KEYS_AT_ONCE: usize = 10_000;

impl Tables<'_> {
    /// The entry that routes a title: its own, or the nearest above it.
    pub fn entry_of(&self, ap_title: &ApTitle) -> Result<Option<MeterRow>> {
        let key = sort_key(&ap_title.to_string());
        let mut entries = self.meters_with_keys(keys_above(&key).chain([&*key]))?;
        Ok(entries.pop_last().map(|(_, row)| row))
    }

    /// Those of these keys that have an entry.
    pub fn meters_with_keys<'k>(
        &self,
        keys: impl IntoIterator<Item = &'k str>,
    ) -> Result<BTreeMap<String, MeterRow>> {
        let sql = self.select_meters("", &format!("sort_key {}", self.in_list()));
        let mut found = BTreeMap::new();
        for keys in Vec::from_iter(keys).chunks(KEYS_AT_ONCE) {
            let rows: Vec<MeterRow> = self.all(&sql, [serde_json::to_string(keys)?])?;
            found.extend(rows.into_iter().map(|row| (sort_key(&row.ap_title), row)));
        }
        Ok(found)
    }

    /// The entries strictly below a key, in order.
    pub fn meters_below(&self, key: &str) -> Result<Vec<MeterRow>> {
        let sql = self.select_meters("", "sort_key > ? AND sort_key < ? ORDER BY sort_key");
        self.all(&sql, params![key, past(key)])
    }

    pub fn has_subtrees(&self) -> Result<bool> {
        self.number("SELECT 1 FROM meters WHERE is_subtree LIMIT 1", [])
    }

    /// The ApTitle and former device of the entries that were removed and have not come back: those
    /// with one of `keys`, and those from `first` to all that lies below `last`.
    pub fn removed_meters(
        &self,
        keys: &[&str],
        (first, last): (&str, &str),
    ) -> Result<BTreeMap<String, (String, Name)>> {
        let select = |condition: &str| {
            format!(
                "SELECT ap_title, name FROM removed_meters AS gone JOIN devices ON id = device WHERE {condition}
                 AND NOT EXISTS (SELECT 1 FROM meters WHERE meters.sort_key = gone.sort_key)"
            )
        };
        let sql = select("sort_key >= ? AND sort_key < ?");
        let mut rows: Vec<(String, Name)> = self.all(&sql, params![first, past(last)])?;
        let sql = select(&format!("sort_key {}", self.in_list()));
        for keys in keys.chunks(KEYS_AT_ONCE) {
            rows.extend(self.all::<(String, Name)>(&sql, [serde_json::to_string(keys)?])?);
        }
        Ok(rows
            .into_iter()
            .map(|row| (sort_key(&row.0), row))
            .collect())
    }

    /// Unlike [`delete_meter`](Self::delete_meter), it remembers nothing: their subtree's entry
    /// says where they were.
    pub fn delete_adopted(&self, meters: &[MeterRow]) -> Result<()> {
        if meters.is_empty() {
            return Ok(());
        }
        let sql = format!("DELETE FROM meters WHERE sort_key {}", self.in_list());
        for meters in meters.chunks(KEYS_AT_ONCE) {
            let keys = Vec::from_iter(meters.iter().map(|it| sort_key(&it.ap_title)));
            self.execute(&sql, [serde_json::to_string(&keys)?])?;
        }
        self.note_changes(BTreeSet::from_iter(meters.iter().map(|it| &it.device)))
    }

    /// Sets a meter's [`registered_at`](MeterRow::registered_at).
    pub fn note_registered_at(&self, key: &str, address: Option<&str>) -> Result<()> {
        let sql = "UPDATE meters SET registered_at = ? WHERE sort_key = ?";
        self.run(sql, params![address, key])
    }
}
