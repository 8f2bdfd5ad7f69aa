//! Exponential backoff against guessing passwords and codes.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use amphikey_model::endpoint::customer_of;
use sha2::{Digest, Sha256};

const MAX_COUNTERS: usize = 10_000;
/// A counter is reset after this long without a failure.
const MEMORY: Duration = Duration::from_secs(3600);

#[derive(Debug, Default)]
pub struct LoginBackoff(Mutex<HashMap<Key, Counter>>);

/// Names are hashed: one may be very long, or a password typed into the wrong field.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Key {
    Pair(String, [u8; 32]),
    Origin(String),
    Name([u8; 32]),
}

#[derive(Debug, Clone, Copy)]
struct Counter {
    failures: u32,
    last: Instant,
    /// The previous `last`, restored if the attempt succeeds.
    before: Instant,
}

impl Key {
    fn all(origin: &str, name: &str) -> [Self; 3] {
        let origin = origin
            .parse()
            .map_or(origin.into(), |address| customer_of(address).to_string());
        let name = Sha256::digest(name).into();
        [
            Self::Pair(origin.clone(), name),
            Self::Origin(origin),
            Self::Name(name),
        ]
    }

    /// The failures allowed without a wait, and the longest wait. One address alone cannot reach a
    /// name's limit, so it cannot lock that user out everywhere.
    fn terms(&self) -> (u32, Duration) {
        match self {
            Self::Pair(..) => (5, Duration::from_secs(15 * 60)),
            Self::Origin(_) => (20, Duration::from_secs(15 * 60)),
            Self::Name(_) => (100, Duration::from_secs(60)),
        }
    }

    fn wait(&self, counter: Counter, now: Instant) -> Duration {
        let (free, longest) = self.terms();
        let Some(excess) = counter.failures.checked_sub(free) else {
            return Duration::ZERO;
        };
        let pause = Duration::from_secs(15 << excess.min(10)).min(longest);
        (counter.last + pause).saturating_duration_since(now)
    }
}

impl LoginBackoff {
    /// Counts an attempt as failed in advance, so that parallel attempts gain nothing. The error is
    /// how long to wait.
    pub fn begin(&self, now: Instant, origin: &str, name: &str) -> Result<(), Duration> {
        let (keys, mut counters) = (Key::all(origin, name), self.lock());
        counters.retain(|_, counter| now.saturating_duration_since(counter.last) < MEMORY);
        let waits = keys
            .iter()
            .filter_map(|key| Some(key.wait(*counters.get(key)?, now)));
        if let Some(wait) = waits.max().filter(|wait| !wait.is_zero()) {
            return Err(wait);
        }

        while counters.len() + keys.len() > MAX_COUNTERS {
            let mildest = counters
                .iter()
                .min_by_key(|(_, counter)| (counter.failures, counter.last));
            let Some(key) = mildest.map(|(key, _)| key.clone()) else {
                break;
            };
            counters.remove(&key);
        }
        for key in keys {
            let counter = counters.entry(key).or_insert(Counter {
                failures: 0,
                last: now,
                before: now,
            });
            counter.before = counter.last;
            (counter.failures, counter.last) = (counter.failures + 1, now);
        }
        Ok(())
    }

    /// Takes back the current attempt only. Otherwise anyone with an account could reset the
    /// counters between guesses at another's.
    pub fn forgive(&self, origin: &str, name: &str) {
        let mut counters = self.lock();
        for key in Key::all(origin, name) {
            if let Some(counter) = counters.get_mut(&key) {
                counter.failures = counter.failures.saturating_sub(1);
                counter.last = counter.before;
            }
        }
    }

    /// Forgets this user's failures from this address.
    pub fn succeed(&self, origin: &str, name: &str) {
        self.forgive(origin, name);
        let [pair, ..] = Key::all(origin, name);
        self.lock().remove(&pair);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Key, Counter>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many guesses get through in a day, at one try a second.
    fn guesses(mut attempt: impl FnMut(&LoginBackoff, Instant, u64) -> bool) -> usize {
        let (backoff, start) = (LoginBackoff::default(), Instant::now());
        let seconds = 0..24 * 3600;
        seconds
            .filter(|second| attempt(&backoff, start + Duration::from_secs(*second), *second))
            .count()
    }

    #[test]
    fn one_address_gets_about_a_hundred_guesses_a_day_however_it_spreads_them() {
        let one_name = guesses(|backoff, now, _| backoff.begin(now, "192.0.2.1", "ana").is_ok());
        let many_names = guesses(|backoff, now, second| {
            let origin = format!("2001:db8::{:x}", second % 0xffff);
            backoff.begin(now, &origin, &second.to_string()).is_ok()
        });
        assert!((100..130).contains(&one_name), "{one_name}");
        assert!((100..130).contains(&many_names), "{many_names}");
    }

    #[test]
    fn a_guesser_does_not_lock_the_user_out_elsewhere() {
        let (backoff, now) = (LoginBackoff::default(), Instant::now());
        while backoff.begin(now, "192.0.2.1", "ana").is_ok() {}
        assert_eq!(
            backoff.begin(now, "192.0.2.1", "ana"),
            Err(Duration::from_secs(15))
        );
        assert_eq!(backoff.begin(now, "192.0.2.2", "ana"), Ok(()));
    }

    #[test]
    fn a_good_login_starts_no_wait() {
        let (backoff, start) = (LoginBackoff::default(), Instant::now());
        for name in 0..20 {
            backoff
                .begin(start, "127.0.0.1", &name.to_string())
                .unwrap();
        }
        for _ in 0..3 {
            backoff
                .begin(start + Duration::from_secs(15), "127.0.0.1", "ana")
                .unwrap();
            backoff.succeed("127.0.0.1", "ana");
        }
    }

    #[test]
    fn logging_in_as_oneself_buys_no_guesses_at_another() {
        let (backoff, now) = (LoginBackoff::default(), Instant::now());
        let tries = (0..100).filter(|_| {
            backoff.begin(now, "192.0.2.1", "mallory").unwrap();
            backoff.succeed("192.0.2.1", "mallory");
            backoff.begin(now, "192.0.2.1", "ana").is_ok()
        });
        assert_eq!(tries.count(), 5);
    }
}
