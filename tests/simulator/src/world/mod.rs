//! Nodes, meters and head-ends on one virtual clock, which jumps from each event to the next.

pub mod alarms;
mod auditor;
pub mod brakes;
mod broadcasts;
pub mod connections;
pub mod disk;
mod hub_links;
pub mod lan;
pub mod network;
pub mod node;
pub mod promises;
mod registrations;
pub mod setup;
mod territories;
pub mod trace;

use std::time::Duration;

use amphikey::{Epoch, Identity};
use amphikey_engine::{Input, Membership};
use amphikey_model::assignment::Meter;
use amphikey_model::device::{DeviceKey, KeyState};
use amphikey_model::endpoint::Endpoint;
use amphikey_testkit::apdu;
use rand::SeedableRng;

use self::alarms::Alarms;
use self::auditor::Auditor;
use self::brakes::Brakes;
use self::connections::WAN_PORT;
use self::disk::{Device, Disk, Registry};
use self::hub_links::CLUSTER_PORT;
use self::lan::{Station, take_apdus};
use self::network::{Host, Network, Packet, Socket};
use self::node::{Event, Node};
use self::promises::{Promises, Run, is_command};
use self::setup::{IDENTITIES, POLICY, Role, Settings};
use self::territories::Territories;

pub type Rng = rand::rngs::StdRng;

/// The first station. Nodes are the hosts before it, and the other stations those after it.
pub const HEAD_END: Host = Host(8);
/// A hub bars a revoked key at once, and finds it in its registry this much later.
const REGISTRY_LAG: Duration = Duration::from_millis(500);
/// The kind of link message that ends a handshake. Its place differs in full and offset writes.
const REPLY: u8 = 5;
/// So many steps at one time mean that an engine is spinning.
const MAX_STEPS_AT_ONCE: u32 = 100_000;

pub struct World {
    pub network: Network,
    pub nodes: Vec<Node>,
    pub stations: Vec<Station>,
    /// `None` where a test stands in for a hub or a gateway, or lets commands go unsigned.
    pub promises: Option<Promises>,
    /// Only in random runs, where no two messages are alike.
    pub alarms: Option<Alarms>,
    pub territories: Territories,
    auditor: Auditor,
    pub brakes: Brakes,
    rng: Rng,
    /// Gateways whose revocation some running hub has yet to read.
    revoking: Vec<Host>,
    steps_at_this_time: u32,
}

impl World {
    pub fn new(seed: u64) -> Self {
        trace::take();
        let mut rng = Rng::seed_from_u64(seed);
        let mut network = Network::new(Rng::from_rng(&mut rng));
        network.listen(HEAD_END.port(lan::PORT), true);
        Self {
            network,
            nodes: Vec::new(),
            stations: vec![Station::new(None)],
            promises: Some(Promises::default()),
            alarms: None,
            territories: Territories::default(),
            auditor: Auditor::default(),
            brakes: Brakes::default(),
            rng,
            revoking: Vec::new(),
            steps_at_this_time: 0,
        }
    }

    pub fn now(&self) -> Duration {
        self.network.now
    }

    pub fn node(&mut self, host: Host) -> &mut Node {
        &mut self.nodes[host.0]
    }

    pub fn station(&mut self, host: Host) -> &mut Station {
        &mut self.stations[host.0 - HEAD_END.0]
    }

    pub fn hubs(&self) -> Vec<Host> {
        let hubs = self.nodes.iter().filter(|node| node.is_hub());
        hubs.map(|hub| hub.host).collect()
    }

    /// All hubs have one key. Without a cluster they do not know of each other.
    pub fn add_hub(&mut self, is_in_cluster: bool) -> Host {
        let hub = self.add_node(IDENTITIES[0].clone(), Role::Hub);
        let registry = &mut self.node(hub).disk.registry;
        (registry.policy, registry.revision) = (POLICY.clone(), is_in_cluster.then_some(1));
        hub
    }

