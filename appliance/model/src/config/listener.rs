//! Listening addresses, and who may connect to them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use ipnet::IpNet;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Role;
use crate::endpoint::{EndpointError, Host, parse_ip, split_port};
use crate::name::Name;

/// An address at which plain traffic is taken, and from whom.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listener {
    #[serde(default = "Listener::default_name")]
    pub name: Name,
    #[serde(deserialize_with = "address")]
    pub listen: SocketAddr,
    /// Empty means loopback.
    #[serde(default)]
    pub allow: Vec<Network>,
    /// See [`takes_udp`](Self::takes_udp) for what holds without it.
    pub udp: Option<bool>,
}

impl Listener {
    /// The default listener, for this machine alone.
    pub fn on_loopback(port: u16) -> Self {
        Self {
            name: Self::default_name(),
            listen: (Ipv4Addr::LOCALHOST, port).into(),
            allow: Vec::new(),
            udp: None,
        }
    }

    pub fn default_name() -> Name {
        Name::fixed(crate::policy::DEFAULT_LISTENER)
    }

    /// The networks that it allows.
    pub fn networks(&self) -> Vec<Network> {
        match self.allow.as_slice() {
            [] => Network::loopback(),
            networks => networks.to_vec(),
        }
    }

    pub fn allows(&self, source: IpAddr) -> bool {
        is_allowed(&self.allow, source)
    }

    /// Whether it takes UDP. A datagram's source can be forged to get past `allow`, and a hub
    /// reaches every meter. So on a hub, UDP from a network is off by default.
    pub fn takes_udp(&self, role: &Role) -> bool {
        self.udp
            .unwrap_or(self.is_on_loopback() || matches!(role, Role::Field(_)))
    }

    pub fn is_on_loopback(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback()
    }

    pub fn check(&self) -> Result<(), String> {
        if self.allow.is_empty() && !self.is_on_loopback() {
            return Err(format!(
                "{} is not a loopback address, and whoever reaches it can command meters; name \
                 the networks that may (--allow CIDR, or allow = [\"CIDR\"] in the file)",
                self.listen
            ));
        }
        Ok(())
    }

    pub fn check_among(&self, others: &[Self], wan: Option<SocketAddr>) -> Result<(), String> {
        self.check()?;
        if others.iter().any(|other| other.name == self.name) {
            return Err(format!("there is another listener named {:?}", self.name));
        }
        let listen = self.listen;
        if others.iter().any(|other| overlap(other.listen, listen)) {
            return Err(format!("{listen} is also another listener's address"));
        }
        if wan.is_some_and(|wan| overlap(wan, listen)) {
            return Err(format!(
                "{listen} is also the WAN's address; give each a port of its own"
            ));
        }
        Ok(())
    }
}

/// An empty list means loopback.
pub fn is_allowed(allow: &[Network], source: IpAddr) -> bool {
    match allow {
        [] => source.to_canonical().is_loopback(),
        networks => networks.iter().any(|network| network.contains(source)),
    }
}

/// Whether two sockets of one transport could not both listen.
pub fn overlap(a: SocketAddr, b: SocketAddr) -> bool {
    // `[::]` listens on IPv4 too.
    let covers =
        |a: SocketAddr, b: SocketAddr| a.ip().is_unspecified() && (a.is_ipv6() || b.is_ipv4());
    a.port() != 0 && a.port() == b.port() && (a.ip() == b.ip() || covers(a, b) || covers(b, a))
}

/// A network in CIDR form, or a single address.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Network(IpNet);

impl Network {
    pub fn loopback() -> Vec<Self> {
        let ipv4 = IpNet::new_assert(Ipv4Addr::new(127, 0, 0, 0).into(), 8);
        vec![Self(ipv4), Self(IpAddr::from(Ipv6Addr::LOCALHOST).into())]
    }

    /// Loopback, link-local and multicast addresses, which need no router.
    pub fn of_this_link() -> Vec<Self> {
        let others = ["169.254.0.0/16", "224.0.0.0/4", "fe80::/10", "ff00::/8"];
        // Dialling an unspecified address reaches loopback.
        let others = others
            .into_iter()
            .chain(["0.0.0.0/32", "::/128"])
            .flat_map(str::parse);
        Self::loopback().into_iter().chain(others).collect()
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.contains(&address.to_canonical())
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.0.contains(&other.0)
    }
}

impl FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let network = match text.split_once('/') {
            // The prefix counts in the family that was written.
            Some(_) if text.contains(':') => text.parse().ok(),
            Some((ip, len)) => {
                (parse_ip(ip).zip(len.parse().ok())).and_then(|(ip, len)| IpNet::new(ip, len).ok())
            }
            None => parse_ip(text).map(IpNet::from),
        };
        network
            .map(Self)
            .ok_or("expected a network such as 192.0.2.0/24, or one address")
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::as_text::deserialize(deserializer)
    }
}

/// Parses `host:port`. A name stands for its first address, IPv4 before IPv6.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    const EXPECTED: &str =
        "expected host:port on this machine, such as 127.0.0.1:1153 or [::1]:1153";
    let (host, port) = split_port(text.trim()).map_err(|_| EXPECTED)?;
    let found = match host.parse() {
        Ok(Host::Ip(ip)) => Some(SocketAddr::new(ip, port)),
        Ok(Host::Name(name)) => ((&*name, port).to_socket_addrs().ok())
            .and_then(|found| found.min_by_key(SocketAddr::is_ipv6)),
        // On this machine, an interface's number has a meaning.
        Err(EndpointError::LinkLocal) => text.trim().parse().ok(),
        Err(error @ EndpointError::Numeric) => return Err(error.to_string()),
        Err(_) => None,
    };
    found.ok_or_else(|| EXPECTED.into())
}

pub(super) fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    parse_address(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

pub(super) fn optional_address<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<SocketAddr>, D::Error> {
    address(deserializer).map(Some)
}
