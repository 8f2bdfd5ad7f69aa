//! A gateway is sent only what has changed in its assignment.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use amphikey::Mode;
use amphikey_c1222::Envelope;
use amphikey_model::assignment::{Comparison, Meter, Meters, Replica, Step, Update};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::endpoint::Scheme::{self, Tcp, Udp};
use amphikey_testkit::apdu::{ISC, METER, command, read, report};

use super::site::rogue::{DEFAULT_RULES, Rogue};
use super::site::{Node, Plan, Site, millis, secs};
use crate::world::disk::Registry;
use crate::world::setup::{Role, wan};

/// Meters that sort before `.123.1`, and that nobody reads.
fn meters(numbers: Range<u32>, serial: &str) -> Vec<Meter> {
    let meter = |number| Meter {
        ap_title: format!("2.16.124.113620.1.22.0.9.{number}")
            .parse()
            .unwrap(),
        ..Meter::parse(
            format!(
                r#"{{"ap_title":"2.9","address":"tcp://192.0.2.7:1","serial":"{serial}{number}"}}"#
            )
            .as_bytes(),
        )
        .unwrap()
    };
    numbers.map(meter).collect()
}

fn change(site: &Site, change: impl Fn(&mut Registry)) {
    let mut world = site.sim.world();
    let hubs = world.hubs();
    world.change_registries(&hubs, Duration::ZERO, change);
}

fn add(site: &Site, meters: &[Meter]) {
    change(site, |it| it.devices[0].meters.extend_from_slice(meters));
}

fn edit(site: &Site, index: usize, serial: &str) {
    change(site, |it| {
        it.devices[0].meters[index].serial = serial.parse().ok();
    });
}

fn stored(site: &Site) -> Option<Replica> {
    let mut world = site.sim.world();
    world.node(site.field.host).disk.assignment.clone()
}

#[track_caller]
fn wait_for_meters(site: &Site) {
    let hub = site.hub().host;
    let registered = site.sim.world().node(hub).disk.registry.devices[0]
        .meters
        .clone();
    let wanted = Meters::from(registered).hash();
    site.sim.wait_until("the meters to be stored", || {
        stored(site).is_some_and(|it| it.meters().hash() == wanted)
    });
}

/// The bytes to and from the gateway, from `work` until it has stored all.
fn cost(site: &Site, work: impl FnOnce()) -> usize {
    let bytes = Rc::new(Cell::new(0));
    let counted = Rc::clone(&bytes);
    site.sim.world().network.tap = Some(Box::new(move |_, apdu| {
        counted.set(counted.get() + apdu.len());
        true
    }));
    work();
    wait_for_meters(site);
    site.sim.sleep(secs(1));
    bytes.get()
}

fn large_site(plan: &Plan<'_>, count: u32) -> Site {
    let site = plan.build();
    add(&site, &meters(0..count, "S"));
    let site = site.start();
    wait_for_meters(&site);
    site
}

fn over(scheme: Scheme) -> [(Scheme, usize); 1] {
    [(scheme, 0)]
}

#[test]
fn each_kind_of_change_costs_little() {
    let dials = &over(Udp);
    let site = large_site(
        &Plan {
            dials,
            ..Plan::PAIR
        },
        3000,
    );
    let rule = |n| {
        format!(
            "meter = '.8.{n}'\naction = 'deny'\nreason = 'order {}'",
            n * 7919
        )
    };
    let rules = |count| Vec::from_iter((0..count).map(rule)).join("\n[[rule]]\n");
    site.hub().add_rule(&rules(200));
    let costs = [
        cost(&site, || edit(&site, 1500, "new")),
        cost(&site, || add(&site, &meters(7000..7001, "S"))),
        cost(&site, || {
            change(&site, |it| drop(it.devices[0].meters.remove(9)))
        }),
        cost(&site, || site.hub().add_rule(&rules(201))),
    ];
    assert!(costs.iter().all(|cost| *cost < 500), "{costs:?}");
    assert!(stored(&site).unwrap().head().contains(".8.200"));

    // More than one update holds, and scattered.
    let many = cost(&site, || {
        change(&site, |it| {
            for meter in it.devices[0].meters.iter_mut().step_by(4) {
                meter.serial = None;
            }
        });
    });
    assert!(many < 8000, "{many}");
}

