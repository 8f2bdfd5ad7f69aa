//! Requests that have gone over a link, and are not answered yet.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Ticket;
use amphikey_model::config::Limits;
use c1222::{ApTitle, ResponseControl};

use super::fault::ReturnAddress;
use super::retries::Mark;
use super::stamping::AnswerProof;
use crate::cluster::LinkId;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// How long a request that wants to hear only of an error stays open for one.
const ERROR_WINDOW: Duration = Duration::from_secs(30);

/// What a request expects, and until when. Both of its gateways keep one.
#[derive(Debug, Clone, Copy)]
pub struct Expectation {
    /// If not, silence is success.
    pub wants_answer: bool,
    pub deadline: Instant,
}

impl Expectation {
    /// `None` for a request that asks for no answer at all.
    pub fn new(control: ResponseControl, now: Instant, limits: &Limits) -> Option<Self> {
        let (wants_answer, wait) = match control {
            ResponseControl::Always => (true, limits.answer_timeout()),
            ResponseControl::OnError => (false, limits.answer_timeout().min(ERROR_WINDOW)),
            ResponseControl::Never => return None,
        };
        Some(Self {
            wants_answer,
            deadline: now + wait,
        })
    }
}

#[derive(Debug)]
pub struct Pending {
    pub peer: Fingerprint,
    pub mode: Mode,
    pub meter: ApTitle,
    pub invocation_id: u32,
    pub mark: Mark,
    /// How often it has left whole, less the copies that were refused.
    pub copies: u32,
    pub expectation: Expectation,
    /// It wants to hear only of errors, and its gateway has yet to say that it was written.
    pub is_unconfirmed: bool,
    pub answer: AnswerProof,
    pub return_address: ReturnAddress,
    pub via: Option<Via>,
}

/// A request went to another hub, and not over this one's link to its device.
#[derive(Debug, Clone, Copy)]
pub struct Via {
    pub link: LinkId,
    pub arrived: Instant,
    pub received: Uptime,
}

type Key = (ConnectionId, u32);

fn key(ticket: Ticket) -> Key {
    (ticket.flow, ticket.request)
}

fn ticket((flow, request): Key) -> Ticket {
    Ticket { flow, request }
}

#[derive(Debug, Default)]
pub struct PendingRequests {
    by_ticket: BTreeMap<Key, Box<Pending>>,
    by_peer: BTreeSet<(Fingerprint, Key)>,
    by_deadline: BTreeSet<(Instant, Key)>,
    /// For each flow, meter and invocation id, the latest request, if it has a mark.
    latest: BTreeMap<(ConnectionId, ApTitle, u32), Ticket>,
}

impl PendingRequests {
    pub fn len(&self) -> usize {
        self.by_ticket.len()
    }

    /// When each request that was passed on had arrived.
    pub fn arrivals(&self) -> impl Iterator<Item = Instant> {
        self.by_ticket
            .values()
            .filter_map(|pending| Some(pending.via?.arrived))
    }

    pub fn insert(&mut self, ticket: Ticket, pending: Pending) {
        self.remove(ticket);
        if pending.mark != Mark::default() {
            let name = (ticket.flow, pending.meter.clone(), pending.invocation_id);
            self.latest.insert(name, ticket);
        }
        if pending.via.is_none() {
            self.by_peer.insert((pending.peer, key(ticket)));
        }
        self.by_deadline
            .insert((pending.expectation.deadline, key(ticket)));
        self.by_ticket.insert(key(ticket), Box::new(pending));
    }

    pub fn get(&self, ticket: Ticket) -> Option<&Pending> {
        self.by_ticket.get(&key(ticket)).map(Box::as_ref)
    }

    /// Its peer, meter, mark, route and deadline must stay as they are.
    pub fn get_mut(&mut self, ticket: Ticket) -> Option<&mut Pending> {
        self.by_ticket.get_mut(&key(ticket)).map(Box::as_mut)
    }

    pub fn latest(
        &self,
        flow: ConnectionId,
        meter: &ApTitle,
        id: u32,
    ) -> Option<(Ticket, &Pending)> {
        let ticket = *self.latest.get(&(flow, meter.clone(), id))?;
        Some((ticket, self.get(ticket)?))
    }

    /// A request has taken the id that will not be pending itself.
    pub fn forget_latest(&mut self, flow: ConnectionId, meter: ApTitle, id: u32) {
        self.latest.remove(&(flow, meter, id));
    }

    /// Its client takes the answer for that of its latest request with this id, and so has none left
    /// to retry.
    pub fn remove_answered(&mut self, ticket: Ticket) {
        if let Some(answered) = self.remove(ticket) {
            self.forget_latest(ticket.flow, answered.meter, answered.invocation_id);
        }
    }

    pub fn remove(&mut self, ticket: Ticket) -> Option<Box<Pending>> {
        let pending = self.by_ticket.remove(&key(ticket))?;
        self.by_peer.remove(&(pending.peer, key(ticket)));
        self.by_deadline
            .remove(&(pending.expectation.deadline, key(ticket)));
        let name = (ticket.flow, pending.meter.clone(), pending.invocation_id);
        if self.latest.get(&name) == Some(&ticket) {
            self.latest.remove(&name);
        }
        Some(pending)
    }

    pub fn of_flow(&self, flow: ConnectionId) -> impl Iterator<Item = (Ticket, &Pending)> {
        self.by_ticket
            .range((flow, 0)..=(flow, u32::MAX))
            .map(|(key, pending)| (ticket(*key), &**pending))
    }

    pub fn of_peer(&self, peer: &Fingerprint) -> Vec<Ticket> {
        let keys = self
            .by_peer
            .range((*peer, (0, 0))..)
            .take_while(|(owner, _)| owner == peer);
        keys.map(|(_, key)| ticket(*key)).collect()
    }

    pub fn via(&self, link: LinkId) -> Vec<Ticket> {
        let is_via = |pending: &Pending| pending.via.is_some_and(|via| via.link == link);
        let found = self.by_ticket.iter().filter(|(_, pending)| is_via(pending));
        found.map(|(key, _)| ticket(*key)).collect()
    }

    pub fn next_overdue(&self, now: Instant) -> Option<Ticket> {
        self.by_deadline
            .first()
            .filter(|(deadline, _)| now >= *deadline)
            .map(|(_, key)| ticket(*key))
    }
}
