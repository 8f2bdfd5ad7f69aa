//! The two clocks that the engine reads beside `Instant`.

use rustix::time::{ClockId, clock_gettime};

use super::expiry::Uptime;

#[derive(Debug, Clone, Copy)]
pub struct Time {
    pub uptime: Uptime,
    /// Seconds since 1970. It is for evidence alone: nothing is decided by it.
    pub unix: u64,
}

impl Time {
    pub fn now() -> Self {
        Self {
            uptime: uptime(),
            unix: amphikey_model::evidence::unix_seconds(std::time::SystemTime::now()),
        }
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
