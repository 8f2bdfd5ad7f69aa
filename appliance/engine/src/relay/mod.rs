//! Carries plain APDUs between LAN connections and links. Hub and field gateway run the same code.
//!
//! A request enters at one node ([`ingress`]), where its connection is a *flow*. It leaves at the
//! other ([`egress`]) through a *lane*: a connection for that flow and that meter alone, so that
//! whatever comes back on it is that flow's answer.
//!
//! In a cluster it may first go from the hub where it enters ([`forward_to_hub`]) to the one that holds
//! its device ([`forwarded_flows`]).

mod addresses;
mod adoption;
mod answers;
mod assembly;
mod brakes;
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
mod observe;
mod pending;
mod pins;
mod sightings;

mod queue;
mod recent;
mod registrations;
mod resolve;
mod retries;
mod segments;
mod stamping;
mod subtrees;
mod waiting;

use std::collections::BTreeSet;
use std::fmt::Arguments;
use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_c1222::DownReason;
use amphikey_model::evidence::SegmentScanner;
use amphikey_model::policy::{Content, Inspected};
use amphikey_model::status::Reason;
use c1222::{ApTitle, Payload};

use self::addresses::LearnedAddresses;
use self::adoption::Adoptions;
pub use self::answers::Answer;
use self::assembly::{Assemblies, Owner};
use self::brakes::Brakes;
pub use self::brakes::{BrakeTask, MAX_CLAIMS};
use self::connections::Connections;
pub use self::context::{Context, Exchange, Provable};
pub use self::egress::Arrival;
use self::fault::Fault;
pub use self::forward_to_hub::SESSION_GRACE;
use self::forwarded_flows::ForwardedFlows;
use self::lanes::{Lane, Lanes};
use self::pending::PendingRequests;
use self::pins::Pins;
use self::queue::Writes;
use self::registrations::OpenRegistrations;
use self::sightings::SightingLog;
use self::subtrees::LoopGuard;
use self::waiting::WaitingRequests;
use crate::expiry::CommandOrder;
use crate::sockets::ConnectionId;

#[derive(Debug, Default)]
pub struct Relay {
    connections: Connections,
    waiting: WaitingRequests,
    pending: PendingRequests,
    lanes: Lanes,
    /// The lanes in which requests may wait, and the bytes of those.
    queueing: BTreeSet<ConnectionId>,
    queued_bytes: usize,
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
        self.note_registration(id, &message, cx);
        if let Payload::Segment(segment) = message.apdu.payload {
            self.handle_segment(id, &message, segment, cx);
        } else if !self.take_as_answer(id, &message, &[bytes], cx)
            && !self.answer_resolve(id, &message, cx)
        {
            self.forward_request(self.intake_of(id, None, Some(bytes), cx), &message, cx);
        }
    }

    /// Returns whether it is an answer. `pieces` is the APDU as it came: whole, or in segments.
    fn take_as_answer(
        &mut self,
        id: ConnectionId,
        message: &Inspected<'_>,
        pieces: &[&[u8]],
        cx: &mut Context<'_>,
    ) -> bool {
        if let Some(lane) = self.lane_answered_by(id, message, cx) {
            self.return_answer((lane, id), message, pieces, cx);
        } else if message.content == Content::Responses {
            // Send no error, or two nodes could exchange errors for ever.
            let from = self.connections.describe(id);
            let line = format_args!("dropped an answer from {from}: no request is waiting for it");
            self.log_refusal((id, Reason::Stray), None, line, cx);
        } else {
            return false;
        }
        true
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

    /// Fails the link's requests. None is resent on the next link, so a command runs at most once.
    pub fn handle_link_down(&mut self, peer: &Fingerprint, why: DownReason, cx: &mut Context<'_>) {
        let cause = format!("the link went down ({why}), so delivery is unknown");
        let fault = Fault::of(Reason::LinkLost, cause);
        for ticket in self.pending.of_peer(peer) {
            self.fail_pending(ticket, &fault, cx);
        }
        for id in self.lanes.of_peer(peer) {
            self.fail_queued(id, |_| true, None, cx);
            self.lanes.remove(id);
            self.close(id, lan::Closing::Abort, cx);
        }
        self.assemblies.end(Owner::Link(*peer));
        self.settle_abandoned(cx);
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) {
        self.expire_requests(cx);
        self.assemblies.expire(cx.now);
        self.registrations.expire(cx.now);
        self.addresses.tick(cx);
        self.settle_abandoned(cx);
        self.advance_all();
        self.expire_deliveries(cx);
        self.expire_connections(cx);
        self.tick_forwarding(cx);
        self.tick_brakes(cx);
    }

    /// From now on, new requests get `bsy`.
    pub fn stop(&mut self, cx: &mut Context<'_>) {
        self.is_stopping = true;
        self.tick_brakes(cx);
        self.retry_all(cx);
    }

    pub fn open_requests(&self) -> usize {
        self.pending.len()
    }

    /// Whether no request is open on this link, in either direction.
    pub fn is_link_idle(&self, peer: &Fingerprint) -> bool {
        let lanes = self.lanes.of_peer(peer);
        let mut lanes = lanes.iter().filter_map(|id| self.lanes.get(*id));
        self.pending.of_peer(peer).is_empty() && lanes.all(Lane::is_idle)
    }

    pub fn is_drained(&self) -> bool {
        self.pending.len() == 0 && self.lanes.are_idle()
    }
}
