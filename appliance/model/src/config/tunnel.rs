//! One end of a tunnel, from a `[[tunnel]]` section or from the command line.

use std::collections::BTreeSet;
use std::fmt;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::str::FromStr;

use amphikey::Mode;
use serde::{Deserialize, Deserializer, Serialize};

use super::listener::overlap;
use super::{Config, Listener, Network, Proxy, Role, listener};
use crate::as_text;
use crate::endpoint::{Endpoint, EndpointError};
use crate::name::Name;

pub const DEFAULT_MAX_CONNECTIONS: NonZeroU16 = NonZeroU16::new(1024).expect("it is not zero");
const DEFAULT_PER_DEVICE: NonZeroU16 = NonZeroU16::new(64).expect("it is not zero");

/// One end of a tunnel, checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Tunnel {
    /// As it was written. See [`Self::name_at`].
    pub name: Option<Name>,
    pub listen: SocketAddr,
    /// The plain server, or the serving end.
    pub destination: Destination,
    /// What a connecting end dials through.
    pub proxy: Option<Proxy>,
    pub mode: Mode,
    pub end: End,
    pub max_connections: NonZeroU16,
}

/// Which end of a tunnel this is.
#[derive(Debug, Clone, PartialEq)]
pub enum End {
    /// Takes TLS from the node's peers, and passes it on plain.
    Serve {
        /// `None` on a field gateway, whose one peer is its hub.
        guests: Option<AllowedDevices>,
        /// Another serving end of the file has its name and mode, but not its target.
        is_ambiguous: bool,
    },
    /// Takes plain TCP from `clients`, and passes it on in TLS. No `peer` means the hub.
    Connect {
        clients: Listener,
        peer: Option<Name>,
    },
}

/// Who may use a hub's serving end.
#[derive(Debug, Clone, PartialEq)]
pub struct AllowedDevices {
    /// If empty, the tunnel refuses everyone, but the hub still starts.
    pub devices: BTreeSet<Name>,
    pub max_connections_each: NonZeroU16,
}

/// A tunnel as it was written, not checked yet.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub name: Option<Name>,
    #[serde(deserialize_with = "listener::address")]
    pub listen: SocketAddr,
    #[serde(default, with = "as_text::Optional")]
    pub target: Option<Destination>,
    #[serde(default, with = "as_text::Optional")]
    pub to: Option<Destination>,
    pub mode: ModeName,
    #[serde(default, deserialize_with = "device_names")]
    pub peer: Vec<Name>,
    #[serde(default)]
    pub allow: Vec<Network>,
    pub max_connections: Option<NonZeroU16>,
    pub max_connections_per_device: Option<NonZeroU16>,
}

fn device_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Name>, D::Error> {
    crate::toml_file::one_or_more(deserializer)
        .map_err(|_| serde::de::Error::custom("expected a device's name, or a list of them"))
}

/// A [`Mode`] in a file or on the command line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(clap::ValueEnum, utoipa::ToSchema, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum ModeName {
    /// Each end proves itself with a signature
    #[default]
    Authenticated,
    /// Each end proves itself with their link key, and nothing is signed
    Deniable,
}

impl From<ModeName> for Mode {
    fn from(name: ModeName) -> Self {
        match name {
            ModeName::Authenticated => Self::Authenticated,
            ModeName::Deniable => Self::Deniable,
        }
    }
}

impl From<Mode> for ModeName {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Authenticated => Self::Authenticated,
            Mode::Deniable => Self::Deniable,
        }
    }
}

impl Section {
    pub fn check(self, role: &Role) -> Result<Tunnel, String> {
        let is_hub = matches!(role, Role::Hub(_));
        if !is_hub && !self.peer.is_empty() {
            return Err("a field gateway's peer is its hub, so name none".into());
        }
        if self.max_connections_per_device.is_some() && !(is_hub && self.target.is_some()) {
            return Err(
                "`max_connections_per_device` is for a hub's serving end; this end has \
                        one peer, so set `max_connections`"
                    .into(),
            );
        }
        let max_connections = self.max_connections.unwrap_or(DEFAULT_MAX_CONNECTIONS);
        let (destination, end) = match (self.target, self.to) {
            (Some(target), None) if self.allow.is_empty() => {
                let each = self.max_connections_per_device;
                let end = End::Serve {
                    guests: is_hub.then(|| AllowedDevices::new(self.peer, each, max_connections)),
                    is_ambiguous: false,
                };
                (target, end)
            }
            (Some(_), None) => {
                return Err("`allow` goes with `to`; only peers reach a `target`".into());
            }
            (None, Some(to)) => {
                if is_hub && self.peer.len() != 1 {
                    return Err("a hub must name the one device at the other end \
                                (--peer NAME, or peer = \"NAME\" in the file)"
                        .into());
                }
                let clients = Listener {
                    name: Listener::default_name(),
                    listen: self.listen,
                    allow: self.allow,
                    udp: Some(false),
                };
                clients.check()?;
                let peer = self.peer.into_iter().next();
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
            name: self.name,
            listen: self.listen,
            destination,
            proxy: role
                .proxy()
                .filter(|_| matches!(end, End::Connect { .. }))
                .cloned(),
            mode: self.mode.into(),
            end,
            max_connections,
        })
    }
}

impl AllowedDevices {
    pub fn only(device: Name) -> Self {
        Self {
            devices: [device].into(),
            max_connections_each: NonZeroU16::MAX,
        }
    }

