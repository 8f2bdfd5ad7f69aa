//! Destinations: the addresses that requests are written to. All lanes to one address share its
//! *lines*, the connections that carry requests. Usually it has one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::Ticket;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::status::Outgoing;
use c1222::ApTitle;

use super::habits::Habits;
use super::heading::Heading;
use super::logons::Logons;
use crate::hashing::FastMap;
use crate::relay::lanes::LaneId;
use crate::sockets::ConnectionId;

/// How long the habits of an unused address are remembered.
const MEMORY: Duration = Duration::from_secs(3600);
/// How long after a connection's end the peer's slot may still be taken.
const SLOT_LAG: Duration = Duration::from_secs(3);

pub type DestinationId = u64;

/// A lane's place among those that wait: commands first, since they expire, and then by arrival.
pub type Rank = (bool, u64, LaneId);

#[derive(Debug)]
pub struct Destination {
    pub address: Endpoint,
    pub is_head_end: bool,
    pub habits: Habits,
    /// Oldest first.
    pub lines: Vec<Line>,
    pub lanes: BTreeSet<LaneId>,
    /// The requests that an answer may yet come for, oldest first.
    pub written: VecDeque<Written>,
    /// The lanes whose first request waits for room on a line.
    pub waiting: BTreeSet<Rank>,
    /// Those in which it waits for another flow's answer or session, by meter.
    pub held: BTreeMap<ApTitle, BTreeSet<Rank>>,
    /// By [`Habits::key_of`], the held lane that goes next.
    pub claims: BTreeMap<u64, LaneId>,
    /// On a hub, the unwritten messages of each device, which keep their order.
    pub arrivals: BTreeSet<(Fingerprint, u64, LaneId)>,
    /// It has carried a request whose answer must not be stored, so a stray answer must not be
    /// signed.
    pub has_carried_private: bool,
    /// The [`Written::number`] that a hub was last told of, so that it lets more of a burst out.
    pub reported: u64,
    /// When a line last ended that had taken a slot.
    pub freed_at: Option<Instant>,
    /// No line is dialled, or replaced, before these times.
    pub dial_after: Option<Instant>,
    pub replace_after: Option<Instant>,
    /// When its last lane ended.
    pub deserted_at: Instant,
    resting_since: Option<Instant>,
}

#[derive(Debug)]
pub struct Line {
    pub id: ConnectionId,
    /// The peer has opened it.
    pub is_inbound: bool,
    /// When it opened or, until then, when it was dialled.
    pub since: Instant,
    pub is_open: bool,
    /// The peer's slot may have been taken when it opened.
    pub is_doubtful: bool,
    /// It is a further connection that has not answered yet, and so carries one read only.
    pub is_on_trial: bool,
    pub retiring: Option<Retiring>,
    pub carried: Carried,
    pub answers: u64,
    /// When it last answered, and the highest [`Written::number`] that it has answered.
    pub answered: Option<(Instant, u64)>,
    /// When an APDU last came, and when bytes that are none first came after that.
    pub heard_at: Option<Instant>,
    pub noise_at: Option<Instant>,
    /// By [`Habits::key_of`], the answers that may come a second time.
    pub echoes: FastMap<u64, Echo>,
    pub logons: Logons,
}

/// A line takes no more requests, and is replaced once its answers have come.
#[derive(Debug, Clone, Copy)]
pub struct Retiring {
    pub since: Instant,
    /// It does not wait for a meter that is silent to a command.
    pub is_forced: bool,
}

/// Which lanes a line has ever carried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carried {
    None,
    One(LaneId),
    Several,
}

#[derive(Debug, Clone, Copy)]
pub struct Echo {
    pub lane: LaneId,
    pub plain_read: Option<u64>,
    pub until: Instant,
}

#[derive(Debug)]
pub struct Written {
    /// Rises with each write.
    pub number: u64,
    pub sender: (LaneId, Ticket),
    pub heading: Heading,
    /// These two as in its [`Queued`](crate::relay::queue::Queued).
    pub serial: u64,
    pub repeats: u8,
    /// `None` once that has ended.
    pub line: Option<ConnectionId>,
    pub at: Instant,
    pub deadline: Instant,
    pub wants_answer: bool,
    pub is_repeatable: bool,
    pub begins_session: bool,
    /// It was written again for a UDP client's retry, so a second answer may come.
    pub has_copies: bool,
    /// The depth that its loss would disprove. 1 says nothing.
    pub depth: usize,
    /// The depth that its answer would prove: without those whose answers it may have crossed.
    pub proves: usize,
    /// Since when nobody waits for its answer. It is kept so that no other request gets that.
    pub abandoned: Option<Instant>,
}

impl Written {
    pub fn lane(&self) -> LaneId {
        self.sender.0
    }

    pub fn is_awaited_on(&self, line: ConnectionId) -> bool {
        self.line == Some(line) && self.abandoned.is_none()
    }

    /// Whether the end of its line would fail it.
    pub fn needs_line(&self) -> bool {
        self.abandoned.is_none() && self.wants_answer && !self.is_repeatable
    }
}

impl Line {
    pub fn new(id: ConnectionId, now: Instant) -> Self {
        Self {
            id,
            is_inbound: false,
            since: now,
            is_open: false,
            is_doubtful: false,
            is_on_trial: false,
            retiring: None,
            carried: Carried::None,
            answers: 0,
            answered: None,
            heard_at: None,
            noise_at: None,
            echoes: FastMap::default(),
            logons: Logons::default(),
        }
    }
}

