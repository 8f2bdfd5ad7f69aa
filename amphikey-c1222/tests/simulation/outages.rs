//! Restarts, black holes, new addresses, clones and revocation.

use amphikey::{LinkSecret, Mode};
use amphikey_c1222::{DownReason, Refusal, SendError, Transport};
use rand::RngExt;

use crate::harness::*;

fn is_up(world: &World) -> bool {
    world.has_session(0, Mode::Deniable)
}

#[test]
fn a_link_follows_its_device_to_a_new_address() {
    for_seeds(0..10, |seed| {
        let mut world = World::connected(Setup::new(seed, Transport::UdpV4));
        world.run_for(secs(seed));
        let path = world.new_path();
        world.devices[0].path = Some(path);

        // The hub cannot know until the next keep-alive.
        world.send_down(0, Mode::Deniable, b"poll").unwrap();
        world.run_until(secs(25), |world| world.devices[0].log.messages.len() == 1);
        assert_eq!(world.hub.path(&world.fingerprint(0)), Some(path));
        world.assert_traffic_flows(0, Mode::Authenticated);
        assert_eq!((world.hub_log.ups, world.hub_log.sessions.len()), (1, 2));
    });
}

#[test]
fn a_replay_from_elsewhere_does_not_move_a_link() {
    let mut world = World::connected(Setup::new(0, Transport::UdpV4));
    world.run_for(secs(1));
    let keep_alive = world.intercept(End::Hub, Kind::Record).to_vec();
    world.inject(End::Hub, &keep_alive);
    world.inject_from(address(9999), &keep_alive);
    assert_eq!(world.hub.path(&world.fingerprint(0)), world.devices[0].path);
}

#[test]
fn an_idle_udp_device_is_back_within_30_s_of_a_hub_restart() {
    let mut worst = secs(0);
    for_seeds(0..40, |seed| {
        let mut world = World::connected(Setup::new(seed, Transport::UdpV4));
        let (idle, outage) = (world.rng.random_range(0..120_000), seed % 4 * 50);
        world.run_for(millis(idle));
        world.setup.network.black_hole = true;
        world.run_for(secs(outage));
        world.setup.network.black_hole = false;
        world.restart_hub();
        worst = worst.max(world.run_until(secs(30), is_up));
        world.assert_traffic_flows(0, Mode::Deniable);
    });
    println!("back after {worst:?} at worst");
}

#[test]
fn a_hub_that_shuts_down_says_so_and_its_device_returns() {
    for_transports(2, |setup| {
        let mut world = World::connected(setup);
        world.hub.close(world.now);
        world.run_for(millis(200));
        assert_eq!(world.devices[0].log.downs, [DownReason::Shutdown]);
        world.restart_hub();
        world.run_until(secs(3), is_up);
    });
}

#[test]
fn a_device_that_shuts_down_leaves_nothing_at_the_hub() {
    for_transports(1, |setup| {
        let mut world = World::connected(setup);
        world.devices[0].client.close(world.now);
        world.drain_device(0);
        world.run_for(millis(200));
        assert_eq!(world.hub_log.downs, [DownReason::Shutdown]);
        assert_eq!(world.hub.poll_timeout(), None);
    });
}

#[test]
fn a_black_hole_is_reported_and_outlived_and_nothing_old_comes_out_of_it() {
    for_transports(4, |setup| {
        let outage = secs([0, 60, 3600, 86_400][setup.seed as usize / 2]);
        let mut world = World::connected(setup);
        world.setup.network.black_hole = true;
        world.send_up(0, Mode::Deniable, b"stale").unwrap();
        world.send_down(0, Mode::Authenticated, b"stale").unwrap();

        world.run_for(secs(121));
        assert_eq!(world.hub_log.downs, [DownReason::TimedOut]);
        assert_eq!(world.devices[0].log.downs[0], DownReason::TimedOut);
        assert_eq!(world.hub.poll_timeout(), None);

        world.run_for(outage);
        world.setup.network.black_hole = false;
        world.connect(secs(320));
        world.run_for(secs(300));
        assert_eq!(world.hub_log.messages, []);
        assert_eq!(world.devices[0].log.messages, []);
        world.assert_traffic_flows(0, Mode::Authenticated);
    });
}

#[test]
fn a_message_that_cannot_leave_in_four_minutes_ends_the_link() {
    let mut setup = Setup::new(0, Transport::UdpV4);
    setup.network.delay = secs(2)..=secs(2);
    let mut world = World::connected(setup);
    for _ in 0..100 {
        world.send_up(0, Mode::Deniable, &[0; 8192]).unwrap();
    }
    world.run_for(secs(243));
    assert_eq!(world.devices[0].log.downs, [DownReason::TimedOut]);
    let delivered = world.hub_log.messages.len();
    world.connect(secs(120));
    world.run_for(secs(300));
    assert_eq!(world.hub_log.messages.len(), delivered);
}

