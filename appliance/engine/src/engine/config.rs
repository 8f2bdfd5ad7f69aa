//! Starting the engine, and changing its registry and configuration while it runs.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use amphikey_c1222::{ClientConfig, Server, ServerConfig};
use amphikey_model::changes::Changes;
use amphikey_model::config::{Config, Role};
use amphikey_model::keys::{Keys, RoleKeys};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::{Engine, Phase, TICK};
use crate::alarms::{Alarm, Alarms};
use crate::cluster::Cluster;
use crate::directory::Directory;
use crate::expiry::StallDetector;
use crate::outbox::{Accounts, Outbox};
use crate::ports::{Port, Ports};
use crate::receipts::Receipts;
use crate::relay::{PassingState, Relay};
use crate::setup::{ControlError, RoleSetup, Setup};
use crate::sockets::Sockets;
use crate::stats::Stats;
use crate::time::Now;
use crate::wan::{FieldEnd, HubEnd, Wan};

impl Engine {
    /// Starts a node. A field gateway has actions at once, since it dials its hubs.
    pub fn new(time: Now, setup: Setup) -> Result<Self, ControlError> {
        let Setup {
            config,
            keys: Keys {
                identity,
                role: keys,
            },
            role,
            ports,
            outbox: pages,
            mut rng,
        } = setup;
        let (now, fingerprint) = (time.instant, identity.fingerprint());
        let (mut trust, mut cluster) = (None, None);
        let (wan, directory) = match (&config.role, keys, role) {
            (
                Role::Hub(hub),
                RoleKeys::Hub { mut former, next },
                RoleSetup::Hub {
                    link_secret,
                    registry,
                    revoked,
                    member,
                },
            ) => {
                let mut server = ServerConfig::new(identity.clone(), link_secret);
                server.enrolment = true;
                server.ap_title = config.ap_title.clone();
                server.base_oid = hub.base_oid.clone();
                server.limits = config.limits.of_link();
                let key = identity.public_key().clone();
                let mut server = Server::new(server, now, &mut *rng);
                former.push(identity);
                server.set_identities(now, former);

                trust = Some((revoked, registry));
                cluster = member.map(|member| Box::new(Cluster::new(now, member)));
                let wan = Wan::Hub(Box::new(HubEnd::new(now, server, key, next)));
                let mut directory = Directory::of_hub(hub.base_oid.clone());
                directory.head_ends = hub.head_ends();
                (wan, directory)
            }
            (
                Role::Field(field),
                RoleKeys::Field {
                    hub,
                    link_key,
                    replaced,
                    handovers,
                },
                RoleSetup::Field { assignment },
            ) => {
                let mut client = ClientConfig::new(identity, hub);
                client.ap_title = config.ap_title.clone();
                client.server_ap_title = field.hub_ap_title.clone();
                client.limits = config.limits.of_link();
                client.link_key = link_key;

                let (hub, rng) = (client.server.fingerprint(), StdRng::from_rng(&mut *rng));
                let former = (replaced, handovers);
                let mut directory = Directory::of_field(hub, None);
                let stored = (assignment, &mut directory);
                let end = FieldEnd::new(now, client, former, field.clone(), stored, rng);
                (Wan::Field(Box::new(end)), directory)
            }
            _ => return Err(ControlError::WrongRole),
        };

        let (accounts, pages) = match wan {
            Wan::Hub(_) => (Accounts::load(&pages), Vec::new()),
            Wan::Field(_) => (Accounts::default(), pages),
        };
        let mut engine = Self {
            relay: Relay::default(),
            outbox: Outbox::new(time, pages, StdRng::from_rng(&mut *rng)),
            passing: PassingState::new(accounts),
            receipts: Receipts::new(config.limits.receipt_timeout(), rng),
            sockets: Sockets::default(),
            ports: Ports(ports),
            stats: Stats::default(),
            alarms: Alarms::default(),
            vitals: Default::default(),
            actions: VecDeque::new(),
            next_tick: now + TICK,
            phase: Phase::Running,
            started: now,
            drain: None,
            moves: BTreeMap::new(),
            stalls: StallDetector::new(time.uptime),
            time,
            config,
            fingerprint,
            wan,
            directory,
            cluster,
        };
        if let Some((revoked, registry)) = trust {
            engine.revoke(now, revoked);
            engine.apply_changes(now, registry);
        }
        engine.recall_loss_alarms();
        engine.settle(now);
        Ok(engine)
    }

