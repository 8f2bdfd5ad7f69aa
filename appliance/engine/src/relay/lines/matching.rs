//! Finds the request that an answer belongs to, and sends the answer back onto its link.

use std::time::{Duration, Instant};

use amphikey_c1222::{Envelope, SendError};
use amphikey_model::policy::{Content, Direction, Inspected};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode};

use super::destination::{Carried, Destination, DestinationId, Echo, Written};
use super::heading::{Heading, SessionStep, are_related};
use super::obstacles::{BRIEF, SETTLE};
use crate::relay::classify::check_reply;
use crate::relay::fault::Fault;
use crate::relay::lanes::{Delivery, LaneId};
use crate::relay::stamping::AnswerProof;
use crate::relay::{Context, Exchange, Relay};
use crate::sockets::ConnectionId;

/// How long a copy of an answer may take to follow it: on TCP, on UDP, and from a peer that is
/// known to send copies.
const ECHO_TCP: Duration = Duration::from_millis(10);
const ECHO_UDP: Duration = SETTLE;
const ECHO_HABIT: Duration = BRIEF;
/// A request that was written this shortly before an answer came may have crossed that.
const CROSSING: Duration = Duration::from_millis(100);

/// What an answer says about its request.
struct Names {
    id: Option<u32>,
    meter: Option<ApTitle>,
    head_end: Option<ApTitle>,
}

enum Match {
    /// By [`Written::number`].
    One(u64),
    /// It could be the answer of several flows.
    Several(Vec<u64>),
    /// It names no open request, but only one lane has ever used its line.
    Guess(u64),
    None,
}

impl Names {
    fn of(answer: &Inspected<'_>, cx: &Context<'_>) -> Self {
        let apdu = &answer.apdu;
        let (meter, head_end) = match cx.entering {
            Direction::FromMeter => (apdu.calling_ap_title, apdu.called_ap_title),
            Direction::ToMeter => (apdu.called_ap_title, apdu.calling_ap_title),
        };
        Self {
            id: apdu.called_invocation_id.map(|id| id.value()),
            meter: meter.map(|title| cx.directory.absolute(title)),
            head_end: head_end.map(|title| cx.directory.absolute(title)),
        }
    }

    fn fit_meter(&self, request: &Heading) -> bool {
        (self.meter.as_ref()).is_none_or(|meter| are_related(meter, &request.meter))
    }

    fn fit_head_end(&self, request: &Heading) -> bool {
        let titles = self.head_end.as_ref().zip(request.head_end.as_ref());
        titles.is_none_or(|(answered, asked)| answered == asked)
    }
}

impl Relay {
    /// Returns whether an APDU from the connection `from` is an answer. `pieces` is the APDU as it
    /// came: whole, or in segments.
    pub fn take_as_answer(
        &mut self,
        from: ConnectionId,
        message: &Inspected<'_>,
        pieces: &[&[u8]],
        cx: &mut Context<'_>,
    ) -> bool {
        if self.take_for_fanout(from, message, cx) {
            return true;
        }
        if message.is_notice() || !message.may_be_answer(cx.entering) {
            return false;
        }
        let (names, is_certain) = (
            Names::of(message, cx),
            message.content == Content::Responses,
        );
        let on_line = self.destinations.by_line.get(&from).copied();
        // Some products answer on a connection of their own.
        let elsewhere = || self.destination_of(names.meter.as_ref()?, cx);
        let to = on_line.or_else(elsewhere);
        let found = to.and_then(|to| {
            let destination = self.destinations.get(to)?;
            Some((
                to,
                self.find_request_of(destination, from, (message, &names), cx),
            ))
        });
        match found {
            Some((to, Match::One(number))) => {
                self.return_answer((to, number, true), from, (message, &names), pieces, cx);
            }
            Some((to, Match::Guess(number))) => {
                self.return_answer((to, number, false), from, (message, &names), pieces, cx);
            }
            Some((to, Match::Several(numbers))) => self.drop_unclear(to, &numbers, &names, cx),
            // Ciphertext that answers nothing is the sender's own message.
            _ if !(is_certain || (names.id.is_some() && self.is_used_line(from))) => return false,
            _ => {
                if let Some(destination) = on_line.and_then(|to| self.destinations.get_mut(to)) {
                    destination.habits.repeats_answers = true;
                }
                // Send no error, or two nodes could exchange errors for ever.
                let sender = self.connections.describe(from);
                let line =
                    format_args!("dropped an answer from {sender}: no request is waiting for it");
                let meter = names.meter.as_ref().filter(|_| on_line.is_some());
                self.log_refusal((from, Reason::Stray), meter, line, cx);
            }
        }
        true
    }

