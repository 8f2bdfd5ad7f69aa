//! One connection of a client: which session to open next, and whether the server still lives.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use amphikey::{AwaitingHello, Epoch, Mode, Open};
use c1222::ResponseCode;

use super::Shared;
use super::backoff::{Backoff, jitter};
use super::keys::DENIABLE_TRIES;
use crate::channel::{Channel, Message};
use crate::job::{Outcome, Owner, Work};
use crate::link::{Frame, HANDSHAKE_SILENCE, Link, Received, UNPROVED_RECORD_LIMIT, mode_index};
use crate::wire::{Body, Kind};
use crate::{DownReason, Event, Finished, HandshakeReport, Job, Limits, Refusal, SessionKeys};

/// A refusal is silence. This much of it after an Open counts as one.
const OPEN_SILENCE: Duration = Duration::from_secs(5);
/// Keeps a server that withholds the link key from being asked for it in a loop.
const NO_LINK_KEY_WAIT: Duration = Duration::from_secs(60);
/// The least time between two wake-ups that replace a live session.
const WAKE_INTERVAL: Duration = Duration::from_secs(1);
/// How long a first, unacknowledged ping is given before a reliable one follows.
const PING_RETRY: Duration = Duration::from_secs(5);
/// How long the server has to answer a ping, once there is a hint that it has forgotten us.
const DOUBT: Duration = Duration::from_secs(2);
const DOUBT_TIMEOUTS: u32 = 4;

const MODES: [Mode; 2] = [Mode::Deniable, Mode::Authenticated];

#[derive(Debug)]
pub(super) struct Connection {
    pub(super) link: Link,
    /// Set by the sibling that tells a server that this connection is its own.
    pub(super) is_claimed: Arc<AtomicBool>,
    apdu_limit: u16,
    handshake: Option<Handshake>,
    /// By mode: when a new session is to be opened.
    open_at: [Option<Instant>; 2],
    /// Spaces out handshakes that fail while the link is up.
    backoff: Backoff,
    not_before: Instant,
    /// Handshakes that have timed out since the last that succeeded.
    unanswered_opens: u32,
    /// Pings since the server was last heard.
    pings: u32,
    /// Set by a hint that the server has forgotten us, and cleared by any valid record.
    doubt_ends: Option<Instant>,
}

#[derive(Debug)]
struct Handshake {
    serial: u64,
    mode: Mode,
    keys: SessionKeys,
    step: Step,
    started: Instant,
    stepped: Instant,
    report: HandshakeReport,
}

#[derive(Debug)]
enum Step {
    AwaitingHello(Box<AwaitingHello>),
    Working,
    AwaitingConfirmation,
}

impl Connection {
    pub(super) fn new(now: Instant, mut channel: Channel, apdu_limit: u16) -> Self {
        channel.set_record_limit(UNPROVED_RECORD_LIMIT);
        Self {
            link: Link::new(now, channel),
            is_claimed: Arc::default(),
            apdu_limit,
            handshake: None,
            open_at: [Some(now), None],
            backoff: Backoff::default(),
            not_before: now,
            unanswered_opens: 0,
            pings: 0,
            doubt_ends: None,
        }
    }

    pub(super) fn want(&mut self, mode: Mode) {
        let earliest = self
            .link
            .sessions
            .live(mode)
            .map(|live| live.since + WAKE_INTERVAL);
        self.open_at[mode_index(mode)] = Some(earliest.unwrap_or(self.not_before));
    }

    pub(super) fn handle_body(
        &mut self,
        now: Instant,
        body: &Body<'_>,
        shared: &mut Shared,
    ) -> Result<(), DownReason> {
        match *body {
            // The answer to a repeated probe.
            Body::Fragment(ref fragment) if fragment.kind == Kind::Cookie => {}
            Body::Fragment(ref fragment) => {
                if self.link.channel.handle_fragment(now, fragment) {
                    self.link.channel.acknowledge(fragment.id);
                }
            }
            Body::Status {
                id,
                code: ResponseCode::OK,
            } => self.link.channel.handle_acknowledgement(now, id),
            Body::Status {
                code: ResponseCode::BSY,
                ..
            } => {
                if let Some(Handshake {
                    step: Step::AwaitingHello(_),
                    ..
                }) = self.handshake
                {
                    self.fail_handshake(now, DownReason::Busy, shared)?;
                }
            }
            // Anyone on the path could have sent this, so it only makes us ask.
            Body::Status { .. } if self.doubt_ends.is_none() => {
                self.doubt_ends = Some(now + self.link.channel.patience(DOUBT, DOUBT_TIMEOUTS));
                self.link.send_frame(now, &Frame::Ping(None));
            }
            Body::Status { .. } => {}
        }
        Ok(())
    }

