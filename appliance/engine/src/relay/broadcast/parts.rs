//! On a hub, sends a broadcast's one copy to a device or to the hub that holds it, and takes the
//! reports and answers that come back.

use std::collections::BTreeSet;

use amphikey::evidence::Outcome;
use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Audience, Envelope, Features, Run, Secrets, SendError, Stamp, Ticket};
use amphikey_model::broadcast::{Finding, Reach, Roster};
use amphikey_model::evidence::find_secrets;
use amphikey_model::name::Name;
use amphikey_model::policy::{Direction, Signing};
use amphikey_model::status::Reason;
use c1222::{ResponseCode, ResponseControl};

use super::hub::{Broadcast, Sender};
use crate::cluster::{BroadcastFrame, Frame, LinkId};
use crate::relay::classify::{plan_broadcast, require_own};
use crate::relay::egress::need_of;
use crate::relay::fault::Fault;
use crate::relay::stamping::{lifetime, seal};
use crate::relay::{Answer, Context, Exchange, Provable, Relay};
use crate::time::Uptime;

/// A broadcast's copy for one device of this hub's, or for several of another's.
#[derive(Debug)]
pub struct Part {
    pub devices: Vec<Name>,
    pub stage: Stage,
    pub is_settled: bool,
}

#[derive(Debug)]
pub enum Stage {
    /// Not sent yet. It may wait for this link's session or assignment.
    Unsent(Option<Fingerprint>),
    Sent(Sent),
    Via(LinkId),
}

#[derive(Debug)]
pub struct Sent {
    peer: Fingerprint,
    mode: Mode,
    roster: Roster,
    /// How many outcomes the device owes in all, and those that it has reported.
    expected: usize,
    outcomes: Vec<Outcome>,
}

impl Part {
    pub fn own(device: &Name) -> Self {
        Self {
            devices: vec![device.clone()],
            stage: Stage::Unsent(None),
            is_settled: false,
        }
    }

    fn peer(&self) -> Option<Fingerprint> {
        match &self.stage {
            Stage::Unsent(peer) => *peer,
            Stage::Sent(sent) => Some(sent.peer),
            Stage::Via(_) => None,
        }
    }
}

impl Relay {
    /// Sends a part, lets it wait, or settles it.
    pub fn send_part(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let Some(broadcast) = self.broadcasts.open.get_mut(&ticket.flow) else {
            return;
        };
        let at = ticket.request as usize;
        let stage = match broadcast.parts[at].stage {
            Stage::Via(link) => return broadcast.pass_on(link, ticket, cx),
            _ => broadcast.send(ticket, cx),
        };
        match stage {
            Ok(Some(stage)) => {
                if let Stage::Sent(sent) = &stage {
                    broadcast.bytes += sent.roster.0.len();
                    self.broadcasts.bytes += sent.roster.0.len();
                }
                broadcast.parts[at].stage = stage;
                let peer = broadcast.parts[at].peer();
                self.broadcasts.by_peer.extend(peer.map(|it| (it, ticket)));
            }
            Ok(None) => self.settle_part(ticket, cx),
            Err(fault) => self.fail_part(ticket, Reach::Failed, &fault, cx),
        }
    }

    /// The parts that wait for this link, each with when its broadcast came. Oldest first.
    pub fn unsent_parts(&self, peer: &Fingerprint) -> Vec<(Uptime, Ticket)> {
        let parts = self.parts_on(peer).into_iter().filter_map(|ticket| {
            let received = self.broadcasts.open.get(&ticket.flow)?.received;
            matches!(self.part(ticket)?.stage, Stage::Unsent(_)).then_some((received, ticket))
        });
        BTreeSet::from_iter(parts).into_iter().collect()
    }

    pub fn retry_part(&mut self, peer: &Fingerprint, ticket: Ticket, cx: &mut Context<'_>) {
        if self.broadcasts.by_peer.remove(&(*peer, ticket)) {
            self.send_part(ticket, cx);
        }
    }

