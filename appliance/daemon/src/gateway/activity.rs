//! Writes a hub's activity to the registry, rarely and in bulk: when meters were last heard, and how
//! much data each device has used. It also raises and ends the alarms about budgets.
//!
//! It has a thread of its own, so that waiting for the write lock delays no change on its way in.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use amphikey_c1222::Traffic;
use amphikey_engine::{Input, OverBudget};
use amphikey_model::config::{Config, Role};
use amphikey_model::name::Name;
use amphikey_model::sightings::Sightings;
use amphikey_model::usage::{Month, Tally};
use amphikey_service::{Actor, Node, watchdog};
use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::{oneshot, watch};

use super::inbox::{Inbox, Query};

const WRITE_INTERVAL: Duration = Duration::from_secs(15 * 60);
/// How soon a hub notices a new month, or what another hub of its cluster has stored.
const CHECK_INTERVAL: Duration = Duration::from_secs(60);
/// Readers get no new write of usage until this many times the last one's duration has passed.
/// A small fleet's figures are then always fresh, and a large fleet's registry is not kept locked.
const PAUSE_FACTOR: u32 = 20;
/// How many may wait for a task, and how long.
const WAITERS: usize = 64;
const TIMEOUT: Duration = Duration::from_secs(3);

/// What the thread can be asked to do ahead of its time.
#[derive(Debug)]
pub enum Task {
    StoreSightings,
    StoreUsage,
    CheckBudgets,
    /// Store everything, with what the engine had left, and end.
    Stop(Vec<(Name, Traffic)>, Sightings),
}

type Request = (Task, oneshot::Sender<()>);

/// A handle on the thread.
#[derive(Debug, Clone)]
pub struct ActivityWriter(SyncSender<Request>);

impl ActivityWriter {
    /// The thread ends with [`Task::Stop`], or with the last handle.
    pub fn start(node: &Node, config: watch::Receiver<Config>, inbox: Inbox) -> io::Result<Self> {
        let worker = Worker {
            node: Node::acting_for(Actor::node(), node.folder.clone(), node.config.clone()),
            config,
            inbox,

            sightings: Sightings::default(),
            usage: Tally::default(),
        };
        let (sender, requests) = mpsc::sync_channel(WAITERS);
        thread::Builder::new()
            .name("activity".into())
            .spawn(move || worker.run(&requests))?;
        Ok(Self(sender))
    }

    /// Has a task done now, and waits for it.
    pub async fn perform(&self, task: Task) -> Result<()> {
        let (done, finished) = oneshot::channel();
        self.0.try_send((task, done))?;
        Ok(tokio::time::timeout(TIMEOUT, finished).await??)
    }
}

struct Worker {
    node: Node,
    config: watch::Receiver<Config>,
    inbox: Inbox,

    /// What has not been written yet.
    sightings: Sightings,
    usage: Tally,
}

impl Worker {
    fn run(mut self, requests: &Receiver<Request>) {
        let watchdog = self.node.folder.watchdog();
        let job = watchdog.watch("stores data usage and sightings", watchdog::PATIENT);
        let start = Instant::now();
        let (mut write_at, mut check_at, mut paused_until) = (start + WRITE_INTERVAL, start, start);
        loop {
            let wait = write_at
                .min(check_at)
                .saturating_duration_since(Instant::now());
            let first = match requests.recv_timeout(wait) {
                Err(RecvTimeoutError::Disconnected) => return,
                received => received.ok(),
            };
            let (tasks, waiters): (Vec<_>, Vec<_>) =
                first.into_iter().chain(requests.try_iter()).unzip();

            let (now, _step) = (Instant::now(), job.step());
            let is_due = now >= write_at;
            if is_due {
                write_at = now + WRITE_INTERVAL;
            }
            let (mut sightings, mut usage, mut budgets) = (is_due, is_due, now >= check_at);
            for task in tasks {
                match task {
                    Task::StoreSightings => sightings = true,
                    Task::StoreUsage => usage |= now >= paused_until,
                    Task::CheckBudgets => budgets = true,
                    Task::Stop(traffic, noted) => {
                        self.store_usage(traffic);
                        self.store_sightings(noted);
                        // The last connection to close folds SQLite's log into its file.
                        drop(self);
                        return answer(waiters);
                    }
                }
            }

            if sightings {
                let noted = self.inbox.blocking_ask(Query::TakeSightings);
                self.store_sightings(noted.unwrap_or_default());
            }
            if usage {
                let began = Instant::now();
                let counted = self.inbox.blocking_ask(Query::TakeTraffic);
                self.store_usage(counted.unwrap_or_default());
                paused_until = Instant::now() + began.elapsed() * PAUSE_FACTOR;
            }
            if usage || budgets {
                self.check_budgets();
                check_at = Instant::now() + CHECK_INTERVAL;
            }
            answer(waiters);
        }
    }

    fn store_sightings(&mut self, noted: Sightings) {
        self.sightings.absorb(noted);
        if let Err(error) = self.node.store_sightings(&mut self.sightings) {
            tracing::warn!("when meters were last heard will be stored later: {error:#}");
        }
    }

    fn store_usage(&mut self, counted: Vec<(Name, Traffic)>) {
        let month = Month::of(Timestamp::now());
        self.usage.add(month, counted);
        if let Err(error) = self.node.store_usage(&mut self.usage, month) {
            tracing::warn!("the data usage of devices could not be stored: {error:#}");
        }
    }

    /// The alarms follow from the registry alone, so they outlast a restart, and all hubs agree.
    fn check_budgets(&mut self) {
        if let Role::Field(_) = self.node.config.role {
            return;
        }
        self.node.config.limits = self.config.borrow().limits.clone();
        // A registry that cannot be read has an alarm of its own, and these stay as they are.
        let Ok(over) = self.node.devices_over_budget(Month::of(Timestamp::now())) else {
            return;
        };
        let over = over.into_iter().map(|it| OverBudget {
            device: it.device,
            budget_megabytes: it.budget_megabytes,
            month: it.usage.month,
        });
        self.inbox.blocking_send(Input::OverBudget(over.collect()));
    }
}

fn answer(waiters: Vec<oneshot::Sender<()>>) {
    for done in waiters {
        let _ = done.send(());
    }
}
