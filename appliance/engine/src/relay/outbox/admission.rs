//! On a hub, takes a gateway's kept message into a lane: to the head-end's address or, failing
//! that, to a connection that the head-end has opened itself.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::policy::{Class, Direction, Inspected, RuleKeys, Subject};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode, ResponseControl};

use super::confirmation::{Addressee, Awaited};
use super::head_end_watch::Write;
use crate::relay::connections::Origin;
use crate::relay::fault::Fault;
use crate::relay::lan::Break;
use crate::relay::lanes::LaneId;
use crate::relay::lines::destination::Line;
use crate::relay::lines::heading::hash_of;
use crate::relay::lines::obstacles::Obstacle;
use crate::relay::queue::Queued;
use crate::relay::{Arrival, Context, Exchange, Relay};
use crate::sockets::ConnectionId;

/// A connection that has not lasted this long is probably for one read, and gets no message.
const LEAST_AGE: Duration = Duration::from_secs(2);
/// The most connections under one ApTitle that are considered for a message.
const MAX_CANDIDATES: usize = 16;
const NEVER: Duration = Duration::from_secs(100 * 365 * 86_400);

/// The head-ends' own connections, by the ApTitle of their first request.
#[derive(Debug, Default)]
pub struct Callers {
    by_id: BTreeMap<ConnectionId, ApTitle>,
    by_title: BTreeSet<(ApTitle, ConnectionId)>,
    young: VecDeque<(Instant, ConnectionId)>,
}

impl Relay {
    /// The policy has allowed a request that came on this connection.
    pub fn note_caller(&mut self, id: ConnectionId, request: &Inspected<'_>, cx: &Context<'_>) {
        if let Some(title) = request.apdu.calling_ap_title
            && !self.callers.by_id.contains_key(&id)
            && self.connections.is_stream(id)
        {
            self.callers.by_id.insert(id, cx.directory.absolute(title));
            self.callers.young.push_back((cx.now, id));
        }
    }

    /// Where a kept message goes, unless it must not be written now.
    pub fn admit_kept(
        &mut self,
        exchange: Exchange,
        message: &Inspected<'_>,
        device: &amphikey_model::name::Name,
        cx: &mut Context<'_>,
    ) -> Result<Endpoint, Fault> {
        cx.check_unpaused(&exchange.peer)?;
        if cx.passing.accounts.has_passed(device, exchange.ticket) {
            let cause = "it was passed on before, and any answer to it is gone";
            return Err(Fault::new(ResponseCode::NETR, cause).because(Reason::Duplicate));
        }
        // Its gateway may have given it to another hub meanwhile.
        if cx.stalls.has_stalled_since(cx.stalls.arrival()) {
            return Err(Fault::busy("it waited while this hub was stalled"));
        }
        if cx.passing.is_struck_out(device, || hash_of(message.bytes)) {
            let cause = "the head-end hangs up each time that it gets this message";
            return Err(Fault::new(ResponseCode::ERR, cause).because(Reason::ConnectionLost));
        }
        let address = cx.head_end_address();
        if let Some(address) = address.filter(|_| !cx.passing.head_end.is_in_doubt) {
            return Ok(address.clone());
        }
        let caller = addressee_of(message, cx).and_then(|it| self.caller_for(&it, cx));
        caller
            .and_then(|id| self.lend_line(id, cx.now))
            .ok_or_else(|| {
                let cause = match address {
                    Some(_) => "the head-end cannot be reached",
                    None => "the hub has no head_end in its amphikey.toml",
                };
                if address.is_none() {
                    cx.note_unreachable(cause);
                }
                Fault::of(Reason::Unreachable, cause)
            })
    }

