//! Which meters a hub has heard from, or been asked for, since it last stored that.

use std::collections::HashMap;

use c1222::ApTitle;
use jiff::Timestamp;

use crate::hashing::FastMap;
use crate::name::Name;

/// The most unregistered meters that are kept per device or listener, so that one cannot crowd out
/// the rest.
pub const MAX_UNREGISTERED: usize = 100;

/// Meter activity that is not in the registry yet.
#[derive(Debug, Default)]
pub struct MeterActivity {
    /// Registered meters, so the registry bounds it. In one map for each device, because growing
    /// a single large one would hold up forwarding.
    pub heard: FastMap<Name, FastMap<ApTitle, Timestamp>>,
    pub strangers: HashMap<SeenBy, HashMap<ApTitle, Unregistered>>,
}

/// Where an unregistered meter was seen.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum SeenBy {
    /// The meter spoke to this device.
    Device(Name),
    /// A head-end asked for the meter on this listener.
    Listener(Name),
}

/// When, and from where, an unregistered meter was seen.
#[derive(Debug)]
pub struct Unregistered {
    /// The network address that the last message came from.
    pub from: Option<Name>,
    pub first: Timestamp,
    pub last: Timestamp,
}

impl SeenBy {
    /// Whether it is a device, and its name.
    pub fn parts(&self) -> (bool, &str) {
        let (Self::Device(name) | Self::Listener(name)) = self;
        (matches!(self, Self::Device(_)), name.as_str())
    }
}

impl MeterActivity {
    pub fn note_heard(&mut self, device: &Name, meter: ApTitle, at: Timestamp) {
        self.heard
            .entry(device.clone())
            .or_default()
            .insert(meter, at);
    }

    pub fn note_unregistered(
        &mut self,
        seen_by: SeenBy,
        meter: ApTitle,
        from: Option<Name>,
        at: Timestamp,
    ) {
        let known = self.strangers.entry(seen_by).or_default();
        let first = match known.get(&meter) {
            Some(seen) => seen.first,
            None if known.len() < MAX_UNREGISTERED => at,
            None => return,
        };
        let last = at;
        known.insert(meter, Unregistered { from, first, last });
    }

    /// Adds what was noted later.
    pub fn absorb(&mut self, later: Self) {
        for (device, meters) in later.heard {
            self.heard.entry(device).or_default().extend(meters);
        }
        for (seen_by, strangers) in later.strangers {
            for (meter, Unregistered { from, first, last }) in strangers {
                self.note_unregistered(seen_by.clone(), meter.clone(), None, first);
                self.note_unregistered(seen_by.clone(), meter, from, last);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_from_one_device_does_not_crowd_out_another() {
        let mut activity = MeterActivity::default();
        let [noisy, quiet] = ["noisy", "quiet"].map(|name| SeenBy::Device(Name::fixed(name)));
        for n in 0..10 * MAX_UNREGISTERED {
            let meter = format!("2.9.{n}").parse().unwrap();
            activity.note_unregistered(noisy.clone(), meter, None, Timestamp::UNIX_EPOCH);
        }
        let meter = "2.8.1".parse().unwrap();
        activity.note_unregistered(quiet.clone(), meter, None, Timestamp::UNIX_EPOCH);
        assert_eq!(activity.strangers[&noisy].len(), MAX_UNREGISTERED);
        assert_eq!(activity.strangers[&quiet].len(), 1);
    }
}
