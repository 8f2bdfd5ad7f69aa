//! Messages in segments: what hides inside them, and segments that repeat.

use std::ops::Range;

use amphikey::Mode;
use amphikey_c1222::{Envelope, Ticket};

use super::retries::{wait_for_drops, with_udp_meter};
use crate::support::apdu::{self, HEAD_END, METER, OK, OTHER_METER};
use crate::support::foreign::{Peer, receive, udp_client};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::rogue::RogueDevice;
use crate::support::{LOCALHOST, free_address};

/// Segments of `inner` that have the titles of `outer`, which is as long.
fn disguise(outer: &[u8], inner: &[u8], cut: usize) -> [Vec<u8>; 2] {
    assert_eq!(outer.len(), inner.len());
    [0..cut, cut..inner.len()].map(|range| {
        let mut segment = apdu::segment(0, outer, range.clone());
        segment.truncate(segment.len() - range.len());
        [&segment, &inner[range]].concat()
    })
}

fn thirds(whole: &[u8]) -> [Vec<u8>; 3] {
    let ranges: [Range<usize>; 3] = [0..30, 30..60, 60..whole.len()];
    ranges.map(|range| apdu::segment(0, whole, range))
}

/// A hub, and a device that has `.123.1` but not `.123.2`.
fn hub_and_device(head_end: &Peer) -> (Node, RogueDevice) {
    let wan = free_address(LOCALHOST);
    let mut hub = Node::hub(wan, &["--head-end", &head_end.url()]);
    let config = RogueDevice::register(&hub, DEVICE);
    RogueDevice::register(&hub, "neighbour");
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:1");
    hub.add_meter(".123.2", "neighbour", "tcp://127.0.0.1:1");
    hub.start();
    (hub, RogueDevice::connect(config, wan))
}

#[test]
fn a_device_cannot_speak_for_anothers_meter_in_segments() {
    let head_end = Peer::silent();
    let (hub, mut device) = hub_and_device(&head_end);
    let own = apdu::report(METER, 0);
    let deregistration = [&[0x24, 0x80, 2], OTHER_METER].concat();
    let deregistration = apdu::message(HEAD_END, METER, 0, &apdu::epsem(0x80, &[&deregistration]));
    let [start, rest] = disguise(&own, &apdu::report(OTHER_METER, 0), 20);
    let honest = disguise(&own, &own, 20);
    let messages = [
        [start.clone(), rest.clone()],
        disguise(&own, &apdu::report(OTHER_METER, 0), 12),
        [rest, start],
        disguise(&deregistration, &deregistration, 20),
        honest.clone(),
    ];
    for (request, segments) in (1..).zip(&messages) {
        for apdu in segments {
            let request = Envelope::Request {
                ticket: Ticket { flow: 1, request },
                policy: device.policy,
                listener: "default",
                apdu,
            };
            device.send(Mode::Deniable, &request);
        }
    }
    assert_eq!(head_end.wait_for(2), honest);
    wait_for_drops(&hub, "foreign-meter", 4);
}

#[test]
fn an_answer_in_segments_is_checked_as_a_whole() {
    let (hub, mut device) = hub_and_device(&Peer::silent());
    let (mut head_end, read) = (hub.connect(), apdu::read(0));
    head_end.send(&read);
    let (mode, request) = device.receive();
    let Ok(Envelope::Request { ticket, .. }) = Envelope::parse(&request) else {
        panic!("the hub has sent no request");
    };

    let own = apdu::reply(&read, &apdu::read_result(b"1234"));
    let foreign = apdu::reply(
        &apdu::request(OTHER_METER, 0, apdu::READ),
        &apdu::read_result(b"6666"),
    );
    let hidden_request = apdu::report(METER, 0);
    let honest = disguise(&own, &own, 25);
    for segments in [
        disguise(&own, &foreign, 25),
        disguise(&hidden_request, &hidden_request, 25),
        honest.clone(),
    ] {
        for (apdu, last) in segments.iter().zip([false, true]) {
            device.send(mode, &Envelope::Answer { ticket, last, apdu });
        }
    }
    assert_eq!([(); 2].map(|()| head_end.next().unwrap()), honest);
}

#[test]
fn a_head_end_cannot_reach_another_meter_inside_segments() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let outer = apdu::command(0);
    let inner = apdu::request(OTHER_METER, 0, &apdu::write(&[0; 4]));
    let mut head_end = pair.hub.connect();
    for cut in [3, 20] {
        assert_eq!(
            head_end.code(&disguise(&outer, &inner, cut).concat()),
            apdu::ISC
        );
    }
    assert_eq!(head_end.code(&outer), 0);
    assert_eq!(meter.received(), [outer]);
}

#[test]
fn a_repeated_segment_does_not_cut_an_answer_short() {
    let unasked = Peer::silent();
    let (pair, meter) = with_udp_meter(Pair::direct("tcp", &["--head-end", &unasked.url()]));
    let (mut head_end, read) = (pair.hub.connect(), apdu::read(0));

    // The second answer has the first's id and size, and must get nothing of its late copy.
    for reading in [1, 2] {
        head_end.send(&read);
        let (_, gateway) = receive(&meter);
        let segments = thirds(&apdu::reply(&read, &apdu::read_result(&[reading; 40])));
        for at in [0, 1, 1, 2, 2] {
            meter.send_to(&segments[at], gateway).unwrap();
        }
        assert_eq!([(); 3].map(|()| head_end.next().unwrap()), segments);
    }
    wait_for_drops(&pair.field, "dropped a segment", 4);
    assert_eq!(unasked.received().len(), 0);
}

#[test]
fn a_meters_own_message_in_segments_is_not_taken_for_an_answer() {
    let unasked = Peer::silent();
    let (pair, meter) = with_udp_meter(Pair::direct("tcp", &["--head-end", &unasked.url()]));
    let (mut head_end, read) = (pair.hub.connect(), apdu::read(0));
    head_end.send(&read);
    let (_, gateway) = receive(&meter);
    let report = apdu::report(METER, 0);
    let segments = disguise(&report, &report, 20);
    for apdu in segments.iter().chain([&apdu::reply(&read, OK)]) {
        meter.send_to(apdu, gateway).unwrap();
    }
    assert_eq!(head_end.next().unwrap(), apdu::reply(&read, OK));
    assert_eq!(unasked.wait_for(2), segments);
}

#[test]
fn a_retry_in_segments_is_known_by_the_whole() {
    let meter = Peer::silent();
    let pair = Pair::serving(&meter);
    let head_end = udp_client(pair.hub.lan);
    // They differ only in their last segment.
    let [open, close] = [1, 2].map(|last| {
        let data = [&[0; 40][..], &[last]].concat();
        thirds(&apdu::request(METER, 0, &apdu::write(&data)))
    });
    for segment in [&open, &open, &close].into_iter().flatten() {
        head_end.send(segment).unwrap();
    }
    assert_eq!(meter.wait_for(6), [open, close].concat());
    wait_for_drops(&pair.hub, "dropped a retry", 3);
}
