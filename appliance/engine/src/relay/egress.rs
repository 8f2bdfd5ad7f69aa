//! Takes a request from a link into its lane, and its answer back onto the link.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, SendError, Stamp};
use amphikey_model::config::{Config, Role};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::evidence::find_secrets;
use amphikey_model::name::Name;
use amphikey_model::policy::{Class, Direction, Inspected, RuleKeys, Signing};
use amphikey_model::status::Reason;
use c1222::{ApTitle, Payload, ResponseCode, ResponseControl};

use super::answers::silence;
use super::assembly::Source;
use super::classify::{Classified, check_reply, classify, classify_from};
use super::context::MaybeLogged;
use super::fault::Fault;
use super::lanes::{Delivery, Lane};
use super::observe::Passing;
use super::pending::Expectation;
use super::queue::{Command, Queued};
use super::stamping::{AnswerProof, check_secrets, lifetime};
use super::{Context, Exchange, Provable, Relay};
use crate::receipts::Need;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// What an envelope says about its request.
pub struct Arrival<'a> {
    pub exchange: Exchange,
    pub policy: u32,
    pub listener: &'a str,
    pub stamp: Option<Stamp<'a>>,
    pub apdu: &'a [u8],
}

impl Relay {
    /// Checks a request from a link, and hands it to its lane. Fails if `provable` is out of sequence.
    pub fn deliver_request(
        &mut self,
        arrival: &Arrival<'_>,
        provable: Option<Provable<'_>>,
        cx: &mut Context<'_>,
    ) -> anyhow::Result<()> {
        let Exchange { peer, mode, .. } = arrival.exchange;
        let is_current = cx.wan.policy_version(&peer) == Some(arrival.policy);
        if !is_current {
            cx.wan.note_other_policy(cx.now, &peer);
        }

        let message = Inspected::new(arrival.apdu, cx.config.limits.apdu_len());
        let admitted = (message.as_ref().map_err(Fault::malformed))
            .and_then(|message| Ok((self.admit(arrival, message, cx)?, message)));
        let signing = admitted
            .as_ref()
            .map(|((classified, _), _)| classified.signing);
        // A refused request must not use the quota that is reserved for commands.
        let is_kept = admitted.is_ok() || cx.receipts.has_space(&peer, Need::Other);
        let terms = cx.terms(signing.unwrap_or(Signing::WithinASecond), is_kept);
        let logged = cx.log_evidence(&peer, provable, terms)?;
        let queued =
            admitted.and_then(|(it, message)| self.dispatch(arrival, message, it, logged, cx));
        let Err(mut fault) = queued else {
            cx.stats.count_message(peer, mode, arrival.apdu.len());
            return Ok(());
        };

        cx.set_outcome(&peer, logged, fault.outcome());
        let (message, from) = (message.as_ref().ok(), cx.describe_peer(&peer));
        let meter = message.and_then(|it| it.meter(cx.entering.reversed()));
        let meter = meter.map(|title| cx.directory.absolute(title));
        let line = format_args!("refused a request from {from} with {fault}");
        cx.refuse_from(&peer, fault.reason, meter.as_ref(), line);
        if !is_current && matches!(fault.code, ResponseCode::ISC | ResponseCode::UAT) {
            fault = Fault::busy(format!("the policy is changing, and {}", fault.cause));
        }
        // In Authenticated Mode the sender is always told, or it could wait for a plain receipt in vain.
        let is_one_way = message.is_some_and(|it| it.response_control() == ResponseControl::Never);
        if !(is_one_way || fault.reason == Reason::Duplicate) || mode == Mode::Authenticated {
            cx.report_failure(arrival.exchange, &fault);
        }
        Ok(())
    }

