//! Where a request enters: from its flow onto a link, and its answer back to that flow.

use std::time::{Duration, Instant};

use amphikey::evidence::Outcome;
use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Features, Ticket};
use amphikey_model::policy::{Class, Content, Direction, Inspected, RuleKeys, Signing};
use amphikey_model::reason::Reason;
use c1222::{ApTitle, Payload, ResponseCode, ResponseControl};

use super::assembly::{Booked, Piece};
use super::egress::need_of;
use super::fault::{Fault, ReturnAddress};
use super::guests::{GuestRequest, failure};
use super::judge::{Verdict, judge, require_own};
use super::pending::{Expectation, Pending, Via};
use super::retries::Mark;
use super::stamping::{AnswerProof, Sent, lifetime};
use super::waiting::Waiting;
use super::{Context, Relay};
use crate::cluster::Frame;
use crate::directory::Device;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// The most requests that may be unanswered at once.
const MAX_PENDING: usize = 100_000;
/// With its link up, a request waits this many times longer for a handshake to finish.
const HANDSHAKE_PATIENCE: u32 = 6;
/// How long after a command has expired its gateway's word on it may still come.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(5);

/// Where and when a request has come in.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub flow: ConnectionId,
    pub arrived: Instant,
    /// The earliest that its sender can have sent it to a hub, which may be well before that.
    pub received: Uptime,
    pub guest: Option<GuestRequest>,
    pub mark: Mark,
}

/// Where a request must go, and how.
#[derive(Debug, Clone)]
pub(super) struct Goal {
    pub peer: Fingerprint,
    pub mode: Mode,
    pub meter: ApTitle,
    pub is_command: bool,
    pub signing: Signing,
    pub signs_answer: bool,
}

/// How a request has left: on this node's own link, or to another hub.
pub(super) enum Route {
    Own(Sent),
    Passed(Via),
}

impl Relay {
    /// Sends a request, lets it wait, or answers it with an error.
    pub(super) fn forward_request(
        &mut self,
        entry: Entry,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) {
        if let Err(fault) = self.route(entry, message, cx) {
            self.refuse_request(entry, message, &fault, cx);
        }
    }

    pub(super) fn refuse_request(
        &mut self,
        entry: Entry,
        message: &Inspected<'_>,
        fault: &Fault,
        cx: &mut Context<'_>,
    ) {
        let flow = entry.flow;
        let meter = message
            .meter(self.entering)
            .map(|title| cx.directory.absolute(title));
        // An error would say that the request has not reached its meter, and the first copy may have.
        if (meter.as_ref()).is_some_and(|meter| self.is_retry(entry, message, meter)) {
            return self.count_drop(flow, "a retry", message, fault, cx);
        }
        let from = self.connections.describe(flow);
        self.note_refused(flow, message, cx);
        cx.refuse(
            fault.reason.origin(&self.connections.address_of(flow)),
            meter.as_ref(),
            format_args!("refused a request from {from} with {fault}"),
        );
        self.connections.note_fault(flow, fault, cx.sockets);
        if let Some(GuestRequest { request, .. }) = entry.guest {
            self.tell_guest(Ticket { flow, request }, |it| failure(it, fault), cx);
        } else if message.response_control() != ResponseControl::Never {
            self.write_error(flow, &ReturnAddress::of(&message.apdu), fault.code, cx);
        }
    }

