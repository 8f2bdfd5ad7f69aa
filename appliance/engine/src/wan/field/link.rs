//! One address of a hub, and the link to it if there is one.

use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Client, DownReason, Envelope, Event, Transport};
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::status;
use amphikey_model::status::{AddressState, Reason};

use super::keyring::Keyring;
use super::offers::Pushed;
use crate::sockets::{ConnectionId, Side, SocketError, SocketEvent, Sockets};
use crate::time::{Now, Uptime};
use crate::wan::common::profile::PeerProfile;
use crate::wan::common::{MODES, WanContext, hang_up};

/// The first backoff for an address that answers, but is a duplicate or draining. It doubles.
const FIRST_BACKOFF: Duration = Duration::from_secs(2);
/// A load balancer may lead elsewhere the next time, but each try costs a handshake.
const MAX_DUPLICATE_BACKOFF: Duration = Duration::from_secs(3600);
const MAX_DRAIN_BACKOFF: Duration = Duration::from_secs(300);
/// After this much silence following a request we send an echo. After as much again, the hub is
/// avoided.
const SILENCE: Duration = Duration::from_secs(3);
/// How long a link may keep a replaced link key. A lagging hub gets a second Open in that time.
const REPLACED_KEY_GRACE: Duration = Duration::from_secs(45);

#[derive(Debug)]
pub struct Uplink {
    /// The name of this link. It is random, because all hubs share one key.
    pub peer: Fingerprint,
    pub url: Endpoint,
    pub client: Client,
    pub keyring: Keyring,
    pub pushed: Pushed,
    pub profile: PeerProfile,
    pub phase: Phase,
    /// When it last came up or went down.
    pub since: Instant,
    /// False once the address is taken off the list. It is forgotten when its link has ended.
    pub is_listed: bool,
    /// When the last attempt began.
    pub dialled: Option<Instant>,
    connection: Option<ConnectionId>,
    liveness: Liveness,
    /// Since when it has been under a replaced link key.
    outdated: Option<Instant>,
    /// The hub answered the last attempt, but refused the link.
    was_refused: bool,
    /// How many backoffs there have been in a row.
    pub backoffs: u32,
    /// What the socket last reported, which says more than "disconnected".
    error: Option<SocketError>,
    /// Why the link is down. It is logged when it changes.
    problem: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Untried,
    Down {
        ended: Instant,
        due: Instant,
        /// It led to a hub that another address has a link to.
        is_duplicate: bool,
    },
    Dialling {
        is_answered: bool,
    },
    Up,
    Leaving(Leaving, Instant),
}

/// The steps of giving up a link without losing a request, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leaving {
    SeekingAnother,
    AwaitingRelease,
    AwaitingAnswers,
    AwaitingReceipts,
    /// The hub may still be checking our last receipt.
    Lingering,
}

/// Notices a frozen hub long before its link times out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Liveness {
    Heard,
    Requested(Instant),
    Echoed(Instant),
    Silent,
}

impl Uplink {
    pub fn new(
        now: Instant,
        peer: Fingerprint,
        url: Endpoint,
        client: Client,
        keyring: Keyring,
    ) -> Self {
        Self {
            peer,
            url,
            client,
            keyring,
            pushed: Pushed::default(),
            profile: PeerProfile::default(),
            phase: Phase::Untried,
            since: now,
            is_listed: true,
            dialled: None,
            connection: None,
            liveness: Liveness::Heard,
            outdated: None,
            was_refused: false,
            backoffs: 0,
            error: None,
            problem: None,
        }
    }

