//! What a policy's brakes would make of recorded traffic.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use amphikey_model::brake::{Reach, SLACK};
use amphikey_model::name::Name;
use amphikey_model::policy::Policy;
use c1222::ApTitle;
use serde::Serialize;
use utoipa::ToSchema;

/// One brake, if nobody lifts it and no job is planned.
#[derive(Debug, Serialize, ToSchema)]
pub struct RehearsedBrake {
    pub name: Name,
    pub max_meters: u32,
    /// The most different meters that would be in its count.
    pub peak: u32,
    /// Where in the capture it would come on.
    pub trip: Option<String>,
    /// The commands that it would refuse from there on.
    pub refused: u64,
}

pub(super) struct Brakes(Vec<Count>);

struct Count {
    result: RehearsedBrake,
    period: Duration,
    /// Each meter's latest command.
    by_meter: BTreeMap<ApTitle, Duration>,
    by_time: BTreeSet<(Duration, ApTitle)>,
}

impl Brakes {
    pub fn of(policy: &Policy) -> Self {
        Self(Vec::from_iter(policy.brakes().map(|brake| Count {
            result: RehearsedBrake {
                name: brake.name.clone(),
                max_meters: brake.max_meters,
                peak: 0,
                trip: None,
                refused: 0,
            },
            period: Duration::from_mins(brake.minutes.into()) + SLACK,
            by_meter: BTreeMap::new(),
            by_time: BTreeSet::new(),
        })))
    }

    /// As on a hub, a command counts in all of its brakes or in none.
    pub fn count(
        &mut self,
        reaches: &BTreeMap<Name, Reach>,
        at: Duration,
        place: &dyn fmt::Display,
    ) {
        let concerned = self
            .0
            .iter_mut()
            .filter_map(|it| Some((reaches.get(&it.result.name)?, it)));
        let mut concerned = Vec::from_iter(concerned);
        concerned.sort_by_key(|(_, count)| count.result.trip.is_none());
        for (reach, count) in &mut concerned {
            if count.result.trip.is_some() || !count.has_room_for(reach, at) {
                count.result.trip.get_or_insert_with(|| place.to_string());
                count.result.refused += 1;
                return;
            }
        }
        for (reach, count) in concerned {
            for meter in &reach.meters {
                if let Some(earlier) = count.by_meter.insert(meter.clone(), at) {
                    count.by_time.remove(&(earlier, meter.clone()));
                }
                count.by_time.insert((at, meter.clone()));
            }
            count.result.peak = count.result.peak.max(count.by_meter.len() as u32);
        }
    }

    pub fn finish(self) -> Vec<RehearsedBrake> {
        self.0.into_iter().map(|it| it.result).collect()
    }
}

impl Count {
    fn has_room_for(&mut self, reach: &Reach, now: Duration) -> bool {
        while (self.by_time.first()).is_some_and(|(at, _)| now.saturating_sub(*at) > self.period)
            && let Some((_, meter)) = self.by_time.pop_first()
        {
            self.by_meter.remove(&meter);
        }
        let new = reach
            .meters
            .iter()
            .filter(|it| !self.by_meter.contains_key(it));
        !reach.is_unbounded && self.by_meter.len() + new.count() <= self.result.max_meters as usize
    }
}

impl fmt::Display for RehearsedBrake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            max_meters,
            peak,
            refused,
            ..
        } = self;
        match &self.trip {
            Some(place) => write!(
                f,
                "The brake {name:?} would come ON at {place}, and refuse {refused} command(s) from there on, whatever their rules say."
            ),
            None => write!(
                f,
                "The brake {name:?} would stay off, with at most {peak} of its {max_meters} meter(s) counted."
            ),
        }
    }
}
