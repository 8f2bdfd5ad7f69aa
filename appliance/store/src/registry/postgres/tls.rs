//! `sslmode` and `sslrootcert`. Whoever can pose as the database decides which keys are trusted,
//! so a server on another machine is verified even where libpq would not.

use std::path::Path;
use std::sync::Arc;

use amphikey_model::config::database_url::Protection;
use anyhow::{Context, Result, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode as Negotiation;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::files::read_text;

pub(super) fn negotiation(protection: &Protection) -> Negotiation {
    match protection {
        Protection::None => Negotiation::Disable,
        Protection::IfOffered => Negotiation::Prefer,
        Protection::Unverified | Protection::Verified { .. } => Negotiation::Require,
    }
}

/// Reads the roots anew, so that changing them needs no restart.
pub(super) fn connector(protection: &Protection) -> Result<MakeRustlsConnect> {
    let provider = crypto::aws_lc_rs::default_provider();
    let verifier = Verifier {
        algorithms: provider.signature_verification_algorithms,
        trust: match protection {
            Protection::Verified { roots, checks_name } => {
                Some(TrustAnchors::load(roots.as_deref(), *checks_name)?)
            }
            _ => None,
        },
    };
    let config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok(MakeRustlsConnect::new(config))
}

#[derive(Debug)]
struct Verifier {
    algorithms: WebPkiSupportedAlgorithms,
    trust: Option<TrustAnchors>,
}

#[derive(Debug)]
struct TrustAnchors {
    roots: RootCertStore,
    /// Those of `sslrootcert`. A server's own self-signed certificate is commonly among them, and
    /// is commonly marked as an authority, which path building refuses.
    pinned: Vec<CertificateDer<'static>>,
    checks_name: bool,
}

impl TrustAnchors {
    fn load(file: Option<&Path>, checks_name: bool) -> Result<Self> {
        let (mut roots, mut pinned) = (RootCertStore::empty(), Vec::new());
        if let Some(path) = file {
            pinned = CertificateDer::pem_slice_iter(read_text(path)?.as_bytes())
                .collect::<Result<_, _>>()
                .with_context(|| format!("cannot use {}", path.display()))?;
            ensure!(
                !pinned.is_empty(),
                "{} holds no PEM certificate",
                path.display()
            );
            roots.add_parsable_certificates(pinned.iter().cloned());
        } else {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        Ok(Self {
            roots,
            pinned,
            checks_name,
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(trust) = &self.trust {
            let parsed = ParsedCertificate::try_from(own)?;
            if !trust.pinned.contains(own) {
                let (roots, algorithms) = (&trust.roots, self.algorithms.all);
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    roots,
                    intermediates,
                    now,
                    algorithms,
                )?;
            }
            if trust.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
