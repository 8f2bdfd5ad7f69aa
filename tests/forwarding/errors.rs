//! What cannot be carried gets a C12.22 error, and a line in the log with its cause.

use std::io::Write;
use std::net::Shutdown;

use crate::support::apdu::{
    self, ERR, HEAD_END, ISC, METER, NETR, NETT, OTHER_METER, READ, RQTL, RSTL, UAT,
};
use crate::support::foreign::{Connection, Peer, udp_client};
use crate::support::node::{DEVICE, Pair};
use crate::support::{LOCALHOST, free_address};

#[test]
fn each_failure_has_its_code_and_its_cause() {
    let silent = Peer::silent();
    let mut pair = Pair::direct("tcp", &[]);
    pair.hub
        .set_limits("answer_timeout_seconds = 2\nsession_wait_seconds = 1");
    pair.hub.add_meter(
        ".123.2",
        DEVICE,
        &format!("tcp://{}", free_address(LOCALHOST)),
    );
    pair.hub.add_meter(
        ".123.3",
        DEVICE,
        &format!("udp://{}", free_address(LOCALHOST)),
    );
    pair.hub
        .add_rule("class = \"control\"\naction = \"deny\"\nreason = \"no commands today\"");
    pair = pair.start_with(&silent);

    let mut head_end = pair.hub.connect();
    for (request, code, cause) in [
        (
            apdu::request(&[9], 1, READ),
            UAT,
            "uat: meter 2.16.124.113620.1.22.0.9 is not registered",
        ),
        (
            apdu::request(OTHER_METER, 2, READ),
            NETR,
            "cannot connect: Connection refused",
        ),
        (
            apdu::request(&[0x7b, 3], 3, READ),
            NETR,
            "unreachable: Connection refused",
        ),
        (apdu::read(4), NETT, "nett: no answer came within 2 s"),
        (
            apdu::command(5),
            ISC,
            "isc: the policy denies this control message (\"no commands today\")",
        ),
    ] {
        assert_eq!(head_end.ask(&request), apdu::reply(&request, &[code]));
        pair.hub.wait_for_log(cause);
    }

    // With no `head_end`, a meter reaches only a head-end that has connected by itself.
    let to_stranger = apdu::message(&[3], METER, 60, &apdu::epsem(0x82, &[READ]));
    (pair.field.connect()).send(&[apdu::report(METER, 6), to_stranger].concat());
    assert_eq!(head_end.next(), Some(apdu::report(METER, 6)));
    pair.hub.wait_for_alarm("the hub has no head_end");
    assert_eq!(pair.field.connect().code(&apdu::report(&[9], 7)), ISC);

    pair.field.kill();
    pair.hub.wait_for_sessions(0);
    assert_eq!(head_end.code(&apdu::read(8)), NETR);
    pair.hub
        .wait_for_log("netr: device \"pole-7\" is not connected");
}

#[test]
fn a_request_that_wants_no_answer_or_only_errors_gets_no_time_out() {
    let silent = Peer::silent();
    let pair = Pair::direct("tcp", &[]);
    pair.hub.set_limits("answer_timeout_seconds = 1");
    let pair = pair.start_with(&silent);
    let with_control =
        |control, meter, id| apdu::message(meter, HEAD_END, id, &apdu::epsem(control, &[READ]));

    let mut head_end = pair.hub.connect();
    let unknown = with_control(0x81, OTHER_METER, 4);
    head_end.send(
        &[
            with_control(0x82, METER, 1),
            with_control(0x81, METER, 2),
            with_control(0x82, OTHER_METER, 3),
            unknown.clone(),
        ]
        .concat(),
    );
    // An error is never answered either.
    head_end.send(&apdu::reply(&apdu::report(METER, 5), &[NETR]));
    head_end.0.shutdown(Shutdown::Write).unwrap();
    assert_eq!(
        Vec::from_iter(std::iter::from_fn(|| head_end.next())),
        [apdu::reply(&unknown, &[UAT])]
    );
    assert_eq!(silent.wait_for(2).len(), 2);
}

#[test]
fn a_command_is_not_repeated_when_its_meter_hangs_up() {
    let meter = Peer::start(|request, connection| match request == apdu::read(1) {
        true => connection.send(&apdu::reply(request, apdu::OK)),
        false => connection.0.shutdown(Shutdown::Both).unwrap(),
    });
    let pair = Pair::serving(&meter);
    let mut head_end = pair.hub.connect();
    assert_eq!(
        [
            head_end.code(&apdu::read(1)),
            head_end.code(&apdu::command(2))
        ],
        [0, NETR]
    );
    pair.hub.wait_for_log("delivery is unknown");
    assert_eq!(meter.received(), [apdu::read(1), apdu::command(2)]);
}

