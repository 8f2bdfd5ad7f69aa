//! This hub among the others on its database.
//!
//! Each hub dials every other. Over the link that it has dialled, it learns which devices that hub
//! holds, and passes requests on to it. The database only says who the hubs are, through the
//! [`roster`], so all of this goes on without it.

mod custodian;
mod frame;
mod hub;
mod inquiry;
mod link;
mod roster;
mod routes;

use std::collections::HashMap;
use std::hash::RandomState;
use std::sync::Arc;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Identity};
use amphikey_model::config::Config;
use amphikey_model::live::{ClusterStatus, DrainProgress, HubState};
use amphikey_model::name::Name;
use amphikey_rustls::MemoryPeerStore;
use amphikey_service::{Member, Roster};
use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

pub use self::custodian::keep_custody;
pub use self::frame::{Frame, Hold, Request, split_frame};
use self::hub::Hub;
use self::inquiry::Inquiries;
pub use self::inquiry::{Inquiry, serve_inquiries};
pub use self::link::{Link, LinkId, News};
use self::link::{Linker, PROTOCOL};
pub use self::roster::follow_roster;
pub use self::routes::{Standing, Way};
use super::engine::Input;
use crate::gateway::expiry::Uptime;

const BEAT_INTERVAL: Duration = Duration::from_millis(400);
/// With this much queued, a link is ended.
const MAX_BACKLOG: usize = 128 << 20;
/// The most devices that another hub may say that it holds.
const MAX_HELD: usize = 2_000_000;
/// How long the last frames may take to go out.
const FLUSH: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Cluster {
    own: Hub,
    /// By member key.
    others: HashMap<Fingerprint, Hub>,
    links: HashMap<LinkId, Link>,
    is_removed: bool,
    trusted: Arc<MemoryPeerStore>,
    linker: Linker,
    /// For the roster's thread.
    config: watch::Sender<Config>,
    inquiries: Inquiries,
    hasher: RandomState,
    next_beat: Instant,
    _listener: JoinSet<()>,
}

impl Cluster {
    /// It trusts nobody until it is given a [`Roster`].
    pub fn new(
        now: Instant,
        key: Identity,
        member: Member,
        listener: Option<std::net::TcpListener>,
        config: watch::Sender<Config>,
        inputs: mpsc::Sender<Input>,
    ) -> Result<Self> {
        let trusted = Arc::new(MemoryPeerStore::new());
        let tls = amphikey_rustls::Endpoint::new(key, trusted.clone()).with_alpn([PROTOCOL]);
        let (linker, mut listening) = (Linker { tls, inputs }, JoinSet::new());
        if let Some(listener) = listener {
            listener.set_nonblocking(true)?;
            listening.spawn(linker.clone().listen(TcpListener::from_std(listener)?));
        }
        let mut own = Hub::new(now, member);
        own.release = Some(release());
        own.set_state(now, HubState::Ready);
        Ok(Self {
            own,
            others: HashMap::new(),
            links: HashMap::new(),
            is_removed: false,
            trusted,
            linker,
            config,
            inquiries: Inquiries::default(),
            hasher: RandomState::new(),
            next_beat: now,
            _listener: listening,
        })
    }

    pub fn name(&self) -> &Name {
        &self.own.member.name
    }

    pub fn reconfigure(&self, config: &Config) {
        self.config.send_replace(config.clone());
    }

    pub fn is_removed(&self) -> bool {
        self.is_removed
    }

    /// Takes in the hubs that the roster has. Returns the keys of those that must go.
    pub fn admit(&mut self, now: Instant, roster: Roster) -> Vec<Fingerprint> {
        let own = self.own.member.key.fingerprint();
        self.is_removed = roster.removed.contains(&own);
        let mut gone: Vec<_> = self.others.keys().copied().collect();
        for member in roster.members.into_iter().filter(|_| !self.is_removed) {
            let key = member.key.fingerprint();
            if key == own {
                self.own.member = member;
                continue;
            }
            gone.retain(|other| *other != key);
            self.trusted.insert(member.key.clone(), []);
            let hub = self.others.entry(key);
            let hub = hub.or_insert_with(|| Hub::new(now, member.clone()));
            if hub.dialler.is_empty() || hub.member.address != member.address {
                hub.dialler = JoinSet::new();
                match member.address.clone() {
                    Some(address) => {
                        drop(hub.dialler.spawn(self.linker.clone().dial(key, address)))
                    }
                    None => hub.problem = Some("it has no cluster address".into()),
                }
            }
            hub.member = member;
        }
        for key in roster.removed {
            self.trusted.revoke(key);
        }
        gone
    }

