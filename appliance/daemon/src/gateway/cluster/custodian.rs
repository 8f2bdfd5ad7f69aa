//! The thread that keeps this hub's private keys those of its cluster.

use std::thread;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::keys::Keys;
use amphikey_service::{Actor, Custody, KeyChore, KeyStamp, LackedKey, Node, watchdog};
use anyhow::{Result, anyhow};
use tokio::runtime;
use zeroize::Zeroizing;

use super::Inquiry;
use crate::gateway::Handle;

const POLL: Duration = Duration::from_millis(500);
/// The most steps in a row, so that no quarrel over the registry can keep the database busy.
const BURST: usize = 8;

struct Custodian {
    node: Node,
    custody: Custody,
    stamp: KeyStamp,
    /// Those that the engine has.
    keys: Option<Keys>,
    handle: Handle,
    runtime: runtime::Handle,
}

/// The thread ends with the engine.
pub fn keep_custody(handle: Handle) -> Result<()> {
    let node = handle.own_node();
    let custodian = Custodian {
        custody: node.custody()?,
        node,
        stamp: KeyStamp::default(),
        keys: None,
        handle,
        runtime: runtime::Handle::current(),
    };
    let thread = thread::Builder::new().name("custodian".into());
    Ok(thread.spawn(move || custodian.run()).map(drop)?)
}

impl Custodian {
    fn run(mut self) {
        let watchdog = self.node.folder.watchdog();
        let job = watchdog.watch("keeps up with the cluster's keys", watchdog::PATIENT);
        let mut logged = None;
        while !self.handle.inbox.is_closed() {
            let _step = job.step();
            let problem = self.round().err().map(|error| format!("{error:#}"));
            if let Some(problem) = problem.as_ref().filter(|_| problem != logged) {
                tracing::warn!("this hub's keys may be behind the cluster's: {problem}");
            }
            logged = problem;
            thread::sleep(POLL);
        }
    }

    fn round(&mut self) -> Result<()> {
        for _ in 0..BURST {
            if let Some(keys) = self.node.changed_keys(&mut self.stamp)? {
                // Once a key is reported, devices may be sent to it.
                let _ = self.handle.keeper.catch_up().blocking_recv();
                self.keys = Some(keys);
            }
            let Some(keys) = &self.keys else { break };
            match self.node.tend_keys(&self.custody, keys)? {
                KeyChore::Done => {}
                KeyChore::Lacks(lacked) if lacked.is_empty() => break,
                KeyChore::Lacks(lacked) => {
                    // One that cannot be had must not hold up the rest.
                    let outcomes: Vec<_> = lacked.iter().map(|key| self.fetch(key)).collect();
                    outcomes.into_iter().collect::<Result<()>>()?;
                }
            }
        }
        Ok(())
    }

    fn fetch(&mut self, lacked: &LackedKey) -> Result<()> {
        let mut outcome = Err(anyhow!("no hub has it"));
        for hub in &lacked.holders {
            let (handle, name) = (self.handle.clone(), hub.clone());
            let inquiry = Inquiry::HubKey(lacked.key.fingerprint());
            // As a task, which a runtime that stops drops in good order.
            let asked = self
                .runtime
                .spawn(async move { handle.ask_hub(&name, inquiry).await });
            let pem = self.runtime.block_on(asked)?.map(Zeroizing::<String>::new);
            outcome = pem.and_then(|pem| self.node.store_hub_key(lacked, hub, &pem));
            if outcome.is_ok() {
                tracing::info!("hub {hub:?} has passed on the key {:?}", lacked.key);
                break;
            }
        }
        outcome.map_err(|error| error.context(format!("cannot fetch {:?}", lacked.key)))
    }
}

impl Handle {
    pub(super) async fn lend_hub_key(&self, key: Fingerprint) -> Result<Zeroizing<String>> {
        let node = self.own_node();
        tokio::task::spawn_blocking(move || node.lend_hub_key(&key)).await?
    }

    fn own_node(&self) -> Node {
        Node::acting_for(
            Actor::node(),
            self.folder.clone(),
            self.config.borrow().clone(),
        )
    }
}
