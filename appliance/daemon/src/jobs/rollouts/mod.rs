//! Carries out what the [planner](amphikey_model::rollout::Planner) of each open rollout says. In a
//! cluster, one hub at a time holds a rollout, and another takes it over if that hub goes quiet.

mod calls;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use amphikey_engine::Alarm;
use amphikey_model::config::Role;
use amphikey_model::name::Name;
use amphikey_model::rollout::{Fleet, MemberState, Presence, RolloutState, Task};
use amphikey_service::node::Node;
use amphikey_service::rollouts::running::{self, Loaded};
use amphikey_store::registry::RolloutRow;
use anyhow::Result;
use clap::ValueEnum;
use jiff::Timestamp;
use tokio::sync::watch;

use self::calls::{Caller, Calling};
use super::{Context, ReportedAlarm};
use crate::inbox::{Inbox, Query};
use crate::runner::{Job, Round, Runner};

const STEP: Duration = Duration::from_secs(1);
/// With no rollout of its own, a hub looks this often for one that no command has told it of.
const IDLE: Duration = Duration::from_secs(10);
/// How long the other hubs leave a rollout alone.
const LEASE_SECONDS: i64 = 30;
/// Its holder renews the lease after the first, and starts no call after the second.
const RENEWAL: Duration = Duration::from_secs(8);
const LEASE_USE: Duration = Duration::from_secs(24);

/// How many gateways of open rollouts are in each state.
type Counts = BTreeMap<MemberState, u64>;

/// The way to the running job.
#[derive(Clone)]
pub struct Rollouts {
    pub runner: Runner<RolloutDriver>,
    pub counts: watch::Receiver<Counts>,
}

pub struct RolloutDriver {
    cx: Context,
    node: Node,
    /// Its own, for a call to wake it.
    runner: Runner<Self>,
    /// Reads packages for the downloads.
    reader: Arc<Mutex<Node>>,
    /// In a cluster, what this hub holds rollouts as.
    holder: Option<String>,
    held: BTreeMap<i64, Held>,
    counts: watch::Sender<Counts>,
    alarm: ReportedAlarm,
    is_failing: bool,
}

/// A rollout that this hub acts on. Dropping it ends its calls.
struct Held {
    loaded: Loaded,
    caller: Caller,
    /// By the gateway's place.
    calls: BTreeMap<usize, Calling>,
    /// When the lease was last renewed, in a cluster.
    renewed: watch::Sender<Option<Instant>>,
}

impl Job for RolloutDriver {
    type Tasks = ();
    const THREAD: &str = "rollouts";
    const DOES: &str = "runs the rollouts";

    fn round(&mut self, (): ()) -> Round {
        let driven = self.drive_all();
        self.is_failing = driven.is_err();
        Round::Done(driven.unwrap_or(STEP * 5))
    }

    /// Another hub then need not wait for the leases to end.
    fn finish(mut self, (): ()) {
        for id in std::mem::take(&mut self.held).into_keys() {
            if let Some(holder) = &self.holder {
                let _ = running::hold(&mut self.node, id, holder, 0);
            }
        }
    }
}

impl RolloutDriver {
    /// Only a hub has one.
    pub fn start(cx: &Context) -> Result<Option<Rollouts>> {
        let (node, runner) = (cx.node(), Runner::new());
        if !matches!(node.config.role, Role::Hub(_)) {
            return Ok(None);
        }
        let (counts, published) = watch::channel(Counts::new());
        let key = node
            .is_in_cluster()
            .then(|| node.member_key())
            .transpose()?;
        let job = Self {
            cx: cx.clone(),
            runner: runner.clone(),
            reader: Arc::new(Mutex::new(cx.node())),
            holder: key.map(|key| key.public_key().fingerprint().to_string()),
            held: BTreeMap::new(),
            alarm: ReportedAlarm::default(),
            is_failing: false,
            node,
            counts,
        };
        Ok(Some(Rollouts {
            runner: runner.start(job, cx.folder.watchdog())?,
            counts: published,
        }))
    }

    /// Returns the pause before the next round.
    fn drive_all(&mut self) -> Result<Duration> {
        // What is not put back is dropped, and so read afresh after any failure.
        let mut before = std::mem::take(&mut self.held);
        let (open, now) = running::open(&mut self.node)?;
        self.publish(&open);
        // A hub that drains, or awaits a recovery, would take every gateway for lost.
        if open.is_empty() || !self.cx.inbox.blocking_ask(Query::CanForward)? {
            return Ok(IDLE);
        }
        let mut failure = None;
        for row in &open {
            let held = before
                .remove(&row.id)
                .filter(|it| it.loaded.is_current(row));
            match self.drive(row, held, now) {
                Ok(held) => self.held.extend(held.map(|held| (row.id, held))),
                Err(error) if self.is_failing => failure = Some(error),
                Err(error) => {
                    tracing::warn!("rollout {} is held up: {error:#}", row.id);
                    failure = Some(error);
                }
            }
        }
        failure.map_or(Ok(STEP), Err)
    }

