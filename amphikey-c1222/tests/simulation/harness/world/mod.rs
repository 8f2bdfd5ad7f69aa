//! A hub, its devices, and the agenda of all that is under way between them.

mod driver;

use std::collections::{BTreeMap, HashMap};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use amphikey::{Epoch, Fingerprint, Identity, LinkSecret, Mode};
use amphikey_c1222::{Client, ClientConfig, Path, SendError, Server, ServerConfig, Transport};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use self::driver::Action;
use super::{Kind, Log, MODES, Setup, Write, heap, secs};

const EPOCH: [u8; 16] = [7; 16];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Hub,
    Device(usize),
}

pub struct Device {
    pub client: Client,
    pub config: ClientConfig,
    pub path: Option<Path>,
    pub log: Log,
    /// Another client of the same device.
    pub sibling: Option<usize>,
    /// Its entry on the agenda, which may be early.
    timer: Option<Instant>,
}

pub struct World {
    pub setup: Setup,
    pub now: Instant,
    pub rng: StdRng,
    pub hub: Server,
    pub hub_config: ServerConfig,
    pub hub_log: Log,
    pub devices: Vec<Device>,
    /// All traffic, with what IP, UDP and TCP add to it.
    pub wire_bytes: usize,
    /// What the hub has sent to paths where no device is.
    pub unrouted: Vec<(Path, Vec<u8>)>,
    pub hub_jobs: usize,
    pub most_hub_jobs_out: usize,
    hub_jobs_out: usize,
    /// Apart from `rng`, since how much a signature draws is not ours to fix.
    job_rng: StdRng,
    agenda: BTreeMap<(Instant, u64), Action>,
    scheduled: u64,
    paths: u64,
    /// By stream, and whether towards the hub: when its last APDU arrives.
    stream_ends: HashMap<(Path, bool), Instant>,
}

impl World {
    /// A hub with no devices.
    pub fn new(setup: Setup) -> Self {
        let (now, mut rng) = (Instant::now(), StdRng::seed_from_u64(setup.seed));
        let mut job_rng = StdRng::from_rng(&mut rng);
        let identity = Identity::generate(setup.hub_algorithm, &mut job_rng).expect("a key");
        let mut hub_config = ServerConfig::new(identity, LinkSecret::generate(&mut rng));
        hub_config.enrolment = true;
        hub_config.limits = setup.hub_limits.clone();
        Self {
            hub: Server::new(hub_config.clone(), now, &mut rng),
            setup,
            now,
            rng,
            hub_config,
            hub_log: Log::default(),
            devices: Vec::new(),
            wire_bytes: 0,
            unrouted: Vec::new(),
            hub_jobs: 0,
            most_hub_jobs_out: 0,
            hub_jobs_out: 0,
            job_rng,
            agenda: BTreeMap::new(),
            scheduled: 0,
            paths: 0,
            stream_ends: HashMap::new(),
        }
    }

    /// A hub and device 0, which is about to dial.
    pub fn pair(setup: Setup) -> Self {
        let mut world = Self::new(setup);
        world.add_device();
        world
    }

    /// A hub and device 0, with a session of each mode.
    pub fn connected(setup: Setup) -> Self {
        let mut world = Self::pair(setup);
        world.connect(secs(60));
        world
    }

    /// Starts a device that the hub trusts.
    pub fn add_device(&mut self) -> usize {
        let identity = Identity::generate(self.setup.device_algorithm, &mut self.job_rng);
        let (identity, hub) = (identity.expect("a key"), &self.hub_config);
        let link_key = hub
            .link_secret
            .derive(&identity.fingerprint(), EPOCH.into());
        self.hub
            .trust(self.now, identity.public_key().clone(), EPOCH.into());

        let mut config = ClientConfig::new(identity, hub.identity.public_key().clone());
        config.link_key = self.setup.provisioned.then_some(link_key);
        config.limits = self.setup.device_limits.clone();
        self.start_device(config)
    }

    pub fn start_device(&mut self, config: ClientConfig) -> usize {
        let client = Client::new(config.clone(), StdRng::from_rng(&mut self.rng));
        self.start_client(client, config)
    }

    /// `config` is what it restarts with.
    pub fn start_client(&mut self, client: Client, config: ClientConfig) -> usize {
        self.devices.push(Device {
            client,
            config,
            path: None,
            log: Log::default(),
            sibling: None,
            timer: None,
        });
        let index = self.devices.len() - 1;
        self.drain_device(index);
        index
    }

    /// Cuts a device's power, so that the hub hears nothing of it, and starts it again.
    pub fn restart_device(&mut self, index: usize) {
        self.forget_jobs(End::Device(index));
        let device = &mut self.devices[index];
        device.client = Client::new(device.config.clone(), StdRng::from_rng(&mut self.rng));
        device.path = None;
        self.drain_device(index);
    }

    /// The same for the hub. Returns the bytes that the old one had on the heap.
    pub fn restart_hub(&mut self) -> usize {
        self.forget_jobs(End::Hub);
        self.hub_jobs_out = 0;
        let mut hub = Server::new(self.hub_config.clone(), self.now, &mut self.rng);
        for device in &self.devices {
            let key = device.config.identity.public_key();
            hub.trust(self.now, key.clone(), Epoch::from(EPOCH));
        }
        heap::held_by(std::mem::replace(&mut self.hub, hub))
    }

    fn forget_jobs(&mut self, end: End) {
        self.agenda
            .retain(|_, action| !matches!(action, Action::Finish(owner, _) if *owner == end));
    }

