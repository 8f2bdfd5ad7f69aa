//! Writes the records of a hub's tunnel connections, and deletes the old ones.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey_model::name::{Name, printable};
use amphikey_model::tunnel::ConnectionRecord;
use amphikey_service::tunnels::connections::{self, BATCH};
use anyhow::{Context as _, Result};
use jiff::Timestamp;

use super::Context;
use crate::runner::{Job, Round, Runner};
use crate::tunnel::Recorder;

const POLL: Duration = Duration::from_secs(1);
/// How long a caller waits for the records to be written.
const WRITE_TIMEOUT: Duration = Duration::from_secs(3);
/// After writing every open record, requests for that are ignored for this many times its duration.
const PAUSE_FACTOR: u32 = 20;
/// Old records are deleted this often, and after this many writes.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(10 * 60);
const EXPIRY_WRITES: usize = 20_000;
/// Beyond this many, records are dropped, so that a lost database stops no tunnel.
const MAX_UNWRITTEN: usize = 200_000;
const MAX_FAILURE_LEN: usize = 300;

/// The way to a hub's writer.
#[derive(Clone)]
pub struct ConnectionLog {
    runner: Runner<ConnectionWriter>,
    started_at: Timestamp,
}

struct ConnectionWriter {
    cx: Context,
    recorder: Recorder,
    unwritten: Unwritten,
    is_failing: bool,
    refresh_paused_until: Instant,
    /// Since old records were last deleted: when that was, the writes, and their tunnels.
    expired_at: Instant,
    writes: usize,
    grown: BTreeSet<Name>,
}

/// The latest state of each record that the registry lacks.
#[derive(Default)]
struct Unwritten {
    records: BTreeMap<i64, ConnectionRecord>,
    dropped: u64,
}

impl ConnectionLog {
    /// `started_at` is before the first connection.
    pub fn start(cx: &Context, recorder: Recorder, started_at: Timestamp) -> Result<Self> {
        let runner = cx.start(ConnectionWriter {
            cx: cx.clone(),
            recorder,
            unwritten: Unwritten::default(),
            is_failing: false,
            refresh_paused_until: Instant::now(),
            expired_at: Instant::now(),
            // Old records go with the first new one, even on a hub that never runs for long.
            writes: EXPIRY_WRITES - 1,
            grown: BTreeSet::new(),
        })?;
        Ok(Self { runner, started_at })
    }

    /// Has the records written now. Returns since when this hub has kept them.
    pub async fn write_now(&self) -> Result<Timestamp> {
        self.runner.post(|wants_all| *wants_all = true);
        let written = tokio::time::timeout(WRITE_TIMEOUT, self.runner.catch_up()).await?;
        written.context("the registry does not take them")?;
        Ok(self.started_at)
    }

    /// The tunnels must be closed first.
    pub async fn stop(&self) {
        self.runner.stop().await;
    }
}

impl Job for ConnectionWriter {
    /// Whether someone wants the counts of every open connection.
    type Tasks = bool;
    const THREAD: &str = "connections";
    const DOES: &str = "records the connections through tunnels";

    fn round(&mut self, wants_all: bool) -> Round {
        let began = Instant::now();
        let takes_all = wants_all && began >= self.refresh_paused_until;
        let taken = self.recorder.take(takes_all);
        let is_large = taken.len() > BATCH;
        self.unwritten.add(taken, MAX_UNWRITTEN);
        let written = self.write();
        if takes_all && is_large {
            self.refresh_paused_until = Instant::now() + began.elapsed() * PAUSE_FACTOR;
        }
        if let (Err(error), false) = (&written, self.is_failing) {
            tracing::warn!("the records of tunnel connections will be stored later: {error:#}");
        }
        self.is_failing = written.is_err();
        if self.is_failing {
            return Round::Failed(POLL);
        }
        if let dropped @ 1.. = std::mem::take(&mut self.unwritten.dropped) {
            tracing::error!("{dropped} record(s) of tunnel connections were lost meanwhile");
        }
        if self.writes >= EXPIRY_WRITES || self.expired_at.elapsed() >= EXPIRY_INTERVAL {
            self.expire();
        }
        Round::Done(POLL)
    }

    fn finish(mut self, _: bool) {
        self.unwritten.add(self.recorder.take(true), usize::MAX);
        if let Err(error) = self.write() {
            let lost = self.unwritten.records.len();
            tracing::error!("{lost} record(s) of tunnel connections are lost: {error:#}");
        }
    }
}

impl ConnectionWriter {
    fn write(&mut self) -> Result<()> {
        let (records, mut node) = (&mut self.unwritten.records, None);
        while !records.is_empty() {
            let batch = Vec::from_iter(records.values().take(BATCH).cloned());
            connections::store(node.get_or_insert_with(|| self.cx.node()), &batch)?;
            self.writes += batch.len();
            for record in batch {
                records.remove(&record.id);
                self.grown.insert(record.tunnel);
            }
        }
        Ok(())
    }

    fn expire(&mut self) {
        match connections::expire(&mut self.cx.node(), &self.grown) {
            Ok(()) => self.grown.clear(),
            Err(error) => tracing::warn!("old records of tunnel connections stay: {error:#}"),
        }
        (self.expired_at, self.writes) = (Instant::now(), 0);
    }
}

impl Unwritten {
    fn add(&mut self, records: Vec<ConnectionRecord>, limit: usize) {
        for mut record in records {
            if self.records.len() < limit || self.records.contains_key(&record.id) {
                record.failure = record.failure.map(|it| printable(&it, MAX_FAILURE_LEN));
                self.records.insert(record.id, record);
            } else {
                // One that is still open comes again.
                self.dropped += u64::from(!record.is_open);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_the_limit_records_are_still_updated_and_only_new_ones_are_lost() {
        let (recorder, name) = (Recorder::new(true), Name::fixed("rtu"));
        let start = || recorder.start((&name, Some(&name)), None, true).unwrap();
        let (first, mut unwritten) = (start(), Unwritten::default());
        unwritten.add(recorder.take(false), 1);

        let _still_open = start();
        start().finish(&Ok(()));
        first.finish(&Err(anyhow::anyhow!("broken\n{}", "é".repeat(999))));
        unwritten.add(recorder.take(false), 1);
        assert_eq!((unwritten.records.len(), unwritten.dropped), (1, 1));
        let failure = unwritten.records.pop_first().unwrap().1.failure.unwrap();
        assert!(failure.starts_with("broken é") && failure.len() <= MAX_FAILURE_LEN);
    }
}
