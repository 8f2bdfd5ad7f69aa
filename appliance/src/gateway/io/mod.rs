//! The engine's sockets. It only queues bytes here; tasks do the waiting, and report as inputs.

mod datagram;
mod port;
mod stream;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fmt, io};

use c1222::ParseError;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

pub use self::port::{ACCEPT_PAUSE, Port, PortId, UdpPeer};
use super::engine::Input;
use crate::endpoint::{Endpoint, Socket};
use crate::wire::Pipe;

/// The most bytes that wait to be written to one connection, and to all together.
const MAX_BACKLOG: usize = 16 << 20;
const MAX_TOTAL_BACKLOG: usize = 256 << 20;
/// A connection with less than this waiting is not the one to blame for the total.
const SMALL_BACKLOG: usize = 16 << 10;

/// A connection, or a UDP peer. No number is used twice.
pub type ConnectionId = u64;

#[derive(Debug, Clone, Copy)]
pub enum Side {
    Wan,
    Lan,
}

#[derive(Debug)]
pub enum Happening {
    /// A connection that we dialled is open.
    Connected {
        local: SocketAddr,
    },
    Apdu(Vec<u8>),
    /// Nothing more will arrive. The peer may still be reading.
    EndOfInput,
    Failed(Trouble),
}

#[derive(Debug)]
pub enum Trouble {
    /// Nothing was sent.
    CannotConnect(io::Error),
    /// A datagram could not be sent, or was bounced. The socket itself is still good.
    Unreachable(io::Error),
    Broken(io::Error),
    /// The stream is not C12.22, ends within an APDU, or has one past the size limit.
    Garbage(ParseError),
    /// The peer has stopped reading.
    Stalled,
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CannotConnect(error) => write!(f, "cannot connect: {error}"),
            Self::Unreachable(error) => write!(f, "unreachable: {error}"),
            Self::Broken(error) => write!(f, "the connection broke: {error}"),
            Self::Garbage(error) => write!(f, "bad input: {error}"),
            Self::Stalled => f.write_str("the peer has stopped reading"),
        }
    }
}

#[derive(Debug)]
pub struct Sockets {
    inputs: mpsc::Sender<Input>,
    outlets: HashMap<ConnectionId, Outlet>,
    opened: ConnectionId,
    total_backlog: Arc<AtomicUsize>,
}

#[derive(Debug)]
enum Outlet {
    Task {
        outbox: mpsc::UnboundedSender<Vec<u8>>,
        backlog: Arc<Backlog>,
        task: AbortHandle,
    },
    Peer(UdpPeer),
}

/// A task's side of an outlet.
struct Duty {
    reporter: Reporter,
    /// Bounded in bytes, by [`Sockets::send`].
    outbox: mpsc::UnboundedReceiver<Vec<u8>>,
    backlog: Arc<Backlog>,
    max_apdu_len: usize,
}

struct Reporter {
    side: Side,
    id: ConnectionId,
    inputs: mpsc::Sender<Input>,
}

impl Reporter {
    async fn report(&self, happening: Happening) {
        // It fails only once the engine has stopped.
        let _ = self
            .inputs
            .send(Input::Socket(self.side, self.id, happening))
            .await;
    }
}

impl Sockets {
    pub fn new(inputs: mpsc::Sender<Input>) -> Self {
        Self {
            inputs,
            outlets: HashMap::new(),
            opened: 0,
            total_backlog: Arc::default(),
        }
    }

    pub fn adopt(&mut self, side: Side, stream: TcpStream, max_apdu_len: usize) -> ConnectionId {
        let _ = stream.set_nodelay(true);
        self.spawn(side, max_apdu_len, |duty| stream::serve(stream, duty))
    }

    pub fn adopt_udp_peer(&mut self, peer: UdpPeer) -> ConnectionId {
        self.opened += 1;
        self.outlets.insert(self.opened, Outlet::Peer(peer));
        self.opened
    }

    pub fn adopt_pipe(&mut self, pipe: Pipe) -> ConnectionId {
        self.spawn(Side::Lan, usize::MAX, |duty| serve_pipe(pipe, duty))
    }

