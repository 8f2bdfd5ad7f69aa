//! Chained receipts. Each signs running hashes of the whole session so far, and names the one-time
//! key that signs the next. Only the first and the final one take the long-term key.

use rand_core::CryptoRng;

use super::one_time::{self, KeyId, OneTimeKey, OneTimePublicKey, PublicHalf};
use super::{Disposition, Party};
use crate::kdf::sha256;
use crate::{Error, Identity, PublicKey, SessionHint, SessionId, labels};

/// One end's signature over all that it has sent in a session, and all its dispositions.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChainedReceipt {
    /// The start of the session's id. The signature covers all of it.
    pub session: SessionHint,
    /// Who signs.
    pub signer: Party,
    /// Counts the signer's receipts in the session, from 0.
    pub sequence: u32,
    /// How many messages the signer has sent in the session.
    pub messages: u32,
    /// Those that the receipts before this one do not have.
    pub dispositions: Vec<Disposition>,
    /// The final receipt names none.
    next_key: Option<OneTimePublicKey>,
    signature: Vec<u8>,
}

/// Where one end's receipts have got to. Its signer, its peer and an auditor each keep one.
#[derive(Debug)]
pub struct Chain {
    session: SessionId,
    signer: Party,
    receipts: u32,
    is_final: bool,
    messages: u32,
    message_hash: [u8; 32],
    disposition_hash: [u8; 32],
    next_key: Option<OneTimePublicKey>,
}

/// A receipt's signature, and what it must be a signature of. Checking it takes up to a millisecond,
/// on any thread.
#[derive(Debug)]
#[must_use = "nothing is proved until this and every earlier claim of its chain have verified"]
pub struct Claim {
    body: Vec<u8>,
    signature: Vec<u8>,
    one_time_key: Option<(KeyId, OneTimePublicKey)>,
}

/// A chained receipt that is not signed yet. Signing takes a millisecond or so, on any thread.
#[derive(Debug)]
#[must_use = "the peer waits for this receipt, and refuses every later one without it"]
pub struct ChainedDraft {
    receipt: ChainedReceipt,
    body: Vec<u8>,
    key: SigningKey,
    next_key: Option<PublicHalf>,
}

#[derive(Debug)]
enum SigningKey {
    LongTerm(Identity),
    OneTime(OneTimeKey),
}

/// Our own chain, with the key for its next receipt.
#[derive(Debug)]
pub(super) struct ChainSigner {
    chain: Chain,
    key: Option<OneTimeKey>,
}

impl ChainedReceipt {
    /// The signer makes no further receipt in the session.
    pub fn is_final(&self) -> bool {
        self.next_key.is_none()
    }

    /// The receipt as it travels, and as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.session.as_bytes().to_vec();
        bytes.push(self.signer.into());
        bytes.extend(self.sequence.to_be_bytes());
        bytes.push(self.is_final().into());
        bytes.extend(self.messages.to_be_bytes());
        bytes.extend((self.dispositions.len() as u32).to_be_bytes());
        bytes.extend(self.dispositions.iter().flat_map(|it| it.to_bytes()));
        bytes.extend(self.next_key.iter().flatten());
        bytes.extend(&self.signature);
        bytes
    }

    /// Decodes a receipt. Nothing in it is proved until its [`Claim`] has verified.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, Error> {
        const SHORT: Error = Error::Receipt("is cut short");
        fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Error> {
            let (field, rest) = bytes.split_first_chunk().ok_or(SHORT)?;
            *bytes = rest;
            Ok(*field)
        }
        let session = SessionHint::of_record(&take::<8>(&mut bytes)?).ok_or(SHORT)?;
        let signer = u8::from_be_bytes(take(&mut bytes)?).try_into()?;
        let sequence = u32::from_be_bytes(take(&mut bytes)?);
        let [is_final] = take(&mut bytes)?;
        let messages = u32::from_be_bytes(take(&mut bytes)?);
        let dispositions = (0..u32::from_be_bytes(take(&mut bytes)?))
            .map(|_| Disposition::from_bytes(take(&mut bytes)?))
            .collect::<Result<_, _>>()?;
        let next_key = match is_final {
            0 => Some(take(&mut bytes)?),
            1 => None,
            _ => return Err(Error::Receipt("has an impossible header")),
        };
        Ok(Self {
            session,
            signer,
            sequence,
            messages,
            dispositions,
            next_key,
            signature: bytes.to_vec(),
        })
    }

    /// Moves the dispositions of this end's `earlier` receipts, oldest first, into its final one.
    /// That then verifies alone, and they can be dropped.
    pub fn absorb<'a>(&mut self, earlier: impl IntoIterator<Item = &'a Self>) {
        let earlier = earlier.into_iter().flat_map(|it| &it.dispositions);
        self.dispositions.splice(..0, earlier.copied());
    }
}