    /// Takes one step, unless another hub holds the rollout or has changed it.
    fn drive(
        &mut self,
        row: &RolloutRow,
        held: Option<Held>,
        now: Timestamp,
    ) -> Result<Option<Held>> {
        let mut renewed = held.as_ref().and_then(|it| *it.renewed.borrow());
        if let Some(holder) = &self.holder {
            if row.holder != *holder && row.held_until > now.as_second() {
                return Ok(None);
            }
            if renewed.is_none_or(|at| at.elapsed() >= RENEWAL) {
                renewed = Some(Instant::now());
                if !running::hold(&mut self.node, row.id, holder, LEASE_SECONDS)? {
                    return Ok(None);
                }
            }
        }
        let mut held = held.map_or_else(|| self.load(row.id), Ok)?;
        held.renewed.send_replace(renewed);

        let planner = &mut held.loaded.planner;
        let state = planner.rollout().state;
        held.calls.retain(|place, call| {
            let outcome = call.outcome();
            planner.report_progress(*place, call.progress());
            outcome.map(|it| planner.report(now, *place, it)).is_none()
        });
        let orders = planner.step(now, &mut Links(&self.cx.inbox, &mut self.node))?;
        if planner.rollout().state != state {
            // So that the alarm follows at once.
            self.runner.post(|()| ());
        }
        if !held.loaded.store(&mut self.node)? {
            return Ok(None);
        }
        for order in orders {
            match order.task {
                Task::Abort => held.calls.remove(&order.place),
                _ => held.calls.insert(order.place, held.caller.start(order)),
            };
        }
        Ok(Some(held))
    }

    fn load(&mut self, id: i64) -> Result<Held> {
        let (loaded, renewed) = (Loaded::read(&mut self.node, id)?, watch::Sender::new(None));
        let (rollout, runner) = (loaded.planner.rollout(), self.runner.clone());
        let caller = Caller {
            streams: self.cx.streams.clone(),
            reader: Arc::clone(&self.reader),
            change: rollout.change.clone(),
            trial_seconds: rollout.settings.trial_seconds,
            renewed: renewed.subscribe(),
            wake: Arc::new(move || runner.post(|()| ())),
        };
        Ok(Held {
            loaded,
            caller,
            calls: BTreeMap::new(),
            renewed,
        })
    }

    /// Every hub of a cluster has the alarm and the metrics.
    fn publish(&mut self, open: &[RolloutRow]) {
        let messages =
            Vec::from_iter(open.iter().filter_map(|RolloutRow { id, rollout, .. }| {
                let verdict = match rollout.state {
                    RolloutState::Stopped => "has stopped",
                    RolloutState::Incomplete => "is incomplete",
                    _ => return None,
                };
                let (change, cause) = (&rollout.change, rollout.cause.as_ref()?);
                Some(format!("rollout {id} of {change} {verdict}, since {cause}"))
            }));
        let message = Some(messages.join("; ")).filter(|it| !it.is_empty());
        self.alarm.set(&self.cx.inbox, Alarm::Rollout, message);
        let total = |state| open.iter().map(|it| it.rollout.count(state) as u64).sum();
        let states = MemberState::value_variants().iter();
        (self.counts).send_replace(states.map(|it| (*it, total(*it))).collect());
    }
}

/// The state of links, which costs the gateways nothing.
struct Links<'a>(&'a Inbox, &'a mut Node);

impl Fleet for Links<'_> {
    fn presence(&mut self, devices: &[Name]) -> Result<Vec<Presence>> {
        let links = (self.0).blocking_ask(|reply| Query::Links(devices.into(), reply))?;
        let down = Vec::from_iter(links.iter().filter(|it| !it.up).map(|it| it.name.clone()));
        let mut trusted = HashSet::new();
        if !down.is_empty() {
            trusted.extend(running::trusted(self.1, &down)?);
        }
        let presence = links.iter().map(|link| match link.up {
            true => Presence::Up,
            false if trusted.contains(&link.name) => Presence::Down,
            false => Presence::Gone,
        });
        Ok(presence.collect())
    }
}
