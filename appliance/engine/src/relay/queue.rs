//! Requests that wait in a lane: for their receipt, for the connection, or for an older command to
//! the same meter. This is the one place where a command is written.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Mode;
use amphikey::evidence::{Entry, Outcome};
use amphikey_c1222::Envelope;
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode};

use super::context::MaybeLogged;
use super::fault::Fault;
use super::lanes::{Delivery, Lane};
use super::{Context, Exchange, Relay};
use crate::expiry::{Place, Turn};
use crate::receipts::Proof;
use crate::sockets::{ConnectionId, Write, WriteOutcome};
use crate::time::Uptime;
use crate::wan::Wan;

/// The most requests that may be waiting or unanswered on one lane.
const MAX_OPEN: usize = 1024;
/// The most bytes that may wait in all lanes together.
const MAX_QUEUED_BYTES: usize = 32 << 20;
/// How long a command waits for older ones. Once it is written, they are superseded.
const ORDER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Queued {
    pub apdu: Vec<u8>,
    pub exchange: Exchange,
    /// `None` if it wants no answer.
    pub delivery: Option<Delivery>,
    pub is_read: bool,
    pub since: Instant,
    /// When it arrived, or when its receipt did.
    pub ready_at: Instant,
    /// In Authenticated Mode, we sign its outcome.
    pub logged: MaybeLogged,
    pub awaits_proof: bool,
    pub command: Option<Command>,
    pub part: Option<Part>,
}

/// A segment from a device, which is written only with all the others of its APDU.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub serial: u64,
    /// All segments have come, and their APDU has been checked.
    pub is_whole: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Command {
    pub sent: Uptime,
    pub arrived: Uptime,
    pub deadline: Uptime,
    /// Its hub must be told when it is written, since no answer would show that.
    pub needs_confirmation: bool,
    pub place: Option<Place>,
}

/// The lanes whose first request may be ready to write.
///
/// A request stays in its lane until the driver reports the outcome of its [`Write`], and is checked
/// only when the driver asks for that write. So nothing can come between the check and the write.
#[derive(Debug, Default)]
pub struct Writes {
    lanes: VecDeque<ConnectionId>,
    /// Meters for which a request has left its lane. Commands on their other lanes may follow.
    meters: BTreeSet<ApTitle>,
    /// The driver has yet to report on the first of `lanes`.
    is_awaited: bool,
}

impl Relay {
    /// Sends or queues the request. After an error, the caller must record its outcome.
    pub fn enqueue(
        &mut self,
        id: ConnectionId,
        mut request: Queued,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let Some(lane) = self.lanes.get_mut(id) else {
            return Err(Fault::busy("its connection has just closed"));
        };
        // Segments that wait for the rest have a limit of their own.
        let queued = request.part.map_or(lane.queue.len(), |_| 0);
        if lane.open.len() + queued >= MAX_OPEN {
            let cause = format!("{MAX_OPEN} requests to {} are unanswered", lane.address);
            return Err(Fault::busy(cause));
        }
        self.connections.touch(id, cx.now);
        if lane.queue.is_empty() && !request.is_guarded() {
            let spare = lane.spare_of(&request);
            cx.sockets
                .send(id, request.apdu)
                .map_err(|error| Fault::busy(format!("{}: {error}", lane.address)))?;
            lane.note_written(request.delivery, spare, Duration::ZERO);
            return Ok(());
        }
        if self.queued_bytes > MAX_QUEUED_BYTES {
            return Err(Fault::busy("too many requests wait to be written"));
        }
        if let Some(command) = &mut request.command {
            command.place = Some(self.order.enter(&lane.meter, command.sent));
        }
        self.queued_bytes += request.apdu.len();
        lane.queue.push_back(request);
        self.queueing.insert(id);
        self.advance(id);
        Ok(())
    }

    /// Takes a verified receipt, and writes what has waited for it.
    pub fn handle_proof(&mut self, proof: &Proof, cx: &mut Context<'_>) {
        let signed: BTreeSet<&Entry> = proof.entries.iter().collect();
        let is_covered = |request: &Queued| {
            let logged = request.logged.filter(|_| request.awaits_proof);
            logged.is_some_and(|(it, _)| it.session == proof.session && signed.contains(&it.entry))
        };
        let mut released = Vec::new();
        for id in self.queueing.clone() {
            let Some(lane) = self.lanes.get_mut(id).filter(|it| it.peer == proof.peer) else {
                continue;
            };
            for request in lane.queue.iter_mut().filter(|request| is_covered(request)) {
                (request.awaits_proof, request.ready_at) = (!proof.is_stored, cx.now);
                released.push(id);
            }
            if !proof.is_stored {
                let fault = Fault::new(ResponseCode::ONP, "its evidence cannot be stored");
                self.fail_queued(id, is_covered, Some(&fault), cx);
            }
        }
        released.dedup();
        self.writes.lanes.extend(released);
    }

