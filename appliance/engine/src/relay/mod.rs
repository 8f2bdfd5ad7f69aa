//! Carries plain APDUs between LAN connections and links. Hub and field gateway run the same code.
//!
//! A request enters at one node ([`ingress`]), where its connection is a *flow*. It leaves at the
//! other ([`egress`]) through a *lane*: a connection for that flow and that meter alone, so that
//! whatever comes back on it is that flow's answer.
//!
//! In a cluster it may first go from the hub where it enters ([`passing`]) to the one that holds
//! its device ([`guests`]).

mod assembly;
mod connections;
mod draining;
mod egress;
mod fault;
mod guests;
mod ingress;
mod judge;
mod lanes;
mod lifetime;
mod lookout;
mod passing;
mod pending;
mod pins;
mod probe;
mod queue;
mod resolve;
mod retries;
mod segments;
mod stamping;
mod waiting;

use std::collections::BTreeSet;
use std::time::Instant;

use amphikey::evidence::{Outcome, Salt};
use amphikey::{Fingerprint, Mode, SessionHint};
use amphikey_c1222::{DownReason, Envelope, SendError};
use amphikey_model::config::{Config, Role};
use amphikey_model::evidence::SegmentScanner;
use amphikey_model::policy::{Content, Direction, Inspected, Signing};
use amphikey_model::reason::{Reason, Refused};
use c1222::{ApTitle, Payload, ResponseCode};

use self::assembly::{Assemblies, Owner};
use self::connections::Connections;
use self::fault::Fault;
use self::guests::Guests;
use self::lanes::{Lane, Lanes};
use self::lookout::Lookout;
pub use self::passing::SESSION_GRACE;
use self::pending::PendingRequests;
use self::pins::Pins;
use self::queue::Writes;
use self::stamping::AnswerProof;
use self::waiting::WaitingRoom;
use super::cluster::Cluster;
use super::directory::Directory;
use super::expiry::{CommandOrder, StallDetector};
use super::receipts::{Booking, Need, Obstacle, Receipts, Terms};
use super::stats::Stats;
use super::time::Now;
use super::wan::Wan;
use crate::ports::Ports;
use crate::sockets::{ConnectionId, Sockets};

/// With this much queued on a link, new requests get `bsy`, which leaves room for answers.
const REQUEST_BACKLOG: usize = 1 << 20;
/// With this much, answers are dropped too, which leaves room to say so.
const ANSWER_BACKLOG: usize = 6 << 20;

/// What the relay borrows from the engine for one step.
pub struct Context<'a> {
    pub now: Instant,
    pub time: Now,
    pub stalls: &'a StallDetector,
    pub wan: &'a mut dyn Wan,
    pub receipts: &'a mut Receipts,
    pub sockets: &'a mut Sockets,
    pub ports: &'a Ports,
    pub directory: &'a Directory,
    pub stats: &'a mut Stats,
    pub config: &'a Config,
    pub cluster: Option<&'a mut Cluster>,
}

/// What wraps a request or an answer that is to be proved.
pub struct Provable<'a> {
    pub session: SessionHint,
    pub counter: u64,
    pub salt: Salt,
    pub inner: &'a [u8],
}

#[derive(Debug)]
pub struct Relay {
    /// The direction of what enters here. On a hub that is towards meters.
    entering: Direction,
    connections: Connections,
    waiting: WaitingRoom,
    pending: PendingRequests,
    lanes: Lanes,
    /// The lanes in which requests may wait, and the bytes of those.
    queueing: BTreeSet<ConnectionId>,
    queued_bytes: usize,
    writes: Writes,
    order: CommandOrder,
    assemblies: Assemblies,
    segments: SegmentScanner,
    lookout: Lookout,
    pins: Pins,
    guests: Guests,
    /// Links whose waiting requests are to change hubs, once those before them are answered.
    stalled: BTreeSet<Fingerprint>,
    /// Since when a drain has closed the ports for head-ends.
    ports_closed: Option<Instant>,
    is_stopping: bool,
}

impl Relay {
    pub fn new(role: &Role) -> Self {
        Self {
            entering: match role {
                Role::Hub(_) => Direction::ToMeter,
                Role::Field(_) => Direction::FromMeter,
            },
            connections: Connections::default(),
            waiting: WaitingRoom::default(),
            pending: PendingRequests::default(),
            lanes: Lanes::default(),
            queueing: BTreeSet::new(),
            queued_bytes: 0,
            writes: Writes::default(),
            order: CommandOrder::default(),
            assemblies: Assemblies::default(),
            segments: SegmentScanner::default(),
            lookout: Lookout::default(),
            pins: Pins::default(),
            guests: Guests::default(),
            stalled: BTreeSet::new(),
            ports_closed: None,
            is_stopping: false,
        }
    }

