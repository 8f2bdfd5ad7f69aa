//! On a field gateway, sends the outbox to one hub at a time, in order and within a window.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Envelope, Features, Losses, OutboxMessage, Ticket};
use amphikey_model::status::Reason;
use anyhow::{Result, bail};
use c1222::segment::Reassembler;
use c1222::{ResponseCode, ResponseControl};

use crate::outbox::{Loss, Place, Stage};
use crate::receipts::Need;
use crate::relay::classify::classify;
use crate::relay::fault::Fault;
use crate::relay::ingress::{Departure, Routed};
use crate::relay::{Context, Exchange, Relay};
use crate::wan::Wan;

/// How many messages may be unconfirmed: on a new link, at most, and with a hub that has no
/// outbox feature and so dials its head-end for each meter.
const FIRST_WINDOW: usize = 16;
const MAX_WINDOW: usize = 256;
const PLAIN_WINDOW: usize = 32;
/// A window counts a message once more for each of these that it has in bytes.
const WINDOW_UNIT: usize = 256;
/// The window shrinks if a confirmation takes this much longer than the quickest, since answers to
/// commands wait in the same queue.
const MAX_QUEUEING: Duration = Duration::from_secs(1);
/// The pauses after failures at a hub that does not say when to resume. They double.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(60);
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Sender {
    links: BTreeMap<Fingerprint, Link>,
    /// The link that `unconfirmed` has gone on.
    current: Option<Fingerprint>,
    /// Each with its share of the window, and when it was sent.
    unconfirmed: VecDeque<(Ticket, usize, Instant)>,
    used: usize,
    /// A hub without the feature confirms nothing, but its reply to an echo shows what it has got.
    echo: Option<(u64, Vec<Ticket>)>,
    /// More recalls may follow on this link, until its pause.
    recalling: Option<Fingerprint>,
    /// No link would take a message now.
    pub is_cut_off: bool,
}

#[derive(Debug)]
struct Link {
    pause: Option<Pause>,
    next_pause: Duration,
    window: usize,
    quickest: Duration,
    reported: Option<(Losses, Instant)>,
    has_warned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Pause {
    UntilResumed(u32),
    Until(Instant),
}

impl Sender {
    fn link(&mut self, peer: Fingerprint) -> &mut Link {
        self.links.entry(peer).or_insert(Link {
            pause: None,
            next_pause: FIRST_PAUSE,
            window: FIRST_WINDOW,
            quickest: Duration::MAX,
            reported: None,
            has_warned: false,
        })
    }

    fn is_paused(&self, peer: &Fingerprint, now: Instant) -> bool {
        match self.links.get(peer).and_then(|link| link.pause) {
            Some(Pause::Until(end)) => now < end,
            pause => pause.is_some(),
        }
    }

    /// Whether confirmations are due, on this link or on any.
    pub fn awaits(&self, peer: Option<&Fingerprint>) -> bool {
        !self.unconfirmed.is_empty() && peer.is_none_or(|it| self.current == Some(*it))
    }
}

impl Relay {
    /// Sends what the window allows.
    pub fn send_outbox(&mut self, cx: &mut Context<'_>) {
        while let Some(id) = cx.outbox.waiters.released.pop() {
            if !cx.outbox.waiters.contains(id) {
                self.awaiting.remove(&id);
                self.release(id, cx);
            }
        }
        if cx.outbox.is_empty() {
            return;
        }
        let Some(peer) = self.choose_link(cx) else {
            return;
        };
        let confirms = cx.wan.features(&peer).contains(Features::OUTBOX);
        let window = self.sender.link(peer).window;
        let window = window.min(if confirms { MAX_WINDOW } else { PLAIN_WINDOW });
        while let Some(place) = cx
            .outbox
            .next_to_send()
            .filter(|_| self.sender.used < window)
        {
            match self.send_message(peer, place, cx) {
                Ok(true) => {}
                Ok(false) => break,
                Err(fault) if is_passing(&fault) => break,
                Err(fault) => self.lose(place, Loss::Refused, &fault, cx),
            }
        }
        let sender = &mut self.sender;
        if !confirms && sender.echo.is_none() && sender.awaits(None) {
            let (token, is_reply) = (cx.receipts.rng.next_u64(), false);
            let tickets = sender.unconfirmed.iter().map(|it| it.0).collect();
            let is_sent = cx
                .wan
                .notify(cx.now, &peer, &Envelope::Echo { token, is_reply });
            sender.echo = is_sent.then_some((token, tickets));
        }
    }

