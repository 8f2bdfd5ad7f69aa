//! From a link-layer frame down to its TCP or UDP payload.

use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket, TransportSlice, UdpSlice};
use pcap_parser::Linktype;

use super::Flow;

pub struct Packet<'a> {
    pub flow: Flow,
    pub transport: Transport,
    /// As much as was captured.
    pub payload: &'a [u8],
}

#[derive(Clone, Copy)]
pub enum Transport {
    Tcp { sequence: u32, syn: bool },
    Udp { fragmented: bool },
}

impl<'a> Packet<'a> {
    /// Checksums go unchecked, because a sender's own capture has them before the card fills them in.
    pub fn parse(link: Linktype, frame: &'a [u8]) -> Option<Self> {
        let sliced = slice(link, frame)?;
        let net = sliced.net.as_ref()?;
        let (source, destination): (IpAddr, IpAddr) = match net {
            LaxNetSlice::Ipv4(ip) => {
                let header = ip.header();
                (header.source().into(), header.destination().into())
            }
            LaxNetSlice::Ipv6(ip) => {
                let header = ip.header();
                (header.source().into(), header.destination().into())
            }
            LaxNetSlice::Arp(_) => return None,
        };
        let flow = |source_port, destination_port| Flow {
            source: SocketAddr::new(source, source_port),
            destination: SocketAddr::new(destination, destination_port),
        };

        if let Some(TransportSlice::Tcp(tcp)) = &sliced.transport {
            return Some(Self {
                flow: flow(tcp.source_port(), tcp.destination_port()),
                transport: Transport::Tcp {
                    sequence: tcp.sequence_number(),
                    syn: tcp.syn(),
                },
                payload: tcp.payload(),
            });
        }
        let ip = net.ip_payload_ref()?;
        let udp = UdpSlice::from_slice_lax(ip.payload).ok()?;
        (ip.ip_number == IpNumber::UDP).then(|| Self {
            flow: flow(udp.source_port(), udp.destination_port()),
            transport: Transport::Udp {
                fragmented: ip.fragmented,
            },
            payload: udp.payload(),
        })
    }
}

fn slice(link: Linktype, frame: &[u8]) -> Option<LaxSlicedPacket<'_>> {
    let cooked = |type_at: usize, header_len: usize| {
        let ether_type = EtherType(u16::from_be_bytes(*frame.get(type_at..)?.first_chunk()?));
        let payload = frame.get(header_len..)?;
        Some(LaxSlicedPacket::from_ether_type(ether_type, payload))
    };
    match link {
        Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(frame).ok(),
        Linktype::LINUX_SLL => cooked(14, 16),
        Linktype::LINUX_SLL2 => cooked(0, 20),
        // The address family in front differs between systems, and the IP version says the same.
        Linktype::NULL | Linktype::LOOP => LaxSlicedPacket::from_ip(frame.get(4..)?).ok(),
        // 12 and 14 are what some systems write for raw IP.
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 | Linktype(12 | 14) => {
            LaxSlicedPacket::from_ip(frame).ok()
        }
        _ => None,
    }
}
