//! The database stops, or comes back without its latest changes.

use amphikey_testkit::Postgres;
use serde_json::json;

use super::pair_on;
use crate::support::apdu::{self, UAT};
use crate::support::auditor::settled;
use crate::support::cluster::Cluster;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};
use crate::support::rogue::identity;
use crate::support::{LOCALHOST, eventually, free_address};

const CUT_OFF: &str = "changes cannot spread";
const UNAVAILABLE: &str = "database is unavailable";

#[test]
fn traffic_flows_through_an_outage_and_all_hubs_catch_up_after_it() {
    let Some(mut cluster) = Cluster::of_three() else {
        return;
    };
    let meter = Peer::obliging();
    let mut field = cluster.gateway(DEVICE, "tcp", &[0]);
    let mut revoked = cluster.gateway("stolen", "tcp", &[1]);
    let _idle = cluster.gateway("idle", "tcp", &[0]);
    let hub = &cluster.hubs[0];
    hub.add_meter(".123.1", DEVICE, &meter.url());
    cluster.hubs[1]
        .run(&["device", "revoke", "stolen"])
        .success();
    field.start();
    field.wait_until("the link", |status| status["healthy"] == true);
    let (monitor, operator) = (hub.api("viewer"), hub.api("operator"));
    assert_eq!(monitor.get("/metrics").status, 200);

    cluster.database.stop();
    for hub in &cluster.hubs {
        hub.wait_for_alarm(CUT_OFF);
    }
    field.kill();
    field.start();
    field.wait_until("the link", |status| status["healthy"] == true);
    hub.wait_for_a_read();
    assert_eq!(hub.connect().code(&apdu::command(2)), 0);
    revoked.start();
    cluster.hubs[1].wait_for_log("revoked");
    revoked.kill();

    hub.run(&["meter", "remove", ".123.1"])
        .assert_fails(1, UNAVAILABLE);
    let refused = operator.send("POST", "/api/v1/devices/pole-7/revoke", json!({}));
    assert!(
        refused.expect(503)["detail"]
            .as_str()
            .unwrap()
            .contains(UNAVAILABLE)
    );
    let page = hub.anonymous_api().get("/login");
    assert!(
        page.status == 503 && page.text().contains(UNAVAILABLE),
        "{}",
        page.text()
    );
    let metrics = monitor.get("/metrics").text();
    let (_, alarms) = metrics
        .split_once("amphikey_alarms{kind=\"database\"} ")
        .unwrap();
    assert!(!alarms.starts_with('0') && metrics.contains("amphikey_healthy 1"));
    assert_ne!(monitor.get("/api/v1/alarms").expect(200), json!([]));
    assert_eq!(
        operator.get("/metrics").status,
        503,
        "it has never been a monitor"
    );
    assert!(hub.run(&["doctor"]).stdout.contains("Check PostgreSQL"));
    cluster.hubs[2].kill();
    cluster.hubs[2].run(&["serve"]).assert_fails(1, UNAVAILABLE);
    let barred = cluster.hubs[0].run(&["device", "revoke", "idle"]);
    barred.assert_fails(1, "is in force on this hub, but NOT everywhere");

    cluster.database.resume();
    cluster.hubs[2].start();
    let third = &cluster.hubs[2];
    eventually("the refusal in the audit log", || {
        third.audited("device.connect").pop()
    });
    settled(third, 2);
    third.run(&["device", "revoke", DEVICE]).success();
    for hub in &cluster.hubs {
        hub.wait_until("the revocation, and no alarm of the database", |status| {
            status["sessions"] == json!([]) && !status["alarms"].to_string().contains("database")
        });
    }
    eventually("the revocation from the outage to be stored", || {
        (third.json(&["device", "show", "idle"])["trust"] == "revoked").then_some(())
    });
    third.run(&["audit", "verify"]).success();
}

