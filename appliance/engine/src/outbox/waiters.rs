//! The connections on which meters wait for the answers to kept messages.

use std::collections::BTreeMap;

use super::Waiter;
use crate::sockets::ConnectionId;

#[derive(Debug, Default)]
pub struct Waiters {
    /// How many answers each is owed, and its key in `by_turn`.
    by_id: BTreeMap<ConnectionId, (usize, u64)>,
    by_turn: BTreeMap<u64, ConnectionId>,
    turns: u64,
    /// Those that are owed none any more, and so may be closed.
    pub released: Vec<ConnectionId>,
}

impl Waiters {
    pub fn contains(&self, id: ConnectionId) -> bool {
        self.by_id.contains_key(&id)
    }

    /// Forgets the one that has been quiet longest.
    pub fn take_quietest(&mut self) -> Option<ConnectionId> {
        let (_, id) = self.by_turn.pop_first()?;
        self.by_id.remove(&id);
        Some(id)
    }

    pub(super) fn add(&mut self, waiter: Option<Waiter>) {
        let Some(Waiter::Stream(id)) = waiter else {
            return;
        };
        self.turns += 1;
        let (owed, turn) = self.by_id.entry(id).or_default();
        self.by_turn.remove(turn);
        (*owed, *turn) = (*owed + 1, self.turns);
        self.by_turn.insert(self.turns, id);
    }

    pub(super) fn remove(&mut self, waiter: Option<Waiter>) {
        if let Some(Waiter::Stream(id)) = waiter
            && let Some((owed, turn)) = self.by_id.get_mut(&id)
        {
            *owed -= 1;
            if *owed == 0 {
                self.by_turn.remove(turn);
                self.by_id.remove(&id);
                self.released.push(id);
            }
        }
    }
}
