//! One hub of the cluster, as this one knows it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey_model::live::{HubState, HubStatus};
use amphikey_model::name::Name;

use super::frame::Hold;
use super::{LinkId, Member};
use crate::time::Now;

/// How long a hub may be unreachable before that is an alarm: as a rule, before its first link, and
/// after it was drained.
const LOST_AFTER: Duration = Duration::from_secs(5);
const START_TIME: Duration = Duration::from_secs(60);
const UPGRADE_TIME: Duration = Duration::from_secs(15 * 60);

#[derive(Debug)]
pub(super) struct Hub {
    pub member: Member,
    pub holdings: Holdings,
    pub release: Option<Name>,
    /// The one that we have dialled.
    pub link: Option<LinkId>,

    pub passed_on: u64,
    pub problem: Option<String>,
    state: HubState,
    since: Instant,
    patience: Duration,
}

/// The devices that a hub holds, and since when each is leaving, if it is.
#[derive(Debug, Default)]
pub(super) struct Holdings(pub BTreeMap<Name, Option<Instant>>);

impl Holdings {
    /// Returns whether that is a change.
    pub fn set(&mut self, now: Instant, device: &Name, hold: Hold) -> bool {
        let is_change = self.of(device) != hold;
        match hold {
            _ if !is_change => None,
            Hold::None => self.0.remove(device),
            Hold::Held => self.0.insert(device.clone(), None),
            Hold::Leaving => self.0.insert(device.clone(), Some(now)),
        };
        is_change
    }

    pub fn of(&self, device: &Name) -> Hold {
        match self.0.get(device) {
            None => Hold::None,
            Some(None) => Hold::Held,
            Some(Some(_)) => Hold::Leaving,
        }
    }
}

impl Hub {
    pub fn new(now: Instant, member: Member) -> Self {
        Self {
            member,
            holdings: Holdings::default(),
            release: None,
            link: None,

            passed_on: 0,
            problem: None,
            state: HubState::Unreachable,
            since: now,
            patience: START_TIME,
        }
    }

    pub fn state(&self) -> HubState {
        self.state
    }

    pub fn set_state(&mut self, now: Instant, state: HubState) {
        if state != self.state {
            self.patience = match self.state {
                HubState::Drained => UPGRADE_TIME,
                _ => LOST_AFTER,
            };
            (self.state, self.since) = (state, now);
        }
    }

    /// The alarm, if it has been unreachable for too long.
    pub fn loss(&self, now: Instant) -> Option<String> {
        let is_lost = self.state == HubState::Unreachable && now - self.since >= self.patience;
        is_lost.then(|| match &self.member.address {
            Some(address) => format!("hub {:?} cannot be reached at {address}", self.member.name),
            None => format!("hub {:?} has no cluster address", self.member.name),
        })
    }

    /// A hub with a lower rank gets the device's requests. `None` if it cannot take them.
    pub fn rank(&self, device: &Name) -> Option<u8> {
        match (self.holdings.of(device), self.state) {
            (Hold::None, _) => None,
            (Hold::Held, HubState::Ready) => Some(0),
            (Hold::Held, _) => Some(1),
            (Hold::Leaving, _) => Some(2),
        }
    }

    pub fn status(&self, now: Now, is_this: bool) -> HubStatus {
        let Member {
            name,
            key,
            address,
            urls,
        } = &self.member;
        HubStatus {
            name: name.clone(),
            is_this,
            state: self.state,
            since: now.time_of(self.since),
            release: self.release.as_ref().map(Name::to_string),
            devices: self.holdings.0.len() as u64,
            address: address.as_ref().map(ToString::to_string),
            urls: urls.iter().map(ToString::to_string).collect(),
            member_key: key.to_string(),
            passed_on: self.passed_on,
            problem: self.problem.clone(),
        }
    }
}