    /// Acts on the messages that have arrived, and starts a handshake if one is due.
    pub(super) fn advance(&mut self, now: Instant, shared: &mut Shared) -> Result<(), DownReason> {
        while let Some(message) = self.link.poll_message(self.is_working()) {
            match message.and_then(|message| self.handle_message(now, message, shared)) {
                Ok(Some(received)) => self.handle_record(now, received, shared)?,
                Ok(None) => {}
                Err(refusal) => shared.refuse(refusal),
            }
        }
        if let Some((at, mode)) = self.next_handshake(&shared.config.limits)
            && now >= at
        {
            self.open(now, mode, shared);
        }
        Ok(())
    }

    fn is_working(&self) -> bool {
        matches!(
            self.handshake,
            Some(Handshake {
                step: Step::Working,
                ..
            })
        )
    }

    fn next_handshake(&self, limits: &Limits) -> Option<(Instant, Mode)> {
        let due = MODES
            .into_iter()
            .filter_map(|mode| match self.link.sessions.live(mode) {
                Some(live) if live.records >= limits.rekey_records => Some((live.since, mode)),
                _ => Some((self.open_at[mode_index(mode)]?, mode)),
            });
        let (at, mode) = due.min().filter(|_| self.handshake.is_none())?;
        Some((at.max(self.not_before), mode))
    }

    fn open(&mut self, now: Instant, wanted: Mode, shared: &mut Shared) {
        let config = &shared.config;
        let (mode, credentials) = shared.credentials(wanted);
        let epoch = config
            .link_key
            .as_ref()
            .map_or(Epoch::NONE, |link| link.epoch());
        let open = Open::new(
            mode,
            config.identity.fingerprint(),
            config.server,
            epoch,
            &mut *shared.rng,
        );

        let limit = self.apdu_limit.to_be_bytes();
        let bound = [self.link.channel.cookie().as_slice(), &limit].concat();
        let mut message = [open.to_bytes().as_slice(), &limit].concat();
        message.extend(
            config
                .link_key
                .iter()
                .flat_map(|link| open.tag(link, &bound)),
        );
        let fragments = self.link.channel.send(now, Kind::Open, message);

        let keys = SessionKeys {
            client: open.client(),
            server: open.server(),
            epoch,
        };
        let state =
            AwaitingHello::new(open, credentials).expect("the Open was made from these keys");
        shared.handshakes += 1;
        self.handshake = Some(Handshake {
            serial: shared.handshakes,
            mode,
            keys,
            step: Step::AwaitingHello(Box::new(state)),
            started: now,
            stepped: now,
            report: HandshakeReport {
                fragments,
                ..HandshakeReport::default()
            },
        });
    }

    fn handle_message(
        &mut self,
        now: Instant,
        message: Message,
        shared: &mut Shared,
    ) -> Result<Option<Received>, Refusal> {
        match (message.kind, &mut self.handshake) {
            (Kind::Record, _) => self.link.receive(now, &message, &shared.config.limits),
            (Kind::Hello, Some(handshake)) if matches!(handshake.step, Step::AwaitingHello(_)) => {
                if let Step::AwaitingHello(state) =
                    std::mem::replace(&mut handshake.step, Step::Working)
                {
                    handshake.report.hello_len = message.bytes.len();
                    handshake.report.fragments += message.fragments;
                    let owner = Owner {
                        serial: handshake.serial,
                        tagged: true,
                    };
                    shared
                        .jobs
                        .push_back(Job::new(owner, Work::CheckHello(*state, message.bytes)));
                }
                Ok(None)
            }
            _ => Err(Refusal::Unexpected("handshake message")),
        }
    }

