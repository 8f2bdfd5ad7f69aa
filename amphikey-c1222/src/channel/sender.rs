//! Sends datagrams until each is acknowledged.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::WINDOW_FRAGMENTS;
use super::reassembly::Piece;
use super::rtt::Rtt;
use super::sequence::{MAX_ATTEMPTS, Sequence};
use crate::wire::Kind;

/// The data in flight never exceeds what TCP would send in its first round trip.
const WINDOW_BYTES: usize = 8 * 1024;

/// A record that has waited this long ends the link, so that no command arrives long after its
/// sender has given up on it.
const MAX_RECORD_DELAY: Duration = Duration::from_secs(240);

#[derive(Debug)]
struct Queued {
    piece: Piece,
    queued_at: Instant,
}

#[derive(Debug)]
struct InFlight {
    queued: Queued,
    attempt: u8,
    first_sent: Instant,
    last_sent: Instant,
}

/// The peer has stopped acknowledging.
#[derive(Debug)]
pub(crate) struct Stalled;

#[derive(Debug)]
pub(super) struct Sender {
    pub(super) rtt: Rtt,
    oldest: Sequence,
    /// Slot `n` is for fragment `oldest + n`, and is empty once that is acknowledged.
    in_flight: VecDeque<Option<InFlight>>,
    in_flight_bytes: usize,
    waiting: VecDeque<Queued>,
    backlog: usize,
}

impl Sender {
    pub(super) fn new(first: Sequence) -> Self {
        Self {
            rtt: Rtt::default(),
            oldest: first,
            in_flight: VecDeque::new(),
            in_flight_bytes: 0,
            waiting: VecDeque::new(),
            backlog: 0,
        }
    }

    /// The bytes that are not acknowledged yet.
    pub(super) fn backlog(&self) -> usize {
        self.backlog
    }

    pub(super) fn push(&mut self, now: Instant, piece: Piece) {
        self.backlog += piece.data.len();
        self.waiting.push_back(Queued {
            piece,
            queued_at: now,
        });
    }

    /// Transmits, with their invocation ids, as many waiting pieces as the window allows.
    pub(super) fn fill_window(&mut self, now: Instant, mut transmit: impl FnMut(u32, &Piece)) {
        while self.in_flight.len() < WINDOW_FRAGMENTS && self.in_flight_bytes < WINDOW_BYTES {
            let Some(queued) = self.waiting.pop_front() else {
                break;
            };
            transmit(self.oldest.plus(self.in_flight.len()).id(0), &queued.piece);
            self.in_flight_bytes += queued.piece.data.len();
            let sent = InFlight {
                queued,
                attempt: 0,
                first_sent: now,
                last_sent: now,
            };
            self.in_flight.push_back(Some(sent));
        }
        super::release_if_empty(&mut self.waiting);
    }

    /// Returns the kind of the piece, if this acknowledgement is news.
    pub(super) fn acknowledge(&mut self, now: Instant, id: u32) -> Option<Kind> {
        let (sequence, attempt) = Sequence::from_id(id);
        let sent = self
            .in_flight
            .get_mut(sequence.since(self.oldest))?
            .take()?;
        if attempt == sent.attempt {
            self.rtt.sample(now - sent.last_sent);
        } else if attempt == 0 {
            self.rtt.sample(now - sent.first_sent);
        }

        let piece = sent.queued.piece;
        self.in_flight_bytes -= piece.data.len();
        self.backlog -= piece.data.len();
        while self.in_flight.pop_front_if(|slot| slot.is_none()).is_some() {
            self.oldest = self.oldest.plus(1);
        }
        super::release_if_empty(&mut self.in_flight);
        Some(piece.kind)
    }

    /// Transmits again those pieces, and only those, whose acknowledgement is overdue.
    pub(super) fn retransmit(
        &mut self,
        now: Instant,
        mut transmit: impl FnMut(u32, &Piece),
    ) -> Result<(), Stalled> {
        for (slot, sent) in self.in_flight.iter_mut().enumerate() {
            let Some(sent) = sent else { continue };
            if sent.queued.piece.kind == Kind::Record
                && now - sent.queued.queued_at > MAX_RECORD_DELAY
            {
                return Err(Stalled);
            }
            if now < sent.due(&self.rtt) {
                continue;
            }
            if sent.attempt + 1 == MAX_ATTEMPTS {
                return Err(Stalled);
            }
            sent.attempt += 1;
            sent.last_sent = now;
            transmit(self.oldest.plus(slot).id(sent.attempt), &sent.queued.piece);
        }
        Ok(())
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.in_flight
            .iter()
            .flatten()
            .map(|sent| sent.due(&self.rtt))
            .min()
    }
}

impl InFlight {
    fn due(&self, rtt: &Rtt) -> Instant {
        self.last_sent + rtt.timeout_for(self.attempt)
    }
}
