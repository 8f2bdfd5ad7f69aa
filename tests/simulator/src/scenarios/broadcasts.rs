//! One message to many meters: who gets it, what the head-end hears, and what the operator is told.

use amphikey::evidence::Outcome;
use amphikey_model::broadcast::{Reach, ReachCounts};
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::status::Reason;
use amphikey_store::evidence::Reports;
use amphikey_testkit::apdu::{self, HEAD_END, ISC, METER, NETR, OTHER_METER, UAT};

use super::site::{Connection, Node, Peer, Site, add_meter, give, millis, secs};
use crate::world::connections::LAN_PORT;
use crate::world::lan::{self, encrypted, id_of};

/// `.123.0`.
const ALL: &[u8] = &[0x7b, 0];
const ALWAYS: u8 = 0x80;
const ON_ERROR: u8 = 0x81;
const NEVER: u8 = 0x82;
const HOSPITAL: &str = "meter = '.123.9'\naction = 'deny'\nreason = 'hospital'";

fn write_to(title: &[u8], control: u8, id: u32) -> Vec<u8> {
    let epsem = apdu::epsem(control, &[&apdu::write(&id.to_be_bytes())]);
    apdu::message(title, HEAD_END, id, &epsem)
}

fn one_way(id: u32) -> Vec<u8> {
    write_to(ALL, NEVER, id)
}

/// Puts more meters at the address of the site's own, which makes that a collector.
fn share_address(site: &Site, numbers: &[u8]) {
    let (mut world, address) = (site.sim.world(), site.meter.host.port(lan::PORT));
    for number in numbers {
        let (hubs, address) = (world.hubs(), Endpoint::new(Scheme::Tcp, address));
        world.register_meter(&hubs, site.field.host, *number, address);
    }
}

/// A meter at which nothing listens.
fn add_dead_meter(site: &Site, number: u8) {
    let (mut world, nowhere) = (site.sim.world(), site.meter.host.port(9));
    let (hubs, address) = (world.hubs(), Endpoint::new(Scheme::Tcp, nowhere));
    world.register_meter(&hubs, site.field.host, number, address);
}

/// Reached, left out, failed and unknown, for the next broadcast that the hub lists.
#[track_caller]
fn counts(hub: &Node) -> [u64; 4] {
    ReachCounts::by_reach(hub.next_broadcast().summary.counts).map(|(_, count)| count)
}

#[test]
fn a_collector_gets_one_copy_and_none_that_it_could_pass_to_the_hospital() {
    let site = Site::pair();
    let (alone, head_end) = (add_meter(&site.field, 3, Scheme::Udp), site.hub().connect());
    share_address(&site, &[2, 9]);
    site.sim.sleep(secs(1));
    head_end.send(&one_way(1));
    assert_eq!(counts(site.hub()), [4, 0, 0, 0]);
    assert_eq!(site.meter.received(), [one_way(1)]);
    assert_eq!(site.field.messages(), [0, 1]);

    site.hub().add_rule(HOSPITAL);
    head_end.send(&encrypted(&one_way(2)));
    let findings = site.hub().next_broadcast().findings;
    let left_out = findings.iter().filter(|it| it.reach == Reach::LeftOut);
    let left_out = Vec::from_iter(left_out.map(|it| (it.count, it.cause.contains("\"hospital\""))));
    assert_eq!(left_out, [(2, true), (1, true)]);
    assert_eq!(alone.received().len(), 2);

    head_end.send(&one_way(3));
    assert_eq!(counts(site.hub()), [3, 1, 0, 0]);
    let singly = site.meter.received().split_off(1);
    let titles = singly
        .iter()
        .map(|it| apdu::content(apdu::element(it, 0xa2).unwrap()));
    assert_eq!(Vec::from_iter(titles), [METER, OTHER_METER]);
    site.hub().assert_refusals(Reason::Policy, 2);
}

