//! A hub or a field gateway, as its operator sees it.

use amphikey::evidence::Outcome;
use amphikey_c1222::Envelope;
use amphikey_engine::{Engine, Input, Now};
use amphikey_model::broadcast::BroadcastRecord;
use amphikey_model::evidence::record::HEADER;
use amphikey_model::policy::DEFAULT_POLICY;
use amphikey_model::status::{DrainProgress, HubStatus, Reason, Status};
use amphikey_store::evidence::Session;

use super::{Connection, Sim, millis, secs};
use crate::world::connections::LAN_PORT;
use crate::world::network::Host;
use crate::world::setup::{self, Settings};
use crate::world::{HEAD_END, World, device_name, trace};

pub struct Node {
    pub sim: Sim,
    pub host: Host,
}

/// A message in a node's evidence.
#[derive(Debug)]
pub struct Evidence {
    pub is_request: bool,
    pub envelope: Vec<u8>,
    pub is_signed: bool,
    pub is_accepted: bool,
    pub outcome: Option<Outcome>,
}

impl Node {
    pub fn new(sim: &Sim, host: Host) -> Self {
        let sim = sim.clone();
        Self { sim, host }
    }

    /// A connection to its LAN port: from the head-end to a hub, and from a meter to a gateway.
    pub fn connect(&self) -> Connection {
        self.dial(false)
    }

    pub fn udp_client(&self) -> Connection {
        self.dial(true)
    }

    fn dial(&self, is_udp: bool) -> Connection {
        let mut stations = (HEAD_END.0..).map(Host);
        let is_behind = |host: &Host| self.sim.world().station(*host).gateway == Some(self.host);
        let is_hub = self.sim.world().node(self.host).is_hub();
        let from = stations.find(|host| is_hub || is_behind(host)).unwrap();
        Connection::dial(&self.sim, from, self.host.port(LAN_PORT), is_udp)
    }

    pub fn start(&self) {
        self.sim.world().start(self.host);
    }

    pub fn kill(&self) {
        self.sim.world().kill(self.host, false);
    }

    /// As SIGTERM does. It waits for the exit.
    pub fn stop(&self) {
        self.handle(Input::Stop);
        self.sim.wait_until("the exit", || !self.is_running());
    }

    pub fn is_running(&self) -> bool {
        self.sim.world().node(self.host).process.is_some()
    }

    pub fn freeze(&self) {
        self.sim.world().set_frozen(self.host, true);
    }

    pub fn thaw(&self) {
        self.sim.world().set_frozen(self.host, false);
    }

