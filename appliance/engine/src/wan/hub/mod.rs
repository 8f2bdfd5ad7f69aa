//! A hub's links: which devices it trusts, and keeping each one's assignment current.

mod assigning;
mod delivery;
mod local_addresses;
mod refusals;
mod rotation;
mod trust;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode, PublicKey};
use amphikey_c1222::{DownReason, Envelope, Event, Features, Move, Path, Server, Standing};
use amphikey_model::assignment::Comparison;
use amphikey_model::device::KeyState;
use amphikey_model::endpoint::Ends;
use amphikey_model::enrolment::Piece;
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::name::Name;
use amphikey_model::status::Reason;
use anyhow::{bail, ensure};

use self::delivery::Delivery;
use self::local_addresses::LocalAddresses;
use self::rotation::HubRotation;
use crate::directory::Directory;
use crate::hashing::FastMap;
use crate::sockets::{ConnectionId, Side, SocketAction, SocketError, SocketEvent, Sockets};
use crate::wan::common::notices::NoticeReceiver;
use crate::wan::common::profile::{PeerProfile, own_profile};
use crate::wan::common::tasks::{EnrolmentReply, KeyUpdate, RegistryTask};
use crate::wan::common::{MODES, WanContext, hang_up};

/// How long a connection may stay without a link or a handshake.
const UNUSED_STREAM: Duration = Duration::from_secs(15);
const SWEEP_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct HubEnd {
    pub server: Server,
    rotation: HubRotation,
    streams: FastMap<ConnectionId, Stream>,
    local_addresses: LocalAddresses,
    links: FastMap<Fingerprint, Downlink>,
    /// Every key in the registry, so that a refusal can say whose it is.
    keys: BTreeMap<Fingerprint, (Name, KeyState)>,
    keys_by_device: BTreeMap<Name, Vec<Fingerprint>>,

    /// These count as revoked, whatever the registry says.
    revoked: BTreeSet<Fingerprint>,
    /// The registry was restored or rewound, so no device is trusted until an operator confirms it.
    pub is_held: bool,
    notices: NoticeReceiver,
    /// Devices whose assignment is looked at again in the next sweep.
    postponed: BTreeSet<Fingerprint>,
    /// For [`Self::take_problems`].
    problems: Vec<(Name, Option<&'static str>)>,
    swept: Instant,
    /// In a cluster, the registry's revision and whether it is up to date.
    standing: Option<Standing>,
}

#[derive(Debug)]
struct Stream {
    from: SocketAddr,
    accepted: Instant,
}

#[derive(Debug, Default)]
pub struct Downlink {
    path: Option<Path>,
    delivery: Delivery,
    /// The device, while its delivery has a problem.
    troubled: Option<Name>,
    /// The device has been told that no further request comes on this link.
    is_released: bool,
    pub profile: PeerProfile,
}

impl HubEnd {
    pub fn new(now: Instant, server: Server, key: PublicKey, next: Option<Fingerprint>) -> Self {
        Self {
            server,
            rotation: HubRotation::new(key, next),
            streams: FastMap::default(),
            local_addresses: LocalAddresses::default(),
            links: FastMap::default(),
            keys: BTreeMap::new(),
            keys_by_device: BTreeMap::new(),

            revoked: BTreeSet::new(),
            is_held: false,
            notices: NoticeReceiver::default(),
            postponed: BTreeSet::new(),
            problems: Vec::new(),
            swept: now,
            standing: None,
        }
    }

    pub fn poll_task(&mut self) -> Option<RegistryTask> {
        self.rotation.tasks.pop_front()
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
        self.local_addresses.note(ends, linked);
        self.handle_apdu(now, Path::Datagram(ends.from), apdu);
    }

    /// Closes connections that have not produced a link, and retries assignments.
    pub fn sweep(&mut self, now: Instant, sockets: &mut Sockets, directory: &Directory) {
        if now - self.swept < SWEEP_INTERVAL {
            return;
        }
        self.swept = now;
        self.rotation.sweep(now, &mut self.server);
        self.reassign_postponed(now, directory);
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
        if let Some(notice) = self.notices.take(path, piece)
            && !self.keys.contains_key(&notice.key.fingerprint())
            && (notice.former.iter()).any(|it| self.keys.contains_key(&it.key))
            && !notice
                .former
                .iter()
                .any(|it| self.revoked.contains(&it.key))
            && self.notices.admits(now)
        {
            let origin = self.describe_path(Some(path));
            self.rotation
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
        let old = self.standing.replace(standing);
        if old.is_some_and(|old| old.is_current != is_current) {
            let message = Envelope::Standing(standing).to_bytes();
            for peer in self.links.keys() {
                // A link without that session has had no assignment, so it does not need this.
                let _ = self.server.send(now, peer, Mode::Authenticated, &message);
            }
        }
    }

    /// Whether the device has sent neither a Profile nor a Holds on this link.
    pub fn awaits_first_message(&self, peer: &Fingerprint) -> bool {
        let link = self.links.get(peer);
        link.is_some_and(|link| !link.delivery.has_report() && link.profile.release.is_none())
    }

    /// Promises the device that no further request comes on this link.
    pub fn release(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(link) = self.links.get_mut(peer) {
            link.is_released = true;
            // If this cannot be sent, both ends time out.
            let released = Envelope::Move(Move::Released).to_bytes();
            let mode = MODES
                .into_iter()
                .find(|it| self.server.has_session(peer, *it));
            let _ = mode.map(|mode| self.server.send(now, peer, mode, &released));
        }
    }

    pub fn name_of(&self, key: &Fingerprint) -> Option<&Name> {
        self.keys.get(key).map(|(name, _)| name)
    }

    pub fn describe_path(&self, path: Option<Path>) -> String {
        match path {
            Some(Path::Stream(id)) => match self.streams.get(&id) {
                Some(stream) => format!("tcp://{}", stream.from),
                None => "a closed connection".into(),
            },
            Some(path) => path.to_string(),
            None => "a closed link".into(),
        }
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
            let line = format_args!("closed tcp://{}: {error}", stream.from);
            cx.stats.refuse(cx.now, Reason::Stranger, line);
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
                        ends: self.local_addresses.ends_of(address),
                        apdu: transmit.apdu,
                        client: None,
                    })
                }
                (Path::Datagram(_), None) => {}
            }
        }
    }

    fn log_link(&self, peer: &Fingerprint, update: std::fmt::Arguments<'_>) {
        match self.name_of(peer) {
            Some(name) => tracing::info!(device = name.as_str(), "device {name:?} {update}"),
            None => tracing::info!("device {peer} {update}"),
        }
    }

    pub fn link(&self, peer: &Fingerprint) -> Option<&Downlink> {
        self.links.get(peer)
    }

    pub fn link_mut(&mut self, peer: &Fingerprint) -> Option<&mut Downlink> {
        self.links.get_mut(peer)
    }

    pub fn backlog(&self, peer: &Fingerprint, sockets: &Sockets) -> usize {
        match self.server.path(peer) {
            Some(Path::Stream(id)) => sockets.backlog(id),
            _ => self.server.backlog(peer),
        }
    }

    pub fn policy_version(&self, peer: &Fingerprint) -> Option<u32> {
        let link = self.links.get(peer).filter(|link| !link.is_released)?;
        link.delivery.policy_version()
    }

    pub fn address_of(&self, peer: &Fingerprint) -> String {
        self.describe_path(self.server.path(peer))
    }

    pub fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut WanContext<'_>) {
        match event {
            SocketEvent::Apdu(apdu) if self.streams.contains_key(&id) => {
                self.handle_apdu(cx.now, Path::Stream(id), &apdu)
            }
            SocketEvent::Apdu(_)
            | SocketEvent::Noise
            | SocketEvent::Oversize { .. }
            | SocketEvent::Connected { .. } => {}
            SocketEvent::EndOfInput => self.drop_stream(id, None, cx),
            SocketEvent::Failed(error) => self.drop_stream(id, Some(error), cx),
        }
    }

    pub fn handle_control(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: Envelope<'_>,
        cx: &mut WanContext<'_>,
    ) -> anyhow::Result<()> {
        match (envelope, self.links.get_mut(peer)) {
            (Envelope::Keys(message), _) => {
                let origin = self.address_of(peer);
                self.rotation
                    .handle_message(peer, mode, message, origin, &self.server)?;
            }
            (Envelope::Profile(profile), Some(link)) => {
                // Its assignment and requests depend on its features, so those cannot come later.
                if !link.delivery.has_report() {
                    link.profile.learn(&profile);
                }
                // A device whose answer is lost asks again.
                let answer = own_profile(cx.uptime, profile.uptime).to_bytes();
                let _ = self.server.send(cx.now, peer, mode, &answer);
            }
            (Envelope::Move(Move::Ready { .. }), _) => self.release(cx.now, peer),
            (Envelope::Holds { digest }, _) => self.take_report(cx.now, peer, digest, cx.directory),
            (Envelope::Comparison { bytes }, Some(link)) => {
                ensure!(
                    mode == Mode::Authenticated
                        && link.profile.features.contains(Features::UPDATES),
                    "a comparison needs Authenticated Mode, and the feature for it"
                );
                self.take_comparison(cx.now, peer, Comparison::parse(bytes)?, cx.directory);
            }
            _ => bail!("only a hub sends assignments"),
        }
        Ok(())
    }

    pub fn handle_key_update(&mut self, now: Instant, update: KeyUpdate) {
        if let KeyUpdate::InPlace(Keys {
            identity,
            role: RoleKeys::Hub { mut former, next },
        }) = update
        {
            self.rotation
                .set_hub_key(identity.public_key().clone(), next);
            former.push(identity);
            self.server.set_identities(now, former);
            for peer in self.links.keys() {
                self.rotation.advance(now, peer, &mut self.server);
            }
        }
    }

    pub fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event> {
        self.transmit(cx);
        let event = self.server.poll_event()?;
        match &event {
            Event::Up { peer, .. } => {
                let path = self.server.path(peer);
                let link = Downlink {
                    path,
                    ..Downlink::default()
                };
                self.links.insert(*peer, link);
                self.log_link(peer, format_args!("is up at {}", self.describe_path(path)));
            }
            Event::Session { peer, mode, .. } => {
                if *mode == Mode::Authenticated {
                    // The session has delivered a link key. This tells the device whether that may
                    // be outdated.
                    if let Some(standing) = self.standing {
                        let message = Envelope::Standing(standing).to_bytes();
                        let _ = self.server.send(cx.now, peer, *mode, &message);
                    }
                    self.reassign(cx.now, peer, cx.directory);
                }
                self.rotation.advance(cx.now, peer, &mut self.server);
            }
            Event::Enrolling {
                token, key, path, ..
            } => self.rotation.tasks.push_back(RegistryTask::Enrolment {
                token: *token,
                key: key.clone(),
                origin: self.describe_path(Some(*path)),
            }),
            Event::Down { peer, reason, .. } => {
                self.rotation.link_ended(peer);
                self.log_link(peer, format_args!("is down: {reason}"));
                let link = self.links.remove(peer).unwrap_or_default();
                self.problems.extend(link.troubled.map(|name| (name, None)));
                if let Some(Path::Stream(id)) = link.path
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
            } => {
                let from = self.describe_path(*path);
                let owner = claimed.and_then(|key| self.keys.get(&key));
                let (reason, line) =
                    refusals::explain(&from, *claimed, owner, reason, self.is_held);
                let refused = reason.origin(&from).device(owner.map(|(name, _)| name));
                cx.stats.refuse(cx.now, refused, format_args!("{line}"));
            }
            _ => {}
        }
        Some(event)
    }
}