    /// The parts that wait for this link, or for its reports.
    pub fn parts_on(&self, peer: &Fingerprint) -> Vec<Ticket> {
        let (flow, request) = (0, 0);
        let rest = (self.broadcasts.by_peer).range((*peer, Ticket { flow, request })..);
        rest.map_while(|(owner, ticket)| (owner == peer).then_some(*ticket))
            .collect()
    }

    fn part(&self, ticket: Ticket) -> Option<&Part> {
        let broadcast = self.broadcasts.open.get(&ticket.flow)?;
        broadcast.parts.get(ticket.request as usize)
    }

    fn is_sent_as(&self, Exchange { peer, mode, ticket }: Exchange) -> bool {
        let stage = self.part(ticket).map(|part| &part.stage);
        matches!(stage, Some(Stage::Sent(it)) if (it.peer, it.mode) == (peer, mode))
    }

    /// Takes a device's report. Fails if `provable` is out of sequence.
    pub fn handle_report(
        &mut self,
        exchange: Exchange,
        (first, runs): (u32, &[u8]),
        provable: Option<Provable<'_>>,
        cx: &mut Context<'_>,
    ) -> anyhow::Result<()> {
        let Exchange { peer, ticket, .. } = exchange;
        let is_ours = self.is_sent_as(exchange);
        let broadcast = self.broadcasts.open.get_mut(&ticket.flow);
        let part = broadcast.and_then(|it| it.parts.get_mut(ticket.request as usize));
        let sent = match part
            .filter(|part| is_ours && !part.is_settled)
            .map(|it| &mut it.stage)
        {
            Some(Stage::Sent(sent)) => Some(sent),
            _ => None,
        };
        let sent = sent.filter(|it| it.may_take(first, runs));
        // One that is late is still the device's word on each meter, so evidence keeps it.
        let is_kept = sent.is_some() || cx.receipts.has_space(&peer, need_of(&[]));
        let logged = cx.log_evidence(&peer, provable, cx.terms(Signing::WithinASecond, is_kept))?;
        let Some(sent) = sent else {
            cx.set_outcome(&peer, logged, Outcome::Refused);
            let from = cx.describe_peer(&peer);
            let line = format_args!("dropped a report from {from}: no broadcast is waiting for it");
            cx.refuse_from(&peer, Reason::Stray, None, line);
            return Ok(());
        };
        cx.set_outcome(&peer, logged, Outcome::Delivered);
        cx.receipts.note_answer(&peer, ticket);
        let each = |run: Run| std::iter::repeat_n(run.outcome(), run.count() as usize);
        sent.outcomes.extend(Run::decode(runs).flat_map(each));
        if sent.outcomes.len() == sent.expected {
            let missed = sent.outcomes.iter().find(|it| **it != Outcome::Delivered);
            let fault = fault_of(missed.copied().unwrap_or(Outcome::Refused));
            self.fail_part(ticket, Reach::Failed, &fault, cx);
        }
        Ok(())
    }

    /// The device has refused the whole broadcast.
    pub fn refuse_part(&mut self, exchange: Exchange, fault: &Fault, cx: &mut Context<'_>) {
        if self.is_sent_as(exchange) {
            self.fail_part(exchange.ticket, Reach::Failed, fault, cx);
        }
    }

    /// No more will be heard of a part. It is never sent again, so no meter gets it twice or late.
    pub fn abandon_part(&mut self, ticket: Ticket, fault: &Fault, cx: &mut Context<'_>) {
        match self.part(ticket).map(|part| &part.stage) {
            Some(Stage::Unsent(_)) => {
                let cause = "its device did not open the session that this needs";
                self.fail_part(ticket, Reach::Failed, &Fault::of(Reason::NoLink, cause), cx);
            }
            _ => self.fail_part(ticket, Reach::Unknown, fault, cx),
        }
    }

