//! Requests that wait in a lane: for their receipt, for the connection, or for an older command to
//! the same meter. This is the one place where a command is written.

use std::time::{Duration, Instant};

use amphikey::evidence::{Entry, Outcome};
use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, Ticket};
use amphikey_model::hashing::FastSet;
use amphikey_model::policy::Signing;
use amphikey_model::reason::Reason;
use c1222::{ApTitle, ResponseCode};

use super::fault::Fault;
use super::lanes::{Delivery, Lane};
use super::{Context, Relay};
use crate::gateway::expiry::{Place, Turn, Uptime};
use crate::gateway::io::{ConnectionId, Write};
use crate::gateway::receipts::{Booking, Proof};

/// The most requests that may be waiting or unanswered on one lane.
const MAX_OPEN: usize = 1024;
/// The most bytes that may wait in all lanes together.
const MAX_QUEUED_BYTES: usize = 32 << 20;
/// How long a command waits for older ones. Once it is written, they never are.
const ORDER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Queued {
    pub apdu: Vec<u8>,
    pub ticket: Ticket,
    pub mode: Mode,
    /// `None` if it wants no answer.
    pub delivery: Option<Delivery>,
    pub is_read: bool,
    pub since: Instant,
    /// When it came, or its receipt did.
    pub ready_at: Instant,
    /// In Authenticated Mode, we sign what becomes of it.
    pub booking: Option<(Booking, Signing)>,
    pub awaits_proof: bool,
    pub command: Option<Command>,
    pub part: Option<Part>,
}

/// A segment from a device, which is written only with all the others of its APDU.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub serial: u64,
    /// They have all come, and their APDU has been checked.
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

/// What became of the request at the front of a lane.
enum Step {
    Wait,
    Written,
    Failed(Fault),
}

impl Relay {
    /// Writes the request, or lets it wait. After an error it has not been disposed of.
    pub(super) fn enqueue(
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
                .map_err(|trouble| Fault::busy(format!("{}: {trouble}", lane.address)))?;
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
        self.advance(id, cx);
        Ok(())
    }

