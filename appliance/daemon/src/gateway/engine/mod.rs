//! The forwarding loop.

mod cluster;
mod drain;
mod evidence;
mod inquiry;
mod leaving;
mod messages;
mod probing;
mod setup;
mod trust;
mod usage;

use std::collections::HashMap;
use std::future::poll_fn;
use std::net::SocketAddr;
use std::task::Poll;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{DownReason, Event, Finished, Traffic};
use amphikey_model::changes::Changes;
use amphikey_model::config::Config;
use amphikey_model::evidence::Usage;
use amphikey_model::name::Name;
use amphikey_model::reason::Reason;
use amphikey_net::socket::Ends;
use amphikey_service::watchdog::Watchdog;
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};

use self::probing::Echoes;
use super::activity::Notebook;
use super::alarms::{Alarm, Alarms};
use super::clock::Time;
use super::cluster::{Cluster, News};
use super::directory::Directory;
use super::evidence_writer::EvidenceWriter;
use super::expiry::{StallDetector, Uptime};
use super::io::{ConnectionId, Happening, PortId, Side, Sockets};
use super::journal::{Journal, Summary};
use super::listeners::Listeners;
use super::receipts::Receipts;
use super::registrar::Verdict;
use super::relay::{Context, Relay};
use super::wan::{Around, End, KeyNews};
use super::workers::Workers;
use super::{clock, evidence_writer};

/// How often the relay's coarse timers are looked at.
const TICK: Duration = Duration::from_millis(200);
/// On stopping, how long answers may take to come in, then final receipts, and queues to go out.
const DRAIN: Duration = Duration::from_secs(3);
const FINAL_RECEIPTS: Duration = Duration::from_secs(2);
const FLUSH: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub enum Input {
    Accepted {
        port: PortId,
        from: SocketAddr,
        stream: TcpStream,
    },
    Datagram {
        port: PortId,
        ends: Ends,
        apdu: Vec<u8>,
    },
    Socket(Side, ConnectionId, Happening),
    Finished(Finished),
    Evidence(Box<evidence_writer::Report>),
    EvidenceUsage(Box<Usage>),
    Changes(Changes),
    Keys(Box<KeyNews>),
    Verdict(Verdict),
    Cluster(Box<News>),
    CaughtUp(oneshot::Sender<()>),
    Alarm(Alarm, Option<String>),
    Call(Call),
    Stop,
}

/// A step that runs on the engine, between two inputs.
pub struct Call(pub Box<Step>);
type Step = dyn FnOnce(&mut Engine, Instant) + Send;

impl std::fmt::Debug for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Call")
    }
}

/// Each phase of stopping ends when its work is done, or at its deadline.
#[derive(Debug, Clone, Copy)]
enum Phase {
    Running,
    AwaitingAnswers(Instant),
    AwaitingFinalReceipts(Instant),
}

#[derive(Debug)]
pub struct Engine {
    config: Config,
    fingerprint: Fingerprint,
    end: End,
    relay: Relay,
    receipts: Receipts,
    evidence_writer: EvidenceWriter,
    /// As of the input that is being handled.
    time: Time,
    stalls: StallDetector,
    directory: Directory,
    sockets: Sockets,
    listeners: Listeners,
    journal: Journal,
    alarms: Alarms,
    watchdog: Watchdog,
    workers: Workers,
    inputs: mpsc::Sender<Input>,
    phase: Phase,
    started: Instant,
    echoes: Echoes,
    /// On a hub that runs on PostgreSQL.
    cluster: Option<Box<Cluster>>,
    drain: Option<drain::Drain>,
    /// The devices that are leaving this hub, each with its step and when that began.
    partings: HashMap<Fingerprint, (drain::Parting, Instant)>,
}

