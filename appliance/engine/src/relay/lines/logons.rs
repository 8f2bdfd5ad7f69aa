//! The C12.22 sessions that may be open on one connection. Many meters tie a session to its
//! connection, so a flow that shares that must not use another's by claiming the same ApTitle.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::heading::{Credential, Heading, SessionStep};
use crate::relay::lanes::{LaneId, Lanes};

/// After this silence, a session gives way to a flow that waits for it.
const SESSION_QUIET: Duration = Duration::from_secs(10);
const HIDDEN_SESSION_QUIET: Duration = Duration::from_secs(1);
/// How long an idle connection stays open for a session: at most, and for one in ciphertext.
const MAX_HOLD: Duration = Duration::from_secs(300);
const HIDDEN_HOLD: Duration = Duration::from_secs(30);
/// How long a session is remembered at least. A meter may grant more time than it was asked for.
pub const MEMORY: Duration = Duration::from_secs(600);

/// By [`Heading::pair`].
#[derive(Debug, Default)]
pub struct Logons(BTreeMap<u64, Logon>);

#[derive(Debug, Clone, Copy)]
struct Logon {
    lane: LaneId,
    used_at: Instant,
    kind: Kind,
}

#[derive(Debug, Clone, Copy)]
enum Kind {
    /// We have seen it begin, and it is its lane's alone.
    Seen { idle_time: Duration },
    /// Ciphertext may have begun one. It is open to requests with the same credential, and to
    /// those of its listener if only one has used it.
    Hidden {
        credential: Credential,
        listener: Option<u64>,
    },
}

impl Logons {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// If another flow's session bars this request, whether that may now be ended.
    pub fn bars(&self, id: LaneId, request: &Heading, lanes: &Lanes, now: Instant) -> Option<bool> {
        let logon = self.find(request).filter(|it| it.lane != id)?;
        let quiet = match logon.kind {
            Kind::Seen { .. } => SESSION_QUIET,
            Kind::Hidden {
                credential,
                listener,
            } if request.credential == Some(credential) || listener == Some(request.listener) => {
                return None;
            }
            Kind::Hidden { .. } => HIDDEN_SESSION_QUIET,
        };
        Some(lanes.get(logon.lane).is_none() || now - logon.used_at >= quiet)
    }

    pub fn is_held_by(&self, id: LaneId, request: &Heading) -> bool {
        self.find(request).is_some_and(|it| it.lane == id)
    }

    fn find(&self, request: &Heading) -> Option<&Logon> {
        (!self.0.is_empty()).then(|| self.0.get(&request.pair()))?
    }

    /// Notes a request that is written. Returns whether a session begins with it.
    pub fn note(&mut self, lane: LaneId, request: &Heading, now: Instant) -> bool {
        let earlier = self.find(request).map(|it| it.kind);
        let listener = match earlier {
            Some(Kind::Hidden { listener, .. }) => listener.filter(|it| *it == request.listener),
            _ => Some(request.listener),
        };
        let kind = match (earlier, request.session, request.credential) {
            (Some(kind @ Kind::Seen { .. }), ..) => kind,
            (_, Some(SessionStep::Begin(idle_time)), _) => Kind::Seen { idle_time },
            (_, _, Some(credential)) => Kind::Hidden {
                credential,
                listener,
            },
            (Some(kind), ..) => kind,
            (None, ..) => return false,
        };
        let used_at = now;
        (self.0).insert(
            request.pair(),
            Logon {
                lane,
                used_at,
                kind,
            },
        );
        earlier.is_none() && matches!(kind, Kind::Seen { .. })
    }

    pub fn end(&mut self, lane: LaneId, request: &Heading) {
        if self.is_held_by(lane, request) {
            self.0.remove(&request.pair());
        }
    }

    /// Whether a flow is in the midst of a session that we have seen begin.
    pub fn are_busy(&self, lanes: &Lanes, now: Instant) -> bool {
        self.any(lanes, now, |kind| match kind {
            Kind::Seen { .. } => SESSION_QUIET,
            Kind::Hidden { .. } => Duration::ZERO,
        })
    }

    /// Whether a flow may yet return to its session.
    pub fn keep_line(&self, lanes: &Lanes, now: Instant) -> bool {
        self.any(lanes, now, |kind| match kind {
            Kind::Seen { idle_time } => idle_time.min(MAX_HOLD),
            Kind::Hidden {
                credential: Credential::Key(_),
                ..
            } => HIDDEN_HOLD,
            Kind::Hidden { .. } => Duration::ZERO,
        })
    }

    fn any(&self, lanes: &Lanes, now: Instant, time_of: impl Fn(Kind) -> Duration) -> bool {
        let mut logons = self.0.values();
        logons.any(|it| now - it.used_at < time_of(it.kind) && lanes.get(it.lane).is_some())
    }

    pub fn expire(&mut self, now: Instant) {
        self.0.retain(|_, it| match it.kind {
            Kind::Seen { idle_time } => now - it.used_at < idle_time.max(MEMORY),
            Kind::Hidden { .. } => now - it.used_at < MEMORY,
        });
    }
}
