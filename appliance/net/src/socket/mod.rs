//! Dialling and listening, on TCP and UDP.

mod bounces;
mod datagrams;
mod dial;
mod headroom;
mod local;
mod proxy;
mod tls_record;

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use amphikey_model::endpoint::{Endpoint, Scheme};
use tokio::net::TcpStream;

pub use self::bounces::{next_bounce, report_bounces};
pub use self::datagrams::{Datagrams, Sender};
pub use self::headroom::Headroom;
pub use self::local::{
    TCP_BACKLOG, is_absent, listen_tcp, listen_udp, receive_with_ends, send_back,
};
pub use self::proxy::connect_via;
pub use self::tls_record::{TLS_HANDSHAKE, peek_tls_record};

/// The wait after a failed accept, which is mostly a lack of file descriptors.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// An open connection to an [`Endpoint`].
#[derive(Debug)]
pub enum Socket {
    /// To a `tcp://` endpoint.
    Tcp(TcpStream),
    /// To a `udp://` endpoint.
    Udp(Datagrams),
}

/// Connects over the endpoint's own scheme.
pub async fn connect(to: &Endpoint) -> io::Result<Socket> {
    match to.scheme {
        Scheme::Tcp => connect_tcp(to).await.map(Socket::Tcp),
        Scheme::Udp => connect_udp(to, Sender::Own).await.map(Socket::Udp),
    }
}

/// Connects over TCP, with Nagle's algorithm off.
pub async fn connect_tcp(to: &Endpoint) -> io::Result<TcpStream> {
    connect_any(addresses(to).await?).await
}

/// Connects over TCP to the first of these addresses that answers.
pub async fn connect_any(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    let stream = dial::race(addresses).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Resolves the host, and opens a UDP socket to each of its addresses.
pub async fn connect_udp(to: &Endpoint, sender: Sender) -> io::Result<Datagrams> {
    Datagrams::open(addresses(to).await?, sender).await
}

/// Resolves the host. The addresses are in the order to try them.
pub async fn addresses(of: &Endpoint) -> io::Result<Vec<SocketAddr>> {
    let host = of.host().map_err(|error| {
        let message = format!("correct this address: {error}");
        io::Error::new(io::ErrorKind::InvalidInput, message)
    })?;
    dial::addresses_of(host, of.port()).await
}
