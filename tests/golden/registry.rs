//! A hub on SQLite and its field gateway come back from their backups, and carry on.

use std::fs;

use amphikey::LinkKey;

use super::fleet::{Credentials, FORGET_USED_CODES, assert_populated, populate};
use super::{golden, output, pair_with_keys, set, text};
use crate::support::auditor::{Auditor, export, settled};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{LOCALHOST, apdu, eventually, free_address};

/// The version that this release writes. A migration raises it.
const REGISTRY_VERSION: u32 = 2;

fn samples() -> impl Iterator<Item = String> {
    (1..=REGISTRY_VERSION).map(|version| format!("registry-{version}"))
}

/// On free ports, and not started yet.
fn restored(sample: &str) -> Pair {
    let [hub, field] = ["hub", "field"].map(|role| {
        let (node, key) = (Node::empty(LOCALHOST), golden("keys-1/recovery"));
        let backup = golden(&format!("{sample}/{role}.backup"));
        node.run(&["restore", &backup, "--key", &key]).success();
        node.confirm_recovery();
        set(&node, "listen", node.lan);
        node
    });
    let wan = free_address(LOCALHOST);
    set(&hub, "wan", wan);
    set(&field, "hub", format!("tcp://{wan}"));
    Pair { hub, field, wan }
}

fn link_epoch(field: &Node) -> String {
    let key = LinkKey::from_pem(&field.wait_for_link_key()).unwrap();
    hex::encode(key.epoch().as_bytes())
}

fn replaced_epochs(field: &Node) -> Option<Vec<String>> {
    let file = fs::read_to_string(field.dir.join("replaced-link-keys.toml")).ok()?;
    let mut table: toml::Table = file.parse().unwrap();
    Some(table.remove("epochs").unwrap().try_into().unwrap())
}

#[test]
fn a_hub_of_each_version_has_its_records_and_admits_its_users() {
    for (version, sample) in (1..).zip(samples()) {
        let mut pair = restored(&sample);
        assert_eq!(
            pair.hub.run(&["key", "show"]).success(),
            text("keys-1/raccoon.pub")
        );
        assert_populated(&pair.hub, version);
        let report = Auditor::of(&pair).verify(&export(&pair.hub, &[]));
        assert!(report.success().contains("writes ST7: 00000001"));

        pair.hub.sqlite().execute(FORGET_USED_CODES, []).unwrap();
        pair.hub.start();
        Credentials::of(&sample).assert_accepted_by(&pair.hub);
    }
}

#[test]
fn a_field_gateway_of_each_version_has_its_assignment_and_finds_its_hub() {
    for sample in samples() {
        let Pair {
            mut hub, mut field, ..
        } = restored(&sample);
        let mut epochs = replaced_epochs(&field).unwrap();
        assert_eq!(epochs.len(), 1);
        epochs.insert(0, link_epoch(&field));

        // With no hub yet, all that it knows comes from its folder.
        field.start();
        let meters = field.run(&["meter", "list"]);
        assert!(meters.success().contains(".123.1"), "{meters:?}");
        assert!(!field.log().contains("cannot use"), "{}", field.log());

        let meter = Peer::obliging();
        hub.run(&["meter", "update", ".123.1", "--address", &meter.url()])
            .success();
        hub.start();
        // A restored hub replaces every link key, and the gateway adds to its list.
        eventually("a new link key", || {
            (link_epoch(&field) != epochs[0]).then_some(())
        });
        assert_eq!(replaced_epochs(&field).unwrap(), epochs);
        eventually("the meter's new address", || {
            let meters = field.run(&["meter", "list"]);
            meters.success().contains(&meter.url()).then_some(())
        });
        eventually("a command to get through", || {
            (hub.connect().code(&apdu::command(2)) == 0).then_some(())
        });
    }
}

#[test]
fn recipe() {
    let meter = Peer::obliging();
    let pair = pair_with_keys(
        &text("keys-1/raccoon.pem"),
        "raccoon",
        &text("keys-1/ml-dsa.pem"),
    );
    let Pair { hub, field, .. } = &pair.start_with(&meter);
    assert_eq!(hub.connect().code(&apdu::command(1)), 0);
    settled(hub, 2);
    let credentials = populate(hub);
    field.wait_for_link_key();
    hub.run(&["device", "rotate", DEVICE, "--link"]).success();
    eventually("a replaced link key", || replaced_epochs(field));
    credentials.api(hub).wait_until_settled();
    field
        .run(&["backup", "set-key", &golden("keys-1/recovery.pub")])
        .success();

    let out = output(&format!("registry-{REGISTRY_VERSION}"), hub);
    credentials.write(&out);
    for (node, role, options) in [(hub, "hub", &[][..]), (field, "field", &["--no-evidence"])] {
        let path = |extension| format!("{}/{role}.{extension}", out.display());
        let registry = node.sqlite();
        let version = registry.pragma_query_value(None, "user_version", |row| row.get(0));
        assert_eq!(version, Ok(REGISTRY_VERSION));
        registry.execute("VACUUM INTO ?", [path("db")]).unwrap();
        node.run(&[&["backup", "create", &path("backup")], options].concat())
            .success();
    }
}
