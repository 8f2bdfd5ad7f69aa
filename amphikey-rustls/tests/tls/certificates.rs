//! Authenticated Mode under a certificate authority.

use std::sync::Arc;

use amphikey::Algorithm::MlDsa65;
use amphikey_rustls::Mode::Authenticated;
use amphikey_rustls::{ConfigError, Refusal};
use rcgen::{PKCS_ECDSA_P256_SHA256, PKCS_ML_DSA_65};
use rustls::sign::SingleCertAndKey;
use rustls::{CertificateError, Error};

use crate::support::authority::Authority;
use crate::support::spy::forge;
use crate::support::{End, Node, connect, failure, refusal};

fn enrolled_pair() -> (Authority, Node, Node) {
    let authority = Authority::new(&PKCS_ML_DSA_65);
    let [hub, device] = [MlDsa65; 2].map(|algorithm| authority.enrol(Node::new(algorithm)));
    (authority, hub, device)
}

#[test]
fn a_client_without_a_pin_goes_by_the_host_name() {
    let (authority, mut hub, device) = enrolled_pair();
    let client = device.endpoint.client_config_by_name().unwrap();
    connect(client.clone(), hub.server(Authenticated)).assert_joins(&device, &hub, Authenticated);

    let chain = authority.chain(&hub, "other.example");
    hub.endpoint = hub
        .endpoint
        .with_certificates(chain, vec![authority.root])
        .unwrap();
    assert!(matches!(
        failure(client, hub.server(Authenticated)),
        (
            End::Client,
            Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. })
        )
    ));
}

#[test]
fn a_pin_holds_against_a_valid_certificate() {
    let (authority, hub, device) = enrolled_pair();
    let other = authority.enrol(Node::new(MlDsa65));
    let refused = refusal(
        device.client(Authenticated, &hub),
        other.server(Authenticated),
    );
    assert!(matches!(
        refused,
        (End::Client, Refusal::WrongServer { .. })
    ));
}

#[test]
fn a_certificate_is_useless_without_its_key() {
    let (authority, hub, device) = enrolled_pair();
    let mut thief = authority
        .enrol(Node::new(MlDsa65))
        .client(Authenticated, &hub);
    let forged = forge(&device.client(Authenticated, &hub), &thief);
    thief.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(forged));
    assert_eq!(
        refusal(thief, hub.server(Authenticated)),
        (End::Server, Refusal::BadProof)
    );
}

#[test]
fn a_chain_from_another_authority_is_refused() {
    let (authority, hub, mut device) = enrolled_pair();
    let chain = Authority::new(&PKCS_ML_DSA_65).chain(&device, "localhost");
    device.endpoint = device
        .endpoint
        .with_certificates(chain, vec![authority.root])
        .unwrap();
    // It bears the name of the real authority, but not its signature.
    let refused = refusal(
        device.client(Authenticated, &hub),
        hub.server(Authenticated),
    );
    assert_eq!(refused, (End::Server, Refusal::BadProof));
}

#[test]
fn a_classical_authority_is_refused_even_if_listed() {
    let authority = Authority::new(&PKCS_ECDSA_P256_SHA256);
    let [hub, device] = [MlDsa65; 2].map(|algorithm| authority.enrol(Node::new(algorithm)));
    assert!(matches!(
        failure(
            device.client(Authenticated, &hub),
            hub.server(Authenticated)
        ),
        (
            End::Client,
            Error::InvalidCertificate(
                CertificateError::UnsupportedSignatureAlgorithmContext { .. }
            )
        )
    ));
}

#[test]
fn the_store_revokes_certified_keys_and_intermediates() {
    let (authority, hub, device) = enrolled_pair();
    let intermediate = authority.intermediate();
    let below = intermediate.enrol(Node::new(MlDsa65));
    for (node, key) in [
        (&device, device.name()),
        (&below, intermediate.public_key().fingerprint()),
    ] {
        let (client, server) = (node.client(Authenticated, &hub), hub.server(Authenticated));
        connect(client.clone(), server.clone());
        hub.peers.revoke(key);
        assert_eq!(
            refusal(client, server),
            (End::Server, Refusal::Revoked(key))
        );
    }
}

#[test]
fn unusable_certificates_are_reported_at_set_up() {
    let authority = Authority::new(&PKCS_ML_DSA_65);
    let (node, other) = Node::pair();
    let set_up = |chain, roots| node.endpoint.clone().with_certificates(chain, roots);
    for chain in [vec![], authority.chain(&other, "localhost")] {
        assert!(matches!(
            set_up(chain, vec![authority.root.clone()]),
            Err(ConfigError::Chain)
        ));
    }
    for roots in [vec![], vec![vec![0x30, 0].into()]] {
        let chain = authority.chain(&node, "localhost");
        assert!(matches!(
            set_up(chain, roots),
            Err(ConfigError::Authorities)
        ));
    }
    assert!(matches!(
        node.endpoint.client_config_by_name(),
        Err(ConfigError::NoCertificates)
    ));
}
