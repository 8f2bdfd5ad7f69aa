//! Kept messages and a head-end that is down, or hangs up.

use amphikey_model::endpoint::Scheme::Tcp;
use amphikey_testkit::apdu::{self, METER, report};

use super::{assert_arrived, count_link_bytes, gasp, gasps, outbox, send};
use crate::scenarios::site::{Plan, Site, millis, secs};
use crate::world;

#[test]
fn a_head_end_that_is_down_is_an_alarm_and_costs_the_link_nothing() {
    let site = Site::pair();
    send(&site, &gasps(0..3));
    assert_arrived(&site, &gasps(0..3));
    site.sim.sleep(secs(30));
    // The connection is dead, which shows only once it is written to.
    site.sim.world().network.crash(world::HEAD_END, true);
    send(&site, &gasps(3..500));
    site.hub()
        .wait_for_alarm("the head-end at tcp://10.0.0.8:1153 cannot be reached");
    let bytes = count_link_bytes(&site, 0);
    site.sim.sleep(secs(120));
    assert!(bytes()[0] < 1000, "{:?}", bytes());
    assert_eq!(outbox(&site).stored, 497);

    site.sim.world().set_head_end_down(false);
    assert_arrived(&site, &gasps(0..500));
    assert_eq!(site.hub().status().alarms, [""; 0]);
}

#[test]
fn messages_take_the_head_ends_own_connection() {
    let site = Site::pair();
    site.sim.world().set_head_end_down(true);
    let meter = site.field.connect();
    meter.send(&report(METER, 1));
    site.hub().wait_for_alarm("cannot be reached");

    let (other, head_end) = (site.hub().connect(), site.hub().connect());
    let read = apdu::message(METER, &[3], 1, &apdu::epsem(0x80, &[apdu::READ]));
    assert_eq!([other.code(&read), head_end.code(&apdu::read(2))], [0, 0]);
    assert_eq!(head_end.next(), Some(report(METER, 1)));
    assert_eq!(meter.next_code(), 0);
    assert_eq!(other.poll(), None);
}

#[test]
fn messages_find_the_one_hub_of_three_that_reaches_the_head_end() {
    let dials = &[(Tcp, 0), (Tcp, 1), (Tcp, 2)];
    let site = Plan {
        hubs: 3,
        dials,
        ..Plan::PAIR
    }
    .start();
    site.sim.sleep(secs(10));
    let linked = site
        .hubs
        .iter()
        .filter(|it| !it.status().sessions.is_empty());
    assert_eq!(linked.clone().count(), 2);
    for hub in linked {
        let path = [hub.host, world::HEAD_END];
        site.sim
            .world()
            .network
            .shape(path, |it| it.deaf_until = secs(9999));
    }
    send(&site, &gasps(0..50));
    assert_arrived(&site, &gasps(0..50));
}

#[test]
fn a_head_end_that_closes_after_each_message_gets_each_once() {
    for delay in [millis(0), millis(300)] {
        let site = Site::pair();
        site.head_end.stop_answering();
        let all = [gasps(0..30), vec![report(METER, 100)], gasps(30..40)].concat();
        send(&site, &all);
        for index in 0..all.len() {
            let (_, connection) = site.head_end.request(index);
            site.sim.sleep(delay);
            connection.hang_up();
        }
        assert_arrived(&site, &all);
    }
}

#[test]
fn a_head_end_that_never_answers_and_closes_idle_connections_gets_each_once() {
    let site = Site::pair();
    site.head_end.stop_answering();
    let all = [report(METER, 1), report(METER, 2)];
    send(&site, &all);
    let (_, connection) = site.head_end.request(1);
    site.sim.sleep(secs(2));
    connection.hang_up();
    assert_arrived(&site, &all);
}

#[test]
fn a_head_end_that_hangs_up_loses_nothing_and_one_bad_message_blocks_no_other() {
    let site = Site::pair();
    site.head_end.stop_answering();
    let bad = report(METER, 100);
    send(
        &site,
        &[gasps(0..10), vec![bad.clone()], gasps(10..20)].concat(),
    );
    let mut taken = Vec::new();
    // It reads one message from each connection, and never answers.
    for index in 0.. {
        let (message, connection) = site.head_end.request(index);
        if !connection.has_ended() {
            match message == bad {
                true => connection.reset(),
                false => connection.hang_up(),
            }
            taken.push(message);
        }
        if taken.last() == Some(&gasp(19)) {
            break;
        }
    }
    taken.dedup();
    assert_eq!(taken, [gasps(0..10), vec![bad], gasps(10..20)].concat());
    site.hub().wait_for_alarm("has lost messages");
    assert_eq!(site.hub().status().lost_messages, 1);
}

#[test]
fn a_proxy_with_nothing_behind_it_swallows_no_message() {
    let site = Site::pair();
    send(&site, &[gasp(0)]);
    // It accepts each connection, discards what comes, and closes.
    for _ in 0..1000 {
        let mut world = site.sim.world();
        let world::World {
            stations, network, ..
        } = &mut *world;
        stations[0].requests.clear();
        let mut open = Vec::from_iter(stations[0].channels.iter_mut().filter(|it| !it.1.has_ended));
        open.sort_by_key(|(socket, _)| **socket);
        for (socket, channel) in open {
            channel.has_ended = true;
            network.close(*socket);
        }
        drop(world);
        site.sim.sleep(millis(30));
    }
    assert!(site.hub().has_alarm("it closes each connection at once"));
    assert_arrived(&site, &[gasp(0)]);
}
