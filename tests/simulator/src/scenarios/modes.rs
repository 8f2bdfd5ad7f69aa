//! The policy gives each message its mode.

use amphikey::Algorithm::{MlDsa65, Raccoon};
use amphikey_testkit::apdu::{self, ISC, OK, command, read};

use super::site::{Plan, Site};
use crate::world::setup::{Role, identity};

#[test]
fn reads_are_deniable_and_commands_authenticated_with_either_scheme() {
    for (hub, field, sizes) in [
        (Raccoon, MlDsa65, [12_741, 4_429]),
        (MlDsa65, Raccoon, [4_526, 12_644]),
    ] {
        let site = Plan::PAIR.build();
        site.replace_keys(identity(hub, 1), identity(field, 2));
        let site = site.start();

        assert_eq!(site.hub().connect().code(&read(1)), 0);
        assert_eq!(site.hub().messages(), [2, 0]);
        assert_eq!(site.hub().connect().code(&command(2)), 0);
        assert_eq!([site.hub().messages(), site.field.messages()], [[2, 2]; 2]);

        let session = site.hub().status().sessions.pop().unwrap();
        assert_eq!([session.device, session.mode], ["pole-1", "authenticated"]);
        let handshake = session.handshake;
        assert_eq!([handshake.hello_bytes, handshake.reply_bytes], sizes);
    }
}

#[test]
fn order_holds_across_modes_even_while_a_session_is_missing() {
    let site = Site::pair();
    // After a restart there is only a Deniable session, so the first command has to wait.
    site.hub().kill();
    site.hub().start();
    (site.sim).wait_until("a session", || site.hub().status().sessions.len() == 1);

    let requests = (0..200).map(|id| if id % 3 == 1 { command(id) } else { read(id) });
    let (requests, head_end) = (Vec::from_iter(requests), site.hub().connect());
    head_end.send(&requests.concat());
    for request in &requests {
        assert_eq!(head_end.next(), Some(apdu::reply(request, OK)));
    }
    assert_eq!(site.meter.received(), requests);
}

#[test]
fn a_field_gateways_floor_holds_against_its_hubs_policy() {
    let site = Site::pair();
    site.hub()
        .add_rule("class = 'control'\naction = 'deniable'");
    assert_eq!(site.hub().connect().code(&command(1)), ISC);
    let log = site.field.log();
    assert!(log.contains("deniable_classes leave out control"));
    assert_eq!(site.meter.received().len(), 0);

    site.sim.world().promises = None;
    site.field.configure(|settings| {
        if let Role::Field { floor, .. } = &mut settings.role {
            floor.push("control");
        }
    });
    assert_eq!(site.hub().connect().code(&command(2)), 0);
    assert_eq!(site.hub().messages()[1], 0);
}
