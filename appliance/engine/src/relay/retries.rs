//! Which requests belong together. An invocation id does not tell, since head-ends count from 0 in
//! each session: only the same bytes from a UDP client are a retry.

use amphikey_c1222::Ticket;
use amphikey_model::endpoint::Scheme;
use amphikey_model::policy::Inspected;
use amphikey_model::reason::Reason;
use c1222::ApTitle;
use sha2::{Digest as _, Sha256};

use super::assembly::Digest;
use super::fault::Fault;
use super::guests::failure;
use super::ingress::{Entry, Goal};
use super::{Context, Relay};
use crate::directory::Device;
use crate::sockets::ConnectionId;

/// What a request is known by. A whole APDU on TCP has neither part.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mark {
    /// What the segments of one APDU have in common.
    serial: Option<u64>,
    /// Of the whole APDU, if it came over UDP.
    digest: Option<Digest>,
}

/// How a request stands to one that is open.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kin {
    Segment,
    Retry,
}

impl Relay {
    pub(super) fn entry_of(
        &self,
        flow: ConnectionId,
        serial: Option<u64>,
        whole: Option<&[u8]>,
        cx: &Context<'_>,
    ) -> Entry {
        let whole = whole.filter(|_| self.connections.is_datagram(flow));
        let digest = whole.map(|whole| Sha256::digest(whole).into());
        Entry {
            flow,
            arrived: cx.now,
            received: cx.stalls.arrival(),
            guest: None,
            mark: Mark { serial, digest },
        }
    }

    /// Only the latest request with an id counts: OPEN, CLOSE and OPEN are three commands.
    fn kin_of(
        &self,
        Entry { flow, mark, .. }: Entry,
        message: &Inspected<'_>,
        meter: &ApTitle,
    ) -> Option<(Ticket, Kin)> {
        let id = message.apdu.calling_invocation_id.value();
        let (ticket, open) = self.pending.latest(flow, meter, id)?;
        if mark.serial.is_some() && mark.serial == open.mark.serial {
            return Some((ticket, Kin::Segment));
        }
        // Nobody retries for want of an answer that was not asked for.
        let is_same = mark.digest.is_some() && mark.digest == open.mark.digest;
        (is_same && open.expectation.wants_answer).then_some((ticket, Kin::Retry))
    }

    pub(super) fn is_retry(&self, entry: Entry, message: &Inspected<'_>, meter: &ApTitle) -> bool {
        matches!(self.kin_of(entry, message, meter), Some((_, Kin::Retry)))
    }

    /// The segments of one APDU get one answer, and so do a UDP client's retries.
    pub(super) fn shared_ticket(
        &self,
        entry: Entry,
        message: &Inspected<'_>,
        goal: &Goal,
    ) -> Option<Ticket> {
        let (ticket, _) = self.kin_of(entry, message, &goal.meter)?;
        let open = self.pending.get(ticket)?;
        ((open.peer, open.mode) == (goal.peer, goal.mode)).then_some(ticket)
    }

    /// Over UDP the first copy may have been lost, so a retry goes on as it would on a wire. Over
    /// TCP it has not, and a command would run twice.
    pub(super) fn check_retry(
        &self,
        entry: Entry,
        message: &Inspected<'_>,
        goal: &Goal,
        device: &Device,
    ) -> Result<(), Fault> {
        let is_on_udp = || {
            let meter = device.meter(&goal.meter);
            meter.is_some_and(|meter| meter.address.scheme == Scheme::Udp)
        };
        if goal.is_command && self.is_retry(entry, message, &goal.meter) && !is_on_udp() {
            let cause = "its first copy is on its way over TCP, and will be answered";
            return Err(Fault::busy(cause).because(Reason::Duplicate));
        }
        Ok(())
    }

    /// Takes a failure from further on. That one copy was not delivered says nothing of another, so
    /// the client is told only once none is left.
    pub(super) fn fail_copy(&mut self, ticket: Ticket, fault: &Fault, cx: &mut Context<'_>) {
        let open = self.pending.get_mut(ticket);
        let Some(open) = open.filter(|open| open.copies > 1 && fault.is_of_one_copy()) else {
            return self.fail_pending(ticket, fault, cx);
        };
        open.copies -= 1;
        let from = self.connections.address_of(ticket.flow);
        let open = self.pending.get(ticket);
        cx.refuse(
            fault.reason.origin(&from),
            open.map(|open| &open.meter),
            format_args!("one copy of a request from {from} failed with {fault}"),
        );
        self.tell_guest(ticket, |ticket| failure(ticket, fault), cx);
    }

    /// For what is dropped with no word to its sender.
    pub(super) fn count_drop(
        &self,
        flow: ConnectionId,
        what: &str,
        message: &Inspected<'_>,
        fault: &Fault,
        cx: &mut Context<'_>,
    ) {
        let from = self.connections.describe(flow);
        let meter = message.meter(self.entering);
        cx.refuse(
            fault.reason.origin(&self.connections.address_of(flow)),
            meter.map(|title| cx.directory.absolute(title)).as_ref(),
            format_args!("dropped {what} from {from}: {}", fault.cause),
        );
    }
}
