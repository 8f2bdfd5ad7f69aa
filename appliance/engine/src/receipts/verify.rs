//! Passes a peer's receipts to the writer to be verified, and takes all receipts back from it.

use std::time::Instant;

use amphikey::evidence::{ChainedReceipt, Entry, Receipt};
use amphikey::{Fingerprint, SessionId};
use amphikey_c1222::Envelope;
use amphikey_model::evidence::AnyReceipt;
use anyhow::{Context, Result, ensure};

use super::{Action, Filed, Job, NO_SESSION, Receipts, Work, file};

/// The most receipts of one session that may be with the writer.
const MAX_TASKS: usize = 256;

/// A verified receipt from a peer.
#[derive(Debug)]
pub struct Proof {
    pub peer: Fingerprint,
    pub session: SessionId,
    pub entries: Vec<Entry>,
    /// If false, what it covers must not be delivered.
    pub is_stored: bool,
}

impl Receipts {
    /// A bad receipt leaves a permanent gap in the evidence, so it ends the link.
    pub fn handle_receipt(&mut self, peer: &Fingerprint, bytes: &[u8], is_chained: bool) {
        let receipt = match is_chained {
            true => ChainedReceipt::from_bytes(bytes).map(AnyReceipt::Chained),
            false => Receipt::from_bytes(bytes).map(AnyReceipt::Plain),
        };
        let checked = receipt.map_err(Into::into);
        if let Err(error) = checked.and_then(|receipt| self.check_receipt(peer, receipt)) {
            self.end(*peer, Some(format!("sent a bad receipt ({error})")));
        }
    }

    fn check_receipt(&mut self, peer: &Fingerprint, receipt: AnyReceipt) -> Result<()> {
        if (self.find(peer, receipt.session())).is_some_and(|open| open.is_empty()) {
            self.enforce_quota(peer);
        }
        let open = self.find(peer, receipt.session()).context(NO_SESSION)?;
        ensure!(
            open.tasks_out < MAX_TASKS,
            "receipts come faster than they can be verified"
        );
        let (key, signer) = (open.ledger.peer_key().clone(), receipt.signer());
        let is_final = receipt.is_final();
        let (covers, work) = match receipt {
            AnyReceipt::Plain(receipt) => {
                // Otherwise a command could arrive later, and be released without being stored.
                let mut sent = receipt.entries.iter().filter(|it| it.sender == signer);
                ensure!(
                    sent.all(|entry| open.is_owed(entry)),
                    "it names a message that has not arrived"
                );
                open.ledger.receipt_arrived(&receipt)?;
                (receipt.entries.clone(), Work::Verify(receipt, key))
            }
            AnyReceipt::Chained(receipt) => {
                let (claim, covers) = open.ledger.chained_receipt_arrived(&receipt)?;
                open.peer_is_chained = true;
                (covers, Work::VerifyChained(receipt, claim, key))
            }
        };
        ensure!(is_final || !covers.is_empty(), "it is empty");

        let mut flush_first = false;
        for entry in covers.iter().filter(|entry| entry.sender == signer) {
            flush_first |= open.awaiting_flush.remove(&entry.counter);
        }
        let added = open.append(None);
        let task = file(*peer, open, work, Some(covers), flush_first);
        self.count_unstored(peer, added);
        self.actions.push_back(task);
        Ok(())
    }

    /// Sends a receipt of ours, or returns what the peer's proves.
    pub fn handle_filed(&mut self, now: Instant, filed: Filed) -> Option<Proof> {
        let Job { peer, session, .. } = filed.job;
        self.unstored -= filed.job.records_len;
        self.schedule(now, peer);
        let open = self.find(&peer, session.hint())?;
        open.tasks_out -= 1;
        open.is_damaged |= !filed.is_stored;

        let receipt = match filed.receipt {
            Ok(receipt) => receipt,
            Err(error) => {
                let offence = (filed.job.covers).map(|_| format!("sent a bad receipt ({error})"));
                self.end(peer, offence);
                return None;
            }
        };
        let bytes = &receipt.to_bytes();
        open.total_bytes += bytes.len() as u64;
        let Some(entries) = filed.job.covers else {
            // Our receipt would release a command of which we have kept no evidence.
            if open.signing.take() == Some(true) && !filed.is_stored {
                self.end(peer, None);
                return None;
            }
            let envelope = match receipt {
                AnyReceipt::Plain(_) => Envelope::Receipt { bytes },
                AnyReceipt::Chained(_) => Envelope::ChainedReceipt { bytes },
            };
            self.actions
                .push_back(Action::Send(peer, envelope.to_bytes()));
            self.charge(&peer, bytes.len());
            return None;
        };
        open.settle(&entries);
        let is_stored = !open.is_damaged;
        self.charge(&peer, bytes.len());
        Some(Proof {
            peer,
            session,
            entries,
            is_stored,
        })
    }
}
