//! Meters' own messages, through outages, restarts and storms.

mod head_end;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use amphikey_c1222::Envelope;
use amphikey_model::endpoint::Scheme::Tcp;
use amphikey_model::status::OutboxStatus;
use amphikey_testkit::apdu::{self, BSY, HEAD_END, METER, OK, OTHER_METER, report};
use c1222::security::{Key, SecurityContext};
use c1222::{Apdu, ResponseCode, SecurityMode};
use jiff::SignedDuration;

use super::site::rogue::{DEFAULT_RULES, Rogue};
use super::site::{Node, Plan, Site, add_meter, millis, secs};
use crate::world::disk::Disk;
use crate::world::lan;

const ONE_WAY: u8 = 0x82;

fn alarm(meter: &[u8], id: u32, control: u8, text: &[u8]) -> Vec<u8> {
    apdu::message(
        HEAD_END,
        meter,
        id,
        &apdu::epsem(control, &[&apdu::write(text)]),
    )
}

fn gasp(id: u32) -> Vec<u8> {
    alarm(METER, id, ONE_WAY, b"outage")
}

fn gasps(ids: Range<u32>) -> Vec<Vec<u8>> {
    ids.map(gasp).collect()
}

fn sealed(cleartext: &[u8], iv: u32) -> Vec<u8> {
    let context = SecurityContext::new(2, Key::new(&[7; 16]));
    (context.seal(
        &Apdu::parse(cleartext).unwrap(),
        SecurityMode::Encrypted,
        iv,
    ))
    .unwrap()
}

fn outbox(site: &Site) -> OutboxStatus {
    site.field.status().outbox.unwrap()
}

fn disk<T>(node: &Node, look: impl FnOnce(&mut Disk) -> T) -> T {
    look(&mut node.sim.world().node(node.host).disk)
}

/// Sends them on a connection that is closed at once.
fn send(site: &Site, messages: &[Vec<u8>]) {
    let meter = site.field.connect();
    messages.iter().for_each(|message| meter.send(message));
    meter.close();
    site.sim.sleep(millis(10));
}

fn without_hub() -> Site {
    let site = Site::pair();
    site.hub().kill();
    site.sim.sleep(millis(100));
    site
}

/// Waits until the outbox is empty, and checks all that the head-end has got.
#[track_caller]
fn assert_arrived(site: &Site, expected: &[Vec<u8>]) {
    (site.sim).wait_until("an empty outbox", || outbox(site).messages == 0);
    site.sim.sleep(secs(3));
    let ids = |all: &[Vec<u8>]| Vec::from_iter(all.iter().map(|it| lan::id_of(it, 0xa8)));
    assert_eq!(ids(&site.head_end.received()), ids(expected));
    assert_eq!(site.head_end.received(), expected);
}

/// Counts the bytes between the gateway and the hub from now on: up, and down.
fn count_link_bytes(site: &Site, meters_bytes: usize) -> impl Fn() -> [usize; 2] + use<> {
    let (hosts, counts) = (
        [site.field.host, site.hub().host],
        Rc::new(Cell::new([0; 2])),
    );
    let counted = counts.clone();
    site.sim.world().network.tap = Some(Box::new(move |from, bytes| {
        let mut sums = counted.get();
        if let Some(at) = hosts.iter().position(|it| *it == from) {
            sums[at] += bytes.len();
        }
        counted.set(sums);
        true
    }));
    // What the hub writes to the head-end is not on the link.
    move || [counts.get()[0], counts.get()[1] - meters_bytes]
}

#[test]
fn a_healthy_path_writes_nothing_and_costs_one_confirmation() {
    let site = Site::pair();
    let bytes = count_link_bytes(&site, gasp(0).len());
    send(&site, &[gasp(0)]);
    site.sim.sleep(secs(3));
    let [up, down] = bytes();
    println!(
        "a lone alarm of {} bytes costs {up} up and {down} down",
        gasp(0).len()
    );
    assert!(down < up, "{down}");

    assert_eq!(site.field.connect().code(&report(METER, 1)), 0);
    send(&site, &gasps(2..300));
    assert_arrived(
        &site,
        &[gasps(0..1), vec![report(METER, 1)], gasps(2..300)].concat(),
    );
    site.field.stop();
    assert_eq!(disk(&site.field, |it| it.outbox_writes), 0);
}

