//! Requests and answers pass through a pair byte for byte, and find their way back.

use amphikey_model::endpoint::Scheme;
use amphikey_testkit::apdu::{self, HEAD_END, METER, OK, OTHER_METER, READ, read};

use super::site::{Plan, Site, add_meter, millis, secs};
use crate::world::lan::encrypted;

#[test]
fn head_ends_with_the_same_title_and_ids_get_their_own_answers() {
    let site = Site::pair();
    site.meter.stop_answering();
    let flows = [1, 23].map(|table| (site.hub().connect(), [0x30, 0, table]));
    for round in 0..50 {
        for (head_end, service) in &flows {
            head_end.send(&apdu::request(METER, 7, service));
        }
        // The later is held back until the earlier is answered.
        for index in [2 * round, 2 * round + 1] {
            let (request, _) = site.meter.request(index);
            site.sim.sleep(millis(100));
            assert_eq!(site.meter.received().len(), index + 1);
            (site.meter).answer(index, &apdu::read_result(apdu::service(&request)));
        }
        for (head_end, service) in &flows {
            let answer = head_end.next().unwrap();
            assert_eq!(apdu::service(&answer), apdu::read_result(service));
        }
    }
    flows.iter().for_each(|(head_end, _)| head_end.close());
    site.sim.sleep(secs(1));
    assert_eq!(site.meter.open_connections(), 0);
}

#[test]
fn a_slow_meter_delays_no_other() {
    let site = Site::pair();
    site.meter.stop_answering();
    add_meter(&site.field, 2, Scheme::Tcp);

    let head_end = site.hub().connect();
    head_end.send(&read(1));
    for id in 2..20 {
        let request = apdu::request(OTHER_METER, id, READ);
        assert_eq!(head_end.ask(&request), apdu::reply(&request, OK));
    }
    site.meter.answer(0, OK);
    assert_eq!(head_end.next(), Some(apdu::reply(&read(1), OK)));
}

#[test]
fn a_half_closed_client_gets_an_answer_that_trickles_in() {
    let site = Site::pair();
    site.meter.stop_answering();
    let head_end = site.hub().connect();
    head_end.send(&read(1));
    head_end.close();

    let answer = apdu::reply(&read(1), &apdu::read_result(&[5; 30]));
    for piece in answer.chunks(5) {
        site.sim.sleep(millis(500));
        site.meter.request(0).1.send(piece);
    }
    assert_eq!([head_end.next(), head_end.next()], [Some(answer), None]);
}

#[test]
fn offset_zero_and_unusual_answers_pass_unchanged() {
    let site = Plan::PAIR.build();
    site.hub().set_limits("apdu_bytes = 70000");
    site.field.set_limits("apdu_bytes = 70000");
    let site = site.start();
    site.meter.stop_answering();

    let longest = [OK, &apdu::table_data(&[0; 0xffff]), &apdu::table_data(&[])].concat();
    let exchanges: [(&[u8], &[u8]); 4] = [
        (&[0x3f, 0, 23, 0, 0, 0, 0, 2], &apdu::read_result(&[1, 2])),
        (&[0x4f, 0, 7, 0, 0, 0, 0, 1, 9, 0xf7], OK),
        // Identify with no feature before the list's end, and a read whose count is FFFF.
        (&[0x20], &[0, 3, 1, 0, 0]),
        (READ, &longest),
    ];
    let head_end = site.hub().connect();
    for (index, (service, result)) in exchanges.into_iter().enumerate() {
        let request = apdu::request(METER, 1, service);
        head_end.send(&request);
        site.meter.answer(index, result);
        assert!(head_end.next() == Some(apdu::reply(&request, result)));
        assert_eq!(site.meter.received()[index..], [request]);
    }
}

#[test]
fn meters_register_and_report_to_the_head_end() {
    let register = [
        &[0x27, 0x20, 0xc0, 1, 2, 3, 4],
        &apdu::tlv(0x80, METER)[..],
        &apdu::tlv(0x80, &[9]),
        &[4, 127, 0, 0, 1, 0, 14, 16],
    ];
    let registration = apdu::epsem(0x80, &[&register.concat()]);
    let messages = [
        apdu::message(HEAD_END, METER, 1, &registration),
        apdu::report(METER, 2),
        encrypted(&apdu::report(METER, 3)),
    ];
    let mut answers = messages.each_ref().map(|message| apdu::reply(message, OK));
    answers[2] = encrypted(&answers[2]);

    let site = Site::pair();
    site.head_end.stop_answering();
    let meter = site.field.connect();
    for (index, answer) in answers.into_iter().enumerate() {
        meter.send(&messages[index]);
        site.head_end.request(index).1.send(&answer);
        assert_eq!(meter.next(), Some(answer));
    }
    assert_eq!(site.head_end.received(), messages);
    assert_eq!(site.hub().messages(), [6, 0]);
}

#[test]
fn either_side_may_speak_on_any_connection() {
    let site = Site::pair();
    site.meter.stop_answering();
    let (head_end, report) = (site.hub().connect(), apdu::report(METER, 50));
    head_end.send(&read(1));

    // The meter reports on the connection that it was polled on, and answers on a new one.
    let (_, polled) = site.meter.request(0);
    assert_eq!(polled.poll(), Some(read(1)));
    assert_eq!(polled.ask(&report), apdu::reply(&report, OK));
    site.field.connect().send(&apdu::reply(&read(1), OK));
    assert_eq!(head_end.next(), Some(apdu::reply(&read(1), OK)));
    assert_eq!(site.head_end.received(), [report]);
}
