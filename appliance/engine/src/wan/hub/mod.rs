//! The hub's end: whom it trusts, and keeping each device's assignment current.

mod trust;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{
    DownReason, Envelope, Event, Features, Finished, Job, KeyMessage, Move, Path, Refusal,
    SendError, Server, Standing,
};
use amphikey_model::assignment;
use amphikey_model::assignment::Digest;
use amphikey_model::device::KeyState;
use amphikey_model::endpoint::Ends;
use amphikey_model::enrolment::Piece;
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::name::Name;
use amphikey_model::policy::RuleKeys;
use amphikey_model::reason::Reason;
use anyhow::bail;

use super::notices::Letterbox;
use super::profile::own_profile;
use super::reached::Reached;
use super::{
    EnrolmentReply, KeyUpdate, PeerProfile, RegistryTask, Steering, Wan, WanContext, hang_up,
    refusals,
};
use crate::directory::Directory;
use crate::hashing::FastMap;
use crate::sockets::{ConnectionId, Side, SocketAction, SocketError, SocketEvent, Sockets};

/// How long a connection may stay without a link or a handshake.
const UNUSED_STREAM: Duration = Duration::from_secs(15);
const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
const ASSIGNMENT_PIECE: usize = 32 * 1024;

#[derive(Debug)]
pub struct HubEnd {
    pub server: Server,
    steering: Steering,
    streams: FastMap<ConnectionId, Stream>,
    reached: Reached,
    links: FastMap<Fingerprint, Link>,
    /// Every key in the registry, so that a refusal can say whose it is.
    keys: BTreeMap<Fingerprint, (Name, KeyState)>,
    keys_by_device: BTreeMap<Name, Vec<Fingerprint>>,
    /// What the server calls each trusted device.
    peers: BTreeMap<Name, Fingerprint>,
    /// These count as revoked, whatever the registry says.
    barred: BTreeSet<Fingerprint>,
    /// The registry has gone back, and no device is trusted on its word.
    is_held: bool,
    letterbox: Letterbox,
    /// Devices whose assignment is looked at again in the next sweep.
    postponed: BTreeSet<Fingerprint>,
    swept: Instant,
    /// In a cluster, how fresh the registry is that assignments are made from.
    standing: Option<Standing>,
}

#[derive(Debug)]
struct Stream {
    from: SocketAddr,
    accepted: Instant,
}

#[derive(Debug)]
struct Link {
    path: Option<Path>,
    /// The assignment that the device should have.
    wanted: Digest,
    /// The one that it has reported, or was sent since.
    holds: Option<Digest>,
    /// The device has been told that no further request comes on this link.
    is_released: bool,
    profile: PeerProfile,
}

impl HubEnd {
    pub fn new(now: Instant, server: Server, steering: Steering) -> Self {
        Self {
            server,
            steering,
            streams: FastMap::default(),
            reached: Reached::default(),
            links: FastMap::default(),
            keys: BTreeMap::new(),
            keys_by_device: BTreeMap::new(),
            peers: BTreeMap::new(),
            barred: BTreeSet::new(),
            is_held: false,
            letterbox: Letterbox::default(),
            postponed: BTreeSet::new(),
            swept: now,
            standing: None,
        }
    }

    pub fn poll_task(&mut self) -> Option<RegistryTask> {
        self.steering.tasks.pop_front()
    }

    pub fn accept(
        &mut self,
        from: SocketAddr,
        limit: usize,
        cx: &mut WanContext<'_>,
    ) -> Option<ConnectionId> {
        if self.streams.len() >= limit {
            let line = format_args!("refused tcp://{from}: wan_connections ({limit}) are in use");
            cx.stats.refuse(cx.now, Reason::Busy, line);
            return None;
        }
        let (id, accepted) = (cx.sockets.add(Side::Wan, None), cx.now);
        self.streams.insert(id, Stream { from, accepted });
        Some(id)
    }

    pub fn handle_datagram(&mut self, now: Instant, ends: Ends, apdu: &[u8]) {
        let linked = (self.links.keys()).filter_map(|peer| match self.server.path(peer)? {
            Path::Datagram(address) => Some(address),
            Path::Stream(_) => None,
        });
        self.reached.note(ends, linked);
        self.handle_apdu(now, Path::Datagram(ends.from), apdu);
    }

