//! A device's part of the hub's registry, as the hub pushes it and a field gateway stores it.

mod messages;
mod meters;
mod replica;
mod search;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, ensure};
use c1222::{ApTitle, BaseOid};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

pub use self::messages::{Comparison, MAX_CLAUSES, Span, Split, Step, Update};
pub use self::meters::{Difference, Edits, Meters};
pub use self::replica::{HeadPart, Replica, has_same_head, rebuild_head};
pub use self::search::Search;
use crate::as_text;
use crate::endpoint::{Endpoint, MAX_HUBS};
use crate::name::Name;
use crate::policy::Rule;
use crate::tunnel::{MAX_TUNNELS_PER_DEVICE, TunnelSide};

const VERSION: u32 = 1;

/// The most meters behind one device.
pub const MAX_METERS: usize = 100_000;

/// The most bytes of an assignment that is sent whole, and of an update.
pub const MAX_LEN: usize = 6 << 20;

/// The hash that names an assignment. Zeros stand for none.
pub type Digest = [u8; 32];

/// The meters and the policy rules of one device.
#[derive(Debug, Serialize, Deserialize)]
pub struct Assignment {
    version: u32,
    pub device: Name,
    #[serde(with = "as_text")]
    pub base_oid: BaseOid,
    pub rules: Vec<Rule>,
    pub meters: Vec<Meter>,
    /// Where the hubs of a cluster can be dialled.
    #[serde(default, with = "as_text::List", skip_serializing_if = "Vec::is_empty")]
    pub hubs: Vec<Endpoint>,
    /// The device's side of each of its tunnels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tunnels: Vec<TunnelSide>,
}

/// A meter or a subtree, and where its gateway reaches it. Either routes all that lies below its
/// ApTitle, up to the next entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    /// Absolute.
    #[serde(with = "as_text")]
    pub ap_title: ApTitle,
    #[serde(serialize_with = "as_text::serialize")]
    #[serde(deserialize_with = "Endpoint::deserialize_stored")]
    pub address: Endpoint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serial: Option<Name>,
    /// What lies below it are meters of their own, and not branches of one meter.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subtree: bool,
}

impl Meter {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).context("a meter of the assignment is malformed")
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every field is text or a flag")
    }
}

impl Assignment {
    pub fn new(device: Name, base_oid: BaseOid, rules: Vec<Rule>, meters: Vec<Meter>) -> Self {
        Self {
            version: VERSION,
            device,
            base_oid,
            rules,
            meters,
            hubs: Vec::new(),
            tunnels: Vec::new(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every field is text, a number or a list")
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let assignment: Self =
            serde_json::from_slice(bytes).context("the assignment is malformed")?;
        ensure!(
            assignment.version == VERSION,
            "assignment version {} is not supported",
            assignment.version
        );
        ensure!(
            assignment.hubs.len() <= MAX_HUBS,
            "the assignment names more than {MAX_HUBS} addresses of hubs"
        );
        ensure!(
            assignment.tunnels.len() <= MAX_TUNNELS_PER_DEVICE,
            "the assignment has more than {MAX_TUNNELS_PER_DEVICE} tunnels"
        );
        Ok(assignment)
    }
}

pub fn digest(encoded: &[u8]) -> Digest {
    Sha256::digest(encoded).into()
}

/// The policy version that a request names.
pub fn policy_version(digest: &Digest) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|i| digest[i]))
}
