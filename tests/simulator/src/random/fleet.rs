//! The hubs, gateways and meters of a random run.

use std::time::Duration;

use amphikey_model::endpoint::{Endpoint, Scheme};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::millis;
use crate::world::network::Host;
use crate::world::setup::{IDENTITIES, wan};
use crate::world::{Rng, World, lan, trace};

/// Short, so that a run of a few seconds reaches each of them.
const LIMITS: &str = "
command_expiry_seconds = 2
answer_timeout_seconds = 6
session_wait_seconds = 2
receipt_timeout_seconds = 4
keep_alive_seconds = 1
dead_after_seconds = 4
";
/// The most that a path between nodes delays by itself, and the most jitter that a fault adds.
const MAX_DELAY_MILLIS: u64 = 30;
pub const MAX_JITTER: Duration = Duration::from_millis(40);

#[derive(Debug, Clone, Copy)]
enum Layout {
    LoneHub,
    Cluster,
    /// Two hubs that share a gateway, and know nothing of each other.
    SeparateHubs,
}

#[derive(Debug, Default)]
pub struct Fleet {
    pub hubs: Vec<Host>,
    pub gateways: Vec<Host>,
    pub revoked: Vec<Host>,
    pub meters: Vec<Meter>,
    /// The pairs of nodes that talk to each other.
    pub links: Vec<[Host; 2]>,
}

#[derive(Debug, Clone, Copy)]
pub struct Meter {
    /// The last arc of its ApTitle.
    pub number: u8,
    pub host: Host,
    pub gateway: Host,
}

impl Fleet {
    pub fn start(world: &mut World, rng: &mut Rng) -> Self {
        let layouts = [Layout::LoneHub, Layout::Cluster, Layout::SeparateHubs];
        let layout = *layouts.choose(rng).unwrap();
        let mut fleet = Self::default();
        let (hubs, gateways) = match layout {
            Layout::LoneHub => (1, rng.random_range(1..=2)),
            Layout::Cluster | Layout::SeparateHubs => (2, 1),
        };
        let is_cluster = matches!(layout, Layout::Cluster);
        fleet.hubs = (0..hubs).map(|_| world.add_hub(is_cluster)).collect();
        if is_cluster {
            fleet.links.push([fleet.hubs[0], fleet.hubs[1]]);
        }
        for number in 1..=gateways {
            // With one hub of a cluster left out, the other passes its requests on.
            let dialled = if is_cluster && rng.random() { 1 } else { hubs };
            fleet.add_gateway(number, dialled, world, rng);
        }

        super::subtrees::nest(&fleet, world);
        for link in &fleet.links {
            let delay = millis(rng, 1..MAX_DELAY_MILLIS);
            world.network.shape(*link, |path| path.delay = delay);
        }
        // One hub may pass a command to the other, which makes two links.
        let delay = Duration::from_millis(MAX_DELAY_MILLIS) + MAX_JITTER;
        world.promises.as_mut().unwrap().simultaneous = 2 * delay;
        for host in fleet.nodes() {
            world.node(host).settings.limits = LIMITS.into();
            world.start(host);
        }
        trace::note(world.now(), format_args!("{layout:?} {fleet:?}"));
        fleet
    }

    pub fn nodes(&self) -> Vec<Host> {
        [&self.hubs[..], &self.gateways].concat()
    }

    /// It dials the first few hubs, and has two meters at one address on TCP, and two on UDP.
    fn add_gateway(&mut self, number: usize, dialled: usize, world: &mut World, rng: &mut Rng) {
        let (schemes, hubs) = ([Scheme::Tcp, Scheme::Udp], &self.hubs[..dialled]);
        let addresses = hubs
            .iter()
            .map(|hub| wan(*schemes.choose(rng).unwrap(), *hub));
        let gateway = world.add_gateway(IDENTITIES[number].clone(), addresses.collect());
        self.gateways.push(gateway);
        self.links.extend(hubs.iter().map(|hub| [*hub, gateway]));
        for scheme in schemes {
            let host = world.add_meter(gateway);
            let address = Endpoint::new(scheme, host.port(lan::PORT));
            for number in [1, 2].map(|next| self.meters.len() as u8 + next) {
                world.register_meter(&self.hubs, gateway, number, address.clone());
                self.meters.push(Meter {
                    number,
                    host,
                    gateway,
                });
            }
        }
    }
}
