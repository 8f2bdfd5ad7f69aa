//! Tunnels that are managed at the hub, and the record of each connection through a tunnel.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::as_text;
use crate::config::tunnel::ModeName;
use crate::config::{Config, Network, Role, overlap};
use crate::endpoint::{Endpoint, Host, Scheme, split_port};
use crate::name::Name;
use crate::refusal::Refusal;

pub const MAX_TUNNELS_PER_DEVICE: usize = 256;
/// The most networks in one tunnel's `allow`.
const MAX_ALLOWED: usize = 64;
const ON_METER_PORT: &str =
    "is on C12.22's port, where a tunnel would bypass the policy and the evidence";

/// A tunnel in the registry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ManagedTunnel {
    pub name: Name,
    pub device: Name,
    #[serde(default)]
    pub direction: Direction,
    /// Where clients connect.
    #[serde(with = "as_text")]
    #[schema(value_type = String, example = "tcp://127.0.0.1:5020")]
    pub listen: ListenUrl,
    /// The server that they reach.
    #[serde(with = "as_text")]
    #[schema(value_type = String, example = "tcp://192.168.7.20:502")]
    pub target: Endpoint,
    #[serde(default)]
    pub mode: ModeName,
    /// The networks that clients may be in. With none, a hub takes only loopback, and a gateway all
    /// of its reach.
    #[serde(default, with = "as_text::List")]
    #[schema(value_type = Vec<String>)]
    pub allow: Vec<Network>,
}

/// Which way a tunnel's connections are opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
#[schema(as = TunnelDirection)]
pub enum Direction {
    /// Each hub listens, and the gateway dials the target.
    #[default]
    ToDevice,
    /// The gateway listens, and a hub dials the target.
    FromDevice,
}

/// All that one end must know of a tunnel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TunnelSide {
    pub name: Name,
    /// A hash of where the tunnel leads. A stream names this, so it never reaches the target of an
    /// earlier tunnel with the same name.
    pub id: String,
    pub mode: ModeName,
    #[serde(flatten)]
    pub duty: Duty,
}

/// What one end of a tunnel does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Duty {
    Listen {
        #[serde(with = "as_text")]
        listen: ListenUrl,
        #[serde(default, with = "as_text::List", skip_serializing_if = "Vec::is_empty")]
        allow: Vec<Network>,
    },
    Dial {
        #[serde(with = "as_text")]
        target: Endpoint,
    },
}

impl ManagedTunnel {
    /// Whether its settings are safe, and fit together.
    pub fn check(&self) -> Result<(), Refusal> {
        let Self { listen, target, .. } = self;
        let is_open_to_strangers = self.direction == Direction::ToDevice
            && self.allow.is_empty()
            && !listen.address.ip().is_loopback();
        let (field, mistake) = if listen.scheme != target.scheme {
            let both = "a tunnel is on TCP or on UDP at both ends";
            (
                "target",
                format!("{both}, so {listen} cannot lead to {target}"),
            )
        } else if listen.address.ip().is_multicast() {
            (
                "listen",
                "a tunnel cannot listen at a multicast address".into(),
            )
        } else if self.direction == Direction::ToDevice && target.port() == c1222::PORT {
            ("target", format!("{target} {ON_METER_PORT}"))
        } else if self.direction == Direction::FromDevice && listen.address.port() == c1222::PORT {
            ("listen", format!("{listen} {ON_METER_PORT}"))
        } else if is_open_to_strangers {
            let mistake = format!(
                "{listen} is not a loopback address, so name the networks that may connect"
            );
            return Err(Refusal::invalid(mistake)
                .at("allow")
                .hint("add --allow CIDR"));
        } else if self.allow.len() > MAX_ALLOWED {
            (
                "allow",
                format!("a tunnel allows at most {MAX_ALLOWED} networks"),
            )
        } else {
            return Ok(());
        };
        Err(Refusal::invalid(mistake).at(field))
    }

