//! SHA-256, HMAC and HKDF over inputs given in parts, and the secret that they yield.

use std::fmt;

use hkdf::{Hkdf, HkdfExtract};
use hmac::{Hmac, KeyInit, Mac};
use rand_core::CryptoRng;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use zeroize::Zeroize;

use crate::Error;

pub(crate) const TAG_LEN: usize = 32;

/// 32 secret bytes. They live on the heap, so that a move leaves no copy that is never wiped.
#[derive(Clone)]
pub(crate) struct Secret(Box<[u8; 32]>);

impl Secret {
    pub(crate) fn zero() -> Self {
        Self(Box::new([0; 32]))
    }

    pub(crate) fn random<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut secret = Self::zero();
        rng.fill_bytes(&mut *secret.0);
        secret
    }

    pub(crate) fn copy_of(bytes: &[u8; 32]) -> Self {
        let mut secret = Self::zero();
        secret.0.copy_from_slice(bytes);
        secret
    }

    pub(crate) fn expose(&self) -> &[u8; 32] {
        &self.0
    }

    /// `HKDF(salt, ikm, info)`.
    pub(crate) fn derive(salt: &[u8], ikm: &[&[u8]], info: &[&[u8]]) -> Self {
        let mut extract = HkdfExtract::<Sha256>::new(Some(salt));
        ikm.iter().for_each(|part| extract.input_ikm(part));
        let (mut key, hkdf) = extract.finalize();
        key.as_mut_slice().zeroize();
        Self::output_of(&hkdf, info)
    }

    /// `Expand(self, info)`.
    pub(crate) fn expand(&self, info: &[&[u8]]) -> Self {
        let hkdf = Hkdf::from_prk(self.expose()).expect("32 bytes are a whole SHA-256 key");
        Self::output_of(&hkdf, info)
    }

    fn output_of(hkdf: &Hkdf<Sha256>, info: &[&[u8]]) -> Self {
        let mut secret = Self::zero();
        hkdf.expand_multi_info(info, &mut *secret.0)
            .expect("32 bytes are within HKDF's output limit");
        secret
    }

    /// `HMAC(self, message)`.
    pub(crate) fn tag(&self, message: &[&[u8]]) -> [u8; TAG_LEN] {
        let mut mac =
            Hmac::<Sha256>::new_from_slice(self.expose()).expect("HMAC takes keys of any length");
        message.iter().for_each(|part| mac.update(part));
        mac.finalize().into_bytes().into()
    }

    pub(crate) fn verify_tag(&self, message: &[&[u8]], tag: &[u8]) -> Result<Verified, Error> {
        if equal(&self.tag(message), tag) {
            Ok(Verified::checked())
        } else {
            Err(Error::Tag)
        }
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        equal(self.expose(), other.expose())
    }
}

impl Eq for Secret {}

impl Drop for Secret {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

/// Proof that a tag or a signature was checked. No session can be built without one.
#[derive(Debug)]
pub(crate) struct Verified(());

impl Verified {
    /// Only the two verifiers, of tags and of signatures, call this.
    pub(crate) fn checked() -> Self {
        Self(())
    }
}

/// Compares in a time that depends only on the lengths.
fn equal(secret: &[u8], other: &[u8]) -> bool {
    let matches = bool::from(secret.ct_eq(other));
    // Public: the verdict.
    #[cfg(amphikey_memcheck)]
    let matches = memcheck::declassify(matches);
    matches
}

pub(crate) fn sha256(parts: &[&[u8]]) -> [u8; 32] {
    let mut hash = Sha256::new();
    parts.iter().for_each(|part| hash.update(part));
    hash.finalize().into()
}

pub(crate) fn write_hex(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
}
