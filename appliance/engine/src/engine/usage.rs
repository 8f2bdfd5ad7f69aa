//! What the engine counts for its driver to store: traffic, sightings and refusals.

use std::collections::BTreeMap;
use std::time::Instant;

use amphikey_c1222::Traffic;
use amphikey_model::name::Name;
use amphikey_model::sightings::Sightings;

use super::Engine;
use crate::input::OverBudget;
use crate::stats::RefusalSummary;
use crate::time::Now;
use crate::wan::End;

impl Engine {
    /// What each device's links have carried since the last call. A field gateway counts nothing.
    pub fn take_traffic(&mut self) -> Vec<(Name, Traffic)> {
        let End::Hub(hub) = &mut self.end else {
            return Vec::new();
        };
        let counted = hub.server.take_traffic().into_iter();
        counted
            .filter_map(|(peer, traffic)| Some((self.owner_of(&peer)?.clone(), traffic)))
            .collect()
    }

    /// The meters that a hub has heard, or been asked for in vain, since the last call.
    pub fn take_sightings(&mut self) -> Sightings {
        self.relay.take_sightings()
    }

    /// The entries that are due for the audit log or, if `is_last`, all that are left.
    pub fn take_refusals(&mut self, now: Now, is_last: bool) -> Vec<RefusalSummary> {
        match is_last {
            true => self.stats.digest.take_rest(),
            false => self.stats.digest.take_due(now.instant),
        }
    }

    /// Raises an alarm for each of these devices, and ends that of any other.
    pub(super) fn set_budget_alarms(&mut self, now: Instant, over: Vec<OverBudget>) {
        // A message that changed with the count would be logged again each time.
        let messages = over.into_iter().map(|it| {
            let message = format!(
                "{:?} has used more than its budget of {} MB in {}",
                it.device, it.budget_megabytes, it.month
            );
            (it.device, message)
        });
        self.alarms
            .set_over_budget(now, BTreeMap::from_iter(messages));
    }
}
