//! Messages in segments: what hides inside them, and segments that repeat.

use amphikey::Mode;
use amphikey_c1222::Envelope;
use amphikey_model::status::Reason;
use amphikey_testkit::apdu::{self, HEAD_END, METER, OK, OTHER_METER, read};

use super::site::Site;
use super::site::rogue::Rogue;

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
    [0..30, 30..60, 60..whole.len()].map(|range| apdu::segment(0, whole, range))
}

#[test]
fn a_device_cannot_speak_for_anothers_meter_in_segments() {
    let (mut device, site) = Rogue::device("");
    let own = apdu::report(METER, 0);
    let deregistration = apdu::epsem(0x80, &[&[&[0x24, 0x80, 2], OTHER_METER].concat()]);
    let deregistration = apdu::message(HEAD_END, METER, 0, &deregistration);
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
            device.send(Mode::Deniable, &device.request((1, request), apdu));
        }
    }
    site.hub().assert_refusals(Reason::ForeignMeter, 4);
    assert_eq!(site.head_end.received(), honest);
}

#[test]
fn an_answer_in_segments_is_checked_as_a_whole() {
    let (mut device, site) = Rogue::device("");
    let head_end = site.hub().connect();
    head_end.send(&read(0));
    let (mode, ticket) = device.receive_request();

    let own = apdu::reply(&read(0), &apdu::read_result(b"1234"));
    let foreign = apdu::request(OTHER_METER, 0, apdu::READ);
    let foreign = apdu::reply(&foreign, &apdu::read_result(b"6666"));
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
    let site = Site::pair();
    let (head_end, outer) = (site.hub().connect(), apdu::command(0));
    let inner = apdu::request(OTHER_METER, 0, &apdu::write(&[0; 4]));
    for cut in [3, 20] {
        let segments = disguise(&outer, &inner, cut).concat();
        assert_eq!(head_end.code(&segments), apdu::ISC);
    }
    assert_eq!(head_end.code(&outer), 0);
    assert_eq!(site.meter.received(), [outer]);
}

#[test]
fn a_repeated_segment_does_not_cut_an_answer_short() {
    let site = Site::with_udp_meter();
    let head_end = site.hub().connect();
    // The second answer has the first's id and size, and must get nothing of its late copy.
    for index in 0..2 {
        head_end.send(&read(0));
        let (_, gateway) = site.meter.request(index);
        let reading = apdu::read_result(&[index as u8; 40]);
        let segments = thirds(&apdu::reply(&read(0), &reading));
        for at in [0, 1, 1, 2, 2] {
            gateway.send(&segments[at]);
        }
        assert_eq!([(); 3].map(|()| head_end.next().unwrap()), segments);
    }
    site.field.assert_refusals(Reason::Duplicate, 4);
    assert_eq!(site.head_end.received().len(), 0);
}

#[test]
fn a_meters_own_message_in_segments_is_not_taken_for_an_answer() {
    let site = Site::with_udp_meter();
    let (head_end, report) = (site.hub().connect(), apdu::report(METER, 0));
    head_end.send(&read(0));
    let (segments, (_, gateway)) = (disguise(&report, &report, 20), site.meter.request(0));
    segments.iter().for_each(|segment| gateway.send(segment));
    site.meter.answer(0, OK);
    assert_eq!(head_end.next(), Some(apdu::reply(&read(0), OK)));
    assert_eq!(site.head_end.wait_for(2), segments);
}

#[test]
fn a_retry_in_segments_is_known_by_the_whole() {
    let site = Site::pair();
    // They differ only in their last segment.
    let [open, close] = [1, 2].map(|last| {
        let data = [&[0; 40][..], &[last]].concat();
        thirds(&apdu::request(METER, 0, &apdu::write(&data)))
    });
    let head_end = site.hub().udp_client();
    for segment in [&open, &open, &close].into_iter().flatten() {
        head_end.send(segment);
    }
    site.hub().assert_refusals(Reason::Duplicate, 3);
    assert_eq!(site.meter.received(), [open, close].concat());
}
