//! Reads the registry's changes for a running hub.

use std::collections::{HashMap, HashSet};

use amphikey_model::assignment::Meters;
use amphikey_model::brake::{Ledger, Trips};
use amphikey_model::changes::{Changes, DeviceRecord, Hold};
use amphikey_model::policy::Policy;
use amphikey_model::tunnel::{Direction, ManagedTunnel};
use c1222::BaseOid;

use super::rewind::{Access, LastKnownState, repair};
use crate::node::read_hold;
use crate::prelude::*;

/// A device costs the engine about as much as this many meters.
const DEVICE_COST: usize = 10;
/// The budget of one query, in meters. One device's meters are never split.
const QUERY_BUDGET: usize = 10_000;
/// From this many meters on, a device's list is kept, so that a change hashes only what is new.
const LARGE_DEVICE: usize = 1000;

/// How far a running hub has followed the registry.
#[derive(Debug, Clone, Default)]
pub struct RegistryCursor {
    devices: i64,
    policy: i64,
    /// Devices that have changed and are still to be read, oldest first.
    backlog: Vec<Name>,
    /// The mark of the last change that was read.
    mark: Option<i64>,
    hold: Option<Hold>,
    trips: Trips,
    /// Only with a shared database.
    memory: Option<LastKnownState>,
    /// The meters of large devices. The engine shares their memory.
    lists: HashMap<Name, Meters>,
}

/// What has changed on a hub since `seen`, which it advances, up to about `budget` meters. The
/// latest changes come first, so that a revocation never waits behind an import.
pub fn changes(node: &mut Node, seen: &mut RegistryCursor, budget: usize) -> Result<Changes> {
    let base_oid = node.hub()?.base_oid.clone();
    let stored = node.stored_mark();
    let mut changes = node.read(|it| seen.advance(it, stored, budget, &base_oid))?;
    if changes.is_none() {
        if let Some(memory) = &mut seen.memory {
            memory.revoked = node.folder.revoked_keys();
        }
        node.write(|tables| seen.repair_rewind(tables, stored))?;
        seen.start_over();
        changes = node.read(|it| seen.advance(it, stored, budget, &base_oid))?;
    }
    node.folder.note_mark(seen.mark.unwrap_or(0));
    Ok(changes.unwrap_or_default())
}

/// Checks for a rewind and repairs it, as a hub does at its start.
pub(crate) fn check_for_rewind(node: &mut Node) -> Result<()> {
    let stored = node.stored_mark();
    if node.read(|tables| tables.has_lost(stored))? {
        let seen = RegistryCursor::default();
        node.write(|tables| seen.repair_rewind(tables, stored))?;
    }
    Ok(())
}

impl RegistryCursor {
    /// `None` if the registry was rewound. The cursor does not move after an error.
    fn advance(
        &mut self,
        tables: &Tables<'_>,
        stored_mark: i64,
        budget: usize,
        base_oid: &BaseOid,
    ) -> Result<Option<Changes>> {
        let head = tables.history_head()?;
        let is_as_it_was =
            |memory: &LastKnownState| head == Some(memory.head) && stored_mark <= memory.head;
        if self.memory.as_ref().is_some_and(is_as_it_was) && self.backlog.is_empty() {
            return Ok(Some(Changes::default()));
        }
        if self.lost_mark(tables, stored_mark)?.is_some() {
            return Ok(None);
        }
        let (mark, hold) = (tables.last_mark()?, read_hold(tables)?);
        let is_news = self.memory.as_ref().is_none_or(|it| it.head != mark);
        let access = (head.is_some() && is_news).then(|| Access::read(tables));
        let access = access.transpose()?;
        let since = match self.hold.is_some() && hold.is_none() {
            true => 0,
            false => self.devices,
        };
        let changed = tables.changes_since(since)?;
        let latest = changed.last().map_or(since, |(revision, _)| *revision);
        let names = changed.iter().map(|(_, name)| name);
        let newest_first = self.backlog.iter().chain(names).rev();
        let (mut devices, taken) = records(tables, newest_first, budget, &mut self.lists)?;
        let policy = tables.policy_since(self.policy)?;
        let trips = Some(tables.trips()?).filter(|trips| *trips != self.trips);

        self.devices = latest;
        self.backlog
            .extend(changed.into_iter().map(|(_, name)| name));
        self.backlog.truncate(self.backlog.len() - taken);
        if let Some(head) = head {
            let memory = self.memory.get_or_insert_default();
            memory.note(head, &devices);
            memory.policy = policy.clone().or(memory.policy.take());
            if let Some(access) = access {
                memory.access = access;
            }
        }
        devices.iter_mut().for_each(withhold_tunnels_to_meters);
        let policy = policy.map(|(revision, text)| {
            self.policy = revision;
            let mut policy = Policy::parse(&text, base_oid)?;
            policy.revision = revision;
            Ok(policy)
        });
        let has_new_hold = hold != self.hold;
        (self.mark, self.hold) = (Some(mark), hold);
        if let Some(trips) = &trips {
            self.trips.clone_from(trips);
        }
        Ok(Some(Changes {
            devices,
            policy,
            revision: head.filter(|_| self.backlog.is_empty()),
            hold: has_new_hold.then(|| self.hold.clone()),
            trips,
        }))
    }