#[test]
fn a_database_that_has_gone_back_is_read_anew_and_revocations_stay() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let (meter, pair) = (Peer::obliging(), pair_on(&database));
    pair.hub.add_fresh_device("stolen");
    pair.hub.add_fresh_device("missing");
    database.snapshot();

    pair.hub.add_fresh_device("later");
    pair.hub.run(&["device", "revoke", "stolen"]).success();
    let pair = pair.start_with(&meter);
    let hub = &pair.hub;
    // The hub may store so recent a revocation again before it notices that the database went back.
    hub.run(&["device", "revoke", "missing"]).success();
    assert_eq!(hub.connect().code(&apdu::read(1)), 0);

    // The hub does not look until the revisions have grown past those that it had seen.
    hub.freeze();
    database.rewind();
    database.sql("UPDATE changes SET revision = revision + 100; INSERT INTO history VALUES (1::BIGINT << 60)");
    hub.thaw();

    eventually("the alarm", || {
        let revoked = [
            "1 device(s) again (stolen)",
            "2 device(s) again (missing, stolen)",
        ];
        revoked.iter().find(|text| hub.has_alarm(text)).map(drop)
    });
    for device in ["stolen", "missing"] {
        assert_eq!(hub.json(&["device", "show", device])["trust"], "revoked");
    }
    assert_eq!(hub.audited("database.rewind").len(), 1);
    hub.confirm_recovery();
    hub.add_meter(".123.2", DEVICE, &meter.url());
    assert_eq!(hub.connect().code(&apdu::read(2)), UAT);
    let down = hub.json(&["status", "--down"]);
    assert!(!down.to_string().contains("later"), "{down}");
    hub.add_meter(".123.1", DEVICE, &meter.url());
    hub.wait_for_a_read();
    hub.run(&["audit", "verify"]).success();
}

#[test]
fn a_restore_brings_back_no_replaced_or_unknown_key_and_a_lost_token_revocation_is_noticed() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let mut hub = Node::hub(free_address(LOCALHOST), &["--database", &database.url()]);
    let keys = [1, 2, 3, 4].map(|number| {
        let key = identity().public_key().clone();
        (
            hub.file(&format!("{number}.pem"), key.to_pem()),
            key.fingerprint().to_string(),
        )
    });
    let [first, rotated, replacement, imported] = &keys;
    let back_up = || database.snapshot();
    let restore = |hub: &Node, count| {
        hub.freeze();
        database.rewind();
        hub.thaw();
        eventually("the hub to notice", || {
            (hub.audited("database.rewind").len() == count).then_some(())
        });
    };
    hub.add_device(DEVICE, &first.0);
    back_up();

    // What a rotation leaves behind.
    database.sql("UPDATE device_keys SET state = 'retired'");
    hub.add_device(DEVICE, &rotated.0);
    hub.run(&["device", "add", DEVICE, "--key", &replacement.0])
        .success();
    hub.run(&["device", "trust", DEVICE, &replacement.1])
        .success();
    hub.add_device("later", &imported.0);
    hub.run(&["device", "revoke", "later"]).success();
    hub.start();
    restore(&hub, 1);
    assert_eq!(hub.json(&["device", "show", DEVICE])["trust"], "revoked");
    hub.run(&["device", "add", "later", "--key", &imported.0])
        .assert_fails(1, "revoked");

    hub.run(&["api-token", "create", "billing", "--role", "viewer"])
        .success();
    back_up();
    hub.run(&["api-token", "revoke", "billing"]).success();
    // A hub can miss only what it has seen, and one that has just started has seen everything.
    hub.kill();
    hub.start();
    restore(&hub, 2);
}

#[test]
fn a_restore_brings_back_no_retired_key_and_no_withdrawn_link_key() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let mut hub = Node::hub(free_address(LOCALHOST), &["--database", &database.url()]);
    for name in ["rotated", "leaked", "untouched"] {
        hub.add_fresh_device(name);
    }
    let link_key = |hub: &Node, name| {
        let file = hub.file("link.pem", "");
        hub.run(&["key", "export-link", name, "--out", &file])
            .success();
        std::fs::read(file).unwrap()
    };
    let [leaked, untouched] = ["leaked", "untouched"].map(|name| link_key(&hub, name));
    database.snapshot();

    // What a rotation leaves behind.
    database.sql("UPDATE device_keys SET state = 'retired' WHERE device = (SELECT id FROM devices WHERE name = 'rotated')");
    hub.add_fresh_device("rotated");
    hub.run(&["device", "rotate", "leaked", "--link", "--now"])
        .success();
    hub.start();
    hub.freeze();
    database.rewind();
    hub.thaw();

    for text in [
        "1 device(s) again (rotated)",
        "link key of 1 device(s) (leaked)",
    ] {
        hub.wait_for_alarm(text);
    }
    assert_eq!(hub.json(&["device", "show", "rotated"])["trust"], "revoked");
    assert_ne!(link_key(&hub, "leaked"), leaked);
    assert_eq!(link_key(&hub, "untouched"), untouched);
}
