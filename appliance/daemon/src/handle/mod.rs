//! How the control socket, the web server and other hubs reach a running node.

mod cluster;
pub(crate) mod control;
mod probe;

use std::sync::Arc;

use amphikey_engine::Input;
use amphikey_model::config::{Config, Role};
use amphikey_model::name::Name;
use amphikey_model::status::{DeviceLink, MAX_DEVICES, Overview, Report, Status};
use amphikey_service::folder::{Folder, RevocationOrder};
use anyhow::{Context as _, Result};
use tokio::sync::{Mutex, Semaphore, watch};

pub(crate) use self::cluster::{MAX_QUESTIONS, serve_inquiries};
use crate::inbox::Query;
use crate::jobs::Context;
use crate::jobs::activity::ActivityWriter;
use crate::jobs::connections::ConnectionLog;
use crate::jobs::rollouts::Rollouts;
use crate::jobs::state::Followers;
use crate::jobs::vitals::VitalsJob;
use crate::runner::Runner;
use crate::tunnel::Tunnels;

/// Fails for a configuration that must not be put in force.
type ConfigCheck = fn(&Config, &Folder) -> Result<()>;

/// Talks to a running gateway in the same process.
#[derive(Clone)]
pub struct Handle {
    pub(crate) cx: Context,
    pub(crate) followers: Followers,
    pub(crate) activity: Runner<ActivityWriter>,
    pub(crate) vitals: Runner<VitalsJob>,
    pub(crate) tunnels: Arc<Mutex<Tunnels>>,
    /// Only on a hub.
    pub(crate) connections: Option<ConnectionLog>,
    pub(crate) web: watch::Sender<Option<Result<String, String>>>,
    pub(crate) check_web: watch::Sender<ConfigCheck>,
    pub(crate) restart: watch::Sender<()>,
    pub(crate) runtime: tokio::runtime::Handle,
    pub(crate) rollouts: Option<Rollouts>,
    /// A permit for each probe that may be under way.
    pub(crate) probes: Arc<Semaphore>,
}

impl Handle {
    pub fn folder(&self) -> &Folder {
        &self.cx.folder
    }

    /// The configuration in force, which changes with each reload.
    pub fn config(&self) -> watch::Receiver<Config> {
        self.cx.config.subscribe()
    }

    /// It changes when the hub orders a restart. While nobody holds one, such orders are refused.
    pub fn restart_orders(&self) -> watch::Receiver<()> {
        self.restart.subscribe()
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
        self.cx.inbox.ask(Query::Status).await
    }

    /// Returns once the forwarding loop has worked through the inputs that are queued.
    pub async fn ping(&self) -> Result<()> {
        self.cx.inbox.ask(Query::Ping).await
    }

    async fn report(&self) -> Result<Report> {
        let web = self.web.borrow().clone();
        let reach = {
            let config = self.cx.config.borrow();
            matches!(config.role, Role::Field(_)).then(|| config.reach())
        };
        Ok(Report {
            web: web.clone().and_then(Result::ok),
            web_problem: web.and_then(Result::err),
            node: self.status().await?,
            tunnels: self.with_tunnels(|tunnels| tunnels.status()).await?,
            reach: reach.map(|reach| reach.iter().map(ToString::to_string).collect()),
        })
    }

    /// There may be thousands, so the work is kept off the thread that forwards.
    async fn with_tunnels<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tunnels) -> T + Send + 'static,
    ) -> Result<T> {
        let mut tunnels = Arc::clone(&self.tunnels).lock_owned().await;
        Ok(tokio::task::spawn_blocking(move || work(&mut tunnels)).await?)
    }

    pub async fn can_forward(&self) -> bool {
        self.cx.inbox.ask(Query::CanForward).await.unwrap_or(false)
    }

    pub async fn overview(&self) -> Result<Overview> {
        let mut overview = self.cx.inbox.ask(Query::Overview).await?;
        overview.web_problem = self.web.borrow().clone().and_then(Result::err);
        if let Some(rollouts) = &self.rollouts {
            overview.rollout_gateways = rollouts.counts.borrow().clone();
        }
        (overview.tunnels, overview.tunnel_totals) = self.with_tunnels(Tunnels::overview).await?;
        Ok(overview)
    }

    async fn links_here(&self, mut names: Vec<Name>) -> Result<Vec<DeviceLink>> {
        // One more than a page, which tells whether another follows.
        names.truncate(MAX_DEVICES + 1);
        self.cx.inbox.ask(|reply| Query::Links(names, reply)).await
    }

    /// Returns once every change that the registry holds is in force, and that of the key files too
    /// if that is asked.
    pub async fn catch_up(&self, with_keys: bool) -> Result<()> {
        if let Some(rollouts) = &self.rollouts {
            rollouts.runner.post(|()| ());
        }
        let registry = self.followers.registry.as_ref().map(Runner::catch_up);
        let keys = with_keys.then(|| self.followers.key_files.catch_up());
        for caught_up in [registry, keys].into_iter().flatten() {
            let failure = "the running node cannot follow it, and its alarms say why";
            caught_up.await.ok().context(failure)?;
        }
        self.with_tunnels(|tunnels| tunnels.catch_up()).await?;
        self.ping().await
    }

    /// Returns once this node refuses what is revoked. It touches no disk.
    async fn revoke_here(&self, order: &RevocationOrder) -> Result<()> {
        self.cx.folder.apply_revocation(order);
        let keys = order.keys();
        self.cx.peers.send_modify(|peers| peers.revoke(&keys));
        self.cx.inbox.send(Input::Revoke(keys)).await;
        self.ping().await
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
        let (folder, check) = (self.cx.folder.clone(), *self.check_web.borrow());
        let mut tunnels = Arc::clone(&self.tunnels).lock_owned().await;
        let prepare = move || {
            let mut config = folder.load_config()?;
            folder.add_proxy_login(&mut config)?;
            check(&config, &folder)?;
            let plan = tunnels.prepare(&config.tunnels)?;
            anyhow::Ok((config, plan, tunnels))
        };
        let (config, plan, mut tunnels) = tokio::task::spawn_blocking(prepare).await??;
        let copy = Box::new(config.clone());
        self.cx
            .inbox
            .ask(|reply| Query::Reload(copy, reply))
            .await??;
        self.cx.config.send_replace(config);
        tunnels.apply(plan);
        drop(tunnels);
        let _ = self
            .activity
            .perform(|tasks| tasks.check_budgets = true)
            .await;
        Ok(())
    }
}
