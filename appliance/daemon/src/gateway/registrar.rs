//! The thread on which a hub writes what its devices have proved: enrolments, and the steps of
//! rotations. It is not the follower, so that waiting to write never delays a revocation.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{io, thread};

use amphikey::{Epoch, PublicKey};
use amphikey_c1222::{Envelope, KeyMessage};
use amphikey_engine::{EnrolmentReply, Input, RegistryTask};
use amphikey_model::enrolment::Notice;
use amphikey_model::refusal::Refusal;
use amphikey_service::{Actor, Node, watchdog};

use super::follower::Follower;
use super::inbox::Inbox;

/// A filing past this is dropped. The hub asks its device again, and an enrolment can be repeated.
const QUEUE: usize = 16 * 1024;
/// The most observations that share one write.
const BATCH: usize = 512;

/// The thread ends when this is dropped.
#[derive(Debug)]
pub struct Registrar(SyncSender<Box<RegistryTask>>);

struct Desk {
    node: Node,
    follower: Follower,
    inbox: Inbox,
}

impl Registrar {
    pub fn start(node: &Node, follower: Follower, inbox: Inbox) -> io::Result<Self> {
        let node = Node::acting_for(Actor::node(), node.folder.clone(), node.config.clone());
        let (filings, queue) = mpsc::sync_channel(QUEUE);
        let desk = Desk {
            node,
            follower,
            inbox,
        };
        thread::Builder::new()
            .name("registrar".into())
            .spawn(move || desk.run(&queue))?;
        Ok(Self(filings))
    }

    pub fn file(&self, filing: Box<RegistryTask>) {
        let _ = self.0.try_send(filing);
    }
}

impl Desk {
    fn run(mut self, queue: &Receiver<Box<RegistryTask>>) {
        let watchdog = self.node.folder.watchdog();
        let job = watchdog.watch("stores enrolments and rotations", watchdog::PATIENT);
        while let Ok(first) = queue.recv() {
            let mut observations = Vec::new();
            for filing in [first].into_iter().chain(queue.try_iter()).take(BATCH) {
                let _step = job.step();
                match *filing {
                    RegistryTask::Observed(observation) => observations.push(observation),
                    RegistryTask::Successor {
                        device,
                        key,
                        claim,
                        origin,
                    } => {
                        self.node.act_for(Actor {
                            origin,
                            ..Actor::node()
                        });
                        if let Err(error) = self.node.accept_successor(&device, key, &claim) {
                            tracing::warn!("the new key of {device:?} is not accepted: {error:#}");
                        }
                    }
                    RegistryTask::Notice { notice, origin } => self.file_notice(&notice, origin),
                    RegistryTask::Enrolment { token, key, origin } => {
                        self.enrol(token, key, origin)
                    }
                }
            }
            let _step = job.step();
            if !observations.is_empty()
                && let Err(error) = self.node.record_observations(&observations)
            {
                tracing::warn!("old keys stay in force for now: {error:#}");
            }
            drop(self.follower.catch_up());
        }
    }

    fn file_notice(&mut self, notice: &Notice, origin: String) {
        self.node.act_for(Actor {
            origin,
            ..Actor::node()
        });
        match self.node.file_notice(notice) {
            Ok(Some(device)) => tracing::warn!(
                "device {device:?} has rotated its key in what this hub has lost; see `amphikey recovery review`"
            ),
            Ok(None) => {}
            Err(error) => tracing::warn!("a gateway's word of its new key is not filed: {error:#}"),
        }
    }

    fn enrol(&mut self, token: Epoch, key: PublicKey, origin: String) {
        let fingerprint = key.fingerprint();
        self.node.act_for(Actor::enrolling(origin.clone()));
        let outcome = self.node.redeem_token(token, key);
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
