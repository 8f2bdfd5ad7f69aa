//! A link is a channel and the sessions on it. This is the part that both ends share.

mod frame;
mod sessions;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use amphikey::{Mode, Session, Voucher};

pub(crate) use self::frame::Frame;
use self::sessions::Sessions;
pub(crate) use self::sessions::index as mode_index;
use crate::channel::{Channel, Message, Stalled};
use crate::wire::Kind;
use crate::{DownReason, Limits, Refusal, SendError};

/// A handshake is given up when none of its fragments has moved for this long.
pub(crate) const HANDSHAKE_SILENCE: Duration = Duration::from_secs(30);
/// The same in retransmission timeouts, for a slow link.
const HANDSHAKE_TIMEOUTS: u32 = 10;
/// However it trickles, no first handshake takes longer, and no step of a later one.
pub(crate) const HANDSHAKE_LIFETIME: Duration = Duration::from_secs(600);

/// The most messages that wait while a handshake step is worked on.
const MAX_HELD: usize = 8;
/// The longest record from a peer that has been admitted, but has not proved itself.
pub(crate) const UNPROVED_RECORD_LIMIT: usize = 16 * 1024;

#[derive(Debug)]
pub(crate) struct Link {
    pub(crate) channel: Channel,
    pub(crate) sessions: Sessions,
    held: VecDeque<Message>,
    announced: bool,
    next_sent: u64,
    next_received: u64,
    /// When the last valid record arrived.
    pub(crate) heard_at: Instant,
    pub(crate) sent_at: Instant,
}

/// A valid record.
#[derive(Debug)]
pub(crate) struct Received {
    pub(crate) mode: Mode,
    pub(crate) frame: Frame,
    /// It made a new session live.
    pub(crate) confirmed: bool,
}

impl Link {
    pub(crate) fn new(now: Instant, channel: Channel) -> Self {
        Self {
            channel,
            sessions: Sessions::default(),
            held: VecDeque::new(),
            announced: false,
            next_sent: 0,
            next_received: 0,
            heard_at: now,
            sent_at: now,
        }
    }

    pub(crate) fn is_up(&self) -> bool {
        self.announced
    }

    /// Marks the link as up, and returns whether that is news.
    pub(crate) fn announce(&mut self) -> bool {
        !std::mem::replace(&mut self.announced, true)
    }

    /// Takes the session of a finished handshake. It goes live with the peer's first valid record.
    pub(crate) fn adopt(&mut self, session: Session, limits: &Limits) {
        self.sessions.unconfirmed = Some(session);
        self.channel
            .set_record_limit(limits.payload + Frame::MESSAGE_OVERHEAD + Session::OVERHEAD);
    }

    /// The event that hands out the books of a session that has just gone live, if it has any.
    pub(crate) fn ledger_event(
        &mut self,
        peer: amphikey::Fingerprint,
        mode: Mode,
    ) -> Option<crate::Event> {
        let ledger = self.sessions.live_mut(mode)?.session.take_ledger()?;
        Some(crate::Event::Ledger { peer, ledger })
    }

    /// What a challenge calls the adopted session. Both of its ends know that, and neither picks it.
    pub(crate) fn challenge_token(&self) -> Option<u64> {
        let session = self.sessions.unconfirmed.as_ref()?;
        Some(u64::from_be_bytes(*session.id().hint().as_bytes()))
    }

    /// That of the adopted session.
    pub(crate) fn voucher(&self) -> Option<&Voucher> {
        self.sessions.unconfirmed.as_ref().map(Session::voucher)
    }

    /// Forgets a session that the peer never confirmed.
    pub(crate) fn abandon_handshake(&mut self) {
        self.sessions.unconfirmed = None;
    }

    /// Sends our first record on the adopted session.
    pub(crate) fn confirm(&mut self, now: Instant, frame: &Frame) {
        let session = self.sessions.unconfirmed.as_mut();
        if let Some(Ok(record)) = session.map(|session| session.seal(&frame.encode())) {
            self.channel.send(now, Kind::Record, record);
            self.sent_at = now;
        }
    }

