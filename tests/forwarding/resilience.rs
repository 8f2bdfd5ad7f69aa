//! Loss, black holes, floods, clones and crashes.

use std::collections::BTreeSet;
use std::net::UdpSocket;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::apdu::{self, METER, NETR, OK};
use crate::support::foreign::{Peer, udp_client};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::proxy::{HELLO, OPEN, Proxy, Way, rewrap, unwrap};
use crate::support::tools::{Finished, amphikey};
use crate::support::{LOCALHOST, eventually};

const IMPATIENT: &str = "keep_alive_seconds = 1\ndead_after_seconds = 4";

#[test]
fn both_modes_work_with_a_fifth_of_all_datagrams_lost() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("udp", LOCALHOST, &[]);
    let mut rng = StdRng::seed_from_u64(20);
    proxy.meddle(move |_, apdu| match rng.random_range(0..20) {
        0..4 => vec![],
        4 => vec![apdu.clone(), apdu],
        _ => vec![apdu],
    });
    let pair = pair.start_with(&meter);

    let long = |id| apdu::request(METER, id, &apdu::write(&apdu::random_bytes(5000)));
    let requests: Vec<_> = (0..30)
        .map(|id| {
            if id % 3 == 0 {
                long(id)
            } else {
                apdu::read(id)
            }
        })
        .collect();
    let mut head_end = pair.hub.connect();
    head_end.send(&requests.concat());
    for request in &requests {
        assert_eq!(head_end.next().unwrap(), apdu::reply(request, OK));
    }
    assert_eq!(meter.received(), requests);
    assert!(
        proxy
            .recording()
            .iter()
            .all(|(_, datagram)| datagram.len() <= 548)
    );
}

#[test]
fn sessions_survive_a_change_of_address() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("udp", LOCALHOST, &[]);
    pair.field.set_limits("keep_alive_seconds = 1");
    let pair = pair.start_with(&meter);
    let address = || pair.hub.status().unwrap()["sessions"][0]["address"].clone();
    let (before, mut head_end) = (address(), pair.hub.connect());

    assert_eq!(head_end.code(&apdu::command(1)), 0);
    proxy.change_address();
    assert_eq!(head_end.code(&apdu::command(2)), 0);
    eventually("the new address", || (address() != before).then_some(()));
    assert_eq!(pair.hub.messages(), [0, 4], "the link has stayed up");
}

#[test]
fn rekeying_by_age_and_count_leaves_no_gap() {
    for (scheme, limit) in [
        ("tcp", "rekey_after_records = 100"),
        ("udp", "rekey_after_seconds = 2"),
    ] {
        let meter = Peer::obliging();
        let (proxy, pair) = Proxy::with_pair(scheme, LOCALHOST, &[]);
        pair.field.set_limits(limit);
        let pair = pair.start_with(&meter);
        let opens = || {
            proxy
                .recording()
                .iter()
                .filter(|(_, apdu)| unwrap(apdu).is_some_and(|(kind, _)| kind == OPEN))
                .count()
        };

        let (mut head_end, mut sent) = (pair.hub.connect(), 0);
        eventually("six more handshakes", || {
            for _ in 0..10 {
                assert_eq!(
                    [
                        head_end.code(&apdu::read(sent)),
                        head_end.code(&apdu::command(sent))
                    ],
                    [0, 0]
                );
                sent += 1;
            }
            (opens() >= 8).then_some(())
        });
        assert_eq!(
            pair.hub.messages(),
            [2 * u64::from(sent); 2],
            "the link has stayed up"
        );
    }
}

#[test]
fn a_gateway_returns_after_either_end_restarts() {
    for scheme in ["tcp", "udp"] {
        let meter = Peer::obliging();
        let pair = Pair::direct(scheme, &[]);
        pair.field.set_limits(IMPATIENT);
        let mut pair = pair.start_with(&meter);

        pair.hub.kill();
        pair.field.wait_until("red health", |status| {
            status["healthy"] == false && status["hub"]["problem"].is_string()
        });
        pair.hub.start();
        pair.hub.wait_for_a_read();

        pair.field.kill();
        pair.field.start();
        pair.field
            .wait_until("green health", |status| status["healthy"] == true);
        pair.hub.wait_for_a_read();
    }
}

#[test]
fn a_command_caught_in_a_black_hole_fails_and_is_never_delivered_late() {
    for scheme in ["tcp", "udp"] {
        let meter = Peer::obliging();
        let (proxy, pair) = Proxy::with_pair(scheme, LOCALHOST, &[]);
        pair.set_limits(IMPATIENT);
        let pair = pair.start_with(&meter);

        proxy.black_hole();
        let before = proxy.recording().len();
        assert_eq!(pair.hub.connect().code(&apdu::command(1)), NETR);
        pair.hub.wait_for_log("so delivery is unknown");
        pair.field
            .wait_until("red health", |status| status["healthy"] == false);

        // The network comes back, and lets out all that it swallowed.
        let swallowed = proxy
            .recording()
            .split_off(before)
            .into_iter()
            .filter(|(way, _)| *way == Way::ToField);
        let mut swallowed: Vec<_> = swallowed.map(|(_, apdu)| apdu).collect();
        proxy.behave();
        pair.hub.wait_for_a_read();
        proxy.meddle(move |way, apdu| match way {
            Way::ToField => swallowed.drain(..).chain([apdu]).collect(),
            Way::ToHub => vec![apdu],
        });
        assert_eq!(pair.hub.connect().code(&apdu::command(2)), 0);
        assert!(!meter.received().contains(&apdu::command(1)));
    }
}

