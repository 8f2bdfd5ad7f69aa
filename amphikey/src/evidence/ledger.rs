use std::collections::BTreeMap;

use rand_core::CryptoRng;

use super::chain::ChainSigner;
use super::{
    Chain, ChainedDraft, ChainedReceipt, Claim, Disposition, Draft, Entry, Outcome, Party, Receipt,
    Salt, Transcript,
};
use crate::{Error, Identity, PublicKey, SessionId};

/// One end's books for an Authenticated session: what it has yet to sign, and whose turn it is.
///
/// It comes from [`Session::take_ledger`](crate::Session::take_ledger). When to sign is the
/// caller's choice, and the longer it waits the more one signature covers.
#[derive(Debug)]
pub struct Ledger {
    session: SessionId,
    party: Party,
    identity: Identity,
    peer: PublicKey,
    transcript: Option<Transcript>,
    /// Our messages, and the peer's with their dispositions.
    unsigned: Vec<(Entry, Option<Disposition>)>,
    /// The digests that the peer's receipts have yet to cover.
    uncovered: BTreeMap<(Party, u64), [u8; 32]>,
    own: Progress,
    theirs: Progress,
    own_chain: Option<Box<ChainSigner>>,
    their_chain: Option<Box<Chain>>,
}

#[derive(Debug, Default)]
struct Progress {
    messages: u64,
    receipts: u64,
    is_final: bool,
}

impl Ledger {
    pub(crate) fn new(
        session: SessionId,
        party: Party,
        identity: Identity,
        peer: PublicKey,
        transcript: Transcript,
    ) -> Self {
        let (own, theirs) = Default::default();
        Self {
            session,
            party,
            identity,
            peer,
            transcript: Some(transcript),
            unsigned: Vec::new(),
            uncovered: BTreeMap::new(),
            own,
            theirs,
            own_chain: None,
            their_chain: None,
        }
    }

    /// The session that these are the books of.
    pub fn session(&self) -> SessionId {
        self.session
    }

    /// Which end we are.
    pub fn party(&self) -> Party {
        self.party
    }

    /// The key that our receipts verify under.
    pub fn own_key(&self) -> &PublicKey {
        self.identity.public_key()
    }

    /// The key that the peer's receipts must verify under.
    pub fn peer_key(&self) -> &PublicKey {
        &self.peer
    }

    /// The handshake, once, for storing. With Raccoon it has 25 KB.
    pub fn take_transcript(&mut self) -> Option<Transcript> {
        self.transcript.take()
    }

    /// The counter that our next message must carry.
    pub fn next_counter(&self) -> u64 {
        self.own.messages
    }

    /// Books a message that has been sent under [`next_counter`](Self::next_counter).
    pub fn sent(&mut self, salt: &Salt, message: &[u8]) -> Entry {
        let entry = Entry::new(self.party, self.own.messages, salt, message);
        self.own.messages += 1;
        self.unsigned.push((entry, None));
        self.expect(entry)
    }

    /// The entry of the peer's next message. We sign for it only after [`accept`](Self::accept) or
    /// [`dispose`](Self::dispose).
    pub fn received(&mut self, counter: u64, salt: &Salt, message: &[u8]) -> Result<Entry, Error> {
        if counter != self.theirs.messages || self.theirs.is_final || self.own.is_final {
            return Err(Error::Receipt("could not cover this message"));
        }
        self.theirs.messages += 1;
        Ok(self.expect(Entry::new(self.party.other(), counter, salt, message)))
    }

    fn expect(&mut self, entry: Entry) -> Entry {
        self.uncovered
            .insert((entry.sender, entry.counter), entry.digest);
        entry
    }

    /// Books that we have accepted a message. A chained receipt says delivered, at the time 0.
    pub fn accept(&mut self, entry: Entry) {
        self.dispose(entry, Outcome::Delivered, 0);
    }

    /// Books, once, what has become of a message from the peer, at `time` in seconds since 1970. A
    /// plain receipt names it only if it was delivered.
    pub fn dispose(&mut self, entry: Entry, outcome: Outcome, time: u64) {
        let disposition = Disposition {
            // A session has fewer records than this can count.
            counter: entry.counter as u32,
            outcome,
            time,
        };
        self.unsigned.push((entry, Some(disposition)));
    }

    /// How many entries wait for our next receipt.
    pub fn unsigned(&self) -> usize {
        self.unsigned.len()
    }

    /// Whether our receipts in this session are chained. `None` until the first.
    pub fn is_chained(&self) -> Option<bool> {
        (self.own.receipts > 0).then_some(self.own_chain.is_some())
    }