    /// The latest change that this hub knows of and the registry does not.
    fn lost_mark(&self, tables: &Tables<'_>, stored: i64) -> Result<Option<i64>> {
        let head = self.memory.as_ref().map_or(0, |memory| memory.head);
        let seen = (!tables.history_holds(head)?).then_some(head);
        Ok(seen.max(tables.has_lost(stored)?.then_some(stored)))
    }

    fn repair_rewind(&self, tables: &Tables<'_>, stored: i64) -> Result<()> {
        match self.lost_mark(tables, stored)? {
            Some(lost) => repair(tables, lost, self.memory.as_ref()),
            // Another process has repaired it already.
            None => Ok(()),
        }
    }

    /// Reads everything again. Devices that the database has lost are read too, and come out as
    /// removed.
    fn start_over(&mut self) {
        (self.devices, self.policy) = (0, 0);
        if let Some(memory) = &mut self.memory {
            memory.head = 0;
            self.backlog = memory.devices.iter().cloned().collect();
        }
    }
}

/// A meter may get a tunnel's target as its address later, by any of the ways that meters change.
fn withhold_tunnels_to_meters(device: &mut DeviceRecord) {
    let is_inward = |tunnel: &ManagedTunnel| tunnel.direction == Direction::ToDevice;
    if device.tunnels.iter().any(is_inward) {
        let meters = device.meters.iter().map(|meter| &meter.address);
        let taken: HashSet<_> = meters.map(|it| (it.host().ok(), it.port())).collect();
        device.tunnels.retain(|it| {
            !(is_inward(it) && taken.contains(&(it.target.host().ok(), it.target.port())))
        });
    }
}

/// Reads devices until the budget is spent, and also returns how many names that took.
fn records<'n>(
    tables: &Tables<'_>,
    mut names: impl Iterator<Item = &'n Name> + Clone,
    mut budget: usize,
    lists: &mut HashMap<Name, Meters>,
) -> Result<(Vec<DeviceRecord>, usize)> {
    let (mut records, mut taken) = (Vec::new(), 0);
    while budget > 0 {
        let mut room = budget.min(QUERY_BUDGET);
        let next = Vec::from_iter(names.clone().take(room.div_ceil(DEVICE_COST)));
        if next.is_empty() {
            break;
        }
        let (counts, mut chosen) = (tables.meter_counts(&next)?, Vec::new());
        // A device that changed again may also be in the backlog.
        let mut is_chosen = HashSet::new();
        for name in names.by_ref().take(next.len()) {
            taken += 1;
            if is_chosen.insert(name) {
                chosen.push(name);
            }
            let cost = DEVICE_COST + counts.get(name).copied().unwrap_or(0) as usize;
            (room, budget) = (room.saturating_sub(cost), budget.saturating_sub(cost));
            if room == 0 {
                break;
            }
        }
        let mut keys = tables.keys_of_each(&chosen)?;
        let mut meters = tables.meters_of_each(&chosen)?;
        let mut tunnels = tables.tunnels_of_each(&chosen)?;
        for name in chosen {
            let former = lists.remove(name).unwrap_or_default();
            let meters = former.replaced(meters.remove(name.as_str()).unwrap_or_default());
            if meters.len() >= LARGE_DEVICE {
                lists.insert(name.clone(), meters.clone());
            }
            records.push(DeviceRecord {
                keys: keys.remove(name.as_str()).unwrap_or_default(),
                name: name.clone(),
                meters,
                tunnels: tunnels.remove(name.as_str()).unwrap_or_default(),
            });
        }
    }
    Ok((records, taken))
}
