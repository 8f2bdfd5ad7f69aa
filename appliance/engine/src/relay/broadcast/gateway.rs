//! On a field gateway, takes a broadcast from a link, checks it afresh, and reports on it once each
//! of its [handouts](super::handouts) is written or given up.

use std::collections::BTreeMap;
use std::time::Instant;

use amphikey::evidence::Outcome;
use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Audience, Envelope, Run};
use amphikey_model::broadcast::{Plan, Roster, Scope};
use amphikey_model::policy::{Class, Direction, Inspected, Signing};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode, ResponseControl};

use super::handouts::Handout;
use crate::expiry::Place;
use crate::receipts::{Need, Proof};
use crate::relay::classify::{check_content, plan_among, plan_broadcast, require_own};
use crate::relay::context::MaybeLogged;
use crate::relay::egress::{check_floor, need_of, time_command};
use crate::relay::fault::Fault;
use crate::relay::lines::heading::{Heading, are_related};
use crate::relay::pending::Expectation;
use crate::relay::queue::Command;
use crate::relay::recent::RecentSet;
use crate::relay::stamping::check_secrets;
use crate::relay::{Arrival, Context, Exchange, Provable, Relay};
use crate::sockets::ConnectionId;

/// The most broadcasts under way, and the most bytes that they hold together.
const MAX_OPEN: usize = 1024;
const MAX_BYTES: usize = 64 << 20;
/// The memory that is charged for each meter.
const METER_BYTES: usize = 256;
/// This many outcomes fit in a report, however they alternate.
const RUNS_IN_A_REPORT: usize = 8192;

#[derive(Debug, Default)]
pub struct Fanouts {
    pub open: BTreeMap<u64, Fanout>,
    begun: u64,
    bytes: usize,
    /// The titles and the invocation id of each that has gone out.
    recent: RecentSet,
}

/// A broadcast at its gateway.
pub struct Fanout {
    pub exchange: Exchange,
    pub apdu: Vec<u8>,
    pub segment_len: usize,
    /// Its meter is the called ApTitle.
    pub heading: Heading,
    pub timing: Command,
    /// Its place among the commands, unless it is a read.
    pub place: Option<Place>,
    pub control: ResponseControl,
    /// Until when its meters may answer.
    pub answers_until: Option<Instant>,
    pub awaits_proof: bool,
    logged: MaybeLogged,
    /// A later link of that hub must not get its report.
    has_link: bool,
    pub handouts: Vec<Handout>,
    pub unsettled: usize,
    /// For each meter of the report, its handout.
    recipients: Vec<Option<usize>>,
    bytes: usize,
}

/// Leaves out the APDU, which may hold a password.
impl std::fmt::Debug for Fanout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Fanout({:?}, {} unsettled)",
            self.exchange, self.unsettled
        )
    }
}

/// A broadcast that has passed the checks.
struct Admitted {
    title: ApTitle,
    roster: Roster,
    signing: Signing,
    handouts: Vec<Handout>,
    recipients: Vec<Option<usize>>,
}

impl Fanouts {
    /// Whether all have been reported on: those of one link, or of any.
    pub fn are_settled(&self, peer: Option<&Fingerprint>) -> bool {
        let mut open = self.open.values().filter(|it| it.unsettled > 0);
        open.all(|it| peer.is_some_and(|peer| *peer != it.exchange.peer))
    }

    fn close(&mut self, id: u64) {
        self.bytes -= self.open.remove(&id).map_or(0, |it| it.bytes);
    }
}

impl Relay {
    /// Fails if `provable` is out of sequence.
    pub fn deliver_broadcast(
        &mut self,
        arrival: &Arrival<'_>,
        audience: Audience<'_>,
        provable: Option<Provable<'_>>,
        cx: &mut Context<'_>,
    ) -> anyhow::Result<()> {
        let (exchange, peer) = (arrival.exchange, arrival.exchange.peer);
        let is_current = cx.wan.policy_version(&peer) == Some(arrival.policy);
        if !is_current {
            cx.wan.note_other_policy(cx.now, &peer);
        }
        let admitted = cx.inspect(arrival.apdu).and_then(|message| {
            Ok((
                self.admit_broadcast(arrival, audience, &message, cx)?,
                message,
            ))
        });
        let (signing, roster) = match &admitted {
            Ok((it, _)) => (it.signing, it.roster.clone()),
            Err(_) => (Signing::WithinASecond, Roster::default()),
        };
        let is_kept = admitted.is_ok() || cx.receipts.has_space(&peer, Need::Other);
        let logged = cx.log_evidence_with(&peer, provable, cx.terms(signing, is_kept), roster)?;
        match admitted {
            Ok((admitted, message)) => {
                cx.stats
                    .count_message(peer, exchange.mode, arrival.apdu.len());
                self.open_fanout((arrival, audience), &message, admitted, logged, cx);
            }
            Err(mut fault) => {
                cx.set_outcome(&peer, logged, Outcome::Refused);
                let line = format_args!("refused a broadcast from the hub with {fault}");
                cx.refuse_from(&peer, fault.reason, None, line);
                if !is_current && fault.code == ResponseCode::ISC {
                    fault = Fault::busy(format!("the policy is changing, and {}", fault.cause));
                }
                cx.report_failure(exchange, &fault);
            }
        }
        Ok(())
    }

