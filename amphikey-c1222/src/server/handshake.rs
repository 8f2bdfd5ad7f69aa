//! The server's side of a handshake, from an admitted Open to a live session.

use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};

use super::Server;
use super::admission::{Admitted, Device, OpenMessage};
use super::enrolment::Enrolment;
use super::peers::{Handshake, Peer, PeerId, Step};
use crate::channel::Message;
use crate::job::{Outcome, Owner, Work};
use crate::link::{Frame, HANDSHAKE_LIFETIME, Link, UNPROVED_RECORD_LIMIT, mode_index};
use crate::wire::Kind;
use crate::{DownReason, Event, Finished, HandshakeReport, Job, Limits, Refusal, SessionKeys};

/// How long a device's link must be silent under challenge before a newer one takes its place.
const CHALLENGE: Duration = Duration::from_secs(5);
const CHALLENGE_TIMEOUTS: u32 = 8;

impl Server {
    /// Sets `claimed` to the key that the Open names, for the report of a refusal.
    pub(super) fn handle_open(
        &mut self,
        now: Instant,
        peer: &mut Peer,
        message: &Message,
        claimed: &mut Option<Fingerprint>,
    ) -> Result<(), Refusal> {
        let parsed = OpenMessage::parse(&message.bytes)?;
        *claimed = Some(parsed.open.client());
        // The channel is delivering the stored Hello already.
        if peer
            .handshake
            .as_ref()
            .is_some_and(|handshake| handshake.open == parsed.open)
        {
            return Ok(());
        }

        let Admitted {
            device: fingerprint,
            token,
            credentials,
            tagged,
        } = self.admission.admit(now, &parsed, peer, &self.limits)?;
        // Whoever can write into a live channel must not get to change it without the link key.
        if tagged || !peer.link.is_up() {
            let limit = self
                .limits
                .apdu_for(peer.path.transport())
                .min(parsed.apdu_limit);
            peer.link
                .channel
                .set_apdu_limit(limit.max(Limits::MIN_APDU))?;
        }

        self.end_handshake(peer);
        peer.device = Some(fingerprint);
        if let Some(token) = token {
            peer.enrolment
                .get_or_insert_with(|| Box::new(Enrolment { token, key: None }));
        }
        if !peer.link.is_up() {
            self.unadmitted.remove(&peer.id);
            peer.link.channel.set_record_limit(UNPROVED_RECORD_LIMIT);
            let device = self.admission.devices.get_mut(&fingerprint);
            let earlier = device.and_then(|device| device.opening.of(tagged).replace(peer.id));
            if let Some(earlier) = earlier.and_then(|id| self.peers.take(id)) {
                self.discard(now, earlier, DownReason::Replaced);
            }
        }

        *self.admission.half_open.of(tagged) += 1;
        peer.handshake = Some(Handshake {
            open: parsed.open.clone(),
            keys: SessionKeys {
                client: parsed.open.client(),
                server: parsed.open.server(),
                epoch: parsed.open.epoch(),
            },
            tagged,
            step: Step::Working,
            started: now,
            stepped: now,
            report: HandshakeReport {
                fragments: message.fragments,
                ..HandshakeReport::default()
            },
        });
        self.start_job(peer.id, tagged, Work::MakeHello(parsed.open, credentials));
        Ok(())
    }

    pub(super) fn handle_reply(
        &mut self,
        peer: &mut Peer,
        message: Message,
    ) -> Result<(), Refusal> {
        let handshake = peer
            .handshake
            .as_mut()
            .ok_or(Refusal::Unexpected("Reply"))?;
        match std::mem::replace(&mut handshake.step, Step::Working) {
            Step::AwaitingReply(state) => {
                handshake.report.reply_len = message.bytes.len();
                handshake.report.fragments += message.fragments;
                self.start_job(
                    peer.id,
                    handshake.tagged,
                    Work::CheckReply(*state, message.bytes),
                );
                Ok(())
            }
            other => {
                handshake.step = other;
                Err(Refusal::Unexpected("Reply"))
            }
        }
    }

    fn start_job(&mut self, serial: PeerId, tagged: bool, work: Work) {
        *self.admission.jobs.of(tagged) += 1;
        self.jobs
            .push_back(Job::new(Owner { serial, tagged }, work));
    }

