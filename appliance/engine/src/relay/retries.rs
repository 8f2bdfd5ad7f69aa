//! Recognises retries and segments of an open request. Head-ends reuse invocation ids, so only the
//! same bytes from a UDP client are a retry.

use std::time::Duration;

use amphikey_c1222::Ticket;
use amphikey_model::endpoint::Scheme;
use amphikey_model::policy::Inspected;
use amphikey_model::status::Reason;
use c1222::ApTitle;
use sha2::{Digest as _, Sha256};

use super::assembly::Digest;
use super::fault::Fault;
use super::forwarded_flows::failure;
use super::ingress::{Intake, Routed};
use super::{Context, Relay};
use crate::expiry::MAX_TIE_BREAK;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// What ties a request to its other segments or its retries. A whole APDU on TCP has neither.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Identity {
    /// What the segments of one APDU have in common.
    serial: Option<u64>,
    /// The hash of the whole APDU, if it came over UDP.
    digest: Option<Digest>,
}

/// How a request relates to one that is open.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Relation {
    Segment,
    Retry,
}

impl Relay {
    pub fn intake_of(
        &self,
        flow: ConnectionId,
        serial: Option<u64>,
        whole: Option<&[u8]>,
        cx: &Context<'_>,
    ) -> Intake {
        let whole = whole.filter(|_| self.connections.is_datagram(flow));
        let digest = whole.map(|whole| Sha256::digest(whole).into());
        Intake {
            flow,
            arrived: cx.now,
            received: self.date_arrival(cx),
            lives_from: None,
            forwarded: None,
            segment_len: 0,
            identity: Identity { serial, digest },
        }
    }

    /// Requests of one instant are dated a microsecond apart, so that their order outlasts waiting
    /// in different queues.
    pub fn date_arrival(&self, cx: &Context<'_>) -> Uptime {
        let (now, (last, count)) = (cx.stalls.arrival(), self.last_arrival.get());
        let count = if now == last { count + 1 } else { 0 };
        self.last_arrival.set((now, count));
        now + Duration::from_micros(count).min(MAX_TIE_BREAK)
    }

    /// Only the latest request with an id counts: OPEN, CLOSE and OPEN are three commands.
    fn relation_of(
        &self,
        Intake { flow, identity, .. }: Intake,
        message: &Inspected<'_>,
        meter: &ApTitle,
    ) -> Option<(Ticket, Relation)> {
        let id = message.apdu.calling_invocation_id.value();
        let (ticket, open) = self.pending.latest(flow, meter, id)?;
        if identity.serial.is_some() && identity.serial == open.identity.serial {
            return Some((ticket, Relation::Segment));
        }
        // A request that wants no answer is never retried.
        let is_same = identity.digest.is_some() && identity.digest == open.identity.digest;
        (is_same && open.expectation.wants_answer).then_some((ticket, Relation::Retry))
    }

    pub fn is_retry(&self, intake: Intake, message: &Inspected<'_>, meter: &ApTitle) -> bool {
        let relation = self.relation_of(intake, message, meter);
        matches!(relation, Some((_, Relation::Retry)))
    }

    /// The segments of one APDU get one answer, and so do a UDP client's retries.
    pub fn shared_ticket(&self, request: &Routed<'_>) -> Option<Ticket> {
        let (ticket, _) = self.relation_of(request.intake, request.message, &request.meter)?;
        let open = self.pending.get(ticket)?;
        ((open.peer, open.mode) == (request.peer, request.mode)).then_some(ticket)
    }

    /// Drops the retry of a command to a meter on TCP, where it would run twice. On UDP the first
    /// copy may have been lost, so the retry is forwarded.
    pub fn check_retry(&self, it: &Routed<'_>) -> Result<(), Fault> {
        let is_on_udp = || {
            let meter = it.device.entries_above(&it.meter).next();
            meter.is_some_and(|meter| meter.address.scheme == Scheme::Udp)
        };
        if it.is_command && self.is_retry(it.intake, it.message, &it.meter) && !is_on_udp() {
            let cause = "its first copy is on its way over TCP, and will be answered";
            return Err(Fault::of(Reason::Duplicate, cause));
        }
        Ok(())
    }

    /// Takes a remote failure. Another copy of a retried request may still succeed, so the client
    /// is told only when the last one fails.
    pub fn fail_copy(&mut self, ticket: Ticket, fault: &Fault, cx: &mut Context<'_>) {
        let open = self.pending.get_mut(ticket);
        let Some(open) = open.filter(|open| open.copies > 1 && fault.is_of_one_copy()) else {
            return self.fail_pending(ticket, fault, cx);
        };
        open.copies -= 1;
        let from = self.connections.address_of(ticket.flow);
        let meter = self.pending.get(ticket).map(|open| &open.meter);
        let line = format_args!("one copy of a request from {from} failed with {fault}");
        cx.refuse(fault.reason.origin(&from), meter, line);
        self.reply_to_hub(ticket, |ticket| failure(ticket, fault), cx);
    }

    /// Logs what is dropped without an error to its sender.
    pub fn count_drop(
        &self,
        flow: ConnectionId,
        what: &str,
        message: &Inspected<'_>,
        fault: &Fault,
        cx: &mut Context<'_>,
    ) {
        let (from, meter) = (self.connections.describe(flow), cx.meter_of(message));
        let line = format_args!("dropped {what} from {from}: {}", fault.cause);
        self.log_refusal((flow, fault.reason), meter.as_ref(), line, cx);
    }
}