    /// Whether it is dialling or up. Only then is its client driven.
    pub fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Untried | Phase::Down { .. })
    }

    pub fn is_up(&self) -> bool {
        matches!(self.phase, Phase::Up | Phase::Leaving(..))
    }

    /// Whether it counts as one of the gateway's two links.
    pub fn is_serving(&self) -> bool {
        self.phase == Phase::Up && self.liveness != Liveness::Silent
    }

    /// Whether it takes a new request if there is no better link.
    pub fn takes_requests(&self) -> bool {
        matches!(
            self.phase,
            Phase::Up | Phase::Leaving(Leaving::SeekingAnother, _)
        )
    }

    pub fn status(&self, now: Now, lacks_links: bool) -> status::Hub {
        let state = match self.phase {
            Phase::Up if self.liveness == Liveness::Silent => AddressState::Silent,
            Phase::Up => AddressState::Up,
            Phase::Leaving(..) => AddressState::Leaving,
            Phase::Dialling { .. } if self.problem.is_none() => AddressState::Dialling,
            Phase::Untried
            | Phase::Down {
                is_duplicate: true, ..
            } => AddressState::Standby,
            Phase::Down { .. } if !lacks_links => AddressState::Standby,
            Phase::Dialling { .. } | Phase::Down { .. } => AddressState::Down,
        };
        status::Hub {
            url: self.url.to_string(),
            connected: self.is_up(),
            state,
            since: now.time_of(self.since),
            problem: self.problem.clone(),
        }
    }

    pub fn dial(&mut self, now: Instant) {
        self.client.redial(now);
        self.phase = Phase::Dialling { is_answered: false };
        self.dialled = Some(now);
    }

    /// Sends a message that may be lost to congestion, because it is repeated or times out.
    pub fn notify(&mut self, now: Instant, envelope: &Envelope<'_>) {
        if let Some(mode) = MODES.into_iter().find(|it| self.client.has_session(*it)) {
            let _ = self.client.send(now, mode, &envelope.to_bytes());
        }
    }

    /// The hub answers with its own, which has a reading of its clock.
    pub fn send_profile(&mut self, now: Instant, uptime: Uptime) {
        let profile = self.profile.ask(uptime);
        self.notify(now, &profile);
    }

    pub fn backlog(&self, sockets: &Sockets) -> usize {
        self.client.backlog() + self.connection.map_or(0, |id| sockets.backlog(id))
    }

    pub fn note_request(&mut self, now: Instant) {
        if self.liveness == Liveness::Heard {
            self.liveness = Liveness::Requested(now);
        }
    }

    pub fn check_liveness(&mut self, now: Instant, sockets: &Sockets) {
        let is_writing = self.connection.is_some_and(|id| sockets.backlog(id) > 0);
        match self.liveness {
            Liveness::Requested(at) if now - at >= SILENCE && !is_writing => {
                let (token, is_reply) = (0, false);
                self.notify(now, &Envelope::Echo { token, is_reply });
                self.liveness = Liveness::Echoed(now);
            }
            Liveness::Echoed(at) if now - at >= SILENCE => {
                tracing::warn!("the hub at {} has fallen silent", self.url);
                self.liveness = Liveness::Silent;
            }
            _ => {}
        }
    }

    /// Someone who has stolen a link key can pose as a hub, and would never change to the new key.
    pub fn close_if_outdated(&mut self, now: Instant) {
        let is_outdated = self.keyring.uses_replaced_link_key(&self.client);
        self.outdated = is_outdated.then(|| self.outdated.unwrap_or(now));
        if now - self.outdated.unwrap_or(now) >= REPLACED_KEY_GRACE {
            let url = &self.url;
            tracing::warn!(
                "the hub at {url} has not taken up the new link key, so its link is closed"
            );
            self.client.close(now);
        }
    }

    /// The connection to a hub that has answered again, after refusing this gateway last time.
    pub fn refusing_connection(&self) -> Option<ConnectionId> {
        let is_answered = self.phase == Phase::Dialling { is_answered: true };
        (self.connection).filter(|_| is_answered && self.was_refused)
    }

    pub fn owns(&self, connection: ConnectionId) -> bool {
        self.connection == Some(connection)
    }

    pub fn handle_socket(&mut self, now: Instant, event: SocketEvent) {
        match event {
            SocketEvent::Connected { local } => {
                let transport = match self.url.scheme {
                    Scheme::Tcp => Transport::Tcp,
                    Scheme::Udp if local.is_ipv4() => Transport::UdpV4,
                    Scheme::Udp => Transport::UdpV6,
                };
                self.client.handle_connected(now, transport);
            }
            SocketEvent::Apdu(apdu) => {
                if let Phase::Dialling { is_answered } = &mut self.phase {
                    *is_answered = true;
                }
                self.liveness = Liveness::Heard;
                self.client.handle_apdu(now, &apdu);
            }
            // An ICMP error is easy to forge, and a real one may be brief.
            SocketEvent::Failed(SocketError::Unreachable(_)) if self.is_up() => {}
            SocketEvent::Failed(error) => self.lose_socket(now, Some(error)),
            SocketEvent::Noise | SocketEvent::Oversize { .. } => {}
            SocketEvent::EndOfInput => self.lose_socket(now, None),
        }
    }

    /// Sends what is due, and does this link's own part of its next event.
    pub fn poll_event(&mut self, cx: &mut WanContext<'_>) -> Option<Event> {
        if !self.is_active() {
            return None;
        }
        while let Some(apdu) = self.client.poll_transmit() {
            if let Some(Err(error)) = self.connection.map(|id| cx.sockets.send(id, apdu)) {
                self.lose_socket(cx.now, Some(error));
            }
        }

        let event = self.client.poll_event()?;
        match &event {
            Event::Dial => {
                let (url, limit) = (self.url.clone(), c1222::DEFAULT_MAX_APDU_LEN);
                self.connection = Some(cx.sockets.dial(Side::Wan, url, limit));
            }
            Event::Up { .. } => {
                tracing::info!("the link to the hub at {} is up", self.url);
                (self.phase, self.since, self.problem) = (Phase::Up, cx.now, None);
            }
            Event::Down { reason, .. } => self.go_down(cx.now, *reason, cx.sockets),
            Event::Refused { reason, .. } => cx.stats.refuse(
                cx.now,
                Reason::Link,
                format_args!("refused the hub at {}: {reason}", self.url),
            ),
            _ => {}
        }
        Some(event)
    }

    fn lose_socket(&mut self, now: Instant, error: Option<SocketError>) {
        self.error = error;
        self.client.handle_disconnected(now);
    }

    fn go_down(&mut self, now: Instant, reason: DownReason, sockets: &mut Sockets) {
        if let Some(id) = self.connection.take() {
            hang_up(sockets, id, reason);
        }
        let (url, is_duplicate) = (&self.url, reason == DownReason::AlreadyLinked);
        self.was_refused = self.phase == Phase::Dialling { is_answered: true } && !is_duplicate;
        let error = self.error.take();
        let problem = error.map_or(reason.to_string(), |error| error.to_string());
        let is_new = self.problem.as_ref() != Some(&problem);
        match reason {
            DownReason::Shutdown => {
                tracing::info!("the link to the hub at {url} is closed: {problem}")
            }
            _ if !is_new => {}
            _ if is_duplicate => tracing::info!("{url} is kept in reserve: {problem}"),
            _ => tracing::warn!("no link to the hub at {url}, and trying again: {problem}"),
        }

        if self.is_up() && now - std::mem::replace(&mut self.since, now) > MAX_DRAIN_BACKOFF {
            self.backoffs = 0;
        }
        let backoff = match self.phase {
            Phase::Leaving(..) => self.backoff(MAX_DRAIN_BACKOFF),
            _ if is_duplicate => self.backoff(MAX_DUPLICATE_BACKOFF),
            _ => Duration::ZERO,
        };
        self.phase = Phase::Down {
            ended: now,
            due: self.client.poll_timeout().unwrap_or(now) + backoff,
            is_duplicate,
        };
        self.profile = PeerProfile::default();
        (self.pushed, self.liveness, self.problem) =
            (Pushed::default(), Liveness::Heard, Some(problem));
    }

    fn backoff(&mut self, longest: Duration) -> Duration {
        let backoff = FIRST_BACKOFF * (1 << self.backoffs.min(16));
        self.backoffs += 1;
        backoff.min(longest)
    }
}
