//! The [`Engine`], which passes each input to the part that it concerns.

mod cluster;
mod config;
mod dialling;
mod drain;
mod evidence;
mod messages;
mod outbox;
mod probing;
mod queries;
mod relinking;
mod trust;
mod vitals;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{DownReason, Event};
use amphikey_model::config::Config;
use amphikey_model::policy::Direction;
use amphikey_model::status::Reason;

use crate::action::Action;
use crate::alarms::{Alarm, Alarms};
use crate::cluster::{Cluster, LinkId};
use crate::directory::Directory;
use crate::expiry::StallDetector;
use crate::input::{Accepted, Incoming, Input};
use crate::outbox::Outbox;
use crate::ports::Ports;
use crate::receipts::Receipts;
use crate::relay::{Context, PassingState, Relay};
use crate::sockets::{ConnectionId, Side, Sockets, WriteOutcome};
use crate::stats::Stats;
use crate::time::Now;
use crate::wan::{KeyUpdate, Wan, WanContext};

/// The resolution of the relay's timers.
const TICK: Duration = Duration::from_millis(200);
/// On stopping, how long answers may take to come in, and then final receipts.
const DRAIN: Duration = Duration::from_secs(3);
const FINAL_RECEIPTS: Duration = Duration::from_secs(2);

/// Each phase of stopping ends when its work is done, or at its deadline.
#[derive(Debug, Clone, Copy)]
enum Phase {
    Running,
    AwaitingAnswers(Instant),
    AwaitingFinalReceipts(Instant),
    Stopped,
}

/// All forwarding state of one node. The [crate's documentation](crate) says how to drive it.
#[derive(Debug)]
pub struct Engine {
    config: Config,
    fingerprint: Fingerprint,
    wan: Wan,
    relay: Relay,
    receipts: Receipts,
    /// Only a field gateway uses the first, and only a hub the second.
    outbox: Outbox,
    passing: PassingState,

    /// As of the input that is being handled.
    time: Now,
    stalls: StallDetector,
    directory: Directory,
    sockets: Sockets,
    ports: Ports,
    stats: Stats,
    alarms: Alarms,
    vitals: vitals::VitalsState,
    /// Actions other than those for sockets and the cluster, which have their own queues.
    actions: VecDeque<Action>,
    next_tick: Instant,
    phase: Phase,
    started: Instant,

    /// On a hub that runs on PostgreSQL.
    cluster: Option<Box<Cluster>>,
    drain: Option<drain::Drain>,
    /// The devices that are moving to another hub, each with its step and when that began.
    moves: BTreeMap<Fingerprint, (drain::MoveStep, Instant)>,
}

impl Engine {
    /// Takes one input.
    pub fn handle(&mut self, now: Now, input: Input) {
        self.step(now, |engine, now| engine.handle_input(now, input));
    }

    /// Takes a TCP connection, or returns `None` if the driver must close it.
    pub fn accept(
        &mut self,
        now: Now,
        Incoming { port, from, local }: Incoming,
    ) -> Option<Accepted> {
        self.step(now, |engine, _| {
            let (limits, is_wan) = (&engine.config.limits, engine.ports.is_wan(port));
            let (max_connections, max_apdu_len) = (limits.wan_connections(), limits.apdu_len());
            if is_wan && let (Wan::Hub(hub), mut cx) = engine.split_for_wan() {
                let id = hub.accept(from, max_connections, &mut cx)?;
                return Some(Accepted {
                    id,
                    max_apdu_len: c1222::DEFAULT_MAX_APDU_LEN,
                    skips_noise: false,
                });
            }
            let id = engine.with_relay(|relay, cx| relay.accept(port, from, local, cx))?;
            // A modem may be in front of a meter, but not of a head-end.
            let skips_noise = matches!(engine.wan, Wan::Field(_));
            Some(Accepted {
                id,
                max_apdu_len,
                skips_noise,
            })
        })
    }

    /// Takes the result of the [`Action::Write`] that was just polled.
    pub fn handle_write_outcome(&mut self, outcome: WriteOutcome) {
        self.with_relay(|relay, cx| relay.handle_write_outcome(outcome, cx));
        self.settle(self.time.instant);
    }