    pub(super) fn handle_finished(
        &mut self,
        now: Instant,
        finished: Finished,
        shared: &mut Shared,
    ) -> Result<(), DownReason> {
        let handshake = self
            .handshake
            .as_mut()
            .filter(|handshake| handshake.serial == finished.owner.serial);
        let (Some(handshake), Outcome::HelloChecked(result)) = (handshake, *finished.outcome)
        else {
            return Ok(());
        };
        match result {
            Ok((session, reply)) => {
                handshake.report.reply_len = reply.len();
                handshake.report.fragments += self.link.channel.send(now, Kind::Reply, reply);
                (handshake.step, handshake.stepped) = (Step::AwaitingConfirmation, now);
                self.link.adopt(session, &shared.config.limits);
                self.link.confirm(now, &Frame::Confirm);
            }
            Err(refused) => {
                shared.refuse(Refusal::Handshake(refused.error().clone()));
                handshake.step = Step::AwaitingHello(Box::new(refused.into_state()));
            }
        }
        Ok(())
    }

    fn handle_record(
        &mut self,
        now: Instant,
        received: Received,
        shared: &mut Shared,
    ) -> Result<(), DownReason> {
        let Received {
            mode,
            frame,
            confirmed,
        } = received;
        let peer = shared.config.peer;
        (self.pings, self.doubt_ends) = (0, None);

        if confirmed && !matches!(frame, Frame::Close(_)) {
            self.establish(now, mode, &frame, shared);
            if mode == Mode::Authenticated && !matches!(frame, Frame::LinkKey(_)) {
                self.not_before = now + NO_LINK_KEY_WAIT;
            }
        }
        match frame {
            // Whoever has that link, it is none of ours.
            Frame::Close(DownReason::AlreadyLinked) if !self.is_claimed.load(Ordering::Relaxed) => {
                return Err(DownReason::Duplicate);
            }
            Frame::Close(reason) => return Err(reason),
            Frame::Message { order, payload } => shared.events.push_back(Event::Message {
                peer,
                mode,
                order,
                payload,
            }),
            Frame::Wake(_) | Frame::LinkKey(_) if shared.config.is_enrolling => {}
            Frame::Wake(mode) => self.want(mode),
            // Messages alone never fill twice the backlog; only a flood of challenges could.
            Frame::Ping(Some(token))
                if self.link.channel.backlog() / 2 <= shared.config.limits.backlog =>
            {
                let answer = shared.answer_challenge(token, &self.link);
                self.link.send_frame(now, &answer);
            }
            Frame::LinkKey(_) if mode != Mode::Authenticated => {
                shared.refuse(Refusal::Unexpected("link key in a Deniable session"));
            }
            // It was delivered for a key that the application has given up since.
            Frame::LinkKey(_) if !self.is_under_current_key(mode, shared) => {}
            Frame::LinkKey(link) => {
                shared.receive_link_key(link, self.link.sessions.live(Mode::Deniable).is_some());
            }
            Frame::PublicKey(key) => match shared.receive_server_key(key) {
                Ok(()) => self.want(Mode::Authenticated),
                Err(refusal) => shared.refuse(refusal),
            },
            Frame::Confirm
            | Frame::Ping(_)
            | Frame::Pong(_)
            | Frame::Claim(..)
            | Frame::Unknown => {}
        }
        Ok(())
    }

    fn is_under_current_key(&self, mode: Mode, shared: &Shared) -> bool {
        let keys = self.link.sessions.keys(mode);
        keys.is_some_and(|keys| keys.client == shared.config.identity.fingerprint())
    }

    /// `first` is the record that made the session live.
    fn establish(&mut self, now: Instant, mode: Mode, first: &Frame, shared: &mut Shared) {
        let Some(Handshake {
            started,
            report,
            mut keys,
            ..
        }) = self.handshake.take()
        else {
            return;
        };
        if let (Mode::Authenticated, Frame::LinkKey(link)) = (mode, first) {
            keys.epoch = link.epoch();
        }
        self.link.sessions.note_keys(mode, keys);
        let peer = shared.config.peer;
        if self.link.announce() {
            shared.events.push_back(Event::Up { peer });
            if shared.config.is_enrolling {
                let key = shared.config.identity.public_key().clone();
                self.link.send_frame(now, &Frame::PublicKey(key));
            }
        }
        shared.events.extend(self.link.ledger_event(peer, mode));
        let handshake = HandshakeReport {
            elapsed: now - started,
            ..report
        };
        shared.events.push_back(Event::Session {
            peer,
            mode,
            handshake,
        });

        // Early enough that the server need not ask.
        let lifetime = jitter(
            shared.config.limits.rekey_after.mul_f64(0.9),
            0.85,
            &mut *shared.rng,
        );
        self.open_at[mode_index(mode)] = Some(now + lifetime);
        self.backoff.reset();
        self.unanswered_opens = 0;
        if mode == Mode::Deniable {
            shared.deniable_failures = 0;
        }
    }

