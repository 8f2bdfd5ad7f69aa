//! One hub of the cluster, as this one knows it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey_model::name::Name;
use amphikey_model::status::{HubState, HubStatus};

use super::frame::Presence;
use super::{LinkId, Member};
use crate::time::Now;

/// How long a hub may be unreachable with no alarm: usually, at the start, and after a drain.
const LOST_AFTER: Duration = Duration::from_secs(5);
const START_TIME: Duration = Duration::from_secs(60);
const UPGRADE_TIME: Duration = Duration::from_secs(15 * 60);

#[derive(Debug)]
pub struct Hub {
    pub member: Member,
    pub holdings: Holdings,
    pub release: Option<Name>,
    /// The link that we have dialled to it.
    pub link: Option<LinkId>,

    pub passed_on: u64,
    pub problem: Option<String>,
    state: HubState,
    since: Instant,
    timeout: Duration,
}

/// The devices that a hub holds, and since when each is leaving, if it is.
#[derive(Debug, Default)]
pub struct Holdings(pub BTreeMap<Name, Option<Instant>>);

impl Holdings {
    /// Returns whether anything has changed.
    pub fn set(&mut self, now: Instant, device: &Name, presence: Presence) -> bool {
        let is_change = self.of(device) != presence;
        match presence {
            _ if !is_change => None,
            Presence::None => self.0.remove(device),
            Presence::Held => self.0.insert(device.clone(), None),
            Presence::Leaving => self.0.insert(device.clone(), Some(now)),
        };
        is_change
    }

    pub fn of(&self, device: &Name) -> Presence {
        match self.0.get(device) {
            None => Presence::None,
            Some(None) => Presence::Held,
            Some(Some(_)) => Presence::Leaving,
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
            timeout: START_TIME,
        }
    }

    pub fn state(&self) -> HubState {
        self.state
    }

    pub fn set_state(&mut self, now: Instant, state: HubState) {
        if state != self.state {
            self.timeout = match self.state {
                HubState::Drained => UPGRADE_TIME,
                _ => LOST_AFTER,
            };
            (self.state, self.since) = (state, now);
        }
    }

    /// The alarm, if it has been unreachable for too long.
    pub fn loss(&self, now: Instant) -> Option<String> {
        let is_lost = self.state == HubState::Unreachable && now - self.since >= self.timeout;
        is_lost.then(|| match &self.member.address {
            Some(address) => format!("hub {:?} cannot be reached at {address}", self.member.name),
            None => format!("hub {:?} has no cluster address", self.member.name),
        })
    }

    /// A hub with a lower rank gets the device's requests. `None` if it cannot take them.
    pub fn rank(&self, device: &Name) -> Option<u8> {
        match (self.holdings.of(device), self.state) {
            (Presence::None, _) => None,
            (Presence::Held, HubState::Ready) => Some(0),
            (Presence::Held, _) => Some(1),
            (Presence::Leaving, _) => Some(2),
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
