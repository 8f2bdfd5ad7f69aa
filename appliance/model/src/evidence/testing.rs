//! A real session for tests to start from.

#![allow(clippy::unwrap_used, reason = "only tests call this")]

use amphikey::evidence::Ledger;
use amphikey::{Algorithm, AwaitingHello, AwaitingReply, Credentials, Epoch, Identity, Mode, Open};
use rand::rngs::StdRng;

/// The keys and the ledgers of a hub and then of its device, after their handshake.
pub fn handshake(rng: &mut StdRng) -> ([Identity; 2], [Ledger; 2]) {
    let keys = [(); 2].map(|()| Identity::generate(Algorithm::MlDsa65, rng).unwrap());
    let credentials = |end: usize| Credentials::Authenticated {
        identity: keys[end].clone(),
        peer: keys[1 - end].public_key().clone(),
    };
    let [server, client] = keys.each_ref().map(Identity::fingerprint);
    let open = Open::new(Mode::Authenticated, client, server, Epoch::NONE, rng);
    let hub = AwaitingReply::new(&open, credentials(0), rng).unwrap();
    let device = AwaitingHello::new(open, credentials(1)).unwrap();
    let (device, reply) = device.receive_hello(&hub.hello(), rng).unwrap();
    let sessions = [hub.receive_reply(&reply).unwrap(), device];
    (keys, sessions.map(|mut it| *it.take_ledger().unwrap()))
}
