//! Writes when meters were last heard, how much data each device has used, and what observe mode has
//! found. It does so rarely and in bulk, so that no message costs a disk write. It also raises the
//! alarms about data budgets.

use std::time::{Duration, Instant};

use amphikey_c1222::Traffic;
use amphikey_engine::{Input, OverBudget};
use amphikey_model::activity::MeterActivity;
use amphikey_model::config::Role;
use amphikey_model::name::Name;
use amphikey_model::observation::Observations;
use amphikey_model::usage::{Month, Tally};
use amphikey_service::devices::usage;
use amphikey_service::node::Node;
use amphikey_service::{meters, policy};
use jiff::Timestamp;

use super::Context;
use crate::inbox::Query;
use crate::runner::{Job, Round};

const WRITE_INTERVAL: Duration = Duration::from_secs(15 * 60);
/// How soon a hub notices a new month, or what another hub of its cluster has stored.
const CHECK_INTERVAL: Duration = Duration::from_secs(60);
/// After a write of usage, requests for another are ignored for this many times its duration.
/// A small fleet's figures are then always fresh, and a large fleet's registry is not kept locked.
const PAUSE_FACTOR: u32 = 20;

pub struct ActivityWriter {
    cx: Context,
    node: Node,
    /// What has not been written yet.
    sightings: MeterActivity,
    usage: Tally,
    observations: Observations,
    write_at: Instant,
    check_at: Instant,
    observe_at: Instant,
    usage_paused_until: Instant,
}

/// What is to be done ahead of its time.
#[derive(Default)]
pub struct Tasks {
    pub store_sightings: bool,
    pub store_usage: bool,
    pub store_observations: bool,
    pub check_budgets: bool,
    /// From an engine that has stopped.
    pub last: Option<Unstored>,
}

/// What the engine has counted and not yet handed over.
pub type Unstored = (Vec<(Name, Traffic)>, MeterActivity, Observations);

impl Job for ActivityWriter {
    type Tasks = Tasks;
    const THREAD: &str = "activity";
    const DOES: &str = "stores data usage and when meters were last heard";

    fn round(&mut self, tasks: Tasks) -> Round {
        if let Some((traffic, sightings, observations)) = tasks.last {
            self.store_observations(observations);
            self.store_usage(traffic);
            self.store_sightings(sightings);
            return Round::Done(Duration::MAX);
        }
        let now = Instant::now();
        let is_due = now >= self.write_at;
        if is_due {
            self.write_at = now + WRITE_INTERVAL;
        }
        if is_due || tasks.store_sightings {
            let sightings = self.cx.inbox.blocking_ask(Query::TakeSightings);
            self.store_sightings(sightings.unwrap_or_default());
        }
        let stores_usage = is_due || (tasks.store_usage && now >= self.usage_paused_until);
        if stores_usage {
            let began = Instant::now();
            let traffic = self.cx.inbox.blocking_ask(Query::TakeTraffic);
            self.store_usage(traffic.unwrap_or_default());
            self.usage_paused_until = Instant::now() + began.elapsed() * PAUSE_FACTOR;
        }
        if tasks.store_observations || now >= self.observe_at {
            let observations = self.cx.inbox.blocking_ask(Query::TakeObservations);
            self.store_observations(observations.unwrap_or_default());
            self.observe_at = Instant::now() + CHECK_INTERVAL;
        }
        if stores_usage || tasks.check_budgets || now >= self.check_at {
            self.check_budgets();
            self.check_at = Instant::now() + CHECK_INTERVAL;
        }
        let next = self.write_at.min(self.check_at).min(self.observe_at);
        Round::Done(next.saturating_duration_since(Instant::now()))
    }

    fn finish(mut self, tasks: Tasks) {
        if tasks.last.is_some() {
            self.round(tasks);
        }
    }
}

impl ActivityWriter {
    pub fn new(cx: &Context) -> Self {
        let now = Instant::now();
        Self {
            cx: cx.clone(),
            node: cx.node(),
            sightings: MeterActivity::default(),
            usage: Tally::default(),
            observations: Observations::new(),
            write_at: now + WRITE_INTERVAL,
            check_at: now,
            observe_at: now + CHECK_INTERVAL,
            usage_paused_until: now,
        }
    }

    fn store_sightings(&mut self, new: MeterActivity) {
        self.sightings.absorb(new);
        if let Err(error) = meters::store_activity(&mut self.node, &mut self.sightings) {
            tracing::warn!("when meters were last heard will be stored later: {error:#}");
        }
    }

    fn store_observations(&mut self, new: Observations) {
        for (revision, found) in new {
            self.observations.entry(revision).or_default().absorb(found);
        }
        if let Err(error) = policy::store_observations(&mut self.node, &mut self.observations) {
            tracing::warn!("what observe mode has found will be stored later: {error:#}");
        }
    }

    fn store_usage(&mut self, traffic: Vec<(Name, Traffic)>) {
        let month = Month::of(Timestamp::now());
        self.usage.add(month, traffic);
        self.usage.add(month, self.cx.streams.take_traffic());
        if let Err(error) = usage::store(&mut self.node, &mut self.usage, month) {
            tracing::warn!("the data usage of devices could not be stored: {error:#}");
        }
    }

    /// The alarms follow from the registry alone, so they outlast a restart, and all hubs agree.
    fn check_budgets(&mut self) {
        if let Role::Field(_) = self.node.config.role {
            return;
        }
        self.node.config.limits = self.cx.config.borrow().limits.clone();
        // A registry that cannot be read has an alarm of its own, and these stay as they are.
        let month = Month::of(Timestamp::now());
        let Ok(over) = usage::devices_over_budget(&mut self.node, month) else {
            return;
        };
        let over = over.into_iter().map(|it| OverBudget {
            device: it.device,
            budget_megabytes: it.budget_megabytes,
            month: it.usage.month,
        });
        (self.cx.inbox).blocking_send(Input::OverBudget(over.collect()));
    }
}
