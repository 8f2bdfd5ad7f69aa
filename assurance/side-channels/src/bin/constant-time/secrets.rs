//! Where the cases get their secrets, and how they make sure of them.

use std::convert::Infallible;

use amphikey::{Epoch, LinkKey, LinkSecret};
use amphikey_side_channels::memcheck;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng, TryCryptoRng, TryRng};

/// A generator for what need not be followed.
pub fn public_rng() -> StdRng {
    StdRng::seed_from_u64(1)
}

/// A generator whose every byte is secret.
pub struct SecretRng(StdRng);

impl SecretRng {
    pub fn new() -> Self {
        Self(StdRng::seed_from_u64(2))
    }

    pub fn bytes<const LEN: usize>(&mut self) -> [u8; LEN] {
        let mut bytes = [0; LEN];
        self.fill_bytes(&mut bytes);
        bytes
    }

    pub fn link_key(&mut self) -> LinkKey {
        LinkSecret::generate(self).derive(&[1; 32].into(), Epoch::from([2; 16]))
    }
}

impl TryRng for SecretRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(u32::from_le_bytes(self.bytes()))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(u64::from_le_bytes(self.bytes()))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.fill_bytes(bytes);
        memcheck::classify(bytes);
        Ok(())
    }
}

impl TryCryptoRng for SecretRng {}

#[track_caller]
pub fn assert_secret(bytes: &[u8]) {
    let secret = memcheck::secret_bytes(bytes);
    assert_eq!(secret, bytes.len(), "memcheck has lost a secret");
}

#[track_caller]
pub fn assert_public(bytes: &[u8]) {
    let secret = memcheck::secret_bytes(bytes);
    assert_eq!(secret, 0, "an output holds more than was declassified");
}
