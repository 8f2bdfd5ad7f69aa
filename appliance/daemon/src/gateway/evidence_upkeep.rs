//! The thread that looks after stored evidence: it closes, copies, indexes and deletes sessions. No
//! message ever waits for it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use amphikey_engine::{Alarm, Input};
use amphikey_model::evidence::Usage;
use amphikey_service::{Actor, Node, Upkeep};
use amphikey_store::evidence::OpenSessions;
use tokio::sync::oneshot;

use super::Handle;

/// A round lists the whole folder, so a large one is listed less often, within these bounds.
const PAUSE: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(10)];
/// How often the room is shared out although no file has changed, since devices come and go.
const USAGE_INTERVAL: Duration = Duration::from_secs(60);
/// The first round may have to index a large folder.
const LONGEST_ROUND: Duration = Duration::from_secs(300);
/// How long stopping waits for the last round.
const LAST_ROUND: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct EvidenceUpkeep {
    stop: mpsc::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

struct Rounds {
    gateway: Handle,
    node: Node,
    upkeep: Upkeep,
    reported: Option<(Usage, Instant)>,
    alarms: [(Alarm, Option<String>); 2],
}

impl EvidenceUpkeep {
    pub fn start(gateway: Handle, open: OpenSessions) -> io::Result<Self> {
        let ((stop, stops), (done, stopped)) = (mpsc::channel(), oneshot::channel());
        let config = gateway.config.borrow().clone();
        let job = (gateway.folder.watchdog()).watch("looks after stored evidence", LONGEST_ROUND);
        let mut rounds = Rounds {
            node: Node::acting_for(Actor::node(), gateway.folder.clone(), config),
            gateway,
            upkeep: Upkeep::new(open),
            reported: None,
            alarms: [(Alarm::EvidenceUpkeep, None), (Alarm::Copying, None)],
        };
        let run = move || {
            super::workers::yield_to_forwarding();
            let mut pause = Duration::ZERO;
            while stops.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let _step = job.step();
                let listing_time = rounds.round(false);
                pause = (listing_time * 10).clamp(PAUSE[0], PAUSE[1]);
            }
            rounds.round(true);
            drop((rounds, done));
        };
        thread::Builder::new()
            .name("evidence-upkeep".into())
            .spawn(run)?;
        Ok(Self { stop, stopped })
    }

    /// Sees to the last sessions. What it does not get to is done after the next start.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = tokio::time::timeout(LAST_ROUND, self.stopped).await;
    }
}

impl Rounds {
    /// Returns how long the work on the folder took.
    fn round(&mut self, is_last: bool) -> Duration {
        self.node.config = self.gateway.config.borrow().clone();
        let started = Instant::now();
        let tended = self.node.tend_evidence(&mut self.upkeep, is_last);
        let took = started.elapsed();
        self.report_usage(self.node.evidence_usage(&self.upkeep));
        let published = self.node.publish_evidence(&mut self.upkeep);

        let (local, shared) = match self.node.config.role.database() {
            Some(_) => (tended, published),
            None => (tended.and(published), Ok(())),
        };
        let messages = [
            (local.err())
                .map(|error| format!("stored evidence is not being looked after: {error:#}")),
            (shared.err())
                .map(|error| format!("evidence is not being copied to the database: {error:#}")),
        ];
        for ((alarm, raised), message) in self.alarms.iter_mut().zip(messages) {
            if *raised != message {
                raised.clone_from(&message);
                self.gateway
                    .inbox
                    .blocking_send(Input::Alarm(alarm.clone(), message));
            }
        }
        took
    }

    fn report_usage(&mut self, usage: Usage) {
        let is_known =
            |(known, at): &(Usage, Instant)| *known == usage && at.elapsed() < USAGE_INTERVAL;
        if !self.reported.as_ref().is_some_and(is_known) {
            self.reported = Some((usage.clone(), Instant::now()));
            self.gateway
                .inbox
                .blocking_send(Input::EvidenceUsage(Box::new(usage)));
        }
    }
}
