//! The calls to a gateway that make up one order of a rollout's planner.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use amphikey_model::management::package::{InstallPackage, OfferPackage, Offered, PackagePiece};
use amphikey_model::management::release::Manifest;
use amphikey_model::management::trial::{AskTrial, PushConfig, TrialState};
use amphikey_model::management::{Call, CallError};
use amphikey_model::name::Name;
use amphikey_model::rollout::{Change, Order, Outcome, Task};
use amphikey_service::node::Node;
use amphikey_service::packages;
use tokio::sync::{oneshot, watch};
use tokio::task::AbortHandle;

use super::LEASE_USE;
use crate::streams::Streams;

/// Makes the calls of one rollout.
#[derive(Clone)]
pub struct Caller {
    pub streams: Streams,
    pub reader: Arc<Mutex<Node>>,
    pub change: Change,
    pub trial_seconds: u32,
    /// When this hub last renewed its lease, if it needs one.
    pub renewed: watch::Receiver<Option<Instant>>,
    /// Tells the job that there is an outcome.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

/// An order that is being carried out. Dropping it prevents any further call.
pub struct Calling {
    task: AbortHandle,
    outcome: oneshot::Receiver<Outcome>,
    progress: Arc<AtomicU64>,
}

impl Calling {
    pub fn outcome(&mut self) -> Option<Outcome> {
        self.outcome.try_recv().ok()
    }

    /// How many bytes of the package the gateway has.
    pub fn progress(&self) -> u64 {
        self.progress.load(Ordering::Relaxed)
    }
}

impl Drop for Calling {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Caller {
    pub fn start(&self, order: Order) -> Calling {
        let ((done, outcome), progress) = (oneshot::channel(), Arc::default());
        let (caller, counter) = (self.clone(), Arc::clone(&progress));
        let task = self.streams.threads().spawn(async move {
            let outcome = caller.carry_out(order, &counter).await;
            let _ = done.send(outcome.unwrap_or_else(Outcome::Error));
            (caller.wake)();
        });
        Calling {
            task: task.abort_handle(),
            outcome,
            progress,
        }
    }

    async fn carry_out(&self, order: Order, progress: &AtomicU64) -> Result<Outcome, CallError> {
        let (device, trial_seconds) = (&order.device, self.trial_seconds);
        match (order.task, self.change.clone()) {
            (Task::Download, Change::Release(version)) => {
                return self.download(device, version, progress).await;
            }
            (Task::Ask(id), _) => {
                // A refused question says nothing of the change.
                let answer = self.call(device, &AskTrial { id }, &[]).await;
                return (answer.map(Outcome::Trial))
                    .map_err(|it| CallError::Unreachable(it.to_string()));
            }
            (Task::Begin(id, Some(sha256)), _) => {
                let call = InstallPackage {
                    id,
                    sha256,
                    trial_seconds,
                };
                self.call(device, &call, &[]).await?;
            }
            (Task::Begin(id, None), Change::Config(patch)) => {
                // A link that has just died still looks up. A lost push would count as a failure,
                // so a harmless call opens the connection.
                let asked = self.call(device, &AskTrial { id }, &[]).await;
                if let Err(CallError::Unreachable(cause)) = asked {
                    return Ok(Outcome::NotBegun(cause));
                }
                let call = PushConfig {
                    id,
                    patch,
                    trial_seconds,
                };
                self.call(device, &call, &[]).await?;
            }
            (task, _) => {
                return Err(CallError::Refused(format!(
                    "{task:?} does not fit this rollout"
                )));
            }
        }
        Ok(Outcome::Trial(TrialState::Running))
    }

    /// Only the gateway knows its architecture, so each package is offered until it takes one.
    async fn download(
        &self,
        device: &Name,
        version: String,
        progress: &AtomicU64,
    ) -> Result<Outcome, CallError> {
        let mut causes = Vec::new();
        for signature in self
            .read(move |node| packages::signatures(node, &version))
            .await?
        {
            let offer = OfferPackage {
                signature: signature.to_string(),
            };
            match self.call(device, &offer, &[]).await {
                Ok(Offered::Installed) => return Ok(Outcome::Installed),
                Ok(Offered::Has(len)) => {
                    return self
                        .send(device, signature.unverified(), len, progress)
                        .await;
                }
                Err(CallError::Refused(cause)) if causes.contains(&cause) => {}
                Err(CallError::Refused(cause)) => causes.push(cause),
                Err(error) => return Err(error),
            }
        }
        Err(CallError::Refused(causes.join("; ")))
    }

    async fn send(
        &self,
        device: &Name,
        package: &Manifest,
        mut offset: u64,
        progress: &AtomicU64,
    ) -> Result<Outcome, CallError> {
        tracing::info!(
            "sending release {} to {device:?}, from byte {offset}",
            package.version
        );
        while offset < package.size {
            let sha256 = package.sha256.clone();
            let call = PackagePiece {
                sha256: sha256.clone(),
                offset,
            };
            let piece = self
                .read(move |node| packages::read_piece(node, &sha256, offset))
                .await?;
            let len = self.call(device, &call, &piece).await?;
            // Or a faulty gateway could have its link used for ever.
            if len < offset + piece.len() as u64 {
                return Err(CallError::Unreachable(format!(
                    "{device:?} has not kept a piece of the package"
                )));
            }
            offset = len;
            progress.store(len.min(package.size), Ordering::Relaxed);
        }
        Ok(Outcome::Downloaded(package.sha256.clone()))
    }

    async fn call<C: Call>(
        &self,
        device: &Name,
        call: &C,
        attachment: &[u8],
    ) -> Result<C::Answer, CallError> {
        if self
            .renewed
            .borrow()
            .is_some_and(|at| at.elapsed() >= LEASE_USE)
        {
            return Err(CallError::Unreachable(
                "another hub may have taken over".into(),
            ));
        }
        self.streams.call(device, call, attachment).await
    }

    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Node) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, CallError> {
        let reader = Arc::clone(&self.reader);
        let read = tokio::task::spawn_blocking(move || {
            work(&mut reader.lock().unwrap_or_else(PoisonError::into_inner))
        });
        let read = read.await.unwrap_or_else(|error| Err(error.into()));
        read.map_err(|error| {
            CallError::Unreachable(format!("the hub cannot read the package: {error:#}"))
        })
    }
}
