//! The parts of a scenario. A call that waits lets virtual time pass.

pub mod collector;
mod node;
mod peer;
pub mod rogue;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use amphikey::Identity;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::status::HubState;

pub use self::node::Node;
pub use self::peer::{Connection, Peer};
use crate::world::network::Path;
use crate::world::setup::{IDENTITIES, Role, wan};
use crate::world::{HEAD_END, World, lan};

/// How long a scenario waits for anything, and how often it looks.
const TIMEOUT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(10);
const WAN_DELAY: Duration = Duration::from_millis(5);

pub const fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[derive(Clone)]
pub struct Sim(Rc<RefCell<World>>);

impl Sim {
    fn new() -> Self {
        Self(Rc::new(RefCell::new(World::new(0))))
    }

    pub fn world(&self) -> RefMut<'_, World> {
        self.0.borrow_mut()
    }

    pub fn now(&self) -> Duration {
        self.world().now()
    }

    pub fn sleep(&self, time: Duration) {
        let until = self.now() + time;
        self.world().run_until(until);
    }

    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, mut find: impl FnMut() -> Option<T>) -> T {
        let deadline = self.now() + TIMEOUT;
        loop {
            if let Some(found) = find() {
                return found;
            }
            assert!(self.now() < deadline, "waited in vain for {what}");
            self.sleep(POLL);
        }
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut is_so: impl FnMut() -> bool) {
        self.wait_for(what, || is_so().then_some(()));
    }
}

/// Some hubs, and a field gateway with the meter `.123.1`.
pub struct Site {
    pub sim: Sim,
    pub hubs: Vec<Node>,
    pub field: Node,
    pub meter: Peer,
    /// It takes meters' own messages.
    pub head_end: Peer,
}

/// What a [`Site`] has.
pub struct Plan<'a> {
    pub hubs: usize,
    pub is_cluster: bool,
    /// The gateway's addresses of hubs.
    pub dials: &'a [(Scheme, usize)],
    /// How the gateway reaches its meter.
    pub meter: Scheme,
}

impl Plan<'_> {
    pub const PAIR: Plan<'static> = Plan {
        hubs: 1,
        is_cluster: false,
        dials: &[(Scheme::Tcp, 0)],
        meter: Scheme::Tcp,
    };

    /// Nothing runs yet.
    pub fn build(&self) -> Site {
        let sim = Sim::new();
        let add_hub = |_| Node::new(&sim, sim.world().add_hub(self.is_cluster));
        let hubs: Vec<_> = (0..self.hubs).map(add_hub).collect();
        let field = add_gateway(&sim, &hubs, self.dials);
        Site {
            meter: add_meter(&field, 1, self.meter),
            head_end: Peer::new(&sim, HEAD_END),
            sim,
            hubs,
            field,
        }
    }

    pub fn start(&self) -> Site {
        self.build().start()
    }
}

fn add_gateway(sim: &Sim, hubs: &[Node], dials: &[(Scheme, usize)]) -> Node {
    let mut world = sim.world();
    let addresses = dials
        .iter()
        .map(|(scheme, at)| wan(*scheme, hubs[*at].host));
    let identity = IDENTITIES[1 + world.nodes.len() - hubs.len()].clone();
    let gateway = world.add_gateway(identity, addresses.collect());
    for hub in hubs {
        (world.network).shape([hub.host, gateway], |path| path.delay = WAN_DELAY);
    }
    Node::new(sim, gateway)
}

/// A meter `.123.number` that answers `ok`, and that every hub is told of.
pub fn add_meter(field: &Node, number: u8, scheme: Scheme) -> Peer {
    let mut world = field.sim.world();
    let (meter, hubs) = (world.add_meter(field.host), world.hubs());
    let address = Endpoint::new(scheme, meter.port(lan::PORT));
    world.register_meter(&hubs, field.host, number, address);
    Peer::new(&field.sim, meter)
}

/// A station that answers `ok`, and stands for this meter or subtree.
pub fn give(field: &Node, arcs: &[u8], subtree: bool) -> Peer {
    let station = add_host(field);
    let address = Endpoint::new(Scheme::Tcp, station.host.port(lan::PORT));
    field.sim.world().give(field.host, arcs, subtree, address);
    field.sim.sleep(secs(1));
    station
}

/// A station behind a gateway that no hub is told of.
pub fn add_host(field: &Node) -> Peer {
    let host = field.sim.world().add_meter(field.host);
    Peer::new(&field.sim, host)
}

impl Site {
    /// One hub, running.
    pub fn pair() -> Self {
        Plan::PAIR.start()
    }

    pub fn with_udp_meter() -> Self {
        let meter = Scheme::Udp;
        let site = Plan {
            meter,
            ..Plan::PAIR
        }
        .start();
        site.meter.stop_answering();
        site
    }

    /// A running cluster, of which the gateway dials these hubs.
    pub fn cluster(hubs: usize, dialled: &[usize]) -> Self {
        let dials = &Vec::from_iter(dialled.iter().map(|hub| (Scheme::Tcp, *hub)));
        let plan = Plan {
            hubs,
            is_cluster: true,
            dials,
            ..Plan::PAIR
        };
        let site = plan.start();
        site.wait_for_holders(&site.field, dialled.len().min(2));
        site
    }

    pub fn start(self) -> Self {
        self.hubs.iter().for_each(Node::start);
        self.field.start();
        self.sim.sleep(secs(2));
        assert!(self.field.status().healthy);
        self
    }

    /// Gives a pair that does not run yet other keys.
    pub fn replace_keys(&self, hub: Identity, field: Identity) {
        let [hub_public, field_public] = [&hub, &field].map(|it| it.public_key().clone());
        let mut world = self.sim.world();
        let node = world.node(self.hub().host);
        (
            node.settings.identity,
            node.disk.registry.devices[0].key.key,
        ) = (hub, field_public);
        let settings = &mut world.node(self.field.host).settings;
        settings.identity = field;
        if let Role::Field { hub_key, .. } = &mut settings.role {
            *hub_key = hub_public;
        }
    }

    pub fn hub(&self) -> &Node {
        &self.hubs[0]
    }

    /// A second field gateway, running.
    pub fn add_gateway(&self, dials: &[(Scheme, usize)]) -> Node {
        let field = add_gateway(&self.sim, &self.hubs, dials);
        field.start();
        field
    }

    /// Changes the path between the gateway and the first hub.
    pub fn shape_link(&self, change: impl Fn(&mut Path)) {
        let link = [self.hub().host, self.field.host];
        self.sim.world().network.shape(link, change);
    }

    pub fn stall_link(&self, time: Duration) {
        let until = self.sim.now() + time;
        self.shape_link(|path| path.stalled_until = until);
    }

    /// Waits until the running hubs agree that so many hold a gateway, and returns their places.
    #[track_caller]
    pub fn wait_for_holders(&self, field: &Node, count: usize) -> Vec<usize> {
        self.sim.wait_for("the hubs to agree on the holders", || {
            let running = self.hubs.iter().filter(|hub| hub.is_running());
            let mut views = running.map(|hub| hub.holders(field));
            let first = views.next().filter(|holders| holders.len() == count)?;
            views.all(|view| view == first).then_some(first)
        })
    }

    #[track_caller]
    pub fn wait_for_hub_links(&self) {
        let is_linked = |hub: &Node| hub.cluster().iter().all(|it| it.state == HubState::Ready);
        (self.sim).wait_until("the links between hubs", || self.hubs.iter().all(is_linked));
    }
}
