//! What must not connect.

use std::io::Write;

use amphikey::Algorithm;
use amphikey_rustls::{ConfigError, LinkKey, Mode, Peer, PeerStore, Refusal};
use rustls::client::Resumption;
use rustls::server::ServerSessionMemoryCache;
use rustls::{Connection, Error, HandshakeKind, PeerIncompatible, PeerMisbehaved, ServerConfig};

use crate::support::spy::{client_with, forge, server_with};
use crate::support::{ALGORITHMS, End, MODES, Node, Pair, connect, failure, link_key, refusal};

#[test]
fn one_device_cannot_pose_as_another() {
    for algorithm in ALGORITHMS {
        let hub = Node::new(algorithm);
        let (victim, thief) = (hub.add_device(algorithm), hub.add_device(algorithm));
        for mode in MODES {
            let own = thief.client(mode, &hub);
            let forged = forge(&victim.client(mode, &hub), &own);
            let refused = refusal(client_with(own, forged), hub.server(mode));
            assert_eq!(refused, (End::Server, Refusal::BadProof));
        }
    }
}

#[test]
fn naming_another_devices_link_does_not_lend_its_identity() {
    let (hub, victim) = Node::pair();
    let own = hub
        .add_device(Algorithm::MlDsa65)
        .client(Mode::Deniable, &hub);
    let client = client_with(victim.client(Mode::Deniable, &hub), forge(&own, &own));
    let pair = connect(client, hub.server(Mode::Deniable));
    assert_ne!(Peer::of(&pair.server).unwrap().fingerprint(), victim.name());
}

#[test]
fn a_server_without_the_key_is_refused() {
    for algorithm in ALGORITHMS {
        let hub = Node::new(algorithm);
        let (device, thief) = (hub.add_device(algorithm), hub.add_device(algorithm));
        for mode in MODES {
            let forged = forge(&hub.client(mode, &device), &thief.client(mode, &hub));
            let refused = refusal(
                device.client(mode, &hub),
                server_with(thief.server(mode), forged),
            );
            assert_eq!(refused, (End::Client, Refusal::BadProof));
        }
    }
}

#[test]
fn a_link_key_of_the_right_epoch_must_also_be_the_right_key() {
    let (hub, device) = Node::pair();
    let mut bytes = device.peers.link_keys(&hub.name())[0].to_bytes();
    bytes[47] ^= 1;
    device.trust(&hub, [LinkKey::from_bytes(&bytes).unwrap()]);
    let refused = refusal(
        device.client(Mode::Deniable, &hub),
        hub.server(Mode::Deniable),
    );
    assert_eq!(refused, (End::Client, Refusal::BadProof));
}

#[test]
fn a_retired_link_key_stops_working_in_configs_already_built() {
    let (hub, device) = Node::pair();
    let (client, server) = (
        device.client(Mode::Deniable, &hub),
        hub.server(Mode::Deniable),
    );
    let old = forge(&client, &client);
    let new = link_key();
    device.trust(&hub, [new.clone()]);
    let refused = refusal(client, server.clone());
    assert_eq!(refused, (End::Client, Refusal::NoLinkKey(hub.name())));

    hub.trust(&device, [new]);
    let client = client_with(device.client(Mode::Deniable, &hub), old);
    assert_eq!(refusal(client, server), (End::Server, Refusal::BadProof));

    device.trust(&hub, []);
    let config = device.endpoint.client_config(Mode::Deniable, hub.name());
    assert!(matches!(config, Err(ConfigError::NoLinkKey(name)) if name == hub.name()));
}

#[test]
fn trust_and_revocation_reach_configs_already_built() {
    let (hub, device) = (Node::new(Algorithm::Raccoon), Node::new(Algorithm::Raccoon));
    let mode = Mode::Authenticated;
    let (client, server) = (device.client(mode, &hub), hub.server(mode));
    let refused = || refusal(client.clone(), server.clone());

    assert_eq!(refused(), (End::Client, Refusal::Unknown(hub.name())));
    device.trust(&hub, []);
    assert_eq!(refused(), (End::Server, Refusal::Unknown(device.name())));
    hub.trust(&device, []);
    connect(client.clone(), server.clone()).assert_joins(&device, &hub, mode);

    hub.peers.revoke(device.name());
    assert!(!hub.peers.insert(device.identity.public_key().clone(), []));
    assert_eq!(refused(), (End::Server, Refusal::Revoked(device.name())));
    device.peers.revoke(hub.name());
    assert_eq!(refused(), (End::Client, Refusal::Revoked(hub.name())));
}

#[test]
fn a_revoked_device_cannot_come_in_behind_another_links_name() {
    let (hub, device) = Node::pair();
    let revoked = device.client(Mode::Deniable, &hub);
    hub.peers.revoke(device.name());
    let other = hub
        .add_device(Algorithm::MlDsa65)
        .client(Mode::Deniable, &hub);
    let client = client_with(other, forge(&revoked, &revoked));
    let refused = refusal(client, hub.server(Mode::Deniable));
    assert_eq!(refused, (End::Server, Refusal::Revoked(device.name())));
}

