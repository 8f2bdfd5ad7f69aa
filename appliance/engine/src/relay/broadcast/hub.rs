//! On a hub, takes a head-end's broadcast, splits it into one [part](super::parts) for each
//! device, and sums up what became of it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::Ticket;
use amphikey_model::broadcast::{
    BroadcastRecord, BroadcastSummary, Called, Finding, Reach, ReachCounts, Scope,
};
use amphikey_model::name::Name;
use amphikey_model::policy::{Class, Direction, Inspected};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode, ResponseControl};
use sha2::{Digest as _, Sha256};

use super::loops::RecentBroadcasts;
use super::parts::{Part, Stage};
use crate::cluster::{BroadcastFrame, Frame, LinkId, Route};
use crate::directory::Device;
use crate::hashing::FastMap;
use crate::relay::brakes::Recipient;
use crate::relay::classify::{check_content, plan_broadcast};
use crate::relay::fault::{Fault, ReturnAddress};
use crate::relay::ingress::Intake;
use crate::relay::pending::Expectation;
use crate::relay::stamping::lifetime;
use crate::relay::{Context, Relay};
use crate::sockets::ConnectionId;
use crate::time::Uptime;

/// The most broadcasts under way, and the most bytes that they hold together.
const MAX_OPEN: usize = 1024;
const MAX_BYTES: usize = 64 << 20;
/// The most that wait for the registry's list, which holds no more either.
const MAX_UNLISTED: usize = 1000;
const MAX_UNLISTED_BYTES: usize = 32 << 20;
/// How long after a broadcast's expiry a device's report may still arrive, and then another hub's.
const REPORT_TIMEOUT: Duration = Duration::from_secs(5);
const HUB_TIMEOUT: Duration = Duration::from_secs(2);
/// This many names always fit in a frame, beside the APDU.
const DEVICES_IN_A_FRAME: usize = 4096;
/// A broadcast's number is the flow of its tickets. They start here, far from those of real flows.
const FIRST_ID: u64 = 1 << 62;

#[derive(Debug, Default)]
pub struct Broadcasts {
    pub open: BTreeMap<u64, Broadcast>,
    begun: u64,
    pub bytes: usize,
    /// The parts that wait for a link's session or for its report, oldest first.
    pub by_peer: BTreeSet<(Fingerprint, Ticket)>,
    /// For each flow, how many of its broadcasts may still be answered.
    awaited: FastMap<ConnectionId, usize>,
    recent: RecentBroadcasts,
    unlisted: VecDeque<BroadcastRecord>,
    unlisted_bytes: usize,
}

pub struct Broadcast {
    pub sender: Sender,
    pub origin: String,
    pub listener: Name,
    pub title: ApTitle,
    pub apdu: Vec<u8>,
    pub segment_len: u32,
    pub invocation_id: u32,
    pub control: ResponseControl,
    arrived: Instant,
    pub received: Uptime,
    pub parts: Vec<Part>,
    pub unsettled: usize,
    pub findings: Vec<Finding>,
    /// Why the first meter that it has missed was not reached.
    pub failure: Option<ResponseCode>,
    pub is_answered: bool,
    /// Its share of [`Broadcasts::bytes`].
    pub bytes: usize,
    /// When its parts are given up or, once all are settled, its answers.
    deadline: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sender {
    Flow(ConnectionId),
    /// Another hub has passed it on for some devices, under this ticket.
    Hub(LinkId, Ticket),
}

impl Broadcasts {
    pub fn has_flow(&self, flow: ConnectionId) -> bool {
        self.awaited.contains_key(&flow)
    }

    /// Whether this ticket is of a broadcast, open or not.
    pub fn has_issued(&self, ticket: Ticket) -> bool {
        (FIRST_ID..FIRST_ID + self.begun).contains(&ticket.flow)
    }

    pub fn are_settled(&self) -> bool {
        self.open.values().all(|it| it.unsettled == 0)
    }

    pub fn take_unlisted(&mut self) -> Vec<BroadcastRecord> {
        self.unlisted_bytes = 0;
        std::mem::take(&mut self.unlisted).into()
    }

