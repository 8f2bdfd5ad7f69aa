//! The thread that copies a hub's evidence to the shared database. No message ever waits for it:
//! it only reads the files that the clerk has written.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use tokio::sync::oneshot;

use super::Handle;
use super::alarms::Alarm;
use super::engine::Input;
use crate::service::{Actor, Copied, Node};

const POLL: Duration = Duration::from_secs(1);
/// A round lists the whole folder, so a large one is listed less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How often the database is asked about every file, since it may have been restored.
const REVIEW: Duration = Duration::from_secs(600);
/// How long stopping waits for the database.
const LAST_WRITE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Copyist {
    stop: mpsc::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

struct Rounds {
    gateway: Handle,
    copied: Copied,
    review_at: Instant,
    is_expiring: bool,
    alarm: Option<String>,
}

impl Copyist {
    /// `None` on a node that has no shared database.
    pub fn start(gateway: Handle) -> io::Result<Option<Self>> {
        if gateway.config.borrow().role.database().is_none() {
            return Ok(None);
        }
        let ((stop, stops), (done, stopped)) = (mpsc::channel(), oneshot::channel());
        let mut rounds = Rounds {
            gateway,
            copied: Copied::default(),
            review_at: Instant::now(),
            is_expiring: false,
            alarm: None,
        };
        let run = move || {
            let mut pause = POLL;
            while stops.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let started = Instant::now();
                let outcome = rounds.round();
                pause = match outcome {
                    Ok(()) => (started.elapsed() * 10).clamp(POLL, LONGEST_PAUSE),
                    Err(_) => POLL,
                };
                rounds.report(outcome);
            }
            let _ = rounds.round();
            let _ = done.send(());
        };
        thread::Builder::new().name("copyist".into()).spawn(run)?;
        Ok(Some(Self { stop, stopped }))
    }

    /// Copies the last receipts. What it does not get to is copied after the next start.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = tokio::time::timeout(LAST_WRITE, self.stopped).await;
    }
}

impl Rounds {
    fn round(&mut self) -> Result<()> {
        if Instant::now() >= self.review_at {
            (self.copied, self.is_expiring) = (Copied::default(), true);
            self.review_at = Instant::now() + REVIEW;
        }
        let config = self.gateway.config.borrow().clone();
        let mut node = Node::acting_for(Actor::node(), self.gateway.folder.clone(), config);
        node.copy_evidence(&mut self.copied)?;
        let until = Instant::now() + POLL;
        while self.is_expiring && Instant::now() < until {
            self.is_expiring = node.expire_evidence_copies()?;
        }
        Ok(())
    }

    fn report(&mut self, outcome: Result<()>) {
        if outcome.is_err() {
            self.review_at = Instant::now();
        }
        let alarm = outcome
            .err()
            .map(|error| format!("evidence is not being copied to the database: {error:#}"));
        if alarm != self.alarm {
            self.alarm.clone_from(&alarm);
            let _ = self
                .gateway
                .inputs
                .blocking_send(Input::Alarm(Alarm::Copying, alarm));
        }
    }
}