    /// A link that is up outlives a failed handshake, and tries again.
    fn fail_handshake(
        &mut self,
        now: Instant,
        reason: DownReason,
        shared: &mut Shared,
    ) -> Result<(), DownReason> {
        if let Some(failed) = self.handshake.take()
            && reason != DownReason::Busy
        {
            self.unanswered_opens += 1;
            shared.deniable_failures = match failed.mode {
                Mode::Deniable => shared.deniable_failures + 1,
                // The link key may be good after all, and the link too thin for signatures.
                Mode::Authenticated => shared.deniable_failures.min(DENIABLE_TRIES - 1),
            };
        }
        self.link.abandon_handshake();
        self.not_before = self.backoff.fail(now, &mut *shared.rng);
        if self.link.is_up() {
            Ok(())
        } else {
            Err(reason)
        }
    }

    pub(super) fn handle_timeout(
        &mut self,
        now: Instant,
        shared: &mut Shared,
    ) -> Result<(), DownReason> {
        let due = |at: Option<Instant>| at.is_some_and(|at| now >= at);
        if due(self.handshake_deadline()) {
            self.fail_handshake(now, DownReason::NotAccepted, shared)?;
        }
        if due(self.doubt_ends) {
            return Err(DownReason::Disconnected);
        }

        let limits = &shared.config.limits;
        self.link.handle_timeout(now, limits)?;
        if due(self.ping_at(limits)) {
            match self.pings {
                0 => self.link.send_cheaply(now, &Frame::Ping(None)),
                _ => self.link.send_frame(now, &Frame::Ping(None)),
            }
            self.pings += 1;
        }
        if due(self.keep_alive_at(limits)) {
            self.link.send_cheaply(now, &Frame::Pong(None));
        }
        Ok(())
    }

    pub(super) fn poll_timeout(&self, shared: &Shared) -> Option<Instant> {
        let limits = &shared.config.limits;
        let timers = [
            self.link.poll_timeout(limits),
            self.handshake_deadline(),
            self.next_handshake(limits).map(|(at, _)| at),
            self.doubt_ends,
            self.ping_at(limits),
            self.keep_alive_at(limits),
        ];
        timers.into_iter().flatten().min()
    }

    fn handshake_deadline(&self) -> Option<Instant> {
        let (handshake, link) = (self.handshake.as_ref()?, &self.link);
        let Handshake {
            started, stepped, ..
        } = *handshake;
        let unanswered = link.channel.handshake_progress_at() <= started;
        let silence = match handshake.step {
            // An Open cannot be refused before it has left, and any of the backlog may be ahead.
            Step::AwaitingHello(_) if link.is_up() && link.channel.is_sending_handshake() => None,
            // The Hello may be behind the server's backlog, so each try waits longer than the last.
            Step::AwaitingHello(_) if link.is_up() => {
                Some(HANDSHAKE_SILENCE * (1 << self.unanswered_opens.min(4)))
            }
            Step::AwaitingHello(_) if unanswered => Some(OPEN_SILENCE),
            _ => None,
        };
        Some(match silence {
            Some(silence) => link.handshake_silence_ends(started, silence),
            None => link.handshake_deadline(started, stepped),
        })
    }

    fn ping_at(&self, limits: &Limits) -> Option<Instant> {
        let latest = self.link.heard_at + limits.dead_after / 2;
        // A ping that is nearly due takes the place of a keep-alive, which saves a datagram.
        let first = match self.keep_alive_at(limits) {
            Some(at) if at + limits.dead_after / 24 >= latest => at.min(latest),
            _ => latest,
        };
        let at = match self.pings {
            0 => first,
            1 => latest + PING_RETRY.min(limits.dead_after / 8),
            _ => return None,
        };
        self.link.is_up().then_some(at)
    }

    fn keep_alive_at(&self, limits: &Limits) -> Option<Instant> {
        let interval = limits.keep_alive * if self.link.channel.is_lossy() { 1 } else { 3 };
        self.link.is_up().then(|| self.link.sent_at + interval)
    }
}
