//! The timers for signing, for closing sessions, and for receipts that are overdue.

use std::time::{Duration, Instant};

use amphikey::Fingerprint;

use super::session::Session;
use super::{Action, Peer, Quota, Receipts, Task};

/// A session is replaced once its evidence has this many bytes, or an eighth of the whole store.
const MAX_SESSION_BYTES: u64 = 16 << 20;
/// A peer that has not replaced it by this size loses its link.
const HARD_SESSION_BYTES: u64 = 4 * MAX_SESSION_BYTES;
/// How often, and how many, sessions are replaced while open ones fill half of the store.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(5);
const MAX_RENEWALS: usize = 200;
/// How soon an overdue receipt is checked again, while a backlog may be delaying it.
const GRACE: Duration = Duration::from_secs(1);
/// The longest that a backlog can delay the deadline, in timeouts.
const MOST_TIMEOUTS: u32 = 5;

impl Receipts {
    /// Makes the link's timer fire at once, which then computes its real deadline.
    pub(super) fn schedule(&mut self, now: Instant, peer: Fingerprint) {
        let state = self.peers.get_mut(&peer);
        if let Some(state) = state.filter(|state| state.timer.is_none_or(|at| at > now)) {
            if let Some(at) = state.timer.replace(now) {
                self.timers.remove(&(at, peer));
            }
            self.timers.insert((now, peer));
        }
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    /// `has_backlog` says whether bytes are queued for a peer.
    pub fn handle_timeout(&mut self, now: Instant, has_backlog: impl Fn(&Fingerprint) -> bool) {
        while let Some(&(_, peer)) = self.timers.first().filter(|(at, _)| now >= *at) {
            self.timers.pop_first();
            let Some(mut state) = self.peers.remove(&peer) else {
                continue;
            };
            self.sign_and_close(now, peer, &mut state);
            if state
                .sessions
                .last()
                .is_some_and(|open| self.is_spent(open))
            {
                self.actions.push_back(Action::RenewSession(peer));
            }

            // The receipt may be behind a queue, at either end.
            let is_receiving = (state.heard_at).is_some_and(|at| now - at < self.timeout / 4);
            let is_busy = is_receiving || has_backlog(&peer);
            let sessions = || state.sessions.iter();
            let is_too_large = sessions().any(|open| open.total_bytes > HARD_SESSION_BYTES);
            let deadline = sessions()
                .filter_map(|open| self.peers_deadline(now, open, is_busy))
                .min();
            let is_overdue = deadline.is_some_and(|at| now >= at);
            let next = sessions()
                .filter_map(Session::sign_at)
                .chain(deadline)
                .min();
            state.timer = next.filter(|_| !is_overdue);
            self.timers.extend(state.timer.map(|at| (at, peer)));

            self.peers.insert(peer, state);
            if is_overdue {
                self.end(peer, Some("has not sent a receipt that it owes".into()));
            } else if is_too_large {
                let offence = "has not replaced a session whose evidence is too large";
                self.end(peer, Some(offence.into()));
            }
        }
    }

    /// Replaces the largest sessions if open ones fill half of the store. Only closed ones can
    /// shrink.
    pub fn renew_largest(&mut self, now: Instant) {
        if self.next_renewal.is_some_and(|at| now < at) {
            return;
        }
        self.next_renewal = Some(now + RENEWAL_INTERVAL);
        let sizes = || {
            self.peers
                .iter()
                .filter_map(|(peer, state)| Some((state.sessions.last()?.total_bytes, *peer)))
        };
        if sizes().map(|(bytes, _)| bytes).sum::<u64>() > self.capacity() / 2 {
            let mut sizes: Vec<_> = sizes().filter(|(bytes, _)| *bytes > 0).collect();
            sizes.sort_unstable();
            let largest = sizes.into_iter().rev().take(MAX_RENEWALS);
            self.actions
                .extend(largest.map(|(_, peer)| Action::RenewSession(peer)));
        }
    }

    fn sign_and_close(&mut self, now: Instant, peer: Fingerprint, state: &mut Peer) {
        state.sessions.retain_mut(|open| {
            let is_closing = open.done_at.is_some() && open.peer_is_done && open.undecided == 0;
            if is_closing
                && open.tasks_out == 0
                && (open.is_empty() || open.ledger.is_closed() && open.owed_count() == 0)
            {
                let close = Task::Close(open.ledger.session());
                self.actions.push_back(Action::Store(close));
                return false;
            }
            // The peer's final receipt may wait for a message of ours to be signed.
            let is_due = open
                .sign_at()
                .is_some_and(|at| now >= at || open.done_at.is_some());
            if open.signing.is_none() && (is_closing || is_due) {
                self.sign(peer, open, is_closing, state.takes_chained_receipts);
            }
            true
        });
    }

    /// Whether to replace the session: its file is large, or has a gap and the store works again.
    fn is_spent(&self, open: &Session) -> bool {
        // A handshake and its first receipts alone take 54 KB.
        let most = (self.capacity() / 8).clamp(125_000, MAX_SESSION_BYTES);
        open.done_at.is_none()
            && (open.total_bytes > most || (open.is_damaged && !self.is_store_broken))
    }

    fn capacity(&self) -> u64 {
        self.quota.as_ref().map_or(u64::MAX, Quota::capacity)
    }

    /// When the peer's next receipt is overdue. A busy link or writer extends that.
    fn peers_deadline(&self, now: Instant, open: &Session, is_busy: bool) -> Option<Instant> {
        let (since, timeout) = (open.owed_since()?, self.timeout);
        let may_be_queued = is_busy || open.tasks_out > 0;
        let earliest = if may_be_queued { now + GRACE } else { now };
        Some(earliest.clamp(since + timeout, since + timeout * MOST_TIMEOUTS))
    }
}
