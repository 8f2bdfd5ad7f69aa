//! What a running hub knows of its cluster.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::name::Name;

/// The hubs, as one of them sees them now.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ClusterStatus {
    /// By name, with the hub that was asked.
    pub hubs: Vec<HubStatus>,
}

/// One hub of a cluster.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct HubStatus {
    pub name: Name,
    /// This is the hub that was asked.
    pub is_this: bool,
    pub state: HubState,
    /// Since when it has been in that state, as far as the hub that was asked knows.
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// The release of amphikey that it runs, or last ran.
    pub release: Option<String>,
    /// How many devices it holds. Most devices are held by two hubs.
    pub devices: u64,
    /// Where other hubs dial it.
    pub address: Option<String>,
    /// Where devices dial it.
    pub urls: Vec<String>,
    /// The fingerprint of its member key.
    pub member_key: String,
    /// The requests that the hub which was asked has passed on to it since starting.
    pub passed_on: u64,
    /// Why it is unreachable.
    pub problem: Option<String>,
}

/// Whether a hub takes traffic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum HubState {
    Ready = 0,
    /// It is handing its devices and head-ends over.
    Draining = 1,
    /// It is safe to stop.
    Drained = 2,
    /// The hub that was asked has no link to it.
    Unreachable,
}

/// What still keeps a draining hub from being stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DrainProgress {
    pub is_draining: bool,
    pub is_safe_to_stop: bool,
    /// Devices that still have a link to it.
    pub devices: u64,
    /// How many of those no other hub holds.
    pub stranded: u64,
    /// The first 20 of them.
    pub stranded_names: Vec<Name>,
    /// Head-ends' TCP connections.
    pub connections: u64,
    pub open_requests: u64,
}
