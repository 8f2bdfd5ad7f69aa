//! `amphikey.toml`: what a node is, where it listens, and its limits.

mod database;
pub mod database_url;
mod limits;
mod listener;
pub mod patch;
mod proxy;
mod template;
pub mod tunnel;
mod web;

use std::net::SocketAddr;

use c1222::{ApTitle, BaseOid};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

pub use self::database::with_database;
use self::database_url::DatabaseUrl;
pub use self::limits::Limits;
pub use self::listener::{Listener, Network, is_allowed, overlap, parse_address};
pub use self::proxy::{Login, Proxy};
pub use self::tunnel::Tunnel;
pub use self::web::Web;
use crate::as_text;
use crate::endpoint::{Endpoint, MAX_HUBS, Scheme};
use crate::policy::{Class, DEFAULT_FLOOR};
use crate::toml_file::{LineError, checked, one_or_more, parse_toml_up_to};

/// The format that is written. In version 1, a listener takes UDP unless it says otherwise.
const VERSION: i64 = 2;

/// A node's configuration, checked.
#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub ap_title: ApTitle,
    pub role: Role,
    pub lan: Vec<Listener>,
    pub web: Option<Web>,
    pub tunnels: Vec<Tunnel>,
    pub limits: Limits,
}

/// Whether a node is a hub or a field gateway, with the settings of that role.
#[derive(Debug, Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a node has only one")]
pub enum Role {
    Hub(Hub),
    Field(Field),
}

/// The `[hub]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hub {
    #[serde(deserialize_with = "listener::address")]
    pub wan: SocketAddr,
    /// What enrolment tokens name in place of `wan`.
    #[serde(default, with = "as_text::List")]
    pub public_urls: Vec<Endpoint>,
    #[serde(default, with = "as_text::Optional")]
    pub head_end: Option<Endpoint>,
    /// They belong to no device, even inside a subtree.
    #[serde(default, with = "as_text::List")]
    pub head_end_ap_titles: Vec<ApTitle>,
    #[serde(default, with = "as_text")]
    pub base_oid: BaseOid,
    /// Without one, the registry is a SQLite file in the state folder.
    #[serde(default, with = "as_text::Optional")]
    pub database: Option<DatabaseUrl>,
    /// Where other hubs dial in.
    #[serde(default, deserialize_with = "listener::optional_address")]
    pub cluster: Option<SocketAddr>,
    /// What they dial in place of `cluster`.
    #[serde(default, with = "as_text::Optional")]
    pub cluster_url: Option<Endpoint>,
}

/// The `[field]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// At least one.
    #[serde(rename = "hub", deserialize_with = "hub_addresses")]
    pub hubs: Vec<Endpoint>,
    /// Whether the addresses that a cluster announces are dialled too.
    #[serde(default = "yes")]
    pub learn_hubs: bool,
    /// With one, no hub is dialled in any other way.
    #[serde(default, with = "as_text::Optional")]
    pub proxy: Option<Proxy>,
    #[serde(with = "as_text")]
    pub hub_ap_title: ApTitle,
    /// The floor: what this gateway takes from a Deniable session, whatever the hub's policy says.
    #[serde(default = "Field::default_floor")]
    pub deniable_classes: Vec<Class>,
    /// See [`Config::reach`].
    pub reach: Option<Vec<Network>>,
}

/// One address, or a list of them.
fn hub_addresses<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Endpoint>, D::Error> {
    let texts: Vec<String> = one_or_more(deserializer)?;
    let hubs: Result<Vec<_>, _> = texts.iter().map(|text| text.parse()).collect();
    let hubs = hubs.map_err(D::Error::custom)?;
    Field::check_hubs(&hubs).map_err(D::Error::custom)?;
    Ok(hubs)
}

fn yes() -> bool {
    true
}

impl Hub {
    /// The head-ends' ApTitles, made absolute.
    pub fn head_ends(&self) -> Vec<ApTitle> {
        let titles = self.head_end_ap_titles.iter();
        titles
            .flat_map(|it| it.to_absolute(&self.base_oid))
            .collect()
    }
}

impl Field {
    pub fn check_hubs(hubs: &[Endpoint]) -> Result<(), String> {
        match hubs.len() {
            1..=MAX_HUBS => Ok(()),
            count => Err(format!(
                "a gateway takes 1 to {MAX_HUBS} addresses of hubs, not {count}"
            )),
        }
    }

    pub fn default_floor() -> Vec<Class> {
        DEFAULT_FLOOR.into()
    }
}

impl Role {
    pub fn database(&self) -> Option<&DatabaseUrl> {
        match self {
            Self::Hub(hub) => hub.database.as_ref(),
            Self::Field(_) => None,
        }
    }

    pub fn proxy(&self) -> Option<&Proxy> {
        match self {
            Self::Hub(_) => None,
            Self::Field(field) => field.proxy.as_ref(),
        }
    }

    pub fn cluster(&self) -> Option<SocketAddr> {
        match self {
            Self::Hub(hub) => hub.cluster,
            Self::Field(_) => None,
        }
    }

    pub fn wan(&self) -> Option<SocketAddr> {
        match self {
            Self::Hub(hub) => Some(hub.wan),
            Self::Field(_) => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Hub(_) => "hub",
            Self::Field(_) => "field",
        }
    }
}