    /// Either side may send anything on any connection, so the APDU itself says what it is.
    fn handle_apdu(&mut self, id: ConnectionId, bytes: &[u8], cx: &mut Context<'_>) {
        let message = match Inspected::new(bytes, cx.config.limits.apdu_len()) {
            Ok(message) => message,
            Err(error) => return self.reject_garbage(id, &error, cx),
        };
        if let Payload::Segment(segment) = message.apdu.payload {
            self.handle_segment(id, &message, segment, cx);
        } else if !self.take_as_answer(id, &message, &[bytes], cx)
            && !self.answer_resolve(id, &message, cx)
        {
            self.forward_request(self.entry_of(id, None, Some(bytes), cx), &message, cx);
        }
    }

    /// Returns whether it is one. `pieces` is the APDU as it came: itself, or its segments.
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
            // Never answered: two nodes would trade errors for ever.
            let from = self.connections.describe(id);
            cx.refuse(
                Reason::Stray.origin(&self.connections.address_of(id)),
                None,
                format_args!("dropped an answer from {from}: no request is waiting for it"),
            );
        } else {
            return false;
        }
        true
    }

    /// Fails if a Provable has no place in the books.
    pub fn handle_envelope(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: Envelope<'_>,
        provable: Option<Provable<'_>>,
        cx: &mut Context<'_>,
    ) -> anyhow::Result<()> {
        let arrival = |ticket, policy, listener, stamp| egress::Arrival {
            peer: *peer,
            mode,
            ticket,
            policy,
            listener,
            stamp,
        };
        let (arrival, apdu) = match envelope {
            Envelope::Request {
                ticket,
                policy,
                listener,
                apdu,
            } => (arrival(ticket, policy, listener, None), apdu),
            Envelope::Stamped {
                ticket,
                policy,
                listener,
                stamp,
                apdu,
            } => (arrival(ticket, policy, listener, Some(stamp)), apdu),
            Envelope::Answer { ticket, last, apdu } => {
                let proof = self.pending.get(ticket).filter(|open| open.peer == *peer);
                let proof = proof.map_or(AnswerProof::NONE, |open| open.answer);
                let terms = cx.terms(
                    proof.signing.unwrap_or(Signing::WithinASecond),
                    proof.is_kept,
                );
                let booking = provable
                    .map(|it| cx.book(peer, &it, &envelope, terms))
                    .transpose()?;
                self.deliver_answer(peer, mode, (ticket, last, apdu), booking, cx);
                return Ok(());
            }
            other => {
                self.handle_notice(peer, mode, other, cx);
                return Ok(());
            }
        };
        self.deliver_request(&arrival, apdu, cx, |cx, terms| {
            provable
                .map(|it| cx.book(peer, &it, &envelope, terms))
                .transpose()
        })
    }

    /// Takes an envelope that holds no APDU.
    fn handle_notice(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: Envelope<'_>,
        cx: &mut Context<'_>,
    ) {
        match envelope {
            Envelope::Delivered { ticket } => self.handle_delivered(peer, mode, ticket, cx),
            Envelope::Failure {
                ticket,
                code,
                cause,
            } => {
                if mode == Mode::Authenticated {
                    cx.receipts.excuse(peer, ticket);
                }
                self.deliver_failure(peer, mode, ticket, code, cause, cx);
            }
            Envelope::Sighting { ap_title, from } => {
                if let Ok(meter) = ap_title.parse() {
                    self.note_reported(peer, meter, from, cx);
                }
            }
            Envelope::FlowClosed { flow } => {
                for id in self.lanes.of_flow(peer, flow) {
                    self.retire_lane(id, cx);
                }
            }
            _ => {}
        }
    }

    /// Nothing is sent again on the next link: a command reaches its meter at most once.
    pub fn handle_link_down(
        &mut self,
        peer: &Fingerprint,
        reason: DownReason,
        cx: &mut Context<'_>,
    ) {
        let fault = Fault::new(
            ResponseCode::NETR,
            format!("the link went down ({reason}), so delivery is unknown"),
        )
        .because(Reason::LinkLost);
        for ticket in self.pending.of_peer(peer) {
            self.fail_pending(ticket, &fault, cx);
        }
        for id in self.lanes.of_peer(peer) {
            self.fail_queued(id, |_| true, None, cx);
            self.lanes.remove(id);
            self.close(id, lifetime::Closing::Abort, cx);
        }
        self.assemblies.end(Owner::Link(*peer));
        self.settle_abandoned(cx);
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) {
        self.expire_requests(cx);
        self.assemblies.expire(cx.now);
        self.settle_abandoned(cx);
        self.advance_all();
        self.expire_deliveries(cx);
        self.expire_connections(cx);
        self.tick_passing(cx);
    }

    /// From now on, new requests get `bsy`.
    pub fn stop(&mut self, cx: &mut Context<'_>) {
        self.is_stopping = true;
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
        self.pending.len() == 0 && self.lanes.iter().all(|(_, lane)| lane.is_idle())
    }
}

