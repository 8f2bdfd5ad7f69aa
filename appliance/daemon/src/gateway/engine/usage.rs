//! The engine's part in data usage: handing over its counts, and holding the alarms.

use std::collections::BTreeMap;
use std::time::Instant;

use amphikey_c1222::Traffic;
use amphikey_model::name::Name;
use amphikey_service::RankedUsage;

use super::Engine;
use crate::gateway::wan::End;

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

    /// Raises an alarm for each of these devices, and ends that of any other.
    pub fn set_budget_alarms(&mut self, now: Instant, over: Vec<RankedUsage>) {
        // A message that changed with the count would be logged again each time.
        let messages = over.into_iter().map(|it| {
            let message = format!(
                "{:?} has used more than its budget of {} MB in {}",
                it.device, it.budget_megabytes, it.usage.month
            );
            (it.device, message)
        });
        self.alarms
            .set_over_budget(now, BTreeMap::from_iter(messages));
    }
}
