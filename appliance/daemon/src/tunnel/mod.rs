//! Tunnels: any TCP protocol between a hub and a device, inside AmphiKey's TLS.
//!
//! They run beside the gateway's engine and share nothing with it but the node's state, so they
//! work alike in `amphikey serve` and in a process of their own.

mod connection;
mod failures;
mod host;
mod peers;
mod port;
mod protocol;
mod slots;
mod splice;

use std::sync::Arc;

use amphikey_model::config::Tunnel;
use amphikey_model::status::TunnelStatus;
use amphikey_service::folder::Folder;
use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};

use self::host::Host;
pub use self::peers::Obstacle;
pub(crate) use self::peers::Peers;
use self::port::Port;

/// The tunnels of one process. Dropping it resets their connections.
pub struct Tunnels {
    folder: Folder,
    peers: watch::Sender<Peers>,
    ports: Vec<Port>,
    /// Started for the first tunnel, so that a node without any has no threads for them.
    host: Option<Host>,
}

/// Tunnels that have all that they need, so that applying them cannot fail.
#[derive(Debug)]
pub struct Plan(Vec<(Tunnel, Arc<TcpListener>)>);

impl Tunnels {
    /// It reads the disk.
    pub(crate) fn start(
        folder: Folder,
        peers: watch::Sender<Peers>,
        wanted: &[Tunnel],
    ) -> Result<Self> {
        let mut tunnels = Self {
            folder,
            peers,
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
                none => none.insert(Host::start(self.folder.clone(), self.peers.clone())?),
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

    /// Resolves once the tunnels know of this hub's removal, or of this gateway's latest assignment.
    pub fn catch_up(&self) -> Option<oneshot::Receiver<()>> {
        self.host.as_ref().map(|host| host.follower.catch_up())
    }

    pub fn status(&self) -> Vec<TunnelStatus> {
        self.ports.iter().map(Port::status).collect()
    }
}
