//! How a running hub's copy of the registry is kept fresh.

use std::collections::{BTreeSet, HashMap, HashSet};

use amphikey::{Epoch, Fingerprint};
use anyhow::Result;
use c1222::BaseOid;

use super::{Actor, Deed, Node, UserRole, audit};
use crate::assignment::Meter;
use crate::files::LineError;
use crate::name::Name;
use crate::policy::Policy;
use crate::random;
use crate::registry::{DeviceKey, KeyState, Tables};

/// A device costs the engine about as much as this many meters.
const DEVICE_COST: usize = 10;
/// The most that one query reads, short of splitting a device's meters.
const QUERY_BUDGET: usize = 10_000;
/// The most devices that an alarm names. The audit log has an entry for each.
const NAMED: usize = 10;

/// How far a running hub has followed the registry.
#[derive(Debug, Clone, Default)]
pub struct Revisions {
    devices: i64,
    policy: i64,
    /// Devices that have changed and are still to be read, oldest first.
    backlog: Vec<Name>,
    /// Only with a shared database.
    memory: Option<Memory>,
}

/// What it takes to notice that a database has gone back, and to make up for it.
#[derive(Debug, Clone, Default)]
struct Memory {
    head: i64,
    devices: HashSet<Name>,
    /// Retired keys too. Each with its DER, since an earlier database may lack the key altogether.
    revoked: HashMap<Fingerprint, Vec<u8>>,
    /// The link keys that held for each key in force. Any other has been withdrawn.
    epochs: HashMap<Fingerprint, Vec<Epoch>>,
    /// What was found, until it has been handed on.
    rewind: Option<String>,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// A device that was removed has no keys and no meters.
    pub devices: Vec<DeviceRecord>,
    pub policy: Option<Result<Policy, LineError>>,
    /// With a shared database, on the batch that completes a catch-up. It is the same on all hubs
    /// that are up to date, and grows with each change, even across a restore of the database.
    pub revision: Option<i64>,
    /// Says that the database has lost changes, and that all is being read anew.
    pub rewind: Option<String>,
}

#[derive(Debug)]
pub struct DeviceRecord {
    pub name: Name,
    pub keys: Vec<DeviceKey>,
    pub meters: Vec<Meter>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.devices.is_empty() && self.policy.is_none() && self.revision.is_none()
    }
}

impl Node {
    /// What has changed on a hub since `seen`, which it advances.
    pub fn changes(&mut self, seen: &mut Revisions) -> Result<Changes> {
        self.some_changes(seen, usize::MAX)
    }

    /// The same, but it stops at the device that brings it to `budget` meters. The latest changes
    /// come first, so that a revocation never waits behind an import.
    pub fn some_changes(&mut self, seen: &mut Revisions, budget: usize) -> Result<Changes> {
        let base_oid = self.hub()?.base_oid.clone();
        let read = self
            .registry()?
            .read(|tables| seen.advance(tables, budget, &base_oid))?;
        if let Some(changes) = read {
            return Ok(changes);
        }
        let report = self.registry()?.write(|tables| seen.revoke_again(tables))?;
        seen.start_over(report);
        let read = self
            .registry()?
            .read(|tables| seen.advance(tables, budget, &base_oid))?;
        Ok(read.unwrap_or_default())
    }
}

impl Revisions {
    /// `None` if the database has gone back. After an error, nothing is lost.
    fn advance(
        &mut self,
        tables: &Tables<'_>,
        budget: usize,
        base_oid: &BaseOid,
    ) -> Result<Option<Changes>> {
        let head = tables.history_head()?;
        if let Some(memory) = &self.memory {
            if head == Some(memory.head) && self.backlog.is_empty() && memory.rewind.is_none() {
                return Ok(Some(Changes::default()));
            }
            if !tables.history_holds(memory.head)? {
                return Ok(None);
            }
        }
        let changed = tables.changes_since(self.devices)?;
        let latest = changed
            .last()
            .map_or(self.devices, |(revision, _)| *revision);
        let newest_first = changed
            .iter()
            .map(|(_, name)| name)
            .rev()
            .chain(self.backlog.iter().rev());
        let (devices, taken) = records(tables, newest_first, budget)?;
        let policy = tables.policy_since(self.policy)?;

        self.devices = latest;
        self.backlog
            .extend(changed.into_iter().map(|(_, name)| name));
        self.backlog.truncate(self.backlog.len() - taken);
        let policy = policy.map(|(revision, text)| {
            self.policy = revision;
            Policy::parse(&text, base_oid)
        });
        let rewind = head.and_then(|head| self.memory.get_or_insert_default().note(head, &devices));
        Ok(Some(Changes {
            devices,
            policy,
            revision: head.filter(|_| self.backlog.is_empty()),
            rewind,
        }))
    }

