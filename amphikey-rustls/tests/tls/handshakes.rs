//! What is negotiated when all is well.

use std::sync::Arc;

use amphikey::{Algorithm, Epoch, LinkSecret};
use amphikey_rustls::code_points::ASCON_SUITE;
use amphikey_rustls::{Endpoint, Fingerprint, LinkKey, Mode, Peer, PeerStore, PublicKey, Trust};
use rcgen::PKCS_ML_DSA_65;
use rustls::client::{KeyShareSelection, KeyShareSelector};
use rustls::crypto::SupportedKxGroup;
use rustls::{CipherSuite, HandshakeKind};

use crate::support::authority::Authority;
use crate::support::{ALGORITHMS, MODES, Node, Pair, connect, link_key, spy};

/// Sends no share at first, so that the server must ask with a HelloRetryRequest.
#[derive(Debug)]
struct NoShare;

impl KeyShareSelector for NoShare {
    fn select_key_shares(
        &self,
        _: Option<usize>,
        _: &[&'static dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        KeyShareSelection::new()
    }
}

#[track_caller]
fn assert_negotiates(client: &Node, server: &Node, mode: Mode) {
    let group = match mode {
        Mode::Deniable => 0xfea0,
        Mode::Authenticated => 0xfea1,
    };
    let proof = |node: &Node| match (mode, node.identity.public_key().algorithm()) {
        (Mode::Deniable, _) => (0xfe11.into(), 32),
        (_, Algorithm::Raccoon) => (0xfe10.into(), 11_524),
        _ => (0x0905.into(), 3309),
    };

    for kind in [
        HandshakeKind::Full,
        HandshakeKind::FullWithHelloRetryRequest,
    ] {
        let (mut client_config, mut server_config) =
            (client.client(mode, server), server.server(mode));
        if kind == HandshakeKind::FullWithHelloRetryRequest {
            client_config.kx_selector = &NoShare;
        }
        let client_sent = spy::watch_client(&mut client_config);
        let server_sent = spy::watch_server(&mut server_config);
        let mut pair = connect(client_config, server_config);

        for end in [&pair.client, &pair.server] {
            assert_eq!(end.handshake_kind(), Some(kind));
            assert_eq!(
                end.negotiated_key_exchange_group().unwrap().name(),
                group.into()
            );
        }
        assert_eq!(client_sent.get(), Some(&proof(client)));
        assert_eq!(server_sent.get(), Some(&proof(server)));
        pair.assert_joins(client, server, mode);
    }
}

#[test]
fn every_mode_and_key_type_negotiates_with_raw_keys() {
    for hub in ALGORITHMS.map(Node::new) {
        for device in ALGORITHMS.map(|algorithm| hub.add_device(algorithm)) {
            for mode in MODES {
                assert_negotiates(&device, &hub, mode);
            }
        }
    }
}

#[test]
fn every_key_type_negotiates_with_certificates() {
    let authority = Authority::new(&PKCS_ML_DSA_65);
    let intermediate = authority.intermediate();
    for server in ALGORITHMS.map(|algorithm| authority.enrol(Node::new(algorithm))) {
        for client in ALGORITHMS.map(|algorithm| intermediate.enrol(Node::new(algorithm))) {
            assert_negotiates(&client, &server, Mode::Authenticated);
        }
    }
}

/// A hub's view: no link key is stored, only the secret that they come from.
#[derive(Debug)]
struct Registry {
    secret: LinkSecret,
    device: PublicKey,
    epoch: Epoch,
}

impl PeerStore for Registry {
    fn trust(&self, _: &Fingerprint) -> Trust {
        Trust::Trusted(self.device.clone())
    }

    fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey> {
        vec![self.secret.derive(peer, self.epoch)]
    }
}

#[test]
fn a_hub_that_derives_link_keys_can_be_either_end() {
    let (mut hub, device) = Node::pair();
    let registry = Registry {
        secret: LinkSecret::generate(&mut rand::rng()),
        device: device.identity.public_key().clone(),
        epoch: Epoch::generate(&mut rand::rng()),
    };
    device.trust(&hub, registry.link_keys(&device.name()));
    hub.endpoint = Endpoint::new(hub.identity.clone(), Arc::new(registry));
    for mode in MODES {
        assert_negotiates(&device, &hub, mode);
        assert_negotiates(&hub, &device, mode);
    }
}

#[test]
fn a_server_accepts_both_link_keys_during_a_rotation() {
    let (hub, device) = Node::pair();
    let links = [link_key(), link_key()];
    hub.trust(&device, links.clone());
    for link in links {
        device.trust(&hub, [link]);
        assert_negotiates(&device, &hub, Mode::Deniable);
    }
}

#[test]
fn replicas_that_ask_for_it_may_share_one_key() {
    let mut hub = Node::new(Algorithm::MlDsa65);
    hub.trust(&hub, [link_key()]);
    hub.endpoint = hub.endpoint.with_replicas();
    for mode in MODES {
        assert_negotiates(&hub, &hub, mode);
    }
}

#[test]
fn ascon_is_used_only_when_both_ends_ask_and_survives_a_key_update() {
    for (client_asks, server_asks) in [(false, false), (true, false), (false, true), (true, true)] {
        let (mut hub, mut device) = Node::pair();
        if client_asks {
            device.endpoint = device.endpoint.with_ascon();
        }
        if server_asks {
            hub.endpoint = hub.endpoint.with_ascon();
        }
        let expected = match client_asks && server_asks {
            true => ASCON_SUITE,
            false => CipherSuite::TLS13_AES_256_GCM_SHA384,
        };
        for mode in MODES {
            let mut pair = connect(device.client(mode, &hub), hub.server(mode));
            assert_eq!(
                pair.server.negotiated_cipher_suite().unwrap().suite(),
                expected
            );
            pair.assert_joins(&device, &hub, mode);
            pair.client.refresh_traffic_keys().unwrap();
            pair.assert_joins(&device, &hub, mode);
        }
    }
}

#[test]
fn alpn_is_negotiated() {
    let (mut hub, mut device) = Node::pair();
    hub.endpoint = hub.endpoint.with_alpn(["h2", "http/1.1"]);
    device.endpoint = device.endpoint.with_alpn([b"http/1.1"]);
    for mode in MODES {
        let pair = connect(device.client(mode, &hub), hub.server(mode));
        assert_eq!(pair.client.alpn_protocol(), Some(b"http/1.1".as_slice()));
    }
}

#[test]
fn there_is_no_peer_before_the_handshake_ends() {
    let (hub, device) = Node::pair();
    let pair = Pair::new(
        device.client(Mode::Deniable, &hub),
        hub.server(Mode::Deniable),
    );
    assert_eq!(
        (Peer::of(&pair.client), Peer::of(&pair.server)),
        (None, None)
    );
}