#[test]
fn a_client_accepts_only_the_server_that_it_pinned() {
    let (hub, device) = Node::pair();
    let other = hub.add_device(Algorithm::MlDsa65);
    let wrong = Refusal::WrongServer {
        expected: device.name(),
        found: other.name(),
    };
    for mode in MODES {
        let honest = other.client(mode, &hub);
        let server = server_with(other.server(mode), forge(&honest, &honest));
        assert_eq!(
            refusal(hub.client(mode, &device), server),
            (End::Client, wrong.clone())
        );
    }
}

#[test]
fn a_node_does_not_take_itself_for_its_peer() {
    let (hub, device) = Node::pair();
    hub.trust(&hub, hub.peers.link_keys(&device.name()));
    for mode in MODES {
        let own = hub.client(mode, &device);
        let own = forge(&own, &own);
        let server = server_with(hub.server(mode), own.clone());
        assert_eq!(
            refusal(hub.client(mode, &hub), server),
            (End::Client, Refusal::OwnKey)
        );
        let client = client_with(device.client(mode, &hub), own);
        assert_eq!(
            refusal(client, hub.server(mode)),
            (End::Server, Refusal::OwnKey)
        );
    }
}

#[test]
fn a_modes_group_does_not_work_with_the_other_modes_authentication() {
    let (hub, device) = Node::pair();
    for [mode, other] in [MODES, [MODES[1], MODES[0]]] {
        let no_group = PeerIncompatible::NoKxGroupsInCommon.into();
        let willing = hub.client(mode, &device);
        let server = server_with(hub.server(other), forge(&willing, &willing));
        assert_eq!(
            failure(device.client(mode, &hub), server),
            (End::Server, no_group)
        );

        // The other mode's proof, under either mode's form of the name.
        for (named_as, cause) in [(mode, Refusal::BadProof), (other, Refusal::Malformed)] {
            let forged = forge(&device.client(named_as, &hub), &device.client(other, &hub));
            let client = client_with(device.client(mode, &hub), forged);
            assert_eq!(
                refusal(client, hub.server(mode)),
                (End::Server, cause.clone())
            );

            let forged = forge(&hub.client(named_as, &device), &hub.client(other, &device));
            let server = server_with(hub.server(mode), forged);
            assert_eq!(
                refusal(device.client(mode, &hub), server),
                (End::Client, cause)
            );
        }
    }
}

#[test]
fn a_tampered_mode_or_tag_is_refused() {
    let (hub, device) = Node::pair();
    // MODE is the last byte of the client's share, and the tag is the end of the server's.
    for (mode, sender, group, share_len, judge) in [
        (
            Mode::Authenticated,
            End::Client,
            0xfea1_u16,
            1217_u16,
            End::Server,
        ),
        (Mode::Deniable, End::Client, 0xfea0, 1233, End::Server),
        (Mode::Deniable, End::Server, 0xfea0, 1152, End::Client),
    ] {
        let header = [group.to_be_bytes(), share_len.to_be_bytes()].concat();
        let mut pair = Pair::new(device.client(mode, &hub), hub.server(mode));
        let outcome = pair.run_tapped(|from, flight| {
            if from == sender {
                let at = flight.windows(4).position(|bytes| bytes == header).unwrap();
                flight[at + header.len() + usize::from(share_len) - 1] ^= 1;
            }
        });
        assert_eq!(
            outcome,
            Err((judge, Error::from(PeerMisbehaved::InvalidKeyShare)))
        );
    }
}

fn with_tickets(mut config: ServerConfig) -> ServerConfig {
    config.session_storage = ServerSessionMemoryCache::new(16);
    config.send_tls13_tickets = 2;
    config.max_early_data_size = 1024;
    config
}

#[test]
fn a_server_refuses_resumption_and_early_data() {
    let (hub, device) = Node::pair();
    for mode in MODES {
        let mut client = device.client(mode, &hub);
        client.resumption = Resumption::default();
        client.enable_early_data = true;
        connect(client.clone(), hub.server(mode));
        let Connection::Client(mut next) = Pair::new(client.clone(), hub.server(mode)).client
        else {
            unreachable!();
        };
        assert!(next.early_data().is_none(), "the server gave out a ticket");

        // A server that was altered to give tickets honours them, but names no peer.
        let lax = with_tickets(hub.server(mode));
        connect(client.clone(), lax.clone());
        let resumed = connect(client.clone(), lax);
        assert_eq!(
            resumed.server.handshake_kind(),
            Some(HandshakeKind::Resumed)
        );
        assert_eq!(Peer::of(&resumed.server), None);

        let mut pair = Pair::new(client, hub.server(mode));
        if let Connection::Client(client) = &mut pair.client {
            client
                .early_data()
                .unwrap()
                .write_all(b"open the relay")
                .unwrap();
        }
        pair.run().unwrap();
        assert_eq!(pair.server.handshake_kind(), Some(HandshakeKind::Full));
        pair.assert_joins(&device, &hub, mode);
        assert!(matches!(pair.client, Connection::Client(end) if !end.is_early_data_accepted()));
    }
}

#[test]
fn a_client_never_resumes() {
    let (hub, device) = Node::pair();
    for mode in MODES {
        let (client, lax) = (device.client(mode, &hub), with_tickets(hub.server(mode)));
        connect(client.clone(), lax.clone());
        assert_eq!(
            connect(client, lax).client.handshake_kind(),
            Some(HandshakeKind::Full)
        );
    }
}
