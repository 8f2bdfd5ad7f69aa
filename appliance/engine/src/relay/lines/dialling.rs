//! Opens and ends lines, and decides what becomes of the requests on one that is lost.

use std::time::Instant;

use amphikey_model::endpoint::{Endpoint, Host, Scheme};
use amphikey_model::policy::Direction;
use amphikey_model::status::Reason;
use c1222::ApTitle;

use super::destination::{Carried, Destination, DestinationId, Line};
use super::obstacles::{BRIEF, CLOSE_WAIT, SETTLE};
use super::placing::MAX_LINES;
use super::timeouts::ABANDONED;
use crate::relay::connections::Origin;
use crate::relay::fault::Fault;
use crate::relay::lan::{Break, Closing};
use crate::relay::lanes::{Delivery, LaneId};
use crate::relay::queue::Queued;
use crate::relay::{Context, Relay};
use crate::sockets::ConnectionId;

/// Why a line ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It never opened, or its datagrams bounce.
    Unreachable,
    /// The peer has closed or reset it.
    ByPeer,
    /// The peer has sent what we cannot take, or has stopped reading.
    Faulty,
    /// We have no more use for it.
    ByUs,
}

impl Relay {
    /// Dials the destination, unless it has just turned us away.
    pub fn dial_line(
        &mut self,
        to: DestinationId,
        is_on_trial: bool,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let is_due = |it: &&Destination| it.dial_after.is_none_or(|at| cx.now >= at);
        let Some(destination) = self.destinations.get(to).filter(is_due) else {
            return Ok(());
        };
        let (address, others) = (destination.address.clone(), destination.dialled().count());
        let is_doubtful = match others {
            0 => {
                let may_lag = destination.habits.frees_slot_slowly != Some(false);
                (may_lag && destination.slot_may_be_taken(cx.now))
                    || destination.inbound().is_some()
            }
            // The second shows whether one connection pushes another out.
            _ => others == 1,
        };
        let id = match self.dial(&address, cx) {
            Err(_) if others > 0 => {
                if let Some(destination) = self.destinations.get_mut(to) {
                    destination.habits.note_slots(others, cx.now);
                }
                return Ok(());
            }
            dialled => dialled?,
        };
        let line = Line {
            is_doubtful,
            is_on_trial,
            ..Line::new(id, cx.now)
        };
        self.add_line(to, line);
        Ok(())
    }

    fn add_line(&mut self, to: DestinationId, line: Line) {
        self.destinations.by_line.insert(line.id, to);
        if let Some(destination) = self.destinations.get_mut(to) {
            destination.lines.push(line);
        }
    }

    pub fn open_line(&mut self, id: ConnectionId, now: Instant) -> Option<()> {
        let line = self.destinations.line_mut(id)?;
        (line.is_open, line.since) = (true, now);
        let to = *self.destinations.by_line.get(&id)?;
        if !self.destinations.get(to)?.is_udp() {
            self.destinations.unreachable.remove(&to);
        }
        self.wake(to, None);
        Some(())
    }

    /// Keeps a connection on which a meter has spoken, or the head-end has answered, for when its
    /// address cannot be dialled. Requests hold passwords, so it must come from that very host,
    /// and it serves only the first address that it speaks for.
    pub fn offer_line(
        &mut self,
        id: ConnectionId,
        meter: &ApTitle,
        cx: &Context<'_>,
    ) -> Option<()> {
        let (scheme, from) = match self.connections.all.get(&id)?.origin {
            _ if self.destinations.by_line.contains_key(&id) => return None,
            Origin::Tcp { from, .. } => (Scheme::Tcp, from),
            Origin::Udp { ends, .. } => (Scheme::Udp, ends.from),
            _ => return None,
        };
        let host = Host::Ip(from.ip().to_canonical());
        let is_its_own = |it: &Endpoint| it.scheme == scheme && it.host() == Ok(&host);
        let address = self.address_for(meter, cx).filter(is_its_own)?;
        let is_head_end = cx.entering == Direction::ToMeter;
        let to = self.destinations.activate(&address, is_head_end, cx.now);

        let lines = &mut self.destinations.get_mut(to)?.lines;
        let unused = lines.extract_if(.., |it| it.is_inbound && it.carried == Carried::None);
        let unused = Vec::from_iter(unused.map(|it| it.id));
        let has_room = lines.len() < MAX_LINES;
        for id in unused {
            self.destinations.by_line.remove(&id);
        }
        let line = Line {
            is_inbound: true,
            is_open: true,
            is_doubtful: true,
            ..Line::new(id, cx.now)
        };
        has_room.then(|| self.add_line(to, line))
    }