    /// Takes a verified receipt, and writes what has waited for it.
    pub fn handle_proof(&mut self, proof: &Proof, cx: &mut Context<'_>) {
        let signed: FastSet<&Entry> = proof.entries.iter().collect();
        let is_covered = |request: &Queued| {
            let booking = request.booking.filter(|_| request.awaits_proof);
            booking.is_some_and(|(it, _)| it.session == proof.session && signed.contains(&it.entry))
        };
        let mut released = Vec::new();
        for id in self.queueing.clone() {
            let Some(lane) = self
                .lanes
                .get_mut(id)
                .filter(|lane| lane.peer == proof.peer)
            else {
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
        released.into_iter().for_each(|id| self.advance(id, cx));
    }

    pub(super) fn advance_all(&mut self, cx: &mut Context<'_>) {
        for id in self.queueing.clone() {
            self.advance(id, cx);
        }
    }

    /// Writes what may go on this lane, and then on the meter's others, which may have waited for it.
    pub(super) fn advance(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        let Some(meter) = self.lanes.get(id).map(|lane| lane.meter.clone()) else {
            self.queueing.remove(&id);
            return;
        };
        let mut has_moved = self.drain(id, cx);
        while std::mem::take(&mut has_moved) {
            let waiting = self.lanes.of_meter(&meter);
            let mut waiting: Vec<_> = waiting
                .filter_map(|(id, lane)| Some((lane.queue.front()?.command?.place, id)))
                .collect();
            waiting.sort_unstable();
            for (_, id) in waiting {
                has_moved |= self.drain(id, cx);
            }
        }
    }

    /// Returns whether a request has left the queue.
    fn drain(&mut self, id: ConnectionId, cx: &mut Context<'_>) -> bool {
        let mut has_moved = false;
        loop {
            let failure = match self.try_front(id, cx) {
                Step::Wait => break,
                Step::Written => None,
                Step::Failed(fault) => Some(fault),
            };
            let Some(lane) = self.lanes.get_mut(id) else {
                break;
            };
            let Some(request) = lane.queue.pop_front() else {
                break;
            };
            has_moved = true;
            self.queued_bytes -= request.apdu.len();
            if let Some(place) = request.command.and_then(|command| command.place) {
                self.order.leave(&lane.meter, place, failure.is_none());
            }
            match failure {
                Some(fault) => cx.give_up(lane, &request, Some(&fault)),
                None => cx.confirm(lane, request),
            }
        }
        if self.lanes.get(id).is_none_or(|lane| lane.queue.is_empty()) {
            self.queueing.remove(&id);
            if self.lanes.get(id).is_some_and(|lane| lane.is_retired) {
                self.retire_lane(id, cx);
            }
        }
        has_moved
    }

    fn try_front(&self, id: ConnectionId, cx: &mut Context<'_>) -> Step {
        let front = self.lanes.get(id);
        let Some((lane, request)) = front.and_then(|lane| Some((lane, lane.queue.front()?))) else {
            return Step::Wait;
        };
        match self.check_timing(&lane.meter, request, cx) {
            Err(fault) => return Step::Failed(fault),
            Ok(is_turn) if !is_turn || request.awaits_proof => return Step::Wait,
            Ok(_) => {}
        }
        let is_unproved = |part: Part| {
            let mut queue = lane.queue.iter();
            request.booking.is_some()
                && queue.any(|it| it.awaits_proof && it.is_part_of(part.serial))
        };
        if request
            .part
            .is_some_and(|part| !part.is_whole || is_unproved(part))
        {
            return Step::Wait;
        }
        let deadline = request.command.map(|command| command.deadline);
        match cx.sockets.write_now(id, &request.apdu, deadline) {
            Write::Done => Step::Written,
            Write::NotYet => Step::Wait,
            Write::TooLate => Step::Failed(expired()),
        }
    }

    /// Whether it is the request's turn, unless that can never come.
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
        match command.place.map(|place| self.order.turn(meter, place)) {
            Some(Turn::Overtaken) => {
                let cause = "a newer command has reached the meter, so this one was not delivered";
                Err(Fault::new(ResponseCode::NETT, cause).because(Reason::Superseded))
            }
            Some(Turn::Behind) => Ok(cx.now - request.ready_at >= ORDER_TIMEOUT),
            Some(Turn::Next) | None => Ok(true),
        }
    }

    /// Takes requests out of a lane unwritten. With a `fault`, their sender is told.
    pub(super) fn fail_queued(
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
    /// Whether it matters when, and whether, it is written.
    fn is_guarded(&self) -> bool {
        self.booking.is_some() || self.command.is_some() || self.part.is_some()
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
                .retain(|earlier| earlier.ticket != delivery.ticket);
            self.open.push_back(Delivery { spare, ..delivery });
        }
    }
}

impl Context<'_> {
    fn confirm(&mut self, lane: &mut Lane, request: Queued) {
        self.dispose(&lane.peer, request.booking, Outcome::Delivered);
        if request
            .command
            .is_some_and(|command| command.needs_confirmation)
        {
            let word = Envelope::Delivered {
                ticket: request.ticket,
            };
            // If this is not sent, the hub reports that delivery is unknown.
            let _ = self.wan.send(self.now, &lane.peer, request.mode, &word);
        }
        let spare = lane.spare_of(&request);
        lane.note_written(request.delivery, spare, self.now - request.since);
    }

    fn give_up(&mut self, lane: &Lane, request: &Queued, fault: Option<&Fault>) {
        let outcome = fault.map_or(Outcome::Refused, Fault::outcome);
        self.dispose(&lane.peer, request.booking, outcome);
        if outcome == Outcome::Expired {
            self.doubt_clock(&lane.peer);
        }
        match fault {
            Some(fault) if request.delivery.is_some() || request.mode == Mode::Authenticated => {
                self.fail_delivery(lane, request.mode, request.ticket, fault)
            }
            Some(fault) => self.log_failure(lane, fault),
            None => {}
        }
    }

    fn doubt_clock(&mut self, peer: &Fingerprint) {
        if let Some(profile) = self.wan.profile_mut(peer) {
            profile.doubt_clock();
        }
    }

    /// Its sender may have given up on a command that sat through a stall, and sent another.
    pub(super) fn check_stall(&self, arrived: Uptime) -> Result<(), Fault> {
        match self.stalls.has_stalled_since(arrived) {
            true => {
                let cause = "the command waited while this node was stalled, and was not delivered";
                Err(Fault::new(ResponseCode::NETT, cause).because(Reason::Expired))
            }
            false => Ok(()),
        }
    }
}

fn expired() -> Fault {
    let cause = "the command was not delivered within command_expiry_seconds, and never will be";
    Fault::new(ResponseCode::NETT, cause).because(Reason::Expired)
}
