//! Ports that no other test takes, whether it runs in this process or in another.
//!
//! They lie below the kernel's ephemeral range, so they stay free while a server restarts. A process
//! reserves a block at a time, by listening on the block's first port until it exits.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::{iter, process};

const FIRST: u16 = 12_000;
const BLOCK_LEN: u16 = 32;
const BLOCKS: u16 = 640;

struct Reserved {
    locks: Vec<TcpListener>,
    unused: Range<u16>,
}

/// An address at which nobody listens, on TCP or UDP. No test gets its port again.
pub fn free_address(ip: IpAddr) -> SocketAddr {
    let is_free = |address: &SocketAddr| {
        TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok()
    };
    addresses(ip).find(is_free).expect("a port is free")
}

/// A listener whose port goes to no other test once it has closed, as an ephemeral port could.
pub fn listen(ip: IpAddr) -> TcpListener {
    addresses(ip)
        .find_map(|address| TcpListener::bind(address).ok())
        .expect("a port is free")
}

/// It ends, so that an IP address which this machine lacks does not use up every block.
fn addresses(ip: IpAddr) -> impl Iterator<Item = SocketAddr> {
    iter::repeat_with(move || SocketAddr::new(ip, next_port())).take(100)
}

fn next_port() -> u16 {
    static RESERVED: Mutex<Reserved> = Mutex::new(Reserved {
        locks: Vec::new(),
        unused: 0..0,
    });
    let mut reserved = RESERVED.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        if let Some(port) = reserved.unused.next() {
            return port;
        }
        let (start, lock) = reserve_block();
        reserved.locks.push(lock);
        reserved.unused = start + 1..start + BLOCK_LEN;
    }
}

/// Processes start at different blocks, so that one seldom gets what another has just left.
fn reserve_block() -> (u16, TcpListener) {
    let offset = (process::id() % u32::from(BLOCKS)) as u16;
    (offset..offset + BLOCKS)
        .map(|block| FIRST + block % BLOCKS * BLOCK_LEN)
        .find_map(|start| Some((start, TcpListener::bind((Ipv4Addr::LOCALHOST, start)).ok()?)))
        .expect("a block of ports is free")
}
