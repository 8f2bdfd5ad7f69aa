//! Starting the engine, and changing its registry and configuration while it runs.

use std::time::Instant;

use amphikey_c1222::{ClientConfig, Server, ServerConfig};
use amphikey_model::assignment::Assignment;
use amphikey_model::changes::Changes;
use amphikey_model::config::{Config, Role};
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::{assignment, random};
use amphikey_service::{KeyStamp, Node, Revisions};
use amphikey_store::evidence::Store;
use anyhow::{Result, bail, ensure};
use tokio::sync::mpsc;

use super::{Engine, Input, Phase};
use crate::gateway::alarms::{Alarm, Alarms};
use crate::gateway::clock::Time;
use crate::gateway::directory::Directory;
use crate::gateway::evidence_writer::EvidenceWriter;
use crate::gateway::expiry::StallDetector;
use crate::gateway::follower::Follower;
use crate::gateway::io::Sockets;
use crate::gateway::journal::Journal;
use crate::gateway::keeper::Keeper;
use crate::gateway::listeners::Listeners;
use crate::gateway::receipts::Receipts;
use crate::gateway::registrar::Registrar;
use crate::gateway::relay::Relay;
use crate::gateway::wan::{End, FieldEnd, HubEnd, KeyNews, Steering};
use crate::gateway::workers::Workers;

/// One Raccoon key signs this many messages at a time, so more threads would only queue for it.
const MAX_WORKERS: usize = 8;

impl Engine {
    /// Also returns how far the registry and the key files have been read.
    pub fn new(
        node: &mut Node,
        inputs: mpsc::Sender<Input>,
        keeper: Keeper,
        follower: Follower,
        store: Store,
    ) -> Result<(Self, Revisions, KeyStamp)> {
        let (now, config) = (Instant::now(), node.config.clone());
        let (Keys { identity, role }, stamp) = node.keys_to_serve()?;
        let (fingerprint, watchdog) = (identity.fingerprint(), node.folder.watchdog().clone());
        // Before the registry, since a note goes once that has its revocation.
        let barred = node.folder.read_bars()?;
        let (mut seen, mut changes) = (Revisions::default(), Changes::default());
        tracing::info!(
            "starting as {} {}, with the key {:?}",
            config.role.name(),
            config.ap_title,
            identity.public_key()
        );

        let (end, directory, workers) = match (&config.role, role) {
            (Role::Hub(hub), RoleKeys::Hub { mut former, next }) => {
                let mut server = ServerConfig::new(identity.clone(), node.link_secret()?);
                server.enrolment = true;
                server.ap_title = config.ap_title.clone();
                server.base_oid = hub.base_oid.clone();
                server.limits = config.limits.of_link();
                changes = node.load_despite_disk(|node| node.changes(&mut seen))?;

                let registrar = Registrar::start(node, follower, inputs.clone())?;
                let steering = Steering::new(identity.public_key().clone(), next, registrar);
                let mut server = Server::new(server, now, &mut random::system());
                former.push(identity);
                server.set_identities(now, former);
                let end = HubEnd::new(now, server, steering);
                (
                    End::Hub(Box::new(end)),
                    Directory::of_hub(hub.base_oid.clone()),
                    Workers::for_hub(MAX_WORKERS, &watchdog)?,
                )
            }
            (
                Role::Field(field),
                RoleKeys::Field {
                    hub,
                    link_key,
                    replaced,
                    handovers,
                },
            ) => {
                let mut client = ClientConfig::new(identity, hub);
                client.ap_title = config.ap_title.clone();
                client.server_ap_title = field.hub_ap_title.clone();
                client.limits = config.limits.of_link();
                client.link_key = link_key;
                let stored = node
                    .load_despite_disk(Node::stored_assignment)
                    .and_then(|stored| {
                        stored
                            .map(|encoded| {
                                Ok((assignment::digest(&encoded), Assignment::parse(&encoded)?))
                            })
                            .transpose()
                    });
                let stored = or_from_the_hub(stored);

                let hub = client.server.fingerprint();
                let mut end = FieldEnd::new(
                    now,
                    client,
                    replaced,
                    field.clone(),
                    stored.as_ref(),
                    keeper,
                );
                end.set_handovers(handovers);
                (
                    End::Field(Box::new(end)),
                    Directory::of_field(hub, stored.map(|(_, assignment)| assignment)),
                    Workers::start(1, &watchdog)?,
                )
            }
            _ => bail!("the keys are those of another role"),
        };

        let time = Time::now();
        let mut engine = Self {
            relay: Relay::new(&config.role),
            sockets: Sockets::new(inputs.clone()),
            listeners: Listeners::new(inputs.clone()),
            journal: Journal::default(),
            alarms: Alarms::default(),
            workers,
            phase: Phase::Running,
            started: now,
            echoes: Default::default(),
            cluster: None,
            drain: None,
            partings: Default::default(),
            receipts: Receipts::new(config.limits.receipt_timeout(), random::system()),
            evidence_writer: EvidenceWriter::start(store, inputs.clone(), &watchdog)?,
            watchdog,
            stalls: StallDetector::new(time.uptime),
            time,
            config,
            fingerprint,
            end,
            directory,
            inputs,
        };
        engine.bar(now, barred);
        engine.apply_changes(now, changes);
        engine.listeners.apply(&engine.config)?;
        engine.join_cluster(now, node)?;
        Ok((engine, seen, stamp))
    }