    /// A field gateway that dials these addresses, and that every hub trusts.
    pub fn add_gateway(&mut self, identity: Identity, hubs: Vec<Endpoint>) -> Host {
        let mut key = DeviceKey::new(
            identity.public_key().clone(),
            KeyState::Verified,
            jiff::Timestamp::now(),
        );
        key.epoch = Epoch::generate(&mut self.rng);
        let role = Role::Field {
            hubs,
            hub_key: IDENTITIES[0].public_key().clone(),
            floor: vec!["telemetry", "opaque"],
        };
        let gateway = self.add_node(identity, role);
        self.change_registries(&self.hubs(), Duration::ZERO, |registry| {
            registry.devices.push(Device {
                name: device_name(gateway).parse().unwrap(),
                key: key.clone(),
                meters: Vec::new(),
            });
        });
        gateway
    }

    fn add_node(&mut self, identity: Identity, role: Role) -> Host {
        let (host, limits) = (Host(self.nodes.len()), String::new());
        self.nodes.push(Node {
            host,
            settings: Settings {
                identity,
                role,
                limits,
                head_ends: Vec::new(),
            },
            disk: Disk::default(),
            skew: Default::default(),
            command_expiry: Duration::ZERO,
            boot: None,
            process: None,
        });
        host
    }

    /// A meter behind a gateway. No hub knows it yet.
    pub fn add_meter(&mut self, gateway: Host) -> Host {
        let meter = Host(HEAD_END.0 + self.stations.len());
        self.stations.push(Station::new(Some(gateway)));
        self.network.listen(meter.port(lan::PORT), true);
        meter
    }

    /// Tells these hubs that the meter `.123.number` is at `address`, behind `gateway`.
    pub fn register_meter(&mut self, hubs: &[Host], gateway: Host, number: u8, address: Endpoint) {
        let title = format!("2.16.124.113620.1.22.0.123.{number}");
        let meter = Meter {
            ap_title: title.parse().unwrap(),
            address,
            serial: None,
            subtree: false,
        };
        self.change_registries(hubs, Duration::ZERO, |registry| {
            device(registry, gateway).meters.push(meter.clone());
        });
    }

    /// Changes the registries of these hubs. Those that run notice it after `lag`.
    pub fn change_registries(
        &mut self,
        hubs: &[Host],
        lag: Duration,
        change: impl Fn(&mut Registry),
    ) {
        for hub in hubs {
            let registry = &mut self.node(*hub).disk.registry;
            change(registry);
            registry.revision = registry.revision.map(|revision| revision + 1);
            let changes = registry.changes();
            self.post(*hub, lag, Event::Input(Input::Changes(changes)));
        }
    }

    pub fn revoke(&mut self, gateway: Host) {
        let key = self.node(gateway).settings.identity.fingerprint();
        for hub in self.hubs() {
            self.post(hub, Duration::ZERO, Event::Input(Input::Revoke(vec![key])));
        }
        self.change_registries(&self.hubs(), REGISTRY_LAG, |registry| {
            device(registry, gateway).key.state = KeyState::Revoked;
        });
        self.revoking.push(gateway);
    }

    /// A node that is not running misses the event.
    pub fn post(&mut self, host: Host, delay: Duration, event: Event) {
        if let Some(process) = &mut self.nodes[host.0].process {
            process.post(self.network.now + delay, event);
        }
    }

    pub fn start(&mut self, host: Host) {
        let members = self.hubs().into_iter().map(setup::member).collect();
        let node = &mut self.nodes[host.0];
        node.start(&mut self.network, &mut self.rng);
        if node.disk.registry.revision.is_some() {
            let membership = Input::Membership(Membership {
                members,
                ..Membership::default()
            });
            node.call(&mut self.network, |engine, now| {
                engine.handle(now, membership);
            });
        }
    }

    /// Ends a node at once, and loses what its disk has not synced.
    pub fn kill(&mut self, host: Host, is_power_cut: bool) {
        self.set_frozen(host, false);
        self.node(host).process = None;
        self.node(host).disk.crash();
        self.network.crash(host, is_power_cut);
        let (node, now) = (&mut self.nodes[host.0], self.network.now);
        node.boot = node.boot.filter(|_| !is_power_cut);
        match &mut self.alarms {
            Some(alarms) if node.is_hub() => alarms.hub_killed(now),
            Some(alarms) => alarms.gateway_killed(now, host, &node.disk),
            None => {}
        }
        if let Some(promises) = &mut self.promises {
            promises.killed(host);
        }
    }