    pub(crate) fn send_message(
        &mut self,
        now: Instant,
        mode: Mode,
        payload: &[u8],
        limits: &Limits,
    ) -> Result<(), SendError> {
        if payload.len() > limits.payload {
            return Err(SendError::TooLarge);
        }
        if self.channel.backlog() + payload.len() > limits.backlog {
            return Err(SendError::Congested);
        }
        let plaintext = Frame::encode_message(self.next_sent, payload);
        let record = self
            .seal(now, mode, &plaintext)
            .ok_or(SendError::NoSession(mode))?;
        self.next_sent += 1;
        self.channel.send(now, Kind::Record, record);
        Ok(())
    }

    /// Sends a frame that either mode may carry, until it is acknowledged.
    pub(crate) fn send_frame(&mut self, now: Instant, frame: &Frame) {
        if let Some(record) = self.seal_in_any_mode(now, frame) {
            self.channel.send(now, Kind::Record, record);
        }
    }

    /// Sends a frame that is not worth an acknowledgement.
    pub(crate) fn send_cheaply(&mut self, now: Instant, frame: &Frame) {
        // Overtaking a long queue would push that queue out of the peer's replay window.
        if self.channel.backlog() > 0 {
            self.send_frame(now, frame);
        } else if let Some(record) = self.seal_in_any_mode(now, frame) {
            self.channel.send_best_effort(now, record);
        }
    }

    /// Tells the peer, once, that the link ends.
    pub(crate) fn close(&mut self, now: Instant, reason: DownReason) {
        let frame = Frame::Close(reason);
        let record = self.seal_in_any_mode(now, &frame).or_else(|| {
            self.sessions
                .unconfirmed
                .as_mut()?
                .seal(&frame.encode())
                .ok()
        });
        if let Some(record) = record {
            self.channel.send_best_effort(now, record);
        }
    }

    fn seal_in_any_mode(&mut self, now: Instant, frame: &Frame) -> Option<Vec<u8>> {
        let (mode, _) = self.sessions.iter().next()?;
        self.seal(now, mode, &frame.encode())
    }

    fn seal(&mut self, now: Instant, mode: Mode, plaintext: &[u8]) -> Option<Vec<u8>> {
        let live = self.sessions.live_mut(mode)?;
        live.records += 1;
        self.sent_at = now;
        live.session.seal(plaintext).ok()
    }

    /// The next message to act on. While `busy` with a handshake step, only records of sessions
    /// that exist come out; the rest wait for the step's result, in order.
    pub(crate) fn poll_message(&mut self, busy: bool) -> Option<Result<Message, Refusal>> {
        if !busy {
            let held = self.held.pop_front().map(Ok);
            self.held.shrink_to_fit();
            return held.or_else(|| self.channel.poll_message());
        }
        loop {
            let message = match self.channel.poll_message()? {
                Ok(message) => message,
                refused => return Some(refused),
            };
            let known = message.kind == Kind::Record && self.sessions.knows(&message.bytes);
            // A first record on the new session is a confirmation, which messages may pass.
            if known && !self.held.iter().any(may_carry_a_message) {
                return Some(Ok(message));
            }
            if self.held.len() == MAX_HELD {
                return Some(Err(Refusal::Unexpected("message during a handshake")));
            }
            self.held.push_back(message);
        }
    }