    pub fn forget(&mut self, key: &Fingerprint) {
        if let Some(hub) = self.others.remove(key) {
            tracing::info!("hub {:?} is out of this hub's cluster", hub.member.name);
        }
    }

    pub fn links_where(&self, is_wanted: impl Fn(&Link) -> bool) -> Vec<LinkId> {
        let wanted = self.links.iter().filter(|(_, link)| is_wanted(link));
        wanted.map(|(id, _)| *id).collect()
    }

    /// Greets the hub, and tells it what we hold if it has dialled us.
    pub fn add_link(&mut self, id: LinkId, link: Link) {
        let Some(hub) = self.others.get_mut(&link.peer) else {
            return;
        };
        link.send(&Frame::Hello { release: release() });
        if link.is_dialled {
            tracing::info!("the link to hub {:?} is up", hub.member.name);
            (hub.link, hub.problem) = (Some(id), None);
        } else {
            for device in self.own.holdings.0.keys() {
                link.send(&Frame::Device(device.clone(), self.own.holdings.of(device)));
            }
        }
        link.send(&Frame::Beat(self.own.state()));
        self.links.insert(id, link);
    }

    /// Returns the devices that the link led to.
    pub fn remove_link(&mut self, now: Instant, id: LinkId, cause: &str) -> Vec<Name> {
        self.inquiries.forget(id);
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

    /// Whether this hub has dialled the link, unless that has ended.
    pub fn is_dialled(&self, id: LinkId) -> Option<bool> {
        self.links.get(&id).map(|link| link.is_dialled)
    }

    /// Takes what a hub says about itself, over the link that we have dialled.
    pub fn hear(&mut self, now: Instant, id: LinkId, frame: &Frame<'_>) -> Result<()> {
        let peer = self.links.get(&id).context("the link has ended")?.peer;
        let hub = self.others.get_mut(&peer).context("it is no member")?;
        match frame {
            Frame::Hello { release } => hub.release = Some(release.clone()),
            Frame::Beat(state) => hub.set_state(now, *state),
            Frame::Device(device, hold) => drop(hub.holdings.set(now, device, *hold)),
            _ => {}
        }
        anyhow::ensure!(
            hub.holdings.0.len() <= MAX_HELD,
            "it names too many devices"
        );
        Ok(())
    }

    pub fn send(&self, id: LinkId, frame: &Frame<'_>) {
        if let Some(link) = self.links.get(&id) {
            link.send(frame);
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

    /// The engine beats, and not a link's task, so a hub whose engine is stuck falls silent.
    /// Returns the links that are too far behind, or whose hub is now dialled elsewhere.
    pub fn beat(&mut self, now: Instant, uptime: Uptime) -> Vec<LinkId> {
        if now >= self.next_beat {
            self.next_beat = now + BEAT_INTERVAL;
            let beat = Frame::Beat(self.own.state());
            self.links.values().for_each(|link| link.send(&beat));
            let dialled = self.links.values().filter(|link| link.is_dialled);
            dialled.for_each(|link| link.send(&Frame::Stamp(uptime, "")));
        }
        self.links_where(|link| link.backlog() > MAX_BACKLOG || link.is_abandoned())
    }

    /// For each other hub, the alarm that it is lost, if it is.
    pub fn losses(&self, now: Instant) -> impl Iterator<Item = (Fingerprint, Option<String>)> {
        let others = self.others.iter();
        others.map(move |(key, hub)| (*key, hub.loss(now)))
    }

    pub fn status(&self) -> ClusterStatus {
        let others = self.others.values().map(|hub| hub.status(false));
        let mut hubs: Vec<_> = others.chain([self.own.status(true)]).collect();
        hubs.sort_by(|a, b| a.name.cmp(&b.name));
        ClusterStatus { hubs }
    }

    /// Waits a moment for what is queued to go out.
    pub async fn close(self) {
        let flushed = async {
            while self
                .links
                .values()
                .any(|link| link.backlog() > 0 && !link.is_abandoned())
            {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(FLUSH, flushed).await;
    }

    fn hub_of(&self, id: LinkId) -> Option<&Hub> {
        self.others.get(&self.links.get(&id)?.peer)
    }

    fn tell_callers(&self, frame: &Frame<'_>) {
        let callers = self.links.values().filter(|link| !link.is_dialled);
        callers.for_each(|link| link.send(frame));
    }
}

fn release() -> Name {
    Name::fixed(env!("CARGO_PKG_VERSION"))
}
