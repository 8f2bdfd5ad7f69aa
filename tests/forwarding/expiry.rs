//! A command never runs late, twice, or after a newer one, and whatever ran can be proved.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{env, thread};

use amphikey::Mode;
use amphikey_c1222::{Envelope, Features, Profile, Secrets, Stamp, Ticket};
use rand::{RngExt, SeedableRng};

use crate::support::apdu::{self, HEAD_END, ISC, METER, NETR, NETT, encrypted};
use crate::support::auditor::{Auditor, export, records};
use crate::support::cluster::Cluster;
use crate::support::foreign::{Connection, Peer};
use crate::support::node::{DEVICE, Pair};
use crate::support::proxy::{Proxy, RECORD, Way, unwrap};
use crate::support::rogue::{DEFAULT_RULES, RogueHub};
use crate::support::{LOCALHOST, eventually, free_address};

fn errors_only(id: u32) -> Vec<u8> {
    apdu::message(
        METER,
        HEAD_END,
        id,
        &apdu::epsem(0x81, &[&apdu::write(b"open")]),
    )
}

fn code_of_next(head_end: &mut Connection) -> u8 {
    apdu::service(&head_end.next().unwrap())[0]
}

fn outcomes(pair: &Pair, count: usize) -> Vec<String> {
    eventually("the outcomes", || {
        let listed = pair.hub.json(&["evidence", "list"]);
        let requests = listed
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["kind"] == "request");
        let outcomes: Option<Vec<_>> = requests
            .map(|it| it["outcome"].as_str().map(String::from))
            .collect();
        outcomes.filter(|outcomes| outcomes.len() == count)
    })
}

#[test]
fn behind_a_link_that_stalls_for_25_s_every_kind_of_command_fails_and_none_runs() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    let pair = pair.start_with(&meter);
    let until = Instant::now() + Duration::from_secs(25);
    proxy.meddle(move |_, apdu| {
        thread::sleep(until.saturating_duration_since(Instant::now()));
        vec![apdu]
    });

    let commands = [
        apdu::command(1),
        encrypted(&apdu::command(2)),
        errors_only(3),
    ];
    let head_ends = commands.map(|command| {
        let mut head_end = pair.hub.connect();
        head_end.send(&command);
        head_end
    });
    assert_eq!(head_ends.map(|mut it| code_of_next(&mut it)), [NETT; 3]);
    assert_eq!(outcomes(&pair, 3), ["expired"; 3]);

    assert_eq!(pair.hub.connect().code(&apdu::command(4)), 0);
    assert_eq!(meter.received(), [apdu::command(4)]);
    let report = Auditor::of(&pair).verify(&export(&pair.hub, &[]));
    assert_eq!(
        report
            .success()
            .matches("expired, and NOT written to the meter")
            .count(),
        3
    );
}

#[test]
fn a_slow_link_works_within_the_hubs_setting() {
    let meter = Peer::start(|request, connection| {
        if request != errors_only(2) {
            connection.send(&apdu::reply(request, apdu::OK));
        }
    });
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &["--signature", "ml-dsa"]);
    pair.hub.set_limits("command_expiry_seconds = 30");
    pair.field.set_limits("command_expiry_seconds = 1");
    let pair = pair.start_with(&meter);
    // 9.6 kbit/s.
    proxy.meddle(|_, apdu| {
        thread::sleep(Duration::from_micros(833) * apdu.len() as u32);
        vec![apdu]
    });
    let mut head_end = pair.hub.connect();
    assert_eq!(head_end.code(&apdu::command(1)), 0);
    head_end.send(&errors_only(2));
    assert_eq!(outcomes(&pair, 2), ["delivered"; 2]);
    assert_eq!(
        head_end.ask(&apdu::read(3)),
        apdu::reply(&apdu::read(3), apdu::OK)
    );
}

#[test]
fn an_errors_only_command_fails_unless_its_gateway_confirms_it() {
    let meter = Peer::silent();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    pair.hub.set_limits("command_expiry_seconds = 3");
    let pair = pair.start_with(&meter);
    let mut head_end = pair.hub.connect();
    head_end.send(&errors_only(1));
    assert_eq!(outcomes(&pair, 1), ["delivered"]);

    proxy.black_hole();
    head_end.send(&errors_only(2));
    let error = head_end.next().unwrap();
    assert_eq!(apdu::service(&error), [NETT]);
    assert_eq!(
        apdu::content(apdu::element(&error, 0xa4).unwrap()).last(),
        Some(&2)
    );
}