    /// Opens a record, and answers it if it is a plain ping. `Ok(None)` is a repeat that the network
    /// made.
    pub(crate) fn receive(
        &mut self,
        now: Instant,
        record: &Message,
        limits: &Limits,
    ) -> Result<Option<Received>, Refusal> {
        let opened = match self.sessions.open(now, &record.bytes, limits.rekey_after) {
            Err(Refusal::Record(amphikey::Error::Replay(_))) if record.best_effort => {
                return Ok(None);
            }
            other => other?,
        };
        self.heard_at = now;

        let frame = match Frame::decode(opened.plaintext) {
            // The session is live now whatever the record holds, and the caller must hear of it.
            Err(_) if opened.confirmed => Frame::Confirm,
            other => other?,
        };
        match frame {
            Frame::Message { order, .. } if order < self.next_received && !opened.confirmed => {
                return Err(Refusal::Overtaken);
            }
            Frame::Message { order, .. } if order < self.next_received => {
                return Ok(Some(Received {
                    mode: opened.mode,
                    frame: Frame::Confirm,
                    confirmed: true,
                }));
            }
            Frame::Message { order, .. } => self.next_received = order.saturating_add(1),
            // Whatever has yet to leave shows life as well, so pongs need not pile up behind it.
            Frame::Ping(None) if self.channel.has_unsent() => {}
            Frame::Ping(None) if record.best_effort => self.send_cheaply(now, &Frame::Pong(None)),
            Frame::Ping(None) => self.send_frame(now, &Frame::Pong(None)),
            _ => {}
        }
        Ok(Some(Received {
            mode: opened.mode,
            frame,
            confirmed: opened.confirmed,
        }))
    }

    /// When to give up on a handshake that began at `started`, and last changed state at `stepped`.
    pub(crate) fn handshake_deadline(&self, started: Instant, stepped: Instant) -> Instant {
        if self.is_up() {
            // The step may be queued behind messages, and the channel delivers it or ends. To give
            // up sooner could leave the peer sending in a session that we have forgotten.
            return stepped + HANDSHAKE_LIFETIME;
        }
        self.handshake_silence_ends(stepped, HANDSHAKE_SILENCE)
            .min(started + HANDSHAKE_LIFETIME)
    }

    /// When no fragment of a handshake will have moved for `silence`, or longer on a slow link.
    pub(crate) fn handshake_silence_ends(&self, since: Instant, silence: Duration) -> Instant {
        let moved = since.max(self.channel.handshake_progress_at());
        moved + self.channel.patience(silence, HANDSHAKE_TIMEOUTS)
    }

    pub(crate) fn handle_timeout(
        &mut self,
        now: Instant,
        limits: &Limits,
    ) -> Result<(), DownReason> {
        self.channel
            .handle_timeout(now)
            .map_err(|Stalled| DownReason::TimedOut)?;
        self.sessions.wipe_replaced(now);
        if self.expires_at().is_some_and(|at| now >= at) {
            return Err(DownReason::Expired);
        }
        if self.dead_at(limits).is_some_and(|at| now >= at) {
            return Err(DownReason::TimedOut);
        }
        Ok(())
    }

    pub(crate) fn poll_timeout(&self, limits: &Limits) -> Option<Instant> {
        let timers = [
            self.channel.poll_timeout(),
            self.sessions.next_wipe(),
            self.expires_at(),
            self.dead_at(limits),
        ];
        timers.into_iter().flatten().min()
    }

    fn expires_at(&self) -> Option<Instant> {
        self.sessions
            .iter()
            .map(|(_, live)| live.since + live.rekey_after * 2)
            .min()
    }

    /// On a thin link one record can take minutes, so fragments count as life too. They prove
    /// nothing, so not for ever.
    fn dead_at(&self, limits: &Limits) -> Option<Instant> {
        let by_fragments = self.channel.progress_at() + limits.dead_after / 2;
        let (earliest, latest) = (
            self.heard_at + limits.dead_after,
            self.heard_at + limits.dead_after * 5,
        );
        self.is_up().then(|| by_fragments.clamp(earliest, latest))
    }
}

fn may_carry_a_message(held: &Message) -> bool {
    held.kind == Kind::Record && held.bytes.len() >= Session::OVERHEAD + Frame::MESSAGE_OVERHEAD
}