    /// Closes the connections on which no device has been let in, and retries assignments.
    pub fn sweep(&mut self, now: Instant, sockets: &mut Sockets, directory: &Directory) {
        if now - self.swept < SWEEP_INTERVAL {
            return;
        }
        self.swept = now;
        self.steering.sweep(now, &mut self.server);
        for peer in std::mem::take(&mut self.postponed) {
            self.reassign(now, &peer, directory);
        }
        let is_unused = |id, stream: &Stream| {
            now - stream.accepted > UNUSED_STREAM && !self.server.uses_stream(id)
        };
        for (id, _) in self.streams.extract_if(|id, stream| is_unused(*id, stream)) {
            sockets.finish(id);
        }
    }

    fn handle_apdu(&mut self, now: Instant, path: Path, apdu: &[u8]) {
        let Some(piece) = Piece::parse(apdu) else {
            return self.server.handle_apdu(now, path, apdu);
        };
        if let Some(notice) = self.letterbox.take(path, piece)
            && !self.keys.contains_key(&notice.key.fingerprint())
            && notice
                .former
                .iter()
                .any(|it| self.keys.contains_key(&it.key))
            && !notice.former.iter().any(|it| self.barred.contains(&it.key))
            && self.letterbox.admits(now)
        {
            let origin = self.describe_path(Some(path));
            self.steering
                .tasks
                .push_back(RegistryTask::Notice { notice, origin });
        }
    }

    pub fn answer_enrolment(&mut self, now: Instant, reply: &EnrolmentReply) {
        // A device that has gone meanwhile gets the same answer when it tries again.
        let _ = self
            .server
            .answer_enrolment(now, reply.token, &reply.key, &reply.payload);
    }

    /// Takes note of a new revision, and tells the devices if the database is lost or back.
    pub fn set_standing(&mut self, now: Instant, revision: Option<u64>, is_current: bool) {
        let Some(revision) = revision.or(self.standing.map(|standing| standing.revision)) else {
            return;
        };
        let standing = Standing {
            revision,
            is_current,
        };
        if self
            .standing
            .replace(standing)
            .is_some_and(|old| old.is_current != is_current)
        {
            let word = Envelope::Standing(standing).to_bytes();
            for peer in self.links.keys() {
                // A link without that session has had no assignment, so there is nothing to weigh.
                let _ = self.server.send(now, peer, Mode::Authenticated, &word);
            }
        }
    }

    pub fn reassign_all(&mut self, now: Instant, directory: &Directory) {
        for peer in self.links.keys().copied().collect::<Vec<_>>() {
            self.reassign(now, &peer, directory);
        }
    }

    /// Sends a device its assignment if it holds another, or asks for the session that this takes.
    fn reassign(&mut self, now: Instant, peer: &Fingerprint, directory: &Directory) {
        let (Some(link), Some(device)) = (self.links.get_mut(peer), directory.device_of_peer(peer))
        else {
            return;
        };
        let keys = match link.profile.features.contains(Features::RULE_KEYS) {
            true => RuleKeys::All,
            false => RuleKeys::Basic,
        };
        let encoded = directory.assignment_of(device, keys).to_bytes();
        link.wanted = assignment::digest(&encoded);
        if link.holds.is_none_or(|holds| holds == link.wanted) {
            return;
        }

        self.server.request_session(now, peer, Mode::Authenticated);
        let pieces = encoded
            .chunks(ASSIGNMENT_PIECE)
            .enumerate()
            .map(|(index, bytes)| Envelope::Assignment {
                offset: (index * ASSIGNMENT_PIECE) as u32,
                total: encoded.len() as u32,
                bytes,
            });
        let standing = self.standing.map(Envelope::Standing);
        let sent = standing.into_iter().chain(pieces).try_for_each(|envelope| {
            self.server
                .send(now, peer, Mode::Authenticated, &envelope.to_bytes())
        });
        match sent {
            Ok(()) => link.holds = Some(link.wanted),
            // Tried again when the session is there.
            Err(SendError::NoSession(_)) => {}
            Err(_) => drop(self.postponed.insert(*peer)),
        }
    }

    /// Whether the device has sent neither a Profile nor a Holds on this link.
    pub fn awaits_first_message(&self, peer: &Fingerprint) -> bool {
        let link = self.links.get(peer);
        link.is_some_and(|link| link.holds.is_none() && link.profile.release.is_none())
    }

    pub fn ask_to_move(&mut self, now: Instant, peer: &Fingerprint) {
        self.send_move(now, peer, Move::Asked);
    }

    /// Promises the device that no further request comes on this link.
    pub fn release(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(link) = self.links.get_mut(peer) {
            link.is_released = true;
            self.send_move(now, peer, Move::Released);
        }
    }

    fn send_move(&mut self, now: Instant, peer: &Fingerprint, step: Move) {
        if let Some(mode) = self.any_mode(peer) {
            // If this cannot be sent, both ends go on by their timers.
            let _ = self.send(now, peer, mode, &Envelope::Move(step));
        }
    }

