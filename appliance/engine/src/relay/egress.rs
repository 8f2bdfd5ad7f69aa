//! Takes a request from a link into its lane.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Stamp;
use amphikey_model::config::{Config, Role};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::evidence::find_secrets;
use amphikey_model::policy::{Class, Direction, Inspected, Signing};
use amphikey_model::status::Reason;
use c1222::{ApTitle, Payload, ResponseCode, ResponseControl};

use super::assembly::Source;
use super::classify::{Classified, classify_from};
use super::context::MaybeLogged;
use super::fault::Fault;
use super::lan::Closing;
use super::lanes::{Delivery, Lane, LaneId};
use super::lines::heading::Heading;
use super::observe::Passing;
use super::pending::Expectation;
use super::queue::{Command, Queued};
use super::stamping::{AnswerProof, check_secrets, lifetime};
use super::{Context, Exchange, Provable, Relay};
use crate::receipts::Need;
use crate::sockets::{ProbeEvent, SocketAction};
use crate::time::Uptime;

/// The most lanes of one link, on a field gateway and on a hub.
const MAX_LANES: usize = 400_000;
const MAX_LANES_OF_DEVICE: usize = 100_000;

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
        if cx.is_kept(arrival.exchange) {
            self.refuse_kept(arrival, message.as_ref().ok(), fault, cx);
            return Ok(());
        }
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
            Role::Hub(_) if cx.is_kept(arrival.exchange) => {
                Some(self.admit_kept(arrival.exchange, message, &device.name, cx)?)
            }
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

        self.loops.note_passed(message, cx);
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
        let (names, direction) = (
            (&classified.meter, arrival.listener),
            cx.entering.reversed(),
        );
        let heading = Heading::of(message, names, direction, cx.directory);
        let request = Queued {
            delivery,
            is_read,
            is_segment: message.apdu.is_segment(),
            logged,
            awaits_proof: awaited.is_some(),
            command: (is_to_meter && !is_read).then(|| time_command(arrival, control, cx)),
            part,
            ..Queued::plain(message.bytes.to_vec(), exchange, heading, cx.now)
        };
        let noted = match cx.is_kept(exchange) {
            true => cx.note_unwritten(exchange, id),
            false => Ok(()),
        };
        noted
            .and_then(|()| self.enqueue(id, request, cx))
            .inspect_err(|_| {
                if let Some(part) = part {
                    self.drop_parts(id, part.serial, None, cx);
                }
            })
    }

    /// Where requests about this meter leave this node for.
    pub fn address_for(&self, meter: &ApTitle, cx: &Context<'_>) -> Option<Endpoint> {
        match &cx.config.role {
            Role::Field(_) => {
                let entry = cx.directory.entry_of(meter)?;
                Some(self.addresses.of(meter, entry.meter).clone())
            }
            Role::Hub(hub) => hub.head_end.clone(),
        }
    }

    pub fn lane_for(
        &mut self,
        Exchange { peer, ticket, .. }: Exchange,
        meter: &ApTitle,
        address: &Endpoint,
        cx: &mut Context<'_>,
    ) -> Result<LaneId, Fault> {
        if let Some(id) = self.lanes.find(&peer, ticket.flow, meter) {
            if self.lanes.get(id).is_some_and(|it| it.address == *address) {
                return Ok(id);
            }
            let cause = "its address has changed, so delivery is unknown";
            self.fail_lane(id, Some(&Fault::of(Reason::ConnectionLost, cause)), cx);
        }
        let is_hub = cx.entering == Direction::ToMeter;
        let most = if is_hub {
            MAX_LANES_OF_DEVICE
        } else {
            MAX_LANES
        };
        if self.lanes.count_of(&peer) >= most {
            return Err(Fault::busy(format!(
                "{most} pairs of a flow and a meter are in use"
            )));
        }
        let to = self.destinations.activate(address, is_hub, cx.now);
        let id = self.lanes.insert(Lane {
            peer,
            flow: ticket.flow,
            meter: meter.clone(),
            address: address.clone(),
            destination: to,
            line: None,
            queue: VecDeque::with_capacity(1),
            open: VecDeque::with_capacity(1),
            parked: None,
            last_command: 0,
            needed_until: cx.now,
            is_retired: false,
        });
        if let Some(destination) = self.destinations.get_mut(to) {
            destination.lanes.insert(id);
        }
        Ok(id)
    }

    /// Ends a lane, and gives its requests up. With a `fault`, their sender is told.
    pub fn fail_lane(
        &mut self,
        id: LaneId,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) -> Option<()> {
        self.fail_queued(id, |_| true, fault, cx);
        let lane = self.lanes.get(id)?;
        let (to, destination) = (lane.destination, self.destinations.get(lane.destination)?);
        let open = lane
            .open
            .iter()
            .filter_map(|it| destination.find(id, it.exchange.ticket));
        for number in Vec::from_iter(open.map(|at| destination.written[at].number)) {
            self.abandon(to, number, fault, cx);
        }
        self.lanes.remove(id);
        let destination = self.destinations.get_mut(to)?;
        destination.lanes.remove(&id);
        destination.deserted_at = cx.now;
        Some(())
    }

    /// Ends the lanes of a link that is down. Nothing that it has sent may be delivered later, so a
    /// connection to a meter that only it has used is reset.
    pub fn end_lanes_of(&mut self, peer: &Fingerprint, cx: &mut Context<'_>) {
        for id in self.lanes.of_peer(peer) {
            let to = self.lanes.get(id).map(|lane| lane.destination);
            self.fail_lane(id, None, cx);
            let deserted = to.and_then(|to| self.destinations.get(to));
            let deserted = deserted.filter(|it| it.lanes.is_empty() && !it.is_head_end);
            let lines = deserted.into_iter().flat_map(|it| it.dialled());
            for line in Vec::from_iter(lines.map(|it| it.id)) {
                self.close(line, Closing::Abort, cx);
            }
        }
    }

    pub fn handle_flow_closed(&mut self, peer: &Fingerprint, flow: u64, cx: &mut Context<'_>) {
        for id in self.lanes.of_flow(peer, flow) {
            let is_pointless = |it: &Queued| it.heading.plain_read.is_some() && it.logged.is_none();
            self.fail_queued(id, |it| is_pointless(it) && it.is_repeatable(), None, cx);
            self.retire_lane(id, cx);
        }
    }

    /// Ends a lane whose answers nobody waits for any more. What is queued on it still goes out.
    pub fn retire_lane(&mut self, id: LaneId, cx: &mut Context<'_>) {
        match self.lanes.get_mut(id).filter(|lane| !lane.queue.is_empty()) {
            Some(lane) => lane.is_retired = true,
            None => drop(self.fail_lane(id, None, cx)),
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
pub fn time_command(
    arrival: &Arrival<'_>,
    control: ResponseControl,
    cx: &mut Context<'_>,
) -> Command {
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
pub fn check_floor(config: &Config, mode: Mode, classes: &[Class]) -> Result<(), Fault> {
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
    /// With [`Reason::Unreachable`], the request has reached nobody.
    pub fn fail_delivery(&mut self, lane: &Lane, exchange: Exchange, fault: &Fault) {
        if exchange.is_local() {
            let failed = ProbeEvent::Failed(fault.to_probe_failure());
            return self.sockets.push(SocketAction::Probe(lane.flow, failed));
        }
        self.log_failure(lane, fault);
        self.report_failure(exchange, &fault.at(&lane.address));
    }

    pub fn log_failure(&mut self, lane: &Lane, fault: &Fault) {
        let (meter, fault) = (&lane.meter, fault.at(&lane.address));
        let line = format_args!("a request about meter {meter} failed with {fault}");
        self.refuse(fault.reason.into(), Some(meter), line);
    }
}