    /// Ends a line and its connection.
    pub fn close_line(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        how: Closing,
        cx: &mut Context<'_>,
    ) {
        self.end_kept_line(id, Break::by_us(how), cx);
        self.end_line(id, fault, Ending::ByUs, cx);
        self.close(id, how, cx);
    }

    /// Takes a connection out of its destination's lines, if it is one. Cleartext reads that were
    /// open on it are repeated, and no other request ever is. What is unwritten waits for the next
    /// line, unless there will be none.
    pub fn end_line(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        ending: Ending,
        cx: &mut Context<'_>,
    ) -> Option<()> {
        let to = self.destinations.by_line.remove(&id)?;
        let destination = self.destinations.get_mut(to)?;
        let at = destination.lines.iter().position(|it| it.id == id)?;
        let line = destination.lines.remove(at);
        let may_go_on = destination.learn_from_end(&line, ending, cx.now);

        let mut lost = Vec::new();
        for written in destination.written.iter_mut() {
            if written.line.take_if(|line| *line == id).is_some() && written.abandoned.is_none() {
                lost.push((written.number, written.wants_answer));
            }
        }
        // The size of an answer does not say whose it is.
        let is_shared = ending == Ending::Faulty && lost.len() > 1;
        let shared = is_shared.then(|| Fault::of(Reason::ConnectionLost, fault.cause.clone()));
        let may_repeat = (may_go_on && ending != Ending::Faulty) || is_shared;
        for (number, wants_answer) in lost {
            let is_success = !wants_answer && ending == Ending::ByUs;
            if !(may_repeat && self.repeat(to, number, cx).is_some()) {
                let fault = Some(shared.as_ref().unwrap_or(fault)).filter(|_| !is_success);
                self.abandon(to, number, fault, cx);
            }
        }
        // Dial again only if something was written, or this could loop for ever.
        if !may_go_on && (line.carried == Carried::None || ending == Ending::Unreachable) {
            let cause = match ending {
                Ending::ByPeer => "it closed the connection at once",
                _ => &fault.cause,
            };
            if Some(&self.destinations.get(to)?.address) == cx.head_end_address() {
                cx.note_unreachable(cause);
            }
            self.destinations.unreachable.insert(to);
            let fault = Fault::of(Reason::Unreachable, cause);
            for lane in self.destinations.get(to)?.lanes.clone() {
                self.fail_queued(lane, |_| true, Some(&fault), cx);
            }
        }
        self.wake(to, None);
        Some(())
    }

    /// Stops waiting for an answer. With a `fault`, the request's sender is told.
    pub fn abandon(
        &mut self,
        to: DestinationId,
        number: u64,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) -> Option<()> {
        let (id, delivery) = self.take_delivery(to, number, cx.now)?;
        cx.fail_delivery(self.lanes.get(id)?, delivery.exchange, fault?);
        Some(())
    }

