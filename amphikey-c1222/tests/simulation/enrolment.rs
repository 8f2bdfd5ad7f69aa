//! A token's holder proves a key, and can do nothing else.

use amphikey::{Epoch, Identity, LinkKey, LinkSecret, Mode};
use amphikey_c1222::{Client, ClientConfig, EnrolConfig, Refusal, SendError};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::harness::*;

fn issue(world: &mut World) -> LinkKey {
    let id = Epoch::generate(&mut world.rng);
    world.hub_config.link_secret.derive_token(id)
}

fn present(world: &mut World, token: &LinkKey) -> usize {
    let identity = Identity::generate(world.setup.device_algorithm, &mut world.rng).unwrap();
    let hub = world.hub_config.identity.public_key().clone();
    let config = EnrolConfig::new(identity.clone(), hub.fingerprint(), token.clone());
    let client = Client::enrol(config, StdRng::from_rng(&mut world.rng));
    world.start_client(client, ClientConfig::new(identity, hub))
}

#[test]
fn a_token_leads_to_a_proved_key_and_an_answer_despite_loss() {
    for_transports(4, |mut setup| {
        setup.network.loss = 0.1;
        let mut world = World::new(setup);
        let token = issue(&mut world);
        present(&mut world, &token);
        world.run_until(secs(600), |world| !world.hub_log.enrolments.is_empty());
        let key = world.devices[0].config.identity.public_key().clone();
        assert_eq!(world.hub_log.enrolments, [(token.epoch(), key.clone())]);

        let mut answer = |key| {
            world
                .hub
                .answer_enrolment(world.now, token.epoch(), &key, b"yes")
        };
        assert_eq!(
            answer([9; 32].into()),
            Err(SendError::NoSession(Mode::Authenticated))
        );
        assert_eq!(answer(key.fingerprint()), Ok(()));
        world.run_for(secs(60));
        let log = &world.devices[0].log;
        assert_eq!(log.messages, [(Mode::Authenticated, b"yes".to_vec())]);
        assert_eq!(log.server_keys[0], *world.hub_config.identity.public_key());
        assert_eq!(log.link_keys, []);
    });
}

#[test]
fn its_link_carries_no_message_and_does_not_last() {
    for_transports(1, |setup| {
        let mut world = World::new(setup);
        let token = issue(&mut world);
        present(&mut world, &token);
        world.run_for(secs(30));
        for mode in MODES {
            world.send_up(0, mode, b"reading").unwrap();
        }
        world.run_until(secs(1200), |world| !world.devices[0].log.downs.is_empty());
        let log = &world.hub_log;
        assert_eq!((log.ups, log.sessions.len(), log.messages.len()), (0, 0, 0));
        assert_eq!(log.downs, []);
    });
}

#[test]
fn another_hubs_token_gets_no_work() {
    for_transports(1, |setup| {
        let mut world = World::new(setup);
        let token = LinkSecret::generate(&mut world.rng).derive_token([1; 16].into());
        present(&mut world, &token);
        world.run_for(secs(120));
        assert!(world.hub_log.refusals.contains(&Refusal::WrongLinkKey));
        assert_eq!(world.hub_jobs, 0);
    });
}

#[test]
fn two_holders_of_one_token_raise_no_alarm() {
    for_transports(2, |setup| {
        let mut world = World::new(setup);
        let token = issue(&mut world);
        present(&mut world, &token);
        present(&mut world, &token);
        world.run_for(secs(300));
        assert_eq!(
            (world.hub_log.enrolments.len(), world.hub_log.duplicates),
            (1, 0)
        );
    });
}
