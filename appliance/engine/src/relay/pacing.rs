//! On a hub, holds back a head-end's burst, and lets it out as fast as its link and its meters take
//! it. Otherwise most of it would get `bsy`, or expire in a gateway's queue.
//!
//! A held command does not age while the requests ahead of it are answered, as on a wire. Silence
//! of its link or its address counts against its lifetime.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::policy::{Class, Direction, Inspected};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseControl};

use super::fault::Fault;
use super::ingress::Intake;
use super::lines::heading::hash_of;
use super::stamping::lifetime;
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
/// How long a visible command is held at most, and a read whose sender may have given up.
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
    silence: Silence,
}

/// Adds up the time in which answers were due, and none came.
#[derive(Debug, Default)]
struct Silence {
    past: Duration,
    since: Option<Instant>,
    /// The quickest answer. A slow peer's usual pauses are no silence.
    fastest: Option<Duration>,
}

#[derive(Debug)]
struct Gate {
    held: BTreeMap<u64, Held>,
    has_turn: bool,
    in_flight: usize,
    window: usize,
    silence: Silence,
    used_at: Instant,
    answered_at: Option<Instant>,
    /// When its device last said that nothing is queued. Slow answers then shrink no window.
    widened_at: Option<Instant>,
}

#[derive(Debug)]
struct Held {
    request: Waiting,
    meter: u64,
    wants_answer: bool,
    is_read: bool,
    is_control: bool,
    /// How old it was, and what the silence of its device and of its gate stood at, when it was held.
    age: Duration,
    marks: [Duration; 2],
}

