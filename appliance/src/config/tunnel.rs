//! One end of a tunnel, from a `[[tunnel]]` section or from the command line.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::str::FromStr;
use std::{fmt, io};

use amphikey::Mode;
use serde::Deserialize;
use tokio::net::TcpStream;

use super::listener::{self, overlap};
use super::{Config, Listener, Network, Role};
use crate::as_text;
use crate::endpoint::{Endpoint, Socket};
use crate::name::Name;

pub const DEFAULT_MAX_CONNECTIONS: NonZeroU16 = NonZeroU16::new(1024).expect("it is not zero");

#[derive(Debug, Clone, PartialEq)]
pub struct Tunnel {
    pub listen: SocketAddr,
    /// The plain server, or the serving end.
    pub destination: Destination,
    pub mode: Mode,
    pub end: End,
    pub max_connections: NonZeroU16,
}

#[derive(Debug, Clone, PartialEq)]
pub enum End {
    /// Takes TLS from the node's peers, and passes it on plain.
    Serve,
    /// Takes plain TCP from `clients`, and passes it on in TLS. No `peer` means the hub.
    Connect {
        clients: Listener,
        peer: Option<Name>,
    },
}

/// A tunnel as it was written, not checked yet.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    #[serde(deserialize_with = "listener::address")]
    pub listen: SocketAddr,
    #[serde(default, with = "as_text::optional")]
    pub target: Option<Destination>,
    #[serde(default, with = "as_text::optional")]
    pub to: Option<Destination>,
    pub mode: ModeName,
    pub peer: Option<Name>,
    #[serde(default)]
    pub allow: Vec<Network>,
    pub max_connections: Option<NonZeroU16>,
}

#[derive(Debug, Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ModeName {
    /// Each end proves itself with a signature
    Authenticated,
    /// Each end proves itself with their link key, and nothing is signed
    Deniable,
}

impl Section {
    pub fn check(self, role: &Role) -> Result<Tunnel, String> {
        let (destination, end) = match (self.target, self.to) {
            (Some(target), None) if self.peer.is_none() && self.allow.is_empty() => {
                (target, End::Serve)
            }
            (Some(_), None) => {
                return Err(
                    "`peer` and `allow` go with `to`; who may reach a `target` is \
                            up to the policy"
                        .into(),
                );
            }
            (None, Some(to)) => {
                check_peer(self.peer.as_ref(), role)?;
                let clients = Listener {
                    name: Listener::default_name(),
                    listen: self.listen,
                    allow: self.allow,
                    udp: Some(false),
                };
                clients.check()?;
                let peer = self.peer;
                (to, End::Connect { clients, peer })
            }
            _ => {
                return Err(
                    "a tunnel has either `target`, the plain server, or `to`, the \
                            tunnel's other end"
                        .into(),
                );
            }
        };
        Ok(Tunnel {
            listen: self.listen,
            destination,
            mode: match self.mode {
                ModeName::Authenticated => Mode::Authenticated,
                ModeName::Deniable => Mode::Deniable,
            },
            end,
            max_connections: self.max_connections.unwrap_or(DEFAULT_MAX_CONNECTIONS),
        })
    }
}

fn check_peer(peer: Option<&Name>, role: &Role) -> Result<(), &'static str> {
    match (role, peer) {
        (Role::Hub(_), None) => Err("a hub must name the device at the other end \
                                     (--peer NAME, or peer = \"NAME\" in the file)"),
        (Role::Field(_), Some(_)) => Err("a field gateway's peer is its hub, so name none"),
        _ => Ok(()),
    }
}

impl Config {
    pub(super) fn add_tunnel(&mut self, section: Section) -> Result<(), String> {
        let tunnel = section.check(&self.role)?;
        let mut taken = self
            .lan
            .iter()
            .map(|listener| listener.listen)
            .chain(self.web.as_ref().map(|web| web.listen))
            .chain(self.role.wan())
            .chain(self.tunnels.iter().map(|other| other.listen));
        if taken.any(|address| overlap(address, tunnel.listen)) {
            return Err(format!(
                "{} is used elsewhere in this file; give each tunnel a port of its own",
                tunnel.listen
            ));
        }
        self.tunnels.push(tunnel);
        Ok(())
    }
}

impl End {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Serve => "serve",
            Self::Connect { .. } => "connect",
        }
    }
}

/// `host:port` on TCP. A name is looked up for each connection.
#[derive(Debug, Clone, PartialEq)]
pub struct Destination(Endpoint);

impl Destination {
    const SCHEME: &str = "tcp://";

    pub async fn connect(&self) -> io::Result<TcpStream> {
        match self.0.connect().await? {
            Socket::Tcp(stream) => Ok(stream),
            Socket::Udp(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        format!("{}{text}", Self::SCHEME)
            .parse()
            .map(Self)
            .map_err(|_| "expected host:port, such as 192.0.2.7:502 or [2001:db8::7]:502")
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.to_string().trim_start_matches(Self::SCHEME))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUB: &str = "[hub]\nwan = '0.0.0.0:1154'\n";
    const FIELD: &str = "[field]\nhub = 'tcp://hub:1154'\nhub_ap_title = '.1'\n";

    fn parse(rest: &str) -> Result<Config, String> {
        Config::parse(&format!("version = 1\nap_title = '.1.2'\n{rest}"))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn each_mistake_is_named_with_its_line() {
        for (role, listen, rest, expected) in [
            (HUB, "[::1]:1", "", "line 5: a tunnel has either"),
            (HUB, "[::1]:1", "to = 'a:1'", "line 5: a hub must name"),
            (HUB, "[::1]:1", "target = 'a'", "line 8: expected host:port"),
            (HUB, "[::1]:1", "taget = 'a:1'", "line 8: unknown field"),
            (
                HUB,
                "[::1]:1",
                "max_connections = 0",
                "line 8: invalid value",
            ),
            (
                HUB,
                "[::]:1154",
                "target = 'a:1'",
                "line 5: [::]:1154 is used",
            ),
            (
                HUB,
                "[::]:1",
                "target = 'a:1'\npeer = 'b'",
                "line 5: `peer` and",
            ),
            (
                FIELD,
                "[::]:1",
                "to = 'a:1'",
                "line 6: [::]:1 is not a loopback",
            ),
            (
                FIELD,
                "[::1]:1",
                "to = 'a:1'\npeer = 'b'",
                "line 6: a field gateway's",
            ),
        ] {
            let text = format!("{role}[[tunnel]]\nlisten = '{listen}'\nmode = 'deniable'\n{rest}");
            let error = parse(&text).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
        let error = parse(&format!("{FIELD}deniable_classes = ['tunnel']")).unwrap_err();
        assert!(error.starts_with("line 3: deniable_classes"), "{error}");
    }

    #[test]
    fn the_templates_examples_are_valid_once_uncommented() {
        for role in [HUB, FIELD] {
            let template = parse(role).unwrap().to_commented_toml();
            let (head, rest) = template.split_once("# [[tunnel]]").unwrap();
            let settings: Vec<_> = rest
                .lines()
                .take_while(|line| *line != "[limits]")
                .filter_map(|line| line.strip_prefix("# "))
                .filter(|line| line.contains(" = ") || line.starts_with('['))
                .collect();
            let config = Config::parse(&format!("{head}[[tunnel]]\n{}", settings.join("\n")));
            let tunnels = config.unwrap().tunnels;
            let ends: Vec<_> = tunnels.iter().map(|tunnel| tunnel.end.name()).collect();
            assert_eq!(ends, ["serve", "connect"]);
        }
    }
}
