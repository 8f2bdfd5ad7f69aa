use super::{Draft, Entry, Party, Receipt, Salt, Transcript};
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
    unsigned: Vec<Entry>,
    own: Progress,
    theirs: Progress,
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
            own,
            theirs,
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
        self.unsigned.push(entry);
        entry
    }

    /// The entry of a message from the peer. We sign it only after [`accept`](Self::accept).
    pub fn received(&mut self, counter: u64, salt: &Salt, message: &[u8]) -> Result<Entry, Error> {
        if counter < self.theirs.messages || self.theirs.is_final || self.own.is_final {
            return Err(Error::Receipt("could not cover this message"));
        }
        self.theirs.messages = counter.saturating_add(1);
        Ok(Entry::new(self.party.other(), counter, salt, message))
    }

    /// Books that we have accepted a message.
    pub fn accept(&mut self, entry: Entry) {
        self.unsigned.push(entry);
    }

    /// How many entries wait for our next receipt.
    pub fn unsigned(&self) -> usize {
        self.unsigned.len()
    }

    /// Our next receipt, for all that waits, up to [`Receipt::MAX_ENTRIES`]. With `closing` it is
    /// final if nothing is left over. `None` means that there is nothing to sign.
    pub fn draft(&mut self, closing: bool) -> Option<Draft> {
        if self.own.is_final || (self.unsigned.is_empty() && !closing) {
            return None;
        }
        let rest = self
            .unsigned
            .split_off(self.unsigned.len().min(Receipt::MAX_ENTRIES));
        let entries = std::mem::replace(&mut self.unsigned, rest);
        self.own.is_final = closing && self.unsigned.is_empty();
        let receipt = Receipt {
            session: self.session,
            signer: self.party,
            sequence: self.own.receipts,
            is_final: self.own.is_final,
            entries,
            signature: Vec::new(),
        };
        self.own.receipts += 1;
        Some(Draft {
            receipt,
            identity: self.identity.clone(),
        })
    }

    /// Books a receipt if it is the peer's next. Its signature is not checked here: rely on it only
    /// after [`Receipt::verify`], and end the session if that fails.
    pub fn receipt_arrived(&mut self, receipt: &Receipt) -> Result<(), Error> {
        if (receipt.session, receipt.signer) != (self.session, self.party.other()) {
            return Err(Error::Receipt("is of another session or signer"));
        }
        if receipt.sequence != self.theirs.receipts || self.theirs.is_final {
            return Err(Error::Receipt("is out of sequence"));
        }
        self.theirs.receipts += 1;
        self.theirs.is_final = receipt.is_final;
        Ok(())
    }

    /// Whether both ends have made their final receipt.
    pub fn is_closed(&self) -> bool {
        self.own.is_final && self.theirs.is_final
    }
}
