//! On a hub, holds back a head-end's burst, and lets it out as fast as its link and its meters take
//! it. Otherwise most of it would get `bsy`, or expire in a gateway's queue.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::policy::{Class, Direction, Inspected};
use c1222::ResponseControl;

use super::fault::Fault;
use super::heading::hash_of;
use super::ingress::Intake;
use super::waiting::Waiting;
use super::{Context, Relay};
use crate::sockets::ConnectionId;

/// A flow with no more unanswered requests than this is never held.
const BURST: usize = 4;
/// The bounds on the requests in flight to one address. Reads do not expire, and may use the most.
const MIN_WINDOW: usize = 4;
const MAX_WINDOW: usize = 512;
const MAX_OF_DEVICE: usize = 768;
/// Nothing is let out while this much is queued on the link.
const LINK_BACKLOG: usize = 256 << 10;
/// The window grows while answers are prompt. A request that is overdue no longer counts.
const PROMPT: Duration = Duration::from_secs(3);
const OVERDUE: Duration = Duration::from_secs(5);
/// How long a visible command is held at most, and any request whose sender may have given up.
const SHORT_HOLD: Duration = Duration::from_secs(30);

/// A device, and the hash of an address behind it.
type GateId = (Fingerprint, u64);
/// A flow, the hash of a meter, and the request's serial.
type FlightId = (ConnectionId, u64, u64);

#[derive(Debug, Default)]
pub struct Pacing {
    gates: BTreeMap<GateId, Gate>,
    devices: BTreeMap<Fingerprint, Device>,
    /// The gate of each held request, by its meter's hash and its serial.
    by_meter: BTreeMap<(u64, u64), GateId>,
    flights: BTreeMap<FlightId, Flight>,
    /// The devices for which something may be let out.
    stirred: BTreeSet<Fingerprint>,
    serial: u64,
}

#[derive(Debug, Default)]
struct Device {
    /// The addresses whose first request may go. They take turns.
    turns: VecDeque<u64>,
    in_flight: usize,
}

#[derive(Debug)]
struct Gate {
    held: BTreeMap<u64, Held>,
    has_turn: bool,
    in_flight: usize,
    window: usize,
    fastest: Option<Duration>,
    used_at: Instant,
    answered_at: Option<Instant>,
}

#[derive(Debug)]
struct Held {
    request: Waiting,
    meter: u64,
    wants_answer: bool,
    is_read: bool,
    is_control: bool,
}

#[derive(Debug, Clone, Copy)]
struct Flight {
    gate: GateId,
    sent: Instant,
    is_overdue: bool,
}

impl Relay {
    /// Takes a request from a LAN connection. A meter's requests always keep their order.
    pub fn pace_request(&mut self, intake: Intake, message: &Inspected<'_>, cx: &mut Context<'_>) {
        let flow = intake.flow;
        // A UDP client's retry must meet its first copy, and segments must stay together.
        let is_burst = cx.entering == Direction::ToMeter
            && (self.pending.of_flow(flow).nth(BURST).is_some()
                || self.waiting.count_of(flow) > BURST)
            && self.connections.is_stream(flow)
            && !message.apdu.is_segment();
        let meter = (is_burst || !self.pacing.by_meter.is_empty()).then(|| cx.meter_of(message));
        let Some(meter) = meter.flatten() else {
            return self.forward_request(intake, message, cx);
        };
        let entry = cx.directory.entry_of(&meter).filter(|_| is_burst);
        let gate = entry.and_then(|it| Some((it.device.peer?, hash_of(&it.meter.address))));
        let meter = hash_of(&meter);
        let pacing = &self.pacing;
        let ahead = || pacing.by_meter.range((meter, 0)..=(meter, u64::MAX));
        let Some(gate) = gate.filter(|gate| ahead().next().is_none_or(|(_, it)| it == gate)) else {
            for ((_, serial), gate) in Vec::from_iter(ahead().map(|(key, gate)| (*key, *gate))) {
                self.let_out(gate, serial, cx);
            }
            return self.forward_request(intake, message, cx);
        };

        let classes = message.classes(Direction::ToMeter);
        let wants_answer = message.response_control() == ResponseControl::Always;
        let held = Held {
            request: Waiting::new(intake, None, message),
            meter,
            wants_answer,
            is_read: classes == [Class::Telemetry],
            is_control: classes == [Class::Control],
        };
        if !self.waiting.charge(&held.request) {
            let fault = Fault::busy("too many requests wait for their turn");
            return self.refuse_request(intake, message, &fault, cx);
        }
        self.pacing.hold(gate, held, cx.now);
        self.pending.watch(true);
    }