    fn route(
        &mut self,
        entry: Entry,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let flow = entry.flow;
        let Some(listener) = self.connections.listener_of(flow) else {
            // Any other sender has missed its answer, and so knows.
            return match message.response_control() {
                ResponseControl::Never => {
                    let cause = "it wants no answer, and its connection closed before it had a way";
                    Err(Fault::new(ResponseCode::NETR, cause).because(Reason::ConnectionLost))
                }
                _ => Ok(()),
            };
        };
        // A stopping hub holds no device, so it hands a guest's request back.
        if self.is_stopping && entry.guest.is_none() {
            return Err(Fault::busy("this node is shutting down"));
        }
        let waiting = |meter| Waiting::new(entry, meter, message);
        if let Some(hub) = cx.directory.awaited {
            return self.wait(hub, waiting(None), cx);
        }

        let keys = |device: &Device| self.rule_keys(device, cx);
        let Verdict {
            device,
            meter,
            classes,
            mode,
            signing,
            signs_answer,
        } = judge(
            message,
            self.entering,
            listener.as_str(),
            cx.directory,
            keys,
        )?;
        let far_end = device.peer.ok_or_else(|| {
            Fault::new(
                ResponseCode::NETR,
                format!(
                    "meter {meter} is behind {:?}, which is unverified or revoked, or held back after a recovery",
                    device.name
                ),
            )
            .because(Reason::DeviceUntrusted)
        })?;
        let peer = cx.wan.link_to(cx.now, &far_end);
        let goal = Goal {
            peer,
            mode,
            meter,
            is_command: self.entering == Direction::ToMeter && classes != [Class::Telemetry],
            signing,
            signs_answer,
        };
        self.check_retry(entry, message, &goal, device)?;
        if goal.is_command {
            cx.check_stall(entry.received)?;
        }
        let is_for_another_hub = match entry.guest {
            _ if cx.cluster.is_none() => false,
            Some(guest) => self.turn_away((flow, guest), message, (&goal.meter, &device.name), cx),
            None => self.pass_on(entry, message, (&goal, &device.name), cx)?,
        };
        if is_for_another_hub {
            return Ok(());
        }
        let is_clear = cx.check_evidence(&peer, mode, need_of(classes))?
            && cx.wan.has_session(&peer, mode)
            && !self.waiting.is_ahead(&far_end, flow, &goal);
        let Some(policy) = cx.wan.policy_version(&peer).filter(|_| is_clear) else {
            cx.wan.request_session(cx.now, &peer, mode);
            return self.wait(far_end, waiting(Some(goal.meter)), cx);
        };
        self.check_room()?;

        let ticket = match (entry.guest, self.shared_ticket(entry, message, &goal)) {
            (Some(GuestRequest { request, .. }), _) => Ticket { flow, request },
            (None, Some(earlier)) => earlier,
            (None, None) => self.connections.next_ticket(flow),
        };
        let sent = self.send_request(
            (entry, ticket),
            (policy, listener.as_str()),
            message,
            &goal,
            cx,
        )?;
        self.connections.note_carried(flow, peer, mode, cx.sockets);
        if cx.cluster.is_some() {
            self.pin_here(entry, &goal.meter, message, cx.now);
        }
        self.expect((entry, ticket), message, goal, Route::Own(sent), cx);
        Ok(())
    }

    /// Which rules a device was given. That is known only once it has said what it holds.
    pub(super) fn rule_keys(&self, device: &Device, cx: &Context<'_>) -> RuleKeys {
        let lacks_keys = |peer: Fingerprint| {
            !cx.wan.features(&peer).contains(Features::RULE_KEYS)
                && cx.wan.policy_version(&peer).is_some()
        };
        match self.entering == Direction::ToMeter && device.peer.is_some_and(lacks_keys) {
            true => RuleKeys::Basic,
            false => RuleKeys::All,
        }
    }

    pub(super) fn check_room(&self) -> Result<(), Fault> {
        match self.pending.len() < MAX_PENDING {
            true => Ok(()),
            false => Err(Fault::busy(format!(
                "{MAX_PENDING} requests are unanswered"
            ))),
        }
    }

