//! What the relay does with segments. They hide whether their APDU is an answer, and whom it names
//! inside, so each is judged by the whole. A hub does that again for what a device sends.

use std::time::Duration;

use amphikey::Fingerprint;
use amphikey::evidence::Outcome;
use amphikey_c1222::Ticket;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::reason::Reason;
use c1222::{ResponseCode, Segment};

use super::assembly::{Abandoned, Booked, Offer, Piece, Progress, Source};
use super::fault::Fault;
use super::judge::{Verdict, check_meters_message};
use super::queue::{Part, Queued};
use super::{Context, Relay};
use crate::sockets::ConnectionId;

/// How long an APDU waits for its next segment.
const PATIENCE: Duration = Duration::from_secs(60);

impl Relay {
    fn assemble(
        &mut self,
        source: Source,
        (message, segment): (&Inspected<'_>, Segment<'_>),
        booking: Booked,
        cx: &mut Context<'_>,
    ) -> Result<Progress, Fault> {
        let limits = &cx.config.limits;
        let (may_stream, patience) = match source {
            // On UDP, only the whole tells a retry from a new request.
            Source::Lan(id) => (
                self.entering == Direction::ToMeter && !self.connections.is_datagram(id),
                PATIENCE,
            ),
            // The device may be owed a receipt for what is held.
            _ => (false, PATIENCE.min(limits.receipt_timeout() / 2)),
        };
        let offer = Offer {
            source,
            message,
            segment,
            booking,
            may_stream,
            deadline: cx.now + patience,
            max_len: limits.apdu_len(),
        };
        let progress = self.assemblies.add(&offer, cx.directory);
        self.settle_abandoned(cx);
        progress
    }

    /// Takes a segment from a meter or a head-end.
    pub(super) fn handle_segment(
        &mut self,
        id: ConnectionId,
        message: &Inspected<'_>,
        segment: Segment<'_>,
        cx: &mut Context<'_>,
    ) {
        let progress = match self.assemble(Source::Lan(id), (message, segment), None, cx) {
            Ok(progress) => progress,
            Err(fault) => return self.refuse_segment(id, message, fault, cx),
        };
        let pieces = Vec::from_iter(progress.pieces.iter().map(|piece| piece.bytes.as_slice()));
        let whole = progress.whole.as_deref();
        // Towards a meter, segments never pass as an answer.
        if self.entering == Direction::FromMeter
            && let Some(Ok(whole)) = whole.map(|whole| Inspected::new(whole, whole.len()))
            && self.take_as_answer(id, &whole, &pieces, cx)
        {
            return;
        }
        let entry = self.entry_of(id, Some(progress.serial), whole, cx);
        for piece in pieces {
            if let Ok(piece) = Inspected::new(piece, piece.len()) {
                self.forward_request(entry, &piece, cx);
            }
        }
    }

    fn refuse_segment(
        &mut self,
        id: ConnectionId,
        message: &Inspected<'_>,
        fault: Fault,
        cx: &mut Context<'_>,
    ) {
        let is_awaited = self.lanes.get(id).is_some_and(|lane| !lane.open.is_empty());
        if fault.code == ResponseCode::RQTL && is_awaited {
            self.fail_lane(id, &Fault::new(ResponseCode::RSTL, fault.cause), false, cx);
            self.release(id, cx);
        } else if fault.reason == Reason::Duplicate || self.lanes.get(id).is_some() {
            // On a lane it may be part of an answer, and no error answers that.
            self.count_drop(id, "a segment", message, &fault, cx);
        } else {
            self.refuse_request(self.entry_of(id, None, None, cx), message, &fault, cx);
        }
    }

