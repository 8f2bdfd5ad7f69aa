//! Runs the engine's [`EvidenceWriter`] on the evidence folder: it signs, verifies and stores receipts.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use amphikey::SessionId;
use amphikey_engine::{EvidenceStore, EvidenceTask, EvidenceWriter, Input};
use amphikey_model::random;
use amphikey_store::evidence::Store;

use crate::inbox::Inbox;
use crate::runner::{Job, Round};

/// The most tasks that share one fsync.
const BATCH: usize = 64;

pub struct EvidenceJob {
    writer: EvidenceWriter,
    disk: Disk,
    inbox: Inbox,
    /// The engine bounds the bytes in these.
    queue: VecDeque<EvidenceTask>,
}

impl Job for EvidenceJob {
    type Tasks = Vec<EvidenceTask>;
    const THREAD: &str = "evidence";
    const DOES: &str = "stores evidence";
    const IS_LOW_PRIORITY: bool = true;

    fn round(&mut self, tasks: Self::Tasks) -> Round {
        self.queue.extend(tasks);
        if !self.queue.is_empty() {
            let batch = self.queue.drain(..BATCH.min(self.queue.len()));
            (self.writer).handle(Instant::now(), batch, &mut self.disk, &mut random::system());
        }
        // Reports go first, so that no receipt waits for a delayed fsync.
        self.report();
        self.writer.handle_timeout(Instant::now(), &mut self.disk);
        self.report();
        match self.writer.poll_timeout() {
            _ if !self.queue.is_empty() => Round::Unfinished,
            Some(due) => Round::Done(due.saturating_duration_since(Instant::now())),
            None => Round::Done(Duration::MAX),
        }
    }

    fn finish(mut self, tasks: Self::Tasks) {
        self.queue.extend(tasks);
        while let Round::Unfinished = self.round(Vec::new()) {}
        self.writer.flush(Instant::now(), &mut self.disk);
    }
}

impl EvidenceJob {
    pub fn new(store: Store, inbox: Inbox) -> Self {
        Self {
            writer: EvidenceWriter::default(),
            disk: Disk(store),
            inbox,
            queue: VecDeque::new(),
        }
    }

    fn report(&mut self) {
        while let Some(report) = self.writer.poll_report() {
            self.inbox.blocking_send(Input::Evidence(report));
        }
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
