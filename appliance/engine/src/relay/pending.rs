//! Requests that have gone over a link, and are not answered yet.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Ticket;
use amphikey_model::config::Limits;
use c1222::{ApTitle, ResponseControl};

use super::fault::ReturnAddress;
use super::ingress::Intake;
use super::retries::Identity;
use super::stamping::AnswerProof;
use crate::cluster::LinkId;
use crate::sockets::ConnectionId;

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
    pub identity: Identity,
    /// How many copies have been sent and not refused. A UDP client's retries add to it.
    pub copies: u32,
    pub expectation: Expectation,
    /// It wants to hear only of errors, and its gateway has not yet confirmed delivery.
    pub is_unconfirmed: bool,
    pub answer: AnswerProof,
    pub return_address: ReturnAddress,
    pub via: Option<Via>,
}

/// For a request that was forwarded to another hub.
#[derive(Debug, Clone, Copy)]
pub struct Via {
    pub link: LinkId,
    pub intake: Intake,
}

/// A request that is no longer open.
#[derive(Debug)]
pub struct Ended {
    pub peer: Fingerprint,
    pub flow: ConnectionId,
    pub meter: ApTitle,
    /// By its meter, and not with a node's error.
    pub is_answered: bool,
}

#[derive(Debug, Default)]
pub struct PendingRequests {
    by_ticket: BTreeMap<Ticket, Box<Pending>>,
    by_peer: BTreeSet<(Fingerprint, Ticket)>,
    by_deadline: BTreeSet<(Instant, Ticket)>,
    /// For each flow, meter and invocation id, the latest request, if it has an [`Identity`].
    latest: BTreeMap<(ConnectionId, ApTitle, u32), Ticket>,
    /// Kept only while a burst is paced.
    ended: Vec<Ended>,
    is_watched: bool,
}

impl PendingRequests {
    pub fn len(&self) -> usize {
        self.by_ticket.len()
    }

    pub fn watch(&mut self, is_watched: bool) {
        self.is_watched = is_watched;
    }

    pub fn has_ended(&self) -> bool {
        !self.ended.is_empty()
    }

    pub fn take_ended(&mut self) -> Vec<Ended> {
        std::mem::take(&mut self.ended)
    }

    /// When each request that was forwarded to another hub had arrived.
    pub fn arrivals(&self) -> impl Iterator<Item = Instant> {
        (self.by_ticket.values()).filter_map(|it| Some(it.via?.intake.arrived))
    }

    pub fn insert(&mut self, ticket: Ticket, pending: Pending) {
        self.remove(ticket);
        if pending.identity != Identity::default() {
            let name = (ticket.flow, pending.meter.clone(), pending.invocation_id);
            self.latest.insert(name, ticket);
        }
        if pending.via.is_none() {
            self.by_peer.insert((pending.peer, ticket));
        }
        self.by_deadline
            .insert((pending.expectation.deadline, ticket));
        self.by_ticket.insert(ticket, Box::new(pending));
    }

    pub fn get(&self, ticket: Ticket) -> Option<&Pending> {
        self.by_ticket.get(&ticket).map(Box::as_ref)
    }

    /// The caller must not change its peer, meter, identity, route or deadline.
    pub fn get_mut(&mut self, ticket: Ticket) -> Option<&mut Pending> {
        self.by_ticket.get_mut(&ticket).map(Box::as_mut)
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

    /// A request that wants no answer has reused this invocation id.
    pub fn forget_latest(&mut self, flow: ConnectionId, meter: ApTitle, id: u32) {
        self.latest.remove(&(flow, meter, id));
    }

    /// The client takes the answer for its latest request with this id, so no retry of that can
    /// follow.
    pub fn remove_answered(&mut self, ticket: Ticket) {
        if let Some(answered) = self.remove(ticket) {
            if let Some(ended) = self.ended.last_mut().filter(|_| self.is_watched) {
                ended.is_answered = true;
            }
            self.forget_latest(ticket.flow, answered.meter, answered.invocation_id);
        }
    }

    pub fn remove(&mut self, ticket: Ticket) -> Option<Box<Pending>> {
        let pending = self.by_ticket.remove(&ticket)?;
        self.by_peer.remove(&(pending.peer, ticket));
        self.by_deadline
            .remove(&(pending.expectation.deadline, ticket));
        let name = (ticket.flow, pending.meter.clone(), pending.invocation_id);
        if self.latest.get(&name) == Some(&ticket) {
            self.latest.remove(&name);
        }
        if self.is_watched {
            self.ended.push(Ended {
                peer: pending.peer,
                flow: ticket.flow,
                meter: name.1,
                is_answered: false,
            });
        }
        Some(pending)
    }

    pub fn of_flow(&self, flow: ConnectionId) -> impl Iterator<Item = (Ticket, &Pending)> {
        let [first, last] = [0, u32::MAX].map(|request| Ticket { flow, request });
        let found = self.by_ticket.range(first..=last);
        found.map(|(ticket, pending)| (*ticket, &**pending))
    }

    pub fn remove_flow(&mut self, flow: ConnectionId) {
        for ticket in Vec::from_iter(self.of_flow(flow).map(|(ticket, _)| ticket)) {
            self.remove(ticket);
        }
    }

    pub fn of_peer(&self, peer: &Fingerprint) -> Vec<Ticket> {
        let (flow, request) = (0, 0);
        let rest = self.by_peer.range((*peer, Ticket { flow, request })..);
        rest.map_while(|(owner, ticket)| (owner == peer).then_some(*ticket))
            .collect()
    }

    pub fn via(&self, link: LinkId) -> Vec<Ticket> {
        let is_via = |pending: &Pending| pending.via.is_some_and(|via| via.link == link);
        let found = self.by_ticket.iter().filter(|(_, pending)| is_via(pending));
        found.map(|(ticket, _)| *ticket).collect()
    }

    pub fn next_overdue(&self, now: Instant) -> Option<Ticket> {
        let (deadline, ticket) = self.by_deadline.first()?;
        (now >= *deadline).then_some(*ticket)
    }
}
