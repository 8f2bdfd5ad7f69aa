//! What a node keeps across a restart. Evidence is durable only once it is synced.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use amphikey::{Epoch, LinkKey, SessionId};
use amphikey_engine::{EvidenceStore, OutboxPage};
use amphikey_model::assignment::{Meter, Replica};
use amphikey_model::brake::Trips;
use amphikey_model::changes::{Changes, DeviceRecord};
use amphikey_model::device::DeviceKey;
use amphikey_model::name::Name;
use amphikey_model::policy::Policy;

use super::trace::{self, Seen};

#[derive(Default)]
pub struct Disk {
    /// The time of the next write.
    pub now: Duration,
    pub is_full: bool,
    /// No write ends before this time.
    pub stalled_until: Duration,
    pub evidence: Vec<File>,
    pub outbox: BTreeMap<u64, Vec<u8>>,
    /// How many pages have been written or deleted.
    pub outbox_writes: usize,
    /// On a hub.
    pub registry: Registry,
    /// On a field gateway.
    pub link_key: Option<LinkKey>,
    pub replaced_link_keys: Vec<Epoch>,
    pub assignment: Option<Replica>,
}

/// The evidence of one session.
pub struct File {
    pub session: SessionId,
    /// Each with its time.
    writes: Vec<(Duration, Vec<u8>)>,
    synced: usize,
}

#[derive(Default)]
pub struct Registry {
    pub devices: Vec<Device>,
    pub policy: Policy,
    pub trips: Trips,
    /// Only in a cluster.
    pub revision: Option<i64>,
}

pub struct Device {
    pub name: Name,
    pub key: DeviceKey,
    pub meters: Vec<Meter>,
}

impl Disk {
    pub fn write_page(&mut self, page: OutboxPage) -> Result<(), String> {
        self.outbox_writes += 1;
        if page.bytes.is_empty() {
            self.outbox.remove(&page.number);
        } else {
            self.probe().map_err(|error| error.to_string())?;
            self.outbox.insert(page.number, page.bytes);
        }
        Ok(())
    }

    pub fn outbox_has(&self, bytes: &[u8]) -> bool {
        let mut pages = self.outbox.values();
        pages.any(|page| page.windows(bytes.len()).any(|it| it == bytes))
    }

    /// Loses what was not synced.
    pub fn crash(&mut self) {
        for file in &mut self.evidence {
            if file.writes.drain(file.synced..).count() > 0 {
                trace::count(Seen::UnsyncedBytesLost);
            }
        }
    }
}

impl EvidenceStore for Disk {
    fn append(&mut self, session: &SessionId, records: &[u8]) -> io::Result<()> {
        self.probe()?;
        let write = (self.now, records.to_vec());
        match self.evidence.iter_mut().find(|it| it.session == *session) {
            Some(file) => file.writes.push(write),
            None => self.evidence.push(File {
                session: *session,
                writes: vec![write],
                synced: 0,
            }),
        }
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        if self.evidence.iter().any(|it| it.synced < it.writes.len()) {
            self.probe()?;
        }
        for file in &mut self.evidence {
            file.synced = file.writes.len();
        }
        Ok(())
    }

    fn close(&mut self, _: &SessionId) {}

    fn probe(&mut self) -> io::Result<()> {
        if self.is_full {
            trace::count(Seen::DiskFull);
            return Err(io::ErrorKind::StorageFull.into());
        }
        Ok(())
    }
}

impl File {
    /// The writes that a power cut would spare.
    pub fn durable(&self) -> &[(Duration, Vec<u8>)] {
        &self.writes[..self.synced]
    }
}

impl Registry {
    /// All of it, as a hub loads it.
    pub fn changes(&self) -> Changes {
        let record = |device: &Device| DeviceRecord {
            name: device.name.clone(),
            keys: vec![device.key.clone()],
            meters: device.meters.clone().into(),
            tunnels: Vec::new(),
        };
        Changes {
            devices: self.devices.iter().map(record).collect(),
            policy: Some(Ok(self.policy.clone())),
            revision: self.revision,
            hold: None,
            trips: Some(self.trips.clone()),
        }
    }
}