    /// Settles a part. Each of its meters of which nothing has been reported gets `reach` and `fault`.
    fn fail_part(&mut self, ticket: Ticket, reach: Reach, fault: &Fault, cx: &mut Context<'_>) {
        let Some(broadcast) = self.broadcasts.open.get_mut(&ticket.flow) else {
            return;
        };
        let part = broadcast.parts.get_mut(ticket.request as usize);
        let Some(part) = part.filter(|part| !part.is_settled) else {
            return;
        };
        let mut devices = part.devices.clone();
        match &mut part.stage {
            Stage::Sent(sent) => {
                let (roster, outcomes) = (
                    std::mem::take(&mut sent.roster),
                    std::mem::take(&mut sent.outcomes),
                );
                let meters =
                    roster
                        .recipients()
                        .enumerate()
                        .map(|(at, listed)| match outcomes.get(at) {
                            Some(Outcome::Delivered) => (listed, Reach::Reached, ""),
                            Some(outcome) => (listed, Reach::Failed, explain(*outcome).1),
                            None => (listed, reach, fault.cause.as_str()),
                        });
                broadcast.note(Finding::group(&devices[0], meters), fault, cx);
                devices.clear();
            }
            Stage::Via(_) => {
                let reported = BTreeSet::from_iter(broadcast.findings.iter().map(|it| &it.device));
                devices.retain(|device| !reported.contains(device));
            }
            Stage::Unsent(_) => {}
        }
        for device in &devices {
            broadcast.miss(device, reach, fault, cx);
        }
        self.settle_part(ticket, cx);
    }

    fn settle_part(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let Some(broadcast) = self.broadcasts.open.get_mut(&ticket.flow) else {
            return;
        };
        let part = &mut broadcast.parts[ticket.request as usize];
        part.is_settled = true;
        if let Some(peer) = part.peer() {
            self.broadcasts.by_peer.remove(&(peer, ticket));
        }
        broadcast.unsettled -= 1;
        if broadcast.unsettled == 0 {
            self.sum_up(ticket.flow, cx);
        }
    }

    /// Passes a meter's answer to the head-end. It is neither signed nor stored.
    pub fn pass_broadcast_answer(&mut self, answer: Answer<'_>, cx: &mut Context<'_>) {
        let Exchange { peer, mode, ticket } = answer.exchange;
        match self.check_broadcast_answer(answer, cx) {
            Ok(()) => {
                cx.stats.count_message(peer, mode, answer.apdu.len());
                self.answer_sender(ticket, answer.apdu, cx);
            }
            Err(fault) => {
                let from = cx.describe_peer(&peer);
                let line = format_args!("dropped an answer from {from}: {}", fault.cause);
                cx.refuse_from(&peer, fault.reason, None, line);
            }
        }
    }

    fn check_broadcast_answer(&self, answer: Answer<'_>, cx: &Context<'_>) -> Result<(), Fault> {
        let (exchange, message) = (answer.exchange, cx.inspect(answer.apdu)?);
        let broadcast = self.broadcasts.open.get(&exchange.ticket.flow);
        let is_asked = |it: &&Broadcast| {
            let answered = message.apdu.called_invocation_id.map(|id| id.value());
            it.control != ResponseControl::Never && answered == Some(it.invocation_id)
        };
        let broadcast = broadcast.filter(|it| is_asked(it) && self.is_sent_as(exchange));
        let broadcast = broadcast.ok_or_else(|| Fault::denied("no broadcast is waiting for it"))?;
        if !message.may_be_answer(Direction::FromMeter) {
            return Err(Fault::denied("it holds a request"));
        }
        let device = cx.directory.device_of_peer(&exchange.peer);
        match message.apdu.calling_ap_title.zip(device) {
            Some((title, device)) if cx.directory.absolute(title) != broadcast.title => {
                require_own(device, title, cx.directory)
            }
            _ => Ok(()),
        }
    }

