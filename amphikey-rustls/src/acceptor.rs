use std::sync::Arc;
use std::time::Duration;

use amphikey::Mode;
use rustls::server::ClientHello;
use rustls::{AlertDescription, ServerConfig};
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;

use crate::gate::Gate;
use crate::{Endpoint, HandshakeError, Peer, Refusal, code_points, link};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long, and for how many bytes, a refused client is still heard out.
const LINGER: Duration = Duration::from_secs(1);
const LINGER_BYTES: u64 = 64 * 1024;

/// The server side of a port: both modes, and standard TLS if asked. It is cheap to clone.
///
/// It reads the ClientHello first and picks a config by the groups in it. A client that offers an
/// AmphiKey group gets AmphiKey or is refused; it never falls back to standard TLS.
#[derive(Debug, Clone)]
pub struct Acceptor {
    gate: Gate,
    authenticated: Arc<ServerConfig>,
    deniable: Arc<ServerConfig>,
    only: Option<Mode>,
    standard: Option<Arc<ServerConfig>>,
    timeout: Duration,
}

/// A failed handshake, with the stream if it is still ours to close.
struct Failure<IO> {
    error: HandshakeError,
    io: Option<IO>,
}

impl Acceptor {
    /// Serves both modes, refuses standard TLS, and gives each handshake 10 seconds.
    pub fn new(endpoint: &Endpoint) -> Self {
        Self {
            gate: endpoint.gate().clone(),
            authenticated: Arc::new(endpoint.server_config(Mode::Authenticated)),
            deniable: Arc::new(endpoint.server_config(Mode::Deniable)),
            only: None,
            standard: None,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Refuses the other mode.
    #[must_use]
    pub fn with_only(mut self, mode: Mode) -> Self {
        self.only = Some(mode);
        self
    }

    /// Serves clients that offer no AmphiKey group with `config`, so that they can move over one
    /// by one. Each is logged as a warning and has no [`Peer`].
    ///
    /// The peer store has no say over them: `config` and the application decide what they may do.
    #[must_use]
    pub fn with_standard_tls(mut self, config: Arc<ServerConfig>) -> Self {
        self.standard = Some(config);
        self
    }

    /// Sets how long a handshake may take, from start to end.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Runs one handshake. The peer is `None` only for a client of
    /// [`with_standard_tls`](Self::with_standard_tls).
    ///
    /// A failure is logged with its cause. A refused client gets an alert, and up to a second to
    /// read it before this returns. Call it in a task of its own, or use a
    /// [`Listener`](crate::Listener).
    pub async fn accept<IO>(&self, io: IO) -> Result<(TlsStream<IO>, Option<Peer>), HandshakeError>
    where
        IO: AsyncRead + AsyncWrite + Unpin,
    {
        let Failure { error, io } = match timeout(self.timeout, self.handshake(io)).await {
            Ok(Ok((stream, peer))) => {
                match peer {
                    Some(peer) => tracing::debug!(%peer, "accepted an AmphiKey client"),
                    None => tracing::warn!("accepted a standard TLS client, without AmphiKey"),
                }
                return Ok((stream, peer));
            }
            Ok(Err(failure)) => failure,
            Err(_) => Failure::new(HandshakeError::TimedOut, None),
        };
        match &error {
            // Port scans and health checks end like this all day.
            HandshakeError::Io(cause) => tracing::debug!(%cause, "a client left in mid-handshake"),
            cause => tracing::warn!(%cause, "a TLS handshake failed"),
        }
        if let Some(io) = io {
            // The client is refused whatever comes of this.
            let _ = timeout(LINGER, linger(io)).await;
        }
        Err(error)
    }

    async fn handshake<IO>(&self, io: IO) -> Result<(TlsStream<IO>, Option<Peer>), Failure<IO>>
    where
        IO: AsyncRead + AsyncWrite + Unpin,
    {
        let mut reader = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), io);
        let mut start = (&mut reader)
            .await
            .map_err(|error| Failure::new(error, reader.take_io()))?;

        let (config, mode) = match self.choose(&start.client_hello()) {
            Ok(choice) => choice,
            Err(refusal) => {
                // The refusal is the cause to report, even if the client has gone already.
                let _ = start.io.write_all(&alert_for(&refusal)).await;
                return Err(Failure::new(refusal, Some(start.io)));
            }
        };
        let stream = start
            .into_stream(config.clone())
            .into_fallible()
            .await
            .map_err(|(error, io)| Failure::new(error, Some(io)))?;

        match (mode, Peer::of(stream.get_ref().1)) {
            (None, _) => Ok((stream, None)),
            (Some(_), Some(peer)) => Ok((stream, Some(peer))),
            (Some(_), None) => Err(Failure::new(Refusal::Malformed, None)),
        }
    }

    /// The config for this client, and its mode unless that is standard TLS.
    ///
    /// One config with every group would not do: rustls ranks private groups below all others.
    fn choose(
        &self,
        hello: &ClientHello<'_>,
    ) -> Result<(&Arc<ServerConfig>, Option<Mode>), Refusal> {
        let groups = hello.named_groups().unwrap_or_default();
        let Some(mode) = groups.iter().copied().find_map(code_points::mode_of) else {
            return Ok((self.standard.as_ref().ok_or(Refusal::StandardTls)?, None));
        };
        if self.only.is_some_and(|only| only != mode) {
            return Err(Refusal::Mode(mode));
        }
        let config = match mode {
            Mode::Authenticated => &self.authenticated,
            Mode::Deniable => {
                // The config checks this too, but rustls gives it no way to say why it refuses.
                link::requested_key(&self.gate, hello)?;
                &self.deniable
            }
        };
        Ok((config, Some(mode)))
    }
}

impl<IO> Failure<IO> {
    fn new(error: impl Into<HandshakeError>, io: Option<IO>) -> Self {
        Self {
            error: error.into(),
            io,
        }
    }
}

/// A whole TLS record, for a refusal that comes before rustls has a connection to send it on.
fn alert_for(refusal: &Refusal) -> [u8; 7] {
    const ALERT: u8 = 21;
    const FATAL: u8 = 2;
    let description = match refusal {
        Refusal::StandardTls | Refusal::Mode(_) => AlertDescription::HandshakeFailure,
        _ => AlertDescription::AccessDenied,
    };
    [ALERT, 3, 3, 0, 2, FATAL, description.into()]
}

/// Closing a socket with unread data resets it, and the reset can overtake the alert.
async fn linger(mut io: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<u64> {
    io.shutdown().await?;
    io::copy(&mut io.take(LINGER_BYTES), &mut io::sink()).await
}
