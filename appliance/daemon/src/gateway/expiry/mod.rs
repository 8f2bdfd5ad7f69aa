//! What keeps a command from running late or out of order. Nothing here does I/O or reads a clock.

mod order;
mod peer_clock;
mod stall;

use std::ops::Add;
use std::time::Duration;

pub use self::order::{CommandOrder, Place, Turn};
pub use self::peer_clock::PeerClock;
pub use self::stall::StallDetector;

/// A reading of one node's clock that never steps, in microseconds. Readings of different nodes
/// are compared only through a [`PeerClock`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uptime(i64);

impl Uptime {
    /// A peer may send any number, and sums of a few must not overflow.
    pub fn from_micros(micros: u64) -> Self {
        Self(micros.min(1 << 60) as i64)
    }

    pub fn as_micros(self) -> u64 {
        self.0.max(0) as u64
    }

    /// Zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(Self(self.0 - earlier.0).as_micros())
    }
}

impl Add<Duration> for Uptime {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0 + time.as_micros() as i64)
    }
}

#[cfg(test)]
fn ms(millis: u64) -> Uptime {
    Uptime::from_micros(millis * 1000)
}
