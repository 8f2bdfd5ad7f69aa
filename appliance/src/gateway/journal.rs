//! What the engine remembers for `status`, and how it logs what it refuses.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Arguments;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::HandshakeReport;

use super::status;

/// Each source logs this many refusals at once, and then ten a second.
const LOG_BURST: u32 = 500;
const LOG_INTERVAL: Duration = Duration::from_millis(100);

/// Sources of refusals are limited apart, so that a flood from outside hides nothing from inside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// From the WAN, in no known key's name.
    Strangers,
    Links,
    Messages,
    Connections,
}

#[derive(Debug, Default)]
pub struct Journal {
    sessions: BTreeMap<(Fingerprint, Mode), Session>,
    throttles: HashMap<Source, Throttle>,
    pub refusals: u64,
}

#[derive(Debug)]
struct Session {
    since: Instant,
    handshake: HandshakeReport,
    messages: u64,
}

#[derive(Debug)]
struct Throttle {
    /// When the burst is whole again.
    rested_at: Instant,
    unlogged: u64,
}

impl Journal {
    pub fn refuse(&mut self, now: Instant, source: Source, line: Arguments<'_>) {
        self.refusals += 1;
        let throttle = self.throttles.entry(source).or_insert(Throttle {
            rested_at: now,
            unlogged: 0,
        });
        let rested_at = throttle.rested_at.max(now) + LOG_INTERVAL;
        if rested_at > now + LOG_INTERVAL * LOG_BURST {
            throttle.unlogged += 1;
            return;
        }
        throttle.rested_at = rested_at;
        match std::mem::take(&mut throttle.unlogged) {
            0 => tracing::warn!("{line}"),
            unlogged => tracing::warn!("{line} ({unlogged} more refusals were not logged)"),
        }
    }

    pub fn session_started(
        &mut self,
        now: Instant,
        peer: Fingerprint,
        mode: Mode,
        handshake: HandshakeReport,
    ) {
        let messages = self
            .sessions
            .get(&(peer, mode))
            .map_or(0, |replaced| replaced.messages);
        self.sessions.insert(
            (peer, mode),
            Session {
                since: now,
                handshake,
                messages,
            },
        );
    }

    pub fn link_ended(&mut self, peer: Fingerprint) {
        for mode in [Mode::Deniable, Mode::Authenticated] {
            self.sessions.remove(&(peer, mode));
        }
    }

    pub fn count_message(&mut self, peer: Fingerprint, mode: Mode) {
        if let Some(session) = self.sessions.get_mut(&(peer, mode)) {
            session.messages += 1;
        }
    }

    /// `describe` gives a peer's device name and address.
    pub fn sessions(
        &self,
        now: Instant,
        describe: impl Fn(&Fingerprint) -> (String, String),
    ) -> Vec<status::Session> {
        let report = |((peer, mode), session): (&(Fingerprint, Mode), &Session)| {
            let (device, address) = describe(peer);
            status::Session {
                device,
                mode: mode.to_string(),
                messages: session.messages,
                address,
                age_seconds: (now - session.since).as_secs(),
                handshake: status::Handshake {
                    hello_bytes: session.handshake.hello_len,
                    reply_bytes: session.handshake.reply_len,
                    fragments: session.handshake.fragments,
                    microseconds: session.handshake.elapsed.as_micros() as u64,
                },
            }
        };
        self.sessions.iter().map(report).collect()
    }
}
