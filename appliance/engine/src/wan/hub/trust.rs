//! Which devices a hub links with: those that the registry trusts, less those that are revoked, and
//! none while it awaits confirmation after a recovery.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::changes::DeviceRecord;
use amphikey_model::device::{KeyState, apply_revocations};
use amphikey_model::name::Name;

use super::HubEnd;
use crate::directory::Directory;

impl HubEnd {
    /// Returns the devices to [cut off](Self::cut_off).
    pub fn revoke(&mut self, keys: Vec<Fingerprint>) -> Vec<Name> {
        let mut names = Vec::new();
        for key in keys.into_iter().filter(|key| self.revoked.insert(*key)) {
            let owner = self.keys.get(&key);
            let owner = owner.filter(|(_, state)| *state != KeyState::Revoked);
            names.extend(owner.map(|(name, _)| name.clone()));
        }
        for name in &names {
            for key in self.live_keys(name).unwrap_or_default() {
                self.keys.insert(key, (name.clone(), KeyState::Revoked));
            }
        }
        names
    }

    /// Those that are neither revoked nor retired. `None` if there is no such device.
    pub fn live_keys(&self, name: &Name) -> Option<Vec<Fingerprint>> {
        let is_live = |key: &&Fingerprint| {
            let found = self.keys.get(key);
            found.is_some_and(|(owner, state)| owner == name && !state.is_final())
        };
        let keys = self.keys_by_device.get(name)?;
        Some(keys.iter().filter(is_live).copied().collect())
    }

    /// Ends a device's link and refuses it, until the registry next updates it.
    pub fn cut_off(&mut self, now: Instant, name: &Name, directory: &mut Directory) {
        let Some(peer) = directory.peer_of(name) else {
            return;
        };
        if self.rotation.name_of(&peer) == Some(name) {
            self.rotation.distrust(now, &peer, &mut self.server);
        }
        let meters = directory.device_named(name).map(|it| it.meters.clone());
        directory.put(name.clone(), None, meters.unwrap_or_default());
    }

    /// Applies a device's record from the registry.
    pub fn update_device(&mut self, now: Instant, record: DeviceRecord, directory: &mut Directory) {
        let DeviceRecord {
            name,
            mut keys,
            meters,
            tunnels,
        } = record;
        directory.tunnels.remove(&name);
        if !tunnels.is_empty() {
            let sides = tunnels.iter().map(|tunnel| tunnel.at_device());
            directory.tunnels.insert(name.clone(), sides.collect());
        }
        apply_revocations(&mut keys, &self.revoked);
        let trusted = if self.is_held { &[][..] } else { &keys };
        let peer = self.rotation.trust(now, &name, trusted, &mut self.server);

        // Here and below, the key may already belong to another device.
        if let Some(old) = directory.peer_of(&name).filter(|old| Some(*old) != peer)
            && self.rotation.name_of(&old) == Some(&name)
        {
            self.rotation.distrust(now, &old, &mut self.server);
        }
        for old in self.keys_by_device.remove(&name).unwrap_or_default() {
            if self.keys.get(&old).is_some_and(|(owner, _)| *owner == name) {
                self.keys.remove(&old);
            }
        }
        for key in &keys {
            let fingerprint = key.key.fingerprint();
            self.keys.insert(fingerprint, (name.clone(), key.state));
            let of_device = self.keys_by_device.entry(name.clone()).or_default();
            of_device.push(fingerprint);
        }

        directory.put(name, peer, meters);
        if let Some(peer) = peer {
            self.reassign(now, &peer, directory);
            self.rotation.advance(now, &peer, &mut self.server);
        }
    }
}