    /// The link for the next message, unless that must wait.
    fn choose_link(&mut self, cx: &mut Context<'_>) -> Option<Fingerprint> {
        let Wan::Field(field) = &*cx.wan else {
            return None;
        };
        let (links, sender) = (field.open_links(), &mut self.sender);
        let best = links
            .iter()
            .find(|(peer, _)| !sender.is_paused(peer, cx.now));
        let best = best.filter(|_| cx.directory.awaited.is_none() && !self.is_stopping);
        sender.is_cut_off = best.is_none();
        let &(peer, is_silent) = best.filter(|_| sender.recalling.is_none())?;
        if let Some(current) = sender.current.filter(|it| *it != peer) {
            // A hub that still speaks finishes its part first, so that the order holds.
            if sender.awaits(None) && (is_silent || !links.contains(&(current, true))) {
                return None;
            }
            self.requeue_unconfirmed(&current, cx);
        }
        self.sender.current = Some(peer);
        Some(peer)
    }

    /// Returns false if its session is not ready. The policy is that of this moment.
    fn send_message(
        &mut self,
        peer: Fingerprint,
        place: Place,
        cx: &mut Context<'_>,
    ) -> Result<bool, Fault> {
        let (Some(kept), Some(policy)) = (cx.outbox.get(place), cx.wan.policy_version(&peer))
        else {
            return Ok(false);
        };
        let (ticket, listener, pieces) = (kept.ticket, kept.listener.clone(), kept.pieces.clone());
        let (control, share) = (kept.likeness.control, 1 + kept.size() / WINDOW_UNIT);
        let origin = kept.origin.clone();
        for piece in &pieces {
            let message = &cx.inspect(piece)?;
            if cx.awaits_entry(message) {
                cx.wan.check_meters(cx.now);
                return Ok(false);
            }
            let (name, keys) = (listener.as_str(), |it: &_| cx.rule_keys(it));
            let classified = classify(message, cx.entering, name, cx.directory, keys);
            let classified = classified.inspect_err(|_| {
                self.meters
                    .note_refused(message, listener.clone(), &origin, cx);
            })?;
            let mode = classified.mode;
            if !(cx.check_evidence(&peer, mode, Need::Other)? && cx.wan.has_session(&peer, mode)) {
                cx.wan.request_session(cx.now, &peer, mode);
                return Ok(false);
            }
            self.check_capacity()?;
            let request = Routed {
                intake: self.intake_of(ticket.flow, None, None, cx),
                message,
                listener: listener.clone(),
                device: classified.device,
                peer: cx.wan.link_to(cx.now, &peer),
                mode,
                meter: classified.meter,
                is_command: false,
                signing: classified.signing,
                signs_answer: classified.signs_answer,
            };
            let sent = self.send_request(&request, ticket, policy, cx)?;
            if control != ResponseControl::Never {
                self.expect(&request, ticket, Departure::Own(sent), cx);
            }
        }
        if control == ResponseControl::Always
            && let Some(whole) = put_together(pieces, cx)
            && let Ok(whole) = cx.inspect(&whole)
        {
            self.note_registration((ticket.flow, &origin), &whole, cx);
        }
        cx.outbox.set_sent(place, true);
        self.sender.unconfirmed.push_back((ticket, share, cx.now));
        self.sender.used += share;
        Ok(true)
    }

