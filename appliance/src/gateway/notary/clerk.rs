//! The thread that signs, verifies and stores receipts, in the order that it is given them.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use amphikey::evidence::{Draft, Receipt};
use amphikey::{Fingerprint, PublicKey, SessionId};

use crate::evidence::{Record, Retention, Store};
use crate::gateway::engine::Input;
use crate::random;

/// The most tasks that share one flush of the disk.
const BATCH: usize = 64;
/// How often a store that has failed is tried again.
const RETRY: Duration = Duration::from_secs(2);
const TRIM_INTERVAL: Duration = Duration::from_secs(3600);

/// The notary bounds the bytes in these.
#[derive(Debug)]
pub enum Task {
    File {
        peer: Fingerprint,
        session: SessionId,
        records: Vec<u8>,
        work: Box<Work>,
    },
    Close(SessionId),
    Retain(Retention),
}

#[derive(Debug)]
pub enum Work {
    Sign(Draft),
    Verify(Receipt, PublicKey),
}

#[derive(Debug)]
pub enum Report {
    Filed(Filed),
    /// Why nothing can be stored, or that it can again.
    Trouble(Option<String>),
}

#[derive(Debug)]
pub struct Filed {
    pub peer: Fingerprint,
    pub session: SessionId,
    pub records_len: usize,
    pub receipt: Result<Receipt, amphikey::Error>,
    /// The receipt, and all of its session before it, would survive a power cut.
    pub is_stored: bool,
}

struct Clerk {
    store: Store,
    retention: Retention,
    inputs: tokio::sync::mpsc::Sender<Input>,
    trouble: Option<String>,
    /// Sessions with a hole in their file. Nothing after a hole could be verified.
    spoiled: HashSet<SessionId>,
    next_round: Instant,
}

pub fn start(
    store: Store,
    retention: Retention,
    inputs: tokio::sync::mpsc::Sender<Input>,
) -> io::Result<mpsc::Sender<Task>> {
    let (tasks, queue) = mpsc::channel();
    let mut clerk = Clerk {
        store,
        retention,
        inputs,
        trouble: None,
        spoiled: HashSet::new(),
        next_round: Instant::now(),
    };
    thread::Builder::new()
        .name("evidence".into())
        .spawn(move || {
            crate::gateway::workers::yield_to_forwarding();
            loop {
                if Instant::now() >= clerk.next_round {
                    clerk.make_round();
                }
                match queue.recv_timeout(clerk.next_round.saturating_duration_since(Instant::now()))
                {
                    Ok(first) => {
                        clerk.work([first].into_iter().chain(queue.try_iter()).take(BATCH))
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        })?;
    Ok(tasks)
}

impl Clerk {
    fn work(&mut self, tasks: impl Iterator<Item = Task>) {
        let (mut filed, mut failure) = (Vec::new(), None);
        for task in tasks {
            match task {
                Task::File {
                    peer,
                    session,
                    mut records,
                    work,
                } => {
                    let records_len = records.len();
                    let receipt = match *work {
                        Work::Sign(draft) => draft.sign(&mut random::system()),
                        Work::Verify(receipt, key) => receipt.verify(&key).map(|()| receipt),
                    };
                    receipt.iter().for_each(|receipt| {
                        Record::Receipt(receipt.clone()).append_to(&mut records)
                    });

                    let mut is_stored = self.trouble.is_none() && !self.spoiled.contains(&session);
                    if is_stored && let Err(error) = self.store.append(&session, &records) {
                        (is_stored, failure) = (false, Some(error));
                    }
                    if !is_stored || receipt.is_err() {
                        self.spoiled.insert(session);
                    }
                    filed.push(Filed {
                        peer,
                        session,
                        records_len,
                        receipt,
                        is_stored,
                    });
                }
                Task::Close(session) => {
                    self.store.close(&session);
                    self.spoiled.remove(&session);
                }
                Task::Retain(retention) => {
                    (self.retention, self.next_round) = (retention, Instant::now())
                }
            }
        }

        if let Err(error) = self.store.sync() {
            for filed in &mut filed {
                filed.is_stored = false;
                self.spoiled.insert(filed.session);
            }
            failure = Some(error);
        }
        match failure {
            Some(error) => self.note(Err(error)),
            None if self.trouble.is_none() && self.store.is_over(self.retention) => {
                self.make_round()
            }
            None => {}
        }
        filed
            .into_iter()
            .for_each(|filed| self.tell(Report::Filed(filed)));
    }

    /// Deletes what has expired, and finds out whether a store that failed works again.
    fn make_round(&mut self) {
        let result = self
            .store
            .trim(self.retention, SystemTime::now())
            .and_then(|()| match &self.trouble {
                _ if self.store.is_over(self.retention) => Err(io::Error::other(
                    "open sessions alone fill evidence_megabytes",
                )),
                Some(_) => self.store.probe(),
                None => Ok(()),
            });
        self.note(result);
    }

    fn note(&mut self, result: io::Result<()>) {
        self.next_round = Instant::now() + if result.is_ok() { TRIM_INTERVAL } else { RETRY };
        let trouble = result
            .err()
            .map(|error| format!("evidence cannot be stored, so commands are refused: {error}"));
        if trouble != self.trouble {
            self.trouble.clone_from(&trouble);
            self.tell(Report::Trouble(trouble));
        }
    }

    fn tell(&self, report: Report) {
        // It fails only once the engine has stopped.
        let _ = self.inputs.blocking_send(Input::Clerk(Box::new(report)));
    }
}
