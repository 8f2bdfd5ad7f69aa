//! The keys of devices that were removed, and whose they were. Old evidence needs both.

use amphikey::Fingerprint;
use amphikey_model::device::KeyState;
use amphikey_model::name::Name;
use anyhow::Result;

use super::Tables;

impl Tables<'_> {
    /// The state of a key that is known, and its device unless that was removed. A key that was in
    /// force when its device was removed is retired.
    pub fn find_key(&self, key: &Fingerprint) -> Result<Option<(KeyState, Option<Name>)>> {
        match self.find_registered_key(key)? {
            None => Ok(self.former_owner(key)?.map(|_| (KeyState::Retired, None))),
            registered => Ok(registered),
        }
    }

    /// The device that has this key, or else the one that had it and was removed last.
    pub fn name_of_key(&self, key: &Fingerprint) -> Result<Option<Name>> {
        match self.find_registered_key(key)? {
            Some((_, Some(owner))) => Ok(Some(owner)),
            _ => self.former_owner(key),
        }
    }

    /// Every key of the device with this name, and of removed devices that had the name.
    pub fn keys_ever_of(&self, device: &Name) -> Result<Vec<Fingerprint>> {
        let sql = "SELECT fingerprint FROM device_keys JOIN devices ON id = device WHERE name = ?1
                   UNION SELECT fingerprint FROM removed_keys WHERE name = ?1 ORDER BY 1";
        self.all(sql, [device])
    }

    /// Copies the keys of a device that is about to be removed, but for one that is not confirmed.
    pub(super) fn remember_keys(&self, device: &Name) -> Result<()> {
        self.run(
            "INSERT INTO removed_keys (fingerprint, name, removal, spki)
             SELECT fingerprint, name, (
                 SELECT coalesce(max(removal), 0) + 1 FROM removed_keys AS earlier
                 WHERE earlier.fingerprint = device_keys.fingerprint
             ), spki
             FROM device_keys JOIN devices ON id = device WHERE name = ? AND state != 'pending'
             ON CONFLICT (fingerprint, name) DO UPDATE SET removal = excluded.removal",
            [device],
        )
    }

    fn former_owner(&self, key: &Fingerprint) -> Result<Option<Name>> {
        let sql =
            "SELECT name FROM removed_keys WHERE fingerprint = ? ORDER BY removal DESC LIMIT 1";
        self.one(sql, [key])
    }
}