    /// Keeps a request that has left, unless it asks for no answer.
    pub(super) fn expect(
        &mut self,
        (entry, ticket): (Entry, Ticket),
        message: &Inspected<'_>,
        goal: Goal,
        route: Route,
        cx: &Context<'_>,
    ) {
        let (control, limits) = (message.response_control(), &cx.config.limits);
        let invocation_id = message.apdu.calling_invocation_id.value();
        let Some(mut expectation) = Expectation::new(control, cx.now, limits) else {
            return (self.pending).forget_latest(ticket.flow, goal.meter, invocation_id);
        };
        let (sent, via) = match route {
            Route::Own(sent) => (Some(sent), None),
            Route::Passed(via) => (None, Some(via)),
        };
        // Silence is not success until the command is known to be written.
        let is_silent_command = goal.is_command && !expectation.wants_answer;
        let is_unconfirmed = is_silent_command && sent.as_ref().is_some_and(|sent| sent.is_stamped);
        let expired = cx.now + lifetime(limits) + CONFIRMATION_TIMEOUT;
        if is_unconfirmed {
            expectation.deadline = expired;
        } else if is_silent_command && via.is_some() {
            // The other hub finds that out, after it has waited for a session.
            let latest = expired + limits.session_wait() * (HANDSHAKE_PATIENCE + 1);
            expectation.deadline = expectation.deadline.max(latest);
        }
        let earlier = self.pending.get(ticket).map_or(0, |open| open.copies);
        let pending = Pending {
            peer: goal.peer,
            mode: goal.mode,
            meter: goal.meter,
            invocation_id,
            mark: entry.mark,
            copies: earlier.saturating_add((!message.apdu.is_segment()).into()),
            expectation,
            is_unconfirmed,
            answer: sent.map_or(AnswerProof::NONE, |sent| sent.answer),
            return_address: ReturnAddress::of(&message.apdu),
            via,
        };
        self.pending.insert(ticket, pending);
    }

    pub(super) fn wait(
        &mut self,
        peer: Fingerprint,
        waiting: Waiting,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let is_up = cx.wan.any_mode(&peer).is_some();
        let patience = cx.config.limits.session_wait() * if is_up { HANDSHAKE_PATIENCE } else { 1 };
        if cx.now - waiting.entry.arrived >= patience {
            let state = if is_up {
                "did not open the session that this needs"
            } else {
                "is not connected"
            };
            return Err(Fault::new(
                ResponseCode::NETR,
                format!("{} {state}", cx.describe_peer(&peer)),
            )
            .because(Reason::NoLink));
        }
        match self.waiting.push(peer, waiting) {
            true => Ok(()),
            false => Err(Fault::busy(format!(
                "too many requests wait for {}",
                cx.describe_peer(&peer)
            ))),
        }
    }

    /// Judges anew, in order, whatever waits for this link.
    pub fn retry(&mut self, peer: &Fingerprint, cx: &mut Context<'_>) {
        // On a field gateway, what waits takes whichever link comes first.
        let far_end = match self.entering {
            Direction::FromMeter => cx.directory.awaited.or(cx.directory.only_peer()),
            Direction::ToMeter => None,
        };
        let queue = self.waiting.take(&far_end.unwrap_or(*peer));
        for waiting in &queue {
            if let Ok(message) = Inspected::new(&waiting.apdu, waiting.apdu.len()) {
                self.forward_request(waiting.entry, &message, cx);
            }
        }
        for waiting in queue {
            self.release(waiting.entry.flow, cx);
        }
    }

    pub fn retry_all(&mut self, cx: &mut Context<'_>) {
        for (peer, _) in self.waiting.peers() {
            self.retry(&peer, cx);
        }
    }