#[test]
fn every_kind_of_message_outlives_an_outage_and_a_power_cut() {
    let site = without_hub();
    let long = alarm(METER, 4, ONE_WAY, &[9; 40]);
    let segments = [0..30, 30..long.len()].map(|range| apdu::segment(4, &long, range));
    let mut messages = vec![gasp(0), alarm(METER, 1, 0x81, b"tamper"), report(METER, 2)];
    messages.push(sealed(&gasp(3), 1));
    messages.extend(segments);
    send(&site, &messages);
    let udp = site.field.udp_client();
    udp.send(&report(METER, 5));
    messages.push(report(METER, 5));
    site.sim.sleep(secs(60));
    assert_eq!(udp.poll(), None);
    let status = outbox(&site);
    assert_eq!(
        [status.messages, status.stored, status.oldest_seconds],
        [6, 6, 60]
    );

    site.sim.world().kill(site.field.host, true);
    site.field.start();
    send(&site, &[gasp(6)]);
    messages.push(gasp(6));
    site.hub().start();
    assert_arrived(&site, &messages);
    assert!(disk(&site.field, |it| it.outbox.is_empty()));
}

#[test]
fn a_silent_link_and_a_clean_stop_both_fill_the_disk() {
    let site = Site::pair();
    site.stall_link(secs(20));
    send(&site, &[gasp(0)]);
    site.sim.sleep(millis(2300));
    assert!(disk(&site.field, |it| it.outbox_has(&gasp(0))));
    site.field.handle(amphikey_engine::Input::Stop);
    send(&site, &[gasp(1)]);
    (site.sim).wait_until("the exit", || !site.field.is_running());
    site.field.start();
    assert_arrived(&site, &gasps(0..2));
}

#[test]
fn messages_from_before_the_first_assignment_are_judged_when_it_comes() {
    let site = Plan::PAIR.build();
    site.field.start();
    let (known, stranger) = (site.field.connect(), site.field.connect());
    stranger.send(&report(OTHER_METER, 1));
    known.send(&report(METER, 2));
    site.sim.sleep(secs(30));
    site.hub().start();
    assert_eq!([stranger.next_code(), known.next_code()], [apdu::ISC, 0]);
    site.hub()
        .wait_for_alarm("refused after the gateway had taken them");
}

#[test]
fn retries_are_merged_and_the_latest_gets_the_answer() {
    let site = without_hub();
    let copies = [1; 3].map(|iv| sealed(&report(METER, 7), iv));
    let meters = [
        site.field.connect(),
        site.field.udp_client(),
        site.field.connect(),
    ];
    for (meter, copy) in meters.iter().zip(&copies) {
        meter.send(copy);
        site.sim.sleep(secs(100));
    }
    send(&site, &[gasp(8), gasp(8)]);
    site.hub().start();
    assert_eq!(meters[2].next_code(), 0);
    assert_eq!([meters[0].poll(), meters[1].poll()], [None, None]);
    assert_arrived(&site, &[copies[0].clone(), gasp(8)]);

    // A retry after a restart is known too.
    site.hub().kill();
    send(&site, &[report(METER, 9)]);
    site.sim.sleep(secs(3));
    site.field.kill();
    site.field.start();
    site.hub().start();
    assert_eq!(site.field.connect().code(&report(METER, 9)), 0);
    assert_arrived(&site, &[copies[0].clone(), gasp(8), report(METER, 9)]);
}

#[test]
fn alarms_that_only_look_alike_all_arrive() {
    let site = without_hub();
    let (off, on) = (gasp(0), alarm(METER, 0, ONE_WAY, b"power!"));
    let mut messages = vec![
        off.clone(),
        on.clone(),
        off.clone(),
        sealed(&off, 1),
        sealed(&on, 2),
    ];
    messages.extend([alarm(METER, 1, 0x80, b"a"), alarm(METER, 1, 0x80, b"b")]);
    messages.extend([1, 2].map(|iv| sealed(&alarm(METER, 4, 0x80, &[iv as u8]), iv)));
    messages.extend([report(METER, 2), gasp(3)]);
    send(&site, &messages);
    site.sim.sleep(secs(400));
    send(&site, &[report(METER, 2), gasp(3)]);
    site.sim.sleep(secs(1));
    // The clock cannot tell how long the power was off.
    site.sim.world().kill(site.field.host, true);
    site.field.start();
    send(&site, &[gasp(3)]);
    site.hub().start();
    messages.extend([report(METER, 2), gasp(3), gasp(3)]);
    assert_arrived(&site, &messages);
}

#[test]
fn a_retry_whose_answer_was_lost_gets_one() {
    let site = Site::pair();
    let meter = site.field.udp_client();
    assert_eq!([(); 2].map(|()| meter.code(&report(METER, 1))), [0, 0]);
    assert_eq!(site.head_end.received().len(), 1);

    site.head_end.stop_answering();
    meter.send(&report(METER, 2));
    site.sim.sleep(secs(1));
    site.hub().kill();
    assert_eq!(meter.next_code(), apdu::NETR);
    site.head_end.resume_answering();
    site.hub().start();
    assert_eq!(meter.code(&report(METER, 2)), 0);
}

