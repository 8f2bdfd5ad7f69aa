//! The live state of a running node, for pages, the API and metrics. Each answer has a bounded size.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use amphikey::Mode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use super::{
    AlarmKind, ClusterStatus, Hub, LostMessages, OutboxStatus, Reason, Session, TunnelStatus,
};
use crate::broadcast::ReachCounts;
use crate::name::Name;
use crate::rollout::MemberState;

/// The alarms in an [`Overview`], and in the full list.
pub const OVERVIEW_ALARMS: usize = 20;
pub const MAX_ALARMS: usize = 1000;
/// The managed tunnels in an [`Overview`].
pub const OVERVIEW_TUNNELS: usize = 20;
/// The devices that one question may name, or be answered with.
pub const MAX_DEVICES: usize = 1000;

/// The state of a node at a glance. Its cost does not grow with the fleet.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Overview {
    /// The node can forward: it has a usable policy and, on a field gateway, a link to its hub.
    pub healthy: bool,
    /// `hub` or `field`.
    pub role: String,
    pub ap_title: String,
    pub fingerprint: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    /// The first 20 alarms. Those about the node itself come first.
    pub alarms: Vec<RaisedAlarm>,
    /// How many alarms of each kind are raised.
    pub alarm_counts: BTreeMap<AlarmKind, u64>,
    /// On a hub, where devices dial in.
    #[schema(value_type = Option<String>)]
    pub wan: Option<SocketAddr>,
    pub lan: Vec<OpenListener>,
    /// Why the web interface is not served as configured.
    pub web_problem: Option<String>,
    /// On a field gateway, the first of `hubs`.
    pub hub: Option<HubLink>,
    /// On a field gateway, each address. The first takes meters' own messages, if any does.
    pub hubs: Vec<Hub>,
    /// On a hub that runs on PostgreSQL.
    pub cluster: Option<ClusterStatus>,
    /// Devices that have a link, to any hub of a cluster.
    pub devices_up: u64,
    /// Devices that have a verified key, and no link.
    pub devices_down: u64,
    pub sessions: ByMode,
    /// Requests that have gone over a link, and are not answered yet.
    pub open_requests: u64,
    #[serde(default)]
    pub outgoing: Outgoing,
    /// On a field gateway.
    #[serde(default)]
    pub outbox: Option<OutboxStatus>,
    /// Meters' own messages that this gateway, or this hub's devices, have ever lost.
    #[serde(default)]
    pub lost_messages: u64,
    /// On a hub, how many gateways of open rollouts are in each state.
    #[serde(default)]
    pub rollout_gateways: BTreeMap<MemberState, u64>,
    pub totals: Totals,
    /// Those of `amphikey.toml`, and the first 20 managed ones that are blocked.
    pub tunnels: Vec<TunnelStatus>,
    #[serde(default)]
    pub tunnel_totals: TunnelTotals,
}

/// All the tunnels of a node.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TunnelTotals {
    pub ready: u64,
    /// Those that would refuse every connection.
    pub blocked: u64,
    /// Open now.
    pub connections: u64,
    /// Connections that were refused or broken.
    pub failures: u64,
}

impl TunnelTotals {
    pub fn add(&mut self, tunnel: &TunnelStatus) {
        match tunnel.problem {
            None => self.ready += 1,
            Some(_) => self.blocked += 1,
        }
        self.connections += tunnel.connections as u64;
        self.failures += tunnel.failures;
    }
}

/// The connections on which a gateway reaches its meters, or a hub its head-end.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Outgoing {
    /// TCP connections and UDP sockets.
    pub connections: u64,
    /// The addresses that are in use.
    pub addresses: u64,
    /// The addresses that could not be reached when they were last tried, within about an hour.
    pub unreachable: u64,
    /// The first 5 of those.
    pub unreachable_addresses: Vec<String>,
}

impl Outgoing {
    pub const MAX_NAMED: usize = 5;

