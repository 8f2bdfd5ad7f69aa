//! The steps of a handshake, one by one, so that `amphikey bench` times the code that handshakes
//! run. A copy compiled with that program might be less optimised, and take several times as long.
//!
//! **This is not part of the API.** It may change in any release, and it wipes no result.

use ml_kem::{DecapsulationKey768, Seed};

use crate::kdf::Secret;
use crate::kem::{self, ML_KEM_CIPHERTEXT_LEN, ML_KEM_KEY_LEN};
use crate::{Error, labels};

/// An ML-KEM-768 private key.
#[derive(Debug)]
pub struct MlKemKey(DecapsulationKey768);

impl MlKemKey {
    /// The key with this seed, and its public half.
    pub fn new(seed: [u8; 64]) -> (Self, [u8; ML_KEM_KEY_LEN]) {
        let key = kem::ml_kem_key(&Seed::from(seed));
        let public = kem::ml_kem_public(&key);
        (Self(key), public)
    }

    /// The secret that `ciphertext` carries.
    pub fn decapsulate(&self, ciphertext: &[u8; ML_KEM_CIPHERTEXT_LEN]) -> [u8; 32] {
        *kem::ml_kem_decapsulate(&self.0, ciphertext).expose()
    }
}

/// A ciphertext for the key `public`, and the secret that it carries.
pub fn ml_kem_encapsulate(
    public: &[u8; ML_KEM_KEY_LEN],
    randomness: &[u8; 32],
) -> Result<([u8; ML_KEM_CIPHERTEXT_LEN], [u8; 32]), Error> {
    let (ciphertext, secret) = kem::ml_kem_encapsulate(public, &Secret::copy_of(randomness))?;
    Ok((ciphertext, *secret.expose()))
}

/// Both steps of HKDF-SHA-256.
pub fn hkdf(key_material: &[u8]) -> [u8; 32] {
    *Secret::derive(b"", &[key_material], &[labels::SESSION_KEY]).expose()
}

/// HMAC-SHA-256.
pub fn hmac(key: &[u8; 32], message: &[u8]) -> [u8; 32] {
    Secret::copy_of(key).tag(&[message])
}
