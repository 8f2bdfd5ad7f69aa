//! The keys of a hub's devices.

use std::collections::HashMap;

use amphikey::{Algorithm, Epoch, Fingerprint};
use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::name::Name;
use amphikey_model::random;
use anyhow::Result;

use super::{Row, Tables, params};

const SELECT: &str =
    "SELECT spki, epoch, state, added_at, epoch_at, next_epoch, rotate_to, hub_key, name
     FROM device_keys JOIN devices ON id = device";

const ALGORITHMS: [(Algorithm, &str); 2] = [
    (Algorithm::Raccoon, "raccoon"),
    (Algorithm::MlDsa65, "ml-dsa"),
];

impl Tables<'_> {
    /// Oldest first.
    pub fn keys_of(&self, device: &Name) -> Result<Vec<DeviceKey>> {
        let sql = format!("{SELECT} WHERE name = ? ORDER BY device_keys.rowid");
        self.rows(&sql, [device], read_key)
    }

    pub fn keys_of_each(&self, devices: &[&Name]) -> Result<HashMap<String, Vec<DeviceKey>>> {
        let sql = format!(
            "{SELECT} WHERE name {} ORDER BY name, device_keys.rowid",
            self.in_list()
        );
        self.rows_by_device(&sql, devices, 8, read_key)
    }

    /// As [`find_key`](Self::find_key), but `None` for a key that only the removal of its device has
    /// retired. Such a key may be registered again.
    pub fn find_registered_key(
        &self,
        key: &Fingerprint,
    ) -> Result<Option<(KeyState, Option<Name>)>> {
        let sql = "SELECT state, name FROM device_keys LEFT JOIN devices ON id = device WHERE fingerprint = ?";
        self.one(sql, [key])
    }

    /// Adds the device too, if it is new.
    pub fn insert_key(&self, device: &Name, key: &DeviceKey) -> Result<()> {
        self.insert_keys(&[(device, key.clone())])
    }

    /// One for each device. Adds the devices too that are new.
    pub fn insert_keys(&self, keys: &[(&Name, DeviceKey)]) -> Result<()> {
        let devices = || keys.iter().map(|(device, _)| *device);
        self.execute_bulk(
            "INSERT INTO devices (name) VALUES (?) ON CONFLICT DO NOTHING",
            "INSERT INTO devices (name) SELECT unnest(?::TEXT[]) ON CONFLICT DO NOTHING",
            |put| devices().try_for_each(|device| put(params![device])),
        )?;
        let insert = "INSERT INTO device_keys (fingerprint, device, spki, epoch, state)";
        self.execute_bulk(
            &format!("{insert} SELECT ?, id, ?, ?, ? FROM devices WHERE name = ?"),
            &format!(
                "{insert} SELECT fingerprint, (SELECT id FROM devices WHERE name = device), spki, epoch, state
                 FROM unnest(?::BYTEA[], ?::BYTEA[], ?::BYTEA[], ?::TEXT[], ?::TEXT[])
                 AS given (fingerprint, spki, epoch, state, device)"
            ),
            |put| {
                keys.iter().try_for_each(|(device, key)| {
                    put(params![
                        key.key.fingerprint(),
                        key.key.to_der(),
                        key.epoch,
                        key.state,
                        device
                    ])
                })
            },
        )?;
        self.note_changes(devices())
    }

    /// It belongs to no device, like that of one which was removed.
    pub fn insert_revoked_key(&self, key: &Fingerprint, spki: &[u8]) -> Result<()> {
        let epoch = Epoch::generate(&mut random::system());
        self.run(
            "INSERT INTO device_keys (fingerprint, spki, epoch, state) VALUES (?, ?, ?, 'revoked')",
            params![key, spki, epoch],
        )
    }

    /// Stores all but the key's state.
    pub fn update_key(&self, device: &Name, key: &DeviceKey) -> Result<()> {
        let rotate_to = ALGORITHMS
            .iter()
            .find(|(known, _)| Some(*known) == key.rotate_to);
        self.execute(
            "UPDATE device_keys SET epoch = ?, epoch_at = ?, next_epoch = ?, rotate_to = ?, hub_key = ?
             WHERE fingerprint = ?",
            params![
                key.epoch,
                key.epoch_at,
                key.next_epoch,
                rotate_to.map(|(_, name)| name),
                key.hub_key,
                key.key.fingerprint()
            ],
        )?;
        self.note_change(device)
    }

    /// Records the hub key that a device uses, unless one is recorded. Running hubs are not
    /// notified.
    pub fn note_first_hub_key(&self, key: &Fingerprint, hub_key: &Fingerprint) -> Result<()> {
        let sql = "UPDATE device_keys SET hub_key = ? WHERE fingerprint = ? AND hub_key IS NULL";
        self.run(sql, [hub_key, key])
    }

    /// Counts the devices that use this hub key, or with `None` those whose hub key is not known.
    pub fn count_devices_knowing(&self, hub_key: Option<&Fingerprint>) -> Result<u32> {
        let sql =
            "SELECT count(*) FROM device_keys WHERE state IN ('pending', 'verified') AND hub_key";
        match hub_key {
            Some(key) => self.number(&format!("{sql} = ?"), [key]),
            None => self.number(&format!("{sql} IS NULL"), []),
        }
    }

    /// Each key that gets sessions, with its epoch and its device.
    pub fn epochs_in_force(&self) -> Result<Vec<(Fingerprint, Epoch, Name)>> {
        let sql = "SELECT fingerprint, epoch, name FROM device_keys JOIN devices ON id = device
                   WHERE state IN ('verified', 'next')";
        self.all(sql, [])
    }

    pub fn trusted_devices(&self) -> Result<Vec<Name>> {
        let sql =
            "SELECT name FROM device_keys JOIN devices ON id = device WHERE state = 'verified'";
        self.all(sql, [])
    }

    /// Moves the device's key in one state, if it has one, to another.
    pub fn change_key_state(&self, device: &Name, from: KeyState, to: KeyState) -> Result<()> {
        self.execute(
            "UPDATE device_keys SET state = ? WHERE state = ? AND device = (SELECT id FROM devices WHERE name = ?)",
            params![to, from, device],
        )?;
        self.note_change(device)
    }

    pub fn delete_key(&self, device: &Name, state: KeyState) -> Result<()> {
        self.execute(
            "DELETE FROM device_keys WHERE state = ? AND device = (SELECT id FROM devices WHERE name = ?)",
            params![state, device],
        )?;
        self.note_change(device)
    }
}

fn read_key(row: &Row<'_>) -> rusqlite::Result<DeviceKey> {
    let rotate_to = row.get_ref(6)?.as_str_or_null()?;
    let rotate_to = ALGORITHMS.iter().find(|(_, name)| Some(*name) == rotate_to);
    Ok(DeviceKey {
        key: row.get(0)?,
        epoch: row.get(1)?,
        state: row.get(2)?,
        added_at: row.get(3)?,
        epoch_at: row.get(4)?,
        next_epoch: row.get(5)?,
        rotate_to: rotate_to.map(|(algorithm, _)| *algorithm),
        hub_key: row.get(7)?,
    })
}
