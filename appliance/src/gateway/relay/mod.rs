//! Carries plain APDUs between LAN connections and links. Hub and field gateway run the same code.
//!
//! A request enters at one node ([`ingress`]), where its connection is a *flow*. It leaves at the
//! other ([`egress`]) through a *lane*: a connection for that flow and that meter alone, so that
//! whatever comes back on it is that flow's answer.
//!
//! In a cluster it may first go from the hub where it enters ([`passing`]) to the one that holds
//! its device ([`guests`]).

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
mod resolve;
mod waiting;

use std::collections::HashSet;
use std::time::Instant;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{DownReason, Envelope, SendError};
use c1222::{ApTitle, ResponseCode};

use self::connections::Connections;
use self::fault::Fault;
use self::guests::Guests;
use self::ingress::Entry;
use self::lanes::Lanes;
use self::lookout::Lookout;
pub use self::passing::SESSION_GRACE;
use self::pending::PendingRequests;
use self::pins::Pins;
use self::waiting::WaitingRoom;
use super::cluster::Cluster;
use super::directory::Directory;
use super::io::{ConnectionId, Sockets};
use super::journal::Journal;
use super::listeners::Listeners;
use super::notary::{Notary, Obstacle};
use super::reason::{Reason, Refused};
use super::wan::Wan;
use crate::config::{Config, Role};
use crate::policy::{Content, Direction, Inspected, RuleKeys, Signing};

/// With this much queued on a link, new requests get `bsy`, which leaves room for answers.
const REQUEST_BACKLOG: usize = 1 << 20;
/// With this much, answers are dropped too, which leaves room to say so.
const ANSWER_BACKLOG: usize = 6 << 20;

/// What the relay borrows from the engine for one step.
pub struct Context<'a> {
    pub now: Instant,
    pub wan: &'a mut dyn Wan,
    pub notary: &'a mut Notary,
    pub sockets: &'a mut Sockets,
    pub listeners: &'a Listeners,
    pub directory: &'a Directory,
    pub journal: &'a mut Journal,
    pub config: &'a Config,
    pub cluster: Option<&'a mut Cluster>,
}

#[derive(Debug)]
pub struct Relay {
    /// The direction of what enters here. On a hub that is towards meters.
    entering: Direction,
    connections: Connections,
    waiting: WaitingRoom,
    pending: PendingRequests,
    lanes: Lanes,
    lookout: Lookout,
    pins: Pins,
    guests: Guests,
    /// Links whose waiting requests are to change hubs, once those before them are answered.
    stalled: HashSet<Fingerprint>,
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
            lookout: Lookout::default(),
            pins: Pins::default(),
            guests: Guests::default(),
            stalled: HashSet::new(),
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
        if let Some(lane) = self.lane_answered_by(id, &message, cx) {
            self.return_answer(lane, &message, cx);
        } else if message.content == Content::Responses {
            // Never answered: two nodes would trade errors for ever.
            let from = self.connections.describe(id);
            cx.refuse(
                Reason::Stray.origin(&self.connections.address_of(id)),
                None,
                format_args!("dropped an answer from {from}: no request is waiting for it"),
            );
        } else if !self.answer_resolve(id, &message, cx) {
            let entry = Entry {
                flow: id,
                arrived: cx.now,
                guest: None,
            };
            self.forward_request(entry, &message, cx);
        }
    }

    /// Whether a request must wait for its sender's receipt. That is for its receiver to say.
    pub fn needs_receipt(&self, listener: &str, apdu: &[u8], cx: &Context<'_>) -> bool {
        let message = Inspected::new(apdu, cx.config.limits.apdu_len()).ok();
        let verdict = message.and_then(|message| {
            judge::judge(
                &message,
                self.entering.reversed(),
                listener,
                cx.directory,
                RuleKeys::All,
            )
            .ok()
        });
        verdict.is_none_or(|verdict| verdict.signing == Signing::BeforeDelivery)
    }

    /// Returns whether it held an APDU, and that was accepted.
    pub fn handle_envelope(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: Envelope<'_>,
        cx: &mut Context<'_>,
    ) -> bool {
        match envelope {
            Envelope::Request {
                ticket,
                policy,
                listener,
                apdu,
            } => {
                return self.deliver_request(
                    egress::Arrival {
                        peer: *peer,
                        mode,
                        ticket,
                        policy,
                        listener,
                    },
                    apdu,
                    cx,
                );
            }
            Envelope::Answer { ticket, last, apdu } => {
                return self.deliver_answer(peer, mode, ticket, last, apdu, cx);
            }
            Envelope::Failure {
                ticket,
                code,
                cause,
            } => {
                if mode == Mode::Authenticated {
                    cx.notary.excuse(peer, ticket);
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
        false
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
            self.lanes.remove(id);
            self.close(id, lifetime::Closing::Abort, cx);
        }
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) {
        self.expire_requests(cx);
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
        self.pending.of_peer(peer).is_empty() && lanes.all(|lane| lane.open.is_empty())
    }

    pub fn is_drained(&self) -> bool {
        self.pending.len() == 0 && self.lanes.iter().all(|(_, lane)| lane.open.is_empty())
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
        self.journal.refuse(self.now, refused, line);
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
        self.journal.refuse(self.now, refused, line);
    }

    /// Sends an inner APDU, unless too much is queued on the link.
    fn carry(
        &mut self,
        peer: &Fingerprint,
        mode: Mode,
        envelope: &Envelope<'_>,
        signing: Signing,
    ) -> Result<(), SendError> {
        let room = if matches!(envelope, Envelope::Request { .. }) {
            REQUEST_BACKLOG
        } else {
            ANSWER_BACKLOG
        };
        if self.wan.backlog(peer, self.sockets) > room {
            return Err(SendError::Congested);
        }
        match mode {
            Mode::Deniable => self.wan.send(self.now, peer, mode, envelope)?,
            Mode::Authenticated => self.notary.send(
                self.now,
                peer,
                envelope,
                signing == Signing::BeforeDelivery,
                self.wan,
            )?,
        }
        if let Envelope::Request { apdu, .. } | Envelope::Answer { apdu, .. } = envelope {
            self.journal.count_message(*peer, mode, apdu.len());
        }
        Ok(())
    }

    /// A request of which no evidence could be kept is neither sent nor delivered. Returns whether
    /// one could be sent at once.
    fn check_evidence(&self, peer: &Fingerprint, mode: Mode) -> Result<bool, Fault> {
        if mode == Mode::Deniable {
            return Ok(true);
        }
        match self.notary.obstacle(peer) {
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
