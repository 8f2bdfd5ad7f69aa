//! Questions from one hub to another, which go over their link as JSON.

use std::collections::HashMap;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_engine::{ClusterEvent, Input, MAX_FRAME_LEN};
use amphikey_model::as_text;
use amphikey_model::live::{DeviceLink, DrainProgress};
use amphikey_model::name::Name;
use amphikey_model::probe::MAX_PATIENCE;
use amphikey_model::refusal::Refusal;
use amphikey_service::Bar;
use anyhow::{Context, Result, anyhow, bail};
use c1222::ApTitle;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use zeroize::Zeroizing;

use crate::gateway::Handle;
use crate::gateway::hub_links::NO_CLUSTER;
use crate::gateway::inbox::{HubQuestion, Query};

/// How long an answer may take, beyond the time that an echo is given.
const PATIENCE: Duration = Duration::from_secs(5);
/// A list of devices is not held up longer for what other hubs can add to it.
const DETAIL_PATIENCE: Duration = Duration::from_secs(2);
/// A revocation is not held up longer for another hub's word that it has it in force.
const BAR_PATIENCE: Duration = Duration::from_millis(600);
/// The most questions that a hub works on at once. As many again may wait.
pub const MAX_QUESTIONS: usize = 64;

type Json = Zeroizing<Vec<u8>>;

/// Each says what its answer is.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inquiry {
    /// The round trip over the link of this meter's device, if that ends within the time given.
    Echo(#[serde(with = "as_text")] ApTitle, Duration),
    /// A [`DeviceLink`] for each name.
    Links(Vec<Name>),
    /// [`DrainProgress`], after starting or undoing a drain if that is asked.
    Drain(Option<bool>),
    /// The private half of one of the hub's keys, as PEM.
    HubKey(#[serde(with = "as_text")] Fingerprint),
    /// `()`, once that is in force.
    Bar(Bar),
}

/// Answers other hubs until the engine stops.
pub async fn serve_inquiries(handle: Handle, mut queue: mpsc::Receiver<HubQuestion>) {
    let mut tasks = JoinSet::new();
    while let Some(asked) = queue.recv().await {
        while tasks.try_join_next().is_some() {}
        if tasks.len() >= MAX_QUESTIONS {
            tasks.join_next().await;
        }
        tasks.spawn(handle.clone().reply_to_hub(asked));
    }
}

impl Handle {
    /// Asks another hub, which may be of another release.
    pub async fn ask_hub<T: DeserializeOwned>(&self, name: &Name, inquiry: Inquiry) -> Result<T> {
        let patience = match inquiry {
            Inquiry::Echo(_, patience) => PATIENCE + patience.min(MAX_PATIENCE),
            _ => PATIENCE,
        };
        let (question, hub) = (serde_json::to_vec(&inquiry)?, name.clone());
        let answer = self.inbox.ask(|reply| Query::AskHub(hub, question, reply));
        let Ok(Ok(answer)) = timeout(patience, answer.await??).await else {
            bail!(silent(name));
        };
        serde_json::from_slice::<Result<T, String>>(&answer)
            .with_context(|| format!("the answer of hub {name:?} cannot be read"))?
            .map_err(|error| anyhow!("hub {name:?} reports {error:?}"))
    }

    /// The links of these devices. That of one which only other hubs hold is as they see it.
    pub(in crate::gateway) async fn links(&self, names: Vec<Name>) -> Result<Vec<DeviceLink>> {
        let mut links = self.links_here(names).await?;
        let mut by_holder = HashMap::<Name, Vec<&mut DeviceLink>>::new();
        for link in links.iter_mut().filter(|link| link.sessions.is_empty()) {
            if let Some(holder) = link.held_by.first() {
                by_holder.entry(holder.clone()).or_default().push(link);
            }
        }
        let complete = async {
            for (holder, links) in by_holder {
                let names = links.iter().map(|link| link.name.clone()).collect();
                let told = self.ask_hub::<Vec<DeviceLink>>(&holder, Inquiry::Links(names));
                for (link, told) in links.into_iter().zip(told.await.unwrap_or_default()) {
                    (link.since, link.address) = (told.since, told.address);
                    (link.sessions, link.release, link.lacks) =
                        (told.sessions, told.release, told.lacks);
                }
            }
        };
        let _ = timeout(DETAIL_PATIENCE, complete).await;
        Ok(links)
    }

    /// Returns the hubs that have not confirmed it.
    pub(in crate::gateway) async fn bar_on_other_hubs(&self, bar: Bar) -> Result<Vec<Name>> {
        let others = self.inbox.ask(Query::OtherHubs).await??;
        let mut questions = JoinSet::new();
        for hub in others {
            let (handle, inquiry) = (self.clone(), Inquiry::Bar(bar.clone()));
            questions.spawn(async move {
                let answer = timeout(BAR_PATIENCE, handle.ask_hub::<()>(&hub, inquiry)).await;
                (!matches!(answer, Ok(Ok(())))).then_some(hub)
            });
        }
        Ok(questions.join_all().await.into_iter().flatten().collect())
    }

    async fn reply_to_hub(self, HubQuestion { link, id, json }: HubQuestion) {
        let answer = match serde_json::from_slice(&json) {
            Ok(inquiry) => self.answer_hub(inquiry).await,
            Err(_) => Err(anyhow!("this release does not know that question")),
        };
        let answer = answer.and_then(|answer| match answer.len() < MAX_FRAME_LEN - 8 {
            true => Ok(answer),
            false => Err(anyhow!("the answer is too large")),
        });
        let refusal = |error| serde_json::to_vec(&Err::<(), _>(format!("{error:#}")));
        if let Ok(answer) = answer.or_else(|error| refusal(error).map(Json::new)) {
            self.inbox
                .send(Input::Cluster(ClusterEvent::Answer(link, id, answer)))
                .await;
        }
    }

    async fn answer_hub(&self, inquiry: Inquiry) -> Result<Json> {
        match inquiry {
            Inquiry::Echo(meter, patience) => {
                encode(self.echo_here(Some(meter), None, patience).await?)
            }
            Inquiry::Links(names) => encode(self.links_here(names).await?),
            Inquiry::HubKey(key) => encode(self.lend_hub_key(key).await?.as_str()),
            Inquiry::Bar(bar) => encode(self.bar_here(&bar).await?),
            Inquiry::Drain(order) => encode(self.drain(None, order).await?),
        }
    }

    /// Starts or undoes the drain of a hub, or of this one, if there is an order. Tells how far it is.
    pub(in crate::gateway) async fn drain(
        &self,
        hub: Option<Name>,
        order: Option<bool>,
    ) -> Result<DrainProgress> {
        let own = self.inbox.ask(Query::HubName).await?.context(NO_CLUSTER)?;
        match hub.filter(|hub| *hub != own) {
            Some(hub) => self.ask_hub(&hub, Inquiry::Drain(order)).await,
            None => self.inbox.ask(|reply| Query::Drain(order, reply)).await?,
        }
    }
}

fn encode(answer: impl Serialize) -> Result<Json> {
    Ok(serde_json::to_vec(&Ok::<_, ()>(answer))?.into())
}

fn silent(name: &Name) -> Refusal {
    Refusal::unavailable(format!("hub {name:?} cannot be reached from this one"))
}
