//! Which meters a hub has heard of since it last wrote that down.

use std::collections::HashMap;

use c1222::ApTitle;
use jiff::Timestamp;

use crate::hashing::FastMap;
use crate::name::Name;

/// The most unregistered meters that are kept for one witness, so none can crowd out another's.
pub const MAX_STRANGERS: usize = 100;

#[derive(Debug, Default)]
pub struct Sightings {
    /// Registered meters, so the registry bounds it. In one map for each device, because growing
    /// a single large one would hold up forwarding.
    pub heard: FastMap<Name, FastMap<ApTitle, Timestamp>>,
    pub strangers: HashMap<Witness, HashMap<ApTitle, Stranger>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Witness {
    /// The meter spoke to this device.
    Device(Name),
    /// A head-end asked for the meter on this listener.
    Listener(Name),
}

#[derive(Debug)]
pub struct Stranger {
    /// The network address that the last message came from.
    pub from: Option<Name>,
    pub first: Timestamp,
    pub last: Timestamp,
}

impl Witness {
    /// Whether it is a device, and its name.
    pub fn parts(&self) -> (bool, &str) {
        let (Self::Device(name) | Self::Listener(name)) = self;
        (matches!(self, Self::Device(_)), name.as_str())
    }
}

impl Sightings {
    pub fn note_heard(&mut self, device: &Name, meter: ApTitle, at: Timestamp) {
        self.heard
            .entry(device.clone())
            .or_default()
            .insert(meter, at);
    }

    pub fn note_stranger(
        &mut self,
        witness: Witness,
        meter: ApTitle,
        from: Option<Name>,
        at: Timestamp,
    ) {
        let known = self.strangers.entry(witness).or_default();
        let first = match known.get(&meter) {
            Some(stranger) => stranger.first,
            None if known.len() < MAX_STRANGERS => at,
            None => return,
        };
        known.insert(
            meter,
            Stranger {
                from,
                first,
                last: at,
            },
        );
    }

    /// Adds what was noted later.
    pub fn absorb(&mut self, later: Self) {
        for (device, meters) in later.heard {
            self.heard.entry(device).or_default().extend(meters);
        }
        for (witness, strangers) in later.strangers {
            for (meter, Stranger { from, first, last }) in strangers {
                self.note_stranger(witness.clone(), meter.clone(), None, first);
                self.note_stranger(witness.clone(), meter, from, last);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_fills_only_its_own_witness_s_share() {
        let mut sightings = Sightings::default();
        let [noisy, quiet] = ["noisy", "quiet"].map(|name| Witness::Device(Name::fixed(name)));
        for n in 0..10 * MAX_STRANGERS {
            let meter = format!("2.9.{n}").parse().unwrap();
            sightings.note_stranger(noisy.clone(), meter, None, Timestamp::UNIX_EPOCH);
        }
        sightings.note_stranger(
            quiet.clone(),
            "2.8.1".parse().unwrap(),
            None,
            Timestamp::UNIX_EPOCH,
        );
        assert_eq!(sightings.strangers[&noisy].len(), MAX_STRANGERS);
        assert_eq!(sightings.strangers[&quiet].len(), 1);
    }
}
