//! What time does to lines and lanes: requests expire, and dead or idle connections are closed.

use std::time::{Duration, Instant};

use amphikey_c1222::Envelope;
use amphikey_model::status::Reason;
use c1222::ResponseCode;

use super::destination::{Carried, Destination, DestinationId, Line, Retiring, Written};
use super::dialling::Ending;
use super::obstacles::{BACKLOG, BRIEF, CLOSE_WAIT, MAX_WRITTEN, SETTLE};
use crate::relay::answers::silence;
use crate::relay::fault::Fault;
use crate::relay::lan::Closing;
use crate::relay::{Context, Exchange, Relay};
use crate::sockets::ConnectionId;

/// How long an abandoned request is remembered.
pub const ABANDONED: Duration = Duration::from_secs(600);
/// How long an idle line stays open: to a meter, once its flows have closed, as a further line,
/// and where it takes no scarce slot.
const IDLE: Duration = Duration::from_secs(10);
const IDLE_DESERTED: Duration = Duration::from_millis(500);
const IDLE_FURTHER: Duration = Duration::from_secs(2);
const IDLE_ROOMY: Duration = Duration::from_secs(60);
/// The least silence to several requests after which a line counts as dead.
const DEAD: Duration = Duration::from_secs(10);
const DEAD_HEAD_END: Duration = Duration::from_secs(60);
/// The least silence after noise, from which a peer that has never answered counts as no meter.
const FOREIGN: Duration = Duration::from_secs(4);
/// How long after a replacement was called off the next is tried.
const REPLACE_PAUSE: Duration = Duration::from_secs(10);
/// A line with more sessions is replaced.
const MAX_LOGONS: usize = 500_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(5);

impl Relay {
    pub fn tend_destinations(&mut self, cx: &mut Context<'_>) {
        let now = cx.now;
        let is_sweep = self.swept.is_none_or(|at| now - at >= SWEEP_INTERVAL);
        if is_sweep {
            self.swept = Some(now);
            for lane in self.lanes.unneeded(now) {
                self.fail_lane(lane, None, cx);
            }
            self.destinations.forget_unused(now);
        }
        for to in Vec::from_iter(self.destinations.active.iter().copied()) {
            self.expire_written(to, cx);
            self.report_room(to, cx);
            let lines = self
                .destinations
                .get(to)
                .into_iter()
                .flat_map(|it| &it.lines);
            for line in Vec::from_iter(lines.map(|it| it.id)) {
                self.tend_line(to, line, is_sweep, cx);
            }
            self.destinations.rest_if_unused(to, now);
            self.wake(to, None);
        }
    }

    /// From slow answers alone, a hub cannot tell a queue here from a slow mesh. So it is told when a
    /// burst of commands is all written.
    fn report_room(&mut self, to: DestinationId, cx: &mut Context<'_>) -> Option<()> {
        let destination = self.destinations.get_mut(to)?;
        let is_command = |it: &&Written| it.line.is_some() && it.needs_line();
        let mut commands = destination.written.iter().rev().filter(is_command);
        let latest = commands.next()?;
        let is_due = !destination.is_head_end
            && latest.number > destination.reported
            && cx.now - latest.at >= BRIEF
            && destination.waiting.is_empty()
            && destination.held.is_empty()
            && destination.seems_at_work(destination.line(latest.line?)?, cx.now)
            && commands.nth(BACKLOG - 2).is_some();
        let (lane, ticket) = is_due.then_some(latest.sender)?;
        destination.reported = latest.number;
        let mut open = self.lanes.get(lane)?.open.iter().map(|it| it.exchange);
        let Exchange { peer, mode, .. } = open.find(|it| it.ticket == ticket)?;
        cx.wan
            .send(cx.now, &peer, mode, &Envelope::Delivered { ticket })
            .ok()?;
        Some(())
    }

    fn expire_written(&mut self, to: DestinationId, cx: &mut Context<'_>) -> Option<()> {
        let (destination, now) = (self.destinations.get_mut(to)?, cx.now);
        let mut excess = destination.written.len().saturating_sub(MAX_WRITTEN / 2);
        destination.written.retain(|it| {
            let is_dropped = it
                .abandoned
                .is_some_and(|at| now - at >= ABANDONED || excess > 0);
            excess = excess.saturating_sub(is_dropped.into());
            !is_dropped
        });
        let (mut overdue, mut dropped) = (Vec::new(), Vec::new());
        for it in &destination.written {
            if it.abandoned.is_none() && now >= it.deadline {
                overdue.push((it.number, it.wants_answer));
            } else if destination.was_dropped(it, now) {
                dropped.push((it.number, it.depth));
            }
        }
        for (number, depth) in dropped {
            let destination = self.destinations.get_mut(to)?;
            destination.habits.note_too_deep(depth, now);
            let at = destination.position(number)?;
            destination.written[at].depth = 1;
            self.repeat(to, number, cx);
        }
        for (number, wants_answer) in overdue {
            self.abandon(to, number, wants_answer.then(|| silence(cx)).as_ref(), cx);
        }
        Some(())
    }

