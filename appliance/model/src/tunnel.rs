//! Tunnels that are managed at the hub, and the record of each connection through a tunnel.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::as_text;
use crate::config::tunnel::ModeName;
use crate::config::{Network, parse_address};
use crate::endpoint::{Endpoint, Scheme};
use crate::name::Name;

pub const MAX_TUNNELS_PER_DEVICE: usize = 256;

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

/// `tcp://host:port` or `udp://host:port`, to listen at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ListenUrl {
    pub scheme: Scheme,
    pub address: SocketAddr,
}

impl FromStr for ListenUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected tcp:// or udp://, an address and a port from 1 to 65535, \
                                as in tcp://127.0.0.1:5020";
        let (scheme, rest) = text.trim().split_once("://").ok_or(EXPECTED)?;
        let scheme = scheme.parse().map_err(|_| EXPECTED)?;
        let address = parse_address(rest.trim_end_matches('/')).ok();
        let address = address.filter(|it| it.port() != 0).ok_or(EXPECTED)?;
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

#[cfg(test)]
mod tests {
    use super::*;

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
