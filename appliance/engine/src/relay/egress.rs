//! Where a request leaves: from a link into its lane, and its answer back onto the link.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, SendError, Stamp, Ticket};
use amphikey_model::config::{Config, Role};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::evidence::find_secrets;
use amphikey_model::policy::{Class, Direction, Inspected, Signing};
use amphikey_model::reason::Reason;
use c1222::{ApTitle, Payload, ResponseCode, ResponseControl};

use super::assembly::Source;
use super::fault::Fault;
use super::ingress::silence;
use super::judge::{Verdict, check_reply, judge, require_own};
use super::lanes::{Delivery, Lane};
use super::pending::Expectation;
use super::queue::{Command, Queued};
use super::stamping::{AnswerProof, check_secrets, lifetime};
use super::{Context, Relay};
use crate::directory::Device;
use crate::receipts::{Booking, Need, Terms};
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// What an envelope says about its request.
pub(super) struct Arrival<'a> {
    pub peer: Fingerprint,
    pub mode: Mode,
    pub ticket: Ticket,
    pub policy: u32,
    pub listener: &'a str,
    pub stamp: Option<Stamp<'a>>,
}

/// A request that has passed every check, and where it goes.
struct Admitted<'a> {
    verdict: Verdict<'a>,
    address: &'a Endpoint,
}

impl Relay {
    /// `book` enters it in the books, if it is a Provable, once it is known when it must be signed.
    pub(super) fn deliver_request<'a>(
        &mut self,
        arrival: &Arrival<'_>,
        apdu: &[u8],
        cx: &mut Context<'a>,
        book: impl FnOnce(&mut Context<'a>, Terms) -> anyhow::Result<Option<(Booking, Signing)>>,
    ) -> anyhow::Result<()> {
        let Arrival {
            peer, mode, ticket, ..
        } = *arrival;
        let is_current = cx.wan.policy_version(&peer) == Some(arrival.policy);
        if !is_current {
            cx.wan.note_other_policy(cx.now, &peer);
        }

        let message = Inspected::new(apdu, cx.config.limits.apdu_len());
        let is_one_way = message
            .as_ref()
            .is_ok_and(|message| message.response_control() == ResponseControl::Never);
        let meter = message
            .as_ref()
            .ok()
            .and_then(|message| message.meter(self.entering.reversed()));
        let admitted = (message.as_ref().map_err(Fault::malformed))
            .and_then(|message| Ok((self.admit(arrival, message, cx)?, message)));
        let signing = admitted.as_ref().map(|(it, _)| it.verdict.signing);
        // What is refused must not take room that is left for commands.
        let is_kept = admitted.is_ok() || cx.receipts.has_room(&peer, Need::Other);
        let terms = cx.terms(signing.unwrap_or(Signing::WithinASecond), is_kept);
        let booking = book(cx, terms)?;
        let queued =
            admitted.and_then(|(it, message)| self.dispatch(arrival, message, it, booking, cx));
        let Err(mut fault) = queued else {
            cx.stats.count_message(peer, mode, apdu.len());
            return Ok(());
        };

        cx.dispose(&peer, booking, fault.outcome());
        let meter = meter.map(|title| cx.directory.absolute(title));
        cx.refuse_from(
            &peer,
            fault.reason,
            meter.as_ref(),
            format_args!(
                "refused a request from {} with {fault}",
                cx.describe_peer(&peer)
            ),
        );
        if !is_current && matches!(fault.code, ResponseCode::ISC | ResponseCode::UAT) {
            fault = Fault::busy(format!("the policy is changing, and {}", fault.cause));
        }
        // With plain receipts, its sender must know that none will come.
        let is_copy = fault.reason == Reason::Duplicate;
        if !(is_one_way || is_copy) || mode == Mode::Authenticated {
            cx.report_failure(&peer, mode, ticket, &fault);
        }
        Ok(())
    }

