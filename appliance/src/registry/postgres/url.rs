//! Where a database is, in libpq's spelling.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use tokio_postgres::config::{Config, Host};
use zeroize::Zeroizing;

use super::tls::{Protection, SslMode};
use crate::endpoint::{self, EndpointError, parse_ip};

const DEFAULT_PORT: u16 = 5432;

pub type Password = Zeroizing<String>;

/// A `postgres://` URL. It holds no password, so it may be shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DatabaseUrl {
    text: String,
    pub(super) user: Option<String>,
    pub(super) database: Option<String>,
    /// Tried in order, until one takes writes.
    pub(super) servers: Vec<Server>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Server {
    pub host: Host,
    pub port: u16,
    pub protection: Protection,
}

/// It never quotes the URL, where a mistake may have put the password anywhere.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the database URL {0}")]
pub struct InvalidUrl(pub(super) &'static str);

impl DatabaseUrl {
    /// Takes the password out of a URL that a person has typed.
    pub fn split(text: &str) -> Result<(Self, Option<Password>), InvalidUrl> {
        let (scheme, rest) = text
            .trim()
            .split_once("://")
            .filter(|(scheme, _)| matches!(*scheme, "postgres" | "postgresql"))
            .ok_or(InvalidUrl("must look like postgres://USER@HOST/DATABASE"))?;
        let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if tail.contains('@') {
            return Err(InvalidUrl(
                "has a stray @; in a name or password, write @ as %40, / as %2F and ? as %3F",
            ));
        }
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, mut password) = match credentials.split_once(':') {
            Some((user, password)) => (user, Some(password)),
            None => (credentials, None),
        };
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));

        let (mut shown, mut plain) = (Vec::new(), Vec::new());
        let (mut mode, mut roots) = (None, None);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("password", value)) => {
                    password = Some(value);
                    continue;
                }
                Some(("sslmode", value)) => mode = Some(value.parse::<SslMode>()?),
                Some(("sslrootcert", value)) => roots = Some(PathBuf::from(decode(value)?)),
                Some(("host" | "port" | "user" | "dbname", _)) => plain.push(pair),
                _ => {
                    return Err(InvalidUrl(
                        "takes only the parameters host, port, user, password, dbname, sslmode and sslrootcert",
                    ));
                }
            }
            shown.push(pair);
        }

        let spell = |parameters: &[&str]| {
            let at = if user.is_empty() { "" } else { "@" };
            let mark = if parameters.is_empty() { "" } else { "?" };
            let parameters = parameters.join("&");
            format!("{scheme}://{user}{at}{hosts}{path}{mark}{parameters}")
        };
        let config: Config = spell(&plain)
            .parse()
            .map_err(|_| InvalidUrl("has a malformed host, port or name"))?;
        let url = Self {
            text: spell(&shown),
            user: config.get_user().map(Into::into),
            database: config.get_dbname().map(Into::into),
            servers: servers(&config, mode, roots)?,
        };
        let password = password.filter(|password| !password.is_empty());
        Ok((url, password.map(decode).transpose()?.map(Zeroizing::new)))
    }

    /// Whether someone on the network could read and change what passes.
    pub fn is_exposed(&self) -> bool {
        let is_exposed =
            |server: &Server| server.protection == Protection::None && !is_local(&server.host);
        self.servers.iter().any(is_exposed)
    }
}

fn servers(
    config: &Config,
    mode: Option<SslMode>,
    roots: Option<PathBuf>,
) -> Result<Vec<Server>, InvalidUrl> {
    let (hosts, ports) = (config.get_hosts(), config.get_ports());
    if hosts.is_empty() {
        return Err(InvalidUrl(
            "names no host; for a Unix socket, add ?host=/var/run/postgresql",
        ));
    }
    if ports.len() > 1 && ports.len() != hosts.len() {
        return Err(InvalidUrl("must name one port, or one for each host"));
    }
    let server = |(index, host): (usize, &Host)| {
        let host = &spelled_out(host)?;
        Ok(Server {
            host: host.clone(),
            port: *ports.get(index).or(ports.first()).unwrap_or(&DEFAULT_PORT),
            protection: match host {
                Host::Unix(_) => Protection::None,
                Host::Tcp(_) => Protection::choose(mode, roots.clone(), is_local(host))?,
            },
        })
    };
    hosts.iter().enumerate().map(server).collect()
}