impl Engine {
    /// Returns the traffic that nobody has taken yet.
    pub async fn run(mut self, mut queue: mpsc::Receiver<Input>) -> Vec<(Name, Traffic)> {
        let mut now = Instant::now();
        let mut next_tick = now + TICK;
        let mut timer = std::pin::pin!(tokio::time::sleep_until(now.into()));
        let mut is_queue_first = false;

        loop {
            self.dispatch_events(now);
            self.sockets.hurry();
            match self.phase {
                Phase::AwaitingAnswers(until) if now >= until || self.relay.is_drained() => {
                    self.receipts.close_all(now);
                    self.phase = Phase::AwaitingFinalReceipts(now + FINAL_RECEIPTS);
                    continue;
                }
                Phase::AwaitingFinalReceipts(until)
                    if now >= until || self.receipts.is_settled() =>
                {
                    break;
                }
                _ => {}
            }
            let timers = [self.end.wan().poll_timeout(), self.receipts.poll_timeout()];
            let due = timers.into_iter().flatten().fold(next_tick, Instant::min);
            if timer.is_elapsed() || due < timer.deadline().into_std() {
                timer.as_mut().reset(due.into());
            }

            let idle_since = self.stalls.is_draining().then(clock::uptime);
            tokio::select! {
                biased;
                () = &mut timer => {
                    now = self.wake(idle_since);
                    self.end.wan_mut().handle_timeout(now);
                    let (wan, sockets) = (self.end.wan(), &self.sockets);
                    self.receipts.handle_timeout(now, |peer| wan.backlog(peer, sockets) > 0);
                    if now >= next_tick {
                        next_tick = now + TICK;
                        self.tick(now);
                    }
                }
                input = self.next_input(&mut queue, is_queue_first) => {
                    is_queue_first = !is_queue_first;
                    now = self.wake(idle_since);
                    self.handle_input(now, input);
                }
            }
        }

        // Every link goes down, which answers whatever is still open.
        self.end.wan_mut().close(now);
        self.dispatch_events(now);
        let traffic = self.take_traffic();
        drop((queue, self.listeners));
        let leave_cluster = async {
            if let Some(cluster) = self.cluster {
                cluster.close().await;
            }
        };
        tokio::join!(
            self.sockets.finish_all(FLUSH),
            leave_cluster,
            self.evidence_writer.stop()
        );
        tracing::info!("stopped");
        traffic
    }

    /// Reads the clocks. `idle_since` is when the engine began to wait, if that was noted.
    fn wake(&mut self, idle_since: Option<Uptime>) -> Instant {
        self.time = Time::now();
        let idle = idle_since.map(|since| self.time.uptime.since(since));
        if let Some(stall) = self.stalls.wake(self.time.uptime, idle.unwrap_or_default()) {
            tracing::warn!(
                "this node was stalled for {stall:.1?}, so the commands that waited for it are refused"
            );
        }
        Instant::now()
    }

    /// The queue and the sockets take turns at being asked first, so that neither starves the other.
    async fn next_input(
        &mut self,
        queue: &mut mpsc::Receiver<Input>,
        is_queue_first: bool,
    ) -> Input {
        poll_fn(|cx| {
            if !is_queue_first && let Poll::Ready(input) = self.sockets.poll_input(cx) {
                return Poll::Ready(input);
            }
            match queue.poll_recv(cx) {
                Poll::Ready(Some(input)) => Poll::Ready(input),
                _ if is_queue_first => self.sockets.poll_input(cx),
                _ => Poll::Pending,
            }
        })
        .await
    }

    pub fn notebook(&self) -> Notebook {
        self.relay.notebook()
    }

    fn split_for_wan(&mut self, now: Instant) -> (&mut End, Around<'_>) {
        let Self {
            end,
            sockets,
            listeners,
            directory,
            journal,
            time,
            ..
        } = self;
        (
            end,
            Around {
                now,
                uptime: time.uptime,
                sockets,
                listeners,
                directory,
                journal,
            },
        )
    }

    fn split_for_relay(&mut self, now: Instant) -> (&mut Relay, Context<'_>) {
        let Self {
            relay,
            receipts,
            time,
            stalls,
            end,
            sockets,
            listeners,
            directory,
            journal,
            config,
            cluster,
            ..
        } = self;
        (
            relay,
            Context {
                now,
                wan: end.wan_mut(),
                time: *time,
                stalls,
                receipts,
                sockets,
                listeners,
                directory,
                journal,
                config,
                cluster: cluster.as_deref_mut(),
            },
        )
    }