    /// Checks the request again. Only the listener's name is taken on the sender's word.
    fn admit<'a>(
        &mut self,
        arrival: &Arrival<'_>,
        message: &Inspected<'_>,
        cx: &mut Context<'a>,
    ) -> Result<(Classified<'a>, Endpoint), Fault> {
        let (direction, directory) = (cx.entering.reversed(), cx.directory);
        let peer = arrival.exchange.peer;
        let sender = directory.device_of_peer(&peer);
        if direction == Direction::FromMeter {
            self.meters.check_sender(&peer, message, cx)?;
            self.loops.note_passed(message, cx);
        }
        let keys = |device: &_| cx.rule_keys(device);
        let classified = classify_from(
            sender,
            message,
            direction,
            arrival.listener,
            directory,
            keys,
        )?;
        let (device, meter) = (classified.device, &classified.meter);
        let (classes, mode) = (classified.classes, classified.mode);
        if direction == Direction::FromMeter && device.peer != Some(peer) {
            let cause = format!("meter {meter} is behind another device");
            return Err(Fault::of(Reason::ForeignMeter, cause));
        }
        if mode != arrival.exchange.mode {
            let (class, came) = (classes[0], arrival.exchange.mode);
            let cause =
                format!("a {class} message came in {came} mode, but the policy wants {mode}");
            return Err(Fault::of(Reason::Policy, cause));
        }

        check_floor(cx.config, mode, classes)?;
        let address = match &cx.config.role {
            Role::Field(_) => Some(self.addresses.of(meter, classified.entry).clone()),
            Role::Hub(hub) => hub.head_end.clone(),
        };
        let cause = "the hub has no head_end in its amphikey.toml";
        let address = address.ok_or_else(|| Fault::of(Reason::Unreachable, cause))?;
        cx.check_evidence(&peer, mode, need_of(classes))?;
        (arrival.stamp.iter()).try_for_each(|stamp| check_secrets(stamp, message))?;
        if self.is_stopping {
            return Err(Fault::busy("this node is shutting down"));
        }
        let listener = arrival.listener;
        let passing = Passing {
            message,
            listener,
            device,
            meter,
        };
        cx.observe_request(direction, passing, |cx| cx.wan.address_of(&peer));

        Ok((classified, address))
    }

    /// Hands a request to its lane.
    fn dispatch(
        &mut self,
        arrival: &Arrival<'_>,
        message: &Inspected<'_>,
        (classified, address): (Classified<'_>, Endpoint),
        logged: MaybeLogged,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let exchange @ Exchange { peer, mode, ticket } = arrival.exchange;
        let is_stamped = arrival.stamp.is_some();
        let signs_answer = match arrival.stamp {
            Some(stamp) => stamp.signs_answer,
            None if mode == Mode::Deniable => false,
            None => {
                classified.signs_answer && !find_secrets(message.bytes, &message.apdu).is_in_answer
            }
        };
        let control = message.response_control();
        let expectation = Expectation::new(control, cx.now, &cx.config.limits);
        let delivery = expectation.map(|expectation| Delivery {
            exchange,
            answer: AnswerProof::new(mode, classified.signing, signs_answer, is_stamped),
            invocation_id: message.apdu.calling_invocation_id.value(),
            expectation,
            is_encrypted: message.is_encrypted(),
            spare: None,
        });

        let awaited = logged.filter(|(_, signing)| *signing == Signing::BeforeDelivery);
        // The hub has stored an encrypted message already, so a gateway skips the fsync.
        if let Some((logged, _)) = awaited.filter(|_| classified.classes != [Class::Opaque]) {
            cx.receipts.flush_before_proof(&peer, logged);
        }
        let is_to_meter = cx.entering == Direction::FromMeter;
        let is_read = is_to_meter && classified.classes == [Class::Telemetry];
        let id = self.lane_for(exchange, &classified.meter, &address, cx)?;
        let part = match message.apdu.payload {
            Payload::Segment(segment) if !is_to_meter => {
                let source = Source::Requests(peer, ticket.flow);
                Some(self.admit_segment(id, source, (message, segment), &classified, cx)?)
            }
            _ => None,
        };
        let request = Queued {
            apdu: message.bytes.to_vec(),
            exchange,
            delivery,
            is_read,
            since: cx.now,
            ready_at: cx.now,
            logged,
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
        Exchange { peer, ticket, .. }: Exchange,
        meter: &ApTitle,
        address: &Endpoint,
        cx: &mut Context<'_>,
    ) -> Result<ConnectionId, Fault> {
        if let Some(id) = self.lanes.find(&peer, ticket.flow, meter) {
            if self.lanes.get(id).is_some_and(|it| it.address == *address) {
                return Ok(id);
            }
            let cause = "its address has changed, so delivery is unknown";
            self.fail_lane(id, &Fault::of(Reason::ConnectionLost, cause), false, cx);
            self.release(id, cx);
        }
        // One device must not use up the hub's connections to the head-end.
        let share = cx.config.limits.lan_connections().div_ceil(4);
        if cx.entering == Direction::ToMeter && self.lanes.of_peer(&peer).len() >= share {
            let mut lanes = self.lanes.of_peer(&peer).into_iter();
            let idle = lanes.find(|id| self.lanes.get(*id).is_some_and(Lane::is_idle));
            let busy = || Fault::busy(format!("{share} of its flows await the head-end"));
            self.retire_lane(idle.ok_or_else(busy)?, cx);
        }
        let id = self.dial(address, cx)?;
        let lane = Lane {
            peer,
            flow: ticket.flow,
            meter: meter.clone(),
            address: address.clone(),
            queue: VecDeque::new(),
            open: VecDeque::new(),
            has_written: false,
            has_answered: false,
            has_carried_private: false,
            is_retired: false,
        };
        self.lanes.insert(id, lane);
        Ok(id)
    }

    /// The lane whose request an APDU on connection `id` answers, if it is an answer.
    pub fn lane_answered_by(
        &self,
        id: ConnectionId,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Option<ConnectionId> {
        let apdu = &message.apdu;
        if message.is_notice() || !message.may_be_answer(cx.entering) {
            return None;
        }
        if let Some(lane) = self.lanes.get(id) {
            // Ciphertext that names no request, while none is open, is the meter's own message.
            let is_late = apdu.called_invocation_id.is_some();
            return (is_late || !lane.open.is_empty()).then_some(id);
        }

        // Some products answer on a connection of their own. Accept that if only one lane matches.
        let answered = apdu.called_invocation_id?.value();
        let meter = cx.meter_of(message)?;
        let asked = |lane: &Lane| lane.open.iter().any(|it| it.invocation_id == answered);
        let mut lanes = self.lanes.of_meter(&meter).filter(|(_, lane)| asked(lane));
        let (id, _) = lanes.next()?;
        lanes.next().is_none().then_some(id)
    }

    /// Sends an answer for lane `id` that has come on the connection `from`. `pieces` is the answer
    /// as it came: whole, or in segments.
    pub fn return_answer(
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
        let may_take = |it: &Delivery| !may_be_reading || it.is_encrypted || !it.answer.is_kept;
        let find = |is_wanted: &dyn Fn(&Delivery) -> bool| {
            lane.open
                .iter()
                .position(|it| is_wanted(it) && may_take(it))
        };
        let matched = match answered {
            Some(answered) => find(&|it| it.invocation_id == answered),
            None => find(&|it| it.expectation.wants_answer).or_else(|| find(&|_| true)),
        };
        // An answer with an unknown id is still forwarded to this flow, but closes no request.
        let may_guess =
            || !lane.has_carried_private || lane.open.iter().all(|it| it.answer.signing.is_none());
        let index = matched.or_else(|| may_guess().then_some(0));
        let Some(index) = index.filter(|index| *index < lane.open.len()) else {
            let from = &lane.address;
            let line = format_args!("dropped an answer from {from}: no request is waiting for it");
            return cx.refuse(Reason::Stray.into(), Some(&lane.meter), line);
        };
        let delivery = &mut lane.open[index];
        delivery.spare = None;
        lane.has_answered = true;

        let (exchange, last) = (delivery.exchange, matched.is_some());
        let AnswerProof { signing, is_kept } = delivery.answer;
        if cx.entering == Direction::ToMeter
            && let Some(listener) = self.connections.listener_of(from)
            && let Err(fault) = check_reply(answer, listener.as_str(), &lane.meter, cx.directory)
        {
            lane.open.remove(index);
            return cx.fail_delivery(lane, exchange, &fault);
        }
        if let Some(listener) = self.connections.listener_of(from) {
            cx.observe_reply(answer, listener.as_str(), &lane.meter);
        }
        let terms = signing.map(|signing| cx.terms(signing, is_kept));
        let carried = pieces.iter().enumerate().try_for_each(|(at, &apdu)| {
            let (ticket, last) = (exchange.ticket, last && at + 1 == pieces.len());
            cx.carry(exchange, &Envelope::Answer { ticket, last, apdu }, terms)
        });
        if last || carried.is_err() {
            lane.open.remove(index);
        }
        if let Err(error) = carried {
            // Not `bsy`: that would invite a retry of a command which has been carried out.
            let code = match error {
                SendError::TooLarge => ResponseCode::RSTL,
                _ => ResponseCode::NETR,
            };
            let fault = Fault::new(code, format!("its answer was dropped: {error}"));
            cx.fail_delivery(lane, exchange, &fault);
        }
    }

    /// Ends a lane whose connection is lost, and fails its open requests.
    ///
    /// Some meters close after every answer, so a request can cross their close on the wire. With
    /// `may_repeat`, a plain read is then sent again, and unwritten requests move to a new
    /// connection. No other request is ever repeated.
    pub fn fail_lane(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        may_repeat: bool,
        cx: &mut Context<'_>,
    ) {
        // Redial only if something was written, or this could loop for ever.
        if !(may_repeat && self.lanes.get(id).is_some_and(|lane| lane.has_written)) {
            self.fail_queued(id, |_| true, Some(fault), cx);
        }
        let Some(mut lane) = self.lanes.remove(id) else {
            return;
        };
        for mut delivery in std::mem::take(&mut lane.open) {
            let exchange = delivery.exchange;
            match delivery.spare.take().filter(|_| may_repeat) {
                Some(apdu) => {
                    self.queued_bytes += apdu.len();
                    lane.queue.push_front(Queued {
                        apdu,
                        exchange,
                        delivery: Some(delivery),
                        is_read: false,
                        since: cx.now,
                        ready_at: cx.now,
                        logged: None,
                        awaits_proof: false,
                        command: None,
                        part: None,
                    });
                }
                None => cx.fail_delivery(&lane, exchange, fault),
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

    pub fn handle_flow_closed(&mut self, peer: &Fingerprint, flow: u64, cx: &mut Context<'_>) {
        for id in self.lanes.of_flow(peer, flow) {
            self.retire_lane(id, cx);
        }
    }

    /// Ends a lane whose answers nobody waits for any more. What is queued on it still goes out.
    pub fn retire_lane(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        if let Some(lane) = self.lanes.get_mut(id).filter(|lane| !lane.queue.is_empty()) {
            lane.is_retired = true;
            return;
        }
        self.lanes.remove(id);
        self.release(id, cx);
    }

    pub fn expire_deliveries(&mut self, cx: &mut Context<'_>) {
        let now = cx.now;
        let is_overdue = |it: &Delivery| now >= it.expectation.deadline;
        for lane in self.lanes.iter_mut() {
            while let Some(index) = lane.open.iter().position(is_overdue) {
                let delivery = lane.open.remove(index);
                if let Some(it) = delivery.filter(|it| it.expectation.wants_answer) {
                    cx.fail_delivery(lane, it.exchange, &silence(cx));
                }
            }
        }
    }
}

pub fn need_of(classes: &[Class]) -> Need {
    match classes {
        [Class::Control] => Need::Command,
        _ => Need::Other,
    }
}

/// When a command was sent and when it expires, on this node's clock.
fn time_command(arrival: &Arrival<'_>, control: ResponseControl, cx: &mut Context<'_>) -> Command {
    let (now, arrived) = (cx.time.uptime, cx.stalls.arrival());
    let (sent, deadline) = match arrival
        .stamp
        .zip(cx.wan.profile_mut(&arrival.exchange.peer))
    {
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
fn check_floor(config: &Config, mode: Mode, classes: &[Class]) -> Result<(), Fault> {
    let (Role::Field(field), Mode::Deniable) = (&config.role, mode) else {
        return Ok(());
    };
    let Some(class) = classes
        .iter()
        .find(|it| !field.deniable_classes.contains(it))
    else {
        return Ok(());
    };
    let cause = format!("this gateway's deniable_classes leave out {class}");
    Err(Fault::of(Reason::Floor, cause))
}

impl Context<'_> {
    /// The mode that a request from the hub would arrive in, and where it would go.
    pub fn check_request(&self, listener: &Name, apdu: &[u8]) -> Result<(Mode, Endpoint), Fault> {
        let message = Inspected::new(apdu, apdu.len()).map_err(|error| Fault::malformed(&error))?;
        let (listener, keys) = (listener.as_str(), |_: &_| RuleKeys::All);
        let classified = classify(&message, Direction::ToMeter, listener, self.directory, keys)?;
        check_floor(self.config, classified.mode, classified.classes)?;
        Ok((classified.mode, classified.entry.address.clone()))
    }

    pub fn fail_delivery(&mut self, lane: &Lane, exchange: Exchange, fault: &Fault) {
        self.log_failure(lane, fault);
        self.report_failure(exchange, &fault.at(&lane.address));
    }

    pub fn log_failure(&mut self, lane: &Lane, fault: &Fault) {
        let (meter, fault) = (&lane.meter, fault.at(&lane.address));
        let line = format_args!("a request about meter {meter} failed with {fault}");
        self.refuse(fault.reason.into(), Some(meter), line);
    }
}
