//! What a link costs: bytes on a metered link, and memory at the hub.

use amphikey::Mode;
use amphikey_c1222::Transport;

use crate::harness::*;

fn assert_a_day_takes_under_1_mb(name: &str, prepare: fn(&mut World)) {
    for_seeds(0..6, |seed| {
        let transport = [Transport::Tcp, Transport::UdpV4, Transport::UdpV6][seed as usize % 3];
        let mut setup = Setup::new(seed, transport).with_raccoon();
        // Without a link key, a device also keeps the Authenticated session that fetched it.
        setup.provisioned = seed < 3;
        let mut world = World::pair(setup);
        prepare(&mut world);
        world.run_for(secs(24 * 3600));

        let (bytes, provisioned) = (world.wire_bytes, world.setup.provisioned);
        println!("{name}, {transport:?}, provisioned {provisioned}: {bytes} bytes a day");
        assert!(bytes < 1_000_000);
    });
}

#[test]
fn an_idle_device_uses_under_1_mb_a_day() {
    assert_a_day_takes_under_1_mb("idle", |_| {});
}

#[test]
fn a_refused_device_uses_under_1_mb_a_day() {
    assert_a_day_takes_under_1_mb("refused", |world| {
        world.hub.distrust(world.now, &world.fingerprint(0));
    });
}

#[test]
fn a_device_with_no_hub_uses_under_1_mb_a_day() {
    assert_a_day_takes_under_1_mb("unanswered", |world| world.setup.network.black_hole = true);
}

#[test]
fn an_idle_link_takes_under_4_kib_at_the_hub_whatever_it_has_carried() {
    const DEVICES: usize = 30;
    for_transports(1, |mut setup| {
        setup.provisioned = false;
        let mut world = World::new(setup);
        for _ in 0..DEVICES {
            world.add_device();
        }
        world.run_for(secs(10));
        for index in 0..DEVICES {
            world.send_up(index, Mode::Deniable, &[0; 32_768]).unwrap();
            world
                .send_down(index, Mode::Deniable, &[0; 32_768])
                .unwrap();
        }
        world.run_for(secs(60));
        assert_eq!(world.hub_log.messages.len(), DEVICES);

        let each = world.restart_hub() / DEVICES;
        println!("{:?}: {each} bytes a link", world.setup.transport);
        assert!(each < 4096);
    });
}

#[test]
fn pongs_do_not_pile_up_behind_a_queue() {
    let mut setup = Setup::new(0, Transport::UdpV4);
    setup.device_limits.dead_after = secs(2);
    let mut world = World::connected(setup);
    world.run_for(secs(1));
    world.setup.network.black_hole = true;
    world.send_down(0, Mode::Deniable, &[0; 32_768]).unwrap();
    let backlog = world.hub.backlog(&world.fingerprint(0));

    // The device hears nothing, so it pings.
    let client = &mut world.devices[0].client;
    let due = client.poll_timeout().unwrap().max(world.now);
    client.handle_timeout(due);
    let ping = client.poll_transmit().unwrap();
    world.now = due;
    world.inject(End::Hub, &ping);
    assert_eq!(world.hub_log.refusals, []);
    assert_eq!(world.hub.backlog(&world.fingerprint(0)), backlog);
}

#[test]
fn both_ends_report_the_same_cost_of_a_handshake() {
    let mut world = World::connected(Setup::new(0, Transport::UdpV4).with_raccoon());
    for end in [End::Hub, End::Device(0)] {
        let reports = world.log(end).handshakes.iter();
        let costs: Vec<_> = reports
            .map(|cost| (cost.hello_len, cost.reply_len, cost.fragments))
            .collect();
        assert_eq!(costs, [(1265, 1152, 7), (12_741, 12_644, 55)]);
    }
}
