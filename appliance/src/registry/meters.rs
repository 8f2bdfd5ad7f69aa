use anyhow::Result;
use c1222::ApTitle;
use rusqlite::{Row, params};

use super::{Tables, optional, parsed};
use crate::assignment::Meter;
use crate::name::Name;

const SELECT: &str =
    "SELECT ap_title, address, serial, name FROM meters JOIN devices ON id = device";

fn read_meter(row: &Row<'_>) -> rusqlite::Result<Meter> {
    Ok(Meter {
        ap_title: parsed(row, 0)?,
        address: parsed(row, 1)?,
        serial: optional(row, 2)?,
    })
}

fn read_with_device(row: &Row<'_>) -> rusqlite::Result<(Name, Meter)> {
    Ok((parsed(row, 3)?, read_meter(row)?))
}

impl Tables<'_> {
    pub fn meters(&self) -> Result<Vec<(Name, Meter)>> {
        self.rows(SELECT, [], read_with_device)
    }

    pub fn meters_of(&self, device: &Name) -> Result<Vec<Meter>> {
        self.rows(
            &format!("{SELECT} WHERE name = ?"),
            [device.as_str()],
            read_meter,
        )
    }

    pub fn count_meters_of(&self, device: &Name) -> Result<usize> {
        let sql = "SELECT count(*) FROM meters JOIN devices ON id = device WHERE name = ?";
        Ok(self
            .rows(sql, [device.as_str()], |row| row.get::<_, u32>(0))?
            .pop()
            .unwrap_or(0) as usize)
    }

    pub fn find_meter(&self, ap_title: &ApTitle) -> Result<Option<(Name, Meter)>> {
        Ok(self
            .rows(
                &format!("{SELECT} WHERE ap_title = ?"),
                [ap_title.to_string()],
                read_with_device,
            )?
            .pop())
    }

    pub fn insert_meter(&self, device: &Name, meter: &Meter) -> Result<()> {
        let serial = meter.serial.as_ref().map(Name::as_str);
        self.execute(
            "INSERT INTO meters (ap_title, device, address, serial) SELECT ?, id, ?, ? FROM devices WHERE name = ?",
            params![meter.ap_title.to_string(), meter.address.to_string(), serial, device.as_str()],
        )?;
        self.note_change(device)
    }

    pub fn delete_meter(&self, device: &Name, ap_title: &ApTitle) -> Result<()> {
        self.execute(
            "DELETE FROM meters WHERE ap_title = ?",
            [ap_title.to_string()],
        )?;
        self.note_change(device)
    }
}
