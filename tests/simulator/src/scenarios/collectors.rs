//! Many meters and flows share one connection, whatever the habits of its far end.

use amphikey_model::endpoint::Scheme;
use amphikey_testkit::apdu::{self, HEAD_END, METER, NETR, NETT, OK};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::site::collector::{Collector, Habits, Overlap, Surplus, answer_to, without};
use super::site::{Connection, Plan, Site, millis, secs};
use crate::world::Rng;
use crate::world::connections::LAN_PORT;
use crate::world::lan::{PORT, encrypted};

const ONE_SLOT: Habits = Habits::ONE_SLOT;
const SURPLUS: [Surplus; 4] = [
    Surplus::Refused,
    Surplus::Closed,
    Surplus::Ignored,
    Surplus::PushesOut,
];
const LOGON: &[u8] = b"\x50\x00\x02operator  \x00\x3c";

pub fn start(meters: u8, habits: Habits) -> (Site, Collector) {
    Collector::start(Plan::PAIR.build(), meters, habits)
}

/// All have the same invocation id and calling ApTitle.
pub fn read(meter: u8, table: u8) -> Vec<u8> {
    apdu::request(&[0x7b, meter], 7, &[0x30, 0, table])
}

pub fn sealed(meter: u8, table: u8) -> Vec<u8> {
    encrypted(&read(meter, table))
}

#[track_caller]
fn ask(collector: &mut Collector, head_end: &Connection, request: &[u8]) {
    head_end.send(request);
    assert_eq!(collector.collect(head_end, 1), [answer_to(request)]);
}

/// Two head-ends send a request for each meter at once, and each must get just its own answers.
#[track_caller]
pub fn poll_twice(
    site: &Site,
    collector: &mut Collector,
    meters: u8,
    request: fn(u8, u8) -> Vec<u8>,
) {
    let polls = [1, 2].map(|table| {
        let requests = Vec::from_iter((10..10 + meters).map(|meter| request(meter, table)));
        let head_end = site.hub().connect();
        head_end.send(&requests.concat());
        (head_end, requests)
    });
    for (head_end, requests) in polls {
        let omits = collector.habits.omits;
        let expected = requests.iter().map(|it| without(&answer_to(it), omits));
        let mut expected = Vec::from_iter(expected);
        let mut answers = collector.collect(&head_end, requests.len());
        expected.sort();
        answers.sort();
        assert_eq!(answers, expected, "{:?}", collector.habits);
    }
}

#[test]
fn two_head_ends_with_clashing_ids_share_one_slot() {
    for scheme in [Scheme::Tcp, Scheme::Udp] {
        for request in [read, sealed] {
            let (site, mut collector) = start(60, Habits { scheme, ..ONE_SLOT });
            let started = site.sim.now();
            poll_twice(&site, &mut collector, 60, request);
            assert_eq!(collector.seen.len(), 1);
            assert_eq!(collector.served.len(), 120, "only what they have sent");
            assert!(
                site.sim.now() - started < secs(2),
                "one at a time takes 3.6 s"
            );
        }
    }
}

#[test]
fn every_mix_of_habits_gives_each_head_end_its_own_answers() {
    for seed in 0..60 {
        let rng = &mut Rng::seed_from_u64(seed);
        let overlaps = [
            Overlap::Served,
            Overlap::Queued,
            Overlap::Dropped,
            Overlap::Busy,
        ];
        let omissions: [&[u8]; 5] = [&[], &[], &[0xa4], &[0xa6], &[0xa2, 0xa4, 0xa6]];
        let surplus = *SURPLUS.choose(rng).unwrap();
        let habits = Habits {
            surplus,
            overlap: *overlaps.choose(rng).unwrap(),
            slot_lag: millis(if surplus == Surplus::Ignored {
                0
            } else {
                rng.random_range(0..2) * 150
            }),
            closes_after_answer: rng.random_ratio(1, 4),
            omits: omissions.choose(rng).unwrap(),
            answers_twice: rng.random_ratio(1, 8),
            noise: if rng.random() {
                b"\r\nRING `2`\r\n"
            } else {
                b""
            },
            ..ONE_SLOT
        };
        println!("{seed}: {habits:?}");
        let (site, mut collector) = start(4, habits);
        // It would take an answer without an id for a request.
        site.head_end.stop_answering();
        poll_twice(
            &site,
            &mut collector,
            4,
            if rng.random() { read } else { sealed },
        );
    }
}

