//! Many meters behind one address.

use std::thread;

use crate::support::apdu::{self, encrypted};
use crate::support::collector::Collector;
use crate::support::node::{DEVICE, Pair};

const METERS: u16 = 5000;

#[test]
fn two_head_ends_read_5000_meters_behind_one_slot() {
    let collector = Collector::start(1, b"\r\nCONNECT 115200\r\n");
    let pair = Pair::direct("tcp", &[]);
    let add = [
        "meter",
        "add",
        ".124",
        "--subtree",
        "--device",
        DEVICE,
        "--address",
    ];
    pair.hub
        .run(&[&add[..], &[&collector.url()]].concat())
        .success();
    let pair = pair.start();

    // Both use one ApTitle and one invocation id. A quarter of the meters take encrypted requests.
    let poll = |table: u8| {
        let requests = Vec::from_iter((1..=METERS).map(|meter| {
            let request = apdu::request(&Collector::meter(meter), 7, &[0x30, 0, table]);
            match meter % 4 == 0 {
                true => encrypted(&request),
                false => request,
            }
        }));
        let mut head_end = pair.hub.connect();
        head_end.send(&requests.concat());
        let mut answers = Vec::from_iter(requests.iter().map(|_| head_end.next().unwrap()));
        let mut expected = Vec::from_iter(requests.iter().map(|it| Collector::answer_to(it)));
        answers.sort();
        expected.sort();
        assert!(answers == expected, "{}", pair.hub.log());
        head_end
    };
    let _head_ends = thread::scope(|scope| {
        let polls = [1, 2].map(|table| scope.spawn(move || poll(table)));
        polls.map(|poll| poll.join().unwrap())
    });
    assert_eq!(collector.requests(), 2 * usize::from(METERS));

    // The gateway's own check needs no second slot.
    pair.field.run(&["doctor", ".124.1"]).success();
    assert_eq!(collector.requests(), 2 * usize::from(METERS) + 1);
    assert_eq!(collector.connections(), 1);
}
