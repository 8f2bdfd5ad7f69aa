//! Loss, duplication, reordering and delay.

use amphikey::{Algorithm, Mode};
use amphikey_c1222::{SendError, Transport};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};

use crate::harness::*;

/// The seed's low digits walk through every combination; the rest is drawn.
fn hostile_setup(seed: u64) -> Setup {
    let mut rng = StdRng::seed_from_u64(!seed);
    let mut setup = Setup::new(seed, Transport::UdpV4);
    let limit = [128, 548, 1500][seed as usize % 3];
    (setup.hub_limits.apdu, setup.device_limits.apdu) =
        *[(Some(limit), Some(1500)), (Some(1500), Some(limit))]
            .choose(&mut rng)
            .unwrap();
    if seed / 3 % 2 == 1 {
        setup.network.delay = secs(2)..=millis(2100);
    }
    setup.network.loss = match seed / 6 % 2 {
        0 => 0.3,
        _ => rng.random_range(0.0..0.3),
    };
    setup.network.duplication = rng.random_range(0.0..0.3);
    setup.network.reordering = rng.random_range(0.0..0.3);
    let algorithms = [Algorithm::Raccoon, Algorithm::MlDsa65];
    setup.hub_algorithm = *algorithms.choose(&mut rng).unwrap();
    setup.device_algorithm = *algorithms.choose(&mut rng).unwrap();
    setup.provisioned = rng.random();
    setup
}

/// Eight messages in random modes. With `large`, one of them has 16 to 64 KiB.
fn messages(rng: &mut StdRng, large: bool) -> Vec<(Mode, Vec<u8>)> {
    let large_at = large.then(|| rng.random_range(0..8));
    let message = |index| {
        let len = match large_at == Some(index) {
            true => rng.random_range(16 << 10..=64 << 10),
            false => rng.random_range(0..200),
        };
        let mut payload = vec![0; len];
        rng.fill_bytes(&mut payload);
        (*MODES.choose(rng).unwrap(), payload)
    };
    (0..8).map(message).collect()
}

/// Both modes complete, and each end gets exactly what the other sent, in order.
fn converse(setup: Setup) {
    let mut world = World::pair(setup);
    world.connect(secs(900));
    let ups = world.hub_log.ups;

    let large = world.rng.random_range(0..4);
    let up = messages(&mut world.rng, large == 0);
    let down = messages(&mut world.rng, large == 1);
    for (up, down) in up.iter().zip(&down) {
        world.send_up(0, up.0, &up.1).unwrap();
        world.send_down(0, down.0, &down.1).unwrap();
        let pause = millis(world.rng.random_range(0..300));
        world.run_for(pause);
    }
    world.run_until(secs(300), |world| {
        world.hub_log.messages.len() >= up.len()
            && world.devices[0].log.messages.len() >= down.len()
    });
    // Long enough for any late copy to arrive, and for the link to be found dead.
    world.run_for(secs(150));
    assert!(world.hub_log.messages == up, "the hub got other messages");
    assert!(world.devices[0].log.messages == down, "so did the device");
    assert!(MODES.iter().all(|mode| world.has_session(0, *mode)));
    assert_eq!(world.hub_log.ups, ups, "the link did not last");
}

// In two halves, to use two cores.
#[test]
fn every_message_arrives_once_and_in_order_in_seeds_0_to_499() {
    for_seeds(0..500, |seed| converse(hostile_setup(seed)));
}

#[test]
fn every_message_arrives_once_and_in_order_in_seeds_500_to_999() {
    for_seeds(500..1000, |seed| converse(hostile_setup(seed)));
}

#[test]
fn every_message_arrives_once_and_in_order_on_streams() {
    for_seeds(0..24, |seed| {
        converse(Setup {
            transport: Transport::Tcp,
            ..hostile_setup(seed)
        });
    });
}

#[test]
fn the_largest_message_crosses_the_worst_link() {
    for_seeds(0..12, |seed| {
        let mut setup = Setup::new(seed, Transport::UdpV4);
        let limit = Some([128, 548, 1500][seed as usize % 3]);
        (setup.hub_limits.apdu, setup.device_limits.apdu) = (limit, limit);
        let mut world = World::pair(setup);
        world.setup.network.delay = secs(2)..=millis(2100);
        world.setup.network.loss = 0.3;
        world.run_until(secs(900), |world| world.has_session(0, Mode::Deniable));

        let payload = vec![1; world.setup.hub_limits.payload];
        world.send_down(0, Mode::Deniable, &payload).unwrap();
        world.run_until(secs(240), |world| !world.devices[0].log.messages.is_empty());
        assert!(world.devices[0].log.messages == [(Mode::Deniable, payload)]);
    });
}

#[test]
fn first_contact_with_raccoon_at_548_bytes_and_20_percent_loss_takes_under_25_s() {
    let mut times = Vec::new();
    for_seeds(0..100, |seed| {
        let mut setup = Setup::new(seed, Transport::UdpV4).with_raccoon();
        (setup.network.loss, setup.provisioned) = (0.2, false);
        let mut world = World::pair(setup);
        times.push(world.run_until(secs(25), |world| {
            MODES.iter().all(|mode| world.has_session(0, *mode))
        }));
    });
    times.sort();
    let median = times.get(times.len() / 2);
    println!("both sessions: median {median:?}, worst {:?}", times.last());
}

#[test]
fn an_idle_link_stays_up_through_30_percent_loss() {
    for_seeds(0..4, |seed| {
        let mut world = World::connected(Setup::new(seed, Transport::UdpV4));
        world.setup.network.loss = 0.3;
        world.run_for(secs(24 * 3600));
        assert_eq!(world.hub_log.downs, []);
        assert_eq!(world.devices[0].log.downs, []);
    });
}

#[test]
fn a_message_past_a_limit_is_not_sent() {
    let mut setup = Setup::new(0, Transport::UdpV4);
    (setup.hub_limits.payload, setup.hub_limits.backlog) = (1000, 2500);
    let mut world = World::connected(setup);
    world.run_for(secs(1));

    let results = [1001, 1000, 1000, 1000].map(|len| {
        let payload = vec![0; len];
        world.send_down(0, Mode::Deniable, &payload).err()
    });
    let (too_large, congested) = (Some(SendError::TooLarge), Some(SendError::Congested));
    assert_eq!(results, [too_large, None, None, congested]);
    world.run_for(secs(5));
    assert_eq!(world.devices[0].log.messages.len(), 2);
    world.assert_traffic_flows(0, Mode::Deniable);
}
