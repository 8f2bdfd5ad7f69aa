//! The bytes that each device has used in each month, and its budget.

use amphikey_c1222::Traffic;
use amphikey_model::name::Name;
use amphikey_model::usage::{MEGABYTE, Month};
use anyhow::Result;

use super::{FromRow, Row, Tables, params};

/// The rows of the month in the first parameter.
const SELECT: &str = "SELECT name, from_device, to_device, megabytes
     FROM device_usage JOIN devices ON id = device_usage.device
     LEFT JOIN device_budgets ON id = device_budgets.device WHERE month = ?1";

/// One device in one month.
#[derive(Debug, PartialEq, Eq)]
pub struct UsageRow {
    pub device: Name,
    pub traffic: Traffic,
    /// In megabytes. `None` means the hub's default.
    pub own_budget: Option<u32>,
}

impl Tables<'_> {
    /// Adds to what is stored. Each device and month may come once. A removed device is skipped.
    pub fn add_usage(&self, rows: &[(Month, &Name, Traffic)]) -> Result<()> {
        let upsert = |rows: &str| {
            format!(
                "INSERT INTO device_usage (device, month, from_device, to_device) {rows}
                 ON CONFLICT (device, month) DO UPDATE SET
                     from_device = device_usage.from_device + excluded.from_device,
                     to_device = device_usage.to_device + excluded.to_device"
            )
        };
        self.execute_bulk(
            &upsert("SELECT id, ?, ?, ? FROM devices WHERE name = ?"),
            &upsert(
                "SELECT id, month, from_device, to_device
                 FROM unnest(?::TEXT[], ?::BIGINT[], ?::BIGINT[], ?::TEXT[])
                 AS given (month, from_device, to_device, device) JOIN devices ON name = device",
            ),
            |put| {
                rows.iter().try_for_each(|(month, device, traffic)| {
                    let (from, to) = (traffic.from_device, traffic.to_device);
                    put(params![month.to_string(), from, to, device])
                })
            },
        )
    }

    /// Whether any device has used anything in that month.
    pub fn has_usage_in(&self, month: Month) -> Result<bool> {
        let sql = "SELECT 1 FROM device_usage WHERE month = ? LIMIT 1";
        self.number(sql, [month.to_string()])
    }

    pub fn delete_usage_before(&self, month: Month) -> Result<()> {
        let sql = "DELETE FROM device_usage WHERE month < ?";
        self.run(sql, [month.to_string()])
    }

    /// The newest month first.
    pub fn usage_of(&self, device: &Name) -> Result<Vec<(Month, Traffic)>> {
        let sql =
            "SELECT month, from_device, to_device FROM device_usage JOIN devices ON id = device
                   WHERE name = ? ORDER BY month DESC";
        self.rows(sql, [device], |row| Ok((row.get(0)?, read_traffic(row)?)))
    }

    /// Those that used the most first, after a total and a name.
    pub fn usage_in(
        &self,
        month: Month,
        after: Option<(i64, &str)>,
        limit: usize,
    ) -> Result<Vec<UsageRow>> {
        let (total, name) = after.unwrap_or((i64::MAX, ""));
        let sql = format!(
            "{SELECT} AND (from_device + to_device < ?2 OR from_device + to_device = ?2 AND name > ?3)
             ORDER BY from_device + to_device DESC, name LIMIT ?4"
        );
        self.all(&sql, params![month.to_string(), total, name, limit])
    }

    /// The devices that are past their own budget or, if they have none, past `default`.
    pub fn usage_over_budget(&self, month: Month, default: u32) -> Result<Vec<UsageRow>> {
        let sql = format!(
            "{SELECT} AND from_device + to_device > nullif(coalesce(megabytes, ?2), 0) * {MEGABYTE}"
        );
        self.all(&sql, params![month.to_string(), default])
    }

    /// In megabytes. `None` means the hub's default.
    pub fn own_budget(&self, device: &Name) -> Result<Option<u32>> {
        let sql = "SELECT megabytes FROM device_budgets JOIN devices ON id = device WHERE name = ?";
        self.number(sql, [device])
    }

    /// `None` restores the hub's default.
    pub fn set_own_budget(&self, device: &Name, megabytes: Option<u32>) -> Result<()> {
        self.execute(
            "DELETE FROM device_budgets WHERE device = (SELECT id FROM devices WHERE name = ?)",
            [device],
        )?;
        if let Some(megabytes) = megabytes {
            self.execute(
                "INSERT INTO device_budgets SELECT id, ? FROM devices WHERE name = ?",
                params![megabytes, device],
            )?;
        }
        Ok(())
    }
}

fn read_traffic(row: &Row<'_>) -> rusqlite::Result<Traffic> {
    Ok(Traffic {
        from_device: row.get(1)?,
        to_device: row.get(2)?,
    })
}

impl FromRow for UsageRow {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            device: row.get(0)?,
            traffic: read_traffic(row)?,
            own_budget: row.get(3)?,
        })
    }
}