    fn list(&mut self, record: BroadcastRecord) {
        let size = |it: &BroadcastRecord| -> usize {
            it.findings.iter().map(|it| it.meters.0.len()).sum()
        };
        while (self.unlisted.len() >= MAX_UNLISTED || self.unlisted_bytes > MAX_UNLISTED_BYTES)
            && let Some(oldest) = self.unlisted.pop_front()
        {
            self.unlisted_bytes -= size(&oldest);
        }
        self.unlisted_bytes += size(&record);
        self.unlisted.push_back(record);
    }
}

impl Relay {
    /// Takes a request from a LAN connection if it is addressed to many meters, and says whether it was.
    pub fn take_broadcast(
        &mut self,
        intake: Intake,
        message: &Inspected<'_>,
        listener: &Name,
        cx: &mut Context<'_>,
    ) -> bool {
        // If another hub took it for one meter's, our registries differ, and `classify` refuses it.
        if intake.forwarded.is_some() || !cx.is_for_many(message) {
            return false;
        }
        if let Err(fault) = self.begin_broadcast(intake, message, listener, cx) {
            let (flow, from) = (intake.flow, self.connections.describe(intake.flow));
            let line = format_args!("refused a broadcast from {from} with {fault}");
            self.log_refusal(
                (flow, fault.reason),
                cx.meter_of(message).as_ref(),
                line,
                cx,
            );
            self.connections.note_fault(flow, &fault, cx.sockets);
            let is_retry = fault.reason == Reason::Duplicate;
            if message.response_control() != ResponseControl::Never && !is_retry {
                self.write_error(flow, &ReturnAddress::of(&message.apdu), fault.code, cx);
            }
        }
        true
    }

    fn begin_broadcast(
        &mut self,
        intake: Intake,
        message: &Inspected<'_>,
        listener: &Name,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        check_content(message)?;
        let directory = cx.directory;
        let title = cx.meter_of(message).filter(|_| !message.apdu.is_segment());
        let title = title.ok_or_else(|| Fault::busy("its title has just become a group's"))?;
        let called = directory.called(&title);
        if called == Called::Undeclared {
            let cause = format!(
                "{title} looks like a group's title; declare its members with `amphikey multicast add`, or add it as a meter at an address of its own"
            );
            return Err(Fault::new(ResponseCode::UAT, cause));
        }
        self.check_broadcast_retry(intake.flow, message, cx)?;
        let origin = self.connections.sender_of(intake.flow);
        let digest = self.check_broadcast(message, &origin, cx)?;
        cx.check_stall(intake.received)?;
        let devices = directory.scopes_of(&called);
        if devices.is_empty() {
            let cause = format!("no registered meter is reached by {title}");
            return Err(Fault::new(ResponseCode::UAT, cause));
        }
        if !self.count_broadcast((intake, message), listener.as_str(), &devices, cx)? {
            return Ok(());
        }
        self.broadcasts.recent.note(cx.now, (&digest, &origin));

        let sender = Sender::Flow(intake.flow);
        let mut broadcast = Broadcast::new(sender, message, (origin, listener, title), cx);
        (broadcast.received, broadcast.segment_len) = (intake.received, intake.segment_len);
        let mut elsewhere = BTreeMap::<_, Vec<_>>::new();
        for (Device { name, .. }, _) in devices {
            match cx.cluster.as_ref().map(|cluster| cluster.best_route(name)) {
                Some(Route::Via(link)) => elsewhere.entry(link).or_default().push(name.clone()),
                _ => broadcast.parts.push(Part::own(name)),
            }
        }
        for (link, names) in elsewhere {
            let parts = names.chunks(DEVICES_IN_A_FRAME).map(|names| Part {
                devices: names.to_vec(),
                stage: Stage::Via(link),
                is_settled: false,
            });
            broadcast.parts.extend(parts);
            broadcast.deadline =
                cx.now + lifetime(&cx.config.limits) + REPORT_TIMEOUT + HUB_TIMEOUT;
        }
        if broadcast.control != ResponseControl::Never {
            *self.broadcasts.awaited.entry(intake.flow).or_default() += 1;
        }
        self.open_broadcast(broadcast, cx);
        Ok(())
    }

