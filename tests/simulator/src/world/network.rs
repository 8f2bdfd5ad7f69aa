//! TCP and UDP between hosts, over paths that can delay, lose, repeat and stall.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use rand::RngExt;

use super::Rng;
use super::trace::{self, Seen};

/// The delay of a path that nobody has changed. A LAN keeps it.
pub const LAN_DELAY: Duration = Duration::from_micros(100);
const MAX_HOSTS: usize = 16;

/// A machine, with the address 10.0.0.n.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Host(pub usize);

/// One end of a TCP connection, or of an exchange between two UDP ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Socket(usize);

/// What a socket's owner is told.
#[derive(Debug, Clone)]
pub enum Packet {
    Accepted,
    Connected,
    Refused,
    Bytes(Vec<u8>),
    Datagram(Vec<u8>),
    /// The peer will send no more.
    Closed,
    Reset,
}

/// One direction between two hosts.
#[derive(Debug, Clone, Default)]
pub struct Path {
    pub delay: Duration,
    /// The most extra delay. It reorders datagrams.
    pub jitter: Duration,
    /// The share of datagrams that are lost, and that come twice.
    pub loss: f64,
    pub duplication: f64,
    pub time_per_byte: Duration,
    /// Nothing leaves before this time.
    pub stalled_until: Duration,
    /// No connection opens before this time.
    pub deaf_until: Duration,
    latest_datagram: Duration,
}

/// Sees all that is sent, with its sender. It returns whether to pass that on.
pub type Tap = Box<dyn FnMut(Host, &[u8]) -> bool>;

pub struct Network {
    pub now: Duration,
    pub tap: Option<Tap>,
    rng: Rng,
    paths: Vec<Path>,
    ends: Vec<End>,
    udp: HashMap<(SocketAddr, SocketAddr), Socket>,
    listening: Vec<SocketAddr>,
    /// Sorted by arrival.
    in_flight: VecDeque<Flight>,
}

struct End {
    local: SocketAddr,
    remote: SocketAddr,
    peer: Socket,
    is_udp: bool,
    is_open: bool,
    latest_arrival: Duration,
}

struct Flight {
    departure: Duration,
    arrival: Duration,
    to: Socket,
    packet: Packet,
}

impl Host {
    pub fn of(address: SocketAddr) -> Self {
        match address.ip() {
            IpAddr::V4(ip) => Self(ip.octets()[3].into()),
            IpAddr::V6(ip) => panic!("no host has the address {ip}"),
        }
    }

    pub fn port(self, port: u16) -> SocketAddr {
        (Ipv4Addr::new(10, 0, 0, self.0 as u8), port).into()
    }
}

impl Network {
    pub fn new(rng: Rng) -> Self {
        let path = Path {
            delay: LAN_DELAY,
            ..Path::default()
        };
        Self {
            now: Duration::ZERO,
            tap: None,
            rng,
            paths: vec![path; MAX_HOSTS * MAX_HOSTS],
            ends: Vec::new(),
            udp: HashMap::new(),
            listening: Vec::new(),
            in_flight: VecDeque::new(),
        }
    }

    /// Changes both directions between two hosts.
    pub fn shape(&mut self, [a, b]: [Host; 2], change: impl Fn(&mut Path)) {
        change(&mut self.paths[a.0 * MAX_HOSTS + b.0]);
        change(&mut self.paths[b.0 * MAX_HOSTS + a.0]);
    }

    pub fn local(&self, socket: Socket) -> SocketAddr {
        self.ends[socket.0].local
    }

    pub fn remote(&self, socket: Socket) -> SocketAddr {
        self.ends[socket.0].remote
    }

    pub fn is_udp(&self, socket: Socket) -> bool {
        self.ends[socket.0].is_udp
    }

    /// Starts or stops taking TCP connections at an address.
    pub fn listen(&mut self, address: SocketAddr, is_listening: bool) {
        self.listening.retain(|it| *it != address);
        self.listening.extend(is_listening.then_some(address));
    }

    /// Opens a socket at a new port. On TCP, `Connected` or `Refused` follows.
    pub fn dial(&mut self, from: Host, to: SocketAddr, is_udp: bool) -> Socket {
        let local = from.port(10_000 + self.ends.len() as u16);
        if is_udp {
            return self.udp_socket(local, to);
        }
        let socket = self.add_pair(local, to, false);
        self.transmit(socket, Packet::Accepted);
        socket
    }

    pub fn udp_socket(&mut self, local: SocketAddr, remote: SocketAddr) -> Socket {
        if let Some(socket) = self.udp.get(&(local, remote)) {
            return *socket;
        }
        let socket = self.add_pair(local, remote, true);
        self.udp.insert((local, remote), socket);
        self.udp.insert((remote, local), self.ends[socket.0].peer);
        socket
    }

    fn add_pair(&mut self, local: SocketAddr, remote: SocketAddr, is_udp: bool) -> Socket {
        let first = self.ends.len();
        for (local, remote, peer) in [(local, remote, first + 1), (remote, local, first)] {
            self.ends.push(End {
                local,
                remote,
                peer: Socket(peer),
                is_udp,
                // The far end of a connection opens when it is accepted.
                is_open: is_udp || peer != first,
                latest_arrival: Duration::ZERO,
            });
        }
        Socket(first)
    }

