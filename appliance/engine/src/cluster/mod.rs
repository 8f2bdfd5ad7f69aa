//! This hub's view of its cluster.
//!
//! Each hub dials every other. Over the link that it has dialled, it learns which devices that hub
//! holds, and forwards requests to it. The database only lists the hubs, so forwarding survives its
//! loss.

mod frame;
mod hub;
mod interface;
mod routes;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::name::Name;
use amphikey_model::status::{ClusterStatus, HubState};
use anyhow::{Context, Result};

pub use self::frame::{
    BadFrame, BroadcastFrame, Frame, MAX_FRAME_LEN, Presence, Request, split_frame,
};
use self::hub::Hub;
pub use self::interface::{ClusterAction, ClusterEvent, LinkId, Member, Membership};
pub use self::routes::{Route, RouteState};
use crate::time::{Now, Uptime};

const BEAT_INTERVAL: Duration = Duration::from_millis(400);
/// A link with a larger backlog is closed.
const MAX_BACKLOG: usize = 128 << 20;
/// The most devices that another hub may say that it holds.
const MAX_HELD: usize = 2_000_000;

#[derive(Debug)]
pub struct Cluster {
    own: Hub,
    /// By member key.
    others: BTreeMap<Fingerprint, Hub>,
    links: BTreeMap<LinkId, PeerLink>,
    is_removed: bool,
    next_beat: Instant,
    pub actions: VecDeque<ClusterAction>,
}

#[derive(Debug)]
pub struct PeerLink {
    pub peer: Fingerprint,
    pub is_dialled: bool,
    backlog: usize,
}

impl Cluster {
    /// It knows no other hub until it is given a [`Membership`].
    pub fn new(now: Instant, member: Member) -> Self {
        let mut own = Hub::new(now, member);
        own.release = Some(release());
        own.set_state(now, HubState::Ready);
        Self {
            own,
            others: BTreeMap::new(),
            links: BTreeMap::new(),
            is_removed: false,
            next_beat: now,
            actions: VecDeque::new(),
        }
    }

    pub fn name(&self) -> &Name {
        &self.own.member.name
    }

    pub fn is_removed(&self) -> bool {
        self.is_removed
    }

    /// The other hubs, each with the link that we have dialled to it, if that is up.
    pub fn others(&self) -> impl Iterator<Item = (&Name, Option<LinkId>)> {
        self.others.values().map(|hub| (&hub.member.name, hub.link))
    }

    /// Dials the members that are new or have moved. Returns the keys of former members.
    pub fn admit(&mut self, now: Instant, membership: Membership) -> Vec<Fingerprint> {
        self.is_removed = membership.is_removed;
        let mut gone: Vec<_> = self.others.keys().copied().collect();
        for member in membership.members.into_iter().filter(|_| !self.is_removed) {
            let key = member.key;
            if key == self.own.member.key {
                self.own.member = member;
                continue;
            }
            gone.retain(|other| *other != key);
            let known = self.others.get(&key);
            if known.is_none_or(|hub| hub.member.address != member.address) {
                self.actions
                    .push_back(ClusterAction::Dial(key, member.address.clone()));
            }
            let hub = self.others.entry(key);
            let hub = hub.or_insert_with(|| Hub::new(now, member.clone()));
            if member.address.is_none() {
                hub.problem = Some("it has no cluster address".into());
            }
            hub.member = member;
        }
        gone
    }

    pub fn forget(&mut self, key: &Fingerprint) {
        if let Some(hub) = self.others.remove(key) {
            tracing::info!("hub {:?} has left this hub's cluster", hub.member.name);
            self.actions.push_back(ClusterAction::Dial(*key, None));
        }
    }

    pub fn links_where(&self, is_wanted: impl Fn(&PeerLink) -> bool) -> Vec<LinkId> {
        let wanted = self.links.iter().filter(|(_, link)| is_wanted(link));
        wanted.map(|(id, _)| *id).collect()
    }

    /// Greets the hub, and tells it what we hold if it has dialled us.
    pub fn add_link(&mut self, id: LinkId, peer: Fingerprint, is_dialled: bool, uptime: Uptime) {
        let Some(hub) = self.others.get_mut(&peer) else {
            return self.actions.push_back(ClusterAction::Close(id));
        };
        let mut greeting = Frame::Hello { release: release() }.to_bytes();
        if is_dialled {
            tracing::info!("the link to hub {:?} is up", hub.member.name);
            (hub.link, hub.problem) = (Some(id), None);
            // Without our clock, it would take a command that has waited here for a new one.
            greeting.extend(Frame::Stamp(uptime, "").to_bytes());
        } else {
            for device in self.own.holdings.0.keys() {
                greeting
                    .extend(Frame::Device(device.clone(), self.own.holdings.of(device)).to_bytes());
            }
        }
        greeting.extend(Frame::Beat(self.own.state()).to_bytes());
        let link = PeerLink {
            peer,
            is_dialled,
            backlog: greeting.len(),
        };
        self.links.insert(id, link);
        self.actions.push_back(ClusterAction::Send(id, greeting));
    }

