//! The thread that signs, verifies and stores receipts, in the order that it is given them.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use amphikey::SessionId;
use amphikey_model::evidence::Record;
use amphikey_model::random;
use amphikey_service::watchdog;
use amphikey_service::watchdog::Watchdog;
use amphikey_store::evidence::Store;
use tokio::sync::oneshot;

use super::engine::Input;
use super::receipts::{Filed, Job, Task, Work};

/// The most tasks that share one flush of the disk.
const BATCH: usize = 64;
/// How long a write that nothing waits for may stay unflushed.
const LATE_FLUSH: Duration = Duration::from_secs(1);
/// How often a store that has failed is tried again.
const RETRY: Duration = Duration::from_secs(2);
/// How long stopping waits for the disk.
const LAST_WRITE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub enum Report {
    Filed(Filed),
    /// Why nothing can be stored, or that it can again.
    Broken(Option<String>),
}

#[derive(Debug)]
pub struct EvidenceWriter {
    /// The receipts bound the bytes in these.
    tasks: mpsc::Sender<Task>,
    stopped: oneshot::Receiver<()>,
}

struct Writer {
    store: Store,
    inputs: tokio::sync::mpsc::Sender<Input>,
    failure: Option<String>,
    /// Sessions with a hole in their file. Nothing after a hole could be verified.
    spoiled: HashSet<SessionId>,
    /// Sessions whose peer has sent a bad receipt, which its later ones would build on.
    distrusted: HashSet<SessionId>,
    unflushed: HashSet<SessionId>,
    /// When to flush, or to try a failed store again.
    due: Option<Instant>,
}

impl EvidenceWriter {
    pub fn start(
        store: Store,
        inputs: tokio::sync::mpsc::Sender<Input>,
        watchdog: &Watchdog,
    ) -> io::Result<Self> {
        let job = watchdog.watch("stores evidence", watchdog::PATIENT);
        let ((tasks, queue), (done, stopped)) = (mpsc::channel(), oneshot::channel());
        let writer = Writer {
            store,
            inputs,
            failure: None,
            spoiled: HashSet::new(),
            distrusted: HashSet::new(),
            unflushed: HashSet::new(),
            due: None,
        };
        let run = move || {
            super::workers::yield_to_forwarding();
            writer.run(&queue, &job);
            let _ = done.send(());
        };
        thread::Builder::new().name("evidence".into()).spawn(run)?;
        Ok(Self { tasks, stopped })
    }

    pub fn assign(&self, task: Task) {
        // The thread outlives this sender.
        let _ = self.tasks.send(task);
    }

    pub async fn stop(self) {
        drop(self.tasks);
        let _ = tokio::time::timeout(LAST_WRITE, self.stopped).await;
    }
}

impl Writer {
    fn run(mut self, queue: &mpsc::Receiver<Task>, job: &watchdog::Job) {
        loop {
            let wait = self
                .due
                .map(|due| due.saturating_duration_since(Instant::now()));
            let received = queue.recv_timeout(wait.unwrap_or(Duration::MAX));
            let _step = job.step();
            match received {
                Ok(first) => self.work([first].into_iter().chain(queue.try_iter()).take(BATCH)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.flush(),
            }
            if self.due.take_if(|due| *due <= Instant::now()).is_some() {
                self.flush();
                if self.failure.is_some() {
                    let probed = self.store.probe();
                    self.note(probed);
                }
            }
        }
    }

    fn work(&mut self, tasks: impl Iterator<Item = Task>) {
        let (mut filed, mut closed, mut must_flush) = (Vec::new(), Vec::new(), false);
        for task in tasks {
            match task {
                Task::File {
                    job,
                    records,
                    work,
                    flush_first,
                } => {
                    filed.push(self.file(job, records, *work));
                    must_flush |= flush_first;
                }
                Task::Close(session) => closed.push(session),
            }
        }
        if must_flush || !closed.is_empty() {
            self.flush();
        } else {
            self.due.get_or_insert(Instant::now() + LATE_FLUSH);
        }

        for mut filed in filed {
            filed.is_stored = !self.spoiled.contains(&filed.job.session);
            self.tell(Report::Filed(filed));
        }
        for session in closed {
            self.store.close(&session);
            self.spoiled.remove(&session);
            self.distrusted.remove(&session);
        }
    }

    fn file(&mut self, job: Job, mut records: Vec<u8>, work: Work) -> Filed {
        let (session, is_peers) = (job.session, job.covers.is_some());
        let receipt = match is_peers && self.distrusted.contains(&session) {
            true => Err(amphikey::Error::Receipt("follows a bad one")),
            false => work.run(&mut random::system()),
        };
        match &receipt {
            Ok(receipt) => Record::Receipt(receipt.clone()).append_to(&mut records),
            Err(_) if is_peers => drop(self.distrusted.insert(session)),
            Err(_) => drop(self.spoiled.insert(session)),
        }

        if self.failure.is_some() {
            self.spoiled.insert(session);
        } else if !self.spoiled.contains(&session) {
            self.unflushed.insert(session);
            if let Err(error) = self.store.append(&session, &records) {
                // An append may flush the others too.
                self.spoiled.extend(self.unflushed.drain());
                self.note(Err(error));
            }
        }
        Filed {
            job,
            receipt,
            is_stored: false,
        }
    }

    fn flush(&mut self) {
        let unflushed = std::mem::take(&mut self.unflushed);
        if let Err(error) = self.store.sync() {
            self.spoiled.extend(unflushed);
            self.note(Err(error));
        }
    }

    fn note(&mut self, result: io::Result<()>) {
        self.due = result.is_err().then(|| Instant::now() + RETRY);
        let failure = result
            .err()
            .map(|error| format!("evidence cannot be stored, so commands are refused: {error}"));
        if failure != self.failure {
            self.failure.clone_from(&failure);
            self.tell(Report::Broken(failure));
        }
    }

    fn tell(&self, report: Report) {
        // It fails only once the engine has stopped.
        let _ = self.inputs.blocking_send(Input::Evidence(Box::new(report)));
    }
}