    pub fn is_used_line(&self, id: ConnectionId) -> bool {
        let line = self.destinations.of_line(id).and_then(|it| it.line(id));
        line.is_some_and(|line| line.carried != Carried::None)
    }

    fn destination_of(&self, meter: &ApTitle, cx: &Context<'_>) -> Option<DestinationId> {
        let registered = self
            .address_for(meter, cx)
            .and_then(|it| self.destinations.at(&it));
        registered.or_else(|| Some(self.lanes.of_meter(meter).next()?.1.destination))
    }

    fn find_request_of(
        &self,
        destination: &Destination,
        from: ConnectionId,
        (answer, names): (&Inspected<'_>, &Names),
        cx: &Context<'_>,
    ) -> Match {
        let (habits, line) = (&destination.habits, destination.line(from));
        // Without an id, ciphertext could as well be an alarm.
        let is_doubtful = names.id.is_none() && answer.content != Content::Responses;
        if is_doubtful && habits.has_named_id && !habits.omits_id {
            return Match::None;
        }
        // A late reading must not be signed and stored as the answer to a cleartext command.
        let may_be_reading = destination.has_carried_private && answer.is_encrypted();
        let may_take = |it: &Written| match it.abandoned {
            Some(_) => !is_doubtful || habits.omits_id,
            None if !may_be_reading => true,
            None => (self.delivery_of(it)).is_some_and(|it| it.is_encrypted || !it.answer.is_kept),
        };
        let find = |fits: &dyn Fn(&Written) -> bool| {
            let written = destination.written.iter();
            let named = written.filter(|it| names.id.is_none_or(|id| id == it.heading.id));
            pick(named.filter(|it| fits(it) && may_take(it)))
        };
        let is_here = |it: &Written| it.line == Some(from);
        let fits = |it: &Written| names.fit_meter(&it.heading) && names.fit_head_end(&it.heading);
        let is_alone = line.is_some_and(|line| matches!(line.carried, Carried::One(_)));
        // A relay answers under its own title.
        let is_relay = || {
            let meter = names.meter.as_ref().filter(|_| !is_doubtful);
            meter.is_some_and(|meter| cx.directory.device_of_meter(meter).is_none())
        };
        let fits_loosely = |it: &Written| match destination.is_head_end {
            _ if is_alone && !is_doubtful => true,
            true => names.fit_meter(&it.heading),
            false => names.fit_head_end(&it.heading) && is_relay(),
        };
        let is_named = names.id.is_some() && names.meter.is_some();
        let found = find(&|it| is_here(it) && fits(it))
            .or_else(|| find(&|it| (is_named || (line.is_some() && it.line.is_none())) && fits(it)))
            .or_else(|| find(&|it| is_here(it) && fits_loosely(it)))
            .or_else(|| {
                find(&|it| is_named && destination.is_head_end && names.fit_meter(&it.heading))
            });
        found.unwrap_or_else(|| {
            let open = || {
                destination
                    .written
                    .iter()
                    .filter(|it| it.is_awaited_on(from))
            };
            let is_unsigned = |it| {
                self.delivery_of(it)
                    .is_some_and(|it| it.answer.signing.is_none())
            };
            let may_guess = is_alone
                && !is_doubtful
                && (!destination.has_carried_private || open().all(is_unsigned));
            let guess = open().next().filter(|_| may_guess);
            guess.map_or(Match::None, |it| Match::Guess(it.number))
        })
    }

    fn delivery_of(&self, written: &Written) -> Option<&Delivery> {
        let (lane, ticket) = written.sender;
        let mut open = self.lanes.get(lane)?.open.iter();
        open.find(|it| it.exchange.ticket == ticket)
    }

    /// Nobody gets an answer that could be another's. Reads are repeated, now one at a time.
    fn drop_unclear(
        &mut self,
        to: DestinationId,
        numbers: &[u64],
        names: &Names,
        cx: &mut Context<'_>,
    ) {
        let Some(destination) = self.destinations.get_mut(to) else {
            return;
        };
        let is_news = destination.learn_names(names, true);
        let cause = "an answer could not be told from another request's, so delivery is unknown";
        let fault = Fault::of(Reason::ConnectionLost, cause).at(&destination.address);
        cx.refuse(
            Reason::Stray.into(),
            None,
            format_args!("dropped an answer: {}", fault.cause),
        );
        for number in numbers.iter().filter(|_| is_news) {
            if self.repeat(to, *number, cx).is_none() {
                self.abandon(to, *number, Some(&Fault::of(fault.reason, cause)), cx);
            }
        }
    }

    /// An answer that is not the `last` closes no request.
    fn return_answer(
        &mut self,
        (to, number, last): (DestinationId, u64, bool),
        from: ConnectionId,
        (answer, names): (&Inspected<'_>, &Names),
        pieces: &[&[u8]],
        cx: &mut Context<'_>,
    ) -> Option<()> {
        self.destinations.unreachable.remove(&to);
        let destination = self.destinations.get_mut(to)?;
        let at = destination.position(number)?;
        let written = &destination.written[at];
        let ((id, ticket), is_late) = (written.sender, written.abandoned.is_some());
        let (heading, depth, serial) = (written.heading.clone(), written.depth, written.serial);
        if let Some(line) = written.line.filter(|_| last) {
            cx.passing.head_end.note_answer(line, written.at, ticket);
        }
        let is_busy = code_of(answer) == Some(ResponseCode::BSY) && depth > 1;
        if last {
            destination.learn_names(names, heading.head_end.is_some());
            destination.learn_from_answer(at, is_busy, cx.now);
            let is_repeated = is_busy && self.repeat(to, number, cx).is_some();
            self.destinations
                .get_mut(to)?
                .close_request(at, answer, cx.now);
            self.wake(to, Some(&heading));
            if is_repeated {
                return None;
            }
        }
        if is_late {
            // It may be the first copy's answer, of a read that has been repeated.
            let destination = self.destinations.get(to)?;
            let again = destination
                .find(id, ticket)
                .map(|at| &destination.written[at]);
            let again = again.filter(|it| it.serial == serial).map(|it| it.number);
            if let Some((_, it)) = again.and_then(|it| self.take_delivery(to, it, cx.now)) {
                let way = (it.exchange, it.answer, true);
                let fault = self
                    .carry_answer(id, from, way, (answer, pieces), cx)
                    .err()?;
                cx.fail_delivery(self.lanes.get(id)?, it.exchange, &fault);
                return None;
            }
            let from = &self.destinations.get(to)?.address;
            let line = format_args!("dropped an answer from {from}: no request is waiting for it");
            cx.refuse(Reason::Stray.into(), Some(&heading.meter), line);
            return None;
        }
        if cx.entering == Direction::ToMeter {
            self.offer_line(from, &heading.meter, cx);
        }
        let lane = self.lanes.get_mut(id)?;
        let index = (lane.open.iter()).position(|it| it.exchange.ticket == ticket)?;
        let Delivery {
            exchange,
            answer: proof,
            ..
        } = lane.open[index];
        lane.keep_for(cx.now);
        if last {
            lane.open.remove(index);
        }
        let carried = self.carry_answer(id, from, (exchange, proof, last), (answer, pieces), cx);
        match carried {
            Ok(()) => {}
            Err(fault) if last => cx.fail_delivery(self.lanes.get(id)?, exchange, &fault),
            Err(fault) => self.abandon(to, number, Some(&fault), cx)?,
        }
        Some(())
    }

    fn carry_answer(
        &mut self,
        lane: LaneId,
        from: ConnectionId,
        (exchange, proof, last): (Exchange, AnswerProof, bool),
        (answer, pieces): (&Inspected<'_>, &[&[u8]]),
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        if exchange.is_local() {
            for piece in pieces {
                self.write(exchange.ticket.flow, piece.to_vec(), cx);
            }
            return Ok(());
        }
        if cx.entering == Direction::ToMeter
            && let Some(listener) = self.connections.listener_of(from)
            && let Some(lane) = self.lanes.get(lane)
        {
            check_reply(answer, listener.as_str(), &lane.meter, cx.directory)?;
            cx.observe_reply(answer, listener.as_str(), &lane.meter);
        }
        cx.confirm_passed(&exchange.peer, Some(exchange.ticket));
        let terms = proof
            .signing
            .map(|signing| cx.terms(signing, proof.is_kept));
        let carried = pieces.iter().enumerate().try_for_each(|(at, &apdu)| {
            let (ticket, last) = (exchange.ticket, last && at + 1 == pieces.len());
            cx.carry(exchange, &Envelope::Answer { ticket, last, apdu }, terms)
        });
        carried.map_err(|error| {
            // Not `bsy`: that would invite a retry of a command which has been carried out.
            let code = match error {
                SendError::TooLarge => ResponseCode::RSTL,
                _ => ResponseCode::NETR,
            };
            Fault::new(code, format!("its answer was dropped: {error}"))
        })
    }

    /// Fails the request that a segment or the heading of too large an answer belongs to, if only one lane's fits.
    pub fn fail_oversize(
        &mut self,
        from: ConnectionId,
        segment: &Inspected<'_>,
        fault: &Fault,
        cx: &mut Context<'_>,
    ) -> Option<()> {
        let (to, names) = (
            *self.destinations.by_line.get(&from)?,
            Names::of(segment, cx),
        );
        let destination = self.destinations.get(to)?;
        let needs_id = !segment.apdu.is_segment() && !destination.habits.omits_id;
        let is_named = |it: &Written| !needs_id || names.id == Some(it.heading.id);
        let open = (destination.written.iter()).filter(|it| it.is_awaited_on(from) && is_named(it));
        match pick(
            open.filter(|it| names.fit_meter(&it.heading) && names.fit_head_end(&it.heading)),
        )? {
            Match::One(number) => self.abandon(to, number, Some(fault), cx),
            _ => None,
        }
    }
}

/// The one that an answer goes to, of the requests that it fits.
fn pick<'a>(mut fitting: impl Iterator<Item = &'a Written>) -> Option<Match> {
    let first = fitting.next()?;
    let (mut best, mut numbers, mut is_unclear) = (first, Vec::new(), false);
    for other in fitting {
        let is_same_read = other.heading.plain_read.is_some()
            && other.heading.plain_read == first.heading.plain_read;
        if is_same_read && first.abandoned.is_none() {
            continue;
        }
        numbers.push(other.number);
        let rank = |it: &Written| (it.abandoned.is_some(), !it.wants_answer);
        if other.lane() != first.lane() {
            is_unclear |= !is_same_read;
        } else if rank(other) < rank(best) {
            best = other;
        }
    }
    Some(match is_unclear {
        true => Match::Several([first.number].into_iter().chain(numbers).collect()),
        false => Match::One(best.number),
    })
}

/// The code of a cleartext answer that has one response.
fn code_of(answer: &Inspected<'_>) -> Option<ResponseCode> {
    let epsem = answer.apdu.epsem();
    let mut services = epsem
        .filter(|_| answer.content == Content::Responses)?
        .services();
    let code = services.next()?.ok()?.response_code();
    code.filter(|_| services.next().is_none())
}

impl Destination {
    /// Returns whether the answer leaves out something that all before it had.
    fn learn_names(&mut self, names: &Names, expects_head_end: bool) -> bool {
        let habits = &mut self.habits;
        let before = (habits.omits_id, habits.omits_meter, habits.omits_head_end);
        habits.has_named_id |= names.id.is_some();
        habits.omits_id |= names.id.is_none();
        // A meter that registers may have no title to be answered at.
        habits.omits_meter |= names.meter.is_none() && !(self.is_head_end && names.id.is_some());
        habits.omits_head_end |= names.head_end.is_none() && expects_head_end;
        before != (habits.omits_id, habits.omits_meter, habits.omits_head_end)
    }

    fn learn_from_answer(&mut self, at: usize, is_busy: bool, now: Instant) -> Option<()> {
        let &Written {
            number,
            line,
            at: written_at,
            depth,
            wants_answer,
            proves,
            ..
        } = self.written.get(at)?;
        // Those ahead of it that are still unanswered may have been dropped.
        let (ahead, patience) = (self.written.range(..at).rev(), self.habits.patience());
        let ahead = ahead.take_while(|it| written_at - it.at < patience);
        let doubtful = ahead
            .filter(|it| it.line == line && it.wants_answer)
            .count();
        let proven = proves.saturating_sub(doubtful).max(proves.min(2));
        let line = self.lines.iter_mut().find(|it| Some(it.id) == line)?;
        let habits = &mut self.habits;
        let is_overtaken = line.answered.is_some_and(|(_, newest)| newest > number);
        if is_busy {
            habits.note_too_deep(depth, now);
            return None;
        }
        habits.note_answer(now - written_at, proven);
        if is_overtaken && wants_answer && habits.depth_limit(now) > 1 {
            habits.reorders = true;
            habits.note_depth(2);
        }
        if line.answers == 0 && line.is_doubtful && !line.is_inbound && !line.is_on_trial {
            habits.frees_slot_slowly.get_or_insert(false);
        } else if line.answers > 0 {
            habits.closes_after_answer = Some(false);
        }
        let newest = line
            .answered
            .map_or(number, |(_, newest)| newest.max(number));
        (line.answered, line.is_on_trial) = (Some((now, newest)), false);
        line.answers += 1;
        habits.prefers_inbound &= line.is_inbound;
        let crossing = match habits.depth() {
            1 => CROSSING,
            _ => CROSSING.min(habits.usual_latency() / 4),
        };
        let may_have_crossed = |it: &&mut Written| it.at > written_at && now - it.at < crossing;
        let later = self.written.range_mut(at..).filter(may_have_crossed);
        later.for_each(|it| it.proves = it.proves.max(2) - 1);
        Some(())
    }

    fn close_request(&mut self, at: usize, answer: &Inspected<'_>, now: Instant) -> Option<()> {
        let (habits, is_udp) = (&self.habits, self.is_udp());
        let written = self.written.get_mut(at)?;
        let (lane, heading) = (written.lane(), &written.heading);
        let line = self.lines.iter_mut().find(|it| Some(it.id) == written.line);
        if let Some(line) = line {
            let is_refused = code_of(answer).is_some_and(|code| code != ResponseCode::OK);
            match heading.session {
                Some(SessionStep::End) if !is_refused => line.logons.end(lane, heading),
                Some(_) if is_refused && written.begins_session => line.logons.end(lane, heading),
                _ => {}
            }
            let echo = match (habits.repeats_answers, is_udp) {
                (true, _) => ECHO_HABIT,
                (false, true) => ECHO_UDP,
                (false, false) => ECHO_TCP,
            };
            let (plain_read, until) = (heading.plain_read, now + echo);
            (line.echoes).insert(
                habits.key_of(heading),
                Echo {
                    lane,
                    plain_read,
                    until,
                },
            );
        }
        match std::mem::take(&mut written.has_copies) {
            true => {
                (written.abandoned, written.wants_answer, written.depth) = (Some(now), false, 1)
            }
            false => drop(self.written.remove(at)),
        }
        Some(())
    }
}
