//! The hub's end: many devices, each on a channel of its own.

mod admission;
mod cookie;
mod enrolment;
mod handshake;
mod inbound;
mod keys;
mod peers;
mod timers;
mod traffic;

use std::collections::{BTreeSet, VecDeque};
use std::time::Instant;

use amphikey::{Fingerprint, Identity, LinkSecret, Mode};
use c1222::{ApTitle, BaseOid, Oid};
use rand_core::CryptoRng;

use self::admission::Admission;
use self::cookie::Cookies;
use self::peers::{Peer, PeerId, Peers};
pub use self::traffic::Traffic;
use crate::link::{Frame, mode_index};
use crate::{DownReason, Event, Job, Limits, Path, Refusal, SendError, Transmit, default_ap_title};

/// Cheaper than the standard map, and only for keys that no stranger can choose. Its seed is
/// fixed, so that the same inputs always give outputs in the same order.
type FastMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// Who a [`Server`] is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The hub's key.
    pub identity: Identity,
    /// What every device's link key is derived from.
    pub link_secret: LinkSecret,
    /// The ApTitle that devices must address.
    pub ap_title: ApTitle,
    /// What relative ApTitles are relative to.
    pub base_oid: BaseOid,
    /// Whether holders of an enrolment token are answered. See [`Event::Enrolling`].
    pub enrolment: bool,
    /// Limits and timers.
    pub limits: Limits,
}

impl ServerConfig {
    /// A configuration with the default ApTitle, base OID and limits.
    pub fn new(identity: Identity, link_secret: LinkSecret) -> Self {
        Self {
            ap_title: default_ap_title(&identity.fingerprint()),
            base_oid: BaseOid::default(),
            enrolment: false,
            limits: Limits::default(),
            identity,
            link_secret,
        }
    }
}

/// A hub's links to all of its devices.
///
/// Feed it with the `handle_*` methods. After each, drain the `poll_*` methods.
#[derive(Debug)]
pub struct Server {
    /// Absolute.
    ap_title: ApTitle,
    base_oid: BaseOid,
    limits: Limits,
    cookies: Cookies,
    admission: Admission,
    is_admitting: bool,
    peers: Peers,
    /// Channels on which only a part of the first Open has arrived.
    unadmitted: BTreeSet<PeerId>,
    /// What links that have ended carried, until it is taken.
    ended_traffic: FastMap<Fingerprint, Traffic>,
    transmits: VecDeque<Transmit>,
    events: VecDeque<Event>,
    jobs: VecDeque<Job>,
}

impl Server {
    /// A server that trusts no device yet. `rng` makes the secret behind its cookies.
    pub fn new<R: CryptoRng + ?Sized>(config: ServerConfig, now: Instant, rng: &mut R) -> Self {
        Self {
            ap_title: absolute(config.ap_title.as_oid(), &config.base_oid),
            base_oid: config.base_oid,
            limits: config.limits.clamped(),
            cookies: Cookies::new(now, rng),
            admission: Admission::new(config.identity, config.link_secret, config.enrolment),
            is_admitting: true,
            peers: Peers::default(),
            unadmitted: BTreeSet::new(),
            ended_traffic: FastMap::default(),
            transmits: VecDeque::new(),
            events: VecDeque::new(),
            jobs: VecDeque::new(),
        }
    }