#[test]
fn no_title_with_a_zero_slips_into_a_subtree_and_a_multicast_reaches_its_members() {
    let site = Site::pair();
    let other = add_meter(&site.field, 2, Scheme::Tcp);
    let hubs = site.sim.world().hubs();
    site.sim
        .world()
        .change_registries(&hubs, secs(0), |registry| {
            registry.devices[0].meters[0].subtree = true;
        });
    site.hub().add_rule("meter = '.123.1.5.9'\naction = 'deny'");
    let head_end = site.hub().connect();
    let group = &[0x7b, 1, 0, 7];
    assert_eq!(head_end.code(&write_to(group, ALWAYS, 1)), UAT);
    assert!(site.hub().log().contains("amphikey multicast add"));
    assert_eq!(head_end.code(&write_to(&[0x7b, 1, 5, 0], ALWAYS, 2)), ISC);
    assert_eq!(counts(site.hub()), [0, 2, 0, 0]);
    assert_eq!(head_end.code(&write_to(&[0x7c, 0], ALWAYS, 3)), UAT);

    site.hub().add_rule(
        "meter = '.123.1.5.9'\naction = 'deny'
         [[multicast]]\nap_title = '.123.1.0.7'\nmeters = ['.123.1.6', '.123.2']",
    );
    head_end.send(&write_to(group, NEVER, 4));
    assert_eq!(counts(site.hub()), [1, 1, 0, 0]);
    assert_eq!(other.received(), [write_to(group, NEVER, 4)]);
    assert!(site.meter.received().is_empty());
}

#[test]
fn many_addresses_are_paced_and_evidence_has_the_outcome_of_each() {
    let site = Site::pair();
    site.field.set_limits("lan_connections = 2");
    add_dead_meter(&site, 2);
    let meters = Vec::from_iter((3..9).map(|it| add_meter(&site.field, it, Scheme::Tcp)));
    site.sim.sleep(secs(1));
    let head_end = site.hub().connect();
    head_end.send(&write_to(ALL, ON_ERROR, 1));
    assert_eq!(head_end.next_code(), NETR);
    assert_eq!(counts(site.hub()), [7, 0, 1, 0]);
    assert!(meters.iter().all(|it| it.received().len() == 1));
    assert!(meters.iter().map(Peer::open_connections).sum::<usize>() <= 2);

    for node in [site.hub(), &site.field] {
        assert_eq!(node.outcomes()[0], Outcome::Unreachable);
        let sessions = node.sessions();
        let items = sessions.last().unwrap().contents.items();
        let meters = Reports::of(&items).meters_of(&items[0]);
        let missed = meters.iter().filter(|it| it.1 != Some(Outcome::Delivered));
        let missed =
            Vec::from_iter(missed.map(|(it, outcome)| (it.title.as_bytes().last(), *outcome)));
        assert_eq!(missed, [(Some(&2), Some(Outcome::Unreachable))]);
    }

    head_end.send(&write_to(ALL, ALWAYS, 2));
    assert!((0..7).all(|_| head_end.next_code() == 0));
}

#[test]
fn answers_come_back_through_a_cluster_unstored_and_a_retry_goes_no_further() {
    let site = Site::cluster(2, &[0]);
    let other = add_meter(&site.field, 2, Scheme::Udp);
    site.hub()
        .add_rule("meter = '.123.2'\naction = 'authenticated'");
    site.meter.stop_answering();
    other.stop_answering();
    let (client, read) = (site.hubs[1].udp_client(), apdu::request(ALL, 1, apdu::READ));
    client.send(&read);
    assert_eq!(counts(&site.hubs[1]), [2, 0, 0, 0]);
    assert_eq!(site.field.messages(), [0, 1]);
    client.retry(&read);

    let reading = apdu::read_result(b"private");
    for meter in [&site.meter, &other] {
        meter.answer(0, &reading);
        assert_eq!(apdu::service(&client.next().unwrap()), reading);
        assert_eq!(meter.received().len(), 1);
    }
    let stored = [site.hub().evidence(), site.field.evidence()];
    let holds_reading = |envelope: &[u8]| envelope.windows(7).any(|it| it == b"private");
    assert!(
        !stored
            .iter()
            .flatten()
            .any(|it| holds_reading(&it.envelope))
    );
    site.hubs[1].assert_refusals(Reason::Duplicate, 1);
}

