//! Receipts: what makes the messages of an Authenticated session provable.
//!
//! Both ends hold the record keys, so records prove nothing to a third party. Each end therefore
//! keeps a [`Ledger`], and signs a [`Receipt`] for the messages that it has sent or accepted. The
//! [`Transcript`], the messages and the receipts can be checked with the two public keys alone.
//! They show that a key's holder sent or accepted those bytes, and not when.

mod ledger;
mod receipt;
mod transcript;

use rand_core::CryptoRng;

pub use self::ledger::Ledger;
pub use self::receipt::{Draft, Entry, Receipt, Salt};
pub use self::transcript::Transcript;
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