    /// A revocation or a rotation is final, even if the database has forgotten it. Returns what to
    /// tell people.
    fn revoke_again(&self, tables: &Tables<'_>) -> Result<String> {
        let (mut devices, mut unknown) = (BTreeSet::new(), 0);
        let mut relinked = BTreeSet::new();
        if let Some(memory) = &self.memory {
            for (key, spki) in &memory.revoked {
                use KeyState::{Next, Pending, Revoked, Verified};
                match tables.find_registered_key(key)? {
                    Some((state @ (Pending | Verified | Next), Some(name))) => {
                        tables.change_key_state(&name, state, Revoked)?;
                        if state == Verified {
                            tables.change_key_state(&name, Next, Revoked)?;
                        }
                        devices.insert(name);
                    }
                    Some(_) => {}
                    None => {
                        tables.insert_revoked_key(key, spki)?;
                        unknown += 1;
                    }
                }
            }
            relinked = memory.withdraw_link_keys(tables)?;
            tables.move_history_past(memory.head)?;
        }
        for name in &devices {
            let mut deed = Deed::new(UserRole::Admin, "device.revoke", name);
            deed.detail =
                "since the database had lost the revocation or retirement of its key".into();
            audit::append(tables, &Actor::node(), &deed, None)?;
        }
        for name in &relinked {
            let mut deed = Deed::new(UserRole::Admin, "device.rotate", name);
            deed.detail =
                "a new link key, since the database had gone back to a withdrawn one".into();
            audit::append(tables, &Actor::node(), &deed, None)?;
        }
        // Some of them have been used or revoked in what was lost.
        let tokens = tables.revoke_open_tokens(None)?;
        let mut deed = Deed::new(UserRole::Admin, "database.rewind", "");
        deed.detail = format!(
            "the database has gone back to an earlier state, and later changes are lost; \
             this hub has revoked {} device(s) again{}, {unknown} key(s) that the database no longer \
             had, and {tokens} open enrolment token(s), and has replaced the link key of {} device(s){}",
            devices.len(),
            named(&devices),
            relinked.len(),
            named(&relinked)
        );
        audit::append(tables, &Actor::node(), &deed, None)?;
        Ok(deed.detail)
    }

    /// Devices that the database no longer has are read too, and so come out as removed.
    fn start_over(&mut self, report: String) {
        let memory = self.memory.get_or_insert_default();
        (memory.head, memory.rewind) = (0, Some(report));
        (self.devices, self.policy) = (0, 0);
        self.backlog = memory.devices.iter().cloned().collect();
    }
}

/// The first few in brackets, or nothing.
fn named(devices: &BTreeSet<Name>) -> String {
    let names = Vec::from_iter(devices.iter().take(NAMED).map(Name::as_str)).join(", ");
    match devices.len() {
        0 => names,
        1..=NAMED => format!(" ({names})"),
        _ => format!(" ({names} and more)"),
    }
}

impl Memory {
    /// Each gets a fresh one. What this hub remembers may itself have been withdrawn unseen.
    fn withdraw_link_keys(&self, tables: &Tables<'_>) -> Result<BTreeSet<Name>> {
        let mut devices = BTreeSet::new();
        for (fingerprint, epoch, name) in tables.epochs_in_force()? {
            if self
                .epochs
                .get(&fingerprint)
                .is_none_or(|held| held.contains(&epoch))
            {
                continue;
            }
            let mut keys = tables.keys_of(&name)?.into_iter();
            if let Some(mut key) = keys.find(|key| key.key.fingerprint() == fingerprint) {
                key.enter_epoch(Epoch::generate(&mut random::system()));
                tables.update_key(&name, &key)?;
                devices.insert(name);
            }
        }
        Ok(devices)
    }

    fn note(&mut self, head: i64, records: &[DeviceRecord]) -> Option<String> {
        self.head = head;
        for DeviceRecord { name, keys, .. } in records {
            match keys.is_empty() {
                true => self.devices.remove(name),
                false => self.devices.insert(name.clone()),
            };
            for key in keys {
                let fingerprint = key.key.fingerprint();
                if matches!(key.state, KeyState::Revoked | KeyState::Retired) {
                    self.epochs.remove(&fingerprint);
                    self.revoked.insert(fingerprint, key.key.to_der());
                } else {
                    self.epochs.insert(fingerprint, key.epochs().collect());
                }
            }
        }
        self.rewind.take()
    }
}

/// Reads devices until the budget is spent, and also returns how many names that took.
fn records<'n>(
    tables: &Tables<'_>,
    mut names: impl Iterator<Item = &'n Name> + Clone,
    mut budget: usize,
) -> Result<(Vec<DeviceRecord>, usize)> {
    let (mut records, mut taken) = (Vec::new(), 0);
    while budget > 0 {
        let mut room = budget.min(QUERY_BUDGET);
        let next = Vec::from_iter(names.clone().take(room.div_ceil(DEVICE_COST)));
        if next.is_empty() {
            break;
        }
        let (counts, mut chosen) = (tables.meter_counts(&next)?, Vec::new());
        // One that has changed again may be in the backlog too.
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
        let (mut keys, mut meters) = (
            tables.keys_of_each(&chosen)?,
            tables.meters_of_each(&chosen)?,
        );
        records.extend(chosen.into_iter().map(|name| DeviceRecord {
            keys: keys.remove(name.as_str()).unwrap_or_default(),
            meters: meters.remove(name.as_str()).unwrap_or_default(),
            name: name.clone(),
        }));
    }
    Ok((records, taken))
}
