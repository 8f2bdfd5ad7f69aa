//! What the relay borrows from the engine, and the steps that need nothing else.

use std::fmt::Arguments;
use std::time::Instant;

use amphikey::evidence::{Outcome, Salt};
use amphikey::{Fingerprint, Mode, SessionHint};
use amphikey_c1222::{Envelope, Features, SendError, Ticket};
use amphikey_model::broadcast::Roster;
use amphikey_model::config::Config;
use amphikey_model::evidence::Content;
use amphikey_model::name::Name;
use amphikey_model::policy::{Direction, Inspected, RuleKeys, Signing};
use amphikey_model::status::{Reason, Refused};
use c1222::{ApTitle, ResponseCode};

use super::fault::Fault;
use super::outbox::confirmation::PassingState;
use crate::cluster::{Cluster, Frame, LinkId};
use crate::directory::{Device, Directory};
use crate::expiry::StallDetector;
use crate::outbox::Outbox;
use crate::ports::Ports;
use crate::receipts::{Logged, Need, Obstacle, Receipts, Terms};
use crate::sockets::Sockets;
use crate::stats::Stats;
use crate::time::Now;
use crate::wan::Wan;

/// With this much queued on a link, new requests get `bsy`, which leaves space for answers.
const REQUEST_BACKLOG: usize = 1 << 20;
/// With this much, answers are dropped too, which leaves space to report that.
const ANSWER_BACKLOG: usize = 6 << 20;

pub struct Context<'a> {
    pub now: Instant,
    pub time: Now,
    /// The direction of the requests that enter at this node. On a hub that is towards meters.
    pub entering: Direction,
    pub stalls: &'a StallDetector,
    pub wan: &'a mut Wan,
    pub receipts: &'a mut Receipts,
    pub outbox: &'a mut Outbox,
    pub passing: &'a mut PassingState,
    pub sockets: &'a mut Sockets,
    pub ports: &'a Ports,
    pub directory: &'a Directory,
    pub stats: &'a mut Stats,
    pub config: &'a Config,
    pub cluster: Option<&'a mut Cluster>,
}

/// Names a request on a link. Its answer, or its failure, comes back under the same three values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exchange {
    pub peer: Fingerprint,
    pub mode: Mode,
    pub ticket: Ticket,
}

/// A request or an answer from a peer, which receipts must cover.
#[derive(Clone, Copy)]
pub struct Provable<'a> {
    pub session: SessionHint,
    pub counter: u64,
    pub salt: Salt,
    /// The message, as it came and as parsed.
    pub inner: (&'a [u8], Envelope<'a>),
}

/// A message's intake in the ledger and when it is signed, or `None` if it needs no receipt.
pub type MaybeLogged = Option<(Logged, Signing)>;

