//! Public-key work, handed out so that it can run away from the thread that forwards traffic.

use amphikey::{
    AwaitingHello, AwaitingReply, Credentials, Error, Open, Refused, Session, SpareKeys,
};
use rand_core::CryptoRng;

/// One handshake step. [`run`](Self::run) it on any thread, and pass the result to the
/// `handle_finished` of the end that it came from. Every job must come back.
#[derive(Debug)]
#[must_use = "a handshake waits for this job"]
pub struct Job {
    pub(crate) owner: Owner,
    pub(crate) work: Box<Work>,
}

/// The result of a [`Job`].
#[derive(Debug)]
#[must_use = "a handshake waits for this result"]
pub struct Finished {
    pub(crate) owner: Owner,
    pub(crate) outcome: Box<Outcome>,
}

/// Finds the handshake again, which may have been given up meanwhile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Owner {
    pub(crate) serial: u64,
    pub(crate) tagged: bool,
}

#[derive(Debug)]
pub(crate) enum Work {
    MakeHello(Open, Credentials),
    CheckHello(AwaitingHello, Vec<u8>),
    CheckReply(AwaitingReply, Vec<u8>),
}

#[derive(Debug)]
pub(crate) enum Outcome {
    HelloMade(Result<AwaitingReply, Error>),
    HelloChecked(Result<(Session, Vec<u8>), Refused<AwaitingHello>>),
    ReplyChecked(Result<Session, Refused<AwaitingReply>>),
}

impl Job {
    pub(crate) fn new(owner: Owner, work: Work) -> Self {
        Self {
            owner,
            work: Box::new(work),
        }
    }

    /// Does the work: up to a few milliseconds of signing, verifying and key encapsulation.
    pub fn run<R: CryptoRng + ?Sized>(self, rng: &mut R) -> Finished {
        self.run_with_spare_keys(&mut SpareKeys::new(0), rng)
    }

    /// As [`run`](Self::run), but a Hello takes its ephemeral keys out of `spare`.
    pub fn run_with_spare_keys<R: CryptoRng + ?Sized>(
        self,
        spare: &mut SpareKeys,
        rng: &mut R,
    ) -> Finished {
        let outcome = match *self.work {
            Work::MakeHello(open, keys) => {
                Outcome::HelloMade(AwaitingReply::with_spare_keys(&open, keys, spare, rng))
            }
            Work::CheckHello(state, hello) => {
                Outcome::HelloChecked(state.receive_hello(&hello, rng))
            }
            Work::CheckReply(state, reply) => Outcome::ReplyChecked(state.receive_reply(&reply)),
        };
        Finished {
            owner: self.owner,
            outcome: Box::new(outcome),
        }
    }
}