    /// The oldest connection of the addressee, on a listener that may read this meter.
    fn caller_for(&self, to: &Addressee, cx: &Context<'_>) -> Option<ConnectionId> {
        let is_needed = cx.head_end_address().is_none() || cx.passing.head_end.problem().is_some();
        let device = cx
            .directory
            .device_of_meter(&to.meter)
            .filter(|_| is_needed)?;
        let range = (to.title.clone(), 0)..=(to.title.clone(), ConnectionId::MAX);
        let mut ids = self
            .callers
            .by_title
            .range(range)
            .take(MAX_CANDIDATES)
            .map(|it| it.1);
        ids.find(|id| {
            let connection = self.connections.all.get(id).filter(|it| it.is_reading);
            connection.is_some_and(|connection| {
                let read = Subject {
                    device: Some(&device.name),
                    meter: Some(&to.meter),
                    calling: Some(&to.title),
                    key_id: None,
                    hides_key: false,
                    direction: Direction::ToMeter,
                    listener: connection.listener.as_str(),
                    classes: &[Class::Telemetry],
                    tables: &[],
                };
                cx.directory
                    .policy
                    .decide(&read, RuleKeys::All)
                    .mode
                    .is_some()
            })
        })
    }

    /// Makes a head-end's connection a line. Returns the address under which lanes find it.
    fn lend_line(&mut self, id: ConnectionId, now: Instant) -> Option<Endpoint> {
        if !self.destinations.by_line.contains_key(&id) {
            let Origin::Tcp { from, .. } = self.connections.all.get(&id)?.origin else {
                return None;
            };
            let to = (self.destinations).activate(&Endpoint::new(Scheme::Tcp, from), true, now);
            self.destinations.by_line.insert(id, to);
            let destination = self.destinations.get_mut(to)?;
            destination.dial_after = Some(now + NEVER);
            destination.lines.push(Line {
                is_inbound: true,
                is_open: true,
                ..Line::new(id, now)
            });
        }
        let destination = self
            .destinations
            .get_mut(*self.destinations.by_line.get(&id)?)?;
        destination.habits.prefers_inbound = true;
        Some(destination.address.clone())
    }

    /// Answers a kept message that was not queued: with a confirmation, a pause or a refusal.
    pub fn refuse_kept(
        &mut self,
        arrival: &Arrival<'_>,
        message: Option<&Inspected<'_>>,
        mut fault: Fault,
        cx: &mut Context<'_>,
    ) {
        let exchange @ Exchange { peer, ticket, .. } = arrival.exchange;
        let device = cx.directory.device_of_peer(&peer);
        let Some(device) = device.filter(|_| !cx.passing.is_paused(&peer)) else {
            return;
        };
        let meter = message.and_then(|it| it.meter(Direction::FromMeter));
        let meter = meter.map(|title| cx.directory.absolute(title));
        let line = format_args!(
            "did not pass on a message from device {:?}, with {fault}",
            device.name
        );
        cx.refuse_from(&peer, fault.reason, meter.as_ref(), line);

        if fault.reason == Reason::Duplicate && fault.code == ResponseCode::NETR {
            cx.note_unconfirmed(exchange);
            if message.is_some_and(|it| it.response_control() == ResponseControl::Always) {
                cx.report_failure(exchange, &fault);
            }
            return;
        }
        // The gateway judges it again once it has the new assignment, unless it will not take that.
        let policy = cx.wan.policy_version(&peer);
        if policy != Some(arrival.policy)
            && matches!(fault.code, ResponseCode::ISC | ResponseCode::UAT)
            && !(policy.is_some() && cx.passing.strike(cx.now, &device.name, hash_of(ticket)))
        {
            fault = Fault::busy("the policy is changing");
        }
        let addressee = message.and_then(|it| addressee_of(it, cx));
        cx.fail_kept(
            exchange,
            &fault,
            Awaited {
                addressee,
                ..Awaited::default()
            },
        );
    }

    /// Has the lane wait if its first request is a kept message that the head-end cannot take yet.
    pub fn awaits_head_end(&mut self, id: LaneId, cx: &Context<'_>) -> bool {
        let first = self.lanes.get(id).and_then(|lane| lane.queue.front());
        let kept = first.filter(|it| cx.is_kept(it.exchange));
        let until = kept.and_then(|_| cx.passing.head_end.busy_until(cx.now));
        if until.is_some() {
            self.park(id, Some(Obstacle::Full(until)), cx.now);
        }
        until.is_some()
    }

