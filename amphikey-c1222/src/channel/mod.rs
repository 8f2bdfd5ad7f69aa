//! A channel carries whole messages, in order, in APDUs of a limited size.
//!
//! Nothing here is authenticated. Someone on the path can make a channel lose messages, as they
//! could by dropping them; the records above it catch every other change. Someone off the path
//! must guess the channel's id and its sequence numbers.

#[cfg(test)]
mod properties;
mod reassembly;
mod receiver;
mod rtt;
mod sender;
mod sequence;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub(crate) use self::reassembly::Message;
use self::reassembly::{Piece, Reassembly};
use self::receiver::{Arrival, PIECE_COST, Receiver};
use self::sender::Sender;
pub(crate) use self::sender::Stalled;
pub(crate) use self::sequence::{ID_MARK, Sequence};
use crate::Refusal;
use crate::wire::{Cookie, Fragment, Kind, Part, Route};

/// How far a sender may run ahead of its oldest unacknowledged fragment.
const WINDOW_SPAN: u64 = 1024;

/// An Open, the client's APDU limit, and a tag.
const MAX_OPEN_LEN: usize = amphikey::Open::LEN + 2 + 32;

/// Room for a Hello or Reply with the longest signature.
const MAX_HANDSHAKE_LEN: usize = 13 * 1024;

/// Fewer bytes than this in a fragment of an Open would make a channel all headers.
const MIN_CAPACITY: usize = 16;

#[derive(Debug)]
pub(crate) struct Channel {
    route: Route,
    cookie: Cookie,
    /// Whether the transport loses, repeats and reorders APDUs.
    lossy: bool,
    /// The data that fits into one offset write.
    capacity: usize,
    /// The longest record that is accepted: none until an Open is admitted.
    record_limit: usize,
    next_message: u16,
    /// Numbers the APDUs that ask for no acknowledgement.
    next_unacknowledged: Sequence,
    sender: Sender,
    receiver: Receiver,
    reassembly: Reassembly,
    outgoing: VecDeque<Vec<u8>>,
    incoming: VecDeque<Result<Message, Refusal>>,
    /// When a new fragment or acknowledgement last arrived.
    progress_at: Instant,
    /// The same, for handshake messages alone.
    handshake_progress_at: Instant,
}

impl Channel {
    pub(crate) fn new(
        now: Instant,
        route: Route,
        cookie: Cookie,
        lossy: bool,
        apdu_limit: u16,
    ) -> Result<Self, Refusal> {
        let first = Sequence::new(u32::from_be_bytes(std::array::from_fn(|i| cookie[i])));
        let mut channel = Self {
            route,
            cookie,
            lossy,
            capacity: 0,
            record_limit: 0,
            next_message: 0,
            next_unacknowledged: first.plus(1 << 25),
            sender: Sender::new(first),
            receiver: Receiver::new(first),
            reassembly: Reassembly::default(),
            outgoing: VecDeque::new(),
            incoming: VecDeque::new(),
            progress_at: now,
            handshake_progress_at: now,
        };
        channel.set_apdu_limit(apdu_limit)?;
        Ok(channel)
    }

    pub(crate) fn set_apdu_limit(&mut self, limit: u16) -> Result<(), Refusal> {
        let capacity = self.route.capacity(limit);
        if capacity < MIN_CAPACITY + size_of::<Cookie>() {
            return Err(Refusal::NoRoom(limit));
        }
        self.capacity = capacity;
        Ok(())
    }

    pub(crate) fn set_record_limit(&mut self, limit: usize) {
        self.record_limit = limit;
    }

    pub(crate) fn route(&self) -> &Route {
        &self.route
    }

    pub(crate) fn cookie(&self) -> &Cookie {
        &self.cookie
    }

    pub(crate) fn is_lossy(&self) -> bool {
        self.lossy
    }

    pub(crate) fn backlog(&self) -> usize {
        self.sender.backlog()
    }

    /// Whether fragments are waiting for room in the window.
    pub(crate) fn has_unsent(&self) -> bool {
        self.sender.has_unsent()
    }

    /// Whether a part of a handshake message is not acknowledged yet.
    pub(crate) fn is_sending_handshake(&self) -> bool {
        self.sender.has_handshake_pieces()
    }

    pub(crate) fn progress_at(&self) -> Instant {
        self.progress_at
    }

    pub(crate) fn handshake_progress_at(&self) -> Instant {
        self.handshake_progress_at
    }

    pub(crate) fn sample_rtt(&mut self, rtt: Duration) {
        self.sender.rtt.sample(rtt);
    }

    /// `at_least`, or as long as `timeouts` retransmission timeouts if the link is that slow.
    pub(crate) fn patience(&self, at_least: Duration, timeouts: u32) -> Duration {
        at_least.max(self.sender.rtt.timeout() * timeouts)
    }

    /// Queues a message, and returns how many fragments it takes.
    pub(crate) fn send(&mut self, now: Instant, kind: Kind, bytes: Vec<u8>) -> usize {
        let cookie_len = if kind == Kind::Open {
            size_of::<Cookie>()
        } else {
            0
        };
        let capacity = self.capacity - cookie_len;
        if bytes.len() <= capacity + Part::OVERHEAD {
            self.send_piece(
                now,
                Piece {
                    kind,
                    part: None,
                    data: bytes,
                },
            );
            return 1;
        }

        let message = self.next_message;
        self.next_message = message.wrapping_add(1);
        for (index, data) in bytes.chunks(capacity).enumerate() {
            let part = Part {
                message,
                offset: index * capacity,
                total: bytes.len(),
            };
            self.send_piece(
                now,
                Piece {
                    kind,
                    part: Some(part),
                    data: data.to_vec(),
                },
            );
        }
        bytes.len().div_ceil(capacity)
    }

