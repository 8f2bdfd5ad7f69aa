//! Forwards a request to another hub, if that holds the meter's device.

use std::time::Duration;

use amphikey::Mode;
use amphikey_c1222::Ticket;
use amphikey_model::policy::Inspected;
use amphikey_model::status::Reason;
use c1222::ResponseControl;

use super::fault::Fault;
use super::ingress::{Departure, Routed};
use super::waiting::Waiting;
use super::{Context, Relay};
use crate::cluster::{Frame, LinkId, Request, Route, RouteState};

/// How long a meter's session may keep its flow at a hub that its device is leaving.
pub const SESSION_GRACE: Duration = Duration::from_secs(30);

impl Relay {
    /// Returns false if the request is for this hub's own link.
    pub fn forward_to_hub(&mut self, it: &Routed<'_>, cx: &mut Context<'_>) -> Result<bool, Fault> {
        let (flow, earlier) = (it.intake.flow, self.shared_ticket(it));
        let route = match earlier.and_then(|ticket| self.pending.get(ticket)) {
            Some(open) => Some(open.via.map_or(Route::Here, |via| Route::Via(via.link))),
            None => self.choose_route(it, cx),
        };
        let link = match route {
            Some(Route::Here) => return Ok(false),
            Some(Route::Via(link)) if !self.waiting.is_ahead(&it.peer, it) => link,
            _ => {
                self.stalled.insert(it.peer);
                let waiting = Waiting::new(it.intake, Some(it.meter.clone()), it.message);
                return self.wait(it.peer, waiting, cx).map(|()| true);
            }
        };
        self.check_capacity()?;

        let Some(cluster) = &mut cx.cluster else {
            return Ok(false);
        };
        let ticket = earlier.unwrap_or_else(|| self.connections.next_ticket(flow));
        let turn = self.pins.turn(it, Route::Via(link));
        let request = Request {
            ticket,
            turn,
            is_secret: self.connections.is_secret(flow),
            listener: it.listener.clone(),
            apdu: it.message.bytes,
        };
        if it.is_command || it.mode == Mode::Authenticated {
            let origin = &self.connections.sender_of(flow);
            for time in it.intake.lives_from.into_iter().chain([it.intake.received]) {
                cluster.send(link, &Frame::Stamp(time, origin));
            }
        }
        if !cluster.forward_to_hub(link, request) {
            let hub = cluster.name_of(link);
            return Err(Fault::busy(format!("too much is queued for hub {hub:?}")));
        }
        self.pins.note(cx.now, it, Route::Via(link), turn);
        cx.stats.totals.passed_on += 1;
        self.expect(it, ticket, Departure::ToHub(link), cx);
        Ok(true)
    }

    /// `None` while earlier requests are open on another route, which this one must not overtake.
    fn choose_route(&self, request: &Routed<'_>, cx: &Context<'_>) -> Option<Route> {
        let (intake, meter, device) = (request.intake, &request.meter, &request.device.name);
        let cluster = cx.cluster.as_deref()?;
        let best = cluster.best_route(device);
        let pin = self.pins.get(intake.flow, meter);
        let Some(pin) = pin.filter(|pin| pin.route != best || pin.is_broken) else {
            return Some(best);
        };
        let is_needed = pin.is_needed(cx.now);
        let is_open = (self.pending.of_flow(intake.flow))
            .any(|(_, open)| open.expectation.wants_answer && open.meter == *meter);
        let may_wait = cx.now - intake.arrived < cx.config.limits.session_wait();
        let route_state = match pin.is_broken {
            true => RouteState::Closed,
            false => cluster.route_state(pin.route, device),
        };
        match route_state {
            RouteState::Open if is_needed || is_open => Some(pin.route),
            RouteState::ClosingSince(since) if is_needed && cx.now - since < SESSION_GRACE => {
                Some(pin.route)
            }
            RouteState::ClosingSince(_) if is_open && !may_wait => Some(pin.route),
            _ if is_open => None,
            _ => Some(best),
        }
    }

