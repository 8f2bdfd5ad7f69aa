//! Drives one engine as the daemon does, but on the virtual network, disk and clock.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use amphikey_engine::{
    Action, BrakeTask, Engine, EvidenceTask, EvidenceWriter, Input, KeyTask, KeyUpdate, Now,
    OutboxPage, SocketEvent, Uptime,
};
use amphikey_model::registration::Registration;
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng};

use super::connections::{Connections, LAN_PORT};
use super::disk::Disk;
use super::hub_links::{CLUSTER_PORT, HubLinks};
use super::lan::is_request;
use super::network::{Host, Network, Packet, Socket};
use super::setup::{Role, Settings};
use super::{Rng, trace};

/// How long a handshake's public-key work takes, a write to the disk, and a report from its thread.
const COMPUTE_TIME: Duration = Duration::from_millis(1);
const DISK_TIME: Duration = Duration::from_millis(3);
const REPORT_TIME: Duration = Duration::from_micros(50);
const KEY_FILE_RETRY: Duration = Duration::from_secs(5);
/// What a right wall clock shows when a run begins.
pub const FIRST_WALL_TIME: Timestamp = Timestamp::constant(1_800_000_000, 0);

pub struct Node {
    pub host: Host,
    pub settings: Settings,
    pub disk: Disk,
    /// How wrong its wall clock is.
    pub skew: SignedDuration,
    /// The `command_expiry_seconds` that it last started with.
    pub command_expiry: Duration,
    /// Its uptime at the world's time zero, until its power is cut.
    pub boot: Option<Duration>,
    pub process: Option<Process>,
}

/// All that a kill destroys.
pub struct Process {
    pub engine: Engine,
    pub is_frozen: bool,
    /// What it has yet to write to the registry.
    pub registrations: Vec<Registration>,
    pub brake_tasks: Vec<BrakeTask>,
    clock: Clock,
    rng: Rng,
    connections: Connections,
    hub_links: HubLinks,
    writer: EvidenceWriter,
    /// The writer's next batch, and when the first of it came.
    tasks: (Vec<EvidenceTask>, Duration),
    /// Sorted by time.
    inbox: VecDeque<(Duration, Event)>,
    /// Asking the engine costs more than a step of the simulator, so this is kept.
    pub next_wakeup: Duration,
}

pub enum Event {
    Packet(Socket, Packet),
    Input(Input),
    WriteKeys(Box<KeyTask>),
    WriteOutbox(Vec<OutboxPage>),
}

struct Clock {
    /// The `Instant` and the uptime at the world's time zero.
    origin: (Instant, Duration),
    last_active: Duration,
}

impl Clock {
    fn read(&self, now: Duration, skew: SignedDuration) -> Now {
        Now {
            instant: self.origin.0 + now,
            uptime: Uptime::from_micros((self.origin.1 + now).as_micros() as u64),
            wall: FIRST_WALL_TIME + now + skew,
            idle: now - self.last_active,
        }
    }

    fn world_time(&self, instant: Instant) -> Duration {
        instant - self.origin.0
    }
}

impl Node {
    pub fn is_hub(&self) -> bool {
        matches!(self.settings.role, Role::Hub)
    }

    pub fn start(&mut self, network: &mut Network, rng: &mut Rng) {
        trace::set_context(network.now, Some(self.host));
        let clock = Clock {
            origin: (
                Instant::now(),
                *(self.boot).get_or_insert(Duration::from_secs(rng.random_range(0..100_000))),
            ),
            last_active: network.now,
        };
        let setup = (self.settings).load(self.host, &self.disk, Rng::from_rng(rng));
        self.command_expiry = setup.config.limits.command_expiry();
        let addresses = setup.ports.iter().map(|port| port.address);
        for address in addresses.chain([self.host.port(CLUSTER_PORT)]) {
            network.listen(address, true);
        }
        self.process = Some(Process {
            engine: Engine::new(clock.read(network.now, self.skew), setup).unwrap(),
            is_frozen: false,
            registrations: Vec::new(),
            brake_tasks: Vec::new(),
            clock,
            rng: Rng::from_rng(rng),
            connections: Connections::default(),
            hub_links: HubLinks::default(),
            writer: EvidenceWriter::default(),
            tasks: Default::default(),
            inbox: VecDeque::new(),
            next_wakeup: network.now,
        });
        self.call(network, |_, _| {});
    }

