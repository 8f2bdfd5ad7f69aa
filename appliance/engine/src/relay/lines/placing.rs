//! Finds the line for a lane's first request, or has the lane wait for one.

use std::collections::btree_map::Entry;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;

use super::destination::{Carried, Destination, DestinationId, Line, Rank, Retiring, Written};
use super::heading::Heading;
use super::logons;
use super::obstacles::{BRIEF, Candidate, Obstacle};
use crate::relay::fault::Fault;
use crate::relay::lanes::{LaneId, Parked};
use crate::relay::queue::Queued;
use crate::relay::{Context, Relay};
use crate::sockets::ConnectionId;

/// The most connections to one address: to keep flows apart, and merely to be faster.
pub const MAX_LINES: usize = 128;
const MAX_LINES_FOR_SPEED: usize = 16;
/// How long a device's message that is held keeps that device's later ones waiting.
const ORDER_TIMEOUT: Duration = Duration::from_secs(6);

/// With this much queued on its link, a read waits, so that its answer need not be dropped.
const READ_BACKLOG: usize = 2 << 20;

/// Where a request goes, and the depth that it tests there.
#[derive(Debug, Clone, Copy)]
pub struct Placement {
    pub line: ConnectionId,
    depth: usize,
}

/// What would help a request that no line takes.
enum Remedy {
    None,
    Dial { is_on_trial: bool },
    Replace(ConnectionId, Retiring),
}

impl Relay {
    /// The line for the lane's first request. Without one, the lane is woken when there may be.
    pub fn place(&mut self, id: LaneId, cx: &mut Context<'_>) -> Result<Option<Placement>, Fault> {
        let Some(lane) = self.lanes.get(id) else {
            return Ok(None);
        };
        let (to, now) = (lane.destination, cx.now);
        let Some((destination, request)) = self.destinations.get(to).zip(lane.queue.front()) else {
            return Ok(None);
        };
        // A further segment, or a retry, follows what it belongs to.
        let ticket = request.exchange.ticket;
        if lane.open.iter().any(|it| it.exchange.ticket == ticket)
            && let Some(at) = destination.find(id, ticket)
            && let Some(line) = destination.written[at].line
        {
            return Ok(Some(Placement { line, depth: 1 }));
        }
        let earlier = (lane.peer, 0, 0)..(lane.peer, request.serial, 0);
        if destination.arrivals.range(earlier).next().is_some() {
            return Ok(None);
        }
        let rank = request.rank(id);
        let is_congested = request.is_read && cx.wan.backlog(&lane.peer, cx.sockets) > READ_BACKLOG;
        if is_congested || destination.waiting.first().is_some_and(|it| *it < rank) {
            self.park(id, None, now);
            return Ok(None);
        }

        let last = lane.line.and_then(|line| destination.line(line));
        let is_bound =
            |line: &&Line| !lane.open.is_empty() || line.logons.is_held_by(id, &request.heading);
        let (bound, lane) = (last.filter(is_bound), id);
        let candidate = Candidate { lane, request, now };
        let (obstacle, remedy) = match self.choose(destination, (last, bound), candidate) {
            Ok(placement) => return Ok(Some(placement)),
            Err(it) => it,
        };
        self.apply(remedy, to, cx)?;
        self.park(id, Some(obstacle), now);
        Ok(None)
    }

    /// `last` is the line that the lane has used, and `bound` the same if it must stay there.
    fn choose(
        &self,
        destination: &Destination,
        (last, bound): (Option<&Line>, Option<&Line>),
        it: Candidate<'_>,
    ) -> Result<Placement, (Obstacle, Remedy)> {
        let is_last = |line: &&Line| last.is_some_and(|last| last.id == line.id);
        let free = || destination.lines_in_use().filter(|_| bound.is_none());
        let others = free().filter(|line| !is_last(line));
        let lines = bound.or_else(|| free().find(is_last)).into_iter();

        let is_in_turn = destination.habits.serves_in_turn() && bound.is_none();
        let (mut best, mut blocked) = (None::<Placement>, None);
        for line in lines.chain(others) {
            match destination.admit(line, it, &self.lanes) {
                Ok(depth) if depth == 1 || !is_in_turn => {
                    let line = line.id;
                    return Ok(Placement { line, depth });
                }
                Ok(depth) if best.is_none_or(|best| depth < best.depth) => {
                    let line = line.id;
                    best = Some(Placement { line, depth });
                }
                Ok(_) => {}
                Err(Obstacle::Full(Some(at))) if line.is_on_trial && best.is_none() => {
                    return Err((Obstacle::Echo(at), Remedy::None));
                }
                Err(obstacle) => drop(blocked.get_or_insert((line, obstacle))),
            }
        }
        let may_try = |most| bound.is_none() && destination.may_try_line(most, it);
        let trial = Remedy::Dial { is_on_trial: true };
        match (best, blocked) {
            (Some(_), _) if may_try(MAX_LINES_FOR_SPEED) => Err((Obstacle::Full(None), trial)),
            (Some(best), _) => Ok(best),
            (None, None) => Err((Obstacle::Full(None), Remedy::Dial { is_on_trial: false })),
            (None, Some((line, obstacle))) => {
                let has_waited = it.now - it.request.since >= BRIEF;
                let is_worth_trying = match obstacle {
                    Obstacle::Full(None) if has_waited && line.is_open => {
                        destination.habits.depth_limit(it.now) == 1 && may_try(MAX_LINES_FOR_SPEED)
                    }
                    Obstacle::Full(_) => false,
                    _ => (has_waited || destination.dialled().count() > 1) && may_try(MAX_LINES),
                };
                match is_worth_trying {
                    true => Err((obstacle, trial)),
                    false => Err((obstacle, self.remedy(destination, line, obstacle, it))),
                }
            }
        }
    }

