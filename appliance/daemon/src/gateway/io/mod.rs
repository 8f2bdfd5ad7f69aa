//! The engine's sockets. No call here waits: bytes are queued, and what happens comes as an input.
//!
//! TCP connections take turns on the engine's own task, so that an APDU passes through no channel.

mod backlog;
mod port;
mod stream;
mod task;
mod turns;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;
use std::{fmt, io};

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::hashing::FastMap;
use amphikey_net::wire::Pipe;
use c1222::ParseError;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, coop};

use self::backlog::{Backlog, Total};
pub use self::port::{Port, PortId, UdpPeer};
use self::stream::Stream;
use self::task::{Duty, Reporter};
use self::turns::Turns;
use super::clock;
use super::engine::Input;
use super::expiry::Uptime;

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

/// How [`Sockets::write_now`] has fared.
#[derive(Debug, PartialEq, Eq)]
pub enum Write {
    Done,
    /// Nothing of it was written: the connection is not open, or takes no more at present.
    NotYet,
    TooLate,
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
    outlets: FastMap<ConnectionId, Outlet>,
    opened: ConnectionId,
    total_backlog: Total,
    turns: Turns,
    /// What the latest turn has brought, which is one read at most.
    happenings: VecDeque<(Side, ConnectionId, Happening)>,
}

#[derive(Debug)]
enum Outlet {
    Stream {
        side: Side,
        stream: Box<Stream>,
        waker: Waker,
    },
    Task {
        outbox: mpsc::UnboundedSender<Vec<u8>>,
        backlog: Arc<Backlog>,
        task: AbortHandle,
        is_open: bool,
    },
    Peer(UdpPeer),
}

impl Sockets {
    pub fn new(inputs: mpsc::Sender<Input>) -> Self {
        Self {
            inputs,
            outlets: FastMap::default(),
            opened: 0,
            total_backlog: Total::default(),
            turns: Turns::default(),
            happenings: VecDeque::new(),
        }
    }

    pub fn adopt(&mut self, side: Side, stream: TcpStream, max_apdu_len: usize) -> ConnectionId {
        let backlog = self.total_backlog.share();
        self.add_stream(side, Stream::accepted(stream, max_apdu_len, backlog))
    }

    pub fn adopt_udp_peer(&mut self, peer: UdpPeer) -> ConnectionId {
        self.add(|_| Outlet::Peer(peer))
    }

    pub fn adopt_pipe(&mut self, pipe: Pipe) -> ConnectionId {
        self.spawn(Side::Lan, |duty| task::serve_pipe(pipe, duty))
    }

    /// What is sent before the connection is open waits for it.
    pub fn dial(&mut self, side: Side, endpoint: Endpoint, max_apdu_len: usize) -> ConnectionId {
        match endpoint.scheme {
            Scheme::Tcp => {
                let backlog = self.total_backlog.share();
                self.add_stream(side, Stream::dial(endpoint, max_apdu_len, backlog))
            }
            Scheme::Udp => self.spawn(side, |duty| task::serve_udp(endpoint, duty)),
        }
    }

    fn add(&mut self, outlet: impl FnOnce(ConnectionId) -> Outlet) -> ConnectionId {
        self.opened += 1;
        self.outlets.insert(self.opened, outlet(self.opened));
        self.opened
    }

    fn add_stream(&mut self, side: Side, stream: Stream) -> ConnectionId {
        let turns = self.turns.clone();
        self.add(|id| {
            let waker = turns.waker_for(id);
            waker.wake_by_ref();
            Outlet::Stream {
                side,
                stream: Box::new(stream),
                waker,
            }
        })
    }

