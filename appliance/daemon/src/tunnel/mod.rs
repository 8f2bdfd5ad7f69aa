//! Tunnels: any protocol on TCP or UDP between a hub and a device, in [streams](crate::streams).
//!
//! A managed tunnel comes from the hub's registry, and uses a connection that the device dials. A
//! direct one comes from the node's file or command line, and has a port at its serving end.

mod datagrams;
mod direct;
mod end;
mod entrance;
mod failures;
mod managed;
mod protocol;
mod records;
mod slots;
mod splice;
mod status;
mod target;

use std::sync::Arc;

use amphikey_model::config::{Role, Tunnel};
use amphikey_net::socket::listen_tcp;
use anyhow::{Context, Result};
use tokio::net::TcpListener;

use self::direct::Port;
use self::managed::Managed;
pub(crate) use self::records::Recorder;
use self::status::Survey;
use crate::streams::{Streams, Threads};

/// The tunnels of one process. Dropping it resets their connections.
pub struct Tunnels {
    streams: Streams,
    recorder: Recorder,
    ports: Vec<Port>,
    /// In a process that runs the node.
    managed: Option<Arc<Managed>>,
    survey: Option<Survey>,
    threads: Option<Threads>,
}

/// Tunnels that have all that they need, so that applying them cannot fail.
#[derive(Debug)]
pub struct Plan(Vec<(Tunnel, Arc<TcpListener>)>);

impl Tunnels {
    pub(crate) fn start(
        streams: Streams,
        threads: Threads,
        direct: &[Tunnel],
        runs_node: bool,
    ) -> Result<Self> {
        let is_hub = matches!(streams.config().borrow().role, Role::Hub(_));
        let mut tunnels = Self {
            recorder: Recorder::new(is_hub && runs_node),
            streams,
            ports: Vec::new(),
            managed: None,
            survey: None,
            threads: Some(threads),
        };
        let plan = tunnels.prepare(direct)?;
        tunnels.apply(plan);
        tunnels.managed = runs_node.then(|| Managed::start(&tunnels.streams, &tunnels.recorder));
        Ok(tunnels)
    }

    pub(crate) fn recorder(&self) -> Recorder {
        self.recorder.clone()
    }

    pub(crate) fn managed(&self) -> Result<Arc<Managed>> {
        self.managed.clone().context("it is stopping")
    }

    /// Binds the addresses that are new, and disturbs nothing that runs.
    pub fn prepare(&mut self, wanted: &[Tunnel]) -> Result<Plan> {
        let _inside = self.streams.threads().enter();
        let mut plan = Vec::new();
        let mut unclaimed: Vec<_> = self.ports.iter().collect();
        for tunnel in wanted {
            let listen = tunnel.listen;
            let same = (unclaimed.iter()).position(|port| port.tunnel.listen == listen);
            let socket = match same {
                Some(index) => Arc::clone(&unclaimed.remove(index).socket),
                None => Arc::new(listen_tcp(listen).and_then(TcpListener::from_std).with_context(|| {
                    format!("cannot listen at {listen}; free that address, or give the tunnel another")
                })?),
            };
            plan.push((tunnel.clone(), socket));
        }
        Ok(Plan(plan))
    }

    /// A tunnel that stays the same keeps its connections. Those of any other are reset.
    pub fn apply(&mut self, plan: Plan) {
        let mut old = std::mem::take(&mut self.ports);
        for (tunnel, socket) in plan.0 {
            let is_same = |port: &Port| Arc::ptr_eq(&port.socket, &socket) && port.tunnel == tunnel;
            self.ports.push(match old.iter().position(is_same) {
                Some(index) => old.swap_remove(index),
                None => Port::open(tunnel, socket, &self.streams, &self.recorder),
            });
        }
        self.catch_up();
    }

    /// Also ends every other stream of the node.
    pub fn close(&mut self) {
        self.ports.clear();
        self.managed.take().inspect(|managed| managed.close());
        self.recorder.end_all();
        self.threads = None;
    }

    /// Opens and closes managed tunnels now, and not a moment later.
    pub fn catch_up(&self) {
        self.managed.iter().for_each(|managed| managed.follow());
    }
}
