//! How each end of a Deniable handshake finds the link key that it must prove.
//!
//! The server proves itself first, so the client names the link in its ClientHello. That name only
//! picks a key. An identity is always the fingerprint that an end presents and proves.

use std::sync::Arc;

use amphikey::{Epoch, Fingerprint, LinkKey};
use rustls::client::ResolvesClientCert;
use rustls::pki_types::CertificateDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{DistinguishedName, SignatureScheme};

use crate::Refusal;
use crate::gate::Gate;
use crate::proof::Prover;

/// The one entry of a Deniable ClientHello's `certificate_authorities`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LinkName {
    pub(crate) client: Fingerprint,
    pub(crate) server: Fingerprint,
    pub(crate) epoch: Epoch,
}

impl LinkName {
    pub(crate) fn encode(&self) -> DistinguishedName {
        let (client, server) = (self.client.as_bytes(), self.server.as_bytes());
        [client.as_slice(), server, self.epoch.as_bytes()]
            .concat()
            .into()
    }

    fn in_hello(hello: &ClientHello<'_>) -> Option<Self> {
        let [name] = hello.certificate_authorities()? else {
            return None;
        };
        let (&client, rest) = name.as_ref().split_first_chunk()?;
        let (&server, epoch) = rest.split_first_chunk()?;
        Some(Self {
            client: client.into(),
            server: server.into(),
            epoch: <[u8; 16]>::try_from(epoch).ok()?.into(),
        })
    }
}

/// The key of the link that a client asks this server for.
pub(crate) fn requested_key(gate: &Gate, hello: &ClientHello<'_>) -> Result<LinkKey, Refusal> {
    let name = LinkName::in_hello(hello).ok_or(Refusal::Malformed)?;
    if name.server != gate.own {
        return Err(Refusal::WrongServer {
            expected: name.server,
            found: gate.own,
        });
    }
    gate.link_key(name.client, name.epoch)
}

/// The fingerprint that a peer presents as its raw public key.
pub(crate) fn presented_name(presented: &CertificateDer<'_>) -> Result<Fingerprint, Refusal> {
    let bytes = <[u8; 32]>::try_from(presented.as_ref());
    bytes.map(Fingerprint::from).map_err(|_| Refusal::Malformed)
}

fn present(own: Fingerprint, key: LinkKey) -> Arc<CertifiedKey> {
    Prover::Link(key).presenting(vec![own.as_bytes().to_vec().into()])
}

#[derive(Debug)]
pub(crate) struct ServerLinks(pub(crate) Gate);

impl ResolvesServerCert for ServerLinks {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(present(self.0.own, requested_key(&self.0, &hello).ok()?))
    }

    fn only_raw_public_keys(&self) -> bool {
        true
    }
}

#[derive(Debug)]
pub(crate) struct ClientLink {
    pub(crate) gate: Gate,
    pub(crate) name: LinkName,
}

impl ResolvesClientCert for ClientLink {
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let key = self.gate.link_key(self.name.server, self.name.epoch).ok()?;
        Some(present(self.name.client, key))
    }

    fn only_raw_public_keys(&self) -> bool {
        true
    }

    fn has_certs(&self) -> bool {
        true
    }
}
