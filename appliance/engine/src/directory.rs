//! The engine's copy of the registry: which meter is behind which device, and the policy.

mod broadcast;
mod lookup;

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::hash::BuildHasher;
use std::sync::Arc;

use amphikey::Fingerprint;
use amphikey_model::assignment::{Assignment, Difference, Meter, Meters};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::policy::{Policy, RuleKeys};
use amphikey_model::tunnel::TunnelSide;
use c1222::{ApTitle, BaseOid, Oid};

use crate::hashing::FastMap;

#[derive(Debug, Default)]
pub struct Directory {
    pub base_oid: BaseOid,
    pub policy: Policy,
    /// In a cluster, the addresses that devices are told of.
    pub hubs: Vec<Endpoint>,
    /// On a hub, the devices that have tunnels, each with its side of them.
    pub tunnels: FastMap<Name, Vec<TunnelSide>>,
    /// On a hub, the head-ends' ApTitles, absolute.
    pub head_ends: Vec<ApTitle>,
    /// On a field gateway that has no assignment yet, the hub that will send one.
    pub awaited: Option<Fingerprint>,
    /// On a field gateway, the device of every link.
    own: Option<Arc<Device>>,
    by_name: FastMap<Name, Arc<Device>>,
    by_peer: FastMap<Fingerprint, Arc<Device>>,
    by_meter: MeterIndex,
    /// Roots that had no meter below them, each with the count of entries at that time.
    empty_roots: RefCell<VecDeque<(u64, ApTitle)>>,
}

#[derive(Debug)]
pub struct Device {
    pub name: Name,
    /// The far end of the device's link: on a hub its verified key, and on the device the hub's.
    pub peer: Option<Fingerprint>,
    /// The policy takes a meter that has no ApTitle yet for this one.
    pub first_subtree: Option<ApTitle>,
    pub meters: Meters,
    /// Its name in the index. It stays when the device is put again.
    id: u64,
    /// Orders the calls to [`Directory::put`].
    entry: u64,
}

impl Directory {
    pub fn of_hub(base_oid: BaseOid) -> Self {
        Self {
            base_oid,
            ..Self::default()
        }
    }

    /// What a field gateway knows: only itself.
    pub fn of_field(hub: Fingerprint, assignment: Option<Assignment>) -> Self {
        let mut directory = Self::default();
        let Some(assignment) = assignment else {
            directory.awaited = Some(hub);
            return directory;
        };
        directory.base_oid = assignment.base_oid;
        directory.policy = Policy::of_rules(assignment.rules);
        directory.put(assignment.device, Some(hub), assignment.meters.into());
        directory.own = directory.by_peer.get(&hub).cloned();
        directory
    }

    /// On a field gateway, takes all of an assignment but its meters.
    pub fn set_own_head(&mut self, hub: Fingerprint, head: Assignment) {
        let name = head.device.clone();
        let old = std::mem::replace(self, Self::of_field(hub, Some(head)));
        if old.by_name.contains_key(&name) {
            (self.own, self.by_name) = (old.own, old.by_name);
            (self.by_peer, self.by_meter) = (old.by_peer, old.by_meter);
        }
    }

    pub fn set_own_meters(&mut self, meters: Meters) {
        if let Some(own) = self.own.take() {
            self.put(own.name.clone(), own.peer, meters);
            self.own = self.by_name.get(&own.name).cloned();
        }
    }

    /// Replaces a device's entry. One with no peer and no meters is forgotten.
    pub fn put(&mut self, name: Name, peer: Option<Fingerprint>, meters: Meters) {
        let old = self.by_name.remove(&name);
        if let Some(old) = &old {
            // The key may already belong to another device.
            let is_old =
                |entry: Option<&Arc<Device>>| entry.is_some_and(|entry| Arc::ptr_eq(entry, old));
            if let Some(peer) = old.peer.filter(|peer| is_old(self.by_peer.get(peer))) {
                self.by_peer.remove(&peer);
            }
        }
        let entry = self.by_meter.next_entry();
        let (id, former) = old.map_or((entry, Meters::default()), |it| (it.id, it.meters.clone()));
        self.by_meter.follow(id, &former, &meters);
        if peer.is_none() && meters.is_empty() {
            self.by_meter.devices.remove(&id);
            return;
        }

        let first_subtree = meters.first_subtree().map(|it| it.ap_title.clone());
        let device = Arc::new(Device {
            name: name.clone(),
            first_subtree,
            peer,
            meters,
            id,
            entry,
        });
        self.by_peer
            .extend(peer.map(|peer| (peer, Arc::clone(&device))));
        self.by_meter.devices.insert(id, Arc::clone(&device));
        self.by_name.insert(name, device);
    }