    pub fn fingerprint(&self, index: usize) -> Fingerprint {
        self.devices[index].config.identity.fingerprint()
    }

    pub fn log(&mut self, end: End) -> &mut Log {
        match end {
            End::Hub => &mut self.hub_log,
            End::Device(index) => &mut self.devices[index].log,
        }
    }

    /// Whether both ends have a session of this mode.
    pub fn has_session(&self, index: usize, mode: Mode) -> bool {
        self.devices[index].client.has_session(mode)
            && self.hub.has_session(&self.fingerprint(index), mode)
    }

    /// Runs until device 0 has a session of each mode.
    #[track_caller]
    pub fn connect(&mut self, within: Duration) {
        let deadline = self.now + within;
        while !MODES.iter().all(|mode| self.has_session(0, *mode)) {
            if self.has_session(0, Mode::Deniable) {
                self.request_session(Mode::Authenticated);
            }
            self.step_before(deadline);
        }
    }

    /// Has the hub ask device 0 for a session.
    pub fn request_session(&mut self, mode: Mode) {
        self.hub
            .request_session(self.now, &self.fingerprint(0), mode);
        self.drain_hub();
    }

    /// Has device 0 replace its session of this mode, and runs until both ends use the new one.
    #[track_caller]
    pub fn renew_session(&mut self, mode: Mode) {
        let counts =
            |world: &Self| [&world.hub_log, &world.devices[0].log].map(|log| log.sessions_of(mode));
        let expected = counts(self).map(|count| count + 1);
        self.devices[0].client.renew_session(self.now, mode);
        self.drain_device(0);
        self.run_until(secs(60), |world| counts(world) == expected);
    }

    pub fn send_up(&mut self, index: usize, mode: Mode, payload: &[u8]) -> Result<(), SendError> {
        let result = self.devices[index].client.send(self.now, mode, payload);
        self.drain_device(index);
        result
    }

    pub fn send_down(&mut self, index: usize, mode: Mode, payload: &[u8]) -> Result<(), SendError> {
        let device = self.fingerprint(index);
        let result = self.hub.send(self.now, &device, mode, payload);
        self.drain_hub();
        result
    }

    /// Checks that a message gets through each way.
    #[track_caller]
    pub fn assert_traffic_flows(&mut self, index: usize, mode: Mode) {
        let message = (mode, self.rng.random::<[u8; 16]>().to_vec());
        assert_eq!(self.send_up(index, mode, &message.1), Ok(()));
        assert_eq!(self.send_down(index, mode, &message.1), Ok(()));
        self.run_until(secs(60), |world| {
            let logs = [&world.hub_log, &world.devices[index].log];
            logs.iter().all(|log| log.messages.last() == Some(&message))
        });
    }

    pub fn run_for(&mut self, time: Duration) {
        let deadline = self.now + time;
        self.drain_hub();
        while self.step(deadline) {}
        self.now = deadline;
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn run_until(&mut self, within: Duration, done: impl Fn(&Self) -> bool) -> Duration {
        let start = self.now;
        self.drain_hub();
        while !done(self) {
            self.step_before(start + within);
        }
        self.now - start
    }

    /// Runs until a write of this kind is about to reach `end`, and takes it off the network.
    #[track_caller]
    pub fn intercept(&mut self, end: End, kind: Kind) -> Write {
        let of_kind = |apdu: &[u8]| Write::parse(apdu).filter(|write| write.kind == kind as u8);
        self.intercept_with(|to, apdu| of_kind(apdu).filter(|_| to == end))
    }

    /// The same for the next APDU, wherever it goes.
    #[track_caller]
    pub fn intercept_any(&mut self) -> (End, Vec<u8>) {
        self.intercept_with(|to, apdu| Some((to, apdu.to_vec())))
    }

    #[track_caller]
    fn intercept_with<T>(&mut self, pick: impl Fn(End, &[u8]) -> Option<T>) -> T {
        let deadline = self.now + secs(60);
        loop {
            let picked = match self.agenda.values().next() {
                Some(Action::ToHub(_, apdu)) => pick(End::Hub, apdu),
                Some(Action::ToDevice(index, _, apdu)) => pick(End::Device(*index), apdu),
                _ => None,
            };
            if let Some(picked) = picked
                && let Some(((at, _), _)) = self.agenda.pop_first()
            {
                self.now = self.now.max(at);
                return picked;
            }
            self.step_before(deadline);
        }
    }

    /// Hands `end` an APDU now, on the path of device 0 if that end is the hub.
    pub fn inject(&mut self, end: End, apdu: &[u8]) {
        match end {
            End::Hub => self.inject_from(self.devices[0].path.expect("a socket"), apdu),
            End::Device(index) => {
                self.devices[index].client.handle_apdu(self.now, apdu);
                self.drain_device(index);
            }
        }
    }

    pub fn inject_from(&mut self, path: Path, apdu: &[u8]) {
        self.hub.handle_apdu(self.now, path, apdu);
        self.drain_hub();
    }

    /// A path that nobody has used.
    pub fn new_path(&mut self) -> Path {
        self.paths += 1;
        match self.setup.transport {
            Transport::Tcp => Path::Stream(self.paths),
            Transport::UdpV4 => address(self.paths as u16),
            Transport::UdpV6 => Path::Datagram((Ipv6Addr::LOCALHOST, self.paths as u16).into()),
        }
    }
}

pub fn address(port: u16) -> Path {
    Path::Datagram(SocketAddr::from((Ipv4Addr::new(192, 0, 2, 1), port)))
}
