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

use crate::{Acceptor, Peer};

const DEFAULT_MAX_HANDSHAKES: usize = 512;

/// No handshake loses its place sooner. Otherwise, in a rush of honest clients, each would be
/// pushed out by the next and none would finish.
const GRACE: Duration = Duration::from_secs(2);

/// The rest after the socket fails to accept, as it does when descriptors run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

type Connection = (TlsStream<TcpStream>, Remote);

/// A TCP port that yields connections whose handshake has succeeded.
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
}

/// The client of a connection from a [`Listener`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remote {
    /// Where it connected from.
    pub address: SocketAddr,
    /// Who it is. `None` only for a client of [`Acceptor::with_standard_tls`].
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
        }
    }

    /// Sets how many handshakes may run at once.
    #[must_use]
    pub fn with_max_handshakes(mut self, limit: NonZeroUsize) -> Self {
        self.max_handshakes = limit.get();
        self
    }

    /// The address that the socket is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// The next connection. Failures are logged and skipped. It is safe to cancel.
    ///
    /// New clients are taken from the socket only while this is awaited.
    pub async fn accept(&mut self) -> (TlsStream<TcpStream>, Remote) {
        loop {
            let not_before = self.paused_until.max(self.room_at());
            tokio::select! {
                // Finished handshakes go first, since they make room.
                biased;
                Some(ended) = self.tasks.join_next_with_id() => {
                    let id = ended.as_ref().map_or_else(JoinError::id, |(id, _)| *id);
                    self.running.retain(|handshake| handshake.task.id() != id);
                    if let Ok((_, Some(connection))) = ended {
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
            let (stream, peer) = acceptor.accept(stream).await.ok()?;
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
    type Io = TlsStream<TcpStream>;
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
