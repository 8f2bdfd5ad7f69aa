//! AmphiKey's TLS between a hub and a device, under the keys that the two have now.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use amphikey::{Fingerprint, Mode};
use amphikey_rustls::{Acceptor, Endpoint, HandshakeError, Refusal};
use anyhow::{Context, Result, anyhow, ensure};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::rustls::AlertDescription::NoApplicationProtocol;
use tokio_rustls::rustls::Error::AlertReceived;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::{TlsConnector, TlsStream};
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;

use super::metered::{Meter, Metered};
use super::proof::{HandshakePeers, LivePeers, Proof};

/// Enough for 30 KB at the speed of a poor cellular link.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// Silence is no fault, so only unanswered probes end an idle connection: after two minutes.
pub const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(60))
    .with_interval(Duration::from_secs(15))
    .with_retries(4);
/// The kernel holds no more unsent bytes than this, so that the streams take turns above it.
const UNSENT_LEN: u32 = 32 << 10;

/// A connection whose handshake is done.
pub struct Secured {
    pub tls: TlsStream<Metered>,
    pub proof: Arc<Proof>,
}

/// Runs handshakes. An error that it cannot explain better stays a [`HandshakeError`].
#[derive(Debug)]
pub struct Tls {
    pub peers: LivePeers,
    /// On a hub that runs an engine.
    pub meter: Option<Meter>,
}

impl Tls {
    /// With `expected`, a hub shows the key that this device knows.
    pub async fn accept(
        &self,
        socket: TcpStream,
        (mode, protocol): (Mode, &str),
        expected: Option<&Fingerprint>,
    ) -> Result<Secured> {
        tune(&socket)?;
        let (endpoint, seen) = self.endpoint(expected, protocol);
        let acceptor = Acceptor::new(&endpoint)
            .with_only(mode)
            .with_timeout(HANDSHAKE_TIMEOUT);
        // The acceptor would log each refusal itself, without limit.
        let handshake = acceptor.accept(Metered::new(socket));
        let accepted = handshake.with_subscriber(Dispatch::none()).await;
        let (tls, peer) = accepted.map_err(|error| self.explain(error, mode))?;
        let peer = peer.context("it is no AmphiKey client")?.fingerprint();
        self.finish(tls.into(), seen.proof_of(peer, mode), protocol)
    }

    pub async fn connect(
        &self,
        socket: TcpStream,
        (mode, protocol): (Mode, &str),
        peer: Fingerprint,
    ) -> Result<Secured> {
        tune(&socket)?;
        let (endpoint, seen) = self.endpoint(Some(&peer), protocol);
        let proof = seen.proof_of(peer, mode);
        let connector = TlsConnector::from(Arc::new(endpoint.client_config(mode, peer)?));
        // The peer is known by its key. An address in place of a name keeps SNI off the wire.
        let name = ServerName::from(socket.peer_addr()?.ip());
        let handshake = connector.connect(name, Metered::new(socket));
        let tls = timeout(HANDSHAKE_TIMEOUT, handshake)
            .await
            .map_or(Err(HandshakeError::TimedOut), |done| Ok(done?))
            .map_err(|error| self.explain(error, mode))?;
        self.finish(tls.into(), proof, protocol)
    }

    /// Made for each connection, since any key may have been rotated since the last.
    fn endpoint(
        &self,
        peer: Option<&Fingerprint>,
        protocol: &str,
    ) -> (Endpoint, Arc<HandshakePeers>) {
        let seen = Arc::new(HandshakePeers::new(self.peers.clone()));
        let identity = self.peers.now().identity_for(peer).clone();
        let endpoint = Endpoint::new(identity, seen.clone()).with_alpn([protocol]);
        (endpoint, seen)
    }

    fn finish(&self, tls: TlsStream<Metered>, proof: Proof, protocol: &str) -> Result<Secured> {
        let (socket, state) = tls.get_ref();
        // TLS lets a handshake finish in which one end has named no protocol.
        ensure!(
            state.alpn_protocol() == Some(protocol.as_bytes()),
            "the other end has a trusted key, but is no tunnel"
        );
        if let (Some(meter), Some(device)) = (&self.meter, self.peers.now().owner_of(&proof.peer)) {
            meter.charge(device.clone(), socket);
        }
        let proof = Arc::new(proof);
        Ok(Secured { tls, proof })
    }

    /// TLS knows only keys. We know their devices, and what an operator can do.
    fn explain(&self, error: HandshakeError, mode: Mode) -> anyhow::Error {
        match error {
            HandshakeError::Refused(
                Refusal::Unknown(peer) | Refusal::Revoked(peer) | Refusal::NoLinkKey(peer),
            ) => {
                let admitted = self.peers.now().admit(&peer, mode);
                admitted.map_or_else(Into::into, |()| error.into())
            }
            HandshakeError::Tls(AlertReceived(alert)) if alert != NoApplicationProtocol => {
                anyhow!("the other end refused the handshake ({alert:?}), and its log says why")
            }
            other => other.into(),
        }
    }
}

pub fn tune(socket: &TcpStream) -> io::Result<()> {
    let socket = SockRef::from(socket);
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(&KEEPALIVE)?;
    socket.set_tcp_notsent_lowat(UNSENT_LEN)?;
    // BBR keeps the modem's queue short, so that a command does not wait behind a transfer. A kernel
    // without it keeps its default.
    let _ = socket.set_tcp_congestion(b"bbr");
    Ok(())
}
