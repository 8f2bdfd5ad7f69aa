//! Takes requests that another hub forwards. Each of its flows gets a flow here, whose requests
//! meet the usual rules and are never forwarded to a third hub.

use std::collections::BTreeMap;

use amphikey_c1222::Ticket;
use amphikey_model::name::Name;

use super::connections::Origin;
use super::fault::Fault;
use super::ingress::Routed;
use super::lan::Closing;
use super::{Context, Relay};
use crate::cluster::{Frame, LinkId, Presence, Request, Route};
use crate::expiry::PeerClock;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// The limit for all other hubs together.
const MAX_FLOWS: usize = 100_000;
/// These flows have no socket. Their ids start here, so that they never collide with one.
const FIRST_ID: ConnectionId = 1 << 63;

#[derive(Debug)]
pub struct Forwarded {
    pub link: LinkId,
    pub hub: Name,
    /// Its number at that hub.
    pub flow: u64,
    pub is_secret: bool,
    /// Its sender, as that hub has named it, or empty.
    pub origin: String,
}

/// What the other hub has said of one request.
#[derive(Debug, Clone, Copy)]
pub struct ForwardedRequest {
    /// Its ticket has the same number at both hubs.
    pub request: u32,
    pub turn: u32,
}

#[derive(Debug, Default)]
pub struct ForwardedFlows {
    ids: BTreeMap<(LinkId, u64), ConnectionId>,
    admitted: u64,
    callers: BTreeMap<LinkId, Caller>,
}

/// Another hub's clock, and its last stamp.
#[derive(Debug, Default)]
struct Caller {
    clock: PeerClock,
    /// When its next request reached it, on our clock, and from whom.
    next: Option<(Uptime, String)>,
    /// The stamp before that one, if the request has two.
    lives_from: Option<Uptime>,
}

impl ForwardedFlows {
    /// A stamp with no origin belongs to no request, and only shows the other hub's clock.
    pub fn note_stamp(&mut self, link: LinkId, reading: Uptime, origin: &str, cx: &Context<'_>) {
        let (now, arrived) = (cx.time.uptime, cx.stalls.arrival());
        let caller = self.callers.entry(link).or_default();
        caller.clock.observe(now, reading, None);
        let is_of_request = !origin.is_empty();
        caller.lives_from = caller.next.take().filter(|_| is_of_request).map(|it| it.0);
        caller.next = is_of_request.then(|| {
            (
                caller.clock.latest_up_to(now, arrived, reading),
                origin.into(),
            )
        });
    }

    /// When the frame that follows a stamp reached the other hub, and from whom.
    pub fn take_stamp(&mut self, link: LinkId) -> Option<(Uptime, String)> {
        self.callers.get_mut(&link)?.next.take()
    }

    pub fn remove(&mut self, forwarded: &Forwarded) {
        self.ids.remove(&(forwarded.link, forwarded.flow));
    }
}

impl Relay {
    pub fn handle_hub_request(&mut self, link: LinkId, request: Request<'_>, cx: &mut Context<'_>) {
        let caller = self.forwarded.callers.get_mut(&link);
        let lives_from = caller.and_then(|caller| caller.lives_from.take());
        let (received, origin) = self.forwarded.take_stamp(link).unzip();
        let admit = |message| Ok((self.admit_flow(link, &request, cx)?, message));
        let (flow, message) = match cx.inspect(request.apdu).and_then(admit) {
            Ok(admitted) => admitted,
            Err(fault) => return cx.tell_hub(link, &failure(request.ticket, &fault)),
        };
        if let Some(origin) = origin {
            self.connections.set_sender(flow, origin);
        }
        let mut intake = self.intake_of(flow, None, None, cx);
        intake.received = received.unwrap_or(intake.received);
        intake.lives_from = lives_from;
        intake.forwarded = Some(ForwardedRequest {
            request: request.ticket.request,
            turn: request.turn,
        });
        self.connections.touch(flow, cx.now);
        self.forward_request(intake, &message, cx);
    }

    fn admit_flow(
        &mut self,
        link: LinkId,
        request: &Request<'_>,
        cx: &Context<'_>,
    ) -> Result<ConnectionId, Fault> {
        let (forwarded, flow) = (&mut self.forwarded, request.ticket.flow);
        if let Some(id) = forwarded.ids.get(&(link, flow)) {
            return Ok(*id);
        }
        if forwarded.ids.len() >= MAX_FLOWS {
            let cause = format!("{MAX_FLOWS} flows of other hubs are open");
            return Err(Fault::busy(cause));
        }
        let id = FIRST_ID + forwarded.admitted;
        forwarded.admitted += 1;
        forwarded.ids.insert((link, flow), id);
        let origin = Origin::Forwarded(Forwarded {
            link,
            hub: cx.hub_name(link),
            flow,
            is_secret: request.is_secret,
            origin: String::new(),
        });
        self.connections
            .insert(cx.now, id, origin, request.listener.clone());
        Ok(id)
    }

    /// Hands a request back if this hub does not hold its device, and returns whether it did. Later
    /// requests of the same turn are handed back too, to keep their order.
    pub fn hand_back(
        &mut self,
        it: &Routed<'_>,
        forwarded: ForwardedRequest,
        cx: &mut Context<'_>,
    ) -> bool {
        let (flow, meter, device) = (it.intake.flow, &it.meter, &it.device.name);
        let is_held =
            (cx.cluster.as_ref()).is_some_and(|cluster| cluster.presence(device) != Presence::None);
        let pin = self.pins.get(flow, meter);
        if is_held && !pin.is_some_and(|pin| pin.is_broken && pin.turn == forwarded.turn) {
            return false;
        }
        self.pins
            .break_turn(cx.now, (flow, meter), (Route::Here, forwarded.turn));
        let (request, apdu) = (forwarded.request, it.message.bytes);
        let returned = |ticket| Frame::Returned { ticket, apdu };
        self.reply_to_hub(Ticket { flow, request }, returned, cx)
    }

    /// If the request came from another hub, sends that hub a frame about it and returns true.
    pub fn reply_to_hub<'a>(
        &self,
        ticket: Ticket,
        frame: impl FnOnce(Ticket) -> Frame<'a>,
        cx: &mut Context<'_>,
    ) -> bool {
        if ticket.flow < FIRST_ID {
            return false;
        }
        if let Some(&Forwarded { link, flow, .. }) = self.connections.forwarded(ticket.flow) {
            cx.tell_hub(link, &frame(Ticket { flow, ..ticket }));
        }
        true
    }

    pub fn handle_hub_flow_closed(&mut self, link: LinkId, flow: u64, cx: &mut Context<'_>) {
        match self.forwarded.ids.get(&(link, flow)).copied() {
            // A request that wants no answer may still be waiting for its session.
            Some(id) if self.waiting.has_flow(id) => self.connections.end_input(id),
            Some(id) => self.close(id, Closing::Finish, cx),
            None => {}
        }
    }

    pub fn close_forwarded(&mut self, link: LinkId, cx: &mut Context<'_>) {
        self.forwarded.callers.remove(&link);
        let of_link = (link, 0)..=(link, u64::MAX);
        let forwarded = self.forwarded.ids.extract_if(of_link, |_, _| true);
        for id in forwarded.map(|(_, id)| id).collect::<Vec<_>>() {
            self.close(id, Closing::Abort, cx);
        }
    }
}

pub fn failure(ticket: Ticket, fault: &Fault) -> Frame<'static> {
    Frame::Failure {
        ticket,
        code: fault.code,
        failure: fault.to_probe_failure(),
    }
}