    pub(super) fn deliver_answer(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        (ticket, last, apdu): (Ticket, bool, &[u8]),
        booking: Booked,
        cx: &mut Context<'_>,
    ) {
        let pieces = match self.admit_answer(peer, mode, (ticket, last, apdu), booking, cx) {
            Ok(pieces) => pieces,
            Err(fault) => {
                self.drop_answer(peer, mode, ticket, fault, cx);
                return cx.dispose(peer, booking, Outcome::Refused);
            }
        };
        if pieces.is_empty() && last {
            let fault = Fault::new(ResponseCode::NETR, "its answer lacks some segments");
            return self.fail_pending(ticket, &fault.because(Reason::Incomplete), cx);
        }
        let count = pieces.len();
        for (at, Piece { bytes, booking }) in pieces.into_iter().enumerate() {
            let (last, apdu, len) = (last && at + 1 == count, bytes.as_slice(), bytes.len());

            if !self.tell_guest(ticket, |ticket| Frame::Answer { ticket, last, apdu }, cx) {
                self.write(ticket.flow, bytes, cx);
            }
            cx.stats.count_message(*peer, mode, len);
            if mode == Mode::Authenticated {
                cx.receipts.note_answer(peer, ticket);
            }
            cx.dispose(peer, booking, Outcome::Delivered);
        }
        if let Some(pending) = self.pending.get(ticket) {
            self.lookout.note_heard(peer, &pending.meter, cx);
        }
        if last {
            self.pending.remove_answered(ticket);
        }
        self.release(ticket.flow, cx);
    }