    /// Takes a segment of a meter's own message at the hub. It waits in its lane, where receipts and
    /// lost connections find it, until the last has come.
    pub(super) fn admit_segment(
        &mut self,
        lane: ConnectionId,
        source: Source,
        segment: (&Inspected<'_>, Segment<'_>),
        verdict: &Verdict<'_>,
        cx: &mut Context<'_>,
    ) -> Result<Part, Fault> {
        let progress = self.assemble(source, segment, None, cx)?;
        let (serial, is_whole) = (progress.serial, progress.whole.is_some());
        let part = Part { serial, is_whole };
        let Some(whole) = progress.whole else {
            return Ok(part);
        };
        let queue = self.lanes.get(lane).into_iter().flat_map(|it| &it.queue);
        let queued = queue.filter(|it| it.is_part_of(serial)).count();
        let checked = match Inspected::new(&whole, whole.len()) {
            // A head-end could put what is left together with the segments of another.
            Ok(_) if queued + 1 != progress.pieces.len() => {
                Err(Fault::busy("some of its segments were refused"))
            }
            Ok(whole) => check_meters_message(&whole, verdict.device, cx.directory),
            Err(error) => Err(Fault::malformed(&error)),
        };
        match &checked {
            Ok(()) => (self.lanes.get_mut(lane).into_iter())
                .flat_map(|lane| &mut lane.queue)
                .filter(|it| it.is_part_of(serial))
                .for_each(|it| it.part = Some(part)),
            Err(_) => self.drop_parts(lane, serial, None, cx),
        }
        checked.map(|()| part)
    }

    pub(super) fn drop_parts(
        &mut self,
        lane: ConnectionId,
        serial: u64,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) {
        let is_part = |it: &Queued| it.is_part_of(serial);
        let mut queue = self.lanes.get(lane).into_iter().flat_map(|it| &it.queue);
        if queue.any(is_part) {
            self.fail_queued(lane, is_part, fault, cx);
            self.advance(lane);
        }
    }

    /// Takes a segment of a device's answer at the hub, and returns all of them once the whole has
    /// passed `check`. After an error, this one has not been disposed of.
    pub(super) fn gather_answer(
        &mut self,
        (peer, ticket): (&Fingerprint, Ticket),
        segment: (&Inspected<'_>, Segment<'_>),
        booking: Booked,
        check: impl FnOnce(&Self, &[u8], &Context<'_>) -> Result<(), Fault>,
        cx: &mut Context<'_>,
    ) -> Result<Vec<Piece>, Fault> {
        let mut progress = self.assemble(Source::Answer(*peer, ticket), segment, booking, cx)?;
        if let Some(Err(fault)) = progress.whole.map(|whole| check(self, &whole, cx)) {
            progress.pieces.pop();
            for piece in progress.pieces {
                cx.dispose(peer, piece.booking, Outcome::Refused);
            }
            return Err(fault);
        }
        Ok(progress.pieces)
    }

    pub(super) fn settle_abandoned(&mut self, cx: &mut Context<'_>) {
        for abandoned in self.assemblies.take_abandoned() {
            let Abandoned { source, serial, .. } = abandoned;
            let fault = abandoned.cause.map(|cause| {
                let cause = format!("dropped a message in segments, since {cause}");
                Fault::new(ResponseCode::ERR, cause).because(Reason::Incomplete)
            });
            match source {
                Source::Lan(id) => {
                    if let Some(fault) = fault {
                        let from = self.connections.address_of(id);
                        let line = format_args!("from {from}: {}", fault.cause);
                        cx.refuse(fault.reason.origin(&from), None, line);
                    }
                }
                Source::Requests(peer, flow) => {
                    for lane in self.lanes.of_flow(&peer, flow) {
                        self.drop_parts(lane, serial, fault.as_ref(), cx);
                    }
                }
                Source::Answer(peer, _) => {
                    for booking in abandoned.bookings {
                        cx.dispose(&peer, booking, Outcome::Refused);
                    }
                    if let Some(fault) = fault {
                        let from = cx.describe_peer(&peer);
                        let line = format_args!("from {from}: {}", fault.cause);
                        cx.refuse_from(&peer, fault.reason, None, line);
                    }
                }
            }
        }
    }
}