/// Has the hub write these, while all that it says is lost with the link.
fn lose_confirmations(site: &Site, hub: &Node, messages: &[Vec<u8>]) {
    let (host, before) = (hub.host, site.head_end.received().len());
    let passed = messages.to_vec();
    let is_heard = move |from, bytes: &[u8]| from != host || passed.iter().any(|it| it == bytes);
    send(site, messages);
    site.head_end.wait_for(before + messages.len());
    site.sim.world().network.tap = Some(Box::new(is_heard));
    site.sim.sleep(millis(2500));
    assert_eq!(outbox(site).stored, messages.len() as u64);
    site.sim.world().network.tap = None;
}

#[test]
fn a_lost_confirmation_repeats_nothing_across_restarts_of_both_ends() {
    let site = Site::pair();
    send(&site, &[gasp(0)]);
    assert_arrived(&site, &[gasp(0)]);
    lose_confirmations(&site, site.hub(), &gasps(1..5));
    site.field.kill();
    site.sim.sleep(secs(1));
    site.hub().kill();
    site.hub().start();
    site.field.start();
    assert_arrived(&site, &gasps(0..5));

    // A restart that has written nothing must not reuse a ticket.
    for id in 5..8 {
        site.field.kill();
        site.field.start();
        site.sim.sleep(secs(3));
        send(&site, &[gasp(id)]);
        assert_arrived(&site, &gasps(0..id + 1));
    }
}

#[test]
fn another_hub_of_the_cluster_does_not_repeat_what_one_has_passed() {
    let site = Site::cluster(2, &[0, 1]);
    site.wait_for_hub_links();
    send(&site, &[gasp(0)]);
    assert_arrived(&site, &[gasp(0)]);
    let first = site.hubs.iter().find(|it| it.messages()[0] > 0).unwrap();
    site.sim
        .world()
        .network
        .shape([first.host, site.field.host], |it| it.delay = millis(500));
    send(&site, &gasps(1..5));
    site.head_end.wait_for(5);
    site.sim.sleep(millis(300));
    assert_eq!(outbox(&site).messages, 4);
    site.sim.world().network.cut([first.host, site.field.host]);
    assert_arrived(&site, &gasps(0..5));
}

#[test]
fn a_babbling_meter_fills_only_its_own_share_and_the_hub_counts_the_losses() {
    let site = Plan::PAIR.build();
    add_meter(&site.field, 2, Tcp);
    site.field.set_limits("outbox_megabytes = 1");
    let site = site.start();
    site.hub().kill();
    let babble = |id| alarm(OTHER_METER, id, 0x80, &[0; 9500]);
    send(&site, &[gasp(0)]);
    let babbler = site.field.connect();
    (0..110).for_each(|id| babbler.send(&babble(id)));
    assert_eq!(babbler.next_code(), BSY);
    send(&site, &gasps(1..100));
    site.sim.sleep(secs(2));
    let kept = outbox(&site).messages;
    assert!(
        site.field
            .log()
            .contains("the outbox is full (outbox_megabytes)")
    );

    site.sim.world().kill(site.field.host, true);
    site.field.start();
    site.hub().start();
    site.head_end.wait_for(kept as usize);
    let mut alarms = site.head_end.received();
    alarms.retain(|it| it.len() < 100);
    assert_eq!(alarms, gasps(0..100));
    for node in [site.hub(), &site.field, site.hub()] {
        site.sim.sleep(secs(20));
        node.kill();
        node.start();
        assert_eq!(site.hub().status().lost_messages, 210 - kept);
        assert!(site.hub().has_alarm("the outbox was full"));
    }
}

#[test]
fn age_survives_a_restart_and_ignores_the_wall_clock() {
    let site = without_hub();
    site.field.set_limits("outbox_hours = 1");
    send(&site, &[gasp(0)]);
    site.sim.sleep(secs(1900));
    send(&site, &[gasp(1)]);
    site.sim.sleep(secs(1));
    site.sim.world().kill(site.field.host, true);
    site.sim.world().node(site.field.host).skew = SignedDuration::from_hours(90_000);
    site.field.start();
    assert_eq!(outbox(&site).oldest_seconds, 1900);
    site.sim.sleep(secs(1705));
    site.field.kill();
    site.hub().start();
    site.sim.sleep(secs(1));
    site.field.start();
    assert_arrived(&site, &[gasp(1)]);
    site.hub().wait_for_alarm("outbox_hours");
}