    fn answer_sender(&mut self, ticket: Ticket, apdu: &[u8], cx: &mut Context<'_>) {
        let Some(broadcast) = self.broadcasts.open.get_mut(&ticket.flow) else {
            return;
        };
        broadcast.is_answered = true;
        match broadcast.sender {
            Sender::Flow(flow) => self.write(flow, apdu.to_vec(), cx),
            Sender::Hub(link, ticket) => {
                let last = false;
                cx.tell_hub(link, &Frame::Answer { ticket, last, apdu });
            }
        }
    }

    /// Takes another hub's frame if it is about a broadcast, and says whether it was.
    pub fn take_broadcast_frame(
        &mut self,
        link: LinkId,
        frame: &Frame<'_>,
        cx: &mut Context<'_>,
    ) -> bool {
        let is_via = |ticket| {
            self.part(ticket)
                .is_some_and(|it| matches!(it.stage, Stage::Via(via) if via == link))
        };
        match *frame {
            Frame::Broadcast(ref frame) => self.handle_hub_broadcast(link, frame, cx),
            Frame::Answer { ticket, apdu, .. } if is_via(ticket) => {
                self.answer_sender(ticket, apdu, cx)
            }
            Frame::Finding(ticket, []) if is_via(ticket) => {
                let cause = format!("hub {:?} does not know these meters", cx.hub_name(link));
                self.fail_part(ticket, Reach::Failed, &Fault::busy(cause), cx);
            }
            Frame::Finding(ticket, bytes) if is_via(ticket) => {
                let broadcast = self.broadcasts.open.get_mut(&ticket.flow);
                if let Some(it) =
                    broadcast.filter(|it| !it.parts[ticket.request as usize].is_settled)
                {
                    it.findings.extend(Finding::parse(bytes));
                }
            }
            _ => return false,
        }
        true
    }

    pub fn abandon_parts_via(&mut self, link: LinkId, cx: &mut Context<'_>) {
        let mut lost = Vec::new();
        for (&flow, broadcast) in &self.broadcasts.open {
            let parts = broadcast.parts.iter().zip(0..);
            let via = parts.filter(|(it, _)| matches!(it.stage, Stage::Via(via) if via == link));
            lost.extend(via.map(|(_, request)| Ticket { flow, request }));
        }
        let cause = format!("hub {:?} was lost before it reported", cx.hub_name(link));
        let fault = Fault::of(Reason::LinkLost, cause);
        for ticket in lost {
            self.abandon_part(ticket, &fault, cx);
        }
    }
}

impl Broadcast {
    fn pass_on(&self, link: LinkId, ticket: Ticket, cx: &mut Context<'_>) {
        let frame = BroadcastFrame {
            ticket,
            segment_len: self.segment_len,
            listener: self.listener.clone(),
            devices: self.parts[ticket.request as usize].devices.clone(),
            apdu: &self.apdu,
        };
        cx.tell_hub(link, &Frame::Stamp(self.received, &self.origin));
        cx.tell_hub(link, &Frame::Broadcast(frame));
        cx.stats.totals.passed_on += 1;
    }

