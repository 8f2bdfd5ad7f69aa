//! Stands in for the job that stores registrations. It trusts the engine's checks, so that a
//! scenario sees what those let through.

use std::time::Duration;

use amphikey_model::assignment::Meter;
use amphikey_model::registration::Registration;

use super::World;
use super::disk::Registry;
use super::network::Host;
use super::trace::{self, Seen};

/// Long enough for a read to come between a registration and the new assignment.
const WRITE_TIME: Duration = Duration::from_millis(500);

impl World {
    /// A hub whose disk is full keeps them for later.
    pub(super) fn store_registrations(&mut self, hub: Host) {
        let node = self.node(hub);
        let Some(process) = node.process.as_mut().filter(|_| !node.disk.is_full) else {
            return;
        };
        let registrations = std::mem::take(&mut process.registrations);
        if registrations.is_empty() {
            return;
        }
        trace::count(Seen::MeterAdopted);
        self.change_registries(&self.hubs(), WRITE_TIME, |registry| {
            registrations.iter().for_each(|it| store(registry, it));
        });
    }
}

fn store(registry: &mut Registry, it: &Registration) {
    let mut devices = registry.devices.iter_mut();
    let meters = &mut devices
        .find(|device| device.name == it.device)
        .unwrap()
        .meters;
    let may_follow = |entry: &Meter| match entry.subtree {
        true => it.ap_title.is_within(&entry.ap_title),
        false => it.is_explicit && it.address.is_some() && it.ap_title == entry.ap_title,
    };
    if !meters.iter().any(may_follow) {
        return;
    }
    let old = meters
        .iter()
        .position(|meter| meter.ap_title == it.ap_title);
    let old = old.map(|place| meters.remove(place));
    meters.extend(it.address.clone().map(|address| Meter {
        ap_title: it.ap_title.clone(),
        address,
        serial: None,
        subtree: old.is_some_and(|old| old.subtree),
    }));
}
