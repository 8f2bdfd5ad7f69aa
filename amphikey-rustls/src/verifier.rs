//! Judges the peer's Certificate and CertificateVerify, as a client or as a server.
//!
//! rustls asks about the two messages in turn, and a handshake needs both answers. The peer store
//! is asked at the second, so that the key that it trusts is the very one that checks the proof.

use std::sync::Arc;

use amphikey::tls::VerifyInput;
use amphikey::{Epoch, PublicKey};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, PeerIncompatible, SignatureScheme};

use crate::Refusal;
use crate::certificates::{self, Certificates};
use crate::code_points::{self, LINK_SCHEME, RACCOON_SCHEME};
use crate::gate::Gate;
use crate::link::{self, LinkName};

#[derive(Debug)]
pub(crate) struct Verifier {
    gate: Gate,
    expects: Credential,
    hint: Option<[DistinguishedName; 1]>,
}

/// What the peer must present.
#[derive(Debug)]
pub(crate) enum Credential {
    RawKey,
    Chain(Arc<Certificates>),
    /// A fingerprint, proved with the link key of this epoch or of any that the store holds.
    Link(Option<Epoch>),
}

impl Verifier {
    pub(crate) fn new(gate: Gate, expects: Credential) -> Self {
        Self {
            gate,
            expects,
            hint: None,
        }
    }

    /// A Deniable client's verifier, which is also how rustls learns the name of the link.
    pub(crate) fn naming(gate: Gate, link: LinkName) -> Self {
        Self {
            hint: Some([link.encode()]),
            ..Self::new(gate, Credential::Link(Some(link.epoch)))
        }
    }

    fn certificates(&self) -> Option<&Certificates> {
        match &self.expects {
            Credential::Chain(certificates) => Some(certificates),
            Credential::RawKey | Credential::Link(_) => None,
        }
    }

    fn schemes(&self) -> Vec<SignatureScheme> {
        match self.expects {
            Credential::Link(_) => vec![LINK_SCHEME],
            Credential::RawKey | Credential::Chain(_) => {
                vec![RACCOON_SCHEME, SignatureScheme::ML_DSA_65]
            }
        }
    }

    /// A raw key comes alone, and a chain holds no revoked issuer.
    fn check_issuers(&self, issuers: &[CertificateDer<'_>]) -> Result<(), Refusal> {
        if self.certificates().is_none() && !issuers.is_empty() {
            return Err(Refusal::Malformed);
        }
        issuers.iter().try_for_each(|issuer| {
            let issuer = certificates::subject_key(issuer).map_err(|_| Refusal::Malformed)?;
            self.gate.screen_issuer(issuer.fingerprint())
        })
    }

    fn check_proof(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        proof: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Refusal> {
        let input = VerifyInput::new(message).ok_or(Refusal::BadProof)?;
        let signed_by = |key: &PublicKey| {
            code_points::scheme_of(key.algorithm()) == Some(proof.scheme)
                && input.verify_signature(key, proof.signature()).is_ok()
        };
        let proved = match self.expects {
            Credential::RawKey => {
                let claimed = PublicKey::from_der(presented).map_err(|_| Refusal::Malformed)?;
                signed_by(&self.gate.trusted_key(claimed.fingerprint())?)
            }
            Credential::Chain(_) => {
                let key = certificates::subject_key(presented).map_err(|_| Refusal::Malformed)?;
                self.gate.screen(key.fingerprint())?;
                signed_by(&key)
            }
            Credential::Link(epoch) => {
                let keys = self
                    .gate
                    .link_keys(link::presented_name(presented)?, epoch)?;
                let tagged_by = |key| input.verify_tag(key, proof.signature()).is_ok();
                proof.scheme == LINK_SCHEME && keys.iter().any(tagged_by)
            }
        };
        proved
            .then(HandshakeSignatureValid::assertion)
            .ok_or(Refusal::BadProof)
    }
}

/// The methods that rustls's two verifier traits have in common.
macro_rules! proof_methods {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls12NotOfferedOrEnabled.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            presented: &CertificateDer<'_>,
            proof: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Ok(self.check_proof(message, presented, proof)?)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.schemes()
        }

        fn requires_raw_public_keys(&self) -> bool {
            self.certificates().is_none()
        }
    };
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(Certificates { servers, .. }) = self.certificates() {
            servers.verify_server_cert(presented, issuers, name, ocsp, now)?;
        }
        self.check_issuers(issuers)?;
        Ok(ServerCertVerified::assertion())
    }

    fn root_hint_subjects(&self) -> Option<&[DistinguishedName]> {
        self.hint.as_ref().map(|hint| hint.as_slice())
    }

    proof_methods!();
}

impl ClientCertVerifier for Verifier {
    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if let Some(Certificates { clients, .. }) = self.certificates() {
            clients.verify_client_cert(presented, issuers, now)?;
        }
        self.check_issuers(issuers)?;
        Ok(ClientCertVerified::assertion())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    proof_methods!();
}
