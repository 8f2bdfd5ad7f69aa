//! Cookies: proof of an address that costs the server no memory.

use std::fmt;
use std::time::{Duration, Instant};

use hmac::{Hmac, KeyInit, Mac};
use rand_core::CryptoRng;
use sha2::Sha256;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::Path;
use crate::wire::{Cookie, Packet};

/// A cookie is good in the period of its issue, and in the next.
const PERIOD: Duration = Duration::from_secs(60);

pub(super) struct Cookies {
    keyed: Hmac<Sha256>,
    start: Instant,
}

impl Cookies {
    pub(super) fn new(now: Instant, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let mut key = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut *key);
        let keyed = Hmac::new_from_slice(&*key).expect("HMAC takes keys of any length");
        Self { keyed, start: now }
    }

    pub(super) fn issue(&self, now: Instant, path: Path, packet: &Packet<'_>) -> Cookie {
        self.compute(self.period(now), path, packet)
    }

    pub(super) fn is_valid(
        &self,
        now: Instant,
        path: Path,
        packet: &Packet<'_>,
        cookie: &Cookie,
    ) -> bool {
        let period = self.period(now);
        let was_issued_in = |period| {
            let matches = bool::from(self.compute(period, path, packet).ct_eq(cookie));
            // Public: the verdict, and the period, which the sender knows.
            #[cfg(amphikey_memcheck)]
            let matches = memcheck::declassify(matches);
            matches
        };
        was_issued_in(period) || was_issued_in(period.saturating_sub(1))
    }

    fn period(&self, now: Instant) -> u64 {
        (now - self.start).as_secs() / PERIOD.as_secs()
    }

    fn compute(&self, period: u64, path: Path, packet: &Packet<'_>) -> Cookie {
        let mut mac = self.keyed.clone();
        mac.update(&period.to_be_bytes());
        mac.update(&packet.channel.to_be_bytes());
        // A path's text holds no line feed, so the two fields cannot be mistaken for each other.
        mac.update(format!("{path}\n").as_bytes());
        mac.update(packet.from.as_bytes());
        let tag = mac.finalize().into_bytes();
        std::array::from_fn(|i| tag[i])
    }
}

impl fmt::Debug for Cookies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}
