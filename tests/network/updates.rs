//! One gateway with as many meters as it may have. With `--nocapture`, this prints the figures in
//! `docs/reference/performance.md`.

use amphikey_testkit::apdu;

use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};
use crate::support::proxy::Proxy;
use crate::support::{LOCALHOST, eventually};

const METERS: usize = 100_000;

fn serial_on(field: &Node, ap_title: &str) -> Option<String> {
    let shown = field.run(&["meter", "list", "--json", "--search", ap_title]);
    let listed: serde_json::Value = serde_json::from_str(shown.success()).unwrap();
    Some(listed[0]["serial"].as_str()?.into())
}

#[test]
fn an_edit_to_one_of_100_000_meters_costs_under_2_kb() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("udp", LOCALHOST, &[]);
    let pair = pair.start_with(&meter);
    let cost = |work: &mut dyn FnMut()| {
        let before = proxy.recording().len();
        work();
        let passed = proxy.recording().into_iter().skip(before);
        passed.map(|(_, apdu)| apdu.len()).sum::<usize>()
    };
    let wait_for_lists = |field: &Node, count: usize| {
        let line = format!("has sent {METERS} meter(s)");
        eventually(&line, || {
            (field.log().matches(&line).count() >= count).then_some(())
        });
    };

    let row = |n: usize| {
        let (address, serial) = (n.to_be_bytes(), n * 7919 % 10_000_019);
        let [.., a, b, c] = address;
        format!(".9.{n},{DEVICE},127.{a}.{b}.{c}:1153,SN{serial:08}\n")
    };
    let rows: String = (1..METERS).map(row).collect();
    let list = (pair.hub).file(
        "meters.csv",
        format!("ap_title,device,address,serial\n{rows}"),
    );
    let first = cost(&mut || {
        pair.hub.run(&["meter", "import", &list]).success();
        wait_for_lists(&pair.field, 1);
    });
    let edit = cost(&mut || {
        (pair
            .hub
            .run(&["meter", "update", ".9.1000", "--serial", "new"]))
        .success();
        wait_for_lists(&pair.field, 2);
        eventually("the edit to be stored", || {
            serial_on(&pair.field, ".9.1000").filter(|serial| serial == "new")
        });
    });
    println!("the first list costs {first}, and an edit {edit}");
    assert!(first < 2_000_000 && edit < 2_000);
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);
    let one_more = [
        "meter",
        "add",
        ".8.1",
        "--device",
        DEVICE,
        "--address",
        &meter.url(),
    ];
    pair.hub.run(&one_more).assert_fails(1, "has 100000 meters");
}
