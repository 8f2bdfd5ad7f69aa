//! Counts a tunnel's open connections against its limits.

use std::collections::HashMap;
use std::num::NonZeroU16;
use std::sync::Mutex;

use amphikey_model::name::Name;
use anyhow::{Result, ensure};

use crate::lock;

#[derive(Debug)]
pub struct Slots {
    limit: NonZeroU16,
    taken: Mutex<Taken>,
}

#[derive(Debug, Default)]
struct Taken {
    all: u16,
    /// By name, so that a second key gives a device no second share.
    by_device: HashMap<Name, u16>,
}

/// One open connection. Dropping it frees the slot.
#[derive(Debug)]
pub struct Slot<'a> {
    slots: &'a Slots,
    device: Option<Name>,
}

impl Slots {
    pub fn new(limit: NonZeroU16) -> Self {
        Self {
            limit,
            taken: Mutex::default(),
        }
    }

    pub fn in_use(&self) -> usize {
        lock(&self.taken).all.into()
    }

    /// `share` is the device that asks and the most that it may hold, where devices compete.
    pub fn take(&self, share: Option<(Name, NonZeroU16)>) -> Result<Slot<'_>> {
        let (mut taken, limit) = (lock(&self.taken), self.limit);
        ensure!(
            taken.all < limit.get(),
            "the tunnel is at its max_connections of {limit}"
        );
        if let Some((device, limit)) = &share {
            let held = taken.by_device.entry(device.clone()).or_default();
            ensure!(
                *held < limit.get(),
                "the device is at its max_connections_per_device of {limit}"
            );
            *held += 1;
        }
        taken.all += 1;
        Ok(Slot {
            slots: self,
            device: share.map(|(device, _)| device),
        })
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut taken = lock(&self.slots.taken);
        taken.all -= 1;
        // An entry stays at zero. Only devices that the tunnel names ever get one.
        if let Some(held) = self
            .device
            .as_ref()
            .and_then(|name| taken.by_device.get_mut(name))
        {
            *held -= 1;
        }
    }
}
