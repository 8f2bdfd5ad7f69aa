//! On a hub, watches the head-end: whether it can be reached, and whether it has read what was
//! written to a connection that breaks.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey_c1222::Ticket;
use amphikey_model::config::Role;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::name::Name;

use crate::relay::Context;
use crate::relay::lan::Break;
use crate::relay::lines::obstacles::SETTLE;
use crate::sockets::{ConnectionId, Side, SocketError, SocketEvent};

/// The kernel gives a connection up whose peer has not taken a write in this time.
pub const ACK_TIMEOUT: Duration = Duration::from_secs(20);
/// So a write counts as read once its connection has lasted this much longer.
const PROVEN_AFTER: Duration = Duration::from_secs(25);
/// A close or a bounce may have crossed the writes of this time. A connection that lasts as long
/// was not just accepted by a proxy with nothing behind it.
const CROSSING: Duration = Duration::from_secs(1);
/// Until the head-end has kept a connection open this long after a message, it gets only one on
/// each: a close with input unread is a reset, which leaves in doubt what it did read.
const FIRST_TRIAL: Duration = Duration::from_millis(700);
/// A connection that ends later than this after its first message shows no habit.
const SLOWEST_CLOSE: Duration = Duration::from_secs(5);
/// How long a probe may wait for a gap between messages. It may take the head-end's only slot.
const PROBE_DELAY: Duration = Duration::from_secs(5);
/// The pauses between attempts to reach the head-end. They double.
const FIRST_RETRY: Duration = Duration::from_millis(500);
const MAX_RETRY: Duration = Duration::from_secs(5);
/// The most writes that are remembered for one connection.
const MAX_UNPROVEN: usize = 1_000_000;

#[derive(Debug, Default)]
pub struct HeadEnd {
    address: Option<Endpoint>,
    /// Kept messages are not dialled out until a probe has succeeded.
    pub is_in_doubt: bool,
    problem: Option<String>,
    probe: Option<Probe>,
    /// When the next probe is due, and the pause before it.
    retry: Option<(Instant, Duration)>,
    lines: BTreeMap<ConnectionId, Line>,
    /// Each was on a connection that the head-end has closed in order. It has been dealt with,
    /// unless the next probe fails.
    suspects: Vec<Write>,
    /// What has been learned in place of [`FIRST_TRIAL`].
    trial: Option<Duration>,
    has_answered: bool,
    /// When the slot that the last probe took is free again.
    free_at: Option<Instant>,
}

#[derive(Debug)]
struct Probe {
    id: ConnectionId,
    opened: Option<Instant>,
}

#[derive(Debug)]
struct Line {
    first_write: Instant,
    writes: usize,
    /// An answer has come on it, or it carries datagrams.
    is_past_trial: bool,
    /// Oldest first.
    unproven: VecDeque<Write>,
}

#[derive(Debug)]
pub struct Write {
    pub at: Instant,
    pub device: Name,
    pub ticket: Ticket,
    pub digest: u64,
    pub wants_answer: bool,
}

impl HeadEnd {
    /// The alarm's message, while the head-end cannot be reached.
    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub fn note_write(&mut self, line: ConnectionId, is_datagram: bool, write: Write) {
        let line = self.lines.entry(line).or_insert(Line {
            first_write: write.at,
            writes: 0,
            is_past_trial: is_datagram,
            unproven: VecDeque::new(),
        });
        if line.unproven.len() >= MAX_UNPROVEN {
            line.unproven.pop_front();
        }
        line.writes += 1;
        line.unproven.push_back(write);
    }

    /// An answer to what was written `at` that time shows that all up to it has been read.
    pub fn note_answer(&mut self, line: ConnectionId, at: Instant, ticket: Ticket) {
        if let Some(line) = self.lines.get_mut(&line) {
            (line.is_past_trial, self.has_answered) = (true, true);
            let unproven = &mut line.unproven;
            let mut up_to = unproven.iter().take_while(|it| it.at <= at);
            let read = up_to.position(|it| it.ticket == ticket).map(|at| at + 1);
            unproven.drain(..read.unwrap_or(0));
        }
    }

