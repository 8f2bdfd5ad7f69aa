//! What someone on the path can try. Each attempt is refused, and the genuine message still works.

use amphikey::{Error, LinkSecret, Mode};
use amphikey_c1222::{Path, Refusal, Transport};
use c1222::ResponseControl;
use rand::RngExt;

use crate::harness::*;

const DEVICE: End = End::Device(0);
const COOKIE_LEN: usize = 16;
const KEM_KEY_LEN: usize = 1216;
const CIPHERTEXT_LEN: usize = 1120;

/// A device whose first handshake is of `mode`, with each message in a single APDU.
fn unfragmented(mut setup: Setup, mode: Mode) -> World {
    setup.provisioned = mode == Mode::Deniable;
    (setup.hub_limits.apdu, setup.device_limits.apdu) = (Some(16_000), Some(16_000));
    World::pair(setup)
}

/// Plays `scenario` in Deniable Mode, and in Authenticated Mode with each signature scheme.
fn for_handshakes(transport: Transport, scenario: impl Fn(Setup, Mode)) {
    for_seeds(0..3, |seed| {
        let setup = Setup::new(seed, transport);
        match seed {
            0 => scenario(setup, Mode::Deniable),
            1 => scenario(setup, Mode::Authenticated),
            _ => scenario(setup.with_raccoon(), Mode::Authenticated),
        }
    });
}

/// Returns the one refusal that `forgery` causes.
#[track_caller]
fn refusal_of(world: &mut World, end: End, forgery: &Write) -> Refusal {
    let progress = |log: &Log| (log.sessions.len(), log.messages.len(), log.downs.len());
    let before = progress(world.log(end));
    world.inject(end, &forgery.to_vec());
    world.run_until(secs(1), |world| match end {
        End::Hub => !world.hub_log.refusals.is_empty(),
        End::Device(index) => !world.devices[index].log.refusals.is_empty(),
    });
    let log = world.log(end);
    assert_eq!((progress(log), log.refusals.len()), (before, 1));
    log.refusals.remove(0)
}

/// The genuine message completes the very handshake that the forgeries were aimed at.
#[track_caller]
fn assert_completes(world: &mut World, end: End, genuine: &[Write], mode: Mode) {
    for write in genuine {
        world.inject(end, &write.to_vec());
    }
    world.run_until(secs(2), |world| world.has_session(0, mode));
    assert_eq!(world.devices[0].log.downs, []);
    world.assert_traffic_flows(0, mode);
}

/// Ways to spoil a message whose signature or tag starts at `proof`.
fn spoilt(genuine: &Write, proof: usize) -> Vec<Write> {
    let len = genuine.data.len();
    let changed = (0..len)
        .step_by(len / 12)
        .chain([proof - 1, proof, len - 1]);
    let changed = changed.map(|at| genuine.with(|data| data[at] ^= 1));
    let stripped = genuine.with(|data| data.truncate(proof));
    let blanked = genuine.with(|data| data[proof..].fill(0));
    let shortened = genuine.with(|data| data.truncate(len - 1));
    let padded = genuine.with(|data| data.push(0));
    let repadded = genuine.with(|data| data[len - 1] ^= 0x80);
    changed
        .chain([stripped, blanked, shortened, padded, repadded])
        .collect()
}

/// The same message of an earlier handshake between the same keys, moved to the channel of `now`.
fn replayed(earlier: &Write, now: &Write) -> Write {
    now.with(|data| data.clone_from(&earlier.data))
}

fn hello_proof_at(mode: Mode) -> usize {
    KEM_KEY_LEN + if mode == Mode::Deniable { 17 } else { 1 }
}