    pub fn advance_all(&mut self) {
        self.writes.lanes.extend(&self.queueing);
    }

    /// Has [`poll_write`](Self::poll_write) look at this lane.
    pub fn advance(&mut self, id: ConnectionId) {
        self.writes.lanes.push_back(id);
    }

    pub fn may_write(&self) -> bool {
        let writes = &self.writes;
        !(writes.is_awaited || writes.lanes.is_empty() && writes.meters.is_empty())
    }

    /// The next request that may be written now. It fails those that never can be.
    pub fn poll_write(&mut self, cx: &mut Context<'_>) -> Option<Write> {
        loop {
            let id = self.next_lane()?;
            match self.check_first(id, cx) {
                Ok(None) => self.leave_lane(id, cx),
                Err(fault) => self.pop_first(id, Some(fault), cx),
                Ok(write) => {
                    self.writes.is_awaited = true;
                    return write;
                }
            }
        }
    }

    pub fn handle_write_outcome(&mut self, outcome: WriteOutcome, cx: &mut Context<'_>) {
        let is_awaited = std::mem::take(&mut self.writes.is_awaited);
        let Some(&id) = self.writes.lanes.front().filter(|_| is_awaited) else {
            return;
        };
        match outcome {
            WriteOutcome::Done { queued } => {
                cx.sockets.note_queued(id, queued);
                self.pop_first(id, None, cx);
            }
            WriteOutcome::NotYet => self.leave_lane(id, cx),
            WriteOutcome::TooLate => self.pop_first(id, Some(expired()), cx),
        }
    }

    fn next_lane(&mut self) -> Option<ConnectionId> {
        while self.writes.lanes.is_empty() {
            let meter = self.writes.meters.pop_first()?;
            let lanes = self.lanes.of_meter(&meter);
            let oldest_first: BTreeSet<_> = lanes
                .filter_map(|(id, lane)| Some((lane.queue.front()?.command?.place, id)))
                .collect();
            self.writes
                .lanes
                .extend(oldest_first.into_iter().map(|(_, id)| id));
        }
        self.writes.lanes.front().copied()
    }

    /// Takes the first request out of a lane, as written or as failed.
    fn pop_first(&mut self, id: ConnectionId, failure: Option<Fault>, cx: &mut Context<'_>) {
        let Some(lane) = self.lanes.get_mut(id) else {
            return;
        };
        let Some(request) = lane.queue.pop_front() else {
            return;
        };
        self.writes.meters.insert(lane.meter.clone());
        self.queued_bytes -= request.apdu.len();
        if let Some(place) = request.command.and_then(|command| command.place) {
            self.order.leave(&lane.meter, place, failure.is_none());
        }
        match failure {
            Some(fault) => cx.give_up(lane, &request, Some(&fault)),
            None => cx.confirm(lane, request),
        }
    }

    /// Nothing more can be written on this lane for now.
    fn leave_lane(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        self.writes.lanes.pop_front();
        if self.lanes.get(id).is_none_or(|lane| lane.queue.is_empty()) {
            self.queueing.remove(&id);
            if self.lanes.get(id).is_some_and(|lane| lane.is_retired) {
                self.retire_lane(id, cx);
            }
        }
    }

    /// The write for a lane's first request, unless that must wait.
    fn check_first(&self, id: ConnectionId, cx: &Context<'_>) -> Result<Option<Write>, Fault> {
        let lane = self.lanes.get(id);
        let Some((lane, request)) = lane.and_then(|lane| Some((lane, lane.queue.front()?))) else {
            return Ok(None);
        };
        let is_unproved = |part: Part| {
            let mut queue = lane.queue.iter();
            request.logged.is_some()
                && queue.any(|it| it.awaits_proof && it.is_part_of(part.serial))
        };
        let is_ready = self.check_timing(&lane.meter, request, cx)?
            && !request.awaits_proof
            && request
                .part
                .is_none_or(|part| part.is_whole && !is_unproved(part));
        Ok(is_ready.then(|| Write {
            connection: id,
            apdu: request.apdu.clone(),
            deadline: request.command.map(|command| command.deadline),
        }))
    }

