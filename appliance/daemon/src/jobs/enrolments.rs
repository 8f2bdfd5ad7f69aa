//! Writes what a hub's devices have proved: enrolments, and the steps of key rotations. It is apart
//! from the registry's follower, so that waiting to write never delays a revocation.

use std::collections::VecDeque;
use std::time::Duration;

use amphikey::{Epoch, PublicKey};
use amphikey_c1222::{Envelope, KeyMessage};
use amphikey_engine::{EnrolmentReply, Input, RegistryTask};
use amphikey_model::enrolment::Notice;
use amphikey_model::refusal::Refusal;
use amphikey_service::backup::recovery;
use amphikey_service::devices::{enrolment, rotation};
use amphikey_service::node::{Actor, Node};

use super::Context;
use super::registry::RegistryFollower;
use crate::inbox::Inbox;
use crate::runner::{Job, Round, Runner};

/// A task past this many is dropped. The hub asks its device again, and an enrolment can be repeated.
const MAX_QUEUED: usize = 16 * 1024;
/// The most observations that share one write.
const BATCH: usize = 256;

pub struct EnrolmentWriter {
    node: Node,
    inbox: Inbox,
    follower: Runner<RegistryFollower>,
    queue: VecDeque<RegistryTask>,
}

impl Runner<EnrolmentWriter> {
    pub fn assign(&self, task: RegistryTask) {
        self.post(|tasks| tasks.extend((tasks.len() < MAX_QUEUED).then_some(task)));
    }
}

impl Job for EnrolmentWriter {
    type Tasks = Vec<RegistryTask>;
    const THREAD: &str = "enrolments";
    const DOES: &str = "stores enrolments and rotations";

    fn round(&mut self, tasks: Self::Tasks) -> Round {
        self.queue.extend(tasks);
        self.queue.truncate(MAX_QUEUED);
        if self.queue.is_empty() {
            return Round::Done(Duration::MAX);
        }
        let mut observations = Vec::new();
        for task in Vec::from_iter(self.queue.drain(..BATCH.min(self.queue.len()))) {
            match task {
                RegistryTask::Observed(observation) => observations.push(observation),
                RegistryTask::Successor {
                    device,
                    key,
                    claim,
                    origin,
                } => {
                    let node = self.node_for(origin);
                    if let Err(error) = rotation::accept_successor(node, &device, key, &claim) {
                        tracing::warn!("the new key of {device:?} is not accepted: {error:#}");
                    }
                }
                RegistryTask::Notice { notice, origin } => self.file_notice(&notice, origin),
                RegistryTask::Enrolment { token, key, origin } => self.enrol(token, key, origin),
            }
        }
        if !observations.is_empty()
            && let Err(error) = rotation::record_observations(&mut self.node, &observations)
        {
            tracing::warn!("old keys stay in force for now: {error:#}");
        }
        self.follower.post(|()| ());
        Round::Unfinished
    }
}

impl EnrolmentWriter {
    pub fn new(cx: &Context, follower: Runner<RegistryFollower>) -> Self {
        Self {
            node: cx.node(),
            inbox: cx.inbox.clone(),
            follower,
            queue: VecDeque::new(),
        }
    }

    /// The audit log names `origin` as where the change came from.
    fn node_for(&mut self, origin: String) -> &mut Node {
        self.node.act_for(Actor {
            origin,
            ..Actor::node()
        });
        &mut self.node
    }

    fn file_notice(&mut self, notice: &Notice, origin: String) {
        match recovery::file_notice(self.node_for(origin), notice) {
            Ok(Some(device)) => tracing::warn!(
                "device {device:?} has a newer key than this hub's restored registry; see `amphikey recovery review`"
            ),
            Ok(None) => {}
            Err(error) => {
                tracing::warn!("cannot store a device's notice of its new key: {error:#}")
            }
        }
    }

    fn enrol(&mut self, token: Epoch, key: PublicKey, origin: String) {
        let fingerprint = key.fingerprint();
        self.node.act_for(Actor::anonymous(origin.clone()));
        let outcome = enrolment::redeem(&mut self.node, token, key);
        let message = match &outcome {
            Ok(admission) => {
                tracing::info!(
                    "device {:?} has enrolled the key {fingerprint} from {origin}",
                    admission.device
                );
                // Once it has its answer, the device dials in under that key.
                let _ = self.follower.catch_up().blocking_recv();
                KeyMessage::Enrolled {
                    is_trusted: admission.is_trusted,
                    device: admission.device.as_str(),
                }
            }
            Err(error) => {
                tracing::warn!("declined an enrolment from {origin}: {error:#}");
                let cause = Refusal::within(error).map(|refusal| refusal.message.as_str());
                KeyMessage::Declined {
                    cause: cause.unwrap_or("it cannot store the key now, and its log says why"),
                }
            }
        };
        let reply = EnrolmentReply {
            token,
            key: fingerprint,
            payload: Envelope::Keys(message).to_bytes(),
        };
        self.inbox.blocking_send(Input::Enrolment(reply));
    }
}
