use std::ops::RangeInclusive;
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;

use super::{millis, secs};

/// What happens to an APDU on its way, in either direction. Streams suffer only the delay.
#[derive(Debug, Clone)]
pub struct Network {
    pub delay: RangeInclusive<Duration>,
    pub loss: f64,
    pub duplication: f64,
    /// The share of datagrams that are up to a second late, on top of the delay.
    pub reordering: f64,
    /// Nothing passes, not even the end of a stream.
    pub black_hole: bool,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            delay: millis(10)..=millis(100),
            loss: 0.0,
            duplication: 0.0,
            reordering: 0.0,
            black_hole: false,
        }
    }
}

impl Network {
    pub(super) fn stream_delay(&self, rng: &mut StdRng) -> Duration {
        rng.random_range(self.delay.clone())
    }

    /// The delay of each copy of a datagram that arrives.
    pub(super) fn datagram_delays(&self, rng: &mut StdRng) -> Vec<Duration> {
        let mut delays = Vec::new();
        for _ in 0..1 + u8::from(rng.random_bool(self.duplication)) {
            let mut delay = rng.random_range(self.delay.clone());
            if rng.random_bool(self.reordering) {
                delay += rng.random_range(Duration::ZERO..secs(1));
            }
            if !rng.random_bool(self.loss) {
                delays.push(delay);
            }
        }
        delays
    }
}
