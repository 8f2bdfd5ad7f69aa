use std::str::FromStr;

use amphikey::{Epoch, Fingerprint, PublicKey};
use anyhow::Result;
use rusqlite::params;

use super::{Tables, damaged, optional, parsed};
use crate::name::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyState {
    /// Nobody has confirmed it yet.
    Pending,
    Verified,
    Revoked,
}

#[derive(Debug, Clone)]
pub struct DeviceKey {
    pub key: PublicKey,
    pub epoch: Epoch,
    pub state: KeyState,
}

impl KeyState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Verified => "verified",
            Self::Revoked => "revoked",
        }
    }
}

impl FromStr for KeyState {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let all = [Self::Pending, Self::Verified, Self::Revoked];
        all.into_iter()
            .find(|state| state.as_str() == text)
            .ok_or("unknown key state")
    }
}

impl Tables<'_> {
    /// Oldest first.
    pub fn keys_of(&self, device: &Name) -> Result<Vec<DeviceKey>> {
        let sql = "SELECT spki, epoch, state FROM device_keys JOIN devices ON id = device
                   WHERE name = ? ORDER BY device_keys.rowid";
        self.rows(sql, [device.as_str()], |row| {
            Ok(DeviceKey {
                key: PublicKey::from_der(row.get_ref(0)?.as_blob()?)
                    .map_err(|error| damaged(0, error))?,
                epoch: row.get::<_, [u8; 16]>(1)?.into(),
                state: parsed(row, 2)?,
            })
        })
    }

    /// The state of a key that is known, and its device unless that was removed.
    pub fn find_key(&self, key: &Fingerprint) -> Result<Option<(KeyState, Option<Name>)>> {
        let sql = "SELECT state, name FROM device_keys LEFT JOIN devices ON id = device WHERE fingerprint = ?";
        Ok(self
            .rows(sql, [key.as_bytes()], |row| {
                Ok((parsed(row, 0)?, optional(row, 1)?))
            })?
            .pop())
    }

    /// Adds the device too, if it is new.
    pub fn insert_key(&self, device: &Name, key: &DeviceKey) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO devices (name) VALUES (?)",
            [device.as_str()],
        )?;
        self.execute(
            "INSERT INTO device_keys (fingerprint, device, spki, epoch, state)
             SELECT ?, id, ?, ?, ? FROM devices WHERE name = ?",
            params![
                key.key.fingerprint().as_bytes(),
                key.key.to_der(),
                key.epoch.as_bytes(),
                key.state.as_str(),
                device.as_str()
            ],
        )?;
        self.note_change(device)
    }

    /// Moves the device's key in one state, if it has one, to another.
    pub fn change_key_state(&self, device: &Name, from: KeyState, to: KeyState) -> Result<()> {
        self.execute(
            "UPDATE device_keys SET state = ? WHERE state = ? AND device = (SELECT id FROM devices WHERE name = ?)",
            [to.as_str(), from.as_str(), device.as_str()],
        )?;
        self.note_change(device)
    }

    pub fn delete_key(&self, device: &Name, state: KeyState) -> Result<()> {
        self.execute(
            "DELETE FROM device_keys WHERE state = ? AND device = (SELECT id FROM devices WHERE name = ?)",
            [state.as_str(), device.as_str()],
        )?;
        self.note_change(device)
    }
}
