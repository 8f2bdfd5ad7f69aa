//! Checks segments by their whole APDU, since one alone hides whether that is an answer and whom it
//! names. A hub repeats the check for what a device sends.

use std::time::Duration;

use amphikey::evidence::Outcome;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::status::Reason;
use c1222::{ResponseCode, Segment};

use super::assembly::{Abandoned, Offer, Progress, Source};
use super::classify::{Classified, check_meters_message};
use super::context::MaybeLogged;
use super::fault::Fault;
use super::lanes::LaneId;
use super::queue::Part;
use super::{Context, Relay};
use crate::sockets::ConnectionId;

/// How long an APDU waits for its next segment.
const SEGMENT_TIMEOUT: Duration = Duration::from_secs(60);

impl Relay {
    pub fn assemble(
        &mut self,
        source: Source,
        (message, segment): (&Inspected<'_>, Segment<'_>),
        logged: MaybeLogged,
        cx: &mut Context<'_>,
    ) -> Result<Progress, Fault> {
        let limits = &cx.config.limits;
        let (may_stream, timeout) = match source {
            // On UDP, only the whole APDU tells a retry from a new request.
            Source::Lan(id) if self.connections.is_datagram(id) => (false, SEGMENT_TIMEOUT),
            // A broadcast crosses each link whole.
            Source::Lan(_) if cx.is_for_many(message) => (false, SEGMENT_TIMEOUT),
            Source::Lan(_) => (cx.entering == Direction::ToMeter, SEGMENT_TIMEOUT),
            // Time out early, because the device may be waiting for our receipt.
            _ => (false, SEGMENT_TIMEOUT.min(limits.receipt_timeout() / 2)),
        };
        let offer = Offer {
            source,
            message,
            segment,
            logged,
            may_stream,
            deadline: cx.now + timeout,
            max_len: limits.apdu_len(),
        };
        let progress = self.assemblies.add(&offer, cx.directory);
        self.settle_abandoned(cx);
        progress
    }

    /// Takes a segment from a meter or a head-end.
    pub fn handle_segment(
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
        // A segmented APDU towards a meter is never taken as an answer.
        if cx.entering == Direction::FromMeter
            && let Some(Ok(whole)) = whole.map(|whole| Inspected::new(whole, whole.len()))
        {
            if !self.take_as_answer(id, &whole, &pieces, cx) {
                self.keep_message(id, &whole, &pieces, cx);
            }
            return;
        }
        let mut intake = self.intake_of(id, Some(progress.serial), whole, cx);
        if cx.is_for_many(message)
            && let Some(Ok(whole)) = whole.map(|whole| Inspected::new(whole, whole.len()))
        {
            intake.segment_len = pieces.iter().map(|it| it.len() as u32).max().unwrap_or(0);
            return self.forward_request(intake, &whole, cx);
        }
        for piece in pieces {
            if let Ok(piece) = Inspected::new(piece, piece.len()) {
                self.pace_request(intake, &piece, cx);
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
        let too_large = Fault::new(ResponseCode::RSTL, fault.cause.clone());
        let is_too_large = fault.code == ResponseCode::RQTL;
        if is_too_large && self.fail_oversize(id, message, &too_large, cx).is_some() {
            return;
        }
        if fault.reason == Reason::Duplicate || self.is_used_line(id) {
            // On a line it may be part of an answer, which must not get an error.
            self.count_drop(id, "a segment", message, &fault, cx);
        } else {
            self.refuse_request(self.intake_of(id, None, None, cx), message, &fault, cx);
        }
    }

    /// On a hub, takes a segment of a meter's own message. It waits in its lane until the last has
    /// come.
    pub fn admit_segment(
        &mut self,
        lane: LaneId,
        source: Source,
        segment: (&Inspected<'_>, Segment<'_>),
        classified: &Classified<'_>,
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
            // A head-end could combine the remaining segments with those of another APDU.
            Ok(_) if queued + 1 != progress.pieces.len() => {
                Err(Fault::busy("some of its segments were refused"))
            }
            Ok(whole) => check_meters_message(&whole, classified.device, cx.directory),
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

    pub fn drop_parts(
        &mut self,
        lane: LaneId,
        serial: u64,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) {
        self.fail_queued(lane, |it| it.is_part_of(serial), fault, cx);
    }

    pub fn settle_abandoned(&mut self, cx: &mut Context<'_>) {
        for abandoned in self.assemblies.take_abandoned() {
            let Abandoned { source, serial, .. } = abandoned;
            let cause =
                (abandoned.cause).map(|it| format!("dropped a message in segments, since {it}"));
            let reason = Reason::Incomplete;
            match (source, cause) {
                (Source::Lan(_), None) => {}
                (Source::Lan(id), Some(cause)) => {
                    let from = self.connections.address_of(id);
                    self.log_refusal((id, reason), None, format_args!("from {from}: {cause}"), cx);
                }
                (Source::Requests(peer, flow), cause) => {
                    let fault = cause.map(|cause| Fault::of(reason, cause));
                    for lane in self.lanes.of_flow(&peer, flow) {
                        self.drop_parts(lane, serial, fault.as_ref(), cx);
                    }
                }
                (Source::Answer(peer, _), cause) => {
                    for logged in abandoned.logged {
                        cx.set_outcome(&peer, logged, Outcome::Refused);
                    }
                    if let Some(cause) = cause {
                        let from = cx.describe_peer(&peer);
                        cx.refuse_from(&peer, reason, None, format_args!("from {from}: {cause}"));
                    }
                }
            }
        }
    }
}
