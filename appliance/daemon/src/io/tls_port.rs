//! Connections for streams arrive at ports that have other work, and are handed on from there.

use amphikey_net::socket::peek_tls_record;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_rustls::rustls::server::Acceptor;

/// The ALPN protocol of such a connection is this, and then its token.
pub const STREAMS_PROTOCOL: &str = "amphikey-streams/1/";

/// Where they are handed to.
#[derive(Debug, Clone)]
pub struct TlsPort(pub mpsc::UnboundedSender<std::net::TcpStream>);

impl TlsPort {
    pub fn take(&self, socket: TcpStream) {
        // It fails only while the node is stopping.
        let _ = socket.into_std().map(|socket| self.0.send(socket));
    }
}

/// Waits for the ClientHello, and leaves it unread. `None` if it is not for streams.
pub async fn offered_token(socket: &TcpStream) -> Option<String> {
    let record = peek_tls_record(socket).await.ok()?;
    let (mut acceptor, mut rest) = (Acceptor::default(), record.as_slice());
    while !rest.is_empty() {
        acceptor.read_tls(&mut rest).ok()?;
    }
    let accepted = acceptor.accept().ok()??;
    let protocol = accepted.client_hello().alpn()?.next()?;
    Some(
        str::from_utf8(protocol)
            .ok()?
            .strip_prefix(STREAMS_PROTOCOL)?
            .into(),
    )
}
