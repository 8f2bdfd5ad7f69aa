//! Counts commanded meters in the registry, for the policy's brakes. Claims share one commit.

use std::sync::Weak;
use std::thread;
use std::time::{Duration, Instant};

use amphikey_engine::{BrakeTask, Input, MAX_CLAIMS};
use amphikey_model::brake::{Claim, Verdict};
use amphikey_service::brake_ledger::Counter;
use amphikey_service::node::Node;

use super::Context;
use super::registry::RegistryFollower;
use crate::inbox::Inbox;
use crate::runner::{Job, Round, Runner};

/// After a commit, the registry is left to other writers for as long as that took, up to this.
const MAX_PAUSE: Duration = Duration::from_millis(20);
/// How many verdicts the engine is given at a time, so that other traffic gets its turn.
const BATCH: usize = 64;

pub struct BrakeCounter {
    node: Node,
    inbox: Inbox,
    follower: Runner<RegistryFollower>,
    counter: Counter,
}

impl Runner<BrakeCounter> {
    pub fn assign(&self, task: BrakeTask) {
        self.post(|claims| {
            let claims = claims.get_or_insert_default();
            // So that the claims which have timed out do not pile up behind a stall.
            if claims.len() >= 2 * MAX_CLAIMS {
                claims.retain(|claim| claim.strong_count() > 0);
            }
            if let BrakeTask::Count(claim) = task {
                claims.push(claim);
            }
        });
    }
}

impl Job for BrakeCounter {
    /// `None` until the engine asks, so that a hub with no brake opens no registry for this.
    type Tasks = Option<Vec<Weak<Claim>>>;
    const THREAD: &str = "brakes";
    const DOES: &str = "counts commands for the brakes";

    fn round(&mut self, claims: Self::Tasks) -> Round {
        let Some(claims) = claims else {
            return Round::Done(Duration::MAX);
        };
        let start = Instant::now();
        let verdicts = self.counter.count(&mut self.node, &claims);
        let pause = start.elapsed().min(MAX_PAUSE);
        let verdicts = verdicts.unwrap_or_else(|error| {
            let failed = Verdict::Failed(format!("{error:#}"));
            let claims = claims.iter().filter_map(Weak::upgrade);
            claims.map(|claim| (claim.id, failed.clone())).collect()
        });
        if verdicts
            .iter()
            .any(|it| matches!(it.1, Verdict::Stopped(_)))
        {
            self.follower.post(|()| ());
        }
        for batch in verdicts.chunks(BATCH) {
            self.inbox.blocking_send(Input::Verdicts(batch.to_vec()));
        }
        thread::sleep(pause);
        Round::Done(Duration::MAX)
    }
}

impl BrakeCounter {
    pub fn new(cx: &Context, follower: Runner<RegistryFollower>) -> Self {
        Self {
            node: cx.node(),
            inbox: cx.inbox.clone(),
            follower,
            counter: Counter::default(),
        }
    }
}
