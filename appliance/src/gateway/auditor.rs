//! Writes the engine's refusals to the audit log, on a thread of its own. The engine only counts
//! them, and hands over a few summaries when asked.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use tokio::runtime;
use tokio::sync::oneshot;

use super::Handle;
use super::journal::Summary;
use crate::service::{Actor, Node};

const POLL: Duration = Duration::from_secs(1);
/// How long stopping waits for the disk.
const LAST_WRITE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Auditor {
    stop: mpsc::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

impl Auditor {
    pub fn start(gateway: Handle) -> io::Result<Self> {
        let ((stop, stops), (done, stopped)) = (mpsc::channel(), oneshot::channel());
        let runtime = runtime::Handle::current();
        let run = move || {
            loop {
                let is_last = stops.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
                let due = gateway.ask(move |engine, now| engine.refusals_to_audit(now, is_last));
                let Ok(due) = runtime.block_on(due) else {
                    break;
                };
                record(&gateway, due);
                if is_last {
                    break;
                }
            }
            let _ = done.send(());
        };
        thread::Builder::new().name("audit".into()).spawn(run)?;
        Ok(Self { stop, stopped })
    }

    /// Records what has been counted and not written yet. The engine must still be running.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = tokio::time::timeout(LAST_WRITE, self.stopped).await;
    }
}

fn record(gateway: &Handle, summaries: Vec<Summary>) {
    if summaries.is_empty() {
        return;
    }
    let config = gateway.config.borrow().clone();
    let mut node = Node::acting_for(Actor::node(), gateway.folder.clone(), config);
    for Summary {
        origin,
        action,
        subject,
        detail,
    } in summaries
    {
        node.record_refusal(&origin, action, &subject, &detail);
    }
}
