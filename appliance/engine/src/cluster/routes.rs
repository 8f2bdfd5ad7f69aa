//! Who holds which device, and so which way a request takes.

use std::hash::BuildHasher;
use std::time::Instant;

use amphikey_model::name::Name;
use foldhash::quality::FixedState;

use super::frame::{Frame, Hold, Request};
use super::hub::Hub;
use super::{Cluster, LinkId};

/// With this much queued for another hub, new requests get `bsy`.
const REQUEST_BACKLOG: usize = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Here,
    Via(LinkId),
}

/// Whether a way still leads to a device.
#[derive(Debug, Clone, Copy)]
pub enum Standing {
    Open,
    ClosingSince(Instant),
    Closed,
}

impl Cluster {
    /// Notes how this hub stands to a device, and tells the others.
    pub fn set_hold(&mut self, now: Instant, device: &Name, hold: Hold) {
        if self.own.holdings.set(now, device, hold) {
            self.tell_callers(&Frame::Device(device.clone(), hold));
        }
    }

    pub fn hold(&self, device: &Name) -> Hold {
        self.own.holdings.of(device)
    }

    /// Of two hubs that are equally good, it is this one, or else always the same for a device.
    pub fn best_way(&self, device: &Name) -> Way {
        let here = self.own.rank(device);
        if here == Some(0) {
            return Way::Here;
        }
        let ranked = self.others.iter().filter_map(|(key, hub)| {
            let rank = hub.rank(device)?;
            Some((
                rank,
                FixedState::default().hash_one((key, device)),
                hub.link?,
            ))
        });
        match ranked.min() {
            Some((rank, _, link)) if here.is_none_or(|here| rank < here) => Way::Via(link),
            _ => Way::Here,
        }
    }

    pub fn standing(&self, way: Way, device: &Name) -> Standing {
        let hub = match way {
            Way::Here => Some(&self.own),
            Way::Via(link) => self.hub_of(link),
        };
        match hub.and_then(|hub| hub.holdings.0.get(device)) {
            Some(None) => Standing::Open,
            Some(Some(since)) => Standing::ClosingSince(*since),
            None => Standing::Closed,
        }
    }

    /// The other hubs that hold a device.
    pub fn other_holders<'a>(&'a self, device: &'a Name) -> impl Iterator<Item = &'a Name> {
        let holds = |hub: &&Hub| hub.rank(device).is_some();
        self.others
            .values()
            .filter(holds)
            .map(|hub| &hub.member.name)
    }

    /// Every hub that holds a device, by name.
    pub fn holders(&self, device: &Name) -> Vec<Name> {
        let own = self.own.rank(device).map(|_| &self.own.member.name);
        let mut names: Vec<_> = self.other_holders(device).chain(own).cloned().collect();
        names.sort();
        names
    }

    /// Whether another hub holds a device, and means to keep it.
    pub fn is_safe_elsewhere(&self, device: &Name) -> bool {
        self.others.values().any(|hub| hub.rank(device) == Some(0))
    }

    /// Returns whether there was room.
    pub fn pass_on(&mut self, id: LinkId, request: Request<'_>) -> bool {
        let link = self.links.get(&id);
        let Some(link) = link.filter(|link| link.backlog <= REQUEST_BACKLOG) else {
            return false;
        };

        if let Some(hub) = self.others.get_mut(&link.peer) {
            hub.passed_on += 1;
        }
        self.send(id, &Frame::Request(request));
        true
    }
}
