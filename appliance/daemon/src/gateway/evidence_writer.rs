//! The thread that runs the engine's [`EvidenceWriter`] on the evidence folder.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use amphikey::SessionId;
use amphikey_engine::{EvidenceStore, EvidenceTask, EvidenceWriter, Input};
use amphikey_model::random;
use amphikey_service::watchdog::{self, Watchdog};
use amphikey_store::evidence::Store;
use tokio::sync::oneshot;

use super::inbox::Inbox;

/// The most tasks that share one fsync.
const BATCH: usize = 64;
/// How long stopping waits for the disk.
const LAST_WRITE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct EvidenceThread {
    /// The engine bounds the bytes in these.
    tasks: mpsc::Sender<EvidenceTask>,
    stopped: oneshot::Receiver<()>,
}

impl EvidenceThread {
    pub fn start(store: Store, inbox: Inbox, watchdog: &Watchdog) -> io::Result<Self> {
        let job = watchdog.watch("stores evidence", watchdog::PATIENT);
        let ((tasks, queue), (done, stopped)) = (mpsc::channel(), oneshot::channel());
        let run = move || {
            super::workers::yield_to_forwarding();
            run(Disk(store), &queue, &inbox, &job);
            let _ = done.send(());
        };
        thread::Builder::new().name("evidence".into()).spawn(run)?;
        Ok(Self { tasks, stopped })
    }

    pub fn assign(&self, task: EvidenceTask) {
        // The thread outlives this sender.
        let _ = self.tasks.send(task);
    }

    pub async fn stop(self) {
        drop(self.tasks);
        let _ = tokio::time::timeout(LAST_WRITE, self.stopped).await;
    }
}

fn run(mut disk: Disk, queue: &mpsc::Receiver<EvidenceTask>, inbox: &Inbox, job: &watchdog::Job) {
    let mut writer = EvidenceWriter::default();
    let report = |writer: &mut EvidenceWriter| {
        while let Some(report) = writer.poll_report() {
            inbox.blocking_send(Input::Evidence(report));
        }
    };
    loop {
        let due = writer.poll_timeout();
        let wait = due.map(|due| due.saturating_duration_since(Instant::now()));
        let received = queue.recv_timeout(wait.unwrap_or(Duration::MAX));
        let _step = job.step();
        match received {
            Ok(first) => {
                let tasks = [first].into_iter().chain(queue.try_iter()).take(BATCH);
                writer.handle(Instant::now(), tasks, &mut disk, &mut random::system());
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return writer.flush(Instant::now(), &mut disk),
        }
        // Reports go first, so that no receipt waits for a delayed fsync.
        report(&mut writer);
        writer.handle_timeout(Instant::now(), &mut disk);
        report(&mut writer);
    }
}

struct Disk(Store);

impl EvidenceStore for Disk {
    fn append(&mut self, session: &SessionId, records: &[u8]) -> io::Result<()> {
        self.0.append(session, records)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.sync()
    }

    fn close(&mut self, session: &SessionId) {
        self.0.close(session);
    }

    fn probe(&mut self) -> io::Result<()> {
        self.0.probe()
    }
}
