//! A node is one signing key.

mod algorithm;
mod expanded;
mod fingerprint;
mod forks;
mod public_key;

use std::fmt;
use std::sync::Arc;

use amphikey_raccoon::{Shares, SigningKey};
use aws_lc_rs::signature::{KeyPair, ML_DSA_65_SIGNING, PqdsaKeyPair};
use rand_core::CryptoRng;
use signature::RandomizedSignerMut;
use zeroize::Zeroizing;

pub use self::algorithm::Algorithm;
pub use self::fingerprint::Fingerprint;
use self::forks::Forks;
pub use self::public_key::PublicKey;
use crate::kdf::Secret;
use crate::{Error, KeyError, pem};

/// A node's private signing key. Clones share the one key, which is wiped with the last of them.
/// Several threads can sign with it at once.
#[derive(Clone)]
pub struct Identity {
    public_key: PublicKey,
    signer: Arc<Signer>,
}

enum Signer {
    Raccoon(Box<Forks>),
    MlDsa65(PqdsaKeyPair),
    /// Stands in for the keys of the handshake vectors, of which only a signature is known.
    #[cfg(test)]
    Recorded(Vec<u8>),
}

impl Identity {
    const LABEL: &str = "PRIVATE KEY";

    /// A new key. A Raccoon key gets two shares; for more, convert an
    /// [`amphikey_raccoon::SigningKey`].
    pub fn generate<R: CryptoRng + ?Sized>(
        algorithm: Algorithm,
        rng: &mut R,
    ) -> Result<Self, KeyError> {
        match algorithm {
            Algorithm::Raccoon => SigningKey::generate(Shares::default(), rng)
                .map(Self::from)
                .map_err(|_| KeyError::Backend),
            Algorithm::MlDsa65 => {
                PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, Secret::random(rng).expose())
                    .map(Self::from_ml_dsa)
                    .map_err(|_| KeyError::Backend)
            }
        }
    }

    /// Reads an unencrypted PKCS#8 `PRIVATE KEY` block.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let der = pem::decode(Self::LABEL, text)?;
        match algorithm::unwrap_raccoon_pkcs8(&der) {
            Some(key) => SigningKey::from_bytes(key)
                .map(Self::from)
                .map_err(|_| KeyError::Invalid),
            None => PqdsaKeyPair::from_pkcs8(&ML_DSA_65_SIGNING, &der)
                .map(Self::from_ml_dsa)
                .map_err(|_| KeyError::UnknownAlgorithm),
        }
    }

    /// The key as an unencrypted PKCS#8 block. `rng` masks a Raccoon key's shares afresh.
    pub fn to_pem<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
    ) -> Result<Zeroizing<String>, KeyError> {
        let text = match &*self.signer {
            Signer::Raccoon(key) => {
                let key = key.lock(rng).to_bytes(rng).map_err(|_| KeyError::Backend)?;
                pem::encode(Self::LABEL, &algorithm::wrap_raccoon_pkcs8(&key))
            }
            Signer::MlDsa65(key) => {
                let der = key.to_pkcs8v1().map_err(|_| KeyError::Backend)?;
                pem::encode(Self::LABEL, der.as_ref())
            }
            #[cfg(test)]
            Signer::Recorded(_) => return Err(KeyError::Backend),
        };
        Ok(Zeroizing::new(text))
    }

    /// The public half.
    pub fn public_key(&self) -> &PublicKey {
        &self.public_key
    }

    /// The public key's fingerprint.
    pub fn fingerprint(&self) -> Fingerprint {
        self.public_key.fingerprint()
    }

    pub(crate) fn sign<R: CryptoRng + ?Sized>(
        &self,
        message: &[&[u8]],
        rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        match &*self.signer {
            Signer::Raccoon(key) => key
                .lock(rng)
                .try_sign_with_rng(rng, &message.concat())
                .map(|signature| signature.as_ref().to_vec())
                .map_err(|_| Error::Signing),
            Signer::MlDsa65(key) => {
                let mut signature = vec![0; Algorithm::MlDsa65.signature_len()];
                key.sign(&message.concat(), &mut signature)
                    .map_err(|_| Error::Signing)?;
                Ok(signature)
            }
            #[cfg(test)]
            Signer::Recorded(signature) => self
                .public_key
                .verify(message, signature)
                .map(|_| signature.clone()),
        }
    }

    fn from_ml_dsa(key: PqdsaKeyPair) -> Self {
        Self {
            public_key: PublicKey::from_ml_dsa(key.public_key().as_ref()),
            signer: Arc::new(Signer::MlDsa65(key)),
        }
    }

    #[cfg(test)]
    pub(crate) fn recorded(public_key: PublicKey, signature: &[u8]) -> Self {
        Self {
            public_key,
            signer: Arc::new(Signer::Recorded(signature.to_vec())),
        }
    }
}

impl From<SigningKey> for Identity {
    fn from(key: SigningKey) -> Self {
        Self {
            public_key: PublicKey::from_raccoon(key.verifying_key().clone()),
            signer: Arc::new(Signer::Raccoon(Box::new(Forks::new(key)))),
        }
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity")
            .field("public_key", &self.public_key)
            .finish_non_exhaustive()
    }
}
