//! Carries plain APDUs between LAN connections and links. Hub and field gateway run the same code.
//!
//! A request enters at one node ([`ingress`]), where its connection is a *flow*. It leaves at the
//! other ([`egress`]) through a *lane*: a queue for that flow and that meter alone. All lanes to one
//! address share the *lines* of its [`destination`](lines::destination), so [`placing`](lines::placing) holds back a request whose answer
//! [`matching`](lines::matching) could not tell from another flow's.
//!
//! In a cluster it may first go from the hub where it enters ([`forward_to_hub`]) to the one that holds
//! its device ([`forwarded_flows`]).

mod answers;
mod assembly;
mod brakes;
mod broadcast;
mod classify;
mod connections;
mod context;
mod draining;
mod egress;
mod fault;
mod forward_to_hub;
mod forwarded_flows;
mod ingress;
mod lan;
mod lanes;
mod last_hop;
mod lines;
mod observe;
mod outbox;
mod pacing;
mod pending;
mod pins;
mod queue;
mod recent;
mod registration;
mod resolve;
mod retries;
mod segments;
mod sightings;
mod stamping;
mod subtrees;
mod waiting;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Arguments;
use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_c1222::DownReason;
use amphikey_model::evidence::SegmentScanner;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::status::{Outgoing, Reason};
use c1222::{ApTitle, Payload};

pub use self::answers::Answer;
use self::assembly::{Assemblies, Owner};
use self::brakes::Brakes;
pub use self::brakes::{BrakeTask, MAX_CLAIMS};
use self::broadcast::gateway::Fanouts;
use self::broadcast::handouts::Handouts;
use self::broadcast::hub::Broadcasts;
use self::connections::Connections;
pub use self::context::{Context, Exchange, Provable};
pub use self::egress::Arrival;
use self::fault::Fault;
pub use self::forward_to_hub::SESSION_GRACE;
use self::forwarded_flows::ForwardedFlows;
use self::lanes::{Lane, LaneId, Lanes};
use self::lines::destination::Destinations;
use self::outbox::admission::Callers;
pub use self::outbox::confirmation::PassingState;
use self::outbox::sender::Sender;
use self::pacing::Pacing;
use self::pending::PendingRequests;
use self::pins::Pins;
use self::queue::Writes;
use self::registration::addresses::LearnedAddresses;
use self::registration::adoption::Adoptions;
use self::registration::tracking::OpenRegistrations;
use self::sightings::SightingLog;
use self::subtrees::LoopGuard;
use self::waiting::WaitingRequests;
use crate::expiry::CommandOrder;
use crate::sockets::ConnectionId;
use crate::time::Uptime;

#[derive(Debug, Default)]
pub struct Relay {
    connections: Connections,
    waiting: WaitingRequests,
    pacing: Pacing,
    /// When a request last came, and how many more have in that instant.
    last_arrival: Cell<(Uptime, u64)>,
    pending: PendingRequests,
    sender: Sender,
    /// The connections on which a meter waits for the answer to a kept message.
    awaiting: BTreeSet<ConnectionId>,
    callers: Callers,
    lanes: Lanes,
    destinations: Destinations,
    /// Numbers arrivals in lanes, and writes to lines.
    serial: u64,
    /// The lanes in which requests may wait, and those that are to be looked at again at some time.
    queueing: BTreeSet<LaneId>,
    wakeups: BTreeSet<(Instant, LaneId)>,
    /// When idle lanes were last looked for.
    swept: Option<Instant>,
    writes: Writes,
    order: CommandOrder,
    assemblies: Assemblies,
    segments: SegmentScanner,
    pub meters: SightingLog,
    registrations: OpenRegistrations,
    addresses: LearnedAddresses,
    adoptions: Adoptions,
    loops: LoopGuard,
    pins: Pins,
    pub brakes: Brakes,
    forwarded: ForwardedFlows,
    /// Broadcasts: on a hub, and on a field gateway with their copies for each address.
    pub broadcasts: Broadcasts,
    fanouts: Fanouts,
    handouts: Handouts,
    /// Links whose waiting requests will change hubs, once earlier requests are answered.
    stalled: BTreeSet<Fingerprint>,
    /// Since when a drain has closed the ports for head-ends.
    ports_closed: Option<Instant>,
    is_stopping: bool,
}