    /// The head-end's port closes, with a reset of the connections to it, or opens again.
    pub fn set_head_end_down(&mut self, is_down: bool) {
        self.network.listen(HEAD_END.port(lan::PORT), !is_down);
        if !is_down {
            return;
        }
        let channels = self.stations[0].channels.iter_mut();
        let mut accepted = Vec::from_iter(channels.filter(|(_, it)| it.is_accepted));
        accepted.sort_by_key(|(socket, _)| **socket);
        for (socket, channel) in accepted {
            channel.has_ended = true;
            self.network.reset(*socket);
        }
        if let Some(alarms) = &mut self.alarms {
            alarms.head_end_failed(self.network.now);
        }
    }

    /// A frozen node does nothing, while its sockets fill.
    pub fn set_frozen(&mut self, host: Host, is_frozen: bool) {
        let node = &mut self.nodes[host.0];
        let is_hub = node.is_hub();
        let Some(process) = &mut node.process else {
            return;
        };
        let has_changed = std::mem::replace(&mut process.is_frozen, is_frozen) != is_frozen;
        match &mut self.promises {
            Some(promises) if is_hub && has_changed => match is_frozen {
                true => promises.frozen(host, self.network.now),
                false => promises.thawed(host, self.network.now),
            },
            _ => {}
        }
    }

    /// Sends bytes from a meter or a head-end.
    pub fn send(&mut self, socket: Socket, bytes: &[u8], is_retry: bool) {
        let [from, to] = [self.network.local(socket), self.network.remote(socket)].map(Host::of);
        let (now, gateway) = (self.now(), self.station(from).gateway);
        if let Some(promises) = &mut self.promises {
            for apdu in take_apdus(&mut bytes.to_vec()) {
                match gateway {
                    Some(gateway) => promises.meter_sent(now, gateway, &apdu),
                    None => promises.head_end_sent(now, (socket, to), &apdu, is_retry),
                }
            }
        }
        if let Some(gateway) = gateway {
            let apdus = take_apdus(&mut bytes.to_vec());
            apdus
                .iter()
                .for_each(|apdu| self.territories.meter_sent(gateway, apdu));
        }
        self.network.send(socket, bytes.to_vec());
    }

    pub fn run_until(&mut self, time: Duration) {
        while self.step(time) {}
    }

    /// Lets the next thing happen and returns true, or else moves the clock to `limit`.
    pub fn step(&mut self, limit: Duration) -> bool {
        let mut next = (self.network.next_arrival().unwrap_or(Duration::MAX), None);
        for node in &self.nodes {
            match &node.process {
                Some(process) if !process.is_frozen && process.next_wakeup < next.0 => {
                    next = (process.next_wakeup, Some(node.host));
                }
                _ => {}
            }
        }
        if next.0 > self.now() {
            (self.network.now, self.steps_at_this_time) = (next.0.min(limit).max(self.now()), 0);
        }
        if next.0 > self.now() {
            return false;
        }
        self.steps_at_this_time += 1;
        assert!(
            self.steps_at_this_time < MAX_STEPS_AT_ONCE,
            "{next:?} spins"
        );

        if let Some(host) = next.1 {
            self.step_node(host);
            self.count_claims(host);
        } else if let Some((socket, packet)) = self.network.receive() {
            match Host::of(self.network.local(socket)) {
                host if host.0 >= HEAD_END.0 => self.deliver_to_station(host, socket, packet),
                host => self.deliver_to_node(host, socket, packet),
            }
        }
        true
    }