    /// Whether the two would need the same port of the same machine.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.direction == other.direction
            && (self.direction == Direction::ToDevice || self.device == other.device)
            && self.listen.scheme == other.listen.scheme
            && overlap(self.listen.address, other.listen.address)
    }

    pub fn at_hub(&self) -> TunnelSide {
        self.side(self.direction == Direction::ToDevice)
    }

    pub fn at_device(&self) -> TunnelSide {
        self.side(self.direction == Direction::FromDevice)
    }

    fn side(&self, listens: bool) -> TunnelSide {
        let Self { name, target, .. } = self;
        let route = format!("{name}\n{}\n{target}\n{}", self.direction, self.mode);
        TunnelSide {
            name: name.clone(),
            id: hex::encode(&Sha256::digest(route)[..8]),
            mode: self.mode,
            duty: match listens {
                true => Duty::Listen {
                    listen: self.listen,
                    allow: self.allow.clone(),
                },
                false => Duty::Dial {
                    target: target.clone(),
                },
            },
        }
    }
}

impl Config {
    /// Whether a managed tunnel may dial this address, or listen at it. `is_local` says that it is
    /// one of this machine's.
    pub fn check_tunnel_port(&self, address: SocketAddr, is_local: bool) -> Result<(), String> {
        let address = SocketAddr::new(address.ip().to_canonical(), address.port());
        let node = match self.role {
            Role::Field(_) if address.port() == c1222::PORT => {
                return Err(format!("{address} {ON_METER_PORT}"));
            }
            Role::Field(_) => "gateway",
            Role::Hub(_) => "hub",
        };
        // Those ports trust a client on this machine, and the meters trust whoever has them.
        match is_local && self.listens_at(address) {
            true => Err(format!("{address} is one of the {node}'s own ports")),
            false => Ok(()),
        }
    }
}

/// `tcp://ip:port` or `udp://ip:port`, to listen at. It may be for another machine, so no name is
/// looked up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ListenUrl {
    pub scheme: Scheme,
    pub address: SocketAddr,
}

impl FromStr for ListenUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected tcp:// or udp://, an IP address and a port from 1 to 65535, \
                                as in tcp://127.0.0.1:5020";
        let (scheme, rest) = text.trim().split_once("://").ok_or(EXPECTED)?;
        let scheme = scheme.parse().map_err(|_| EXPECTED)?;
        let (host, port) = split_port(rest.trim_end_matches('/')).map_err(|_| EXPECTED)?;
        let ip = match host.parse() {
            Ok(Host::Ip(ip)) if port != 0 => ip,
            Ok(Host::Name(name)) if port != 0 && &*name == "localhost" => {
                Ipv4Addr::LOCALHOST.into()
            }
            _ => return Err(EXPECTED.into()),
        };
        let address = SocketAddr::new(ip, port);
        Ok(Self { scheme, address })
    }
}

impl fmt::Display for ListenUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}://{}", self.scheme, self.address))
    }
}

/// One connection through a tunnel, as a hub saw it. On UDP, it is one client's datagrams.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ConnectionRecord {
    /// A later record with the same id replaces this one.
    #[serde(skip)]
    pub id: i64,
    pub tunnel: Name,
    pub device: Name,
    /// The client's address. Behind a gateway, that is the gateway's word.
    pub source: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    /// When it ended or, while it is open, when these counts were taken.
    #[schema(value_type = String, format = DateTime)]
    pub counted_at: Timestamp,
    pub is_open: bool,
    pub client_bytes: u64,
    pub target_bytes: u64,
    /// Datagrams that the hub dropped because they were late.
    pub late_datagrams: u64,
    /// Why it was refused or broke off.
    pub failure: Option<String>,
}

