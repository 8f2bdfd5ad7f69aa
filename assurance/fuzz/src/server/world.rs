//! A hub and honest devices on a virtual network and clock, with the checks that always hold.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::{Algorithm, Fingerprint, Identity, Mode};
use amphikey_c1222::{
    Client, ClientConfig, EnrolConfig, Event, Job, Limits, Path, Server, ServerConfig, Transport,
};
use c1222::Apdu;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::insider;
use crate::fixtures::{MODES, epoch, identity, link_secret, rng};

/// The key of each device. The last is a second copy of the first.
pub const KEYS: [usize; 5] = [1, 2, 3, 4, 1];
/// Trusted, but starts without its link key.
const UNPROVISIONED: usize = 1;
/// Has a good link key, but is not trusted at first.
const STRANGER: usize = 2;
/// Has a token.
const ENROLLING: usize = 3;

const TOKEN: u8 = 9;

pub fn key(number: usize) -> &'static Identity {
    identity(Algorithm::MlDsa65, number)
}

pub fn hub_identity() -> &'static Identity {
    key(0)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Hub,
    Device(usize),
}

#[derive(Clone)]
pub struct Packet {
    pub to: End,
    pub path: Path,
    pub apdu: Vec<u8>,
}

pub struct Device {
    pub client: Client,
    pub path: Option<Path>,
    transport: Transport,
}

/// Whether it goes to the hub, the device's key, the mode and the payload.
type Message = (bool, Fingerprint, Mode, Vec<u8>);

pub struct World {
    pub now: Instant,
    pub rng: StdRng,
    pub hub: Server,
    pub devices: [Option<Device>; KEYS.len()],
    pub in_flight: VecDeque<Packet>,
    /// All that was ever sent.
    pub overheard: Vec<Packet>,
    pub to_insider: Vec<Vec<u8>>,
    /// Messages that have been sent and have not arrived.
    pub expected: HashSet<Message>,
    /// The epoch of each key that the hub has been told to trust.
    trusted: HashMap<Fingerprint, u8>,
    jobs: VecDeque<(End, Job)>,
    limits: Limits,
    serial: u16,
}

impl World {
    pub fn new(limits: Limits) -> Self {
        let (now, mut rng) = (Instant::now(), rng(0));
        let mut world = Self {
            hub: new_hub(now, &limits, &mut rng),
            now,
            rng,
            devices: Default::default(),
            in_flight: VecDeque::new(),
            overheard: Vec::new(),
            to_insider: Vec::new(),
            expected: HashSet::new(),
            trusted: HashMap::new(),
            jobs: VecDeque::new(),
            limits,
            serial: 0,
        };
        for device in (0..KEYS.len()).filter(|device| ![STRANGER, ENROLLING].contains(device)) {
            world.trust(key(KEYS[device]), 1);
        }
        world.trust(insider::identity(), 1);
        world
    }

    pub fn trust(&mut self, device: &Identity, number: u8) {
        self.trusted.insert(device.fingerprint(), number);
        self.hub
            .trust(self.now, device.public_key().clone(), epoch(number));
    }

    pub fn distrust(&mut self, device: &Fingerprint) {
        self.trusted.remove(device);
        self.hub.distrust(self.now, device);
    }

    pub fn restart_hub(&mut self) {
        self.jobs.retain(|(end, _)| *end != End::Hub);
        self.hub = new_hub(self.now, &self.limits, &mut self.rng);
        for device in (1..8).map(key) {
            if let Some(&number) = self.trusted.get(&device.fingerprint()) {
                self.trust(device, number);
            }
        }
    }

    /// Starts a device, or cuts its power and starts it again.
    pub fn start(&mut self, index: usize, transport: Transport) {
        self.stop(index);
        let (own, hub) = (key(KEYS[index]).clone(), hub_identity());
        let rng = StdRng::from_rng(&mut self.rng);
        let mut client = if index == ENROLLING {
            let token = link_secret().derive_token(epoch(TOKEN));
            Client::enrol(EnrolConfig::new(own, hub.fingerprint(), token), rng)
        } else {
            let link_key = link_secret().derive(&own.fingerprint(), epoch(1));
            let mut config = ClientConfig::new(own, hub.public_key().clone());
            config.link_key = (index != UNPROVISIONED).then_some(link_key);
            Client::new(config, rng)
        };
        client.set_limits(self.limits.clone());
        self.devices[index] = Some(Device {
            client,
            path: None,
            transport,
        });
    }

