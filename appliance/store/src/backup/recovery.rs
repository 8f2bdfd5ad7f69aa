//! The recovery key pair. A node holds only the public half.

use std::fmt;

use amphikey::Fingerprint;
use amphikey_model::random;
use anyhow::{Context, Result, ensure};
use hpke::{Deserializable, Kem as _, Serializable};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::Kem;
use crate::armor;

const PRIVATE_LABEL: &str = "AMPHIKEY RECOVERY PRIVATE KEY";
const PUBLIC_LABEL: &str = "AMPHIKEY RECOVERY PUBLIC KEY";
const DAMAGED: &str = "the key is damaged";

/// The private key that opens backups. It is kept offline.
pub struct RecoveryKey(pub(super) <Kem as hpke::Kem>::PrivateKey);

/// The public key that backups are encrypted to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecoveryPublicKey(pub(super) <Kem as hpke::Kem>::PublicKey);

impl RecoveryKey {
    pub fn generate() -> Self {
        Self(Kem::gen_keypair_with_rng(&mut random::system()).0)
    }

    pub fn from_pem(text: &str) -> Result<Self> {
        ensure!(
            armor::holds(PRIVATE_LABEL, text) || !armor::holds(PUBLIC_LABEL, text),
            "this is the public half of a recovery key, and only the private half opens a backup"
        );
        let key = Deserializable::from_bytes(&decode(PRIVATE_LABEL, text)?);
        key.map(Self).ok().context(DAMAGED)
    }

    pub fn to_pem(&self) -> Zeroizing<String> {
        let mut seed = Zeroizing::new([0; 32]);
        self.0.write_exact(&mut *seed);
        encode(PRIVATE_LABEL, &*seed)
    }

    pub fn public_key(&self) -> RecoveryPublicKey {
        RecoveryPublicKey(Kem::sk_to_pk(&self.0))
    }
}

impl fmt::Debug for RecoveryKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RecoveryKey(<secret>)")
    }
}

impl RecoveryPublicKey {
    pub fn from_pem(text: &str) -> Result<Self> {
        ensure!(
            !armor::holds(PRIVATE_LABEL, text),
            "this is the private half of a recovery key, which belongs offline; give the public half"
        );
        let key = Deserializable::from_bytes(&decode(PUBLIC_LABEL, text)?);
        key.map(Self).ok().context(DAMAGED)
    }

    pub fn to_pem(&self) -> String {
        encode(PUBLIC_LABEL, &self.0.to_bytes()).to_string()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        <[u8; 32]>::from(Sha256::digest(self.0.to_bytes())).into()
    }
}

/// Almost any bytes parse as a key. Without a checksum, a mistyped public key would go unnoticed
/// until a restore failed.
fn checksum(key: &[u8]) -> [u8; 4] {
    let digest = Sha256::digest(key);
    std::array::from_fn(|index| digest[index])
}

fn encode(label: &str, key: &[u8]) -> Zeroizing<String> {
    armor::encode(label, &Zeroizing::new([key, &checksum(key)].concat()))
}

fn decode(label: &str, text: &str) -> Result<Zeroizing<Vec<u8>>> {
    match armor::decode(label, text)?.split_last_chunk() {
        Some((key, sum)) if *sum == checksum(key) => Ok(key.to_vec().into()),
        _ => Err(anyhow::anyhow!(DAMAGED)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_letter_in_a_key_is_noticed() {
        let key = RecoveryKey::generate();
        let mistyped = |text: &str| {
            let mut text = text.to_owned();
            let wrong = if &text[70..71] == "A" { "B" } else { "A" };
            text.replace_range(70..71, wrong);
            text
        };
        let (private, public) = (key.to_pem(), key.public_key().to_pem());
        assert_eq!(
            RecoveryKey::from_pem(&private).unwrap().public_key(),
            RecoveryPublicKey::from_pem(&public).unwrap()
        );
        assert!(RecoveryKey::from_pem(&mistyped(&private)).is_err());
        assert!(RecoveryPublicKey::from_pem(&mistyped(&public)).is_err());
    }
}
