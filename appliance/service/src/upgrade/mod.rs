//! The part of a field gateway's upgrade that runs as the service's user. The privileged unit relies
//! on none of its checks: they are here so that the hub hears a refusal before it sends a package.

pub mod download;
pub mod former_state;
pub mod room;

use amphikey::Fingerprint;
use amphikey_model::management::trial::TrialId;
use serde::{Deserialize, Serialize};

use crate::folder::installation::Installation;
use crate::prelude::*;

/// Asks the privileged unit to install the downloaded package.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Request {
    pub id: TrialId,
    pub trial_seconds: u32,
}

pub fn require_pin(installation: &Installation) -> Result<Fingerprint> {
    installation.pinned()?.context(
        "it has pinned no release key; run `sudo amphikey release pin FILE.pub` on the gateway",
    )
}