    pub fn stop(&mut self, index: usize) {
        self.jobs.retain(|(end, _)| *end != End::Device(index));
        self.devices[index] = None;
    }

    pub fn new_path(&mut self, transport: Transport) -> Path {
        self.serial += 1;
        match transport {
            Transport::Tcp => Path::Stream(self.serial.into()),
            _ => Path::Datagram(([192, 0, 2, 1], self.serial).into()),
        }
    }

    /// Sends a payload that is like no other.
    pub fn send(&mut self, to_hub: bool, index: usize, mode: Mode, padding: usize) -> bool {
        self.serial += 1;
        let device = key(KEYS[index]).fingerprint();
        let payload = [&self.serial.to_be_bytes()[..], &vec![0xA5; padding]].concat();
        let is_sent = match &mut self.devices[index] {
            _ if !to_hub => self.hub.send(self.now, &device, mode, &payload).is_ok(),
            Some(sender) => sender.client.send(self.now, mode, &payload).is_ok(),
            None => false,
        };
        is_sent && self.expected.insert((to_hub, device, mode, payload))
    }

    pub fn deliver(&mut self, packet: &Packet) {
        match packet.to {
            End::Hub => self.hub.handle_apdu(self.now, packet.path, &packet.apdu),
            End::Device(index) => {
                if let Some(device) = &mut self.devices[index] {
                    device.client.handle_apdu(self.now, &packet.apdu);
                }
            }
        }
        self.drain();
    }

    /// Runs one of the jobs that wait, and returns whether there was one.
    pub fn finish_job(&mut self, choice: usize) -> bool {
        let Some((end, job)) = self.jobs.remove(choice % self.jobs.len().max(1)) else {
            return false;
        };
        let finished = job.run(&mut self.rng);
        match end {
            End::Hub => self.hub.handle_finished(self.now, finished),
            End::Device(index) => {
                let device = self.devices[index].as_mut().unwrap();
                device.client.handle_finished(self.now, finished);
            }
        }
        self.drain();
        true
    }

    /// Delivers up to `most` packets in order, and runs the jobs that hold them up.
    pub fn flow(&mut self, most: usize) {
        for _ in 0..most {
            while self.in_flight.is_empty() && self.finish_job(0) {}
            let Some(packet) = self.in_flight.pop_front() else {
                return;
            };
            self.deliver(&packet);
        }
    }

    pub fn next_timeout(&self) -> Option<Instant> {
        let clients = self.devices.iter().flatten();
        let timeouts = clients.filter_map(|device| device.client.poll_timeout());
        timeouts.chain(self.hub.poll_timeout()).min()
    }

    /// An end that wakes late may need several calls to catch up, but not many.
    pub fn wait(&mut self, time: Duration) {
        self.now += time;
        let now = self.now;
        let is_due = |timeout: Option<Instant>| timeout.is_some_and(|at| at <= now);
        for _ in 0..16 {
            if is_due(self.hub.poll_timeout()) {
                self.hub.handle_timeout(now);
            }
            for Device { client, .. } in self.devices.iter_mut().flatten() {
                if is_due(client.poll_timeout()) {
                    client.handle_timeout(now);
                }
            }
            self.drain();
            if !is_due(self.next_timeout()) {
                return;
            }
        }
        panic!("a timer spins");
    }