#[test]
fn a_changed_stripped_or_replayed_hello() {
    for_handshakes(Transport::Tcp, |setup, mode| {
        let mut world = unfragmented(setup, mode);
        let earlier = world.intercept(DEVICE, Kind::Hello);
        world.restart_device(0);
        let hello = world.intercept(DEVICE, Kind::Hello);

        let proof = hello_proof_at(mode);
        let flipped = hello.with(|data| data[proof - 1] ^= 1);
        let wrong_mode = Refusal::Handshake(Error::Mode(u8::from(mode) ^ 1));
        assert_eq!(refusal_of(&mut world, DEVICE, &flipped), wrong_mode);
        for forgery in spoilt(&hello, proof)
            .iter()
            .chain([&replayed(&earlier, &hello)])
        {
            let refusal = refusal_of(&mut world, DEVICE, forgery);
            assert!(matches!(refusal, Refusal::Handshake(_)), "{refusal}");
        }
        assert_completes(&mut world, DEVICE, &[hello], mode);
    });
}

#[test]
fn a_changed_stripped_or_replayed_reply() {
    for_handshakes(Transport::Tcp, |setup, mode| {
        let mut world = unfragmented(setup, mode);
        let earlier = world.intercept(End::Hub, Kind::Reply);
        world.intercept(End::Hub, Kind::Record);
        world.restart_device(0);
        let reply = world.intercept(End::Hub, Kind::Reply);
        let confirmation = world.intercept(End::Hub, Kind::Record);

        let forgeries = spoilt(&reply, CIPHERTEXT_LEN);
        for forgery in forgeries.iter().chain([&replayed(&earlier, &reply)]) {
            let refusal = refusal_of(&mut world, End::Hub, forgery);
            assert!(matches!(refusal, Refusal::Handshake(_)), "{refusal}");
        }
        assert_completes(&mut world, End::Hub, &[reply, confirmation], mode);
    });
}

/// On datagrams a forgery uses up the genuine fragment's number, which is as good as dropping it.
#[test]
fn a_changed_hello_or_reply_on_datagrams_costs_one_attempt() {
    for (end, kind) in [(DEVICE, Kind::Hello), (End::Hub, Kind::Reply)] {
        for_handshakes(Transport::UdpV4, |setup, mode| {
            let mut world = unfragmented(setup, mode);
            let forgery = world.intercept(end, kind).with(|data| data[5] ^= 1);
            world.inject(end, &forgery.to_vec());
            world.run_for(secs(1));
            assert!(matches!(world.log(end).refusals[0], Refusal::Handshake(_)));
            assert_eq!(world.log(end).sessions, []);
            world.run_until(secs(40), |world| world.has_session(0, mode));
        });
    }
}

#[test]
fn any_changed_byte_of_a_deniable_open() {
    for_transports(1, |setup| {
        let mut world = unfragmented(setup, Mode::Deniable);
        let open = world.intercept(End::Hub, Kind::Open);
        for at in 0..open.data.len() {
            refusal_of(&mut world, End::Hub, &open.with(|data| data[at] ^= 2));
        }
        let untagged = open.with(|data| data.truncate(COOKIE_LEN + 100));
        let refusal = refusal_of(&mut world, End::Hub, &untagged);
        assert_eq!((refusal, world.hub_jobs), (Refusal::WrongLinkKey, 0));
        assert_completes(&mut world, End::Hub, &[open], Mode::Deniable);
    });
}

/// Anyone may ask for an Authenticated Hello, so here it is the device that notices.
#[test]
fn an_open_with_a_flipped_mode_or_a_changed_nonce() {
    for_handshakes(Transport::Tcp, |setup, mode| {
        let mut world = unfragmented(setup, mode);
        let open = world.intercept(End::Hub, Kind::Open);
        let flipped = open.with(|data| data[COOKIE_LEN + 1] ^= 1);
        let answered = match mode {
            Mode::Deniable => flipped,
            Mode::Authenticated => {
                let refusal = refusal_of(&mut world, End::Hub, &flipped);
                assert_eq!(refusal, Refusal::WrongLinkKey);
                open.with(|data| data[COOKIE_LEN + 97] ^= 1)
            }
        };
        world.inject(End::Hub, &answered.to_vec());
        let hello = world.intercept(DEVICE, Kind::Hello);
        let refusal = refusal_of(&mut world, DEVICE, &hello);
        assert!(matches!(refusal, Refusal::Handshake(_)), "{refusal}");
        assert_completes(&mut world, End::Hub, &[open], mode);
    });
}

