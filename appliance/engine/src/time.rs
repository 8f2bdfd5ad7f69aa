//! The time, as a driver passes it in.

use std::ops::Add;
use std::time::{Duration, Instant};

use jiff::Timestamp;

/// One reading of a node's three clocks.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    /// Drives all timers. It may stand still while the machine is suspended.
    pub instant: Instant,
    /// Decides when commands expire. It goes on while the machine is suspended.
    pub uptime: Uptime,
    /// Only for evidence and status, so it may be wrong or jump.
    pub wall: Timestamp,
    /// How long the driver waited for this input or timeout. It is read only while
    /// [`Engine::needs_idle_time`](crate::Engine::needs_idle_time), and may be zero otherwise.
    pub idle: Duration,
}

impl Now {
    pub(crate) fn unix_seconds(self) -> u64 {
        self.wall.as_second().try_into().unwrap_or(0)
    }

    /// The wall time of a past instant, to the second. It is not stored, because a gateway without
    /// a battery may have started in 1970.
    pub(crate) fn time_of(self, instant: Instant) -> Timestamp {
        let then = self
            .wall
            .checked_sub(self.instant - instant)
            .unwrap_or(self.wall);
        Timestamp::from_second(then.as_second()).unwrap_or(then)
    }
}

/// A reading of a clock that never jumps. Each node's clock has its own origin.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uptime(pub(crate) i64);

impl Uptime {
    /// Clamps `micros`, because a peer may send any number and sums must not overflow.
    pub fn from_micros(micros: u64) -> Self {
        Self(micros.min(1 << 60) as i64)
    }

    /// Microseconds since the clock's origin.
    pub fn as_micros(self) -> u64 {
        self.0.max(0) as u64
    }

    /// The time since `earlier`, or zero if that is later.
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

/// Where the virtual clock of a test starts.
#[cfg(test)]
#[expect(
    clippy::disallowed_methods,
    reason = "there is no other way to make an Instant"
)]
pub fn test_start() -> Instant {
    Instant::now()
}

#[cfg(test)]
pub fn ms(millis: u64) -> Uptime {
    Uptime::from_micros(millis * 1000)
}
