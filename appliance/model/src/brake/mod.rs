//! What a [brake](crate::policy::Brake) has counted, whether it is on, and who may lift it.
//!
//! The count is in the registry, which all hubs share. A hub makes a [`Claim`] for each command,
//! and sends the command only once [`settle`] has stored that.

mod lifting;
mod tally;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use c1222::ApTitle;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::lifting::{Approval, Job, RunningJob};
pub use self::tally::{SLACK, Settled, TICK, settle};
use crate::name::Name;
use crate::policy::{MAX_BRAKE_METERS, Policy, Subject};

/// A hub's request to count the meters of one command. Either all are counted, or none.
#[derive(Debug)]
pub struct Claim {
    pub id: u64,
    /// The command's sender, in words.
    pub origin: String,
    /// By the name of each brake that counts the command.
    pub reach: BTreeMap<Name, Reach>,
}

/// The meters that a command goes to.
#[derive(Debug, Default)]
pub struct Reach {
    /// Absolute.
    pub meters: BTreeSet<ApTitle>,
    /// It also goes to meters that nobody has listed, and so is past any limit.
    pub is_unbounded: bool,
}

/// The answer to a [`Claim`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// It may go. These observed brakes would have stopped it.
    Counted(Vec<Name>),
    /// This brake is on.
    Stopped(Name),
    /// It could not be counted, for this cause.
    Failed(String),
}

/// All that is stored of a brake, apart from the meters in its count.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BrakeState {
    /// Grows with each count, so that a hub notices if the registry has gone back.
    pub serial: u64,
    /// How many different meters are in the count.
    pub counted: u32,
    /// The most that ever were.
    pub peak: u32,
    /// How often it has come on.
    pub trips: u32,
    /// While it is on.
    pub trip: Option<Trip>,
    /// When it would last have come on, had it not been observed.
    pub observed_trip: Option<Trip>,
    /// The first of the two that a lift takes.
    approval: Option<Approval>,
    job: Option<RunningJob>,
    /// The accounts that an admin has touched since it came on, and when.
    changed_accounts: BTreeMap<Name, Timestamp>,
    /// The seconds that are known to have passed. Meters are counted and forgotten by these.
    clock: i64,
    /// The wall time at which `clock` last moved.
    ticked_at: Timestamp,
    was_observed: bool,
}

/// When and why a brake came on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = BrakeTrip)]
pub struct Trip {
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// How many meters were commanded, and from where.
    pub cause: String,
}

/// The brakes that are on, by name.
pub type Trips = BTreeMap<Name, Trip>;

/// Where counts are stored. All calls of one [`settle`] must be one transaction, and no other may
/// run beside it.
pub trait Ledger {
    fn brake_states(&self) -> Result<BTreeMap<Name, BrakeState>>;
    fn store_brake(&self, brake: &Name, state: &BrakeState) -> Result<()>;
    /// Those of `meters` that are in the count.
    fn counted_among(&self, brake: &Name, meters: &[&ApTitle]) -> Result<Vec<ApTitle>>;
    /// Notes that each meter was commanded from that origin at the time `at`.
    fn count_meters(&self, brake: &Name, at: i64, meters: &BTreeMap<&ApTitle, &str>) -> Result<()>;
    /// Takes out the meters that were last commanded before that time, and returns their number.
    fn forget_meters(&self, brake: &Name, before: i64) -> Result<u32>;
    /// The few origins that have commanded the most meters, each with their number.
    fn main_origins(&self, brake: &Name) -> Result<Vec<(String, u32)>>;

    fn trips(&self) -> Result<Trips> {
        let states = self.brake_states()?.into_iter();
        Ok(Trips::from_iter(
            states.filter_map(|(name, state)| Some((name, state.trip?))),
        ))
    }
}

impl Reach {
    /// Adds one recipient of a message for each brake that matches. With `is_subtree`, it stands for
    /// an unknown number of meters.
    pub fn add(
        reaches: &mut BTreeMap<Name, Self>,
        (policy, subject): (&Policy, &Subject<'_>),
        meter: &ApTitle,
        is_subtree: bool,
    ) {
        for brake in policy.brakes_on(subject, is_subtree) {
            let reach = reaches.entry(brake.name.clone()).or_default();
            if is_subtree || reach.meters.len() >= MAX_BRAKE_METERS as usize {
                reach.is_unbounded = true;
            } else {
                reach.meters.insert(meter.clone());
            }
        }
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.meters.is_subset(&other.meters) && (other.is_unbounded || !self.is_unbounded)
    }
}

impl BrakeState {
    /// Puts the brake on, unless it is. Either way, what was approved before is void.
    pub fn put_on(&mut self, since: Timestamp, cause: String) {
        (self.approval, self.job) = (None, None);
        if self.trip.is_none() {
            self.trips = self.trips.saturating_add(1);
            self.trip = Some(Trip { since, cause });
        }
    }

    /// Takes the brake off, and empties its count.
    pub fn start_afresh(&mut self, brake: &Name, ledger: &impl Ledger) -> Result<()> {
        (self.counted, self.trip, self.approval, self.job) = (0, None, None, None);
        self.changed_accounts.clear();
        ledger.forget_meters(brake, i64::MAX).map(drop)
    }
}
