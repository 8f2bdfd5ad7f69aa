//! SHA-256, HMAC and HKDF over inputs given in parts, and the secret that they yield.
//!
//! The hash is aws-lc's. A handshake hashes up to 70 KB, and on a processor without SHA
//! instructions, its assembly is more than twice as fast as the `sha2` crate.

use std::fmt;

use aws_lc_rs::{digest, hmac};
use rand_core::CryptoRng;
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
        let mut key = Self::zero();
        hmac(&mut key.0, salt, &[ikm]);
        key.expand(info)
    }

    /// `Expand(self, info)`. Its 32 bytes are the first block of HKDF-Expand.
    pub(crate) fn expand(&self, info: &[&[u8]]) -> Self {
        let mut secret = Self::zero();
        hmac(&mut secret.0, self.expose(), &[info, &[&[1]]]);
        secret
    }

    /// `HMAC(self, message)`.
    pub(crate) fn tag(&self, message: &[&[u8]]) -> [u8; TAG_LEN] {
        let mut tag = [0; TAG_LEN];
        hmac(&mut tag, self.expose(), &[message]);
        tag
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

fn hmac(output: &mut [u8; 32], key: &[u8], lists_of_parts: &[&[&[u8]]]) {
    // aws-lc wipes its context, but returns the result by value.
    wiping_stack::<{ 4 * 1024 }, _>(|| {
        let mut context = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, key));
        for part in lists_of_parts.iter().copied().flatten() {
            context.update(part);
        }
        output.copy_from_slice(context.sign().as_ref());
    });
}

pub(crate) fn sha256(parts: &[&[u8]]) -> [u8; 32] {
    let (mut context, mut hash) = (digest::Context::new(&digest::SHA256), [0; 32]);
    parts.iter().for_each(|part| context.update(part));
    hash.copy_from_slice(context.finish().as_ref());
    hash
}

/// Runs `operation`, then overwrites `DEPTH` bytes of the stack that it used. Secrets that are
/// passed by value leave copies there which no destructor sees.
pub(crate) fn wiping_stack<const DEPTH: usize, T>(operation: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn below_this_frame<T>(operation: impl FnOnce() -> T) -> T {
        operation()
    }
    let result = below_this_frame(operation);
    zeroize::zeroize_stack::<DEPTH>();
    result
}

pub(crate) fn write_hex(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
}

#[cfg(test)]
mod tests {
    use ::hmac::{Hmac, KeyInit, Mac};
    use hkdf::Hkdf;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sha2::{Digest, Sha256};

    use super::*;

    proptest! {
        #![proptest_config(amphikey_testkit::seeded(64))]

        #[test]
        fn every_function_agrees_with_rustcrypto(
            salt in vec(any::<u8>(), 0..80),
            parts in vec(vec(any::<u8>(), 0..150), 0..4),
        ) {
            let parts = Vec::from_iter(parts.iter().map(Vec::as_slice));
            let (whole, mut expected) = (parts.concat(), [0; 32]);
            Hkdf::<Sha256>::new(Some(&salt), &whole).expand(&whole, &mut expected).unwrap();
            let secret = Secret::derive(&salt, &parts, &parts);
            prop_assert_eq!(secret.expose(), &expected);

            let mac = Hmac::<Sha256>::new_from_slice(&expected).unwrap().chain_update(&whole);
            prop_assert!(mac.verify_slice(&secret.tag(&parts)).is_ok());
            prop_assert_eq!(sha256(&parts), <[u8; 32]>::from(Sha256::digest(&whole)));
        }
    }
}