/// As any other address is read, so that the resolver has no number to guess at.
fn spelled_out(host: &Host) -> Result<Host, InvalidUrl> {
    match host {
        Host::Tcp(name) => match parse_ip(name) {
            Some(ip) => Ok(Host::Tcp(ip.to_string())),
            None if name.parse::<endpoint::Host>() == Err(EndpointError::Numeric) => Err(
                InvalidUrl("has an IPv4 address that is not four decimal numbers from 0 to 255"),
            ),
            None => Ok(host.clone()),
        },
        Host::Unix(_) => Ok(host.clone()),
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        Host::Unix(_) => true,
    }
}

fn decode(text: &str) -> Result<String, InvalidUrl> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded
        .map(Into::into)
        .map_err(|_| InvalidUrl("has a % escape that is not UTF-8"))
}

/// For the configuration file, which is no place for a password.
impl FromStr for DatabaseUrl {
    type Err = InvalidUrl;

    fn from_str(text: &str) -> Result<Self, InvalidUrl> {
        match Self::split(text)? {
            (url, None) => Ok(url),
            (_, Some(_)) => Err(InvalidUrl(
                "must hold no password here; that goes into database.secret, in the state folder",
            )),
        }
    }
}

impl Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_is_taken_out_wherever_it_stands() {
        for (typed, shown, password) in [
            ("postgres://u:p%2F+@db/x", "postgres://u@db/x", "p/+"),
            (
                "postgresql://u:p@:w@[::1]:5",
                "postgresql://u@[::1]:5",
                "p@:w",
            ),
            (
                "postgres:///x?password=p%40&host=/run/pg",
                "postgres:///x?host=/run/pg",
                "p@",
            ),
        ] {
            let (url, found) = DatabaseUrl::split(typed).unwrap();
            assert_eq!(found.unwrap().as_str(), password);
            assert_eq!(url.to_string(), shown);
            assert_eq!(shown.parse(), Ok(url));
            assert!(typed.parse::<DatabaseUrl>().is_err());
        }
    }

    #[test]
    fn a_mistake_is_named_and_never_quoted() {
        for (typed, expected) in [
            ("mysql://u:hunter2@db/x", "must look like"),
            ("host=db password=hunter2", "must look like"),
            ("postgres://u:12/hunter2@db/x", "stray @"),
            ("postgres://u:hunter2/x", "malformed"),
            ("postgres://db/x?password=a&hunter2", "takes only"),
            ("postgres://u:hunter2@/x", "names no host"),
            ("postgres://db/x?sslmode=hunter2", "unknown sslmode"),
            ("postgres://db/x?sslmode=prefer", "without TLS"),
            ("postgres://db/x?sslmode=verify-ca", "needs sslrootcert"),
            ("postgres://db/x?sslrootcert=ca.pem", "absolute"),
        ] {
            let error = DatabaseUrl::split(typed).unwrap_err().to_string();
            assert!(
                error.contains(expected) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }

    #[test]
    fn only_this_machine_goes_unverified_unless_tls_is_turned_off() {
        let protections = |url: &str| {
            let servers = url.parse::<DatabaseUrl>().unwrap().servers;
            Vec::from_iter(servers.into_iter().map(|server| server.protection))
        };
        let verified = || Protection::Verified {
            roots: None,
            checks_name: true,
        };
        assert_eq!(
            protections("postgres://localhost,db,%2Frun/x"),
            [Protection::IfOffered, verified(), Protection::None]
        );
        assert_eq!(
            protections("postgres://127.0.0.1,192.0.2.1/x?sslmode=require"),
            [Protection::Unverified, verified()]
        );
        let is_exposed = |url: &str| url.parse::<DatabaseUrl>().unwrap().is_exposed();
        assert!(is_exposed("postgres://db/x?sslmode=disable"));
        assert!(!is_exposed("postgres://[::1]/x?sslmode=disable"));
    }
}
