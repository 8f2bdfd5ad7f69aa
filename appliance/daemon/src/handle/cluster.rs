//! What needs other hubs: answering their questions, and asking ours.

use std::collections::HashMap;
use std::time::Duration;

use amphikey_engine::{ClusterEvent, Input, MAX_FRAME_LEN};
use amphikey_model::name::Name;
use amphikey_model::status::{DeviceLink, DrainProgress};
use amphikey_service::folder::RevocationOrder;
use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use zeroize::Zeroizing;

use super::Handle;
use crate::hub_links::{Inquiry, NO_CLUSTER, ask_hub};
use crate::inbox::{HubQuestion, Query};

/// How long a list of devices waits for the details that other hubs have.
const DETAIL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a revocation waits for another hub to confirm it.
const REVOCATION_TIMEOUT: Duration = Duration::from_millis(600);
/// The most questions that a hub works on at once. As many again may wait.
pub const MAX_QUESTIONS: usize = 64;

type Json = Zeroizing<Vec<u8>>;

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
    /// The links of these devices. That of one which only other hubs hold is as they see it.
    pub(super) async fn links(&self, names: Vec<Name>) -> Result<Vec<DeviceLink>> {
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
                let told =
                    ask_hub::<Vec<DeviceLink>>(&self.cx.inbox, &holder, Inquiry::Links(names));
                for (link, told) in links.into_iter().zip(told.await.unwrap_or_default()) {
                    (link.since, link.address) = (told.since, told.address);
                    (link.sessions, link.release, link.lacks) =
                        (told.sessions, told.release, told.lacks);
                }
            }
        };
        let _ = timeout(DETAIL_TIMEOUT, complete).await;
        self.with_tunnels(|tunnels| tunnels.add_to(links)).await
    }

    /// Returns the hubs that have not confirmed it.
    pub(super) async fn revoke_on_other_hubs(&self, order: RevocationOrder) -> Result<Vec<Name>> {
        let others = self.cx.inbox.ask(Query::OtherHubs).await??;
        let mut questions = JoinSet::new();
        for hub in others {
            let (handle, inquiry) = (self.clone(), Inquiry::Revoke(order.clone()));
            questions.spawn(async move {
                let answer = timeout(
                    REVOCATION_TIMEOUT,
                    ask_hub::<()>(&handle.cx.inbox, &hub, inquiry),
                )
                .await;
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
            self.cx
                .inbox
                .send(Input::Cluster(ClusterEvent::Answer(link, id, answer)))
                .await;
        }
    }

    async fn answer_hub(&self, inquiry: Inquiry) -> Result<Json> {
        match inquiry {
            Inquiry::Echo(meter, time_limit) => {
                encode(self.echo_here(Some(meter), None, time_limit).await?)
            }
            Inquiry::Links(names) => encode(self.links_here(names).await?),
            Inquiry::HubKey(key) => {
                let node = self.cx.node();
                let read = move || amphikey_service::keys::hub_sync::lend_hub_key(&node, &key);
                encode(tokio::task::spawn_blocking(read).await??.as_str())
            }
            Inquiry::Dial(device, order) => {
                let query = |reply| Query::Dial(Some(device), order, reply);
                encode(self.cx.inbox.ask(query).await?)
            }
            Inquiry::Revoke(order) => encode(self.revoke_here(&order).await?),
            Inquiry::Drain(order) => encode(self.drain(None, order).await?),
        }
    }

    /// Starts or undoes the drain of a hub, or of this one, if there is an order. Tells how far it is.
    pub(super) async fn drain(
        &self,
        hub: Option<Name>,
        order: Option<bool>,
    ) -> Result<DrainProgress> {
        let own = self
            .cx
            .inbox
            .ask(Query::HubName)
            .await?
            .context(NO_CLUSTER)?;
        match hub.filter(|hub| *hub != own) {
            Some(hub) => ask_hub(&self.cx.inbox, &hub, Inquiry::Drain(order)).await,
            None => {
                self.cx
                    .inbox
                    .ask(|reply| Query::Drain(order, reply))
                    .await?
            }
        }
    }
}

fn encode(answer: impl Serialize) -> Result<Json> {
    Ok(serde_json::to_vec(&Ok::<_, ()>(answer))?.into())
}
