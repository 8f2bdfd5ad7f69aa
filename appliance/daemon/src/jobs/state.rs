//! Reads the state that a node starts with, and starts the jobs that follow its changes.

use amphikey_engine::RoleSetup;
use amphikey_model::config::Role;
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_service::folder::KeyStamp;
use amphikey_service::node::Node;
use amphikey_service::runtime::{self, RegistryCursor};
use anyhow::Result;
use tokio::sync::watch;

use super::Context;
use super::key_files::KeyFiles;
use super::registry::RegistryFollower;
use super::revocations::RevocationFollower;
use crate::inbox::Inbox;
use crate::runner::Runner;
use crate::streams::{Peers, Streams, Threads};

/// A node's keys and peers, as they are at its start.
pub struct State {
    pub keys: Keys,
    pub role: RoleSetup,
    pub context: Context,
    pub position: Position,
}

/// How far the key files and the registry have been read.
pub struct Position(KeyStamp, RegistryCursor);

/// The jobs that keep the engine and the tunnels up to date.
#[derive(Clone)]
pub struct Followers {
    pub key_files: Runner<KeyFiles>,
    /// On a hub.
    pub registry: Option<Runner<RegistryFollower>>,
}

impl State {
    /// It works even on a disk that is full or read-only.
    pub fn load(node: &mut Node, inbox: Inbox) -> Result<(Self, Threads)> {
        let (keys, stamp) = amphikey_service::keys::load_to_serve(node)?;
        let (identity, mut seen) = (keys.identity.clone(), RegistryCursor::default());
        let (peers, role) = match keys.role.clone() {
            RoleKeys::Hub { former, .. } => {
                // Before the registry, since a revocation's file is deleted once that has it.
                let revoked = node.folder.load_revocations()?;
                let registry =
                    node.load_despite_disk(|node| runtime::changes(node, &mut seen, usize::MAX))?;
                let link_secret = node.link_secret()?;
                let mut peers = Peers::of_hub(identity, former, link_secret.clone());
                peers.revoke(&revoked);
                peers.apply_changes(&registry);
                let role = RoleSetup::Hub {
                    link_secret,
                    registry,
                    revoked,
                    member: None,
                };
                (peers, role)
            }
            RoleKeys::Field { hub, link_key, .. } => {
                let stored = node.load_despite_disk(runtime::load_assignment);
                let assignment = stored.unwrap_or_else(|error| {
                    tracing::warn!("the hub will be asked again: {error:#}");
                    None
                });
                let mut peers = Peers::of_field(identity, hub, link_key);
                peers.set_assignment(assignment.as_ref().and_then(|it| it.parse_head().ok()));
                (peers, RoleSetup::Field { assignment })
            }
        };
        let config = watch::Sender::new(node.config.clone());
        let peers = watch::Sender::new(peers);
        let (streams, threads) =
            Streams::start(peers.subscribe(), config.subscribe(), inbox.clone())?;
        let context = Context {
            folder: node.folder.clone(),
            config,
            inbox,
            peers,
            streams,
        };
        let state = Self {
            keys,
            role,
            context,
            position: Position(stamp, seen),
        };
        Ok((state, threads))
    }
}

impl Followers {
    pub fn start(cx: &Context, Position(keys, seen): Position) -> Result<Self> {
        let mut registry = None;
        if matches!(cx.config.borrow().role, Role::Hub(_)) {
            cx.start(RevocationFollower::new(cx))?;
            let runner = Runner::new();
            let follower = RegistryFollower::new(cx, seen, runner.clone());
            registry = Some(runner.start(follower, cx.folder.watchdog())?);
        }
        Ok(Self {
            key_files: cx.start(KeyFiles::new(cx, keys))?,
            registry,
        })
    }

    pub async fn stop(&self) {
        if let Some(registry) = &self.registry {
            registry.stop().await;
        }
        self.key_files.stop().await;
    }
}