    pub fn send(&mut self, socket: Socket, bytes: Vec<u8>) {
        let (end, now) = (&self.ends[socket.0], self.now);
        let from = Host::of(end.local);
        if !end.is_open || self.tap.as_mut().is_some_and(|tap| !tap(from, &bytes)) {
            return;
        }
        trace::packet(now, socket, bytes.len());
        if !end.is_udp {
            return self.transmit(socket, Packet::Bytes(bytes));
        }
        let path = &self.paths[end.path()];
        if self.rng.random_bool(path.loss) {
            return trace::count(Seen::DatagramLost);
        }
        if self.rng.random_bool(path.duplication) {
            trace::count(Seen::DatagramRepeated);
            self.transmit(socket, Packet::Datagram(bytes.clone()));
        }
        self.transmit(socket, Packet::Datagram(bytes));
    }

    /// Ends the sending half of a connection, behind what it has sent.
    pub fn close(&mut self, socket: Socket) {
        if self.ends[socket.0].is_open && !self.is_udp(socket) {
            self.transmit(socket, Packet::Closed);
        }
    }

    /// Ends a connection at once. What has not left yet is dropped.
    pub fn reset(&mut self, socket: Socket) {
        if self.forget(socket) {
            self.transmit(socket, Packet::Reset);
        }
    }

    /// Like `reset`, but the peer is told only when it next sends. Returns whether it was open.
    fn forget(&mut self, socket: Socket) -> bool {
        let (end, now) = (&mut self.ends[socket.0], self.now);
        if end.is_udp || !std::mem::take(&mut end.is_open) {
            return false;
        }
        let is_unsent = |flight: &Flight| flight.to == end.peer && flight.departure > now;
        self.in_flight.retain(|flight| !is_unsent(flight));
        true
    }

    /// Ends all of a host's connections. After a power cut its peers are not told.
    pub fn crash(&mut self, host: Host, is_power_cut: bool) {
        self.listening.retain(|it| Host::of(*it) != host);
        for socket in self.streams(|end| Host::of(end.local) == host) {
            match is_power_cut {
                true => _ = self.forget(socket),
                false => self.reset(socket),
            }
        }
    }

    /// Resets both ends of each connection between two hosts, as a firewall may.
    pub fn cut(&mut self, hosts: [Host; 2]) {
        let is_between = |end: &End| {
            let ends = [end.local, end.remote].map(Host::of);
            ends == hosts || ends == [hosts[1], hosts[0]]
        };
        for socket in self.streams(is_between) {
            trace::count(Seen::ConnectionCut);
            let (departure, arrival) = (self.now, self.now);
            self.launch(Flight {
                departure,
                arrival,
                to: socket,
                packet: Packet::Reset,
            });
        }
    }

    fn streams(&self, is_wanted: impl Fn(&End) -> bool) -> Vec<Socket> {
        let is_wanted = |end: &End| end.is_open && !end.is_udp && is_wanted(end);
        let sockets = (0..self.ends.len()).filter(|at| is_wanted(&self.ends[*at]));
        sockets.map(Socket).collect()
    }

    fn transmit(&mut self, from: Socket, packet: Packet) {
        let end = &mut self.ends[from.0];
        let path = &mut self.paths[end.path()];
        let mut departure = self.now.max(path.stalled_until);
        if departure > self.now {
            trace::count(Seen::PacketStalled);
        }
        match &packet {
            Packet::Accepted => departure = departure.max(path.deaf_until),
            Packet::Bytes(bytes) | Packet::Datagram(bytes) => {
                departure += path.time_per_byte * bytes.len() as u32;
                path.stalled_until = departure;
            }
            _ => {}
        }
        let mut arrival = departure + path.delay;
        if !path.jitter.is_zero() {
            arrival += self.rng.random_range(Duration::ZERO..path.jitter);
        }
        if !end.is_udp {
            arrival = arrival.max(end.latest_arrival);
            end.latest_arrival = arrival;
        } else if arrival < path.latest_datagram {
            trace::count(Seen::DatagramReordered);
        } else {
            path.latest_datagram = arrival;
        }
        let to = end.peer;
        self.launch(Flight {
            departure,
            arrival,
            to,
            packet,
        });
    }

    fn launch(&mut self, flight: Flight) {
        let flights = &mut self.in_flight;
        let place = flights.partition_point(|earlier| earlier.arrival <= flight.arrival);
        flights.insert(place, flight);
    }

    pub fn next_arrival(&self) -> Option<Duration> {
        self.in_flight.front().map(|flight| flight.arrival)
    }

    /// The next packet that has arrived at an open socket.
    pub fn receive(&mut self) -> Option<(Socket, Packet)> {
        let now = self.now;
        while let Some(flight) = self.in_flight.pop_front_if(|it| it.arrival <= now) {
            let (socket, end) = (flight.to, &mut self.ends[flight.to.0]);
            match flight.packet {
                Packet::Accepted if self.listening.contains(&end.local) => {
                    end.is_open = true;
                    self.transmit(socket, Packet::Connected);
                    return Some((socket, Packet::Accepted));
                }
                Packet::Accepted => self.transmit(socket, Packet::Refused),
                Packet::Bytes(_) | Packet::Connected if !end.is_open => {
                    self.transmit(socket, Packet::Reset);
                }
                _ if !end.is_open => {}
                packet => {
                    if matches!(packet, Packet::Refused | Packet::Reset) {
                        self.forget(socket);
                    }
                    return Some((socket, packet));
                }
            }
        }
        None
    }
}

impl End {
    fn path(&self) -> usize {
        Host::of(self.local).0 * MAX_HOSTS + Host::of(self.remote).0
    }
}
