use std::time::{Duration, Instant};

use rand_core::CryptoRng;

const FIRST: Duration = Duration::from_secs(1);
/// The longest wait early in an outage, so that a device is back soon after a restart.
const SHORT_OUTAGE: Duration = Duration::from_secs(15);
/// The longest wait of all, so that a refused device wastes little of a metered link.
const LONG_OUTAGE: Duration = Duration::from_secs(300);

/// Spaces out retries, and never gives up.
#[derive(Debug, Default)]
pub(super) struct Backoff {
    failing_since: Option<Instant>,
    failures: u32,
}

impl Backoff {
    /// When to try again. The wait doubles up to 15 s, and then grows as an eighth of the outage.
    pub(super) fn fail(&mut self, now: Instant, rng: &mut dyn CryptoRng) -> Instant {
        let outage = now - *self.failing_since.get_or_insert(now);
        let doubled = FIRST * (1 << self.failures.min(10));
        self.failures = self.failures.saturating_add(1);
        now + jitter(
            doubled.min((outage / 8).clamp(SHORT_OUTAGE, LONG_OUTAGE)),
            0.5,
            rng,
        )
    }

    pub(super) fn reset(&mut self) {
        *self = Self::default();
    }
}

/// A random time from `lowest × longest` to `longest`, so that a fleet does not act in step.
pub(super) fn jitter(longest: Duration, lowest: f64, rng: &mut dyn CryptoRng) -> Duration {
    let random = f64::from(rng.next_u32()) / f64::from(u32::MAX);
    longest.mul_f64(lowest + (1.0 - lowest) * random)
}