    /// What helps on a peer that may have only one slot.
    fn remedy(&self, to: &Destination, line: &Line, why: Obstacle, it: Candidate<'_>) -> Remedy {
        let (habits, now) = (&to.habits, it.now);
        let (is_due, is_forced) = match why {
            Obstacle::Full(_) | Obstacle::Echo(_) | Obstacle::Clash { is_old: false, .. } => {
                return Remedy::None;
            }
            Obstacle::Clash { is_abandoned, .. } => (is_abandoned, false),
            Obstacle::Session { may_end } => (may_end, true),
        };
        // These take any number of connections, so the old one can stay.
        let is_roomy = to.is_udp() || to.is_head_end;
        let dialled = to.dialled().count();
        if is_roomy && (is_due || !is_forced) && dialled < MAX_LINES {
            let mut lines = to.lines.iter();
            if lines.all(|it| it.is_open && it.carried != Carried::None)
                && habits.may_have_more_slots(dialled, now)
                && !line.is_inbound
            {
                return Remedy::Dial { is_on_trial: false };
            }
        }
        let is_overdue = |it: &Written| it.needs_line() && now - it.at >= habits.patience();
        let mut written = to.written.iter().filter(|it| it.line == Some(line.id));
        let may_replace = is_due
            && !line.is_inbound
            && !to.lines.iter().any(|it| it.is_on_trial)
            && to.replace_after.is_none_or(|at| now >= at)
            && (is_forced || !written.any(is_overdue))
            && !line.logons.are_busy(&self.lanes, now);
        let since = now;
        match may_replace {
            true => Remedy::Replace(line.id, Retiring { since, is_forced }),
            false => Remedy::None,
        }
    }

    fn apply(
        &mut self,
        remedy: Remedy,
        to: DestinationId,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        match remedy {
            Remedy::None => {}
            Remedy::Dial { is_on_trial } => self.dial_line(to, is_on_trial, cx)?,
            Remedy::Replace(line, retiring) => {
                if let Some(line) = self.destinations.line_mut(line) {
                    line.retiring = Some(retiring);
                }
            }
        }
        Ok(())
    }

    /// Has the lane wait: for room or, behind an obstacle of its own, aside from the others.
    pub fn park(&mut self, id: LaneId, obstacle: Option<Obstacle>, now: Instant) -> Option<()> {
        let lane = self.lanes.get_mut(id)?;
        let destination = self.destinations.get_mut(lane.destination)?;
        let request = lane.queue.front_mut()?;
        let (rank, mut claim) = (request.rank(id), None);
        if let Some(Obstacle::Full(Some(at)) | Obstacle::Echo(at)) = obstacle {
            self.wakeups.insert((at, id));
        }
        let Some(obstacle) = obstacle.filter(|it| !matches!(it, Obstacle::Full(_))) else {
            destination.waiting.insert(rank);
            lane.parked = Some(Parked::Waiting(rank));
            return Some(());
        };
        let is_passing = match obstacle {
            Obstacle::Echo(at) => at - now <= BRIEF,
            _ => matches!(
                obstacle,
                Obstacle::Clash {
                    is_old: false,
                    is_abandoned: false
                }
            ),
        };
        let key = destination.habits.key_of(&request.heading);
        if is_passing && let Entry::Vacant(entry) = destination.claims.entry(key) {
            entry.insert(id);
            claim = Some(key);
        }
        let held = destination.held.entry(lane.meter.clone()).or_default();
        held.insert(rank);
        let is_for_session = matches!(obstacle, Obstacle::Session { .. });
        lane.parked = Some(Parked::Held {
            rank,
            claim,
            is_for_session,
        });
        if now - *request.held_since.get_or_insert(now) >= ORDER_TIMEOUT {
            let next = destination.note_departure(lane.peer, request.serial, id);
            self.writes.wake(next);
        }
        Some(())
    }

    /// Ends the lane's wait, and wakes the lane that is then first.
    pub fn unpark(&mut self, id: LaneId) -> Option<()> {
        let lane = self.lanes.get_mut(id)?;
        let parked = lane.parked.take()?;
        let destination = self.destinations.get_mut(lane.destination)?;
        match parked {
            Parked::Waiting(rank) => {
                let was_first = destination.waiting.first() == Some(&rank);
                destination.waiting.remove(&rank);
                let next = destination.waiting.first().filter(|_| was_first);
                self.writes.wake(next.map(|(.., id)| *id));
            }
            Parked::Held { rank, claim, .. } => {
                claim.and_then(|key| destination.claims.remove(&key));
                let held = destination.held.get_mut(&lane.meter)?;
                held.remove(&rank);
                if held.is_empty() {
                    destination.held.remove(&lane.meter);
                }
            }
        }
        Some(())
    }

