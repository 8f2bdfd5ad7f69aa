//! What has changed in the registry, as a running hub is told.

use serde::Serialize;

use crate::assignment::Meters;
use crate::brake::Trips;
use crate::device::DeviceKey;
use crate::name::Name;
use crate::policy::Policy;
use crate::toml_file::LineError;
use crate::tunnel::ManagedTunnel;

/// One batch of changes for a hub to apply.
#[derive(Debug, Default)]
pub struct Changes {
    /// A device that was removed has no keys and no meters.
    pub devices: Vec<DeviceRecord>,
    pub policy: Option<Result<Policy, LineError>>,
    /// With a shared database, set on the batch that completes a catch-up. It is equal on all hubs
    /// that are up to date, and grows with each change, even across a restore of the database.
    pub revision: Option<i64>,
    /// `Some(Some(_))` makes the hub refuse all links, and `Some(None)` lifts that. In both cases
    /// `devices` lists every device.
    pub hold: Option<Option<Hold>>,
    /// All the brakes that are on, if that has changed.
    pub trips: Option<Trips>,
}

/// The current keys, meters and tunnels of a device that has changed.
#[derive(Debug)]
pub struct DeviceRecord {
    pub name: Name,
    pub keys: Vec<DeviceKey>,
    pub meters: Meters,
    pub tunnels: Vec<ManagedTunnel>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.devices.is_empty()
            && self.policy.is_none()
            && self.revision.is_none()
            && self.hold.is_none()
            && self.trips.is_none()
    }
}

/// Why a node refuses all devices, tokens and users until an admin confirms a recovery.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    pub cause: RecoveryCause,
    pub message: String,
}

/// How the registry came to be in an earlier state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecoveryCause {
    /// `amphikey restore` has made this node.
    Restore,
    /// An earlier registry has taken the place of the node's.
    Rewind,
}
