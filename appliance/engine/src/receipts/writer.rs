//! Signs, verifies and stores receipts in order, and reports each only once it is stored.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use amphikey::SessionId;
use amphikey_model::evidence::Record;
use rand::CryptoRng;

use super::task::{EvidenceReport, EvidenceTask, Filed, Job, Report, Task, Work};
use crate::hashing::FastSet;

/// How long a write that nothing waits for may go without an fsync.
const LATE_FLUSH: Duration = Duration::from_secs(1);
/// How often a store that has failed is tried again.
const RETRY: Duration = Duration::from_secs(2);

/// A disk with one append-only file for each session.
pub trait EvidenceStore {
    /// Adds to a session's file. It need not be durable until [`sync`](Self::sync) has succeeded.
    fn append(&mut self, session: &SessionId, records: &[u8]) -> io::Result<()>;
    /// Makes all earlier appends durable.
    fn sync(&mut self) -> io::Result<()>;
    /// Nothing more will be added to this session's file.
    fn close(&mut self, session: &SessionId);
    /// Checks whether an append would succeed now.
    fn probe(&mut self) -> io::Result<()>;
}

/// Carries out each [`Action::Evidence`](crate::Action::Evidence) on a store.
///
/// After each `handle` or `handle_timeout`, pass the reports from
/// [`poll_report`](Self::poll_report) to the engine.
#[derive(Debug, Default)]
pub struct EvidenceWriter {
    failure: Option<String>,
    /// Sessions with a gap in their file. Nothing after a gap could be verified.
    damaged: FastSet<SessionId>,
    /// Sessions whose peer has sent a bad receipt, which its later ones would build on.
    distrusted: FastSet<SessionId>,
    unflushed: FastSet<SessionId>,
    /// When to flush, or to try a failed store again.
    due: Option<Instant>,
    reports: VecDeque<EvidenceReport>,
}

impl EvidenceWriter {
    /// The next input for the engine.
    pub fn poll_report(&mut self) -> Option<EvidenceReport> {
        self.reports.pop_front()
    }

    /// When to call [`handle_timeout`](Self::handle_timeout).
    pub fn poll_timeout(&self) -> Option<Instant> {
        self.due
    }

    /// Makes a delayed fsync or retries a failed store, if that is due.
    pub fn handle_timeout(&mut self, now: Instant, store: &mut dyn EvidenceStore) {
        if self.due.take_if(|due| *due <= now).is_some() {
            self.flush(now, store);
            if self.failure.is_some() {
                self.note(now, store.probe());
            }
        }
    }

    /// Carries out a batch of tasks, which share at most one fsync.
    pub fn handle(
        &mut self,
        now: Instant,
        tasks: impl IntoIterator<Item = EvidenceTask>,
        store: &mut dyn EvidenceStore,
        rng: &mut dyn CryptoRng,
    ) {
        let (mut filed, mut closed, mut must_flush) = (Vec::new(), Vec::new(), false);
        for EvidenceTask(task) in tasks {
            match task {
                Task::File {
                    job,
                    records,
                    work,
                    flush_first,
                } => {
                    filed.push(self.file(now, job, records, *work, store, rng));
                    must_flush |= flush_first;
                }
                Task::Close(session) => closed.push(session),
            }
        }
        if must_flush || !closed.is_empty() {
            self.flush(now, store);
        } else {
            self.due.get_or_insert(now + LATE_FLUSH);
        }

        for mut filed in filed {
            filed.is_stored = !self.damaged.contains(&filed.job.session);
            self.tell(Report::Filed(Box::new(filed)));
        }
        for session in closed {
            store.close(&session);
            self.damaged.remove(&session);
            self.distrusted.remove(&session);
        }
    }

    fn file(
        &mut self,
        now: Instant,
        job: Job,
        mut records: Vec<u8>,
        work: Work,
        store: &mut dyn EvidenceStore,
        rng: &mut dyn CryptoRng,
    ) -> Filed {
        let (session, is_peers) = (job.session, job.covers.is_some());
        let receipt = match is_peers && self.distrusted.contains(&session) {
            true => Err(amphikey::Error::Receipt("follows a bad one")),
            false => work.run(rng),
        };
        match &receipt {
            Ok(receipt) => Record::Receipt(receipt.clone()).append_to(&mut records),
            Err(_) if is_peers => drop(self.distrusted.insert(session)),
            Err(_) => drop(self.damaged.insert(session)),
        }

        if self.failure.is_some() {
            self.damaged.insert(session);
        } else if !self.damaged.contains(&session) {
            self.unflushed.insert(session);
            if let Err(error) = store.append(&session, &records) {
                // An append may sync other files too, so they may also have failed.
                self.damaged.extend(self.unflushed.drain());
                self.note(now, Err(error));
            }
        }
        Filed {
            job,
            receipt,
            is_stored: false,
        }
    }

    /// Makes all that is written durable. Call it before stopping.
    pub fn flush(&mut self, now: Instant, store: &mut dyn EvidenceStore) {
        let unflushed = std::mem::take(&mut self.unflushed);
        if let Err(error) = store.sync() {
            self.damaged.extend(unflushed);
            self.note(now, Err(error));
        }
    }

    fn note(&mut self, now: Instant, result: io::Result<()>) {
        self.due = result.is_err().then(|| now + RETRY);
        let failure = result
            .err()
            .map(|error| format!("evidence cannot be stored, so commands are refused: {error}"));
        if failure != self.failure {
            self.failure.clone_from(&failure);
            self.tell(Report::Broken(failure));
        }
    }

    fn tell(&mut self, report: Report) {
        self.reports.push_back(EvidenceReport(report));
    }
}
