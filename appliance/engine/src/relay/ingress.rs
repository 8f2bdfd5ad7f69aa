//! On a hub, takes a request from its flow onto a link, or lets it wait for one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Ticket;
use amphikey_model::name::Name;
use amphikey_model::policy::{Class, Inspected, Signing};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseControl};

use super::classify::classify;
use super::egress::need_of;
use super::fault::{Fault, ReturnAddress};
use super::forwarded_flows::{ForwardedRequest, failure};
use super::observe::Passing;
use super::pending::{Expectation, Pending, Via};
use super::retries::Identity;
use super::stamping::{AnswerProof, Sent, lifetime};
use super::waiting::Waiting;
use super::{Context, Exchange, Relay};
use crate::cluster::{LinkId, Route};
use crate::directory::Device;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// The most requests that may be unanswered at once.
const MAX_PENDING: usize = 100_000;
/// With its link up, a request waits this many times longer for a handshake to finish.
const HANDSHAKE_FACTOR: u32 = 6;
/// How long after a command's expiry its confirmation may still arrive.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(5);

/// Where and when a request has come in.
#[derive(Debug, Clone, Copy)]
pub struct Intake {
    pub flow: ConnectionId,
    pub arrived: Instant,
    /// The earliest time at which it can have reached the first hub.
    pub received: Uptime,
    /// For a command that was held in a burst, when its lifetime counts as having begun.
    pub lives_from: Option<Uptime>,
    pub forwarded: Option<ForwardedRequest>,
    pub identity: Identity,
    /// For a broadcast that has come in segments, the size of the largest. Otherwise 0.
    pub segment_len: u32,
}

/// A request that the policy allows, with where it must go and how.
pub struct Routed<'a> {
    pub intake: Intake,
    pub message: &'a Inspected<'a>,
    pub listener: Name,
    pub device: &'a Device,
    pub peer: Fingerprint,
    pub mode: Mode,
    pub meter: ApTitle,
    pub is_command: bool,
    pub signing: Signing,
    pub signs_answer: bool,
}

/// How a request has left: on this node's own link, or to another hub.
pub enum Departure {
    Own(Sent),
    ToHub(LinkId),
}

impl Routed<'_> {
    pub fn exchange(&self, ticket: Ticket) -> Exchange {
        let (peer, mode) = (self.peer, self.mode);
        Exchange { peer, mode, ticket }
    }
}

impl Relay {
    /// Sends a request, lets it wait, or answers it with an error.
    pub fn forward_request(
        &mut self,
        intake: Intake,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) {
        if let Err(fault) = self.route(intake, message, cx) {
            self.refuse_request(intake, message, &fault, cx);
        }
    }

    pub fn refuse_request(
        &mut self,
        intake: Intake,
        message: &Inspected<'_>,
        fault: &Fault,
        cx: &mut Context<'_>,
    ) {
        let flow = intake.flow;
        let meter = cx.meter_of(message);
        // Send no error for a retry: that would deny delivery, and the first copy may have arrived.
        if (meter.as_ref()).is_some_and(|meter| self.is_retry(intake, message, meter)) {
            return self.count_drop(flow, "a retry", message, fault, cx);
        }
        let from = self.connections.describe(flow);
        if let Some(listener) = self.connections.listener_of(flow) {
            let address = self.connections.address_of(flow);
            self.meters.note_refused(message, listener, &address, cx);
        }
        let line = format_args!("refused a request from {from} with {fault}");
        self.log_refusal((flow, fault.reason), meter.as_ref(), line, cx);
        self.connections.note_fault(flow, fault, cx.sockets);
        if let Some(ForwardedRequest { request, .. }) = intake.forwarded {
            self.reply_to_hub(Ticket { flow, request }, |it| failure(it, fault), cx);
        } else if message.response_control() != ResponseControl::Never {
            self.write_error(flow, &ReturnAddress::of(&message.apdu), fault.code, cx);
        }
    }

