//! Adds the broadcasts that a hub has finished to the registry's list.

use std::time::Duration;

use amphikey_model::broadcast::BroadcastRecord;
use amphikey_service::broadcasts;

use super::Context;
use crate::inbox::Query;
use crate::runner::{Job, Round};

const POLL: Duration = Duration::from_secs(1);

pub struct BroadcastWriter {
    cx: Context,
    /// While these wait for the registry, the engine keeps the newer ones.
    unwritten: Vec<BroadcastRecord>,
}

impl Job for BroadcastWriter {
    type Tasks = ();
    const THREAD: &str = "broadcasts";
    const DOES: &str = "lists broadcasts";

    fn round(&mut self, (): ()) -> Round {
        if self.unwritten.is_empty() {
            self.take(false);
        }
        self.write();
        Round::Done(POLL)
    }

    /// The engine must still be running.
    fn finish(mut self, (): ()) {
        self.take(true);
        self.write();
    }
}

impl BroadcastWriter {
    pub fn new(cx: &Context) -> Self {
        Self {
            cx: cx.clone(),
            unwritten: Vec::new(),
        }
    }

    fn take(&mut self, is_last: bool) {
        let taken = (self.cx.inbox).blocking_ask(|reply| Query::TakeBroadcasts { is_last, reply });
        self.unwritten.extend(taken.into_iter().flatten());
    }

    fn write(&mut self) {
        if self.unwritten.is_empty() {
            return;
        }
        match broadcasts::store(&mut self.cx.node(), &self.unwritten) {
            Ok(()) => self.unwritten.clear(),
            Err(error) => tracing::debug!("broadcasts will be listed later: {error:#}"),
        }
    }
}
