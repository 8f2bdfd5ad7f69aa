//! Sessions are replaced while traffic flows.

use std::time::Duration;

use amphikey::Mode;
use amphikey_c1222::{Limits, Transport};

use crate::harness::*;

/// Sends `count` messages each way, and checks that none is refused, lost or out of order.
fn stream_messages(world: &mut World, count: usize, len: usize, pause: Duration) {
    let message = |n: usize| (MODES[n % 2], n.to_be_bytes().repeat(len / 8));
    let sent: Vec<_> = (0..count).map(message).collect();
    for (mode, payload) in &sent {
        world.send_up(0, *mode, payload).unwrap();
        world.send_down(0, *mode, payload).unwrap();
        world.run_for(pause);
    }
    world.run_for(secs(240));
    for end in [End::Hub, End::Device(0)] {
        assert_eq!(world.log(end).downs, []);
        assert!(world.log(end).messages == sent, "{end:?} missed messages");
    }
}

/// Tightens the limits of the hub or of the device, by turns.
fn rekeys_without_a_gap(tighten: fn(&mut Limits)) {
    for_transports(6, |mut setup| {
        tighten(match setup.seed / 2 % 2 {
            0 => &mut setup.hub_limits,
            _ => &mut setup.device_limits,
        });
        let mut world = World::connected(setup);
        (world.setup.network.loss, world.setup.network.duplication) = (0.1, 0.1);
        stream_messages(&mut world, 300, 8, secs(1));
        for mode in MODES {
            assert!(world.hub_log.sessions_of(mode) >= 5, "too few {mode}");
        }
    });
}

#[test]
fn by_age() {
    rekeys_without_a_gap(|limits| limits.rekey_after = secs(60));
}

#[test]
fn by_record_count() {
    rekeys_without_a_gap(|limits| limits.rekey_records = 40);
}

#[test]
fn behind_a_queue_that_takes_minutes() {
    let mut setup = Setup::new(0, Transport::UdpV4);
    setup.device_limits.rekey_records = 40;
    setup.network.delay = secs(1)..=secs(1);
    let mut world = World::connected(setup);
    stream_messages(&mut world, 120, 8 << 10, secs(1));
    assert!(world.hub_log.sessions.len() >= 4);
    assert_eq!(world.hub_log.refusals, []);
    // A Hello may come after the device has asked again. Each try waits longer, so few do.
    assert!(world.devices[0].log.refusals.len() <= 2);
}

#[test]
fn through_a_blackout_at_any_step() {
    for_seeds(0..16, |seed| {
        let mut setup = Setup::new(seed, Transport::UdpV4);
        setup.network.delay = millis(50)..=millis(50);
        let mut world = World::pair(setup);
        world.run_until(secs(5), |world| world.has_session(0, Mode::Deniable));
        world.request_session(Mode::Authenticated);
        world.run_for(millis(25 * seed));

        world.setup.network.black_hole = true;
        world.run_for(secs(45));
        world.setup.network.black_hole = false;
        world.run_until(secs(30), |world| world.has_session(0, Mode::Authenticated));
        world.assert_traffic_flows(0, Mode::Authenticated);
        assert_eq!(world.hub_log.sessions, world.devices[0].log.sessions);
        assert_eq!(world.hub_log.downs, []);
    });
}

#[test]
fn a_shorter_age_limit_does_not_end_a_link() {
    for_transports(1, |setup| {
        let mut world = World::connected(setup);
        world.run_for(secs(3600));
        let mut limits = Limits::default();
        limits.rekey_after = secs(600);
        world.hub.set_limits(limits.clone());
        world.devices[0].client.set_limits(limits);
        world.drain_device(0);
        world.run_for(secs(9 * 3600));
        assert!(world.hub_log.sessions_of(Mode::Deniable) > 5);
        assert_eq!(world.hub_log.downs, []);
    });
}

#[test]
fn absurd_limits_neither_panic_nor_spin() {
    for_transports(2, |mut setup| {
        let (time, count) =
            [(Duration::ZERO, 0), (Duration::MAX, u64::MAX)][setup.seed as usize / 2];
        for limits in [&mut setup.hub_limits, &mut setup.device_limits] {
            (limits.rekey_after, limits.rekey_records) = (time, count);
            (limits.keep_alive, limits.dead_after) = (time, time);
        }
        let mut world = World::connected(setup);
        world.run_for(secs(60));
        world.assert_traffic_flows(0, Mode::Deniable);
    });
}
