//! Dials a tunnel's server, and keeps a gateway within its reach.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use amphikey_model::config::{Config, Network, Role};
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_net::socket::{addresses, connect_any, is_absent};
use anyhow::{Context, Error, Result, ensure};
use tokio::net::{TcpStream, UdpSocket};
use tokio::sync::watch;

use super::datagrams::{self, Flow};
use super::records::Counts;
use super::splice::{reset_on_close, splice};
use crate::streams::Stream;

/// The side of a connection that is outside the tunnel.
pub enum Plain {
    Tcp(TcpStream),
    Udp(Flow),
}

impl Plain {
    pub async fn relay(self, stream: Stream, counts: &Counts) -> Result<()> {
        match self {
            Self::Tcp(socket) => splice(socket, stream, counts).await,
            Self::Udp(flow) => datagrams::relay(flow, stream, counts).await,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Target {
    pub endpoint: Endpoint,
    /// If the target is not from this node's own file, that file, which bounds it.
    pub bounds: Option<watch::Receiver<Config>>,
}

impl Target {
    /// Those within the reach. They are what is dialled, so a name cannot change after the check.
    pub async fn addresses(&self) -> Result<Vec<SocketAddr>> {
        let endpoint = &self.endpoint;
        let found = addresses(endpoint).await;
        let mut found = found.with_context(|| format!("cannot reach {}", endpoint.authority()))?;
        let Some(config) = self.bounds.as_ref().map(watch::Receiver::borrow) else {
            return Ok(found);
        };
        if let Some(reach) = &reach(&config) {
            found.retain(|address| reach.iter().any(|network| network.contains(address.ip())));
            ensure!(
                !found.is_empty(),
                "{endpoint} is outside {}",
                describe_reach(reach)
            );
        }
        for address in &found {
            (config.check_tunnel_port(*address, !is_absent(*address))).map_err(Error::msg)?;
        }
        Ok(found)
    }

    pub async fn dial(&self) -> Result<Plain> {
        let found = self.addresses().await?;
        let dialling = async {
            match self.endpoint.scheme {
                Scheme::Tcp => {
                    let socket = connect_any(found).await?;
                    reset_on_close(&socket).map(|()| Plain::Tcp(socket))
                }
                Scheme::Udp => {
                    // Nothing shows which address works, and field devices mostly have only IPv4.
                    let to = found.into_iter().min_by_key(SocketAddr::is_ipv6);
                    let to = to.ok_or(std::io::ErrorKind::NotFound)?;
                    let socket = match to {
                        SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await?,
                        SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).await?,
                    };
                    socket.connect(to).await?;
                    Ok(Plain::Udp(Flow::Target(socket)))
                }
            }
        };
        (dialling.await).with_context(|| format!("cannot reach {}", self.endpoint.authority()))
    }
}

/// `None` on a hub, which chooses its tunnels itself.
pub fn reach(config: &Config) -> Option<Vec<Network>> {
    matches!(config.role, Role::Field(_)).then(|| config.reach())
}

pub fn describe_reach(reach: &[Network]) -> String {
    let networks = match reach {
        [] => "empty".into(),
        _ => Vec::from_iter(reach.iter().map(Network::to_string)).join(", "),
    };
    format!("the gateway's reach ({networks}), which only its own amphikey.toml can widen")
}