    /// [`pass_brakes`](Self::pass_brakes) for all its meters at once, whichever hub holds them.
    fn count_broadcast(
        &mut self,
        (intake, message): (Intake, &Inspected<'_>),
        listener: &str,
        devices: &[(&Device, Scope)],
        cx: &mut Context<'_>,
    ) -> Result<bool, Fault> {
        let directory = cx.directory;
        if !directory.policy.has_brakes()
            || message.classes(Direction::ToMeter) == [Class::Telemetry]
        {
            return Ok(true);
        }
        let plans = Vec::from_iter(devices.iter().map(|(device, scope)| {
            (
                *device,
                plan_broadcast(message, listener, device, scope, directory),
            )
        }));
        // Only a collector knows who listens to a multicast. One operator can declare its members, so
        // a brake that is on does not go by those.
        let is_doubted =
            |scope: &Scope| matches!(scope, Scope::Listed(_)) && !self.brakes.trips.is_empty();
        for (device, _) in devices.iter().filter(|it| is_doubted(&it.1)) {
            let listeners = device.meters.iter().map(|it| Recipient {
                device: &device.name,
                meter: &it.ap_title,
                is_unknown_subtree: it.subtree,
            });
            self.require_brakes_off(message, listener, listeners, cx)?;
        }
        let recipients = plans.iter().flat_map(|(device, plan)| {
            plan.recipients().map(|(listed, _)| Recipient {
                device: &device.name,
                meter: &listed.title,
                is_unknown_subtree: listed.is_subtree,
            })
        });
        self.pass_brakes((intake, message), listener, recipients, cx)
    }

    /// Takes a broadcast that another hub passes on for devices that this one holds.
    pub fn handle_hub_broadcast(
        &mut self,
        link: LinkId,
        frame: &BroadcastFrame<'_>,
        cx: &mut Context<'_>,
    ) {
        let (ticket, stamp) = (frame.ticket, self.forwarded.take_stamp(link));
        let message = cx.inspect(frame.apdu).ok();
        let title = message.as_ref().and_then(|message| cx.meter_of(message));
        let (Some(message), Some(title), Some((received, origin))) = (message, title, stamp) else {
            return cx.tell_hub(link, &Frame::Finding(ticket, &[]));
        };
        let checked = self.check_broadcast(&message, &origin, cx);
        if let Ok(digest) = &checked {
            self.broadcasts.recent.note(cx.now, (digest, &origin));
        }
        let sender = Sender::Hub(link, ticket);
        let mut broadcast = Broadcast::new(sender, &message, (origin, &frame.listener, title), cx);
        broadcast.received = received;
        broadcast.segment_len = frame.segment_len;
        broadcast.parts.extend(frame.devices.iter().map(Part::own));
        match checked {
            Ok(_) => self.open_broadcast(broadcast, cx),
            Err(fault) => {
                for device in &frame.devices {
                    broadcast.miss(device, Reach::Failed, &fault, cx);
                }
                broadcast.report_to_hub(cx);
            }
        }
    }

    /// Returns its digest, unless it is an echo or there is no room for it.
    fn check_broadcast(
        &mut self,
        message: &Inspected<'_>,
        origin: &str,
        cx: &mut Context<'_>,
    ) -> Result<[u8; 32], Fault> {
        let digest = Sha256::digest(message.bytes).into();
        let is_connected = |first: &str| self.connections.is_stream_from(first);
        (self.broadcasts.recent).check(cx.now, (&digest, origin), is_connected)?;
        while self.broadcasts.open.len() >= MAX_OPEN || self.broadcasts.bytes > MAX_BYTES {
            let mut open = self.broadcasts.open.iter();
            let oldest = open.find(|(_, it)| it.unsettled == 0).map(|(id, _)| *id);
            let busy = || Fault::busy("too many broadcasts are under way");
            self.close_broadcast(oldest.ok_or_else(busy)?, cx);
        }
        Ok(digest)
    }

    /// A UDP head-end sends a request again for want of an answer. Only its latest one counts.
    fn check_broadcast_retry(
        &self,
        flow: ConnectionId,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Result<(), Fault> {
        let wants_answer = message.response_control() == ResponseControl::Always;
        let mut open = self.broadcasts.open.values();
        let is_retry = |first: &Broadcast| {
            let is_young = cx.now - first.arrived < lifetime(&cx.config.limits);
            first.apdu == message.bytes && (is_young || !first.is_answered)
        };
        if wants_answer
            && self.connections.is_datagram(flow)
            && open
                .rfind(|it| it.sender == Sender::Flow(flow))
                .is_some_and(is_retry)
        {
            let cause = "its first copy has gone out, and no meter must get it twice";
            return Err(Fault::of(Reason::Duplicate, cause));
        }
        Ok(())
    }

    fn open_broadcast(&mut self, mut broadcast: Broadcast, cx: &mut Context<'_>) {
        let (flow, count) = (FIRST_ID + self.broadcasts.begun, broadcast.parts.len());
        broadcast.unsettled = count;
        self.broadcasts.begun += 1;
        self.broadcasts.bytes += broadcast.bytes;
        self.broadcasts.open.insert(flow, broadcast);
        for request in 0..count as u32 {
            self.send_part(Ticket { flow, request }, cx);
        }
    }

    /// All of its parts are settled. It stays open while meters may still answer.
    pub fn sum_up(&mut self, id: u64, cx: &mut Context<'_>) {
        let Some(it) = self.broadcasts.open.get_mut(&id) else {
            return;
        };
        let mut counts = ReachCounts::default();
        counts.add(&it.findings);
        let may_have_run = counts.reached + counts.unknown > 0;
        let window = Expectation::new(it.control, cx.now, &cx.config.limits);
        let window = window.filter(|_| may_have_run);
        it.deadline = window.map_or(cx.now, |window| window.deadline);
        match it.sender {
            Sender::Hub(..) => it.report_to_hub(cx),
            Sender::Flow(flow) => {
                let (record, error) = (it.record(counts, cx), it.error(counts, cx));
                cx.stats.totals.broadcasts += 1;
                cx.stats.totals.broadcast_meters.add(&record.findings);
                self.broadcasts.list(record);
                if let Some(error) = error {
                    self.write(flow, error, cx);
                }
            }
        }
        if window.is_none() {
            self.close_broadcast(id, cx);
        }
    }

    fn close_broadcast(&mut self, id: u64, cx: &mut Context<'_>) {
        let Some(closed) = self.broadcasts.open.remove(&id) else {
            return;
        };
        self.broadcasts.bytes -= closed.bytes;
        if let (Sender::Flow(flow), true) =
            (closed.sender, closed.control != ResponseControl::Never)
        {
            match self.broadcasts.awaited.get_mut(&flow) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(self.broadcasts.awaited.remove(&flow)),
            }
            self.release(flow, cx);
        }
    }

    /// Gives up on the broadcasts that are overdue, or on all.
    pub fn expire_broadcasts(&mut self, is_stopping: bool, cx: &mut Context<'_>) {
        let open = self.broadcasts.open.iter();
        let due = open.filter(|(_, it)| cx.now >= it.deadline || (is_stopping && it.unsettled > 0));
        for (flow, unsettled, parts) in
            Vec::from_iter(due.map(|(id, it)| (*id, it.unsettled, it.parts.len())))
        {
            if unsettled == 0 {
                self.close_broadcast(flow, cx);
                continue;
            }
            let fault = match is_stopping {
                true => Fault::of(Reason::LinkLost, "the hub stopped before it had a report"),
                false => Fault::of(Reason::NoAnswer, "no report came in time"),
            };
            for request in 0..parts as u32 {
                self.abandon_part(Ticket { flow, request }, &fault, cx);
            }
        }
    }
}

impl Broadcast {
    fn new(
        sender: Sender,
        message: &Inspected<'_>,
        (origin, listener, title): (String, &Name, ApTitle),
        cx: &Context<'_>,
    ) -> Self {
        Self {
            sender,
            origin,
            listener: listener.clone(),
            title,
            apdu: message.bytes.to_vec(),
            segment_len: 0,
            invocation_id: message.apdu.calling_invocation_id.value(),
            control: message.response_control(),
            arrived: cx.now,
            received: cx.stalls.arrival(),
            parts: Vec::new(),
            unsettled: 0,
            findings: Vec::new(),
            failure: None,
            is_answered: false,
            bytes: message.bytes.len(),
            deadline: cx.now + lifetime(&cx.config.limits) + REPORT_TIMEOUT,
        }
    }

