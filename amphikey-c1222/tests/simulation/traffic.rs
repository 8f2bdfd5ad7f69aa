//! The hub's count of each device's bytes, against what the network has carried.

use amphikey::Mode;
use amphikey_c1222::{Traffic, Transport};

use crate::harness::*;

fn take(world: &mut World) -> Traffic {
    let mut sum = Traffic::default();
    for (device, traffic) in world.hub.take_traffic() {
        assert_eq!(device, world.fingerprint(0));
        sum += traffic;
    }
    sum
}

#[test]
fn all_but_the_dialling_is_counted_once_and_outlives_the_link() {
    for_seeds(0..4, |seed| {
        let transport = [Transport::UdpV4, Transport::UdpV6][seed as usize % 2];
        let mut world = World::connected(Setup::new(seed, transport));
        world.run_for(secs(5));
        let handshakes = take(&mut world).total() as usize;
        let uncounted = world.wire_bytes - handshakes;
        assert!(
            handshakes > 10_000 && uncounted < 400,
            "{handshakes} {uncounted}"
        );

        let before = world.wire_bytes;
        world.send_up(0, Mode::Deniable, &[0; 30_000]).unwrap();
        world.run_for(secs(605));
        let carried = world.wire_bytes - before;
        world.hub.close(world.now);
        let traffic = take(&mut world);
        // The parting word has not reached the network.
        assert!(
            traffic.total().abs_diff(carried as u64) < 300,
            "{traffic:?} {carried}"
        );
        assert!(
            traffic.from_device > traffic.to_device + 25_000,
            "{traffic:?}"
        );
        assert_eq!(world.hub.take_traffic(), []);
    });
}

#[test]
fn retransmissions_count() {
    let mut world = World::connected(Setup::new(0, Transport::UdpV4));
    world.run_for(secs(1));
    take(&mut world);
    world.setup.network.black_hole = true;
    world.send_down(0, Mode::Deniable, &[0; 400]).unwrap();
    world.run_for(secs(15));
    let traffic = take(&mut world);
    assert!(
        traffic.to_device > 3 * 400 && traffic.from_device == 0,
        "{traffic:?}"
    );
}

#[test]
fn a_strangers_copies_of_a_devices_packets_count_for_nobody() {
    for_transports(1, |setup| {
        let mut world = World::connected(setup);
        world.run_for(secs(1));
        world.send_up(0, Mode::Deniable, b"reading").unwrap();
        let (end, apdu) = world.intercept_any();
        assert!(matches!(end, End::Hub));
        world.inject(End::Hub, &apdu);
        take(&mut world);

        let elsewhere = world.new_path();
        world.inject_from(elsewhere, &apdu);
        assert_eq!(world.hub.take_traffic(), []);
    });
}

#[test]
fn a_handshake_in_a_devices_name_that_fails_counts_for_nobody() {
    let mut setup = Setup::new(0, Transport::UdpV4);
    setup.provisioned = false;
    let mut world = World::pair(setup);
    // Anyone can get this far with the device's public key.
    world.run_until(secs(5), |world| world.hub_jobs > 0);
    world.setup.network.black_hole = true;
    assert_eq!(world.hub.take_traffic(), []);
    world.run_for(secs(700));
    assert_eq!(world.hub.take_traffic(), []);
}
