//! X.509 chains under a utility's own authorities.

use std::sync::Arc;

use amphikey::{KeyError, Mode, PublicKey};
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::CertificateDer;
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};

use crate::{ConfigError, provider};

/// A node's own chain, and the judges of its peers' chains.
#[derive(Debug)]
pub(crate) struct Certificates {
    pub(crate) chain: Vec<CertificateDer<'static>>,
    pub(crate) servers: Arc<dyn ServerCertVerifier>,
    pub(crate) clients: Arc<dyn ClientCertVerifier>,
}

impl Certificates {
    pub(crate) fn new(
        own_key: &PublicKey,
        chain: Vec<CertificateDer<'static>>,
        authorities: Vec<CertificateDer<'static>>,
    ) -> Result<Self, ConfigError> {
        let certified = chain.first().and_then(|first| subject_key(first).ok());
        if certified.as_ref() != Some(own_key) {
            return Err(ConfigError::Chain);
        }

        let mut roots = RootCertStore::empty();
        for authority in authorities {
            roots.add(authority).map_err(|_| ConfigError::Authorities)?;
        }
        let roots = Arc::new(roots);
        let provider = provider::for_mode(Mode::Authenticated, false);
        let servers = WebPkiServerVerifier::builder_with_provider(roots.clone(), provider.clone());
        let clients = WebPkiClientVerifier::builder_with_provider(roots, provider);
        Ok(Self {
            chain,
            servers: servers.build().map_err(|_| ConfigError::Authorities)?,
            clients: clients.build().map_err(|_| ConfigError::Authorities)?,
        })
    }
}

/// The key that a certificate is for. This does not validate the certificate.
pub(crate) fn subject_key(certificate: &CertificateDer<'_>) -> Result<PublicKey, KeyError> {
    let parsed = ParsedCertificate::try_from(certificate).map_err(|_| KeyError::Invalid)?;
    PublicKey::from_der(&parsed.subject_public_key_info())
}
