//! Where a meter, a head-end or a hub is: `tcp://host:port` or `udp://host:port`.

mod host;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

pub(crate) use self::host::split_port;
pub use self::host::{Host, parse_ip};

/// The most addresses of hubs that a field gateway is given, and again the most that it is told of.
pub const MAX_HUBS: usize = 64;

/// The transport of an [`Endpoint`].
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Scheme {
    Tcp,
    Udp,
}

/// A transport, a host and a port to dial.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub scheme: Scheme,
    /// Only [`Endpoint::stored`] gives an error here, which is the host's text.
    host: Result<Host, Box<str>>,
    port: u16,
}

/// The two ends of a datagram that has come in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ends {
    /// Its sender.
    pub from: SocketAddr,
    /// On a wildcard address, which of ours it was sent to. Its sender takes answers from no other.
    pub to: Option<IpAddr>,
}

/// What is wrong with an address.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    #[error("an address starts with tcp:// or udp://, as in tcp://192.0.2.7:1153")]
    Scheme,
    #[error("an address ends with a port from 1 to 65535, as in tcp://192.0.2.7:1153")]
    Port,
    #[error("the host must be a name, an IPv4 address, or an IPv6 address in [brackets]")]
    Host,
    #[error("an IPv4 address is four decimal numbers from 0 to 255, as in 192.0.2.7")]
    Numeric,
    #[error("0.0.0.0, 255.255.255.255 and [::] name no machine; for this one, write 127.0.0.1")]
    Nobody,
    #[error("a link-local address is of one interface only; give a routable address, or a name")]
    LinkLocal,
}

impl Endpoint {
    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn new(scheme: Scheme, address: SocketAddr) -> Self {
        Self {
            scheme,
            host: Ok(Host::Ip(address.ip().to_canonical())),
            port: address.port(),
        }
    }

    /// For a meter's address in a registry or an assignment, which a laxer parser may have let in.
    /// Such a host is kept as text and never dialled, so that it costs only its own meter.
    pub fn stored(text: &str) -> Result<Self, EndpointError> {
        text.parse().or_else(|error| {
            let (scheme, host, port) = split(text)?;
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
            match host.chars().all(is_plain) {
                true => Ok(Self {
                    scheme,
                    host: Err(host.into()),
                    port,
                }),
                false => Err(error),
            }
        })
    }

    pub fn deserialize_stored<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text: String = serde::Deserialize::deserialize(from)?;
        Self::stored(&text).map_err(serde::de::Error::custom)
    }

    /// `host:port`.
    pub fn authority(&self) -> String {
        match &self.host {
            Ok(host) => format!("{host}:{}", self.port),
            Err(text) => format!("{text}:{}", self.port),
        }
    }

    /// Whether the two differ in their scheme at most.
    pub fn has_address_of(&self, other: &Self) -> bool {
        (&self.host, self.port) == (&other.host, other.port)
    }

    /// A key that is equal for two addresses of which [that](Self::has_address_of) holds.
    pub fn site(&self) -> impl Eq + std::hash::Hash {
        (&self.host, self.port)
    }

    /// Fails for a host that only [`Endpoint::stored`] accepts.
    pub fn host(&self) -> Result<&Host, EndpointError> {
        let cause = |text: &str| parse_destination(text).err().unwrap_or(EndpointError::Host);
        self.host.as_ref().map_err(|text| cause(text))
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let (scheme, host, port) = split(text)?;
        let host = Ok(parse_destination(host)?);
        Ok(Self { scheme, host, port })
    }
}

fn split(url: &str) -> Result<(Scheme, &str, u16), EndpointError> {
    let (scheme, rest) = url.trim().split_once("://").ok_or(EndpointError::Scheme)?;
    let scheme = scheme.parse().map_err(|_| EndpointError::Scheme)?;
    match split_port(rest.trim_end_matches('/'))? {
        (_, 0) => Err(EndpointError::Port),
        (host, port) => Ok((scheme, host, port)),
    }
}

fn parse_destination(host: &str) -> Result<Host, EndpointError> {
    match host.parse()? {
        // Lists have these for a meter without an address, and the kernel would dial this machine.
        Host::Ip(ip) if ip.is_unspecified() || ip == Ipv4Addr::BROADCAST => {
            Err(EndpointError::Nobody)
        }
        Host::Ip(IpAddr::V6(ip)) if ip.is_unicast_link_local() => Err(EndpointError::LinkLocal),
        host => Ok(host),
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scheme, port, .. } = self;
        match &self.host {
            Ok(host) => write!(f, "{scheme}://{host}:{port}"),
            Err(text) => write!(f, "{scheme}://{text}:{port}"),
        }
    }
}

/// The key for per-address limits: an IPv4 address, or the /64 of an IPv6 one.
pub fn customer_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_print_in_one_form() {
        for (typed, printed) in [
            ("tcp://192.0.2.7:1153", "tcp://192.0.2.7:1153"),
            (" UDP://Hub.Example:1154/ ", "udp://hub.example:1154"),
            ("tcp://[0:0::1]:1153", "tcp://[::1]:1153"),
            ("tcp://192.000.002.010:1153", "tcp://192.0.2.10:1153"),
            ("tcp://[::FFFF:192.0.2.7]:1153", "tcp://192.0.2.7:1153"),
            ("tcp://7.meters.example.:1", "tcp://7.meters.example.:1"),
        ] {
            assert_eq!(typed.parse::<Endpoint>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        for (typed, error) in [
            ("192.0.2.7:1153", EndpointError::Scheme),
            ("http://hub:80", EndpointError::Scheme),
            ("tcp://hub", EndpointError::Port),
            ("tcp://hub:0", EndpointError::Port),
            ("tcp://hub:65536", EndpointError::Port),
            ("tcp://::1:1153", EndpointError::Host),
            ("tcp://:1153", EndpointError::Host),
            ("tcp://a b:1153", EndpointError::Host),
            ("tcp://a..b:1153", EndpointError::Host),
            ("tcp://[192.0.2.7]:1153", EndpointError::Host),
            ("tcp://192.0.2:1153", EndpointError::Numeric),
            ("tcp://192.0.2.7.1:1153", EndpointError::Numeric),
            ("tcp://192.0.2.7.:1153", EndpointError::Numeric),
            ("tcp://192.0.2.256:1153", EndpointError::Numeric),
            ("tcp://0300.0.2.7:1153", EndpointError::Numeric),
            ("tcp://0XC0000207:1153", EndpointError::Numeric),
            ("tcp://000.000.000.000:1153", EndpointError::Nobody),
            ("udp://[::]:1153", EndpointError::Nobody),
            ("udp://[fe80::1]:1153", EndpointError::LinkLocal),
            ("udp://[fe80::1%eth0]:1153", EndpointError::LinkLocal),
        ] {
            assert_eq!(typed.parse::<Endpoint>(), Err(error), "{typed}");
        }
    }
}
