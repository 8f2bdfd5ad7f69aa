//! Native addresses on IP networks (RFC 6142).

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::num::NonZeroU16;

use nom::Parser;
use nom::combinator::{cond, rest};
use nom::number::complete::{be_u8, be_u16};

use crate::parse::{Parsed, array, checked, fail, run};
use crate::{ErrorKind, PORT, ParseError};

/// An IPv4 and then an IPv6 address: alone, with a port, and with a port and a protocol.
const LENGTHS: [usize; 6] = [4, 6, 7, 16, 18, 19];

/// Where a node is on an IP network: an address, and perhaps a port and a transport.
///
/// ```
/// use c1222::{NativeAddress, Transport};
///
/// let address = NativeAddress::parse(&[192, 0, 2, 7])?;
/// assert_eq!(address.socket_addr().to_string(), "192.0.2.7:1153");
/// assert_eq!(address.with_transport(Transport::Udp).to_vec(), [192, 0, 2, 7, 4, 129, 17]);
/// # Ok::<(), c1222::ParseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NativeAddress {
    ip: IpAddr,
    port: Option<NonZeroU16>,
    transport: Option<Transport>,
}

/// A transport protocol. `as u8` gives its IP protocol number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    /// TCP.
    Tcp = 6,
    /// UDP.
    Udp = 17,
}

impl NativeAddress {
    /// Parses an address of 4, 6, 7, 16, 18 or 19 bytes.
    ///
    /// Any other length is taken for a table field that is padded with zeros. A port or a protocol
    /// of zero counts as absent.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        run("native address", bytes, 0, Self::parse_padded)
    }

    /// The address and the port, which is 1153 if the address names none.
    pub fn socket_addr(&self) -> SocketAddr {
        SocketAddr::new(self.ip, self.port.map_or(PORT, NonZeroU16::get))
    }

    /// The only transport that the node can be reached by, or `None` for both.
    pub fn transport(&self) -> Option<Transport> {
        self.transport
    }

    /// The same address, for one transport only.
    #[must_use]
    pub fn with_transport(self, transport: Transport) -> Self {
        Self {
            // The wire has no place for a transport without a port.
            port: self.port.or(NonZeroU16::new(PORT)),
            transport: Some(transport),
            ..self
        }
    }

    /// The encoding, without a length in front.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut out = match self.ip {
            IpAddr::V4(ip) => ip.octets().to_vec(),
            IpAddr::V6(ip) => ip.octets().to_vec(),
        };
        out.extend(self.port.iter().flat_map(|port| port.get().to_be_bytes()));
        out.extend(self.transport.map(|transport| transport as u8));
        out
    }

    fn parse_padded(input: &[u8]) -> Parsed<'_, Self> {
        let used = if LENGTHS.contains(&input.len()) {
            input.len()
        } else {
            input
                .iter()
                .rposition(|&byte| byte != 0)
                .map_or(0, |last| last + 1)
        };
        let Some(len) = LENGTHS.into_iter().find(|&len| len >= used) else {
            return fail(input, ErrorKind::Invalid("is too long for an IP address"));
        };
        let (after_ip, ip) = match len {
            ..16 => array::<4>.map(IpAddr::from).parse(input)?,
            _ => array::<16>.map(IpAddr::from).parse(input)?,
        };
        let after_ip_len = len - (input.len() - after_ip.len());
        let transport = checked(be_u8, |protocol| match protocol {
            0 => Ok(None),
            6 => Ok(Some(Transport::Tcp)),
            17 => Ok(Some(Transport::Udp)),
            _ => Err(ErrorKind::Invalid("the protocol is neither TCP nor UDP")),
        });
        (
            cond(after_ip_len >= 2, be_u16),
            cond(after_ip_len == 3, transport),
            rest,
        )
            .map(|(port, transport, _padding)| {
                let address = Self::from(SocketAddr::new(ip, port.unwrap_or(0)));
                transport
                    .flatten()
                    .map_or(address, |only| address.with_transport(only))
            })
            .parse(after_ip)
    }
}

impl From<IpAddr> for NativeAddress {
    fn from(ip: IpAddr) -> Self {
        SocketAddr::new(ip, 0).into()
    }
}

impl From<SocketAddr> for NativeAddress {
    fn from(address: SocketAddr) -> Self {
        Self {
            ip: address.ip(),
            port: NonZeroU16::new(address.port()),
            transport: None,
        }
    }
}

impl From<NativeAddress> for SocketAddr {
    fn from(address: NativeAddress) -> Self {
        address.socket_addr()
    }
}
