//! One private file, sealed under the vault key.

use amphikey::{Identity, PublicKey};
use anyhow::{Context, Result, ensure};
use zeroize::Zeroizing;

use super::{KeyId, VaultKey};
use crate::armor;

const LABEL: &str = "AMPHIKEY ENCRYPTED FILE";
const ID_LEN: usize = size_of::<KeyId>();
const PUBLIC_KEY_AT: usize = ID_LEN + 2;

/// A signing key's public half stays readable, so that only signing needs the passphrase. It is
/// in the same file, so that the two can never be out of step.
#[derive(Debug)]
pub struct Sealed {
    bytes: Vec<u8>,
    header_len: usize,
}

impl Sealed {
    pub fn new(key: &VaultKey, text: &str) -> Result<Self> {
        let public_key = Identity::from_pem(text).map(|identity| identity.public_key().to_der());
        let public_key = public_key.unwrap_or_default();
        let len = u16::try_from(public_key.len())?.to_be_bytes();
        let header = [key.id.as_slice(), &len, &public_key].concat();
        Ok(Self {
            bytes: key.cipher.seal(&header, text.as_bytes())?,
            header_len: header.len(),
        })
    }

    pub fn is_in(text: &str) -> bool {
        armor::holds(LABEL, text)
    }

    pub fn from_pem(text: &str) -> Result<Self> {
        Self::from_bytes(armor::decode(LABEL, text)?.to_vec())
    }

    fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let header_len = bytes
            .get(ID_LEN..)
            .and_then(<[u8]>::first_chunk)
            .map(|len| PUBLIC_KEY_AT + usize::from(u16::from_be_bytes(*len)))
            .filter(|len| *len <= bytes.len())
            .context("it is cut short")?;
        Ok(Self { bytes, header_len })
    }

    pub fn to_pem(&self) -> Zeroizing<String> {
        armor::encode(LABEL, &self.bytes)
    }

    /// Only [`open`](Self::open) proves that it has not been altered.
    pub fn public_key(&self) -> Result<PublicKey> {
        Ok(PublicKey::from_der(
            &self.bytes[PUBLIC_KEY_AT..self.header_len],
        )?)
    }

    pub fn open(&self, key: &VaultKey) -> Result<Zeroizing<String>> {
        ensure!(
            self.bytes.starts_with(&key.id),
            "it was encrypted with another vault.pem than this folder's"
        );
        let text = key.cipher.open(&self.bytes, self.header_len);
        let text = text.context("it is damaged or has been altered")?;
        Ok(str::from_utf8(&text)?.to_owned().into())
    }
}

#[cfg(test)]
mod tests {
    use amphikey::Algorithm;

    use super::*;

    #[test]
    fn no_byte_can_be_changed_or_cut_off() {
        let identity = Identity::generate(Algorithm::MlDsa65, &mut rand::rng()).unwrap();
        let (key, text) = (
            VaultKey::generate(),
            identity.to_pem(&mut rand::rng()).unwrap(),
        );
        let sealed = Sealed::from_pem(&Sealed::new(&key, &text).unwrap().to_pem()).unwrap();
        assert_eq!(sealed.open(&key).unwrap(), text);
        assert_eq!(sealed.public_key().unwrap(), *identity.public_key());
        assert!(sealed.open(&VaultKey::generate()).is_err());

        for index in 0..sealed.bytes.len() {
            let mut changed = sealed.bytes.clone();
            changed[index] ^= 1;
            for bytes in [changed, sealed.bytes[..index].to_vec()] {
                assert!(
                    Sealed::from_bytes(bytes)
                        .and_then(|it| it.open(&key))
                        .is_err()
                );
            }
        }
    }
}
