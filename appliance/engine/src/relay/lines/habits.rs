//! What has been learned of the meter, collector or head-end at one address. Until it has shown
//! otherwise, it is taken to have one slot, and to take one request at a time.

use std::time::{Duration, Instant};

use super::heading::{Heading, are_related, hash_of};

/// The most requests that are written ahead of their answers on one connection.
pub const MAX_DEPTH: usize = 128;
/// The bounds of [`Habits::patience`].
const MIN_PATIENCE: Duration = Duration::from_secs(3);
const MAX_PATIENCE: Duration = Duration::from_secs(10);
/// The bounds of [`Habits::lateness`].
const MIN_LATENESS: Duration = Duration::from_secs(5);
const MAX_LATENESS: Duration = Duration::from_secs(60);
/// An answer that takes longer has probably waited in a queue.
const PROMPT: Duration = Duration::from_secs(2);
/// How long a limit that the peer has shown is kept to. That on depth doubles up to this.
const LIMIT_MEMORY: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub struct Habits {
    /// What its answers have had, or left out.
    pub has_named_id: bool,
    pub omits_id: bool,
    pub omits_meter: bool,
    pub omits_head_end: bool,
    /// It has sent an answer that no request was open for.
    pub repeats_answers: bool,
    /// It has answered a request before an older one.
    pub reorders: bool,
    pub closes_after_answer: Option<bool>,
    /// It turns a connection away that closely follows another.
    pub frees_slot_slowly: Option<bool>,
    /// Dialling has not worked, so its own connection is used.
    pub prefers_inbound: bool,
    /// How many connections in a row were given up for their silence.
    pub silent_lines: u32,
    /// How many requests it has taken behind an open one.
    pipelined: usize,
    depth_limit: Option<(usize, Instant)>,
    setbacks: u32,
    slot_limit: Option<(usize, Instant)>,
    latency: Option<Latency>,
}

#[derive(Debug, Clone, Copy)]
struct Latency {
    least: Duration,
    usual: Duration,
    most: Duration,
}

impl Habits {
    pub fn has_answered(&self) -> bool {
        self.latency.is_some()
    }

    /// `depth` counts the request, and those that were open when it was written.
    pub fn note_answer(&mut self, took: Duration, depth: usize) {
        let latency = self.latency.get_or_insert(Latency {
            least: took,
            usual: took,
            most: took,
        });
        (latency.least, latency.most) = (latency.least.min(took), latency.most.max(took));
        latency.usual = (latency.usual * 7 + took) / 8;
        if took <= PROMPT.max(latency.least * 2) {
            self.note_depth(depth);
        }
        self.silent_lines = 0;
    }

    pub fn note_depth(&mut self, depth: usize) {
        self.pipelined = self.pipelined.max(depth - 1);
    }

    /// How many requests it is known to take at once.
    pub fn depth(&self) -> usize {
        self.pipelined + 1
    }

    /// It has dropped or refused a request at this depth.
    pub fn note_too_deep(&mut self, depth: usize, now: Instant) {
        let limit = (depth - 1).clamp(1, self.depth_limit(now));
        if self.depth_limit.is_none_or(|(_, until)| now >= until) {
            self.setbacks += 1;
        }
        let memory = MIN_PATIENCE * (1 << (2 * (self.setbacks - 1)).min(10));
        self.depth_limit = Some((limit, now + memory.min(LIMIT_MEMORY)));
        self.pipelined = self.pipelined.min(limit - 1);
    }

    /// One request that got no answer may have been to a silent meter. Two are enough.
    pub fn may_risk_depth(&self) -> bool {
        self.setbacks < 2
    }

    pub fn depth_limit(&self, now: Instant) -> usize {
        match self.depth_limit {
            _ if self.closes_after_answer == Some(true) => 1,
            Some((limit, until)) if now < until => limit,
            _ => MAX_DEPTH,
        }
    }

    pub fn note_slots(&mut self, slots: usize, now: Instant) {
        self.slot_limit = Some((slots, now + LIMIT_MEMORY));
    }

    pub fn may_have_more_slots(&self, used: usize, now: Instant) -> bool {
        (self.slot_limit).is_none_or(|(slots, until)| used < slots || now >= until)
    }

    /// Whether requests wait for each other inside it, so that more connections would be faster.
    pub fn serves_in_turn(&self) -> bool {
        let queues = |it: Latency| it.least >= Duration::from_millis(5) && it.usual >= it.least * 2;
        !self.reorders && self.latency.is_some_and(queues)
    }

    pub fn usual_latency(&self) -> Duration {
        self.latency.map_or(Duration::ZERO, |it| it.usual)
    }

    /// After this, an unanswered request counts as one to a silent meter, and holds up no other.
    pub fn patience(&self) -> Duration {
        (self.usual_latency() * 3).clamp(MIN_PATIENCE, MAX_PATIENCE)
    }

    /// How long the answer to an abandoned request is waited for, even on another connection.
    pub fn lateness(&self) -> Duration {
        let most = self.latency.map_or(Duration::ZERO, |it| it.most);
        (most * 2).clamp(MIN_LATENESS, MAX_LATENESS)
    }

    /// Whether an answer to one of these could be taken for the other's.
    pub fn confuses(&self, one: &Heading, other: &Heading) -> bool {
        let head_ends = one.head_end.as_ref().zip(other.head_end.as_ref());
        (self.omits_id || one.id == other.id)
            && (self.omits_meter || are_related(&one.meter, &other.meter))
            && (self.omits_head_end || head_ends.is_none_or(|(one, other)| one == other))
    }

    /// The hash of what an answer to this request will name.
    pub fn key_of(&self, heading: &Heading) -> u64 {
        hash_of((
            (!self.omits_id).then_some(heading.id),
            (!self.omits_meter).then_some(&heading.meter),
            (!self.omits_head_end).then_some(&heading.head_end),
        ))
    }
}
