//! Floods, crowds and relays.

use amphikey::Mode;
use amphikey_c1222::{DownReason, Path, Refusal, Transport};
use rand::{Rng, RngExt};

use crate::harness::*;

/// A world whose device has lost power in mid-handshake, and the probe and Open that it had sent.
fn overheard(setup: Setup) -> (World, Write, Write) {
    let mut world = World::pair(setup);
    let [probe, open] = [Kind::Probe, Kind::Open].map(|kind| {
        let write = world.intercept(End::Hub, kind);
        world.inject(End::Hub, &write.to_vec());
        write
    });
    world.run_for(millis(50));
    (world, probe, open)
}

/// Fetches a cookie for a new channel, and puts `open` on that channel.
fn with_fresh_cookie(world: &mut World, path: Path, probe: &Write, open: &Write) -> Write {
    let channel = world.rng.random();
    let probe = Write {
        channel,
        ..probe.clone()
    };
    world.hub.handle_apdu(world.now, path, &probe.to_vec());
    let answer = Write::parse(&world.hub.poll_transmit().unwrap().apdu).unwrap();
    assert_eq!(answer.kind, Kind::Cookie as u8);

    let first = u32::from_be_bytes(*answer.data.first_chunk().unwrap());
    Write {
        channel,
        id: 1 << 30 | (first << 6) >> 2,
        ..open.with(|data| data[..16].copy_from_slice(&answer.data[..16]))
    }
}

#[test]
fn an_unproven_address_gets_no_work_no_state_and_few_bytes() {
    let (mut world, probe, open) = overheard(Setup::new(0, Transport::UdpV4));
    let jobs = world.hub_jobs;
    for round in 0..5000 {
        let mut write = [&probe, &open][round % 2].clone();
        match round / 2 % 4 {
            0 => {}
            1 => write.channel = world.rng.random(),
            2 => world.rng.fill_bytes(&mut write.data),
            _ => {
                (write.kind, write.id) = (world.rng.random_range(1..=6), 0);
                write.offset = world.rng.random_bool(0.5).then_some(round as u32);
            }
        }
        let apdu = write.to_vec();
        world.inject_from(address(1000 + round as u16), &apdu);
        let answered: usize = world.unrouted.drain(..).map(|(_, apdu)| apdu.len()).sum();
        assert!(answered <= 3 * apdu.len());
    }
    assert_eq!(world.hub_jobs, jobs);
    assert!(world.restart_hub() < 32 << 10);
}

#[test]
fn a_flood_from_its_own_address_does_not_keep_a_device_out() {
    for_transports(2, |mut setup| {
        let path = match setup.transport {
            Transport::Tcp => Path::Stream(0),
            _ => address(1153),
        };
        setup.relay = Some(path);
        let (mut world, probe, open) = overheard(setup);
        world.restart_device(0);

        for round in 0..1500 {
            // A copy of the genuine Open, with its valid cookie and tag.
            world.inject_from(path, &open.to_vec());
            // An untagged Authenticated Open in the device's name.
            let forged = with_fresh_cookie(&mut world, path, &probe, &open);
            world.inject_from(path, &forged.with(|data| data[16 + 1] = 1).to_vec());
            // The start of an Open that never ends.
            let mut stray = with_fresh_cookie(&mut world, path, &probe, &open);
            stray.data.splice(16.., [0, 0, 0, 0, 132, 1]);
            stray.offset = Some(0);
            stray.id += round % 128 * 16;
            world.inject_from(path, &stray.to_vec());
            world.run_for(millis(2));
        }
        assert!(world.has_session(0, Mode::Deniable));
        assert_eq!(world.devices[0].log.downs, []);
        assert!(world.hub_log.refusals.contains(&Refusal::Busy));
        assert!(world.hub_jobs < 20, "{} jobs", world.hub_jobs);
        world.assert_traffic_flows(0, Mode::Deniable);

        let held = world.restart_hub();
        println!("{:?}: {held} bytes under flood", world.setup.transport);
        assert!(held < 4 << 20);
    });
}

#[test]
fn a_cookie_goes_stale() {
    let mut world = World::pair(Setup::new(0, Transport::UdpV4));
    let open = world.intercept(End::Hub, Kind::Open);
    let path = world.devices[0].path.unwrap();
    world.setup.network.black_hole = true;
    world.run_for(secs(120));
    world.inject_from(path, &open.to_vec());
    assert_eq!(world.hub_log.refusals, [Refusal::Cookie]);
}

fn crowd(setup: Setup, devices: usize) -> World {
    let mut world = World::new(setup);
    for _ in 0..devices {
        world.add_device();
    }
    let time = world.run_until(secs(120), |world| world.hub_log.ups == devices);
    world.run_for(secs(10));
    assert!((0..devices).all(|index| world.has_session(index, Mode::Deniable)));
    assert_eq!(world.hub_log.downs, []);
    let (transport, jobs) = (world.setup.transport, world.most_hub_jobs_out);
    println!("{transport:?}: {devices} devices in {time:?}, at most {jobs} jobs out");
    world
}

#[test]
fn a_thousand_devices_get_past_slow_workers() {
    for_transports(1, |mut setup| {
        setup.job_time = secs(1)..=secs(3);
        let world = crowd(setup, 1000);
        // 256 Hellos at a time, and the Replies to those before them.
        assert!(world.most_hub_jobs_out <= 2 * 256);
        assert_eq!(world.hub_jobs, 2 * 1000, "work was wasted");
        let mut logs = world.devices.iter().map(|device| &device.log);
        assert!(logs.any(|log| log.downs.contains(&DownReason::Busy)));
    });
}

#[test]
fn devices_behind_one_relay_keep_their_traffic_apart() {
    for_transports(1, |mut setup| {
        setup.relay = Some([Path::Stream(0), address(1153)][setup.seed as usize]);
        setup.network.loss = 0.05;
        let mut world = crowd(setup, 100);
        for index in 0..100 {
            let name = world.fingerprint(index);
            world
                .send_up(index, Mode::Deniable, name.as_bytes())
                .unwrap();
            world
                .send_down(index, Mode::Deniable, name.as_bytes())
                .unwrap();
        }
        world.run_for(secs(10));

        let named = |name: amphikey::Fingerprint| (Mode::Deniable, name.as_bytes().to_vec());
        for (index, device) in world.devices.iter().enumerate() {
            assert_eq!(device.log.messages, [named(world.fingerprint(index))]);
            let log = &world.hub_log;
            assert_eq!(log.messages[index], named(log.senders[index]));
        }

        world.hub.handle_stream_closed(world.now, 0);
        world.run_for(millis(1));
        let on_stream = if world.setup.seed == 0 { 100 } else { 0 };
        assert_eq!(world.hub_log.downs.len(), on_stream);
    });
}
