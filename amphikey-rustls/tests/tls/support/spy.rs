//! Watches or replaces what an end presents and proves.

use std::sync::{Arc, OnceLock};

use rustls::client::{AlwaysResolvesClientRawPublicKeys, ResolvesClientCert};
use rustls::server::{AlwaysResolvesServerRawPublicKeys, ClientHello, ResolvesServerCert};
use rustls::sign::{CertifiedKey, Signer, SigningKey};
use rustls::{ClientConfig, Error, ServerConfig, SignatureAlgorithm, SignatureScheme};

/// The scheme and length of the CertificateVerify that an end sent.
pub type Sent = Arc<OnceLock<(SignatureScheme, usize)>>;

pub fn watch_client(config: &mut ClientConfig) -> Sent {
    let sent = Sent::default();
    let inner = config.client_auth_cert_resolver.clone();
    config.client_auth_cert_resolver = Arc::new(Watched(inner, sent.clone()));
    sent
}

pub fn watch_server(config: &mut ServerConfig) -> Sent {
    let sent = Sent::default();
    config.cert_resolver = Arc::new(Watched(config.cert_resolver.clone(), sent.clone()));
    sent
}

#[derive(Debug)]
struct Watched<T>(T, Sent);

impl<T> Watched<T> {
    fn wrap(&self, key: Arc<CertifiedKey>) -> Arc<CertifiedKey> {
        let watched = Watched(key.key.clone(), self.1.clone());
        Arc::new(CertifiedKey::new(key.cert.clone(), Arc::new(watched)))
    }
}

impl ResolvesClientCert for Watched<Arc<dyn ResolvesClientCert>> {
    fn resolve(&self, hints: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        Some(self.wrap(self.0.resolve(hints, schemes)?))
    }

    fn only_raw_public_keys(&self) -> bool {
        self.0.only_raw_public_keys()
    }

    fn has_certs(&self) -> bool {
        true
    }
}

impl ResolvesServerCert for Watched<Arc<dyn ResolvesServerCert>> {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.wrap(self.0.resolve(hello)?))
    }

    fn only_raw_public_keys(&self) -> bool {
        self.0.only_raw_public_keys()
    }
}

impl SigningKey for Watched<Arc<dyn SigningKey>> {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(Watched(
            self.0.choose_scheme(offered)?,
            self.1.clone(),
        )))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}

impl Signer for Watched<Box<dyn Signer>> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let proof = self.0.sign(message)?;
        self.1.set((self.scheme(), proof.len())).unwrap();
        Ok(proof)
    }

    fn scheme(&self) -> SignatureScheme {
        self.0.scheme()
    }
}

/// What the client with config `name` presents, proved with the key of the client with config
/// `key`, whether or not the peer has offered that key's scheme.
pub fn forge(name: &ClientConfig, key: &ClientConfig) -> Arc<CertifiedKey> {
    let [name, key] = [name, key].map(|config| {
        let resolver = &config.client_auth_cert_resolver;
        resolver.resolve(&[], &[]).unwrap()
    });
    let key = Arc::new(Insistent(key.key.clone()));
    Arc::new(CertifiedKey::new(name.cert.clone(), key))
}

pub fn client_with(mut config: ClientConfig, key: Arc<CertifiedKey>) -> ClientConfig {
    config.client_auth_cert_resolver = Arc::new(AlwaysResolvesClientRawPublicKeys::new(key));
    config
}

pub fn server_with(mut config: ServerConfig, key: Arc<CertifiedKey>) -> ServerConfig {
    config.cert_resolver = Arc::new(AlwaysResolvesServerRawPublicKeys::new(key));
    config
}

#[derive(Debug)]
struct Insistent(Arc<dyn SigningKey>);

impl SigningKey for Insistent {
    fn choose_scheme(&self, _: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0
            .choose_scheme(&[0xfe10, 0xfe11, 0x0905].map(Into::into))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
