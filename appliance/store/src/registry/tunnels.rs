//! The tunnels that are managed at the hub. Each change counts as one to the tunnel's device.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::tunnel::{Direction, ManagedTunnel};
use anyhow::Result;
use c1222::ApTitle;

use super::{FromRow, Row, Tables, damaged, params};

const SELECT: &str = "SELECT tunnels.name, devices.name, direction, listen, target, mode, allow
     FROM tunnels JOIN devices ON id = device";

impl Tables<'_> {
    pub fn insert_tunnel(&self, tunnel: &ManagedTunnel) -> Result<()> {
        let allow = Vec::from_iter(tunnel.allow.iter().map(ToString::to_string));
        self.run(
            "INSERT INTO tunnels (name, device, direction, listen, port, target, mode, allow)
             VALUES (?, (SELECT id FROM devices WHERE name = ?), ?, ?, ?, ?, ?, ?)",
            params![
                tunnel.name,
                tunnel.device,
                tunnel.direction.to_string(),
                tunnel.listen.to_string(),
                u32::from(tunnel.listen.address.port()),
                tunnel.target.to_string(),
                tunnel.mode.to_string(),
                allow.join(" "),
            ],
        )?;
        self.note_change(&tunnel.device)
    }

    pub fn delete_tunnel(&self, tunnel: &ManagedTunnel) -> Result<()> {
        self.run("DELETE FROM tunnels WHERE name = ?", [&tunnel.name])?;
        self.note_change(&tunnel.device)
    }

    pub fn move_tunnels(&self, from: &Name, to: &Name) -> Result<()> {
        self.run(
            "UPDATE tunnels SET device = (SELECT id FROM devices WHERE name = ?2)
             WHERE device = (SELECT id FROM devices WHERE name = ?1)",
            [from, to],
        )?;
        self.note_changes([from, to])
    }

    pub fn find_tunnel(&self, name: &Name) -> Result<Option<ManagedTunnel>> {
        self.one(&format!("{SELECT} WHERE tunnels.name = ?"), [name])
    }

    pub fn count_tunnels(&self) -> Result<usize> {
        Ok(self.number::<u32>("SELECT count(*) FROM tunnels", [])? as usize)
    }

    /// By name.
    pub fn tunnels_after(&self, after: &str, limit: usize) -> Result<Vec<ManagedTunnel>> {
        let sql = format!("{SELECT} WHERE tunnels.name > ? ORDER BY tunnels.name LIMIT ?");
        self.all(&sql, params![after, limit])
    }

    /// By name.
    pub fn tunnels_of(&self, device: &Name) -> Result<Vec<ManagedTunnel>> {
        let mut found = self.tunnels_of_each(&[device])?;
        Ok(found.remove(device.as_str()).unwrap_or_default())
    }

    /// By name, so that every hub makes the same assignment of them.
    pub fn tunnels_of_each(
        &self,
        devices: &[&Name],
    ) -> Result<HashMap<String, Vec<ManagedTunnel>>> {
        let sql = format!(
            "{SELECT} WHERE devices.name {} ORDER BY devices.name, tunnels.name",
            self.in_list()
        );
        self.rows_by_device(&sql, devices, 1, ManagedTunnel::from_row)
    }

    /// Those for which hubs listen at this port.
    pub fn tunnels_at_hub_port(&self, port: u16) -> Result<Vec<ManagedTunnel>> {
        let sql = format!("{SELECT} WHERE direction = ? AND port = ?");
        self.all(
            &sql,
            params![Direction::ToDevice.to_string(), u32::from(port)],
        )
    }

    /// One of the device's meters that has this host and port, on TCP or UDP.
    pub fn meter_at(&self, device: &Name, address: &Endpoint) -> Result<Option<ApTitle>> {
        let authority = address.authority();
        self.one(
            "SELECT ap_title FROM meters WHERE device = (SELECT id FROM devices WHERE name = ?1)
             AND (address IN (?2, ?3) OR registered_at IN (?2, ?3)) LIMIT 1",
            params![
                device,
                format!("tcp://{authority}"),
                format!("udp://{authority}")
            ],
        )
    }
}

impl FromRow for ManagedTunnel {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let allow: String = row.get(6)?;
        let allow = allow.split_whitespace().map(str::parse);
        Ok(Self {
            name: row.get(0)?,
            device: row.get(1)?,
            direction: parse(row, 2)?,
            listen: parse(row, 3)?,
            target: parse(row, 4)?,
            mode: parse(row, 5)?,
            allow: (allow.collect::<Result<_, _>>()).map_err(|error| damaged(6, error))?,
        })
    }
}

fn parse<T: FromStr<Err: Display>>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    (row.get_ref(column)?.as_str()?.parse()).map_err(|error| damaged(column, error))
}