#[test]
fn an_untagged_open_does_not_end_a_tagged_handshake() {
    let mut world = unfragmented(Setup::new(0, Transport::Tcp), Mode::Deniable);
    let open = world.intercept(End::Hub, Kind::Open);
    world.inject(End::Hub, &open.to_vec());
    let hello = world.intercept(DEVICE, Kind::Hello);
    let flipped = open.with(|data| data[COOKIE_LEN + 1] ^= 1);
    refusal_of(&mut world, End::Hub, &flipped);
    assert_completes(&mut world, DEVICE, &[hello], Mode::Deniable);
}

#[test]
fn an_untrusted_key() {
    for transport in TRANSPORTS {
        for_handshakes(transport, |setup, mode| {
            let mut world = unfragmented(setup, mode);
            let open = world.intercept(End::Hub, Kind::Open);
            let config = world.devices[0].config.clone();
            world.hub.distrust(world.now, &world.fingerprint(0));
            let refusal = refusal_of(&mut world, End::Hub, &open);
            assert_eq!((refusal, world.hub_jobs), (Refusal::UntrustedKey, 0));

            let epoch = config.link_key.map_or([1; 16].into(), |key| key.epoch());
            world
                .hub
                .trust(world.now, config.identity.public_key().clone(), epoch);
            assert_completes(&mut world, End::Hub, &[open], mode);
        });
    }
}

/// To name another cause, the hub would have to look the device up, and that can be timed.
#[test]
fn a_wrong_tag_is_refused_alike_for_a_known_and_an_unknown_device() {
    let mut world = unfragmented(Setup::new(0, Transport::Tcp), Mode::Deniable);
    let open = world.intercept(End::Hub, Kind::Open);
    let forged = open.with(|data| *data.last_mut().unwrap() ^= 1);
    let known = refusal_of(&mut world, End::Hub, &forged);
    world.hub.distrust(world.now, &world.fingerprint(0));
    let unknown = refusal_of(&mut world, End::Hub, &forged);
    assert_eq!(
        (known, unknown),
        (Refusal::WrongLinkKey, Refusal::WrongLinkKey)
    );
}

#[test]
fn a_wrong_link_key() {
    for_transports(1, |setup| {
        let mut world = World::connected(setup);
        let (mut config, jobs) = (world.devices[0].config.clone(), world.hub_jobs);
        let secret = LinkSecret::generate(&mut world.rng);
        let epoch = config.link_key.unwrap().epoch();
        config.link_key = Some(secret.derive(&world.fingerprint(0), epoch));
        world.start_device(config);
        world.run_for(secs(4));

        assert_eq!(world.hub_log.refusals[0], Refusal::WrongLinkKey);
        assert_eq!(world.hub_jobs, jobs);
        world.assert_traffic_flows(0, Mode::Deniable);
    });
}

/// Has the other end send a message, and returns it as a write that no channel de-duplicates.
fn record_for(world: &mut World, end: End, mode: Mode, payload: &[u8]) -> Write {
    match end {
        End::Hub => world.send_up(0, mode, payload).unwrap(),
        End::Device(index) => world.send_down(index, mode, payload).unwrap(),
    }
    let mut record = world.intercept(end, Kind::Record);
    record.response = ResponseControl::OnError;
    record
}

fn for_receivers(scenario: impl Fn(&mut World, End)) {
    for_transports(2, |setup| {
        let end = [End::Hub, DEVICE][setup.seed as usize / 2];
        let mut world = World::connected(setup);
        world.run_for(secs(1));
        scenario(&mut world, end);
        world.assert_traffic_flows(0, Mode::Deniable);
    });
}

#[test]
fn any_changed_byte_of_a_record() {
    for_receivers(|world, end| {
        let record = record_for(world, end, Mode::Deniable, b"reading");
        for at in 0..record.data.len() {
            refusal_of(world, end, &record.with(|data| data[at] ^= 1));
        }
        world.inject(end, &record.to_vec());
        assert_eq!(world.log(end).messages.len(), 1);
    });
}

