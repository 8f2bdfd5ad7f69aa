//! The acceptor on one stream, and the listener on loopback.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use amphikey_rustls::{Acceptor, HandshakeError, Listener, Mode, Peer, Refusal};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::{AlertDescription, ClientConfig, Error};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsConnector;

use crate::support::{MODES, Node, link_key, localhost, log};

/// What the server makes of a client, and what that client finds on its first read.
async fn meet(
    acceptor: &Acceptor,
    client: ClientConfig,
) -> (
    Result<Option<Peer>, HandshakeError>,
    Result<u8, HandshakeError>,
) {
    let (near, far) = io::duplex(1 << 16);
    let server = async {
        let (mut stream, peer) = acceptor.accept(near).await?;
        stream.write_u8(7).await?;
        Ok(peer)
    };
    let client = async {
        let connector = TlsConnector::from(Arc::new(client));
        Ok(connector.connect(localhost(), far).await?.read_u8().await?)
    };
    tokio::join!(server, client)
}

async fn assert_refuses(
    acceptor: &Acceptor,
    client: ClientConfig,
    cause: Refusal,
    alert: AlertDescription,
) {
    log::take();
    match meet(acceptor, client).await {
        (Err(HandshakeError::Refused(found)), Err(HandshakeError::Tls(seen))) => {
            assert_eq!((&found, seen), (&cause, Error::AlertReceived(alert)));
        }
        other => panic!("{other:?}"),
    }
    assert!(log::take().contains(&cause.to_string()));
}

#[tokio::test]
async fn one_acceptor_serves_both_modes() {
    let (hub, device) = Node::pair();
    let acceptor = Acceptor::new(&hub.endpoint);
    for mode in MODES {
        let (peer, read) = meet(&acceptor, device.client(mode, &hub)).await;
        let peer = peer.unwrap().unwrap();
        assert_eq!((peer.fingerprint(), peer.mode()), (device.name(), mode));
        assert_eq!(read.unwrap(), 7);
    }
}

#[tokio::test]
async fn a_mode_that_is_not_served_does_not_fall_back() {
    let (hub, device) = Node::pair();
    for [mode, other] in [MODES, [MODES[1], MODES[0]]] {
        // This fallback would serve the client, if it were ever offered the chance.
        let acceptor = Acceptor::new(&hub.endpoint)
            .with_only(mode)
            .with_standard_tls(Arc::new(hub.server(other)));
        let (client, alert) = (
            device.client(other, &hub),
            AlertDescription::HandshakeFailure,
        );
        assert_refuses(&acceptor, client, Refusal::Mode(other), alert).await;
        assert!(
            meet(&acceptor, device.client(mode, &hub))
                .await
                .0
                .unwrap()
                .is_some()
        );
    }
}

#[tokio::test]
async fn each_refusal_has_an_alert_and_a_log_line() {
    use AlertDescription::{AccessDenied, CertificateUnknown, HandshakeFailure};
    let (hub, device) = Node::pair();
    let acceptor = Acceptor::new(&hub.endpoint);
    let [signing, deniable] = MODES.map(|mode| device.client(mode, &hub));

    let standard = ClientConfig::builder_with_provider(Arc::new(default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(rustls::RootCertStore::empty())
        .with_no_client_auth();
    assert_refuses(&acceptor, standard, Refusal::StandardTls, HandshakeFailure).await;

    let turned_back = Refusal::WrongServer {
        expected: device.name(),
        found: hub.name(),
    };
    let own = hub.client(Mode::Deniable, &device);
    assert_refuses(&acceptor, own, turned_back, AccessDenied).await;

    hub.trust(&device, [link_key()]);
    let stale = Refusal::NoLinkKey(device.name());
    assert_refuses(&acceptor, deniable.clone(), stale, AccessDenied).await;

    hub.peers.revoke(device.name());
    let revoked = Refusal::Revoked(device.name());
    assert_refuses(&acceptor, deniable, revoked.clone(), AccessDenied).await;
    assert_refuses(&acceptor, signing, revoked, CertificateUnknown).await;
}

#[tokio::test]
async fn a_protocol_that_is_not_served_is_named() {
    let (hub, mut device) = Node::pair();
    let acceptor = Acceptor::new(&hub.endpoint.clone().with_alpn(["h2"]));
    for mode in MODES {
        device.endpoint = device.endpoint.with_alpn(["mqtt\n"]);
        let cause = Refusal::Protocol("mqtt\n".into());
        let alert = AlertDescription::NoApplicationProtocol;
        assert_refuses(&acceptor, device.client(mode, &hub), cause, alert).await;

        device.endpoint = device.endpoint.with_alpn(["mqtt", "h2"]);
        let (_, read) = meet(&acceptor, device.client(mode, &hub)).await;
        assert_eq!(read.unwrap(), 7);
    }
}

#[tokio::test(start_paused = true)]
async fn silence_times_out_and_junk_is_an_error() {
    let acceptor = Acceptor::new(&Node::pair().0.endpoint);
    let (near, _far) = io::duplex(64);
    assert!(matches!(
        acceptor.accept(near).await,
        Err(HandshakeError::TimedOut)
    ));

    let (near, mut far) = io::duplex(64);
    far.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    assert!(matches!(
        acceptor.accept(near).await,
        Err(HandshakeError::Tls(_))
    ));
}

/// A listener whose handshakes never time out, so that only the test's own events end them.
async fn patient_listener(hub: &Node) -> (Listener, SocketAddr) {
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let acceptor = Acceptor::new(&hub.endpoint).with_timeout(Duration::MAX);
    let listener = Listener::new(socket, acceptor);
    let address = listener.local_addr().unwrap();
    (listener, address)
}

async fn stall(address: SocketAddr) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(&[22, 3, 1]).await.unwrap();
    stream
}

async fn assert_admits(listener: &mut Listener, device: &Node, hub: &Node) {
    let socket = TcpStream::connect(listener.local_addr().unwrap())
        .await
        .unwrap();
    let address = socket.local_addr().unwrap();
    let connector = TlsConnector::from(Arc::new(device.client(Mode::Deniable, hub)));
    let both = async { tokio::join!(listener.accept(), connector.connect(localhost(), socket)) };
    let outcome = tokio::time::timeout(Duration::from_secs(120), both).await;
    let ((_, remote), client) = outcome.expect("the listener is blocked");
    client.unwrap();
    assert_eq!(
        (remote.address, remote.peer.unwrap().fingerprint()),
        (address, device.name())
    );
}

#[tokio::test]
async fn a_stalled_handshake_blocks_no_other() {
    let (hub, device) = Node::pair();
    let (mut listener, address) = patient_listener(&hub).await;
    let stalled = stall(address).await;
    assert_admits(&mut listener, &device, &hub).await;
    let still_open = stalled.try_read(&mut [0]).unwrap_err();
    assert_eq!(still_open.kind(), io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_full_listener_drops_only_its_oldest_handshake() {
    let (hub, device) = Node::pair();
    let (listener, address) = patient_listener(&hub).await;
    let mut listener = listener.with_max_handshakes(NonZeroUsize::new(2).unwrap());
    let (mut oldest, newer) = (stall(address).await, stall(address).await);
    log::take();
    assert_admits(&mut listener, &device, &hub).await;

    let dropped = format!(
        "dropped the oldest address={}",
        oldest.local_addr().unwrap()
    );
    assert!(log::take().contains(&dropped));
    assert!(oldest.read_u8().await.is_err());
    assert_eq!(
        newer.try_read(&mut [0]).unwrap_err().kind(),
        io::ErrorKind::WouldBlock
    );
}
