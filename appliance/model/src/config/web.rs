//! Where and how the web interface is served.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use serde::Deserialize;

use super::{Network, listener};

/// The `[web]` section. `template.rs` says what each field means.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Web {
    #[serde(deserialize_with = "listener::address")]
    pub listen: SocketAddr,
    #[serde(default)]
    pub allow: Vec<Network>,
    #[serde(default)]
    pub hosts: Vec<String>,
    pub certificate: Option<PathBuf>,
    pub private_key: Option<PathBuf>,
}

impl Web {
    pub fn at(listen: SocketAddr, allow: Vec<Network>) -> Self {
        Self {
            listen,
            allow,
            hosts: Vec::new(),
            certificate: None,
            private_key: None,
        }
    }

    /// This machine itself is always let in, so that no list shuts out whoever forwards the port
    /// over SSH. It dials from `localhost`, or from the address that it has `reached`.
    pub fn allows(&self, source: IpAddr, reached: IpAddr) -> bool {
        let own = [
            reached.to_canonical(),
            Ipv4Addr::LOCALHOST.into(),
            Ipv6Addr::LOCALHOST.into(),
        ];
        own.contains(&source.to_canonical()) || listener::is_allowed(&self.allow, source)
    }

    pub fn is_on_loopback(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback()
    }

    pub fn is_https(&self) -> bool {
        self.certificate.is_some() || !self.is_on_loopback()
    }

    pub fn check(&self) -> Result<(), String> {
        if self.certificate.is_some() != self.private_key.is_some() {
            return Err("certificate and private_key go together; set both or neither".into());
        }
        let is_bad =
            |host: &&String| rustls_pki_types::ServerName::try_from(host.as_str()).is_err();
        if let Some(host) = self.hosts.iter().find(is_bad) {
            return Err(format!(
                "{host:?} in hosts is not a name or an address; leave out https:// and the port"
            ));
        }
        if self.allow.is_empty() && !self.is_on_loopback() {
            return Err(format!(
                "{} is not a loopback address; name the networks that may open the web interface \
                 (--web-allow CIDR, or allow = [\"CIDR\"] under [web] in the file)",
                self.listen
            ));
        }
        Ok(())
    }
}