#[test]
fn a_node_that_was_frozen_runs_no_command_that_waited_for_it_but_still_reads() {
    for is_hub in [true, false] {
        let meter = Peer::obliging();
        let pair = Pair::serving(&meter);
        let frozen = if is_hub { &pair.hub } else { &pair.field };
        let mut open = pair.hub.connect();
        assert_eq!(open.code(&apdu::command(1)), 0);

        frozen.freeze();
        let (mut new, mut reader) = (pair.hub.connect(), pair.hub.connect());
        open.send(&apdu::command(2));
        new.send(&encrypted(&apdu::command(3)));
        reader.send(&apdu::read(4));
        thread::sleep(Duration::from_secs(3));
        frozen.thaw();

        assert_eq!(
            [&mut open, &mut new, &mut reader].map(code_of_next),
            [NETT, NETT, 0]
        );
        eventually("a command", || {
            (open.code(&apdu::command(5)) == 0).then_some(())
        });
        assert_eq!(
            meter.received(),
            [apdu::command(1), apdu::read(4), apdu::command(5)]
        );
    }
}

#[test]
fn a_command_that_a_hub_held_up_does_not_follow_a_newer_one_through_another() {
    let Some(cluster) = Cluster::new(2, &[]).map(Cluster::start) else {
        return;
    };
    let meter = Peer::obliging();
    let mut field = cluster.gateway(DEVICE, "tcp", &[0, 1]);
    cluster.add_meter(".123.1", DEVICE, &meter.url());
    field.start();
    cluster.wait_for_holders(DEVICE, 2);
    let mut head_ends = [0, 1].map(|hub| cluster.hubs[hub].connect());
    // One after the other, commands are never taken for overtaken, whichever hubs they go through.
    for id in 0..20 {
        assert_eq!(head_ends[id as usize % 2].code(&apdu::command(id)), 0);
    }

    // Too short for a stall, and far shorter than the expiry.
    let (disconnect, reconnect) = (apdu::command(100), apdu::command(101));
    cluster.hubs[0].freeze();
    head_ends[0].send(&disconnect);
    thread::sleep(Duration::from_millis(800));
    head_ends[1].send(&reconnect);
    meter.wait_for(21);
    cluster.hubs[0].thaw();
    assert_eq!(head_ends.each_mut().map(code_of_next), [NETT, 0]);
    assert_eq!(meter.received()[20..], [reconnect]);
}

#[test]
fn a_command_for_a_meter_that_is_off_is_signed_as_unreachable() {
    let pair = Pair::direct("tcp", &[]);
    pair.hub.add_meter(
        ".123.1",
        DEVICE,
        &format!("tcp://{}", free_address(LOCALHOST)),
    );
    let pair = pair.start();
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), NETR);
    assert_eq!(outcomes(&pair, 1), ["unreachable"]);
    assert!(
        pair.hub
            .run(&["evidence", "list"])
            .success()
            .contains("unreachable")
    );
}

#[test]
fn a_gateway_goes_by_the_stamp_and_refuses_one_that_hides_the_command() {
    const HOUR: u64 = 3_600_000_000;
    let meter = Peer::obliging();
    let (mut hub, _field) = RogueHub::with_field("");
    let echo = hub.devices_uptime;
    let (features, uptime) = (Features::STAMPS, HOUR);
    let started = Instant::now();
    hub.send(
        Mode::Deniable,
        &Envelope::Profile(Profile {
            features,
            uptime,
            echo,
            release: "x",
        }),
    );
    let policy = hub.assign(Mode::Authenticated, &meter.url(), DEFAULT_RULES);

    let mut send = |id: u32, age_seconds: u64, hides_data: bool| {
        let apdu = &apdu::command(id);
        let ranges = [Secrets::encode_range(&(apdu.len() - 5..apdu.len()))];
        let stamp = Stamp {
            signs_answer: false,
            time: 0,
            uptime: HOUR + started.elapsed().as_micros() as u64 - age_seconds * 1_000_000,
            lifetime: 60_000,
            origin: "test",
            secrets: Secrets::new(&ranges, [1; 32]).filter(|_| hides_data),
        };
        let ticket = Ticket {
            flow: id.into(),
            request: 0,
        };
        hub.send(
            Mode::Authenticated,
            &Envelope::Stamped {
                ticket,
                policy,
                listener: "default",
                stamp,
                apdu,
            },
        );
        let receipt = hub.receipt();
        hub.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });
        match Envelope::parse(&hub.receive().1).unwrap() {
            Envelope::Failure { code, cause, .. } => {
                (code.value(), cause.split(':').next().unwrap().to_owned())
            }
            other => (0, format!("{other:?}")[..6].to_owned()),
        }
    };
    assert_eq!(send(1, 61, false), (NETT, "expired".into()));
    assert_eq!(send(2, 10, false), (0, "Answer".into()));
    assert_eq!(send(3, 20, false), (NETT, "superseded".into()));
    assert_eq!(send(4, 0, true).0, ISC);
    assert_eq!(meter.received(), [apdu::command(2)]);
}