    /// The unreachable addresses, in one line.
    pub fn describe_unreachable(&self) -> String {
        let named = self.unreachable_addresses.join(", ");
        match self.unreachable.saturating_sub(Self::MAX_NAMED as u64) {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }
}

/// Counted since the node started. They never fall.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// C12.22 messages carried, both ways.
    pub messages: ByMode,
    /// The bytes of those messages.
    pub bytes: ByMode,
    /// Handshakes completed.
    pub handshakes: ByMode,
    /// Requests passed on to other hubs of a cluster.
    pub passed_on: u64,
    /// Messages that went through, and that an observed rule or policy would have refused.
    #[serde(default)]
    pub observed_refusals: u64,
    /// Broadcasts that head-ends have sent to this hub, and what became of them for each meter.
    #[serde(default)]
    pub broadcasts: u64,
    #[serde(default)]
    pub broadcast_meters: ReachCounts,
    /// Every reason is there, also with 0.
    pub refusals: BTreeMap<Reason, u64>,
}

/// A count for each mode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ByMode {
    pub deniable: u64,
    pub authenticated: u64,
}

/// A condition that needs a person.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RaisedAlarm {
    pub kind: AlarmKind,
    /// On a hub, the device that it is about.
    #[schema(value_type = Option<String>)]
    pub device: Option<Name>,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    pub message: String,
    pub remedy: String,
}

/// A port that takes plain C12.22.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OpenListener {
    #[schema(value_type = String)]
    pub name: Name,
    #[schema(value_type = String)]
    pub address: SocketAddr,
    /// The networks that may connect. Empty means loopback.
    pub allow: Vec<String>,
    /// Whether it refuses UDP.
    #[serde(default)]
    pub tcp_only: bool,
}

/// A field gateway's link to its hub.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct HubLink {
    pub url: String,
    pub connected: bool,
    /// When the link last came up or went down, or else when the node started.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// Why the link is down.
    pub problem: Option<String>,
    /// The hub has sent this gateway its meters and policy.
    pub assigned: bool,
    pub sessions: Vec<Session>,
}

/// What a running hub knows of one device.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DeviceLink {
    #[schema(value_type = String)]
    pub name: Name,
    /// It has a link to this hub, or to another of the cluster.
    pub up: bool,
    /// In a cluster, the hubs that hold it.
    #[schema(value_type = Vec<String>)]
    pub held_by: Vec<Name>,
    /// When it last came up or went down. Absent if it has had no link since the hub started.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// Where it is, or last was.
    pub address: Option<String>,
    pub sessions: Vec<Session>,
    /// The release that it runs, if it is up and has said.
    #[serde(default)]
    pub release: Option<String>,
    /// While it is up: each optional feature that it lacks, with what follows from that.
    #[serde(default)]
    pub lacks: Vec<String>,
    /// Its meters' own messages that it has lost, if any.
    #[serde(default)]
    pub lost_messages: Option<LostMessages>,
    /// Why its last link ended.
    pub last_down: Option<String>,
    /// The last handshake or record in its name that was refused.
    pub last_refusal: Option<RecentRefusal>,
    /// Its managed tunnels, and those of the hub's `amphikey.toml` that connect to it.
    pub tunnels: Vec<TunnelStatus>,
}

/// Whether a trusted device is connected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LinkState {
    /// It has a link.
    Up,
    /// It has a verified key, and no link.
    Down,
}

/// One of the latest refusals.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RecentRefusal {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[serde(deserialize_with = "Reason::deserialize_any_release")]
    pub reason: Reason,
    #[schema(value_type = Option<String>)]
    pub device: Option<Name>,
    pub meter: Option<String>,
    /// The line in the log.
    pub message: String,
}

impl Default for Totals {
    fn default() -> Self {
        Self {
            messages: ByMode::default(),
            bytes: ByMode::default(),
            handshakes: ByMode::default(),
            passed_on: 0,
            observed_refusals: 0,
            broadcasts: 0,
            broadcast_meters: ReachCounts::default(),
            refusals: Reason::VARIANTS.iter().map(|it| (*it, 0)).collect(),
        }
    }
}

impl ByMode {
    pub fn of(&mut self, mode: Mode) -> &mut u64 {
        match mode {
            Mode::Deniable => &mut self.deniable,
            Mode::Authenticated => &mut self.authenticated,
        }
    }
}
