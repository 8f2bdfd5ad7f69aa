//! What a meter's registration says about where it is.
//!
//! The host is always the one that the registration came from. So no message can aim a gateway at
//! another machine, and the meters behind a collector stay at the collector's address.

use std::net::{IpAddr, SocketAddr};

use c1222::service::{self, ConnectionType};
use c1222::{ApTitle, NativeAddress, Transport};

use crate::endpoint::{Endpoint, Host, Scheme};
use crate::name::Name;

/// A device's report of a registration that the head-end has accepted.
#[derive(Debug, Clone)]
pub struct Registration {
    pub device: Name,
    /// Absolute.
    pub ap_title: ApTitle,
    /// `None` if the meter has deregistered.
    pub address: Option<Endpoint>,
    /// It was in cleartext. Outside a subtree, only such a one moves a meter: any encrypted message
    /// may be taken for a registration, and its source may be a NAT that cannot be dialled.
    pub is_explicit: bool,
}

/// The address that a cleartext registration gives.
#[derive(Debug, Clone, Copy)]
pub struct StatedAddress {
    socket: SocketAddr,
    has_port: bool,
    scheme: Option<Scheme>,
}

impl StatedAddress {
    /// `None` if it is no IP address.
    pub fn of(registration: &service::Registration<'_>) -> Option<Self> {
        let native = NativeAddress::parse(registration.native_address).ok()?;
        let accepts = |flag| registration.connection_type.contains(flag);
        let takes_tcp = accepts(ConnectionType::ACCEPTS_CONNECTIONS);
        let takes_udp = accepts(ConnectionType::ACCEPTS_CONNECTIONLESS);
        let socket = native.socket_addr();
        Some(Self {
            socket,
            has_port: native != NativeAddress::from(socket.ip()),
            scheme: match (native.transport(), takes_tcp, takes_udp) {
                (Some(Transport::Tcp), ..) | (None, true, false) => Some(Scheme::Tcp),
                (Some(Transport::Udp), ..) | (None, false, true) => Some(Scheme::Udp),
                _ => None,
            },
        })
    }

    /// Whether it names the host that it came from.
    pub fn is_of(&self, source: IpAddr) -> bool {
        let ip = self.socket.ip().to_canonical();
        ip == source || (ip.is_loopback() && source.is_loopback())
    }
}

/// Where to reach a meter that was at `current`, and has registered from the host `source`.
/// `collector` is the address of the subtree that it lies in.
pub fn address_after(
    source: Option<IpAddr>,
    stated: Option<StatedAddress>,
    current: &Endpoint,
    collector: Option<&Endpoint>,
) -> Endpoint {
    let Some(source) = source else {
        return current.clone();
    };
    let is_source = |address: &&Endpoint| address.ip() == Some(source);
    let known = [Some(current), collector]
        .into_iter()
        .flatten()
        .find(is_source);
    match (stated.filter(|it| it.is_of(source)), known) {
        // A collector that names only its host has not left the port that the operator gave.
        (Some(stated), Some(known)) if !stated.has_port => known.clone(),
        (Some(stated), _) => {
            let scheme = stated.scheme.unwrap_or(known.unwrap_or(current).scheme);
            Endpoint::new(scheme, stated.socket)
        }
        (None, Some(known)) => known.clone(),
        // A name may well stand for the source.
        (None, None) if current.ip().is_none() => current.clone(),
        // The source port says nothing, since it is usually ephemeral.
        (None, None) => Endpoint::new(current.scheme, SocketAddr::new(source, current.port())),
    }
}

impl Endpoint {
    /// `None` if its host is a name.
    pub fn ip(&self) -> Option<IpAddr> {
        match self.host() {
            Ok(Host::Ip(ip)) => Some(*ip),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use c1222::service::NodeType;

    use super::*;

    const COLLECTOR: &str = "tcp://10.0.0.9:4001";

    fn after(source: &str, native: &str, connection_type: u8, current: &str) -> String {
        let stated = StatedAddress::of(&service::Registration {
            node_type: NodeType::END_DEVICE,
            connection_type: ConnectionType::from_bits(connection_type),
            device_class: [0; 4],
            ap_title: None,
            serial_number: None,
            native_address: &hex::decode(native).unwrap(),
            period: 0,
            domain_pattern: None,
        });
        let [current, collector] = [current, COLLECTOR].map(|it| it.parse().unwrap());
        address_after(source.parse().ok(), stated, &current, Some(&collector)).to_string()
    }

    #[test]
    fn each_form_of_a_meters_own_native_address_is_followed() {
        let v6 = "20010db8000000000000000000000007";
        let mapped = "00000000000000000000ffff0a000007";
        for (source, native, connection_type, expected) in [
            ("10.0.0.7", "0a000007", 0xf0, "tcp://10.0.0.7:1153"),
            ("10.0.0.7", "0a000007", 0x30, "udp://10.0.0.7:1153"),
            ("10.0.0.7", "0a0000070050", 0xc0, "tcp://10.0.0.7:80"),
            ("10.0.0.7", "0a000007005011", 0xc0, "udp://10.0.0.7:80"),
            ("10.0.0.7", "0a000007005011000000", 0, "udp://10.0.0.7:80"),
            ("10.0.0.7", mapped, 0, "tcp://10.0.0.7:1153"),
            ("2001:db8::7", v6, 0, "tcp://[2001:db8::7]:1153"),
            (
                "2001:db8::7",
                &format!("{v6}005011"),
                0,
                "udp://[2001:db8::7]:80",
            ),
            ("10.0.0.9", "0a0000090fa2", 0, "tcp://10.0.0.9:4002"),
        ] {
            assert_eq!(after(source, native, connection_type, COLLECTOR), expected);
        }
    }

    #[test]
    fn no_native_address_leads_away_from_the_source() {
        let radio = "00124b0001020304";
        for native in [
            "0a000063",
            "7f0000010016",
            "e0000204",
            "00000000",
            radio,
            "",
        ] {
            assert_eq!(after("10.0.0.9", native, 0, "udp://10.0.0.5:7"), COLLECTOR);
            assert_eq!(
                after("10.0.0.5", native, 0, "udp://10.0.0.5:7"),
                "udp://10.0.0.5:7"
            );
            assert_eq!(
                after("10.0.0.6", native, 0, "udp://10.0.0.5:7"),
                "udp://10.0.0.6:7"
            );
            assert_eq!(
                after("10.0.0.6", native, 0, "tcp://m.example:7"),
                "tcp://m.example:7"
            );
        }
        assert_eq!(after("10.0.0.9", "0a000009", 0, COLLECTOR), COLLECTOR);
    }
}