#[test]
fn a_gateway_that_is_down_or_slow_never_gets_it_late() {
    let site = Site::pair();
    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&apdu::command(1)), 0);
    site.stall_link(secs(17));
    head_end.send(&one_way(2));
    assert_eq!(counts(site.hub()), [0, 0, 1, 0]);

    site.field.stop();
    site.hub().wait_for_no_session();
    assert_eq!(head_end.code(&write_to(ALL, ALWAYS, 3)), NETR);
    assert_eq!(counts(site.hub()), [0, 0, 1, 0]);
    site.field.start();
    site.sim.sleep(secs(20));
    assert_eq!(site.meter.received(), [apdu::command(1)]);
}

#[test]
fn a_broadcast_keeps_its_place_among_the_commands_to_a_meter() {
    let site = Site::pair();
    let head_end = site.hub().connect();
    let command = |id| {
        if id % 2 == 0 {
            one_way(id)
        } else {
            write_to(METER, NEVER, id)
        }
    };
    let burst = Vec::from_iter((0..8).map(command));
    head_end.send(&burst.concat());
    assert_eq!(site.meter.wait_for(8), burst);
}

#[test]
fn segments_cross_the_link_as_one_message_and_arrive_no_larger() {
    let site = Site::pair();
    let other = add_meter(&site.field, 2, Scheme::Udp);
    site.sim.sleep(secs(1));
    let firmware = apdu::epsem(NEVER, &[&apdu::write(&[7; 2000])]);
    let (whole, head_end) = (
        apdu::message(ALL, HEAD_END, 1, &firmware),
        site.hub().connect(),
    );
    let starts = (0..whole.len()).step_by(500);
    let segments =
        Vec::from_iter(starts.map(|at| apdu::segment(1, &whole, at..whole.len().min(at + 500))));
    head_end.send(&segments.concat());
    assert_eq!(counts(site.hub()), [2, 0, 0, 0]);
    assert_eq!(site.field.messages(), [0, 1]);
    for received in [site.meter.received(), other.received()] {
        assert!(received.iter().all(|it| it.len() <= segments[0].len()));
        let data = |segment: &Vec<u8>| {
            let piece = apdu::content(apdu::element(segment, 0xbe).unwrap());
            apdu::content(&piece[2 + usize::from(piece[1])..]).to_vec()
        };
        assert_eq!(Vec::from_iter(received.iter().flat_map(data)), whole);
    }
}

#[test]
fn an_echo_is_refused_wherever_it_comes_back_and_an_honest_repeat_is_not() {
    let site = Site::pair();
    let head_end = site.hub().connect();
    head_end.send(&one_way(1));
    let (echo, collector) = site.meter.request(0);
    collector.send(&echo);
    site.field.connect().send(&echo);
    site.field.assert_refusals(Reason::Loop, 2);

    // Through a collector's default route or another hub, from the head-end, and from a meter.
    site.sim.world().promises = None;
    let hub = site.hub().host.port(LAN_PORT);
    Connection::dial(&site.sim, site.meter.host, hub, false).send(&echo);
    site.hub().connect().send(&echo);
    let to_all = apdu::message(ALL, METER, 2, &apdu::epsem(ALWAYS, &[&apdu::write(b"off")]));
    site.field.connect().send(&to_all);
    site.sim.sleep(secs(1));
    assert_eq!(site.hub().log().matches("\"loop\"").count(), 3);
    assert!(site.head_end.received().is_empty());

    head_end.send(&echo);
    head_end.close();
    site.sim.sleep(millis(100));
    site.hub().connect().send(&echo);
    assert_eq!(head_end.poll(), None);
    let ids = site
        .meter
        .wait_for(3)
        .into_iter()
        .map(|it| id_of(&it, 0xa8));
    assert_eq!(Vec::from_iter(ids), [Some(1); 3]);
}

#[test]
fn a_brake_counts_every_meter_and_stops_the_whole_broadcast() {
    let site = Site::cluster(2, &[0]);
    share_address(&site, &[2, 3]);
    site.sim.world().add_brake(3, 60, "reads = 'counted'");
    site.sim.sleep(secs(1));
    let head_end = site.hubs[1].connect();
    head_end.send(&one_way(1));
    assert_eq!(counts(&site.hubs[1]), [3, 0, 0, 0]);

    share_address(&site, &[4]);
    site.sim.sleep(secs(1));
    assert_eq!(head_end.code(&write_to(ALL, ON_ERROR, 2)), ISC);
    site.hubs[1].assert_refusals(Reason::Braked, 1);
    assert_eq!(site.meter.received(), [one_way(1)]);
}

