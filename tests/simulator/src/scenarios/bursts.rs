//! A head-end's burst gets through whole, and none of its commands runs late.

use std::collections::BTreeMap;

use amphikey_testkit::apdu::{self, NETT, RSTL};

use super::collectors::{poll_twice, read, sealed, start};
use super::site::collector::{Collector, Habits, Overlap, answer_to};
use super::site::{Plan, Site, millis, secs};
use crate::world::lan::{PORT, id_of};

const ONE_SLOT: Habits = Habits::ONE_SLOT;
const IN_TURN: Habits = Habits {
    overlap: Overlap::Queued,
    latency: |_| Some(millis(300)),
    ..ONE_SLOT
};

fn write(meter: u8, _: u8) -> Vec<u8> {
    apdu::request(&[0x7b, meter], 7, &apdu::write(b"x"))
}

fn burst(meters: u8, request: fn(u8, u8) -> Vec<u8>) -> Vec<u8> {
    Vec::from_iter((10..10 + meters).flat_map(|meter| request(meter, 1)))
}

#[test]
fn a_burst_expires_behind_a_stalled_link_or_a_frozen_gateway() {
    let hindrances: [fn(&Site); 2] = [|site| site.stall_link(secs(20)), |site| site.field.freeze()];
    for (hinder, request) in hindrances.into_iter().zip([write, sealed]) {
        let (site, mut collector) = start(100, IN_TURN);
        let head_end = site.hub().connect();
        hinder(&site);
        head_end.send(&burst(100, request));
        collector.run(secs(20));
        site.field.thaw();
        let answers = collector.collect(&head_end, 100);
        assert!(answers.iter().all(|it| apdu::service(it) == [NETT]));
        assert_eq!(collector.served, []);
    }
}

#[test]
fn silences_of_a_collector_add_up_also_through_another_hub() {
    let plan = Plan {
        hubs: 2,
        is_cluster: true,
        ..Plan::PAIR
    };
    for site in [Plan::PAIR.build(), plan.build()] {
        let (site, mut collector) = Collector::start(site, 100, IN_TURN);
        let head_end = site.hubs.last().unwrap().connect();
        head_end.send(&burst(100, sealed));
        for _ in 0..2 {
            collector.run(secs(2));
            site.sim.sleep(secs(9));
        }
        collector.collect(&head_end, 100);
        let served = collector.served.len();
        assert!((10..50).contains(&served), "{served}");
    }
}

#[test]
fn a_burst_whose_sender_has_left_gets_no_more_time() {
    let (site, mut collector) = start(100, IN_TURN);
    let head_end = site.hub().connect();
    head_end.send(&burst(100, sealed));
    head_end.close();
    collector.run(secs(15));
    let served = collector.served.len();
    collector.run(secs(30));
    assert_eq!(collector.served.len(), served);
}

#[test]
fn an_encrypted_burst_outlasts_slow_and_silent_meters() {
    let latency = |meter| (meter % 20 != 0).then_some(secs(6));
    let (site, mut collector) = start(
        110,
        Habits {
            latency,
            ..ONE_SLOT
        },
    );
    let head_end = site.hub().connect();
    head_end.send(&burst(110, sealed));
    let answers = collector.collect(&head_end, 105);
    let mut awake = (10..120).filter(|meter| meter % 20 != 0);
    assert_eq!(
        awake.find(|it| !answers.contains(&answer_to(&sealed(*it, 1)))),
        None
    );
}

#[test]
fn two_bursts_supersede_nothing_when_a_third_flow_commands_meanwhile() {
    let (site, mut collector) = start(61, IN_TURN);
    let head_ends = [1, 2].map(|table| {
        let head_end = site.hub().connect();
        head_end.send(&Vec::from_iter(
            (10..70).flat_map(|meter| sealed(meter, table)),
        ));
        head_end
    });
    collector.run(secs(15));
    site.hub().connect().send(&write(70, 1));
    for head_end in &head_ends {
        collector.collect(head_end, 60);
    }
    assert_eq!(collector.served.len(), 121);
}

#[test]
fn reads_that_a_peer_drops_beyond_its_depth_are_repeated() {
    for overlap in [Overlap::Served, Overlap::Queued] {
        for depth in [2, 3, 8] {
            let (site, mut collector) = start(
                60,
                Habits {
                    overlap,
                    depth,
                    ..ONE_SLOT
                },
            );
            poll_twice(&site, &mut collector, 60, read);
        }
    }
}