    fn step_node(&mut self, host: Host) {
        let node = &mut self.nodes[host.0];
        let requests = node.step(&mut self.network);
        if let Some(alarms) = self.alarms.as_mut().filter(|_| !node.is_hub()) {
            for apdu in (requests.into_iter()).filter(|it| !self.territories.is_foreign(host, it)) {
                alarms.taken(self.network.now, host, apdu);
            }
        }
        if (node.process.as_ref()).is_some_and(|it| it.engine.is_stopped()) {
            node.exit(&mut self.network);
        }
        self.store_registrations(host);
        let mut processes = self.nodes.iter().flat_map(|node| &node.process);
        if !self.revoking.is_empty()
            && !processes.any(|process| process.has_unread_revocation())
            && let Some(promises) = &mut self.promises
        {
            for gateway in self.revoking.drain(..) {
                promises.revoked(gateway, self.network.now);
            }
        }
    }

    fn deliver_to_node(&mut self, host: Host, socket: Socket, packet: Packet) {
        let opens_link = match (self.network.local(socket).port(), &packet) {
            (CLUSTER_PORT, Packet::Accepted) => true,
            (WAN_PORT, Packet::Bytes(apdu) | Packet::Datagram(apdu)) => {
                let service = apdu::service(apdu);
                service.get(if service[0] == 0x4f { 9 } else { 6 }) == Some(&REPLY)
            }
            _ => false,
        };
        if opens_link && let Some(promises) = &mut self.promises {
            promises.link_opened(self.network.now);
        }
        self.post(host, Duration::ZERO, Event::Packet(socket, packet));
    }

    fn deliver_to_station(&mut self, host: Host, socket: Socket, packet: Packet) {
        let station = &mut self.stations[host.0 - HEAD_END.0];
        for apdu in station.receive(socket, packet, &mut self.network) {
            self.check_promises(host, socket, &apdu);
            if let Some(answer) = self.station(host).answer_to(&apdu) {
                let channel = self.station(host).channels.entry(socket).or_default();
                let earlier = channel.overtaken.take();
                match lan::echo_of(&apdu).is_some_and(|it| it.ends_with(&[1])) {
                    true => channel.overtaken = Some(answer),
                    false => self.send(socket, &answer, false),
                }
                earlier.inspect(|answer| self.send(socket, answer, false));
            }
        }
    }

    fn check_promises(&mut self, station: Host, socket: Socket, apdu: &[u8]) {
        let (now, gateway) = (self.now(), self.station(station).gateway);
        let (hub, hubs) = (Host::of(self.network.remote(socket)), self.hubs().len());
        if let Some(alarms) = self.alarms.as_mut().filter(|_| gateway.is_none()) {
            alarms.arrived(now, hub, apdu, hubs);
        }
        self.territories.received(gateway, apdu);
        let meters = self.meters_reached(station, apdu);
        let Some(promises) = &mut self.promises else {
            return;
        };
        let Some(gateway) = gateway else {
            return promises.head_end_received(now, socket, apdu);
        };
        promises.meter_received(gateway, apdu);
        if !is_command(apdu) {
            return;
        }
        meters.iter().for_each(|it| self.brakes.command_ran(it));
        let broadcast = promises.broadcast_behind(apdu);
        let apdu = broadcast.as_deref().unwrap_or(apdu);
        let mut expiry = Duration::ZERO;
        for hub in self.nodes.iter().filter(|node| node.is_hub()) {
            (self.auditor).read(&hub.disk, hub.settings.identity.public_key());
            expiry = expiry.max(hub.command_expiry);
        }
        let (proofs, disk) = (self.auditor.proofs_of(apdu), &self.nodes[gateway.0].disk);
        promises.command_ran(&Run {
            now,
            apdu,
            expiry,
            meters: &meters,
            is_over_udp: self.network.is_udp(socket),
            proofs,
            is_proved_at_gateway: proofs.iter().any(|proof| proof.is_on(disk)),
        });
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            trace::print_last(80);
        }
    }
}

pub fn device_name(gateway: Host) -> String {
    format!("pole-{}", gateway.0)
}

fn device(registry: &mut Registry, gateway: Host) -> &mut Device {
    let (name, mut devices) = (device_name(gateway), registry.devices.iter_mut());
    devices.find(|it| it.name.as_str() == name).unwrap()
}
