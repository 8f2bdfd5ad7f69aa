//! Meters, and the device that each is behind.

use std::collections::{BTreeSet, HashMap};

use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::title_order::{key_starts, sort_key};
use anyhow::Result;
use c1222::ApTitle;
use jiff::Timestamp;

use super::{Db, FromRow, Row, Tables, damaged, params};

/// A meter as the registry spells it.
#[derive(Debug, Clone)]
pub struct MeterRow {
    pub ap_title: String,
    pub device: Name,
    pub address: String,
    pub serial: Option<Name>,
    pub heard_at: Option<Timestamp>,
    pub is_subtree: bool,
    pub is_adopted: bool,
    /// Outside any subtree, the address at which it has registered, if that is another.
    pub registered_at: Option<String>,
}

/// What to store of a meter.
#[derive(Debug, Clone, Copy)]
pub struct MeterText<'a> {
    pub ap_title: &'a str,
    pub device: &'a Name,
    pub address: &'a str,
    pub serial: Option<&'a str>,
    pub is_subtree: bool,
    pub is_adopted: bool,
}

impl MeterRow {
    pub fn text(&self) -> MeterText<'_> {
        MeterText {
            ap_title: &self.ap_title,
            device: &self.device,
            address: &self.address,
            serial: self.serial.as_ref().map(Name::as_str),
            is_subtree: self.is_subtree,
            is_adopted: self.is_adopted,
        }
    }
}

impl FromRow for MeterRow {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            ap_title: row.get(0)?,
            address: row.get(1)?,
            serial: row.get(2)?,
            device: row.get(3)?,
            heard_at: Some(row.get(4)?).filter(|at| *at != Timestamp::UNIX_EPOCH),
            is_subtree: row.get(5)?,
            is_adopted: row.get(6)?,
            registered_at: row.get(7)?,
        })
    }
}

