//! Requests that wait in a lane: for their receipt, for a line, or for an older command to
//! the same meter. This is the one place where a command is written.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::evidence::{Entry, Outcome};
use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Envelope;
use amphikey_model::policy::Direction;
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode};

use super::broadcast::handouts::HandoutId;
use super::context::MaybeLogged;
use super::fault::Fault;
use super::lanes::{Delivery, Lane, LaneId, Parked};
use super::lines::destination::Rank;
use super::lines::heading::Heading;
use super::lines::placing::Placement;
use super::outbox::head_end_watch::ACK_TIMEOUT;
use super::{Context, Exchange, Relay};
use crate::expiry::{Place, Turn};
use crate::hashing::FastMap;
use crate::receipts::Proof;
use crate::sockets::{Write, WriteOutcome};
use crate::time::Uptime;
use crate::wan::Wan;

/// The most requests that may be waiting or unanswered on one lane.
const MAX_OPEN: usize = 1024;
/// The most bytes that may wait in all lanes together. On a hub, one device may use a quarter.
const MAX_QUEUED_BYTES: usize = 64 << 20;
/// The memory overhead that is charged for each request.
const ENTRY_BYTES: usize = 512;
/// How often a read is repeated at most.
const MAX_REPEATS: u8 = 3;
/// How often the lanes that wait for room are checked for expired requests.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(1);
/// How long a command waits for older ones. Once it is written, they are superseded.
const ORDER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Queued {
    pub apdu: Vec<u8>,
    pub exchange: Exchange,
    /// `None` if it wants no answer.
    pub delivery: Option<Delivery>,
    pub heading: Heading,
    /// Rises with each arrival.
    pub serial: u64,
    pub is_read: bool,
    pub is_segment: bool,
    /// How often it has been written before.
    pub repeats: u8,
    pub since: Instant,
    /// When it first had to wait for another flow.
    pub held_since: Option<Instant>,
    /// When it arrived, or when its receipt did.
    pub ready_at: Instant,
    /// In Authenticated Mode, we sign its outcome.
    pub logged: MaybeLogged,
    pub awaits_proof: bool,
    pub command: Option<Command>,
    pub part: Option<Part>,
    /// It is a copy of a broadcast, or a segment of that.
    pub handout: Option<HandoutId>,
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
    lanes: VecDeque<LaneId>,
    /// Meters for which a request has left its lane. Commands on their other lanes may follow.
    meters: BTreeSet<ApTitle>,
    /// The driver has yet to report on the first of `lanes`, which is written there.
    awaited: Option<Placement>,
    checked_at: Option<Instant>,
    /// The bytes that wait in lanes: in all, and of each peer.
    bytes: usize,
    bytes_of: FastMap<Fingerprint, usize>,
}

impl Writes {
    pub fn wake(&mut self, lanes: impl IntoIterator<Item = LaneId>) {
        self.lanes.extend(lanes);
    }

    /// Commands to these meters may have waited for one that has now left.
    pub fn wake_meters<'a>(&mut self, meters: impl IntoIterator<Item = &'a ApTitle>) {
        self.meters.extend(meters.into_iter().cloned());
    }

    fn charge(&mut self, request: &Queued) {
        let bytes = request.apdu.len() + ENTRY_BYTES;
        self.bytes += bytes;
        *self.bytes_of.entry(request.exchange.peer).or_default() += bytes;
    }

    fn refund(&mut self, request: &Queued) {
        let (bytes, peer) = (request.apdu.len() + ENTRY_BYTES, &request.exchange.peer);
        self.bytes -= bytes;
        match self.bytes_of.get_mut(peer) {
            Some(left) if *left > bytes => *left -= bytes,
            _ => drop(self.bytes_of.remove(peer)),
        }
    }
}

