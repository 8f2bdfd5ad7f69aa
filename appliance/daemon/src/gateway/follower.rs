//! The thread that keeps a hub's engine up with the registry. It reads no key file, and writes
//! only after a rewind, so that nothing else holds up a change.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use amphikey_engine::{Alarm, Input};
use amphikey_service::watchdog::Job;
use amphikey_service::{Actor, Node, Revisions, watchdog};
use amphikey_store::registry::Subscription;
use anyhow::Result;
use tokio::sync::oneshot;

use super::inbox::{Inbox, Query};

/// How often a lone hub looks for changes that no command has told it of.
const POLL: Duration = Duration::from_millis(250);
/// A shared database tells of its changes. This is how often it is asked all the same, which shows
/// whether it is still there.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a file that cannot be read is tried again.
const RETRY: Duration = Duration::from_secs(5);
/// How many meters the engine is given at a time, short of splitting a device's.
const BATCH: usize = 1000;
/// The most errands that wait. Any more are refused, and cannot pile up behind a stall.
const QUEUE: usize = 4096;
/// How long stopping waits for the disk.
const LAST_READ: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Follower(SyncSender<Errand>);

/// What a [`Follower`] has been asked, until its thread starts.
#[derive(Debug)]
pub struct Errands(Receiver<Errand>);

#[derive(Debug)]
enum Errand {
    Look,
    CatchUp(oneshot::Sender<()>),
    Stop(oneshot::Sender<()>),
}

impl Follower {
    pub fn new() -> (Self, Errands) {
        let (sender, errands) = mpsc::sync_channel(QUEUE);
        (Self(sender), Errands(errands))
    }

    pub fn start(
        &self,
        errands: Errands,
        node: &Node,
        seen: Revisions,
        inbox: Inbox,
    ) -> io::Result<()> {
        let rounds = Rounds {
            job: (node.folder.watchdog()).watch("follows the registry", watchdog::BRIEF),
            node: Node::acting_for(Actor::node(), node.folder.clone(), node.config.clone()),
            follower: self.clone(),
            seen,
            inbox,
            subscription: None,
            alarm: None,
        };
        let thread = thread::Builder::new().name("follower".into());
        thread.spawn(move || rounds.run(&errands.0)).map(drop)
    }

    /// Answers once the engine has all that the registry holds, and fails if it cannot.
    pub fn catch_up(&self) -> oneshot::Receiver<()> {
        let (done, caught_up) = oneshot::channel();
        let _ = self.0.try_send(Errand::CatchUp(done));
        caught_up
    }

    pub async fn stop(&self) {
        let (done, stopped) = oneshot::channel();
        let _ = self.0.try_send(Errand::Stop(done));
        let _ = tokio::time::timeout(LAST_READ, stopped).await;
    }
}

struct Rounds {
    node: Node,
    follower: Follower,
    job: Job,
    seen: Revisions,
    inbox: Inbox,
    subscription: Option<Subscription>,
    alarm: Option<String>,
}

impl Rounds {
    fn run(mut self, queue: &Receiver<Errand>) {
        let mut due = Instant::now();
        loop {
            let first = match queue.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => return,
                received => received.ok(),
            };
            let mut waiters = Vec::new();
            for errand in first.into_iter().chain(queue.try_iter()) {
                match errand {
                    Errand::Look => {}
                    Errand::CatchUp(done) => waiters.push(done),
                    // The last connection to close folds SQLite's log into its file.
                    Errand::Stop(done) => return drop((self, done)),
                }
            }
            let (is_current, pause) = match self.node.is_in_cluster() {
                true => (self.follow_database(), HEARTBEAT),
                false if self.follow_file() => (true, POLL),
                false => (false, RETRY),
            };
            due = Instant::now() + pause;
            for done in waiters.into_iter().filter(|_| is_current) {
                // Through the engine's queue, so that the answer comes after the alarm's end.
                self.inbox.blocking_send(Query::Ping(done));
            }
        }
    }

    fn follow_file(&mut self) -> bool {
        let followed = self.follow();
        // A disk that is full or read-only has an alarm already.
        let error = followed.as_ref().err();
        let error = error.filter(|_| self.node.disk_trouble().is_none());
        self.report(Alarm::Registry, error.map(|error| format!("{error:#}")));
        followed.is_ok()
    }

    fn follow_database(&mut self) -> bool {
        // In this order, so that no change falls between the two.
        let (subscribed, followed) = (self.subscribe(), self.follow());
        let alarm = match (subscribed, &followed) {
            (_, Err(error)) => Some(format!(
                "changes cannot spread to or from this hub: {error:#}"
            )),
            (Err(error), Ok(())) => Some(format!(
                "changes reach this hub late, since it cannot listen for them: {error:#}"
            )),
            (Ok(()), Ok(())) => None,
        };
        if alarm.is_some() {
            self.subscription = None;
        }
        self.report(Alarm::Database, alarm);
        followed.is_ok()
    }

    fn subscribe(&mut self) -> Result<()> {
        if !(self.subscription.as_ref()).is_some_and(Subscription::is_alive) {
            let (_step, Follower(errands)) = (self.job.step(), self.follower.clone());
            let look = move || drop(errands.try_send(Errand::Look));
            self.subscription = self.node.subscribe(look)?;
        }
        Ok(())
    }

    fn follow(&mut self) -> Result<()> {
        loop {
            let step = self.job.step();
            let changes = self.node.some_changes(&mut self.seen, BATCH)?;
            drop(step);
            if changes.is_empty() {
                return Ok(());
            }
            self.inbox.blocking_send(Input::Changes(changes));
            // One batch at a time, so that traffic never queues behind many.
            self.inbox.blocking_ask(Query::Ping)?;
        }
    }

    fn report(&mut self, alarm: Alarm, message: Option<String>) {
        if message != self.alarm {
            self.alarm.clone_from(&message);
            self.inbox.blocking_send(Input::Alarm(alarm, message));
        }
    }
}
