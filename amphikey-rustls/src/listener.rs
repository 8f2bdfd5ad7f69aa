use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};
use tokio_rustls::server::TlsStream;
use tracing::Instrument;

#[cfg(feature = "axum")]
use crate::standard::StandardRoutes;
use crate::{Acceptor, Peer, Socket};

const DEFAULT_MAX_HANDSHAKES: usize = 512;

/// No handshake loses its place sooner. Otherwise, in a rush of honest clients, each would be
/// pushed out by the next and none would finish.
const GRACE: Duration = Duration::from_secs(2);

/// The rest after the socket fails to accept, as it does when descriptors run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

pub(crate) type Connection = (TlsStream<Socket>, Remote);

/// A TCP port that yields connections whose handshake has succeeded.
///
/// A connection is closed once the peer store would refuse its peer: see [`Socket`].
///
/// Each handshake runs in a task of its own, so one that stalls holds up no other. At most 512 run
/// at once. At that limit a new client waits in the socket's backlog until one ends, or until the
/// oldest has had 2 seconds and is dropped to make room. Dropping the listener ends them all.
///
/// With the `axum` feature, `axum::serve` takes it, and a handler can ask for
/// `ConnectInfo<Remote>`.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    acceptor: Acceptor,
    max_handshakes: usize,
    tasks: JoinSet<Option<Connection>>,
    /// The oldest first.
    running: VecDeque<Handshake>,
    paused_until: Option<Instant>,
    #[cfg(feature = "axum")]
    standard: StandardRoutes,
}

/// The client of a connection from a [`Listener`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remote {
    /// Where it connected from.
    pub address: SocketAddr,
    /// Who it is. `None` only in the standard routes, and from [`Listener::accept_any`].
    pub peer: Option<Peer>,
}

#[derive(Debug)]
struct Handshake {
    task: AbortHandle,
    address: SocketAddr,
    started: Instant,
}

impl Listener {
    /// Serves the clients of `socket` with `acceptor`.
    pub fn new(socket: TcpListener, acceptor: Acceptor) -> Self {
        Self {
            socket,
            acceptor,
            max_handshakes: DEFAULT_MAX_HANDSHAKES,
            tasks: JoinSet::new(),
            running: VecDeque::new(),
            paused_until: None,
            #[cfg(feature = "axum")]
            standard: StandardRoutes::default(),
        }
    }

    /// Sets how many handshakes may run at once.
    #[must_use]
    pub fn with_max_handshakes(mut self, limit: NonZeroUsize) -> Self {
        self.max_handshakes = limit.get();
        self
    }

    /// Sets the only routes that clients of [`Acceptor::with_standard_tls`] reach. Without it,
    /// each of their requests gets 403.
    ///
    /// Peers reach only the application's router, so merge into that what both may use. When the
    /// listener is dropped, standard connections close as soon as their requests are answered.
    #[cfg(feature = "axum")]
    #[must_use]
    pub fn with_standard_routes(mut self, routes: axum::Router) -> Self {
        self.standard = StandardRoutes::new(routes);
        self
    }

    /// The address that the socket is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// The next connection of a peer. Failures are logged and skipped. It is safe to cancel.
    ///
    /// New clients are taken from the socket only while this is awaited. A standard client is
    /// never returned: it goes to the standard routes, or without the `axum` feature is dropped.
    pub async fn accept(&mut self) -> (TlsStream<Socket>, Remote) {
        loop {
            match self.accept_any().await {
                connection @ (_, Remote { peer: Some(_), .. }) => return connection,
                #[cfg(feature = "axum")]
                connection => self.standard.serve(connection),
                #[cfg(not(feature = "axum"))]
                (_, Remote { address, .. }) => {
                    tracing::warn!(%address, "dropped a standard client: see `accept_any`");
                }
            }
        }
    }

    /// Like [`accept`](Self::accept), but it also returns standard clients, which have no peer and
    /// could be anyone.
    pub async fn accept_any(&mut self) -> (TlsStream<Socket>, Remote) {
        loop {
            let not_before = self.paused_until.max(self.room_at());
            tokio::select! {
                // Finished handshakes go first, since they make room.
                biased;
                Some(ended) = self.tasks.join_next_with_id() => {
                    let id = ended.as_ref().map_or_else(JoinError::id, |(id, _)| *id);
                    self.running.retain(|handshake| handshake.task.id() != id);
                    // Its peer may have been revoked while it waited here.
                    if let Ok((_, Some(connection))) = ended
                        && connection.0.get_ref().0.is_admitted()
                    {
                        return connection;
                    }
                }
                client = next_client(&self.socket, not_before) => match client {
                    Ok((stream, address)) => self.start(stream, address),
                    Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                    Err(error) => {
                        tracing::error!(%error, "cannot accept a connection");
                        self.paused_until = Some(Instant::now() + ACCEPT_PAUSE);
                    }
                },
            }
        }
    }

    /// If every place is taken: when the oldest handshake may be made to give up its own.
    fn room_at(&self) -> Option<Instant> {
        let oldest = self.running.front()?;
        (self.running.len() >= self.max_handshakes).then(|| oldest.started + GRACE)
    }

    fn start(&mut self, stream: TcpStream, address: SocketAddr) {
        if self.running.len() >= self.max_handshakes
            && let Some(oldest) = self.running.pop_front()
        {
            tracing::warn!(address = %oldest.address, "too many handshakes: dropped the oldest");
            oldest.task.abort();
        }

        // TLS writes whole records, which Nagle's algorithm would only delay.
        let _ = stream.set_nodelay(true);
        let acceptor = self.acceptor.clone();
        let handshake = async move {
            let (stream, admission) = acceptor.admit(Socket::new(stream)).await.ok()?;
            let peer = admission.as_ref().map(|admission| admission.peer);
            if let Some(admission) = admission {
                stream.get_ref().0.tie_to(admission);
            }
            Some((stream, Remote { address, peer }))
        };
        let span = tracing::warn_span!("client", %address);
        self.running.push_back(Handshake {
            task: self.tasks.spawn(handshake.instrument(span)),
            address,
            started: Instant::now(),
        });
    }
}

async fn next_client(
    socket: &TcpListener,
    not_before: Option<Instant>,
) -> io::Result<(TcpStream, SocketAddr)> {
    if let Some(moment) = not_before {
        sleep_until(moment).await;
    }
    socket.accept().await
}

#[cfg(feature = "axum")]
impl axum::serve::Listener for Listener {
    type Io = TlsStream<Socket>;
    type Addr = Remote;

    fn accept(&mut self) -> impl Future<Output = Connection> + Send {
        Self::accept(self)
    }

    /// axum has one type for the addresses of both ends. This one has no peer.
    fn local_addr(&self) -> io::Result<Remote> {
        Ok(Remote {
            address: Self::local_addr(self)?,
            peer: None,
        })
    }
}

#[cfg(feature = "axum")]
impl axum::extract::connect_info::Connected<axum::serve::IncomingStream<'_, Listener>> for Remote {
    fn connect_info(stream: axum::serve::IncomingStream<'_, Listener>) -> Self {
        *stream.remote_addr()
    }
}