    /// Wakes the lanes that the end of this request may let through or, without one, all that are held.
    pub fn wake(&mut self, to: DestinationId, ended: Option<&Heading>) {
        let Some(destination) = self.destinations.get(to) else {
            return;
        };
        let lane_of = |(.., id): &Rank| *id;
        match ended.filter(|_| !destination.habits.omits_meter) {
            Some(heading) => {
                let held = destination.held.get(&heading.meter);
                self.writes.wake(held.into_iter().flatten().map(lane_of));
            }
            None => (self.writes).wake(destination.held.values().flatten().map(lane_of)),
        }
        self.writes.wake(destination.waiting.first().map(lane_of));
    }

    /// When a lane is next to be woken.
    pub fn poll_timeout(&self) -> Option<Instant> {
        self.wakeups.first().map(|(at, _)| *at)
    }

    pub fn wake_due(&mut self, now: Instant) {
        while self.poll_timeout().is_some_and(|at| at <= now) {
            self.writes.wake(self.wakeups.pop_first().map(|(_, id)| id));
        }
    }

    /// Notes a request that has left its lane for a line.
    pub fn note_written(
        &mut self,
        id: LaneId,
        Placement { line, depth }: Placement,
        request: Queued,
        now: Instant,
    ) -> Option<()> {
        self.connections.touch(line, now);
        let lane = self.lanes.get_mut(id)?;
        let destination = self.destinations.get_mut(lane.destination)?;
        let spare = request.is_repeatable().then_some(request.apdu);
        let (is_udp, heading) = (destination.is_udp(), request.heading);
        let on = destination.line_mut(line)?;
        on.carried = match on.carried {
            Carried::None => Carried::One(id),
            Carried::One(only) if only == id => Carried::One(id),
            _ => Carried::Several,
        };
        let begins_session = on.logons.note(id, &heading, now);
        lane.line = Some(line);
        lane.keep_for(match begins_session || heading.session.is_some() {
            true => now + logons::MEMORY,
            false => now,
        });
        if !request.is_read {
            lane.last_command = request.serial;
        }
        let mut delivery = request.delivery?;
        let ticket = delivery.exchange.ticket;
        destination.has_carried_private |= !delivery.answer.is_kept;
        delivery.expectation.deadline += now - request.since;

        let earlier = lane.open.iter().position(|it| it.exchange.ticket == ticket);
        let earlier = earlier.and_then(|at| {
            lane.open.remove(at);
            destination.written.remove(destination.find(id, ticket)?)
        });
        // A request ahead of it that may have been dropped would be no obstacle to the peer.
        let is_in_doubt = |it: &Written| it.line == Some(line) && it.depth > 1;
        let may_prove = depth == 1
            || destination.habits.depth() > 1
            || !destination.written.iter().any(is_in_doubt);
        self.serial += 1;
        destination.written.push_back(Written {
            number: self.serial,
            sender: (id, ticket),
            heading,
            serial: request.serial,
            repeats: request.repeats,
            line: Some(line),
            at: now,
            deadline: delivery.expectation.deadline,
            wants_answer: delivery.expectation.wants_answer,
            is_repeatable: spare.is_some(),
            begins_session: begins_session || earlier.as_ref().is_some_and(|it| it.begins_session),
            has_copies: earlier.is_some() && (is_udp || request.is_read) && !request.is_segment,
            depth,
            proves: if may_prove { depth } else { 1 },
            abandoned: None,
        });
        delivery.spare = spare;
        lane.open.push_back(delivery);
        Some(())
    }
}

impl Destination {
    /// A further connection may push the first out, or be ignored. So only a read tries one, and
    /// only while nothing is open that could not be repeated.
    fn may_try_line(&self, most: usize, it: Candidate<'_>) -> bool {
        let dialled = self.dialled().count();
        let is_steady = |line: &Line| line.is_open && !line.is_on_trial && line.retiring.is_none();
        it.request.is_repeatable()
            && !self.is_udp()
            && dialled < most
            && self.habits.may_have_more_slots(dialled, it.now)
            && self.habits.closes_after_answer != Some(true)
            && self
                .lines_in_use()
                .all(|it| is_steady(it) && !it.is_inbound)
            && !(self.written.iter()).any(|it| it.abandoned.is_none() && !it.is_repeatable)
    }

    /// A device's message has left its lane. Returns the lane of that device's next.
    pub fn note_departure(
        &mut self,
        peer: Fingerprint,
        serial: u64,
        lane: LaneId,
    ) -> Option<LaneId> {
        self.arrivals.take(&(peer, serial, lane))?;
        let (owner, _, next) = self.arrivals.range((peer, 0, 0)..).next()?;
        (*owner == peer).then_some(*next)
    }
}