    /// Whether the request may go now. It fails if it has expired or been superseded.
    fn check_timing(
        &self,
        meter: &ApTitle,
        request: &Queued,
        cx: &Context<'_>,
    ) -> Result<bool, Fault> {
        let Some(command) = request.command else {
            return Ok(true);
        };
        if cx.time.uptime >= command.deadline {
            return Err(expired());
        }
        cx.check_stall(command.arrived)?;
        // A restart forgets the order. One hub sends its commands in order, but several do not.
        if command.sent < cx.stalls.started
            && matches!(&*cx.wan, Wan::Field(field) if field.has_several_hubs())
        {
            let cause = "the command is from before this gateway started, so a newer one may have reached the meter";
            return Err(Fault::of(Reason::Expired, cause));
        }
        match command.place.map(|place| self.order.turn(meter, place)) {
            Some(Turn::Overtaken) => {
                let cause = "a newer command has reached the meter, so this one was not delivered";
                Err(Fault::of(Reason::Superseded, cause))
            }
            Some(Turn::Behind) => Ok(cx.now - request.ready_at >= ORDER_TIMEOUT),
            Some(Turn::Next) | None => Ok(true),
        }
    }

    /// Takes requests out of a lane unwritten. With a `fault`, their sender is told.
    pub fn fail_queued(
        &mut self,
        id: ConnectionId,
        is_chosen: impl Fn(&Queued) -> bool,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) {
        let Some(lane) = self.lanes.get_mut(id) else {
            return;
        };
        let (failed, kept) = std::mem::take(&mut lane.queue)
            .into_iter()
            .partition(is_chosen);
        lane.queue = kept;
        for request in failed {
            self.queued_bytes -= request.apdu.len();
            if let Some(place) = request.command.and_then(|command| command.place) {
                self.order.leave(&lane.meter, place, false);
            }
            cx.give_up(lane, &request, fault);
        }
    }
}

impl Queued {
    /// Whether it needs a check or a recorded outcome at the moment that it is written.
    fn is_guarded(&self) -> bool {
        self.logged.is_some() || self.command.is_some() || self.part.is_some()
    }

    pub fn is_part_of(&self, serial: u64) -> bool {
        self.part.is_some_and(|part| part.serial == serial)
    }
}

impl Lane {
    fn spare_of(&self, request: &Queued) -> Option<Vec<u8>> {
        (request.is_read && self.has_answered && self.open.is_empty()).then(|| request.apdu.clone())
    }

    fn note_written(
        &mut self,
        delivery: Option<Delivery>,
        spare: Option<Vec<u8>>,
        waited: Duration,
    ) {
        self.has_written = true;
        if let Some(mut delivery) = delivery {
            self.has_carried_private |= !delivery.answer.is_kept;
            delivery.expectation.deadline += waited;
            self.open
                .retain(|it| it.exchange.ticket != delivery.exchange.ticket);
            self.open.push_back(Delivery { spare, ..delivery });
        }
    }
}

impl Context<'_> {
    fn confirm(&mut self, lane: &mut Lane, request: Queued) {
        let Exchange { peer, mode, ticket } = request.exchange;
        self.set_outcome(&peer, request.logged, Outcome::Delivered);
        if request.command.is_some_and(|it| it.needs_confirmation) {
            // If this is not sent, the hub reports that delivery is unknown.
            let delivered = Envelope::Delivered { ticket };
            let _ = self.wan.send(self.now, &peer, mode, &delivered);
        }
        let spare = lane.spare_of(&request);
        lane.note_written(request.delivery, spare, self.now - request.since);
    }

    fn give_up(&mut self, lane: &Lane, request: &Queued, fault: Option<&Fault>) {
        let outcome = fault.map_or(Outcome::Refused, Fault::outcome);
        self.set_outcome(&lane.peer, request.logged, outcome);
        if let (Outcome::Expired, Some(profile)) = (outcome, self.wan.profile_mut(&lane.peer)) {
            profile.doubt_clock();
        }
        let is_awaited = request.delivery.is_some() || request.exchange.mode == Mode::Authenticated;
        match fault {
            Some(fault) if is_awaited => self.fail_delivery(lane, request.exchange, fault),
            Some(fault) => self.log_failure(lane, fault),
            None => {}
        }
    }

    /// Fails a command that waited through a stall, since its sender may have sent another by now.
    pub fn check_stall(&self, arrived: Uptime) -> Result<(), Fault> {
        if self.stalls.has_stalled_since(arrived) {
            let cause = "the command waited while this node was stalled, and was not delivered";
            return Err(Fault::of(Reason::Expired, cause));
        }
        Ok(())
    }
}

fn expired() -> Fault {
    let cause = "the command was not delivered within command_expiry_seconds, and never will be";
    Fault::of(Reason::Expired, cause)
}
