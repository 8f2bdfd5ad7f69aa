//! The brakes' part of the registry, which all hubs share, and the promise that a brake makes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use amphikey_engine::{BrakeTask, Input};
use amphikey_model::brake::{BrakeState, Job, Ledger, Verdict, settle};
use amphikey_model::name::Name;
use amphikey_model::policy::DEFAULT_POLICY;
use anyhow::Result;
use c1222::ApTitle;
use jiff::Timestamp;

use super::network::Host;
use super::node::{Event, FIRST_WALL_TIME};
use super::trace::{self, Seen};
use super::{World, setup};

/// How long a commit takes, and how long other hubs take to hear of it.
const COMMIT_TIME: Duration = Duration::from_millis(3);
const NOTICE_TIME: Duration = Duration::from_millis(20);
pub const BRAKE: &str = "mass commands";

/// Each counted meter, with its time and origin.
type Count = BTreeMap<ApTitle, (i64, String)>;

#[derive(Default)]
pub struct Brakes {
    states: RefCell<BTreeMap<Name, BrakeState>>,
    counts: RefCell<BTreeMap<Name, Count>>,
    /// While set, commands may reach only so many different meters.
    pub promised_limit: Option<usize>,
    commanded: BTreeSet<Vec<u8>>,
}

impl Brakes {
    /// Judged by what meters receive.
    pub fn command_ran(&mut self, meter: &[u8]) {
        let Some(limit) = self.promised_limit else {
            return;
        };
        self.commanded.insert(meter.to_vec());
        let count = self.commanded.len();
        assert!(
            count <= limit,
            "the promise Braked is broken: {count} meters were commanded, past a limit of {limit}"
        );
    }

    pub fn state(&self) -> BrakeState {
        let states = self.states.borrow();
        states.get(&Name::fixed(BRAKE)).cloned().unwrap_or_default()
    }
}

impl World {
    /// Puts a brake behind the default rules, and promises its limit. `more` are further keys.
    pub fn add_brake(&mut self, max_meters: usize, minutes: u32, more: &str) {
        let rule = format!("name = '{BRAKE}'\nmax_meters = {max_meters}\nminutes = {minutes}");
        let text = format!("{DEFAULT_POLICY}\n[[rule]]\naction = 'brake'\n{rule}\n{more}");
        let policy = setup::policy(&text);
        self.change_registries(&self.hubs(), Duration::ZERO, |it| {
            it.policy = policy.clone()
        });
        self.brakes.promised_limit = Some(max_meters);
    }

    /// Gives one user's approval, and returns whether that has lifted the brake.
    pub fn approve(&mut self, user: &'static str, job: Option<Job>) -> Result<bool> {
        let (name, mut state) = (Name::fixed(BRAKE), self.brakes.state());
        let now = self.wall_time(self.hubs()[0]);
        let first = state.approve(&name, (&Name::fixed(user), job), now, &self.brakes)?;
        self.brakes.store_brake(&name, &state)?;
        if first.is_some() {
            self.brakes.commanded.clear();
            self.publish_trips(Duration::ZERO);
        }
        Ok(first.is_some())
    }

    /// Does what a hub's job for the brakes does. A fault of its disk stands for one of the database.
    pub(super) fn count_claims(&mut self, hub: Host) {
        let Some(process) = &mut self.nodes[hub.0].process else {
            return;
        };
        let tasks = std::mem::take(&mut process.brake_tasks);
        if tasks.is_empty() {
            return;
        }
        let claims = Vec::from_iter(tasks.iter().filter_map(|task| match task {
            BrakeTask::Count(claim) => claim.upgrade(),
            BrakeTask::Tick => None,
        }));
        let claims = Vec::from_iter(claims.iter().map(AsRef::as_ref));
        let (disk, now) = (&self.nodes[hub.0].disk, self.wall_time(hub));
        let delay = disk.stalled_until.saturating_sub(self.now()) + COMMIT_TIME;
        let mut verdicts = vec![Verdict::Failed("the disk is full".into()); claims.len()];
        if !disk.is_full {
            let settled = settle(&self.brakes, &disk.registry.policy, now, &claims).unwrap();
            verdicts = settled.verdicts;
            if !settled.trips.is_empty() {
                trace::count(Seen::BrakeTripped);
                self.publish_trips(NOTICE_TIME);
            }
        }
        let verdicts = claims.iter().map(|claim| claim.id).zip(verdicts).collect();
        self.post(hub, delay, Event::Input(Input::Verdicts(verdicts)));
    }

    fn publish_trips(&mut self, lag: Duration) {
        let trips = self.brakes.trips().unwrap();
        self.change_registries(&self.hubs(), lag, |it| it.trips = trips.clone());
    }

    fn wall_time(&self, hub: Host) -> Timestamp {
        FIRST_WALL_TIME + self.now() + self.nodes[hub.0].skew
    }
}

impl Ledger for Brakes {
    fn brake_states(&self) -> Result<BTreeMap<Name, BrakeState>> {
        Ok(self.states.borrow().clone())
    }

    fn store_brake(&self, brake: &Name, state: &BrakeState) -> Result<()> {
        (self.states.borrow_mut()).insert(brake.clone(), state.clone());
        Ok(())
    }

    fn counted_among(&self, brake: &Name, meters: &[&ApTitle]) -> Result<Vec<ApTitle>> {
        let counts = self.counts.borrow();
        let is_counted =
            |meter: &&ApTitle| counts.get(brake).is_some_and(|it| it.contains_key(meter));
        Ok(meters.iter().copied().filter(is_counted).cloned().collect())
    }

    fn count_meters(&self, brake: &Name, at: i64, meters: &BTreeMap<&ApTitle, &str>) -> Result<()> {
        let rows = (meters.iter()).map(|(meter, from)| ((*meter).clone(), (at, from.to_string())));
        let mut counts = self.counts.borrow_mut();
        counts.entry(brake.clone()).or_default().extend(rows);
        Ok(())
    }

    fn forget_meters(&self, brake: &Name, before: i64) -> Result<u32> {
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry(brake.clone()).or_default();
        Ok(count.extract_if(.., |_, (at, _)| *at < before).count() as u32)
    }

    fn main_origins(&self, brake: &Name) -> Result<Vec<(String, u32)>> {
        let mut origins = BTreeMap::new();
        for (_, origin) in self.counts.borrow()[brake].values() {
            *origins.entry(origin.clone()).or_default() += 1;
        }
        Ok(origins.into_iter().collect())
    }
}
