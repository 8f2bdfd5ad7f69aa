//! The relay's part in emptying a hub.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;

use super::lifetime::Closing;
use super::passing::SESSION_GRACE;
use super::{Context, Relay};
use crate::sockets::ConnectionId;

/// A head-end's connection is closed once it has been quiet for this long.
const QUIET: Duration = Duration::from_secs(1);
/// After this, it is closed right behind an answer, as soon as no other request is open on it.
const BUSY_GRACE: Duration = Duration::from_secs(3);

impl Relay {
    /// The links on which a meter may have a session.
    pub fn links_in_session(&self, cx: &Context<'_>) -> BTreeSet<Fingerprint> {
        let meters = self.pins.sessions_here(cx.now);
        meters
            .filter_map(|meter| cx.directory.device_of_meter(meter)?.peer)
            .collect()
    }

    pub fn has_waiting_for(&self, peer: &Fingerprint) -> bool {
        self.waiting.has_peer(peer)
    }

    /// Says since when the ports for head-ends are closed, if they are.
    pub fn see_off_head_ends(&mut self, since: Option<Instant>, cx: &mut Context<'_>) {
        self.ports_closed = since;
        let quiet = self
            .connections
            .streams()
            .filter(|(_, active)| cx.now - *active >= QUIET);
        for id in quiet.map(|(id, _)| id).collect::<Vec<_>>() {
            if since.is_some() && self.is_idle(id) && !self.keeps_session(id, cx.now) {
                self.close(id, Closing::Finish, cx);
            }
        }
    }

    /// Whether a head-end has had its time to leave by itself.
    pub(super) fn has_overstayed(&self, id: ConnectionId, now: Instant) -> bool {
        self.ports_closed
            .is_some_and(|since| now - since >= BUSY_GRACE)
            && self.connections.is_stream(id)
            && !self.keeps_session(id, now)
    }

    fn keeps_session(&self, id: ConnectionId, now: Instant) -> bool {
        self.ports_closed
            .is_some_and(|since| now - since < SESSION_GRACE)
            && self.pins.has_session(id, now)
    }

    pub fn head_end_connections(&self) -> usize {
        self.connections.streams().count()
    }

    /// Those that wait for a link too, but none that arrived after the ports had closed. UDP stays
    /// open, and its requests may never pause.
    pub fn unanswered_requests(&self) -> usize {
        let is_late = |arrived: &Instant| self.ports_closed.is_some_and(|at| *arrived > at);
        let arrivals = self.pending.arrivals().chain(self.waiting.arrivals());
        self.pending.len() + self.waiting.len() - arrivals.filter(is_late).count()
    }
}
