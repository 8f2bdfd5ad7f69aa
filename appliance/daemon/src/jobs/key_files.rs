//! Follows the key files. On a field gateway, it also stores the keys and the assignment that the
//! hub sends.

use std::time::Duration;

use amphikey::{Algorithm, PublicKey};
use amphikey_engine::{Alarm, Input, KeyTask, KeyUpdate};
use amphikey_model::assignment::Replica;
use amphikey_model::keys::Proved;
use amphikey_service::folder::KeyStamp;
use amphikey_service::node::Node;
use amphikey_service::{keys, runtime, watchdog};
use anyhow::Result;

use super::{Context, ReportedAlarm};
use crate::runner::{Job, Round};

/// How often a node looks for changes that no command has told it of.
const POLL: Duration = Duration::from_millis(250);
/// How often a failed write is tried again.
const RETRY: Duration = Duration::from_secs(5);

pub struct KeyFiles {
    cx: Context,
    node: Node,
    seen: KeyStamp,
    unstored: Writes,
    /// The assignment that this job last stored.
    stored: Option<Replica>,
    alarm: ReportedAlarm,
}

/// A newer value replaces one that is not stored yet, so nothing piles up behind a hung disk.
#[derive(Default)]
pub struct Writes {
    proved: Option<Proved>,
    successor: Option<Algorithm>,
    hub_key: Option<PublicKey>,
    assignment: Option<Replica>,
}

impl Writes {
    pub fn add(&mut self, task: KeyTask) {
        match task {
            KeyTask::Adopt(proved) => self.proved = Some(proved),
            KeyTask::PrepareSuccessor(algorithm) => self.successor = Some(algorithm),
            KeyTask::StoreHubKey(key) => self.hub_key = Some(key),
            KeyTask::StoreAssignment(replica) => self.assignment = Some(replica),
        }
    }
}

impl Job for KeyFiles {
    type Tasks = Writes;
    const THREAD: &str = "key-files";
    const DOES: &str = "looks after the key files";
    const TIMEOUT: Duration = watchdog::SHORT_TIMEOUT;

    fn round(&mut self, new: Writes) -> Round {
        if let Some(replica) = &new.assignment {
            (self.cx.peers).send_modify(|peers| peers.set_assignment(replica.parse_head().ok()));
        }
        let old = std::mem::take(&mut self.unstored);
        self.unstored = Writes {
            proved: new.proved.or(old.proved),
            successor: new.successor.or(old.successor),
            hub_key: new.hub_key.or(old.hub_key),
            assignment: new.assignment.or(old.assignment),
        };
        let result = (self.store_keys().and(self.store_assignment())).and(self.follow_keys());
        let error = result.as_ref().err().map(|error| format!("{error:#}"));
        let message = self.node.disk_problem().map(String::from).or(error);
        self.alarm.set(&self.cx.inbox, Alarm::Storage, message);
        result.map_or(Round::Failed(RETRY), |()| Round::Done(POLL))
    }

    fn finish(mut self, new: Writes) {
        self.round(new);
    }
}

impl KeyFiles {
    pub fn new(cx: &Context, seen: KeyStamp) -> Self {
        Self {
            cx: cx.clone(),
            node: cx.node(),
            seen,
            unstored: Writes::default(),
            stored: None,
            alarm: ReportedAlarm::default(),
        }
    }

    fn follow_keys(&mut self) -> Result<()> {
        if let Some(keys) = keys::load_if_changed(&self.node, &mut self.seen)? {
            (self.cx.peers).send_modify(|peers| peers.set_keys(keys.clone()));
            self.report(KeyUpdate::InPlace(keys));
        }
        Ok(())
    }

    fn store_keys(&mut self) -> Result<()> {
        if let Some(proved) = &self.unstored.proved {
            keys::field::adopt_keys(&mut self.node, proved)?;
            self.unstored.proved = None;
        }
        if let Some(algorithm) = self.unstored.successor {
            let successor = keys::field::prepare_successor(&mut self.node, algorithm)?;
            self.unstored.successor = None;
            self.report(KeyUpdate::Successor(successor));
        }
        if let Some(key) = self.unstored.hub_key.clone() {
            keys::field::note_hub_key(&mut self.node, &key)?;
            self.unstored.hub_key = None;
            self.report(KeyUpdate::NextHubKey(key));
        }
        Ok(())
    }

    fn store_assignment(&mut self) -> Result<()> {
        if let Some(replica) = &self.unstored.assignment {
            // After a failure it is not known what the registry has.
            runtime::store_assignment(&mut self.node, replica, self.stored.take().as_ref())?;
            self.stored = self.unstored.assignment.take();
        }
        Ok(())
    }

    fn report(&self, update: KeyUpdate) {
        self.cx.inbox.blocking_send(Input::Keys(Box::new(update)));
    }
}