    /// What is sent before the connection is open waits for it.
    pub fn dial(&mut self, side: Side, endpoint: Endpoint, max_apdu_len: usize) -> ConnectionId {
        self.spawn(side, max_apdu_len, async move |duty| {
            let connected = endpoint.connect().await.and_then(|socket| match &socket {
                Socket::Tcp(stream) => Ok((stream.local_addr()?, socket)),
                Socket::Udp(udp) => Ok((udp.local_addr()?, socket)),
            });
            match connected {
                Ok((local, socket)) => {
                    duty.reporter.report(Happening::Connected { local }).await;
                    match socket {
                        Socket::Tcp(stream) => stream::serve(stream, duty).await,
                        Socket::Udp(socket) => datagram::serve(socket, duty).await,
                    }
                }
                Err(error) => {
                    duty.reporter
                        .report(Happening::Failed(Trouble::CannotConnect(error)))
                        .await
                }
            }
        })
    }

    fn spawn<F>(
        &mut self,
        side: Side,
        max_apdu_len: usize,
        serve: impl FnOnce(Duty) -> F,
    ) -> ConnectionId
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.opened += 1;
        let (outbox, queue) = mpsc::unbounded_channel();
        let backlog = Arc::new(Backlog {
            own: AtomicUsize::new(0),
            total: Arc::clone(&self.total_backlog),
        });
        let reporter = Reporter {
            side,
            id: self.opened,
            inputs: self.inputs.clone(),
        };
        let duty = Duty {
            reporter,
            outbox: queue,
            backlog: Arc::clone(&backlog),
            max_apdu_len,
        };
        let task = tokio::spawn(serve(duty)).abort_handle();
        self.outlets.insert(
            self.opened,
            Outlet::Task {
                outbox,
                backlog,
                task,
            },
        );
        self.opened
    }

    /// Queues an APDU. A connection that has failed swallows it, and reports its failure anyway.
    pub fn send(&self, id: ConnectionId, apdu: Vec<u8>) -> Result<(), Trouble> {
        match self.outlets.get(&id) {
            Some(Outlet::Task {
                outbox, backlog, ..
            }) => {
                let (own, total) = (backlog.own.load(Relaxed), backlog.total.load(Relaxed));
                if own > MAX_BACKLOG || (own > SMALL_BACKLOG && total > MAX_TOTAL_BACKLOG) {
                    return Err(Trouble::Stalled);
                }
                backlog.add(apdu.len());
                let _ = outbox.send(apdu);
                Ok(())
            }
            Some(Outlet::Peer(peer)) => peer.send(&apdu).map_err(Trouble::Unreachable),
            None => Ok(()),
        }
    }

    pub fn backlog(&self, id: ConnectionId) -> usize {
        match self.outlets.get(&id) {
            Some(Outlet::Task { backlog, .. }) => backlog.own.load(Relaxed),
            Some(Outlet::Peer(_)) | None => 0,
        }
    }

    /// Closes a connection once its queue is written.
    pub fn finish(&mut self, id: ConnectionId) {
        self.outlets.remove(&id);
    }

    /// Closes a connection so that nothing queued, here or in the kernel, is delivered later.
    pub fn abort(&mut self, id: ConnectionId) {
        if let Some(Outlet::Task { task, .. }) = self.outlets.remove(&id) {
            task.abort();
        }
    }

    /// Finishes every connection, and waits for that no longer than `patience`.
    pub async fn finish_all(mut self, patience: Duration) {
        self.outlets.clear();
        let all_done = async {
            while Arc::strong_count(&self.total_backlog) > 1 {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(patience, all_done).await;
    }
}

async fn serve_pipe(mut pipe: Pipe, mut duty: Duty) {
    let error = loop {
        tokio::select! {
            incoming = pipe.receive() => match incoming {
                Ok(apdu) => duty.reporter.report(Happening::Apdu(apdu)).await,
                Err(error) => break io::Error::other(error),
            },
            outgoing = duty.outbox.recv() => {
                let Some(apdu) = outgoing else { return };
                duty.backlog.remove(apdu.len());
                if let Err(error) = pipe.send(apdu).await {
                    break error;
                }
            }
        }
    };
    duty.reporter
        .report(Happening::Failed(Trouble::Broken(error)))
        .await;
}

/// The bytes that one connection has yet to write. They also count towards the total.
#[derive(Debug)]
struct Backlog {
    own: AtomicUsize,
    total: Arc<AtomicUsize>,
}

impl Backlog {
    fn add(&self, len: usize) {
        self.own.fetch_add(len, Relaxed);
        self.total.fetch_add(len, Relaxed);
    }

    fn remove(&self, len: usize) {
        self.own.fetch_sub(len, Relaxed);
        self.total.fetch_sub(len, Relaxed);
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.total.fetch_sub(*self.own.get_mut(), Relaxed);
    }
}
