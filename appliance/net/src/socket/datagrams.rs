//! UDP to a host that may have several addresses.
//!
//! Only an answer shows that an address works, and sending to all at once could deliver a command
//! twice. So each datagram goes to one address. An ICMP error (a bounce) or a timeout moves on to
//! the next address, and the first that answers is kept.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use c1222::{Apdu, ResponseControl};
use futures_util::future::select_all;
use socket2::SockRef;
use tokio::net::UdpSocket;
use zeroize::Zeroizing;

use super::dial::no_address;
use crate::receive_buffer::receive_datagram;

const MAX_ADDRESSES: usize = 8;
/// After this long without an answer, a retry goes to the next address. Link probes are 1 s apart.
const RETRY_TIMEOUT: Duration = Duration::from_millis(750);
/// The same for a new request. It is longer, since a slow meter may still be working on the first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// A datagram that is bounced later than this is not sent on, since it may have expired.
const MAX_BOUNCE_DELAY: Duration = Duration::from_millis(100);
const MAX_REMEMBERED: usize = 4096;

/// Whose APDUs are sent, which decides what counts as a retry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    /// Our own: any datagram after an unanswered one is a retry.
    Own,
    /// Relayed requests: only identical bytes are a retry.
    Relay,
}

/// A UDP socket for each address of a host, narrowed to the first one that answers.
#[derive(Debug)]
pub struct Datagrams {
    sender: Sender,
    /// Never empty. The first is the current one.
    paths: Vec<Path>,
    /// While there are several paths, the first datagram that was sent on the current one.
    trial: Option<Trial>,
    /// How many paths have bounced the current datagram.
    bounces: usize,
}

#[derive(Debug)]
struct Path {
    socket: UdpSocket,
    local: SocketAddr,
    to: SocketAddr,
}

struct Trial {
    apdu: Zeroizing<Vec<u8>>,
    sent: Instant,
    /// Nothing else was sent on this path, so a bounce is about this datagram.
    is_alone: bool,
    wants_answer: bool,
}

/// When each address last failed, so that a new socket starts with another.
fn failures() -> MutexGuard<'static, BTreeMap<SocketAddr, Instant>> {
    static FAILURES: Mutex<BTreeMap<SocketAddr, Instant>> = Mutex::new(BTreeMap::new());
    FAILURES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Datagrams {
    /// Leaves out the addresses to which there is no route.
    pub(super) async fn open(mut addresses: Vec<SocketAddr>, sender: Sender) -> io::Result<Self> {
        addresses.sort_by_cached_key(|address| failures().get(address).copied());
        let (mut paths, mut error) = (Vec::new(), None);
        for to in addresses.into_iter().take(MAX_ADDRESSES) {
            match Path::open(to).await {
                Ok(path) => paths.push(path),
                Err(failure) => error = Some(failure),
            }
        }
        if paths.is_empty() {
            return Err(error.unwrap_or_else(no_address));
        }
        Ok(Self {
            sender,
            paths,
            trial: None,
            bounces: 0,
        })
    }

    /// IPv4 if any path is, since datagrams must then be small enough for that.
    pub fn local_addr(&self) -> SocketAddr {
        let ipv4 = self.paths.iter().find(|path| path.local.is_ipv4());
        ipv4.unwrap_or(&self.paths[0]).local
    }

    /// Sends an APDU to the current address.
    pub async fn send(&mut self, apdu: &[u8]) -> io::Result<()> {
        if self.paths.len() > 1 {
            self.choose_path(apdu);
        }
        match self.paths[0].socket.send(apdu).await {
            Ok(_) => Ok(()),
            Err(error) => self.handle_bounce(error),
        }
    }

    /// The next datagram, or the ICMP error for one that we sent. This is cancel-safe.
    pub async fn receive(&mut self) -> io::Result<Vec<u8>> {
        loop {
            if let [path] = self.paths.as_slice() {
                return Ok(receive_datagram(&path.socket).await?.0);
            }
            let all = (self.paths.iter()).map(|path| Box::pin(receive_datagram(&path.socket)));
            let (received, index, others) = select_all(all).await;
            drop(others);
            match received {
                Ok((apdu, _)) => {
                    self.paths.swap(0, index);
                    self.paths.truncate(1);
                    self.trial = None;
                    failures().remove(&self.paths[0].to);
                    return Ok(apdu);
                }
                Err(error) if index == 0 => self.handle_bounce(error)?,
                // A late bounce from a path that was given up.
                Err(_) => {}
            }
        }
    }

    fn choose_path(&mut self, apdu: &[u8]) {
        let has_failed = |trial: &Trial| {
            let is_retry = self.sender == Sender::Own || **trial.apdu == *apdu;
            trial.has_waited(RETRY_TIMEOUT) && (is_retry || trial.has_waited(REQUEST_TIMEOUT))
        };
        if self.trial.as_ref().is_some_and(has_failed) {
            self.move_on();
        }
        self.bounces = 0;
        match &mut self.trial {
            Some(trial) if trial.wants_answer => trial.is_alone = false,
            earlier => {
                *earlier = Some(Trial {
                    apdu: apdu.to_vec().into(),
                    sent: Instant::now(),
                    is_alone: earlier.is_none(),
                    wants_answer: self.sender == Sender::Own || wants_answer(apdu),
                })
            }
        }
    }

    /// What was bounced has surely not been delivered, so it may go to the next address.
    fn handle_bounce(&mut self, error: io::Error) -> io::Result<()> {
        if self.paths.len() == 1 {
            return Err(error);
        }
        self.bounces += 1;
        let may_go_on = |trial: &Trial| trial.is_alone && trial.sent.elapsed() < MAX_BOUNCE_DELAY;
        let bounced = self.move_on().filter(may_go_on);
        let Some(trial) = bounced.filter(|_| self.bounces < self.paths.len()) else {
            return Err(error);
        };
        let sent = SockRef::from(&self.paths[0].socket).send(&trial.apdu);
        self.trial = Some(trial);
        sent.map(drop).or_else(|error| self.handle_bounce(error))
    }

    fn move_on(&mut self) -> Option<Trial> {
        let mut failures = failures();
        if failures.len() >= MAX_REMEMBERED {
            failures.pop_first();
        }
        failures.insert(self.paths[0].to, Instant::now());
        self.paths.rotate_left(1);
        self.trial.take()
    }
}

/// Records a timeout, since a head-end on TCP retries on a new connection, and so on a new socket.
impl Drop for Datagrams {
    fn drop(&mut self) {
        if (self.trial.as_ref()).is_some_and(|trial| trial.has_waited(RETRY_TIMEOUT)) {
            self.move_on();
        }
    }
}

impl Path {
    async fn open(to: SocketAddr) -> io::Result<Self> {
        let any: IpAddr = match to {
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((any, 0)).await?;
        socket.connect(to).await?;
        let local = socket.local_addr()?;
        Ok(Self { socket, local, to })
    }
}

impl Trial {
    fn has_waited(&self, timeout: Duration) -> bool {
        self.wants_answer && self.sent.elapsed() >= timeout
    }
}

/// Leaves out the APDU, which may hold a password.
impl std::fmt::Debug for Trial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Trial({:?})", self.sent)
    }
}

fn wants_answer(apdu: &[u8]) -> bool {
    let epsem = Apdu::parse(apdu).ok().and_then(|apdu| apdu.epsem());
    epsem.is_none_or(|epsem| epsem.control().response_control() == ResponseControl::Always)
}
