//! The protected side: a hub's links to its devices, or a field gateway's links to its hubs.

mod field;
mod hub;
mod keyring;
mod notices;
mod profile;
mod reached;
mod refusals;
mod steering;
mod tasks;

use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{DownReason, Envelope, Event, Features, Finished, Job, KeyMessage, SendError};

pub use self::field::{FieldEnd, Leaving};
pub use self::hub::HubEnd;
pub use self::keyring::Keyring;
pub use self::profile::PeerProfile;
pub use self::steering::Steering;
pub use self::tasks::{EnrolmentReply, KeyTask, KeyUpdate, RegistryTask};
use super::directory::Directory;
use super::stats::Stats;
use super::time::Uptime;
use crate::ports::Ports;
use crate::sockets::{ConnectionId, SocketEvent, Sockets};

/// What an end borrows from the engine for one step.
pub struct WanContext<'a> {
    pub now: Instant,
    pub uptime: Uptime,
    pub sockets: &'a mut Sockets,
    pub ports: &'a Ports,
    pub directory: &'a mut Directory,
    pub stats: &'a mut Stats,
}

/// What both ends do. `peer` is the fingerprint that the far end of a link had when this process
/// first knew it. It stays the same when that key is rotated.
pub trait Wan {
    /// The link that a new request for `peer` is about to take. Only a field gateway has a choice.
    fn link_to(&mut self, _: Instant, peer: &Fingerprint) -> Fingerprint {
        *peer
    }
    fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
    ) -> Result<(), SendError>;
    fn has_session(&self, peer: &Fingerprint, mode: Mode) -> bool;
    fn request_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode);
    fn renew_session(&mut self, now: Instant, peer: &Fingerprint, mode: Mode);
    /// Ends one link. The device dials again.
    fn disconnect(&mut self, now: Instant, peer: &Fingerprint);
    /// The bytes that are queued for the peer.
    fn backlog(&self, peer: &Fingerprint, sockets: &Sockets) -> usize;
    /// The version of the assignment, once the device is believed to have it.
    fn policy_version(&self, peer: &Fingerprint) -> Option<u32>;
    /// The peer's request was judged by another assignment than ours.
    fn note_other_policy(&mut self, now: Instant, peer: &Fingerprint);
    fn address_of(&self, peer: &Fingerprint) -> String;
    /// `None` while there is no link.
    fn profile(&self, peer: &Fingerprint) -> Option<&PeerProfile>;
    fn profile_mut(&mut self, peer: &Fingerprint) -> Option<&mut PeerProfile>;
    fn features(&self, peer: &Fingerprint) -> Features {
        self.profile(peer).map(|it| it.features).unwrap_or_default()
    }

    fn handle_socket(&mut self, id: ConnectionId, event: SocketEvent, cx: &mut WanContext<'_>);
    /// Takes a `Profile`, a `Holds`, an `Assignment`, a `Standing` or a `Move`, or says why not.
    fn handle_setting(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
        cx: &mut WanContext<'_>,
    ) -> anyhow::Result<()>;
    /// Takes a step of a rotation, or says why not.
    fn handle_key_message(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        mode: Mode,
        message: KeyMessage<'_>,
    ) -> anyhow::Result<()>;
    fn handle_key_update(&mut self, now: Instant, news: KeyUpdate);
    fn handle_finished(&mut self, now: Instant, finished: Finished);
    fn handle_timeout(&mut self, now: Instant);
    fn close(&mut self, now: Instant);

    /// Sends what is due, does the end's own part of the next event, and returns that event.
    fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event>;
    fn poll_job(&mut self) -> Option<Job>;
    fn poll_timeout(&self) -> Option<Instant>;

    /// The mode for a word that either may carry, or `None` while the link is down.
    fn any_mode(&self, peer: &Fingerprint) -> Option<Mode> {
        [Mode::Deniable, Mode::Authenticated]
            .into_iter()
            .find(|mode| self.has_session(peer, *mode))
    }
}

#[derive(Debug)]
pub enum End {
    Hub(Box<HubEnd>),
    Field(Box<FieldEnd>),
}

impl End {
    pub fn wan(&self) -> &dyn Wan {
        match self {
            Self::Hub(hub) => &**hub,
            Self::Field(field) => &**field,
        }
    }

    pub fn wan_mut(&mut self) -> &mut dyn Wan {
        match self {
            Self::Hub(hub) => &mut **hub,
            Self::Field(field) => &mut **field,
        }
    }
}

/// Closes the connection of a link that has ended. A parting word still goes out, but a queue of
/// messages must not: their senders are being told that they failed.
fn hang_up(sockets: &mut Sockets, id: ConnectionId, reason: DownReason) {
    const PARTING_WORD: usize = 256;
    let is_orderly = !matches!(
        reason,
        DownReason::TimedOut | DownReason::Replaced | DownReason::Expired
    );
    if reason == DownReason::Shutdown || (is_orderly && sockets.backlog(id) <= PARTING_WORD) {
        sockets.finish(id);
    } else {
        sockets.abort(id);
    }
}
