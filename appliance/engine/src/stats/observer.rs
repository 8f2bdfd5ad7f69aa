//! What a hub has found in observe mode, until the daemon takes it.

use amphikey_model::cost::Costs;
use amphikey_model::observation::{Observations, Observed};
use amphikey_model::policy::Policy;
use jiff::Timestamp;

#[derive(Debug, Default)]
pub struct Observer {
    found: Observations,
    /// Under `revision` of the policy.
    costs: Costs,
    revision: i64,
}

impl Observer {
    pub fn findings(&mut self, policy: &Policy) -> &mut Observed {
        self.found.entry(policy.revision).or_default()
    }

    pub fn costs(&mut self, now: Timestamp, policy: &Policy) -> &mut Costs {
        if self.revision != policy.revision {
            self.settle_costs(now);
            (self.costs, self.revision) = (Costs::default(), policy.revision);
        }
        &mut self.costs
    }

    pub fn take(&mut self, now: Timestamp, policy: &Policy) -> Observations {
        self.settle_costs(now);
        if !policy.is_observing() {
            self.costs = Costs::default();
        }
        std::mem::take(&mut self.found)
    }

    fn settle_costs(&mut self, now: Timestamp) {
        for (device, counted) in self.costs.take() {
            if let Some(device) = device {
                let found = self.found.entry(self.revision).or_default();
                found.add_link(device, now, counted);
            }
        }
    }
}