    pub fn may_let_out(&self) -> bool {
        !self.pacing.stirred.is_empty() || self.pending.has_ended()
    }

    /// Sends the held requests that there is room for.
    pub fn let_out_due(&mut self, cx: &mut Context<'_>) {
        for (peer, flow, meter) in self.pending.take_ended() {
            self.pacing.note_end((flow, hash_of(&meter)), cx.now);
            self.pacing.stirred.insert(peer);
        }
        while let Some(peer) = self.pacing.stirred.pop_first() {
            while cx.wan.backlog(&peer, cx.sockets) < LINK_BACKLOG
                && self.waiting.count_for(&peer) < MAX_WINDOW
                && let Some((gate, serial)) = self.pacing.next_turn(peer)
            {
                self.let_out(gate, serial, cx);
            }
        }
    }

    fn let_out(&mut self, gate: GateId, serial: u64, cx: &mut Context<'_>) -> Option<()> {
        let held = self.pacing.gates.get_mut(&gate)?.held.remove(&serial)?;
        self.pacing.by_meter.remove(&(held.meter, serial));
        self.waiting.refund(&held.request);
        let (intake, apdu) = (held.request.intake, &held.request.apdu);
        let open = |relay: &Self| relay.pending.len() + relay.waiting.count_of(intake.flow);
        let (before, message) = (open(self), Inspected::new(apdu, apdu.len()).ok()?);
        if self.has_waited_too_long(&held, cx) {
            let fault = Fault::busy("it waited too long behind other requests to that address");
            self.refuse_request(intake, &message, &fault, cx);
        } else {
            self.forward_request(intake, &message, cx);
        }
        if held.wants_answer && open(self) > before {
            (self.pacing).note_flight((intake.flow, held.meter, serial), gate, cx.now);
        }
        self.pacing.offer_turn(gate);
        self.release(intake.flow, cx);
        Some(())
    }

    fn has_waited_too_long(&self, held: &Held, cx: &Context<'_>) -> bool {
        let (intake, longest) = (held.request.intake, cx.config.limits.answer_timeout());
        let is_awaited = self
            .connections
            .all
            .get(&intake.flow)
            .is_some_and(|it| it.is_reading);
        let limit = match held.is_control || !is_awaited {
            true => SHORT_HOLD.min(longest),
            false => longest,
        };
        cx.now - intake.arrived >= limit
    }

    pub fn tick_pacing(&mut self, cx: &mut Context<'_>) {
        self.pacing.tick(cx.now);
        for id in Vec::from_iter(self.pacing.gates.keys().copied()) {
            while let Some(gate) = self.pacing.gates.get(&id)
                && let Some((&serial, first)) = gate.held.first_key_value()
                && (self.is_stopping || self.has_waited_too_long(first, cx))
            {
                self.let_out(id, serial, cx);
            }
        }
        self.pending.watch(!self.pacing.gates.is_empty());
    }
}

impl Pacing {
    fn hold(&mut self, id: GateId, held: Held, now: Instant) {
        self.serial += 1;
        self.by_meter.insert((held.meter, self.serial), id);
        let gate = self.gates.entry(id).or_insert_with(|| Gate {
            held: BTreeMap::new(),
            has_turn: false,
            in_flight: 0,
            window: MIN_WINDOW,
            fastest: None,
            used_at: now,
            answered_at: None,
        });
        gate.held.insert(self.serial, held);
        gate.used_at = now;
        self.offer_turn(id);
    }

