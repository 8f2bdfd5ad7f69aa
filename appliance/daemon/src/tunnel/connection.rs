//! The life of one connection at either end: admission, handshake, and the watch on its peer.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::config::Tunnel;
use amphikey_model::config::tunnel::End;
use amphikey_model::name::Name;
use amphikey_net::socket::connect_via;
use amphikey_rustls::{Acceptor, Endpoint, HandshakeError, Refusal};
use anyhow::{Context, Result, anyhow, bail};
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_rustls::rustls::AlertDescription::NoApplicationProtocol;
use tokio_rustls::rustls::Error::AlertReceived;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::{TlsConnector, TlsStream};
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;

use super::failures::FailureLog;
use super::host::Host;
use super::peers::{HandshakePeers, LivePeers, Obstacle, Proof};
use super::protocol;
use super::slots::Slots;
use super::splice::{reset_on_close, splice};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// At the serving end, where anyone can start one.
const MAX_HANDSHAKES: usize = 256;
/// While all permits are taken, a handshake older than this is dropped.
const MIN_HANDSHAKE_TIME: Duration = Duration::from_secs(2);

/// The right to run a handshake with a stranger. The connecting end needs none.
pub type HandshakePermit = Option<OwnedSemaphorePermit>;

/// What the connections of one tunnel share.
#[derive(Debug)]
pub struct TunnelEnd {
    pub tunnel: Tunnel,
    pub name: Name,
    pub peers: LivePeers,
    /// Those of unproved clients are logged apart, so that a flood of them hides no other.
    pub unproved_failures: FailureLog,
    pub failures: FailureLog,
    /// The connections that only observe mode lets through.
    observed: FailureLog,
    pub slots: Slots,
    handshakes: Arc<Semaphore>,
}

impl TunnelEnd {
    pub fn new(tunnel: Tunnel, address: SocketAddr, host: &Host) -> Self {
        Self {
            name: tunnel.name_at(address),
            peers: host.peers.clone(),
            unproved_failures: FailureLog::default(),
            failures: FailureLog::default(),
            observed: FailureLog::default(),
            handshakes: Arc::new(Semaphore::new(MAX_HANDSHAKES)),
            slots: Slots::new(tunnel.max_connections),
            tunnel,
        }
    }

