//! Puts datagrams back in order, and drops their duplicates.

use std::collections::VecDeque;

use super::WINDOW_FRAGMENTS;
use super::reassembly::Piece;
use super::sequence::Sequence;

/// A duplicate from further back is not acknowledged again: its sender has long moved on.
const REMEMBERED: usize = 8 * WINDOW_FRAGMENTS;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    New,
    Duplicate,
    /// There is no room for it now, so it is not acknowledged and will come again.
    Dropped,
}

#[derive(Debug)]
pub(super) struct Receiver {
    next: Sequence,
    /// Slot `n` is for fragment `next + n`.
    early: VecDeque<Option<Piece>>,
    early_bytes: usize,
}

impl Receiver {
    pub(super) fn new(first: Sequence) -> Self {
        Self {
            next: first,
            early: VecDeque::new(),
            early_bytes: 0,
        }
    }

    /// Keeps the piece until its turn, with at most `room` bytes waiting behind a gap.
    pub(super) fn insert(&mut self, sequence: Sequence, piece: Piece, room: usize) -> Arrival {
        let slot = sequence.since(self.next);
        if (1..=REMEMBERED).contains(&self.next.since(sequence))
            || matches!(self.early.get(slot), Some(Some(_)))
        {
            return Arrival::Duplicate;
        }
        if slot >= WINDOW_FRAGMENTS || (slot > 0 && self.early_bytes + piece.data.len() > room) {
            return Arrival::Dropped;
        }
        if slot >= self.early.len() {
            self.early.resize_with(slot + 1, || None);
        }
        self.early_bytes += piece.data.len();
        self.early[slot] = Some(piece);
        Arrival::New
    }

    /// The piece whose turn it is, if it has arrived.
    pub(super) fn pop(&mut self) -> Option<Piece> {
        let piece = self.early.front_mut()?.take()?;
        self.early.pop_front();
        self.early_bytes -= piece.data.len();
        self.next = self.next.plus(1);
        super::release_if_empty(&mut self.early);
        Some(piece)
    }
}
