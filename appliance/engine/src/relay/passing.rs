//! Where a request enters a hub that does not hold its device: on to a hub that does.

use std::time::{Duration, Instant};

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::Ticket;
use amphikey_model::name::Name;
use amphikey_model::policy::Inspected;
use amphikey_model::reason::Reason;
use c1222::{ApTitle, ResponseCode, ResponseControl};

use super::fault::Fault;
use super::ingress::{Entry, Goal, Route};
use super::pending::Via;
use super::waiting::Waiting;
use super::{Context, Relay};
use crate::cluster::{Frame, LinkId, Request, Standing, Way};

/// How long a meter's session may keep its flow at a hub that its device is leaving.
pub const SESSION_GRACE: Duration = Duration::from_secs(30);

impl Relay {
    /// Returns whether the request is taken care of. If not, it is for this hub's own link.
    pub(super) fn pass_on(
        &mut self,
        entry: Entry,
        message: &Inspected<'_>,
        (goal, device): (&Goal, &Name),
        cx: &mut Context<'_>,
    ) -> Result<bool, Fault> {
        let (flow, meter) = (entry.flow, &goal.meter);
        let earlier = self.shared_ticket(entry, message, goal);
        let way = match earlier.and_then(|ticket| self.pending.get(ticket)) {
            Some(open) => Some(open.via.map_or(Way::Here, |via| Way::Via(via.link))),
            None => self.choose_way(entry, meter, device, cx),
        };
        let link = match way {
            Some(Way::Here) => return Ok(false),
            Some(Way::Via(link)) if !self.waiting.is_ahead(&goal.peer, flow, goal) => link,
            _ => {
                self.stalled.insert(goal.peer);
                let waiting = Waiting::new(entry, Some(meter.clone()), message);
                return self.wait(goal.peer, waiting, cx).map(|()| true);
            }
        };
        self.check_room()?;

        let (Some(cluster), Some(listener)) = (&mut cx.cluster, self.connections.listener_of(flow))
        else {
            return Ok(false);
        };
        let ticket = earlier.unwrap_or_else(|| self.connections.next_ticket(flow));
        let turn = self.pins.turn(flow, meter, Way::Via(link));
        let request = Request {
            ticket,
            turn,
            is_secret: self.connections.is_secret(flow),
            listener,
            apdu: message.bytes,
        };
        if goal.is_command || goal.mode == Mode::Authenticated {
            let origin = &self.connections.sender_of(flow);
            cluster.send(link, &Frame::Stamp(entry.received, origin));
        }
        if !cluster.pass_on(link, request) {
            let hub = cluster.name_of(link);
            return Err(Fault::busy(format!("too much is queued for hub {hub:?}")));
        }
        self.pins
            .note(cx.now, (flow, meter), (Way::Via(link), turn), message);
        cx.stats.totals.passed_on += 1;
        self.connections
            .note_passed(flow, link, goal.mode, cx.sockets);
        let via = Via {
            link,
            arrived: entry.arrived,
            received: entry.received,
        };
        self.expect(
            (entry, ticket),
            message,
            goal.clone(),
            Route::Passed(via),
            cx,
        );
        Ok(true)
    }

    /// `None` while earlier requests are open on another way, which this one must not overtake.
    fn choose_way(
        &self,
        entry: Entry,
        meter: &ApTitle,
        device: &Name,
        cx: &Context<'_>,
    ) -> Option<Way> {
        let cluster = cx.cluster.as_deref()?;
        let best = cluster.best_way(device);
        let pin = self.pins.get(entry.flow, meter);
        let Some(pin) = pin.filter(|pin| pin.way != best || pin.is_broken) else {
            return Some(best);
        };
        let is_needed = pin.is_needed(cx.now);
        let is_open = (self.pending.of_flow(entry.flow))
            .any(|(_, open)| open.expectation.wants_answer && open.meter == *meter);
        let may_wait = cx.now - entry.arrived < cx.config.limits.session_wait();
        let standing = match pin.is_broken {
            true => Standing::Closed,
            false => cluster.standing(pin.way, device),
        };
        match standing {
            Standing::Open if is_needed || is_open => Some(pin.way),
            Standing::ClosingSince(since) if is_needed && cx.now - since < SESSION_GRACE => {
                Some(pin.way)
            }
            Standing::ClosingSince(_) if is_open && !may_wait => Some(pin.way),
            _ if is_open => None,
            _ => Some(best),
        }
    }

