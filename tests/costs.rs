//! What reads and commands cost on the link and on the hub's disk, under the default policy. Run with
//! `--nocapture`, these print the figures in `docs/reference/performance.md`.

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::apdu::{self, HEAD_END, METER, OK, READ, encrypted};
use crate::support::auditor::{Auditor, export, settled};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::Pair;
use crate::support::proxy::Proxy;
use crate::support::{LOCALHOST, eventually, files_below};

const SCHEMES: [&str; 2] = ["raccoon", "ml-dsa"];

/// With its answer it has 155 bytes.
fn read(id: u32) -> Vec<u8> {
    encrypted(&apdu::request(METER, id, READ))
}

/// Answers a read with a reading, after `delay` for its invocation id, and anything else with `ok`.
fn meter(delay: fn(u32) -> Duration) -> Peer {
    Peer::start(move |request, connection| {
        if apdu::element(request, 0xac).is_none() {
            return connection.send(&apdu::reply(request, OK));
        }
        let id = apdu::content(apdu::element(request, 0xa8).unwrap());
        let wait = delay(u32::from_be_bytes(id.try_into().unwrap()));
        let answer = encrypted(&apdu::reply(request, &apdu::read_result(&[7; 40])));
        let mut connection = Connection::new(connection.0.try_clone().unwrap());
        connection.0.set_read_timeout(None).unwrap();
        thread::spawn(move || {
            thread::sleep(wait);
            connection.send(&answer);
        });
    })
}

/// A pair whose session has had its first receipts, which take the long-term keys.
fn warm_pair(transport: &str, scheme: &str, meter: &Peer) -> (Proxy, Pair) {
    let (proxy, pair) = Proxy::with_pair(transport, LOCALHOST, &["--signature", scheme]);
    let pair = pair.start_with(meter);
    pair.hub.connect().ask(&read(0));
    settled(&pair.hub, 1);
    (proxy, pair)
}

/// The bytes that pass the proxy, both ways, until the hub has that many messages with both receipts.
fn cost(proxy: &Proxy, pair: &Pair, stored: usize, traffic: impl FnOnce(SocketAddr)) -> usize {
    let before = proxy.recording().len();
    traffic(pair.hub.lan);
    settled(&pair.hub, stored);
    settled(&pair.field, stored);
    proxy.recording()[before..]
        .iter()
        .map(|(_, apdu)| apdu.len())
        .sum()
}

#[test]
fn a_lone_read_and_a_lone_command_cost_little() {
    // On UDP, each of a read's six fragments has a header and an acknowledgement of its own.
    for (transport, scheme, read_limit) in [
        ("tcp", SCHEMES[0], 2_500),
        ("tcp", SCHEMES[1], 2_500),
        ("udp", SCHEMES[0], 2_600),
    ] {
        let meter = meter(|id| Duration::from_secs(if id == 2 { 2 } else { 0 }));
        let (proxy, pair) = warm_pair(transport, scheme, &meter);
        let mut head_end = pair.hub.connect();
        let mut plain = 0;
        let quick = cost(&proxy, &pair, 2, |_| {
            plain = read(1).len() + head_end.ask(&read(1)).len()
        });
        let slow = cost(&proxy, &pair, 3, |_| drop(head_end.ask(&read(2))));
        let command = cost(&proxy, &pair, 5, |_| {
            assert_eq!(head_end.code(&apdu::command(3)), 0)
        });
        println!(
            "{transport}, {scheme}: an encrypted read of {plain} bytes costs {quick}, or {slow} if the meter takes 2 s; a cleartext command costs {command}"
        );
        assert!(plain == 155 && quick.max(slow) <= read_limit && command <= 4_000);
    }
}

#[test]
fn five_hundred_reads_that_are_answered_over_a_minute_share_their_receipts() {
    let measure = |scheme, connections: u32| {
        let meter = meter(|id| Duration::from_millis(120 * u64::from(id)));
        let (proxy, pair) = warm_pair("tcp", scheme, &meter);
        let bytes = cost(&proxy, &pair, 501, |lan| {
            let mut head_ends = Vec::from_iter((0..connections).map(|_| Connection::to(lan)));
            let reads = Vec::from_iter((1..=500).map(read));
            for (index, read) in reads.iter().enumerate() {
                head_ends[index % connections as usize].send(read);
            }
            for index in 0..500 {
                let answer = head_ends[index % connections as usize].next().unwrap();
                assert!(apdu::element(&answer, 0xac).is_some());
            }
        });
        println!("{scheme}: 500 encrypted reads on {connections} connection(s) cost {bytes}");
        assert!(bytes <= 300_000);
    };
    thread::scope(|scope| {
        for (scheme, connections) in SCHEMES.into_iter().zip([1, 50]) {
            scope.spawn(move || measure(scheme, connections));
        }
    });
}

#[test]
fn a_closed_session_keeps_little_more_than_its_requests() {
    const READS: u64 = 300;
    for scheme in SCHEMES {
        let meter = meter(|_| Duration::ZERO);
        let (_proxy, mut pair) = warm_pair("tcp", scheme, &meter);
        let mut head_end = pair.hub.connect();
        (1..READS).for_each(|id| drop(head_end.ask(&read(id as u32))));
        let stored = |pair: &Pair| {
            let files = files_below(&pair.hub.dir.join("evidence")).into_iter();
            files
                .filter_map(|path| Some(path.metadata().ok()?.len()))
                .sum::<u64>()
        };
        let open = stored(&pair);
        pair.field.signal(Signal::TERM);
        pair.field.wait_for_exit();
        let closed = eventually("the session to close", || {
            Some(stored(&pair)).filter(|now| *now < open)
        });

        println!(
            "{scheme}: {READS} encrypted reads take {open} while open, and {closed} once closed"
        );
        assert!(closed <= 80_000 + 300 * READS);
        let report = Auditor::of(&pair).verify(&export(&pair.hub, &[]));
        assert!(report.success().contains("Both ends closed"));
        assert_eq!(
            report.stdout.matches(": written to the meter").count() as u64,
            READS
        );
    }
}

#[test]
fn a_rule_can_spread_the_receipts_over_a_minute() {
    let meter = meter(|_| Duration::ZERO);
    let (proxy, pair) = warm_pair("tcp", SCHEMES[0], &meter);
    pair.hub.add_rule(
        "key_id = 2\nclass = 'opaque'\naction = 'authenticated'\nsign = 'within-a-minute'",
    );
    let mut head_end = pair.hub.connect();
    head_end.ask(&read(1));
    let before = proxy.recording().len();
    for id in 2..=21 {
        let request = apdu::message(METER, HEAD_END, id, &apdu::epsem(0x80, &[READ]));
        assert!(apdu::element(&head_end.ask(&encrypted(&request)), 0xac).is_some());
    }
    let bytes: usize = proxy.recording()[before..]
        .iter()
        .map(|(_, apdu)| apdu.len())
        .sum();
    println!(
        "within a minute: a read costs {} before its share of two receipts",
        bytes / 20
    );
    assert!(bytes < 20 * 600);

    drop(pair.field);
    eventually("the receipt", || {
        let listed = pair.hub.json(&["evidence", "list"]);
        (listed
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["signed"] == true)
            .count()
            == 22)
            .then_some(())
    });
}