    fn route(
        &mut self,
        intake: Intake,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let flow = intake.flow;
        let Some(listener) = self.connections.listener_of(flow) else {
            // A sender that wanted an answer knows that it got none, so only a one-way message is
            // logged.
            return match message.response_control() {
                ResponseControl::Never => {
                    let cause =
                        "its sender disconnected before the link was up, and it wants no answer";
                    Err(Fault::of(Reason::ConnectionLost, cause))
                }
                _ => Ok(()),
            };
        };
        // A stopping hub holds no device, so it hands a forwarded request back below.
        if self.is_stopping && intake.forwarded.is_none() {
            return Err(Fault::busy("this node is shutting down"));
        }

        if self.take_broadcast(intake, message, &listener, cx) {
            return Ok(());
        }
        let (name, keys) = (listener.as_str(), |it: &_| cx.rule_keys(it));
        let classified = classify(message, cx.entering, name, cx.directory, keys)?;
        self.check_route_below(message, &classified, cx)?;
        self.note_caller(flow, message, cx);
        let (device, classes, mode) = (classified.device, classified.classes, classified.mode);
        let Some(peer) = device.peer else {
            let (meter, name) = (classified.meter, &device.name);
            let cause = format!(
                "meter {meter} is behind {name:?}, which is unverified or revoked, or held back after a recovery"
            );
            return Err(Fault::of(Reason::DeviceUntrusted, cause));
        };
        let request = Routed {
            intake,
            message,
            listener,
            device,
            peer,
            mode,
            meter: classified.meter,
            is_command: classes != [Class::Telemetry],
            signing: classified.signing,
            signs_answer: classified.signs_answer,
        };
        self.check_retry(&request)?;
        if !self.approach_brakes(&request, cx)? {
            return Ok(());
        }
        if request.is_command {
            cx.check_stall(intake.received)?;
        }
        let is_for_another_hub = match intake.forwarded {
            _ if cx.cluster.is_none() => false,
            Some(forwarded) => self.hand_back(&request, forwarded, cx),
            None => self.forward_to_hub(&request, cx)?,
        };
        if is_for_another_hub {
            return Ok(());
        }
        let is_clear = cx.check_evidence(&peer, mode, need_of(classes))?
            && cx.wan.has_session(&peer, mode)
            && !self.waiting.is_ahead(&peer, &request);
        let Some(policy) = cx.wan.policy_version(&peer).filter(|_| is_clear) else {
            cx.wan.request_session(cx.now, &peer, mode);
            return self.wait(peer, Waiting::new(intake, Some(request.meter), message), cx);
        };
        self.check_capacity()?;
        if !self.count_request(&request, cx)? {
            return Ok(());
        }
        cx.wan.send_route(cx.now, &peer, &request.meter);

        let ticket = match (intake.forwarded, self.shared_ticket(&request)) {
            (Some(ForwardedRequest { request, .. }), _) => Ticket { flow, request },
            (None, Some(earlier)) => earlier,
            (None, None) => self.connections.next_ticket(flow),
        };
        let sent = self.send_request(&request, ticket, policy, cx)?;
        let (listener, meter) = (request.listener.as_str(), &request.meter);
        let passing = Passing {
            message,
            listener,
            device,
            meter,
        };
        cx.observe_request(cx.entering, passing, |_| self.connections.sender_of(flow));
        if cx.cluster.is_some() {
            let turn = intake.forwarded.map(|it| it.turn);
            let turn = turn.unwrap_or_else(|| self.pins.turn(&request, Route::Here));
            self.pins.note(cx.now, &request, Route::Here, turn);
        }
        self.expect(&request, ticket, Departure::Own(sent), cx);
        Ok(())
    }

    pub fn check_capacity(&self) -> Result<(), Fault> {
        if self.pending.len() >= MAX_PENDING {
            let cause = format!("{MAX_PENDING} requests are unanswered");
            return Err(Fault::busy(cause));
        }
        Ok(())
    }

