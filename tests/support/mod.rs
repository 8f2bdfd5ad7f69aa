pub mod apdu;
pub mod api;
pub mod auditor;
pub mod backup;
pub mod browser;
pub mod cluster;
pub mod foreign;
pub mod keys;
pub mod manual;
pub mod node;
pub mod passphrase;
pub mod proxy;
pub mod rogue;
pub mod secrets;
pub mod tools;
pub mod tunnel;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::sync::atomic::{AtomicU16, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// Only there so that a broken build fails a test and does not hang it.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub const LOCALHOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// An address that stays free while a node restarts: the kernel hands out no port this low.
pub fn free_address(ip: IpAddr) -> SocketAddr {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    eventually("a free port", || {
        let step = u32::from(TAKEN.fetch_add(1, Ordering::Relaxed));
        let address = SocketAddr::new(
            ip,
            (20_000 + (std::process::id() * 37 + step) % 12_000) as u16,
        );
        (TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok()).then_some(address)
    })
}

pub fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    haystack
        .windows(needle.len())
        .any(|window| window == needle)
}