#[test]
fn garbage_truncation_and_oversize_get_a_clear_error() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let too_large = apdu::request(METER, 1, &apdu::write(&[0; 65_520]));
    for (input, answer, cause) in [
        (
            &b"GET / HTTP/1.1\r\n\r\n"[..],
            &[ERR][..],
            "tag 47 does not belong here",
        ),
        (&apdu::read(1)[..20], &[ERR], "at byte"),
        (&too_large, &[RQTL, 0, 1, 0, 0], "exceed the limit of 65536"),
        (
            &[0x60, 0x83, 0xff, 0xff, 0xff],
            &[RQTL, 0, 1, 0, 0],
            "16777220 bytes exceed",
        ),
    ] {
        let mut client = pair.hub.connect();
        client.send(input);
        client.0.shutdown(Shutdown::Write).unwrap();
        assert_eq!(apdu::service(&client.next().unwrap()), answer);
        assert_eq!(client.next(), None);
        pair.hub.wait_for_log(cause);
    }

    for input in [&b"GET /"[..], &too_large] {
        let mut stranger = Connection::to(pair.wan);
        stranger.send(input);
        assert_eq!(stranger.next(), None);
    }
    Connection::to(pair.wan).send(&apdu::read(1));
    pair.hub.wait_for_log("plain C12.22 is not accepted here");
    assert_eq!(meter.received().len(), 0);
    assert_eq!(pair.hub.connect().code(&apdu::read(2)), 0);
}

#[test]
fn a_wrong_length_anywhere_harms_no_node() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let good = apdu::command(1);
    let sockets = [pair.hub.lan, pair.field.lan, pair.wan].map(udp_client);

    // Every byte in turn, and so every length field: too long, too short, and cut off there.
    for at in 0..good.len() {
        let changed = |value: u8| [&good[..at], &[value], &good[at + 1..]].concat();
        for bad in [
            changed(good[at].wrapping_add(1)),
            changed(good[at].wrapping_sub(1)),
            changed(0x83),
            good[..at].to_vec(),
        ] {
            sockets
                .iter()
                .for_each(|socket| assert_eq!(socket.send(&bad).unwrap(), bad.len()));
            let mut client = pair.field.connect();
            client.send(&bad);
            client.0.shutdown(Shutdown::Write).unwrap();
            while let Some(answer) = client.next() {
                assert_ne!(apdu::service(&answer)[0], 0, "{bad:02x?}");
            }
        }
    }
    assert_eq!(pair.hub.connect().code(&apdu::read(2)), 0);
}

#[test]
fn a_meter_that_talks_nonsense_fails_only_its_own_request() {
    let meter = Peer::start(|request, connection| match apdu::service(request) {
        [0x30, _, 1] => connection.send(b"220 ready\r\n"),
        [0x30, _, 2] => connection.send(&[0x60, 0x83, 0x10, 0, 0]),
        [0x30, _, 3] => {
            connection.send(&apdu::reply(request, apdu::OK)[..10]);
            connection.0.shutdown(Shutdown::Both).unwrap();
        }
        _ => connection.send(&apdu::reply(request, apdu::OK)),
    });
    let pair = Pair::serving(&meter);
    let mut head_end = pair.hub.connect();
    let codes =
        [1, 2, 3, 4].map(|table| head_end.code(&apdu::request(METER, 1, &[0x30, 0, table])));
    assert_eq!(codes, [NETR, RSTL, NETR, 0]);
}

#[test]
fn a_client_that_never_reads_is_cut_off() {
    let meter = Peer::start(|request, connection| {
        connection.send(&apdu::reply(request, &apdu::read_result(&[0; 60_000])))
    });
    let pair = Pair::serving(&meter);
    let mut deaf = pair.hub.connect();
    let is_cut_off = (0..5000).any(|id| {
        // Another client keeps the pace, and is served throughout.
        assert_eq!(pair.hub.connect().code(&apdu::read(id)), 0);
        deaf.0.write_all(&apdu::read(id)).is_err()
    });
    assert!(is_cut_off);
    pair.hub.wait_for_log("the peer has stopped reading");
}

#[test]
fn only_allowed_networks_reach_a_listener() {
    let meter = Peer::obliging();
    let pair = Pair::direct("tcp", &["--allow", "192.0.2.0/24"]).start_with(&meter);
    let mut client = pair.hub.connect();
    client.send(&apdu::read(1));
    assert_eq!(client.next(), None);
    udp_client(pair.hub.lan).send(&apdu::read(2)).unwrap();
    pair.hub
        .wait_until("both refusals", |status| status["refusals"] == 2);
    pair.hub.wait_for_log("not in the allow list");
    assert_eq!(meter.received().len(), 0);
}
