//! A simulated node on the network: TCP and UDP on one address, with a limited number of slots for
//! connections, whichever side opens them.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_net::socket::{connect_tcp, listen_udp, receive_with_ends, send_back};
use amphikey_net::wire::Wire;
use c1222::Framer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// How long a connection may stay silent, or leave an answer unread.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// How many free TCP ports are tried in search of one that is free for UDP too.
const BIND_ATTEMPTS: u32 = 16;
/// Keeps a lasting socket error, such as having no descriptors left, from spinning the loop.
const ERROR_PAUSE: Duration = Duration::from_millis(50);
/// Long enough to notice that the connection in a slot has closed already.
const SLOT_GRACE: Duration = Duration::from_millis(2);
/// The APDUs that may wait to be written to one connection.
const QUEUE: usize = 64;

/// Takes an APDU, and gives its answer if there is one.
type Handler = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

/// Dropping it closes its sockets.
pub struct Server {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    tasks: Mutex<JoinSet<()>>,
}

struct Shared {
    handler: Handler,
    slots: Arc<Semaphore>,
    /// The open connections, each with the address of its other end.
    lines: Mutex<Vec<(IpAddr, Line)>>,
    connections: AtomicU64,
    turned_away: AtomicU64,
}

/// A way to send on a connection. What comes back goes to the server's handler.
#[derive(Clone)]
pub struct Line {
    /// `None` hangs up.
    queue: mpsc::Sender<Option<Vec<u8>>>,
    /// The other side has dialled it, or has sent a request on it.
    is_theirs: Arc<AtomicBool>,
    /// This end's IP address.
    pub local: IpAddr,
}

type Queue = mpsc::Receiver<Option<Vec<u8>>>;

impl Server {
    /// Port 0 takes any free one.
    pub async fn start(listen: SocketAddr, slots: usize, handler: Handler) -> io::Result<Self> {
        let (tcp, udp) = bind(listen).await?;
        let address = tcp.local_addr()?;
        let shared = Arc::new(Shared {
            handler,
            slots: Arc::new(Semaphore::new(slots)),
            lines: Mutex::default(),
            connections: AtomicU64::new(0),
            turned_away: AtomicU64::new(0),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(serve_tcp(tcp, Arc::clone(&shared)));
        tasks.spawn(serve_udp(udp, Arc::clone(&shared)));
        Ok(Self {
            address,
            shared,
            tasks: tasks.into(),
        })
    }

    /// Since the last call: the connections that got a slot, and those that found none.
    pub fn take_counts(&self) -> [u64; 2] {
        [&self.shared.connections, &self.shared.turned_away].map(|count| count.swap(0, Relaxed))
    }

    /// Dials if a slot is free, and otherwise uses a connection that `peer` has opened.
    pub async fn line_to(&self, peer: &Endpoint) -> io::Result<Line> {
        let shared = Arc::clone(&self.shared);
        if peer.scheme == Scheme::Udp {
            let (wire, (line, queue)) = (
                Wire::connect(peer).await?,
                Line::new(self.address.ip(), false),
            );
            self.spawn(async move { drop(exchange_datagrams(wire, queue, &shared).await) });
            return Ok(line);
        }
        let Ok(slot) = Arc::clone(&shared.slots).try_acquire_owned() else {
            return self.open_line_to(peer).await;
        };
        let stream = connect_tcp(peer).await?;
        let (line, queue) = shared.open(&stream, false)?;
        self.spawn(serve_connection(
            stream,
            (line.clone(), queue),
            slot,
            shared,
        ));
        Ok(line)
    }

    async fn open_line_to(&self, peer: &Endpoint) -> io::Result<Line> {
        let url = peer.to_string();
        let authority = url.split_once("://").map_or(&*url, |(_, rest)| rest);
        let addresses = Vec::from_iter(tokio::net::lookup_host(authority).await?);
        let is_peer = |ip: &IpAddr| addresses.iter().any(|it| it.ip() == *ip);
        let lines = lock(&self.shared.lines);
        let mut open = lines.iter().filter(|(_, line)| !line.queue.is_closed());
        let found = open
            .find(|(ip, _)| is_peer(ip))
            .map(|(_, line)| line.clone());
        found.ok_or_else(|| io::Error::other("others hold every slot"))
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = lock(&self.tasks);
        while tasks.try_join_next().is_some() {}
        tasks.spawn(task);
    }
}

impl Line {
    fn new(local: IpAddr, is_theirs: bool) -> (Self, Queue) {
        let (queue, queued) = mpsc::channel(QUEUE);
        let is_theirs = Arc::new(is_theirs.into());
        (
            Self {
                queue,
                is_theirs,
                local,
            },
            queued,
        )
    }

    /// Returns false if the connection has ended. Nothing is sent if this is cancelled.
    pub async fn send(&self, apdu: Vec<u8>) -> bool {
        self.queue.send(Some(apdu)).await.is_ok()
    }

    pub async fn closed(&self) {
        self.queue.closed().await;
    }

    /// Frees the slot, unless the other side has a use for the connection.
    pub async fn hang_up(self) {
        if !self.is_theirs.load(Relaxed) && self.queue.send(None).await.is_ok() {
            self.closed().await;
        }
    }
}

impl Shared {
    fn open(&self, stream: &TcpStream, is_theirs: bool) -> io::Result<(Line, Queue)> {
        stream.set_nodelay(true)?;
        let (line, queue) = Line::new(stream.local_addr()?.ip().to_canonical(), is_theirs);
        let mut lines = lock(&self.lines);
        lines.retain(|(_, line)| !line.queue.is_closed());
        lines.push((stream.peer_addr()?.ip().to_canonical(), line.clone()));
        self.connections.fetch_add(1, Relaxed);
        Ok((line, queue))
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn bind(listen: SocketAddr) -> io::Result<(TcpListener, UdpSocket)> {
    let mut attempts = 1;
    loop {
        let tcp = TcpListener::bind(listen).await?;
        match listen_udp(tcp.local_addr()?).and_then(UdpSocket::from_std) {
            Err(_) if listen.port() == 0 && attempts < BIND_ATTEMPTS => attempts += 1,
            udp => return Ok((tcp, udp?)),
        }
    }
}

async fn serve_tcp(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        let accepted = listener.accept().await;
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, _)) => drop(connections.spawn(admit(stream, Arc::clone(&shared)))),
            Err(_) => sleep(ERROR_PAUSE).await,
        }
    }
}

