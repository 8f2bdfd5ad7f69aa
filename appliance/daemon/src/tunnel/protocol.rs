//! A direct tunnel's name, as its handshake carries it.
//!
//! It is the one ALPN protocol of either end. Both ends' proofs cover the client's offer and the
//! server's choice, so nobody between them can turn a connection towards another service.

use amphikey_model::name::Name;
use amphikey_rustls::{HandshakeError, Refusal};
use anyhow::anyhow;
use tokio_rustls::rustls::AlertDescription::NoApplicationProtocol;
use tokio_rustls::rustls::Error::AlertReceived;

/// Also keeps another service that uses the same keys from being taken for a tunnel.
const FAMILY: &str = "amphikey-tunnel/";
const PREFIX: &str = "amphikey-tunnel/2/";

/// A name has at most 128 bytes, so this fits ALPN's 255.
pub fn of(name: &Name) -> String {
    format!("{PREFIX}{name}")
}

/// Says so if the handshake of the tunnel `own` has failed over its name.
pub fn explain(error: anyhow::Error, own: &Name) -> anyhow::Error {
    match error.downcast_ref() {
        Some(HandshakeError::Refused(Refusal::Protocol(asked))) => not_served(asked, own),
        Some(HandshakeError::Tls(AlertReceived(NoApplicationProtocol))) => not_found(own),
        _ => error,
    }
}

/// Why the serving end `own` has refused a client that asked for the protocol `asked`.
fn not_served(asked: &str, own: &Name) -> anyhow::Error {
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
fn not_found(own: &Name) -> anyhow::Error {
    anyhow!(
        "the other end does not serve the tunnel {own:?}; check where `to` leads, and if that is \
         right, give both ends the same `name` and release"
    )
}
