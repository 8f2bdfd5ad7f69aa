use std::sync::Arc;
use std::time::Duration;

use amphikey::{Epoch, Mode};
use rustls::server::ClientHello;
use rustls::{AlertDescription, ServerConfig};
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;

use crate::admission::Admission;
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
    endpoint: Arc<Endpoint>,
    authenticated: Arc<ServerConfig>,
    only: Option<Mode>,
    standard: Option<Arc<ServerConfig>>,
    timeout: Duration,
}

/// How a client is served.
enum Choice {
    Standard(Arc<ServerConfig>),
    /// In Deniable Mode, with the epoch of the link key.
    AmphiKey(Arc<ServerConfig>, Option<Epoch>),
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
            endpoint: Arc::new(endpoint.clone()),
            authenticated: Arc::new(endpoint.server_config(Mode::Authenticated)),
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
    /// Anyone can be such a client, a revoked peer too. So a [`Listener`](crate::Listener) keeps
    /// them from the application: they reach only the routes of its `with_standard_routes`, or a
    /// caller of [`accept_any`](crate::Listener::accept_any).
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
    /// [`Listener`](crate::Listener), which also closes the connection if its peer is revoked.
    pub async fn accept<IO>(&self, io: IO) -> Result<(TlsStream<IO>, Option<Peer>), HandshakeError>
    where
        IO: AsyncRead + AsyncWrite + Unpin,
    {
        let (stream, admission) = self.admit(io).await?;
        Ok((stream, admission.map(|admission| admission.peer)))
    }

    pub(crate) async fn admit<IO>(
        &self,
        io: IO,
    ) -> Result<(TlsStream<IO>, Option<Admission>), HandshakeError>
    where
        IO: AsyncRead + AsyncWrite + Unpin,
    {
        let Failure { error, io } = match timeout(self.timeout, self.handshake(io)).await {
            Ok(Ok((stream, admission))) => {
                match admission.as_ref().map(|admission| admission.peer) {
                    Some(peer) => tracing::debug!(%peer, "accepted an AmphiKey client"),
                    None => tracing::warn!("accepted a standard TLS client, without AmphiKey"),
                }
                return Ok((stream, admission));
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

    async fn handshake<IO>(&self, io: IO) -> Result<(TlsStream<IO>, Option<Admission>), Failure<IO>>
    where
        IO: AsyncRead + AsyncWrite + Unpin,
    {
        let mut reader = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), io);
        let mut start = (&mut reader)
            .await
            .map_err(|error| Failure::new(error, reader.take_io()))?;

        let choice = match self.choose(&start.client_hello()) {
            Ok(choice) => choice,
            Err(refusal) => {
                // The refusal is the cause to report, even if the client has gone already.
                let _ = start.io.write_all(&alert_for(&refusal)).await;
                return Err(Failure::new(refusal, Some(start.io)));
            }
        };
        let (Choice::Standard(config) | Choice::AmphiKey(config, _)) = &choice;
        let stream = start
            .into_stream(config.clone())
            .into_fallible()
            .await
            .map_err(|(error, io)| Failure::new(error, Some(io)))?;

        let Choice::AmphiKey(_, link) = choice else {
            return Ok((stream, None));
        };
        match Admission::of(stream.get_ref().1, &self.endpoint, link) {
            Some(admission) => Ok((stream, Some(admission))),
            None => Err(Failure::new(Refusal::Malformed, None)),
        }
    }

    /// One config with every group would not do: rustls ranks private groups below all others.
    fn choose(&self, hello: &ClientHello<'_>) -> Result<Choice, Refusal> {
        let groups = hello.named_groups().unwrap_or_default();
        let Some(mode) = groups.iter().copied().find_map(code_points::mode_of) else {
            let config = self.standard.clone().ok_or(Refusal::StandardTls)?;
            return Ok(Choice::Standard(config));
        };
        if self.only.is_some_and(|only| only != mode) {
            return Err(Refusal::Mode(mode));
        }
        // The configs check protocol and link too, but rustls cannot say what was asked for.
        check_protocols(hello, &self.authenticated.alpn_protocols)?;
        Ok(match mode {
            Mode::Authenticated => Choice::AmphiKey(self.authenticated.clone(), None),
            Mode::Deniable => {
                // Held to the key that it names, so that we know which one its connection rests on.
                let link = Some(link::requested_key(self.endpoint.gate(), hello)?.epoch());
                Choice::AmphiKey(Arc::new(self.endpoint.server(mode, link)), link)
            }
        })
    }
}

/// As in rustls, an end that names no protocol agrees with any other.
fn check_protocols(hello: &ClientHello<'_>, served: &[Vec<u8>]) -> Result<(), Refusal> {
    let offered = Vec::from_iter(hello.alpn().into_iter().flatten());
    let is_offered = |protocol: &Vec<u8>| offered.contains(&protocol.as_slice());
    match offered.first() {
        Some(first) if !served.is_empty() && !served.iter().any(is_offered) => {
            Err(Refusal::Protocol(String::from_utf8_lossy(first).into()))
        }
        _ => Ok(()),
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
        Refusal::Protocol(_) => AlertDescription::NoApplicationProtocol,
        _ => AlertDescription::AccessDenied,
    };
    [ALERT, 3, 3, 0, 2, FATAL, description.into()]
}

/// Closing a socket with unread data resets it, and the reset can overtake the alert.
async fn linger(mut io: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<u64> {
    io.shutdown().await?;
    io::copy(&mut io.take(LINGER_BYTES), &mut io::sink()).await
}
