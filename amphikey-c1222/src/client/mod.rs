//! The device's end: it dials, keeps its link alive, and comes back by itself.

mod backoff;
mod config;
mod connection;
mod keys;
mod probe;
mod siblings;

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant};

use amphikey::Mode;
use rand_core::CryptoRng;

use self::backoff::Backoff;
use self::config::Settings;
pub use self::config::{ClientConfig, EnrolConfig};
use self::connection::Connection;
use self::probe::Probe;
use self::siblings::Sibling;
use crate::channel::{Channel, ID_MARK};
use crate::wire::{Body, Packet, Route};
use crate::{DownReason, Event, Finished, Job, Limits, Refusal, SendError, Transport};

/// The least wait after the server has said that another node holds our key.
const DUPLICATE_WAIT: Duration = Duration::from_secs(60);

/// A device's link to one server.
///
/// Feed it with the `handle_*` methods. After each, drain the `poll_*` methods.
#[derive(Debug)]
pub struct Client {
    state: State,
    backoff: Backoff,
    shared: Shared,
    transmits: VecDeque<Vec<u8>>,
}

#[derive(Debug)]
enum State {
    Waiting { until: Instant },
    Dialing,
    Probing(Box<Probe>),
    Connected(Box<Connection>),
}

/// What outlives a connection, and is lent to it.
struct Shared {
    config: Settings,
    rng: Box<dyn CryptoRng + Send>,
    /// Deniable handshakes in a row that the server let fail.
    deniable_failures: u32,
    /// Numbers its handshakes, from a start that tells them from a sibling's.
    handshakes: u64,
    /// The latest handshakes of its siblings.
    siblings: VecDeque<Sibling>,
    events: VecDeque<Event>,
    jobs: VecDeque<Job>,
}

impl Client {
    /// A client whose first event is [`Event::Dial`]. `rng` makes nonces and jitter.
    pub fn new(config: ClientConfig, rng: impl CryptoRng + Send + 'static) -> Self {
        Self::start(config.into(), rng)
    }

    /// A client that only enrols. It reports [`Event::ServerKey`], proves its own key, and gets the
    /// server's answer as an Authenticated [`Event::Message`]. Then close it, and make a
    /// [`new`](Self::new) one.
    pub fn enrol(config: EnrolConfig, rng: impl CryptoRng + Send + 'static) -> Self {
        Self::start(config.into(), rng)
    }

    fn start(config: Settings, rng: impl CryptoRng + Send + 'static) -> Self {
        let [a, b, c, d, e, f, g, ..] = *config.peer.as_bytes();
        Self {
            state: State::Dialing,
            backoff: Backoff::default(),
            shared: Shared {
                config,
                rng: Box::new(rng),
                deniable_failures: 0,
                handshakes: u64::from_be_bytes([0, a, b, c, d, e, f, g]),
                siblings: VecDeque::new(),
                events: [Event::Dial].into(),
                jobs: VecDeque::new(),
            },
            transmits: VecDeque::new(),
        }
    }

    /// Replaces the limits. A new APDU or payload limit holds from the next connection, and a
    /// new age limit from the next session.
    pub fn set_limits(&mut self, limits: Limits) {
        self.shared.config.limits = limits.clamped();
    }

    /// Reports that the socket that [`Event::Dial`] asked for is open.
    pub fn handle_connected(&mut self, now: Instant, transport: Transport) {
        if !matches!(self.state, State::Dialing) {
            return;
        }
        let config = &self.shared.config;
        let route = Route {
            to: config.server_ap_title.clone(),
            from: config.ap_title.clone(),
            channel: ID_MARK | self.shared.rng.next_u32() >> 2,
        };
        let probe = Probe::new(
            now,
            route,
            transport != Transport::Tcp,
            config.limits.apdu_for(transport),
        );
        self.state = State::Probing(Box::new(probe));
        self.handle_timeout(now);
    }

    /// Reports that the connection has closed, or could not be made.
    pub fn handle_disconnected(&mut self, now: Instant) {
        if !matches!(self.state, State::Waiting { .. }) {
            self.transmits.clear();
            self.go_down(now, DownReason::Disconnected);
        }
    }

    /// Takes in one APDU from the server.
    pub fn handle_apdu(&mut self, now: Instant, apdu: &[u8]) {
        match Packet::parse(apdu) {
            Ok(packet) if self.channel_id() == Some(packet.channel) => {
                self.handle_body(now, &packet.body)
            }
            Ok(_) => self.shared.refuse(Refusal::UnknownChannel),
            Err(refusal) => self.shared.refuse(refusal),
        }
    }

    fn handle_body(&mut self, now: Instant, body: &Body<'_>) {
        if let (State::Probing(probe), Body::Fragment(fragment)) = (&self.state, body)
            && let Some(answer) = probe.read_answer(now, fragment)
        {
            let limit = probe
                .apdu_limit
                .min(answer.apdu_limit.max(Limits::MIN_APDU));
            match Channel::new(now, probe.route.clone(), answer.cookie, probe.lossy, limit) {
                Ok(mut channel) => {
                    channel.sample_rtt(answer.rtt);
                    self.state = State::Connected(Box::new(Connection::new(now, channel, limit)));
                    self.handle_timeout(now);
                }
                Err(refusal) => self.shared.refuse(refusal),
            }
        } else {
            self.drive(now, |connection, shared| {
                connection.handle_body(now, body, shared)
            });
        }
    }

