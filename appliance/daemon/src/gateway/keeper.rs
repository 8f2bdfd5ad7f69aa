//! The thread that follows the key files, and stores what a hub pushes. A slow or broken disk
//! stalls only this.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use amphikey::{Algorithm, PublicKey};
use amphikey_engine::{Alarm, Input, KeyTask, KeyUpdate};
use amphikey_model::config::Role;
use amphikey_model::keys::Proved;
use amphikey_service::{Actor, KeyStamp, Node, watchdog};
use anyhow::Result;
use tokio::sync::oneshot;

use super::inbox::{Inbox, Query};

/// How often a node looks for changes that no command has told it of.
const POLL: Duration = Duration::from_millis(250);
/// How often a failed write is tried again.
const RETRY: Duration = Duration::from_secs(5);
/// How long stopping waits for the disk.
const LAST_WRITE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default)]
pub struct Keeper(Arc<(Mutex<Errands>, Condvar)>);

/// A newer value replaces one that is not stored yet, so nothing piles up.
#[derive(Debug, Default)]
struct Errands {
    proved: Option<Proved>,
    successor: Option<Algorithm>,
    hub_key: Option<PublicKey>,
    assignment: Option<Vec<u8>>,
    catch_up: Vec<oneshot::Sender<()>>,
    stop: Option<oneshot::Sender<()>>,
    is_new: bool,
}

impl Keeper {
    pub fn start(&self, mut node: Node, keys: KeyStamp, inbox: Inbox) -> io::Result<()> {
        node.act_for(Actor::node());
        let rounds = Rounds {
            node,
            keys,
            inbox,
            unstored: Errands::default(),
            retry_at: None,
            alarm: None,
        };
        let keeper = self.clone();
        thread::Builder::new()
            .name("disk".into())
            .spawn(move || rounds.run(&keeper))
            .map(drop)
    }

    pub fn assign(&self, task: KeyTask) {
        self.post(|errands| match task {
            KeyTask::Adopt(proved) => errands.proved = Some(proved),
            KeyTask::PrepareSuccessor(algorithm) => errands.successor = Some(algorithm),
            KeyTask::StoreHubKey(key) => errands.hub_key = Some(key),
            KeyTask::StoreAssignment(encoded) => errands.assignment = Some(encoded),
        });
    }

    pub fn catch_up(&self) -> oneshot::Receiver<()> {
        let (done, caught_up) = oneshot::channel();
        self.post(|errands| {
            errands.catch_up.retain(|waiter| !waiter.is_closed());
            errands.catch_up.push(done);
        });
        caught_up
    }

    pub async fn stop(&self) {
        let (done, stopped) = oneshot::channel();
        self.post(|errands| errands.stop = Some(done));
        let _ = tokio::time::timeout(LAST_WRITE, stopped).await;
    }

    fn post(&self, errand: impl FnOnce(&mut Errands)) {
        let mut errands = self.lock();
        errand(&mut errands);
        errands.is_new = true;
        self.0.1.notify_one();
    }

    fn wait(&self) -> Errands {
        let waited = self
            .0
            .1
            .wait_timeout_while(self.lock(), POLL, |errands| !errands.is_new);
        std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    fn lock(&self) -> MutexGuard<'_, Errands> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Rounds {
    node: Node,
    keys: KeyStamp,
    inbox: Inbox,
    unstored: Errands,
    retry_at: Option<Instant>,
    alarm: Option<String>,
}

impl Rounds {
    fn run(mut self, keeper: &Keeper) {
        let watchdog = self.node.folder.watchdog();
        let job = watchdog.watch("looks after the key files", watchdog::BRIEF);
        loop {
            let errands = keeper.wait();
            let _step = job.step();
            self.unstored.proved = errands.proved.or(self.unstored.proved.take());
            self.unstored.successor = errands.successor.or(self.unstored.successor.take());
            self.unstored.hub_key = errands.hub_key.or(self.unstored.hub_key.take());
            self.unstored.assignment = errands.assignment.or(self.unstored.assignment.take());

            if errands.is_new || self.retry_at.is_none_or(|at| Instant::now() >= at) {
                self.round();
            }
            // Through the engine's queue, so that the answer comes after the changes.
            errands
                .catch_up
                .into_iter()
                .filter(|_| self.retry_at.is_none())
                .for_each(|done| self.inbox.blocking_send(Query::Ping(done)));
            if let Some(done) = errands.stop {
                drop(self.node);
                let _ = done.send(());
                return;
            }
        }
    }

    fn round(&mut self) {
        let result = match self.node.config.role {
            Role::Hub(_) => Ok(()),
            Role::Field(_) => self.store_keys().and(self.store()),
        };
        let result = result.and(self.follow_keys());
        self.retry_at = result.is_err().then(|| Instant::now() + RETRY);

        let alarm = self
            .node
            .disk_trouble()
            .map(String::from)
            .or(result.err().map(|error| format!("{error:#}")));
        if alarm != self.alarm {
            self.alarm.clone_from(&alarm);
            self.inbox
                .blocking_send(Input::Alarm(Alarm::Storage, alarm));
        }
    }

    fn follow_keys(&mut self) -> Result<()> {
        if let Some(keys) = self.node.changed_keys(&mut self.keys)? {
            self.tell_of_keys(KeyUpdate::InPlace(keys));
        }
        Ok(())
    }

    fn store_keys(&mut self) -> Result<()> {
        if let Some(proved) = &self.unstored.proved {
            self.node.adopt_keys(proved)?;
            self.unstored.proved = None;
        }
        if let Some(algorithm) = self.unstored.successor {
            let successor = self.node.prepare_successor(algorithm)?;
            self.unstored.successor = None;
            self.tell_of_keys(KeyUpdate::Successor(successor));
        }
        if let Some(key) = self.unstored.hub_key.clone() {
            self.node.note_hub_key(&key)?;
            self.unstored.hub_key = None;
            self.tell_of_keys(KeyUpdate::NextHubKey(key));
        }
        Ok(())
    }

    fn tell_of_keys(&self, news: KeyUpdate) {
        self.inbox.blocking_send(Input::Keys(Box::new(news)));
    }

    fn store(&mut self) -> Result<()> {
        if let Some(encoded) = &self.unstored.assignment {
            self.node.store_assignment(encoded)?;
            self.unstored.assignment = None;
        }
        Ok(())
    }
}