impl Relay {
    /// Sends or queues the request. After an error, the caller must record its outcome.
    pub fn enqueue(
        &mut self,
        id: LaneId,
        mut request: Queued,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        if self.is_needless_retry(id, &request, cx.now) == Some(true) {
            let cause = "its first copy waits for its turn, and will be answered";
            return Err(Fault::of(Reason::Duplicate, cause));
        }
        let Some(lane) = self.lanes.get_mut(id) else {
            return Err(Fault::busy("its connection has just closed"));
        };
        // Segments that wait for the rest have a limit of their own.
        let queued = request.part.map_or(lane.queue.len(), |_| 0);
        if lane.open.len() + queued >= MAX_OPEN {
            let cause = format!("{MAX_OPEN} requests to {} are unanswered", lane.address);
            return Err(Fault::busy(cause));
        }
        let share = self.writes.bytes_of.get(&lane.peer);
        let is_over_share = share.is_some_and(|bytes| *bytes > MAX_QUEUED_BYTES / 4);
        let is_hub = cx.entering == Direction::ToMeter;
        if self.writes.bytes > MAX_QUEUED_BYTES || (is_hub && is_over_share) {
            return Err(Fault::busy("too many requests wait to be written"));
        }
        self.serial += 1;
        request.serial = self.serial;
        let (to, peer, serial) = (lane.destination, lane.peer, self.serial);
        let is_part = request.part.is_some();
        let may_go_now =
            lane.queue.is_empty() && !request.is_guarded() && !cx.is_kept(request.exchange);
        // A command's line opens while its receipt is on the way.
        let destination = self.destinations.get(to);
        if destination.is_some_and(|it| it.lines_in_use().next().is_none()) {
            self.dial_line(to, false, cx)?;
        }
        let Some(lane) = self.lanes.get_mut(id) else {
            return Ok(());
        };
        if let Some(command) = request
            .command
            .as_mut()
            .filter(|_| request.handout.is_none())
        {
            command.place = Some(self.order.enter(&lane.meter, command.sent));
        }
        lane.queue.push_back(request);
        if may_go_now && self.send_now(id, cx).is_some() {
            return Ok(());
        }
        if let Some(request) = self.lanes.get(id).and_then(|lane| lane.queue.back()) {
            self.writes.charge(request);
        }
        if let Some(head_end) = self.destinations.get_mut(to).filter(|_| is_hub && !is_part) {
            head_end.arrivals.insert((peer, serial, id));
        }
        self.queueing.insert(id);
        self.advance(id);
        Ok(())
    }

    /// Whether this is a UDP client's retry of a read that is merely queued, here or in a peer on TCP.
    /// Passed on, such retries would slow the peer down until it answered nothing else.
    fn is_needless_retry(&self, id: LaneId, request: &Queued, now: Instant) -> Option<bool> {
        let (lane, ticket) = (self.lanes.get(id)?, request.exchange.ticket);
        let is_first = |it: &Queued| it.exchange.ticket == ticket;
        if !request.is_read || request.is_segment {
            return None;
        } else if lane.queue.iter().any(is_first) {
            return Some(true);
        }
        lane.open.iter().find(|it| it.exchange.ticket == ticket)?;
        let destination = self.destinations.get(lane.destination)?;
        let first = &destination.written[destination.find(id, ticket)?];
        let (at, newest) = destination.line(first.line?)?.answered?;
        let is_working = at > first.at && now - at < destination.habits.patience();
        Some(!destination.is_udp() && is_working && newest < first.number)
    }

    /// The short way, for a lane's only request if that needs no check when it is written.
    fn send_now(&mut self, id: LaneId, cx: &mut Context<'_>) -> Option<()> {
        let placement = self.place(id, cx).ok()??;
        let lane = self.lanes.get_mut(id)?;
        let apdu = lane.queue.front()?.apdu.clone();
        cx.sockets.send(placement.line, apdu).ok()?;
        let request = lane.queue.pop_front()?;
        self.note_written(id, placement, request, cx.now);
        Some(())
    }

    /// Returns a read to its place in its lane.
    pub fn put_back(&mut self, id: LaneId, request: Queued) {
        if let Some(lane) = self.lanes.get_mut(id) {
            self.writes.charge(&request);
            let at = lane.queue.partition_point(|it| it.serial < request.serial);
            lane.queue.insert(at, request);
            self.queueing.insert(id);
            self.advance(id);
        }
    }

