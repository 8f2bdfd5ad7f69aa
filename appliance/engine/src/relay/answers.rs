//! Takes an answer or a failure from a link back to the flow that sent the request.

use amphikey::Mode;
use amphikey::evidence::Outcome;
use amphikey_c1222::Ticket;
use amphikey_model::policy::{Content, Direction, Inspected, Signing};
use amphikey_model::status::Reason;
use c1222::{Payload, ResponseCode, ResponseControl};

use super::assembly::{Piece, Source};
use super::classify::require_own;
use super::context::MaybeLogged;
use super::fault::Fault;
use super::forwarded_flows::failure;
use super::pending::{Expectation, Pending};
use super::stamping::AnswerProof;
use super::{Context, Exchange, Provable, Relay};
use crate::cluster::Frame;

/// An answer from a link.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub exchange: Exchange,
    /// No more will come for this request.
    pub last: bool,
    pub apdu: &'a [u8],
}

impl Relay {
    /// Fails if `provable` is out of sequence.
    pub fn deliver_answer(
        &mut self,
        answer: Answer<'_>,
        provable: Option<Provable<'_>>,
        cx: &mut Context<'_>,
    ) -> anyhow::Result<()> {
        let Exchange { peer, ticket, .. } = answer.exchange;
        let request = self.pending.get(ticket).filter(|open| open.peer == peer);
        let proof = request.map_or(AnswerProof::NONE, |open| open.answer);
        let signing = proof.signing.unwrap_or(Signing::WithinASecond);
        let logged = cx.log_evidence(&peer, provable, cx.terms(signing, proof.is_kept))?;

        if self.broadcasts.has_issued(ticket) {
            self.pass_broadcast_answer(answer, cx);
            cx.set_outcome(&peer, logged, Outcome::Delivered);
            return Ok(());
        }
        match self.admit_answer(answer, logged, cx) {
            Ok(pieces) if pieces.is_empty() && answer.last => {
                let fault = Fault::new(ResponseCode::NETR, "its answer lacks some segments");
                self.fail_pending(ticket, &fault.because(Reason::Incomplete), cx);
            }
            Ok(pieces) => {
                self.follow_registration(answer, cx);
                self.write_answer(answer, pieces, cx);
            }
            Err(fault) => {
                self.drop_answer(answer.exchange, fault, cx);
                cx.set_outcome(&peer, logged, Outcome::Refused);
            }
        }
        Ok(())
    }

    fn write_answer(&mut self, answer: Answer<'_>, pieces: Vec<Piece>, cx: &mut Context<'_>) {
        let (Exchange { peer, mode, ticket }, count) = (answer.exchange, pieces.len());
        let len = pieces.iter().map(|piece| piece.bytes.len()).sum();
        let is_kept = cx.is_from_outbox(ticket);
        if is_kept {
            let whole = pieces.iter().map(|piece| piece.bytes.clone()).collect();
            self.answer_meter(answer.exchange, (whole, answer.last), cx);
        }
        for (at, Piece { bytes, logged }) in pieces.into_iter().enumerate() {
            let (last, apdu) = (answer.last && at + 1 == count, bytes.as_slice());
            cx.stats.count_message(peer, mode, apdu.len());
            if !is_kept
                && !self.reply_to_hub(ticket, |ticket| Frame::Answer { ticket, last, apdu }, cx)
            {
                self.write(ticket.flow, bytes, cx);
            }
            if mode == Mode::Authenticated {
                cx.receipts.note_answer(&peer, ticket);
            }
            cx.set_outcome(&peer, logged, Outcome::Delivered);
        }
        if let Some(pending) = self.pending.get(ticket) {
            self.meters.note_heard(&peer, &pending.meter, cx);
            cx.observe_answer(Direction::FromMeter, &pending.meter, len);
        }
        if answer.last {
            self.pending.remove_answered(ticket);
        }
        self.release(ticket.flow, cx);
    }

    /// What may go to the client now: the answer, all of its segments, or nothing yet. After an
    /// error, the caller must record the outcome of `logged`.
    fn admit_answer(
        &mut self,
        answer: Answer<'_>,
        logged: MaybeLogged,
        cx: &mut Context<'_>,
    ) -> Result<Vec<Piece>, Fault> {
        let Exchange { peer, ticket, .. } = answer.exchange;
        let request = self.find_request(answer.exchange)?;
        if request.answer.signing.is_some() && logged.is_none() {
            return Err(Fault::denied("it had to be signed, and is not"));
        }
        let message = check_answer(request, answer, cx)?;
        let Payload::Segment(segment) = message.apdu.payload else {
            let bytes = answer.apdu.to_vec();
            return Ok(vec![Piece { bytes, logged }]);
        };

        let source = Source::Answer(peer, ticket);
        let mut progress = self.assemble(source, (&message, segment), logged, cx)?;
        let check = |apdu| {
            let request = self.find_request(answer.exchange)?;
            check_answer(request, Answer { apdu, ..answer }, cx).map(drop)
        };
        if let Some(Err(fault)) = progress.whole.as_deref().map(check) {
            progress.pieces.pop();
            for piece in progress.pieces {
                cx.set_outcome(&peer, piece.logged, Outcome::Refused);
            }
            return Err(fault);
        }
        Ok(progress.pieces)
    }

