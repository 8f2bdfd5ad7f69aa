//! Writes a hub's sightings to the registry, rarely and in bulk.
//!
//! It has a thread of its own, so that waiting for the write lock delays no change on its way in.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

use anyhow::Result;
use tokio::sync::oneshot;

use crate::inventory::Sightings;
use crate::service::{Actor, Node};

const INTERVAL: Duration = Duration::from_secs(15 * 60);
/// How many may wait for a write, and how long.
const WAITERS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(3);

/// What the relay has noted and the scribe has not yet taken.
#[derive(Debug, Clone, Default)]
pub struct Notebook(Arc<Mutex<Sightings>>);

impl Notebook {
    pub fn lock(&self) -> MutexGuard<'_, Sightings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug, Clone)]
pub struct Scribe(SyncSender<oneshot::Sender<()>>);

impl Scribe {
    /// The thread ends with the last handle.
    pub fn start(node: &Node, notebook: Notebook) -> io::Result<Self> {
        let node = Node::acting_for(Actor::node(), node.folder.clone(), node.config.clone());
        let (sender, waiters) = mpsc::sync_channel(WAITERS);
        thread::Builder::new()
            .name("sightings".into())
            .spawn(move || run(node, &notebook, &waiters))?;
        Ok(Self(sender))
    }

    /// Has what is noted written now: someone wants to read it, or the node is stopping.
    pub async fn flush(&self) -> Result<()> {
        let (done, written) = oneshot::channel();
        self.0.try_send(done)?;
        Ok(tokio::time::timeout(PATIENCE, written).await??)
    }
}

fn run(mut node: Node, notebook: &Notebook, waiters: &Receiver<oneshot::Sender<()>>) {
    let mut unwritten = Sightings::default();
    loop {
        let first = match waiters.recv_timeout(INTERVAL) {
            Err(RecvTimeoutError::Disconnected) => return,
            received => received.ok(),
        };
        let served: Vec<_> = first.into_iter().chain(waiters.try_iter()).collect();
        let noted = mem::take(&mut *notebook.lock());
        unwritten.absorb(noted);
        if let Err(error) = node.store_sightings(&mut unwritten) {
            tracing::warn!("when meters were last heard will be stored later: {error:#}");
        }
        for done in served {
            let _ = done.send(());
        }
    }
}
