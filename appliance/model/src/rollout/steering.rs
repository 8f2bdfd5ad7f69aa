//! What an operator does to a rollout: start, pause, resume and cancel it.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::MemberState::{Done, Downloading, Failed, Missing, Refused, Skipped, Soaking, Waiting};
use super::RolloutState::{Cancelled, Finished, Incomplete, Paused, Running, Stopped};
use super::{Change, Member, Planner, Rollout, RolloutState, Settings, Share};
use crate::management::trial::TrialId;
use crate::name::Name;
use crate::refusal::Refusal;

impl Rollout {
    /// Without gateways, until [`Planner::start`]. `zone_rules` is the TZif file of the place that
    /// the window names, if it names one.
    pub fn new(
        change: Change,
        settings: Settings,
        zone_rules: &[u8],
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        settings.check()?;
        if let Some(Err(error)) = settings.window.as_ref().map(|it| it.clock(zone_rules)) {
            return Err(Refusal::invalid(format!("cannot use that zone: {error}")).at("window"));
        }
        Ok(Self {
            change,
            audience: String::new(),
            settings,
            zone_rules: hex::encode(zone_rules),
            started_by: String::new(),
            started_at: now,
            state: Running,
            since: now,
            cause: None,
            waits_for: None,
            quotas: Vec::new(),
            stage: 0,
            counts: BTreeMap::new(),
            soak_until: now,
            idle_since: None,
            begun: VecDeque::new(),
        })
    }
}

impl Planner {
    /// The devices take their turns in this order. `trial` must be random.
    pub fn start(mut rollout: Rollout, devices: Vec<Name>, trial: TrialId) -> Result<Self> {
        let now = rollout.started_at;
        rollout.quotas = rollout.settings.quotas(devices.len());
        rollout.counts = [(Waiting, devices.len())].into();
        let members = devices
            .into_iter()
            .enumerate()
            .map(|(place, device)| Member {
                device,
                place,
                state: Waiting,
                since: now,
                cause: None,
                downloaded: 0,
                package: None,
                trial,
                has_begun: false,
                setbacks: 0,
                is_excused: false,
            });
        Self::load(rollout, members.collect(), now)
    }

    /// Downloads end. Trials that have begun go on, and are followed.
    pub fn pause(&mut self, now: Timestamp) -> Result<()> {
        self.require(&[Running])?;
        self.rollout.enter(Paused, None, now);
        Ok(())
    }

    /// The failures so far no longer stop it. With `retry`, each gateway that has failed, refused or
    /// been skipped waits for another turn, even if the rollout had ended. Returns those.
    pub fn resume(&mut self, retry: bool, now: Timestamp) -> Result<Vec<Name>> {
        let again = self.in_states(if retry {
            &[Failed, Refused, Skipped]
        } else {
            &[]
        });
        if again.is_empty() || self.rollout.state == Cancelled {
            self.require(&[Paused, Stopped])?;
        }
        for place in self.in_states(&[Failed, Missing]) {
            self.member_mut(place).is_excused = true;
        }
        let mut retried = Vec::new();
        for place in again {
            self.set(place, Waiting, None, now);
            let member = self.member_mut(place);
            (member.trial, member.setbacks, member.downloaded) =
                (member.trial.wrapping_add(1), 0, 0);
            retried.push(member.device.clone());
        }
        self.rollout.enter(Running, None, now);
        Ok(retried)
    }

    /// Changes how many gateways may fail.
    pub fn tolerate(&mut self, failures: Share) {
        self.rollout.settings.tolerate = failures;
    }

    /// It undoes nothing: gateways that have the change keep it.
    pub fn cancel(&mut self, now: Timestamp) -> Result<()> {
        self.require(&[Running, Paused, Stopped, Incomplete])?;
        for place in self.in_states(&[Waiting, Downloading]) {
            self.set(place, Skipped, Some("the rollout was cancelled"), now);
        }
        for place in self.in_states(&[Soaking]) {
            self.set(place, Done, None, now);
        }
        self.rollout.enter(Cancelled, None, now);
        Ok(())
    }

    fn require(&self, states: &[RolloutState]) -> Result<()> {
        let state = self.rollout.state;
        let hint = match state {
            Finished | Incomplete => {
                ", and only gateways that have failed, refused or been skipped can be retried"
            }
            _ => "",
        };
        ensure!(
            states.contains(&state),
            Refusal::conflict(format!("that rollout is {state}{hint}"))
        );
        Ok(())
    }
}
