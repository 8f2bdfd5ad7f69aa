//! Decides what a rollout does next. It is given the time and the state of links, and returns orders.
//!
//! A stage is a number of gateways, and takes whichever are online. So an offline gateway holds
//! nobody up, and no stage ends before enough gateways have proved the change.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::MemberState::{
    Current, Done, Downloading, Failed, Missing, Refused, Skipped, Soaking, Trying, Waiting,
};
use super::packages::Packages;
use super::verdict::GONE;
use super::{Change, Member, MemberState, Rollout, RolloutState, Wait};
use crate::management::trial::{TrialId, TrialState};
use crate::management::{CALL_TIMEOUT, CallError};
use crate::name::{Name, printable};

/// Beyond the trial time, for a gateway that goes back to link again and say why.
const GRACE_SECONDS: i64 = 60;
/// Beyond the trial time, for a linked gateway to install and decide.
const VERDICT_SECONDS: i64 = 1800;
/// Each call may cost a handshake, so a linked gateway that takes none is given up in the end.
const MAX_SETBACKS: u32 = 8;
/// A gateway that loses its link this often in a soak has failed.
const MAX_DROPS: u32 = 3;
/// The hub is asked for about this many links a second, and at a time.
const LINKS_PER_SECOND: usize = 250;
const MAX_CAUSE_LEN: usize = 500;

/// What a hub knows of a gateway without a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Up,
    Down,
    /// It was revoked, replaced or removed.
    Gone,
}

/// The hub's view of its gateways.
pub trait Fleet {
    /// One for each name.
    fn presence(&mut self, devices: &[Name]) -> Result<Vec<Presence>>;
}

/// What to do with one gateway.
#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    /// Of the [`Member`].
    pub place: usize,
    pub device: Name,
    pub task: Task,
}

/// Each but `Abort` is answered with one [`Outcome`].
#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    /// Offer the release, and send what the gateway lacks of its package.
    Download,
    /// End the download, and report nothing of it.
    Abort,
    /// Install the package with this SHA-256, or with none push the configuration.
    Begin(TrialId, Option<String>),
    Ask(TrialId),
}

/// What has come of a [`Task`].
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// The gateway has all of the package with this SHA-256.
    Downloaded(String),
    /// It runs that version already.
    Installed,
    Trial(TrialState),
    /// For this reason, the order to begin was certainly not sent.
    NotBegun(String),
    Error(CallError),
}

/// A rollout with its gateways. What it has [changed](Self::take_changes) must be stored before its
/// orders are carried out. A planner that is loaded from what was stored goes on from there.
#[derive(Debug)]
pub struct Planner {
    pub(super) rollout: Rollout,
    pub(super) members: Vec<Member>,
    places: BTreeMap<MemberState, BTreeSet<usize>>,
    packages: Packages,
    changed: BTreeSet<usize>,
    clock: TimeZone,
    watches: Vec<Watch>,
    /// No gateway is blamed for the time before this, when the hub may have been away.
    loaded_at: Timestamp,
    next_search: Timestamp,
    next_soak_check: Timestamp,
    next_missing_check: Timestamp,
}

/// What is known of a gateway in its present state, and need not be stored.
#[derive(Debug, Clone, Default)]
struct Watch {
    is_called: bool,
    next_call: Timestamp,
    down_since: Option<Timestamp>,
    drops: u32,
    has_package: bool,
}

impl Planner {
    /// `members` are in the order of their places.
    pub fn load(rollout: Rollout, members: Vec<Member>, now: Timestamp) -> Result<Self> {
        let mut places = BTreeMap::<_, BTreeSet<_>>::new();
        let mut packages = Packages::default();
        for (place, member) in members.iter().enumerate() {
            packages.add(member);
            places.entry(member.state).or_default().insert(place);
        }
        let clock = match &rollout.settings.window {
            Some(window) => window.clock(&hex::decode(&rollout.zone_rules)?)?,
            None => TimeZone::UTC,
        };
        Ok(Self {
            watches: vec![Watch::default(); members.len()],
            changed: BTreeSet::new(),
            loaded_at: now,
            next_search: now,
            next_soak_check: now,
            next_missing_check: now,
            rollout,
            members,
            places,
            packages,
            clock,
        })
    }