    /// Sends a record once and at once, ahead of any queue, if it fits into one APDU.
    pub(crate) fn send_best_effort(&mut self, now: Instant, record: Vec<u8>) {
        if record.len() <= self.capacity + Part::OVERHEAD {
            self.send_unacknowledged(&Piece {
                kind: Kind::Record,
                part: None,
                data: record,
            });
        } else {
            self.send(now, Kind::Record, record);
        }
    }

    fn send_piece(&mut self, now: Instant, piece: Piece) {
        if self.lossy {
            self.sender.push(now, piece);
            self.fill_window(now);
        } else {
            self.send_unacknowledged(&piece);
        }
    }

    fn send_unacknowledged(&mut self, piece: &Piece) {
        let id = self.next_unacknowledged.id(0);
        self.next_unacknowledged = self.next_unacknowledged.plus(1);
        self.outgoing
            .push_back(encode(&self.route, &self.cookie, id, false, piece));
    }

    fn fill_window(&mut self, now: Instant) {
        self.sender.fill_window(now, |id, piece| {
            self.outgoing
                .push_back(encode(&self.route, &self.cookie, id, true, piece));
        });
    }

    /// Takes in a fragment, and returns whether to acknowledge it.
    pub(crate) fn handle_fragment(&mut self, now: Instant, fragment: &Fragment<'_>) -> bool {
        let piece = Piece {
            kind: fragment.kind,
            part: fragment.part,
            data: fragment.data.to_vec(),
        };
        if !self.lossy {
            self.note_progress(now, piece.kind);
            self.reassemble(piece);
            return fragment.wants_acknowledgement;
        }
        if !fragment.wants_acknowledgement {
            self.incoming.push_back(match (piece.kind, piece.part) {
                (Kind::Record, None) => {
                    Message::whole(piece, self.record_limit).map(|message| Message {
                        best_effort: true,
                        ..message
                    })
                }
                _ => Err(Refusal::StrayFragment),
            });
            return false;
        }

        let (sequence, _) = Sequence::from_id(fragment.id);
        let arrival = self
            .receiver
            .insert(sequence, piece, self.reordering_room());
        if arrival == Arrival::New {
            self.note_progress(now, fragment.kind);
        }
        while let Some(piece) = self.receiver.pop() {
            self.reassemble(piece);
        }
        arrival != Arrival::Dropped
    }

    /// Enough for the longest message that is expected, however finely it is cut.
    fn reordering_room(&self) -> usize {
        let longest = match self.record_limit {
            0 => MAX_OPEN_LEN,
            limit => limit.max(MAX_HANDSHAKE_LEN),
        };
        longest + PIECE_COST * longest.div_ceil(self.capacity - size_of::<Cookie>())
    }

    pub(crate) fn acknowledge(&mut self, id: u32) {
        self.outgoing
            .push_back(self.route.status(id, c1222::ResponseCode::OK));
    }

    fn reassemble(&mut self, piece: Piece) {
        let limit = match piece.kind {
            Kind::Probe | Kind::Cookie | Kind::Open => MAX_OPEN_LEN,
            Kind::Hello | Kind::Reply => MAX_HANDSHAKE_LEN,
            Kind::Record => self.record_limit,
        };
        self.incoming
            .extend(self.reassembly.push(piece, limit).transpose());
    }

    pub(crate) fn handle_acknowledgement(&mut self, now: Instant, id: u32) {
        if let Some(kind) = self.sender.acknowledge(now, id) {
            self.note_progress(now, kind);
            self.fill_window(now);
        }
    }

    fn note_progress(&mut self, now: Instant, kind: Kind) {
        self.progress_at = now;
        if kind != Kind::Record {
            self.handshake_progress_at = now;
        }
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) -> Result<(), Stalled> {
        self.sender.retransmit(now, |id, piece| {
            self.outgoing
                .push_back(encode(&self.route, &self.cookie, id, true, piece));
        })
    }

    pub(crate) fn poll_timeout(&self) -> Option<Instant> {
        self.sender.next_due()
    }

    pub(crate) fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let apdu = self.outgoing.pop_front();
        release_if_empty(&mut self.outgoing);
        apdu
    }

    pub(crate) fn poll_message(&mut self) -> Option<Result<Message, Refusal>> {
        let message = self.incoming.pop_front();
        release_if_empty(&mut self.incoming);
        message
    }
}

fn encode(
    route: &Route,
    cookie: &Cookie,
    id: u32,
    wants_acknowledgement: bool,
    piece: &Piece,
) -> Vec<u8> {
    route.write(&Fragment {
        id,
        wants_acknowledgement,
        kind: piece.kind,
        cookie: (piece.kind == Kind::Open).then_some(*cookie),
        part: piece.part,
        data: &piece.data,
    })
}

/// A hub has thousands of idle channels, so none keeps the room that its last burst needed. The
/// little that a lone message takes is kept for the next.
fn release_if_empty<T>(queue: &mut VecDeque<T>) {
    if queue.is_empty() && queue.capacity() > 4 {
        queue.shrink_to_fit();
    }
}
