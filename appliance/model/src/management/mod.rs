//! What a hub asks of a gateway over a stream, which the gateway dials.

pub mod package;
pub mod release;
pub mod trial;
pub mod version;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::tunnel::ModeName;
use crate::name::Name;
use crate::refusal::Refusal;
use crate::tunnel::TunnelSide;

/// How long a call may take, with the connection that it may need.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(120);
/// The most bytes of a call with its attachment, and of an answer.
pub const MAX_CALL_LEN: usize = 512 << 10;

/// A request from a hub to a gateway. It travels as JSON, in Authenticated Mode.
pub trait Call: Serialize + DeserializeOwned {
    /// Its name on the wire.
    const NAME: &str;
    /// A hub must not trust its size or its text.
    type Answer: Serialize + DeserializeOwned;
}

/// Why a [`Call`] has no answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum CallError {
    /// It may work later, and may even have been carried out.
    #[error("{0}")]
    Unreachable(String),
    /// The gateway has declined it, or is of a release that takes no calls.
    #[error("{0}")]
    Refused(String),
}

impl From<CallError> for Refusal {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Unreachable(cause) => Self::unavailable(cause),
            CallError::Refused(cause) => Self::conflict(cause),
        }
    }
}

pub fn parse_answer<C: Call>(json: &str) -> Result<C::Answer, CallError> {
    let unreadable = |_| CallError::Refused("the gateway's answer cannot be read".into());
    serde_json::from_str(json).map_err(unreadable)
}

/// The fields of the link's Dial message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DialOrder {
    pub mode: ModeName,
    /// Whether the device will open the streams, and not the hub.
    pub is_for_device: bool,
    /// Empty from a device.
    pub token: String,
}

/// Why an order to dial was not sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DialError {
    /// This node has no link to the peer. These other hubs have one.
    NoLink(Vec<Name>),
    /// The peer is of a release without streams.
    TooOld,
}

/// Refused if the gateway would not serve this tunnel, as for a target outside its reach.
#[derive(Debug, Serialize, Deserialize)]
pub struct CheckTunnel(pub TunnelSide);

impl Call for CheckTunnel {
    const NAME: &str = "check-tunnel";
    type Answer = ();
}

/// Answered once the gateway has learned of this tunnel, and has opened its port.
#[derive(Debug, Serialize, Deserialize)]
pub struct AwaitTunnel(pub TunnelSide);

impl Call for AwaitTunnel {
    const NAME: &str = "await-tunnel";
    type Answer = ();
}