#[test]
fn a_silent_and_a_slow_meter_hold_up_no_others() {
    let latency = |meter| match meter {
        10 | 20 => None,
        30 => Some(secs(40)),
        _ => Some(millis(50)),
    };
    for request in [read, sealed] {
        let (site, mut collector) = start(
            60,
            Habits {
                latency,
                ..ONE_SLOT
            },
        );
        let (head_end, started) = (site.hub().connect(), site.sim.now());
        head_end.send(&Vec::from_iter(
            (10..70).flat_map(|meter| request(meter, 1)),
        ));
        let answers = collector.collect(&head_end, 57);
        assert!(site.sim.now() - started < secs(3));
        assert!((31..70).all(|meter| answers.contains(&answer_to(&request(meter, 1)))));
        assert_eq!(
            collector.collect(&head_end, 1),
            [answer_to(&request(30, 1))]
        );
    }
}

#[test]
fn a_late_answer_reaches_no_other_flow() {
    for (is_serial_server, request) in
        [(false, read as fn(_, _) -> _), (true, read), (true, sealed)]
    {
        let site = Plan::PAIR.build();
        site.field.set_limits("answer_timeout_seconds = 2");
        let latency = |_| Some(secs(4));
        let habits = Habits {
            latency,
            is_serial_server,
            ..ONE_SLOT
        };
        let (site, mut collector) = Collector::start(site, 1, habits);
        let first = site.hub().connect();
        first.send(&request(10, 1));
        assert_eq!(apdu::service(&collector.collect(&first, 1)[0]), [NETT]);
        first.close();

        site.field.set_limits("");
        collector.run(secs(1));
        ask(&mut collector, &site.hub().connect(), &request(10, 2));
    }
}

#[test]
fn an_answer_that_never_comes_bars_its_id_only_briefly() {
    let site = Plan::PAIR.build();
    site.field.set_limits("answer_timeout_seconds = 1");
    let habits = Habits {
        latency: |_| None,
        ..ONE_SLOT
    };
    let (site, mut collector) = Collector::start(site, 1, habits);
    let first = site.hub().connect();
    first.send(&sealed(10, 1));
    assert_eq!(apdu::service(&collector.collect(&first, 1)[0]), [NETT]);

    collector.habits = ONE_SLOT;
    ask(&mut collector, &site.hub().connect(), &sealed(10, 2));
    assert_eq!(collector.seen.len(), 2);
}

#[test]
fn an_error_goes_to_the_flow_that_asked_only_for_errors() {
    let site = Site::pair();
    site.meter.stop_answering();
    let [quiet, other] = [(); 2].map(|()| site.hub().connect());
    let command = apdu::message(
        METER,
        HEAD_END,
        7,
        &apdu::epsem(0x81, &[&apdu::write(b"x")]),
    );
    quiet.send(&command);
    site.meter.wait_for(1);
    other.send(&apdu::read(7));
    site.sim.sleep(secs(2));
    site.meter.answer(0, &[apdu::ERR]);
    site.meter.answer(1, OK);
    assert_eq!([quiet.next_code(), other.next_code()], [apdu::ERR, 0]);
}

#[test]
fn answers_come_from_branches_in_either_form_and_in_segments_that_interleave() {
    let (site, mut collector) = start(
        2,
        Habits {
            latency: |_| None,
            ..ONE_SLOT
        },
    );
    let head_ends = [10, 11].map(|meter| {
        let head_end = site.hub().connect();
        head_end.send(&read(meter, 1));
        head_end
    });
    collector.run(secs(2));
    let base = [0x60, 0x7c, 0x86, 0xf7, 0x54, 0x01, 0x16, 0x00];
    let titles = [
        apdu::tlv(0x06, &[&base[..], &[0x7b, 10]].concat()),
        apdu::tlv(0x80, &[0x7b, 11, 1]),
    ];
    let segments = titles.map(|title| {
        let plain = answer_to(&read(10, 1));
        let elements = [0xa2, 0xa4, 0xa6, 0xa8, 0xbe].map(|tag| match tag {
            0xa6 => apdu::tlv(tag, &title),
            _ => apdu::tlv(tag, apdu::element(&plain, tag).unwrap()),
        });
        let whole = apdu::tlv(0x60, &elements.concat());
        [0..20, 20..whole.len()].map(|range| apdu::segment(7, &whole, range))
    });
    for (meter, half) in [(1, 0), (0, 0), (1, 1), (0, 1)] {
        (site.sim.world()).send(collector.seen[0], &segments[meter][half], false);
    }
    for (head_end, segments) in head_ends.iter().zip(segments) {
        assert_eq!(collector.collect(head_end, 2), segments);
    }
}

