//! Counts sessions, messages and refusals, and logs the refusals.

mod audit;
mod fleet;
mod observer;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Arguments;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::HandshakeReport;
use amphikey_model::name::Name;
use amphikey_model::status;
use amphikey_model::status::{ByMode, Reason, RecentRefusal, Refused, Totals};
use amphikey_model::throttle::Throttle;

use self::audit::AuditQueue;
pub use self::audit::RefusalSummary;
use self::fleet::Fleet;
use self::observer::Observer;
use crate::time::Now;

/// Each reason has its own rate limit, so that a flood of one hides no other.
const LOG_BURST: u32 = 500;
const LOG_INTERVAL: Duration = Duration::from_millis(100);
const RECENT_PER_REASON: usize = 10;

#[derive(Debug, Default)]
pub struct Stats {
    pub totals: Totals,
    pub open_sessions: ByMode,
    pub fleet: Fleet,
    pub audit: AuditQueue,
    pub observer: Observer,
    sessions: BTreeMap<(Fingerprint, Mode), Session>,
    logs: BTreeMap<Reason, Log>,
}

#[derive(Debug)]
struct Session {
    since: Instant,
    handshake: HandshakeReport,
    messages: u64,
}

#[derive(Debug)]
struct Log {
    throttle: Throttle,
    recent: VecDeque<LoggedRefusal>,
}

#[derive(Debug, Clone)]
struct LoggedRefusal {
    at: Instant,
    reason: Reason,
    device: Option<Name>,
    meter: Option<String>,
    message: String,
}

impl Stats {
    pub fn refuse<'a>(
        &mut self,
        now: Instant,
        refused: impl Into<Refused<'a>>,
        line: Arguments<'_>,
    ) {
        let refused = refused.into();
        let reason = refused.reason;
        *self.totals.refusals.entry(reason).or_default() += 1;
        self.audit.count(now, &refused, line);

        let log = self.logs.entry(reason).or_insert_with(|| Log {
            throttle: Throttle::new(LOG_BURST, LOG_INTERVAL),
            recent: VecDeque::new(),
        });
        let Some(unlogged) = log.throttle.admit(now) else {
            return;
        };
        let note = LoggedRefusal {
            at: now,
            reason,
            device: refused.device.cloned(),
            meter: refused.meter.map(ToString::to_string),
            message: line.to_string(),
        };
        tracing::warn!(
            reason = reason.as_str(),
            device = refused.device.map(Name::as_str),
            meter = note.meter,
            origin = refused.origin,
            unlogged = (unlogged > 0).then_some(unlogged),
            "{line}"
        );
        if let Reason::UnverifiedKey | Reason::RevokedKey | Reason::Link = reason {
            self.fleet.note_refusal(&note);
        }
        log.recent.truncate(RECENT_PER_REASON - 1);
        log.recent.push_front(note);
    }

    /// The last few of each reason, newest first.
    pub fn recent_refusals(&self, now: Now) -> Vec<RecentRefusal> {
        let mut notes: Vec<_> = self.logs.values().flat_map(|log| &log.recent).collect();
        notes.sort_by_key(|note| std::cmp::Reverse(note.at));
        notes.into_iter().map(|note| note.report(now)).collect()
    }

    pub fn session_started(
        &mut self,
        now: Instant,
        peer: Fingerprint,
        mode: Mode,
        handshake: HandshakeReport,
    ) {
        *self.totals.handshakes.of(mode) += 1;
        let replaced = self.sessions.remove(&(peer, mode));
        *self.open_sessions.of(mode) += u64::from(replaced.is_none());
        let session = Session {
            since: now,
            handshake,
            messages: replaced.map_or(0, |replaced| replaced.messages),
        };
        self.sessions.insert((peer, mode), session);
    }

    pub fn link_ended(&mut self, peer: Fingerprint) {
        for mode in [Mode::Deniable, Mode::Authenticated] {
            let ended = self.sessions.remove(&(peer, mode));
            *self.open_sessions.of(mode) -= u64::from(ended.is_some());
        }
    }

    pub fn count_message(&mut self, peer: Fingerprint, mode: Mode, len: usize) {
        *self.totals.messages.of(mode) += 1;
        *self.totals.bytes.of(mode) += len as u64;
        if let Some(session) = self.sessions.get_mut(&(peer, mode)) {
            session.messages += 1;
        }
    }

    /// The sessions of one peer, or of all. `describe` gives a peer's device name and address.
    pub fn sessions(
        &self,
        now: Instant,
        of: Option<Fingerprint>,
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
        let sessions = match of {
            Some(peer) => self
                .sessions
                .range((peer, Mode::Deniable)..=(peer, Mode::Authenticated)),
            None => self.sessions.range(..),
        };
        sessions.map(report).collect()
    }
}

impl LoggedRefusal {
    fn report(&self, now: Now) -> RecentRefusal {
        RecentRefusal {
            at: now.time_of(self.at),
            reason: self.reason,
            device: self.device.clone(),
            meter: self.meter.clone(),
            message: self.message.clone(),
        }
    }
}
