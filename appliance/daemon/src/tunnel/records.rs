//! Counts each connection's bytes, and on a hub keeps its record until that is stored.

use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use amphikey_model::name::Name;
use amphikey_model::random;
use amphikey_model::tunnel::ConnectionRecord;
use anyhow::{Result, ensure};
use jiff::Timestamp;
use rand::Rng;

use crate::lock;

/// How often the record of an open connection is brought up to date.
const REFRESH: Duration = Duration::from_secs(60);
/// The most connections that are open, or whose records wait for the registry.
const MAX_UNSTORED: usize = 200_000;

#[derive(Debug, Default)]
pub struct Counts {
    pub from_plain: AtomicU64,
    pub to_plain: AtomicU64,
    pub late: AtomicU64,
}

/// On a node that stores no records, it only counts.
#[derive(Clone)]
pub struct Recorder(Option<Arc<Mutex<Vec<Entry>>>>);

struct Entry {
    /// As it was when the connection began.
    record: ConnectionRecord,
    is_beside_client: bool,
    progress: Arc<Progress>,
    taken: Option<Instant>,
}

#[derive(Default)]
struct Progress {
    counts: Counts,
    end: OnceLock<(Timestamp, Option<String>)>,
}

/// A connection that is open. If this is dropped unfinished, its tunnel was closed.
pub struct Recording(Arc<Progress>);

impl Recorder {
    pub fn new(keeps_records: bool) -> Self {
        Self(keeps_records.then(Arc::default))
    }

    pub fn start(
        &self,
        (tunnel, device): (&Name, Option<&Name>),
        source: Option<SocketAddr>,
        is_beside_client: bool,
    ) -> Result<Recording> {
        let progress = Arc::<Progress>::default();
        if let (Some(entries), Some(device)) = (&self.0, device) {
            let mut entries = lock(entries);
            ensure!(
                entries.len() < MAX_UNSTORED,
                "the records of {MAX_UNSTORED} connections wait for the registry"
            );
            let now = Timestamp::now();
            let canonical = |it: SocketAddr| SocketAddr::new(it.ip().to_canonical(), it.port());
            let record = ConnectionRecord {
                id: (random::system().next_u64() >> 1) as i64,
                tunnel: tunnel.clone(),
                device: device.clone(),
                source: source
                    .map(|it| canonical(it).to_string())
                    .unwrap_or_default(),
                started_at: now,
                counted_at: now,
                is_open: true,
                client_bytes: 0,
                target_bytes: 0,
                late_datagrams: 0,
                failure: None,
            };
            entries.push(Entry {
                record,
                is_beside_client,
                progress: Arc::clone(&progress),
                taken: None,
            });
        }
        Ok(Recording(progress))
    }

    /// The records that are new, have ended or are due again. With `all`, every open one is due.
    pub fn take(&self, all: bool) -> Vec<ConnectionRecord> {
        let (now, mut taken) = (Instant::now(), Vec::new());
        if let Some(entries) = &self.0 {
            lock(entries).retain_mut(|entry| {
                let is_open = entry.progress.end.get().is_none();
                if !is_open || all || entry.taken.is_none_or(|at| now - at >= REFRESH) {
                    entry.taken = Some(now);
                    taken.push(entry.snapshot());
                }
                is_open
            });
        }
        taken
    }

    /// The node is stopping, and its tasks may not get to say so.
    pub fn end_all(&self) {
        if let Some(entries) = &self.0 {
            for entry in lock(entries).iter() {
                entry.progress.end(Some("the hub was stopped".into()));
            }
        }
    }
}

impl Entry {
    fn snapshot(&self) -> ConnectionRecord {
        let Progress { counts, end } = &*self.progress;
        let end = end.get();
        let mut bytes = [&counts.to_plain, &counts.from_plain].map(|it| it.load(Relaxed));
        if self.is_beside_client {
            bytes.reverse();
        }
        ConnectionRecord {
            counted_at: end.map_or_else(Timestamp::now, |(at, _)| *at),
            is_open: end.is_none(),
            client_bytes: bytes[0],
            target_bytes: bytes[1],
            late_datagrams: counts.late.load(Relaxed),
            failure: end.and_then(|(_, failure)| failure.clone()),
            ..self.record.clone()
        }
    }
}

impl Progress {
    fn end(&self, failure: Option<String>) {
        self.end.get_or_init(|| (Timestamp::now(), failure));
    }
}

impl Recording {
    pub fn counts(&self) -> &Counts {
        &self.0.counts
    }

    pub fn finish(self, outcome: &Result<()>) {
        self.0
            .end(outcome.as_ref().err().map(|error| format!("{error:#}")));
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.0.end(Some("the tunnel was closed".into()));
    }
}
