//! Devices, and the log of changes to them that running hubs follow.

use amphikey_model::device::KeyState;
use amphikey_model::name::Name;
use anyhow::Result;

use super::Tables;

impl Tables<'_> {
    pub fn has_device(&self, name: &Name) -> Result<bool> {
        self.number("SELECT 1 FROM devices WHERE name = ?", [name])
    }

    /// Remembers its keys. Those that were revoked, or retired by a rotation, stay barred.
    pub fn delete_device(&self, device: &Name) -> Result<()> {
        self.remember_keys(device)?;
        self.delete_key(device, KeyState::Pending)?;
        self.delete_key(device, KeyState::Verified)?;
        self.run("DELETE FROM devices WHERE name = ?", [device])
    }

    pub fn move_meters(&self, from: &Name, to: &Name) -> Result<()> {
        self.execute(
            "UPDATE meters SET device = (SELECT id FROM devices WHERE name = ?2)
             WHERE device = (SELECT id FROM devices WHERE name = ?1)",
            [from, to],
        )?;
        self.note_change(from)?;
        self.note_change(to)
    }

    /// The devices that have changed since a revision, each with the revision of its last change.
    pub fn changes_since(&self, revision: i64) -> Result<Vec<(i64, Name)>> {
        let sql = "SELECT revision, device FROM changes WHERE revision > ? ORDER BY revision";
        self.all(sql, [revision])
    }

    pub(super) fn note_change(&self, device: &Name) -> Result<()> {
        self.note_changes([device])
    }

    pub(super) fn note_changes<'n>(
        &self,
        devices: impl IntoIterator<Item = &'n Name>,
    ) -> Result<()> {
        self.announce();
        self.execute_bulk(
            "INSERT OR REPLACE INTO changes (device) VALUES (?)",
            "INSERT INTO changes SELECT (SELECT coalesce(max(revision), 0) FROM changes) + place, device
             FROM unnest(?::TEXT[]) WITH ORDINALITY AS changed (device, place)
             ON CONFLICT (device) DO UPDATE SET revision = excluded.revision",
            |put| devices.into_iter().try_for_each(|device| put(&[&device])),
        )
    }
}