impl Context<'_> {
    pub fn inspect<'b>(&self, apdu: &'b [u8]) -> Result<Inspected<'b>, Fault> {
        Inspected::new(apdu, self.config.limits.apdu_len()).map_err(|it| Fault::malformed(&it))
    }

    /// The absolute ApTitle of the meter that a message from the LAN concerns.
    pub fn meter_of(&self, message: &Inspected<'_>) -> Option<ApTitle> {
        let title = self.directory.absolute(message.meter(self.entering)?);
        Some(self.directory.meter_named(title))
    }

    /// Whether a field gateway's assignment is still to come, or perhaps this meter's entry in it.
    pub fn awaits_entry(&self, message: &Inspected<'_>) -> bool {
        let is_unknown = |meter| self.directory.device_of_meter(&meter).is_none();
        self.directory.awaited.is_some()
            || (self.wan.may_lack_meters(self.now)
                && self.meter_of(message).is_some_and(is_unknown))
    }

    /// Which rules a device was given. That is known only once it has reported its assignment.
    pub fn rule_keys(&self, device: &Device) -> RuleKeys {
        let lacks_keys = |peer: Fingerprint| {
            !self.wan.features(&peer).contains(Features::RULE_KEYS)
                && self.wan.policy_version(&peer).is_some()
        };
        match self.entering == Direction::ToMeter && device.peer.is_some_and(lacks_keys) {
            true => RuleKeys::Basic,
            false => RuleKeys::All,
        }
    }

    /// Logs and counts a refusal under the meter's device.
    pub fn refuse(&mut self, refused: Refused<'_>, meter: Option<&ApTitle>, line: Arguments<'_>) {
        let device = meter.and_then(|meter| self.directory.device_of_meter(meter));
        self.observe_refusal(refused.meter(meter).device(device.map(|it| &it.name)));
        self.count_refusal(refused, meter, line);
    }

    /// The same, but leaves it out of the report of observe mode.
    pub fn count_refusal(
        &mut self,
        refused: Refused<'_>,
        meter: Option<&ApTitle>,
        line: Arguments<'_>,
    ) {
        let device = meter.and_then(|meter| self.directory.device_of_meter(meter));
        let refused = refused.meter(meter).device(device.map(|it| &it.name));
        self.stats.refuse(self.now, refused, line);
    }

    /// Logs and counts a refusal of what came over a link.
    pub fn refuse_from(
        &mut self,
        peer: &Fingerprint,
        reason: Reason,
        meter: Option<&ApTitle>,
        line: Arguments<'_>,
    ) {
        let origin = self.wan.address_of(peer);
        let device = self.directory.device_of_peer(peer).map(|it| &it.name);
        let refused = reason.origin(&origin).meter(meter).device(device);
        self.observe_refusal(refused);
        self.stats.refuse(self.now, refused, line);
    }

    pub fn terms(&self, signing: Signing, keeps_content: bool) -> Terms {
        Terms {
            signing,
            keeps_content,
            time: self.time.unix_seconds(),
        }
    }

    /// Adds a peer's message to the evidence. It fails if the message is out of sequence.
    pub fn log_evidence(
        &mut self,
        peer: &Fingerprint,
        provable: Option<Provable<'_>>,
        terms: Terms,
    ) -> anyhow::Result<MaybeLogged> {
        self.log_evidence_with(peer, provable, terms, Roster::default())
    }

    /// The same for a broadcast, whose list of meters is stored with it.
    pub fn log_evidence_with(
        &mut self,
        peer: &Fingerprint,
        provable: Option<Provable<'_>>,
        terms: Terms,
        roster: Roster,
    ) -> anyhow::Result<MaybeLogged> {
        let Some(it) = provable else { return Ok(None) };
        let (bytes, envelope) = it.inner;
        let content = Content {
            salt: it.salt,
            envelope: envelope.without_secrets().unwrap_or_else(|| bytes.to_vec()),
            opening: None,
            roster,
        };
        let number = (it.session, it.counter);
        let logged = self
            .receipts
            .receive(self.now, peer, number, content, terms);
        Ok(Some((logged?, terms.signing)))
    }

    pub fn set_outcome(&mut self, peer: &Fingerprint, logged: MaybeLogged, outcome: Outcome) {
        if let Some((logged, signing)) = logged {
            let (now, terms) = (self.now, self.terms(signing, false));
            self.receipts.set_outcome(now, peer, logged, outcome, terms);
        }
    }

    /// Sends a request or an answer, unless the link's backlog is too large. With `terms`, receipts cover it.
    pub fn carry(
        &mut self,
        exchange: Exchange,
        envelope: &Envelope<'_>,
        terms: Option<Terms>,
    ) -> Result<(), SendError> {
        self.carry_with(exchange, envelope, terms, &Roster::default())
    }

    /// The same for a broadcast, whose list of meters is stored with it.
    pub fn carry_with(
        &mut self,
        Exchange { peer, mode, .. }: Exchange,
        envelope: &Envelope<'_>,
        terms: Option<Terms>,
        roster: &Roster,
    ) -> Result<(), SendError> {
        let (max_backlog, apdu) = match *envelope {
            Envelope::Request { apdu, .. }
            | Envelope::Stamped { apdu, .. }
            | Envelope::Broadcast { apdu, .. } => (REQUEST_BACKLOG, apdu),
            Envelope::Answer { apdu, .. } => (ANSWER_BACKLOG, apdu),
            Envelope::Report { .. } => (ANSWER_BACKLOG, &[][..]),
            _ => (REQUEST_BACKLOG, &[][..]),
        };
        if self.wan.backlog(&peer, self.sockets) > max_backlog {
            return Err(SendError::Congested);
        }
        let (now, wan) = (self.now, &mut *self.wan);
        let mut transmit = |envelope: &Envelope<'_>| wan.send(now, &peer, mode, envelope);
        match terms {
            Some(terms) => self
                .receipts
                .send(now, &peer, (envelope, roster), terms, transmit)?,
            None => transmit(envelope)?,
        }
        if !apdu.is_empty() {
            self.stats.count_message(peer, mode, apdu.len());
        }
        Ok(())
    }

    /// Tells the peer that its request has failed. If this cannot be sent, the peer times out.
    pub fn report_failure(&mut self, Exchange { peer, mode, ticket }: Exchange, fault: &Fault) {
        // Or the gateway would take the failure of a written message for its refusal.
        self.confirm_passed(&peer, None);
        let (code, cause) = (fault.code, &fault.to_report());
        let failure = Envelope::Failure {
            ticket,
            code,
            cause,
        };
        let _ = self.wan.send(self.now, &peer, mode, &failure);
    }

    /// Fails a request whose evidence could not be stored. Otherwise returns whether its session is ready.
    pub fn check_evidence(
        &self,
        peer: &Fingerprint,
        mode: Mode,
        need: Need,
    ) -> Result<bool, Fault> {
        if mode == Mode::Deniable {
            return Ok(true);
        }
        let refuse = |cause| Err(Fault::new(ResponseCode::ONP, cause));
        match self.receipts.obstacle(peer, need) {
            Some(Obstacle::QuotaFull) => refuse("the quota for its evidence is full"),
            Some(Obstacle::StoreBroken) => refuse("its evidence cannot be stored"),
            Some(Obstacle::StoreBehind) => Err(Fault::busy("too much evidence waits for the disk")),
            Some(Obstacle::NoSession) => Ok(false),
            None => Ok(true),
        }
    }

    /// The far end of a link, for the log.
    pub fn describe_peer(&self, peer: &Fingerprint) -> String {
        match (self.entering, self.directory.device_of_peer(peer)) {
            (Direction::FromMeter, _) => "the hub".into(),
            (Direction::ToMeter, Some(device)) => format!("device {:?}", device.name),
            (Direction::ToMeter, None) => format!("device {peer}"),
        }
    }

    pub fn hub_name(&self, link: LinkId) -> Name {
        let name = self.cluster.as_ref().map(|cluster| cluster.name_of(link));
        name.unwrap_or_else(|| Name::fixed("unknown"))
    }

    pub fn tell_hub(&mut self, link: LinkId, frame: &Frame<'_>) {
        if let Some(cluster) = &mut self.cluster {
            cluster.send(link, frame);
        }
    }
}
