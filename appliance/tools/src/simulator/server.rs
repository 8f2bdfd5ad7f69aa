//! The meter on the network: TCP and UDP on one address.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use amphikey_net::socket::{listen_udp, receive_with_ends, send_back};
use c1222::Framer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::meter::Meter;
use super::{Settings, State};

const MAX_CONNECTIONS: usize = 64;
/// How long a connection may stay silent, or leave an answer unread.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// How many free TCP ports are tried in search of one that is free for UDP too.
const BIND_ATTEMPTS: u32 = 16;
/// Keeps a lasting socket error, such as having no descriptors left, from spinning the loop.
const ERROR_PAUSE: Duration = Duration::from_millis(50);

/// A running meter. Dropping it closes its sockets.
#[derive(Debug)]
pub struct Simulator {
    address: SocketAddr,
    shared: Arc<Shared>,
    _tasks: JoinSet<()>,
}

#[derive(Debug)]
struct Shared {
    meter: Mutex<Meter>,
    /// When the meter started, and the time since 1970 then. From there its clock never steps.
    started: (Instant, Duration),
}

impl Simulator {
    /// Port 0 takes any free one.
    pub async fn start(listen: SocketAddr, settings: Settings) -> io::Result<Self> {
        let (tcp, udp) = bind(listen).await?;
        let address = tcp.local_addr()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let shared = Arc::new(Shared {
            meter: Mutex::new(Meter::new(settings, now)),
            started: (Instant::now(), now),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(serve_tcp(tcp, shared.clone()));
        tasks.spawn(serve_udp(udp, shared.clone()));
        Ok(Self {
            address,
            shared,
            _tasks: tasks,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn state(&self) -> State {
        self.shared.with(Meter::state)
    }
}

impl Shared {
    fn with<T>(&self, act: impl FnOnce(&mut Meter, Duration) -> T) -> T {
        let mut meter = self.meter.lock().unwrap_or_else(PoisonError::into_inner);
        act(&mut meter, self.started.1 + self.started.0.elapsed())
    }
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
            Ok((stream, _)) if connections.len() < MAX_CONNECTIONS => {
                connections.spawn(serve_connection(stream, shared.clone()));
            }
            Ok(_one_too_many) => {}
            Err(_) => sleep(ERROR_PAUSE).await,
        }
    }
}

async fn serve_connection(mut stream: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut framer, mut buffer) = (Framer::new(), [0; 2048]);
    loop {
        let len = timeout(IDLE_TIMEOUT, stream.read(&mut buffer)).await??;
        if len == 0 {
            return Ok(());
        }
        let mut unread = &buffer[..len];
        while let Some(apdu) = framer.next_apdu(&mut unread).map_err(io::Error::other)? {
            if let Some(answer) = shared.with(|meter, now| meter.handle(&apdu, now)) {
                timeout(IDLE_TIMEOUT, stream.write_all(&answer)).await??;
            }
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
            && let Some(answer) = shared.with(|meter, now| meter.handle(&apdu, now))
        {
            // An answer that cannot be sent is a lost datagram like any other.
            let _ = send_back(&socket, ends, &answer);
        }
    }
}
