//! The longest match routes a title, and a meter's branches go with it.

use amphikey::Mode;
use amphikey_c1222::Envelope;
use amphikey_model::endpoint::Scheme;
use amphikey_model::status::Reason;
use amphikey_testkit::apdu::{self, ISC, METER, NETT, OK, READ, UAT, report, request};

use super::site::rogue::Rogue;
use super::site::{Site, give, millis, secs};

const BRANCH: &[u8] = &[123, 1, 5];

fn write(title: &[u8], id: u32) -> Vec<u8> {
    request(title, id, &apdu::write(&id.to_be_bytes()))
}

#[test]
fn the_longest_match_wins_across_gateways_in_both_directions() {
    let site = Site::pair();
    let other = site.add_gateway(&[(Scheme::Tcp, 0)]);
    let outer = give(&site.field, &[124], true);
    let inner = give(&other, &[124, 1], true);
    let single = give(&other, &[124, 2], false);
    let innermost = give(&site.field, &[124, 1, 9], false);
    let head_end = site.hub().connect();

    for (id, (title, station, owner, stranger)) in (1..).zip([
        (&[124, 10][..], &outer, &site.field, &other),
        (&[124, 1, 1], &inner, &other, &site.field),
        (&[124, 2, 3], &single, &other, &site.field),
        (&[124, 1, 9, 1], &innermost, &site.field, &other),
    ]) {
        assert_eq!(head_end.code(&write(title, id)), 0);
        assert_eq!(station.received(), [write(title, id)]);
        assert_eq!(owner.connect().code(&report(title, id)), 0);
        assert_eq!(stranger.connect().code(&report(title, 100 + id)), ISC);
    }
    assert_eq!(site.head_end.received().len(), 4);
    assert_eq!(head_end.code(&request(&[123, 10], 9, READ)), UAT);
}

#[test]
fn a_branch_has_its_meters_rules_and_may_have_its_own() {
    let site = Site::pair();
    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&write(BRANCH, 1)), 0);
    site.hub()
        .add_rule("meter = '.123.1'\nclass = 'control'\naction = 'deny'");
    assert_eq!(head_end.code(&write(BRANCH, 2)), ISC);
    site.hub().add_rule("meter = '.123.1.5'\naction = 'deny'");
    assert_eq!(head_end.code(&request(BRANCH, 3, READ)), ISC);
    assert_eq!(site.field.connect().code(&report(BRANCH, 4)), ISC);
    assert_eq!(head_end.code(&write(METER, 5)), 0);
}

#[test]
fn a_command_to_a_branch_is_not_written_after_a_newer_one_to_its_meter() {
    let site = Site::cluster(2, &[0, 1]);
    let [slow, fast] = [0, 1].map(|hub| site.hubs[hub].connect());
    assert_eq!(
        [slow.code(&write(METER, 1)), fast.code(&write(METER, 2))],
        [0, 0]
    );
    site.stall_link(millis(1500));
    slow.send(&write(BRANCH, 3));
    site.sim.sleep(millis(500));
    assert_eq!(fast.code(&write(METER, 4)), 0);
    assert_eq!(slow.next_code(), NETT);
    assert!(!site.meter.received().contains(&write(BRANCH, 3)));
}

#[test]
fn a_head_end_inside_a_subtree_gets_alarms_and_cannot_be_made_to_relay_a_command() {
    let site = Site::pair();
    let other = site.add_gateway(&[(Scheme::Tcp, 0)]);
    let collector = give(&site.field, &[124], true);
    give(&other, &[125], true);
    let to = |called: &[u8], calling: &[u8], id| {
        apdu::message(
            called,
            calling,
            id,
            &apdu::epsem(0x80, &[&apdu::write(b"off")]),
        )
    };

    // Only the head-end knows whether `.124.4` is its own.
    site.sim.world().promises = None;
    let message = to(&[124, 4], &[124, 7], 1);
    assert_eq!(site.field.connect().code(&message), 0);
    assert_eq!(site.hub().connect().code(&message), ISC);
    assert_eq!(other.connect().code(&to(&[124, 4], &[125, 1], 2)), ISC);
    assert_eq!(site.field.connect().code(&to(BRANCH, &[124, 7], 3)), ISC);
    assert!(collector.received().is_empty());
    assert_eq!(site.hub().connect().code(&write(&[124, 4], 2)), 0);

    site.hub()
        .configure(|settings| settings.head_ends = vec![".124.4"]);
    assert_eq!(other.connect().code(&to(&[124, 4], &[125, 1], 4)), 0);
    assert_eq!(site.field.connect().code(&to(&[124, 5], &[124, 7], 5)), ISC);
    assert_eq!(site.field.connect().code(&report(&[124, 4], 6)), ISC);
    assert_eq!(site.hub().connect().code(&write(&[124, 4], 7)), UAT);
}

#[test]
fn a_resolve_inside_a_subtree_names_the_hub() {
    let site = Site::pair();
    give(&site.field, &[124], true);
    let resolve = request(&[9], 1, &[0x25, 0x0d, 2, 124, 77]);
    let answer = site.hub().connect().ask(&resolve);
    let hub = [10, 0, 0, site.hub().host.0 as u8];
    assert_eq!(apdu::service(&answer)[..6], [OK, &[6], &hub].concat());
}

#[test]
fn a_gateway_without_subtrees_keeps_its_listed_meters_and_is_said_to_need_an_upgrade() {
    let (mut device, site) = Rogue::device("");
    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&request(BRANCH, 1, READ)), UAT);
    assert!(site.hub().log().contains("needs an upgrade to reach"));
    head_end.send(&apdu::read(2));
    assert_eq!(device.receive_request().0, Mode::Deniable);
}

#[test]
fn a_gateway_that_lies_gets_nothing_adopted() {
    let (mut device, site) = Rogue::device("");
    give(&site.field, &[124], true);
    for title in ["124.7", "124.0", "123.2", "126.1", "x"] {
        let ap_title = &format!("2.16.124.113620.1.22.0.{title}");
        let address = "tcp://10.0.0.66:1153";
        device.send(Mode::Deniable, &Envelope::Registered { ap_title, address });
    }
    site.sim.sleep(secs(2));
    let log = site.hub().log();
    let count = |reason: Reason| log.matches(&format!("\"{reason}\"")).count();
    assert_eq!(
        [Reason::Registration, Reason::ForeignMeter].map(count),
        [3, 2]
    );
    let mut world = site.sim.world();
    let devices = &world.node(site.hub().host).disk.registry.devices;
    assert_eq!(
        Vec::from_iter(devices.iter().map(|it| it.meters.len())),
        [2, 1]
    );
}

#[test]
fn a_brake_counts_each_title_inside_a_subtree_and_can_name_a_branch() {
    for condition in ["", "meter = '.124.7.1'"] {
        let site = Site::pair();
        give(&site.field, &[124], true);
        give(&site.field, &[124, 7], false);
        (site.sim.world()).add_brake(1, 1, &format!("reads = 'counted'\n{condition}"));
        site.sim.sleep(secs(1));
        let head_end = site.hub().connect();
        assert_eq!(head_end.code(&write(&[124, 7, 1], 1)), 0);
        assert_eq!(head_end.code(&write(&[124, 7, 1, 9], 2)), ISC);
    }
}
