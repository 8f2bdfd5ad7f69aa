//! A UDP head-end's retries, and requests that only look like them.

use crate::support::apdu::{self, HEAD_END, METER};
use crate::support::eventually;
use crate::support::foreign::{Peer, udp_client};
use crate::support::node::Pair;

fn switch(position: &[u8]) -> Vec<u8> {
    apdu::request(METER, 0, &apdu::write(position))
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
    pair.hub
        .wait_until("the drops to be counted", |it| it["refusals"] == 2);
    eventually("the drops to be logged", || {
        (pair.hub.log().matches("dropped a retry").count() == 2).then_some(())
    });
}
