//! Makes this end's CertificateVerify.

use std::sync::Arc;

use amphikey::tls::VerifyInput;
use amphikey::{Identity, LinkKey};
use rustls::pki_types::CertificateDer;
use rustls::sign::{CertifiedKey, Signer, SigningKey};
use rustls::{Error, OtherError, SignatureAlgorithm, SignatureScheme};

use crate::code_points::{self, LINK_SCHEME};
use crate::provider::system_rng;

#[derive(Debug, Clone)]
pub(crate) enum Prover {
    Signature(Identity),
    Link(LinkKey),
}

impl Prover {
    /// Pairs the key with the entries of its Certificate message.
    pub(crate) fn presenting(self, entries: Vec<CertificateDer<'static>>) -> Arc<CertifiedKey> {
        Arc::new(CertifiedKey::new(entries, Arc::new(self)))
    }
}

impl SigningKey for Prover {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let scheme = match self {
            Self::Signature(identity) => code_points::scheme_of(identity.public_key().algorithm())?,
            Self::Link(_) => LINK_SCHEME,
        };
        let prover = offered.contains(&scheme).then(|| self.clone())?;
        Some(Box::new(Agreed { prover, scheme }))
    }

    /// Only TLS 1.2 has a use for this.
    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Unknown(0)
    }
}

/// A prover whose scheme the peer has offered to check.
#[derive(Debug)]
struct Agreed {
    prover: Prover,
    scheme: SignatureScheme,
}

impl Signer for Agreed {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let input = VerifyInput::new(message)
            .ok_or_else(|| Error::General("not a TLS 1.3 CertificateVerify".into()))?;
        match &self.prover {
            Prover::Signature(identity) => input
                .sign(identity, &mut system_rng())
                .map_err(|error| OtherError(Arc::new(error)).into()),
            Prover::Link(key) => Ok(input.tag(key).to_vec()),
        }
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme
    }
}