    /// Queues again all that this link has not confirmed.
    fn requeue_unconfirmed(&mut self, peer: &Fingerprint, cx: &mut Context<'_>) {
        let sender = &mut self.sender;
        if sender.current.take_if(|it| it == peer).is_none() {
            return;
        }
        (sender.used, sender.echo) = (0, None);
        for (ticket, ..) in sender.unconfirmed.drain(..) {
            if let Some((place, _)) = cx.outbox.find(ticket).filter(|(_, it)| it.is_held()) {
                cx.outbox.set_sent(place, false);
                self.pending.remove(ticket);
            }
        }
    }

    pub fn forget_uplink(&mut self, peer: &Fingerprint, cx: &mut Context<'_>) {
        self.requeue_unconfirmed(peer, cx);
        self.sender.links.remove(peer);
        self.sender.recalling.take_if(|it| it == peer);
    }

    pub fn note_passed(&mut self, ticket: Ticket, is_certain: bool, cx: &mut Context<'_>) {
        cx.outbox.pass(cx.time, ticket, is_certain);
        self.open_window(cx);
    }

    fn open_window(&mut self, cx: &Context<'_>) {
        let sender = &mut self.sender;
        while let (Some(peer), Some(&(ticket, share, at))) =
            (sender.current, sender.unconfirmed.front())
        {
            let stage = cx.outbox.find(ticket).map(|(_, it)| &it.stage);
            if stage == Some(&Stage::Sent) {
                return;
            }
            sender.unconfirmed.pop_front();
            sender.used -= share;
            let (link, took) = (sender.link(peer), cx.now - at);
            link.quickest = link.quickest.min(took);
            if took > link.quickest + MAX_QUEUEING {
                link.window = link.window.saturating_sub(share).max(1);
            } else if stage.is_some() {
                link.window = MAX_WINDOW.min(link.window + share);
            }
        }
    }

    pub fn handle_echo_reply(&mut self, peer: &Fingerprint, token: u64, cx: &mut Context<'_>) {
        let echo = self.sender.echo.take_if(|(sent, _)| *sent == token);
        // A hub with the feature has said so ahead of its reply.
        let Some((_, tickets)) = echo.filter(|_| !cx.wan.features(peer).contains(Features::OUTBOX))
        else {
            return;
        };
        if !std::mem::replace(&mut self.sender.link(*peer).has_warned, true) {
            tracing::warn!(
                "the hub at {} does not confirm meters' own messages, so those that want no answer are lost while its head-end is down; upgrade it",
                cx.wan.address_of(peer)
            );
        }
        tickets
            .into_iter()
            .for_each(|it| self.note_passed(it, false, cx));
    }

    pub fn handle_hubs_word(
        &mut self,
        peer: Fingerprint,
        word: OutboxMessage,
        cx: &mut Context<'_>,
    ) -> Result<()> {
        match word {
            OutboxMessage::Passed {
                ticket,
                is_datagram,
            } => self.note_passed(ticket, !is_datagram, cx),
            OutboxMessage::Recall { first, count } => {
                self.sender.recalling = Some(peer);
                let found = cx.outbox.find_all(first, count);
                let missing = count as usize - found.len();
                for (ticket, place) in found {
                    self.pending.remove(ticket);
                    cx.outbox.recall(place);
                }
                if missing > 0 {
                    cx.outbox.count_losses(Loss::Unconfirmed, missing);
                    let line = format_args!(
                        "{missing} message(s) may not have reached the head-end, and no copy is left"
                    );
                    cx.refuse(Reason::Lost.into(), None, line);
                }
                self.open_window(cx);
            }
            OutboxMessage::Pause(number) => {
                self.sender.recalling.take_if(|it| *it == peer);
                self.sender.link(peer).pause = Some(Pause::UntilResumed(number));
                self.requeue_unconfirmed(&peer, cx);
                cx.tell(&peer, OutboxMessage::Paused(number));
            }
            OutboxMessage::Resume(number) => {
                let link = self.sender.link(peer);
                if link.pause == Some(Pause::UntilResumed(number)) {
                    // One message shows whether the head-end is really back.
                    (link.pause, link.window) = (None, 1);
                }
            }
            _ => bail!("only a device sends {word:?}"),
        }
        Ok(())
    }

