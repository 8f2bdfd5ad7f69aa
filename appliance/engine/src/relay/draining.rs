//! Closes head-ends' connections while a hub drains.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;

use super::forward_to_hub::SESSION_GRACE;
use super::lan::Closing;
use super::{Context, Relay};
use crate::sockets::ConnectionId;

/// A head-end's connection is closed once it has been quiet for this long.
const QUIET: Duration = Duration::from_secs(1);
/// After this, a busy one is closed after an answer, once no other request is open on it.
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

    /// Closes idle connections. `since` is when the LAN ports closed, if they have.
    pub fn close_head_ends(&mut self, since: Option<Instant>, cx: &mut Context<'_>) {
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

    /// Whether a head-end has had enough time to disconnect by itself.
    pub fn is_past_grace(&self, id: ConnectionId, now: Instant) -> bool {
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

    /// Counts pending and waiting requests, but not those that came after the ports closed, since
    /// UDP stays open and may never pause.
    pub fn unanswered_requests(&self) -> usize {
        let is_late = |arrived: &Instant| self.ports_closed.is_some_and(|at| *arrived > at);
        let arrivals = self.pending.arrivals().chain(self.waiting.arrivals());
        self.pending.len() + self.waiting.len() - arrivals.filter(is_late).count()
    }
}