impl Chain {
    /// The chain of `signer` before its first receipt.
    pub fn new(session: SessionId, signer: Party) -> Self {
        Self {
            session,
            signer,
            receipts: 0,
            is_final: false,
            messages: 0,
            message_hash: [0; 32],
            disposition_hash: [0; 32],
            next_key: None,
        }
    }

    /// Takes the signer's next receipt, or else its final one [alone](ChainedReceipt::absorb).
    /// After an error, the chain is of no further use.
    ///
    /// `take_digest` gives the digest of the message with a sender and a counter. It must give each
    /// only once, so that no message has two dispositions.
    pub fn extend(
        &mut self,
        receipt: &ChainedReceipt,
        mut take_digest: impl FnMut(Party, u64) -> Option<[u8; 32]>,
    ) -> Result<Claim, Error> {
        if (receipt.session, receipt.signer) != (self.session.hint(), self.signer) {
            return Err(Error::Receipt("is of another session or signer"));
        }
        let stands_alone = self.receipts == 0 && receipt.is_final();
        let is_next = receipt.sequence == self.receipts && receipt.messages >= self.messages;
        if self.is_final || !(is_next || stands_alone) {
            return Err(Error::Receipt("is out of sequence"));
        }

        let mut digest = |sender, counter: u32| {
            take_digest(sender, counter.into())
                .ok_or(Error::Receipt("names a message that has not arrived"))
        };
        for counter in self.messages..receipt.messages {
            self.add_message(&digest(self.signer, counter)?);
        }
        for disposition in &receipt.dispositions {
            let digest = digest(self.signer.other(), disposition.counter)?;
            self.add_disposition(&digest, disposition);
        }

        let mut body = self.finish_receipt(receipt.sequence, receipt.is_final());
        body.extend(receipt.next_key.iter().flatten());
        let key = std::mem::replace(&mut self.next_key, receipt.next_key);
        Ok(Claim {
            body,
            signature: receipt.signature.clone(),
            one_time_key: key
                .filter(|_| !receipt.is_final())
                .map(|key| (self.key_id(receipt.sequence), key)),
        })
    }

    fn add_message(&mut self, digest: &[u8; 32]) {
        self.message_hash = sha256(&[labels::MESSAGES, &self.message_hash, digest]);
        self.messages += 1;
    }

    fn add_disposition(&mut self, digest: &[u8; 32], disposition: &Disposition) {
        self.disposition_hash = sha256(&[
            labels::DISPOSITIONS,
            &self.disposition_hash,
            digest,
            &disposition.to_bytes(),
        ]);
    }

    /// Returns what the receipt signs, up to its next key.
    fn finish_receipt(&mut self, sequence: u32, is_final: bool) -> Vec<u8> {
        (self.receipts, self.is_final) = (sequence.saturating_add(1), is_final);
        [
            labels::CHAINED_RECEIPT,
            self.session.as_bytes(),
            &[self.signer.into()],
            &sequence.to_be_bytes(),
            &[is_final.into()],
            &self.messages.to_be_bytes(),
            &self.message_hash,
            &self.disposition_hash,
        ]
        .concat()
    }

    /// Of the key that signs the receipt with this number.
    fn key_id(&self, sequence: u32) -> KeyId {
        let signer = [self.signer.into()];
        let hash = sha256(&[labels::ONE_TIME_KEY, self.session.as_bytes(), &signer]);
        let mut id = KeyId::default();
        id[..16].copy_from_slice(&hash[..16]);
        id[16..].copy_from_slice(&sequence.to_be_bytes());
        id
    }
}

impl Claim {
    /// Checks the signature, under the signer's long-term `key` or the one-time key that is due.
    pub fn verify(&self, key: &PublicKey) -> Result<(), Error> {
        match &self.one_time_key {
            Some((id, key)) => one_time::verify(id, key, &self.body, &self.signature),
            None => key.verify(&[&self.body], &self.signature).map(drop),
        }
    }
}

impl ChainSigner {
    pub(super) fn new(session: SessionId, signer: Party) -> Self {
        Self {
            chain: Chain::new(session, signer),
            key: None,
        }
    }