    fn admit_broadcast(
        &mut self,
        arrival: &Arrival<'_>,
        audience: Audience<'_>,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Result<Admitted, Fault> {
        check_content(message)?;
        let (directory, Exchange { peer, mode, .. }) = (cx.directory, arrival.exchange);
        let device = directory
            .own_device()
            .ok_or_else(|| Fault::denied("this node has no meters"))?;
        let title = (message.apdu.called_ap_title).map(|title| directory.absolute(title));
        let scope = title
            .as_ref()
            .and_then(|title| Scope::of(audience.members, title));
        let (Some(title), Some(scope), false) = (title, scope, message.apdu.is_segment()) else {
            return Err(Fault::denied("it is not a whole APDU to many meters"));
        };
        let plan = plan_broadcast(message, arrival.listener, device, &scope, directory);
        let roster = plan.roster();
        let Some((_, signing)) = plan.terms.filter(|_| roster.digest() == audience.roster) else {
            let cause = "this gateway's meters and rules give it other recipients than the hub's";
            return Err(Fault::of(Reason::Policy, cause));
        };
        // Meters that have just registered elsewhere may now share an address with a denied one.
        let moved = self.addresses.applied_to(device);
        let judged_by = (&directory.policy, directory);
        let moved = (moved.as_ref())
            .map(|it| plan_among(message, arrival.listener, (device, it), &scope, judged_by));
        let live = moved.as_ref().unwrap_or(&plan);
        let needs_signing = |it: &Plan<'_>| matches!(it.terms, Some((Mode::Authenticated, _)));
        if mode == Mode::Deniable && (needs_signing(&plan) || needs_signing(live)) {
            let cause = "it came in deniable mode, but the policy wants authenticated for a meter";
            return Err(Fault::of(Reason::Policy, cause));
        }
        let classes = message.classes(Direction::ToMeter);
        check_floor(cx.config, mode, classes)?;
        cx.check_evidence(&peer, mode, need_of(classes))?;
        (arrival.stamp.iter()).try_for_each(|stamp| check_secrets(stamp, message))?;
        let heading = Heading::of(
            message,
            (&title, arrival.listener),
            Direction::ToMeter,
            directory,
        );
        self.make_room_for(&heading, message.response_control())?;
        let (handouts, recipients) = Handout::of(&plan, live);
        Ok(Admitted {
            title,
            roster,
            signing,
            handouts,
            recipients,
        })
    }

    fn make_room_for(&mut self, heading: &Heading, control: ResponseControl) -> Result<(), Fault> {
        if self.is_stopping {
            return Err(Fault::busy("this node is shutting down"));
        }
        let clashes = |it: &Fanout| {
            let (other, is_asking) = (&it.heading, it.answers_until.is_some());
            is_asking
                && (other.id, &other.head_end) == (heading.id, &heading.head_end)
                && other.listener != heading.listener
        };
        let fanouts = &mut self.fanouts;
        if control != ResponseControl::Never && fanouts.open.values().any(clashes) {
            let cause = "its answers could not be told from those to another listener's broadcast";
            return Err(Fault::busy(cause));
        }
        while fanouts.open.len() >= MAX_OPEN || fanouts.bytes > MAX_BYTES {
            let oldest = fanouts
                .open
                .iter()
                .find(|(_, it)| it.unsettled == 0)
                .map(|(id, _)| *id);
            fanouts.close(oldest.ok_or_else(|| Fault::busy("too many broadcasts are under way"))?);
        }
        Ok(())
    }

