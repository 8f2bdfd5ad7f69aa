//! Keeps each flow on one hub for each meter, while a session may be open.
//!
//! To a gateway, a flow that changes hubs is a new flow with no session. A *turn* numbers each
//! stretch of requests that take the same route.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey_model::policy::{Content, Inspected};
use c1222::{ApTitle, Request, ResponseControl};

use super::ingress::Routed;
use super::pending::PendingRequests;
use crate::cluster::Route;
use crate::hashing::FastMap;
use crate::sockets::ConnectionId;

/// How long the route is kept after a request: in a session, after ciphertext that may be in one,
/// and after a request that may get no answer.
const IN_SESSION: Duration = Duration::from_secs(300);
const MAYBE_IN_SESSION: Duration = Duration::from_secs(60);
const UNANSWERED: Duration = Duration::from_secs(2);
/// How long a broken turn is remembered. None of its requests is in transit for longer.
const BROKEN: Duration = Duration::from_secs(20);

const SWEEP_INTERVAL: Duration = Duration::from_secs(5);
/// Past this, new flows go unpinned. They still keep to one hub while the holders stay the same.
const MAX_PINS: usize = 1_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Pin {
    pub route: Route,
    pub turn: u32,
    needed_until: Instant,
    /// A request of this turn was handed back, so no later one may go through.
    pub is_broken: bool,
    is_logged_on: bool,
}

#[derive(Debug, Default)]
pub struct Pins {
    by_flow: FastMap<ConnectionId, BTreeMap<ApTitle, Pin>>,
    count: usize,
    last_turn: u32,
    swept: Option<Instant>,
}

impl Pin {
    pub fn is_needed(&self, now: Instant) -> bool {
        !self.is_broken && now < self.needed_until
    }
}

impl Pins {
    pub fn get(&self, flow: ConnectionId, meter: &ApTitle) -> Option<Pin> {
        self.by_flow.get(&flow)?.get(meter).copied()
    }

    /// The turn of a request that takes `route`.
    pub fn turn(&mut self, request: &Routed<'_>, route: Route) -> u32 {
        match self.get(request.intake.flow, &request.meter) {
            Some(pin) if pin.route == route && !pin.is_broken => pin.turn,
            _ => {
                self.last_turn = self.last_turn.wrapping_add(1);
                self.last_turn
            }
        }
    }

    /// Notes a request that has been sent on this route.
    pub fn note(&mut self, now: Instant, request: &Routed<'_>, route: Route, turn: u32) {
        let (flow, meter, message) = (request.intake.flow, &request.meter, request.message);
        let earlier = self.get(flow, meter).filter(|pin| pin.turn == turn);
        let was_logged_on = earlier.is_some_and(|pin| pin.is_logged_on && now < pin.needed_until);
        let is_logged_on = session_after(message).unwrap_or(was_logged_on);
        let needed_for = match (&message.content, message.response_control()) {
            _ if is_logged_on => IN_SESSION,
            (Content::Unreadable, _) => MAYBE_IN_SESSION,
            (_, ResponseControl::Always) => Duration::ZERO,
            _ => UNANSWERED,
        };
        let pin = Pin {
            route,
            turn,
            needed_until: now + needed_for,
            is_broken: false,
            is_logged_on,
        };
        self.set(flow, meter, pin);
    }

    pub fn break_turn(
        &mut self,
        now: Instant,
        (flow, meter): (ConnectionId, &ApTitle),
        (route, turn): (Route, u32),
    ) {
        let pin = Pin {
            route,
            turn,
            needed_until: now + BROKEN,
            is_broken: true,
            is_logged_on: false,
        };
        self.set(flow, meter, pin);
    }

    fn set(&mut self, flow: ConnectionId, meter: &ApTitle, pin: Pin) {
        let pins = self.by_flow.entry(flow).or_default();
        if let Some(earlier) = pins.get_mut(meter) {
            *earlier = pin;
        } else if self.count < MAX_PINS {
            pins.insert(meter.clone(), pin);
            self.count += 1;
        }
    }

    pub fn remove_flow(&mut self, flow: ConnectionId) {
        self.count -= self.by_flow.remove(&flow).map_or(0, |pins| pins.len());
    }

    pub fn has_session(&self, flow: ConnectionId, now: Instant) -> bool {
        let mut pins = self.by_flow.get(&flow).into_iter().flatten();
        pins.any(|(_, pin)| pin.is_needed(now))
    }

    /// The meters that may have a session over this hub's own links.
    pub fn sessions_here(&self, now: Instant) -> impl Iterator<Item = &ApTitle> {
        let pins = self.by_flow.values().flatten();
        pins.filter(move |(_, pin)| pin.route == Route::Here && pin.is_needed(now))
            .map(|(meter, _)| meter)
    }

    /// Forgets the pins that nothing depends on any more.
    pub fn sweep(&mut self, now: Instant, pending: &PendingRequests) {
        if self.swept.is_some_and(|swept| now - swept < SWEEP_INTERVAL) {
            return;
        }
        self.swept = Some(now);
        self.by_flow.retain(|flow, pins| {
            let open: BTreeSet<_> = pending.of_flow(*flow).map(|(_, it)| &it.meter).collect();
            pins.retain(|meter, pin| now < pin.needed_until || open.contains(meter));
            !pins.is_empty()
        });
        self.count = self.by_flow.values().map(BTreeMap::len).sum();
    }
}

/// Whether the message leaves a session open, if it starts or ends one.
fn session_after(message: &Inspected<'_>) -> Option<bool> {
    let epsem = message
        .apdu
        .epsem()
        .filter(|_| message.content == Content::Requests)?;
    let requests = epsem
        .services()
        .filter_map(|service| service.ok()?.request().ok());
    let changes = requests.filter_map(|request| match request {
        Request::Logon { .. } | Request::Security { .. } => Some(true),
        Request::Logoff | Request::Terminate | Request::Disconnect => Some(false),
        _ => None,
    });
    changes.last()
}
