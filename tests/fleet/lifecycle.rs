//! A fleet's whole life, with encrypted keys throughout.

use serde_json::Value;

use crate::support::backup::Safe;
use crate::support::node::{DEVICE, Node, any_web_port};
use crate::support::passphrase::{PASSPHRASE, assert_no_plain_key, run_with, start_with};
use crate::support::tools::SimulatedMeter;
use crate::support::{LOCALHOST, eventually, free_address};

const METER: &str = ".123.1";

#[track_caller]
fn run(node: &Node, args: &[&str]) -> String {
    run_with(node, PASSPHRASE, args).success().trim().into()
}

fn enrol(token: &str) -> Node {
    let mut field = Node::empty(LOCALHOST);
    let lan = field.lan.to_string();
    run(
        &field,
        &[
            &["enrol", token, "--encrypt", "--lan", &lan],
            any_web_port(&[]),
        ]
        .concat(),
    );
    start_with(&mut field, PASSPHRASE);
    field
}

fn can_read(hub: &Node) -> bool {
    let via = format!("tcp://{}", hub.lan);
    hub.run(&["read", METER, "ST1", "--via", &via]).code == Some(0)
}

#[track_caller]
fn rotate(hub: &Node, command: &[&str]) {
    run(hub, command);
    hub.viewer().wait_until_settled();
    assert!(can_read(hub), "after {command:?}");
}

#[test]
fn from_two_empty_folders_through_every_rotation_and_a_replacement_to_a_restore() {
    let meter = SimulatedMeter::start(METER, &[], None);
    let mut hub = Node::empty(LOCALHOST);
    let (wan, lan) = (free_address(LOCALHOST).to_string(), hub.lan.to_string());
    let init = ["init", "hub", "--encrypt", "--wan", &wan, "--lan", &lan];
    run(&hub, &[&init, any_web_port(&[])].concat());
    start_with(&mut hub, PASSPHRASE);

    let mut field = enrol(&run(&hub, &["token", "issue", DEVICE]));
    hub.add_meter(METER, DEVICE, &meter.url());
    hub.wait_for_a_read();

    let first_keys = [hub.fingerprint(), field.fingerprint()];
    rotate(&hub, &["device", "rotate", DEVICE, "--signature", "ml-dsa"]);
    rotate(&hub, &["device", "rotate", DEVICE, "--link"]);
    rotate(&hub, &["key", "rotate", "--signature", "ml-dsa"]);
    [&hub, &field].into_iter().for_each(assert_no_plain_key);
    run(&hub, &["key", "retire", &first_keys[0]]);
    assert!(hub.fingerprint() != first_keys[0] && field.fingerprint() != first_keys[1]);
    assert_eq!(
        hub.json(&["device", "list"])[0]["fingerprint"],
        field.fingerprint()
    );

    run(&hub, &["device", "revoke", DEVICE]);
    assert_eq!(hub.status().unwrap()["sessions"], Value::Array(Vec::new()));
    assert!(!can_read(&hub));
    field.kill();

    let spare = enrol(&run(&hub, &["token", "issue", DEVICE, "--replace"]));
    hub.wait_for_a_read();
    let meters = |node: &Node| node.json(&["meter", "list"]);
    eventually("the spare to store its meters", || {
        (meters(&spare) == meters(&hub)).then_some(())
    });

    let (safe, unused) = (Safe::new(), run(&hub, &["token", "issue", "pole-8"]));
    let backup = safe.back_up(&hub, &[]);
    hub.kill();
    let mut restored = Node::empty(LOCALHOST);
    restored.lan = hub.lan;
    run(&restored, &["restore", &backup, "--key", &safe.key()]);
    restored.confirm_recovery();
    start_with(&mut restored, PASSPHRASE);
    assert_no_plain_key(&restored);
    restored.wait_for_a_read();

    // Neither the revoked gateway nor a token of the lost hub gets in.
    start_with(&mut field, PASSPHRASE);
    restored.wait_for_log("its key is revoked");
    let late = Node::empty(LOCALHOST).run(&["enrol", &unused, "--wait", "5"]);
    late.assert_fails(1, "no hub has completed the enrolment");
    assert_eq!(restored.json(&["token", "list"])[0]["state"], "revoked");

    restored.run(&["audit", "verify"]).success();
    let log = restored.run(&["audit", "export"]).success().to_owned();
    for action in [
        "device.enrol",
        "device.rotate",
        "key.rotate",
        "key.retire",
        "device.revoke",
        "backup.restore",
    ] {
        assert!(
            log.contains(&format!("\"{action}\"")),
            "{action} is not in\n{log}"
        );
    }
}
