//! Rate limiting, for log lines.

use std::time::{Duration, Instant};

/// Lets a burst of events through, and then one in each interval. It counts the rest.
#[derive(Debug)]
pub struct Throttle {
    burst: u32,
    interval: Duration,
    /// When the burst is whole again.
    rested_at: Option<Instant>,
    held_back: u64,
    total: u64,
}

impl Throttle {
    pub const fn new(burst: u32, interval: Duration) -> Self {
        Self {
            burst,
            interval,
            rested_at: None,
            held_back: 0,
            total: 0,
        }
    }

    /// If this event may pass: how many did not, since the last that did.
    pub fn admit(&mut self, now: Instant) -> Option<u64> {
        self.total += 1;
        let rested_at = self.rested_at.map_or(now, |at| at.max(now)) + self.interval;
        if rested_at > now + self.interval * self.burst {
            self.held_back += 1;
            return None;
        }
        self.rested_at = Some(rested_at);
        Some(std::mem::take(&mut self.held_back))
    }

    pub fn total(&self) -> u64 {
        self.total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_few_lines_and_the_next_line_counts_the_rest() {
        let (second, now) = (Duration::from_secs(1), Instant::now());
        let mut throttle = Throttle::new(20, second);
        assert_eq!((0..1000).filter_map(|_| throttle.admit(now)).count(), 20);
        assert_eq!(throttle.admit(now + second), Some(980));
        assert_eq!(throttle.admit(now + second), None);
        assert_eq!(throttle.total(), 1002);
    }
}
