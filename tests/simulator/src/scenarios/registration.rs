//! Meters that register inside a subtree are adopted and followed, once the head-end accepts them.

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::status::Reason;
use amphikey_testkit::apdu::{self, ISC, METER, OK, READ, from_meter, register, registered};

use super::site::{Connection, Peer, Site, add_host, give, millis, secs};
use crate::world::connections::LAN_PORT;
use crate::world::lan::{self, encrypted};

const NEW: &[u8] = &[124, 7];

/// A pair with the subtree `.124` at a collector.
fn with_collector() -> (Site, Peer) {
    let site = Site::pair();
    let collector = give(&site.field, &[124], true);
    (site, collector)
}

fn native(host: &Peer) -> [u8; 4] {
    [10, 0, 0, host.host.0 as u8]
}

fn url(host: &Peer) -> Option<Endpoint> {
    Some(Endpoint::new(Scheme::Tcp, host.host.port(lan::PORT)))
}

fn dial(site: &Site, from: &Peer) -> Connection {
    Connection::dial(&site.sim, from.host, site.field.host.port(LAN_PORT), false)
}

/// Sends a message from `from`, and has the head-end give this answer, which must come back.
fn exchange(site: &Site, from: &Peer, message: &[u8], answer: &[u8]) {
    site.head_end.stop_answering();
    let (earlier, meter) = (site.head_end.received().len(), dial(site, from));
    meter.send(message);
    let (received, connection) = site.head_end.request(earlier);
    assert_eq!(received, message);
    connection.send(answer);
    assert_eq!(meter.next().as_deref(), Some(answer));
}

fn register_from(site: &Site, from: &Peer, title: &[u8], native: &[u8]) {
    let id = site.sim.now().as_millis() as u32;
    let message = from_meter(title, id, &register(title, native));
    exchange(
        site,
        from,
        &message,
        &apdu::reply(&message, &registered(title)),
    );
}

#[track_caller]
fn assert_read_at(site: &Site, title: &[u8], host: &Peer) {
    let read = apdu::request(title, site.sim.now().as_millis() as u32, READ);
    assert_eq!(site.hub().connect().code(&read), 0);
    assert_eq!(host.received().last(), Some(&read));
}

/// The address in the registry, once all is written.
fn listed(site: &Site, title: &str) -> Option<Endpoint> {
    site.sim.sleep(secs(2));
    let mut world = site.sim.world();
    let meters = &world.node(site.hub().host).disk.registry.devices[0].meters;
    let title = format!("2.16.124.113620.1.22.0{title}").parse().unwrap();
    let meter = meters.iter().find(|it| it.ap_title == title);
    meter.map(|it| it.address.clone())
}

#[test]
fn a_new_meter_is_adopted_followed_and_released_and_each_read_finds_it_at_once() {
    let (site, collector) = with_collector();
    let [first, second] = [(); 2].map(|()| add_host(&site.field));
    assert_eq!(dial(&site, &first).code(&apdu::report(NEW, 1)), 0);
    assert_eq!(listed(&site, ".124.7"), None);

    for host in [&first, &second, &first, &second] {
        register_from(&site, host, NEW, &native(host));
        assert_read_at(&site, NEW, host);
        assert_read_at(&site, &[124, 7, 1], host);
    }
    assert_eq!(listed(&site, ".124.7"), url(&second));
    site.field.kill();
    site.field.start();
    site.sim.sleep(secs(2));
    assert_read_at(&site, NEW, &second);

    let leaving = from_meter(NEW, 2, &[0x24, 0x0d, 2, 124, 7]);
    exchange(&site, &second, &leaving, &apdu::reply(&leaving, OK));
    assert_eq!(listed(&site, ".124.7"), None);
    assert_read_at(&site, NEW, &collector);
}

#[test]
fn a_branch_that_was_adopted_before_its_meter_moves_with_it() {
    let (site, _) = with_collector();
    let [first, second] = [(); 2].map(|()| add_host(&site.field));
    for (host, title) in [(&first, &[124, 7, 1][..]), (&first, NEW), (&second, NEW)] {
        register_from(&site, host, title, &native(host));
        assert_eq!(listed(&site, ".124.7.1"), url(host));
    }
}

#[test]
fn nothing_is_adopted_that_the_head_end_refuses_or_never_answers() {
    let (site, collector) = with_collector();
    let host = add_host(&site.field);
    let message = |id| from_meter(NEW, id, &register(NEW, &native(&host)));
    exchange(&site, &host, &message(1), &apdu::reply(&message(1), &[ISC]));
    // A head-end that lacks the key answers in cleartext.
    let sealed = encrypted(&message(2));
    exchange(&site, &host, &sealed, &apdu::reply(&sealed, &[0x0b]));
    dial(&site, &host).send(&message(3));
    assert_eq!(listed(&site, ".124.7"), None);
    assert_read_at(&site, NEW, &collector);
}

#[test]
fn an_encrypted_message_that_gets_an_encrypted_answer_counts_and_never_leaves_a_collector() {
    let (site, collector) = with_collector();
    let host = add_host(&site.field);
    for (id, from) in [(1, &collector), (2, &host), (3, &collector)] {
        let sealed = encrypted(&from_meter(NEW, id, &register(NEW, &[10, 0, 0, 66])));
        exchange(
            &site,
            from,
            &sealed,
            &encrypted(&apdu::reply(&sealed, &registered(NEW))),
        );
        assert_read_at(&site, NEW, from);
        assert_eq!(listed(&site, ".124.7"), url(from));
    }
}

