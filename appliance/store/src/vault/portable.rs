//! Secrets for another machine, such as a cluster invitation, encrypted under a passphrase.

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::wrapped::{LEN, Wrapped};
use super::{Passphrase, VaultKey};
use crate::armor;

const CHECKSUM_LEN: usize = 4;
const DAMAGED: &str = "it is damaged; copy it again";

/// A fresh vault key in the format of `vault.pem`, the content encrypted under it, and a checksum
/// that tells a damaged file from a wrong passphrase.
#[derive(Debug)]
pub struct PortableSecret {
    key: Wrapped,
    sealed: Vec<u8>,
}

impl PortableSecret {
    pub fn new(passphrase: &Passphrase, content: &[u8]) -> Result<Self> {
        let vault_key = VaultKey::generate();
        let key = Wrapped::new(&vault_key, passphrase)?;
        let sealed = vault_key.cipher.seal(key.as_bytes(), content)?;
        Ok(Self { key, sealed })
    }

    pub fn to_pem(&self, label: &str) -> Zeroizing<String> {
        let checksum = Sha256::digest(&self.sealed);
        armor::encode(label, &[&self.sealed, &checksum[..CHECKSUM_LEN]].concat())
    }

    pub fn from_pem(label: &str, text: &str) -> Result<Self> {
        let bytes = armor::decode(label, text)?;
        let (sealed, checksum) = bytes.split_last_chunk::<CHECKSUM_LEN>().context(DAMAGED)?;
        ensure!(Sha256::digest(sealed).starts_with(checksum), DAMAGED);
        Ok(Self {
            key: Wrapped::from_bytes(sealed.get(..LEN).context(DAMAGED)?)?,
            sealed: sealed.into(),
        })
    }

    pub fn open(&self, passphrase: &Passphrase) -> Result<Zeroizing<Vec<u8>>> {
        let wrong = || format!("the passphrase from {} does not open it", passphrase.source);
        let key = self.key.open(passphrase)?.with_context(wrong)?;
        let content = key.cipher.open(&self.sealed, LEN);
        content.context("it has been altered")
    }
}
