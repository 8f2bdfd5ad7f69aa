//! Private keys encrypted at rest.
//!
//! One random [`VaultKey`] seals every private file of a node, and the passphrase seals only that
//! key. So Argon2id runs once in a process, and a change of passphrase replaces a single file
//! without disturbing a running node.
//! `docs/specification/file-formats.md` has the formats.

mod passphrase;
mod portable;
mod sealed;
mod wrapped;

use std::fmt;

use amphikey_model::random;
use anyhow::{Result, anyhow};
use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use rand::Rng;
use zeroize::Zeroizing;

pub use self::passphrase::{Passphrase, Purpose};
pub use self::portable::PortableSecret;
pub use self::sealed::Sealed;
pub use self::wrapped::Wrapped;

const KEY_LEN: usize = 32;

/// Tells one vault key from another. It is random, and public.
type KeyId = [u8; 16];

/// The key that encrypts a node's private files.
#[derive(Clone)]
pub struct VaultKey {
    id: KeyId,
    cipher: Cipher,
}

impl VaultKey {
    pub fn generate() -> Self {
        let mut cipher = Cipher::default();
        random::system().fill_bytes(&mut *cipher.0);
        Self {
            id: rand::random(),
            cipher,
        }
    }
}

impl fmt::Debug for VaultKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("VaultKey(<secret>)")
    }
}

/// ChaCha20-Poly1305 with random nonces, which suits a key that seals a few thousand files at most.
#[derive(Clone, Default)]
struct Cipher(Zeroizing<[u8; KEY_LEN]>);

impl Cipher {
    /// The header, a nonce, the ciphertext and its tag. The tag covers the header too.
    fn seal(&self, header: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let mut body = Zeroizing::new(plaintext.to_vec());
        let tag = self.key().and_then(|key| {
            let nonce = Nonce::assume_unique_for_key(nonce);
            key.seal_in_place_separate_tag(nonce, Aad::from(header), &mut body)
                .ok()
        });
        let tag = tag.ok_or_else(|| anyhow!("the cipher failed"))?;
        Ok([header, &nonce, &body, tag.as_ref()].concat())
    }

    /// Opens what [`seal`](Self::seal) made from a header of this length.
    fn open(&self, sealed: &[u8], header_len: usize) -> Option<Zeroizing<Vec<u8>>> {
        let (header, rest) = sealed.split_at_checked(header_len)?;
        let (nonce, body) = rest.split_first_chunk()?;
        let mut body = Zeroizing::new(body.to_vec());
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let opened = self
            .key()?
            .open_in_place(nonce, Aad::from(header), &mut body);
        let len = opened.ok()?.len();
        body.truncate(len);
        Some(body)
    }

    fn key(&self) -> Option<LessSafeKey> {
        let key = UnboundKey::new(&CHACHA20_POLY1305, &*self.0);
        key.ok().map(LessSafeKey::new)
    }
}