    fn open_fanout(
        &mut self,
        (arrival, audience): (&Arrival<'_>, Audience<'_>),
        message: &Inspected<'_>,
        admitted: Admitted,
        logged: MaybeLogged,
        cx: &mut Context<'_>,
    ) {
        let (exchange, classes) = (arrival.exchange, message.classes(Direction::ToMeter));
        let awaited = logged.filter(|(_, signing)| *signing == Signing::BeforeDelivery);
        // The hub has stored an encrypted message already, so a gateway skips the fsync.
        if let Some((logged, _)) = awaited.filter(|_| classes != [Class::Opaque]) {
            cx.receipts.flush_before_proof(&exchange.peer, logged);
        }
        let names = (&admitted.title, arrival.listener);
        let heading = Heading::of(message, names, Direction::ToMeter, cx.directory);
        let (control, timing) = (
            message.response_control(),
            time_command(arrival, ResponseControl::Never, cx),
        );
        let fanout = Fanout {
            exchange,
            apdu: message.bytes.to_vec(),
            segment_len: audience.segment_len as usize,
            timing,
            place: (classes != [Class::Telemetry]).then(|| self.order.next_place(timing.sent)),
            control,
            answers_until: Expectation::new(control, cx.now, &cx.config.limits)
                .map(|it| it.deadline),
            awaits_proof: awaited.is_some(),
            logged,
            has_link: true,
            unsettled: admitted.handouts.len(),
            bytes: message.bytes.len() + admitted.recipients.len() * METER_BYTES,
            handouts: admitted.handouts,
            recipients: admitted.recipients,
            heading,
        };
        let (fanouts, heading) = (&mut self.fanouts, &fanout.heading);
        fanouts
            .recent
            .insert(cx.now, (&heading.meter, &heading.head_end, heading.id));
        let (id, is_empty) = (fanouts.begun, fanout.unsettled == 0);
        (fanouts.begun, fanouts.bytes) = (id + 1, fanouts.bytes + fanout.bytes);
        fanouts.open.insert(id, fanout);
        match is_empty {
            true => self.report_fanout(id, cx),
            false => self.queue_handouts(id),
        }
    }

    /// Takes a verified receipt, and lets the broadcasts go that have waited for it.
    pub fn prove_fanouts(&mut self, proof: &Proof, cx: &mut Context<'_>) {
        let is_covered = |it: &Fanout| {
            let logged = it
                .logged
                .filter(|_| it.awaits_proof && it.exchange.peer == proof.peer);
            logged.is_some_and(|(it, _)| {
                it.session == proof.session && proof.entries.contains(&it.entry)
            })
        };
        for id in self.fanouts_where(is_covered) {
            match self.fanouts.open.get_mut(&id).filter(|_| proof.is_stored) {
                Some(fanout) => {
                    fanout.awaits_proof = false;
                    self.release_handouts(id);
                }
                None => {
                    let fault = Fault::new(ResponseCode::ONP, "its evidence cannot be stored");
                    self.give_up_handouts(id, &fault, cx);
                }
            }
        }
    }

    fn fanouts_where(&self, is_chosen: impl Fn(&Fanout) -> bool) -> Vec<u64> {
        let chosen = self.fanouts.open.iter().filter(|(_, it)| is_chosen(it));
        chosen.map(|(id, _)| *id).collect()
    }

    /// Every handout has its outcome. The broadcast stays open while meters may still answer.
    pub fn report_fanout(&mut self, id: u64, cx: &mut Context<'_>) {
        let Some(fanout) = self.fanouts.open.get_mut(&id) else {
            return;
        };
        let handouts = std::mem::take(&mut fanout.handouts);
        let outcome_of = |at: Option<usize>| {
            at.and_then(|at| handouts[at].outcome)
                .unwrap_or(Outcome::Refused)
        };
        let outcomes = Vec::from_iter(
            std::mem::take(&mut fanout.recipients)
                .into_iter()
                .map(outcome_of),
        );
        let runs = Vec::from_iter(outcomes.chunk_by(PartialEq::eq));
        let common = match runs[..] {
            [only] => only[0],
            _ => Outcome::Unreachable,
        };
        let (exchange, mut first) = (fanout.exchange, 0);
        cx.set_outcome(&exchange.peer, fanout.logged.take(), common);
        let terms =
            (exchange.mode == Mode::Authenticated).then(|| cx.terms(Signing::WithinASecond, true));
        let reports = runs.chunks(RUNS_IN_A_REPORT).filter(|_| fanout.has_link);
        for chunk in reports.map(<[_]>::concat) {
            let (ticket, runs) = (exchange.ticket, &Run::encode(&chunk));
            // If this is not sent, the hub lists these meters as unknown.
            let _ = cx.carry(
                exchange,
                &Envelope::Report {
                    ticket,
                    first,
                    runs,
                },
                terms,
            );
            first += chunk.len() as u32;
        }
        if fanout.answers_until.is_none() {
            self.fanouts.close(id);
        }
    }