    /// When to ask again, if no message may be written now: the head-end may be about to close its
    /// connection, or a probe needs its turn.
    pub fn busy_until(&self, now: Instant) -> Option<Instant> {
        if self.is_in_doubt {
            return None;
        }
        if self.probe.is_some() || self.retry.is_some_and(|(at, _)| now >= at) {
            return Some(now + SETTLE);
        }
        let trial = Some(self.trial.unwrap_or(FIRST_TRIAL)).filter(|it| !it.is_zero());
        let trials = trial.and_then(|trial| {
            let lines = self.lines.values().filter(|it| !it.is_past_trial);
            lines.map(|it| it.first_write + trial).max()
        });
        trials.max(self.free_at).filter(|at| now < *at)
    }

    /// We have closed this connection in order.
    pub fn forget(&mut self, line: ConnectionId) {
        self.lines.remove(&line);
    }

    fn probe_soon(&mut self, now: Instant) {
        if self.retry.is_none_or(|(_, pause)| pause.is_zero()) {
            self.retry = Some((now, Duration::ZERO));
        }
    }
}

impl<'a> Context<'a> {
    pub fn head_end_address(&self) -> Option<&'a Endpoint> {
        match &self.config.role {
            Role::Hub(hub) => hub.head_end.as_ref(),
            Role::Field(_) => None,
        }
    }

    /// The head-end's address cannot be dialled, or none is set.
    pub fn note_unreachable(&mut self, cause: &str) {
        let problem = match self.head_end_address() {
            Some(address) => format!("the head-end at {address} cannot be reached: {cause}"),
            None => "meters send their own messages, but the hub has no head_end".into(),
        };
        if self.passing.head_end.problem.is_none() {
            // The head-end's own connections now come into question.
            self.passing.unpark(self.now);
        }
        let head_end = &mut self.passing.head_end;
        head_end.problem.get_or_insert(problem);
        head_end.is_in_doubt = true;
        head_end.probe_soon(self.now);
    }

    /// Recalls what the head-end may not have read on a connection that has ended.
    pub fn note_break(&mut self, id: ConnectionId, how: Break, is_dialled: bool) {
        let (now, head_end) = (self.now, &mut self.passing.head_end);
        let Some(line) = head_end.lines.remove(&id) else {
            return;
        };
        let is_recent = |it: &Write| now - it.at < CROSSING;
        let is_in_doubt = |it: &Write| match how {
            Break::Closed => is_recent(it) || (it.wants_answer && head_end.has_answered),
            Break::Bounced => is_recent(it),
            Break::Reset => true,
        };
        let writes = Vec::from_iter(line.unproven.into_iter().filter(is_in_doubt));
        let Some(first) = writes.first() else { return };
        if is_dialled {
            let (age, trial) = (
                now - line.first_write,
                head_end.trial.unwrap_or(FIRST_TRIAL),
            );
            if how == Break::Closed && (line.writes == 1 || !writes.iter().any(is_recent)) {
                if age < FIRST_TRIAL {
                    head_end.trial = Some(trial.max(FIRST_TRIAL));
                }
                (head_end.retry).get_or_insert((now + PROBE_DELAY, Duration::ZERO));
                return head_end.suspects.extend(writes);
            }
            if how != Break::Bounced && age < SLOWEST_CLOSE {
                head_end.trial = Some(FIRST_TRIAL.max(2 * age));
            }
            head_end.probe_soon(now);
            head_end.is_in_doubt = true;
            if how != Break::Bounced {
                self.passing.strike(now, &first.device, first.digest);
            }
        }
        self.recall_writes(writes);
    }

    fn recall_writes(&mut self, writes: Vec<Write>) {
        let mut by_device = BTreeMap::<_, Vec<_>>::new();
        for write in writes {
            by_device
                .entry(write.device)
                .or_default()
                .push(write.ticket);
        }
        for (device, tickets) in by_device {
            self.recall(device, tickets);
        }
    }

    /// Takes an event on a connection that the relay does not have, which may be the probe.
    pub fn handle_probe_event(&mut self, id: ConnectionId, event: &SocketEvent) {
        let head_end = &mut self.passing.head_end;
        let Some(probe) = head_end.probe.as_mut().filter(|it| it.id == id) else {
            return;
        };
        let cause = match event {
            SocketEvent::Connected { .. } => {
                probe.opened = Some(self.now);
                // Only a bounce shows that nobody is at a UDP port.
                if (head_end.address.as_ref()).is_some_and(|it| it.scheme == Scheme::Udp) {
                    let _ = self.sockets.send(id, Vec::new());
                }
                return;
            }
            SocketEvent::EndOfInput => "it closes each connection at once".into(),
            SocketEvent::Failed(error) => error.to_string(),
            _ => return,
        };
        self.sockets.abort(id);
        let pause = head_end
            .retry
            .map_or(Duration::ZERO, |(_, pause)| pause * 2);
        let pause = pause.clamp(FIRST_RETRY, MAX_RETRY);
        (head_end.probe, head_end.retry) = (None, Some((self.now + pause, pause)));
        let mut suspects = std::mem::take(&mut head_end.suspects);
        if let (SocketEvent::Failed(SocketError::CannotConnect(_)), Some(last)) =
            (event, suspects.last().map(|it| it.ticket))
        {
            // No proxy has swallowed them, but the head-end may have died at its work.
            suspects.retain(|it| it.ticket == last || (it.wants_answer && head_end.has_answered));
        }
        self.note_unreachable(&cause);
        self.recall_writes(suspects);
    }

    /// `open_since` is when a connection to the head-end opened that is still in use. `has_line`
    /// also counts one that is being dialled.
    pub fn watch_head_end(&mut self, open_since: Option<Instant>, has_line: bool) {
        let (now, address) = (self.now, self.head_end_address());
        let (is_awaited, is_idle) = (self.passing.has_paused(), self.passing.is_idle());
        let head_end = &mut self.passing.head_end;
        let trial = head_end.trial.unwrap_or(FIRST_TRIAL).max(SLOWEST_CLOSE);
        if (head_end.lines.values()).any(|it| now - it.first_write >= trial) {
            head_end.trial = Some(Duration::ZERO);
        }
        if is_idle && head_end.retry.is_some() {
            head_end.probe_soon(now);
        }
        head_end.lines.retain(|_, line| {
            while (line.unproven)
                .pop_front_if(|it| now - it.at >= PROVEN_AFTER)
                .is_some()
            {}
            !line.unproven.is_empty() || now - line.first_write < PROVEN_AFTER
        });
        let is_new = head_end.address.as_ref() != address;
        let opened = head_end.probe.as_ref().and_then(|it| it.opened);
        let has_lasted = [opened, open_since]
            .iter()
            .flatten()
            .any(|at| now - *at >= CROSSING);
        if is_new || (head_end.retry.is_some() && has_lasted) || (address.is_none() && !is_awaited)
        {
            if let Some(probe) = head_end.probe.take() {
                self.sockets.finish(probe.id);
                head_end.free_at = Some(now + SETTLE);
            }
            head_end.address = address.cloned();
            (head_end.problem, head_end.retry, head_end.is_in_doubt) = (None, None, false);
            head_end.suspects.clear();
            self.passing.unpark(now);
        } else if let (Some(address), None) = (address, &head_end.probe)
            && head_end.retry.is_some_and(|(at, _)| now >= at)
            && (!has_line || head_end.is_in_doubt)
        {
            let max_len = self.config.limits.apdu_len();
            let id = self.sockets.dial(Side::Lan, address.clone(), max_len);
            head_end.probe = Some(Probe { id, opened: None });
        }
    }
}