    /// Takes in the result of a [`Job`].
    pub fn handle_finished(&mut self, now: Instant, finished: Finished) {
        let jobs = self.admission.jobs.of(finished.owner.tagged);
        *jobs = jobs.saturating_sub(1);
        // A channel has one job out at most, and its handshake cannot end or change meanwhile.
        let Some(mut peer) = self.peers.take(finished.owner.serial) else {
            return;
        };
        if let Err(error) = self.apply(now, &mut peer, *finished.outcome) {
            self.refuse(peer.path, peer.device, Refusal::Handshake(error));
        }
        self.advance(now, peer, None);
    }

    fn apply(
        &mut self,
        now: Instant,
        peer: &mut Peer,
        outcome: Outcome,
    ) -> Result<(), amphikey::Error> {
        let Some(handshake) = &mut peer.handshake else {
            return Ok(());
        };
        match outcome {
            Outcome::HelloMade(Ok(state)) => {
                let hello = state.hello();
                handshake.report.hello_len = hello.len();
                handshake.report.fragments += peer.link.channel.send(now, Kind::Hello, hello);
                (handshake.step, handshake.stepped) = (Step::AwaitingReply(Box::new(state)), now);
            }
            Outcome::HelloMade(Err(error)) => {
                self.end_handshake(peer);
                return Err(error);
            }
            Outcome::ReplyChecked(Ok(session)) => {
                peer.link.adopt(session, &self.limits);
                self.challenge_or_confirm(now, peer);
            }
            Outcome::ReplyChecked(Err(refused)) => {
                let error = refused.error().clone();
                handshake.step = Step::AwaitingReply(Box::new(refused.into_state()));
                // No timer runs while a job is out, and the next bad Reply may be waiting already.
                self.end_overdue_handshake(now, peer);
                return Err(error);
            }
            Outcome::HelloChecked(_) => {}
        }
        Ok(())
    }

    /// A device has one link. A second is either that device after a restart or a clone of it, and
    /// only a clone's original can still answer.
    fn challenge_or_confirm(&mut self, now: Instant, peer: &mut Peer) {
        let incumbent = peer.device.and_then(|device| self.take_link(&device));
        let (Some(mut incumbent), Some(handshake)) = (incumbent, &mut peer.handshake) else {
            return self.confirm(now, peer);
        };
        incumbent
            .link
            .send_frame(now, &Frame::Ping(peer.link.challenge_token()));
        let until = now + challenge_time(&incumbent);
        (handshake.step, handshake.stepped) = (Step::Challenging { until }, now);
        self.settle(incumbent);
    }

    /// The time is up, and the device's link has not answered.
    pub(super) fn end_challenge(&mut self, now: Instant, mut challenger: Box<Peer>) {
        let (id, device) = (challenger.id, challenger.device);
        // A link that still moves may have the question, or the answer, behind a long queue.
        let silent_at = device
            .and_then(|device| self.link(&device))
            .map(|incumbent| {
                let link = &incumbent.link;
                link.heard_at.max(link.channel.progress_at()) + challenge_time(incumbent)
            });
        if let (Some(until), Some(handshake)) = (silent_at, &mut challenger.handshake)
            && now < until
        {
            if now >= handshake.stepped + HANDSHAKE_LIFETIME {
                return self.discard(now, challenger, DownReason::TimedOut);
            }
            handshake.step = Step::Challenging { until };
            return self.settle(challenger);
        }

        self.peers.put_back(challenger, None);
        match device.and_then(|device| self.take_link(&device)) {
            Some(incumbent) => self.discard(now, incumbent, DownReason::Replaced),
            None => self.win_challenge(now, id),
        }
    }

    /// The device's link is gone, so a channel that was waiting for its place may go on.
    pub(super) fn win_challenge(&mut self, now: Instant, id: PeerId) {
        if self.is_challenging(id)
            && let Some(mut peer) = self.peers.take(id)
        {
            self.challenge_or_confirm(now, &mut peer);
            self.advance(now, peer, None);
        }
    }

