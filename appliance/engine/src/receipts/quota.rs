//! How the evidence store is shared.
//!
//! A tenth of it is reserved for cleartext commands. Half of the quota is divided equally among the
//! devices, and the other half goes to whichever needs it first.

use std::collections::BTreeMap;

use amphikey_model::name::Name;

/// Which part of the quota a message may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// A cleartext command, which may use the reserve.
    Command,
    Other,
}

#[derive(Debug)]
pub struct Quota {
    capacity: u64,
    devices: u64,
    /// The key `None` has the bytes that belong to no current device.
    used: BTreeMap<Option<Name>, u64>,
    total: u64,
    /// By [`Need`]: what devices have used of their own shares.
    within_shares: [u64; 2],
}

impl Quota {
    /// With no `devices`, there are no shares.
    pub fn new(
        capacity: u64,
        devices: usize,
        used: impl IntoIterator<Item = (Option<Name>, u64)>,
    ) -> Self {
        let mut quota = Self {
            capacity,
            devices: devices as u64,
            used: BTreeMap::new(),
            total: 0,
            within_shares: [0; 2],
        };
        for (device, bytes) in used {
            quota.charge(&device, bytes);
        }
        quota
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn charge(&mut self, device: &Option<Name>, bytes: u64) {
        let used = self.used.entry(device.clone()).or_default();
        let before = std::mem::replace(used, *used + bytes);
        self.total += bytes;
        for need in [Need::Command, Need::Other]
            .into_iter()
            .filter(|_| device.is_some())
        {
            let share = self.share(need);
            self.within_shares[need as usize] += (before + bytes).min(share) - before.min(share);
        }
    }

    pub fn admits(&self, device: &Option<Name>, need: Need) -> bool {
        let (limit, share) = (self.limit(need), self.share(need));
        let promised = (share * self.devices).saturating_sub(self.within_shares[need as usize]);
        let used = self.used.get(device).copied().unwrap_or(0);
        self.total < limit && (used < share || self.total + promised < limit)
    }

    /// `Some` if messages are being refused, with the device that uses the most.
    pub fn shortage(&self) -> Option<Option<&Name>> {
        let (largest, _) = self
            .used
            .iter()
            .max_by_key(|(device, used)| (device.is_some(), **used))?;
        (!self.admits(largest, Need::Other)).then_some(largest.as_ref())
    }

    fn limit(&self, need: Need) -> u64 {
        match need {
            Need::Command => self.capacity,
            Need::Other => self.capacity / 10 * 9,
        }
    }

    fn share(&self, need: Need) -> u64 {
        self.limit(need).checked_div(2 * self.devices).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns how many bytes the device could add.
    fn flood(quota: &mut Quota, device: &'static str, need: Need) -> u64 {
        let (device, before) = (Some(Name::fixed(device)), quota.total);
        while quota.admits(&device, need) {
            quota.charge(&device, 1);
        }
        quota.total - before
    }

    #[test]
    fn a_flood_leaves_the_other_devices_their_shares_and_commands_their_reserve() {
        let mut quota = Quota::new(6000, 3, []);
        assert_eq!(flood(&mut quota, "a", Need::Other), 5400 - 2 * 900);
        assert_eq!(quota.shortage(), Some(Some(&Name::fixed("a"))));
        assert_eq!(flood(&mut quota, "a", Need::Command), 400);
        assert_eq!(flood(&mut quota, "b", Need::Other), 900);
        assert_eq!(flood(&mut quota, "b", Need::Command), 100);
        assert_eq!(flood(&mut quota, "c", Need::Command), 1000);
        assert_eq!(quota.total, 6000);
    }

    #[test]
    fn a_lone_device_has_all_the_room_that_is_free() {
        let mut quota = Quota::new(1000, 1, [(None, 100)]);
        assert_eq!(quota.shortage(), None);
        assert_eq!(flood(&mut quota, "a", Need::Other), 800);
        assert_eq!(flood(&mut quota, "a", Need::Command), 100);
    }
}
