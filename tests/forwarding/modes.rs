//! The policy gives each message its mode, and changes reach running nodes.

use crate::support::apdu::{self, ISC, METER, encrypted};
use crate::support::foreign::{Connection, Peer};
use crate::support::node::{DEVICE, Pair};
use crate::support::tools::{Finished, SimulatedMeter, amphikey};
use crate::support::{LOCALHOST, eventually, free_address};

const BILLING: &str = "listener = \"billing\"\nclass = \"opaque\"\naction = \"deniable\"";

#[test]
fn an_encrypted_read_is_authenticated_until_its_listener_has_a_rule() {
    let (meter, billing) = (Peer::obliging(), free_address(LOCALHOST));
    let pair = Pair::direct("tcp", &["--lan", &format!("billing={billing}")]).start_with(&meter);
    let read = encrypted(&apdu::read(1));

    assert_eq!(Connection::to(billing).code(&read), 0);
    assert_eq!(pair.hub.messages(), [0, 2]);

    let said = pair.hub.add_rule(BILLING);
    assert!(
        said.contains("an encrypted command on listener \"billing\" would go unsigned"),
        "{said}"
    );
    assert_eq!(Connection::to(billing).code(&read), 0);
    assert_eq!(pair.hub.messages(), [2, 2]);
    assert_eq!(pair.hub.connect().code(&read), 0);
    assert_eq!(pair.hub.messages(), [2, 4]);

    // Cutting a plain command into segments does not get it under that rule.
    assert_eq!(
        Connection::to(billing).code(&apdu::segment(2, &apdu::command(2), 0..10)),
        0
    );
    assert_eq!(pair.hub.messages(), [2, 6]);
}

#[test]
fn read_works_through_a_pair_on_a_meter_that_demands_key_and_password() {
    let key = "2:000102030405060708090a0b0c0d0e0f";
    let meter = SimulatedMeter::start(
        ".123.1",
        &["--key", key, "--serial", "SN-77"],
        Some("sesame"),
    );
    let pair = Pair::direct("tcp", &[]);
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    let pair = pair.start();
    let read = |options: &[&str], typed: &[u8]| {
        let via = format!("tcp://{}", pair.hub.lan);
        Finished::run(
            amphikey()
                .args(["read", ".123.1", "ST1", "--via", &via])
                .args(options),
            typed,
        )
    };

    assert!(
        read(&["--key", key, "--ask-password"], b"sesame\n")
            .success()
            .contains("SN-77")
    );
    assert_eq!(pair.hub.messages()[0], 0);
    read(&["--key", key], b"").assert_fails(1, "isc");
    read(&[], b"").assert_fails(1, "sme");
}

#[test]
fn the_hub_pushes_meters_and_policy_and_the_device_keeps_them() {
    let meter = Peer::obliging();
    let mut pair = Pair::direct("tcp", &["--base-oid", "1.3.6.1.4.1.99"]).start();
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), apdu::UAT);

    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    pair.hub
        .add_rule("tables = [\"ST1\"]\naction = \"deny\"\nreason = \"nameplates are secret\"");
    assert_eq!(pair.hub.connect().code(&apdu::read(2)), 0);
    assert_eq!(
        pair.hub
            .connect()
            .code(&apdu::request(METER, 3, &[0x30, 0, 1])),
        ISC
    );
    pair.hub.wait_for_log("nameplates are secret");

    eventually("the policy to be stored", || {
        pair.field
            .run(&["policy", "export"])
            .stdout
            .contains("nameplates")
            .then_some(())
    });
    pair.field.kill();
    let meters = pair.field.json(&["meter", "list"]);
    assert_eq!(meters, pair.hub.json(&["meter", "list"]));
    assert_eq!(meters[0]["ap_title"], "1.3.6.1.4.1.99.123.1");
}
