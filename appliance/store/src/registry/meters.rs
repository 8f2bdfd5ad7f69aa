use std::collections::{BTreeSet, HashMap};

use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::title_order::{key_starts, sort_key};
use anyhow::Result;
use c1222::ApTitle;
use jiff::Timestamp;

use super::tables::damaged;
use super::{Db, Row, Tables, optional, params, parsed, timestamp};

/// A meter as the registry spells it.
#[derive(Debug, Clone)]
pub struct MeterRow {
    pub ap_title: String,
    pub device: Name,
    pub address: String,
    pub serial: Option<Name>,
    pub heard_at: Option<Timestamp>,
}

/// What to store of a meter.
#[derive(Debug, Clone, Copy)]
pub struct MeterText<'a> {
    pub ap_title: &'a str,
    pub device: &'a Name,
    pub address: &'a str,
    pub serial: Option<&'a str>,
}

pub(super) fn read_row(row: &Row<'_>) -> rusqlite::Result<MeterRow> {
    Ok(MeterRow {
        ap_title: row.get(0)?,
        address: row.get(1)?,
        serial: optional(row, 2)?,
        device: parsed(row, 3)?,
        heard_at: Some(timestamp(row, 4)?).filter(|at| *at != Timestamp::UNIX_EPOCH),
    })
}

/// Sorts after all text that starts with `prefix`.
fn past(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

impl Tables<'_> {
    /// For SQLite, `CROSS JOIN` keeps the meters as the outer loop, and so in the order of `index`.
    pub(super) fn select_meters(&self, index: &str, rest: &str) -> String {
        let (index, join) = self.either((index, "CROSS JOIN"), ("", "JOIN"));
        format!(
            "SELECT ap_title, address, serial, name, heard_at FROM meters {index}
             {join} devices ON devices.id = device WHERE {rest}"
        )
    }

    /// In the order of their ApTitles, so that every hub makes the same assignment of them.
    pub fn meters_of_each(&self, devices: &[&Name]) -> Result<HashMap<String, Vec<Meter>>> {
        let sql = format!(
            "SELECT ap_title, address, serial, name FROM devices JOIN meters ON device = id
             WHERE name {} ORDER BY name, sort_key",
            self.in_list()
        );
        self.rows_by_device(&sql, devices, 3, |row| {
            Ok(Meter {
                ap_title: parsed(row, 0)?,
                address: Endpoint::stored(row.get_ref(1)?.as_str()?)
                    .map_err(|error| damaged(1, error))?,
                serial: optional(row, 2)?,
            })
        })
    }

    pub fn meter_counts(&self, devices: &[&Name]) -> Result<HashMap<Name, u32>> {
        let sql = format!(
            "SELECT name, meters FROM devices JOIN meter_counts ON device = id WHERE name {}",
            self.in_list()
        );
        let read = |row: &Row<'_>| Ok((parsed(row, 0)?, row.get(1)?));
        let counts = self.rows(&sql, [serde_json::to_string(devices)?], read)?;
        Ok(counts.into_iter().collect())
    }

    pub fn count_meters(&self) -> Result<usize> {
        Ok(self.number::<u32>("SELECT meters FROM meter_total", [])? as usize)
    }

    pub fn count_meters_of(&self, device: &Name) -> Result<usize> {
        let sql = "SELECT meters FROM meter_counts WHERE device = (SELECT id FROM devices WHERE name = ?)";
        Ok(self.number::<u32>(sql, [device.as_str()])? as usize)
    }

    pub fn find_meter(&self, ap_title: &ApTitle) -> Result<Option<MeterRow>> {
        Ok(self
            .rows(
                &self.select_meters("", "sort_key = ?"),
                [sort_key(&ap_title.to_string())],
                read_row,
            )?
            .pop())
    }

    /// In the order of their ApTitles, from `first` on.
    pub fn meters_from(&self, first: &str, limit: usize) -> Result<Vec<MeterRow>> {
        let sql = self.select_meters("", "sort_key >= ? ORDER BY sort_key LIMIT ?");
        self.rows(&sql, params![sort_key(first), limit as i64], read_row)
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
            let room = (limit - found.len()) as i64;
            let values = params![
                device.map(Name::as_str),
                (&start).max(&after),
                after,
                past(&start),
                room
            ];
            found.extend(self.rows(&sql, values, read_row)?);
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
        let (serial, prefix) = (
            self.either("serial", "lower(serial)"),
            prefix.to_ascii_lowercase(),
        );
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
        let values = params![
            device.map(Name::as_str),
            serial,
            sort_key(ap_title),
            past(&prefix),
            limit as i64
        ];
        self.rows(&sql, values, read_row)
    }

    pub fn insert_meter(&self, device: &Name, meter: &Meter) -> Result<()> {
        let text = MeterText {
            ap_title: &meter.ap_title.to_string(),
            device,
            address: &meter.address.to_string(),
            serial: meter.serial.as_ref().map(Name::as_str),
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
            // Serials come in no order. With the usual 2 MiB, their index would spill page by page.
            db.execute_batch("PRAGMA cache_size = -65536")?;
        }
        let upsert = |rows: &str| {
            format!(
                "INSERT INTO meters (sort_key, ap_title, device, address, serial) {rows} ON CONFLICT (sort_key)
                 DO UPDATE SET device = excluded.device, address = excluded.address, serial = excluded.serial"
            )
        };
        self.execute_bulk(
            &upsert("VALUES (?, ?, (SELECT id FROM devices WHERE name = ?), ?, ?)"),
            &upsert(
                "SELECT key, title, (SELECT id FROM devices WHERE name = device), address, serial
                 FROM unnest(?::TEXT[], ?::TEXT[], ?::TEXT[], ?::TEXT[], ?::TEXT[])
                 AS given (key, title, device, address, serial)",
            ),
            |put| {
                meters.into_iter().try_for_each(|meter| {
                    let (key, device) = (sort_key(meter.ap_title), meter.device.as_str());
                    put(params![
                        key,
                        meter.ap_title,
                        device,
                        meter.address,
                        meter.serial
                    ])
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

    /// The device that a meter was behind when it was last removed.
    pub fn former_device_of(&self, ap_title: &ApTitle) -> Result<Option<Name>> {
        let sql = "SELECT name FROM removed_meters JOIN devices ON id = device WHERE sort_key = ?";
        let key = sort_key(&ap_title.to_string());
        Ok(self.rows(sql, [key], |row| parsed(row, 0))?.pop())
    }

    /// The ApTitle and former device of each meter that was removed, and has not come back.
    pub fn removed_meters(&self) -> Result<Vec<(String, Name)>> {
        let sql = "SELECT ap_title, name FROM removed_meters AS gone JOIN devices ON id = device
                   WHERE NOT EXISTS (SELECT 1 FROM meters WHERE meters.sort_key = gone.sort_key)
                   ORDER BY sort_key";
        self.rows(sql, [], |row| Ok((row.get(0)?, parsed(row, 1)?)))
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