    fn offer_turn(&mut self, id: GateId) {
        if let Some(gate) = self
            .gates
            .get_mut(&id)
            .filter(|it| !it.has_turn && it.first().is_some())
        {
            gate.has_turn = true;
            self.devices.entry(id.0).or_default().turns.push_back(id.1);
            self.stirred.insert(id.0);
        }
    }

    fn next_turn(&mut self, peer: Fingerprint) -> Option<(GateId, u64)> {
        let device = self
            .devices
            .get_mut(&peer)
            .filter(|it| it.in_flight < MAX_OF_DEVICE)?;
        std::iter::from_fn(|| device.turns.pop_front()).find_map(|address| {
            let gate = self.gates.get_mut(&(peer, address))?;
            gate.has_turn = false;
            Some(((peer, address), gate.first()?))
        })
    }

    fn note_flight(&mut self, id: FlightId, gate: GateId, sent: Instant) {
        let is_overdue = false;
        self.flights.insert(
            id,
            Flight {
                gate,
                sent,
                is_overdue,
            },
        );
        self.devices.entry(gate.0).or_default().in_flight += 1;
        if let Some(gate) = self.gates.get_mut(&gate) {
            (gate.in_flight, gate.used_at) = (gate.in_flight + 1, sent);
        }
    }

    fn note_end(&mut self, (flow, meter): (ConnectionId, u64), now: Instant) -> Option<()> {
        let (&id, _) = (self
            .flights
            .range((flow, meter, 0)..=(flow, meter, u64::MAX)))
        .next()?;
        let flight = self.flights.remove(&id)?;
        let (gate, took) = (self.gates.get_mut(&flight.gate)?, now - flight.sent);
        let fastest = gate.fastest.map_or(took, |it| it.min(took));
        (gate.fastest, gate.answered_at) = (Some(fastest), Some(now));
        if !flight.is_overdue {
            self.land(flight.gate, took <= PROMPT.max(fastest * 3 / 2));
        }
        Some(())
    }

    /// A request no longer counts as in flight.
    fn land(&mut self, id: GateId, may_grow: bool) -> Option<()> {
        self.devices.get_mut(&id.0)?.in_flight -= 1;
        let gate = self.gates.get_mut(&id)?;
        gate.in_flight -= 1;
        let window = if may_grow {
            gate.window + 1
        } else {
            gate.window - 1
        };
        gate.window = window.clamp(MIN_WINDOW, MAX_WINDOW);
        self.offer_turn(id);
        Some(())
    }

    fn tick(&mut self, now: Instant) {
        let mut overdue = Vec::new();
        self.flights.retain(|_, flight| {
            let Some(gate) = self.gates.get(&flight.gate) else {
                return false;
            };
            let limit = OVERDUE.max(gate.fastest.unwrap_or_default() * 2);
            if !flight.is_overdue && now - flight.sent >= limit {
                flight.is_overdue = true;
                // If nothing is answered, these meters are silent and not merely queued.
                let is_silent = gate.answered_at.is_none_or(|at| now - at >= PROMPT);
                overdue.push((flight.gate, is_silent));
            }
            !flight.is_overdue || now - flight.sent < SHORT_HOLD
        });
        for (gate, is_silent) in overdue {
            self.land(gate, is_silent);
        }
        self.gates.retain(|_, gate| {
            !gate.held.is_empty() || gate.in_flight > 0 || now - gate.used_at < OVERDUE
        });
        (self.devices).retain(|_, it| !it.turns.is_empty() || it.in_flight > 0);
        self.stirred.extend(self.devices.keys());
    }
}

impl Gate {
    /// The serial of the first request, if the window lets it go.
    fn first(&self) -> Option<u64> {
        let (serial, held) = self.held.first_key_value()?;
        let window = if held.is_read {
            MAX_WINDOW
        } else {
            self.window
        };
        (self.in_flight < window).then_some(*serial)
    }
}
