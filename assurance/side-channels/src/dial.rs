//! Takes a real client and server as far as the Open.

use std::time::Instant;

use amphikey::{Identity, LinkKey, PublicKey};
use amphikey_c1222::{Client, ClientConfig, Event, Path, Refusal, Server, Transport};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::memcheck;

/// Where every device dials from.
pub const PATH: Path = Path::Stream(1);

/// The APDU with which `device` asks for a Deniable session, once it has its cookie.
pub fn open_apdu(
    server: &mut Server,
    now: Instant,
    hub: &PublicKey,
    device: &Identity,
    link_key: LinkKey,
) -> Vec<u8> {
    let mut config = ClientConfig::new(device.clone(), hub.clone());
    config.link_key = Some(link_key);
    let seed = *device.fingerprint().as_bytes();
    let mut client = Client::new(config, StdRng::from_seed(seed));
    client.handle_connected(now, Transport::Tcp);

    server.handle_apdu(now, PATH, &client.poll_transmit().expect("a probe"));
    let cookie = server.poll_transmit().expect("a cookie").apdu;
    client.handle_apdu(now, &sent(cookie));
    sent(client.poll_transmit().expect("an Open"))
}

/// Gives the server one APDU, and returns why it was refused, if it was.
pub fn refusal(server: &mut Server, now: Instant, path: Path, apdu: &[u8]) -> Option<Refusal> {
    server.handle_apdu(now, path, apdu);
    match server.poll_event()? {
        Event::Refused { reason, .. } => Some(reason),
        _ => None,
    }
}

/// What has been on the wire is public.
pub fn sent<T: AsRef<[u8]>>(message: T) -> T {
    memcheck::declassify_in_place(message.as_ref());
    message
}
