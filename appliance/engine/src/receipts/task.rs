//! What the receipts ask of the evidence writer, and what it reports.

use amphikey::evidence::{ChainedDraft, ChainedReceipt, Claim, Draft, Entry, Receipt};
use amphikey::{Fingerprint, PublicKey, SessionId};
use amphikey_model::evidence::AnyReceipt;
use rand::CryptoRng;

/// Work for the [`EvidenceWriter`](crate::EvidenceWriter). A driver only passes it on.
#[derive(Debug)]
pub struct EvidenceTask(pub(crate) Task);

/// A result from the [`EvidenceWriter`](crate::EvidenceWriter). A driver only passes it on.
#[derive(Debug)]
pub struct EvidenceReport(pub(crate) Report);

#[derive(Debug)]
pub enum Report {
    Filed(Box<Filed>),
    /// Why nothing can be stored, or `None` once the store works again.
    Broken(Option<String>),
}

/// The writer takes these in order.
#[derive(Debug)]
pub enum Task {
    /// Does the work, and appends the records and its receipt to the session's file.
    File {
        job: Job,
        records: Vec<u8>,
        work: Box<Work>,
        /// Otherwise the report comes first, and the fsync within a second.
        flush_first: bool,
    },
    Close(SessionId),
}

#[derive(Debug)]
pub enum Work {
    Sign(Draft),
    SignChained(ChainedDraft),
    Verify(Receipt, PublicKey),
    VerifyChained(ChainedReceipt, Claim, PublicKey),
}

/// What the writer hands back unchanged.
#[derive(Debug)]
pub struct Job {
    pub peer: Fingerprint,
    pub session: SessionId,
    pub records_len: usize,
    /// What the peer's receipt covers. `None` for one of ours.
    pub covers: Option<Vec<Entry>>,
}

#[derive(Debug)]
pub struct Filed {
    pub job: Job,
    pub receipt: Result<AnyReceipt, amphikey::Error>,
    /// The session is written up to this receipt, with an fsync if that was asked for.
    pub is_stored: bool,
}

impl Work {
    pub fn run(self, rng: &mut dyn CryptoRng) -> Result<AnyReceipt, amphikey::Error> {
        match self {
            Self::Sign(draft) => draft.sign(rng).map(AnyReceipt::Plain),
            Self::SignChained(draft) => draft.sign(rng).map(AnyReceipt::Chained),
            Self::Verify(receipt, key) => receipt.verify(&key).map(|()| AnyReceipt::Plain(receipt)),
            Self::VerifyChained(receipt, claim, key) => {
                claim.verify(&key).map(|()| AnyReceipt::Chained(receipt))
            }
        }
    }
}
