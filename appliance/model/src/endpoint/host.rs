//! Parsing hosts. Numeric ones never reach the system's resolver, which would read `010` as 8, and
//! `10.1` as 10.0.0.1.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use super::EndpointError;

const MAX_NAME_LEN: usize = 253;

/// An IP address or a DNS name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Host {
    Ip(IpAddr),
    /// In lower case.
    Name(Box<str>),
}

/// An IP address without brackets. Meters' displays and makers' lists pad each number of an IPv4
/// address to three digits, and mean it as a decimal.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    let number = |digits: &str| {
        let is_decimal = digits.len() <= 3 && digits.bytes().all(|it| it.is_ascii_digit());
        digits.parse::<u8>().ok().filter(|_| is_decimal)
    };
    if text.contains(':') {
        return text.parse().ok().map(|ip: Ipv6Addr| ip.to_canonical());
    }
    let mut numbers = text.split('.').map(number);
    let [a, b, c, d] = std::array::from_fn(|_| numbers.next().flatten());
    let ip = Ipv4Addr::new(a?, b?, c?, d?);
    numbers.next().is_none().then_some(ip.into())
}

/// Splits `host:port`. The port may be 0.
pub fn split_port(text: &str) -> Result<(&str, u16), EndpointError> {
    let (host, port) = text.rsplit_once(':').ok_or(EndpointError::Port)?;
    Ok((host, port.parse().map_err(|_| EndpointError::Port)?))
}

/// As it stands before a port, so with IPv6 in brackets.
impl FromStr for Host {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        if let Some(inner) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            return match parse_ip(inner) {
                Some(ip) if inner.contains(':') => Ok(Self::Ip(ip)),
                _ if inner.contains('%') => Err(EndpointError::LinkLocal),
                _ => Err(EndpointError::Host),
            };
        }
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        if text.len() > MAX_NAME_LEN || !text.chars().all(is_allowed) {
            return Err(EndpointError::Host);
        }
        if let Some(ip) = parse_ip(text) {
            return Ok(Self::Ip(ip));
        }
        let name = text.to_ascii_lowercase();
        let mut labels = name.strip_suffix('.').unwrap_or(&name).split('.');
        // No top-level domain is a number, so this is a mistyped or shortened address.
        if labels.clone().next_back().is_some_and(is_number) {
            return Err(EndpointError::Numeric);
        }
        match labels.any(str::is_empty) {
            true => Err(EndpointError::Host),
            false => Ok(Self::Name(name.into())),
        }
    }
}

/// Whether a resolver would read this label as a number.
fn is_number(label: &str) -> bool {
    match label.strip_prefix("0x") {
        Some(digits) => digits.bytes().all(|it| it.is_ascii_hexdigit()),
        None => !label.is_empty() && label.bytes().all(|it| it.is_ascii_digit()),
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(IpAddr::V6(ip)) => write!(f, "[{ip}]"),
            Self::Ip(ip) => write!(f, "{ip}"),
            Self::Name(name) => f.write_str(name),
        }
    }
}
