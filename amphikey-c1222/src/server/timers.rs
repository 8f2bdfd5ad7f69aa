//! What the server does when time passes.

use std::time::{Duration, Instant};

use amphikey::Mode;

use super::peers::{Peer, Step};
use super::{Server, enrolment, wake};
use crate::DownReason;
use crate::link::mode_index;

/// How long the fragments of a first Open may take to arrive.
const OPEN_REASSEMBLY: Duration = Duration::from_secs(60);

impl Server {
    /// When to call [`handle_timeout`](Self::handle_timeout).
    pub fn poll_timeout(&self) -> Option<Instant> {
        self.peers.next_timer()
    }

    /// Does what is due.
    pub fn handle_timeout(&mut self, now: Instant) {
        while let Some(mut peer) = self.peers.take_due(now) {
            if let Err(reason) = self.run_timers(now, &mut peer) {
                self.discard(now, peer, reason);
            } else if challenge_ends(&peer).is_some_and(|at| now >= at) {
                self.end_challenge(now, peer);
            } else {
                self.settle(peer);
            }
        }
    }

    fn run_timers(&mut self, now: Instant, peer: &mut Peer) -> Result<(), DownReason> {
        peer.link.handle_timeout(now, &self.limits)?;
        if enrolment_ends(peer).is_some_and(|at| now >= at) {
            return Err(DownReason::Expired);
        }
        if self.end_overdue_handshake(now, peer) && !peer.link.is_up() {
            return Err(DownReason::TimedOut);
        }
        while let Some((_, mode)) = self.next_rekey(peer).filter(|(at, _)| now >= *at) {
            wake(now, peer, mode);
        }
        Ok(())
    }

    /// Gives up a handshake that is past its deadline, and returns whether it was.
    pub(super) fn end_overdue_handshake(&mut self, now: Instant, peer: &mut Peer) -> bool {
        let is_overdue = handshake_deadline(peer).is_some_and(|at| now >= at);
        if is_overdue {
            self.end_handshake(peer);
            peer.woken = [false; 2];
        }
        is_overdue
    }

    pub(super) fn next_timer(&self, peer: &Peer) -> Option<Instant> {
        let timers = [
            peer.link.poll_timeout(&self.limits),
            handshake_deadline(peer),
            challenge_ends(peer),
            enrolment_ends(peer),
            self.next_rekey(peer).map(|(at, _)| at),
        ];
        timers.into_iter().flatten().min()
    }

    /// The client rekeys by itself. This serves when its limits are laxer than ours.
    fn next_rekey(&self, peer: &Peer) -> Option<(Instant, Mode)> {
        let limits = &self.limits;
        let sessions = peer
            .link
            .sessions
            .iter()
            .filter(|(mode, _)| !peer.woken[mode_index(*mode)]);
        sessions
            .map(|(mode, live)| match live.records >= limits.rekey_records {
                true => (live.since, mode),
                false => (live.since + live.rekey_after, mode),
            })
            .min()
    }
}

fn handshake_deadline(peer: &Peer) -> Option<Instant> {
    match &peer.handshake {
        // A job always comes back, and a challenge has a timer of its own.
        Some(_) if peer.is_busy() => None,
        Some(handshake) => Some(
            peer.link
                .handshake_deadline(handshake.started, handshake.stepped),
        ),
        None => (!peer.link.is_up()).then(|| peer.created + OPEN_REASSEMBLY),
    }
}

fn enrolment_ends(peer: &Peer) -> Option<Instant> {
    let ends = peer.created + enrolment::LIFETIME;
    peer.enrolment.is_some().then_some(ends)
}

fn challenge_ends(peer: &Peer) -> Option<Instant> {
    match peer.handshake.as_ref()?.step {
        Step::Challenging { until } => Some(until),
        _ => None,
    }
}