    /// A kept message, or a segment of one, has been written to this line.
    pub fn note_kept_written(&self, request: &Queued, line: ConnectionId, cx: &mut Context<'_>) {
        let is_datagram = self.connections.is_datagram(line);
        if let Some(device) = cx.note_piece_written(request.exchange, is_datagram) {
            // A segment does not show whether its APDU wants an answer.
            let delivery = request.delivery.as_ref().filter(|_| !request.is_segment);
            let write = Write {
                at: cx.now,
                device,
                ticket: request.exchange.ticket,
                digest: hash_of(&request.apdu[..]),
                wants_answer: delivery.is_some_and(|it| it.expectation.wants_answer),
            };
            cx.passing.head_end.note_write(line, is_datagram, write);
        }
    }

    /// A connection ends, as `how` says or else by our own orderly close.
    pub fn end_kept_line(&mut self, id: ConnectionId, how: Option<Break>, cx: &mut Context<'_>) {
        let is_dialled = self
            .connections
            .all
            .get(&id)
            .is_some_and(|it| it.origin.is_dialled());
        match how {
            Some(how) => cx.note_break(id, how, is_dialled),
            None => cx.passing.head_end.forget(id),
        }
        let Some(title) = self.callers.by_id.remove(&id) else {
            return;
        };
        self.callers.by_title.remove(&(title, id));
        // No other line will come for a destination that was made for this one.
        let lent = self.destinations.of_line(id);
        let lent = lent.filter(|it| Some(&it.address) != cx.head_end_address());
        let fault = Fault::of(
            Reason::ConnectionLost,
            "the head-end has closed its connection",
        );
        for lane in lent.map(|it| it.lanes.clone()).unwrap_or_default() {
            self.fail_queued(lane, |_| true, Some(&fault), cx);
        }
    }

    /// Drops the queued messages that a pause has overtaken, and wakes those whose turn it is.
    pub fn follow_turns(&mut self, cx: &mut Context<'_>) {
        while let Some((lane, ticket)) = cx.passing.dropped.pop() {
            self.fail_queued(lane, |it| it.exchange.ticket == ticket, None, cx);
        }
        self.writes.wake(cx.passing.woken.drain(..));
    }

    pub fn tick_head_end(&mut self, cx: &mut Context<'_>) {
        let now = cx.now;
        while let Some((_, id)) = self
            .callers
            .young
            .pop_front_if(|it| now - it.0 >= LEAST_AGE)
        {
            if let Some(title) = self.callers.by_id.get(&id) {
                self.callers.by_title.insert((title.clone(), id));
                cx.passing.unpark(now);
            }
        }
        let to = cx
            .head_end_address()
            .and_then(|it| self.destinations.at(it));
        let destination = to
            .and_then(|to| self.destinations.get(to))
            .filter(|it| !it.is_udp());
        let lines = || destination.into_iter().flat_map(|it| it.dialled());
        let open_since = lines().filter(|it| it.is_open).map(|it| it.since).min();
        cx.watch_head_end(open_since, lines().next().is_some());
        cx.tick_passing(open_since.is_none() && lines().next().is_some());
        cx.resume_links(|addressee, cx| match addressee {
            _ if cx.head_end_address().is_some() && !cx.passing.head_end.is_in_doubt => true,
            Some(addressee) => self.caller_for(addressee, cx).is_some(),
            // Its next message will show whom it is for.
            None if cx.head_end_address().is_none() => true,
            None => cx.passing.head_end.problem().is_some() && !self.callers.by_title.is_empty(),
        });
    }
}

fn addressee_of(message: &Inspected<'_>, cx: &Context<'_>) -> Option<Addressee> {
    Some(Addressee {
        title: cx.directory.absolute(message.apdu.called_ap_title?),
        meter: cx.directory.absolute(message.meter(Direction::FromMeter)?),
    })
}