#[test]
fn no_flow_gets_into_anothers_session() {
    for slots in [1, 2] {
        let (site, mut collector) = start(1, Habits { slots, ..ONE_SLOT });
        let [control, billing] = [(); 2].map(|()| site.hub().connect());
        ask(
            &mut collector,
            &control,
            &apdu::request(&[0x7b, 10], 1, LOGON),
        );
        ask(&mut collector, &billing, &read(10, 1));
        assert_ne!(collector.served[0].0, collector.served[1].0);
    }

    let (site, mut collector) = start(1, ONE_SLOT);
    let [control, billing] = [(); 2].map(|()| site.hub().connect());
    let session = [LOGON, apdu::READ, &[0x52]].map(|it| apdu::request(&[0x7b, 10], 1, it));
    for (index, request) in session.iter().enumerate() {
        ask(&mut collector, &control, request);
        if index == 0 {
            billing.send(&read(10, 1));
        }
        collector.run(secs(2));
    }
    assert_eq!(collector.collect(&billing, 1), [answer_to(&read(10, 1))]);
    assert_eq!(collector.served[3], (collector.served[0].0, read(10, 1)));
}

#[test]
fn a_slow_peer_gets_more_connections_only_if_it_takes_them() {
    let one_slot = SURPLUS.map(|surplus| (1, surplus, secs(20)));
    for (slots, surplus, limit) in [(32, Surplus::Refused, secs(4))]
        .into_iter()
        .chain(one_slot)
    {
        let latency = |_| Some(millis(400));
        let (site, mut collector) = start(
            1,
            Habits {
                slots,
                surplus,
                latency,
                ..ONE_SLOT
            },
        );
        let started = site.sim.now();
        let head_ends =
            Vec::from_iter((0..12).map(|table| (site.hub().connect(), read(10, table))));
        for (head_end, request) in &head_ends {
            head_end.send(request);
        }
        for (head_end, request) in &head_ends {
            assert_eq!(
                collector.collect(head_end, 1),
                [answer_to(request)],
                "{surplus:?}"
            );
        }
        let took = site.sim.now() - started;
        assert!(took < limit, "{slots} {surplus:?} {took:?}");
        assert!(slots > 1 || collector.seen.len() <= 2);
    }
}

#[test]
fn a_half_open_connection_is_found_while_requests_keep_it_busy() {
    for request in [read, sealed] {
        let (site, mut collector) = start(30, ONE_SLOT);
        let head_end = site.hub().connect();
        ask(&mut collector, &head_end, &request(10, 0));
        collector.lose_connections();
        for meter in 10..25 {
            head_end.send(&request(meter, 1));
            collector.run(secs(1));
        }
        let answers = collector.collect(&head_end, 15);
        for meter in 10..25 {
            let request = request(meter, 1);
            let is_lost = request == sealed(meter, 1)
                && answers.contains(&apdu::reply(&read(meter, 1), &[NETR]));
            assert!(
                answers.contains(&answer_to(&request)) || (is_lost && meter < 21),
                "{meter}"
            );
        }
    }
}

#[test]
fn an_idle_slot_is_freed_and_an_idle_timeout_fails_nothing() {
    let (site, mut collector) = start(1, ONE_SLOT);
    let head_end = site.hub().udp_client();
    ask(&mut collector, &head_end, &read(10, 1));
    collector.run(secs(11));
    assert_eq!(collector.used_slots(), 0);

    collector.habits.idle_timeout = secs(1);
    for table in 0..3 {
        ask(&mut collector, &head_end, &sealed(10, table));
        collector.run(millis(1500));
    }
}

