//! Keeps this hub's private keys the same as its cluster's. They pass from hub to hub, so that none
//! is in the database.

use std::time::Duration;

use amphikey_model::keys::Keys;
use amphikey_service::folder::KeyStamp;
use amphikey_service::keys::hub_sync::{self, KeyHolder, MissingKey, SyncStep};
use amphikey_service::keys::load_if_changed;
use amphikey_service::node::Node;
use anyhow::{Result, anyhow};
use tokio::runtime;
use zeroize::Zeroizing;

use super::Context;
use super::key_files::KeyFiles;
use crate::hub_links::{Inquiry, ask_hub};
use crate::inbox::{Inbox, Query};
use crate::runner::{Job, Round, Runner};

const POLL: Duration = Duration::from_millis(500);
/// The most steps in a round, so that hubs which disagree cannot keep the database busy.
const MAX_STEPS: usize = 8;

pub struct HubKeySync {
    node: Node,
    inbox: Inbox,
    key_files: Runner<KeyFiles>,
    runtime: runtime::Handle,
    holder: KeyHolder,
    stamp: KeyStamp,
    /// Those that the engine has.
    keys: Option<Keys>,
    logged: Option<String>,
}

impl Job for HubKeySync {
    type Tasks = ();
    const THREAD: &str = "hub-keys";
    const DOES: &str = "keeps up with the cluster's keys";

    fn round(&mut self, (): ()) -> Round {
        let problem = self.sync().err().map(|error| format!("{error:#}"));
        if let Some(problem) = problem.as_ref().filter(|_| problem != self.logged) {
            tracing::warn!("this hub's keys may be behind the cluster's: {problem}");
        }
        self.logged = problem;
        Round::Done(POLL)
    }
}

impl HubKeySync {
    pub fn new(cx: &Context, key_files: Runner<KeyFiles>) -> Result<Self> {
        let node = cx.node();
        Ok(Self {
            holder: hub_sync::identify(&node)?,
            node,
            inbox: cx.inbox.clone(),
            key_files,
            runtime: runtime::Handle::current(),
            stamp: KeyStamp::default(),
            keys: None,
            logged: None,
        })
    }

    fn sync(&mut self) -> Result<()> {
        for _ in 0..MAX_STEPS {
            if let Some(keys) = load_if_changed(&self.node, &mut self.stamp)? {
                // The engine needs a key before we report it, since devices may then be sent to it.
                let _ = self.key_files.catch_up().blocking_recv();
                let _ = self.inbox.blocking_ask(Query::Ping);
                self.keys = Some(keys);
            }
            let Some(keys) = &self.keys else { break };
            match hub_sync::step(&mut self.node, &self.holder, keys)? {
                SyncStep::Changed => {}
                SyncStep::Missing(missing) if missing.is_empty() => break,
                SyncStep::Missing(missing) => {
                    // One that cannot be fetched must not hold up the rest.
                    let outcomes: Vec<_> = missing.iter().map(|key| self.fetch(key)).collect();
                    outcomes.into_iter().collect::<Result<()>>()?;
                }
            }
        }
        Ok(())
    }

    fn fetch(&mut self, missing: &MissingKey) -> Result<()> {
        let mut outcome = Err(anyhow!("no hub has it"));
        for hub in &missing.holders {
            let (inbox, name) = (self.inbox.clone(), hub.clone());
            let inquiry = Inquiry::HubKey(missing.key.fingerprint());
            // As a task, since a timer that is polled here would panic once the runtime has stopped.
            let asked = (self.runtime).spawn(async move { ask_hub(&inbox, &name, inquiry).await });
            let pem = self.runtime.block_on(asked)?.map(Zeroizing::<String>::new);
            outcome =
                pem.and_then(|pem| hub_sync::store_hub_key(&mut self.node, missing, hub, &pem));
            if outcome.is_ok() {
                tracing::info!("hub {hub:?} has passed on the key {:?}", missing.key);
                break;
            }
        }
        outcome.map_err(|error| error.context(format!("cannot fetch {:?}", missing.key)))
    }
}