    /// Changes its settings, and reloads them if it runs.
    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        let mut world = self.sim.world();
        let World { nodes, network, .. } = &mut *world;
        let node = &mut nodes[self.host.0];
        change(&mut node.settings);
        if node.process.is_some() {
            let config = node.settings.config(self.host);
            let ports = node.settings.ports(self.host, &config);
            node.call(network, |engine, now| engine.reload(now, config, ports))
                .unwrap();
        }
    }

    pub fn set_limits(&self, lines: &str) {
        self.configure(|settings| settings.limits = lines.into());
    }

    /// Puts a rule ahead of the default ones, on all hubs.
    pub fn add_rule(&self, rule: &str) {
        let untested = DEFAULT_POLICY.split("[[test]]").next().unwrap();
        let text = untested.replacen("[[rule]]", &format!("[[rule]]\n{rule}\n[[rule]]"), 1);
        let (policy, hubs) = (setup::policy(&text), self.sim.world().hubs());
        (self.sim.world()).change_registries(&hubs, secs(0), |it| it.policy = policy.clone());
        self.sim.sleep(millis(100));
    }

    pub fn call<T>(&self, call: impl FnOnce(&mut Engine, Now) -> T) -> T {
        let mut world = self.sim.world();
        let World { nodes, network, .. } = &mut *world;
        nodes[self.host.0].call(network, call)
    }

    pub fn handle(&self, input: Input) {
        self.call(|engine, now| engine.handle(now, input));
    }

    pub fn status(&self) -> Status {
        self.call(|engine, now| engine.status(now))
    }

    /// The messages that its live sessions have carried: Deniable, and Authenticated.
    pub fn messages(&self) -> [u64; 2] {
        let sessions = self.status().sessions;
        ["deniable", "authenticated"].map(|mode| {
            let sessions = sessions.iter().filter(|session| session.mode == mode);
            sessions.map(|session| session.messages).sum()
        })
    }

    /// Waits for the one broadcast that a hub has yet to list.
    #[track_caller]
    pub fn next_broadcast(&self) -> BroadcastRecord {
        let take = || {
            Some(self.call(|engine, _| engine.take_broadcasts(false))).filter(|it| !it.is_empty())
        };
        let [record] = self.sim.wait_for("a broadcast", take).try_into().unwrap();
        record
    }

    pub fn log(&self) -> String {
        trace::log_of(self.host)
    }

    pub fn has_alarm(&self, text: &str) -> bool {
        self.status().alarms.iter().any(|it| it.contains(text))
    }

    #[track_caller]
    pub fn wait_for_alarm(&self, text: &str) {
        self.sim.wait_until(text, || self.has_alarm(text));
    }

    #[track_caller]
    pub fn wait_for_no_session(&self) {
        (self.sim).wait_until("the link to end", || self.status().sessions.is_empty());
    }

    /// All of its refusals have this reason, and each is in its log.
    #[track_caller]
    pub fn assert_refusals(&self, reason: Reason, count: u64) {
        self.sim.sleep(secs(1));
        let mut refusals = self.call(|engine, now| engine.overview(now).totals.refusals);
        refusals.retain(|_, count| *count > 0);
        assert_eq!(refusals, [(reason, count)].into());
        let logged = self.log().matches(&format!("\"{reason}\"")).count();
        assert_eq!(logged as u64, count);
    }

    /// The durable files of its sessions.
    pub fn sessions(&self) -> Vec<Session> {
        let mut world = self.sim.world();
        let files = world.node(self.host).disk.evidence.iter();
        let sessions = files.filter(|it| !it.durable().is_empty()).map(|file| {
            let records = file.durable().iter().map(|(_, records)| &records[..]);
            let bytes = Vec::from_iter([&HEADER[..]].into_iter().chain(records)).concat();
            Session::read(&bytes[..]).unwrap()
        });
        sessions.collect()
    }

    /// What its disk holds once the receipts have had time to arrive.
    pub fn evidence(&self) -> Vec<Evidence> {
        self.sim.sleep(secs(2));
        let sessions = self.sessions();
        let items = sessions.iter().flat_map(|session| session.contents.items());
        let evidence = items.map(|item| {
            let envelope = item.content.map_or(&[][..], |(_, it)| &it.envelope);
            Evidence {
                is_request: !matches!(Envelope::parse(envelope), Ok(Envelope::Answer { .. })),
                envelope: envelope.to_vec(),
                is_signed: item.is_signed_by_sender,
                is_accepted: item.is_accepted,
                outcome: item.disposition.map(|it| it.outcome),
            }
        });
        evidence.collect()
    }

    /// What the peer has signed about each request.
    pub fn outcomes(&self) -> Vec<Outcome> {
        let requests = self.evidence().into_iter().filter(|it| it.is_request);
        requests.filter_map(|request| request.outcome).collect()
    }

    pub fn cluster(&self) -> Vec<HubStatus> {
        self.status().cluster.unwrap().hubs
    }

    /// How many requests it has passed on to each hub.
    pub fn passed_on(&self) -> Vec<u64> {
        self.cluster().iter().map(|hub| hub.passed_on).collect()
    }

    /// The places of the hubs that hold a gateway, as this one sees it.
    pub fn holders(&self, field: &Self) -> Vec<usize> {
        let name = device_name(field.host).parse().unwrap();
        let link = self.call(|engine, now| engine.device_link(now, &name));
        let hubs = self.cluster().into_iter().enumerate();
        let holders = hubs.filter(|(_, hub)| link.held_by.contains(&hub.name));
        holders.map(|(place, _)| place).collect()
    }

    /// Starts a drain, unless one is under way, and tells how far it is.
    pub fn drain(&self) -> DrainProgress {
        self.handle(Input::Drain);
        self.call(|engine, now| engine.drain_progress(now))
    }

    #[track_caller]
    pub fn finish_drain(&self) {
        (self.sim).wait_until("the drain", || self.drain().is_safe_to_stop);
    }
}
