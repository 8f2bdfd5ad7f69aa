//! Starts and stops a node: the engine's driver, the background jobs and the tunnels.

use std::fs::{File, TryLockError};
use std::sync::Arc;

use amphikey_engine::Input;
use amphikey_model::config::{Role, Tunnel};
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use anyhow::{Context, Result, anyhow, bail};
use tokio::sync::{Mutex, Semaphore, mpsc, watch};
use tokio::task::JoinHandle;

use crate::driver::Driver;
pub use crate::handle::Handle;
use crate::handle::{MAX_QUESTIONS, control, serve_inquiries};
use crate::inbox::Inbox;
use crate::jobs::activity::{ActivityWriter, Unstored};
use crate::jobs::broadcasts::BroadcastWriter;
use crate::jobs::connections::ConnectionLog;
use crate::jobs::evidence_upkeep::EvidenceUpkeep;
use crate::jobs::hub_keys::HubKeySync;
use crate::jobs::refusals::RefusalAuditWriter;
use crate::jobs::revocations::RevocationWriter;
use crate::jobs::rollouts::RolloutDriver;
use crate::jobs::state::{Followers, State};
use crate::jobs::tunnel_role::RoleFollower;
use crate::jobs::vitals::VitalsJob;
use crate::management;
use crate::runner::Runner;
pub use crate::tunnel::Tunnels;
pub use crate::workers::Workers;

/// A running hub or field gateway.
pub struct Gateway {
    handle: Handle,
    driver: JoinHandle<Unstored>,
    control: Option<control::Listener>,
    /// Only on a hub.
    broadcasts: Option<Runner<BroadcastWriter>>,
    refusals: Runner<RefusalAuditWriter>,
    revocations: Runner<RevocationWriter>,
    evidence_upkeep: Runner<EvidenceUpkeep>,
    _lock: File,
}

impl Gateway {
    /// Loads the node's state and opens its ports. It forwards from then on.
    pub fn start(mut node: Node) -> Result<Self> {
        let path = node.folder.path();
        let lock = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!(
                "{} is being served already; see `amphikey status`",
                path.display()
            );
        }

        node.folder.add_proxy_login(&mut node.config)?;
        let (inbox, messages) = Inbox::new();
        let (hub_questions, asked) = mpsc::channel(MAX_QUESTIONS);
        let store = amphikey_service::evidence::store(&node);
        let open_sessions = store.open_sessions();
        let (state, threads) = State::load(&mut node, inbox)?;
        let cx = state.context.clone();
        let (driver, followers) = Driver::new(&mut node, state, store, messages, hub_questions)?;
        let started_at = jiff::Timestamp::now();
        let tunnels = Tunnels::start(cx.streams.clone(), threads, &node.config.tunnels, true)?;
        let connections = matches!(node.config.role, Role::Hub(_))
            .then(|| ConnectionLog::start(&cx, tunnels.recorder(), started_at));
        if node.is_in_cluster() {
            cx.start(HubKeySync::new(&cx, followers.key_files.clone())?)?;
        }
        let handle = Handle {
            cx: cx.clone(),
            followers,
            activity: cx.start(ActivityWriter::new(&cx))?,
            vitals: cx.start(VitalsJob::new(&cx))?,
            tunnels: Arc::new(Mutex::new(tunnels)),
            connections: connections.transpose()?,
            web: watch::Sender::default(),
            check_web: watch::Sender::new(|_, _| Ok(())),
            restart: watch::Sender::default(),
            runtime: tokio::runtime::Handle::current(),
            rollouts: RolloutDriver::start(&cx)?,
            probes: Semaphore::new(control::MAX_PROBES).into(),
        };
        tokio::spawn(serve_inquiries(handle.clone(), asked));
        if let Role::Field(_) = node.config.role {
            management::answer_calls(handle.clone());
        }
        let control = control::Listener::start(handle.clone()).inspect_err(|error| {
            tracing::warn!("`amphikey status` cannot reach this node: {error:#}")
        });
        Ok(Self {
            broadcasts: (matches!(node.config.role, Role::Hub(_))
                .then(|| cx.start(BroadcastWriter::new(&cx))))
            .transpose()?,
            refusals: cx.start(RefusalAuditWriter::new(&cx))?,
            revocations: cx.start(RevocationWriter::new(&cx))?,
            evidence_upkeep: cx.start(EvidenceUpkeep::new(&cx, open_sessions))?,
            handle,
            driver: tokio::spawn(driver.run()),
            control: control.ok(),
            _lock: lock,
        })
    }

    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Resolves only if the engine has crashed.
    pub async fn failure(&mut self) -> anyhow::Error {
        let _ = (&mut self.driver).await;
        anyhow!("the forwarding loop has stopped")
    }

    /// Lets answers that are under way arrive, tells every peer, and stores what is pending.
    pub async fn stop(self) -> Result<()> {
        let handle = self.handle;
        drop(self.control);
        if let Some(rollouts) = &handle.rollouts {
            rollouts.runner.stop().await;
        }
        handle.tunnels.lock().await.close();
        if let Some(connections) = &handle.connections {
            connections.stop().await;
        }
        // These need the engine for their last round.
        if let Some(broadcasts) = self.broadcasts {
            broadcasts.stop().await;
        }
        tokio::join!(
            self.refusals.stop(),
            self.revocations.stop(),
            handle.vitals.stop()
        );
        handle.cx.inbox.send(Input::Stop).await;
        let mut stopped = self.driver.await.context("the forwarding loop has crashed");
        let unstored = stopped.as_mut().map(std::mem::take).unwrap_or_default();
        handle.activity.post(|tasks| tasks.last = Some(unstored));
        // One after another, so that the last SQLite connection knows that it is, and checkpoints.
        handle.activity.stop().await;
        handle.followers.stop().await;
        self.evidence_upkeep.stop().await;
        stopped.map(drop)
    }
}

/// Runs one tunnel in a process of its own, beside a node that may be running or not. It reads the disk.
pub fn start_tunnel(folder: Folder, tunnel: Tunnel) -> Result<Tunnels> {
    let (no_engine, _) = Inbox::new();
    let (state, threads) = State::load(&mut Node::open(folder)?, no_engine)?;
    let cx = state.context;
    cx.start(RoleFollower::new(&cx)?)?;
    Followers::start(&cx, state.position)?;
    Tunnels::start(cx.streams, threads, &[tunnel], false)
}