    fn new(devices: Vec<Name>, each: Option<NonZeroU16>, total: NonZeroU16) -> Self {
        let devices = BTreeSet::from_iter(devices);
        // However small the tunnel, one of several devices does not fill it by default.
        let share = match devices.len() {
            0 | 1 => total,
            _ => NonZeroU16::new(total.get() / 2).unwrap_or(total),
        };
        Self {
            devices,
            max_connections_each: each.unwrap_or(share.min(DEFAULT_PER_DEVICE)),
        }
    }
}

impl Tunnel {
    /// The name that both ends must agree on, once this one is bound to `address`. Unless one was
    /// given, it is the serving end's port, as this end knows it.
    pub fn name_at(&self, address: SocketAddr) -> Name {
        self.name.clone().unwrap_or_else(|| {
            let port = match self.end {
                End::Serve { .. } => address.port(),
                End::Connect { .. } => self.destination.port(),
            };
            port.to_string().parse().expect("digits are a name")
        })
    }

    /// Whether a client of one tunnel could be redirected to the other's target without noticing.
    fn is_mistakable_for(&self, other: &Self) -> bool {
        let served = |tunnel: &Self| {
            let is_named = tunnel.name.is_some() || tunnel.listen.port() != 0;
            (is_named && matches!(tunnel.end, End::Serve { .. }))
                .then(|| (tunnel.name_at(tunnel.listen), tunnel.mode))
        };
        self.destination != other.destination
            && served(self).is_some_and(|own| Some(own) == served(other))
    }
}

impl Config {
    /// Whether this file has the node listen at that address.
    pub fn listens_at(&self, address: SocketAddr) -> bool {
        (self.lan.iter().map(|listener| listener.listen))
            .chain(self.web.as_ref().map(|web| web.listen))
            .chain(self.role.wan())
            .chain(self.role.cluster())
            .chain(self.tunnels.iter().map(|tunnel| tunnel.listen))
            .any(|own| overlap(own, address))
    }

    pub(super) fn add_tunnel(&mut self, section: Section) -> Result<(), String> {
        let mut tunnel = section.check(&self.role)?;
        if self.listens_at(tunnel.listen) {
            return Err(format!(
                "{} is used elsewhere in this file; give each tunnel a port of its own",
                tunnel.listen
            ));
        }
        for other in &mut self.tunnels {
            if tunnel.is_mistakable_for(other) {
                for end in [&mut tunnel.end, &mut other.end] {
                    if let End::Serve { is_ambiguous, .. } = end {
                        *is_ambiguous = true;
                    }
                }
            }
        }
        self.tunnels.push(tunnel);
        Ok(())
    }
}

impl End {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Serve { .. } => "serve",
            Self::Connect { .. } => "connect",
        }
    }

    pub fn guests(&self) -> Option<&AllowedDevices> {
        match self {
            Self::Serve { guests, .. } => guests.as_ref(),
            Self::Connect { .. } => None,
        }
    }

    pub fn names(&self, device: &Name) -> bool {
        match self {
            Self::Serve { guests, .. } => guests.iter().any(|to| to.devices.contains(device)),
            Self::Connect { peer, .. } => peer.as_ref() == Some(device),
        }
    }
}

/// `host:port` on TCP. A name is looked up for each connection.
#[derive(Debug, Clone, PartialEq)]
pub struct Destination(Endpoint);

impl Destination {
    const SCHEME: &str = "tcp://";

    fn port(&self) -> u16 {
        self.0.port()
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.0
    }
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        format!("{}{text}", Self::SCHEME)
            .parse()
            .map(Self)
            .map_err(|error| match error {
                EndpointError::Port | EndpointError::Host => {
                    "expected host:port, such as 192.0.2.7:502 or [2001:db8::7]:502".into()
                }
                error => error.to_string(),
            })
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
                "target = 'a:1'\nallow = ['::/0']",
                "line 5: `allow` goes",
            ),
            (
                HUB,
                "[::1]:1",
                "to = 'a:1'\npeer = ['b', 'c']",
                "line 5: a hub must name the one",
            ),
            (
                HUB,
                "[::1]:1",
                "peer = 7",
                "line 8: expected a device's name",
            ),
            (HUB, "[::1]:1", "name = ''", "line 8: must be 1 to"),
            (
                FIELD,
                "[::]:1",
                "target = 'a:1'\npeer = 'b'",
                "line 6: a field gateway's",
            ),
            (
                FIELD,
                "[::]:1",
                "target = 'a:1'\nmax_connections_per_device = 1",
                "line 6: `max_connections_per_device` is",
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
    fn by_default_no_device_fills_a_tunnel_that_it_shares() {
        for (rest, expected) in [
            ("peer = ['a', 'b']", 64),
            ("peer = ['a', 'b']\nmax_connections = 9", 4),
            ("peer = ['a', 'b']\nmax_connections = 1", 1),
            ("peer = 'a'\nmax_connections = 9", 9),
            ("peer = ['a', 'b']\nmax_connections_per_device = 900", 900),
        ] {
            let section = "[[tunnel]]\nlisten = '[::]:1'\nmode = 'deniable'\ntarget = 'a:1'";
            let config = parse(&format!("{HUB}{section}\n{rest}")).unwrap();
            let guests = config.tunnels[0].end.guests().unwrap();
            assert_eq!(guests.max_connections_each.get(), expected, "{rest}");
        }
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
