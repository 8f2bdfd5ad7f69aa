use std::{fs, thread};

use rustix::process::Signal;
use serde_json::Value;

use super::{HEADER, add_device, import, titles};
use crate::support::apdu::{self, ISC, OTHER_METER, READ, UAT};
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Pair};

#[test]
fn no_read_fails_during_a_large_import() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let devices = ["pole-8", "pole-9", DEVICE];
    add_device(&pair.hub, devices[0]);
    add_device(&pair.hub, devices[1]);
    let row = |n: usize| format!(".123.{n},{},{},S{n}\n", devices[n % 3], meter.url());
    let file = HEADER.to_owned() + &(2..24_000).map(row).collect::<String>();

    let mut head_end = pair.hub.connect();
    let mut reads = 0;
    thread::scope(|scope| {
        let importing = scope.spawn(|| import(&pair.hub, &file, &[]));
        while !importing.is_finished() {
            reads += 1;
            assert_eq!(head_end.code(&apdu::read(reads)), 0);
        }
        importing.join().unwrap().assert_fails(0, "23998 added");
    });
    assert!(reads > 1);

    eventually("a new meter to answer", || {
        (head_end.code(&apdu::request(OTHER_METER, 0, READ)) == 0).then_some(())
    });
    eventually("the field gateway's list", || {
        let found = pair.field.json(&["meter", "list", "--search", "s2399"]);
        (titles(&found)
            == [
                ".123.2399",
                ".123.23990",
                ".123.23993",
                ".123.23996",
                ".123.23999",
            ])
        .then_some(())
    });
}

#[test]
fn last_heard_costs_no_write_for_each_message_and_survives_a_restart() {
    let meter = Peer::obliging();
    let mut pair = Pair::on_sqlite().start_with(&meter);
    pair.hub.wait_for_first_sessions();
    pair.hub.add_meter(".123.2", DEVICE, &meter.url());
    assert_eq!(
        titles(&pair.hub.json(&["meter", "silent"])),
        [".123.1", ".123.2"]
    );

    // The start has left these to be written.
    pair.hub.ask("store-vitals").unwrap();
    let registry =
        || ["registry.db", "registry.db-wal"].map(|name| fs::read(pair.hub.dir.join(name)).ok());
    let before = registry();
    let mut head_end = pair.hub.connect();
    for id in 0..200 {
        assert_eq!(head_end.code(&apdu::read(id)), 0);
    }
    assert!(registry() == before);

    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();
    pair.hub.start();
    assert_eq!(titles(&pair.hub.json(&["meter", "silent"])), [".123.2"]);
    assert!(pair.hub.json(&["meter", "show", ".123.1"])["last_heard"].is_string());
}

#[test]
fn unregistered_meters_are_listed_on_the_hub_and_a_flood_hides_no_other() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let unregistered = |count: usize| {
        eventually("the sightings", || {
            let list = pair.hub.json(&["meter", "unregistered"]);
            (list.as_array().unwrap().len() == count).then_some(list)
        })
    };

    assert_eq!(
        pair.hub.connect().code(&apdu::request(&[0x7b, 3], 1, READ)),
        UAT
    );
    let mut stranger = pair.field.connect();
    assert_eq!(stranger.code(&apdu::report(OTHER_METER, 1)), ISC);
    let list = unregistered(2);
    assert_eq!(titles(&list), [".123.2", ".123.3"]);
    assert_eq!(
        (&list[0]["device"], &list[1]["device"]),
        (&DEVICE.into(), &Value::Null)
    );
    assert!(
        list[0]["from"]
            .as_str()
            .unwrap()
            .starts_with("tcp://127.0.0.1:")
    );

    for n in 0..120 {
        assert_eq!(stranger.code(&apdu::report(&[0x7c, n], 1)), ISC);
    }
    assert_eq!(titles(&unregistered(101))[..2], [".123.2", ".123.3"]);

    add_device(&pair.hub, "pole-8");
    pair.hub.add_meter(".123.2", "pole-8", &meter.url());
    pair.hub.add_meter(".123.3", DEVICE, &meter.url());
    assert_eq!(unregistered(100)[0]["registered_to"], "pole-8");
    pair.hub
        .run(&["meter", "update", ".123.2", "--device", DEVICE])
        .success();
    assert_eq!(titles(&unregistered(99))[0], ".124.0");
}
