//! Evidence through the REST API.

use serde_json::{Value, json};

use crate::support::api::{Api, Reply};
use crate::support::auditor::{Auditor, export, settled};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{LOCALHOST, apdu, eventually, free_address};

fn verdict_on(viewer: &Api, file: &[u8]) -> Value {
    let request = viewer.request("POST", "/api/v1/evidence/verdict");
    Reply::to(request.body(file.to_vec())).expect(200)
}

#[test]
fn evidence_is_paged_exported_with_an_audit_entry_and_verified() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    for id in 1..=3 {
        assert_eq!(pair.hub.connect().code(&apdu::command(id)), 0);
    }
    let listed = settled(&pair.hub, 6);
    let (operator, viewer) = (pair.hub.api("operator"), pair.hub.api("viewer"));

    let first = viewer
        .get("/api/v1/evidence?device=pole-7&meter=.123.1&limit=4")
        .expect(200);
    let second = viewer
        .get(&format!(
            "/api/v1/evidence?after={}",
            first["next"].as_str().unwrap()
        ))
        .expect(200);
    let paged = [&first, &second]
        .into_iter()
        .flat_map(|page| page["items"].as_array().unwrap());
    assert!(paged.eq(listed.iter().rev()));
    assert_eq!(second["next"], json!(null));
    assert_eq!(
        viewer.get("/api/v1/evidence?until=2020-01-01").expect(200)["items"],
        json!([])
    );
    viewer.get("/api/v1/evidence?device=ghost").expect(404);

    let (path, withhold) = (
        "/api/v1/evidence/exports?device=pole-7",
        json!({ "withhold": [listed[0]["id"]] }),
    );
    viewer.send("POST", path, withhold.clone()).expect(403);
    operator
        .send("POST", path, json!({ "withhold": ["0123"] }))
        .expect(422);
    let mut export = operator.send("POST", path, withhold).bytes;
    assert!(
        Auditor::of(&pair)
            .verify(&export)
            .success()
            .contains("content withheld")
    );
    let entry = &viewer
        .get("/api/v1/audit?action=evidence.export&refused=false")
        .expect(200)["items"][0];
    assert_eq!(
        [&entry["actor"], &entry["subject"]],
        ["token:operator", DEVICE]
    );
    assert!(
        entry["detail"]
            .as_str()
            .unwrap()
            .starts_with("5 message(s)")
    );

    // What a device has signed still verifies once it is revoked.
    pair.hub.run(&["device", "revoke", DEVICE]).success();
    let verify = |bytes: &[u8]| verdict_on(&viewer, bytes);
    let verdict = verify(&export);
    assert_eq!(
        ["fault", "message_count", "withheld_count"].map(|name| &verdict[name]),
        [&json!(null), &json!(5), &json!(1)]
    );
    *export.last_mut().unwrap() ^= 1;
    let verdict = verify(&export);
    assert!(verdict["fault"].is_string());
    assert_eq!(verdict["sessions"], json!([]));
}

#[test]
fn a_key_counts_only_in_its_own_part_and_after_its_retirement_too() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    let files = [&pair.hub, &pair.field].map(|node| {
        settled(node, 2);
        export(node, &[])
    });

    // To this hub, both ends of that session are mere devices.
    let mut other = Node::hub(free_address(LOCALHOST), &[]);
    other.add_device("poser", &pair.hub.key_file());
    other
        .run(&["device", "add", DEVICE, "--key", &pair.field.key_file()])
        .success();
    other.start();
    let viewer = other.viewer();
    let fault = || verdict_on(&viewer, &files[0])["fault"].to_string();
    assert!(fault().contains("the device's key is"), "{}", fault());
    other
        .run(&["device", "trust", DEVICE, &pair.field.fingerprint()])
        .success();
    assert!(fault().contains("the hub's key is"), "{}", fault());

    let (viewers, old) = (
        [pair.hub.viewer(), pair.field.viewer()],
        pair.hub.fingerprint(),
    );
    let assert_all_verify = || {
        for viewer in &viewers {
            for file in &files {
                assert_eq!(verdict_on(viewer, file)["fault"], json!(null));
            }
        }
    };
    pair.hub.run(&["key", "rotate"]).success();
    assert_all_verify();
    eventually("the retirement", || {
        (pair.hub.run(&["key", "retire", &old]).code == Some(0)).then_some(())
    });
    assert_all_verify();
}

#[test]
fn a_removed_devices_evidence_still_verifies_and_only_its_key_in_force_may_return() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let Pair { hub, field, .. } = &pair;
    assert_eq!(hub.connect().code(&apdu::command(1)), 0);
    settled(hub, 2);
    let (viewer, file) = (hub.api("viewer"), export(hub, &[]));
    let pem = || field.run(&["key", "show"]).success().to_owned();
    let rotated_away = hub.file("old.pem", pem());
    hub.run(&["device", "rotate", DEVICE]).success();
    viewer.wait_until_settled();
    assert_eq!(hub.connect().code(&apdu::command(2)), 0);
    settled(hub, 4);
    let files = [file, export(hub, &[])];
    let fingerprint = hub.json(&["device", "show", DEVICE])["fingerprint"].take();
    let link_key = field.wait_for_link_key();

    hub.run(&["meter", "remove", ".123.1"]).success();
    hub.run(&["device", "remove", DEVICE]).success();
    hub.wait_for_sessions(0);
    let assert_verified = || {
        for file in &files {
            assert_eq!(verdict_on(&viewer, file)["fault"], json!(null));
        }
    };
    assert_verified();
    assert_eq!(
        hub.run(&["key", "show", fingerprint.as_str().unwrap()])
            .success(),
        pem()
    );
    hub.run(&["device", "add", DEVICE, "--key", &rotated_away])
        .assert_fails(1, "retired by a rotation");

    // To offer the key again, and then reject it, does not make the hub forget it.
    let add = ["device", "add", DEVICE, "--key", &field.key_file()];
    hub.run(&add).success();
    hub.run(&["device", "reject", DEVICE]).success();
    assert_verified();

    hub.add_device(DEVICE, &field.key_file());
    hub.add_meter(".123.1", DEVICE, &meter.url());
    eventually("a new link key", || {
        (field.wait_for_link_key() != link_key).then_some(())
    });
    hub.wait_for_a_read();

    hub.run(&["meter", "remove", ".123.1"]).success();
    hub.run(&["device", "revoke", DEVICE]).success();
    hub.run(&["device", "remove", DEVICE]).success();
    hub.run(&add).assert_fails(1, "revoked");
    assert_verified();
}