    /// `None` if it is for nobody there.
    fn send(&mut self, ticket: Ticket, cx: &mut Context<'_>) -> Result<Option<Stage>, Fault> {
        let (directory, name) = (
            cx.directory,
            self.parts[ticket.request as usize].devices[0].clone(),
        );
        let device = directory.device_named(&name);
        let scope = device.and_then(|it| directory.scope_of(&directory.called(&self.title), it));
        let (Some(device), Some(scope)) = (device, scope) else {
            return Ok(None);
        };
        let message = cx.inspect(&self.apdu)?;
        let plan = plan_broadcast(&message, self.listener.as_str(), device, &scope, directory);
        let denied = Fault::of(Reason::Policy, "");
        let Some((mode, signing)) = plan.terms else {
            self.note(plan.left_out(&name), &denied, cx);
            return Ok(None);
        };
        let untrusted = || {
            Fault::of(
                Reason::DeviceUntrusted,
                "its device is unverified or revoked",
            )
        };
        let peer = device.peer.ok_or_else(untrusted)?;
        if cx.wan.any_mode(&peer).is_none() {
            return Err(Fault::of(Reason::NoLink, "its device is not connected"));
        }
        let policy = cx.wan.policy_version(&peer);
        if policy.is_some() && !cx.wan.features(&peer).contains(Features::BROADCASTS) {
            let cause = "its device needs an upgrade, since its release carries no broadcasts";
            return Err(Fault::new(ResponseCode::SNS, cause).because(Reason::Unreachable));
        }
        cx.check_stall(self.received)?;
        let lifetime = lifetime(&cx.config.limits);
        if cx.time.uptime.since(self.received) >= lifetime {
            return Err(fault_of(Outcome::Expired));
        }
        let need = need_of(message.classes(Direction::ToMeter));
        let is_ready = cx.check_evidence(&peer, mode, need)? && cx.wan.has_session(&peer, mode);
        let Some(policy) = policy.filter(|_| is_ready && !cx.wan.awaits_meters(&peer)) else {
            cx.wan.request_session(cx.now, &peer, mode);
            return Ok(Some(Stage::Unsent(Some(peer))));
        };

        let is_provable = mode == Mode::Authenticated;
        let secrets = find_secrets(message.bytes, &message.apdu).ranges;
        let secrets = secrets.iter().filter(|_| is_provable);
        let ranges = Vec::from_iter(secrets.map(Secrets::encode_range));
        let (roster, list) = (plan.roster(), scope.list());
        let envelope = Envelope::Broadcast {
            ticket,
            policy,
            listener: self.listener.as_str(),
            audience: Audience {
                segment_len: self.segment_len,
                roster: roster.digest(),
                members: scope.members(&list),
            },
            stamp: Stamp {
                signs_answer: false,
                time: cx.time.unix_seconds(),
                uptime: self.received.as_micros(),
                lifetime: lifetime.as_millis() as u32,
                origin: if is_provable { &self.origin } else { "" },
                secrets: seal(&ranges, cx)?,
            },
            apdu: &self.apdu,
        };
        let terms = is_provable.then(|| cx.terms(signing, true));
        let carried = cx.carry_with(Exchange { peer, mode, ticket }, &envelope, terms, &roster);
        carried.map_err(|error| match error {
            SendError::TooLarge => Fault::new(ResponseCode::RQTL, error.to_string()),
            _ => Fault::busy(error.to_string()),
        })?;
        cx.observe_broadcast(
            (&message, self.listener.as_str(), &self.origin),
            (device, &scope),
            &plan,
        );
        self.note(plan.left_out(&name), &denied, cx);
        Ok(Some(Stage::Sent(Sent {
            peer,
            mode,
            roster,
            expected: plan.recipients().count(),
            outcomes: Vec::new(),
        })))
    }
}

impl Sent {
    /// Whether a report goes on where the last one ended, and stays within the list.
    fn may_take(&self, first: u32, runs: &[u8]) -> bool {
        let count: u64 = Run::decode(runs).map(|run| u64::from(run.count())).sum();
        first as usize == self.outcomes.len() && u64::from(first) + count <= self.expected as u64
    }
}

fn explain(outcome: Outcome) -> (Reason, &'static str) {
    match outcome {
        Outcome::Unreachable => (Reason::Unreachable, "its device could not connect to it"),
        Outcome::Expired => (
            Reason::Expired,
            "it was not delivered within command_expiry_seconds",
        ),
        Outcome::Superseded => (
            Reason::Superseded,
            "a newer command had reached its address",
        ),
        _ => (
            Reason::ConnectionLost,
            "its device did not deliver it; that device's log says why",
        ),
    }
}

fn fault_of(outcome: Outcome) -> Fault {
    let (reason, cause) = explain(outcome);
    Fault::of(reason, cause)
}