#[test]
fn a_collector_that_has_dialled_is_read_on_its_own_connection() {
    for surplus in SURPLUS {
        let (site, mut collector) = start(
            3,
            Habits {
                surplus,
                ..ONE_SLOT
            },
        );
        collector.call(site.field.host, &apdu::report(&[0x7b, 10], 1));
        collector.run(secs(1));
        let head_end = site.hub().connect();
        for request in [read(11, 1), sealed(12, 1)] {
            ask(&mut collector, &head_end, &request);
        }
    }
}

#[test]
fn another_host_draws_no_requests_by_claiming_a_meters_title() {
    let (site, collector) = start(1, ONE_SLOT);
    (site.sim.world().network).listen(collector.host.port(PORT), false);
    let gateway = site.field.host.port(LAN_PORT);
    let stranger = Connection::dial(&site.sim, site.meter.host, gateway, false);
    assert_eq!(stranger.code(&apdu::report(&[0x7b, 10], 1)), 0);
    assert_eq!(site.hub().connect().code(&read(10, 1)), NETR);
    assert_eq!(stranger.poll(), None);
}

#[test]
fn an_encrypted_alarm_is_not_taken_for_the_answer_to_an_open_request() {
    let (site, mut collector) = start(
        1,
        Habits {
            latency: |_| Some(secs(1)),
            ..ONE_SLOT
        },
    );
    let (head_end, alarm) = (
        site.hub().connect(),
        encrypted(&apdu::report(&[0x7b, 10], 1)),
    );
    ask(&mut collector, &head_end, &sealed(10, 1));
    head_end.send(&sealed(10, 2));
    collector.run(millis(600));
    site.sim.world().send(collector.seen[0], &alarm, false);
    assert_eq!(collector.collect(&head_end, 1), [answer_to(&sealed(10, 2))]);
    assert_eq!(site.head_end.received(), [alarm]);
}

#[test]
fn five_hundred_alarms_make_one_connection_and_keep_their_order() {
    let (site, _) = start(100, ONE_SLOT);
    // Each meter uses an id twice.
    let alarms = Vec::from_iter((0..500u32).map(|at| {
        let epsem = apdu::epsem(0x80, &[&apdu::write(&at.to_be_bytes())]);
        apdu::message(HEAD_END, &[0x7b, 10 + (at % 100) as u8], at / 200, &epsem)
    }));
    let meters = Vec::from_iter(alarms.iter().map(|alarm| {
        let meter = site.field.connect();
        meter.send(alarm);
        meter
    }));
    assert!(meters.iter().all(|meter| meter.next_code() == 0));
    assert!(site.head_end.received() == alarms);
    assert_eq!(site.head_end.open_connections(), 1);
}

#[test]
fn a_burst_that_takes_longer_than_a_command_lives_is_paced() {
    let habits = Habits {
        overlap: Overlap::Queued,
        latency: |_| Some(millis(300)),
        ..ONE_SLOT
    };
    let (site, mut collector) = start(50, habits);
    poll_twice(&site, &mut collector, 50, sealed);

    // Another flow's command waits for no burst, and overtakes none of it.
    let (burst, command) = (
        site.hub().connect(),
        apdu::request(&[0x7b, 59], 8, &apdu::write(b"x")),
    );
    burst.send(&Vec::from_iter((10..60).flat_map(|meter| sealed(meter, 3))));
    collector.run(millis(100));
    let started = site.sim.now();
    ask(&mut collector, &site.hub().connect(), &command);
    assert!(site.sim.now() - started < secs(7));
    assert!(
        collector
            .collect(&burst, 50)
            .contains(&answer_to(&sealed(59, 3)))
    );
}

#[test]
fn a_collector_that_stops_reading_delays_no_other_address() {
    let (site, mut collector) = start(50, ONE_SLOT);
    let head_end = site.hub().connect();
    ask(&mut collector, &head_end, &read(10, 0));
    let (path, until) = ([site.field.host, collector.host], site.sim.now() + secs(5));
    (site.sim.world().network).shape(path, |path| path.stalled_until = until);
    head_end.send(&Vec::from_iter((10..60).flat_map(|meter| read(meter, 1))));
    assert_eq!(
        head_end.ask(&apdu::read(1)),
        apdu::reply(&apdu::read(1), OK)
    );
    assert!(site.sim.now() < until);
    let answers = collector.collect(&head_end, 50);
    assert!((10..60).all(|meter| answers.contains(&answer_to(&read(meter, 1)))));
}
