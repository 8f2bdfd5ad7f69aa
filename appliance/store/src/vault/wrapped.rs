//! The vault key, sealed under a passphrase.

use anyhow::{Context, Result, anyhow, ensure};
use argon2::{Algorithm, Argon2, Block, Params, Version};
use zeroize::Zeroizing;

use super::{Cipher, KEY_LEN, KeyId, Passphrase, VaultKey};
use crate::armor;

const LABEL: &str = "AMPHIKEY VAULT KEY";
const HEADER_LEN: usize = 16 + 3 * 4 + 16;
pub(super) const LEN: usize = HEADER_LEN + 12 + KEY_LEN + 16;

/// What Argon2id spends on one guess.
#[derive(Debug, Clone, Copy)]
struct Cost {
    kibibytes: u32,
    passes: u32,
    lanes: u32,
}

impl Cost {
    /// RFC 9106's choice for machines with little memory. The allocator gives a block of this size
    /// straight back to the system, so a running node does not keep it.
    const USUAL: Self = Self {
        kibibytes: 64 * 1024,
        passes: 3,
        lanes: 4,
    };

    /// A damaged file must not exhaust the memory or hang the start.
    fn is_bounded(self) -> bool {
        (8 * 1024..=256 * 1024).contains(&self.kibibytes)
            && (1..=16).contains(&self.passes)
            && (1..=16).contains(&self.lanes)
    }

    fn derive(self, passphrase: &Passphrase, salt: &[u8; 16]) -> Result<Cipher> {
        let failed = |error| anyhow!("Argon2id failed: {error}");
        let params =
            Params::new(self.kibibytes, self.passes, self.lanes, Some(KEY_LEN)).map_err(failed)?;
        // Our own, because the crate would free its memory without wiping it.
        let mut memory = Zeroizing::new(Vec::new());
        memory
            .try_reserve_exact(params.block_count())
            .context("there is too little memory for Argon2id")?;
        memory.resize(params.block_count(), Block::default());

        let mut cipher = Cipher::default();
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into_with_memory(
                passphrase.as_bytes(),
                salt,
                &mut *cipher.0,
                &mut *memory,
            )
            .map_err(failed)?;
        Ok(cipher)
    }
}

/// The content of `vault.pem`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wrapped([u8; LEN]);

impl Wrapped {
    pub fn new(key: &VaultKey, passphrase: &Passphrase) -> Result<Self> {
        let (cost, salt) = (Cost::USUAL, rand::random());
        let numbers = [cost.kibibytes, cost.passes, cost.lanes].map(u32::to_be_bytes);
        let cipher = cost.derive(passphrase, &salt)?;
        let header = [&key.id, numbers.as_flattened(), &salt].concat();
        Self::from_bytes(&cipher.seal(&header, &*key.cipher.0)?)
    }

    pub fn from_pem(text: &str) -> Result<Self> {
        Self::from_bytes(&armor::decode(LABEL, text)?)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let wrapped = Self(bytes.try_into().ok().context("it is damaged")?);
        ensure!(
            wrapped.cost().is_bounded(),
            "it is damaged: its Argon2id parameters are out of bounds"
        );
        Ok(wrapped)
    }

    pub fn to_pem(&self) -> Zeroizing<String> {
        armor::encode(LABEL, &self.0)
    }

    pub fn holds(&self, key: &VaultKey) -> bool {
        self.id() == key.id
    }

    /// `None` means a wrong passphrase, or a file that has been altered.
    pub fn open(&self, passphrase: &Passphrase) -> Result<Option<VaultKey>> {
        let wrapping = self.cost().derive(passphrase, &self.field(28))?;
        Ok(wrapping.open(&self.0, HEADER_LEN).map(|key| {
            let mut cipher = Cipher::default();
            cipher.0.copy_from_slice(&key);
            VaultKey {
                id: self.id(),
                cipher,
            }
        }))
    }

    fn id(&self) -> KeyId {
        self.field(0)
    }

    fn cost(&self) -> Cost {
        let [kibibytes, passes, lanes] = [16, 20, 24].map(|at| u32::from_be_bytes(self.field(at)));
        Cost {
            kibibytes,
            passes,
            lanes,
        }
    }

    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[offset + index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_passphrase_opens_it_and_its_cost_is_bounded() {
        let [right, wrong] = ["the right words", "the wrong words"]
            .map(|words| Passphrase::new(words, "a test".into()));
        let key = VaultKey::generate();
        let wrapped = Wrapped::from_pem(&Wrapped::new(&key, &right).unwrap().to_pem()).unwrap();
        assert_eq!(
            wrapped.open(&right).unwrap().unwrap().cipher.0,
            key.cipher.0
        );
        assert!(wrapped.open(&wrong).unwrap().is_none());

        let mut renamed = wrapped.clone();
        renamed.0[0] ^= 1;
        assert!(renamed.open(&right).unwrap().is_none());

        for (offset, number) in [16, 20, 24]
            .into_iter()
            .flat_map(|at| [(at, 0), (at, u32::MAX)])
        {
            let mut bytes = wrapped.0;
            bytes[offset..offset + 4].copy_from_slice(&number.to_be_bytes());
            let error = Wrapped::from_bytes(&bytes).unwrap_err().to_string();
            assert!(error.contains("out of bounds"), "{error}");
        }
    }
}
