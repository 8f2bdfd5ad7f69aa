//! Several clients of one device, each dialling another address of servers that share a key.

use std::time::Instant;

use super::{Client, State};
use crate::Finished;

/// A challenge follows its Reply within a round trip, so only the latest few can be named.
const REMEMBERED: usize = 8;

impl Client {
    /// Whether the [`Job`](crate::Job) behind this result was this client's latest.
    pub fn awaits(&self, finished: &Finished) -> bool {
        finished.owner.serial == self.shared.handshakes
    }

    /// Tells this client of a handshake that another client of the same device is about to finish.
    /// Call it after the other's [`handle_finished`](Self::handle_finished), and before its Reply
    /// is sent.
    ///
    /// Should both have reached one server, the later then goes down with
    /// [`AlreadyLinked`](crate::DownReason::AlreadyLinked), and is not taken for a copy of the key.
    pub fn note_sibling(&mut self, sibling: &Self) {
        if let State::Connected(connection) = &sibling.state
            && let Some(token) = connection.link.challenge_token()
        {
            self.shared.siblings.truncate(REMEMBERED - 1);
            self.shared.siblings.push_front(token);
        }
    }

    /// Cuts short the wait that follows a failure, so that [`Event::Dial`](crate::Event::Dial)
    /// comes at once. A client that is not driven stays down, so the caller chooses which to dial.
    pub fn redial(&mut self, now: Instant) {
        if let State::Waiting { until } = &mut self.state {
            *until = now;
            self.handle_timeout(now);
        }
    }
}