    /// Calls the engine, and carries out what it then asks for.
    pub fn call<T>(
        &mut self,
        network: &mut Network,
        call: impl FnOnce(&mut Engine, Now) -> T,
    ) -> T {
        trace::set_context(network.now, Some(self.host));
        let process = self.process.as_mut().expect("the node is running");
        let now = process.clock.read(network.now, self.skew);
        let result = call(&mut process.engine, now);
        process.carry_out_actions(self.host, now, network);
        process.schedule(&self.disk);
        result
    }

    /// Does one thing that is due. Timers go first, as in the daemon. Returns the requests that the
    /// engine has read at its LAN port.
    pub fn step(&mut self, network: &mut Network) -> Vec<Vec<u8>> {
        let (host, time, disk) = (self.host, network.now, &mut self.disk);
        trace::set_context(time, Some(host));
        let process = self.process.as_mut().expect("the node is running");
        let mut now = process.clock.read(time, self.skew);
        let is_due = |at: Option<Duration>| at.is_some_and(|at| at <= time);

        let (mut inputs, mut is_from_lan) = (Vec::new(), false);
        if process.engine.poll_timeout() <= now.instant {
            process.engine.handle_timeout(now);
            process.clock.last_active = time;
        } else if is_due(process.hub_links.next_timeout()) {
            let event = process.hub_links.handle_timeout(host, network);
            inputs.extend(event.map(Input::Cluster));
        } else if is_due(process.next_disk_work(disk)) {
            disk.now = time;
            process.write_evidence(now, disk);
        } else if let Some((_, event)) = process.inbox.pop_front_if(|it| it.0 <= time) {
            inputs = match event {
                Event::Input(input) => vec![input],
                Event::Packet(socket, packet) => {
                    is_from_lan = network.local(socket).port() == LAN_PORT;
                    process.receive(now, socket, packet, network)
                }
                Event::WriteOutbox(pages) if time < disk.stalled_until => {
                    process.post(disk.stalled_until, Event::WriteOutbox(pages));
                    Vec::new()
                }
                Event::WriteOutbox(mut pages) => {
                    // One at a time, so that a kill can fall between two.
                    let result = disk.write_page(pages.remove(0));
                    if result.is_ok() && !pages.is_empty() {
                        process.post(time + DISK_TIME, Event::WriteOutbox(pages));
                        Vec::new()
                    } else {
                        vec![Input::OutboxStored(result)]
                    }
                }
                Event::WriteKeys(task) if disk.is_full => {
                    process.post(time + KEY_FILE_RETRY, Event::WriteKeys(task));
                    Vec::new()
                }
                Event::WriteKeys(task) => Vec::from_iter(write_keys(*task, &self.settings, disk)),
            };
        }
        process.carry_out_actions(host, now, network);
        let requests = Vec::from_iter(inputs.iter().filter_map(|input| {
            match input {
                Input::Socket(_, SocketEvent::Apdu(apdu)) | Input::Datagram { apdu, .. } => {
                    (is_from_lan && !matches!(self.settings.role, Role::Hub) && is_request(apdu))
                        .then(|| apdu.clone())
                }
                _ => None,
            }
        }));
        for input in inputs {
            process.engine.handle(now, input);
            process.carry_out_actions(host, now, network);
            (process.clock.last_active, now.idle) = (time, Duration::ZERO);
        }
        process.schedule(disk);
        requests
    }

    /// Ends the process in good order, once its engine has stopped.
    pub fn exit(&mut self, network: &mut Network) {
        let mut process = self.process.take().expect("the node is running");
        let now = process.clock.read(network.now, self.skew);
        process.write_evidence(now, &mut self.disk);
        process.writer.flush(now.instant, &mut self.disk);
        for (_, event) in process.inbox {
            if let Event::WriteOutbox(pages) = event {
                pages
                    .into_iter()
                    .for_each(|page| drop(self.disk.write_page(page)));
            }
        }
        network.crash(self.host, false);
    }
}

impl Process {
    pub fn post(&mut self, at: Duration, event: Event) {
        // Each holds the whole registry, so an older one must not come after a newer.
        let is_changes = |event: &Event| matches!(event, Event::Input(Input::Changes(_)));
        if is_changes(&event) {
            self.inbox
                .retain(|older| older.0 <= at || !is_changes(&older.1));
        }
        let place = self.inbox.partition_point(|earlier| earlier.0 <= at);
        self.inbox.insert(place, (at, event));
        self.next_wakeup = self.next_wakeup.min(at);
    }