#[derive(Debug, Clone, Copy)]
struct Flight {
    gate: GateId,
    sent: Instant,
    is_read: bool,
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
            age: cx.time.uptime.since(intake.received),
            marks: Default::default(),
        };
        if !self.waiting.charge(&held.request) {
            let fault = Fault::busy("too many requests wait for their turn");
            return self.refuse_request(intake, message, &fault, cx);
        }
        self.pacing.hold(gate, held, cx.now, usual_pause(cx));
        self.pending.watch(true);
    }

    /// The device has written all that it had for this meter's address, so it can take more.
    pub fn widen_window(
        &mut self,
        peer: Fingerprint,
        meter: &ApTitle,
        cx: &Context<'_>,
    ) -> Option<()> {
        let id = (peer, hash_of(&cx.directory.entry_of(meter)?.meter.address));
        self.pacing.note_answer(id, cx.now, usual_pause(cx));
        let gate = self.pacing.gates.get_mut(&id)?;
        gate.window = MAX_WINDOW.min(gate.window.max(gate.in_flight) * 4);
        gate.widened_at = Some(cx.now);
        self.pacing.offer_turn(id);
        Some(())
    }

    pub fn may_let_out(&self) -> bool {
        !self.pacing.stirred.is_empty() || self.pending.has_ended()
    }

    /// Sends the held requests that there is room for.
    pub fn let_out_due(&mut self, cx: &mut Context<'_>) {
        for it in self.pending.take_ended() {
            // The first few of a burst were not held, and their answers show progress too.
            if let Some(entry) = cx.directory.entry_of(&it.meter).filter(|_| it.is_answered) {
                let gate = (it.peer, hash_of(&entry.meter.address));
                self.pacing.note_answer(gate, cx.now, usual_pause(cx));
            }
            (self.pacing).note_end((it.flow, hash_of(&it.meter)), it.is_answered, cx.now);
            self.pacing.stirred.insert(it.peer);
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
        let (mut intake, apdu) = (held.request.intake, &held.request.apdu);
        let open = |relay: &Self| relay.pending.len() + relay.waiting.count_of(intake.flow);
        let (before, message) = (open(self), Inspected::new(apdu, apdu.len()).ok()?);
        match self.time_spent(gate, &held, cx) {
            Ok(spent) => {
                let excused = cx.time.uptime.since(intake.received).saturating_sub(spent);
                intake.lives_from = Some(intake.received + excused);
                self.forward_request(intake, &message, cx);
            }
            Err(fault) => self.refuse_request(intake, &message, &fault, cx),
        }
        if held.wants_answer && open(self) > before {
            (self.pacing).note_flight(
                (intake.flow, held.meter, serial),
                gate,
                held.is_read,
                cx.now,
            );
        }
        self.pacing.offer_turn(gate);
        self.release(intake.flow, cx);
        Some(())
    }

    /// How much of a command's lifetime has gone. It fails if the request has been held too long.
    fn time_spent(&self, id: GateId, held: &Held, cx: &Context<'_>) -> Result<Duration, Fault> {
        let (intake, limits) = (held.request.intake, &cx.config.limits);
        let sender = self.connections.all.get(&intake.flow);
        let is_awaited = sender.is_some_and(|it| it.is_reading);
        let age = cx.time.uptime.since(intake.received);
        let spent = match (self.pacing.devices.get(&id.0)).zip(self.pacing.gates.get(&id)) {
            Some((device, gate)) if is_awaited => {
                let of_link = device.silence.total(cx.now).saturating_sub(held.marks[0]);
                let of_address = gate.silence.total(cx.now).saturating_sub(held.marks[1]);
                // The engine's timers may stand still while the machine is suspended.
                let unseen = age.saturating_sub(cx.now - intake.arrived).max(held.age);
                age.min(unseen + of_link.max(of_address))
            }
            _ => age,
        };
        if !held.is_read && spent >= lifetime(limits) {
            let cause = "the command expired while it waited behind others, and was not delivered";
            return Err(Fault::of(Reason::Expired, cause));
        }
        let longest = match held.is_control || !is_awaited {
            true => SHORT_HOLD.max(lifetime(limits)),
            false => Duration::MAX,
        };
        if age >= longest.min(limits.answer_timeout()) {
            let cause = "it waited too long behind other requests to that address";
            return Err(Fault::busy(cause));
        }
        Ok(spent)
    }

    pub fn tick_pacing(&mut self, cx: &mut Context<'_>) {
        self.pacing.tick(cx.now);
        for id in Vec::from_iter(self.pacing.gates.keys().copied()) {
            while let Some(gate) = self.pacing.gates.get(&id)
                && let Some((&serial, first)) = gate.held.first_key_value()
                && (self.is_stopping || self.time_spent(id, first, cx).is_err())
            {
                self.let_out(id, serial, cx);
            }
        }
        self.pending.watch(!self.pacing.gates.is_empty());
    }
}

/// A pause between answers up to this long is no silence: a gateway waits that out for one meter.
fn usual_pause(cx: &Context<'_>) -> Duration {
    lifetime(&cx.config.limits) / 3
}

impl Silence {
    fn total(&self, now: Instant) -> Duration {
        self.past + self.since.map_or(Duration::ZERO, |since| now - since)
    }

    /// The total, without a present pause that may yet turn out to be usual.
    fn certain(&self, now: Instant, usual: Duration) -> Duration {
        let usual = usual.max(self.fastest.unwrap_or_default() * 3 / 2);
        let total = self.total(now);
        match total - self.past > usual {
            true => total,
            false => self.past,
        }
    }

    fn restart(&mut self, now: Instant, usual: Duration) {
        (self.past, self.since) = (self.certain(now, usual), Some(now));
    }

    fn note_latency(&mut self, took: Duration) -> Duration {
        *(self.fastest).insert(self.fastest.map_or(took, |it| it.min(took)))
    }
}