impl ConnectionRecord {
    /// How long it has lasted.
    pub fn seconds(&self) -> u64 {
        (self.counted_at.duration_since(self.started_at).as_secs())
            .try_into()
            .unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tunnel(device: &'static str, direction: Direction, listen: &str) -> ManagedTunnel {
        ManagedTunnel {
            name: Name::fixed("rtu"),
            device: Name::fixed(device),
            direction,
            listen: listen.parse().unwrap(),
            target: "tcp://192.168.7.20:502".parse().unwrap(),
            mode: ModeName::default(),
            allow: Vec::new(),
        }
    }

    #[test]
    fn a_listening_address_is_never_looked_up() {
        let parse = |text: &str| text.parse::<ListenUrl>().map(|it| it.to_string()).ok();
        assert_eq!(
            parse(" UDP://localhost:4713/").unwrap(),
            "udp://127.0.0.1:4713"
        );
        assert_eq!(
            parse("tcp://[::ffff:10.0.0.9]:1").unwrap(),
            "tcp://10.0.0.9:1"
        );
        for text in [
            "tcp://hub.example:1",
            "tcp://[::]:0",
            "tcp://10.1:1",
            "10.0.0.9:1",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn each_mistake_is_refused_at_its_field() {
        use Direction::{FromDevice, ToDevice};
        for (direction, listen, networks, field) in [
            (ToDevice, "tcp://[::1]:1", 0, None),
            (ToDevice, "udp://127.0.0.1:1", 0, Some("target")),
            (ToDevice, "tcp://0.0.0.0:1", 0, Some("allow")),
            (ToDevice, "tcp://0.0.0.0:1", MAX_ALLOWED, None),
            (ToDevice, "tcp://0.0.0.0:1", MAX_ALLOWED + 1, Some("allow")),
            (FromDevice, "tcp://0.0.0.0:1", 0, None),
            (FromDevice, "tcp://0.0.0.0:1153", 0, Some("listen")),
            (FromDevice, "tcp://239.1.1.1:1", 0, Some("listen")),
        ] {
            let mut tunnel = tunnel("a", direction, listen);
            tunnel.allow = vec!["10.0.0.0/8".parse().unwrap(); networks];
            assert_eq!(
                tunnel.check().err().and_then(|it| it.field),
                field,
                "{tunnel:?}"
            );
        }
    }

    #[test]
    fn no_reach_opens_the_meters_port_or_the_gateways_own() {
        let config = Config::parse(
            "version = 2\nap_title = '.1.2'\n[field]\nhub = 'tcp://192.0.2.1:1154'\n\
             hub_ap_title = '.1.1'\nreach = ['0.0.0.0/0']\n[[lan]]\nlisten = '0.0.0.0:2000'\n\
             allow = ['192.0.2.0/24']\n[web]\nlisten = '127.0.0.1:8080'\n",
        );
        let config = config.unwrap();
        for (address, is_local, is_open) in [
            ("192.0.2.9:1153", false, false),
            ("192.0.2.9:2000", false, true),
            ("192.0.2.7:2000", true, false),
            ("[::ffff:127.0.0.1]:8080", true, false),
            ("0.0.0.0:8080", true, false),
            ("127.0.0.1:22", true, true),
        ] {
            let checked = config.check_tunnel_port(address.parse().unwrap(), is_local);
            assert_eq!(checked.is_ok(), is_open, "{address}");
        }
        let mut tunnel = tunnel("a", Direction::ToDevice, "tcp://127.0.0.1:1");
        tunnel.target = "tcp://meter.example:1153".parse().unwrap();
        assert_eq!(tunnel.check().unwrap_err().field, Some("target"));
    }

    #[test]
    fn only_one_port_of_one_machine_clashes() {
        use Direction::{FromDevice, ToDevice};
        for (first, (device, second, listen), clashes) in [
            (ToDevice, ("b", ToDevice, "tcp://0.0.0.0:1"), true),
            (ToDevice, ("a", ToDevice, "udp://127.0.0.1:1"), false),
            (ToDevice, ("a", ToDevice, "tcp://127.0.0.2:1"), false),
            (ToDevice, ("a", FromDevice, "tcp://127.0.0.1:1"), false),
            (FromDevice, ("a", FromDevice, "tcp://[::]:1"), true),
            (FromDevice, ("b", FromDevice, "tcp://127.0.0.1:1"), false),
        ] {
            let other = tunnel(device, second, listen);
            let first = tunnel("a", first, "tcp://127.0.0.1:1");
            assert_eq!(first.clashes_with(&other), clashes, "{other:?}");
        }
    }

    #[test]
    fn a_device_learns_only_its_side_and_a_new_target_gives_a_new_id() {
        let json = r#"{"name": "rtu", "device": "pole-7", "listen": "tcp://10.0.0.9:5020",
            "target": "tcp://192.168.7.20:502", "allow": ["10.0.0.0/24"]}"#;
        let mut tunnel: ManagedTunnel = serde_json::from_str(json).unwrap();
        let side = tunnel.at_device();
        let sent = serde_json::to_string(&side).unwrap();
        assert!(
            sent.contains("authenticated") && !sent.contains("10.0.0"),
            "{sent}"
        );
        assert_eq!(serde_json::from_str::<TunnelSide>(&sent).unwrap(), side);
        assert_eq!(side.id, tunnel.at_hub().id);

        tunnel.target = "tcp://192.168.7.21:502".parse().unwrap();
        assert_ne!(side.id, tunnel.at_hub().id);
    }
}
