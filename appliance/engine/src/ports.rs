//! The addresses that a node listens at.

use std::net::SocketAddr;

use amphikey_model::config::Listener;

/// Names a [`Port`]. The driver chooses it, and never reuses one.
pub type PortId = u64;

/// An address at which the driver takes both TCP and UDP.
#[derive(Debug, Clone)]
pub struct Port {
    /// Stays the same across reloads while the address does.
    pub id: PortId,
    /// As bound, so never with port 0.
    pub address: SocketAddr,
    /// Its `[[lan]]` entry, or `None` for the WAN port of a hub.
    pub lan: Option<Listener>,
}

#[derive(Debug)]
pub struct Ports(pub Vec<Port>);

impl Ports {
    pub fn listener(&self, id: PortId) -> Option<&Listener> {
        self.0.iter().find(|port| port.id == id)?.lan.as_ref()
    }

    pub fn wan(&self) -> Option<&Port> {
        self.0.iter().find(|port| port.lan.is_none())
    }

    pub fn is_wan(&self, id: PortId) -> bool {
        self.wan().is_some_and(|port| port.id == id)
    }

    pub fn lan(&self) -> impl Iterator<Item = (&Listener, &Port)> {
        self.0
            .iter()
            .filter_map(|port| Some((port.lan.as_ref()?, port)))
    }
}
