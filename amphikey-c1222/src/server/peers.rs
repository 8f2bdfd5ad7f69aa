//! The server's channels, and the indexes that find one by its name, its stream or its timer.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use amphikey::{AwaitingReply, Fingerprint, Mode, Open};
use c1222::ApTitle;

use super::FastMap;
use super::enrolment::Enrolment;
use crate::link::Link;
use crate::{HandshakeReport, Path, SessionKeys, Traffic};

/// Counts channels, and is never used twice. A lower one is older.
pub(super) type PeerId = u64;

/// What the wire calls a channel: the device's ApTitle, and the id that the device picked.
pub(super) type ChannelName = (ApTitle, u32);

/// One channel. It is a device's link once a handshake has succeeded on it.
#[derive(Debug)]
pub(super) struct Peer {
    pub(super) id: PeerId,
    pub(super) name: ChannelName,
    pub(super) path: Path,
    pub(super) link: Link,
    /// The device of its first admitted Open. Later ones must be the same device's.
    pub(super) device: Option<Fingerprint>,
    /// Set if that Open was made with a token.
    pub(super) enrolment: Option<Box<Enrolment>>,
    pub(super) handshake: Option<Handshake>,
    /// By mode: a wake-up is out, and no session has followed yet.
    pub(super) woken: [bool; 2],
    pub(super) created: Instant,
    /// What it has carried since that was last taken.
    pub(super) traffic: Traffic,
    /// Its entry in the timer index. It may be early, but never late.
    scheduled: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Handshake {
    pub(super) open: Open,
    pub(super) keys: SessionKeys,
    pub(super) tagged: bool,
    pub(super) step: Step,
    pub(super) started: Instant,
    pub(super) stepped: Instant,
    pub(super) report: HandshakeReport,
}

#[derive(Debug)]
pub(super) enum Step {
    /// A job is out.
    Working,
    AwaitingReply(Box<AwaitingReply>),
    /// The Reply was valid, but the device has a link already, which has until then to show life.
    Challenging {
        until: Instant,
    },
    AwaitingConfirmation,
}

impl Peer {
    /// Whether messages that depend on the handshake's next step must wait.
    pub(super) fn is_busy(&self) -> bool {
        matches!(
            self.handshake,
            Some(Handshake {
                step: Step::Working | Step::Challenging { .. },
                ..
            })
        )
    }

    /// The mode of a session that we have confirmed, and the device has not yet.
    pub(super) fn confirming(&self) -> Option<Mode> {
        let handshake = self.handshake.as_ref()?;
        matches!(handshake.step, Step::AwaitingConfirmation).then(|| handshake.open.mode())
    }
}

#[derive(Debug, Default)]
pub(super) struct Peers {
    by_id: FastMap<PeerId, Box<Peer>>,
    by_name: HashMap<ChannelName, PeerId>,
    by_stream: BTreeSet<(u64, PeerId)>,
    timers: BTreeSet<(Instant, PeerId)>,
    created: PeerId,
}

impl Peers {
    /// Indexes a new channel, and hands it out as [`take`](Self::take) does.
    pub(super) fn create(
        &mut self,
        now: Instant,
        name: ChannelName,
        path: Path,
        link: Link,
    ) -> Box<Peer> {
        self.created += 1;
        let id = self.created;
        self.by_name.insert(name.clone(), id);
        if let Path::Stream(stream) = path {
            self.by_stream.insert((stream, id));
        }
        Box::new(Peer {
            id,
            name,
            path,
            link,
            device: None,
            enrolment: None,
            handshake: None,
            woken: [false; 2],
            created: now,
            traffic: Traffic::default(),
            scheduled: None,
        })
    }

    pub(super) fn find(&self, name: &ChannelName) -> Option<PeerId> {
        self.by_name.get(name).copied()
    }

    pub(super) fn get(&self, id: PeerId) -> Option<&Peer> {
        self.by_id.get(&id).map(Box::as_ref)
    }

    /// Lends a channel out. It must come back through `put_back` or `forget`.
    pub(super) fn take(&mut self, id: PeerId) -> Option<Box<Peer>> {
        self.by_id.remove(&id)
    }

    pub(super) fn put_back(&mut self, mut peer: Box<Peer>, due: Option<Instant>) {
        // Traffic pushes timers back all the time. Waking early is cheaper than re-indexing.
        if due.is_some_and(|due| peer.scheduled.is_none_or(|scheduled| due < scheduled)) {
            self.unschedule(&mut peer);
            peer.scheduled = due;
            self.timers.extend(due.map(|due| (due, peer.id)));
        }
        self.by_id.insert(peer.id, peer);
    }

    pub(super) fn forget(&mut self, peer: &mut Peer) {
        self.unschedule(peer);
        self.by_name.remove(&peer.name);
        if let Path::Stream(stream) = peer.path {
            self.by_stream.remove(&(stream, peer.id));
        }
    }

    fn unschedule(&mut self, peer: &mut Peer) {
        if let Some(at) = peer.scheduled.take() {
            self.timers.remove(&(at, peer.id));
        }
    }

    pub(super) fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    /// Lends out a channel whose timer has passed.
    pub(super) fn take_due(&mut self, now: Instant) -> Option<Box<Peer>> {
        let &(_, id) = self.timers.first().filter(|(at, _)| now >= *at)?;
        self.timers.pop_first();
        let mut peer = self.take(id)?;
        peer.scheduled = None;
        Some(peer)
    }

    pub(super) fn on_stream(&self, stream: u64) -> impl Iterator<Item = PeerId> {
        self.by_stream
            .range((stream, 0)..=(stream, PeerId::MAX))
            .map(|(_, id)| *id)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Peer> {
        self.by_id.values_mut().map(Box::as_mut)
    }

    pub(super) fn ids(&self) -> Vec<PeerId> {
        self.by_id.keys().copied().collect()
    }
}