    /// Takes another hub's frame about a request: one that it forwards, or one that we did.
    pub fn handle_frame(&mut self, link: LinkId, frame: Frame<'_>, cx: &mut Context<'_>) {
        if self.take_broadcast_frame(link, &frame, cx) {
            return;
        }
        match frame {
            Frame::Answer { ticket, last, apdu } if self.is_open_via(link, ticket) => {
                if last {
                    self.pending.remove_answered(ticket);
                }
                self.write(ticket.flow, apdu.to_vec(), cx);
                self.release(ticket.flow, cx);
            }
            Frame::Failure {
                ticket,
                code,
                failure,
            } if self.is_open_via(link, ticket) => {
                let fault = Fault::from_hub(code, failure, &cx.hub_name(link));
                self.fail_copy(ticket, &fault, cx);
            }
            Frame::Returned { ticket, apdu } => self.take_back(link, ticket, apdu, cx),
            Frame::Request(request) => self.handle_hub_request(link, request, cx),
            Frame::Stamp(reading, origin) => self.forwarded.note_stamp(link, reading, origin, cx),
            Frame::FlowClosed(flow) => self.handle_hub_flow_closed(link, flow, cx),
            // Its flow has closed, or it has timed out.
            _ => {}
        }
    }

    fn is_open_via(&self, link: LinkId, ticket: Ticket) -> bool {
        let via = self.pending.get(ticket).and_then(|open| open.via);
        via.is_some_and(|via| via.link == link)
    }

    /// The other hub has not delivered the request, so it may take another route.
    fn take_back(&mut self, link: LinkId, ticket: Ticket, apdu: &[u8], cx: &mut Context<'_>) {
        let Ok(message) = Inspected::new(apdu, apdu.len()) else {
            return;
        };
        let meter = cx.meter_of(&message);
        let peer = meter
            .as_ref()
            .and_then(|it| cx.directory.device_of_meter(it)?.peer);
        let (Some(meter), Some(peer)) = (meter, peer) else {
            return self.give_up(link, ticket, &message, "has lost its device", cx);
        };
        let (flow, pin) = (ticket.flow, self.pins.get(ticket.flow, &meter));
        if let Some(pin) = pin.filter(|pin| pin.route == Route::Via(link)) {
            self.pins
                .break_turn(cx.now, (flow, &meter), (pin.route, pin.turn));
        }
        let via = self.pending.get(ticket).and_then(|open| open.via);
        let mut intake = match via.filter(|via| via.link == link) {
            // Its earlier segments went to a connection that has closed.
            _ if message.apdu.is_segment() => {
                return self.give_up(link, ticket, &message, "lost the device in mid-request", cx);
            }
            Some(via) => via.intake,
            None if message.response_control() == ResponseControl::Never => {
                self.intake_of(flow, None, None, cx)
            }
            // Its sender has been told that it failed.
            None => return,
        };
        let is_late = cx.now - intake.arrived >= 2 * cx.config.limits.session_wait();
        // It must sort ahead of a later request that arrived in the same instant.
        let earlier = intake.arrived.checked_sub(Duration::from_nanos(1));
        intake.arrived = earlier.unwrap_or(intake.arrived);
        let waiting = Waiting::new(intake, Some(meter), &message);
        if is_late || !self.waiting.put_back(peer, waiting) {
            return self.give_up(link, ticket, &message, "has lost its device", cx);
        }
        self.pending.remove(ticket);
        self.retry(&peer, cx);
    }

    /// A request that wants no answer is not pending, so only the log can tell of its loss.
    fn give_up(
        &mut self,
        link: LinkId,
        ticket: Ticket,
        message: &Inspected<'_>,
        problem: &str,
        cx: &mut Context<'_>,
    ) {
        if message.response_control() == ResponseControl::Never {
            let (from, hub) = (self.connections.describe(ticket.flow), cx.hub_name(link));
            let line = format_args!(
                "dropped a request from {from} that wants no answer: hub {hub:?} {problem}"
            );
            let meter = cx.meter_of(message);
            self.log_refusal((ticket.flow, Reason::LinkLost), meter.as_ref(), line, cx);
        }
        self.fail_passed(link, ticket, problem, cx);
    }

    fn fail_passed(&mut self, link: LinkId, ticket: Ticket, problem: &str, cx: &mut Context<'_>) {
        if self.is_open_via(link, ticket) {
            let cause = format!("hub {:?} {problem}", cx.hub_name(link));
            let fault = Fault::of(Reason::LinkLost, cause);
            self.fail_pending(ticket, &fault, cx);
        }
    }

    /// Fails the requests on that link. None is resent, so a command runs at most once.
    pub fn handle_hub_lost(&mut self, link: LinkId, cx: &mut Context<'_>) {
        for ticket in self.pending.via(link) {
            self.fail_passed(link, ticket, "was lost, so delivery is unknown", cx);
        }
        self.abandon_parts_via(link, cx);
        self.close_forwarded(link, cx);
    }

    pub fn tick_forwarding(&mut self, cx: &mut Context<'_>) {
        for peer in std::mem::take(&mut self.stalled) {
            self.retry(&peer, cx);
        }
        self.pins.sweep(cx.now, &self.pending);
    }
}