    /// Takes a verified receipt, and writes what has waited for it.
    pub fn handle_proof(&mut self, proof: &Proof, cx: &mut Context<'_>) {
        self.prove_fanouts(proof, cx);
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

    pub fn advance_all(&mut self, now: Instant) {
        let checked_at = &mut self.writes.checked_at;
        let is_due = checked_at.is_none_or(|at| now - at >= EXPIRY_INTERVAL);
        *checked_at = is_due.then_some(now).or(*checked_at);
        let is_parked = |id: &LaneId| self.lanes.get(*id).is_some_and(|it| it.parked.is_some());
        let lanes = self.queueing.iter().filter(|id| is_due || !is_parked(id));
        self.writes.lanes.extend(lanes);
    }

    /// Has [`poll_write`](Self::poll_write) look at this lane.
    pub fn advance(&mut self, id: LaneId) {
        self.writes.lanes.push_back(id);
    }

    pub fn may_write(&self) -> bool {
        let writes = &self.writes;
        let is_idle = writes.lanes.is_empty() && writes.meters.is_empty() && !self.handouts.is_due;
        !(writes.awaited.is_some() || is_idle)
    }

    /// The next request that may be written now. It fails those that never can be.
    pub fn poll_write(&mut self, cx: &mut Context<'_>) -> Option<Write> {
        loop {
            self.advance_handouts(cx);
            let id = self.next_lane()?;
            self.unpark(id);
            let placed = match self.check_first(id, cx) {
                Ok(true) if self.awaits_head_end(id, cx) => Ok(None),
                Ok(true) => self.place(id, cx),
                unready => unready.map(|_| None),
            };
            match placed {
                Ok(None) => self.leave_lane(id, cx),
                Err(fault) => self.pop_first(id, Err(fault), cx),
                Ok(Some(placement)) => {
                    let request = self.lanes.get(id)?.queue.front()?;
                    let is_kept = cx.is_kept(request.exchange);
                    let kept_until = is_kept.then(|| cx.time.uptime + ACK_TIMEOUT);
                    self.writes.awaited = Some(placement);
                    return Some(Write {
                        connection: placement.line,
                        apdu: request.apdu.clone(),
                        deadline: request
                            .command
                            .map(|command| command.deadline)
                            .or(kept_until),
                    });
                }
            }
        }
    }

    pub fn handle_write_outcome(&mut self, outcome: WriteOutcome, cx: &mut Context<'_>) {
        let awaited = self.writes.awaited.take();
        let Some((&id, placement)) = self.writes.lanes.front().zip(awaited) else {
            return;
        };
        match outcome {
            WriteOutcome::Done { queued } => {
                cx.sockets.note_queued(placement.line, queued);
                self.pop_first(id, Ok(placement), cx);
            }
            WriteOutcome::NotYet => {
                self.park(id, None, cx.now);
                self.leave_lane(id, cx);
            }
            WriteOutcome::TooLate => self.pop_first(id, Err(expired()), cx),
        }
    }

    fn next_lane(&mut self) -> Option<LaneId> {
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
    fn pop_first(&mut self, id: LaneId, outcome: Result<Placement, Fault>, cx: &mut Context<'_>) {
        let Some(request) = self.lanes.get_mut(id).and_then(|it| it.queue.pop_front()) else {
            return;
        };
        (self.handouts).note_left(&request, outcome.as_ref().map(|it| it.line).map_err(Some));
        self.note_left(id, &request, outcome.is_ok());
        match (outcome, self.lanes.get(id)) {
            (Err(fault), Some(lane)) => cx.give_up(lane, &request, Some(&fault)),
            (Err(_), None) => {}
            (Ok(placement), _) => {
                cx.confirm(&request);
                self.note_kept_written(&request, placement.line, cx);
                self.note_written(id, placement, request, cx.now);
            }
        }
    }

    /// Lets what has waited behind a request follow it.
    fn note_left(&mut self, id: LaneId, request: &Queued, is_written: bool) -> Option<()> {
        self.writes.refund(request);
        let lane = self.lanes.get(id)?;
        if let Some(place) = request.command.and_then(|command| command.place) {
            self.order.leave(&lane.meter, place, is_written);
            self.writes.meters.insert(lane.meter.clone());
        }
        let destination = self.destinations.get_mut(lane.destination)?;
        (self.writes).wake(destination.note_departure(lane.peer, request.serial, id));
        Some(())
    }

    /// Nothing more can be written on this lane for now.
    fn leave_lane(&mut self, id: LaneId, cx: &mut Context<'_>) {
        self.writes.lanes.pop_front();
        if self.lanes.get(id).is_none_or(|lane| lane.queue.is_empty()) {
            self.queueing.remove(&id);
            if self.lanes.get(id).is_some_and(|lane| lane.is_retired) {
                self.retire_lane(id, cx);
            }
        }
    }

    /// Whether a lane's first request needs nothing but a line.
    fn check_first(&self, id: LaneId, cx: &Context<'_>) -> Result<bool, Fault> {
        let lane = self.lanes.get(id);
        let Some((lane, request)) = lane.and_then(|lane| Some((lane, lane.queue.front()?))) else {
            return Ok(false);
        };
        let is_unproved = |part: Part| {
            let mut queue = lane.queue.iter();
            request.logged.is_some()
                && queue.any(|it| it.awaits_proof && it.is_part_of(part.serial))
        };
        Ok(self.check_timing(&lane.meter, request, cx)?
            && !request.awaits_proof
            && (!cx.is_kept(request.exchange) || cx.passing.is_next(request.exchange))
            && request
                .part
                .is_none_or(|part| part.is_whole && !is_unproved(part)))
    }

    /// Whether the request may go now. It fails if it has expired or been superseded.
    fn check_timing(
        &self,
        meter: &ApTitle,
        request: &Queued,
        cx: &Context<'_>,
    ) -> Result<bool, Fault> {
        let Some(command) = request.command else {
            let cause = "it waited too long behind other requests, and was not delivered";
            return match cx.now - request.since < cx.config.limits.answer_timeout() {
                true => Ok(true),
                false => Err(Fault::of(Reason::Expired, cause)),
            };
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
        let turn = match request.handout {
            Some(handout) => self.turn_of_handout(handout),
            None => command.place.map(|place| self.order.turn(meter, place)),
        };
        match turn {
            Some(Turn::Overtaken) => {
                let cause = "a newer command has reached the meter, so this one was not delivered";
                Err(Fault::of(Reason::Superseded, cause))
            }
            Some(Turn::Behind) => Ok(cx.now - request.ready_at >= ORDER_TIMEOUT
                && !self.is_older_command_ready(meter, command)),
            Some(Turn::Next) | None => Ok(true),
        }
    }

    /// Whether an older command merely waits for its turn on a line, so that overtaking it would
    /// fail it for nothing.
    fn is_older_command_ready(&self, meter: &ApTitle, command: Command) -> bool {
        let is_older = |it: &Queued| it.command.is_some_and(|it| it.place < command.place);
        self.lanes.of_meter(meter).any(|(_, lane)| {
            let is_barred = matches!(
                lane.parked,
                Some(Parked::Held {
                    is_for_session: true,
                    ..
                })
            );
            let mut ready = lane.queue.iter().take_while(|it| !it.awaits_proof);
            !is_barred && ready.any(is_older)
        })
    }

    /// Takes requests out of a lane unwritten. With a `fault`, their sender is told.
    pub fn fail_queued(
        &mut self,
        id: LaneId,
        is_chosen: impl Fn(&Queued) -> bool,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) {
        let Some(lane) = self
            .lanes
            .get_mut(id)
            .filter(|it| it.queue.iter().any(&is_chosen))
        else {
            return;
        };
        let (failed, kept): (VecDeque<_>, _) = std::mem::take(&mut lane.queue)
            .into_iter()
            .partition(is_chosen);
        lane.queue = kept;
        self.unpark(id);
        self.advance(id);
        for request in failed {
            self.handouts.note_left(&request, Err(fault));
            self.note_left(id, &request, false);
            if let Some(lane) = self.lanes.get(id) {
                cx.give_up(lane, &request, fault);
            }
        }
    }
}

impl Queued {
    /// One that is no read, wants no answer and needs no check.
    pub fn plain(apdu: Vec<u8>, exchange: Exchange, heading: Heading, now: Instant) -> Self {
        Self {
            apdu,
            exchange,
            delivery: None,
            heading,
            serial: 0,
            is_read: false,
            is_segment: false,
            repeats: 0,
            since: now,
            held_since: None,
            ready_at: now,
            logged: None,
            awaits_proof: false,
            command: None,
            part: None,
            handout: None,
        }
    }

    /// Whether its loss would show, and it could then be written again.
    pub fn is_repeatable(&self) -> bool {
        let wants_answer = |it: &Delivery| it.expectation.wants_answer;
        self.is_read
            && self.repeats < MAX_REPEATS
            && self.delivery.as_ref().is_some_and(wants_answer)
    }

    pub fn rank(&self, lane: LaneId) -> Rank {
        (self.command.is_none(), self.serial, lane)
    }

    /// Whether it needs a check or a recorded outcome at the moment that it is written.
    fn is_guarded(&self) -> bool {
        self.logged.is_some() || self.command.is_some() || self.part.is_some()
    }

    pub fn is_part_of(&self, serial: u64) -> bool {
        self.part.is_some_and(|part| part.serial == serial)
    }
}

impl Context<'_> {
    fn confirm(&mut self, request: &Queued) {
        let Exchange { peer, mode, ticket } = request.exchange;
        self.set_outcome(&peer, request.logged, Outcome::Delivered);
        if request.command.is_some_and(|it| it.needs_confirmation) {
            // If this is not sent, the hub reports that delivery is unknown.
            let delivered = Envelope::Delivered { ticket };
            let _ = self.wan.send(self.now, &peer, mode, &delivered);
        }
    }

    fn give_up(&mut self, lane: &Lane, request: &Queued, fault: Option<&Fault>) {
        let outcome = fault.map_or(Outcome::Refused, Fault::outcome);
        self.set_outcome(&lane.peer, request.logged, outcome);
        if let (Outcome::Expired, Some(profile)) = (outcome, self.wan.profile_mut(&lane.peer)) {
            profile.doubt_clock();
        }
        let is_awaited = request.delivery.is_some() || request.exchange.mode == Mode::Authenticated;
        match fault {
            Some(_) if self.is_kept(request.exchange) && self.passing.is_paused(&lane.peer) => {}
            Some(fault) if self.is_kept(request.exchange) => {
                self.log_failure(lane, fault);
                self.fail_kept(request.exchange, fault, Default::default());
            }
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