    /// Whether it has been told of a revocation, and has yet to read that.
    pub fn has_unread_revocation(&self) -> bool {
        let mut events = self.inbox.iter();
        events.any(|(_, event)| matches!(event, Event::Input(Input::Revoke(_))))
    }

    fn schedule(&mut self, disk: &Disk) {
        let others = [
            self.hub_links.next_timeout(),
            self.next_disk_work(disk),
            self.inbox.front().map(|event| event.0),
        ];
        let timeout = self.clock.world_time(self.engine.poll_timeout());
        self.next_wakeup = others.into_iter().flatten().fold(timeout, Duration::min);
    }

    fn receive(
        &mut self,
        now: Now,
        socket: Socket,
        packet: Packet,
        network: &mut Network,
    ) -> Vec<Input> {
        if [network.local(socket).port(), network.remote(socket).port()].contains(&CLUSTER_PORT) {
            let events = self.hub_links.receive(socket, packet, network);
            return events.into_iter().map(Input::Cluster).collect();
        }
        (self.connections).receive(now, (socket, packet), &mut self.engine, network)
    }

    fn carry_out_actions(&mut self, host: Host, now: Now, network: &mut Network) {
        let time = network.now;
        while let Some(action) = self.engine.poll_action() {
            match action {
                Action::Socket(action) => {
                    let opened = (self.connections).act(host, action, &mut self.engine, network);
                    if let Some(socket) = opened {
                        self.post(time, Event::Packet(socket, Packet::Connected));
                    }
                }
                Action::Write(write) => {
                    let outcome = self.connections.write(now, write, network);
                    self.engine.handle_write_outcome(outcome);
                }
                Action::Cluster(action) => self.hub_links.act(action, &mut self.engine, network),
                Action::Compute(job) => {
                    let input = Input::Computed(job.run(&mut self.rng));
                    self.post(time + COMPUTE_TIME, Event::Input(input));
                }
                Action::Evidence(task) => {
                    if self.tasks.0.is_empty() {
                        self.tasks.1 = time;
                    }
                    self.tasks.0.push(task);
                }
                Action::Brakes(task) => self.brake_tasks.push(task),
                Action::Outbox(pages) => self.post(time + DISK_TIME, Event::WriteOutbox(pages)),
                Action::Keys(task) => {
                    // As in the daemon, an assignment replaces one that waits for the disk.
                    let is_assignment = |it: &KeyTask| matches!(it, KeyTask::StoreAssignment(..));
                    if is_assignment(&task) {
                        self.inbox.retain(
                            |it| !matches!(&it.1, Event::WriteKeys(old) if is_assignment(old)),
                        );
                    }
                    self.post(time + DISK_TIME, Event::WriteKeys(task));
                }
                Action::Registration(it) => self.registrations.push(*it),
                // These matter to enrolment, rotation and `doctor`, which are not simulated.
                Action::Registry(_) | Action::EchoReply(_) | Action::Dial(_) => {}
            }
        }
    }

    fn next_disk_work(&self, disk: &Disk) -> Option<Duration> {
        let batch = (!self.tasks.0.is_empty()).then_some(self.tasks.1 + DISK_TIME);
        let flush = self.writer.poll_timeout();
        let first = batch.or(flush.map(|at| self.clock.world_time(at)))?;
        Some(first.max(disk.stalled_until))
    }

    fn write_evidence(&mut self, now: Now, disk: &mut Disk) {
        let tasks = std::mem::take(&mut self.tasks.0);
        if !tasks.is_empty() {
            self.writer.handle(now.instant, tasks, disk, &mut self.rng);
        }
        self.writer.handle_timeout(now.instant, disk);
        while let Some(report) = self.writer.poll_report() {
            let input = Input::Evidence(report);
            self.post(disk.now + REPORT_TIME, Event::Input(input));
        }
    }
}

fn write_keys(task: KeyTask, settings: &Settings, disk: &mut Disk) -> Option<Input> {
    match task {
        KeyTask::StoreAssignment(assignment) => {
            disk.assignment = Some(assignment);
            None
        }
        KeyTask::Adopt(proved) => {
            if let Some(new) = proved.link_key {
                let old = disk.link_key.replace(new.clone()).filter(|old| *old != new);
                disk.replaced_link_keys.extend(old.map(|key| key.epoch()));
            }
            let update = KeyUpdate::InPlace(settings.keys(disk));
            Some(Input::Keys(Box::new(update)))
        }
        other => unreachable!("no key is rotated, so there is no {other:?}"),
    }
}