    pub fn rollout(&self) -> &Rollout {
        &self.rollout
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The members that have changed since the last call.
    pub fn take_changes(&mut self) -> Vec<Member> {
        let changed = mem::take(&mut self.changed).into_iter();
        changed.map(|place| self.members[place].clone()).collect()
    }

    /// Call it about once a second, and after each report. After an error, load the planner afresh.
    pub fn step(&mut self, now: Timestamp, fleet: &mut impl Fleet) -> Result<Vec<Order>> {
        let mut orders = Vec::new();
        self.follow_trials(now, fleet, &mut orders)?;
        self.soak(now, fleet)?;
        self.stop_if_failing(now);
        self.follow_downloads(now, fleet, &mut orders)?;
        if self.rollout.state == RolloutState::Running {
            self.advance_stage();
            self.rollout.waits_for = self.begin_more(now, fleet, &mut orders)?;
        }
        if self.rollout.state == RolloutState::Running || !self.changed.is_empty() {
            self.end_if_settled(now);
        }
        Ok(orders)
    }

    /// Notes how many bytes of the package a gateway has.
    pub fn report_progress(&mut self, place: usize, bytes: u64) {
        let member = &mut self.members[place];
        if bytes > member.downloaded {
            (member.downloaded, member.setbacks) = (bytes, 0);
            self.changed.insert(place);
        }
    }

    pub fn report(&mut self, now: Timestamp, place: usize, outcome: Outcome) {
        self.watches[place].is_called = false;
        let member = &self.members[place];
        match (member.state, outcome) {
            (Downloading, Outcome::Downloaded(sha256)) => {
                self.packages.remove(member);
                self.member_mut(place).package = Some(sha256);
                self.packages.add(&self.members[place]);
                self.watches[place].has_package = true;
            }
            (Downloading, Outcome::Installed) => self.set(place, Current, None, now),
            (Downloading, Outcome::Error(CallError::Unreachable(cause)))
            | (Trying, Outcome::NotBegun(cause)) => {
                self.set_back(place, &cause, now);
            }
            (Downloading, Outcome::Error(CallError::Refused(cause))) => {
                self.set(place, Refused, Some(&cause), now);
            }
            (Trying, Outcome::Error(CallError::Refused(cause))) if !member.has_begun => {
                self.set(place, Refused, Some(&cause), now);
            }
            (Trying | Missing, Outcome::Trial(trial)) => self.hear_of_trial(now, place, trial),
            (Trying | Missing, Outcome::Error(_)) => self.ask_later(now, place, i64::MAX),
            // It has been revoked meanwhile.
            _ => {}
        }
    }

    fn hear_of_trial(&mut self, now: Timestamp, place: usize, trial: TrialState) {
        let member = &mut self.members[place];
        // Until then, the call that begins it may still be on its way.
        let is_overdue = seconds(member.since, now) > CALL_TIMEOUT.as_secs() as i64;
        match trial {
            TrialState::Kept if self.rollout.state == RolloutState::Cancelled => {
                self.set(place, Done, None, now);
            }
            TrialState::Kept => {
                self.rollout.soak_until =
                    after(now, i64::from(self.rollout.settings.soak_minutes) * 60);
                self.set(place, Soaking, None, now);
            }
            TrialState::Undone(cause) => {
                self.set(place, Failed, Some(&format!("it went back: {cause}")), now);
            }
            TrialState::Unknown if member.has_begun => {
                self.set(place, Failed, Some("it has lost track of the change"), now);
            }
            TrialState::Unknown if is_overdue || member.state == Missing => {
                self.set_back(place, "the order has not reached it", now);
            }
            TrialState::Running | TrialState::Unknown => {
                if trial == TrialState::Running && !mem::replace(&mut member.has_begun, true) {
                    self.changed.insert(place);
                }
                // A connection stays for a minute, so these calls cost no handshake.
                let longest = if member.state == Trying { 30 } else { i64::MAX };
                self.ask_later(now, place, longest);
            }
        }
    }

    /// The pause grows with the time that has passed, so a long wait takes few calls.
    fn ask_later(&mut self, now: Timestamp, place: usize, longest: i64) {
        let pause = seconds(self.members[place].since, now) / 2;
        self.watches[place].next_call = after(now, pause.clamp(1, longest));
    }

    /// For a gateway that is unchanged, and could not be reached.
    fn set_back(&mut self, place: usize, cause: &str, now: Timestamp) {
        self.members[place].setbacks += 1;
        let setbacks = self.members[place].setbacks;
        let has_ended = matches!(
            self.rollout.state,
            RolloutState::Cancelled | RolloutState::Incomplete
        );
        if setbacks >= MAX_SETBACKS || has_ended {
            return self.set(place, Skipped, Some(cause), now);
        }
        self.set(place, Waiting, Some(cause), now);
        self.watches[place].next_call = after(now, 3_i64.pow(setbacks));
    }

    fn follow_trials(
        &mut self,
        now: Timestamp,
        fleet: &mut impl Fleet,
        orders: &mut Vec<Order>,
    ) -> Result<()> {
        let longest = i64::from(self.rollout.settings.trial_seconds) + VERDICT_SECONDS;
        let mut places = self.in_states(&[Trying]);
        if now >= self.next_missing_check {
            self.next_missing_check = next_look(now, self.count(&[Missing]));
            places.extend(self.in_states(&[Missing]));
        }
        for (place, is_up) in self.look(&places, now, fleet)? {
            let member = &self.members[place];
            let (trial, waited) = (member.trial, seconds(member.since.max(self.loaded_at), now));
            if member.state == Trying && self.is_lost(place, now) {
                self.set(place, Missing, Some("it has not come back"), now);
            } else if member.state == Trying && waited > longest {
                let cause = "it has not said what became of the change";
                self.set(place, Missing, Some(cause), now);
            } else if is_up && self.is_due(place, now) {
                orders.push(self.order(place, Task::Ask(trial)));
            }
        }
        Ok(())
    }

    /// Watches the gateways that have kept the change, until each is seen linked after the soak.
    fn soak(&mut self, now: Timestamp, fleet: &mut impl Fleet) -> Result<()> {
        if now < self.next_soak_check {
            return Ok(());
        }
        let soaking = self.in_states(&[Soaking]);
        self.next_soak_check = next_look(now, soaking.len());
        // A stage can take hours, in which a sound link may drop a few times.
        let is_filling = self.count(&[Downloading, Trying]) > 0;
        let is_over = !is_filling && now >= self.rollout.soak_until;
        for (place, is_up) in self.look(&soaking, now, fleet)? {
            if is_filling {
                self.watches[place].drops = 0;
            }
            if self.is_lost(place, now) {
                let cause = "it kept the change, and then lost its link";
                self.set(place, Missing, Some(cause), now);
            } else if self.watches[place].drops >= MAX_DROPS {
                let cause = "it kept the change, and keeps losing its link";
                self.set(place, Failed, Some(cause), now);
            } else if is_over && is_up {
                self.set(place, Done, None, now);
            }
        }
        Ok(())
    }

    fn follow_downloads(
        &mut self,
        now: Timestamp,
        fleet: &mut impl Fleet,
        orders: &mut Vec<Order>,
    ) -> Result<()> {
        let may_act = self.rollout.state == RolloutState::Running && self.is_window_open(now);
        let downloading = self.in_states(&[Downloading]);
        for (place, is_up) in self.look(&downloading, now, fleet)? {
            let watch = &self.watches[place];
            match watch.has_package {
                true if self.is_held_back(place) => {
                    let cause = "other gateways must first prove the package for its architecture";
                    self.set(place, Waiting, Some(cause), now);
                }
                true if may_act && is_up => orders.push(self.begin(place, now)),
                // A link that drops for a moment need not end the download's own connection.
                false if may_act && watch.is_called => {}
                _ => self.set(place, Waiting, None, now),
            }
        }
        for place in downloading {
            if !matches!(self.members[place].state, Downloading | Trying) {
                self.watches[place].is_called = false;
                orders.push(self.order(place, Task::Abort));
            }
        }
        Ok(())
    }

    fn advance_stage(&mut self) {
        let is_proved = self.count(&[Done]) >= self.quota();
        let is_settled = self.count(&[Downloading, Trying, Soaking]) == 0;
        if is_proved && is_settled && self.count(&[Waiting]) > 0 {
            self.rollout.stage = (self.rollout.stage + 1).min(self.rollout.quotas.len() - 1);
        }
    }

    /// Begins as many gateways as the stage, the rate and the window allow.
    fn begin_more(
        &mut self,
        now: Timestamp,
        fleet: &mut impl Fleet,
        orders: &mut Vec<Order>,
    ) -> Result<Option<Wait>> {
        let minute = now.as_second().div_euclid(60);
        self.rollout.begun.retain(|(at, _)| *at >= minute - 60);
        let settings = &self.rollout.settings;
        let busy = self.count(&[Downloading, Trying]);
        // Those held back keep their places, or the whole fleet would download an unproved package.
        let taken = self.count(&[Soaking, Done]) + self.packages.held_back(&self.rollout.quotas);
        let in_stage = self.quota().saturating_sub(busy + taken);
        let begun = self.rollout.begun.iter().map(|(_, count)| count).sum();
        let in_hour = settings.per_hour.saturating_sub(begun) as usize;
        let room = (settings.at_once as usize).saturating_sub(busy);

        if in_stage == 0 || self.count(&[Waiting]) == 0 {
            return Ok((busy == 0).then_some(Wait::Soak));
        } else if !self.is_window_open(now) {
            return Ok(Some(Wait::Window));
        } else if in_hour == 0 {
            return Ok(Some(Wait::Rate));
        } else if room == 0 {
            return Ok(None);
        }
        if now >= self.next_search {
            for place in self.search(room.min(in_stage).min(in_hour), now, fleet)? {
                match self.rollout.begun.back_mut() {
                    Some((at, count)) if *at == minute => *count += 1,
                    _ => self.rollout.begun.push_back((minute, 1)),
                }
                orders.push(match self.rollout.change {
                    Change::Config(_) => self.begin(place, now),
                    Change::Release(_) => {
                        self.set(place, Downloading, None, now);
                        self.order(place, Task::Download)
                    }
                });
            }
        }
        Ok((self.count(&[Downloading, Trying]) == 0).then_some(Wait::Links))
    }

    /// The first waiting gateways that can be called. Gives the rest up if none has been online for long.
    fn search(
        &mut self,
        wanted: usize,
        now: Timestamp,
        fleet: &mut impl Fleet,
    ) -> Result<Vec<usize>> {
        let (mut found, mut is_any_up, mut from, mut seen) = (Vec::new(), false, 0, 0);
        while found.len() < wanted {
            let waiting = self
                .places
                .get(&Waiting)
                .into_iter()
                .flat_map(|it| it.range(from..));
            // Mostly the first few are online, so the batches start small.
            let batch =
                Vec::from_iter(waiting.take((wanted + seen).min(LINKS_PER_SECOND)).copied());
            let Some(last) = batch.last() else { break };
            (from, seen) = (last + 1, seen + batch.len());
            for (place, is_up) in self.look(&batch, now, fleet)? {
                is_any_up |= is_up;
                if is_up && self.is_due(place, now) && !self.is_held_back(place) {
                    found.push(place);
                }
            }
        }
        self.next_search = next_look(now, seen);
        found.truncate(wanted);

        let patience = i64::from(self.rollout.settings.offline_hours) * 3600;
        let has_watched = seconds(self.loaded_at, now) >= patience.clamp(GRACE_SECONDS, 3600);
        if is_any_up {
            self.rollout.idle_since = None;
        } else if seconds(*self.rollout.idle_since.get_or_insert(now), now) >= patience
            && has_watched
        {
            for place in self.in_states(&[Waiting]) {
                self.set(place, Skipped, Some("it has stayed offline"), now);
            }
        }
        Ok(found)
    }

    fn begin(&mut self, place: usize, now: Timestamp) -> Order {
        self.set(place, Trying, None, now);
        self.members[place].has_begun = false;
        let package = self.members[place].package.clone();
        self.order(place, Task::Begin(self.members[place].trial, package))
    }

    fn order(&mut self, place: usize, task: Task) -> Order {
        self.watches[place].is_called = task != Task::Abort;
        Order {
            device: self.members[place].device.clone(),
            place,
            task,
        }
    }

    /// Whether each of these gateways is up. Those that are gone are skipped, and left out.
    fn look(
        &mut self,
        places: &[usize],
        now: Timestamp,
        fleet: &mut impl Fleet,
    ) -> Result<Vec<(usize, bool)>> {
        let mut seen = Vec::new();
        for batch in places.chunks(LINKS_PER_SECOND) {
            let names = Vec::from_iter(batch.iter().map(|it| self.members[*it].device.clone()));
            for (&place, presence) in batch.iter().zip(fleet.presence(&names)?) {
                let watch = &mut self.watches[place];
                match presence {
                    Presence::Up => watch.down_since = None,
                    Presence::Down => {
                        watch.drops += u32::from(watch.down_since.is_none());
                        watch.down_since.get_or_insert(now);
                    }
                    Presence::Gone => {
                        self.set(place, Skipped, Some(GONE), now);
                        continue;
                    }
                }
                seen.push((place, presence == Presence::Up));
            }
        }
        Ok(seen)
    }

    pub(super) fn set(
        &mut self,
        place: usize,
        state: MemberState,
        cause: Option<&str>,
        now: Timestamp,
    ) {
        let member = &mut self.members[place];
        self.places.entry(member.state).or_default().remove(&place);
        self.places.entry(state).or_default().insert(place);
        let sizes = self
            .places
            .iter()
            .map(|(state, places)| (*state, places.len()));
        self.rollout.counts = sizes.filter(|(_, count)| *count > 0).collect();
        member.is_excused &= state == Failed;
        self.packages.remove(member);
        (member.state, member.since) = (state, now);
        self.packages.add(member);
        member.cause = cause.map(|cause| printable(cause, MAX_CAUSE_LEN));
        self.watches[place] = Watch {
            is_called: self.watches[place].is_called,
            ..Watch::default()
        };
        self.changed.insert(place);
    }

    pub(super) fn member_mut(&mut self, place: usize) -> &mut Member {
        self.changed.insert(place);
        &mut self.members[place]
    }

    pub(super) fn in_states(&self, states: &[MemberState]) -> Vec<usize> {
        let sets = states.iter().filter_map(|state| self.places.get(state));
        sets.flatten().copied().collect()
    }

    pub(super) fn count(&self, states: &[MemberState]) -> usize {
        states.iter().map(|state| self.rollout.count(*state)).sum()
    }

    fn quota(&self) -> usize {
        self.rollout.quotas[self.rollout.stage]
    }

    fn is_window_open(&self, now: Timestamp) -> bool {
        (self.rollout.settings.window.as_ref()).is_none_or(|it| it.is_open(&self.clock, now))
    }

    fn is_due(&self, place: usize, now: Timestamp) -> bool {
        !self.watches[place].is_called && now >= self.watches[place].next_call
    }

    fn is_held_back(&self, place: usize) -> bool {
        let package = self.members[place].package.as_ref();
        package.is_some_and(|it| self.packages.is_full(it, &self.rollout.quotas))
    }

    fn is_lost(&self, place: usize, now: Timestamp) -> bool {
        let limit = i64::from(self.rollout.settings.trial_seconds) + GRACE_SECONDS;
        (self.watches[place].down_since).is_some_and(|since| seconds(since, now) >= limit)
    }
}

/// When to look again at so many links, so that a second's work does not grow with the fleet.
fn next_look(now: Timestamp, links: usize) -> Timestamp {
    after(now, (links / LINKS_PER_SECOND) as i64)
}

fn seconds(from: Timestamp, to: Timestamp) -> i64 {
    to.as_second() - from.as_second()
}

fn after(time: Timestamp, seconds: i64) -> Timestamp {
    (time.checked_add(SignedDuration::from_secs(seconds))).unwrap_or(Timestamp::MAX)
}