impl Pacing {
    fn hold(&mut self, id: GateId, mut held: Held, now: Instant, pause: Duration) {
        self.serial += 1;
        self.by_meter.insert((held.meter, self.serial), id);
        let gate = self.gates.entry(id).or_insert_with(|| Gate {
            held: BTreeMap::new(),
            has_turn: false,
            in_flight: 0,
            window: MIN_WINDOW,
            silence: Silence::default(),
            used_at: now,
            answered_at: None,
            widened_at: None,
        });
        let device = self.devices.entry(id.0).or_default();
        device.silence.since.get_or_insert(now);
        held.marks = [&device.silence, &gate.silence].map(|it| it.certain(now, pause));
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

    fn note_flight(&mut self, id: FlightId, gate: GateId, is_read: bool, sent: Instant) {
        let is_overdue = false;
        self.flights.insert(
            id,
            Flight {
                gate,
                sent,
                is_read,
                is_overdue,
            },
        );
        self.devices.entry(gate.0).or_default().in_flight += 1;
        if let Some(gate) = self.gates.get_mut(&gate) {
            (gate.in_flight, gate.used_at) = (gate.in_flight + 1, sent);
            gate.silence.since.get_or_insert(sent);
        }
    }

    fn note_answer(&mut self, id: GateId, now: Instant, pause: Duration) -> Option<()> {
        self.devices.get_mut(&id.0)?.silence.restart(now, pause);
        let gate = self.gates.get_mut(&id)?;
        gate.silence.restart(now, pause);
        gate.answered_at = Some(now);
        // With nothing else in flight, it is the link that the rest wait for.
        gate.silence.since.take_if(|_| gate.in_flight <= 1);
        Some(())
    }

    fn note_end(
        &mut self,
        (flow, meter): (ConnectionId, u64),
        is_answered: bool,
        now: Instant,
    ) -> Option<()> {
        let (&id, _) = (self
            .flights
            .range((flow, meter, 0)..=(flow, meter, u64::MAX)))
        .next()?;
        let flight = self.flights.remove(&id)?;
        let (gate, took) = (self.gates.get_mut(&flight.gate)?, now - flight.sent);
        let mut may_grow = took <= PROMPT;
        if is_answered {
            may_grow |= took <= gate.silence.note_latency(took) * 3 / 2;
            if let Some(device) = self.devices.get_mut(&flight.gate.0) {
                device.silence.note_latency(took);
            }
        }
        if !flight.is_overdue {
            self.land(flight.gate, may_grow, now);
        }
        Some(())
    }

    /// A request no longer counts as in flight.
    fn land(&mut self, id: GateId, may_grow: bool, now: Instant) -> Option<()> {
        self.devices.get_mut(&id.0)?.in_flight -= 1;
        let gate = self.gates.get_mut(&id)?;
        gate.in_flight -= 1;
        let window = if may_grow || gate.widened_at.is_some_and(|at| now - at < SHORT_HOLD) {
            gate.window + 1
        } else {
            gate.window - 1
        };
        gate.window = window.clamp(MIN_WINDOW, MAX_WINDOW);
        // Commands go in batches, since those that leave together share a receipt.
        let is_read = gate.held.first_key_value().is_some_and(|it| it.1.is_read);
        if is_read || gate.in_flight <= gate.window / 2 {
            self.offer_turn(id);
        }
        Some(())
    }

    fn tick(&mut self, now: Instant) {
        let mut overdue = Vec::new();
        self.flights.retain(|_, flight| {
            let Some(gate) = self.gates.get(&flight.gate) else {
                return false;
            };
            // A command that followed now would only age in the queue of a peer that may be slow.
            let is_unproved = gate.silence.fastest.is_none() && !flight.is_read;
            let usual = gate.silence.fastest.unwrap_or_default();
            let limit = (usual * 2).max(if is_unproved { OVERDUE * 2 } else { OVERDUE });
            if !flight.is_overdue && now - flight.sent >= limit {
                flight.is_overdue = true;
                // If nothing is answered, these meters are silent and not merely queued.
                let is_silent = gate.answered_at.is_none_or(|at| now - at >= PROMPT);
                overdue.push((flight.gate, is_silent));
            }
            !flight.is_overdue || now - flight.sent < SHORT_HOLD
        });
        for (gate, is_silent) in overdue {
            self.land(gate, is_silent, now);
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