    /// Takes a hub's Failure for a kept message.
    pub fn handle_kept_failure(&mut self, exchange: Exchange, fault: &Fault, cx: &mut Context<'_>) {
        let Exchange { peer, ticket, .. } = exchange;
        let Some((place, message)) = cx.outbox.find(ticket) else {
            return;
        };
        let is_sent = message.stage == Stage::Sent && self.sender.current == Some(peer);
        if !is_sent && !matches!(message.stage, Stage::Passed { .. }) {
            return;
        }
        let confirms = cx.wan.features(&peer).contains(Features::OUTBOX);
        let is_refusal = [
            ResponseCode::ISC,
            ResponseCode::UAT,
            ResponseCode::ERR,
            ResponseCode::RQTL,
        ];
        if confirms && is_sent || !confirms && is_refusal.contains(&fault.code) {
            self.lose(place, Loss::Refused, fault, cx);
        } else if !confirms && (is_passing(fault) || fault.reason == Reason::Unreachable) {
            self.pending.remove(ticket);
            cx.outbox.recall(place);
            if !self.sender.is_paused(&peer, cx.now) {
                let link = self.sender.link(peer);
                let is_fresh =
                    matches!(link.pause, Some(Pause::Until(end)) if cx.now > end + MAX_PAUSE);
                let pause = if is_fresh {
                    FIRST_PAUSE
                } else {
                    link.next_pause
                };
                (link.pause, link.window) = (Some(Pause::Until(cx.now + pause)), 1);
                link.next_pause = MAX_PAUSE.min(pause * 2);
            }
        } else if self.pending.get(ticket).is_some_and(|it| it.peer == peer) {
            self.note_passed(ticket, false, cx);
            self.fail_pending(ticket, fault, cx);
        }
        self.open_window(cx);
    }

    pub fn tick_outbox(&mut self, cx: &mut Context<'_>) {
        self.expire_messages(cx);
        let (Wan::Field(field), sender) = (&mut *cx.wan, &mut self.sender) else {
            return;
        };
        if let Some(peer) = sender.current.filter(|_| sender.awaits(None)) {
            // So that a hub which falls silent is noticed.
            field.link_to(cx.now, &peer);
        }
        let links = field.open_links();
        let paused = links
            .iter()
            .filter(|it| sender.is_paused(&it.0, cx.now))
            .count();
        if !cx.outbox.is_empty() || paused < field.paused_links {
            field.paused_links = paused;
        }

        let losses = cx.outbox.losses();
        let has_news = losses.before > 0 || losses.count > 0 || losses.cannot_store;
        for (peer, _) in links {
            let reported = &mut sender.link(peer).reported;
            let is_due = |(last, at)| last != losses && cx.now - at >= REPORT_INTERVAL;
            let report = Envelope::Outbox(OutboxMessage::Losses(losses));
            if reported.map_or(has_news, is_due)
                && cx.wan.features(&peer).contains(Features::OUTBOX)
                && cx.wan.notify(cx.now, &peer, &report)
            {
                *reported = Some((losses, cx.now));
            }
        }
    }
}

impl Context<'_> {
    /// Both ends must agree on what has been said, so a link that cannot carry this is ended.
    pub fn tell(&mut self, peer: &Fingerprint, word: OutboxMessage) {
        if !self.wan.notify(self.now, peer, &Envelope::Outbox(word)) {
            self.wan.disconnect(self.now, peer);
        }
    }
}

/// The APDU that a message's pieces are.
fn put_together(mut pieces: Vec<Vec<u8>>, cx: &Context<'_>) -> Option<Vec<u8>> {
    if pieces.len() == 1 {
        return pieces.pop();
    }
    let mut reassembler =
        Reassembler::new(Default::default()).with_base(cx.directory.base_oid.clone());
    let mut segments = pieces.iter().filter_map(|piece| cx.inspect(piece).ok());
    segments.find_map(|it| reassembler.push(&it.apdu, Duration::ZERO).ok()?)
}

/// Whether the fault is a node's present state, and says nothing about the message.
pub fn is_passing(fault: &Fault) -> bool {
    matches!(fault.reason, Reason::Busy | Reason::Evidence)
}