#[test]
fn a_time_sync_to_a_subtree_passes_a_brake_that_spares_it_and_nothing_hides_behind_one() {
    let site = Site::pair();
    let collector = give(&site.field, &[5], true);
    (site.sim.world()).add_brake(100, 60, "reads = 'counted'\nexcept = ['time-sync']");
    site.sim.sleep(secs(1));
    let (set_time, open) = (
        apdu::write(&[10, 0, 1, 3, 26, 12, 31]),
        apdu::write(&[20, 8, 2]),
    );
    let to_all = |id, services: &[&[u8]]| {
        apdu::message(&[5, 0], HEAD_END, id, &apdu::epsem(ON_ERROR, services))
    };
    let (head_end, sync) = (site.hub().connect(), to_all(1, &[&set_time, apdu::READ]));
    collector.stop_answering();
    head_end.send(&sync);
    assert_eq!(counts(site.hub()), [1, 0, 0, 0]);
    assert_eq!(head_end.code(&to_all(2, &[&set_time, &open])), ISC);
    site.hub().wait_for_alarm("an unknown number of meters");
    assert_eq!(collector.received(), [sync]);
}

#[test]
fn a_multicast_does_not_get_round_a_brake_that_is_on() {
    let site = Site::pair();
    share_address(&site, &[2]);
    let brake = "reads = 'counted'\nmeter = '.123.2'
        [[multicast]]\nap_title = '.0.7'\nmeters = ['.123.1']";
    give(&site.field, &[0x7b, 2, 1], true);
    site.sim.world().add_brake(1, 60, brake);
    site.sim.sleep(secs(1));
    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&write_to(ALL, ALWAYS, 1)), ISC);
    site.hub().wait_for_alarm("mass commands");
    assert_eq!(head_end.code(&write_to(&[0, 7], ALWAYS, 2)), ISC);
    assert_eq!(head_end.code(&write_to(METER, ALWAYS, 3)), 0);
    site.hub().assert_refusals(Reason::Braked, 2);
}

#[test]
fn observe_mode_lets_a_broadcast_reach_all_and_reports_each_meter() {
    let site = Site::cluster(2, &[0]);
    share_address(&site, &[2, 9]);
    site.hub().add_rule(&format!(
        "{HOSPITAL}\nobserve = true
         [[rule]]\naction = 'brake'\nname = 'b'\nmax_meters = 2\nminutes = 1\nreads = 'counted'\nobserve = true"
    ));
    site.sim.sleep(secs(1));
    site.hubs[1].connect().send(&encrypted(&one_way(1)));
    assert_eq!(counts(&site.hubs[1]), [3, 0, 0, 0]);
    let found = site
        .hubs
        .iter()
        .flat_map(|hub| hub.call(|engine, _| engine.take_observations()));
    let found = found.flat_map(|(_, it)| it.findings);
    let found = found.map(|(cause, it)| format!("{cause}: {}", it.meters.get()));
    assert_eq!(Vec::from_iter(found), ["1 refused: 3", "2 braked: 3"]);
}

#[test]
fn an_encrypted_reply_goes_to_no_other_title_than_that_which_asked() {
    let site = Site::pair();
    share_address(&site, &[9]);
    site.hub().add_rule(&format!(
        "{HOSPITAL}\n[[rule]]\nmeter = '.123.1.4'\naction = 'deny'"
    ));
    site.head_end.stop_answering();
    site.sim.world().promises = None;
    let titles = [&[0x7b, 9], ALL, &[0x7b, 1, 4], &[0x7b, 1, 5], METER];
    for (id, (title, is_passed)) in
        (0..).zip(titles.into_iter().zip([false, false, false, true, true]))
    {
        let collector = site.field.connect();
        collector.send(&apdu::report(METER, id));
        let (_, head_end) = site.head_end.request(id as usize);
        let reply = apdu::reply_with(&apdu::report(title, id), &[0x88, 1, 2, 3, 4, 5, 6, 7, 8]);
        head_end.send(&reply);
        site.sim.sleep(secs(1));
        assert_eq!(collector.poll() == Some(reply), is_passed, "{title:?}");
        head_end.hang_up();
        site.sim.sleep(secs(1));
    }
}