    /// The receiver trusts nothing of the sender's judgement, but the listener's name.
    fn admit<'a>(
        &mut self,
        arrival: &Arrival<'_>,
        message: &Inspected<'_>,
        cx: &mut Context<'a>,
    ) -> Result<Admitted<'a>, Fault> {
        let (direction, directory) = (self.entering.reversed(), cx.directory);
        if let (Direction::FromMeter, Some(title), Some(sender)) = (
            direction,
            message.meter(direction),
            directory.device_of_peer(&arrival.peer),
        ) {
            let meter = directory.absolute(title);
            require_own(sender, title, directory)
                .inspect_err(|_| self.note_reported(&arrival.peer, meter.clone(), "", cx))?;
            self.lookout.note_heard(&arrival.peer, &meter, cx);
        }
        let keys = |device: &Device| self.rule_keys(device, cx);
        let verdict = judge(message, direction, arrival.listener, directory, keys)?;
        let (device, meter) = (verdict.device, &verdict.meter);
        let (classes, mode) = (verdict.classes, verdict.mode);
        if direction == Direction::FromMeter && device.peer != Some(arrival.peer) {
            return Err(
                Fault::denied(format!("meter {meter} is behind another device"))
                    .because(Reason::ForeignMeter),
            );
        }
        if mode != arrival.mode {
            return Err(Fault::denied(format!(
                "a {} message came in {} mode, but the policy wants {mode}",
                classes[0], arrival.mode
            ))
            .because(Reason::Policy));
        }

        check_floor(cx.config, mode, classes)?;
        let address = match &cx.config.role {
            Role::Field(_) => device.meter(meter).map(|meter| &meter.address),
            Role::Hub(hub) => hub.head_end.as_ref(),
        };
        let address = address.ok_or_else(|| {
            Fault::new(
                ResponseCode::NETR,
                "the hub has no head_end in its amphikey.toml",
            )
            .because(Reason::Unreachable)
        })?;
        cx.check_evidence(&arrival.peer, mode, need_of(classes))?;
        (arrival.stamp.iter()).try_for_each(|stamp| check_secrets(stamp, message))?;
        if self.is_stopping {
            return Err(Fault::busy("this node is shutting down"));
        }

        Ok(Admitted { verdict, address })
    }

    /// Hands a request to its lane.
    fn dispatch(
        &mut self,
        arrival: &Arrival<'_>,
        message: &Inspected<'_>,
        Admitted { verdict, address }: Admitted<'_>,
        booking: Option<(Booking, Signing)>,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let Arrival {
            peer, mode, ticket, ..
        } = *arrival;
        let signs_answer = match arrival.stamp {
            Some(stamp) => stamp.signs_answer,
            None if mode == Mode::Deniable => false,
            None => {
                verdict.signs_answer && !find_secrets(message.bytes, &message.apdu).is_in_answer
            }
        };
        let control = message.response_control();
        let expectation = Expectation::new(control, cx.now, &cx.config.limits);
        let delivery = expectation.map(|expectation| Delivery {
            ticket,
            mode,
            answer: AnswerProof::new(mode, verdict.signing, signs_answer, arrival.stamp.is_some()),
            invocation_id: message.apdu.calling_invocation_id.value(),
            expectation,
            is_encrypted: message.is_encrypted(),
            spare: None,
        });

        let awaited = booking.filter(|(_, signing)| *signing == Signing::BeforeDelivery);
        // The hub has an encrypted message on its disk already, so a gateway spares its own card.
        if let Some((booking, _)) = awaited.filter(|_| verdict.classes != [Class::Opaque]) {
            cx.receipts.flush_before_proof(&peer, booking);
        }
        let is_to_meter = self.entering == Direction::FromMeter;
        let is_read = is_to_meter && verdict.classes == [Class::Telemetry];
        let id = self.lane_for(peer, ticket.flow, verdict.meter.clone(), address, cx)?;
        let part = match message.apdu.payload {
            Payload::Segment(segment) if !is_to_meter => {
                let source = Source::Requests(peer, ticket.flow);
                Some(self.admit_segment(id, source, (message, segment), &verdict, cx)?)
            }
            _ => None,
        };
        let request = Queued {
            apdu: message.bytes.to_vec(),
            ticket,
            mode,
            delivery,
            is_read,
            since: cx.now,
            ready_at: cx.now,
            booking,
            awaits_proof: awaited.is_some(),
            command: (is_to_meter && !is_read).then(|| time_command(arrival, control, cx)),
            part,
        };
        self.enqueue(id, request, cx).inspect_err(|_| {
            if let Some(part) = part {
                self.drop_parts(id, part.serial, None, cx);
            }
        })
    }

    fn lane_for(
        &mut self,
        peer: Fingerprint,
        flow: u64,
        meter: ApTitle,
        address: &Endpoint,
        cx: &mut Context<'_>,
    ) -> Result<ConnectionId, Fault> {
        if let Some(id) = self.lanes.find(&peer, flow, &meter) {
            if self
                .lanes
                .get(id)
                .is_some_and(|lane| lane.address == *address)
            {
                return Ok(id);
            }
            self.fail_lane(
                id,
                &Fault::new(
                    ResponseCode::NETR,
                    "its address has changed, so delivery is unknown",
                ),
                false,
                cx,
            );
            self.release(id, cx);
        }
        // One device must not take the hub's every connection to the head-end.
        let share = cx.config.limits.lan_connections().div_ceil(4);
        if self.entering == Direction::ToMeter && self.lanes.of_peer(&peer).len() >= share {
            let mut lanes = self.lanes.of_peer(&peer).into_iter();
            let idle = lanes.find(|id| self.lanes.get(*id).is_some_and(Lane::is_idle));
            self.retire_lane(
                idle.ok_or_else(|| {
                    Fault::busy(format!("{share} of its flows await the head-end"))
                })?,
                cx,
            );
        }
        let id = self.dial(address, cx)?;
        self.lanes.insert(
            id,
            Lane {
                peer,
                flow,
                meter,
                address: address.clone(),
                queue: VecDeque::new(),
                open: VecDeque::new(),
                has_written: false,
                has_answered: false,
                has_carried_private: false,
                is_retired: false,
            },
        );
        Ok(id)
    }

    /// The lane whose request an APDU on connection `id` answers, if it is an answer.
    pub(super) fn lane_answered_by(
        &self,
        id: ConnectionId,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Option<ConnectionId> {
        let apdu = &message.apdu;
        if message.is_notice() || !message.may_be_answer(self.entering) {
            return None;
        }
        if let Some(lane) = self.lanes.get(id) {
            // Ciphertext that names no request, with none open, is the meter's own message.
            let is_late = apdu.called_invocation_id.is_some();
            return (is_late || !lane.open.is_empty()).then_some(id);
        }

        // Some products answer only on connections that they opened. That must be unambiguous.
        let answered = apdu.called_invocation_id?.value();
        let meter = cx.directory.absolute(message.meter(self.entering)?);
        let asked = |lane: &Lane| {
            lane.open
                .iter()
                .any(|delivery| delivery.invocation_id == answered)
        };
        let mut lanes = self.lanes.of_meter(&meter).filter(|(_, lane)| asked(lane));
        lanes
            .next()
            .filter(|_| lanes.next().is_none())
            .map(|(id, _)| id)
    }

    /// `pieces` is the answer as it came: itself, or its segments.
    /// The answer is for lane `id`, and has come on the connection `from`.
    pub(super) fn return_answer(
        &mut self,
        (id, from): (ConnectionId, ConnectionId),
        answer: &Inspected<'_>,
        pieces: &[&[u8]],
        cx: &mut Context<'_>,
    ) {
        let Some(lane) = self.lanes.get_mut(id) else {
            return;
        };
        let answered = answer.apdu.called_invocation_id.map(|id| id.value());
        // A late reading must not be signed and stored as the answer to a cleartext command.
        let may_be_reading = lane.has_carried_private && answer.is_encrypted();
        let find = |is_wanted: &dyn Fn(&Delivery) -> bool| {
            let may_take = |it: &Delivery| !may_be_reading || it.is_encrypted || !it.answer.is_kept;
            lane.open
                .iter()
                .position(|it| is_wanted(it) && may_take(it))
        };
        let matched = match answered {
            Some(answered) => find(&|delivery| delivery.invocation_id == answered),
            None => find(&|delivery| delivery.expectation.wants_answer).or_else(|| find(&|_| true)),
        };
        // An answer under an id that we do not know is still this flow's, but settles nothing.
        let may_guess =
            || !lane.has_carried_private || lane.open.iter().all(|it| it.answer.signing.is_none());
        let index = matched.or_else(|| may_guess().then_some(0));
        let Some((index, delivery)) =
            index.and_then(|index| Some((index, lane.open.get_mut(index)?)))
        else {
            return cx.refuse(
                Reason::Stray.into(),
                Some(&lane.meter),
                format_args!(
                    "dropped an answer from {}: no request is waiting for it",
                    lane.address
                ),
            );
        };
        delivery.spare = None;
        lane.has_answered = true;

        let (peer, ticket, mode, last) =
            (lane.peer, delivery.ticket, delivery.mode, matched.is_some());
        let AnswerProof { signing, is_kept } = delivery.answer;
        if self.entering == Direction::ToMeter
            && let Some(listener) = self.connections.listener_of(from)
            && let Err(fault) = check_reply(answer, listener.as_str(), &lane.meter, cx.directory)
        {
            lane.open.remove(index);
            return cx.fail_delivery(lane, mode, ticket, &fault);
        }
        let terms = signing.map(|signing| cx.terms(signing, is_kept));
        let carried = pieces.iter().enumerate().try_for_each(|(at, &apdu)| {
            let last = last && at + 1 == pieces.len();
            cx.carry(&peer, mode, &Envelope::Answer { ticket, last, apdu }, terms)
        });
        if last || carried.is_err() {
            lane.open.remove(index);
        }
        if let Err(error) = carried {
            // Not `bsy`: that would invite a retry of a command which has been carried out.
            let code = if error == SendError::TooLarge {
                ResponseCode::RSTL
            } else {
                ResponseCode::NETR
            };
            cx.fail_delivery(
                lane,
                mode,
                ticket,
                &Fault::new(code, format!("its answer was dropped: {error}")),
            );
        }
    }

    /// Ends a lane whose connection is lost, and answers what is open on it.
    ///
    /// Some meters close after every answer, so a request can cross their close on the wire. With
    /// `may_repeat`, a plain read is then sent again. Nothing else ever is, but what has not been
    /// written yet moves to a new connection.
    pub(super) fn fail_lane(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        may_repeat: bool,
        cx: &mut Context<'_>,
    ) {
        // Each new connection must get something written, or this could go on for ever.
        if !(may_repeat && self.lanes.get(id).is_some_and(|lane| lane.has_written)) {
            self.fail_queued(id, |_| true, Some(fault), cx);
        }
        let Some(mut lane) = self.lanes.remove(id) else {
            return;
        };
        for mut delivery in std::mem::take(&mut lane.open) {
            let (mode, ticket) = (delivery.mode, delivery.ticket);
            match delivery.spare.take().filter(|_| may_repeat) {
                Some(apdu) => {
                    self.queued_bytes += apdu.len();
                    lane.queue.push_front(Queued {
                        apdu,
                        ticket,
                        mode,
                        delivery: Some(delivery),
                        is_read: false,
                        since: cx.now,
                        ready_at: cx.now,
                        booking: None,
                        awaits_proof: false,
                        command: None,
                        part: None,
                    });
                }
                None => cx.fail_delivery(&lane, mode, ticket, fault),
            }
        }
        if lane.queue.is_empty() {
            return;
        }
        match self.dial(&lane.address, cx) {
            Ok(fresh) => {
                (lane.has_written, lane.has_answered) = (false, false);
                self.lanes.insert(fresh, lane);
                self.queueing.insert(fresh);
            }
            Err(fault) => {
                self.lanes.insert(id, lane);
                self.fail_lane(id, &fault, false, cx);
            }
        }
    }

    /// Ends a lane whose answers nobody waits for any more. What is queued on it still goes out.
    pub(super) fn retire_lane(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        if let Some(lane) = self.lanes.get_mut(id).filter(|lane| !lane.queue.is_empty()) {
            lane.is_retired = true;
            return;
        }
        self.lanes.remove(id);
        self.release(id, cx);
    }

    pub(super) fn expire_deliveries(&mut self, cx: &mut Context<'_>) {
        for lane in self.lanes.iter_mut() {
            while let Some(index) = lane
                .open
                .iter()
                .position(|delivery| cx.now >= delivery.expectation.deadline)
            {
                if let Some(delivery) = lane
                    .open
                    .remove(index)
                    .filter(|delivery| delivery.expectation.wants_answer)
                {
                    cx.fail_delivery(lane, delivery.mode, delivery.ticket, &silence(cx));
                }
            }
        }
    }
}

