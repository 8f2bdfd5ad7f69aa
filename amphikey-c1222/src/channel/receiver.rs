//! Puts datagrams back in order, and drops their duplicates.

use std::collections::BTreeMap;

use super::WINDOW_SPAN;
use super::reassembly::Piece;
use super::sequence::Sequence;

/// What a waiting piece is charged beyond its data, so that tiny ones cannot pile up.
pub(super) const PIECE_COST: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    New,
    Duplicate,
    /// There is no room for it now, so it is not acknowledged and will come again.
    Dropped,
}

#[derive(Debug)]
pub(super) struct Receiver {
    first: Sequence,
    /// How many pieces have had their turn.
    delivered: u64,
    /// By distance from `first`.
    early: BTreeMap<u64, Piece>,
    early_cost: usize,
}

impl Receiver {
    pub(super) fn new(first: Sequence) -> Self {
        Self {
            first,
            delivered: 0,
            early: BTreeMap::new(),
            early_cost: 0,
        }
    }

    /// Keeps the piece until its turn, with at most `room` bytes waiting behind a gap.
    pub(super) fn insert(&mut self, sequence: Sequence, piece: Piece, room: usize) -> Arrival {
        let next = self.first.plus(self.delivered);
        let ahead = sequence.since(next);
        // The sender of a duplicate from further back has had its acknowledgement.
        if (1..=WINDOW_SPAN).contains(&next.since(sequence))
            || self.early.contains_key(&(self.delivered + ahead))
        {
            return Arrival::Duplicate;
        }
        if ahead >= WINDOW_SPAN || (ahead > 0 && self.early_cost + cost(&piece) > room) {
            return Arrival::Dropped;
        }
        self.early_cost += cost(&piece);
        self.early.insert(self.delivered + ahead, piece);
        Arrival::New
    }

    /// The piece whose turn it is, if it has arrived.
    pub(super) fn pop(&mut self) -> Option<Piece> {
        let piece = self.early.remove(&self.delivered)?;
        self.early_cost -= cost(&piece);
        self.delivered += 1;
        if self.early.is_empty() {
            // An emptied tree keeps its root until it is cleared.
            self.early.clear();
        }
        Some(piece)
    }
}

fn cost(piece: &Piece) -> usize {
    piece.data.len() + PIECE_COST
}
