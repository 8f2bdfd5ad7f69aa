//! A listener's connections last only as long as what their handshakes rested on.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use amphikey::Algorithm::MlDsa65;
use amphikey_rustls::{
    Acceptor, Endpoint, Fingerprint, LinkKey, Listener, MemoryPeerStore, Mode, PeerStore, Trust,
};
use rcgen::PKCS_ML_DSA_65;
use rustls::ClientConfig;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::support::authority::Authority;
use crate::support::{MODES, Node, link_key, localhost, log};

const PATIENCE: Duration = Duration::from_secs(20);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

struct Ends {
    server: Box<dyn Stream>,
    client: Box<dyn Stream>,
}

impl Ends {
    /// The listener is gone by the time that this returns, which must make no difference.
    async fn open(server: &Endpoint, client: ClientConfig) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut listener = Listener::new(socket, Acceptor::new(server));
        let socket = TcpStream::connect(listener.local_addr().unwrap()).await;
        let connect = TlsConnector::from(Arc::new(client)).connect(localhost(), socket.unwrap());
        let both = async { tokio::join!(listener.accept(), connect) };
        let ((server, _), client) = timeout(PATIENCE, both).await.unwrap();
        let mut ends = Self {
            server: Box::new(server),
            client: Box::new(client.unwrap()),
        };
        ends.assert_open().await;
        ends
    }

    async fn assert_open(&mut self) {
        self.client.write_u8(1).await.unwrap();
        assert_eq!(self.server.read_u8().await.unwrap(), 1);
        self.server.write_u8(2).await.unwrap();
        assert_eq!(self.client.read_u8().await.unwrap(), 2);
    }

    /// The server holds on to its end, and does nothing with it.
    async fn assert_reset(&mut self) {
        let read = timeout(PATIENCE, self.client.read_u8()).await;
        let error = read.expect("it is still open").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
}

#[tokio::test]
async fn an_idle_connection_of_a_revoked_peer_is_reset_and_no_other() {
    for mode in MODES {
        let (hub, device) = Node::pair();
        let other = hub.add_device(MlDsa65);
        let mut ended = Ends::open(&hub.endpoint, device.client(mode, &hub)).await;
        let mut kept = Ends::open(&hub.endpoint, other.client(mode, &hub)).await;
        log::take();
        hub.peers.revoke(device.name());
        ended.assert_reset().await;
        assert!(log::take().contains(&format!("key {} is revoked", device.name())));
        kept.assert_open().await;
    }
}

#[tokio::test]
async fn no_byte_passes_either_way_after_a_revocation() {
    let (hub, device) = Node::pair();
    let client = device.client(Mode::Authenticated, &hub);
    let mut inward = Ends::open(&hub.endpoint, client.clone()).await;
    let mut outward = Ends::open(&hub.endpoint, client).await;

    inward.client.write_u8(3).await.unwrap();
    hub.peers.revoke(device.name());
    let error = inward.server.read_u8().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    outward.server.write_u8(4).await.unwrap_err();
    outward.assert_reset().await;
}

#[tokio::test]
async fn a_waiting_reader_and_a_blocked_writer_both_hear_of_it() {
    let (hub, device) = Node::pair();
    let ends = Ends::open(&hub.endpoint, device.client(Mode::Deniable, &hub)).await;
    let (mut reader, mut writer) = tokio::io::split(ends.server);
    let reading = tokio::spawn(async move { reader.read_u8().await.map(drop) });
    // The client reads nothing, and this is more than the sockets hold.
    let writing = tokio::spawn(async move { writer.write_all(&vec![0; 64 << 20]).await });
    tokio::time::sleep(Duration::from_millis(200)).await;

    hub.peers.revoke(device.name());
    for task in [reading, writing] {
        let ended = timeout(PATIENCE, task).await.expect("it still waits");
        assert_eq!(
            ended.unwrap().unwrap_err().kind(),
            ErrorKind::PermissionDenied
        );
    }
}

#[tokio::test]
async fn a_connection_ends_with_the_link_key_that_it_used() {
    let (hub, device) = Node::pair();
    let (old, new) = (link_key(), link_key());
    hub.trust(&device, [old.clone(), new.clone()]);
    let open = async |key: &LinkKey, mode| {
        device.trust(&hub, [key.clone()]);
        Ends::open(&hub.endpoint, device.client(mode, &hub)).await
    };
    let mut ended = open(&old, Mode::Deniable).await;
    let mut signed = open(&old, Mode::Authenticated).await;
    let mut renewed = open(&new, Mode::Deniable).await;

    hub.trust(&device, [new]);
    ended.assert_reset().await;
    signed.assert_open().await;
    renewed.assert_open().await;
}

#[tokio::test]
async fn a_certified_connection_ends_with_its_key_or_its_intermediate() {
    let root = Authority::new(&PKCS_ML_DSA_65);
    let intermediate = root.intermediate();
    let [hub, direct] = [(); 2].map(|()| root.enrol(Node::new(MlDsa65)));
    let below = intermediate.enrol(Node::new(MlDsa65));
    let client = |node: &Node| node.client(Mode::Authenticated, &hub);
    let mut first = Ends::open(&hub.endpoint, client(&below)).await;
    let mut second = Ends::open(&hub.endpoint, client(&direct)).await;

    hub.peers.revoke(intermediate.public_key().fingerprint());
    first.assert_reset().await;
    second.assert_open().await;
    hub.peers.revoke(direct.name());
    second.assert_reset().await;
}

/// A store that drops its peers, in place of revoking them.
#[derive(Debug)]
struct Forgetful(Arc<MemoryPeerStore>, AtomicBool);

impl PeerStore for Forgetful {
    fn trust(&self, peer: &Fingerprint) -> Trust {
        match self.1.load(Ordering::Relaxed) {
            true => Trust::Unknown,
            false => self.0.trust(peer),
        }
    }

    fn link_keys(&self, peer: &Fingerprint) -> Vec<LinkKey> {
        self.0.link_keys(peer)
    }
}

#[tokio::test]
async fn a_store_of_the_applications_own_is_obeyed_too() {
    let (hub, device) = Node::pair();
    for mode in MODES {
        let store = Arc::new(Forgetful(hub.peers.clone(), AtomicBool::new(false)));
        let endpoint = Endpoint::new(hub.identity.clone(), store.clone());
        let mut ends = Ends::open(&endpoint, device.client(mode, &hub)).await;
        store.1.store(true, Ordering::Relaxed);
        ends.assert_reset().await;
    }
}
