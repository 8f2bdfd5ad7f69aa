//! The part of a field gateway's upgrade that runs as the service's user. The privileged unit relies
//! on none of its checks: they are here so that the hub hears a refusal before it sends a package.

pub mod download;
pub mod former_state;
pub mod room;

use amphikey::Fingerprint;
use amphikey_model::management::trial::{TrialId, TrialState};
use amphikey_store::files::write_atomically;
use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::folder::installation::Installation;
use crate::prelude::*;
use crate::trials::{self, Change};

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

/// Answers the hub's question. For a package on trial, it also tells the privileged unit that this
/// process takes calls.
pub fn tell_trial(folder: &Folder, id: TrialId) -> Result<TrialState> {
    if trials::running(folder)?.is_some_and(|it| it.id == id && it.change == Change::Package) {
        write_atomically(
            &folder.upgrade_called(),
            &note_of_call(id, std::process::id()),
        )?;
    }
    trials::state(folder, id)
}

pub fn note_of_call(trial: TrialId, process: u32) -> String {
    format!("{trial} {process}\n")
}
