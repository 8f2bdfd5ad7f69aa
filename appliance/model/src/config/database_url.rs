//! PostgreSQL URLs as libpq writes them. `tokio_postgres` parses neither `sslrootcert` nor the
//! verifying `sslmode`s.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use zeroize::Zeroizing;

use crate::endpoint;
use crate::endpoint::{EndpointError, parse_ip};

const DEFAULT_PORT: u16 = 5432;
const MALFORMED: InvalidUrl = InvalidUrl("has a malformed host, port or name");
const UNKNOWN_MODE: InvalidUrl =
    InvalidUrl("has an unknown sslmode; use verify-full, verify-ca, require or disable");

pub type Password = Zeroizing<String>;

/// A `postgres://` URL. It holds no password, so it may be shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DatabaseUrl {
    text: String,
    pub user: Option<String>,
    pub database: Option<String>,
    /// Tried in order, until one takes writes.
    pub servers: Vec<Server>,
}

/// One server of a [`DatabaseUrl`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    pub host: Host,
    pub port: u16,
    pub protection: Protection,
}

/// Where a PostgreSQL server listens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Host {
    Tcp(String),
    /// The folder of a Unix socket.
    Unix(PathBuf),
}

/// What is wrong with a URL. It never quotes the URL, which may hold a misplaced password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the database URL {0}")]
pub struct InvalidUrl(pub &'static str);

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

        let (mut names, mut ports) = (Vec::new(), Vec::new());
        for server in hosts.split_terminator(',') {
            let (name, port) = server
                .rsplit_once(':')
                .filter(|(_, port)| !port.ends_with(']'))
                .unwrap_or((server, ""));
            names.push(name);
            ports.push(port);
        }
        let (mut role, mut database) = (user, path.strip_prefix('/').unwrap_or(path));
        let mut shown = Vec::new();
        let (mut mode, mut roots) = (None, None);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("password", value)) => {
                    password = Some(value);
                    continue;
                }
                Some(("sslmode", value)) => mode = Some(value.parse().or(Err(UNKNOWN_MODE))?),
                Some(("sslrootcert", value)) => roots = Some(PathBuf::from(decode(value)?)),
                Some(("host", value)) => names.push(value),
                Some(("port", value)) => ports.extend(value.split(',')),
                Some(("user", value)) => role = value,
                Some(("dbname", value)) => database = value,
                _ => {
                    return Err(InvalidUrl(
                        "takes only the parameters host, port, user, password, dbname, sslmode and sslrootcert",
                    ));
                }
            }
            shown.push(pair);
        }

        let at = if user.is_empty() { "" } else { "@" };
        let mark = if shown.is_empty() { "" } else { "?" };
        let named = |name: &str| (!name.is_empty()).then(|| decode(name)).transpose();
        let url = Self {
            text: format!(
                "{scheme}://{user}{at}{hosts}{path}{mark}{}",
                shown.join("&")
            ),
            user: named(role)?,
            database: named(database)?,
            servers: servers(&names, &ports, mode, roots)?,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
enum SslMode {
    Disable,
    #[strum(serialize = "prefer", serialize = "allow")]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// How TLS is used with a server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Protection {
    None,
    IfOffered,
    Unverified,
    Verified {
        /// Without a file, the system's.
        roots: Option<PathBuf>,
        checks_name: bool,
    },
}

impl Protection {
    fn choose(
        mode: Option<SslMode>,
        roots: Option<PathBuf>,
        is_local: bool,
    ) -> Result<Self, InvalidUrl> {
        let is_lenient = is_local && roots.is_none();
        let roots = roots.filter(|path| path != Path::new("system"));
        if roots.as_ref().is_some_and(|path| path.is_relative()) {
            return Err(InvalidUrl("needs an absolute path as sslrootcert"));
        }
        let checks_name = match mode {
            Some(SslMode::Disable) => return Ok(Self::None),
            None | Some(SslMode::Prefer) if is_lenient => return Ok(Self::IfOffered),
            Some(SslMode::Require) if is_lenient => return Ok(Self::Unverified),
            Some(SslMode::Prefer) => {
                return Err(InvalidUrl(
                    "has an sslmode that would go on without TLS; leave it out, or use verify-full",
                ));
            }
            Some(SslMode::VerifyCa) if roots.is_none() => {
                return Err(InvalidUrl(
                    "needs sslrootcert=FILE for verify-ca, since a public authority signs for anyone",
                ));
            }
            Some(SslMode::Require | SslMode::VerifyCa) => roots.is_none(),
            None | Some(SslMode::VerifyFull) => true,
        };
        Ok(Self::Verified { roots, checks_name })
    }
}

fn servers(
    hosts: &[&str],
    ports: &[&str],
    mode: Option<SslMode>,
    roots: Option<PathBuf>,
) -> Result<Vec<Server>, InvalidUrl> {
    if hosts.is_empty() {
        return Err(InvalidUrl(
            "names no host; for a Unix socket, add ?host=/var/run/postgresql",
        ));
    }
    if ports.len() > 1 && ports.len() != hosts.len() {
        return Err(InvalidUrl("must name one port, or one for each host"));
    }
    let server = |(index, host): (usize, &&str)| {
        let port = match ports.get(index).or(ports.first()) {
            None | Some(&"") => DEFAULT_PORT,
            Some(port) => port.parse().map_err(|_| MALFORMED)?,
        };
        let host = parse_host(host)?;
        Ok(Server {
            port,
            protection: match host {
                Host::Unix(_) => Protection::None,
                Host::Tcp(_) => Protection::choose(mode, roots.clone(), is_local(&host))?,
            },
            host,
        })
    };
    hosts.iter().enumerate().map(server).collect()
}

/// An IP address is spelled out as any other is, so that the resolver has no number to guess at.
fn parse_host(text: &str) -> Result<Host, InvalidUrl> {
    let name = decode(text)?;
    if name.starts_with('/') {
        return Ok(Host::Unix(name.into()));
    }
    let bare = name
        .strip_prefix('[')
        .and_then(|it| it.strip_suffix(']'))
        .unwrap_or(&name);
    match parse_ip(bare) {
        Some(ip) => Ok(Host::Tcp(ip.to_string())),
        None if bare.parse::<endpoint::Host>() == Err(EndpointError::Numeric) => Err(InvalidUrl(
            "has an IPv4 address that is not four decimal numbers from 0 to 255",
        )),
        // An IPv6 address with a zone is the resolver's to read.
        None if bare.contains('[') || name.contains(':') && !bare.contains('%') => Err(MALFORMED),
        None => Ok(Host::Tcp(bare.into())),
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
    fn names_hosts_and_ports_are_read_as_libpq_spells_them() {
        let read = |url: &str| {
            let url: DatabaseUrl = url.parse().unwrap();
            let servers = url.servers.into_iter().map(|it| (it.host, it.port));
            (url.user, url.database, Vec::from_iter(servers))
        };
        let (tcp, some) = (
            |name: &str| Host::Tcp(name.into()),
            |name: &str| Some(name.to_string()),
        );
        assert_eq!(
            read("postgres://a%20b@db:6432,[::1],[2001:db8::7]:7/x%2Fy"),
            (
                some("a b"),
                some("x/y"),
                vec![
                    (tcp("db"), 6432),
                    (tcp("::1"), 5432),
                    (tcp("2001:db8::7"), 7)
                ]
            )
        );
        assert_eq!(
            read("postgres://?host=%2Frun&host=::1&port=9&user=u&dbname=x"),
            (
                some("u"),
                some("x"),
                vec![(Host::Unix("/run".into()), 9), (tcp("::1"), 9)]
            )
        );
        assert_eq!(
            read("postgres://db/"),
            (None, None, vec![(tcp("db"), 5432)])
        );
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