    pub fn device_named(&self, name: &Name) -> Option<&Device> {
        self.by_name.get(name).map(Arc::as_ref)
    }

    /// `None` unless the device is trusted.
    pub fn peer_of(&self, name: &Name) -> Option<Fingerprint> {
        self.by_name.get(name)?.peer
    }

    pub fn trusted_devices(&self) -> Vec<Name> {
        let trusted = self.by_name.values().filter(|it| it.peer.is_some());
        trusted.map(|it| it.name.clone()).collect()
    }

    pub fn device_of_peer(&self, peer: &Fingerprint) -> Option<&Device> {
        Some(self.own.as_ref().or(self.by_peer.get(peer))?)
    }

    /// On a field gateway that has its assignment, the hub.
    pub fn only_peer(&self) -> Option<Fingerprint> {
        self.by_peer.keys().next().copied()
    }

    /// A title that is too long to be made absolute stays relative, and so matches no meter.
    pub fn absolute(&self, title: Oid<'_>) -> ApTitle {
        let title = ApTitle::from(title);
        title.to_absolute(&self.base_oid).unwrap_or(title)
    }

    pub fn assignment_of(&self, device: &Device, keys: RuleKeys) -> Assignment {
        let mut assignment = self.head_of(device, keys);
        assignment.meters = device.meters.to_vec();
        assignment
    }

    /// A device's assignment, less its meters.
    pub fn head_of(&self, device: &Device, keys: RuleKeys) -> Assignment {
        let (name, base) = (device.name.clone(), self.base_oid.clone());
        let rules = self.policy.part_of(&name, keys);
        let mut assignment = Assignment::new(name, base, rules, Vec::new());
        assignment.hubs.clone_from(&self.hubs);
        assignment.tunnels = self.tunnels.get(&device.name).cloned().unwrap_or_default();
        assignment
    }
}

impl Device {
    pub fn meter(&self, title: &ApTitle) -> Option<&Meter> {
        self.meters.get(title)
    }
}

/// Finds a meter's device without storing its ApTitle twice. It is a tree because resizing a hash
/// table of a million meters would pause the engine.
#[derive(Debug, Default)]
struct MeterIndex {
    hasher: foldhash::quality::FixedState,
    /// The hash of each ApTitle, with its device's id.
    titles: BTreeSet<(u64, u64)>,
    devices: FastMap<u64, Arc<Device>>,
    entries: u64,
}

impl MeterIndex {
    fn next_entry(&mut self) -> u64 {
        self.entries += 1;
        self.entries
    }

    fn follow(&mut self, id: u64, old: &Meters, new: &Meters) {
        for difference in old.differences(new, None) {
            let key = (self.hasher.hash_one(&difference.meter().ap_title), id);
            match difference {
                Difference::Removed(_) => self.titles.remove(&key),
                Difference::Added(_) | Difference::Changed(_) => self.titles.insert(key),
            };
        }
    }

    /// While a meter moves, two devices may have it. The later entry is right.
    fn get(&self, title: &ApTitle) -> Option<&Device> {
        let hash = self.hasher.hash_one(title);
        let candidates = self.titles.range((hash, 0)..=(hash, u64::MAX));
        candidates
            .filter_map(|(_, id)| self.devices.get(id).map(Arc::as_ref))
            .filter(|device| device.meter(title).is_some())
            .max_by_key(|device| device.entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meter_moves_whichever_device_is_put_first() {
        let meter = Meter {
            ap_title: "2.9.1".parse().unwrap(),
            address: "tcp://127.0.0.1:1".parse().unwrap(),
            serial: None,
            subtree: false,
        };
        let (old, new) = (Name::fixed("old"), Name::fixed("new"));
        let steps = [(old.clone(), vec![]), (new.clone(), vec![meter.clone()])];
        for order in [[0, 1], [1, 0]] {
            let mut directory = Directory::default();
            directory.put(old.clone(), None, vec![meter.clone()].into());
            for (name, meters) in order.map(|step| steps[step].clone()) {
                directory.put(name, None, meters.into());
            }
            assert_eq!(
                directory.device_of_meter(&meter.ap_title).unwrap().name,
                new
            );
            directory.put(new.clone(), None, Meters::default());
            assert!(directory.device_of_meter(&meter.ap_title).is_none());
        }
    }
}
