//! Sends datagrams until each is acknowledged.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::WINDOW_SPAN;
use super::reassembly::Piece;
use super::rtt::Rtt;
use super::sequence::{ATTEMPT_IDS, Sequence};
use crate::wire::Kind;

/// The data in flight never exceeds what TCP would send in its first round trip.
const WINDOW_BYTES: usize = 8 * 1024;
/// Nor does a burst of tiny fragments overrun a socket's buffer.
const WINDOW_FRAGMENTS: usize = 128;

/// A piece that has waited this long ends the link, so that no command arrives long after its
/// sender has given up on it.
const MAX_DELAY: Duration = Duration::from_secs(240);

#[derive(Debug)]
struct Queued {
    piece: Piece,
    queued_at: Instant,
}

#[derive(Debug)]
struct InFlight {
    queued: Queued,
    attempt: u32,
    first_sent: Instant,
    last_sent: Instant,
    due: Instant,
}

/// A piece was not acknowledged in time.
#[derive(Debug)]
pub(crate) struct Stalled;

#[derive(Debug)]
pub(super) struct Sender {
    pub(super) rtt: Rtt,
    first: Sequence,
    /// How many pieces have left `waiting`.
    sent: u64,
    /// By distance from `first`.
    in_flight: BTreeMap<u64, InFlight>,
    /// The same pieces, by when to send them again.
    timers: BTreeSet<(Instant, u64)>,
    in_flight_bytes: usize,
    waiting: VecDeque<Queued>,
    backlog: usize,
    /// The unacknowledged pieces that are not of records.
    handshake_pieces: usize,
}

impl Sender {
    pub(super) fn new(first: Sequence) -> Self {
        Self {
            rtt: Rtt::default(),
            first,
            sent: 0,
            in_flight: BTreeMap::new(),
            timers: BTreeSet::new(),
            in_flight_bytes: 0,
            waiting: VecDeque::new(),
            backlog: 0,
            handshake_pieces: 0,
        }
    }

    /// The bytes that are not acknowledged yet.
    pub(super) fn backlog(&self) -> usize {
        self.backlog
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn has_handshake_pieces(&self) -> bool {
        self.handshake_pieces > 0
    }

    pub(super) fn push(&mut self, now: Instant, piece: Piece) {
        self.backlog += piece.data.len();
        self.handshake_pieces += usize::from(piece.kind != Kind::Record);
        self.waiting.push_back(Queued {
            piece,
            queued_at: now,
        });
    }

    /// Transmits, with their invocation ids, as many waiting pieces as the window allows.
    pub(super) fn fill_window(&mut self, now: Instant, mut transmit: impl FnMut(u32, &Piece)) {
        while self.has_room()
            && !self.is_stalled(now)
            && let Some(queued) = self.waiting.pop_front()
        {
            transmit(self.first.plus(self.sent).id(0), &queued.piece);
            self.in_flight_bytes += queued.piece.data.len();
            let sent = InFlight {
                queued,
                attempt: 0,
                first_sent: now,
                last_sent: now,
                due: now + self.rtt.timeout_for(0),
            };
            self.timers.insert((sent.due, self.sent));
            self.in_flight.insert(self.sent, sent);
            self.sent += 1;
        }
        super::release_if_empty(&mut self.waiting);
    }

    fn has_room(&self) -> bool {
        self.in_flight_bytes < WINDOW_BYTES
            && self.in_flight.len() < WINDOW_FRAGMENTS
            && self.sent - self.oldest() < WINDOW_SPAN
    }

    fn oldest(&self) -> u64 {
        self.in_flight.keys().next().copied().unwrap_or(self.sent)
    }

    /// Returns the kind of the piece, if this acknowledgement is news.
    pub(super) fn acknowledge(&mut self, now: Instant, id: u32) -> Option<Kind> {
        let (sequence, attempt) = Sequence::from_id(id);
        let number = self.oldest() + sequence.since(self.first.plus(self.oldest()));
        let sent = self.in_flight.remove(&number)?;
        self.timers.remove(&(sent.due, number));
        if self.in_flight.is_empty() {
            // An emptied tree keeps its root until it is cleared.
            self.in_flight.clear();
            self.timers.clear();
        }

        // Once attempt numbers have wrapped, an id no longer says which transmission it answers.
        if attempt == sent.attempt {
            self.rtt.sample(now - sent.last_sent);
        } else if attempt == 0 && sent.attempt < ATTEMPT_IDS {
            self.rtt.sample(now - sent.first_sent);
        }

        let piece = sent.queued.piece;
        self.in_flight_bytes -= piece.data.len();
        self.backlog -= piece.data.len();
        self.handshake_pieces -= usize::from(piece.kind != Kind::Record);
        Some(piece.kind)
    }

    /// Transmits again those pieces, and only those, whose acknowledgement is overdue.
    pub(super) fn retransmit(
        &mut self,
        now: Instant,
        mut transmit: impl FnMut(u32, &Piece),
    ) -> Result<(), Stalled> {
        if self.is_stalled(now) {
            return Err(Stalled);
        }
        while let Some(&(due, number)) = self.timers.first()
            && now >= due
            && let Some(sent) = self.in_flight.get_mut(&number)
        {
            sent.attempt += 1;
            (sent.last_sent, sent.due) = (now, now + self.rtt.timeout_for(sent.attempt));
            self.timers.pop_first();
            self.timers.insert((sent.due, number));
            transmit(self.first.plus(number).id(sent.attempt), &sent.queued.piece);
        }
        Ok(())
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        let retransmission = self.timers.first().map(|(due, _)| *due);
        retransmission.into_iter().chain(self.stalls_at()).min()
    }

    fn is_stalled(&self, now: Instant) -> bool {
        self.stalls_at().is_some_and(|at| now >= at)
    }

    fn stalls_at(&self) -> Option<Instant> {
        let in_flight = self.in_flight.values().next().map(|sent| &sent.queued);
        Some(in_flight.or(self.waiting.front())?.queued_at + MAX_DELAY)
    }
}
