//! The keys and the configuration that nodes start from.

use std::sync::LazyLock;

use amphikey::{Algorithm, Identity, LinkSecret, PublicKey};
use amphikey_c1222::default_ap_title;
use amphikey_engine::{Member, OutboxPage, Port, RoleSetup, Setup};
use amphikey_model::config::Config;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::policy::{DEFAULT_POLICY, Policy};
use rand::SeedableRng;

use super::connections::{LAN_PORT, WAN_PORT};
use super::disk::Disk;
use super::hub_links::{CLUSTER_PORT, member_key};
use super::network::Host;
use super::{HEAD_END, Rng, lan};

/// Made once for all runs: the hubs' key, and then those of two gateways.
pub static IDENTITIES: LazyLock<[Identity; 3]> =
    LazyLock::new(|| [0, 1, 2].map(|seed| identity(Algorithm::MlDsa65, seed)));
pub static POLICY: LazyLock<Policy> = LazyLock::new(|| policy(DEFAULT_POLICY));

/// It would deny everything, or send it unsigned. While it is observed, that must change nothing.
pub static OBSERVED_POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let rules = "{ action = 'deniable', observe = true }, { action = 'deny' }";
    policy(&format!("version = 1\nobserve = true\nrule = [{rules}]"))
});

pub fn identity(algorithm: Algorithm, seed: u64) -> Identity {
    Identity::generate(algorithm, &mut Rng::seed_from_u64(seed)).unwrap()
}

pub fn policy(text: &str) -> Policy {
    Policy::parse(text, &Default::default()).unwrap()
}

pub fn wan(scheme: Scheme, hub: Host) -> Endpoint {
    Endpoint::new(scheme, hub.port(WAN_PORT))
}

pub fn member(hub: Host) -> Member {
    Member {
        name: format!("hub-{}", hub.0).parse().unwrap(),
        key: member_key(hub),
        address: Some(Endpoint::new(Scheme::Tcp, hub.port(CLUSTER_PORT))),
        urls: vec![wan(Scheme::Tcp, hub)],
    }
}

/// What an operator has set a node up with.
pub struct Settings {
    pub identity: Identity,
    pub role: Role,
    /// The lines of `[limits]`.
    pub limits: String,
    /// On a hub, its `head_end_ap_titles`.
    pub head_ends: Vec<&'static str>,
}

pub enum Role {
    Hub,
    Field {
        hubs: Vec<Endpoint>,
        hub_key: PublicKey,
        /// Its `deniable_classes`.
        floor: Vec<&'static str>,
    },
}

impl Settings {
    pub fn config(&self, host: Host) -> Config {
        let own_title = default_ap_title(&self.identity.fingerprint());
        let role = match &self.role {
            Role::Hub => format!(
                "ap_title = '{own_title}'\n[hub]\nwan = '{}'\nhead_end = 'tcp://{}'\nhead_end_ap_titles = {:?}",
                host.port(WAN_PORT),
                HEAD_END.port(lan::PORT),
                self.head_ends,
            ),
            Role::Field {
                hubs,
                hub_key,
                floor,
            } => format!(
                "ap_title = '{own_title}'\n[field]\nhub = {:?}\nhub_ap_title = '{}'\ndeniable_classes = {floor:?}",
                Vec::from_iter(hubs.iter().map(Endpoint::to_string)),
                default_ap_title(&hub_key.fingerprint()),
            ),
        };
        let (lan, limits) = (host.port(LAN_PORT), &self.limits);
        let text = format!(
            "version = 2\n{role}\n[[lan]]\nlisten = '{lan}'\nallow = ['10.0.0.0/24']\nudp = true\n[limits]\n{limits}"
        );
        Config::parse(&text).unwrap()
    }

    pub fn ports(&self, host: Host, config: &Config) -> Vec<Port> {
        let port = |number: u16, lan| Port {
            id: number.into(),
            address: host.port(number),
            lan,
        };
        let wan = matches!(self.role, Role::Hub).then(|| port(WAN_PORT, None));
        let lan = port(LAN_PORT, Some(config.lan[0].clone()));
        wan.into_iter().chain([lan]).collect()
    }

    pub fn keys(&self, disk: &Disk) -> Keys {
        let role = match &self.role {
            Role::Hub => RoleKeys::Hub {
                former: Vec::new(),
                next: None,
            },
            Role::Field { hub_key, .. } => RoleKeys::Field {
                hub: hub_key.clone(),
                link_key: disk.link_key.clone(),
                replaced: disk.replaced_link_keys.clone(),
                handovers: Vec::new(),
            },
        };
        let identity = self.identity.clone();
        Keys { identity, role }
    }

    pub fn load(&self, host: Host, disk: &Disk, rng: Rng) -> Setup {
        let role = match self.role {
            Role::Hub => RoleSetup::Hub {
                link_secret: LinkSecret::generate(&mut Rng::seed_from_u64(0)),
                registry: disk.registry.changes(),
                revoked: Vec::new(),
                member: disk.registry.revision.map(|_| member(host)),
            },
            Role::Field { .. } => RoleSetup::Field {
                assignment: disk.assignment.clone(),
            },
        };
        let config = self.config(host);
        let pages = disk.outbox.clone().into_iter();
        Setup {
            ports: self.ports(host, &config),
            config,
            outbox: Vec::from_iter(pages.map(|(number, bytes)| OutboxPage { number, bytes })),
            keys: self.keys(disk),
            role,
            rng: Box::new(rng),
        }
    }
}
