//! Meters and head-ends, and their connections.

use std::net::SocketAddr;

use amphikey_testkit::apdu;

use super::Sim;
use crate::world::lan::Channel;
use crate::world::network::{Host, Socket};

/// A meter, or the head-end, as it takes requests.
pub struct Peer {
    sim: Sim,
    pub host: Host,
}

/// A TCP connection, or a UDP socket with one peer.
pub struct Connection {
    sim: Sim,
    socket: Socket,
}

impl Peer {
    pub fn new(sim: &Sim, host: Host) -> Self {
        let sim = sim.clone();
        Self { sim, host }
    }

    /// Leaves the answers to the scenario.
    pub fn stop_answering(&self) {
        self.sim.world().station(self.host).is_silent = true;
    }

    pub fn resume_answering(&self) {
        self.sim.world().station(self.host).is_silent = false;
    }

    pub fn received(&self) -> Vec<Vec<u8>> {
        let mut world = self.sim.world();
        let requests = world.station(self.host).requests.iter();
        requests.map(|(_, request)| request.clone()).collect()
    }

    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Vec<Vec<u8>> {
        self.request(count - 1);
        self.received()
    }

    /// Waits for the request with this index, and returns it with its connection.
    #[track_caller]
    pub fn request(&self, index: usize) -> (Vec<u8>, Connection) {
        let find = || {
            Some(
                self.sim
                    .world()
                    .station(self.host)
                    .requests
                    .get(index)?
                    .clone(),
            )
        };
        let ((socket, request), sim) = (self.sim.wait_for("a request", find), self.sim.clone());
        (request, Connection { sim, socket })
    }

    /// Waits for the request with this index, and answers it with this service.
    #[track_caller]
    pub fn answer(&self, index: usize, service: &[u8]) {
        let (request, connection) = self.request(index);
        connection.send(&apdu::reply(&request, service));
    }

    pub fn open_connections(&self) -> usize {
        self.sim.world().station(self.host).open_connections()
    }
}

impl Connection {
    pub fn dial(sim: &Sim, from: Host, to: SocketAddr, is_udp: bool) -> Self {
        let socket = sim.world().network.dial(from, to, is_udp);
        let sim = sim.clone();
        Self { sim, socket }
    }

    pub fn send(&self, bytes: &[u8]) {
        self.sim.world().send(self.socket, bytes, false);
    }

    /// Sends a UDP request again, for want of an answer.
    pub fn retry(&self, request: &[u8]) {
        self.sim.world().send(self.socket, request, true);
    }

    /// Sends no more, but still reads.
    pub fn close(&self) {
        self.sim.world().network.close(self.socket);
    }

    /// Closes both directions. What else has come is not read.
    pub fn hang_up(&self) {
        self.close();
        self.channel(|channel| channel.has_ended = true);
    }

    pub fn reset(&self) {
        self.channel(|channel| channel.has_ended = true);
        self.sim.world().network.reset(self.socket);
    }

    fn channel<T>(&self, look: impl FnOnce(&mut Channel) -> T) -> T {
        let mut world = self.sim.world();
        let host = Host::of(world.network.local(self.socket));
        look(world.station(host).channels.entry(self.socket).or_default())
    }

    /// The next APDU, if one has come.
    pub fn poll(&self) -> Option<Vec<u8>> {
        self.channel(|channel| channel.unread.pop_front())
    }

    pub fn has_ended(&self) -> bool {
        self.channel(|channel| channel.has_ended)
    }

    /// Waits for the next APDU. `None` means that the connection has ended.
    #[track_caller]
    pub fn next(&self) -> Option<Vec<u8>> {
        self.sim.wait_for("an APDU", || match self.poll() {
            None if !self.has_ended() => None,
            next => Some(next),
        })
    }

    #[track_caller]
    pub fn ask(&self, request: &[u8]) -> Vec<u8> {
        self.send(request);
        self.next().expect("the connection stays open")
    }

    /// The response code of the next APDU.
    #[track_caller]
    pub fn next_code(&self) -> u8 {
        apdu::service(&self.next().expect("the connection stays open"))[0]
    }

    #[track_caller]
    pub fn code(&self, request: &[u8]) -> u8 {
        self.send(request);
        self.next_code()
    }
}
