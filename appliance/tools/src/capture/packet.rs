//! A TCP or UDP packet.

use std::net::{IpAddr, SocketAddr};

use etherparse::{IpNumber, TcpSlice, UdpSlice};

use super::Flow;
use super::stream::Start;

pub struct Packet<'a> {
    pub flow: Flow,
    pub transport: Transport,
    /// As much as was captured.
    pub payload: &'a [u8],
    /// The packet was longer than what was captured.
    pub is_cut: bool,
}

#[derive(Clone, Copy)]
pub enum Transport {
    Tcp { sequence: u32, syn: bool },
    Udp,
}

/// The payload of an IP packet.
#[derive(Clone, Copy)]
pub struct Datagram<'a> {
    pub source: IpAddr,
    pub destination: IpAddr,
    pub protocol: IpNumber,
    pub bytes: &'a [u8],
    pub is_cut: bool,
}

impl<'a> Packet<'a> {
    /// Checksums go unchecked, because a sender's own capture has them before the card fills them in.
    pub fn parse(datagram: Datagram<'a>) -> Option<Self> {
        let bytes = datagram.bytes;
        let (transport, payload) = match datagram.protocol {
            IpNumber::TCP => match TcpSlice::from_slice(bytes) {
                Ok(tcp) => {
                    let (sequence, syn) = (tcp.sequence_number(), tcp.syn());
                    (Transport::Tcp { sequence, syn }, tcp.payload())
                }
                // The ports still tell what was missed.
                Err(_) if datagram.is_cut => {
                    let (sequence, syn) = (0, false);
                    (Transport::Tcp { sequence, syn }, &[][..])
                }
                Err(_) => return None,
            },
            IpNumber::UDP => (
                Transport::Udp,
                UdpSlice::from_slice_lax(bytes).ok()?.payload(),
            ),
            _ => return None,
        };
        let &[a, b, c, d] = bytes.first_chunk()?;
        let ports = (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d]));
        Some(Self {
            flow: Flow {
                source: SocketAddr::new(datagram.source, ports.0),
                destination: SocketAddr::new(datagram.destination, ports.1),
            },
            transport,
            payload,
            is_cut: datagram.is_cut,
        })
    }

    /// By its port, or by how it starts.
    pub fn is_c1222(&self) -> bool {
        self.flow.has_c1222_port() && (self.is_cut || !self.payload.is_empty())
            || Start::of(self.payload) == Start::Apdu
    }
}
