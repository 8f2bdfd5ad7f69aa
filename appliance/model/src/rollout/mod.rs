//! Bringing a release or a change of configuration to many gateways, a stage at a time.
//!
//! A [`Rollout`] and its [`Member`]s are what the registry keeps. The [`Planner`] decides what
//! happens next.

mod packages;
mod planner;
mod settings;
mod steering;
mod verdict;
mod window;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};
use utoipa::ToSchema;

pub use self::planner::{Fleet, Order, Outcome, Planner, Presence, Task};
pub use self::settings::{Settings, Share};
pub use self::window::{Window, Zone};
use crate::management::trial::TrialId;
use crate::name::Name;

/// What a rollout brings to its gateways.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = RolloutChange)]
pub enum Change {
    /// The version of packages that the hub has. Each gateway gets that of its architecture.
    Release(String),
    /// TOML with only the settings to change.
    Config(String),
}

/// Whether a rollout begins further gateways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RolloutState {
    Running,
    /// By an operator, or by a recovery of the registry.
    Paused,
    /// By itself, since gateways have failed. That is an alarm.
    Stopped,
    Cancelled,
    /// Every gateway has had its turn, but some lack the change. That is an alarm.
    Incomplete,
    Finished,
}

/// How far one gateway of a rollout is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(clap::ValueEnum, Display, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[schema(as = RolloutGatewayState)]
pub enum MemberState {
    /// Its turn has not come, or it is offline
    Waiting,
    /// It is getting the package
    Downloading,
    /// It has the change on trial
    Trying,
    /// It has kept the change, and is still watched
    Soaking,
    /// It has kept the change, and stayed linked
    Done,
    /// It ran that version already
    Current,
    /// It has declined the change, and is as it was
    Refused,
    /// It went back, or keeps losing its link
    Failed,
    /// It has not come back, and is still awaited
    Missing,
    /// It stayed offline or was revoked, or the rollout was cancelled
    Skipped,
}

/// Why a running rollout begins no gateway now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = RolloutWait)]
pub enum Wait {
    Window,
    Rate,
    Soak,
    Links,
}

/// A rollout, without its gateways.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rollout {
    pub change: Change,
    /// Whom the operator has named, in words.
    pub audience: String,
    pub settings: Settings,
    /// The rules of the window's named zone, in hex. With them every hub reads it alike.
    pub zone_rules: String,
    pub started_by: String,
    pub started_at: Timestamp,
    pub state: RolloutState,
    pub since: Timestamp,
    /// Why it is stopped or incomplete, or was paused by no operator.
    pub cause: Option<String>,
    pub waits_for: Option<Wait>,
    /// How many gateways must be done by the end of each stage.
    pub quotas: Vec<usize>,
    /// An index into `quotas`.
    pub stage: usize,
    pub counts: BTreeMap<MemberState, usize>,
    /// When the soak of the gateways that are soaking may end.
    pub soak_until: Timestamp,
    /// Since when no waiting gateway has been found online.
    idle_since: Option<Timestamp>,
    /// How many gateways were begun in each recent minute of Unix time.
    begun: VecDeque<(i64, u32)>,
}

/// One gateway of a rollout.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub device: Name,
    /// Its place in the queue, from 0.
    pub place: usize,
    pub state: MemberState,
    pub since: Timestamp,
    pub cause: Option<String>,
    /// The most bytes of the package that it has had.
    pub downloaded: u64,
    /// The SHA-256 of the package that it has last downloaded.
    package: Option<String>,
    /// Only an operator's retry changes it, so no repeated call starts a second trial.
    trial: TrialId,
    /// Whether it has confirmed that its trial has begun.
    has_begun: bool,
    /// Calls in a row that have brought it no further.
    setbacks: u32,
    /// An operator has resumed the rollout despite its failure.
    is_excused: bool,
}

impl Rollout {
    pub fn count(&self, state: MemberState) -> usize {
        self.counts.get(&state).copied().unwrap_or(0)
    }

    /// Whether a hub still has work with it. A cancelled one follows the trials that are under way.
    pub fn is_open(&self) -> bool {
        match self.state {
            RolloutState::Finished => false,
            RolloutState::Cancelled => self.count(MemberState::Trying) > 0,
            _ => true,
        }
    }

    /// An earlier state of the registry may show as running what has since been stopped.
    pub fn pause_after_recovery(&mut self, now: Timestamp) {
        if self.state == RolloutState::Running {
            let cause = "the registry has gone back to an earlier state";
            self.enter(RolloutState::Paused, Some(cause.into()), now);
        }
    }

    fn enter(&mut self, state: RolloutState, cause: Option<String>, now: Timestamp) {
        (self.state, self.cause, self.since) = (state, cause, now);
        (self.waits_for, self.idle_since) = (None, None);
    }
}

impl MemberState {
    /// In these states, a gateway of an open rollout can join no other.
    pub const HELD: [Self; 5] = [
        Self::Waiting,
        Self::Downloading,
        Self::Trying,
        Self::Soaking,
        Self::Missing,
    ];
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(version) => write!(f, "release {version}"),
            Self::Config(_) => f.write_str("configuration"),
        }
    }
}

/// Words that follow "waits for".
impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Window => "its window to open",
            Self::Rate => "its hourly rate to allow more",
            Self::Soak => "the soak to end",
            Self::Links => "gateways that cannot be reached",
        })
    }
}
