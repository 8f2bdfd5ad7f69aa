//! What `amphikey status` shows. The JSON form is a promise: fields may be added, but not changed.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::name::Name;
use crate::tunnel;

/// The engine's status, and that of the tunnels which run beside it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub node: Status,
    #[serde(default)]
    pub tunnels: Vec<tunnel::Status>,
    /// The address of the web interface and the API.
    pub web: Option<String>,
    /// Why they are not served as configured.
    pub web_problem: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub running: bool,
    /// The node can forward: it has a usable policy and, on a field gateway, a link to its hub.
    pub healthy: bool,
    pub role: String,
    pub ap_title: String,
    pub fingerprint: String,
    pub alarms: Vec<String>,
    /// On a hub, where devices dial in.
    pub wan: Option<SocketAddr>,
    pub lan: Vec<Listener>,
    /// On a field gateway.
    pub hub: Option<Hub>,
    /// Messages and connections that were refused since the start.
    pub refusals: u64,
    pub sessions: Vec<Session>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listener {
    pub name: Name,
    pub address: SocketAddr,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hub {
    pub url: String,
    pub connected: bool,
    /// Why the link is down.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = LinkSession)]
pub struct Session {
    /// The device's name on its hub, or its fingerprint until it has been told that.
    pub device: String,
    pub mode: String,
    /// Inner APDUs, both ways, since the link came up.
    pub messages: u64,
    /// The other end.
    pub address: String,
    pub age_seconds: u64,
    pub handshake: Handshake,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Handshake {
    pub hello_bytes: usize,
    pub reply_bytes: usize,
    pub fragments: usize,
    pub microseconds: u64,
}
