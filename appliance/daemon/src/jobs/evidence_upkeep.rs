//! Closes, copies, indexes and deletes stored evidence. No message ever waits for this.

use std::time::{Duration, Instant};

use amphikey_engine::{Alarm, Input};
use amphikey_model::evidence::Usage;
use amphikey_service::evidence::{self, Upkeep};
use amphikey_service::node::Node;
use amphikey_store::evidence::OpenSessions;

use super::{Context, ReportedAlarm};
use crate::runner::{Job, Round};

/// A round lists the whole folder, so a large one is listed less often, within these bounds.
const MIN_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(10);
/// How often disk usage is reported although no file has changed, since devices come and go.
const USAGE_INTERVAL: Duration = Duration::from_secs(60);

pub struct EvidenceUpkeep {
    cx: Context,
    node: Node,
    upkeep: Upkeep,
    reported: Option<(Usage, Instant)>,
    upkeep_alarm: ReportedAlarm,
    copy_alarm: ReportedAlarm,
}

impl Job for EvidenceUpkeep {
    type Tasks = ();
    const THREAD: &str = "evidence-upkeep";
    const DOES: &str = "looks after stored evidence";
    /// The first round may have to index a large folder.
    const TIMEOUT: Duration = Duration::from_secs(300);
    const IS_LOW_PRIORITY: bool = true;

    fn round(&mut self, (): ()) -> Round {
        Round::Done((self.maintain(false) * 10).clamp(MIN_PAUSE, MAX_PAUSE))
    }

    /// What this does not get to is done after the next start.
    fn finish(mut self, (): ()) {
        self.maintain(true);
    }
}

impl EvidenceUpkeep {
    pub fn new(cx: &Context, open: OpenSessions) -> Self {
        Self {
            cx: cx.clone(),
            node: cx.node(),
            upkeep: Upkeep::new(open),
            reported: None,
            upkeep_alarm: ReportedAlarm::default(),
            copy_alarm: ReportedAlarm::default(),
        }
    }

    /// Returns how long the work on the folder took.
    fn maintain(&mut self, is_last: bool) -> Duration {
        self.node.config = self.cx.config.borrow().clone();
        let started = Instant::now();
        let maintained = evidence::maintain(&mut self.node, &mut self.upkeep, is_last);
        let took = started.elapsed();
        self.report_usage(evidence::usage(&self.node, &self.upkeep));
        let published = evidence::publish(&mut self.node, &mut self.upkeep);

        let (local, shared) = match self.node.config.role.database() {
            Some(_) => (maintained, published),
            None => (maintained.and(published), Ok(())),
        };
        let local = (local.err())
            .map(|error| format!("stored evidence is not being looked after: {error:#}"));
        let shared = (shared.err())
            .map(|error| format!("evidence is not being copied to the database: {error:#}"));
        (self.upkeep_alarm).set(&self.cx.inbox, Alarm::EvidenceUpkeep, local);
        self.copy_alarm.set(&self.cx.inbox, Alarm::Copying, shared);
        took
    }

    fn report_usage(&mut self, usage: Usage) {
        let is_known =
            |(known, at): &(Usage, Instant)| *known == usage && at.elapsed() < USAGE_INTERVAL;
        if !self.reported.as_ref().is_some_and(is_known) {
            self.reported = Some((usage.clone(), Instant::now()));
            (self.cx.inbox).blocking_send(Input::EvidenceUsage(Box::new(usage)));
        }
    }
}