    fn tend_line(
        &mut self,
        to: DestinationId,
        id: ConnectionId,
        is_sweep: bool,
        cx: &mut Context<'_>,
    ) -> Option<()> {
        let (destination, now) = (self.destinations.get_mut(to)?, cx.now);
        let line = destination.lines.iter_mut().find(|it| it.id == id)?;
        line.echoes.retain(|_, echo| now < echo.until);
        if is_sweep {
            line.logons.expire(now);
        }
        if line.logons.len() > MAX_LOGONS {
            let (since, is_forced) = (now, true);
            line.retiring.get_or_insert(Retiring { since, is_forced });
        }
        if line.answered.is_some_and(|(at, _)| now - at >= CLOSE_WAIT) {
            destination.habits.closes_after_answer = Some(false);
        }

        let destination = self.destinations.get(to)?;
        let (line, habits) = (destination.line(id)?, &destination.habits);
        let lost = |cause: &str| Fault::of(Reason::ConnectionLost, cause);
        let trial = if line.is_open {
            SETTLE + habits.patience()
        } else {
            BRIEF
        };
        if line.is_on_trial {
            if now - line.since >= trial {
                self.close_line(
                    id,
                    &lost("it takes no further connection"),
                    Closing::Abort,
                    cx,
                );
            }
        } else if destination.is_foreign(line, now) {
            self.destinations.get_mut(to)?.habits.silent_lines += 1;
            let fault = Fault::new(ResponseCode::NETR, "bad answer: it is not C12.22");
            self.end_line(id, &fault.because(Reason::BadInput), Ending::Faulty, cx);
            self.release(id, cx);
        } else if destination.should_change_sides(line, now) {
            self.change_sides(to, id, cx);
        } else if destination.is_dead(line, now) {
            self.destinations.get_mut(to)?.habits.silent_lines += 1;
            tracing::info!(
                "{} has gone silent, and is dialled again",
                self.connections.describe(id)
            );
            let cause = "its connection had gone silent, so delivery is unknown";
            self.close_line(id, &lost(cause), Closing::Abort, cx);
        } else if let Some(retiring) = line.retiring {
            let is_drained = destination.is_drained(line, retiring, now) && !self.has_requests(id);
            let is_overdue = now - retiring.since > habits.patience().max(habits.lateness());
            if is_drained || (is_overdue && retiring.is_forced) {
                let cause = "its connection was replaced, to keep two head-ends apart";
                self.close_line(id, &lost(cause), Closing::Finish, cx);
            } else if now - retiring.since > habits.patience() && !retiring.is_forced {
                let destination = self.destinations.get_mut(to)?;
                destination.replace_after = Some(now + REPLACE_PAUSE);
                destination.line_mut(id)?.retiring = None;
            }
        } else if self.has_idled(destination, line, now) {
            self.close(id, Closing::Finish, cx);
        }
        Some(())
    }

    /// Goes from dialling to the peer's own connection, or back, and repeats the reads.
    fn change_sides(
        &mut self,
        to: DestinationId,
        id: ConnectionId,
        cx: &Context<'_>,
    ) -> Option<()> {
        let destination = self.destinations.get_mut(to)?;
        destination.habits.prefers_inbound = !destination.line(id)?.is_inbound;
        destination.replace_after = Some(cx.now + destination.habits.patience() + BRIEF);
        let written = destination.written.iter();
        let first_tries = written.filter(|it| it.is_awaited_on(id) && it.repeats == 0);
        for number in Vec::from_iter(first_tries.map(|it| it.number)) {
            self.repeat(to, number, cx);
        }
        Some(())
    }

    fn has_idled(&self, destination: &Destination, line: &Line, now: Instant) -> bool {
        let Some(connection) = self.connections.all.get(&line.id) else {
            return false;
        };
        let idle = now - connection.active_at;
        let is_first = destination
            .lines_in_use()
            .next()
            .is_some_and(|it| it.id == line.id);
        // The answer to a meter's own message may be on its way.
        let has_spoken = line.heard_at > line.answered.map(|(at, _)| at);
        let is_due = match is_first {
            false => idle >= IDLE_FURTHER,
            true if destination.is_udp() || destination.is_head_end => idle >= IDLE_ROOMY,
            true if destination.lanes.is_empty() && !has_spoken => {
                idle.min(now - destination.deserted_at) >= IDLE_DESERTED
            }
            true => idle >= IDLE,
        };
        is_due
            && line.is_open
            && !line.is_inbound
            && !self.handouts.listens_on(line.id)
            && self.is_idle(line.id)
            && !line.logons.keep_line(&self.lanes, now)
    }
}