    /// Returns the devices that were reachable over the link.
    pub fn remove_link(&mut self, now: Instant, id: LinkId, cause: &str) -> Vec<Name> {
        if self.links.contains_key(&id) {
            self.actions.push_back(ClusterAction::Close(id));
        }
        let link = self.links.remove(&id).filter(|link| link.is_dialled);
        let Some(hub) = link.and_then(|link| self.others.get_mut(&link.peer)) else {
            return Vec::new();
        };
        tracing::info!("the link to hub {:?} is down: {cause}", hub.member.name);
        hub.set_state(now, HubState::Unreachable);
        (hub.link, hub.problem) = (None, Some(cause.into()));
        std::mem::take(&mut hub.holdings.0).into_keys().collect()
    }

    pub fn note_problem(&mut self, key: &Fingerprint, cause: String) {
        if let Some(hub) = self.others.get_mut(key) {
            hub.problem = Some(cause);
        }
    }

    /// Whether this hub has dialled the link, or `None` if it has ended.
    pub fn is_dialled(&self, id: LinkId) -> Option<bool> {
        self.links.get(&id).map(|link| link.is_dialled)
    }

    /// Takes what a hub says about itself, over the link that we have dialled.
    pub fn handle_status(&mut self, now: Instant, id: LinkId, frame: &Frame<'_>) -> Result<()> {
        let peer = self.links.get(&id).context("the link has ended")?.peer;
        let hub = self.others.get_mut(&peer).context("it is not a member")?;
        match frame {
            Frame::Hello { release } => hub.release = Some(release.clone()),
            Frame::Beat(state) => hub.set_state(now, *state),
            Frame::Device(device, presence) => drop(hub.holdings.set(now, device, *presence)),
            _ => {}
        }
        anyhow::ensure!(
            hub.holdings.0.len() <= MAX_HELD,
            "it names too many devices"
        );
        Ok(())
    }

    pub fn send(&mut self, id: LinkId, frame: &Frame<'_>) {
        if let Some(link) = self.links.get_mut(&id) {
            let bytes = frame.to_bytes();
            link.backlog += bytes.len();
            self.actions.push_back(ClusterAction::Send(id, bytes));
        }
    }

    /// Tells the other hubs, so that none passes these messages again if their gateway moves.
    pub fn share_passed(&mut self, device: &Name, ticket: amphikey_c1222::Ticket) {
        self.tell_callers(&Frame::Passed(device.clone(), ticket));
    }

    pub fn note_written(&mut self, id: LinkId, len: usize) {
        if let Some(link) = self.links.get_mut(&id) {
            link.backlog = link.backlog.saturating_sub(len);
        }
    }

    pub fn name_of(&self, id: LinkId) -> Name {
        let hub = self.hub_of(id);
        hub.map_or_else(|| Name::fixed("unknown"), |hub| hub.member.name.clone())
    }

    pub fn set_state(&mut self, now: Instant, state: HubState) {
        if state != self.own.state() {
            self.own.set_state(now, state);
            self.tell_callers(&Frame::Beat(state));
        }
    }

    /// Sends heartbeats, and returns the links whose backlog is too large. They come from the
    /// engine so that a hub falls silent if its engine hangs.
    pub fn beat(&mut self, now: Instant, uptime: Uptime) -> Vec<LinkId> {
        if now >= self.next_beat {
            self.next_beat = now + BEAT_INTERVAL;
            self.send_where(|_| true, &Frame::Beat(self.own.state()));
            self.send_where(|link| link.is_dialled, &Frame::Stamp(uptime, ""));
        }
        self.links_where(|link| link.backlog > MAX_BACKLOG)
    }

    /// For each other hub, the alarm's message if it is lost.
    pub fn losses(&self, now: Instant) -> impl Iterator<Item = (Fingerprint, Option<String>)> {
        let others = self.others.iter();
        others.map(move |(key, hub)| (*key, hub.loss(now)))
    }

    pub fn status(&self, now: Now) -> ClusterStatus {
        let others = self.others.values().map(|hub| hub.status(now, false));
        let mut hubs: Vec<_> = others.chain([self.own.status(now, true)]).collect();
        hubs.sort_by(|a, b| a.name.cmp(&b.name));
        ClusterStatus { hubs }
    }

    fn hub_of(&self, id: LinkId) -> Option<&Hub> {
        self.others.get(&self.links.get(&id)?.peer)
    }

    fn tell_callers(&mut self, frame: &Frame<'_>) {
        self.send_where(|link| !link.is_dialled, frame);
    }

    fn send_where(&mut self, is_wanted: impl Fn(&PeerLink) -> bool, frame: &Frame<'_>) {
        for id in self.links_where(is_wanted) {
            self.send(id, frame);
        }
    }
}

fn release() -> Name {
    Name::fixed(env!("CARGO_PKG_VERSION"))
}