    /// Replaces the limits. A new APDU, payload or age limit holds for each link from its next
    /// handshake.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits.clamped();
        for id in self.peers.ids() {
            if let Some(peer) = self.peers.take(id) {
                self.settle(peer);
            }
        }
    }

    /// While this is off, Probes get silence, so devices go to another hub. Links that are up go on.
    pub fn set_admitting(&mut self, is_admitting: bool) {
        self.is_admitting = is_admitting;
    }

    /// Ends every link, and tells each device so.
    pub fn close(&mut self, now: Instant) {
        for id in self.peers.ids() {
            self.close_peer(now, id, DownReason::Shutdown);
        }
    }

    /// Reports that a TCP connection has closed.
    pub fn handle_stream_closed(&mut self, now: Instant, stream: u64) {
        for id in self.peers.on_stream(stream).collect::<Vec<_>>() {
            if let Some(peer) = self.peers.take(id) {
                self.discard(now, peer, DownReason::Disconnected);
            }
        }
    }

    /// Whether a TCP connection carries a link or a handshake. Close one that stays unused.
    pub fn uses_stream(&self, stream: u64) -> bool {
        self.peers.on_stream(stream).next().is_some()
    }

    /// Sends a message to a device, in a session of exactly this mode.
    pub fn send(
        &mut self,
        now: Instant,
        device: &Fingerprint,
        mode: Mode,
        payload: &[u8],
    ) -> Result<(), SendError> {
        let mut peer = self.take_link(device).ok_or(SendError::NoSession(mode))?;
        let result = peer.link.send_message(now, mode, payload, &self.limits);
        self.settle(peer);
        result
    }

    /// Whether a session of this mode with the device is live.
    pub fn has_session(&self, device: &Fingerprint, mode: Mode) -> bool {
        self.link(device)
            .is_some_and(|peer| peer.link.sessions.live(mode).is_some())
    }

    /// Asks a device that is up for a session of this mode, if there is none.
    pub fn request_session(&mut self, now: Instant, device: &Fingerprint, mode: Mode) {
        if !self.has_session(device, mode) {
            self.renew_session(now, device, mode);
        }
    }

    /// Asks a device that is up for a new session of this mode, in place of any that there is.
    pub fn renew_session(&mut self, now: Instant, device: &Fingerprint, mode: Mode) {
        if let Some(mut peer) = self.take_link(device) {
            wake(now, &mut peer, mode);
            self.settle(peer);
        }
    }

    /// Ends a device's link. It may dial again.
    pub fn disconnect(&mut self, now: Instant, device: &Fingerprint) {
        if let Some(id) = self.link(device).map(|peer| peer.id) {
            self.close_peer(now, id, DownReason::Shutdown);
        }
    }

    /// Where a device is, if its link is up.
    pub fn path(&self, device: &Fingerprint) -> Option<Path> {
        self.link(device).map(|peer| peer.path)
    }

    /// The bytes that wait for a device's acknowledgement on UDP.
    pub fn backlog(&self, device: &Fingerprint) -> usize {
        self.link(device)
            .map_or(0, |peer| peer.link.channel.backlog())
    }

    /// The next APDU to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.transmits.pop_front()
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// The next piece of public-key work.
    pub fn poll_job(&mut self) -> Option<Job> {
        self.jobs.pop_front()
    }

    fn link(&self, device: &Fingerprint) -> Option<&Peer> {
        self.peers.get(self.admission.devices.get(device)?.link?)
    }

    fn take_link(&mut self, device: &Fingerprint) -> Option<Box<Peer>> {
        self.peers.take(self.admission.devices.get(device)?.link?)
    }

    /// Collects what a channel has to send, and puts it back with its next timer.
    fn settle(&mut self, mut peer: Box<Peer>) {
        self.flush(&mut peer);
        let due = self.next_timer(&peer);
        self.peers.put_back(peer, due);
    }

    fn flush(&mut self, peer: &mut Peer) {
        while let Some(apdu) = peer.link.channel.poll_transmit() {
            peer.count_sent(peer.path, apdu.len());
            self.transmits.push_back(Transmit {
                path: peer.path,
                apdu,
            });
        }
    }

    /// Ends a channel, and tells its device why if there is a session to say it in.
    fn close_peer(&mut self, now: Instant, id: PeerId, reason: DownReason) {
        if let Some(mut peer) = self.peers.take(id) {
            peer.link.close(now, reason);
            self.flush(&mut peer);
            self.discard(now, peer, reason);
        }
    }

    /// Ends a channel in silence.
    fn discard(&mut self, now: Instant, mut peer: Box<Peer>, reason: DownReason) {
        self.peers.forget(&mut peer);
        self.unadmitted.remove(&peer.id);
        self.end_handshake(&mut peer);
        if let Some((device, traffic)) = peer.take_traffic() {
            *self.ended_traffic.entry(device).or_default() += traffic;
        }
        let Some(fingerprint) = peer.device.filter(|_| peer.link.is_up()) else {
            return;
        };
        if peer.enrolment.is_none() {
            self.events.push_back(Event::Down {
                peer: fingerprint,
                reason,
            });
        }

        if let Some(device) = self.admission.devices.get_mut(&fingerprint) {
            device.link = None;
            for id in [device.opening.tagged, device.opening.untagged]
                .into_iter()
                .flatten()
            {
                self.win_challenge(now, id);
            }
        }
    }

    fn refuse(&mut self, path: Path, claimed: Option<Fingerprint>, reason: Refusal) {
        self.events.push_back(Event::Refused {
            path: Some(path),
            claimed,
            reason,
        });
    }
}

/// A title that is too long to be made absolute stays as it is.
fn absolute(title: Oid<'_>, base: &BaseOid) -> ApTitle {
    let title = ApTitle::from(title);
    title.to_absolute(base).unwrap_or(title)
}

/// Asks once for a new session. The request is delivered reliably, and the client remembers it.
fn wake(now: Instant, peer: &mut Peer, mode: Mode) {
    if !std::mem::replace(&mut peer.woken[mode_index(mode)], true)
        && peer.confirming() != Some(mode)
    {
        peer.link.send_frame(now, &Frame::Wake(mode));
    }
}
