//! Writes the engine's refusals to the audit log, on a thread of its own. The engine only counts
//! them, and hands over a few summaries when asked.

use std::collections::VecDeque;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use amphikey_engine::RefusalSummary;
use amphikey_service::watchdog::Job;
use amphikey_service::{Actor, Node, watchdog};
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::Handle;
use super::inbox::Query;

const POLL: Duration = Duration::from_secs(1);
/// While this many entries wait for the registry, the engine goes on counting.
const MAX_UNWRITTEN: usize = 1000;
/// An entry that is written later than this says when it was due.
const LATE_SECONDS: i64 = 10;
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

        let job = (gateway.folder.watchdog()).watch("audits refusals", watchdog::PATIENT);
        let run = move || {
            let mut unwritten = VecDeque::new();
            loop {
                let is_last = stops.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
                if unwritten.len() < MAX_UNWRITTEN || is_last {
                    let take = |reply| Query::TakeRefusals { is_last, reply };
                    let Ok(due) = gateway.inbox.blocking_ask(take) else {
                        break;
                    };
                    unwritten.extend(due.into_iter().map(|summary| (Timestamp::now(), summary)));
                }
                record(&gateway, &job, &mut unwritten);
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

/// Writes the oldest first. What the registry cannot take now stays, and keeps its time.
fn record(gateway: &Handle, job: &Job, unwritten: &mut VecDeque<(Timestamp, RefusalSummary)>) {
    while let Some((at, summary)) = unwritten.front() {
        let _step = job.step();
        let config = gateway.config.borrow().clone();
        let mut node = Node::acting_for(Actor::node(), gateway.folder.clone(), config);
        let detail = match Timestamp::now().as_second() - at.as_second() {
            ..LATE_SECONDS => summary.detail.clone(),
            _ => format!("at {at:.0}: {}", summary.detail),
        };
        let (origin, subject) = (&summary.origin, &summary.subject);
        if let Err(error) = node.try_record_refusal(origin, summary.action, subject, &detail) {
            tracing::debug!("refusals will reach the audit log later: {error:#}");
            return;
        }
        unwritten.pop_front();
    }
}