/// Whether a cluster port and its URL fit together, and with a hub's other addresses.
pub fn check_cluster(
    port: Option<SocketAddr>,
    url: Option<&Endpoint>,
    others: impl IntoIterator<Item = SocketAddr>,
) -> Result<(), String> {
    let mut others = others.into_iter();
    match (port, url) {
        (None, Some(_)) => Err("a cluster URL needs a cluster address to listen at".into()),
        (_, Some(url)) if url.scheme != Scheme::Tcp => {
            Err("a cluster URL starts with tcp://".into())
        }
        (Some(port), _) if others.any(|other| listener::overlap(port, other)) => Err(format!(
            "{port} is in use for something else; give the cluster a port of its own"
        )),
        _ => Ok(()),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    #[serde(with = "as_text")]
    ap_title: ApTitle,
    hub: Option<Spanned<Hub>>,
    field: Option<Spanned<Field>>,
    #[serde(default)]
    lan: Vec<Spanned<Listener>>,
    web: Option<Spanned<Web>>,
    #[serde(default)]
    tunnel: Vec<Spanned<tunnel::Section>>,
    #[serde(default)]
    limits: Option<Spanned<Limits>>,
}

impl Config {
    /// The networks that a hub's tunnels may lead to, or take clients from, at this field gateway.
    /// Unless `reach` is set, they are those that its listeners allow. Empty means none.
    pub fn reach(&self) -> Vec<Network> {
        let Role::Field(field) = &self.role else {
            return Vec::new();
        };
        let allowed = self.lan.iter().flat_map(Listener::networks);
        field.reach.clone().unwrap_or_else(|| allowed.collect())
    }

    pub fn parse(text: &str) -> Result<Self, LineError> {
        let file: File = parse_toml_up_to(VERSION, text)?;
        let role = match (file.hub, file.field) {
            (Some(hub), None) => Role::Hub(checked(text, hub, |hub| {
                if hub.database.is_none() && hub.cluster.is_some() {
                    return Err("`cluster` is for a hub with a `database`".into());
                }
                check_cluster(hub.cluster, hub.cluster_url.as_ref(), [hub.wan])
            })?),
            (None, Some(field)) if field.get_ref().deniable_classes.contains(&Class::Tunnel) => {
                let message = "deniable_classes is for messages; a tunnel's floor is its own mode";
                return Err(LineError::at(text, field.span(), message));
            }
            (None, Some(field)) => Role::Field(checked(text, field, |field| {
                (field.proxy.iter()).try_for_each(|_| Proxy::check_hubs(&field.hubs))
            })?),
            (_, field) => {
                let span = field.map_or(0..0, |field| field.span());
                let message = "a node has either a [hub] or a [field] section";
                return Err(LineError::at(text, span, message));
            }
        };

        let mut lan = Vec::new();
        for listener in file.lan {
            lan.push(checked(text, listener, |it| {
                it.check_among(&lan, role.wan())
            })?);
        }
        if file.version == 1 {
            for listener in &mut lan {
                listener.udp.get_or_insert(true);
            }
        }
        let web = file.web.map(|web| checked(text, web, |it| it.check()));
        let limits = file.limits.map(|it| checked(text, it, |it| it.check()));
        let mut config = Self {
            ap_title: file.ap_title,
            role,
            lan,
            web: web.transpose()?,
            tunnels: Vec::new(),
            limits: limits.transpose()?.unwrap_or_default(),
        };
        for section in file.tunnel {
            let span = section.span();
            config
                .add_tunnel(section.into_inner())
                .map_err(|message| LineError::at(text, span, message))?;
        }
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUB: &str = "version = 1\nap_title = \".1.2\"\n[hub]\nwan = \"0.0.0.0:1154\"\n";

    fn error(rest: &str) -> String {
        Config::parse(&format!("{HUB}{rest}"))
            .unwrap_err()
            .to_string()
    }

    #[test]
    fn each_mistake_is_named_with_its_line() {
        let lan = |name: &str, listen: &str| {
            format!("[[lan]]\nname = \"{name}\"\nlisten = \"{listen}\"\n")
        };
        for (rest, expected) in [
            ("head_ned = 1".into(), "line 5: unknown field `head_ned`"),
            (
                "head_end = \"hub:1\"".into(),
                "line 5: an address starts with tcp://",
            ),
            (
                "[limits]\nwan_apdu_bytes = 127".into(),
                "line 6: must be from 128 to 65000",
            ),
            (
                "[limits]\ndead_after_seconds = 30".into(),
                "line 5: dead_after_seconds must be",
            ),
            (
                lan("a", "192.0.2.1:1153"),
                "line 5: 192.0.2.1:1153 is not a loopback address",
            ),
            (
                lan("a", "127.0.0.1:1154"),
                "line 5: 127.0.0.1:1154 is also the WAN's address",
            ),
            (lan("a", "127.0.0.1"), "line 7: expected host:port"),
            (
                lan("a", "[::1]:1") + &lan("a", "[::1]:2"),
                "line 8: there is another listener named",
            ),
            (
                lan("a", "[::1]:1") + "allow = [\"10.0.0.0/33\"]",
                "line 8: expected a network",
            ),
        ] {
            assert!(error(&rest).starts_with(expected), "{}", error(&rest));
        }
    }

    #[test]
    fn a_later_format_is_refused_as_such() {
        let error = Config::parse("version = 3\nnew_field = true").unwrap_err();
        assert_eq!(
            error.to_string(),
            "line 1: format version 3 needs a later release of amphikey"
        );
    }
}