    /// Tracks a request that has left, unless it asks for no answer.
    pub fn expect(
        &mut self,
        it: &Routed<'_>,
        ticket: Ticket,
        how: Departure,
        cx: &mut Context<'_>,
    ) {
        let (intake, message, meter) = (it.intake, it.message, it.meter.clone());
        let (sent, link) = match how {
            Departure::Own(sent) => (Some(sent), None),
            Departure::ToHub(link) => (None, Some(link)),
        };
        let exchange = it.exchange(ticket);
        self.connections.note_sent(exchange, link, cx.sockets);

        let (control, limits) = (message.response_control(), &cx.config.limits);
        let invocation_id = message.apdu.calling_invocation_id.value();
        let Some(mut expectation) = Expectation::new(control, cx.now, limits) else {
            return (self.pending).forget_latest(ticket.flow, meter, invocation_id);
        };
        // Silence is not success until the command is known to be written.
        let is_silent_command = it.is_command && !expectation.wants_answer;
        let is_unconfirmed = is_silent_command && sent.as_ref().is_some_and(|sent| sent.is_stamped);
        let expired = cx.now + lifetime(limits) + CONFIRMATION_TIMEOUT;
        if is_unconfirmed {
            expectation.deadline = expired;
        } else if is_silent_command && link.is_some() {
            // The other hub awaits the confirmation, and may first have waited for a session.
            let latest = expired + limits.session_wait() * (HANDSHAKE_FACTOR + 1);
            expectation.deadline = expectation.deadline.max(latest);
        }
        let earlier = self.pending.get(ticket).map_or(0, |open| open.copies);
        let pending = Pending {
            peer: it.peer,
            mode: it.mode,
            meter,
            invocation_id,
            identity: intake.identity,
            copies: earlier.saturating_add((!message.apdu.is_segment()).into()),
            expectation,
            is_unconfirmed,
            answer: sent.map_or(AnswerProof::NONE, |sent| sent.answer),
            return_address: ReturnAddress::of(&message.apdu),
            via: link.map(|link| Via { link, intake }),
        };
        self.pending.insert(ticket, pending);
    }

    /// Queues a request until its link, session or assignment is ready, unless it has timed out.
    pub fn wait(&mut self, peer: Fingerprint, it: Waiting, cx: &Context<'_>) -> Result<(), Fault> {
        let (factor, state) = match cx.wan.any_mode(&peer) {
            Some(_) => (HANDSHAKE_FACTOR, "did not open the session that this needs"),
            None => (1, "is not connected"),
        };
        if cx.now - it.intake.arrived >= cx.config.limits.session_wait() * factor {
            let cause = format!("{} {state}", cx.describe_peer(&peer));
            return Err(Fault::of(Reason::NoLink, cause));
        }
        if !self.waiting.push(peer, it) {
            let cause = format!("too many requests wait for {}", cx.describe_peer(&peer));
            return Err(Fault::busy(cause));
        }
        Ok(())
    }

    /// Routes again, in order, the requests that wait for this link.
    pub fn retry(&mut self, peer: &Fingerprint, cx: &mut Context<'_>) {
        let queue = self.waiting.take(peer);
        let mut broadcasts = self.unsent_parts(peer).into_iter().peekable();
        for waiting in &queue {
            while let Some((_, part)) = broadcasts.next_if(|it| it.0 < waiting.intake.received) {
                self.retry_part(peer, part, cx);
            }
            if let Ok(message) = Inspected::new(&waiting.apdu, waiting.apdu.len()) {
                self.forward_request(waiting.intake, &message, cx);
            }
        }
        broadcasts.for_each(|(_, part)| self.retry_part(peer, part, cx));
        for waiting in queue {
            self.release(waiting.intake.flow, cx);
        }
    }

    pub fn retry_all(&mut self, cx: &mut Context<'_>) {
        let mut peers = BTreeSet::from_iter(self.broadcasts.by_peer.iter().map(|(peer, _)| *peer));
        peers.extend(self.waiting.peers().into_iter().map(|(peer, _)| peer));
        for peer in peers {
            self.retry(&peer, cx);
        }
    }
}
