use std::sync::Arc;

use amphikey::{Epoch, Fingerprint, Identity, Mode};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, ResolvesClientCert, Resumption};
use rustls::pki_types::CertificateDer;
use rustls::server::{
    AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage, ResolvesServerCert,
};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::TLS13;
use rustls::{ClientConfig, ServerConfig};

use crate::certificates::Certificates;
use crate::gate::Gate;
use crate::link::{ClientLink, LinkName, ServerLinks};
use crate::proof::Prover;
use crate::verifier::{Credential, Verifier};
use crate::{ConfigError, PeerStore, provider};

/// A node's key and whom it trusts. It builds that node's rustls configs, for either end.
///
/// Each config speaks one mode over TLS 1.3 and authenticates both ends. Resumption and early data
/// are off, since they would skip the peer store: leave them so.
#[derive(Debug, Clone)]
pub struct Endpoint {
    identity: Identity,
    gate: Gate,
    certificates: Option<Arc<Certificates>>,
    alpn: Vec<Vec<u8>>,
    ascon: bool,
}

impl Endpoint {
    /// A node that uses raw public keys, AES-GCM or ChaCha20-Poly1305, and no ALPN.
    pub fn new(identity: Identity, peers: Arc<dyn PeerStore>) -> Self {
        Self {
            gate: Gate {
                own: identity.fingerprint(),
                peers,
                pin: None,
                admits_replicas: false,
            },
            identity,
            certificates: None,
            alpn: Vec::new(),
            ascon: false,
        }
    }

    /// Sets the application protocols, such as `h2` and `http/1.1`, the most wanted first.
    #[must_use]
    pub fn with_alpn(mut self, protocols: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.alpn = Vec::from_iter(protocols.into_iter().map(|name| name.as_ref().to_vec()));
        self
    }

    /// Prefers Ascon-AEAD128 for records. It is used when both ends have asked for it.
    #[must_use]
    pub fn with_ascon(mut self) -> Self {
        self.ascon = true;
        self
    }

    /// Makes Authenticated Mode use X.509 in place of raw public keys. Its peers must do the same.
    ///
    /// `chain` starts with this node's certificate. A peer's chain must lead to one of
    /// `authorities` by ML-DSA-65 signatures alone. That peer need not be in the peer store, but is
    /// refused if the store has revoked its key or that of an intermediate authority.
    pub fn with_certificates(
        mut self,
        chain: Vec<CertificateDer<'static>>,
        authorities: Vec<CertificateDer<'static>>,
    ) -> Result<Self, ConfigError> {
        let certificates = Certificates::new(self.identity.public_key(), chain, authorities)?;
        self.certificates = Some(Arc::new(certificates));
        Ok(self)
    }

    /// Lets a peer hold this node's own key, for a cluster whose members share one. The peer store
    /// or an authority must still trust that key.
    ///
    /// The network can then turn a connection back to the member that made it, and TLS cannot
    /// tell. Have the members name themselves to each other inside the connection.
    #[must_use]
    pub fn with_replicas(mut self) -> Self {
        self.gate.admits_replicas = true;
        self
    }

    /// A config that connects to `server` and to nobody else. The peer store must trust that key
    /// too, or an authority vouch for it. The host name is checked only against a certificate.
    ///
    /// A Deniable config is tied to the epoch of the store's first link key for `server`. Build
    /// another, which is cheap, when that key is rotated.
    pub fn client_config(
        &self,
        mode: Mode,
        server: Fingerprint,
    ) -> Result<ClientConfig, ConfigError> {
        let gate = Gate {
            pin: Some(server),
            ..self.gate.clone()
        };
        match mode {
            Mode::Authenticated => Ok(self.signing_client(gate)),
            Mode::Deniable => {
                let keys = gate.peers.link_keys(&server);
                let name = LinkName {
                    client: gate.own,
                    server,
                    epoch: keys.first().ok_or(ConfigError::NoLinkKey(server))?.epoch(),
                };
                let verifier = Verifier::naming(gate.clone(), name);
                Ok(self.client(mode, verifier, Arc::new(ClientLink { gate, name })))
            }
        }
    }

    /// An Authenticated config that connects to any server whose certificate is valid for the host
    /// name. It needs [`with_certificates`](Self::with_certificates).
    pub fn client_config_by_name(&self) -> Result<ClientConfig, ConfigError> {
        match self.certificates {
            Some(_) => Ok(self.signing_client(self.gate.clone())),
            None => Err(ConfigError::NoCertificates),
        }
    }

    /// A config that serves one mode. To serve both on one port, use an `Acceptor`.
    pub fn server_config(&self, mode: Mode) -> ServerConfig {
        self.server(mode, None)
    }

    /// With `link`, a Deniable client must prove the link key of that epoch.
    pub(crate) fn server(&self, mode: Mode, link: Option<Epoch>) -> ServerConfig {
        let (expects, resolver): (_, Arc<dyn ResolvesServerCert>) = match (mode, &self.certificates)
        {
            (Mode::Deniable, _) => (
                Credential::Link(link),
                Arc::new(ServerLinks(self.gate.clone())),
            ),
            (Mode::Authenticated, None) => (
                Credential::RawKey,
                Arc::new(AlwaysResolvesServerRawPublicKeys::new(self.signing_key())),
            ),
            (Mode::Authenticated, Some(certificates)) => (
                Credential::Chain(certificates.clone()),
                Arc::new(SingleCertAndKey::from(self.signing_key())),
            ),
        };
        let mut config = ServerConfig::builder_with_provider(provider::for_mode(mode, self.ascon))
            .with_protocol_versions(&[&TLS13])
            .expect("the provider has a group and suites for TLS 1.3")
            .with_client_cert_verifier(Arc::new(Verifier::new(self.gate.clone(), expects)))
            .with_cert_resolver(resolver);
        config.alpn_protocols.clone_from(&self.alpn);
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        config.max_tls13_tickets = 0;
        config.max_early_data_size = 0;
        config
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn gate(&self) -> &Gate {
        &self.gate
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn has_certificates(&self) -> bool {
        self.certificates.is_some()
    }

    fn signing_client(&self, gate: Gate) -> ClientConfig {
        let (expects, resolver): (_, Arc<dyn ResolvesClientCert>) = match &self.certificates {
            None => (
                Credential::RawKey,
                Arc::new(AlwaysResolvesClientRawPublicKeys::new(self.signing_key())),
            ),
            Some(certificates) => (
                Credential::Chain(certificates.clone()),
                Arc::new(SingleCertAndKey::from(self.signing_key())),
            ),
        };
        self.client(Mode::Authenticated, Verifier::new(gate, expects), resolver)
    }

    fn client(
        &self,
        mode: Mode,
        verifier: Verifier,
        resolver: Arc<dyn ResolvesClientCert>,
    ) -> ClientConfig {
        let mut config = ClientConfig::builder_with_provider(provider::for_mode(mode, self.ascon))
            .with_protocol_versions(&[&TLS13])
            .expect("the provider has a group and suites for TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_client_cert_resolver(resolver);
        config.alpn_protocols.clone_from(&self.alpn);
        config.resumption = Resumption::disabled();
        config.enable_early_data = false;
        config
    }

    fn signing_key(&self) -> Arc<CertifiedKey> {
        let entries = match &self.certificates {
            Some(certificates) => certificates.chain.clone(),
            None => vec![self.identity.public_key().to_der().into()],
        };
        Prover::Signature(self.identity.clone()).presenting(entries)
    }
}