    /// Takes in the result of a [`Job`].
    pub fn handle_finished(&mut self, now: Instant, finished: Finished) {
        self.drive(now, |connection, shared| {
            connection.handle_finished(now, finished, shared)
        });
    }

    /// Does what is due. Call it when [`poll_timeout`](Self::poll_timeout) has passed.
    pub fn handle_timeout(&mut self, now: Instant) {
        match &mut self.state {
            State::Waiting { until } if now >= *until => {
                self.state = State::Dialing;
                self.transmits.clear();
                self.shared.events.push_back(Event::Dial);
            }
            State::Waiting { .. } | State::Dialing => {}
            State::Probing(probe) if now >= probe.gives_up_at() => {
                self.go_down(now, DownReason::NoAnswer)
            }
            State::Probing(probe) => self.transmits.extend(probe.poll_transmit(now)),
            State::Connected(_) => self.drive(now, |connection, shared| {
                connection.handle_timeout(now, shared)
            }),
        }
    }

    /// Sends a message in a session of exactly this mode.
    pub fn send(&mut self, now: Instant, mode: Mode, payload: &[u8]) -> Result<(), SendError> {
        let State::Connected(connection) = &mut self.state else {
            return Err(SendError::NoSession(mode));
        };
        connection
            .link
            .send_message(now, mode, payload, &self.shared.config.limits)
    }

    /// Whether a session of this mode is live.
    pub fn has_session(&self, mode: Mode) -> bool {
        matches!(&self.state, State::Connected(connection) if connection.link.sessions.live(mode).is_some())
    }

    /// Asks for a session of this mode, if there is none. A Deniable one is always kept.
    pub fn request_session(&mut self, now: Instant, mode: Mode) {
        if !self.has_session(mode) {
            self.renew_session(now, mode);
        }
    }

    /// Asks for a new session of this mode, in place of any that there is.
    pub fn renew_session(&mut self, now: Instant, mode: Mode) {
        self.drive(now, |connection, shared| {
            if !shared.config.is_enrolling {
                connection.want(mode);
            }
            Ok(())
        });
    }

    /// The bytes that wait for acknowledgement on UDP.
    pub fn backlog(&self) -> usize {
        match &self.state {
            State::Connected(connection) => connection.link.channel.backlog(),
            _ => 0,
        }
    }

    /// Ends the link, and tells the server so. A client that is still driven dials again.
    pub fn close(&mut self, now: Instant) {
        if let State::Connected(connection) = &mut self.state {
            connection.link.close(now, DownReason::Shutdown);
            self.transmits.extend(std::iter::from_fn(|| {
                connection.link.channel.poll_transmit()
            }));
        }
        if !matches!(self.state, State::Waiting { .. }) {
            self.go_down(now, DownReason::Shutdown);
        }
    }

    /// The next APDU to send to the server. On UDP it is one datagram.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.transmits
            .pop_front()
            .or_else(|| match &mut self.state {
                State::Connected(connection) => connection.link.channel.poll_transmit(),
                _ => None,
            })
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.shared.events.pop_front()
    }

    /// The next piece of public-key work.
    pub fn poll_job(&mut self) -> Option<Job> {
        self.shared.jobs.pop_front()
    }

    /// When to call [`handle_timeout`](Self::handle_timeout). `None` while a dial is awaited.
    pub fn poll_timeout(&self) -> Option<Instant> {
        match &self.state {
            State::Waiting { until } => Some(*until),
            State::Dialing => None,
            State::Probing(probe) => Some(probe.poll_timeout()),
            State::Connected(connection) => connection.poll_timeout(&self.shared),
        }
    }

    fn channel_id(&self) -> Option<u32> {
        match &self.state {
            State::Probing(probe) => Some(probe.route.channel),
            State::Connected(connection) => Some(connection.link.channel.route().channel),
            State::Waiting { .. } | State::Dialing => None,
        }
    }

    /// Runs one step on the connection, and then whatever that step has made possible.
    fn drive(
        &mut self,
        now: Instant,
        step: impl FnOnce(&mut Connection, &mut Shared) -> Result<(), DownReason>,
    ) {
        let State::Connected(connection) = &mut self.state else {
            return;
        };
        let result = step(connection, &mut self.shared)
            .and_then(|()| connection.advance(now, &mut self.shared));
        if let Err(reason) = result {
            self.go_down(now, reason);
        }
    }

    fn go_down(&mut self, now: Instant, reason: DownReason) {
        if matches!(&self.state, State::Connected(connection) if connection.link.is_up()) {
            self.backoff.reset();
        }
        let mut until = self.backoff.fail(now, &mut *self.shared.rng);
        if reason == DownReason::Duplicate {
            until = until.max(now + DUPLICATE_WAIT);
        }
        self.state = State::Waiting { until };
        let peer = self.shared.config.peer;
        self.shared.events.push_back(Event::Down { peer, reason });
    }
}

impl Shared {
    fn refuse(&mut self, reason: Refusal) {
        let claimed = Some(self.config.server);
        self.events.push_back(Event::Refused {
            path: None,
            claimed,
            reason,
        });
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.config.fmt(f)
    }
}