#[test]
fn damage_loses_only_the_damaged_messages_and_counts_them() {
    let site = without_hub();
    send(&site, &gasps(0..10));
    site.sim.sleep(secs(1));
    site.field.kill();
    disk(&site.field, |disk| {
        let page = disk.outbox.values_mut().last().unwrap();
        let find = |id| {
            page.windows(gasp(id).len())
                .position(|it| it == gasp(id))
                .unwrap()
        };
        let (flipped, torn) = (find(3), find(8));
        page[flipped] ^= 1;
        page.truncate(torn);
    });
    site.field.start();
    site.hub().start();
    assert_arrived(&site, &[gasps(0..3), gasps(4..8)].concat());
    assert_eq!(site.hub().status().lost_messages, 3);
}

#[test]
fn a_full_card_is_an_alarm_at_both_ends_and_loses_nothing() {
    let site = Site::pair();
    disk(&site.field, |it| it.is_full = true);
    site.sim.world().set_head_end_down(true);
    send(&site, &gasps(0..10));
    site.field.wait_for_alarm("kept only in memory");
    site.hub().wait_for_alarm("cannot write its outbox");
    site.sim.world().set_head_end_down(false);
    assert_arrived(&site, &gasps(0..10));
    (site.sim).wait_until("the alarms to end", || {
        site.hub().status().alarms.is_empty()
    });
}

#[test]
fn the_policy_applies_when_a_message_is_sent() {
    let site = Plan::PAIR.build();
    add_meter(&site.field, 2, Tcp);
    let site = site.start();
    site.hub().kill();
    send(
        &site,
        &[
            alarm(OTHER_METER, 0, ONE_WAY, b"denied"),
            gasp(1),
            report(METER, 2),
        ],
    );
    site.hub().add_rule(
        "meter = '.123.2'\naction = 'deny'\n[[rule]]\ndirection = 'from-meter'\naction = 'authenticated'",
    );
    // Its evidence cannot be stored at first, which delays messages and loses none.
    disk(site.hub(), |it| it.is_full = true);
    site.hub().start();
    site.sim.sleep(secs(30));
    disk(site.hub(), |it| it.is_full = false);
    assert_arrived(&site, &[gasp(1), report(METER, 2)]);
    assert_eq!(site.hub().status().lost_messages, 1);
    assert_eq!(site.hub().messages()[0], 0);
}

#[test]
fn a_revoked_gateway_gets_nothing_through() {
    let site = without_hub();
    send(&site, &[gasp(0)]);
    site.sim.world().revoke(site.field.host);
    site.hub().start();
    site.sim.sleep(secs(60));
    assert_eq!(
        (site.head_end.received().len(), outbox(&site).messages),
        (0, 1)
    );
}

#[test]
fn a_storm_on_a_slow_link_starves_no_command() {
    let site = Site::pair();
    // 20 kbit/s.
    site.shape_link(|path| path.time_per_byte = millis(2) / 5);
    let head_end = site.hub().connect();
    assert_eq!(head_end.code(&apdu::command(0)), 0);
    send(&site, &gasps(0..1000));
    for id in 1..5 {
        site.sim.sleep(secs(5));
        let start = site.sim.now();
        assert_eq!(head_end.code(&apdu::command(id)), 0);
        assert!(
            site.sim.now() - start < secs(4),
            "{:?}",
            site.sim.now() - start
        );
    }
    assert!(outbox(&site).messages > 0);
    assert_arrived(&site, &gasps(0..1000));
}

#[test]
fn waiting_meters_do_not_keep_new_alarms_out() {
    let site = without_hub();
    site.field.set_limits("lan_connections = 4");
    let messages = Vec::from_iter((0..20).map(|id| report(METER, id)));
    let meters = Vec::from_iter(messages.iter().map(|message| {
        let meter = site.field.connect();
        meter.send(message);
        site.sim.sleep(millis(10));
        meter
    }));
    site.hub().start();
    assert_arrived(&site, &messages);
    assert_eq!(meters[19].next_code(), 0);
}

#[test]
fn a_hub_without_the_feature_gets_a_message_again_until_it_takes_it() {
    let (mut hub, site) = Rogue::hub("", DEFAULT_RULES);
    let meter = site.field.connect();
    meter.send(&report(METER, 1));
    let (mode, ticket) = hub.receive_request();
    let (code, cause) = (ResponseCode::NETR, "unreachable: cannot connect");
    hub.send(
        mode,
        &Envelope::Failure {
            ticket,
            code,
            cause,
        },
    );

    let (mode, ticket) = hub.receive_request();
    let (last, apdu) = (true, &apdu::reply(&report(METER, 1), OK));
    hub.send(mode, &Envelope::Answer { ticket, last, apdu });
    assert_eq!(meter.next_code(), 0);
    assert_eq!(outbox(&site).messages, 0);
}
