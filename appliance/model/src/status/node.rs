//! What `amphikey status` shows. Its JSON is stable: fields may be added, but not changed.

use std::net::SocketAddr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ClusterStatus, OutboxStatus};
use crate::name::Name;

/// The engine's status, and that of the tunnels which run beside it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub node: Status,
    #[serde(default)]
    pub tunnels: Vec<TunnelStatus>,
    /// On a field gateway, the networks that the hub's tunnels may use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reach: Option<Vec<String>>,
    /// The address of the web interface and the API.
    pub web: Option<String>,
    /// Why they are not served as configured.
    pub web_problem: Option<String>,
}

/// The state of a running node.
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
    /// On a field gateway, the first of `hubs`.
    pub hub: Option<Hub>,
    /// On a field gateway, each address. The first takes meters' own messages, if any does.
    #[serde(default)]
    pub hubs: Vec<Hub>,
    /// On a hub that runs on PostgreSQL.
    pub cluster: Option<ClusterStatus>,
    /// Messages and connections that were refused since the start.
    pub refusals: u64,
    #[serde(default)]
    pub outgoing: super::Outgoing,
    /// On a field gateway.
    #[serde(default)]
    pub outbox: Option<OutboxStatus>,
    /// Meters' own messages that this gateway, or this hub's devices, have ever lost.
    #[serde(default)]
    pub lost_messages: u64,
    pub sessions: Vec<Session>,
}

/// A port that takes plain C12.22.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listener {
    pub name: Name,
    pub address: SocketAddr,
    #[serde(default)]
    pub tcp_only: bool,
}

/// One address that a field gateway may dial.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = HubAddress)]
pub struct Hub {
    pub url: String,
    pub connected: bool,
    pub state: AddressState,
    /// When its link last came up or went down, or else when it was listed.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// Why the last link or attempt has ended.
    pub problem: Option<String>,
}

/// What a field gateway does with an address of a hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AddressState {
    /// It has a link.
    Up,
    /// It has a link, but the hub has stopped answering.
    Silent,
    /// It is giving the link up, and finishes what is open on it.
    Leaving,
    /// It is dialling, and knows of no problem.
    Dialling,
    /// It has its links elsewhere, or one to this hub at another address.
    Standby,
    /// It wants a link, and keeps trying.
    Down,
}

impl Hub {
    /// Its state in words.
    pub fn describe(&self) -> String {
        match (self.state, &self.problem) {
            (AddressState::Up, _) => "connected".into(),
            (AddressState::Silent, _) => "connected, but the hub does not answer".into(),
            (AddressState::Down, Some(problem)) => problem.clone(),
            (AddressState::Standby, Some(problem)) => format!("standby ({problem})"),
            (AddressState::Standby, None) => "standby".into(),
            (AddressState::Leaving, _) => "leaving".into(),
            (AddressState::Dialling | AddressState::Down, _) => "dialling".into(),
        }
    }
}

/// One open session of a link.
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

/// The size and duration of the handshake that opened a session.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Handshake {
    pub hello_bytes: usize,
    pub reply_bytes: usize,
    pub fragments: usize,
    pub microseconds: u64,
}

/// A tunnel in `amphikey status`. Fields may be added, but not changed.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TunnelStatus {
    /// `serve` or `connect`.
    pub end: String,
    /// What both ends call it.
    #[serde(default)]
    pub name: String,
    /// Absent at the end of a managed tunnel that dials its target.
    #[schema(value_type = Option<String>)]
    pub listen: Option<SocketAddr>,
    pub destination: String,
    pub mode: String,
    /// The device that a hub connects to.
    #[schema(value_type = Option<String>)]
    pub peer: Option<Name>,
    /// The devices that may use a hub's serving end.
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    pub peers: Vec<Name>,
    /// Open now.
    pub connections: usize,
    /// Connections that were refused or broken since the tunnel opened.
    pub failures: u64,
    /// Why this end would refuse every connection now.
    pub problem: Option<String>,
    /// Why the latest connection failed, unless one has opened since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<String>,
    /// It was set up with `amphikey tunnel add`, and not in `amphikey.toml`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_managed: bool,
}