#[test]
fn a_restarted_device_replaces_its_link_and_gets_nothing_that_was_queued() {
    for_transports(5, |setup| {
        let mut world = World::connected(setup);
        world.restart_device(0);
        world.send_down(0, Mode::Authenticated, b"stale").unwrap();
        world.run_until(secs(10), |world| world.hub_log.ups == 2 && is_up(world));
        assert_eq!(world.hub_log.downs, [DownReason::Replaced]);

        world.connect(secs(10));
        world.run_for(secs(300));
        assert_eq!(world.devices[0].log.messages, []);
        assert_eq!(world.hub_log.duplicates, 0);
        world.assert_traffic_flows(0, Mode::Authenticated);
    });
}

#[test]
fn restarts_at_any_moment_leak_no_handshake_slot() {
    for_transports(3, |mut setup| {
        (setup.hub_limits.half_open, setup.provisioned) = (1, setup.seed < 2);
        let mut world = World::pair(setup);
        for _ in 0..40 {
            let time = millis(world.rng.random_range(5..900));
            world.run_for(time);
            world.restart_device(0);
            if world.rng.random_bool(0.3) {
                world.run_for(secs(60));
            }
        }
        world.run_for(secs(120));
        world.connect(secs(10));

        world.setup.network.black_hole = true;
        world.run_for(secs(700));
        assert_eq!(world.hub.poll_timeout(), None);
        assert_eq!(world.hub_log.ups, world.hub_log.downs.len());
        assert!((0..200).all(|stream| !world.hub.uses_stream(stream)));
    });
}

fn assert_the_original_kept_its_link(world: &mut World) {
    assert!(world.hub_log.duplicates > 0);
    assert_eq!((world.hub_log.ups, world.devices[1].log.ups), (1, 0));
    assert!(world.devices[1].log.downs.contains(&DownReason::Duplicate));
    world.assert_traffic_flows(0, Mode::Deniable);
}

#[test]
fn a_clone_raises_an_alarm_and_never_takes_the_link() {
    for_transports(6, |mut setup| {
        if setup.seed >= 8 {
            setup.network.delay = secs(2)..=millis(2100);
        }
        let mut world = World::connected(setup);
        world.setup.network.loss = 0.1;
        world.start_device(world.devices[0].config.clone());
        world.run_for(secs(3600));
        assert_the_original_kept_its_link(&mut world);
    });
}

#[test]
fn a_clone_does_not_take_a_link_that_is_busy() {
    let mut world = World::connected(Setup::new(0, Transport::UdpV4));
    for _ in 0..16 {
        world.send_down(0, Mode::Deniable, &[0; 65_536]).unwrap();
    }
    world.start_device(world.devices[0].config.clone());
    world.run_for(secs(120));
    assert_eq!(world.devices[0].log.messages.len(), 16);
    assert_the_original_kept_its_link(&mut world);
}

#[test]
fn clones_that_start_together_settle_on_one_link() {
    for_transports(10, |mut setup| {
        setup.provisioned = setup.seed % 4 < 2;
        let mut world = World::pair(setup);
        world.start_device(world.devices[0].config.clone());
        world.run_for(secs(600));
        assert_eq!((world.hub_log.ups, world.hub_log.downs.len()), (1, 0));
        assert!(world.hub_log.duplicates > 0);
    });
}

#[test]
fn a_device_fetches_a_new_link_key_when_the_hub_has_lost_its_secret() {
    for_transports(3, |mut setup| {
        setup.device_limits.apdu = (setup.seed >= 4).then_some(128);
        let mut world = World::connected(setup);
        world.hub_config.link_secret = LinkSecret::generate(&mut world.rng);
        world.restart_hub();
        world.run_until(secs(150), is_up);

        assert!(world.hub_log.refusals.contains(&Refusal::WrongLinkKey));
        assert_eq!(world.devices[0].log.link_keys.len(), 1);
        world.assert_traffic_flows(0, Mode::Deniable);
    });
}

#[test]
fn nothing_passes_once_a_device_is_distrusted() {
    for_transports(3, |setup| {
        let mut world = World::connected(setup);
        for _ in 0..10 {
            world.send_up(0, Mode::Deniable, &[0; 16_384]).unwrap();
        }
        world.run_until(secs(10), |world| world.hub_log.messages.len() == 3);
        let (device, jobs) = (world.fingerprint(0), world.hub_jobs);
        world.hub.distrust(world.now, &device);

        assert_eq!(world.hub.path(&device), None);
        let refused = Err(SendError::NoSession(Mode::Deniable));
        assert_eq!(world.send_down(0, Mode::Deniable, b"poll"), refused);
        world.run_for(secs(600));
        assert_eq!((world.hub_log.messages.len(), world.hub_jobs), (3, jobs));
        assert_eq!(world.hub_log.downs, [DownReason::Distrusted]);
        assert_eq!(world.devices[0].log.downs[0], DownReason::Distrusted);
    });
}

#[test]
fn distrust_ends_a_handshake_at_any_step() {
    for_transports(12, |setup| {
        let time = millis(50 * (setup.seed / 2));
        let mut world = World::pair(setup);
        world.run_for(time);
        let ups = world.hub_log.ups;
        world.hub.distrust(world.now, &world.fingerprint(0));
        world.run_for(secs(60));
        assert_eq!((world.hub_log.ups, world.hub_log.downs.len()), (ups, ups));
        assert!(!world.devices[0].client.has_session(Mode::Deniable));
    });
}
