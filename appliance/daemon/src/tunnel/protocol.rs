//! The tunnel's name, as its handshake carries it.
//!
//! It is the one ALPN protocol of either end. Both ends' proofs cover the client's offer and the
//! server's choice, so nobody between them can turn a connection towards another service.

use amphikey_model::name::Name;
use anyhow::{Result, anyhow, ensure};
use tokio::net::TcpStream;
use tokio_rustls::TlsStream;

/// Also keeps another service that uses the same keys from being taken for a tunnel.
const FAMILY: &str = "amphikey-tunnel/";
const PREFIX: &str = "amphikey-tunnel/2/";

/// A name has at most 128 bytes, so this fits ALPN's 255.
pub fn of(name: &Name) -> String {
    format!("{PREFIX}{name}")
}

/// TLS lets a handshake finish in which one end has named no protocol.
pub fn check(secure: &TlsStream<TcpStream>, name: &Name) -> Result<()> {
    ensure!(
        secure.get_ref().1.alpn_protocol() == Some(of(name).as_bytes()),
        "the other end has a trusted key, but is no tunnel"
    );
    Ok(())
}

/// Why the serving end `own` has refused a client that asked for the protocol `asked`.
pub fn not_served(asked: &str, own: &Name) -> anyhow::Error {
    match asked.strip_prefix(PREFIX) {
        Some(name) => anyhow!(
            "it asks for the tunnel {name:?}, but this is {own:?}; check where its address \
             leads, and if that is right, give both ends the same `name`"
        ),
        None if asked.starts_with(FAMILY) => {
            anyhow!("it speaks {asked:?}, another release's protocol; upgrade the older end")
        }
        None => anyhow!("it is no tunnel, but asks for {asked:?}"),
    }
}

/// Why the connecting end `own` was told that its protocol is not served.
pub fn not_found(own: &Name) -> anyhow::Error {
    anyhow!(
        "the other end does not serve the tunnel {own:?}; check where `to` leads, and if that is \
         right, give both ends the same `name` and release"
    )
}
