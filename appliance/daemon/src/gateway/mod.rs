//! A running node.
//!
//! One task, the [`driver`], runs the engine, and never waits for anything but its next
//! input. Public-key work is done by [`workers`], and the disk is served by the [`follower`] and
//! the [`keeper`].

mod activity;
mod auditor;
mod clerk;
mod clock;
mod cluster;
mod control;
mod driver;
mod evidence_upkeep;
mod evidence_writer;
mod follower;
mod hub_links;
mod inbox;
mod io;
mod keeper;
mod probe;
mod registrar;
mod workers;

use std::fs::{File, TryLockError};
use std::sync::Arc;

use amphikey_engine::Input;
use amphikey_model::config::{Config, Role};
use amphikey_model::live::{DeviceLink, MAX_DEVICES, Overview};
use amphikey_model::name::Name;
use amphikey_model::status::{Report, Status};
use amphikey_service::{Folder, Node};
use anyhow::{Context, Result, anyhow, bail};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinHandle;

use self::activity::{ActivityWriter, Task};
use self::auditor::Auditor;
use self::clerk::Clerk;
use self::driver::{Driver, Unstored};
use self::evidence_upkeep::EvidenceUpkeep;
use self::follower::Follower;
use self::inbox::{Inbox, Query};
use self::keeper::Keeper;
pub use self::workers::Workers;
use crate::tunnel::Tunnels;

#[derive(Debug)]
pub struct Gateway {
    handle: Handle,
    engine: JoinHandle<Unstored>,
    control: Option<control::Listener>,
    auditor: Auditor,
    clerk: Clerk,
    evidence_upkeep: EvidenceUpkeep,
    _lock: File,
}

/// Fails for a configuration that must not be put in force.
type ConfigCheck = fn(&Config, &Folder) -> Result<()>;

/// Talks to a running gateway in the same process.
#[derive(Debug, Clone)]
pub struct Handle {
    folder: Folder,
    config: watch::Sender<Config>,
    web: watch::Sender<Option<Result<String, String>>>,
    check_web: watch::Sender<ConfigCheck>,
    inbox: Inbox,
    keeper: Keeper,
    /// On a hub.
    follower: Option<Follower>,
    activity: ActivityWriter,
    tunnels: Arc<Mutex<Tunnels>>,
}

impl Gateway {
    /// Loads the node's state and opens its ports. It forwards from then on.
    pub fn start(mut node: Node) -> Result<Self> {
        let folder = node.folder.clone();
        let lock = File::open(folder.path())
            .with_context(|| format!("cannot open {}", folder.path().display()))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!(
                "{} is being served already; see `amphikey status`",
                folder.path().display()
            );
        }

        let (inbox, messages) = Inbox::new();
        let (hub_questions, asked) = mpsc::channel(cluster::MAX_QUESTIONS);
        let (keeper, (follower, errands)) = (Keeper::default(), Follower::new());
        let store = node.evidence_store();
        let open_sessions = store.open_sessions();
        let config = watch::Sender::new(node.config.clone());
        let (driver, seen, keys) = Driver::new(
            &mut node,
            (inbox.clone(), messages),
            config.subscribe(),
            hub_questions,
            keeper.clone(),
            follower.clone(),
            store,
        )?;
        let tunnels = Tunnels::start(folder.clone(), &node.config.tunnels)?;

        let activity = ActivityWriter::start(&node, config.subscribe(), inbox.clone())?;
        let follower = matches!(node.config.role, Role::Hub(_)).then_some(follower);
        if let Some(follower) = &follower {
            follower.start(errands, &node, seen, inbox.clone())?;
        }
        keeper.start(node, keys, inbox.clone())?;

        let handle = Handle {
            folder,
            config,
            web: watch::Sender::default(),
            check_web: watch::Sender::new(|_, _| Ok(())),
            inbox,
            keeper,
            follower,
            activity,
            tunnels: Arc::new(Mutex::new(tunnels)),
        };
        tokio::spawn(cluster::serve_inquiries(handle.clone(), asked));
        if handle.config.borrow().role.database().is_some() {
            cluster::keep_custody(handle.clone())?;
        }
        let control = control::Listener::start(handle.clone()).inspect_err(|error| {
            tracing::warn!("`amphikey status` cannot reach this node: {error:#}")
        });
        Ok(Self {
            auditor: Auditor::start(handle.clone())?,
            clerk: Clerk::start(handle.clone())?,
            evidence_upkeep: EvidenceUpkeep::start(handle.clone(), open_sessions)?,
            handle,
            engine: tokio::spawn(driver.run()),
            control: control.ok(),
            _lock: lock,
        })
    }

    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Resolves only if the engine has crashed.
    pub async fn failure(&mut self) -> anyhow::Error {
        let _ = (&mut self.engine).await;
        anyhow!("the forwarding loop has stopped")
    }

    /// Lets answers that are under way arrive, tells every peer, and stores what is pending.
    pub async fn stop(self) -> Result<()> {
        drop(self.control);
        self.handle.tunnels.lock().await.close();
        tokio::join!(self.auditor.stop(), self.clerk.stop());
        self.handle.inbox.send(Input::Stop).await;
        let mut stopped = self.engine.await.context("the forwarding loop has crashed");
        let (traffic, sightings) = stopped.as_mut().map(std::mem::take).unwrap_or_default();
        let _ = self
            .handle
            .activity
            .perform(Task::Stop(traffic, sightings))
            .await;
        if let Some(follower) = &self.handle.follower {
            follower.stop().await;
        }
        self.handle.keeper.stop().await;
        self.evidence_upkeep.stop().await;
        stopped.map(drop)
    }
}