impl Destination {
    /// Whether the peer has ignored a request for being one too many. One that it has not overtaken
    /// may merely be queued.
    fn was_dropped(&self, written: &Written, now: Instant) -> bool {
        let patience = self.habits.patience();
        let is_passed_over = |(at, number): (Instant, u64)| {
            at >= written.at && (number > written.number || now - at >= patience)
        };
        let answered = || self.line(written.line?)?.answered;
        written.depth > self.habits.depth()
            && written.wants_answer
            && !self.is_head_end
            && now - written.at >= patience
            && answered().is_some_and(is_passed_over)
    }

    /// The requests that have been written since the line was last heard.
    fn unheard<'a>(&'a self, line: &'a Line) -> impl Iterator<Item = &'a Written> {
        let written = self.written.iter().rev();
        let recent = written.take_while(|it| Some(it.at) >= line.heard_at);
        recent.filter(|it| it.line == Some(line.id) && it.wants_answer)
    }

    /// Whether the line in use has never answered, while the peer could be reached another way.
    fn should_change_sides(&self, line: &Line, now: Instant) -> bool {
        let is_overdue = |it: &Written| {
            it.is_awaited_on(line.id)
                && it.wants_answer
                && it.repeats == 0
                && now - it.at >= self.habits.patience()
        };
        self.inbound().is_some()
            && line.answers == 0
            && self.replace_after.is_none_or(|at| now >= at)
            && self
                .lines_in_use()
                .next()
                .is_some_and(|it| it.id == line.id)
            && match line.is_open {
                true => self
                    .written
                    .iter()
                    .rfind(|it| it.is_awaited_on(line.id))
                    .is_some_and(is_overdue),
                false => now - line.since >= BRIEF,
            }
    }

    /// Whether it speaks another protocol. It may also be a slow meter behind a modem, so no command
    /// is given up for this, and each try waits longer.
    fn is_foreign(&self, line: &Line, now: Instant) -> bool {
        let limit = FOREIGN * (1 << self.habits.silent_lines.min(6));
        !self.habits.has_answered()
            && line.noise_at.is_some_and(|at| now - at >= limit)
            && !self.written.iter().any(Written::needs_line)
    }

    /// TCP finds most dead connections, but not one that a proxy or a modem keeps acknowledging.
    /// Silent meters look the same, so it takes more signs to give up a command than a read.
    fn is_dead(&self, line: &Line, now: Instant) -> bool {
        let Some(first) = self.unheard(line).last().filter(|_| !self.is_udp()) else {
            return false;
        };
        let (habits, silence) = (&self.habits, now - first.at);
        let is_harmless =
            || !(self.written.iter()).any(|it| it.line == Some(line.id) && it.needs_line());
        let backoff = 1 << habits.silent_lines.min(5);
        if line.is_doubtful
            && line.answers == 0
            && habits.silent_lines == 0
            && habits.has_answered()
        {
            let is_ignored = silence >= habits.lateness() && self.inbound().is_none();
            if is_ignored && habits.frees_slot_slowly.is_none() && is_harmless() {
                return true;
            }
        }
        let least = if self.is_head_end {
            DEAD_HEAD_END
        } else {
            DEAD
        };
        let limit = least.max(habits.lateness() * 2) * backoff;
        if silence < limit || !habits.has_answered() {
            return false;
        }
        let mut meters = Vec::from_iter(self.unheard(line).take(64).map(|it| &it.heading.meter));
        let requests = meters.len();
        meters.sort();
        meters.dedup();
        requests >= 2 && (meters.len() >= 3 || silence >= limit * 3 || is_harmless())
    }

    /// Whether a retiring line has nothing open that is worth waiting for.
    fn is_drained(&self, line: &Line, retiring: Retiring, now: Instant) -> bool {
        let is_expected = |it: &Written| match it.needs_line() {
            true => !retiring.is_forced || now - it.at < self.habits.lateness(),
            false => now - it.at < self.habits.patience(),
        };
        line.carried == Carried::None
            || !(self.written.iter()).any(|it| it.is_awaited_on(line.id) && is_expected(it))
    }
}