#[test]
fn commands_that_waited_long_for_one_receipt_run_in_their_order() {
    let meter = Peer::obliging();
    let (mut hub, _field) = RogueHub::with_field("");
    let policy = hub.assign(Mode::Authenticated, &meter.url(), DEFAULT_RULES);
    // The newest goes on the lane that was opened first.
    for (batch, delay) in [(&[(1, 1)][..], 0), (&[(2, 2), (1, 3)], 2500)] {
        for &(flow, id) in batch {
            let request = Envelope::Request {
                ticket: Ticket { flow, request: id },
                policy,
                listener: "default",
                apdu: &apdu::command(id),
            };
            hub.send(Mode::Authenticated, &request);
            thread::sleep(Duration::from_millis(50));
        }
        thread::sleep(Duration::from_millis(delay));
        let receipt = hub.receipt();
        hub.send(Mode::Authenticated, &Envelope::Receipt { bytes: &receipt });
        for _ in batch {
            let reply = hub.receive().1;
            let reply = Envelope::parse(&reply).unwrap();
            assert!(matches!(reply, Envelope::Answer { .. }), "{reply:?}");
        }
    }
}

#[test]
fn a_gateway_whose_profile_was_removed_on_the_way_does_not_pass_for_an_old_one() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    let mut records = 0;
    // Its first record confirms the session.
    proxy.meddle(move |way, apdu| {
        records += usize::from(way == Way::ToHub && unwrap(&apdu).is_some_and(|it| it.0 == RECORD));
        if records == 2 && way == Way::ToHub {
            vec![]
        } else {
            vec![apdu]
        }
    });
    let pair = pair.start_with(&meter);
    pair.hub
        .wait_for_log("the first message of its link is missing");
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    assert_eq!(outcomes(&pair, 1), ["delivered"]);
}

/// `AMPHIKEY_KILLS` sets how many.
#[test]
fn through_random_kills_every_encrypted_command_that_ran_is_provable_and_ran_once() {
    let kills = env::var("AMPHIKEY_KILLS").map_or(12, |count| count.parse().unwrap());
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let (lan, is_over) = (pair.hub.lan, AtomicBool::new(false));
    thread::scope(|scope| {
        for flow in 0..3 {
            let is_over = &is_over;
            scope.spawn(move || {
                let mut ids = (flow << 24..).map(|id| encrypted(&apdu::command(id)));
                while !is_over.load(SeqCst) {
                    if let Ok(mut head_end) = std::net::TcpStream::connect(lan).map(Connection::new)
                    {
                        while !is_over.load(SeqCst) {
                            head_end.send(&ids.next().unwrap());
                            if head_end.next().is_none() {
                                break;
                            }
                        }
                    }
                    thread::sleep(Duration::from_millis(20));
                }
            });
        }
        let _stop = Stop(&is_over);
        let mut rng = rand::rngs::StdRng::seed_from_u64(16);
        for _ in 0..kills {
            meter.wait_for(meter.received().len() + 3);
            thread::sleep(Duration::from_micros(rng.random_range(0..200_000)));
            let victim = if rng.random() {
                &mut pair.hub
            } else {
                &mut pair.field
            };
            victim.kill();
            victim.start();
        }
    });
    pair.hub.kill();
    pair.field.kill();

    let (file, ran) = (export(&pair.hub, &[]), meter.received());
    let report = Auditor::of(&pair).verify(&file);
    assert!(
        !report
            .success()
            .contains("the hub has NOT signed that it sent")
    );
    // A message's record ends with its APDU, and then its check.
    let len = ran[0].len();
    let proved: HashSet<_> = (records(&file).iter().filter(|record| record[0] == 2))
        .map(|record| record[record.len() - 8 - len..][..len].to_vec())
        .collect();
    assert_eq!(
        ran.iter()
            .filter(|command| !proved.contains(*command))
            .count(),
        0
    );
    assert_eq!(HashSet::<_>::from_iter(&ran).len(), ran.len());
    println!(
        "{kills} kills: {} commands ran, each once and provable",
        ran.len()
    );
}

/// Ends the head-ends, also after a panic.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}
