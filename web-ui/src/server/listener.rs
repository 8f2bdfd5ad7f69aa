//! The web port and its settings.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use amphikey_model::config::Web;
use amphikey_net::socket::listen_tcp;
use amphikey_service::folder::Folder;
use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::tls;

pub struct Listener {
    pub socket: TcpListener,
    pub web: Web,
    pub tls: Option<TlsAcceptor>,
    /// The names that a request may have as `Host`, in lower case.
    pub hosts: Arc<[String]>,
    pub url: String,
}

impl Listener {
    /// Opens, changes or closes the port, as `web` says. A bad certificate leaves it as it was.
    pub fn reconfigure(
        current: &mut Option<Self>,
        web: Option<Web>,
        folder: &Folder,
    ) -> Result<()> {
        let Some(web) = web else {
            *current = None;
            return Ok(());
        };
        let hosts = hosts(&web);
        let tls = web
            .is_https()
            .then(|| tls::acceptor(&web, &hosts, folder))
            .transpose()?;

        let kept = current.take().filter(|old| old.web.listen == web.listen);
        let (socket, old_url) = match kept {
            Some(old) => (old.socket, Some(old.url)),
            None => {
                let socket = listen_tcp(web.listen).and_then(TcpListener::from_std);
                let cannot_listen = || format!("cannot listen on {}", web.listen);
                (socket.with_context(cannot_listen)?, None)
            }
        };
        let url = url(&web, &hosts, socket.local_addr()?);
        if old_url.as_ref() != Some(&url) {
            tracing::info!("the web interface is at {url}");
        }
        *current = Some(Self {
            socket,
            web,
            tls,
            hosts: hosts.into(),
            url,
        });
        Ok(())
    }
}

/// The first is the one to use in URLs.
fn hosts(web: &Web) -> Vec<String> {
    let mut hosts = web.hosts.clone();
    let address = web.listen.ip().to_canonical();
    if !address.is_unspecified() {
        hosts.push(address.to_string());
    }
    let system = rustix::system::uname();
    let machine = system.nodename().to_str().unwrap_or_default();
    if !address.is_loopback() && rustls::pki_types::DnsName::try_from(machine).is_ok() {
        hosts.extend([machine.into(), format!("{machine}.local")]);
    }
    hosts.extend(["localhost", "127.0.0.1", "::1"].map(String::from));
    hosts.iter().map(|host| host.to_ascii_lowercase()).collect()
}

fn url(web: &Web, hosts: &[String], bound: SocketAddr) -> String {
    let scheme = if web.is_https() { "https" } else { "http" };
    match hosts[0].parse::<IpAddr>() {
        Ok(address) => format!("{scheme}://{}", SocketAddr::new(address, bound.port())),
        Err(_) => format!("{scheme}://{}:{}", hosts[0], bound.port()),
    }
}
