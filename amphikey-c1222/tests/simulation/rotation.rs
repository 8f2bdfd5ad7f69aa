//! Keys change under a live link.

use amphikey::{Algorithm, Epoch, Identity, Mode, PublicKey};
use amphikey_c1222::{DownReason, Refusal, SessionKeys};

use crate::harness::*;

fn keys_in_use(world: &World) -> SessionKeys {
    let keys = world
        .hub
        .session_keys(&world.fingerprint(0), Mode::Deniable);
    assert_eq!(keys, world.devices[0].client.session_keys(Mode::Deniable));
    keys.unwrap()
}

fn first_key(world: &World) -> PublicKey {
    world.devices[0].config.identity.public_key().clone()
}

fn use_delivered_link_key(world: &mut World) {
    let device = &mut world.devices[0];
    let key = device.log.link_keys.last().unwrap().clone();
    device.client.set_link_key(key);
    world.renew_session(Mode::Deniable);
}

fn assert_link_has_held(world: &mut World) {
    world.run_for(secs(600));
    for mode in MODES {
        world.assert_traffic_flows(0, mode);
    }
    assert_eq!(world.hub_log.downs, []);
    assert_eq!(world.hub_log.senders.last(), Some(&world.fingerprint(0)));
}

#[test]
fn a_new_link_key_is_used_only_once_it_is_stored() {
    for_transports(2, |setup| {
        let mut world = World::connected(setup);
        let (key, old) = (first_key(&world), keys_in_use(&world).epoch);
        let new = Epoch::generate(&mut world.rng);
        let both = vec![(key.clone(), old), (key.clone(), new)];
        world.hub.trust_keys(world.now, key.fingerprint(), both);

        world.renew_session(Mode::Authenticated);
        world.renew_session(Mode::Deniable);
        assert_eq!(keys_in_use(&world).epoch, old);
        use_delivered_link_key(&mut world);
        assert_eq!(keys_in_use(&world).epoch, new);

        world.hub.trust(world.now, key, new);
        assert_link_has_held(&mut world);
    });
}

#[test]
fn withdrawing_a_link_key_ends_its_sessions_and_the_device_recovers() {
    for_transports(2, |setup| {
        let mut world = World::connected(setup);
        let epoch = Epoch::generate(&mut world.rng);
        world.send_up(0, Mode::Deniable, b"late").unwrap();
        world.hub.trust(world.now, first_key(&world), epoch);
        assert!(!world.hub.has_session(&world.fingerprint(0), Mode::Deniable));

        world.run_for(secs(120));
        assert_eq!(world.hub_log.messages, []);
        assert_eq!(keys_in_use(&world).epoch, epoch);
    });
}

#[test]
fn both_signing_keys_change_without_ending_the_link() {
    for_transports(2, |setup| {
        let mut world = World::connected(setup);
        let [device, hub] = [Algorithm::MlDsa65, Algorithm::Raccoon]
            .map(|algorithm| Identity::generate(algorithm, &mut world.rng).unwrap());
        let old = (first_key(&world), keys_in_use(&world).epoch);
        let new = (device.public_key().clone(), Epoch::generate(&mut world.rng));
        let (name, old_hub) = (world.fingerprint(0), world.hub_config.identity.clone());
        world
            .hub
            .trust_keys(world.now, name, vec![old, new.clone()]);
        world
            .hub
            .set_identities(world.now, vec![hub.clone(), old_hub]);

        let client = &mut world.devices[0].client;
        client.set_keys(device.clone(), hub.public_key().clone());
        world.renew_session(Mode::Authenticated);
        use_delivered_link_key(&mut world);
        let expected = SessionKeys {
            client: device.fingerprint(),
            server: hub.fingerprint(),
            epoch: new.1,
        };
        assert_eq!(keys_in_use(&world), expected);

        world.hub.trust_keys(world.now, name, vec![new]);
        world.hub.set_identities(world.now, vec![hub]);
        assert_link_has_held(&mut world);
        assert_eq!(world.hub.device_of(&name), None);
        assert_eq!(world.hub.device_of(&device.fingerprint()), Some(name));
    });
}

#[test]
fn a_withdrawn_hub_key_ends_the_links_under_it() {
    for_transports(1, |setup| {
        let mut world = World::connected(setup);
        let new = Identity::generate(Algorithm::MlDsa65, &mut world.rng).unwrap();
        world.hub.set_identities(world.now, vec![new]);
        world.run_for(secs(60));
        assert_eq!(world.hub_log.downs, [DownReason::Shutdown]);
        let refusal = Refusal::WrongServer(world.hub_config.identity.fingerprint());
        assert!(world.hub_log.refusals.contains(&refusal));
        assert_eq!(world.hub_log.ups, 1);
    });
}
