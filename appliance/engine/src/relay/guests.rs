//! Where a request arrives from another hub. Each of that hub's flows is a *guest* flow here, whose
//! requests meet the same rules as any other, and go no further than this hub's own links.

use std::collections::BTreeMap;

use amphikey_c1222::Ticket;
use amphikey_model::name::Name;
use amphikey_model::policy::Inspected;
use c1222::ApTitle;

use super::connections::Origin;
use super::fault::Fault;
use super::ingress::Entry;
use super::lifetime::Closing;
use super::retries::Mark;
use super::{Context, Relay};
use crate::cluster::{Frame, Hold, LinkId, Request, Way};
use crate::expiry::PeerClock;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// Of all other hubs together.
const MAX_GUESTS: usize = 100_000;
/// A guest has no socket, and counts from here so that it shares no number with one.
const FIRST_ID: ConnectionId = 1 << 63;

#[derive(Debug)]
pub(super) struct Guest {
    pub link: LinkId,
    pub hub: Name,
    /// Its number at that hub.
    pub flow: u64,
    pub is_secret: bool,
    /// Whom that hub has it from, if it has said.
    pub origin: Option<String>,
}

/// What the other hub has said of one request.
#[derive(Debug, Clone, Copy)]
pub struct GuestRequest {
    /// Its ticket has the same number at both hubs.
    pub request: u32,
    pub turn: u32,
}

#[derive(Debug, Default)]
pub(super) struct Guests {
    ids: BTreeMap<(LinkId, u64), ConnectionId>,
    admitted: u64,
    callers: BTreeMap<LinkId, Caller>,
}

/// What another hub's stamps have told.
#[derive(Debug, Default)]
struct Caller {
    clock: PeerClock,
    /// When its next request reached it, on our clock, and from whom.
    next: Option<(Uptime, String)>,
}

impl Guests {
    pub fn remove(&mut self, guest: &Guest) {
        self.ids.remove(&(guest.link, guest.flow));
    }
}

impl Relay {
    /// A stamp with no origin is of no request, and only shows the other hub's clock.
    pub fn handle_guest_stamp(
        &mut self,
        link: LinkId,
        reading: Uptime,
        origin: &str,
        cx: &Context<'_>,
    ) {
        let caller = self.guests.callers.entry(link).or_default();
        caller.next = match origin {
            "" => {
                caller.clock.observe(cx.time.uptime, reading, None);
                None
            }
            _ => Some((caller.clock.latest(cx.time.uptime, reading), origin.into())),
        };
    }

    pub fn handle_guest_request(
        &mut self,
        link: LinkId,
        request: Request<'_>,
        cx: &mut Context<'_>,
    ) {
        let caller = self.guests.callers.get_mut(&link);
        let (received, origin) = caller.and_then(|caller| caller.next.take()).unzip();
        let admitted = Inspected::new(request.apdu, cx.config.limits.apdu_len())
            .map_err(|error| Fault::malformed(&error))
            .and_then(|message| Ok((self.admit_guest(link, &request, cx)?, message)));
        match admitted {
            Ok((flow, message)) => {
                if let Some(origin) = origin {
                    self.connections.set_guest_origin(flow, origin);
                }
                let here = cx.stalls.arrival();
                let entry = Entry {
                    flow,
                    arrived: cx.now,
                    received: received.map_or(here, |there| there.min(here)),
                    guest: Some(GuestRequest {
                        request: request.ticket.request,
                        turn: request.turn,
                    }),
                    mark: Mark::default(),
                };
                self.connections.touch(flow, cx.now);
                self.forward_request(entry, &message, cx);
            }
            Err(fault) => cx.tell_hub(link, &failure(request.ticket, &fault)),
        }
    }

    fn admit_guest(
        &mut self,
        link: LinkId,
        request: &Request<'_>,
        cx: &Context<'_>,
    ) -> Result<ConnectionId, Fault> {
        let (guests, flow) = (&mut self.guests, request.ticket.flow);
        if let Some(id) = guests.ids.get(&(link, flow)) {
            return Ok(*id);
        }
        if guests.ids.len() >= MAX_GUESTS {
            return Err(Fault::busy(format!(
                "{MAX_GUESTS} flows of other hubs are open"
            )));
        }
        let id = FIRST_ID + guests.admitted;
        guests.admitted += 1;
        guests.ids.insert((link, flow), id);
        let origin = Origin::Guest(Guest {
            link,
            hub: cx.hub_name(link),
            flow,
            is_secret: request.is_secret,
            origin: None,
        });
        self.connections
            .insert(cx.now, id, origin, request.listener.clone());
        Ok(id)
    }

    /// Hands a request back if this hub does not hold its device, and returns whether it did. The
    /// rest of its turn follows it even if the device is back by then, which keeps their order.
    pub(super) fn turn_away(
        &mut self,
        (flow, guest): (ConnectionId, GuestRequest),
        message: &Inspected<'_>,
        (meter, device): (&ApTitle, &Name),
        cx: &mut Context<'_>,
    ) -> bool {
        let is_held =
            (cx.cluster.as_ref()).is_some_and(|cluster| cluster.hold(device) != Hold::None);
        let pin = self.pins.get(flow, meter);
        if is_held && !pin.is_some_and(|pin| pin.is_broken && pin.turn == guest.turn) {
            return false;
        }
        self.pins
            .break_turn(cx.now, flow, meter, Way::Here, guest.turn);
        let (request, apdu) = (guest.request, message.bytes);
        self.tell_guest(
            Ticket { flow, request },
            |ticket| Frame::Returned { ticket, apdu },
            cx,
        )
    }

    /// If the ticket is a guest's, sends its hub a frame about it, and returns true.
    pub(super) fn tell_guest<'a>(
        &self,
        ticket: Ticket,
        frame: impl FnOnce(Ticket) -> Frame<'a>,
        cx: &mut Context<'_>,
    ) -> bool {
        if ticket.flow < FIRST_ID {
            return false;
        }
        if let Some(&Guest { link, flow, .. }) = self.connections.guest(ticket.flow) {
            cx.tell_hub(link, &frame(Ticket { flow, ..ticket }));
        }
        true
    }

    pub fn handle_guest_closed(&mut self, link: LinkId, flow: u64, cx: &mut Context<'_>) {
        match self.guests.ids.get(&(link, flow)).copied() {
            // A request that wants no answer may still be waiting for its session.
            Some(id) if self.waiting.has_flow(id) => self.connections.end_input(id),
            Some(id) => self.close(id, Closing::Finish, cx),
            None => {}
        }
    }

    pub(super) fn close_guests(&mut self, link: LinkId, cx: &mut Context<'_>) {
        self.guests.callers.remove(&link);
        let guests = self
            .guests
            .ids
            .extract_if((link, 0)..=(link, u64::MAX), |_, _| true);
        for id in guests.map(|(_, id)| id).collect::<Vec<_>>() {
            self.close(id, Closing::Abort, cx);
        }
    }
}

pub(super) fn failure(ticket: Ticket, fault: &Fault) -> Frame<'static> {
    Frame::Failure {
        ticket,
        code: fault.code,
        setback: fault.to_setback(),
    }
}
