//! Forges a Deniable session on the hub, to show that a recording of one proves nothing.

use amphikey::{AwaitingReply, Credentials, Mode, Open};
use amphikey_model::random;

use crate::lookup::{key_in_force, require_device};
use crate::prelude::*;

/// A Deniable session that no device took part in.
#[derive(Debug)]
pub struct SimulatedSession {
    pub open: Open,
    pub hello: Vec<u8>,
    pub reply: Vec<u8>,
    pub record: Vec<u8>,
    /// What the hub's end of the session got out of the record.
    pub accepted: Vec<u8>,
}

/// Forges a session in which `device` sends `plaintext`, from the hub's own secrets alone.
pub fn simulate_session(
    node: &mut Node,
    device: &Name,
    plaintext: &[u8],
) -> Result<SimulatedSession> {
    node.hub()?;
    let keys = node.view(UserRole::Admin, "evidence.simulate", |tables| {
        require_device(tables, device).and_then(|()| tables.keys_of(device))
    })?;
    let key = key_in_force(&keys, device)?;
    let (client, rng) = (key.key.fingerprint(), &mut random::system());

    let hub = node.public_key()?.fingerprint();
    let open = Open::new(Mode::Deniable, client, hub, key.epoch, rng);
    let link_key = node.link_secret()?.derive(&client, key.epoch);
    let server = AwaitingReply::new(&open, Credentials::Deniable(link_key), rng)?;
    let (hello, (mut impostor, reply)) = (server.hello(), amphikey::simulate(&server, rng)?);
    let record = impostor.seal(plaintext)?;

    // These are the two calls that check a real device's Reply and records.
    let accepted = server.receive_reply(&reply)?.open(&record)?;
    Ok(SimulatedSession {
        open,
        hello,
        reply,
        record,
        accepted,
    })
}
