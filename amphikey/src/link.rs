//! Link keys: the pairwise secrets that authenticate Deniable Mode.

use std::fmt;

use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::kdf::{Secret, write_hex};
use crate::{Fingerprint, KeyError, labels, pem};

const FORMAT_VERSION: u8 = 1;

/// Names one generation of a client's link key. It is public.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Epoch([u8; 16]);

impl Epoch {
    /// What a client sends while it has no link key.
    pub const NONE: Self = Self([0; 16]);

    /// A new epoch.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut bytes = [0; 16];
        rng.fill_bytes(&mut bytes);
        Self(bytes)
    }

    /// The epoch as it travels in an Open.
    pub fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl From<[u8; 16]> for Epoch {
    fn from(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }
}

impl fmt::Debug for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_hex(f, &self.0)
    }
}

/// The server's one secret, from which it derives the link key of every client.
#[derive(Debug, Clone)]
pub struct LinkSecret(Secret);

impl LinkSecret {
    const LABEL: &str = "AMPHIKEY LINK SECRET";

    /// A new secret.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self(Secret::random(rng))
    }

    /// The link key of one client in one epoch.
    pub fn derive(&self, client: &Fingerprint, epoch: Epoch) -> LinkKey {
        let key = self
            .0
            .expand(&[labels::LINK_KEY, client.as_bytes(), epoch.as_bytes()]);
        LinkKey { epoch, key }
    }

    /// The key of the enrolment token with this id, which takes an epoch's place. It is for
    /// whichever client holds the token.
    pub fn derive_token(&self, id: Epoch) -> LinkKey {
        let key = self.0.expand(&[labels::TOKEN, id.as_bytes()]);
        LinkKey { epoch: id, key }
    }

    /// A tag by which servers that share this secret know that one of them has written `record`.
    pub fn vouch(&self, record: &[u8]) -> [u8; 32] {
        self.0.expand(&[labels::MEMBER_TAG_KEY]).tag(&[record])
    }

    /// Checks what [`vouch`](Self::vouch) made, in constant time.
    pub fn has_vouched(&self, record: &[u8], tag: &[u8]) -> bool {
        let key = self.0.expand(&[labels::MEMBER_TAG_KEY]);
        key.verify_tag(&[record], tag).is_ok()
    }

    /// The secret as a versioned PEM block, unencrypted.
    pub fn to_pem(&self) -> Zeroizing<String> {
        encode_versioned(Self::LABEL, self.0.expose())
    }

    /// Reads what [`to_pem`](Self::to_pem) wrote.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        nonzero_secret(&decode_versioned(Self::LABEL, text)?).map(Self)
    }
}

/// The key of one client and server pair, with its epoch.
///
/// Whoever holds it can pose as either end of that pair, in Deniable Mode only.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkKey {
    epoch: Epoch,
    key: Secret,
}

impl LinkKey {
    const LABEL: &str = "AMPHIKEY LINK KEY";

    /// The epoch that an Open names to use this key.
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// The 16 bytes of the epoch, then the 32 of the key.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new([self.epoch.as_bytes().as_slice(), self.key.expose()].concat())
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// An all-zero key would authenticate nobody, and is refused. Ask for that by name, with
    /// [`Credentials::Anonymous`](crate::Credentials::Anonymous).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, KeyError> {
        let (epoch, key) = bytes.split_first_chunk().ok_or(KeyError::Invalid)?;
        Ok(Self {
            epoch: Epoch(*epoch),
            key: nonzero_secret(key)?,
        })
    }

    /// The key as a versioned PEM block, unencrypted.
    pub fn to_pem(&self) -> Zeroizing<String> {
        encode_versioned(Self::LABEL, &self.to_bytes())
    }

    /// Reads what [`to_pem`](Self::to_pem) wrote.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        Self::from_bytes(&decode_versioned(Self::LABEL, text)?)
    }

    pub(crate) fn secret(&self) -> &Secret {
        &self.key
    }
}

fn nonzero_secret(bytes: &[u8]) -> Result<Secret, KeyError> {
    let secret = Secret::copy_of(bytes.try_into().map_err(|_| KeyError::Invalid)?);
    if secret == Secret::zero() {
        return Err(KeyError::Invalid);
    }
    Ok(secret)
}

fn encode_versioned(label: &'static str, body: &[u8]) -> Zeroizing<String> {
    let content = Zeroizing::new([&[FORMAT_VERSION], body].concat());
    Zeroizing::new(pem::encode(label, &content))
}

fn decode_versioned(label: &'static str, text: &str) -> Result<Zeroizing<Vec<u8>>, KeyError> {
    match pem::decode(label, text)?.split_first() {
        Some((&FORMAT_VERSION, body)) => Ok(Zeroizing::new(body.to_vec())),
        Some((&version, _)) => Err(KeyError::Version(version)),
        None => Err(KeyError::Invalid),
    }
}