/// Sorts after all text that starts with `prefix`.
pub(super) fn past(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

impl Tables<'_> {
    /// For SQLite, `CROSS JOIN` keeps the meters as the outer loop, and so in the order of `index`.
    pub(super) fn select_meters(&self, index: &str, rest: &str) -> String {
        let (index, join) = self.either((index, "CROSS JOIN"), ("", "JOIN"));
        format!(
            "SELECT ap_title, address, serial, name, heard_at, is_subtree, is_adopted, registered_at
             FROM meters {index}
             {join} devices ON devices.id = device WHERE {rest}"
        )
    }

    /// In the order of their ApTitles, so that every hub makes the same assignment of them.
    pub fn meters_of_each(&self, devices: &[&Name]) -> Result<HashMap<String, Vec<Meter>>> {
        let sql = format!(
            "SELECT ap_title, address, serial, name, is_subtree FROM devices JOIN meters ON device = id
             WHERE name {} ORDER BY name, sort_key",
            self.in_list()
        );
        self.rows_by_device(&sql, devices, 3, |row| {
            Ok(Meter {
                ap_title: row.get(0)?,
                address: Endpoint::stored(row.get_ref(1)?.as_str()?)
                    .map_err(|error| damaged(1, error))?,
                serial: row.get(2)?,
                subtree: row.get(4)?,
            })
        })
    }

    pub fn meter_counts(&self, devices: &[&Name]) -> Result<HashMap<Name, u32>> {
        let sql = format!(
            "SELECT name, meters FROM devices JOIN meter_counts ON device = id WHERE name {}",
            self.in_list()
        );
        let counts: Vec<(Name, u32)> = self.all(&sql, [serde_json::to_string(devices)?])?;
        Ok(counts.into_iter().collect())
    }

    pub fn count_meters(&self) -> Result<usize> {
        Ok(self.number::<u32>("SELECT meters FROM meter_total", [])? as usize)
    }

    pub fn count_meters_of(&self, device: &Name) -> Result<usize> {
        let sql = "SELECT meters FROM meter_counts WHERE device = (SELECT id FROM devices WHERE name = ?)";
        Ok(self.number::<u32>(sql, [device])? as usize)
    }

    pub fn find_meter(&self, ap_title: &ApTitle) -> Result<Option<MeterRow>> {
        let sql = self.select_meters("", "sort_key = ?");
        self.one(&sql, [sort_key(&ap_title.to_string())])
    }

    /// In the order of their ApTitles, from `first` on.
    pub fn meters_from(&self, first: &str, limit: usize) -> Result<Vec<MeterRow>> {
        let sql = self.select_meters("", "sort_key >= ? ORDER BY sort_key LIMIT ?");
        self.all(&sql, params![sort_key(first), limit])
    }

    /// Those whose ApTitle starts with `prefix` and sorts after `after`.
    pub fn meters_by_title(
        &self,
        prefix: &str,
        device: Option<&Name>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<MeterRow>> {
        let (index, of_device) = device_clause(device, "");
        let sql = self.select_meters(
            index,
            &format!(
                "{of_device} AND sort_key >= ?2 AND sort_key != ?3 AND sort_key < ?4 ORDER BY sort_key LIMIT ?5"
            ),
        );
        let (after, mut found) = (sort_key(after), Vec::new());
        for start in key_starts(prefix) {
            let (from, room) = ((&start).max(&after), limit - found.len());
            let values = params![device, from, after, past(&start), room];
            found.extend(self.all::<MeterRow>(&sql, values)?);
        }
        Ok(found)
    }

    /// Those whose serial starts with `prefix`, in either case, and that sort after a serial and ApTitle.
    pub fn meters_by_serial(
        &self,
        prefix: &str,
        device: Option<&Name>,
        after: Option<(&str, &str)>,
        limit: usize,
    ) -> Result<Vec<MeterRow>> {
        let (index, of_device) = device_clause(device, "INDEXED BY meters_by_serial");
        let serial = self.either("serial", "lower(serial)");
        let prefix = prefix.to_ascii_lowercase();
        let sql = self.select_meters(
            index,
            &format!(
                "{of_device} AND serial IS NOT NULL AND ({serial}, sort_key) > (?2, ?3) AND {serial} < ?4
                 ORDER BY {serial}, sort_key LIMIT ?5"
            ),
        );
        let (serial, ap_title) = after
            .map(|(serial, ap_title)| (serial.to_ascii_lowercase(), ap_title))
            .filter(|(serial, _)| *serial >= prefix)
            .unwrap_or((prefix.clone(), ""));
        let values = params![device, serial, sort_key(ap_title), past(&prefix), limit];
        self.all(&sql, values)
    }

    pub fn insert_meter(&self, device: &Name, meter: &Meter) -> Result<()> {
        let text = MeterText {
            ap_title: &meter.ap_title.to_string(),
            device,
            address: &meter.address.to_string(),
            serial: meter.serial.as_ref().map(Name::as_str),
            is_subtree: meter.subtree,
            is_adopted: false,
        };
        self.put_meters([text], &[device.clone()].into())
    }

    /// Adds or replaces meters. `touched` is every device that gains, loses or keeps one of them.
    pub fn put_meters<'m>(
        &self,
        meters: impl IntoIterator<Item = MeterText<'m>>,
        touched: &BTreeSet<Name>,
    ) -> Result<()> {
        if let Db::Sqlite(db) = self.db {
            // Serials arrive unsorted, so their index would thrash the default cache of 2 MiB.
            db.execute_batch("PRAGMA cache_size = -65536")?;
        }
        let upsert = |rows: &str| {
            format!(
                "INSERT INTO meters (sort_key, ap_title, device, address, serial, is_subtree, is_adopted) {rows}
                 ON CONFLICT (sort_key) DO UPDATE SET device = excluded.device, address = excluded.address,
                     serial = excluded.serial, is_subtree = excluded.is_subtree, is_adopted = excluded.is_adopted,
                     registered_at = CASE WHEN excluded.address = meters.address THEN meters.registered_at END"
            )
        };
        self.execute_bulk(
            &upsert("VALUES (?, ?, (SELECT id FROM devices WHERE name = ?), ?, ?, ?, ?)"),
            &upsert(
                "SELECT key, title, (SELECT id FROM devices WHERE name = device), address, serial, subtree, adopted
                 FROM unnest(?::TEXT[], ?::TEXT[], ?::TEXT[], ?::TEXT[], ?::TEXT[], ?::BOOLEAN[], ?::BOOLEAN[])
                 AS given (key, title, device, address, serial, subtree, adopted)",
            ),
            |put| {
                meters.into_iter().try_for_each(|meter| {
                    let (key, title) = (sort_key(meter.ap_title), meter.ap_title);
                    let (device, address) = (meter.device, meter.address);
                    let (subtree, adopted) = (meter.is_subtree, meter.is_adopted);
                    put(params![key, title, device, address, meter.serial, subtree, adopted])
                })
            },
        )?;
        self.note_changes(touched)
    }

    pub fn delete_meter(&self, meter: &MeterRow) -> Result<()> {
        let key = sort_key(&meter.ap_title);
        self.execute(
            "INSERT INTO removed_meters (sort_key, ap_title, device)
             SELECT sort_key, ap_title, device FROM meters WHERE sort_key = ?
             ON CONFLICT (sort_key) DO UPDATE SET device = excluded.device",
            [&key],
        )?;
        self.execute("DELETE FROM meters WHERE sort_key = ?", [&key])?;
        self.execute("DELETE FROM strangers WHERE sort_key = ?", [&key])?;
        self.note_change(&meter.device)
    }

    /// Grows with every change to a device or its meters.
    pub fn fleet_revision(&self) -> Result<i64> {
        self.number("SELECT coalesce(max(revision), 0) FROM changes", [])
    }
}

/// The index to use, and a condition on the first parameter.
fn device_clause(device: Option<&Name>, otherwise: &'static str) -> (&'static str, &'static str) {
    match device {
        Some(_) => (
            "INDEXED BY meters_by_device",
            "device = (SELECT id FROM devices WHERE name = ?1)",
        ),
        None => (otherwise, "CAST(?1 AS TEXT) IS NULL"),
    }
}
