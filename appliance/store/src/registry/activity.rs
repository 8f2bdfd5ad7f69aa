//! When registered meters were last heard, and which unregistered ones have been seen.

use std::collections::HashMap;

use amphikey_model::activity::{SeenBy, Unregistered};
use amphikey_model::name::Name;
use amphikey_model::title_order::sort_key;
use anyhow::Result;
use c1222::ApTitle;
use jiff::Timestamp;

use super::{MeterRow, Tables, params};

/// An unregistered meter, as one device or listener has seen it.
#[derive(Debug)]
pub struct UnregisteredRow {
    pub ap_title: String,
    pub witness: SeenBy,
    pub stranger: Unregistered,
    pub registered_to: Option<Name>,
    /// It has an entry of its own.
    pub is_listed: bool,
    /// If it has registered at another address than its entry has: that address.
    pub registered_at: Option<String>,
}

impl Tables<'_> {
    /// In a cluster, a later time that another hub has stored stays, unless it is yet to come.
    pub fn note_heard<'m>(
        &self,
        meters: impl IntoIterator<Item = (&'m ApTitle, &'m Timestamp)>,
    ) -> Result<()> {
        self.execute_bulk(
            "UPDATE meters SET heard_at = ? WHERE sort_key = ?",
            "UPDATE meters SET heard_at = at FROM unnest(?::BIGINT[], ?::TEXT[]) AS heard (at, key)
             WHERE sort_key = key AND heard_at NOT BETWEEN at AND unixepoch()",
            |put| {
                meters
                    .into_iter()
                    .try_for_each(|(meter, at)| put(params![at, sort_key(&meter.to_string())]))
            },
        )
    }

    pub fn any_meter_heard(&self) -> Result<bool> {
        self.number("SELECT 1 FROM meters WHERE heard_at > 0 LIMIT 1", [])
    }

    /// The longest silent first, after a time in seconds and an ApTitle.
    pub fn meters_silent_since(
        &self,
        since: Timestamp,
        after: (i64, &str),
        limit: usize,
    ) -> Result<Vec<MeterRow>> {
        let sql = self.select_meters(
            "INDEXED BY meters_by_silence",
            "(heard_at, sort_key) > (?, ?) AND heard_at < ? ORDER BY heard_at, sort_key LIMIT ?",
        );
        self.all(&sql, params![after.0, sort_key(after.1), since, limit])
    }

    /// Stores the unregistered meters that a device or listener has seen, and keeps its newest
    /// `keep`.
    pub fn note_unregistered(
        &self,
        witness: &SeenBy,
        strangers: &HashMap<ApTitle, Unregistered>,
        keep: usize,
    ) -> Result<()> {
        let (is_device, name) = witness.parts();
        let upsert = |rows: &str| {
            format!(
                "INSERT INTO strangers {rows} ON CONFLICT (sort_key, is_device, witness)
                 DO UPDATE SET origin = coalesce(excluded.origin, strangers.origin), last_at = excluded.last_at"
            )
        };
        self.execute_bulk(
            &upsert("VALUES (?, ?, ?, ?, ?, ?, ?)"),
            &upsert(
                "SELECT DISTINCT ON (1) * FROM unnest(
                     ?::TEXT[], ?::TEXT[], ?::BOOLEAN[], ?::TEXT[], ?::TEXT[], ?::BIGINT[], ?::BIGINT[])",
            ),
            |put| {
                for (ap_title, Unregistered { from, first, last }) in strangers {
                    let ap_title = ap_title.to_string();
                    put(params![sort_key(&ap_title), ap_title, is_device, name, from, first, last])?;
                }
                Ok(())
            },
        )?;
        let sql = format!(
            "DELETE FROM strangers WHERE is_device = ?1 AND witness = ?2 AND sort_key IN (
                 SELECT sort_key FROM strangers WHERE is_device = ?1 AND witness = ?2
                 ORDER BY last_at DESC LIMIT {} OFFSET ?3)",
            self.no_limit()
        );
        self.run(&sql, params![is_device, name, keep])
    }

    pub fn delete_unregistered_before(&self, time: Timestamp) -> Result<()> {
        self.run("DELETE FROM strangers WHERE last_at < ?", [time])
    }

    /// Leaves out those that have since been registered where they were seen.
    pub fn unregistered_since(
        &self,
        since: Timestamp,
        after: (&str, bool, &str),
        limit: usize,
    ) -> Result<Vec<UnregisteredRow>> {
        let sql = "SELECT strangers.ap_title, is_device, witness, origin, first_at, last_at, name, registered_at
                   FROM strangers LEFT JOIN meters USING (sort_key) LEFT JOIN devices ON devices.id = device
                   WHERE (strangers.sort_key, is_device, witness) > (?, ?, ?) AND last_at >= ?
                     AND (name IS NULL OR is_device AND (name != witness OR registered_at IS NOT NULL))
                   ORDER BY strangers.sort_key, is_device, witness LIMIT ?";
        let values = params![sort_key(after.0), after.1, after.2, since, limit];
        self.rows(sql, values, |row| {
            let witness = if row.get(1)? {
                SeenBy::Device
            } else {
                SeenBy::Listener
            };
            Ok(UnregisteredRow {
                ap_title: row.get(0)?,
                witness: witness(row.get(2)?),
                stranger: Unregistered {
                    from: row.get(3)?,
                    first: row.get(4)?,
                    last: row.get(5)?,
                },
                registered_to: row.get(6)?,
                is_listed: row.get::<Option<Name>>(6)?.is_some(),
                registered_at: row.get(7)?,
            })
        })
    }
}