    /// Each entry is the digest of a message of ours, or of the peer's with its disposition.
    pub(super) fn draft<R: CryptoRng + ?Sized>(
        &mut self,
        entries: impl Iterator<Item = ([u8; 32], Option<Disposition>)>,
        is_final: bool,
        identity: &Identity,
        rng: &mut R,
    ) -> ChainedDraft {
        let (chain, mut dispositions) = (&mut self.chain, Vec::new());
        for (digest, disposition) in entries {
            match disposition {
                Some(disposition) => chain.add_disposition(&digest, &disposition),
                None => chain.add_message(&digest),
            }
            dispositions.extend(disposition);
        }
        let sequence = chain.receipts;
        let body = chain.finish_receipt(sequence, is_final);

        let next = (!is_final).then(|| OneTimeKey::generate(chain.key_id(chain.receipts), rng));
        let (next_secret, next_key) = next.unzip();
        // The key moves into the draft, which signing consumes, so it cannot sign twice.
        let key = std::mem::replace(&mut self.key, next_secret).filter(|_| !is_final);
        ChainedDraft {
            receipt: ChainedReceipt {
                session: chain.session.hint(),
                signer: chain.signer,
                sequence,
                messages: chain.messages,
                dispositions,
                next_key: None,
                signature: Vec::new(),
            },
            body,
            key: key.map_or_else(
                || SigningKey::LongTerm(identity.clone()),
                SigningKey::OneTime,
            ),
            next_key,
        }
    }
}

impl ChainedDraft {
    /// Makes the next one-time public key, and the signature.
    pub fn sign<R: CryptoRng + ?Sized>(mut self, rng: &mut R) -> Result<ChainedReceipt, Error> {
        let next_key = self.next_key.map(PublicHalf::compute);
        self.body.extend(next_key.iter().flatten());
        let signature = match self.key {
            SigningKey::LongTerm(identity) => identity.sign(&[&self.body], rng)?,
            SigningKey::OneTime(key) => key.sign(&self.body, rng),
        };
        Ok(ChainedReceipt {
            next_key,
            signature,
            ..self.receipt
        })
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use rand_core::{TryCryptoRng, TryRng};

    use super::*;
    use crate::Algorithm;
    use crate::evidence::{Entry, Outcome};

    struct Constant;

    impl TryRng for Constant {
        type Error = Infallible;

        fn try_next_u32(&mut self) -> Result<u32, Infallible> {
            Ok(0x5e5e_5e5e)
        }

        fn try_next_u64(&mut self) -> Result<u64, Infallible> {
            Ok(0x5e5e_5e5e_5e5e_5e5e)
        }

        fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
            bytes.fill(0x5e);
            Ok(())
        }
    }

    impl TryCryptoRng for Constant {}

    /// The example in `docs/specification/messages.md`, computed with Python's hashlib and
    /// pyhsslms.
    #[test]
    fn a_chained_receipt_has_the_documented_bytes() {
        let identity = Identity::generate(Algorithm::MlDsa65, &mut rand::rng()).unwrap();
        let mut signer = ChainSigner::new([0x5a; 32].into(), Party::Client);
        let mut sign = |message: &[u8], disposition| {
            let digest = Entry::new(Party::Client, 0, &[0; 16], message).digest;
            let draft = signer.draft(
                [(digest, disposition)].into_iter(),
                false,
                &identity,
                &mut Constant,
            );
            draft.sign(&mut Constant).unwrap()
        };
        let first = sign(b"ok", None);
        assert_eq!(
            hex::encode(first.next_key.unwrap()),
            "0d3a1c151bb088d14396bf1b6eae0e444ce7fddd0f5e99c0"
        );

        let disposition = Disposition {
            counter: 0,
            outcome: Outcome::Delivered,
            time: 1_800_000_000,
        };
        let second = sign(b"disconnect", Some(disposition)).to_bytes();
        let (head, signature) = second.split_at(second.len() - 652);
        assert_eq!(
            hex::encode(head),
            "5a5a5a5a5a5a5a5a00000000010000000001000000010000000001000000006b49d200f2ae23ea21034c6dad5b312daa265075dbb806ba36de5aea"
        );
        assert_eq!(
            hex::encode(sha256(&[signature])),
            "826fc66056496a8e110203d9cdea9693c05d5fff2d61cf498d77eb6e3942dba7"
        );
    }
}
