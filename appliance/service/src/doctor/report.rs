//! A diagnosis, as data for a terminal, a page or a program.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct Diagnosis {
    /// No check and no hop has failed.
    pub ok: bool,
    pub checks: Vec<Check>,
    /// If a meter was named, always five hops: head-end, hub, link, field gateway and meter.
    pub path: Vec<Hop>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Check {
    pub subject: Subject,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Hop {
    pub place: Place,
    /// What stands there: a listener's or device's name, an address, an ApTitle. It may be empty.
    pub label: String,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Finding {
    pub verdict: Verdict,
    /// For programs: what has failed on the path to a meter.
    pub obstacle: Option<Obstacle>,
    /// What was found, in whole sentences.
    pub text: String,
    /// What to do about a failure or a warning.
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = FindingVerdict)]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
    Untested,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[schema(as = CheckSubject)]
pub enum Subject {
    Configuration,
    Keys,
    Permissions,
    Registry,
    Disk,
    Policy,
    Service,
    Ports,
    /// A field gateway's link to its hub.
    Link,
    /// A hub's links to its devices.
    Devices,
    /// Who may reach the node, and with which tokens.
    Access,
    Tunnels,
    /// Whether a field gateway has pinned a release key.
    Upgrades,
    Alarms,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Place {
    HeadEnd,
    Hub,
    Link,
    #[strum(serialize = "field gateway")]
    FieldGateway,
    Meter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = PathObstacle)]
pub enum Obstacle {
    NotRunning,
    NoListener,
    NotRegistered,
    PolicyDenies,
    FloorRefuses,
    /// A gateway is overloaded, cannot use its registry, or cannot store evidence.
    GatewayTrouble,
    DeviceUnverified,
    DeviceRevoked,
    /// The hub has gone back to an earlier state, which nobody has confirmed.
    RecoveryUnconfirmed,
    /// The device has rotated its key in what the hub has lost.
    DeviceRotated,
    DeviceOffline,
    /// The gateway's proxy does not connect it to its hub.
    ProxyFails,
    LinkSilent,
    MeterUnreachable,
    MeterHangsUp,
    MeterSilent,
    WrongApTitle,
    BadAnswer,
    /// Only in a test read: the meter is reachable, and does not give this table to this caller.
    MeterRefuses,
}

impl Diagnosis {
    pub(super) fn new(checks: Vec<Check>, path: Option<Vec<Hop>>) -> Self {
        let mut diagnosis = Self {
            ok: true,
            checks,
            path: path.unwrap_or_default(),
        };
        diagnosis.ok = diagnosis.failure().is_none();
        diagnosis
    }

    /// The name of the first hop that has failed, or else of the first such check.
    pub fn failure(&self) -> Option<&'static str> {
        let hops = self.path.iter().map(|hop| (hop.place.name(), &hop.finding));
        let checks = self
            .checks
            .iter()
            .map(|it| (it.subject.name(), &it.finding));
        let mut all = hops.chain(checks);
        all.find(|(_, finding)| finding.verdict == Verdict::Failed)
            .map(|(name, _)| name)
    }
}

impl Finding {
    fn new(verdict: Verdict, text: impl Into<String>, remedy: Option<String>) -> Self {
        Self {
            verdict,
            obstacle: None,
            text: text.into(),
            remedy,
        }
    }

    pub(super) fn ok(text: impl Into<String>) -> Self {
        Self::new(Verdict::Ok, text, None)
    }

    pub(super) fn untested(text: impl Into<String>) -> Self {
        Self::new(Verdict::Untested, text, None)
    }

    pub(super) fn warning(text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Verdict::Warning, text, Some(remedy.into()))
    }

    pub(super) fn failed(text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(Verdict::Failed, text, Some(remedy.into()))
    }
}

impl Obstacle {
    pub(super) fn found(self, text: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding {
            obstacle: Some(self),
            ..Finding::failed(text, remedy)
        }
    }
}

impl Subject {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Place {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