    /// Takes and checks all that the ends have to say.
    pub fn drain(&mut self) {
        for index in 0..KEYS.len() {
            self.drain_device(index);
        }
        while let Some(event) = self.hub.poll_event() {
            self.check_hub_event(event);
        }
        while let Some(transmit) = self.hub.poll_transmit() {
            let is_there = |device: &Option<Device>| {
                device
                    .as_ref()
                    .is_some_and(|it| it.path == Some(transmit.path))
            };
            match self.devices.iter().position(is_there) {
                Some(index) => self.carry(End::Device(index), transmit.path, transmit.apdu),
                None if transmit.path == insider::PATH => self.to_insider.push(transmit.apdu),
                None => {}
            }
        }
        while let Some(job) = self.hub.poll_job() {
            self.jobs.push_back((End::Hub, job));
        }

        for device in KEYS.map(|number| key(number).fingerprint()) {
            let trusted = self.trusted.get(&device).map(|number| epoch(*number));
            let has_session = MODES
                .iter()
                .any(|mode| self.hub.has_session(&device, *mode));
            assert!(
                trusted.is_some() || !has_session,
                "an untrusted key has a session"
            );
            if let Some(keys) = self.hub.session_keys(&device, Mode::Deniable) {
                assert_eq!((keys.client, Some(keys.epoch)), (device, trusted));
            }
            // The limit counts payloads as they are admitted, and not the frames beside them.
            assert!(self.hub.backlog(&device) <= 2 * self.limits.backlog);
        }
    }

    fn check_hub_event(&mut self, event: Event) {
        match event {
            Event::Up { peer, .. } | Event::Session { peer, .. } | Event::Ledger { peer, .. } => {
                assert!(
                    self.trusted.contains_key(&peer),
                    "an untrusted key got a session"
                );
            }
            Event::Message {
                peer,
                mode,
                payload,
                ..
            } if peer != insider::identity().fingerprint() => {
                assert!(
                    self.trusted.contains_key(&peer),
                    "an untrusted key was heard"
                );
                self.arrive((true, peer, mode, payload));
            }
            Event::Enrolling {
                token,
                key: offered,
                ..
            } => {
                let holder = key(KEYS[ENROLLING]).fingerprint();
                assert_eq!((token, offered.fingerprint()), (epoch(TOKEN), holder));
                let verdict = [&self.serial.to_be_bytes()[..], b"enrolled"].concat();
                self.serial += 1;
                if self
                    .hub
                    .answer_enrolment(self.now, token, &holder, &verdict)
                    .is_ok()
                {
                    self.expected
                        .insert((false, holder, Mode::Authenticated, verdict));
                }
            }
            _ => {}
        }
    }

    fn arrive(&mut self, message: Message) {
        assert!(
            self.expected.remove(&message),
            "a message came twice, or was never sent"
        );
    }

    fn drain_device(&mut self, index: usize) {
        let Some(mut device) = self.devices[index].take() else {
            return;
        };
        let (own, hub) = (key(KEYS[index]).fingerprint(), hub_identity().fingerprint());
        loop {
            while let Some(apdu) = device.client.poll_transmit() {
                self.carry(End::Hub, device.path.expect("a socket to send on"), apdu);
            }
            match device.client.poll_event() {
                Some(Event::Dial) => {
                    device.path = Some(self.new_path(device.transport));
                    device.client.handle_connected(self.now, device.transport);
                }
                Some(Event::Message { mode, payload, .. }) => {
                    self.arrive((false, own, mode, payload))
                }
                Some(Event::Session { peer, .. }) => assert_eq!(peer, hub),
                Some(Event::ServerKey(key)) => assert_eq!(key.fingerprint(), hub),
                Some(Event::LinkKey(link)) => {
                    assert_eq!(
                        link.to_bytes(),
                        link_secret().derive(&own, link.epoch()).to_bytes()
                    );
                }
                Some(_) => {}
                None => break,
            }
        }
        while let Some(job) = device.client.poll_job() {
            self.jobs.push_back((End::Device(index), job));
        }
        self.devices[index] = Some(device);
    }

    fn carry(&mut self, to: End, path: Path, apdu: Vec<u8>) {
        let default = if matches!(path, Path::Stream(_)) {
            1500
        } else {
            548
        };
        let limit = self.limits.apdu.unwrap_or(default);
        Apdu::parse_with_limit(&apdu, limit.into()).expect("all that is sent is C12.22, and fits");
        let packet = Packet { to, path, apdu };
        self.overheard.push(packet.clone());
        self.in_flight.push_back(packet);
    }
}

fn new_hub(now: Instant, limits: &Limits, rng: &mut StdRng) -> Server {
    let mut config = ServerConfig::new(hub_identity().clone(), link_secret());
    (config.enrolment, config.limits) = (true, limits.clone());
    Server::new(config, now, rng)
}
