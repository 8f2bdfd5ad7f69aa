//! Reads the clocks for the engine.

use std::time::{Duration, Instant};

use amphikey_engine::{Now, Uptime};
use jiff::Timestamp;
use rustix::time::{ClockId, clock_gettime};

/// `idle_since` is when the driver began to wait, if that was noted.
pub fn now(idle_since: Option<Uptime>) -> Now {
    let uptime = uptime();
    Now {
        instant: Instant::now(),
        uptime,
        wall: Timestamp::now(),
        idle: idle_since.map_or(Duration::ZERO, |since| uptime.since(since)),
    }
}

/// Unlike `Instant`, this goes on while the machine is suspended.
pub fn uptime() -> Uptime {
    #[cfg(target_os = "linux")]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(not(target_os = "linux"))]
    let time = clock_gettime(ClockId::Monotonic);
    Uptime::from_micros(time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000)
}
