use std::fmt;
use std::net::SocketAddr;

use amphikey::Fingerprint;
use c1222::{ApTitle, Oid};

/// What a client's APDUs travel over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    /// Any stream that neither loses nor reorders.
    Tcp,
    /// Datagrams over IPv4.
    UdpV4,
    /// Datagrams over IPv6.
    UdpV6,
}

/// Where a server's APDUs come from and go to. Many devices may share one, behind a relay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Path {
    /// A TCP connection, by a number that the application gives it and never uses again.
    Stream(u64),
    /// A UDP peer.
    Datagram(SocketAddr),
}

impl Path {
    pub(crate) fn transport(&self) -> Transport {
        match self {
            Self::Stream(_) => Transport::Tcp,
            Self::Datagram(address) if address.ip().to_canonical().is_ipv4() => Transport::UdpV4,
            Self::Datagram(_) => Transport::UdpV6,
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stream(number) => write!(f, "stream {number}"),
            Self::Datagram(address) => write!(f, "udp://{address}"),
        }
    }
}

/// An APDU that a server wants sent.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transmit {
    /// Where to.
    pub path: Path,
    /// The whole APDU. On UDP it is one datagram.
    pub apdu: Vec<u8>,
}

/// The ApTitle of a node that was not given one: two relative arcs from its fingerprint.
pub fn default_ap_title(fingerprint: &Fingerprint) -> ApTitle {
    let bytes = fingerprint.as_bytes();
    // Bit 7 joins three bytes into an arc. Bit 6 of the first keeps that arc minimal and not zero.
    let marks = [0xc0, 0x80, 0x00];
    let content: [u8; 6] = std::array::from_fn(|i| bytes[i] & 0x7f | marks[i % 3]);
    Oid::relative(&content)
        .expect("both arcs are whole and minimal")
        .into()
}