    fn drop_answer(&mut self, exchange: Exchange, fault: Fault, cx: &mut Context<'_>) {
        let (Exchange { peer, ticket, .. }, from) = (exchange, cx.describe_peer(&exchange.peer));
        let line = format_args!("dropped an answer from {from}: {}", fault.cause);
        cx.refuse_from(&peer, fault.reason, None, line);
        if fault.code == ResponseCode::RQTL {
            self.fail_pending(ticket, &Fault::new(ResponseCode::RSTL, fault.cause), cx);
        } else if self.find_request(exchange).is_ok() {
            self.connections.note_fault(ticket.flow, &fault, cx.sockets);
        }
    }

    fn find_request(&self, Exchange { peer, mode, ticket }: Exchange) -> Result<&Pending, Fault> {
        let request = self.pending.get(ticket);
        match request.filter(|it| it.peer == peer && it.via.is_none()) {
            Some(request) if request.mode == mode => Ok(request),
            Some(request) => {
                let cause = format!("it came {mode}, but its request went {}", request.mode);
                Err(Fault::denied(cause))
            }
            None => Err(Fault::denied("no request is waiting for it")),
        }
    }

    /// The gateway has written a command that wants to hear only of errors. Silence now means success.
    pub fn handle_delivered(&mut self, exchange: Exchange, cx: &Context<'_>) {
        if let Ok(open) = self.find_request(exchange)
            && open.expectation.wants_answer
        {
            let meter = open.meter.clone();
            self.widen_window(exchange.peer, &meter, cx);
        }
        let is_awaited = self
            .find_request(exchange)
            .is_ok_and(|it| it.is_unconfirmed);
        let window = Expectation::new(ResponseControl::OnError, cx.now, &cx.config.limits);
        if let Some(expectation) = window.filter(|_| is_awaited)
            && let Some(mut open) = self.pending.remove(exchange.ticket)
        {
            (open.expectation, open.is_unconfirmed) = (expectation, false);
            self.pending.insert(exchange.ticket, *open);
        }
    }

    pub fn deliver_failure(
        &mut self,
        exchange: Exchange,
        code: ResponseCode,
        cause: &str,
        cx: &mut Context<'_>,
    ) {
        let Exchange { peer, mode, ticket } = exchange;
        if mode == Mode::Authenticated {
            cx.receipts.note_refusal(&peer, ticket);
        }
        let from = cx.describe_peer(&peer);
        if cx.is_from_outbox(ticket) {
            return self.handle_kept_failure(exchange, &Fault::from_report(code, cause, &from), cx);
        }
        match self.find_request(exchange) {
            _ if self.broadcasts.has_issued(ticket) => {
                self.refuse_part(exchange, &Fault::from_report(code, cause, &from), cx)
            }
            Ok(_) => self.fail_copy(ticket, &Fault::from_report(code, cause, &from), cx),
            // Both ends time a request out, so this is expected.
            Err(_) if code == ResponseCode::NETT => {}
            Err(fault) => {
                let line = format_args!("dropped {code} ({cause:?}) from {from}: {}", fault.cause);
                cx.refuse_from(&peer, fault.reason, None, line);
            }
        }
    }

    /// Answers an open request with an error.
    pub fn fail_pending(&mut self, ticket: Ticket, fault: &Fault, cx: &mut Context<'_>) {
        let Some(pending) = self.pending.remove(ticket) else {
            return;
        };
        if cx.is_from_outbox(ticket) {
            return self.end_waiting(ticket, Some(fault), cx);
        }
        let (flow, meter) = (ticket.flow, &pending.meter);
        let from = self.connections.describe(flow);
        self.connections.note_fault(flow, fault, cx.sockets);
        let line = format_args!("a request from {from} about meter {meter} failed with {fault}");
        self.log_refusal((flow, fault.reason), Some(meter), line, cx);
        if !self.reply_to_hub(ticket, |ticket| failure(ticket, fault), cx) {
            self.write_error(flow, &pending.return_address, fault.code, cx);
        }
        self.release(flow, cx);
    }

    pub fn expire_requests(&mut self, cx: &mut Context<'_>) {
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
                let cause = "the command has expired, and its gateway has not confirmed delivery";
                let fault = Fault::of(Reason::Expired, cause);
                self.fail_pending(ticket, &fault, cx);
            } else {
                self.pending.remove(ticket);
                self.end_waiting(ticket, None, cx);
                self.release(ticket.flow, cx);
            }
        }
    }
}

fn check_answer<'a>(
    request: &Pending,
    answer: Answer<'a>,
    cx: &Context<'_>,
) -> Result<Inspected<'a>, Fault> {
    let direction = cx.entering.reversed();
    let message = cx.inspect(answer.apdu)?;
    if !message.may_be_answer(direction) {
        return Err(Fault::denied("it holds a request, or could"));
    }
    // An encrypted reply could hide a command. Allow one per request, and only with that
    // request's invocation id.
    let answered = message.apdu.called_invocation_id.map(|id| id.value());
    let is_the_answer = answer.last && answered == Some(request.invocation_id);
    if direction == Direction::ToMeter && message.content == Content::Unreadable && !is_the_answer {
        let cause = "it is encrypted, and does not name the request";
        return Err(Fault::denied(cause));
    }
    if direction == Direction::FromMeter
        && let Some(title) = message.apdu.calling_ap_title
        && let Some(device) = cx.directory.device_of_peer(&request.peer)
    {
        require_own(device, title, cx.directory)?;
    }
    Ok(message)
}

pub fn silence(cx: &Context<'_>) -> Fault {
    let seconds = cx.config.limits.answer_timeout().as_secs();
    let cause = format!("no answer came within {seconds} s");
    Fault::of(Reason::NoAnswer, cause)
}