    /// This many of a connection's queued bytes have been written or discarded. Backpressure depends on it.
    pub fn note_written(&mut self, connection: ConnectionId, len: usize) {
        self.sockets.note_written(connection, len);
    }

    /// The same for a link to another hub.
    pub fn note_written_to_hub(&mut self, link: LinkId, len: usize) {
        if let Some(cluster) = &mut self.cluster {
            cluster.note_written(link, len);
        }
    }

    /// Does all that is due. Calling it early is harmless.
    pub fn handle_timeout(&mut self, now: Now) {
        self.step(now, |engine, now| {
            engine.wan.handle_timeout(now);
            let (wan, sockets) = (&engine.wan, &engine.sockets);
            engine
                .receipts
                .handle_timeout(now, |peer| wan.backlog(peer, sockets) > 0);
            engine.relay.wake_due(now);
            if now >= engine.next_tick {
                engine.next_tick = now + TICK;
                engine.tick(now);
            }
        });
    }

    /// When to call [`handle_timeout`](Self::handle_timeout). It is never more than 200 ms away, and may
    /// be past. The engine takes a much longer gap between calls as a stall of the machine.
    pub fn poll_timeout(&self) -> Instant {
        let timers = [
            self.wan.poll_timeout(),
            self.receipts.poll_timeout(),
            self.relay.poll_timeout(),
        ];
        timers
            .into_iter()
            .flatten()
            .fold(self.next_tick, Instant::min)
    }

    /// The next thing that the driver must do. Drain these after every call that takes `&mut self`.
    pub fn poll_action(&mut self) -> Option<Action> {
        loop {
            if let Some(action) = self.sockets.poll_action() {
                return Some(Action::Socket(action));
            }
            if let Some(action) = self.cluster.as_mut().and_then(|it| it.actions.pop_front()) {
                return Some(Action::Cluster(action));
            }
            if let Some(action) = self.actions.pop_front() {
                return Some(action);
            }
            if let Some(task) = self.relay.brakes.tasks.pop_front() {
                return Some(Action::Brakes(task));
            }
            if self.relay.may_let_out() {
                self.with_relay(Relay::let_out_due);
                self.settle(self.time.instant);
                continue;
            }
            if !self.relay.may_write() {
                return None;
            }
            match self.with_relay(Relay::poll_write) {
                Some(write) => return Some(Action::Write(write)),
                None => self.settle(self.time.instant),
            }
        }
    }

    /// Whether the engine has finished after [`Input::Stop`]. Carry out its last actions, and drop it.
    pub fn is_stopped(&self) -> bool {
        matches!(self.phase, Phase::Stopped)
    }

    /// Whether [`Now::idle`] matters at present. After a pause, it shows when the sockets hold no more old input.
    pub fn needs_idle_time(&self) -> bool {
        self.stalls.is_draining()
    }

    /// Sets the time, does `work`, and then all that follows from it.
    fn step<T>(&mut self, now: Now, work: impl FnOnce(&mut Self, Instant) -> T) -> T {
        self.time = now;
        if let Some(stall) = self.stalls.wake(now.uptime, now.idle) {
            tracing::warn!(
                "this node was stalled for {stall:.1?}, so the commands that waited for it are refused"
            );
        }
        let result = work(self, now.instant);
        self.settle(now.instant);
        result
    }

    /// Passes events between the parts until none is left, and moves on with stopping.
    fn settle(&mut self, now: Instant) {
        loop {
            self.dispatch_events(now);
            self.phase = match self.phase {
                Phase::AwaitingAnswers(until) if now >= until || self.is_drained() => {
                    self.receipts.close_all(now);
                    Phase::AwaitingFinalReceipts(now + FINAL_RECEIPTS)
                }
                Phase::AwaitingFinalReceipts(until)
                    if now >= until || self.receipts.is_settled() =>
                {
                    // Closing every link fails whatever is still open.
                    self.wan.close(now);
                    Phase::Stopped
                }
                _ => return self.store_outbox(),
            };
        }
    }

    fn split_for_wan(&mut self) -> (&mut Wan, WanContext<'_>) {
        let cx = WanContext {
            now: self.time.instant,
            uptime: self.time.uptime,
            sockets: &mut self.sockets,
            ports: &self.ports,
            directory: &mut self.directory,
            stats: &mut self.stats,
        };
        (&mut self.wan, cx)
    }