#[test]
fn edits_during_an_absence_cost_little_even_at_a_hub_that_has_never_seen_the_gateway() {
    let plan = Plan {
        hubs: 2,
        is_cluster: true,
        ..Plan::PAIR
    };
    let site = large_site(&plan, 3000);
    site.hub().kill();
    let back_after = |edits: &dyn Fn()| {
        site.field.kill();
        site.hubs[1].kill();
        edits();
        site.field.configure(|settings| {
            if let Role::Field { hubs, .. } = &mut settings.role {
                *hubs = vec![wan(Tcp, site.hubs[1].host)];
            }
        });
        site.hubs[1].start();
        cost(&site, || {
            site.field.start();
            // A command needs the session that an update needs.
            let command = command(site.sim.now().as_secs() as u32);
            site.sim.sleep(secs(1));
            assert_eq!(site.hubs[1].connect().code(&command), 0);
        })
    };
    let idle = back_after(&|| ());
    let edited = back_after(&|| edit(&site, 1500, "new")) - idle;
    let ruled = back_after(&|| site.hub().add_rule("meter = '.8.1'\naction = 'deny'")) - idle;
    assert!(edited < 2000 && ruled < 1000, "{edited}, {ruled}");
    assert!(stored(&site).unwrap().head().contains(".8.1"));
}

#[test]
fn a_first_list_survives_a_slow_lossy_link_and_a_power_cut_and_holds_up_no_request() {
    for scheme in [Tcp, Udp] {
        let dials = &over(scheme);
        let site = Plan {
            dials,
            ..Plan::PAIR
        }
        .build();
        add(&site, &meters(0..8000, "S"));
        // 20 kbit/s.
        site.shape_link(|path| {
            (path.time_per_byte, path.delay) = (Duration::from_micros(400), millis(300));
            path.loss = 0.05;
        });
        site.hub().start();
        site.field.start();
        let count = || stored(&site).map_or(0, |it| it.meters().len());
        site.sim.wait_until("the first meters", || count() > 0);
        // Its entry is the last of the list.
        assert_eq!(site.hub().connect().code(&read(1)), 0);
        site.sim.wait_until("half of them", || count() > 4000);

        site.sim.world().kill(site.field.host, true);
        let kept = count();
        assert!(kept < 8000);
        site.field.start();
        site.sim.wait_until("more", || count() != kept);
        assert!(count() > kept);
        wait_for_meters(&site);
        assert_eq!(site.hub().status().refusals, 0);
    }
}

#[test]
fn a_meter_may_speak_before_its_entry_has_arrived() {
    let site = Plan::PAIR.build();
    add(&site, &meters(0..2000, "S"));
    site.shape_link(|path| path.delay = millis(300));
    site.hub().start();
    site.field.start();
    site.sim.wait_for("the rules", || stored(&site));
    let meter = site.field.connect();
    meter.send(&report(METER, 1));
    assert_eq!(site.head_end.wait_for(1), [report(METER, 1)]);
}

#[test]
fn a_meter_may_speak_after_a_restart_in_the_middle_of_the_first_list() {
    let site = Plan::PAIR.build();
    add(&site, &meters(0..8000, "S"));
    site.shape_link(|path| path.delay = millis(300));
    site.hub().start();
    site.field.start();
    site.sim.wait_for("the rules", || stored(&site));
    site.field.kill();
    assert!(stored(&site).unwrap().meters().len() < 8000);
    site.field.start();
    let meter = site.field.connect();
    meter.send(&report(METER, 1));
    assert_eq!(meter.next_code(), 0);
}

#[test]
fn a_meter_that_was_added_while_the_link_was_silent_is_heard_and_a_stranger_is_not() {
    let site = Site::pair();
    site.sim.sleep(secs(100));
    let until = site.sim.now() + secs(200);
    site.shape_link(|path| path.deaf_until = until);
    add(&site, &meters(1..2, "S"));
    let (new, stranger) = (site.field.connect(), site.field.connect());
    stranger.send(&report(&[9, 2], 1));
    new.send(&report(&[9, 1], 2));
    site.sim.sleep(secs(200));
    assert_eq!([stranger.next_code(), new.next_code()], [ISC, 0]);

    // On a healthy link, the hub's confirmation takes one round trip.
    site.sim.sleep(secs(100));
    let start = site.sim.now();
    assert_eq!(stranger.code(&report(&[9, 2], 3)), ISC);
    assert!(site.sim.now() - start < secs(1));
    assert_eq!(site.field.status().lost_messages, 0);
}

