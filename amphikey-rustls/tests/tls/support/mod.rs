//! Nodes, and a client and server joined in memory.

pub mod authority;
#[cfg(feature = "tokio")]
pub mod log;
pub mod spy;

use std::io::{Read, Write};
use std::sync::Arc;

use amphikey::{Algorithm, Epoch, LinkSecret};
use amphikey_rustls::{
    Endpoint, Fingerprint, HandshakeError, Identity, LinkKey, MemoryPeerStore, Mode, Peer, Refusal,
};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, Connection, Error, ServerConfig, ServerConnection};

pub const MODES: [Mode; 2] = [Mode::Authenticated, Mode::Deniable];
pub const ALGORITHMS: [Algorithm; 2] = [Algorithm::Raccoon, Algorithm::MlDsa65];

pub struct Node {
    pub identity: Identity,
    pub peers: Arc<MemoryPeerStore>,
    pub endpoint: Endpoint,
}

impl Node {
    pub fn new(algorithm: Algorithm) -> Self {
        let identity = Identity::generate(algorithm, &mut rand::rng()).unwrap();
        let peers = Arc::new(MemoryPeerStore::new());
        Self {
            endpoint: Endpoint::new(identity.clone(), peers.clone()),
            identity,
            peers,
        }
    }

    /// A hub and a device that trust each other and share a link key.
    pub fn pair() -> (Self, Self) {
        let hub = Self::new(Algorithm::MlDsa65);
        let device = hub.add_device(Algorithm::MlDsa65);
        (hub, device)
    }

    pub fn add_device(&self, algorithm: Algorithm) -> Self {
        let (device, link) = (Self::new(algorithm), link_key());
        self.trust(&device, [link.clone()]);
        device.trust(self, [link]);
        device
    }

    pub fn trust(&self, peer: &Self, links: impl IntoIterator<Item = LinkKey>) {
        assert!(self.peers.insert(peer.identity.public_key().clone(), links));
    }

    pub fn name(&self) -> Fingerprint {
        self.identity.fingerprint()
    }

    pub fn client(&self, mode: Mode, server: &Self) -> ClientConfig {
        self.endpoint.client_config(mode, server.name()).unwrap()
    }

    pub fn server(&self, mode: Mode) -> ServerConfig {
        self.endpoint.server_config(mode)
    }
}

pub fn link_key() -> LinkKey {
    let rng = &mut rand::rng();
    LinkSecret::generate(rng).derive(&[0; 32].into(), Epoch::generate(rng))
}

pub fn localhost() -> ServerName<'static> {
    "localhost".try_into().unwrap()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum End {
    Client,
    Server,
}

#[derive(Debug)]
pub struct Pair {
    pub client: Connection,
    pub server: Connection,
}

impl Pair {
    pub fn new(client: ClientConfig, server: ServerConfig) -> Self {
        let client = ClientConnection::new(Arc::new(client), localhost()).unwrap();
        let server = ServerConnection::new(Arc::new(server)).unwrap();
        Self {
            client: client.into(),
            server: server.into(),
        }
    }

    /// Carries bytes until both ends are quiet or one fails. `tap` sees each flight and its sender.
    pub fn run_tapped(&mut self, mut tap: impl FnMut(End, &mut [u8])) -> Result<(), (End, Error)> {
        while self.client.wants_write() || self.server.wants_write() {
            carry(&mut self.client, &mut self.server, |bytes| {
                tap(End::Client, bytes)
            })
            .map_err(|error| (End::Server, error))?;
            carry(&mut self.server, &mut self.client, |bytes| {
                tap(End::Server, bytes)
            })
            .map_err(|error| (End::Client, error))?;
        }
        Ok(())
    }

    pub fn run(&mut self) -> Result<(), (End, Error)> {
        self.run_tapped(|_, _| ())
    }

    #[track_caller]
    pub fn assert_joins(&mut self, client: &Node, server: &Node, mode: Mode) {
        for (connection, expected) in [(&self.client, server), (&self.server, client)] {
            let peer = Peer::of(connection).unwrap();
            assert_eq!((peer.fingerprint(), peer.mode()), (expected.name(), mode));
        }
        self.client.writer().write_all(b"ping").unwrap();
        self.server.writer().write_all(b"pong").unwrap();
        self.run().unwrap();
        for (connection, expected) in [(&mut self.server, b"ping"), (&mut self.client, b"pong")] {
            let mut received = [0; 4];
            connection.reader().read_exact(&mut received).unwrap();
            assert_eq!(&received, expected);
        }
    }
}

fn carry(
    from: &mut Connection,
    to: &mut Connection,
    tap: impl FnOnce(&mut [u8]),
) -> Result<(), Error> {
    let mut flight = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut flight).unwrap();
    }
    tap(&mut flight);
    let mut rest = flight.as_slice();
    while !rest.is_empty() {
        to.read_tls(&mut rest).unwrap();
        to.process_new_packets()?;
    }
    Ok(())
}

#[track_caller]
pub fn connect(client: ClientConfig, server: ServerConfig) -> Pair {
    let mut pair = Pair::new(client, server);
    pair.run().unwrap();
    pair
}

/// The end that gives up, and its error. The server must not be left with a peer.
#[track_caller]
pub fn failure(client: ClientConfig, server: ServerConfig) -> (End, Error) {
    let mut pair = Pair::new(client, server);
    let failure = pair.run().unwrap_err();
    assert_eq!(Peer::of(&pair.server), None);
    failure
}

#[track_caller]
pub fn refusal(client: ClientConfig, server: ServerConfig) -> (End, Refusal) {
    let (end, error) = failure(client, server);
    match error.into() {
        HandshakeError::Refused(refusal) => (end, refusal),
        other => panic!("{end:?} failed otherwise: {other}"),
    }
}
