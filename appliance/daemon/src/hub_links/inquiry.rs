//! Questions from one hub to another, which go over their link as JSON.

use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::as_text;
use amphikey_model::management::DialOrder;
use amphikey_model::name::Name;
use amphikey_model::probe::MAX_TIMEOUT;
use amphikey_model::refusal::Refusal;
use amphikey_service::folder::RevocationOrder;
use anyhow::{Context, Result, anyhow, bail};
use c1222::ApTitle;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::inbox::{Inbox, Query};

/// How long an answer may take, beyond the time that an echo is given.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// Each variant's comment describes its answer.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inquiry {
    /// The round trip over the link of this meter's device, if that ends within the time given.
    Echo(#[serde(with = "as_text")] ApTitle, Duration),
    /// A `DeviceLink` for each name.
    Links(Vec<Name>),
    /// `DrainProgress`, after starting or undoing a drain if that is asked.
    Drain(Option<bool>),
    /// The private half of one of the hub's keys, as PEM.
    HubKey(#[serde(with = "as_text")] Fingerprint),
    /// `Result<(), DialError>`, from sending this order to the device.
    Dial(Name, DialOrder),
    /// `()`, once that is in force.
    #[serde(rename = "bar")]
    Revoke(RevocationOrder),
}

/// Asks another hub, which may be of another release.
pub async fn ask_hub<T: DeserializeOwned>(
    inbox: &Inbox,
    name: &Name,
    inquiry: Inquiry,
) -> Result<T> {
    let timeout = match inquiry {
        Inquiry::Echo(_, timeout) => ANSWER_TIMEOUT + timeout.min(MAX_TIMEOUT),
        _ => ANSWER_TIMEOUT,
    };
    let (question, hub) = (serde_json::to_vec(&inquiry)?, name.clone());
    let answer = inbox.ask(|reply| Query::AskHub(hub, question, reply));
    let Ok(Ok(answer)) = tokio::time::timeout(timeout, answer.await??).await else {
        bail!(Refusal::unavailable(format!(
            "hub {name:?} cannot be reached from this one"
        )));
    };
    serde_json::from_slice::<Result<T, String>>(&answer)
        .with_context(|| format!("the answer of hub {name:?} cannot be read"))?
        .map_err(|error| anyhow!("hub {name:?} reports {error:?}"))
}