    fn with_relay(&mut self, now: Instant, step: impl FnOnce(&mut Relay, &mut Context<'_>)) {
        let (relay, mut context) = self.split_for_relay(now);
        step(relay, &mut context);
    }

    fn handle_input(&mut self, now: Instant, input: Input) {
        let is_wan = |port| self.listeners.wan().is_some_and(|wan| wan.id == port);
        match input {
            Input::Accepted { port, from, stream } if is_wan(port) => {
                let limit = self.config.limits.wan_connections();
                if let (End::Hub(hub), mut around) = self.split_for_wan(now) {
                    hub.accept(from, stream, limit, &mut around);
                }
            }
            Input::Datagram { port, ends, apdu } if is_wan(port) => {
                if let End::Hub(hub) = &mut self.end {
                    hub.handle_datagram(now, ends, &apdu);
                }
            }
            Input::Socket(Side::Wan, id, happening) => {
                let (end, mut around) = self.split_for_wan(now);
                end.wan_mut().handle_socket(id, happening, &mut around);
            }
            Input::Accepted { port, from, stream } => {
                self.with_relay(now, |relay, cx| relay.accept(port, from, stream, cx))
            }
            Input::Datagram { port, ends, apdu } => self.with_relay(now, |relay, cx| {
                relay.handle_datagram(port, ends, &apdu, cx)
            }),
            Input::Socket(Side::Lan, id, happening) => {
                self.with_relay(now, |relay, cx| relay.handle_socket(id, happening, cx))
            }
            Input::Finished(finished) => self.end.wan_mut().handle_finished(now, finished),
            Input::Evidence(report) => self.handle_report(now, *report),
            Input::EvidenceUsage(usage) => self.apply_usage(now, &usage),
            Input::Changes(changes) => self.apply_changes(now, changes),
            Input::Keys(news) => self.apply_key_news(now, *news),
            Input::Verdict(verdict) => {
                if let End::Hub(hub) = &mut self.end {
                    hub.answer_enrolment(now, &verdict);
                }
            }
            Input::Cluster(news) => self.handle_cluster_news(now, *news),
            Input::CaughtUp(done) => drop(done.send(())),
            Input::Alarm(alarm, message) => self.apply_alarm(now, alarm, message),
            Input::Call(Call(step)) => step(self, now),
            Input::Stop => {
                self.phase = Phase::AwaitingAnswers(now + DRAIN);
                self.leave_cluster(now);
                self.with_relay(now, Relay::stop);
            }
        }
    }

    fn tick(&mut self, now: Instant) {
        self.with_relay(now, Relay::tick);
        self.receipts.survey(now);
        self.alarms.expire(now);
        self.alarms
            .set(now, Alarm::Stalled, self.watchdog.tick(TICK));
        if let (End::Field(field), mut around) = self.split_for_wan(now) {
            field.tick(&mut around);
            self.leave_hubs(now);
        }
        self.tick_cluster(now);
        if let End::Hub(hub) = &mut self.end {
            hub.sweep(now, &mut self.sockets, &self.directory);
        }
    }

    fn dispatch_events(&mut self, now: Instant) {
        loop {
            self.dispatch_receipt_actions(now);
            let (end, mut around) = self.split_for_wan(now);
            let Some(event) = end.wan_mut().poll_event(&mut around) else {
                break;
            };
            self.handle_event(now, event);
        }
        while let Some(job) = self.end.wan_mut().poll_job() {
            let inputs = self.inputs.clone();
            self.workers.run_job(job, move |finished| {
                drop(inputs.blocking_send(Input::Finished(finished)))
            });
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
                self.journal.session_started(now, peer, mode, handshake);
                self.with_relay(now, |relay, cx| relay.retry(&peer, cx));
            }
            Event::Ledger { peer, ledger, .. } => {
                let device = self.owner_of(&peer).cloned();
                self.receipts.open_book(now, peer, device, *ledger);
            }
            Event::Message {
                peer,
                mode,
                order,
                payload,
                ..
            } => {
                if let Err(error) = self.handle_message(now, &peer, mode, order, &payload) {
                    let from = self.end.wan().address_of(&peer);
                    let device = self.owner_of(&peer).cloned();
                    self.journal.refuse(
                        now,
                        Reason::Link.origin(&from).device(device.as_ref()),
                        format_args!("refused a message from {from}: {:?}", format!("{error:#}")),
                    );
                }
            }
            Event::Up { peer, .. } => self.link_started(now, peer),
            Event::Down { peer, reason, .. } => self.link_ended(now, peer, reason),
            Event::Duplicate { peer, path, .. } => {
                if let End::Hub(hub) = &self.end {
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
            let address = self.end.wan().address_of(&peer);
            self.journal
                .fleet
                .link_started(now, name.clone(), peer, address);
            self.announce(now, &name);
        }
    }

    fn link_ended(&mut self, now: Instant, peer: Fingerprint, reason: DownReason) {
        self.journal.link_ended(peer);
        self.partings.remove(&peer);
        let device = self.journal.fleet.link_ended(now, &peer, reason);
        // First, so that our last receipt says what became of the requests that waited.
        self.with_relay(now, |relay, cx| relay.handle_link_down(&peer, reason, cx));
        let unsigned = self.receipts.link_ended(&peer);
        if unsigned > 0 {
            let device = self.device_name(&peer);
            tracing::warn!(
                device,
                "the link of {device:?} ended with the peer's receipt missing for {unsigned} message(s)"
            );
            let who = self.split_for_relay(now).1.describe_peer(&peer);
            self.alarms.note_hang_up(now, peer, &who);
        }
        if let Some(device) = device {
            self.announce(now, &device);
        }
        if reason == DownReason::Duplicate {
            let message = "the hub has another node with this gateway's key".into();
            self.alarms
                .set(now, Alarm::DuplicateKey(self.fingerprint), Some(message));
        }
    }

    pub fn refusals_to_audit(&mut self, now: Instant, is_last: bool) -> Vec<Summary> {
        match is_last {
            true => self.journal.digest.take_rest(),
            false => self.journal.digest.take_due(now),
        }
    }

    fn device_name(&self, peer: &Fingerprint) -> String {
        self.directory.device_of_peer(peer).map_or_else(
            || self.fingerprint.to_string(),
            |device| device.name.to_string(),
        )
    }
}