impl Context<'_> {
    fn refuse(
        &mut self,
        refused: Refused<'_>,
        meter: Option<&ApTitle>,
        line: std::fmt::Arguments<'_>,
    ) {
        let device = meter.and_then(|meter| self.directory.device_of_meter(meter));
        let refused = refused
            .meter(meter)
            .device(device.map(|device| &device.name));
        self.stats.refuse(self.now, refused, line);
    }

    /// Refuses what came over a link.
    fn refuse_from(
        &mut self,
        peer: &Fingerprint,
        reason: Reason,
        meter: Option<&ApTitle>,
        line: std::fmt::Arguments<'_>,
    ) {
        let origin = self.wan.address_of(peer);
        let device = self
            .directory
            .device_of_peer(peer)
            .map(|device| &device.name);
        let refused = reason.origin(&origin).meter(meter).device(device);
        self.stats.refuse(self.now, refused, line);
    }

    fn terms(&self, signing: Signing, keeps_content: bool) -> Terms {
        Terms {
            signing,
            keeps_content,
            time: self.time.unix_seconds(),
        }
    }

    fn book(
        &mut self,
        peer: &Fingerprint,
        provable: &Provable<'_>,
        envelope: &Envelope<'_>,
        terms: Terms,
    ) -> anyhow::Result<(Booking, Signing)> {
        let content = amphikey_model::evidence::Content {
            salt: provable.salt,
            envelope: (envelope.without_secrets()).unwrap_or_else(|| provable.inner.to_vec()),
            opening: None,
        };
        let number = (provable.session, provable.counter);
        let booking = self
            .receipts
            .receive(self.now, peer, number, content, terms)?;
        Ok((booking, terms.signing))
    }

    fn dispose(
        &mut self,
        peer: &Fingerprint,
        booking: Option<(Booking, Signing)>,
        outcome: Outcome,
    ) {
        if let Some((booking, signing)) = booking {
            let terms = self.terms(signing, false);
            self.receipts
                .dispose(self.now, peer, booking, outcome, terms);
        }
    }

    /// Sends an inner APDU, unless too much is queued on the link. With `terms` it is proved.
    fn carry(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
        terms: Option<Terms>,
    ) -> Result<(), SendError> {
        let room = match envelope {
            Envelope::Answer { .. } => ANSWER_BACKLOG,
            _ => REQUEST_BACKLOG,
        };
        if self.wan.backlog(peer, self.sockets) > room {
            return Err(SendError::Congested);
        }
        let (now, wan) = (self.now, &mut *self.wan);
        let mut transmit = |envelope: &Envelope<'_>| wan.send(now, peer, mode, envelope);
        match terms {
            Some(terms) => self.receipts.send(now, peer, envelope, terms, transmit)?,
            None => transmit(envelope)?,
        }
        if let Envelope::Request { apdu, .. }
        | Envelope::Stamped { apdu, .. }
        | Envelope::Answer { apdu, .. } = envelope
        {
            self.stats.count_message(*peer, mode, apdu.len());
        }
        Ok(())
    }

    /// A request of which no evidence could be kept is neither sent nor delivered. Returns whether
    /// one could be sent at once.
    fn check_evidence(&self, peer: &Fingerprint, mode: Mode, need: Need) -> Result<bool, Fault> {
        if mode == Mode::Deniable {
            return Ok(true);
        }
        match self.receipts.obstacle(peer, need) {
            Some(Obstacle::NoRoom) => Err(Fault::new(
                ResponseCode::ONP,
                "there is no room for its evidence",
            )),
            Some(Obstacle::StoreBroken) => Err(Fault::new(
                ResponseCode::ONP,
                "its evidence cannot be stored",
            )),
            Some(Obstacle::StoreBehind) => Err(Fault::busy("too much evidence waits for the disk")),
            Some(Obstacle::NoBook) => Ok(false),
            None => Ok(true),
        }
    }

    /// The far end of a link, for the log.
    pub fn describe_peer(&self, peer: &Fingerprint) -> String {
        match (&self.config.role, self.directory.device_of_peer(peer)) {
            (Role::Field(_), _) => "the hub".into(),
            (Role::Hub(_), Some(device)) => format!("device {:?}", device.name),
            (Role::Hub(_), None) => format!("device {peer}"),
        }
    }
}