    fn with_relay<T>(&mut self, work: impl FnOnce(&mut Relay, &mut Context<'_>) -> T) -> T {
        let mut cx = Context {
            now: self.time.instant,
            time: self.time,
            entering: match self.wan {
                Wan::Hub(_) => Direction::ToMeter,
                Wan::Field(_) => Direction::FromMeter,
            },
            stalls: &self.stalls,
            wan: &mut self.wan,
            receipts: &mut self.receipts,
            outbox: &mut self.outbox,
            passing: &mut self.passing,
            sockets: &mut self.sockets,
            ports: &self.ports,
            directory: &self.directory,
            stats: &mut self.stats,
            config: &self.config,
            cluster: self.cluster.as_deref_mut(),
        };
        work(&mut self.relay, &mut cx)
    }

    fn handle_input(&mut self, now: Instant, input: Input) {
        match input {
            Input::Socket(id, event) => match self.sockets.side(id) {
                Some(Side::Wan) => {
                    let (wan, mut cx) = self.split_for_wan();
                    wan.handle_socket(id, event, &mut cx);
                }
                Some(Side::Lan) => self.with_relay(|relay, cx| relay.handle_socket(id, event, cx)),
                None => {}
            },
            Input::Datagram {
                port,
                ends,
                local,
                apdu,
            } => match &mut self.wan {
                Wan::Hub(hub) if self.ports.is_wan(port) => hub.handle_datagram(now, ends, &apdu),
                _ => {
                    self.with_relay(|relay, cx| relay.handle_datagram(port, ends, local, &apdu, cx))
                }
            },
            Input::Cluster(event) => self.handle_cluster_event(now, event),
            Input::Computed(finished) => self.wan.handle_finished(now, finished),
            Input::Evidence(report) => self.handle_report(now, report.0),
            Input::EvidenceUsage(usage) => self.apply_usage(now, &usage),
            Input::OutboxStored(result) => self.note_outbox_stored(result),
            Input::Changes(changes) => self.apply_changes(now, changes),
            Input::Verdicts(verdicts) => {
                for (id, verdict) in verdicts {
                    self.with_relay(|relay, cx| relay.handle_verdict(id, verdict, cx));
                }
            }
            Input::Membership(membership) => self.apply_membership(now, membership),
            Input::Keys(update) => {
                if let KeyUpdate::InPlace(keys) = &*update {
                    self.fingerprint = keys.identity.fingerprint();
                }
                self.wan.handle_key_update(now, *update);
            }
            Input::Enrolment(reply) => {
                if let Wan::Hub(hub) = &mut self.wan {
                    hub.answer_enrolment(now, &reply);
                }
            }
            Input::Revoke(keys) => self.revoke(now, keys),
            Input::Alarm(alarm, message) => self.apply_alarm(now, alarm, message),
            Input::OverBudget(devices) => self.alarms.set_over_budget(now, devices),
            Input::Troubled(devices) => self.alarms.set_troubled(now, devices),
            Input::Machine(machine) => self.set_machine(machine),
            Input::ClosedTunnels(ids) => self.vitals.closed_tunnels = ids,
            Input::Drain => self.start_drain(now),
            Input::Resume => self.undo_drain(now),
            Input::Stop => {
                self.phase = Phase::AwaitingAnswers(now + DRAIN);
                self.leave_cluster(now);
                self.with_relay(Relay::stop);
            }
        }
    }

    fn tick(&mut self, now: Instant) {
        self.with_relay(Relay::tick);
        self.tick_outbox_alarms(now);
        self.receipts.renew_largest(now);
        self.alarms.expire(now);
        self.tick_vitals(now);

        if let (Wan::Field(field), mut cx) = self.split_for_wan() {
            field.tick(&mut cx);
            self.leave_hubs(now);
        }
        self.tick_cluster(now);
        if let Wan::Hub(hub) = &mut self.wan {
            hub.sweep(now, &mut self.sockets, &self.directory);
            for (device, problem) in hub.take_problems() {
                let message = problem.map(|problem| format!("{device:?} {problem}"));
                self.alarms.set(now, Alarm::Assignment(device), message);
            }
        }
    }

    fn dispatch_events(&mut self, now: Instant) {
        loop {
            self.dispatch_receipt_actions(now);
            self.with_relay(Relay::move_kept_messages);
            let (wan, mut cx) = self.split_for_wan();
            let Some(event) = wan.poll_event(&mut cx) else {
                break;
            };
            self.handle_event(now, event);
        }
        while let Some(job) = self.wan.poll_job() {
            self.actions.push_back(Action::Compute(job));
        }
        while let Some(action) = match &mut self.wan {
            Wan::Hub(hub) => hub.poll_task().map(Box::new).map(Action::Registry),
            Wan::Field(field) => field.poll_task().map(Box::new).map(Action::Keys),
        } {
            self.actions.push_back(action);
        }
    }

    fn handle_event(&mut self, now: Instant, event: Event) {
        match event {
            Event::Session {
                peer,
                mode,
                handshake,
                ..
            } => {
                tracing::debug!(device = self.device_name(&peer), %mode, "{mode} session with {peer}: {handshake:?}");
                self.stats.session_started(now, peer, mode, handshake);
                self.with_relay(|relay, cx| relay.retry(&peer, cx));
            }
            Event::Ledger { peer, ledger, .. } => {
                let device = self.owner_of(&peer).cloned();
                self.receipts.open_session(now, peer, device, *ledger);
            }
            Event::Message {
                peer,
                mode,
                order,
                payload,
                ..
            } => {
                if let Err(error) = self.handle_message(peer, mode, order, &payload) {
                    let from = self.wan.address_of(&peer);
                    let device = self.owner_of(&peer).cloned();
                    let line =
                        format_args!("refused a message from {from}: {:?}", format!("{error:#}"));
                    let refused = Reason::Link.origin(&from).device(device.as_ref());
                    self.stats.refuse(now, refused, line);
                }
            }
            Event::Up { peer, .. } => self.link_started(now, peer),
            Event::Down { peer, reason, .. } => self.link_ended(now, peer, reason),
            Event::Duplicate { peer, path, .. } => {
                if let Wan::Hub(hub) = &self.wan {
                    let ip = hub.describe_path(Some(path));
                    tracing::warn!("a second node with the key {peer} dialled from {ip}");
                }
                let message = format!("two nodes hold the key of {:?}", self.device_name(&peer));
                self.alarms
                    .set(now, Alarm::DuplicateKey(peer), Some(message));
            }
            _ => {}
        }
    }

    fn link_started(&mut self, now: Instant, peer: Fingerprint) {
        if let Some(name) = self.owner_of(&peer).cloned() {
            let address = self.wan.address_of(&peer);
            self.stats
                .fleet
                .link_started(now, name.clone(), peer, address);
            self.announce(now, &name);
        }
    }

    fn link_ended(&mut self, now: Instant, peer: Fingerprint, reason: DownReason) {
        self.stats.link_ended(peer);
        self.moves.remove(&peer);
        self.vitals.link_ended(&peer);
        let device = self.stats.fleet.link_ended(now, &peer, reason);
        // This comes first, so that our last receipt has the outcome of each queued request.
        self.with_relay(|relay, cx| relay.handle_link_down(&peer, reason, cx));
        let unsigned = self.receipts.link_ended(&peer);
        if unsigned > 0 {
            let device = self.device_name(&peer);
            tracing::warn!(
                device,
                "the link of {device:?} ended with the peer's receipt missing for {unsigned} message(s)"
            );
            let who = self.with_relay(|_, cx| cx.describe_peer(&peer));
            self.alarms.note_hang_up(now, peer, &who);
        }
        if let Some(device) = device {
            self.alarms
                .set(now, Alarm::Outbox(Some(device.clone())), None);
            self.announce(now, &device);
        }
        if reason == DownReason::Duplicate {
            let message = "the hub has another node with this gateway's key".into();
            self.alarms
                .set(now, Alarm::DuplicateKey(self.fingerprint), Some(message));
        }
    }

    fn device_name(&self, peer: &Fingerprint) -> String {
        self.directory.device_of_peer(peer).map_or_else(
            || self.fingerprint.to_string(),
            |device| device.name.to_string(),
        )
    }
}
