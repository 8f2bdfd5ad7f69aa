//! The protected side: a hub's links to its devices, or a field gateway's links to its hubs.

mod common;
mod field;
mod hub;

use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Event, Features, Finished, Job, SendError};
use c1222::ApTitle;

use self::common::MODES;
pub use self::common::WanContext;
pub use self::common::profile::PeerProfile;
pub use self::common::tasks::{EnrolmentReply, KeyTask, KeyUpdate, RegistryTask};
pub use self::field::{FieldEnd, Leaving};
pub use self::hub::HubEnd;
use crate::sockets::{ConnectionId, SocketEvent, Sockets};

/// All links of this node.
///
/// A link is named by `peer`: the fingerprint that its far end had when this process first knew it.
/// That stays the same when the key is rotated.
#[derive(Debug)]
pub enum Wan {
    Hub(Box<HubEnd>),
    Field(Box<FieldEnd>),
}

/// Calls a method that both ends have.
macro_rules! either {
    ($wan:expr, $end:ident => $call:expr) => {
        match $wan {
            Wan::Hub($end) => $call,
            Wan::Field($end) => $call,
        }
    };
}

impl Wan {
    /// The link that a new request for `peer` is about to take. Only a field gateway has a choice.
    pub fn link_to(&mut self, now: Instant, peer: &Fingerprint) -> Fingerprint {
        match self {
            Self::Hub(_) => *peer,
            Self::Field(field) => field.link_to(now, peer),
        }
    }

    pub fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
    ) -> Result<(), SendError> {
        let bytes = &envelope.to_bytes();
        match self {
            Self::Hub(hub) => hub.server.send(now, peer, mode, bytes),
            Self::Field(field) => {
                let link = field.link_mut(peer).ok_or(SendError::NoSession(mode))?;
                link.client.send(now, mode, bytes)
            }
        }
    }

    /// Sends a message that either mode may carry. Returns whether it was sent.
    pub fn notify(&mut self, now: Instant, peer: &Fingerprint, envelope: &Envelope<'_>) -> bool {
        self.any_mode(peer)
            .is_some_and(|mode| self.send(now, peer, mode, envelope).is_ok())
    }

    /// A mode that has a session, or `None` while the link is down.
    pub fn any_mode(&self, peer: &Fingerprint) -> Option<Mode> {
        MODES.into_iter().find(|mode| self.has_session(peer, *mode))
    }

    pub fn has_session(&self, peer: &Fingerprint, mode: Mode) -> bool {
        match self {
            Self::Hub(hub) => hub.server.has_session(peer, mode),
            Self::Field(end) => end.link(peer).is_some_and(|it| it.client.has_session(mode)),
        }
    }

    pub fn request_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode) {
        match self {
            Self::Hub(hub) => hub.server.request_session(now, peer, mode),
            Self::Field(field) => {
                if let Some(link) = field.link_mut(peer).filter(|link| link.is_up()) {
                    link.client.request_session(now, mode);
                }
            }
        }
    }

    pub fn renew_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode) {
        match self {
            Self::Hub(hub) => hub.server.renew_session(now, peer, mode),
            Self::Field(field) => {
                if let Some(link) = field.link_mut(peer) {
                    link.client.renew_session(now, mode);
                }
            }
        }
    }

    /// Ends one link. The device dials again.
    pub fn disconnect(&mut self, now: Instant, peer: &Fingerprint) {
        match self {
            Self::Hub(hub) => hub.server.disconnect(now, peer),
            Self::Field(field) => field.disconnect(now, peer),
        }
    }

    /// The bytes that are queued for the peer.
    pub fn backlog(&self, peer: &Fingerprint, sockets: &Sockets) -> usize {
        either!(self, end => end.backlog(peer, sockets))
    }

    /// The version of the assignment, once the device is believed to have it.
    pub fn policy_version(&self, peer: &Fingerprint) -> Option<u32> {
        match self {
            Self::Hub(hub) => hub.policy_version(peer),
            Self::Field(field) => field.policy_version(),
        }
    }

    /// Makes sure that the device can route the request to `meter` that follows.
    pub fn send_route(&mut self, now: Instant, peer: &Fingerprint, meter: &ApTitle) {
        if let Self::Hub(hub) = self {
            hub.send_route(now, peer, meter);
        }
    }

    /// Whether this is a field gateway whose hub may have meters for it that it does not know.
    pub fn may_lack_meters(&self, now: Instant) -> bool {
        matches!(self, Self::Field(field) if field.may_lack_meters(now))
    }

    /// On a field gateway, finds that out.
    pub fn check_meters(&mut self, now: Instant) {
        if let Self::Field(field) = self {
            field.check_meters(now);
        }
    }

    /// On a hub, whether the device still lacks some of its meters. A broadcast needs them all.
    pub fn awaits_meters(&self, peer: &Fingerprint) -> bool {
        matches!(self, Self::Hub(hub) if hub.is_fetching(peer))
    }

    /// The peer's request names another assignment than ours. A hub does nothing, since that only
    /// means that the request and a new assignment have crossed on the wire.
    pub fn note_other_policy(&mut self, now: Instant, peer: &Fingerprint) {
        if let Self::Field(field) = self {
            field.note_other_policy(now, peer);
        }
    }

    pub fn address_of(&self, peer: &Fingerprint) -> String {
        either!(self, end => end.address_of(peer))
    }

    /// `None` while there is no link.
    pub fn profile(&self, peer: &Fingerprint) -> Option<&PeerProfile> {
        either!(self, end => Some(&end.link(peer)?.profile))
    }

    pub fn profile_mut(&mut self, peer: &Fingerprint) -> Option<&mut PeerProfile> {
        either!(self, end => Some(&mut end.link_mut(peer)?.profile))
    }

    pub fn features(&self, peer: &Fingerprint) -> Features {
        self.profile(peer).map(|it| it.features).unwrap_or_default()
    }

    pub fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut WanContext<'_>) {
        either!(self, end => end.handle_socket(id, event, cx));
    }

    /// Takes a message about the link itself: a profile, an assignment, a move, or a step of a rotation.
    pub fn handle_control(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: Envelope<'_>,
        cx: &mut WanContext<'_>,
    ) -> anyhow::Result<()> {
        either!(self, end => end.handle_control(peer, mode, envelope, cx))
    }

    pub fn handle_key_update(&mut self, now: Instant, update: KeyUpdate) {
        either!(self, end => end.handle_key_update(now, update));
    }

    pub fn handle_finished(&mut self, now: Instant, finished: Finished) {
        match self {
            Self::Hub(hub) => hub.server.handle_finished(now, finished),
            Self::Field(field) => field.handle_finished(now, finished),
        }
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        match self {
            Self::Hub(hub) => hub.server.handle_timeout(now),
            Self::Field(field) => field.clients().for_each(|it| it.handle_timeout(now)),
        }
    }

    pub fn close(&mut self, now: Instant) {
        match self {
            Self::Hub(hub) => hub.server.close(now),
            Self::Field(field) => field.close(now),
        }
    }

    /// Sends what is due, and returns the next event once this end has done its own part of it.
    pub fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event> {
        either!(self, end => end.poll_event(cx))
    }

    pub fn poll_job(&mut self) -> Option<Job> {
        match self {
            Self::Hub(hub) => hub.server.poll_job(),
            Self::Field(field) => field.poll_job(),
        }
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        match self {
            Self::Hub(hub) => hub.server.poll_timeout(),
            Self::Field(field) => field.poll_timeout(),
        }
    }
}