    pub(super) fn apply_key_news(&mut self, now: Instant, news: KeyNews) {
        if let KeyNews::InPlace(keys) = &news {
            self.fingerprint = keys.identity.fingerprint();
        }
        self.end.wan_mut().handle_key_news(now, news);
    }

    pub(super) fn apply_alarm(&mut self, now: Instant, alarm: Alarm, message: Option<String>) {
        if let (End::Hub(hub), Alarm::Database) = (&mut self.end, &alarm) {
            hub.set_standing(now, None, message.is_none());
        }
        self.alarms.set(now, alarm, message);
    }

    pub(super) fn apply_changes(&mut self, now: Instant, changes: Changes) {
        if let Some(hold) = changes.hold {
            self.apply_hold(now, hold);
        }
        let End::Hub(hub) = &mut self.end else { return };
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
        }
        for record in changes.devices {
            let (name, is_gone) = (record.name.clone(), record.keys.is_empty());
            hub.update_device(now, record, &mut self.directory);
            self.journal.fleet.follow(&name, is_gone, &self.directory);
            if let Some(cluster) = &self.cluster {
                let is_elsewhere = cluster.other_holders(&name).next().is_some();
                self.journal.fleet.set_elsewhere(&name, is_elsewhere);
            }
        }
        if has_new_policy {
            hub.reassign_all(now, &self.directory);
        }
        self.with_relay(now, Relay::retry_all);
    }

    pub fn reload(&mut self, now: Instant, config: Config) -> Result<()> {
        let role_stays = match (&self.config.role, &config.role) {
            (Role::Hub(old), Role::Hub(new)) => {
                old.base_oid == new.base_oid
                    && old.database == new.database
                    && (old.cluster, &old.cluster_url) == (new.cluster, &new.cluster_url)
            }
            (Role::Field(old), Role::Field(new)) => old.hub_ap_title == new.hub_ap_title,
            _ => false,
        };
        ensure!(
            role_stays && self.config.ap_title == config.ap_title,
            "a change of role, ap_title, hub_ap_title, base_oid or database needs a restart, as does one of a cluster address"
        );
        self.listeners.apply(&config)?;

        match (&mut self.end, &config.role) {
            (End::Field(end), Role::Field(field)) => {
                end.reload(now, field.clone(), config.limits.of_link());
            }
            (End::Hub(end), _) => end.server.set_limits(config.limits.of_link()),
            (End::Field(_), Role::Hub(_)) => {}
        }
        self.receipts.set_timeout(config.limits.receipt_timeout());
        if let Some(cluster) = &self.cluster {
            cluster.reconfigure(&config);
        }
        self.config = config;
        self.with_relay(now, Relay::close_unwelcome);
        Ok(())
    }
}

/// What a hub has pushed, it can push again. So a damaged copy must not keep a gateway off the air.
fn or_from_the_hub<T>(stored: Result<Option<T>>) -> Option<T> {
    stored
        .inspect_err(|error| tracing::warn!("the hub will be asked again: {error:#}"))
        .ok()
        .flatten()
}