impl Destination {
    pub fn is_udp(&self) -> bool {
        self.address.scheme == Scheme::Udp
    }

    pub fn line(&self, id: ConnectionId) -> Option<&Line> {
        self.lines.iter().find(|line| line.id == id)
    }

    pub fn line_mut(&mut self, id: ConnectionId) -> Option<&mut Line> {
        self.lines.iter_mut().find(|line| line.id == id)
    }

    pub fn dialled(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_inbound)
    }

    /// The latest connection that the peer has opened.
    pub fn inbound(&self) -> Option<&Line> {
        self.lines.iter().rfind(|line| line.is_inbound)
    }

    /// The lines that a lane may begin to use.
    pub fn lines_in_use(&self) -> impl Iterator<Item = &Line> {
        let inbound = self.inbound().filter(|_| self.habits.prefers_inbound);
        let dialled = self.dialled().filter(move |_| inbound.is_none());
        inbound.into_iter().chain(dialled)
    }

    pub fn slot_may_be_taken(&self, now: Instant) -> bool {
        self.freed_at.is_some_and(|at| now - at < SLOT_LAG)
    }

    /// Where in `written` the awaited request with this ticket is.
    pub fn find(&self, lane: LaneId, ticket: Ticket) -> Option<usize> {
        let mut written = self.written.iter();
        written.rposition(|it| it.sender == (lane, ticket) && it.abandoned.is_none())
    }

    pub fn position(&self, number: u64) -> Option<usize> {
        self.written
            .binary_search_by_key(&number, |it| it.number)
            .ok()
    }

    pub fn numbered(&self, number: u64) -> Option<&Written> {
        self.written.get(self.position(number)?)
    }

    pub fn is_busy(&self, line: ConnectionId) -> bool {
        !self.waiting.is_empty() || self.written.iter().any(|it| it.is_awaited_on(line))
    }
}

#[derive(Debug, Default)]
pub struct Destinations {
    by_id: FastMap<DestinationId, Box<Destination>>,
    by_address: FastMap<Endpoint, DestinationId>,
    pub by_line: FastMap<ConnectionId, DestinationId>,
    /// Each is in one of these two.
    pub active: BTreeSet<DestinationId>,
    resting: BTreeSet<(Instant, DestinationId)>,
    /// Those whose last dial has failed.
    pub unreachable: BTreeSet<DestinationId>,
    last_id: DestinationId,
}

impl Destinations {
    pub fn get(&self, id: DestinationId) -> Option<&Destination> {
        self.by_id.get(&id).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, id: DestinationId) -> Option<&mut Destination> {
        self.by_id.get_mut(&id).map(Box::as_mut)
    }

    pub fn at(&self, address: &Endpoint) -> Option<DestinationId> {
        self.by_address.get(address).copied()
    }

    pub fn of_line(&self, line: ConnectionId) -> Option<&Destination> {
        self.get(*self.by_line.get(&line)?)
    }

    pub fn line_mut(&mut self, line: ConnectionId) -> Option<&mut Line> {
        self.get_mut(*self.by_line.get(&line)?)?.line_mut(line)
    }

    /// Finds or adds one that is about to be used.
    pub fn activate(
        &mut self,
        address: &Endpoint,
        is_head_end: bool,
        now: Instant,
    ) -> DestinationId {
        let id = self.at(address).unwrap_or_else(|| {
            self.last_id += 1;
            self.by_address.insert(address.clone(), self.last_id);
            self.last_id
        });
        let destination = self.by_id.entry(id).or_insert_with(|| {
            Box::new(Destination {
                address: address.clone(),
                is_head_end,
                habits: Habits::default(),
                lines: Vec::new(),
                lanes: BTreeSet::new(),
                written: VecDeque::new(),
                waiting: BTreeSet::new(),
                held: BTreeMap::new(),
                claims: BTreeMap::new(),
                arrivals: BTreeSet::new(),
                has_carried_private: false,
                reported: 0,
                freed_at: None,
                dial_after: None,
                replace_after: None,
                deserted_at: now,
                resting_since: None,
            })
        });
        if let Some(since) = destination.resting_since.take() {
            self.resting.remove(&(since, id));
        }
        self.active.insert(id);
        id
    }

    /// Keeps only the habits of one that is no longer used.
    pub fn rest_if_unused(&mut self, id: DestinationId, now: Instant) {
        let is_unused = |it: &&mut Destination| {
            it.lines.is_empty() && it.lanes.is_empty() && it.written.is_empty()
        };
        if let Some(destination) = self.get_mut(id).filter(is_unused) {
            (destination.lines, destination.written) = Default::default();
            destination.resting_since = Some(now);
            self.active.remove(&id);
            self.resting.insert((now, id));
        }
    }

    pub fn status(&self) -> Outgoing {
        let unreachable = self.unreachable.iter().filter_map(|id| self.get(*id));
        let named = unreachable.take(Outgoing::MAX_NAMED);
        Outgoing {
            connections: self.by_line.len() as u64,
            addresses: self.active.len() as u64,
            unreachable: self.unreachable.len() as u64,
            unreachable_addresses: named.map(|it| it.address.to_string()).collect(),
        }
    }

    pub fn forget_unused(&mut self, now: Instant) {
        while let Some(&(since, id)) = self.resting.first()
            && now - since >= MEMORY
        {
            self.resting.pop_first();
            self.unreachable.remove(&id);
            if let Some(destination) = self.by_id.remove(&id) {
                self.by_address.remove(&destination.address);
            }
        }
    }
}