    /// Our next receipt, for all that waits, up to [`Receipt::MAX_ENTRIES`]. With `closing` it is
    /// final if nothing is left over. `None` means that there is nothing to sign, or that our
    /// receipts in this session are chained.
    pub fn draft(&mut self, closing: bool) -> Option<Draft> {
        if self.is_chained() == Some(true) {
            return None;
        }
        let is_named = |(_, disposition): &(Entry, Option<Disposition>)| {
            disposition.is_none_or(|it| it.outcome == Outcome::Delivered)
        };
        // Until a plain receipt is made, a chained one may still need the other outcomes.
        if closing || self.is_chained().is_some() || self.unsigned.iter().any(is_named) {
            self.unsigned.retain(is_named);
        } else {
            return None;
        }
        let (sequence, batch) = (self.own.receipts, self.take_batch(closing)?);
        let receipt = Receipt {
            session: self.session,
            signer: self.party,
            sequence,
            is_final: self.own.is_final,
            entries: batch.into_iter().map(|(entry, _)| entry).collect(),
            signature: Vec::new(),
        };
        Some(Draft {
            receipt,
            identity: self.identity.clone(),
        })
    }

    /// As [`draft`](Self::draft), for a session in which all our receipts are chained. `rng` makes
    /// the one-time key for the receipt after this one.
    pub fn draft_chained<R: CryptoRng + ?Sized>(
        &mut self,
        closing: bool,
        rng: &mut R,
    ) -> Option<ChainedDraft> {
        if self.is_chained() == Some(false) {
            return None;
        }
        let batch = self.take_batch(closing)?.into_iter();
        let entries = batch.map(|(entry, disposition)| (entry.digest, disposition));
        let signer = self
            .own_chain
            .get_or_insert_with(|| Box::new(ChainSigner::new(self.session, self.party)));
        Some(signer.draft(entries, self.own.is_final, &self.identity, rng))
    }

    fn take_batch(&mut self, closing: bool) -> Option<Vec<(Entry, Option<Disposition>)>> {
        if self.own.is_final || (self.unsigned.is_empty() && !closing) {
            return None;
        }
        let rest = self
            .unsigned
            .split_off(self.unsigned.len().min(Receipt::MAX_ENTRIES));
        self.own.is_final = closing && rest.is_empty();
        self.own.receipts += 1;
        Some(std::mem::replace(&mut self.unsigned, rest))
    }

    /// Books a receipt if it is the peer's next. Its signature is not checked here: rely on it only
    /// after [`Receipt::verify`], and end the session if that fails.
    pub fn receipt_arrived(&mut self, receipt: &Receipt) -> Result<(), Error> {
        if (receipt.session, receipt.signer) != (self.session, self.party.other()) {
            return Err(Error::Receipt("is of another session or signer"));
        }
        self.check_turn(receipt.sequence, false)?;
        for entry in &receipt.entries {
            self.uncovered.remove(&(entry.sender, entry.counter));
        }
        self.theirs.receipts += 1;
        self.theirs.is_final = receipt.is_final;
        Ok(())
    }

    /// Books a chained receipt if it is the peer's next, and returns the entries that it newly
    /// covers: the peer's messages, and then ours in the order of its dispositions. Rely on those
    /// only after [`Claim::verify`]. End the session if either step fails.
    pub fn chained_receipt_arrived(
        &mut self,
        receipt: &ChainedReceipt,
    ) -> Result<(Claim, Vec<Entry>), Error> {
        self.check_turn(receipt.sequence.into(), true)?;
        let chain = self
            .their_chain
            .get_or_insert_with(|| Box::new(Chain::new(self.session, self.party.other())));
        let mut covered = Vec::new();
        let claim = chain.extend(receipt, |sender, counter| {
            let digest = self.uncovered.remove(&(sender, counter))?;
            covered.push(Entry {
                sender,
                counter,
                digest,
            });
            Some(digest)
        })?;
        self.theirs.receipts += 1;
        self.theirs.is_final = receipt.is_final();
        Ok((claim, covered))
    }

    fn check_turn(&self, sequence: u64, is_chained: bool) -> Result<(), Error> {
        if sequence != self.theirs.receipts || self.theirs.is_final {
            return Err(Error::Receipt("is out of sequence"));
        }
        if sequence > 0 && is_chained != self.their_chain.is_some() {
            return Err(Error::Receipt("is of another kind than those before it"));
        }
        Ok(())
    }

    /// Whether both ends have made their final receipt.
    pub fn is_closed(&self) -> bool {
        self.own.is_final && self.theirs.is_final
    }
}