    fn spawn<F>(&mut self, side: Side, serve: impl FnOnce(Duty) -> F) -> ConnectionId
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (outbox, queue) = mpsc::unbounded_channel();
        let (inputs, backlog) = (self.inputs.clone(), Arc::new(self.total_backlog.share()));
        self.add(|id| {
            let duty = Duty {
                reporter: Reporter { side, id, inputs },
                outbox: queue,
                backlog: Arc::clone(&backlog),
            };
            Outlet::Task {
                outbox,
                backlog,
                task: tokio::spawn(serve(duty)).abort_handle(),
                is_open: false,
            }
        })
    }

    /// Lets the TCP connections read and write, until something happens on one.
    pub fn poll_input(&mut self, cx: &mut Context<'_>) -> Poll<Input> {
        loop {
            // One read can hold thousands of APDUs, and the runtime's other tasks wait meanwhile.
            let budget = ready!(coop::poll_proceed(cx));
            if let Some((side, id, happening)) = self.happenings.pop_front() {
                budget.made_progress();
                return Poll::Ready(Input::Socket(side, id, happening));
            }
            drop(budget);
            let id = ready!(self.turns.poll_next(cx));
            self.give_turn(id);
        }
    }

    /// Lets a connection write at once, unless other work waits, which could add to that write.
    pub fn hurry(&mut self) {
        if self.happenings.is_empty()
            && let Some(id) = self.turns.take_lone()
        {
            self.give_turn(id);
        }
    }

    fn give_turn(&mut self, id: ConnectionId) {
        if let Some(Outlet::Stream {
            side,
            stream,
            waker,
        }) = self.outlets.get_mut(&id)
        {
            stream.turn(&mut Context::from_waker(waker), |happening| {
                self.happenings.push_back((*side, id, happening))
            });
        }
    }

    /// Queues an APDU. A connection that has failed swallows it, and reports its failure anyway.
    pub fn send(&mut self, id: ConnectionId, apdu: Vec<u8>) -> Result<(), Trouble> {
        match self.outlets.get_mut(&id) {
            Some(outlet) if outlet.backlog().is_some_and(Backlog::is_full) => {
                return Err(Trouble::Stalled);
            }
            Some(Outlet::Stream { stream, waker, .. }) => {
                stream.queue(apdu);
                waker.wake_by_ref();
            }
            Some(Outlet::Task {
                outbox, backlog, ..
            }) => {
                backlog.add(apdu.len());
                let _ = outbox.send(apdu);
            }
            Some(Outlet::Peer(peer)) => peer.send(&apdu).map_err(Trouble::Unreachable)?,
            None => {}
        }
        Ok(())
    }

    /// Hands an APDU to the kernel at once or not at all, and never past its `deadline`.
    pub fn write_now(&mut self, id: ConnectionId, apdu: &[u8], deadline: Option<Uptime>) -> Write {
        // Read anew, since this process may have been stopped at any point.
        let time_left = deadline.map(|deadline| deadline.since(clock::uptime()));
        let is_written = match self.outlets.get_mut(&id) {
            _ if time_left.is_some_and(|left| left.is_zero()) => return Write::TooLate,
            Some(Outlet::Stream { stream, waker, .. }) => {
                let is_written = stream.write_now(apdu, time_left);
                if stream.backlog.len() > 0 {
                    waker.wake_by_ref();
                }
                is_written
            }
            // Until the task has its socket, a datagram would wait in its outbox.
            Some(Outlet::Task { is_open: false, .. }) | None => false,
            Some(_) => self.send(id, apdu.to_vec()).is_ok(),
        };
        if is_written {
            Write::Done
        } else {
            Write::NotYet
        }
    }

    /// The connection's task has reported that it is open.
    pub fn note_connected(&mut self, id: ConnectionId) {
        if let Some(Outlet::Task { is_open, .. }) = self.outlets.get_mut(&id) {
            *is_open = true;
        }
    }

    pub fn backlog(&self, id: ConnectionId) -> usize {
        let backlog = self.outlets.get(&id).and_then(Outlet::backlog);
        backlog.map_or(0, Backlog::len)
    }

    /// Closes a connection once its queue is written.
    pub fn finish(&mut self, id: ConnectionId) {
        if let Some(outlet) = self.outlets.remove(&id) {
            outlet.finish();
        }
    }

    /// Closes a connection so that nothing queued, here or in the kernel, is delivered later.
    pub fn abort(&mut self, id: ConnectionId) {
        if let Some(Outlet::Task { task, .. }) = self.outlets.remove(&id) {
            task.abort();
        }
    }

    /// Finishes every connection, and waits for that no longer than `patience`.
    pub async fn finish_all(self, patience: Duration) {
        self.outlets.into_values().for_each(Outlet::finish);
        let all_done = async {
            while self.total_backlog.is_shared() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(patience, all_done).await;
    }
}

impl Outlet {
    fn backlog(&self) -> Option<&Backlog> {
        match self {
            Self::Stream { stream, .. } => Some(&stream.backlog),
            Self::Task { backlog, .. } => Some(backlog),
            Self::Peer(_) => None,
        }
    }

    /// A task finishes by itself, when its outbox closes.
    fn finish(self) {
        if let Self::Stream { stream, .. } = self {
            tokio::spawn(stream.finish());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::io::Write;

    use super::*;

    #[tokio::test]
    async fn a_flood_of_tiny_apdus_lets_other_tasks_run() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut flooder = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        flooder.write_all(&[0x60, 0].repeat(4096)).unwrap();
        let mut sockets = Sockets::new(mpsc::channel(1).0);
        sockets.adopt(Side::Wan, listener.accept().await.unwrap().0, 100);

        poll_fn(|cx| sockets.poll_input(cx)).await;
        let (other, mut taken) = (tokio::spawn(async {}), 0);
        while !other.is_finished() {
            poll_fn(|cx| sockets.poll_input(cx)).await;
            taken += 1;
            assert!(taken < 1000, "the engine never yields");
        }
    }
}