    pub(super) fn apply_alarm(&mut self, now: Instant, alarm: Alarm, message: Option<String>) {
        if let (Wan::Hub(hub), Alarm::Database) = (&mut self.wan, &alarm) {
            hub.set_standing(now, None, message.is_none());
        }
        self.alarms.set(now, alarm, message);
    }

    pub(super) fn apply_changes(&mut self, now: Instant, changes: Changes) {
        if let Some(hold) = changes.hold {
            self.apply_hold(now, hold);
        }
        let Wan::Hub(hub) = &mut self.wan else { return };
        let is_current = !self.alarms.is_raised(&Alarm::Database);
        hub.set_standing(now, changes.revision.map(i64::cast_unsigned), is_current);
        let has_new_policy = changes.policy.is_some();
        if let Some(policy) = changes.policy {
            let damage = policy
                .as_ref()
                .err()
                .map(|error| format!("the stored policy is damaged ({error}), so all is denied"));
            self.alarms.set(now, Alarm::Policy, damage);
            self.directory.policy = policy.unwrap_or_default();
            let review = self.directory.policy.review_due();
            self.alarms.set(now, Alarm::PolicyReview, review);
            let notice = self.directory.policy.observation_notice();
            self.alarms.set(now, Alarm::PolicyObserved, notice);
        }
        if let Some(trips) = changes.trips {
            self.relay.brakes.trips = trips;
        }
        let alarms = self.relay.brakes.alarms(&self.directory.policy);
        self.alarms.set_brakes(now, alarms);
        for record in changes.devices {
            let (name, is_gone) = (record.name.clone(), record.keys.is_empty());
            hub.update_device(now, record, &mut self.directory);
            if is_gone {
                self.passing.accounts.forget(now, &name);
            }
            self.stats.fleet.follow(&name, is_gone, &self.directory);
            if let Some(cluster) = &self.cluster {
                let is_elsewhere = cluster.other_holders(&name).next().is_some();
                self.stats.fleet.set_elsewhere(&name, is_elsewhere);
            }
        }
        if has_new_policy {
            hub.reassign_all(now, &self.directory);
        }
        self.with_relay(Relay::retry_all);
    }

    /// Whether [`reload`](Self::reload) would accept `config`. Ask before opening its ports.
    pub fn check_reload(&self, config: &Config) -> Result<(), ControlError> {
        let role_stays = match (&self.config.role, &config.role) {
            (Role::Hub(old), Role::Hub(new)) => {
                old.base_oid == new.base_oid
                    && old.database == new.database
                    && (old.cluster, &old.cluster_url) == (new.cluster, &new.cluster_url)
            }
            (Role::Field(old), Role::Field(new)) => old.hub_ap_title == new.hub_ap_title,
            _ => false,
        };
        match role_stays && self.config.ap_title == config.ap_title {
            true => Ok(()),
            false => Err(ControlError::NeedsRestart),
        }
    }

    /// Puts a new configuration in force, with the ports that are now open.
    pub fn reload(
        &mut self,
        now: Now,
        config: Config,
        ports: Vec<Port>,
    ) -> Result<(), ControlError> {
        self.check_reload(&config)?;
        self.ports = Ports(ports);
        self.step(now, |engine, now| engine.apply_config(now, config));
        Ok(())
    }

    fn apply_config(&mut self, now: Instant, config: Config) {
        match (&mut self.wan, &config.role) {
            (Wan::Field(end), Role::Field(field)) => {
                end.reload(now, field.clone(), config.limits.of_link());
            }
            (Wan::Hub(end), _) => end.server.set_limits(config.limits.of_link()),
            (Wan::Field(_), Role::Hub(_)) => {}
        }
        if let Role::Hub(hub) = &config.role {
            self.directory.head_ends = hub.head_ends();
        }
        self.receipts.set_timeout(config.limits.receipt_timeout());

        self.config = config;
        self.with_relay(Relay::close_unwelcome);
    }
}