    /// The device's link has answered, so the challenger is another node, unless the proof that the
    /// link has sent as its `claim` shows it to be the same device at a second address.
    pub(super) fn lose_challenge(
        &mut self,
        now: Instant,
        device: Fingerprint,
        token: u64,
        claim: Option<(&Link, [u8; 32])>,
    ) {
        let channels = self.admission.devices.get(&device).map(Device::channels);
        let challenger = channels
            .into_iter()
            .flatten()
            .filter(|id| self.is_challenging(*id))
            .filter_map(|id| self.peers.get(id))
            .find(|peer| peer.link.challenge_token() == Some(token));
        let Some(peer) = challenger else {
            return;
        };
        let (id, path) = (peer.id, peer.path);
        let is_own = claim
            .zip(peer.link.voucher())
            .is_some_and(|((link, proof), voucher)| {
                link.sessions
                    .ids()
                    .any(|id| voucher.verify(id, &proof).is_ok())
            });
        if is_own {
            return self.close_peer(now, id, DownReason::AlreadyLinked);
        }
        if peer.enrolment.is_none() {
            self.events
                .push_back(Event::Duplicate { peer: device, path });
        }
        self.close_peer(now, id, DownReason::Duplicate);
    }

    fn is_challenging(&self, id: PeerId) -> bool {
        let handshake = self.peers.get(id).and_then(|peer| peer.handshake.as_ref());
        handshake.is_some_and(|handshake| matches!(handshake.step, Step::Challenging { .. }))
    }

    fn confirm(&mut self, now: Instant, peer: &mut Peer) {
        let Some(handshake) = &mut peer.handshake else {
            return;
        };
        (handshake.step, handshake.stepped) = (Step::AwaitingConfirmation, now);
        let link_key = match handshake.open.mode() {
            Mode::Authenticated if peer.enrolment.is_none() => {
                self.admission.link_key(&handshake.open.client())
            }
            _ => None,
        };
        if let Some(link) = &link_key {
            handshake.keys.epoch = link.epoch();
        }
        peer.link
            .confirm(now, &link_key.map_or(Frame::Confirm, Frame::LinkKey));
    }

    /// The first valid record has arrived on a new session.
    pub(super) fn establish(
        &mut self,
        now: Instant,
        peer: &mut Peer,
        fingerprint: Fingerprint,
        mode: Mode,
    ) {
        let Some(handshake) = self.end_handshake(peer) else {
            return;
        };
        peer.woken[mode_index(mode)] = false;
        peer.link.sessions.note_keys(mode, handshake.keys);

        let is_new = peer.link.announce();
        if is_new {
            self.make_link(now, fingerprint, peer.id);
        }
        if let Some(enrolment) = &peer.enrolment {
            return self.events.extend(enrolment.event(mode, peer.path));
        }
        self.events
            .extend(is_new.then_some(Event::Up { peer: fingerprint }));
        self.events
            .extend(peer.link.ledger_event(fingerprint, mode));
        let handshake = HandshakeReport {
            elapsed: now - handshake.started,
            ..handshake.report
        };
        self.events.push_back(Event::Session {
            peer: fingerprint,
            mode,
            handshake,
        });
    }

    fn make_link(&mut self, now: Instant, device: Fingerprint, link: PeerId) {
        let Some(device) = self.admission.devices.get_mut(&device) else {
            return;
        };
        device.link = Some(link);
        // Only a newer channel may take this one's place, and only by a challenge.
        for id in [device.opening.tagged, device.opening.untagged]
            .into_iter()
            .flatten()
        {
            let unchallenged = self
                .peers
                .get(id)
                .is_some_and(|rival| rival.confirming().is_some());
            if (id < link || unchallenged)
                && let Some(rival) = self.peers.take(id)
            {
                self.discard(now, rival, DownReason::Replaced);
            }
        }
    }

    /// Frees what a handshake holds, whether it succeeded or not.
    pub(super) fn end_handshake(&mut self, peer: &mut Peer) -> Option<Handshake> {
        let handshake = peer.handshake.take()?;
        *self.admission.half_open.of(handshake.tagged) -= 1;
        if let Some(device) = peer
            .device
            .and_then(|device| self.admission.devices.get_mut(&device))
        {
            device
                .opening
                .of(handshake.tagged)
                .take_if(|id| *id == peer.id);
        }
        peer.link.abandon_handshake();
        Some(handshake)
    }
}

fn challenge_time(incumbent: &Peer) -> Duration {
    incumbent
        .link
        .channel
        .patience(CHALLENGE, CHALLENGE_TIMEOUTS)
}