async fn admit(stream: TcpStream, shared: Arc<Shared>) {
    let slot = timeout(SLOT_GRACE, Arc::clone(&shared.slots).acquire_owned()).await;
    let Ok(Ok(slot)) = slot else {
        shared.turned_away.fetch_add(1, Relaxed);
        return;
    };
    if let Ok(line) = shared.open(&stream, true) {
        serve_connection(stream, line, slot, shared).await;
    }
}

async fn serve_connection(
    mut stream: TcpStream,
    (line, mut queue): (Line, Queue),
    _slot: OwnedSemaphorePermit,
    shared: Arc<Shared>,
) {
    let (mut reader, mut writer) = stream.split();
    let read = async {
        let (mut framer, mut buffer) = (Framer::new(), [0; 2048]);
        while let Ok(Ok(len @ 1..)) = timeout(IDLE_TIMEOUT, reader.read(&mut buffer)).await {
            let mut unread = &buffer[..len];
            while let Some(apdu) = framer.next_apdu(&mut unread).ok()? {
                if let Some(answer) = (shared.handler)(&apdu) {
                    line.is_theirs.store(true, Relaxed);
                    line.send(answer).await;
                }
            }
        }
        Some(())
    };
    let read_and_hang_up = async {
        read.await;
        // The answers that are queued still go out.
        let _ = line.queue.send(None).await;
        std::future::pending().await
    };
    let write = async {
        while let Some(Some(apdu)) = queue.recv().await
            && let Ok(Ok(())) = timeout(IDLE_TIMEOUT, writer.write_all(&apdu)).await
        {}
    };
    tokio::select! {
        () = read_and_hang_up => {}
        () = write => {}
    }
}

async fn exchange_datagrams(mut wire: Wire, mut queue: Queue, shared: &Shared) -> io::Result<()> {
    loop {
        let outgoing = tokio::select! {
            biased;
            apdu = wire.receive() => (shared.handler)(&apdu.map_err(io::Error::other)?),
            queued = queue.recv() => match queued.flatten() {
                Some(apdu) => Some(apdu),
                None => return Ok(()),
            },
        };
        if let Some(apdu) = outgoing {
            wire.send(&apdu).await?;
        }
    }
}

async fn serve_udp(socket: UdpSocket, shared: Arc<Shared>) {
    loop {
        let Ok((apdu, ends)) = receive_with_ends(&socket).await else {
            sleep(ERROR_PAUSE).await;
            continue;
        };
        // RFC 6142 has what comes from port 0 ignored.
        if ends.from.port() != 0
            && let Some(answer) = (shared.handler)(&apdu)
        {
            // An answer that cannot be sent is a lost datagram like any other.
            let _ = send_back(&socket, ends, &answer);
        }
    }
}
