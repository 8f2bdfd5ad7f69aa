//! The rules that keep a request off a line.

use std::time::{Duration, Instant};

use super::destination::{Carried, Destination, Line, Written};
use super::habits::MAX_DEPTH;
use crate::relay::lanes::{LaneId, Lanes};
use crate::relay::queue::{Command, Queued};

/// How long a peer takes at most to close, if it closes a connection at once or after an answer.
pub const SETTLE: Duration = Duration::from_millis(250);
/// How long we wait for the close of a peer that has that habit.
pub const CLOSE_WAIT: Duration = Duration::from_secs(2);
/// How long a request waits before something new is tried for it.
pub const BRIEF: Duration = Duration::from_secs(1);
/// So many waiting requests of one flow are a burst.
pub const BACKLOG: usize = 4;
/// A peer that answers faster gains nothing from two requests at once.
const SLOW_ANSWER: Duration = Duration::from_millis(5);
/// The most requests to one address that an answer may yet come for.
pub const MAX_WRITTEN: usize = 16_384;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// The line has no room, perhaps until this time.
    Full(Option<Instant>),
    /// The answer could not be told from that to another flow's request.
    Clash {
        /// Its answer is overdue.
        is_old: bool,
        /// Nobody needs that answer.
        is_abandoned: bool,
    },
    /// Another flow's answer may still come before this time, again or on a new connection.
    Echo(Instant),
    /// Another flow has a session between the same ApTitles.
    Session { may_end: bool },
}

/// A lane's first request.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub lane: LaneId,
    pub request: &'a Queued,
    pub now: Instant,
}

/// What is open on a line.
pub struct Load {
    /// How many requests the peer is probably working on.
    pub fresh: usize,
    /// All of those are of the candidate's lane.
    is_own: bool,
    oldest: Option<Instant>,
}

impl Destination {
    pub fn load(&self, line: &Line, lane: LaneId, now: Instant) -> Load {
        let is_open = |it: &&Written| it.line == Some(line.id) && it.wants_answer;
        let patience = self.habits.patience();
        let recent = self.written.iter().rev();
        let mut load = Load {
            fresh: 0,
            is_own: true,
            oldest: None,
        };
        let cutoff = now.checked_sub(patience);
        for it in recent.take_while(|it| Some(it.at) > cutoff).filter(is_open) {
            load.fresh += 1;
            load.is_own &= it.lane() == lane;
        }
        if load.fresh > 0 {
            let mut open = self.written.iter().filter(is_open);
            load.oldest = open.find(|it| it.abandoned.is_none()).map(|it| it.at);
        }
        load
    }

    /// The depth that the request would test on this line, or what keeps it off.
    pub fn admit(&self, line: &Line, it: Candidate<'_>, lanes: &Lanes) -> Result<usize, Obstacle> {
        self.check_settled(line, it)?;
        let depth = self.check_depth(line, it, lanes)?;
        if let Some(may_end) = (line.logons).bars(it.lane, &it.request.heading, lanes, it.now) {
            return Err(Obstacle::Session { may_end });
        }
        if it.request.delivery.is_some() {
            self.check_distinct(line, it)?;
        }
        Ok(depth)
    }

    /// Whatever cannot be repeated must not cross the peer's close on the wire.
    fn check_settled(&self, line: &Line, it: Candidate<'_>) -> Result<(), Obstacle> {
        let (is_repeatable, habits) = (it.request.is_repeatable(), &self.habits);
        let wait_until = |at: Instant| match it.now < at {
            true => Err(Obstacle::Full(Some(at))),
            false => Ok(()),
        };
        let is_taken = line.is_on_trial && (!is_repeatable || line.carried != Carried::None);
        if !line.is_open || line.retiring.is_some() || is_taken {
            return Err(Obstacle::Full(None));
        }
        if self.is_udp() {
            return Ok(());
        }
        // A further connection may push an older one out.
        if !is_repeatable && let Some(trial) = self.lines.last().filter(|it| it.is_on_trial) {
            match trial.is_open {
                true => wait_until(trial.since + SETTLE)?,
                false => return Err(Obstacle::Full(None)),
            }
        }
        let is_careful = !is_repeatable || line.is_on_trial || habits.frees_slot_slowly.is_some();
        match (line.answers, line.answered, habits.closes_after_answer) {
            (0, ..) if line.is_doubtful && is_careful => wait_until(line.since + SETTLE),
            (1, Some((at, _)), None) if !is_repeatable => wait_until(at + SETTLE),
            (1, Some((at, _)), Some(true)) => wait_until(at + CLOSE_WAIT),
            _ => Ok(()),
        }
    }

    fn check_depth(
        &self,
        line: &Line,
        it: Candidate<'_>,
        lanes: &Lanes,
    ) -> Result<usize, Obstacle> {
        let (habits, load) = (&self.habits, self.load(line, it.lane, it.now));
        let (depth, limit) = (load.fresh + 1, habits.depth_limit(it.now));
        let silence = load.oldest.map_or(Duration::ZERO, |at| it.now - at);
        let (is_slow, is_alone) = (silence >= BRIEF, load.is_own && silence >= BRIEF / 2);
        let reach = match habits.depth() {
            _ if self.written.len() >= MAX_WRITTEN => return Err(Obstacle::Full(None)),
            _ if it.request.repeats > 1 => 1,
            _ if limit == MAX_DEPTH && self.has_waited_enough(line, it) => return Ok(1),
            // A head-end serves many meters at once, unless it closes after each answer.
            _ if self.is_head_end && (line.answers > 0 || is_slow) => MAX_DEPTH,
            1 if it.request.is_repeatable() && (habits.has_answered() || is_slow) => 2,
            1 if depth == 2 && self.is_worth_risking(line, it, lanes) => 2,
            1 => 1,
            known => 2 * known,
        };
        match depth <= reach.min(limit) {
            true => Ok(depth),
            // A flow that has the line to itself may pipeline, as it could on a wire.
            false if is_alone && limit > 1 && habits.depth() == 1 => Ok(1),
            false => Err(Obstacle::Full(None)),
        }
    }