#[test]
fn a_replayed_record() {
    for_receivers(|world, end| {
        let record = record_for(world, end, Mode::Authenticated, b"disconnect");
        world.inject(end, &record.to_vec());
        assert_eq!(world.log(end).messages.len(), 1);

        // As a lone datagram it could be the network's own duplicate, so give it a sequence number.
        let mut replay = record;
        replay.response = ResponseControl::Always;
        let refusal = refusal_of(world, end, &replay);
        assert!(matches!(refusal, Refusal::Record(Error::Replay(_))));
    });
}

#[test]
fn records_reordered_across_modes() {
    for_receivers(|world, end| {
        let first = record_for(world, end, Mode::Authenticated, b"first");
        let second = record_for(world, end, Mode::Deniable, b"second");
        world.inject(end, &second.to_vec());
        assert_eq!(refusal_of(world, end, &first), Refusal::Overtaken);
        let delivered = [(Mode::Deniable, b"second".to_vec())];
        assert_eq!(world.log(end).messages, delivered);
    });
}

#[test]
fn no_mutated_or_truncated_apdu_of_a_handshake_panics_or_keeps_the_link_down() {
    for_transports(4, |mut setup| {
        setup.provisioned = setup.seed % 4 < 2;
        setup.device_limits.apdu = (setup.seed >= 4).then_some(256);
        let mut world = World::pair(setup);
        let mut mangled = 0;
        while mangled < 150 && !world.has_session(0, Mode::Deniable) {
            let (end, apdu) = world.intercept_any();
            let path = world.devices[0].path;
            // The genuine APDU goes first or last, so that its copies meet both states.
            let mut copies = mangle(&mut world, &apdu);
            let at = if world.rng.random_bool(0.9) {
                0
            } else {
                copies.len()
            };
            copies.insert(at, apdu);
            for copy in copies {
                match (end, path) {
                    (End::Hub, Some(path)) => world.inject_from(path, &copy),
                    _ => world.inject(DEVICE, &copy),
                }
            }
            mangled += 1;
        }
        world.run_for(secs(700));
        world.connect(secs(60));
        assert_eq!(world.hub_log.messages, []);
        world.assert_traffic_flows(0, Mode::Authenticated);
    });
}

/// Every short prefix, each header byte changed, and the fragment's fields changed under a good
/// checksum.
fn mangle(world: &mut World, apdu: &[u8]) -> Vec<Vec<u8>> {
    let mut copies = Vec::new();
    for at in (0..apdu.len().min(70)).chain([apdu.len() - 1]) {
        let mut changed = apdu.to_vec();
        changed[at] ^= world.rng.random_range(1..=255);
        copies.extend([changed, apdu[..at].to_vec()]);
    }
    if let Some(write) = Write::parse(apdu) {
        for at in 0..write.data.len().min(24) {
            let flip = world.rng.random_range(1..=255);
            copies.push(write.with(|data| data[at] ^= flip).to_vec());
            copies.push(write.with(|data| data.truncate(at)).to_vec());
        }
        for (kind, offset) in (0..8).zip([None, Some(0), Some(0xff_ffff)].iter().cycle()) {
            let mut changed = write.clone();
            (changed.kind, changed.offset) = (kind, *offset);
            copies.push(changed.to_vec());
        }
    }
    copies
}

/// With a Reply always waiting, the handshake always has a job out when its timer is looked at.
#[test]
fn a_stream_of_bad_replies_does_not_keep_a_handshake_alive() {
    let mut setup = Setup::new(0, Transport::Tcp);
    setup.job_time = secs(1)..=secs(1);
    let mut world = unfragmented(setup, Mode::Authenticated);
    let forgery = world
        .intercept(End::Hub, Kind::Reply)
        .with(|data| data.truncate(1));
    let path = world.devices[0].path.unwrap();
    world.setup.network.black_hole = true;

    for _ in 0..2 * 610 {
        world.inject_from(path, &forgery.to_vec());
        world.run_for(millis(500));
    }
    assert!(matches!(path, Path::Stream(stream) if !world.hub.uses_stream(stream)));
}
