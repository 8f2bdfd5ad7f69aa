use std::net::SocketAddr;
use std::path::PathBuf;

use serde::Deserialize;

use super::{Listener, Network, listener};

/// The `[web]` section. `template.rs` says what each field means.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Web {
    #[serde(deserialize_with = "listener::address")]
    pub listen: SocketAddr,
    #[serde(default)]
    allow: Vec<Network>,
    #[serde(default)]
    pub hosts: Vec<String>,
    pub certificate: Option<PathBuf>,
    pub private_key: Option<PathBuf>,
}

impl Web {
    pub fn at(Listener { listen, allow, .. }: Listener) -> Self {
        Self {
            listen,
            allow,
            hosts: Vec::new(),
            certificate: None,
            private_key: None,
        }
    }

    pub fn listener(&self) -> Listener {
        Listener {
            name: Listener::default_name(),
            listen: self.listen,
            allow: self.allow.clone(),
        }
    }

    pub fn is_https(&self) -> bool {
        self.certificate.is_some() || !self.listen.ip().to_canonical().is_loopback()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.certificate.is_some() != self.private_key.is_some() {
            return Err("certificate and private_key go together; set both or neither".into());
        }
        let is_bad =
            |host: &&String| rustls::pki_types::ServerName::try_from(host.as_str()).is_err();
        if let Some(host) = self.hosts.iter().find(is_bad) {
            return Err(format!(
                "{host:?} in hosts is not a name or an address; leave out https:// and the port"
            ));
        }
        self.listener().check()
    }
}
