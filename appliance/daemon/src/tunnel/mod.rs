//! Tunnels: any TCP protocol between a hub and a device, inside AmphiKey's TLS.
//!
//! They run beside the gateway's engine and share nothing with it but the state folder, so they
//! work alike in `amphikey serve` and in a process of their own.

mod connection;
mod failures;
mod host;
mod peers;
mod places;
mod port;
mod protocol;
mod splice;

use std::sync::Arc;

use amphikey::Fingerprint;
use amphikey_model::config::Tunnel;
use amphikey_model::status::TunnelStatus;
use amphikey_service::Folder;
use anyhow::{Context, Result};
use tokio::net::TcpListener;

use self::host::Host;
pub use self::peers::Obstacle;
use self::port::Port;

/// The tunnels of one process. Dropping it resets their connections.
#[derive(Debug)]
pub struct Tunnels {
    folder: Folder,
    ports: Vec<Port>,
    /// Started for the first tunnel, so that a node without any pays nothing.
    host: Option<Host>,
}

/// Tunnels that have all that they need, so that applying them cannot fail.
#[derive(Debug)]
pub struct Plan(Vec<(Tunnel, Arc<TcpListener>)>);

impl Tunnels {
    /// It reads the disk.
    pub fn start(folder: Folder, wanted: &[Tunnel]) -> Result<Self> {
        let mut tunnels = Self {
            folder,
            ports: Vec::new(),
            host: None,
        };
        let plan = tunnels.prepare(wanted)?;
        tunnels.apply(plan);
        Ok(tunnels)
    }

    /// Binds the addresses that are new, and disturbs nothing that runs. It may read the disk.
    pub fn prepare(&mut self, wanted: &[Tunnel]) -> Result<Plan> {
        let mut plan = Vec::new();
        let mut unclaimed: Vec<_> = self.ports.iter().collect();
        for tunnel in wanted {
            let host = match &mut self.host {
                Some(host) => host,
                none => none.insert(Host::start(self.folder.clone())?),
            };
            let listen = tunnel.listen;
            let same = unclaimed
                .iter()
                .position(|port| port.tunnel().listen == listen);
            let socket = match same {
                Some(index) => Arc::clone(unclaimed.remove(index).socket()),
                None => Arc::new(host.bind(listen).with_context(|| {
                    format!(
                        "cannot listen at {listen}; free that address, or give the tunnel another"
                    )
                })?),
            };
            plan.push((tunnel.clone(), socket));
        }
        Ok(Plan(plan))
    }

    /// A tunnel that stays the same keeps its connections. Those of any other are reset.
    pub fn apply(&mut self, plan: Plan) {
        let Some(host) = &self.host else { return };
        let mut old = std::mem::take(&mut self.ports);
        for (tunnel, socket) in plan.0 {
            let is_same =
                |port: &Port| Arc::ptr_eq(port.socket(), &socket) && *port.tunnel() == tunnel;
            self.ports.push(match old.iter().position(is_same) {
                Some(index) => old.swap_remove(index),
                None => Port::open(tunnel, socket, host),
            });
        }
    }

    pub fn close(&mut self) {
        self.ports.clear();
    }

    /// Resolves once every change that the state folder holds now is known to the tunnels.
    pub fn catch_up(&self, with_keys: bool) -> impl Future<Output = Result<()>> + use<> {
        let answers = self.host.as_ref().map(|host| host.catch_up(with_keys));
        async {
            for caught_up in answers.into_iter().flatten() {
                caught_up.await.context("its tunnels cannot follow")?;
            }
            Ok(())
        }
    }

    /// Treats these keys as revoked from now on.
    pub fn bar(&self, keys: Vec<Fingerprint>) {
        if let Some(host) = &self.host {
            host.bar(keys);
        }
    }

    pub fn status(&self) -> Vec<TunnelStatus> {
        self.ports.iter().map(Port::status).collect()
    }
}
