//! A hub that carries out the real planner's orders, and gateways that behave as they are told to.
//! Every order is checked against what the gateways themselves have been through.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use amphikey_model::management::CallError;
use amphikey_model::management::trial::{TrialId, TrialState};
use amphikey_model::name::Name;
use amphikey_model::rollout::{
    Change, Fleet, Member, MemberState, Order, Outcome, Planner, Presence, Rollout, RolloutState,
    Settings, Task,
};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng};

use crate::world::Rng;

pub const HOUR: i64 = 3600;
/// A midnight in UTC.
pub const START: i64 = 20_000 * 24 * HOUR;
const STEP: i64 = 20;
const PACKAGE_LEN: u64 = 12;

/// What a gateway does with the change.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Fate {
    #[default]
    Keeps,
    HasIt,
    Refuses,
    GoesBack,
    NeverReturns,
    /// It keeps the change, and ten minutes later loses its link for good.
    DiesLater,
    /// It keeps the change, and then restarts every few minutes.
    CrashLoops,
    /// It has a link, but no call reaches it.
    TakesNoCalls,
}

#[derive(Debug, Default)]
pub struct Gateway {
    pub fate: Fate,
    pub architecture: &'static str,
    pub offline_until: i64,
    pub is_revoked: bool,
    /// Each trial's id, its start, and when it has a link again.
    pub trials: Vec<(TrialId, i64, i64)>,
    /// Bytes of the package that were sent to it.
    pub received: u64,
    pub calls: u32,
}

impl Gateway {
    fn is_up(&self, now: i64) -> bool {
        let is_well = self
            .trials
            .last()
            .is_none_or(|(_, _, back)| match self.fate {
                _ if now < *back => false,
                Fate::NeverReturns => false,
                Fate::DiesLater => now < back + 600,
                Fate::CrashLoops => (now - back) % 240 < 200,
                _ => true,
            });
        is_well && !self.is_revoked && now >= self.offline_until
    }

    pub fn has_change(&self) -> bool {
        !self.trials.is_empty() && self.fate != Fate::GoesBack
    }
}

pub struct World {
    pub rng: Rng,
    pub now: i64,
    pub gateways: Vec<Gateway>,
    /// How likely a call is to be lost, on its way there or back.
    pub loss: f64,
    /// In hours of UTC, worked out by the test.
    pub window: Option<(i64, i64)>,
    /// The registry.
    pub rollout: Rollout,
    members: Vec<Member>,
    /// `None` while the hub is down.
    planner: Option<Planner>,
    calls: BTreeMap<usize, Task>,
    begun: VecDeque<i64>,
    tried: BTreeSet<usize>,
}

struct Links<'a>(&'a [Gateway], i64);

impl Fleet for Links<'_> {
    fn presence(&mut self, devices: &[Name]) -> anyhow::Result<Vec<Presence>> {
        let presence = |name: &Name| match &self.0[name.as_str().parse::<usize>().unwrap()] {
            gateway if gateway.is_revoked => Presence::Gone,
            gateway if gateway.is_up(self.1) => Presence::Up,
            _ => Presence::Down,
        };
        Ok(devices.iter().map(presence).collect())
    }
}

impl World {
    pub fn new(seed: u64, size: usize, change: Change, settings: Settings) -> Self {
        let start = Timestamp::from_second(START).unwrap();
        let rollout = Rollout::new(change, settings, &[], start).unwrap();
        let names = (0..size).map(|place| place.to_string().parse().unwrap());
        let planner = Planner::start(rollout, names.collect(), seed).unwrap();
        Self {
            rng: Rng::seed_from_u64(seed),
            now: START,
            gateways: (0..size).map(|_| Gateway::default()).collect(),
            loss: 0.0,
            window: None,
            rollout: planner.rollout().clone(),
            members: planner.members().into(),
            planner: None,
            calls: BTreeMap::new(),
            begun: VecDeque::new(),
            tried: BTreeSet::new(),
        }
    }

    pub fn member(&self, place: usize) -> &Member {
        &self.members[place]
    }

    /// How many gateways have begun a trial.
    pub fn touched(&self) -> usize {
        self.tried.len()
    }

    /// The hub loses its memory and its calls, and is away for so many seconds.
    pub fn restart_hub(&mut self, seconds: i64) {
        (self.planner, self.now) = (None, self.now + seconds);
        self.calls.clear();
    }

    /// An operator's command, which changes the registry under the hub.
    pub fn steer<T>(&mut self, work: impl FnOnce(&mut Planner, Timestamp) -> anyhow::Result<T>) {
        let mut planner = self.load();
        work(&mut planner, self.time()).unwrap();
        self.store(&mut planner);
        self.restart_hub(0);
    }

    pub fn run_for(&mut self, seconds: i64) {
        let end = self.now + seconds;
        self.run_until(|world| world.now >= end);
    }

    pub fn run_while_running(&mut self) {
        self.run_until(|world| world.rollout.state != RolloutState::Running);
    }

    pub fn run_until(&mut self, mut is_over: impl FnMut(&mut Self) -> bool) {
        while !is_over(self) {
            assert!(
                self.now < START + 30 * 24 * HOUR,
                "stuck: {:?}",
                self.rollout
            );
            self.step();
        }
    }

    fn time(&self) -> Timestamp {
        Timestamp::from_second(self.now).unwrap()
    }

