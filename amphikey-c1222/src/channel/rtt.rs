use std::time::Duration;

const INITIAL_TIMEOUT: Duration = Duration::from_secs(1);
const MIN_MARGIN: Duration = Duration::from_millis(200);
const MAX_TIMEOUT: Duration = Duration::from_secs(20);
/// Loss on a field link is mostly noise, not congestion, so backing off stops early.
const MAX_BACKOFF: Duration = Duration::from_secs(3);

/// The round-trip estimator of RFC 6298.
#[derive(Debug, Default)]
pub(super) struct Rtt {
    smoothed: Option<Duration>,
    variation: Duration,
}

impl Rtt {
    pub(super) fn sample(&mut self, rtt: Duration) {
        match self.smoothed {
            None => (self.smoothed, self.variation) = (Some(rtt), rtt / 2),
            Some(smoothed) => {
                self.variation = (self.variation * 3 + smoothed.abs_diff(rtt)) / 4;
                self.smoothed = Some((smoothed * 7 + rtt) / 8);
            }
        }
    }

    pub(super) fn timeout(&self) -> Duration {
        self.smoothed.map_or(INITIAL_TIMEOUT, |smoothed| {
            (smoothed + MIN_MARGIN.max(self.variation * 4)).min(MAX_TIMEOUT)
        })
    }

    /// The wait for an acknowledgement after transmission number `attempt`, counted from 0.
    /// It doubles with every second one.
    pub(super) fn timeout_for(&self, attempt: u32) -> Duration {
        let timeout = self.timeout();
        (timeout * (1 << (attempt / 2).min(4))).min(timeout.max(MAX_BACKOFF))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timeout_follows_the_round_trip_time_up_and_down() {
        let mut rtt = Rtt::default();
        for millis in [20, 4_000, 100] {
            let sample = Duration::from_millis(millis);
            (0..100).for_each(|_| rtt.sample(sample));
            assert!(
                (sample..sample + 2 * MIN_MARGIN).contains(&rtt.timeout()),
                "{rtt:?}"
            );
        }
    }
}
