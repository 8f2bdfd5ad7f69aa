//! Counts the connections that were refused or broken, and logs a bounded number of them.

use std::fmt::Arguments;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const LINES_PER_PERIOD: u32 = 20;
const PERIOD: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct Failures(Mutex<Tally>);

#[derive(Debug, Default)]
struct Tally {
    total: u64,
    period_ends: Option<Instant>,
    logged: u32,
    unlogged: u64,
}

impl Failures {
    pub fn report(&self, line: Arguments<'_>) {
        let skipped = self.tally().count(Instant::now());
        match skipped {
            Some(0) => tracing::warn!("{line}"),
            Some(skipped) => tracing::warn!("{line} ({skipped} earlier failures were not logged)"),
            None => {}
        }
    }

    pub fn total(&self) -> u64 {
        self.tally().total
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tally {
    /// If this failure gets a line: how many before it got none.
    fn count(&mut self, now: Instant) -> Option<u64> {
        self.total += 1;
        if self.period_ends.is_none_or(|end| now >= end) {
            (self.period_ends, self.logged) = (Some(now + PERIOD), 0);
        }
        if self.logged == LINES_PER_PERIOD {
            self.unlogged += 1;
            return None;
        }
        self.logged += 1;
        Some(std::mem::take(&mut self.unlogged))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_few_lines_and_the_next_line_counts_the_rest() {
        let (mut tally, now) = (Tally::default(), Instant::now());
        assert_eq!((0..1000).filter_map(|_| tally.count(now)).count(), 20);
        assert_eq!(tally.count(now + PERIOD), Some(980));
        assert_eq!(tally.count(now + PERIOD), Some(0));
        assert_eq!(tally.total, 1002);
    }
}