    /// Puts an open read back into its lane, unless a command has followed it.
    pub fn repeat(&mut self, to: DestinationId, number: u64, cx: &Context<'_>) -> Option<()> {
        let written = self.destinations.get(to)?.numbered(number)?;
        let (serial, repeats, heading) = (written.serial, written.repeats, written.heading.clone());
        let lane = self.lanes.get(written.lane())?;
        if !written.is_repeatable || lane.last_command > serial {
            return None;
        }
        let (id, mut delivery) = self.take_delivery(to, number, cx.now)?;
        let mut request = Queued::plain(delivery.spare.take()?, delivery.exchange, heading, cx.now);
        (request.serial, request.repeats) = (serial, repeats + 1);
        (request.is_read, request.delivery) = (true, Some(delivery));
        self.put_back(id, request);
        Some(())
    }

    pub fn take_delivery(
        &mut self,
        to: DestinationId,
        number: u64,
        now: Instant,
    ) -> Option<(LaneId, Delivery)> {
        let destination = self.destinations.get_mut(to)?;
        let at = destination.position(number)?;
        let written = &mut destination.written[at];
        let (id, ticket) = written.abandoned.is_none().then_some(written.sender)?;
        // Silence has answered a request that wants only errors.
        written.abandoned = Some(if written.wants_answer {
            now
        } else {
            written.at
        });
        written.depth = 1;
        let lane = self.lanes.get_mut(id)?;
        lane.keep_for(now + ABANDONED);
        let at = (lane.open.iter()).position(|it| it.exchange.ticket == ticket)?;
        Some((id, lane.open.remove(at)?))
    }

    /// For a request that wants to hear only of an error, a plain close is success.
    pub fn abandon_errors_only(&mut self, id: ConnectionId, cx: &mut Context<'_>) -> Option<()> {
        let to = *self.destinations.by_line.get(&id)?;
        let written = self.destinations.get(to)?.written.iter();
        let silent = written.filter(|it| it.is_awaited_on(id) && !it.wants_answer);
        for number in Vec::from_iter(silent.map(|it| it.number)) {
            self.abandon(to, number, None, cx);
        }
        Some(())
    }
}

impl Destination {
    /// Returns whether another line may do better.
    fn learn_from_end(&mut self, line: &Line, ending: Ending, now: Instant) -> bool {
        let (dialled, has_worked) = (self.dialled().count(), line.answers > 0);
        let has_lost = self
            .written
            .iter()
            .any(|it| it.is_awaited_on(line.id) && it.wants_answer);
        let (has_inbound, may_lag) = (self.inbound().is_some(), self.slot_may_be_taken(now));
        let habits = &mut self.habits;
        if let (Ending::ByPeer, 1, Some((at, _))) = (ending, line.answers, line.answered)
            && (now - at < SETTLE || (has_lost && now - at < CLOSE_WAIT))
            && !line.is_inbound
        {
            habits.closes_after_answer = Some(true);
        }
        if line.is_inbound {
            habits.prefers_inbound &= has_worked || has_inbound;
            self.freed_at = (line.carried != Carried::None)
                .then_some(now)
                .or(self.freed_at);
            return true;
        }
        let newest = self.lines.iter_mut().rfind(|it| !it.is_inbound);
        let is_turned_away = !has_worked && ending != Ending::ByUs;
        match newest {
            // It was one too many, or a newer one has pushed it out.
            Some(newest) => {
                let is_pushed_out = ending == Ending::ByPeer && now - newest.since < BRIEF;
                if line.is_on_trial || is_turned_away || is_pushed_out {
                    habits.note_slots(dialled, now);
                }
                newest.is_on_trial &= dialled > 1;
                true
            }
            None if is_turned_away && has_inbound => {
                habits.prefers_inbound = true;
                true
            }
            None if is_turned_away && may_lag && ending != Ending::Faulty => {
                // A refusal costs nothing, but a connection that is accepted and closed may.
                if line.is_open {
                    habits.frees_slot_slowly = Some(true);
                }
                self.dial_after = Some(now + SETTLE / 2);
                self.address.scheme == Scheme::Tcp
            }
            None if is_turned_away && (!line.is_open || now - line.since < BRIEF) => false,
            None => {
                self.freed_at = Some(now);
                ending == Ending::ByUs || (ending != Ending::Unreachable && habits.has_answered())
            }
        }
    }
}