    pub fn name_of(&self, key: &Fingerprint) -> Option<&Name> {
        self.keys.get(key).map(|(name, _)| name)
    }

    pub fn describe_path(&self, path: Option<Path>) -> String {
        match path {
            Some(Path::Stream(id)) => self
                .streams
                .get(&id)
                .map_or("a closed connection".into(), |stream| {
                    format!("tcp://{}", stream.from)
                }),
            Some(path) => path.to_string(),
            None => "a closed link".into(),
        }
    }

    fn log_refusal(
        &self,
        path: Option<Path>,
        claimed: Option<Fingerprint>,
        refusal: &Refusal,
        cx: &mut WanContext<'_>,
    ) {
        let from = self.describe_path(path);
        let owner = claimed.and_then(|key| self.keys.get(&key));
        let (reason, line) = refusals::explain(&from, claimed, owner, refusal, self.is_held);
        let refused = reason.origin(&from).device(owner.map(|(name, _)| name));
        cx.stats.refuse(cx.now, refused, format_args!("{line}"));
    }

    fn drop_stream(
        &mut self,
        id: ConnectionId,
        error: Option<SocketError>,
        cx: &mut WanContext<'_>,
    ) {
        let Some(stream) = self.streams.remove(&id) else {
            return;
        };
        if let Some(error @ (SocketError::Garbage(_) | SocketError::Stalled)) = &error {
            cx.stats.refuse(
                cx.now,
                Reason::Stranger,
                format_args!("closed tcp://{}: {error}", stream.from),
            );
        }
        hang_up(cx.sockets, id, DownReason::Disconnected);
        self.server.handle_stream_closed(cx.now, id);
    }

    fn transmit(&mut self, cx: &mut WanContext<'_>) {
        while let Some(transmit) = self.server.poll_transmit() {
            match (transmit.path, cx.ports.wan()) {
                (Path::Stream(id), _) => {
                    if let Err(error) = cx.sockets.send(id, transmit.apdu) {
                        self.drop_stream(id, Some(error), cx);
                    }
                }
                (Path::Datagram(address), Some(port)) => {
                    cx.sockets.push(SocketAction::SendDatagram {
                        port: port.id,
                        ends: self.reached.ends_of(address),
                        apdu: transmit.apdu,
                        client: None,
                    })
                }
                (Path::Datagram(_), None) => {}
            }
        }
    }

    fn log_link(&self, peer: &Fingerprint, news: std::fmt::Arguments<'_>) {
        match self.name_of(peer) {
            Some(name) => tracing::info!(device = name.as_str(), "device {name:?} {news}"),
            None => tracing::info!("device {peer} {news}"),
        }
    }
}

