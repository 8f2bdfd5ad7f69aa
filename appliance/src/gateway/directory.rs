//! The engine's copy of the registry: which meter is behind which device, and the policy.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use amphikey::Fingerprint;
use c1222::{ApTitle, BaseOid, Oid};

use crate::assignment::{Assignment, Meter};
use crate::name::Name;
use crate::policy::Policy;

#[derive(Debug, Default)]
pub struct Directory {
    pub base_oid: BaseOid,
    pub policy: Policy,
    /// On a field gateway that has no assignment yet, the hub that will send one.
    pub awaited: Option<Fingerprint>,
    by_name: HashMap<Name, Arc<Device>>,
    by_peer: HashMap<Fingerprint, Arc<Device>>,
    by_meter: HashMap<ApTitle, Arc<Device>>,
}

#[derive(Debug)]
pub struct Device {
    pub name: Name,
    /// The far end of the device's link: on a hub its verified key, and on the device the hub's.
    pub peer: Option<Fingerprint>,
    pub meters: BTreeMap<ApTitle, Meter>,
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
        let Some(Assignment {
            device,
            base_oid,
            rules,
            meters,
            ..
        }) = assignment
        else {
            return Self {
                awaited: Some(hub),
                ..Self::default()
            };
        };
        let mut directory = Self {
            base_oid,
            policy: Policy::of_rules(rules),
            ..Self::default()
        };
        directory.put(device, Some(hub), meters);
        directory
    }

    /// Replaces a device's entry. One with no peer and no meters is forgotten.
    pub fn put(&mut self, name: Name, peer: Option<Fingerprint>, meters: Vec<Meter>) {
        if let Some(old) = self.by_name.remove(&name) {
            // A key or meter may have been given to another device first.
            let is_old =
                |entry: Option<&Arc<Device>>| entry.is_some_and(|entry| Arc::ptr_eq(entry, &old));
            if let Some(peer) = old.peer.filter(|peer| is_old(self.by_peer.get(peer))) {
                self.by_peer.remove(&peer);
            }
            for title in old.meters.keys() {
                if is_old(self.by_meter.get(title)) {
                    self.by_meter.remove(title);
                }
            }
        }
        if peer.is_none() && meters.is_empty() {
            return;
        }

        let meters = meters
            .into_iter()
            .map(|meter| (meter.ap_title.clone(), meter))
            .collect();
        let device = Arc::new(Device {
            name: name.clone(),
            peer,
            meters,
        });
        self.by_peer
            .extend(peer.map(|peer| (peer, Arc::clone(&device))));
        self.by_meter.extend(
            device
                .meters
                .keys()
                .map(|title| (title.clone(), Arc::clone(&device))),
        );
        self.by_name.insert(name, device);
    }

    pub fn device_of_peer(&self, peer: &Fingerprint) -> Option<&Device> {
        self.by_peer.get(peer).map(Arc::as_ref)
    }

    pub fn device_of_meter(&self, meter: &ApTitle) -> Option<&Device> {
        self.by_meter.get(meter).map(Arc::as_ref)
    }

    /// A title that is too long to be made absolute stays relative, and so matches no meter.
    pub fn absolute(&self, title: Oid<'_>) -> ApTitle {
        let title = ApTitle::from(title);
        title.to_absolute(&self.base_oid).unwrap_or(title)
    }

    pub fn assignment_of(&self, device: &Device) -> Assignment {
        let meters = device.meters.values().cloned().collect();
        Assignment::new(
            device.name.clone(),
            self.base_oid.clone(),
            self.policy.part_of(&device.name),
            meters,
        )
    }
}
