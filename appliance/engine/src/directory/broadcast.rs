//! Finds the devices that a broadcast's or a group's ApTitle concerns.

use amphikey_model::broadcast::{Called, Scope, is_within_reach};
use c1222::ApTitle;

use super::{Device, Directory};

/// How many roots are remembered below which no meter lies.
const EMPTY_ROOTS: usize = 16;

impl Directory {
    /// `title` is absolute.
    pub fn called(&self, title: &ApTitle) -> Called<'_> {
        let meters_of = |title: &ApTitle| Some(&self.device_of_meter(title)?.meters);
        Called::of(title, &self.base_oid, &self.policy, meters_of)
    }

    /// `None` if it concerns none of this device's meters.
    pub fn scope_of(&self, called: &Called<'_>, device: &Device) -> Option<Scope> {
        let is_routed_here =
            |root: &ApTitle| self.entry_of(root).is_some_and(|it| it.is_of(device));
        called.scope((&device.name, &device.meters), &self.policy, is_routed_here)
    }

    /// Each device that it concerns, by name.
    pub fn scopes_of(&self, called: &Called<'_>) -> Vec<(&Device, Scope)> {
        let devices = self.by_name.values();
        let mut scopes =
            Vec::from_iter(devices.filter_map(|it| Some((&**it, self.scope_of(called, it)?))));
        scopes.sort_by_key(|(device, _)| &device.name);
        scopes
    }

    /// Whether a message to this title would go out to registered meters, if a head-end relayed it.
    pub fn reaches_many(&self, title: &ApTitle) -> bool {
        let root = match self.called(title) {
            _ if self.head_ends.contains(title) => return false,
            Called::Meter | Called::Undeclared => return false,
            Called::Multicast(_) => return true,
            Called::Broadcast(root) => root,
        };
        // It may be a head-end's title, and then comes with every message.
        let version = (self.by_meter.entries, root);
        if self.empty_roots.borrow().contains(&version) {
            return false;
        }
        let reaches = (self.by_name.values()).any(|it| is_within_reach(&it.meters, &version.1));
        if !reaches {
            let mut known = self.empty_roots.borrow_mut();
            known.truncate(EMPTY_ROOTS - 1);
            known.push_front(version);
        }
        reaches
    }
}
