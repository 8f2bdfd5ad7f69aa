//! Receipts: what makes the messages of an Authenticated session provable.
//!
//! Both ends hold the record keys, so records prove nothing to a third party. Each end therefore
//! keeps a [`Ledger`], and signs receipts for the messages that it has sent or received. The
//! [`Transcript`], the messages and the receipts can be checked with the two public keys alone.
//!
//! An end signs receipts of one kind in a session:
//!
//! | Kind | Signed with | Says of the peer's messages |
//! |---|---|---|
//! | [`Receipt`] | the long-term key, each time | that they were accepted |
//! | [`ChainedReceipt`] | one-time keys, between the first and the final one; some 700 bytes | what became of each, and when |

mod chain;
mod disposition;
mod ledger;
mod one_time;
mod receipt;
mod transcript;

use rand_core::CryptoRng;

pub use self::chain::{Chain, ChainedDraft, ChainedReceipt, Claim};
pub use self::disposition::{Disposition, Outcome};
pub use self::ledger::Ledger;
pub use self::receipt::{Draft, Entry, Receipt, Salt};
pub use self::transcript::Transcript;
use crate::kdf::sha256;
use crate::{Error, Identity, PublicKey, labels};

/// One end of a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Party {
    /// The device, which sent the Open.
    Client,
    /// The hub.
    Server,
}

impl Party {
    /// The other end.
    pub fn other(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

impl From<Party> for u8 {
    fn from(party: Party) -> Self {
        (party == Party::Server).into()
    }
}

impl TryFrom<u8> for Party {
    type Error = Error;

    fn try_from(byte: u8) -> Result<Self, Error> {
        match byte {
            0 => Ok(Self::Client),
            1 => Ok(Self::Server),
            _ => Err(Error::Receipt("names neither end")),
        }
    }
}

/// What a signed message holds in place of a password. Without the random `opening`, nobody can
/// test a guess against it.
pub fn commit<'a>(opening: &'a [u8; 32], secrets: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    let parts = [labels::COMMITMENT, opening].into_iter().chain(secrets);
    sha256(&parts.collect::<Vec<_>>())
}

/// Signs the SHA-256 of a file of evidence, so that nothing can be taken out of it unnoticed.
pub fn seal_export<R: CryptoRng + ?Sized>(
    exporter: &Identity,
    digest: &[u8; 32],
    rng: &mut R,
) -> Result<Vec<u8>, Error> {
    exporter.sign(&[labels::EXPORT, digest], rng)
}

/// Checks what [`seal_export`] made.
pub fn verify_export(exporter: &PublicKey, digest: &[u8; 32], seal: &[u8]) -> Result<(), Error> {
    exporter.verify(&[labels::EXPORT, digest], seal).map(drop)
}
