//! A device with a good link key that seals whatever it likes, to reach the frames in records.

use amphikey::{AwaitingHello, Credentials, Identity, Mode, Open, Session};
use amphikey_c1222::{Path, default_ap_title};
use c1222::ResponseControl;

use super::wire::{Kind, Write};
use super::world::{World, hub_identity, key};
use crate::fixtures::{epoch, link_secret};

pub const PATH: Path = Path::Stream(0);

const CHANNEL: u32 = 0x4000_0001;
const APDU_LIMIT: [u8; 2] = 1500_u16.to_be_bytes();

pub fn identity() -> &'static Identity {
    key(5)
}

/// Sends one frame, after a handshake if there is no session yet.
pub fn send(world: &mut World, session: &mut Option<Session>, frame: &[u8]) {
    if session.is_none() {
        *session = connect(world);
    }
    if let Some(session) = session {
        ask(world, Kind::Record, &session.seal(frame).unwrap());
    }
}

fn connect(world: &mut World) -> Option<Session> {
    let (own, hub) = (identity().fingerprint(), hub_identity().fingerprint());
    let link = link_secret().derive(&own, epoch(1));
    let cookie = *ask(world, Kind::Probe, &[])?.first_chunk::<16>()?;

    let open = Open::new(Mode::Deniable, own, hub, epoch(1), &mut world.rng);
    let tag = open.tag(&link, &[&cookie[..], &APDU_LIMIT].concat());
    let hello = ask(
        world,
        Kind::Open,
        &[&cookie[..], &open.to_bytes(), &APDU_LIMIT, &tag].concat(),
    )?;

    let client = AwaitingHello::new(open, Credentials::Deniable(link)).unwrap();
    let (session, reply) = client.receive_hello(&hello, &mut world.rng).ok()?;
    ask(world, Kind::Reply, &reply);
    Some(session)
}

/// Sends a whole message, and returns the first that the hub answers with.
fn ask(world: &mut World, kind: Kind, message: &[u8]) -> Option<Vec<u8>> {
    let write = Write {
        to: default_ap_title(&hub_identity().fingerprint()),
        from: default_ap_title(&identity().fingerprint()),
        id: 1 << 30,
        response: ResponseControl::OnError,
        offset: None,
        kind: kind as u8,
        channel: CHANNEL,
        data: message.to_vec(),
    };
    world.to_insider.clear();
    world.hub.handle_apdu(world.now, PATH, &write.to_vec());
    world.drain();
    while world.finish_job(0) {}
    let answer = world
        .to_insider
        .iter()
        .find_map(|apdu| Write::parse(apdu))?;
    Some(answer.data)
}
