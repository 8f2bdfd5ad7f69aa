//! Tells a broadcast that has come back to a hub from a head-end's own repeat. C12.22 has no hop
//! count, and the bytes are the same, so it goes by who sends them and how soon.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use amphikey_model::status::Reason;

use crate::hashing::FastMap;
use crate::relay::assembly::Digest;
use crate::relay::fault::Fault;

const MAX_REMEMBERED: usize = 4096;
/// How long the same bytes count as an echo: from another host, and from another port of the first.
const OTHER_HOST: Duration = Duration::from_secs(60);
const OTHER_PORT: Duration = Duration::from_secs(10);
/// A head-end that uses a new port for each message may repeat a broadcast this often in a row.
const MAX_REPEATS: u32 = 3;

#[derive(Debug, Default)]
pub struct RecentBroadcasts {
    by_digest: FastMap<Digest, Sighting>,
    /// Oldest first.
    order: VecDeque<Digest>,
}

#[derive(Debug)]
struct Sighting {
    origin: String,
    /// When it was last passed on.
    at: Instant,
    repeats: u32,
}

impl RecentBroadcasts {
    /// `is_connected` says whether an origin still has the TCP connection that it sent on.
    pub fn check(
        &self,
        now: Instant,
        (digest, origin): (&Digest, &str),
        is_connected: impl FnOnce(&str) -> bool,
    ) -> Result<(), Fault> {
        let Some(first) = self.by_digest.get(digest).filter(|it| it.origin != origin) else {
            return Ok(());
        };
        let age = now - first.at;
        let is_echo = match host_of(&first.origin) == host_of(origin) {
            true => {
                age < OTHER_PORT && (first.repeats >= MAX_REPEATS || is_connected(&first.origin))
            }
            false => age < OTHER_HOST,
        };
        let cause = format!(
            "this broadcast has just gone out for {}, and has come back: something passes broadcasts to the hub",
            first.origin
        );
        (!is_echo)
            .then_some(())
            .ok_or_else(|| Fault::of(Reason::Loop, cause))
    }

    /// It has passed the check, and goes out.
    pub fn note(&mut self, now: Instant, (digest, origin): (&Digest, &str)) {
        let fresh = Sighting {
            origin: origin.into(),
            at: now,
            repeats: 0,
        };
        match self.by_digest.get_mut(digest) {
            Some(first) if first.origin != origin && now - first.at < OTHER_PORT => {
                (first.at, first.repeats) = (now, first.repeats + 1);
            }
            Some(first) => *first = fresh,
            None => {
                self.by_digest.insert(*digest, fresh);
                self.order.push_back(*digest);
                if self.order.len() > MAX_REMEMBERED
                    && let Some(oldest) = self.order.pop_front()
                {
                    self.by_digest.remove(&oldest);
                }
            }
        }
    }
}

/// Of an origin such as `tcp://192.0.2.7:4711`.
fn host_of(origin: &str) -> &str {
    let address = origin.split_once("://").map_or(origin, |(_, it)| it);
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}
