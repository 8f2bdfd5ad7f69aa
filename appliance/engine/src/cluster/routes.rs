//! Which hub holds which device, and so which route a request takes.

use std::hash::BuildHasher;
use std::time::Instant;

use amphikey_model::name::Name;
use foldhash::quality::FixedState;

use super::frame::{Frame, Presence, Request};
use super::{Cluster, LinkId};

/// With this much queued for another hub, new requests get `bsy`.
const REQUEST_BACKLOG: usize = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Here,
    Via(LinkId),
}

/// Whether a route still leads to a device.
#[derive(Debug, Clone, Copy)]
pub enum RouteState {
    Open,
    ClosingSince(Instant),
    Closed,
}

impl Cluster {
    /// Records whether this hub holds a device, and tells the others.
    pub fn set_presence(&mut self, now: Instant, device: &Name, presence: Presence) {
        if self.own.holdings.set(now, device, presence) {
            self.tell_callers(&Frame::Device(device.clone(), presence));
        }
    }

    pub fn presence(&self, device: &Name) -> Presence {
        self.own.holdings.of(device)
    }

    /// A tie goes to this hub. Among other hubs, a hash keeps each device on one of them.
    pub fn best_route(&self, device: &Name) -> Route {
        let here = self.own.rank(device);
        if here == Some(0) {
            return Route::Here;
        }
        let ranked = self.others.iter().filter_map(|(key, hub)| {
            let rank = hub.rank(device)?;
            let hash = FixedState::default().hash_one((key, device));
            Some((rank, hash, hub.link?))
        });
        match ranked.min() {
            Some((rank, _, link)) if here.is_none_or(|here| rank < here) => Route::Via(link),
            _ => Route::Here,
        }
    }

    pub fn route_state(&self, route: Route, device: &Name) -> RouteState {
        let hub = match route {
            Route::Here => Some(&self.own),
            Route::Via(link) => self.hub_of(link),
        };
        match hub.and_then(|hub| hub.holdings.0.get(device)) {
            Some(None) => RouteState::Open,
            Some(Some(since)) => RouteState::ClosingSince(*since),
            None => RouteState::Closed,
        }
    }

    /// The other hubs that hold a device.
    pub fn other_holders<'a>(&'a self, device: &'a Name) -> impl Iterator<Item = &'a Name> {
        let hubs = self.others.values();
        hubs.filter_map(|hub| hub.rank(device).map(|_| &hub.member.name))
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

    /// Returns false if the link's backlog is too large.
    pub fn forward_to_hub(&mut self, id: LinkId, request: Request<'_>) -> bool {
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