    /// Takes what has become of a request that was passed on.
    pub fn handle_outcome(&mut self, link: LinkId, frame: Frame<'_>, cx: &mut Context<'_>) {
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
                setback,
            } if self.is_open_via(link, ticket) => {
                let fault = Fault::from_hub(code, setback, &cx.hub_name(link));
                self.fail_copy(ticket, &fault, cx);
            }
            Frame::Returned { ticket, apdu } => self.take_back(link, ticket, apdu, cx),
            // Its flow has closed, or its time is up.
            _ => {}
        }
    }

    fn is_open_via(&self, link: LinkId, ticket: Ticket) -> bool {
        let via = self.pending.get(ticket).and_then(|open| open.via);
        via.is_some_and(|via| via.link == link)
    }

    /// The request has surely not been delivered, so it may take another way.
    fn take_back(&mut self, link: LinkId, ticket: Ticket, apdu: &[u8], cx: &mut Context<'_>) {
        let Ok(message) = Inspected::new(apdu, apdu.len()) else {
            return;
        };
        let Some((peer, meter)) = link_of(&message, self, cx) else {
            return self.give_up(link, ticket, &message, "has lost its device", cx);
        };
        let flow = ticket.flow;
        if let Some(pin) = self
            .pins
            .get(flow, &meter)
            .filter(|pin| pin.way == Way::Via(link))
        {
            self.pins
                .break_turn(cx.now, flow, &meter, pin.way, pin.turn);
        }
        let via = self.pending.get(ticket).and_then(|open| open.via);
        let (arrived, received) = match via.filter(|via| via.link == link) {
            // The segments before it have gone to a connection that is no more.
            _ if message.apdu.is_segment() => {
                return self.give_up(link, ticket, &message, "lost the device in mid-request", cx);
            }
            Some(via) => (via.arrived, via.received),
            None if message.response_control() == ResponseControl::Never => {
                (cx.now, cx.stalls.arrival())
            }
            // Its sender has been told that it failed.
            None => return,
        };
        let entry = Entry {
            flow,
            // Ahead of a later request that arrived in the same instant.
            arrived: arrived
                .checked_sub(Duration::from_nanos(1))
                .unwrap_or(arrived),
            received,
            guest: None,
            mark: (self.pending.get(ticket)).map_or_else(Default::default, |open| open.mark),
        };
        let is_late = cx.now - arrived >= 2 * cx.config.limits.session_wait();
        if is_late
            || !self
                .waiting
                .put_back(peer, Waiting::new(entry, Some(meter), &message))
        {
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
        news: &str,
        cx: &mut Context<'_>,
    ) {
        if message.response_control() == ResponseControl::Never {
            let (from, hub) = (self.connections.describe(ticket.flow), cx.hub_name(link));
            let meter = message
                .meter(self.entering)
                .map(|title| cx.directory.absolute(title));
            cx.refuse(
                Reason::LinkLost.origin(&self.connections.address_of(ticket.flow)),
                meter.as_ref(),
                format_args!(
                    "dropped a request from {from} that wants no answer: hub {hub:?} {news}"
                ),
            );
        }
        self.fail_passed(link, ticket, news, cx);
    }

    fn fail_passed(&mut self, link: LinkId, ticket: Ticket, news: &str, cx: &mut Context<'_>) {
        if self.is_open_via(link, ticket) {
            let cause = format!("hub {:?} {news}", cx.hub_name(link));
            let fault = Fault::new(ResponseCode::NETR, cause).because(Reason::LinkLost);
            self.fail_pending(ticket, &fault, cx);
        }
    }

    /// Nothing is sent again by another way: a command reaches its meter at most once.
    pub fn handle_hub_lost(&mut self, link: LinkId, cx: &mut Context<'_>) {
        for ticket in self.pending.via(link) {
            self.fail_passed(link, ticket, "was lost, so delivery is unknown", cx);
        }
        self.close_guests(link, cx);
    }

    /// Notes a request that has gone over this hub's own link.
    pub(super) fn pin_here(
        &mut self,
        entry: Entry,
        meter: &ApTitle,
        message: &Inspected<'_>,
        now: Instant,
    ) {
        let turn = match entry.guest {
            Some(guest) => guest.turn,
            None => self.pins.turn(entry.flow, meter, Way::Here),
        };
        self.pins
            .note(now, (entry.flow, meter), (Way::Here, turn), message);
    }

    pub(super) fn tick_passing(&mut self, cx: &mut Context<'_>) {
        for peer in std::mem::take(&mut self.stalled) {
            self.retry(&peer, cx);
        }
        self.pins.sweep(cx.now, &self.pending);
    }
}

fn link_of(
    message: &Inspected<'_>,
    relay: &Relay,
    cx: &Context<'_>,
) -> Option<(Fingerprint, ApTitle)> {
    let meter = cx.directory.absolute(message.meter(relay.entering)?);
    Some((cx.directory.device_of_meter(&meter)?.peer?, meter))
}

impl Context<'_> {
    pub(super) fn hub_name(&self, link: LinkId) -> Name {
        let name = self.cluster.as_ref().map(|cluster| cluster.name_of(link));
        name.unwrap_or_else(|| Name::fixed("unknown"))
    }

    pub(super) fn tell_hub(&mut self, link: LinkId, frame: &Frame<'_>) {
        if let Some(cluster) = &mut self.cluster {
            cluster.send(link, frame);
        }
    }
}