#[test]
fn a_udp_client_with_a_window_and_retries_gets_5000_reads() {
    let latency = |_| Some(millis(10));
    let (site, mut collector) = start(100, Habits { latency, ..IN_TURN });
    let request = |id: u32| apdu::request(&[0x7b, 10 + (id % 100) as u8], id, apdu::READ);
    let (head_end, mut ids, mut open) = (site.hub().udp_client(), 0..5000, BTreeMap::new());
    while !(ids.is_empty() && open.is_empty()) {
        let now = site.sim.now();
        open.extend(ids.by_ref().take(128 - open.len()).map(|id| (id, now)));
        for (id, due) in open.iter_mut().filter(|(_, due)| **due <= now) {
            head_end.send(&request(*id));
            *due = now + secs(1);
        }
        collector.run(millis(50));
        while let Some(answer) = head_end.poll() {
            let id = id_of(&answer, 0xa4).unwrap();
            assert_eq!(answer, answer_to(&request(id)));
            open.remove(&id);
        }
        assert!(now < secs(300), "{} are unanswered", open.len() + ids.len());
    }
}

#[test]
fn a_meter_that_never_answers_fills_no_queue_without_bound() {
    let site = Site::pair();
    site.meter.stop_answering();
    let head_end = site.hub().connect();
    head_end.send(&Vec::from_iter((0..1030).flat_map(apdu::read)));
    for id in 1024..1030 {
        let busy = apdu::reply(&apdu::read(id), &[apdu::BSY]);
        assert_eq!(head_end.next(), Some(busy));
    }
}

#[test]
fn an_oversize_answer_fails_only_its_own_request() {
    let latency = |meter| (meter == 11).then_some(secs(2));
    let (site, mut collector) = start(
        2,
        Habits {
            latency,
            ..ONE_SLOT
        },
    );
    let head_end = site.hub().connect();
    head_end.send(&read(10, 1));
    collector.run(secs(4));
    head_end.send(&write(11, 1));
    collector.run(secs(1));
    let huge = apdu::reply(&read(10, 1), &vec![0; 2 << 20]);
    site.sim.world().network.send(collector.seen[0], huge);
    let answers = collector.collect(&head_end, 2);
    assert_eq!(apdu::service(&answers[0])[0], RSTL);
    assert_eq!(answers[1], answer_to(&write(11, 1)));
}

#[test]
fn the_status_counts_connections_and_names_what_cannot_be_reached() {
    let (site, mut collector) = start(2, ONE_SLOT);
    let (head_end, address) = (site.hub().connect(), collector.host.port(PORT));
    site.sim.world().network.listen(address, false);
    assert_eq!(head_end.code(&read(10, 1)), apdu::NETR);
    let outgoing = || site.field.call(|engine, now| engine.overview(now).outgoing);
    assert_eq!(
        outgoing().describe_unreachable(),
        format!("tcp://{address}")
    );

    collector.run(secs(1));
    head_end.send(&burst(2, read));
    collector.collect(&head_end, 2);
    let it = outgoing();
    assert_eq!([it.connections, it.addresses, it.unreachable], [1, 1, 0]);
}

#[test]
fn a_mesh_that_takes_up_to_a_minute_for_each_answer_gets_all_encrypted_reads() {
    let latencies: [fn(u8) -> _; 2] = [
        |meter| Some(secs(10 + u64::from(meter) * 37 % 50)),
        |meter| Some(millis(500 * u64::from(meter))),
    ];
    for (latency, flows) in latencies.into_iter().flat_map(|it| [(it, 1), (it, 20)]) {
        let (site, mut collector) = start(
            100,
            Habits {
                latency,
                ..ONE_SLOT
            },
        );
        let meters = Vec::from_iter(10..110);
        let polls = Vec::from_iter(meters.chunks(100 / flows).map(|meters| {
            let requests = Vec::from_iter(meters.iter().map(|meter| sealed(*meter, 1)));
            let head_end = site.hub().connect();
            head_end.send(&requests.concat());
            (head_end, requests)
        }));
        for (head_end, requests) in polls {
            let answers = collector.collect(&head_end, requests.len());
            let missed = requests
                .iter()
                .filter(|it| !answers.contains(&answer_to(it)));
            assert_eq!(missed.count(), 0, "on {flows} connections");
        }
    }
}