#[test]
fn two_hubs_send_one_list_once_even_while_it_changes() {
    let first_list = |hubs: usize| {
        let site = Site::cluster(2, &[0, 1][..hubs]);
        // This opens each link's Authenticated session.
        cost(&site, || edit(&site, 0, "first"));
        site.shape_link(|path| path.delay = millis(100));
        let all = meters(0..3000, "S");
        cost(&site, || {
            add(&site, &all);
            for index in 1..4 {
                site.sim.sleep(millis(150));
                edit(&site, index * 700, "new");
            }
        })
    };
    let [one, two] = [1, 2].map(first_list);
    assert!(two < one + one / 3, "{one}, {two}");
}

#[test]
fn a_gateway_fetches_a_list_that_cannot_be_verified_once_and_gives_up() {
    let (mut hub, site) = Rogue::hub("", DEFAULT_RULES);
    let own = site.sim.wait_for("its assignment", || stored(&site));
    let mut digest = Replica::from_parts(own.head().clone(), own.meters().clone(), None).digest();
    digest[0] ^= 1;
    let send = |hub: &mut Rogue, update: Update| {
        let bytes = &update.to_bytes();
        let (offset, total) = (0, bytes.len() as u32);
        hub.send(
            Mode::Authenticated,
            &Envelope::Update {
                offset,
                total,
                bytes,
            },
        );
    };
    send(&mut hub, Update::new(digest, Step::Partial));

    let mut lens = Vec::new();
    for _ in 0..3 {
        let (_, message) = hub.receive();
        let Ok(Envelope::Comparison { bytes }) = Envelope::parse(&message) else {
            panic!("no comparison");
        };
        let Ok(Comparison::Meters(number, splits)) = Comparison::parse(bytes) else {
            panic!("no meters are compared");
        };
        let answer = Update::answering(digest, (number, &splits), own.meters(), own.meters());
        lens.push(answer.apply_to(&Meters::default()).len());
        send(&mut hub, answer);
    }
    assert_eq!(lens, [0, 0, 1]);
    let has_given_up = |field: &Node| field.log().contains("do not match their digest");
    site.sim
        .wait_until("it to give up", || has_given_up(&site.field));
    assert_eq!(stored(&site).unwrap().meters().len(), 1);
}

#[test]
fn an_assignment_that_a_device_keeps_refusing_is_sent_ever_less_often() {
    let (mut device, site) = Rogue::device("dead_after_seconds = 3600");
    let mut times = Vec::new();
    for _ in 0..4 {
        device.send(Mode::Deniable, &Envelope::Holds { digest: [7; 32] });
        let (_, message) = device.receive();
        assert!(matches!(
            Envelope::parse(&message),
            Ok(Envelope::Assignment { .. })
        ));
        times.push(site.sim.now());
    }
    assert!(times[3] - times[2] >= secs(64), "{times:?}");
    site.hub()
        .wait_for_alarm("keeps refusing its meters and rules");
}

#[test]
fn a_device_of_the_first_release_is_not_sent_more_than_it_can_take() {
    let (mut device, site) = Rogue::device("");
    // Long entries, since 60,000 plain ones would take the test long.
    let mut long = meters(0..14_000, &"S".repeat(120));
    let address = format!("tcp://{}example:1", "collector.".repeat(24));
    let address: Endpoint = address.parse().unwrap();
    long.iter_mut().for_each(|it| it.address = address.clone());
    add(&site, &long);
    site.hub()
        .wait_for_alarm("has more meters than its release can take");

    // Its old meters are still read, and the request is the next thing that it gets.
    let head_end = site.hub().connect();
    head_end.send(&read(1));
    device.receive_request();

    change(&site, |it| it.devices[0].meters.truncate(2));
    let (_, message) = device.receive();
    assert!(matches!(
        Envelope::parse(&message),
        Ok(Envelope::Assignment { .. })
    ));
    site.sim
        .wait_until("the alarm to end", || !site.hub().has_alarm("more meters"));
}