    /// Notes that none of a device's meters is known to be reached.
    pub fn miss(&mut self, name: &Name, reach: Reach, fault: &Fault, cx: &mut Context<'_>) {
        let directory = cx.directory;
        let device = directory.device_named(name);
        let scope = device.and_then(|it| directory.scope_of(&directory.called(&self.title), it));
        let (Some(device), Some(scope), Ok(message)) = (device, scope, cx.inspect(&self.apdu))
        else {
            return;
        };
        let plan = plan_broadcast(&message, self.listener.as_str(), device, &scope, directory);
        let meters = plan
            .recipients()
            .map(|(it, _)| (it.clone(), reach, fault.cause.as_str()));
        self.note(plan.left_out(name), &Fault::of(Reason::Policy, ""), cx);
        self.note(Finding::group(name, meters), fault, cx);
    }

    /// Adds findings about one device. If they are of meters that it has missed, that is one refusal.
    pub fn note(&mut self, findings: Vec<Finding>, fault: &Fault, cx: &mut Context<'_>) {
        let missed = || findings.iter().filter(|it| it.reach != Reach::Reached);
        if let Some(Finding {
            device,
            reach,
            cause,
            ..
        }) = missed().next()
        {
            let (title, count) = (&self.title, missed().map(|it| it.count).sum::<u32>());
            let line = format_args!(
                "a broadcast to {title} has missed {count} meter(s) behind {device:?}: {cause}"
            );
            let refused = fault.reason.origin(&self.origin).meter(Some(title));
            cx.stats.refuse(cx.now, refused.device(Some(device)), line);
            self.failure = self
                .failure
                .or((*reach != Reach::LeftOut).then_some(fault.code));
        }
        self.findings.extend(findings);
    }

