//! The first exchange on a connection, which fetches the cookie.

use std::time::{Duration, Instant};

use crate::channel::Sequence;
use crate::wire::{Cookie, Fragment, Kind, Route};

const MAX_PROBES: usize = 5;
const INTERVAL: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Probe {
    pub(super) route: Route,
    pub(super) lossy: bool,
    pub(super) apdu_limit: u16,
    started: Instant,
    /// When each probe left.
    sent: Vec<Instant>,
}

/// What the server answered.
pub(super) struct Answer {
    pub(super) cookie: Cookie,
    pub(super) apdu_limit: u16,
    pub(super) rtt: Duration,
}

impl Probe {
    pub(super) fn new(now: Instant, route: Route, lossy: bool, apdu_limit: u16) -> Self {
        Self {
            route,
            lossy,
            apdu_limit,
            started: now,
            sent: Vec::new(),
        }
    }

    /// The next probe, if one is due.
    pub(super) fn poll_transmit(&mut self, now: Instant) -> Option<Vec<u8>> {
        self.next_probe_at().filter(|at| now >= *at)?;
        let id = Sequence::new(self.route.channel).id(self.sent.len() as u32);
        self.sent.push(now);
        Some(self.route.write(&Fragment::lone(id, Kind::Probe, &[])))
    }

    fn next_probe_at(&self) -> Option<Instant> {
        let allowed = if self.lossy { MAX_PROBES } else { 1 };
        (self.sent.len() < allowed).then(|| self.started + INTERVAL * self.sent.len() as u32)
    }

    pub(super) fn gives_up_at(&self) -> Instant {
        self.started + PATIENCE
    }

    pub(super) fn poll_timeout(&self) -> Instant {
        self.next_probe_at().unwrap_or(self.gives_up_at())
    }

    /// A cookie comes under the invocation id of the probe that it answers.
    pub(super) fn read_answer(&self, now: Instant, fragment: &Fragment<'_>) -> Option<Answer> {
        let (_, attempt) = Sequence::from_id(fragment.id);
        let (&cookie, limit) = fragment
            .data
            .split_first_chunk()
            .filter(|_| fragment.kind == Kind::Cookie)?;
        Some(Answer {
            cookie,
            apdu_limit: u16::from_be_bytes(*limit.first_chunk()?),
            rtt: now - *self.sent.get(attempt as usize)?,
        })
    }
}