#[test]
fn a_collectors_meters_stay_at_it_whatever_their_native_addresses_and_a_group_is_not_adopted() {
    let (site, collector) = with_collector();
    let natives: [&[u8]; 3] = [
        &[0, 0x12, 0x4b, 0, 1, 2, 3, 4],
        &[127, 0, 0, 1, 0, 22],
        &[10, 0, 0, 66],
    ];
    let services = (1..)
        .zip(natives)
        .map(|(arc, native)| register(&[124, arc], native));
    let services =
        Vec::from_iter(services.chain([register(&[124, 0], &[]), register(&[124, 4], &[])]));
    let answers = [1, 2, 3, 0].map(|arc| registered(&[124, arc]));
    let epsem = |services: &[Vec<u8>]| {
        apdu::epsem(0x80, &Vec::from_iter(services.iter().map(Vec::as_slice)))
    };
    let message = apdu::message(apdu::HEAD_END, &[124], 1, &epsem(&services));
    let answer = apdu::reply_with(&message, &epsem(&[&answers[..], &[vec![ISC]]].concat()));
    exchange(&site, &collector, &message, &answer);
    for title in [".124.1", ".124.2", ".124.3"] {
        assert_eq!(listed(&site, title), url(&collector));
    }
    assert_eq!(
        [listed(&site, ".124.0"), listed(&site, ".124.4")],
        [None, None]
    );
}

#[test]
fn a_meter_with_no_title_gets_the_one_that_the_master_relay_grants() {
    let (site, _) = with_collector();
    let host = add_host(&site.field);
    for (id, granted) in [(1, NEW), (2, &[126, 1])] {
        let titled = from_meter(NEW, id, &register(&[], &native(&host)));
        let answer = apdu::without(&apdu::reply(&titled, &registered(granted)), 0xa2);
        exchange(&site, &host, &apdu::without(&titled, 0xa6), &answer);
    }
    assert_read_at(&site, NEW, &host);
    assert_eq!(
        [listed(&site, ".124.7"), listed(&site, ".126.1")],
        [url(&host), None]
    );
    site.field.assert_refusals(Reason::Registration, 1);
    let nameless = apdu::without(&apdu::report(NEW, 3), 0xa6);
    assert_eq!(dial(&site, &host).code(&nameless), ISC);
}

#[test]
fn a_registration_outside_the_subtree_or_of_anothers_meter_is_refused_and_takes_nothing() {
    let (site, collector) = with_collector();
    let other = site.add_gateway(&[(Scheme::Tcp, 0)]);
    let neighbour = give(&other, NEW, false);
    for (id, calling, title) in [
        (1, &[126, 1][..], &[126, 1][..]),
        (2, NEW, NEW),
        (3, &[124], NEW),
    ] {
        let message = from_meter(calling, id, &register(title, &native(&collector)));
        assert_eq!(dial(&site, &collector).code(&message), ISC);
    }
    site.field.sim.sleep(secs(1));
    assert!(site.head_end.received().is_empty());
    assert_eq!(site.hub().log().matches("\"foreign-meter\"").count(), 2);
    assert_read_at(&site, NEW, &neighbour);
}

#[test]
fn a_listed_meter_is_followed_and_outside_a_subtree_only_to_an_address_that_it_states() {
    let (site, _) = with_collector();
    give(&site.field, NEW, false);
    let host = add_host(&site.field);
    for title in [NEW, METER] {
        register_from(&site, &host, title, &native(&host));
    }
    assert_read_at(&site, NEW, &host);
    assert_read_at(&site, METER, &host);
    register_from(&site, &add_host(&site.field), METER, &native(&host));
    site.sim.sleep(secs(5));
    assert_read_at(&site, METER, &host);
    assert_eq!(listed(&site, ".123.1"), url(&host));

    let sealed = encrypted(&from_meter(METER, 9, &register(METER, &[])));
    let answer = encrypted(&apdu::reply(&sealed, &registered(METER)));
    site.sim.sleep(secs(1300));
    exchange(&site, &add_host(&site.field), &sealed, &answer);
    assert_read_at(&site, METER, &host);
    site.hub().assert_refusals(Reason::Registration, 1);
}

#[test]
fn a_meter_is_followed_while_the_registry_is_away_and_an_operators_edit_wins() {
    let (site, _) = with_collector();
    give(&site.field, NEW, false);
    let host = add_host(&site.field);
    let set_full = |is_full| site.sim.world().node(site.hub().host).disk.is_full = is_full;
    set_full(true);
    register_from(&site, &host, NEW, &native(&host));
    site.sim.sleep(secs(5));
    assert_read_at(&site, NEW, &host);

    // The hub loses the report, so the gateway repeats it.
    site.hub().kill();
    set_full(false);
    site.hub().start();
    site.sim.sleep(secs(125));
    assert_eq!(listed(&site, ".124.7"), url(&host));
    let edited = give(&site.field, NEW, false);
    assert_read_at(&site, NEW, &edited);
}

#[test]
fn in_a_cluster_every_hub_reads_a_meter_that_has_just_registered() {
    let site = Site::cluster(2, &[1]);
    give(&site.field, &[124], true);
    let host = add_host(&site.field);
    register_from(&site, &host, NEW, &native(&host));
    for _ in 0..10 {
        assert_read_at(&site, NEW, &host);
        site.sim.sleep(millis(100));
    }
    assert_eq!(listed(&site, ".124.7"), url(&host));
}
