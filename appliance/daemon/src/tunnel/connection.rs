//! The life of one connection at either end: admission, handshake, and the watch on its peer.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use amphikey::Fingerprint;
use amphikey_model::config::Tunnel;
use amphikey_model::config::tunnel::End;
use amphikey_model::name::Name;
use amphikey_net::socket::connect_tcp;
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

use super::failures::Failures;
use super::host::Host;
use super::peers::{LivePeers, Obstacle, Proof, Witness};
use super::places::Places;
use super::protocol;
use super::splice::{arm, splice};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// At the serving end, where anyone can start one.
const MAX_HANDSHAKES: usize = 256;
/// While every turn is taken, a handshake gives up its own at this age.
const GRACE: Duration = Duration::from_secs(2);

/// The right to run a handshake with a stranger. The connecting end needs none.
pub type Turn = Option<OwnedSemaphorePermit>;

/// What the connections of one tunnel share.
#[derive(Debug)]
pub struct Carrier {
    pub tunnel: Tunnel,
    pub name: Name,
    pub peers: LivePeers,
    /// Those of unproved clients are logged apart, so that a flood of them hides no other.
    pub strangers: Failures,
    pub failures: Failures,
    pub places: Places,
    turns: Arc<Semaphore>,
}

impl Carrier {
    pub fn new(tunnel: Tunnel, address: SocketAddr, host: &Host) -> Self {
        Self {
            name: tunnel.name_at(address),
            peers: host.peers.clone(),
            strangers: Failures::default(),
            failures: Failures::default(),
            turns: Arc::new(Semaphore::new(MAX_HANDSHAKES)),
            places: Places::new(tunnel.max_connections),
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

    pub async fn handshake_turn(&self) -> Turn {
        match self.tunnel.end {
            End::Serve { .. } => Arc::clone(&self.turns).acquire_owned().await.ok(),
            End::Connect { .. } => None,
        }
    }

    pub async fn carry(&self, stream: TcpStream, from: SocketAddr, turn: Turn) {
        let log = |failures: &Failures, error: anyhow::Error| {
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
                    &self.strangers,
                    Obstacle::Ambiguous(self.name.clone()).into(),
                );
            }
            End::Serve { .. } => match self.accept(stream, turn).await {
                Ok(Some((secure, proof))) => {
                    let connection = self.serve(secure, proof.peer);
                    self.while_admitted(proof, connection).await
                }
                Ok(None) => Ok(()),
                Err(error) => return log(&self.strangers, error),
            },
            End::Connect { clients, .. } if !clients.allows(from.ip()) => {
                let _ = stream.set_zero_linger();
                return log(
                    &self.strangers,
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
        _turn: Turn,
    ) -> Result<Option<(TlsStream<TcpStream>, Proof)>> {
        stream.set_nodelay(true)?;
        let witness = Arc::new(Witness::new(self.peers.clone()));
        let acceptor = Acceptor::new(&self.endpoint(None, Arc::clone(&witness)))
            .with_only(self.tunnel.mode)
            .with_timeout(HANDSHAKE_TIMEOUT);
        // The acceptor would log each refusal itself, without limit.
        let handshake = acceptor.accept(stream).with_subscriber(Dispatch::none());
        let accepted = tokio::select! {
            accepted = handshake => accepted,
            () = self.crowded_out() => bail!("its handshake stalled while others were waiting"),
        };
        match accepted {
            Ok((secure, peer)) => {
                // Not sooner, since a reset could overtake the alert of a refusal.
                arm(secure.get_ref().0)?;
                let peer = peer.context("it is no AmphiKey client")?;
                Ok(Some((secure.into(), witness.proof_of(peer.fingerprint()))))
            }
            Err(HandshakeError::Io(_)) => Ok(None),
            Err(error) => Err(self.explain(error)),
        }
    }

    /// Made for each connection, since any key may have been rotated since the last.
    fn endpoint(&self, peer: Option<&Fingerprint>, witness: Arc<Witness>) -> Endpoint {
        let identity = self.peers.now().identity_for(peer).clone();
        Endpoint::new(identity, witness).with_alpn([protocol::of(&self.name)])
    }

    async fn crowded_out(&self) {
        sleep(GRACE).await;
        while self.turns.available_permits() > 0 {
            sleep(GRACE / 8).await;
        }
    }

    async fn serve(&self, secure: TlsStream<TcpStream>, peer: Fingerprint) -> Result<()> {
        protocol::check(&secure, &self.name)?;
        let share = self.tunnel.end.guests().map(|guests| {
            let device = self.peers.now().guest(&peer, guests);
            device.map(|device| (device, guests.max_connections_each))
        });
        let _place = self.places.take(share.transpose()?)?;
        relay(self.dial().await?, secure).await
    }

    async fn connect(&self, plain: TcpStream, device: Option<&Name>) -> Result<()> {
        arm(&plain)?;
        let _place = self.places.take(None)?;
        let peer = self.peers.now().key_to_reach(device, self.tunnel.mode)?;
        let witness = Arc::new(Witness::new(self.peers.clone()));
        let proof = witness.proof_of(peer);
        let connection = async { relay(plain, self.dial_peer(peer, witness).await?).await };
        self.while_admitted(proof, connection).await
    }

    async fn dial_peer(
        &self,
        peer: Fingerprint,
        witness: Arc<Witness>,
    ) -> Result<TlsStream<TcpStream>> {
        let config = self
            .endpoint(Some(&peer), witness)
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
        let stream = connect_tcp(destination.endpoint()).await;
        let stream = stream.with_context(|| format!("cannot reach {destination}"))?;
        arm(&stream)?;
        Ok(stream)
    }

    /// Runs `connection`, but not one step of it once its peer is barred.
    async fn while_admitted(
        &self,
        proof: Proof,
        connection: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let (peer, guests) = (proof.peer, self.tunnel.end.guests());
        tokio::select! {
            biased;
            obstacle = self.peers.clone().barred(proof, self.tunnel.mode, guests) => Err(obstacle.into()),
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
