use std::fmt;
use std::sync::Arc;

use amphikey_raccoon::{Signature, VerifyingKey};
use aws_lc_rs::signature::{ML_DSA_65, UnparsedPublicKey};
use signature::Verifier;

use super::expanded::RECENT_KEYS;
use super::{Algorithm, Fingerprint};
use crate::kdf::{Verified, sha256};
use crate::{Error, KeyError, pem};

/// A node's public key. It is cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey {
    fingerprint: Fingerprint,
    key: Key,
}

#[derive(Clone, PartialEq, Eq)]
enum Key {
    Raccoon(Arc<VerifyingKey>),
    MlDsa65(Arc<[u8]>),
}

impl PublicKey {
    const LABEL: &str = "PUBLIC KEY";

    /// Reads a DER SubjectPublicKeyInfo.
    pub fn from_der(der: &[u8]) -> Result<Self, KeyError> {
        let (algorithm, key) = Algorithm::ALL
            .into_iter()
            .find_map(|algorithm| Some((algorithm, algorithm.unwrap_spki(der)?)))
            .ok_or(KeyError::UnknownAlgorithm)?;
        match algorithm {
            Algorithm::Raccoon => VerifyingKey::try_from(key)
                .map(Self::from_raccoon)
                .map_err(|_| KeyError::Invalid),
            Algorithm::MlDsa65 => Ok(Self::from_ml_dsa(key)),
        }
    }

    /// Reads a `PUBLIC KEY` block. Line ends, indentation and text around the block do not matter.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        Self::from_der(&pem::decode(Self::LABEL, text)?)
    }

    /// The key as a DER SubjectPublicKeyInfo.
    pub fn to_der(&self) -> Vec<u8> {
        self.algorithm().wrap_spki(self.key.raw())
    }

    /// The key as a `PUBLIC KEY` block.
    pub fn to_pem(&self) -> String {
        pem::encode(Self::LABEL, &self.to_der())
    }

    /// The key's signature scheme.
    pub fn algorithm(&self) -> Algorithm {
        self.key.algorithm()
    }

    /// The name by which an Open refers to this key.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// `pk_s` or `pk_c`.
    pub(crate) fn raw(&self) -> &[u8] {
        self.key.raw()
    }

    pub(crate) fn verify(&self, message: &[&[u8]], signature: &[u8]) -> Result<Verified, Error> {
        let message = message.concat();
        let valid = match &self.key {
            Key::Raccoon(key) => Signature::try_from(signature).is_ok_and(|signature| {
                let key = RECENT_KEYS.expand(self.fingerprint, key);
                key.verify(&message, &signature).is_ok()
            }),
            Key::MlDsa65(key) => UnparsedPublicKey::new(&ML_DSA_65, key)
                .verify(&message, signature)
                .is_ok(),
        };
        valid.then(Verified::checked).ok_or(Error::Signature)
    }

    pub(super) fn from_raccoon(key: VerifyingKey) -> Self {
        Self::new(Key::Raccoon(Arc::new(key)))
    }

    pub(super) fn from_ml_dsa(key: &[u8]) -> Self {
        Self::new(Key::MlDsa65(key.into()))
    }

    fn new(key: Key) -> Self {
        let spki = key.algorithm().wrap_spki(key.raw());
        Self {
            fingerprint: sha256(&[&spki]).into(),
            key,
        }
    }
}

impl Key {
    fn algorithm(&self) -> Algorithm {
        match self {
            Self::Raccoon(_) => Algorithm::Raccoon,
            Self::MlDsa65(_) => Algorithm::MlDsa65,
        }
    }

    fn raw(&self) -> &[u8] {
        match self {
            Self::Raccoon(key) => VerifyingKey::as_ref(key),
            Self::MlDsa65(key) => key,
        }
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.algorithm(), self.fingerprint)
    }
}
