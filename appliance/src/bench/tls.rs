//! Mutually authenticated TLS 1.3 handshakes in memory: AmphiKey's, and stock rustls to compare.

use std::sync::Arc;

use amphikey::{Algorithm, Epoch, Identity, LinkSecret, Mode};
use amphikey_rustls::{Endpoint, MemoryPeerStore};
use anyhow::{Result, ensure};
use rand::rng;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::version::TLS13;
use rustls::{
    ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection,
};

use super::Case;

const HOST: &str = "hub.example";

type Configs = (ClientConfig, ServerConfig);

pub(super) fn cases() -> Result<Vec<Case>> {
    Ok(vec![
        case("tls_baseline", stock(&rcgen::PKCS_ED25519)?),
        case("tls_deniable_handshake", amphikey(Mode::Deniable)?),
        case("tls_ml_dsa_baseline", stock(&rcgen::PKCS_ML_DSA_65)?),
        case(
            "tls_authenticated_handshake",
            amphikey(Mode::Authenticated)?,
        ),
    ])
}

fn case(name: &'static str, (client, server): Configs) -> Case {
    let (client, server) = (Arc::new(client), Arc::new(server));
    Case::new(8, move |watch| {
        watch.time(name, || shake_hands(client.clone(), server.clone()))
    })
}

fn shake_hands(client: Arc<ClientConfig>, server: Arc<ServerConfig>) -> Result<()> {
    let mut client = ClientConnection::new(client, HOST.try_into()?)?.into();
    let mut server = ServerConnection::new(server)?.into();
    send_flight(&mut client, &mut server)?;
    send_flight(&mut server, &mut client)?;
    send_flight(&mut client, &mut server)?;
    let finished = |end: &Connection| !end.is_handshaking() && end.peer_certificates().is_some();
    ensure!(
        finished(&client) && finished(&server),
        "a TLS handshake did not finish"
    );
    Ok(())
}

fn send_flight(from: &mut Connection, to: &mut Connection) -> Result<()> {
    let mut flight = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut flight)?;
    }
    let mut unread = flight.as_slice();
    while !unread.is_empty() {
        ensure!(
            to.read_tls(&mut unread)? > 0,
            "a TLS handshake was cut short"
        );
        to.process_new_packets()?;
    }
    Ok(())
}

fn amphikey(mode: Mode) -> Result<Configs> {
    let rng = &mut rng();
    let client = Identity::generate(Algorithm::Raccoon, rng)?;
    let server = Identity::generate(Algorithm::Raccoon, rng)?;
    let link = LinkSecret::generate(rng).derive(&client.fingerprint(), Epoch::generate(rng));
    let endpoint = |own: &Identity, peer: &Identity| {
        let peers = MemoryPeerStore::new();
        peers.insert(peer.public_key().clone(), [link.clone()]);
        Endpoint::new(own.clone(), Arc::new(peers))
    };
    Ok((
        endpoint(&client, &server).client_config(mode, server.fingerprint())?,
        endpoint(&server, &client).server_config(mode),
    ))
}

/// X25519MLKEM768, with a certificate for each end from one authority, and no tickets.
fn stock(algorithm: &'static rcgen::SignatureAlgorithm) -> Result<Configs> {
    let mut params = CertificateParams::default();
    params
        .distinguished_name
        .push(DnType::CommonName, "authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate_for(algorithm)?)?;
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone())?;
    let roots = Arc::new(roots);
    let certify = || {
        let key = KeyPair::generate_for(algorithm)?;
        let certificate = CertificateParams::new([HOST.to_owned()])?.signed_by(&key, &authority)?;
        anyhow::Ok((vec![certificate.into()], key.into()))
    };
    let provider = Arc::new(CryptoProvider {
        kx_groups: vec![kx_group::X25519MLKEM768],
        ..default_provider()
    });

    let (chain, key) = certify()?;
    let mut client = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&TLS13])?
        .with_root_certificates(roots.clone())
        .with_client_auth_cert(chain, key)?;
    client.resumption = Resumption::disabled();

    let (chain, key) = certify()?;
    let verifier = WebPkiClientVerifier::builder_with_provider(roots, provider.clone()).build()?;
    let mut server = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&TLS13])?
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key)?;
    server.session_storage = Arc::new(NoServerSessionStorage {});
    server.send_tls13_tickets = 0;
    Ok((client, server))
}
