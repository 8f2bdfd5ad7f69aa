//! One device with two clients, whose addresses turn out to be one hub.

use amphikey::Mode;
use amphikey_c1222::{Client, DownReason, Event, Transport};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::harness::{Setup, World, for_transports, secs};

fn start_sibling(world: &mut World) -> usize {
    let mut config = world.devices[0].config.clone();
    config.peer = Some([9; 32].into());
    let sibling = world.start_device(config);
    (world.devices[0].sibling, world.devices[sibling].sibling) = (Some(sibling), Some(0));
    sibling
}

#[test]
fn a_sibling_raises_no_alarm_and_never_takes_the_link() {
    for_transports(3, |setup| {
        let mut world = World::connected(setup);
        world.setup.network.loss = 0.1;
        let sibling = start_sibling(&mut world);
        world.run_for(secs(300));

        let hub = &world.hub_log;
        assert_eq!((hub.ups, hub.downs.len(), hub.duplicates), (1, 0, 0));
        assert!(
            world.devices[sibling]
                .log
                .downs
                .contains(&DownReason::AlreadyLinked)
        );
        world.assert_traffic_flows(0, Mode::Deniable);
    });
}

#[test]
fn a_clone_is_still_found_out_beside_a_sibling() {
    for_transports(2, |setup| {
        let mut world = World::connected(setup);
        let sibling = start_sibling(&mut world);
        let clone = world.start_device(world.devices[0].config.clone());
        world.run_for(secs(600));

        assert!(world.hub_log.duplicates > 0);
        assert!(
            world.devices[clone]
                .log
                .downs
                .contains(&DownReason::Duplicate)
        );
        assert!(
            !world.devices[clone]
                .log
                .downs
                .contains(&DownReason::AlreadyLinked)
        );
        assert!(
            !world.devices[sibling]
                .log
                .downs
                .contains(&DownReason::Duplicate)
        );
    });
}

#[test]
fn a_client_goes_by_its_own_name_and_redials_when_told() {
    let world = World::pair(Setup::new(0, Transport::Tcp));
    let mut config = world.devices[0].config.clone();
    config.peer = Some([9; 32].into());
    let mut client = Client::new(config, StdRng::seed_from_u64(0));
    client.handle_disconnected(world.now);
    client.redial(world.now);
    let events: Vec<_> = std::iter::from_fn(|| client.poll_event()).collect();
    assert!(matches!(
        events[..],
        [Event::Dial, Event::Down { peer, .. }, Event::Dial] if peer == [9; 32].into()
    ));
}
