//! Follows a hub's registry, for the engine and the tunnels. It reads no key file, and writes only
//! after a rewind, so that nothing else delays a change.

use std::time::Duration;

use amphikey_engine::{Alarm, Input};
use amphikey_service::node::Node;
use amphikey_service::runtime::{self, RegistryCursor};
use amphikey_service::watchdog;
use amphikey_store::registry::Subscription;
use anyhow::Result;

use super::{Context, ReportedAlarm};
use crate::inbox::Query;
use crate::runner::{Job, Round, Runner};

/// How often a lone hub looks for changes that no command has told it of.
const POLL: Duration = Duration::from_millis(250);
/// PostgreSQL notifies us of changes. It is polled too, to learn whether it is still there.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often an unreadable SQLite file is tried again.
const RETRY: Duration = Duration::from_secs(5);
/// How many meters the engine is given at a time. One device's meters are never split.
const BATCH: usize = 1000;

pub struct RegistryFollower {
    cx: Context,
    node: Node,
    seen: RegistryCursor,
    /// Its own, for the subscription to wake it.
    runner: Runner<Self>,
    subscription: Option<Subscription>,
    alarm: ReportedAlarm,
}

impl Job for RegistryFollower {
    type Tasks = ();
    const THREAD: &str = "registry";
    const DOES: &str = "follows the registry";
    const TIMEOUT: Duration = watchdog::SHORT_TIMEOUT;

    fn round(&mut self, (): ()) -> Round {
        // A hub is stopped for a migration, but a tunnel's own process may run through one.
        if self.cx.runs_only_a_tunnel() {
            self.node.follow_migration();
        }
        // In this order, so that no change falls between the two.
        let (subscribed, followed) = (self.subscribe(), self.pass_on_batch());
        if let Ok(true) = followed {
            return Round::Unfinished;
        }
        if self.node.is_in_cluster() {
            let message = match (subscribed, &followed) {
                (_, Err(error)) => Some(format!(
                    "changes cannot spread to or from this hub: {error:#}"
                )),
                (Err(error), Ok(_)) => Some(format!(
                    "changes reach this hub late, since it cannot listen for them: {error:#}"
                )),
                (Ok(()), Ok(_)) => None,
            };
            self.subscription.take_if(|_| message.is_some());
            self.alarm.set(&self.cx.inbox, Alarm::Database, message);
            followed.map_or(Round::Failed(HEARTBEAT), |_| Round::Done(HEARTBEAT))
        } else {
            // A disk that is full or read-only has an alarm already.
            let error = (followed.as_ref().err()).filter(|_| self.node.disk_problem().is_none());
            let message = error.map(|error| format!("{error:#}"));
            self.alarm.set(&self.cx.inbox, Alarm::Registry, message);
            followed.map_or(Round::Failed(RETRY), |_| Round::Done(POLL))
        }
    }
}

impl RegistryFollower {
    pub fn new(cx: &Context, seen: RegistryCursor, runner: Runner<Self>) -> Self {
        Self {
            cx: cx.clone(),
            node: cx.node(),
            seen,
            runner,
            subscription: None,
            alarm: ReportedAlarm::default(),
        }
    }

    fn subscribe(&mut self) -> Result<()> {
        let is_alive = (self.subscription.as_ref()).is_some_and(Subscription::is_alive);
        if self.node.is_in_cluster() && !is_alive {
            let runner = self.runner.clone();
            self.subscription = runtime::subscribe(&self.node, move || runner.post(|()| ()))?;
        }
        Ok(())
    }

    /// Returns whether anything had changed.
    fn pass_on_batch(&mut self) -> Result<bool> {
        let changes = runtime::changes(&mut self.node, &mut self.seen, BATCH)?;
        if changes.is_empty() {
            return Ok(false);
        }
        (self.cx.peers).send_modify(|peers| peers.apply_changes(&changes));
        self.cx.inbox.blocking_send(Input::Changes(changes));
        // One batch at a time, so that traffic never queues behind many.
        let _ = self.cx.inbox.blocking_ask(Query::Ping);
        Ok(true)
    }
}
