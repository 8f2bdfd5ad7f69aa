//! A change that a gateway undoes by itself, unless it has a link again in time.

use serde::{Deserialize, Serialize};

use super::Call;

/// Names one attempt at a change on one gateway. The hub picks it. A call that repeats an id starts
/// nothing new.
pub type TrialId = u64;

/// Asks what became of a change.
#[derive(Debug, Serialize, Deserialize)]
pub struct AskTrial {
    pub id: TrialId,
}

impl Call for AskTrial {
    const NAME: &str = "trial";
    type Answer = TrialState;
}

/// How far a change is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialState {
    /// The gateway has never begun it.
    Unknown,
    Running,
    Kept,
    /// It was refused or undone for this reason, and the gateway is as it was.
    Undone(String),
}

/// Changes some settings of the gateway's `amphikey.toml`, on trial.
#[derive(Debug, Serialize, Deserialize)]
pub struct PushConfig {
    pub id: TrialId,
    /// TOML with only the settings to change.
    pub patch: String,
    /// How long the gateway waits for a link before it goes back.
    pub trial_seconds: u32,
}

impl Call for PushConfig {
    const NAME: &str = "push-config";
    type Answer = ();
}