impl Relay {
    /// Either side may send anything on any connection, so the APDU itself says what it is.
    fn handle_apdu(&mut self, id: ConnectionId, bytes: &[u8], cx: &mut Context<'_>) {
        let message = match Inspected::new(bytes, cx.config.limits.apdu_len()) {
            Ok(message) => message,
            Err(error) => return self.reject_garbage(id, &error, cx),
        };
        if cx.entering == Direction::ToMeter {
            self.adoptions.note_answer(&message, cx);
        }
        if let Some(line) = self.destinations.line_mut(id) {
            (line.heard_at, line.noise_at) = (Some(cx.now), None);
        }
        let is_gateway = cx.entering == Direction::FromMeter;
        if is_gateway && self.connections.is_probe(id) {
            self.probe_meter(id, &message, cx);
        } else if let Payload::Segment(segment) = message.apdu.payload {
            self.handle_segment(id, &message, segment, cx);
        } else if !self.take_as_answer(id, &message, &[bytes], cx)
            && !self.answer_resolve(id, &message, cx)
        {
            match cx.entering {
                Direction::FromMeter => self.keep_message(id, &message, &[bytes], cx),
                Direction::ToMeter => {
                    self.pace_request(self.intake_of(id, None, Some(bytes), cx), &message, cx)
                }
            }
        }
    }

    /// Logs and counts a refusal of what came on a LAN connection.
    fn log_refusal(
        &self,
        (flow, reason): (ConnectionId, Reason),
        meter: Option<&ApTitle>,
        line: Arguments<'_>,
        cx: &mut Context<'_>,
    ) {
        let origin = self.connections.address_of(flow);
        match self.connections.forwarded(flow) {
            // The hub where it entered is told, and reports it.
            Some(_) => cx.count_refusal(reason.origin(&origin), meter, line),
            None => cx.refuse(reason.origin(&origin), meter, line),
        }
    }

    /// Fails the link's requests. Only kept messages are resent, so a command runs at most once.
    pub fn handle_link_down(&mut self, peer: &Fingerprint, why: DownReason, cx: &mut Context<'_>) {
        self.forget_uplink(peer, cx);
        cx.forget_downlink(peer);
        let cause = format!("the link went down ({why}), so delivery is unknown");
        let fault = Fault::of(Reason::LinkLost, cause);
        for ticket in self.pending.of_peer(peer) {
            self.fail_pending(ticket, &fault, cx);
        }
        self.end_lanes_of(peer, cx);
        self.end_fanouts_of(peer, cx);
        for ticket in self.parts_on(peer) {
            self.abandon_part(ticket, &fault, cx);
        }
        self.assemblies.end(Owner::Link(*peer));
        self.settle_abandoned(cx);
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) {
        self.expire_requests(cx);
        self.tick_pacing(cx);
        self.assemblies.expire(cx.now);
        self.registrations.expire(cx.now);
        self.addresses.tick(cx);
        self.settle_abandoned(cx);
        self.advance_all(cx.now);
        self.tend_destinations(cx);
        self.expire_connections(cx);
        self.expire_broadcasts(false, cx);
        self.tick_fanouts(cx);
        self.tick_forwarding(cx);
        self.tick_brakes(cx);
        match cx.entering {
            Direction::FromMeter => self.tick_outbox(cx),
            Direction::ToMeter => self.tick_head_end(cx),
        }
    }

    /// Does what the last input has made possible for meters' own messages.
    pub fn move_kept_messages(&mut self, cx: &mut Context<'_>) {
        match cx.entering {
            Direction::FromMeter => self.send_outbox(cx),
            Direction::ToMeter => self.follow_turns(cx),
        }
    }

    /// Whether no link would take a kept message now.
    pub fn is_cut_off(&self) -> bool {
        self.sender.is_cut_off
    }

    /// From now on, new requests get `bsy`.
    pub fn stop(&mut self, cx: &mut Context<'_>) {
        self.is_stopping = true;
        self.tick_brakes(cx);
        self.retry_all(cx);
    }

    pub fn outgoing(&self) -> Outgoing {
        self.destinations.status()
    }

    pub fn open_requests(&self) -> usize {
        self.pending.len()
    }

    /// Whether no request is open on this link, in either direction.
    pub fn is_link_idle(&self, peer: &Fingerprint) -> bool {
        let lanes = self.lanes.of_peer(peer);
        let mut lanes = lanes.iter().filter_map(|id| self.lanes.get(*id));
        !self.sender.awaits(Some(peer))
            && self.pending.of_peer(peer).is_empty()
            && lanes.all(Lane::is_idle)
            && self.parts_on(peer).is_empty()
            && self.fanouts.are_settled(Some(peer))
    }

    pub fn is_drained(&self) -> bool {
        !self.sender.awaits(None)
            && self.pending.len() == 0
            && self.lanes.are_idle()
            && self.broadcasts.are_settled()
            && self.fanouts.are_settled(None)
    }
}
