//! A field gateway with several hubs. They are no cluster here, so they can be made to disagree.

use amphikey_model::endpoint::Scheme::{Tcp, Udp};
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::status::AddressState;
use amphikey_testkit::apdu::{self, METER, OK, command, read};

use super::site::{Plan, Site, millis, secs};
use crate::world::connections::address_of;
use crate::world::lan;
use crate::world::network::Host;
use crate::world::setup::{Role, wan};

/// Running, with one hub for each scheme.
fn site_with(schemes: &[Scheme]) -> Site {
    let dials = &Vec::from_iter(schemes.iter().copied().zip(0..));
    let hubs = schemes.len();
    Plan {
        hubs,
        dials,
        ..Plan::PAIR
    }
    .start()
}

/// The places of the hubs whose addresses the gateway has in this state.
fn in_state(site: &Site, state: AddressState) -> Vec<usize> {
    let addresses = site.field.status().hubs.into_iter();
    let urls = addresses.filter(|it| it.state == state).map(|it| it.url);
    urls.map(|url| place_of(&url.parse().unwrap())).collect()
}

fn place_of(hub: &Endpoint) -> usize {
    Host::of(address_of(hub)).0
}

/// The two hubs that the gateway settles on. The first takes meters' own messages.
#[track_caller]
fn holders(site: &Site, but_not: Option<usize>) -> [usize; 2] {
    site.sim.wait_for("two links", || {
        let holders = in_state(site, AddressState::Up);
        let is_settled = holders.iter().all(|hub| Some(*hub) != but_not);
        holders.try_into().ok().filter(|_| is_settled)
    })
}

#[test]
fn a_frozen_hub_is_passed_over_long_before_its_link_times_out() {
    let site = site_with(&[Udp; 3]);
    let ([first, _], start) = (holders(&site, None), site.sim.now());
    site.hubs[first].freeze();
    let stuck = site.field.connect();
    stuck.send(&apdu::report(METER, 1));
    holders(&site, Some(first));
    assert_eq!(site.field.connect().code(&apdu::report(METER, 2)), 0);
    assert!(site.sim.now() - start < secs(10));

    site.hubs[first].thaw();
    assert_eq!(stuck.next_code(), 0);
    site.sim.wait_until("the spare link to end", || {
        [AddressState::Up, AddressState::Standby].map(|it| in_state(&site, it).len()) == [2, 1]
    });
    assert_eq!(site.head_end.received().len(), 2);
}

#[test]
fn a_hub_taken_off_the_list_is_left_once_its_command_is_answered_and_signed_for() {
    let site = site_with(&[Tcp; 3]);
    site.meter.stop_answering();
    let [old, _] = holders(&site, None);
    let flow = site.hubs[old].connect();
    flow.send(&command(77));
    site.meter.wait_for(1);

    site.field.configure(|settings| {
        if let Role::Field { hubs, .. } = &mut settings.role {
            hubs.retain(|hub| place_of(hub) != old);
        }
    });
    holders(&site, Some(old));
    assert_eq!(in_state(&site, AddressState::Leaving), [old]);
    assert_eq!(site.field.connect().code(&apdu::report(METER, 1)), 0);
    assert_eq!(site.hubs[old].messages(), [0, 1]);

    site.meter.answer(0, OK);
    assert_eq!(flow.next_code(), 0);
    site.hubs[old].wait_for_no_session();
    (site.sim).wait_until("the address to go", || site.field.status().hubs.len() == 2);
    for node in [&site.hubs[old], &site.field] {
        assert!(!node.log().contains("receipt missing"));
    }
}

#[test]
fn two_addresses_of_one_hub_make_one_link_and_no_alarm() {
    let dials = &[(Tcp, 0), (Udp, 0)];
    let site = Plan {
        dials,
        ..Plan::PAIR
    }
    .start();
    let flow = site.hub().connect();
    // Long enough for the second address to be tried again.
    for id in 0..100 {
        assert_eq!(flow.code(&read(id)), 0);
        site.sim.sleep(millis(100));
    }
    assert!(site.field.log().contains("is kept in reserve"));
    assert_eq!(site.hub().log().matches("is up at").count(), 1);
    for node in [site.hub(), &site.field] {
        assert_eq!(node.status().alarms, [""; 0]);
    }
}

#[test]
fn hubs_that_disagree_do_not_fight_over_the_assignment() {
    let site = site_with(&[Tcp, Udp]);
    let address = Endpoint::new(Tcp, site.meter.host.port(lan::PORT));
    (site.sim.world()).register_meter(&[site.hub().host], site.field.host, 2, address);
    site.sim.sleep(secs(1));
    assert!(site.field.log().contains("has sent 2 meter(s)"));

    // A hub looks at a repeated report every two seconds, and each may push once more.
    let flows = [0, 1].map(|hub| site.hubs[hub].connect());
    for id in 0..200 {
        assert_eq!(flows.each_ref().map(|flow| flow.code(&read(id))), [0; 2]);
        site.sim.sleep(millis(100));
    }
    let log = site.field.log();
    let adoptions = log.matches("the hub calls this gateway").count();
    assert!((2..=4).contains(&adoptions), "{adoptions}");
}

#[test]
fn a_link_that_stays_under_a_withdrawn_link_key_is_closed() {
    let site = site_with(&[Tcp; 2]);
    let link_key = || site.sim.world().node(site.field.host).disk.link_key.clone();
    let leaked = link_key().unwrap();

    // The second hub never hears of it, and so ignores the new key as a thief would.
    (site.sim.world()).change_registries(&[site.hub().host], secs(0), |registry| {
        registry.devices[0].key.epoch = [1; 16].into();
    });
    let warning = format!(
        "{} has not taken up the new link key",
        wan(Tcp, site.hubs[1].host)
    );
    (site.sim).wait_until("the warning", || site.field.log().contains(&warning));
    (site.sim).wait_until("its link to end", || site.hubs[1].log().contains("is down"));

    // Unlike a thief it can sign, and so gets a link again.
    for hub in &site.hubs {
        (site.sim).wait_until("a reading", || hub.connect().code(&read(1)) == 0);
    }
    assert_ne!(link_key().unwrap(), leaked);
    assert_eq!(site.field.log().matches("has not taken up").count(), 1);
}

#[test]
fn a_gateways_restart_does_not_let_an_older_command_follow_a_newer_one() {
    let site = site_with(&[Tcp; 2]);
    let (link, until) = ([site.hub().host, site.field.host], site.sim.now() + secs(2));
    site.sim.world().network.cut(link);
    site.shape_link(|path| path.deaf_until = until);
    site.sim.sleep(millis(10));
    let waiting = site.hub().connect();
    waiting.send(&command(1));
    site.sim.sleep(secs(1));
    assert_eq!(site.hubs[1].connect().code(&command(2)), 0);

    site.field.kill();
    site.field.start();
    assert_eq!(waiting.next_code(), apdu::NETT);
    assert_eq!(site.meter.received(), [command(2)]);
    assert_eq!(waiting.code(&command(3)), 0);
}
