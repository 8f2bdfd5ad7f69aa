//! What is done on one of three hubs holds on all.

use std::thread;

use serde_json::json;

use crate::support::auditor::{export, settled};
use crate::support::cluster::Cluster;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu, eventually};

#[test]
fn a_device_that_one_hub_adds_or_revokes_is_so_on_all() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let mut field = cluster.gateway(DEVICE, "tcp", &[1, 2]);
    for hub in &cluster.hubs {
        eventually("the device", || {
            let down = hub.json(&["status", "--down"]);
            (down[0]["name"] == DEVICE).then_some(())
        });
    }
    field.start();
    cluster.wait_for_holders(DEVICE, 2);

    cluster.hubs[0].run(&["device", "revoke", DEVICE]).success();
    for hub in &cluster.hubs {
        hub.wait_for_sessions(0);
    }
    let listeners = "SELECT count(*) FROM pg_stat_activity WHERE query = 'LISTEN amphikey'";
    eventually("one listener for each hub", || {
        (cluster.database.sql(listeners) == "3").then_some(())
    });
}

#[test]
fn a_token_works_once_on_two_hubs_and_concurrent_writes_keep_the_audit_chain() {
    let Some(cluster) = Cluster::of_three() else {
        return;
    };
    let issued = cluster.hubs[0].run(&["token", "issue", DEVICE]);
    let token = issued.success().trim();
    // Both hubs have got as far as the writers' lock before either may go on.
    let hold = "SELECT pg_advisory_lock(1097681785);
        DO $$ BEGIN FOR step IN 1..160 LOOP
            EXIT WHEN (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted) > 1;
            PERFORM pg_sleep(0.05);
        END LOOP; END $$";
    let enrol = |hub: usize| {
        let (field, url) = (
            Node::empty(LOCALHOST),
            format!("tcp://{}", cluster.wans[hub]),
        );
        field.run(&[
            "enrol",
            token,
            "--hub",
            &url,
            "--lan",
            &field.lan.to_string(),
        ])
    };
    let mut outcomes: [Finished; 2] = thread::scope(|scope| {
        scope.spawn(|| cluster.database.sql(hold));
        [1, 2]
            .map(|hub| scope.spawn(move || enrol(hub)))
            .map(|thread| thread.join().unwrap())
    });
    outcomes.sort_by_key(|outcome| outcome.code);
    outcomes[0].success();
    outcomes[1].assert_fails(1, "used by another gateway");

    let token = cluster.hubs[0].api("operator").token;
    thread::scope(|scope| {
        for (place, hub) in cluster.hubs.iter().cycle().take(6).enumerate() {
            let mut api = hub.anonymous_api();
            api.token.clone_from(&token);
            scope.spawn(move || {
                for number in 0..8 {
                    let ap_title = format!(".{}.{number}", place + 1);
                    let meter = json!({ "ap_title": ap_title, "device": DEVICE, "address": "tcp://127.0.0.1:9" });
                    api.send("POST", "/api/v1/meters", meter).expect(201);
                }
            });
        }
    });
    for hub in &cluster.hubs {
        hub.run(&["audit", "verify"]).success();
    }
    let added = cluster.hubs[1].json(&["audit", "list", "--action", "meter.add"]);
    assert_eq!(added.as_array().unwrap().len(), 48);
}

#[test]
fn a_dead_hubs_evidence_is_listed_exported_and_verified_on_another_until_it_expires() {
    let Some(mut cluster) = Cluster::new(2, &[]).map(Cluster::start) else {
        return;
    };
    let (meter, mut field) = (Peer::obliging(), cluster.gateway(DEVICE, "tcp", &[0]));
    cluster.hubs[0].add_meter(".123.1", DEVICE, &meter.url());
    // Or else the gateway learns of it, and its evidence would be its own.
    cluster.hubs[1].kill();
    field.start();
    field.wait_until("the link", |status| status["healthy"] == true);
    for count in 1..=2 {
        assert_eq!(cluster.hubs[0].connect().code(&apdu::command(count)), 0);
        settled(&cluster.hubs[1], 2 * count as usize);
    }
    let listed = settled(&cluster.hubs[0], 4);
    cluster.hubs[0].kill();
    field.kill();

    let other = &mut cluster.hubs[1];
    assert_eq!(
        other.json(&["evidence", "list", "--device", DEVICE]),
        json!(listed)
    );
    let file = other.file("all.evidence", export(other, &[]));
    let keys = ["--key", &other.key_file(), "--key", &field.key_file()];
    let report = other.run(&[&["evidence", "verify", &file][..], &keys].concat());
    assert!(
        report.success().contains("writes ST7: 00000002"),
        "{report:?}"
    );

    let days = "SELECT DISTINCT (expires_at - written_at) / 86400 FROM evidence_sessions";
    assert_eq!(cluster.database.sql(days), "90");
    cluster
        .database
        .sql("UPDATE evidence_sessions SET written_at = written_at - 91 * 86400, expires_at = expires_at - 91 * 86400");
    other.start();
    eventually("the copies to expire", || {
        (cluster.database.sql("SELECT count(*) FROM evidence_pieces") == "0").then_some(())
    });
}