    fn report_to_hub(&mut self, cx: &mut Context<'_>) {
        if let Sender::Hub(link, ticket) = self.sender {
            for finding in std::mem::take(&mut self.findings) {
                cx.tell_hub(link, &Frame::Finding(ticket, &finding.to_bytes()));
            }
            cx.tell_hub(link, &Frame::Finding(ticket, &[]));
        }
    }

    fn record(&mut self, counts: ReachCounts, cx: &mut Context<'_>) -> BroadcastRecord {
        let (message, id) = (
            cx.inspect(&self.apdu).ok(),
            cx.receipts.rng.next_u64() >> 16,
        );
        let tables = message.iter().flat_map(|it| &it.tables);
        let tables = BTreeSet::from_iter(tables.filter_map(|it| it.table()));
        let summary = BroadcastSummary {
            id: format!("{id:012x}"),
            time: cx.time.time_of(self.arrived),
            ap_title: self.title.to_string(),
            origin: self.origin.clone(),
            class: (message.as_ref()).map_or(Class::Opaque, |it| it.classes(Direction::ToMeter)[0]),
            tables: tables.iter().take(8).map(ToString::to_string).collect(),
            devices: self.parts.iter().map(|it| it.devices.len() as u64).sum(),
            counts,
        };
        let findings = std::mem::take(&mut self.findings);
        BroadcastRecord { summary, findings }
    }

    /// What its head-end is told. To one that wants only errors, silence would say that all is well.
    fn error(&self, counts: ReachCounts, cx: &Context<'_>) -> Option<Vec<u8>> {
        let is_partial = counts.failed + counts.unknown > 0;
        let code = match self.control {
            ResponseControl::Never => return None,
            _ if counts.reached == 0 && !is_partial => ResponseCode::ISC,
            _ if counts.reached + counts.unknown == 0 => self.failure.unwrap_or(ResponseCode::NETR),
            _ if counts.reached == 0 && !self.is_answered => ResponseCode::NETR,
            ResponseControl::OnError if is_partial => ResponseCode::NETR,
            _ => return None,
        };
        let to = ReturnAddress::of(&cx.inspect(&self.apdu).ok()?.apdu);
        Some(to.error(code, cx.config.limits.apdu_len()))
    }
}

/// Leaves out the APDU, which may hold a password.
impl std::fmt::Debug for Broadcast {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Broadcast({}, {} unsettled)", self.title, self.unsettled)
    }
}

impl Context<'_> {
    /// Whether a head-end's message is addressed to many meters, or might be.
    pub fn is_for_many(&self, message: &Inspected<'_>) -> bool {
        let title = self
            .meter_of(message)
            .filter(|_| self.entering == Direction::ToMeter);
        title.is_some_and(|title| self.directory.called(&title) != Called::Meter)
    }
}
