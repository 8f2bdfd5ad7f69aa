//! Loads a node's state, opens its ports, and makes its engine.

use std::collections::HashMap;

use amphikey_engine::{Engine, Input, RoleSetup, Setup};
use amphikey_model::config::{Config, Role};
use amphikey_model::random;
use amphikey_service::{KeyStamp, Node, Revisions};
use amphikey_store::evidence::Store;
use anyhow::Result;
use tokio::sync::{mpsc, watch};

use super::Driver;
use crate::gateway::clock;
use crate::gateway::evidence_writer::EvidenceThread;
use crate::gateway::follower::Follower;
use crate::gateway::hub_links::{HubLinks, Joined};
use crate::gateway::inbox::{HubQuestion, Inbox, Message};
use crate::gateway::io::Sockets;
use crate::gateway::keeper::Keeper;
use crate::gateway::registrar::Registrar;
use crate::gateway::workers::Workers;

/// One Raccoon key signs this many messages at a time, so more threads would only queue for it.
const MAX_WORKERS: usize = 8;

impl Driver {
    /// Also returns how far the registry and the key files have been read.
    pub fn new(
        node: &mut Node,
        (inbox, messages): (Inbox, mpsc::Receiver<Message>),
        config: watch::Receiver<Config>,
        hub_questions: mpsc::Sender<HubQuestion>,
        keeper: Keeper,
        follower: Follower,
        store: Store,
    ) -> Result<(Self, Revisions, KeyStamp)> {
        let (keys, stamp) = node.keys_to_serve()?;
        let (mut seen, watchdog) = (Revisions::default(), node.folder.watchdog().clone());
        tracing::info!(
            "starting as {} {}, with the key {:?}",
            node.config.role.name(),
            node.config.ap_title,
            keys.identity.public_key()
        );
        let (mut role, workers, registrar) = match node.config.role {
            Role::Hub(_) => {
                // Before the registry, since a bar's file is deleted once that has the revocation.
                let barred = node.folder.read_bars()?;
                let role = RoleSetup::Hub {
                    link_secret: node.link_secret()?,
                    registry: node.load_despite_disk(|node| node.changes(&mut seen))?,
                    barred,
                    member: None,
                };
                let registrar = Registrar::start(node, follower, inbox.clone())?;
                (
                    role,
                    Workers::for_hub(MAX_WORKERS, &watchdog)?,
                    Some(registrar),
                )
            }
            Role::Field(_) => {
                let assignment = node
                    .load_despite_disk(Node::stored_assignment)
                    .unwrap_or_else(|error| {
                        tracing::warn!("the hub will be asked again: {error:#}");
                        None
                    });
                (
                    RoleSetup::Field { assignment },
                    Workers::start(1, &watchdog)?,
                    None,
                )
            }
        };

        let mut sockets = Sockets::new();
        let ports = sockets.listeners.apply(&node.config)?;
        let joined = HubLinks::join(node, config, &inbox, hub_questions)?;
        if let (RoleSetup::Hub { member, .. }, Some(joined)) = (&mut role, &joined) {
            *member = Some(joined.member.clone());
        }
        let (config, rng) = (node.config.clone(), Box::new(random::system()));
        let mut engine = Engine::new(
            clock::now(None),
            Setup {
                config,
                keys,
                role,
                ports,
                rng,
            },
        )?;
        let hub_links = joined.map(
            |Joined {
                 links, membership, ..
             }| {
                engine.handle(clock::now(None), Input::Membership(membership));
                links
            },
        );

        let driver = Self {
            evidence: EvidenceThread::start(store, inbox.clone(), &watchdog)?,
            echoes: HashMap::new(),
            first_source: 0,
            engine,
            sockets,
            hub_links,
            inbox,
            messages,
            workers,
            keeper,
            registrar,
            watchdog,
        };
        Ok((driver, seen, stamp))
    }
}