    /// Whether its present silence is usual. Commands must not pile up in a peer that has stalled.
    pub fn seems_at_work(&self, line: &Line, now: Instant) -> bool {
        let habits = &self.habits;
        let usual = match habits.usual_latency() >= BRIEF && !habits.serves_in_turn() {
            true => habits.lateness(),
            false => BRIEF,
        };
        let since = line.answered.map_or(line.since, |(at, _)| at);
        !habits.has_answered() || now - since < usual
    }

    /// A mesh takes many requests at once, and a minute to answer each. So a command does not expire
    /// in our queue unless the peer has dropped some: it is written, as it would be on a wire.
    fn has_waited_enough(&self, line: &Line, it: Candidate<'_>) -> bool {
        // A peer that has answered is still being tested for whether it takes two at once.
        let longest = match (self.habits.depth() > 1, self.habits.has_answered()) {
            (true, _) => BRIEF * 2,
            (false, false) if self.written.len() > BACKLOG => BRIEF,
            (false, false) => BRIEF * 4,
            (false, true) => Duration::MAX,
        };
        let enough = |it: Command| longest.min(it.deadline.since(it.arrived) * 2 / 3);
        let is_encrypted = (it.request.delivery.as_ref()).is_some_and(|it| it.is_encrypted);
        self.habits.may_risk_depth()
            && self.seems_at_work(line, it.now)
            && (is_encrypted || !self.habits.serves_in_turn())
            && (it.request.command)
                .is_some_and(|command| it.now - it.request.since >= enough(command))
    }

    /// Whether a request that cannot be repeated may test if the peer takes two at once: if its own
    /// flow has sent a burst, as it would on a wire, or if some of those that wait must else expire.
    fn is_worth_risking(&self, line: &Line, it: Candidate<'_>, lanes: &Lanes) -> bool {
        let (habits, now) = (&self.habits, it.now);
        let open = self.written.back();
        let Some(open) = open.filter(|it| it.is_awaited_on(line.id) && it.depth == 1) else {
            return false;
        };
        // Otherwise it may cross the answer to the open one, and prove nothing.
        let is_clear = match now - open.at {
            Duration::ZERO => habits.usual_latency() >= SLOW_ANSWER,
            age => age >= BRIEF,
        };
        let is_burst = || {
            let flow_of = |id| lanes.get(id).map(|lane| (lane.peer, lane.flow));
            let next = self.waiting.iter().take(8 * BACKLOG);
            next.filter(|(.., id)| flow_of(*id) == flow_of(it.lane))
                .count()
                >= BACKLOG
        };
        let backlog = habits.usual_latency().max(now - open.at) * self.waiting.len() as u32;
        let must_expire = |it: Command| backlog >= it.deadline.since(it.arrived);
        is_clear
            && habits.may_risk_depth()
            && now - it.request.since >= SETTLE * 2
            && self.waiting.len() >= BACKLOG
            && (is_burst() || it.request.command.is_some_and(must_expire))
    }

    fn check_distinct(&self, line: &Line, it: Candidate<'_>) -> Result<(), Obstacle> {
        let (habits, heading, now) = (&self.habits, &it.request.heading, it.now);
        let is_same_read = |other| heading.plain_read.is_some() && heading.plain_read == other;
        let mut obstacle = None;
        for other in &self.written {
            if (other.heading.id != heading.id && !habits.omits_id)
                || other.line.is_some_and(|id| id != line.id)
                || (other.abandoned.is_none() && is_same_read(other.heading.plain_read))
                || other.lane() == it.lane
                || !habits.confuses(&other.heading, heading)
            {
                continue;
            }
            let overdue = other.abandoned.unwrap_or(other.at) + habits.lateness();
            let is_abandoned = other.abandoned.is_some() || !other.wants_answer;
            let is_old = now >= overdue;
            match other.line {
                Some(_) if is_old && is_abandoned => {
                    obstacle.get_or_insert(Obstacle::Clash {
                        is_old,
                        is_abandoned,
                    });
                }
                Some(_) => {
                    return Err(Obstacle::Clash {
                        is_old,
                        is_abandoned,
                    });
                }
                // A serial server passes a late answer to whoever is connected.
                None if !is_old => return Err(Obstacle::Echo(overdue)),
                None => {}
            }
        }
        obstacle.map_or(Ok(()), Err)?;

        if line.echoes.is_empty() && self.claims.is_empty() {
            return Ok(());
        }
        let key = habits.key_of(heading);
        if let Some(echo) = line.echoes.get(&key)
            && now < echo.until
            && echo.lane != it.lane
            && !is_same_read(echo.plain_read)
        {
            return Err(Obstacle::Echo(echo.until));
        }
        // A busy flow must not keep a held one waiting for ever.
        match self.claims.contains_key(&key) && self.lines.len() == 1 {
            true => Err(Obstacle::Clash {
                is_old: false,
                is_abandoned: false,
            }),
            false => Ok(()),
        }
    }
}