impl Wan for HubEnd {
    fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
    ) -> Result<(), SendError> {
        self.server.send(now, peer, mode, &envelope.to_bytes())
    }

    fn has_session(&self, peer: &Fingerprint, mode: Mode) -> bool {
        self.server.has_session(peer, mode)
    }

    fn request_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode) {
        self.server.request_session(now, peer, mode);
    }

    fn renew_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode) {
        self.server.renew_session(now, peer, mode);
    }

    fn disconnect(&mut self, now: Instant, peer: &Fingerprint) {
        self.server.disconnect(now, peer);
    }

    fn backlog(&self, peer: &Fingerprint, sockets: &Sockets) -> usize {
        match self.server.path(peer) {
            Some(Path::Stream(id)) => sockets.backlog(id),
            _ => self.server.backlog(peer),
        }
    }

    fn policy_version(&self, peer: &Fingerprint) -> Option<u32> {
        let link = self
            .links
            .get(peer)
            .filter(|link| link.holds == Some(link.wanted) && !link.is_released)?;
        Some(assignment::policy_version(&link.wanted))
    }

    /// A request and a new assignment may cross on the wire. That mends itself.
    fn note_other_policy(&mut self, _: Instant, _: &Fingerprint) {}

    fn address_of(&self, peer: &Fingerprint) -> String {
        self.describe_path(self.server.path(peer))
    }

    fn profile(&self, peer: &Fingerprint) -> Option<&PeerProfile> {
        self.links.get(peer).map(|link| &link.profile)
    }

    fn profile_mut(&mut self, peer: &Fingerprint) -> Option<&mut PeerProfile> {
        self.links.get_mut(peer).map(|link| &mut link.profile)
    }

    fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut WanContext<'_>) {
        match event {
            SocketEvent::Apdu(apdu) if self.streams.contains_key(&id) => {
                self.handle_apdu(cx.now, Path::Stream(id), &apdu)
            }
            SocketEvent::Apdu(_) | SocketEvent::Connected { .. } => {}
            SocketEvent::EndOfInput => self.drop_stream(id, None, cx),
            SocketEvent::Failed(error) => self.drop_stream(id, Some(error), cx),
        }
    }

    fn handle_setting(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
        cx: &mut WanContext<'_>,
    ) -> anyhow::Result<()> {
        if let (Envelope::Profile(profile), Some(link)) = (envelope, self.links.get_mut(peer)) {
            // Its assignment and requests depend on its features, so those cannot come later.
            if link.holds.is_none() {
                link.profile.learn(profile);
            }
            let answer = own_profile(cx.uptime, profile.uptime);
            // A device whose answer is lost asks again.
            let _ = self.send(cx.now, peer, mode, &answer);
            return Ok(());
        }
        if let Envelope::Move(Move::Ready { .. }) = envelope {
            self.release(cx.now, peer);
            return Ok(());
        }
        let (Envelope::Holds { digest }, Some(link)) = (envelope, self.links.get_mut(peer)) else {
            bail!("only a hub sends assignments");
        };
        // Only a link's first report is acted on at once, so a device cannot keep us busy with them.
        match link.holds.replace(*digest) {
            None => self.reassign(cx.now, peer, cx.directory),
            Some(_) => drop(self.postponed.insert(*peer)),
        }
        Ok(())
    }

    fn handle_key_message(
        &mut self,
        _: Instant,
        peer: &Fingerprint,
        mode: Mode,
        message: KeyMessage<'_>,
    ) -> anyhow::Result<()> {
        let origin = self.address_of(peer);
        self.steering
            .handle_message(peer, mode, message, origin, &self.server)
    }

    fn handle_key_update(&mut self, now: Instant, news: KeyUpdate) {
        if let KeyUpdate::InPlace(Keys {
            identity,
            role: RoleKeys::Hub { mut former, next },
        }) = news
        {
            self.steering
                .set_hub_key(identity.public_key().clone(), next);
            former.push(identity);
            self.server.set_identities(now, former);
            for peer in self.links.keys() {
                self.steering.steer(now, peer, &mut self.server);
            }
        }
    }

    fn handle_finished(&mut self, now: Instant, finished: Finished) {
        self.server.handle_finished(now, finished);
    }

    fn handle_timeout(&mut self, now: Instant) {
        self.server.handle_timeout(now);
    }

    fn close(&mut self, now: Instant) {
        self.server.close(now);
    }

    fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event> {
        self.transmit(cx);
        let event = self.server.poll_event()?;
        match &event {
            Event::Up { peer, .. } => {
                let path = self.server.path(peer);
                self.links.insert(
                    *peer,
                    Link {
                        path,
                        wanted: Digest::default(),
                        holds: None,
                        is_released: false,
                        profile: PeerProfile::default(),
                    },
                );
                self.log_link(peer, format_args!("is up at {}", self.describe_path(path)));
            }
            Event::Session { peer, mode, .. } => {
                if *mode == Mode::Authenticated {
                    // The session has delivered a link key, which the device weighs by this.
                    if let Some(standing) = self.standing {
                        let word = Envelope::Standing(standing).to_bytes();
                        let _ = self.server.send(cx.now, peer, *mode, &word);
                    }
                    self.reassign(cx.now, peer, cx.directory);
                }
                self.steering.steer(cx.now, peer, &mut self.server);
            }
            Event::Enrolling {
                token, key, path, ..
            } => self.steering.tasks.push_back(RegistryTask::Enrolment {
                token: *token,
                key: key.clone(),
                origin: self.describe_path(Some(*path)),
            }),
            Event::Down { peer, reason, .. } => {
                self.steering.link_ended(peer);
                self.log_link(peer, format_args!("is down: {reason}"));
                if let Some(Link {
                    path: Some(Path::Stream(id)),
                    ..
                }) = self.links.remove(peer)
                    && !self.server.uses_stream(id)
                {
                    self.streams.remove(&id);
                    hang_up(cx.sockets, id, *reason);
                }
            }
            Event::Refused {
                path,
                claimed,
                reason,
                ..
            } => self.log_refusal(*path, *claimed, reason, cx),
            _ => {}
        }
        Some(event)
    }

    fn poll_job(&mut self) -> Option<Job> {
        self.server.poll_job()
    }

    fn poll_timeout(&self) -> Option<Instant> {
        self.server.poll_timeout()
    }
}