    /// Why every connection would be refused now.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let (peers, mode) = (self.peers.now(), self.tunnel.mode);
        match &self.tunnel.end {
            End::Serve {
                is_ambiguous: true, ..
            } => Some(Obstacle::Ambiguous(self.name.clone())),
            End::Serve { guests, .. } => peers.can_serve(guests.as_ref(), mode).err(),
            End::Connect { peer, .. } => peers.key_to_reach(peer.as_ref(), mode).err(),
        }
    }

    pub async fn handshake_permit(&self) -> HandshakePermit {
        match self.tunnel.end {
            End::Serve { .. } => Arc::clone(&self.handshakes).acquire_owned().await.ok(),
            End::Connect { .. } => None,
        }
    }

    pub async fn carry(&self, stream: TcpStream, from: SocketAddr, permit: HandshakePermit) {
        let log = |failures: &FailureLog, error: anyhow::Error| {
            failures.report(format_args!(
                "dropped the connection from {from}: {error:#}"
            ));
        };
        let carried = match &self.tunnel.end {
            End::Serve {
                is_ambiguous: true, ..
            } => {
                let _ = stream.set_zero_linger();
                return log(
                    &self.unproved_failures,
                    Obstacle::Ambiguous(self.name.clone()).into(),
                );
            }
            End::Serve { .. } => match self.accept(stream, permit).await {
                Ok(Some((secure, proof))) => {
                    let connection = self.serve(secure, proof.peer);
                    self.while_admitted(proof, connection).await
                }
                Ok(None) => Ok(()),
                Err(error) => return log(&self.unproved_failures, error),
            },
            End::Connect { clients, .. } if !clients.allows(from.ip()) => {
                let _ = stream.set_zero_linger();
                return log(
                    &self.unproved_failures,
                    anyhow!("`allow` does not name its network"),
                );
            }
            End::Connect { peer, .. } => self.connect(stream, peer.as_ref()).await,
        };
        match carried {
            Ok(()) => tracing::debug!("the connection from {from} has ended"),
            Err(error) => log(&self.failures, error),
        }
    }

    /// `None` for a client that left by itself, as port scans and health checks do.
    async fn accept(
        &self,
        stream: TcpStream,
        _permit: HandshakePermit,
    ) -> Result<Option<(TlsStream<TcpStream>, Proof)>> {
        stream.set_nodelay(true)?;
        let handshake_peers = Arc::new(HandshakePeers::new(self.peers.clone()));
        let acceptor = Acceptor::new(&self.endpoint(None, Arc::clone(&handshake_peers)))
            .with_only(self.tunnel.mode)
            .with_timeout(HANDSHAKE_TIMEOUT);
        // The acceptor would log each refusal itself, without limit.
        let handshake = acceptor.accept(stream).with_subscriber(Dispatch::none());
        let accepted = tokio::select! {
            accepted = handshake => accepted,
            () = self.must_give_way() => bail!("its handshake stalled while others were waiting"),
        };
        match accepted {
            Ok((secure, peer)) => {
                // Not sooner, since a reset could overtake the alert of a refusal.
                reset_on_close(secure.get_ref().0)?;
                let peer = peer.context("it is no AmphiKey client")?;
                Ok(Some((
                    secure.into(),
                    handshake_peers.proof_of(peer.fingerprint()),
                )))
            }
            Err(HandshakeError::Io(_)) => Ok(None),
            Err(error) => Err(self.explain(error)),
        }
    }

    /// Made for each connection, since any key may have been rotated since the last.
    fn endpoint(
        &self,
        peer: Option<&Fingerprint>,
        handshake_peers: Arc<HandshakePeers>,
    ) -> Endpoint {
        let identity = self.peers.now().identity_for(peer).clone();
        Endpoint::new(identity, handshake_peers).with_alpn([protocol::of(&self.name)])
    }

    async fn must_give_way(&self) {
        sleep(MIN_HANDSHAKE_TIME).await;
        while self.handshakes.available_permits() > 0 {
            sleep(MIN_HANDSHAKE_TIME / 8).await;
        }
    }

    async fn serve(&self, secure: TlsStream<TcpStream>, peer: Fingerprint) -> Result<()> {
        protocol::check(&secure, &self.name)?;
        let share = self.tunnel.end.guests().map(|guests| {
            let device = self.peers.now().guest(&peer, guests);
            device.map(|device| (device, guests.max_connections_each))
        });
        let _slot = self.slots.take(share.transpose()?)?;
        relay(self.dial().await?, secure).await
    }

    async fn connect(&self, plain: TcpStream, device: Option<&Name>) -> Result<()> {
        reset_on_close(&plain)?;
        let _slot = self.slots.take(None)?;
        let peer = self.peers.now().key_to_reach(device, self.tunnel.mode)?;
        let handshake_peers = Arc::new(HandshakePeers::new(self.peers.clone()));
        let proof = handshake_peers.proof_of(peer);
        let connection = async { relay(plain, self.dial_peer(peer, handshake_peers).await?).await };
        self.while_admitted(proof, connection).await
    }

    async fn dial_peer(
        &self,
        peer: Fingerprint,
        handshake_peers: Arc<HandshakePeers>,
    ) -> Result<TlsStream<TcpStream>> {
        let config = self
            .endpoint(Some(&peer), handshake_peers)
            .client_config(self.tunnel.mode, peer)?;
        let stream = self.dial().await?;
        // The peer is known by its key. An address in place of a name keeps SNI off the wire.
        let name = ServerName::from(stream.peer_addr()?.ip());
        let handshake = TlsConnector::from(Arc::new(config)).connect(name, stream);
        let secure = timeout(HANDSHAKE_TIMEOUT, handshake)
            .await
            .map_or(Err(HandshakeError::TimedOut), |done| Ok(done?))
            .map_err(|error| self.explain(error))?
            .into();
        protocol::check(&secure, &self.name)?;
        Ok(secure)
    }

    async fn dial(&self) -> Result<TcpStream> {
        let destination = &self.tunnel.destination;
        let stream = connect_via(self.tunnel.proxy.as_ref(), destination.endpoint()).await;
        let stream = stream.with_context(|| format!("cannot reach {destination}"))?;
        reset_on_close(&stream)?;
        Ok(stream)
    }

    /// Runs `connection`, but not one step of it once its peer is refused.
    async fn while_admitted(
        &self,
        proof: Proof,
        connection: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let (peer, guests) = (proof.peer, self.tunnel.end.guests());
        if self.peers.now().would_deny(&peer, self.tunnel.mode) {
            let (device, name) = (self.peers.now().name_of(&peer), &self.name);
            self.observed.report(format_args!(
                "once enforced, the policy would refuse this connection with {device} through {name:?}"
            ));
        }
        tokio::select! {
            biased;
            obstacle = self.peers.clone().until_refused(proof, self.tunnel.mode, guests) => Err(obstacle.into()),
            ended = connection => {
                ended.with_context(|| format!("with {}", self.peers.now().name_of(&peer)))
            }
        }
    }

    /// TLS knows only keys. We know their devices, and what an operator can do.
    fn explain(&self, error: HandshakeError) -> anyhow::Error {
        match error {
            HandshakeError::Refused(
                Refusal::Unknown(peer) | Refusal::Revoked(peer) | Refusal::NoLinkKey(peer),
            ) => {
                let admitted = self.peers.now().admit(&peer, self.tunnel.mode);
                admitted.map_or_else(Into::into, |()| error.into())
            }
            HandshakeError::Refused(Refusal::Protocol(asked)) => {
                protocol::not_served(&asked, &self.name)
            }
            HandshakeError::Tls(AlertReceived(NoApplicationProtocol)) => {
                protocol::not_found(&self.name)
            }
            HandshakeError::Tls(AlertReceived(alert)) => {
                anyhow!("the other end refused the handshake ({alert:?}), and its log says why")
            }
            other => other.into(),
        }
    }
}

async fn relay(plain: TcpStream, secure: TlsStream<TcpStream>) -> Result<()> {
    splice(plain, secure)
        .await
        .map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => anyhow!("the TLS stream was cut short"),
            _ => anyhow!("it broke off ({error}); if the other end refused it, its log says why"),
        })
}