#[test]
fn two_nodes_with_one_key_raise_an_alarm_and_do_not_flap() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let mut clone = Node::field(
        LOCALHOST,
        &format!("tcp://{}", pair.wan),
        &pair.hub.key_file(),
        &[],
    );
    fs::copy(
        pair.field.dir.join("identity.pem"),
        clone.dir.join("identity.pem"),
    )
    .unwrap();

    let mut head_end = pair.hub.connect();
    for id in 0..3 {
        clone.start();
        clone.wait_until("the clone's alarm", |status| {
            status["alarms"][0].is_string() && status["healthy"] == false
        });
        assert_eq!(head_end.code(&apdu::read(id)), 0);
        clone.kill();
    }
    let status = pair.hub.status().unwrap();
    assert!(
        status["alarms"][0]
            .as_str()
            .unwrap()
            .contains("two nodes hold the key of \"pole-7\"")
    );
    assert_eq!(pair.hub.messages(), [6, 0], "the first has kept its link");
}

#[test]
fn a_flood_gets_no_hello_and_little_back_and_a_real_device_still_gets_in() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("udp", LOCALHOST, &[]);
    let mut pair = pair.start_with(&meter);
    pair.field.signal(Signal::TERM);
    pair.field.wait_for_exit();
    let memory_before = pair.hub.memory("VmRSS");

    // Replayed probes, Opens, fragments and records, and Opens with a new nonce.
    let recording = proxy
        .recording()
        .into_iter()
        .filter(|(way, _)| *way == Way::ToHub);
    let mut ammunition: Vec<_> = recording.map(|(_, apdu)| apdu).collect();
    for carrier in ammunition.clone() {
        if let Some((OPEN, open)) = unwrap(&carrier) {
            let forge = |_| {
                rewrap(
                    &carrier,
                    &[&open[..82], &apdu::random_bytes(16), &open[98..]].concat(),
                )
            };
            ammunition.extend((0..30).map(forge));
        }
    }

    let sockets: Vec<UdpSocket> = (0..20).map(|_| udp_client(pair.wan)).collect();
    sockets
        .iter()
        .for_each(|socket| socket.set_nonblocking(true).unwrap());
    let (mut sent, mut returned, mut buffer) = (0, 0, [0; 2000]);
    for round in 0..1000 {
        if round == 100 {
            pair.field.spawn(pair.field.command(&["serve"]));
        }
        let socket = &sockets[round % sockets.len()];
        sent += ammunition
            .iter()
            .filter_map(|apdu| socket.send(apdu).ok())
            .sum::<usize>();
        thread::sleep(Duration::from_millis(4));
        while let Ok(len) = socket.recv(&mut buffer) {
            returned += len;
            let service = apdu::service(&buffer[..len]);
            assert!(
                service[0] != 0x4f && unwrap(&buffer[..len]).is_none_or(|(kind, _)| kind != HELLO)
            );
        }
    }
    assert!(
        returned > 0 && returned <= 3 * sent,
        "{returned} for {sent}"
    );
    pair.hub.wait_for_a_read();

    if let (Some(before), Some(peak)) = (memory_before, pair.hub.memory("VmHWM")) {
        assert!(peak < before + 16 * 1024, "{before} KiB grew to {peak}");
    }
    assert!(
        pair.hub.log().lines().count() < 5000,
        "the log is limited too"
    );
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_change() {
    let mut pair = Pair::direct("tcp", &[]).start();
    let (mut rng, mut acknowledged) = (StdRng::seed_from_u64(9), BTreeSet::new());
    let titles = |node: &Node| -> BTreeSet<String> {
        let meters = node.json(&["meter", "list"]);
        meters
            .as_array()
            .unwrap()
            .iter()
            .map(|meter| meter["ap_title"].as_str().unwrap().into())
            .collect()
    };

    for round in 0..200 {
        let title = format!("2.16.124.113620.1.22.0.123.{round}");
        let mut add = pair.hub.command(&[
            "meter",
            "add",
            &title,
            "--device",
            DEVICE,
            "--address",
            "tcp://127.0.0.1:1",
        ]);
        let mut add = add.stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_micros(rng.random_range(0..40_000)));

        // Nodes restart unawaited, so some kills fall in the midst of a start.
        let victim = if rng.random_bool(0.3) {
            &mut pair.hub
        } else {
            &mut pair.field
        };
        assert_eq!(
            victim.process.as_mut().unwrap().try_wait().unwrap(),
            None,
            "round {round}"
        );
        victim.kill();
        if rng.random_bool(0.3) {
            let _ = add.kill();
        }
        if add.wait().unwrap().success() {
            acknowledged.insert(title);
        }
        titles(victim);
        victim.spawn(victim.command(&["serve"]));
    }

    assert!(acknowledged.len() > 100 && titles(&pair.hub).is_superset(&acknowledged));
    eventually("the field gateway to catch up", || {
        (titles(&pair.field) == titles(&pair.hub)).then_some(())
    });
    assert!(
        !pair.field.log().contains("will be asked again"),
        "a file was torn"
    );
}

#[test]
fn a_fleet_comes_back_after_a_hub_restart() {
    for (mode, transport, sessions) in [("authenticated", "tcp", 200), ("deniable", "udp", 100)] {
        let options = [
            "load",
            "--devices",
            "100",
            "--json",
            "--mode",
            mode,
            "--transport",
            transport,
        ];
        let report: Value =
            serde_json::from_str(Finished::run(amphikey().args(options), b"").success()).unwrap();
        assert_eq!(
            [&report["sessions"], &report["latency_failures"]],
            [sessions, 0],
            "{report}"
        );
    }
}
