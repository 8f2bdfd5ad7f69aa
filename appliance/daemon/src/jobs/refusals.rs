//! Writes refusals to the audit log. The engine only counts them, and gives a few summaries when
//! asked, so that a flood wears out no disk.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey_engine::RefusalSummary;
use jiff::Timestamp;

use super::Context;
use crate::inbox::Query;
use crate::runner::{Job, Round};

const POLL: Duration = Duration::from_secs(1);
/// While this many entries wait for the registry, the engine goes on counting.
const MAX_UNWRITTEN: usize = 1000;
/// An entry that is written later than this says when it was due.
const LATE_SECONDS: i64 = 10;

pub struct RefusalAuditWriter {
    cx: Context,
    unwritten: VecDeque<(Timestamp, RefusalSummary)>,
}

impl Job for RefusalAuditWriter {
    type Tasks = ();
    const THREAD: &str = "refusals";
    const DOES: &str = "audits refusals";

    fn round(&mut self, (): ()) -> Round {
        if self.unwritten.len() < MAX_UNWRITTEN {
            self.take_summaries(false);
        }
        match self.write_oldest() {
            true => Round::Unfinished,
            false => Round::Done(POLL),
        }
    }

    /// The engine must still be running.
    fn finish(mut self, (): ()) {
        self.take_summaries(true);
        while self.write_oldest() {}
    }
}

impl RefusalAuditWriter {
    pub fn new(cx: &Context) -> Self {
        Self {
            cx: cx.clone(),
            unwritten: VecDeque::new(),
        }
    }

    fn take_summaries(&mut self, is_last: bool) {
        let due = (self.cx.inbox).blocking_ask(|reply| Query::TakeRefusals { is_last, reply });
        let due = due.into_iter().flatten();
        (self.unwritten).extend(due.map(|summary| (Timestamp::now(), summary)));
    }

    /// Returns whether one was written. One that the registry cannot take now keeps its time.
    fn write_oldest(&mut self) -> bool {
        let Some((at, summary)) = self.unwritten.front() else {
            return false;
        };
        let detail = match Timestamp::now().as_second() - at.as_second() {
            ..LATE_SECONDS => summary.detail.clone(),
            _ => format!("at {at:.0}: {}", summary.detail),
        };
        let (origin, subject) = (&summary.origin, &summary.subject);
        let written = (self.cx.node()).try_record_refusal(origin, summary.action, subject, &detail);
        match written {
            Ok(()) => self.unwritten.pop_front().is_some(),
            Err(error) => {
                tracing::debug!("refusals will reach the audit log later: {error:#}");
                false
            }
        }
    }
}