    fn load(&self) -> Planner {
        Planner::load(self.rollout.clone(), self.members.clone(), self.time()).unwrap()
    }

    fn store(&mut self, planner: &mut Planner) {
        for member in planner.take_changes() {
            let place = member.place;
            self.members[place] = member;
        }
        self.rollout.clone_from(planner.rollout());
    }

    fn step(&mut self) {
        self.now += STEP;
        let mut planner = self.planner.take().unwrap_or_else(|| self.load());
        for (place, task) in std::mem::take(&mut self.calls) {
            match self.answer(place, &task) {
                Some(outcome) => planner.report(self.time(), place, outcome),
                None => drop(self.calls.insert(place, task)),
            }
            planner.report_progress(place, self.gateways[place].received);
        }
        let orders = planner.step(self.time(), &mut Links(&self.gateways, self.now));
        self.store(&mut planner);
        for order in orders.unwrap() {
            self.check(&order);
            if order.task == Task::Abort {
                self.calls.remove(&order.place);
            } else {
                self.gateways[order.place].calls += 1;
                assert_eq!(
                    self.calls.insert(order.place, order.task),
                    None,
                    "two calls at once"
                );
            }
        }
        let downloads = self
            .calls
            .values()
            .filter(|it| **it == Task::Download)
            .count();
        assert!(downloads == 0 || self.may_act(), "a download goes on");
        let busy = downloads + self.rollout.count(MemberState::Trying);
        assert!(busy <= self.rollout.settings.at_once as usize);
        self.planner = Some(planner);
    }

    fn may_act(&self) -> bool {
        let is_open = |(from, until): (i64, i64)| {
            (self.now / HOUR - from).rem_euclid(24) < (until - from).rem_euclid(24)
        };
        self.rollout.state == RolloutState::Running && self.window.is_none_or(is_open)
    }

    fn check(&mut self, order: &Order) {
        if order.task == Task::Abort {
            return;
        }
        assert!(
            self.gateways[order.place].is_up(self.now),
            "{order:?} has no link"
        );
        if let Task::Ask(_) = order.task {
            return;
        }
        assert!(self.may_act(), "{order:?} at {}", self.time());
        let settings = &self.rollout.settings;
        if matches!(order.task, Task::Download | Task::Begin(_, None)) {
            self.begun.push_back(self.now);
            self.begun.retain(|at| *at > self.now - HOUR);
            assert!(
                self.begun.len() <= settings.per_hour as usize,
                "too many in an hour"
            );
        }

        // A gateway beyond a stage's number is touched only after that many have been through a soak.
        let soaked_by = self.now - i64::from(settings.soak_minutes) * 60;
        let tried = self.tried.iter().map(|place| &self.gateways[*place]);
        let well = Vec::from_iter(tried.filter(|it| it.fate == Fate::Keeps && !it.is_revoked));
        let has_soaked = |it: &&&Gateway| it.trials.last().is_some_and(|it| it.2 <= soaked_by);
        let passed = self.rollout.quotas.iter().rfind(|it| **it <= well.len());
        assert!(
            well.iter().filter(has_soaked).count() >= *passed.unwrap_or(&0),
            "a stage was cut short"
        );
    }

    /// `None` while a download goes on.
    fn answer(&mut self, place: usize, task: &Task) -> Option<Outcome> {
        let lost = Some(Outcome::Error(CallError::Unreachable("no answer".into())));
        let (now, gateway) = (self.now, &mut self.gateways[place]);
        if !gateway.is_up(now) && matches!(task, Task::Begin(_, None)) {
            return Some(Outcome::NotBegun("no answer".into()));
        }
        if !gateway.is_up(now)
            || gateway.fate == Fate::TakesNoCalls
            || self.rng.random_bool(self.loss)
        {
            return lost;
        }
        let outcome = match (task, gateway.fate) {
            (Task::Ask(id), fate) => {
                Outcome::Trial(match gateway.trials.iter().any(|it| it.0 == *id) {
                    false => TrialState::Unknown,
                    true if fate == Fate::GoesBack => TrialState::Undone("no link".into()),
                    true => TrialState::Kept,
                })
            }
            (_, Fate::Refuses) => Outcome::Error(CallError::Refused("its disk is too full".into())),
            (Task::Download, Fate::HasIt) => Outcome::Installed,
            (Task::Download, _) if gateway.received < PACKAGE_LEN => {
                gateway.received = PACKAGE_LEN.min(gateway.received + self.rng.random_range(1..10));
                return None;
            }
            (Task::Download, _) => Outcome::Downloaded(gateway.architecture.into()),
            (Task::Begin(id, package), fate) => {
                assert_eq!(package.is_some(), gateway.received == PACKAGE_LEN);
                if !gateway.trials.iter().any(|it| it.0 == *id) {
                    let away = match fate {
                        Fate::GoesBack => i64::from(self.rollout.settings.trial_seconds) + 10,
                        _ => self.rng.random_range(5..90),
                    };
                    gateway.trials.push((*id, now, now + away));
                    self.tried.insert(place);
                }
                Outcome::Trial(TrialState::Running)
            }
            (Task::Abort, _) => unreachable!(),
        };
        if self.rng.random_bool(self.loss) {
            lost
        } else {
            Some(outcome)
        }
    }
}