    /// What may go to the client now: the answer, all of its segments, or nothing yet.
    fn admit_answer(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        (ticket, last, apdu): (Ticket, bool, &[u8]),
        booking: Booked,
        cx: &mut Context<'_>,
    ) -> Result<Vec<Piece>, Fault> {
        let request = self.check_ticket(peer, mode, ticket)?;
        if request.answer.signing.is_some() && booking.is_none() {
            return Err(Fault::denied("it had to be signed, and is not"));
        }
        let answer = self.check_answer(request, last, apdu, cx)?;
        let Payload::Segment(segment) = answer.apdu.payload else {
            let bytes = apdu.to_vec();
            return Ok(vec![Piece { bytes, booking }]);
        };
        let check = |relay: &Self, whole: &[u8], cx: &Context<'_>| {
            let request = relay.check_ticket(peer, mode, ticket)?;
            relay.check_answer(request, last, whole, cx).map(drop)
        };
        self.gather_answer((peer, ticket), (&answer, segment), booking, check, cx)
    }

    fn drop_answer(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        ticket: Ticket,
        fault: Fault,
        cx: &mut Context<'_>,
    ) {
        cx.refuse_from(
            peer,
            fault.reason,
            None,
            format_args!(
                "dropped an answer from {}: {}",
                cx.describe_peer(peer),
                fault.cause
            ),
        );
        if fault.code == ResponseCode::RQTL {
            self.fail_pending(ticket, &Fault::new(ResponseCode::RSTL, fault.cause), cx);
        } else if self.check_ticket(peer, mode, ticket).is_ok() {
            self.connections.note_fault(ticket.flow, &fault, cx.sockets);
        }
    }

    fn check_ticket(
        &self,
        peer: &Fingerprint,
        mode: Mode,
        ticket: Ticket,
    ) -> Result<&Pending, Fault> {
        match self
            .pending
            .get(ticket)
            .filter(|pending| pending.peer == *peer && pending.via.is_none())
        {
            Some(pending) if pending.mode == mode => Ok(pending),
            Some(pending) => Err(Fault::denied(format!(
                "it came {mode}, but its request went {}",
                pending.mode
            ))),
            None => Err(Fault::denied("no request is waiting for it")),
        }
    }

    fn check_answer<'a>(
        &self,
        request: &Pending,
        last: bool,
        apdu: &'a [u8],
        cx: &Context<'_>,
    ) -> Result<Inspected<'a>, Fault> {
        let direction = self.entering.reversed();
        let answer = Inspected::new(apdu, cx.config.limits.apdu_len())
            .map_err(|error| Fault::malformed(&error))?;
        if !answer.may_be_answer(direction) {
            return Err(Fault::denied("it holds a request, or could"));
        }
        // An encrypted reply could hide a command. Allow one per request, and only with that
        // request's invocation id.
        let is_the_answer = last
            && answer
                .apdu
                .called_invocation_id
                .is_some_and(|id| id.value() == request.invocation_id);
        if direction == Direction::ToMeter
            && answer.content == Content::Unreadable
            && !is_the_answer
        {
            return Err(Fault::denied(
                "it is encrypted, and does not name the request",
            ));
        }
        match (
            direction,
            answer.apdu.calling_ap_title,
            cx.directory.device_of_peer(&request.peer),
        ) {
            (Direction::FromMeter, Some(title), Some(device)) => {
                require_own(device, title, cx.directory).map(|()| answer)
            }
            _ => Ok(answer),
        }
    }

    /// From here on, silence is success for a command that wants to hear only of errors.
    pub(super) fn handle_delivered(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        ticket: Ticket,
        cx: &Context<'_>,
    ) {
        let is_awaited = self
            .check_ticket(peer, mode, ticket)
            .is_ok_and(|it| it.is_unconfirmed);
        let window = Expectation::new(ResponseControl::OnError, cx.now, &cx.config.limits);
        if let Some(expectation) = window.filter(|_| is_awaited)
            && let Some(open) = self.pending.remove(ticket)
        {
            let confirmed = Pending {
                expectation,
                is_unconfirmed: false,
                ..*open
            };
            self.pending.insert(ticket, confirmed);
        }
    }

    pub(super) fn deliver_failure(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        ticket: Ticket,
        code: ResponseCode,
        cause: &str,
        cx: &mut Context<'_>,
    ) {
        let from = cx.describe_peer(peer);
        match self.check_ticket(peer, mode, ticket) {
            Ok(_) => self.fail_copy(ticket, &Fault::from_report(code, cause, &from), cx),
            // Both ends time a request out, and one of them is second.
            Err(_) if code == ResponseCode::NETT => {}
            Err(fault) => cx.refuse_from(
                peer,
                fault.reason,
                None,
                format_args!("dropped {code} ({cause:?}) from {from}: {}", fault.cause),
            ),
        }
    }

    pub(super) fn fail_pending(&mut self, ticket: Ticket, fault: &Fault, cx: &mut Context<'_>) {
        let Some(pending) = self.pending.remove(ticket) else {
            return;
        };
        let from = self.connections.describe(ticket.flow);
        self.connections.note_fault(ticket.flow, fault, cx.sockets);
        cx.refuse(
            fault
                .reason
                .origin(&self.connections.address_of(ticket.flow)),
            Some(&pending.meter),
            format_args!(
                "a request from {from} about meter {} failed with {fault}",
                pending.meter
            ),
        );
        if !self.tell_guest(ticket, |ticket| failure(ticket, fault), cx) {
            self.write_error(ticket.flow, &pending.return_address, fault.code, cx);
        }
        self.release(ticket.flow, cx);
    }

    pub(super) fn expire_requests(&mut self, cx: &mut Context<'_>) {
        for (peer, oldest) in self.waiting.peers() {
            if cx.now - oldest >= cx.config.limits.session_wait() {
                self.retry(&peer, cx);
            }
        }
        while let Some(ticket) = self.pending.next_overdue(cx.now) {
            let open = self.pending.get(ticket);
            if open.is_some_and(|open| open.expectation.wants_answer) {
                self.fail_pending(ticket, &silence(cx), cx);
            } else if open.is_some_and(|open| open.is_unconfirmed) {
                let cause =
                    "its gateway has not said that it was delivered, and it has now expired";
                let fault = Fault::new(ResponseCode::NETT, cause).because(Reason::Expired);
                self.fail_pending(ticket, &fault, cx);
            } else {
                self.pending.remove(ticket);
                self.release(ticket.flow, cx);
            }
        }
    }
}

pub(super) fn silence(cx: &Context<'_>) -> Fault {
    Fault::new(
        ResponseCode::NETT,
        format!(
            "no answer came within {} s",
            cx.config.limits.answer_timeout().as_secs()
        ),
    )
}