impl Handle {
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The configuration in force, which changes with each reload.
    pub fn config(&self) -> watch::Receiver<Config> {
        self.config.subscribe()
    }

    /// Lets the web server veto a reload.
    pub fn check_reloads_with(&self, check: ConfigCheck) {
        self.check_web.send_replace(check);
    }

    /// Notes where the web interface is served, or why it is not.
    pub fn set_web(&self, url: Option<Result<String, String>>) {
        self.web.send_replace(url);
    }

    pub async fn status(&self) -> Result<Status> {
        self.inbox.ask(Query::Status).await
    }

    /// Returns once the forwarding loop has worked through the inputs that are queued.
    pub async fn ping(&self) -> Result<()> {
        self.inbox.ask(Query::Ping).await
    }

    async fn report(&self) -> Result<Report> {
        let web = self.web.borrow().clone();
        Ok(Report {
            web: web.clone().and_then(Result::ok),
            web_problem: web.and_then(Result::err),
            node: self.status().await?,
            tunnels: self.tunnels.lock().await.status(),
        })
    }

    pub async fn can_forward(&self) -> bool {
        self.inbox.ask(Query::CanForward).await.unwrap_or(false)
    }

    pub async fn overview(&self) -> Result<Overview> {
        let mut overview = self.inbox.ask(Query::Overview).await?;
        overview.web_problem = self.web.borrow().clone().and_then(Result::err);
        overview.tunnels = self.tunnels.lock().await.status();
        Ok(overview)
    }

    async fn links_here(&self, mut names: Vec<Name>) -> Result<Vec<DeviceLink>> {
        // One more than a page, which tells whether another follows.
        names.truncate(MAX_DEVICES + 1);
        let mut links = self.inbox.ask(|reply| Query::Links(names, reply)).await?;
        for tunnel in self.tunnels.lock().await.status() {
            if let Some(link) = links
                .iter_mut()
                .find(|link| tunnel.peer.as_ref() == Some(&link.name))
            {
                link.tunnels.push(tunnel);
            }
        }
        Ok(links)
    }

    /// Returns once every change that the registry holds is in force, and that of the key files too
    /// if that is asked.
    pub async fn catch_up(&self, with_keys: bool) -> Result<()> {
        let registry = self.follower.as_ref().map(Follower::catch_up);
        let keys = with_keys.then(|| self.keeper.catch_up());
        let tunnels = self.tunnels.lock().await.catch_up(with_keys);
        for caught_up in registry.into_iter().chain(keys) {
            let failure = "the running node cannot follow it, and its alarms say why";
            caught_up.await.ok().context(failure)?;
        }
        tunnels.await
    }

    /// Reads the configuration file again. If it is bad, the old one stays in force.
    pub async fn reload(&self) -> Result<()> {
        let result = self.try_reload().await;
        match &result {
            Ok(()) => tracing::info!("configuration reloaded"),
            Err(error) => tracing::error!("the old configuration stays in force: {error:#}"),
        }
        result
    }

    async fn try_reload(&self) -> Result<()> {
        let (folder, check) = (self.folder.clone(), *self.check_web.borrow());
        let mut tunnels = Arc::clone(&self.tunnels).lock_owned().await;
        let prepare = move || {
            let config = folder.load_config()?;
            check(&config, &folder)?;
            let plan = tunnels.prepare(&config.tunnels)?;
            anyhow::Ok((config, plan, tunnels))
        };
        let (config, plan, mut tunnels) = tokio::task::spawn_blocking(prepare).await??;
        let copy = Box::new(config.clone());
        self.inbox.ask(|reply| Query::Reload(copy, reply)).await??;
        self.config.send_replace(config);
        tunnels.apply(plan);
        drop(tunnels);
        let _ = self.activity.perform(Task::CheckBudgets).await;
        Ok(())
    }
}