pub(super) fn need_of(classes: &[Class]) -> Need {
    match classes {
        [Class::Control] => Need::Command,
        _ => Need::Other,
    }
}

/// When a command was sent and when it expires, on this node's clock.
fn time_command(arrival: &Arrival<'_>, control: ResponseControl, cx: &mut Context<'_>) -> Command {
    let (now, arrived) = (cx.time.uptime, cx.stalls.arrival());
    let (sent, deadline) = match arrival.stamp.zip(cx.wan.profile_mut(&arrival.peer)) {
        Some((stamp, hub)) => {
            let reading = Uptime::from_micros(stamp.uptime);
            let lifetime = Duration::from_millis(stamp.lifetime.into());
            let sent = hub.clock.latest(now, reading);
            let earliest = hub.clock.earliest(now, reading);
            // Without a reading of the hub's clock, its age could be anything.
            (sent, earliest.map_or(now, |earliest| earliest + lifetime))
        }
        None => (arrived, arrived + lifetime(&cx.config.limits)),
    };
    Command {
        sent,
        arrived,
        deadline,
        needs_confirmation: arrival.stamp.is_some() && control == ResponseControl::OnError,
        place: None,
    }
}

/// A field gateway's own limit on Deniable Mode, which its hub cannot lower.
pub(super) fn check_floor(config: &Config, mode: Mode, classes: &[Class]) -> Result<(), Fault> {
    let (Role::Field(field), Mode::Deniable) = (&config.role, mode) else {
        return Ok(());
    };
    match classes
        .iter()
        .find(|class| !field.deniable_classes.contains(class))
    {
        Some(class) => Err(Fault::denied(format!(
            "this gateway's deniable_classes leave out {class}"
        ))
        .because(Reason::Floor)),
        None => Ok(()),
    }
}

impl Context<'_> {
    pub(super) fn fail_delivery(&mut self, lane: &Lane, mode: Mode, ticket: Ticket, fault: &Fault) {
        self.log_failure(lane, fault);
        self.report_failure(&lane.peer, mode, ticket, &fault.at(&lane.address));
    }

    pub(super) fn log_failure(&mut self, lane: &Lane, fault: &Fault) {
        let fault = fault.at(&lane.address);
        self.refuse(
            fault.reason.into(),
            Some(&lane.meter),
            format_args!("a request about meter {} failed with {fault}", lane.meter),
        );
    }

    fn report_failure(&mut self, peer: &Fingerprint, mode: Mode, ticket: Ticket, fault: &Fault) {
        // If even this cannot be sent, the other end's own timer answers.
        let _ = self.wan.send(
            self.now,
            peer,
            mode,
            &Envelope::Failure {
                ticket,
                code: fault.code,
                cause: &fault.to_report(),
            },
        );
    }
}
