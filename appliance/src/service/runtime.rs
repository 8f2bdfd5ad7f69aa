//! What a running gateway loads and stores. None of it is called on the forwarding thread.

use anyhow::Result;

use super::Node;
use crate::assignment::Meter;
use crate::files::LineError;
use crate::name::Name;
use crate::policy::Policy;
use crate::registry::{DeviceKey, Registry, Tables};

/// A device costs the engine about as much as this many meters.
const DEVICE_COST: usize = 10;

/// How far a running hub has followed the registry.
#[derive(Debug, Clone, Default)]
pub struct Revisions {
    devices: i64,
    policy: i64,
    /// Devices that have changed and are still to be read, oldest first.
    backlog: Vec<Name>,
}

#[derive(Debug, Default)]
pub struct Changes {
    /// A device that was removed has no keys and no meters.
    pub devices: Vec<DeviceRecord>,
    pub policy: Option<Result<Policy, LineError>>,
}

#[derive(Debug)]
pub struct DeviceRecord {
    pub name: Name,
    pub keys: Vec<DeviceKey>,
    pub meters: Vec<Meter>,
}

impl Node {
    pub fn stored_assignment(&mut self) -> Result<Option<Vec<u8>>> {
        self.registry()?.read(|tables| tables.assignment())
    }

    pub fn store_assignment(&mut self, encoded: &[u8]) -> Result<()> {
        self.registry()?
            .write(|tables| tables.store_assignment(encoded))
    }

    /// What has changed on a hub since `seen`, which it advances.
    pub fn changes(&mut self, seen: &mut Revisions) -> Result<Changes> {
        self.some_changes(seen, usize::MAX)
    }

    /// The same, but it stops at the device that brings it to `budget` meters. The latest changes
    /// come first, so that a revocation never waits behind an import.
    pub fn some_changes(&mut self, seen: &mut Revisions, mut budget: usize) -> Result<Changes> {
        let base_oid = self.hub()?.base_oid.clone();
        self.registry()?.read(|tables| {
            for (revision, name) in tables.changes_since(seen.devices)? {
                seen.devices = revision;
                seen.backlog.push(name);
            }
            let mut devices = Vec::new();
            for name in seen.backlog.iter().rev() {
                let record = record(tables, name.clone())?;
                budget = budget.saturating_sub(DEVICE_COST + record.meters.len());
                devices.push(record);
                if budget == 0 {
                    break;
                }
            }
            let policy = tables.policy_since(seen.policy)?.map(|(revision, text)| {
                seen.policy = revision;
                Policy::parse(&text, &base_oid)
            });
            seen.backlog.truncate(seen.backlog.len() - devices.len());
            Ok(Changes { devices, policy })
        })
    }

    /// Runs `load`, on a scratch copy of the registry if a full or read-only disk keeps SQLite from
    /// opening the original. A gateway must come up after a power cut even then.
    pub fn load_despite_disk<T>(
        &mut self,
        mut load: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.config.role.database().is_some() {
            return load(self);
        }
        load(self).or_else(|error| {
            let copied = tempfile::tempdir()
                .map_err(anyhow::Error::from)
                .and_then(|scratch| {
                    self.registry = Some(Registry::open_copy(
                        &self.folder.registry(),
                        scratch.path(),
                    )?);
                    load(self)
                });
            self.registry = None;
            copied.map_err(|_| error)
        })
    }

    /// Why nothing could be stored now, if that is so.
    pub fn disk_trouble(&self) -> Option<&'static str> {
        const LOW: u64 = 1 << 20;
        let disk = rustix::fs::statvfs(self.folder.path()).ok()?;
        if disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY) {
            Some("the state folder's disk is read-only")
        } else if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LOW {
            Some("the state folder's disk is full")
        } else {
            None
        }
    }
}

fn record(tables: &Tables<'_>, name: Name) -> Result<DeviceRecord> {
    Ok(DeviceRecord {
        keys: tables.keys_of(&name)?,
        meters: tables.meters_of(&name)?,
        name,
    })
}
