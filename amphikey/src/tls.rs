//! The cryptography of AmphiKey in TLS 1.3, for adapters to a TLS library.
//!
//! Applications want `amphikey-rustls`. The key shares here authenticate nobody: that is the job
//! of CertificateVerify, for which there is [`VerifyInput`].

use rand_core::CryptoRng;

pub use crate::handshake::key_share::{KeyShare, SharedSecret, answer};
use crate::kdf::Secret;
use crate::{Error, Identity, LinkKey, PublicKey, labels};

/// What a TLS 1.3 CertificateVerify covers (RFC 8446, section 4.4.3).
///
/// No other bytes can be put in one. So what is signed through it can never pass as an AmphiKey
/// handshake message, or as anything else that an [`Identity`] signs.
#[derive(Debug, Clone, Copy)]
pub struct VerifyInput<'a>(&'a [u8]);

impl<'a> VerifyInput<'a> {
    /// Accepts only the padding, either end's context string and a SHA-256 or SHA-384 hash.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let labelled = bytes.strip_prefix(labels::TLS_VERIFY_PADDING)?;
        let hash = labelled
            .strip_prefix(labels::TLS_SERVER_VERIFY)
            .or_else(|| labelled.strip_prefix(labels::TLS_CLIENT_VERIFY))?;
        matches!(hash.len(), 32 | 48).then_some(Self(bytes))
    }

    /// The proof of Authenticated Mode.
    pub fn sign<R: CryptoRng + ?Sized>(
        self,
        identity: &Identity,
        rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        identity.sign(&[self.0], rng)
    }

    /// Checks what [`sign`](Self::sign) made.
    pub fn verify_signature(self, key: &PublicKey, signature: &[u8]) -> Result<(), Error> {
        key.verify(&[self.0], signature).map(drop)
    }

    /// The proof of Deniable Mode, which either holder of `link` can make.
    pub fn tag(self, link: &LinkKey) -> [u8; 32] {
        tag_key(link).tag(&[self.0])
    }

    /// Checks what [`tag`](Self::tag) made, in constant time.
    pub fn verify_tag(self, link: &LinkKey, tag: &[u8]) -> Result<(), Error> {
        tag_key(link).verify_tag(&[self.0], tag).map(drop)
    }
}

fn tag_key(link: &LinkKey) -> Secret {
    link.secret().expand(&[labels::TLS_TAG_KEY])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input(end: &str, hash_len: usize) -> Vec<u8> {
        let text = format!("{:64}TLS 1.3, {end} CertificateVerify\0", "");
        [text.into_bytes(), vec![7; hash_len]].concat()
    }

    #[test]
    fn nothing_but_a_certificate_verify_can_be_signed() {
        assert!(VerifyInput::new(&input("server", 32)).is_some());
        assert!(VerifyInput::new(&input("client", 48)).is_some());
        for other in [
            input("server", 33),
            input("client", 0),
            input("broker", 32),
            input("server", 32)[1..].to_vec(),
            [labels::SERVER_SIGNATURE, &input("server", 32)].concat(),
            [labels::CLIENT_SIGNATURE, &[0; 114]].concat(),
            Vec::new(),
        ] {
            assert!(VerifyInput::new(&other).is_none());
        }
    }

    #[test]
    fn a_tag_is_the_documented_hmac_and_serves_one_end_only() {
        let link = LinkKey::from_bytes(&[1; 48]).unwrap();
        let (server, client) = (input("server", 32), input("client", 32));
        let [server, client] = [&server, &client].map(|bytes| VerifyInput::new(bytes).unwrap());

        let tag = server.tag(&link);
        // From Python's `hmac`.
        let expected = "521d83e4223520f4474eb42cf38a6159de36ab41aa23544ec8e90f0d5e2ff04d";
        assert_eq!(hex::encode(tag), expected);
        assert_eq!(server.verify_tag(&link, &tag), Ok(()));
        assert_eq!(client.verify_tag(&link, &tag), Err(Error::Tag));
    }
}
