//! No alarm is lost: not in a storm, and not in an outage.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;

use crate::support::apdu::{self, HEAD_END, OK};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Pair};
use crate::support::{contains, eventually, files_below};

/// Each is from a meter of its own, and every tenth wants an answer.
fn alarms(ids: Range<u32>) -> Vec<Vec<u8>> {
    let alarm = |id: u32| {
        let meter = [0x7b, 0x81, 0x80 | (id >> 7) as u8, id as u8 & 0x7f];
        let control = if id.is_multiple_of(10) { 0x80 } else { 0x82 };
        apdu::message(
            HEAD_END,
            &meter,
            id,
            &apdu::epsem(control, &[&apdu::write(b"outage")]),
        )
    };
    ids.map(alarm).collect()
}

fn start() -> (Pair, Peer) {
    let head_end = Peer::start(|alarm, connection| {
        if apdu::epsem_of(alarm)[0] == 0x80 {
            connection.send(&apdu::reply(alarm, OK));
        }
    });
    let pair = Pair::direct("tcp", &["--head-end", &head_end.url()]);
    let subtree = [
        "--subtree",
        "--device",
        DEVICE,
        "--address",
        "tcp://127.0.0.1:1",
    ];
    pair.hub
        .run(&[&["meter", "add", ".123"], &subtree[..]].concat())
        .success();
    (pair.start(), head_end)
}

#[track_caller]
fn assert_arrived(pair: &Pair, head_end: &Peer, expected: &[Vec<u8>]) {
    head_end.wait_for(expected.len());
    (pair.field).wait_until("an empty outbox", |it| it["outbox"]["messages"] == 0);
    let received = head_end.received();
    assert_eq!(received.len(), expected.len());
    assert!(received == expected, "they are out of order");
}

#[test]
fn a_storm_of_10_000_on_a_live_link_loses_none() {
    let ((pair, head_end), storm) = (start(), alarms(0..10_000));
    let mut collector = pair.field.connect();
    collector.send(&storm.concat());
    for alarm in storm.iter().step_by(10) {
        assert_eq!(collector.next(), Some(apdu::reply(alarm, OK)));
    }
    assert_arrived(&pair, &head_end, &storm);
}

#[test]
fn an_outage_with_a_kill_delays_10_000_alarms_and_loses_none() {
    let (mut pair, head_end) = start();
    pair.hub.kill();
    for (half, stored) in [(0..5000, 5000), (5000..10_000, 10_000)] {
        pair.field.connect().send(&alarms(half).concat());
        (pair.field).wait_until("the card", |it| it["outbox"]["stored"] == stored);
        pair.field.kill();
        pair.field.start();
    }
    let folder = pair.field.dir.join("outbox");
    for file in files_below(&folder) {
        assert_eq!(
            fs::metadata(file).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }

    // One file is no page at all, which the hub counts as one message.
    pair.field.kill();
    fs::write(folder.join("900"), b"damaged").unwrap();
    pair.hub.start();
    pair.field.start();
    assert_arrived(&pair, &head_end, &alarms(0..10_000));
    eventually("the erasure", || {
        let mut pages = files_below(&folder).into_iter().flat_map(fs::read);
        (!pages.any(|page| contains(&page, b"outage"))).then_some(())
    });
    pair.hub
        .wait_for_alarm("has lost messages from its meters: their file was damaged");
    let metrics = pair.hub.api("viewer").get("/metrics").text();
    assert!(metrics.contains("\namphikey_lost_messages_total 1\n"));
}
