//! A set that forgets, so that its size is bounded whatever is put in.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::time::{Duration, Instant};

use foldhash::quality::FixedState;

/// A value is kept for this long, unless [`GENERATION`] others come after it.
const MEMORY: Duration = Duration::from_secs(10 * 60);
const GENERATION: usize = 100_000;

/// Holds hashes, in a newer and an older generation.
#[derive(Debug, Default)]
pub struct RecentSet {
    newer: BTreeSet<u64>,
    older: BTreeSet<u64>,
    /// When the newer generation began.
    since: Option<Instant>,
}

impl RecentSet {
    pub fn insert(&mut self, now: Instant, value: impl Hash) {
        let age = self.since.map_or(Duration::MAX, |since| now - since);
        if age >= MEMORY || self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
            if age >= 2 * MEMORY {
                self.older.clear();
            }
            self.since = Some(now);
        }
        self.newer.insert(FixedState::default().hash_one(value));
    }

    pub fn is_empty(&self, now: Instant) -> bool {
        self.since.is_none_or(|since| now - since >= 2 * MEMORY)
    }

    pub fn contains(&self, now: Instant, value: impl Hash) -> bool {
        let hash = FixedState::default().hash_one(value);
        !self.is_empty(now) && (self.newer.contains(&hash) || self.older.contains(&hash))
    }
}
