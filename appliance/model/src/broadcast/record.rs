//! What became of a broadcast, as its operator sees it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Listed, Roster};
use crate::name::Name;
use crate::policy::Class;

/// This many titles always fit in a frame between hubs.
const MAX_FINDING_LEN: usize = 10_000;

/// A broadcast whose outcome is known, or never will be.
#[derive(Debug, Clone)]
pub struct BroadcastRecord {
    pub summary: BroadcastSummary,
    pub findings: Vec<Finding>,
}

/// A message to a broadcast or multicast ApTitle, and how many meters it reached.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct BroadcastSummary {
    pub id: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// The called ApTitle.
    pub ap_title: String,
    /// The address that it came from.
    pub origin: String,
    pub class: Class,
    /// The tables that it visibly reads or writes.
    pub tables: Vec<String>,
    /// How many devices it concerned.
    pub devices: u64,
    #[serde(flatten)]
    pub counts: ReachCounts,
}

/// Numbers of meters. The unregistered ones of a subtree count as one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReachCounts {
    pub reached: u64,
    pub left_out: u64,
    pub failed: u64,
    pub unknown: u64,
}

/// Whether a meter got a broadcast. `reached` means that it was written to the meter's address,
/// `left-out` that the policy kept it away, and `unknown` that its device never reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[schema(as = BroadcastResult)]
pub enum Reach {
    Failed,
    Unknown,
    LeftOut,
    Reached,
}

/// Meters of one device that fared alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub device: Name,
    pub reach: Reach,
    /// Empty if they were reached.
    pub cause: String,
    pub count: u32,
    pub meters: Roster,
}

impl Finding {
    pub fn group<'a>(
        device: &Name,
        meters: impl Iterator<Item = (Listed, Reach, &'a str)>,
    ) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (listed, reach, cause) in meters {
            groups.entry((reach, cause)).or_default().push(listed);
        }
        let findings = groups.iter().flat_map(|(&(reach, cause), meters)| {
            meters.chunks(MAX_FINDING_LEN).map(move |meters| Self {
                device: device.clone(),
                reach,
                cause: cause.into(),
                count: meters.len() as u32,
                meters: meters.iter().cloned().collect(),
            })
        });
        findings.collect()
    }

    /// For a frame to another hub.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every field is text or a number")
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}

impl ReachCounts {
    pub fn add(&mut self, findings: &[Finding]) {
        for finding in findings {
            *match finding.reach {
                Reach::Reached => &mut self.reached,
                Reach::LeftOut => &mut self.left_out,
                Reach::Failed => &mut self.failed,
                Reach::Unknown => &mut self.unknown,
            } += u64::from(finding.count);
        }
    }

    pub fn by_reach(self) -> [(Reach, u64); 4] {
        [
            (Reach::Reached, self.reached),
            (Reach::LeftOut, self.left_out),
            (Reach::Failed, self.failed),
            (Reach::Unknown, self.unknown),
        ]
    }
}
