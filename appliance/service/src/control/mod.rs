//! Asking a running node. The command line asks through the control [`Socket`], and the node's own
//! web server asks in process.

mod socket;

use std::time::Duration;

use amphikey_model::management::{CALL_TIMEOUT, CallError};
use amphikey_model::meter_key::TypedCredentials;
use amphikey_model::name::Name;
use amphikey_model::probe::{MAX_TIMEOUT, Order, Probed, Read};
use amphikey_model::refusal::{Refusal, RefusalKind};
use amphikey_model::status::{
    ClusterStatus, DeviceLink, DrainProgress, LinkState, Overview, RaisedAlarm, RecentRefusal,
    Report,
};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use self::socket::{Socket, TRANSFER_TIMEOUT, with_short_path};
use crate::folder::RevocationOrder;

/// How long an answer may take, beyond the time that a probe is given.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// Putting a revocation in force needs no disk, so a node that takes longer is stuck.
const REVOKE_TIMEOUT: Duration = Duration::from_secs(2);

/// Declares each question once: as a variant of [`Question`] and of [`Answer`], and as a method of
/// [`LiveNode`] that pairs the two.
macro_rules! questions {
    ($(
        $(#[doc = $doc:literal])* $(#[serde($serde:meta)])?
        $name:ident: fn $method:ident($($($arg:ident: $type:ty),+)?) -> $answer:ty;
    )*) => {
        #[derive(Debug, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Question {
            $($(#[serde($serde)])? $name $(($($type),+))?,)*
        }

        /// The answer to the [`Question`] of the same name.
        #[derive(Serialize)]
        #[serde(untagged)]
        #[allow(clippy::large_enum_variant, reason = "an answer is never stored")]
        pub enum Answer {
            $($name($answer),)*
        }

        /// A node that may be running. Each question blocks until its answer or its timeout, and
        /// gives `None` if the node is not running.
        pub trait LiveNode: Send + Sync {
            fn is_running(&self) -> bool;

            /// Implementations provide this. Callers use the typed methods.
            fn answer(&self, question: Question) -> Result<Option<Answer>>;

            $($(#[doc = $doc])* fn $method(&self $($(, $arg: $type)+)?) -> Result<Option<$answer>> {
                match self.answer(Question::$name $(($($arg),+))?)? {
                    Some(Answer::$name(answer)) => Ok(Some(answer)),
                    Some(_) => bail!("the running node has answered another question"),
                    None => Ok(None),
                }
            })*
        }

        impl Question {
            /// The outer error is bad JSON, and the inner one is the node's.
            fn parse_reply(&self, json: &[u8]) -> serde_json::Result<Result<Answer>> {
                Ok(match self {
                    $(Self::$name { .. } => {
                        serde_json::from_slice::<Reply<_>>(json)?.into_result().map(Answer::$name)
                    })*
                })
            }
        }
    };
}

questions! {
    /// The full status, with every session.
    Status: fn report() -> Report;
    Overview: fn overview() -> Overview;
    Alarms: fn alarms() -> Vec<RaisedAlarm>;
    Refusals: fn refusals() -> Vec<RecentRefusal>;
    /// One link for each name.
    Links: fn links(names: Vec<Name>) -> Vec<DeviceLink>;
    DevicesIn: fn devices_in(page: DevicesIn) -> Vec<DeviceLink>;

    /// Returns once every change in the registry and the key files is in force.
    CatchUp: fn catch_up() -> ();
    /// The same for the registry alone.
    FollowRegistry: fn follow_registry() -> ();
    /// Reads the configuration file again.
    Reload: fn reload() -> ();
    /// Puts a revocation in force, and names the other hubs that have not confirmed it.
    #[serde(rename = "bar")]
    Revoke: fn revoke(order: RevocationOrder) -> Vec<Name>;
    /// The live keys of these devices, each as the text of a [`Revoked`](crate::folder::Revoked).
    #[serde(rename = "keys-to-bar")]
    KeysToRevoke: fn keys_to_revoke(names: Vec<Name>) -> Vec<String>;

    /// Returns once the registry has the meters that were seen and heard.
    StoreSightings: fn store_meter_activity() -> ();
    /// Returns once the registry has the devices' recent data usage.
    StoreUsage: fn store_usage() -> ();
    /// Returns once the registry has what this hub has found in observe mode.
    StoreObservations: fn store_observations() -> ();
    /// Returns once the registry has the records of this hub's tunnel connections. It tells since
    /// when the hub has kept them.
    StoreConnections: fn store_connections() -> jiff::Timestamp;
    /// Returns once the registry has the releases and vitals that this hub has heard.
    StoreVitals: fn store_vitals() -> ();
    /// Returns once the alarms agree with the budgets and the usage in the registry.
    CheckBudgets: fn check_budgets() -> ();

    Cluster: fn cluster() -> ClusterStatus;
    /// The drain of a hub, by default this one. With `is_on`, it is first started or undone.
    Drain: fn drain(hub: Option<Name>, is_on: Option<bool>) -> DrainProgress;

    /// On a field gateway, the round trip to the hub at `url`, unless it times out.
    Echo: fn echo(url: String, timeout: Duration) -> Option<Duration>;
    Probe: fn probe(order: Order) -> Probed;
    Read: fn read(order: Order, credentials: TypedCredentials) -> Read;
    /// On a hub, a [`Call`](amphikey_model::management::Call) to a gateway: its name, and its JSON.
    /// See [`Node::call`](crate::node::Node::call).
    Call: fn call(device: Name, name: String, json: String) -> Result<String, CallError>;
}

/// A page, by name, of the devices whose links are in one state.
#[derive(Debug, Serialize, Deserialize)]
pub struct DevicesIn {
    pub state: LinkState,
    pub prefix: Option<Name>,
    pub after: Option<Name>,
    pub limit: usize,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply<T> {
    Answer(T),
    Error(String),
    TooManyProbes,
}

impl Question {
    /// How long it may spend on the network, if it is a probe.
    pub fn probe_timeout(&self) -> Option<Duration> {
        match self {
            Self::Echo(_, timeout) => Some(MAX_TIMEOUT.min(*timeout)),
            Self::Probe(order) | Self::Read(order, _) => Some(MAX_TIMEOUT.min(order.timeout)),
            Self::Call(..) => Some(CALL_TIMEOUT),
            _ => None,
        }
    }

    pub fn timeout(&self) -> Duration {
        match self {
            Self::Revoke(_) => REVOKE_TIMEOUT,
            _ => ANSWER_TIMEOUT + self.probe_timeout().unwrap_or_default(),
        }
    }
}

impl<T> Reply<T> {
    pub fn into_result(self) -> Result<T> {
        match self {
            Self::Answer(answer) => Ok(answer),
            Self::Error(message) => bail!(message),
            Self::TooManyProbes => bail!(Refusal::new(
                RefusalKind::Throttled,
                "too many probes are under way; try again in a moment"
            )),
        }
    }
}

/// The error for a question that has timed out.
pub fn no_answer() -> Refusal {
    Refusal::unavailable("the running node does not answer")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After an upgrade, a new command line must still be able to revoke on the old running node.
    #[test]
    fn questions_keep_their_json() {
        for json in [
            r#""catch-up""#,
            r#"{"bar":{"barred":[],"actor":"a","origin":"b"}}"#,
            r#"{"keys-to-bar":["pole-7"]}"#,
            r#"{"drain":[null,true]}"#,
            r#"{"devices-in":{"state":"down","prefix":null,"after":null,"limit":5}}"#,
        ] {
            let question: Question = serde_json::from_str(json).unwrap();
            assert_eq!(serde_json::to_string(&question).unwrap(), json);
        }
    }
}