    /// Nothing of a link that is down is written later. Its lanes must have ended.
    pub fn end_fanouts_of(&mut self, peer: &Fingerprint, cx: &mut Context<'_>) {
        let fault = Fault::of(Reason::LinkLost, "the link went down");
        let lost = self
            .fanouts
            .open
            .values_mut()
            .filter(|it| it.exchange.peer == *peer);
        lost.for_each(|it| (it.has_link, it.awaits_proof) = (false, true));
        for id in self.fanouts_where(|it| !it.has_link) {
            self.give_up_handouts(id, &fault, cx);
            self.fanouts.close(id);
        }
    }

    pub fn tick_fanouts(&mut self, cx: &mut Context<'_>) {
        let (now, uptime) = (cx.now, cx.time.uptime);
        for id in self.fanouts_where(|it| it.unsettled > 0 && uptime >= it.timing.deadline) {
            let cause = "it was not delivered within command_expiry_seconds, and never will be";
            self.give_up_handouts(id, &Fault::of(Reason::Expired, cause), cx);
        }
        for id in self.fanouts_where(|it| it.unsettled == 0 && it.answers_until <= Some(now)) {
            self.fanouts.close(id);
        }
        self.handouts.tick(now);
    }

    /// Takes an APDU from a meter's side if it answers a broadcast or echoes one, and says whether
    /// it did. An echo gets no error, which could bounce too.
    pub fn take_for_fanout(
        &mut self,
        from: ConnectionId,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> bool {
        if self.fanouts.recent.is_empty(cx.now) && self.fanouts.open.is_empty() {
            return false;
        }
        let (apdu, directory) = (&message.apdu, cx.directory);
        let [called, calling] = [apdu.called_ap_title, apdu.calling_ap_title]
            .map(|it| it.map(|it| directory.absolute(it)));
        let Some(id) = apdu.called_invocation_id.map(|id| id.value()) else {
            let id = apdu.calling_invocation_id.value();
            let echoed = called
                .filter(|called| self.fanouts.recent.contains(cx.now, (called, &calling, id)));
            if let Some(title) = &echoed {
                let sender = self.connections.describe(from);
                let line =
                    format_args!("dropped the broadcast to {title}, which {sender} has sent back");
                self.log_refusal((from, Reason::Loop), Some(title), line, cx);
            }
            return echoed.is_some();
        };
        let is_own = || {
            let own = apdu.calling_ap_title.zip(directory.own_device());
            own.is_none_or(|(title, device)| require_own(device, title, directory).is_ok())
        };
        let is_asked = |it: &&Fanout| {
            let titles = called.as_ref().zip(it.heading.head_end.as_ref());
            it.answers_until.is_some()
                && it.heading.id == id
                && titles.is_none_or(|(answered, asked)| answered == asked)
                && (calling.as_ref() == Some(&it.heading.meter) || is_own())
        };
        let Some(fanout) = self.fanouts.open.values().rfind(is_asked) else {
            return false;
        };
        // An open request to this very meter has the better claim.
        let mut written = self
            .destinations
            .of_line(from)
            .into_iter()
            .flat_map(|it| &it.written);
        let is_claimed = written.any(|it| {
            it.is_awaited_on(from)
                && (it.heading.id, &it.heading.head_end) == (id, &fanout.heading.head_end)
                && calling
                    .as_ref()
                    .is_none_or(|meter| are_related(meter, &it.heading.meter))
        });
        if is_claimed || !message.may_be_answer(Direction::FromMeter) {
            return false;
        }
        let (exchange, apdu) = (fanout.exchange, message.bytes);
        let (ticket, last) = (exchange.ticket, false);
        if let Err(error) = cx.carry(exchange, &Envelope::Answer { ticket, last, apdu }, None) {
            let line = format_args!("dropped an answer to a broadcast: {error}");
            self.log_refusal((from, Reason::Busy), calling.as_ref(), line, cx);
        }
        self.handouts.note_answer(from);
        true
    }
}
