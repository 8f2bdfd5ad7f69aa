use rand_core::CryptoRng;

use super::Party;
use crate::kdf::sha256;
use crate::{Error, Identity, PublicKey, SessionId, labels};

const HEADER_LEN: usize = 32 + 1 + 8 + 1 + 2;
const ENTRY_LEN: usize = 1 + 8 + 32;

/// Random bytes that travel with a message. Without them, a password in a withheld message could
/// be guessed from its hash.
pub type Salt = [u8; 16];

/// One message, as a receipt names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    /// Who sent it. In the other end's receipt, the entry means "accepted".
    pub sender: Party,
    /// Its number among that sender's messages in the session.
    pub counter: u64,
    /// The SHA-256 of the salt and the message.
    pub digest: [u8; 32],
}

impl Entry {
    /// The entry for a message.
    pub fn new(sender: Party, counter: u64, salt: &Salt, message: &[u8]) -> Self {
        Self {
            sender,
            counter,
            digest: sha256(&[salt, message]),
        }
    }
}

/// One end's signature over a batch of entries.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The session that the entries belong to.
    pub session: SessionId,
    /// Who signs.
    pub signer: Party,
    /// Counts the signer's receipts in the session, from 0.
    pub sequence: u64,
    /// The signer makes no further receipt in the session.
    pub is_final: bool,
    /// The messages that the signer has sent or accepted since its last receipt.
    pub entries: Vec<Entry>,
    pub(super) signature: Vec<u8>,
}

/// A receipt that is not signed yet. Signing takes a millisecond or so, on any thread.
#[derive(Debug)]
#[must_use = "the peer waits for this receipt, and refuses every later one without it"]
pub struct Draft {
    pub(super) receipt: Receipt,
    pub(super) identity: Identity,
}

impl Draft {
    /// Makes the one signature that covers every entry.
    pub fn sign<R: CryptoRng + ?Sized>(self, rng: &mut R) -> Result<Receipt, Error> {
        let signature = self
            .identity
            .sign(&[labels::RECEIPT, &self.receipt.body()], rng)?;
        Ok(Receipt {
            signature,
            ..self.receipt
        })
    }
}

impl Receipt {
    /// The most entries in one receipt. With any signature, that keeps it below 64 KiB.
    pub const MAX_ENTRIES: usize = 1200;

    /// Checks the signature against the key of [`signer`](Self::signer).
    pub fn verify(&self, key: &PublicKey) -> Result<(), Error> {
        if self.entries.len() > Self::MAX_ENTRIES {
            return Err(Error::Receipt("has too many entries"));
        }
        key.verify(&[labels::RECEIPT, &self.body()], &self.signature)
            .map(drop)
    }

    /// What is signed, less the label, and then the signature.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.body().as_slice(), &self.signature].concat()
    }

    /// Decodes a receipt. Nothing in it is proved until [`verify`](Self::verify) succeeds.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        const SHORT: Error = Error::Receipt("is cut short");
        let (&session, rest) = bytes.split_first_chunk().ok_or(SHORT)?;
        let (&[signer, sequence @ .., is_final, count_high, count_low], rest) = rest
            .split_first_chunk::<{ HEADER_LEN - 32 }>()
            .ok_or(SHORT)?;
        let count = usize::from(u16::from_be_bytes([count_high, count_low]));
        if is_final > 1 || count > Self::MAX_ENTRIES {
            return Err(Error::Receipt("has an impossible header"));
        }

        let (entries, signature) = rest.split_at_checked(count * ENTRY_LEN).ok_or(SHORT)?;
        let entries = entries.as_chunks::<ENTRY_LEN>().0.iter().map(|entry| {
            Ok(Entry {
                sender: entry[0].try_into()?,
                counter: u64::from_be_bytes(std::array::from_fn(|i| entry[1 + i])),
                digest: std::array::from_fn(|i| entry[9 + i]),
            })
        });
        Ok(Self {
            session: SessionId::from(session),
            signer: signer.try_into()?,
            sequence: u64::from_be_bytes(sequence),
            is_final: is_final == 1,
            entries: entries.collect::<Result<_, Error>>()?,
            signature: signature.to_vec(),
        })
    }

    fn body(&self) -> Vec<u8> {
        let mut body = Vec::with_capacity(HEADER_LEN + self.entries.len() * ENTRY_LEN);
        body.extend(self.session.as_bytes());
        body.push(self.signer.into());
        body.extend(self.sequence.to_be_bytes());
        body.push(self.is_final.into());
        body.extend((self.entries.len() as u16).to_be_bytes());
        for entry in &self.entries {
            body.push(entry.sender.into());
            body.extend(entry.counter.to_be_bytes());
            body.extend(entry.digest);
        }
        body
    }
}
