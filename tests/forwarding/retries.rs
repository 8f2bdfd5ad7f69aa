//! A UDP head-end's retries, and requests that only look like them.

use std::net::UdpSocket;

use crate::support::apdu::{self, HEAD_END, METER, OK};
use crate::support::foreign::{Peer, receive, udp_client};
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{LOCALHOST, eventually};

/// Running, with a socket as the meter `.123.1`.
pub fn with_udp_meter(pair: Pair) -> (Pair, UdpSocket) {
    let meter = UdpSocket::bind((LOCALHOST, 0)).unwrap();
    meter
        .set_read_timeout(Some(crate::support::PATIENCE))
        .unwrap();
    let url = format!("udp://{}", meter.local_addr().unwrap());
    pair.hub.add_meter(".123.1", DEVICE, &url);
    (pair.start(), meter)
}

#[track_caller]
pub fn wait_for_drops(node: &Node, reason: &str, count: usize) {
    node.wait_until("the drops to be counted", |it| it["refusals"] == count);
    eventually("the drops to be logged", || {
        (node.log().matches(reason).count() == count).then_some(())
    });
}

fn switch(position: &[u8]) -> Vec<u8> {
    apdu::request(METER, 0, &apdu::write(position))
}

#[test]
fn another_command_with_the_same_id_reaches_a_slow_udp_meter() {
    let (pair, meter) = with_udp_meter(Pair::direct("tcp", &[]));
    let head_end = udp_client(pair.hub.lan);
    let commands = [switch(b"open"), switch(b"close")];
    let gateways = commands.each_ref().map(|command| {
        head_end.send(command).unwrap();
        let (received, gateway) = receive(&meter);
        assert_eq!(received, *command);
        gateway
    });
    for (gateway, code) in gateways.into_iter().zip([0, apdu::ERR]) {
        let answer = apdu::reply(&commands[0], &[code]);
        meter.send_to(&answer, gateway).unwrap();
        assert_eq!(receive(&head_end).0, answer);
    }
}

#[test]
fn a_retry_makes_up_for_a_copy_that_was_lost_on_the_way_to_a_udp_meter() {
    let (pair, meter) = with_udp_meter(Pair::direct("tcp", &[]));
    let head_end = udp_client(pair.hub.lan);
    let encrypted = apdu::message(METER, HEAD_END, 0, b"\x88ciphertext and MAC");
    let gateways = [(); 3].map(|()| {
        head_end.send(&encrypted).unwrap();
        let (received, gateway) = receive(&meter);
        assert_eq!(received, encrypted);
        gateway
    });
    let answer = apdu::reply_with(&encrypted, b"\x88a reading and MAC");
    meter.send_to(&answer, gateways[2]).unwrap();
    assert_eq!(receive(&head_end).0, answer);

    // The copies have left nothing open that would take the next answer with this id.
    head_end.send(&switch(b"open")).unwrap();
    let (command, gateway) = receive(&meter);
    meter.send_to(&apdu::reply(&command, OK), gateway).unwrap();
    assert_eq!(receive(&head_end).0, apdu::reply(&command, OK));
}

#[test]
fn a_tcp_meter_gets_each_command_once_and_dropped_retries_are_counted() {
    let meter = Peer::silent();
    let pair = Pair::serving(&meter);
    let head_end = udp_client(pair.hub.lan);
    let (open, close) = (switch(b"open"), switch(b"close"));
    let quiet = apdu::message(
        METER,
        HEAD_END,
        1,
        &apdu::epsem(0x81, &[&apdu::write(b"x")]),
    );
    for command in [&open, &open, &close, &close, &open, &quiet, &quiet] {
        head_end.send(command).unwrap();
    }
    let expected = [open.clone(), close, open, quiet.clone(), quiet];
    assert_eq!(meter.wait_for(5), expected);
    wait_for_drops(&pair.hub, "dropped a retry", 2);
}

#[test]
fn a_refused_retry_does_not_deny_that_the_first_copy_was_delivered() {
    let (pair, meter) = with_udp_meter(Pair::direct("tcp", &[]));
    let (head_end, open) = (udp_client(pair.hub.lan), switch(b"open"));
    head_end.send(&open).unwrap();
    let (_, gateway) = receive(&meter);

    pair.hub.add_rule("class = \"control\"\naction = \"deny\"");
    head_end.send(&open).unwrap();
    wait_for_drops(&pair.hub, "dropped a retry", 1);
    meter.send_to(&apdu::reply(&open, OK), gateway).unwrap();
    assert_eq!(receive(&head_end).0, apdu::reply(&open, OK));
}
