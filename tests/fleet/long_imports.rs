//! A revocation does not wait for another change that keeps the registry locked, as a large import
//! does. What has to wait says so.

use amphikey_testkit::Postgres;
use serde_json::json;
use tokio::runtime;
use tokio_postgres::NoTls;

use crate::support::apdu::{self, NETR};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{LOCALHOST, eventually};

/// `lock` takes the writers' turn, and keeps it until what it returns is dropped.
fn revocations_take_effect_and_other_changes_wait<T>(pair: Pair, lock: impl FnOnce() -> T) {
    let meter = Peer::obliging();
    let Pair { hub, .. } = &mut pair.start_with(&meter);
    for name in ["by-command", "unwanted"] {
        hub.add_fresh_device(name);
    }
    let (api, leaked) = (hub.api("operator"), hub.api("viewer"));
    assert_eq!(hub.connect().code(&apdu::read(1)), 0);
    let import = lock();

    api.send("POST", "/api/v1/devices/pole-7/revoke", json!({}))
        .expect(204);
    assert_eq!(hub.connect().code(&apdu::read(2)), NETR);
    for command in [
        ["device", "revoke", "by-command"],
        ["api-token", "revoke", "viewer"],
    ] {
        let done = hub.run(&command);
        done.success();
        assert!(done.stderr.contains("is in force"), "{done:?}");
    }
    leaked.get("/api/v1/devices").expect(401);
    assert_eq!(hub.json(&["device", "show", DEVICE])["trust"], "revoked");

    let mut removal = Node::empty(LOCALHOST);
    removal.spawn(hub.command(&["device", "remove", "unwanted"]));
    removal.wait_for_log("not in force yet");

    hub.kill();
    hub.start();
    hub.wait_for_log("its key is revoked");
    hub.wait_for_alarm("not stored yet");
    hub.run(&["token", "issue", "later"])
        .assert_fails(1, "has it locked");

    drop(import);
    assert!(removal.wait_for_exit().success(), "{}", removal.log());
    eventually("its end", || (!hub.has_alarm("not stored")).then_some(()));
    let revoked = hub.json(&["device", "list", "--trust", "revoked"]);
    assert_eq!(revoked.as_array().unwrap().len(), 2);
    assert!(!hub.run(&["api-token", "list"]).success().contains("viewer"));
    let entries = hub.json(&[
        "audit",
        "list",
        "--action",
        "device.revoke",
        "--subject",
        DEVICE,
    ]);
    assert_eq!(entries[0]["actor"], "token:operator");
    hub.run(&["audit", "verify"]).success();
}

/// The lock lasts as long as its connection, which lasts as long as its runtime.
pub fn lock(database: &Postgres) -> impl Sized + use<> {
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let client = runtime.block_on(async {
        let (client, socket) = tokio_postgres::connect(&database.url(), NoTls)
            .await
            .unwrap();
        tokio::spawn(socket);
        let turn = u32::from_be_bytes(*b"AmKy");
        let sql = format!("SELECT pg_advisory_lock({turn})");
        client.batch_execute(&sql).await.unwrap();
        client
    });
    (client, runtime)
}

#[test]
fn a_revocation_takes_effect_during_a_long_change_in_sqlite() {
    let pair = Pair::on_sqlite();
    let path = pair.hub.dir.join("registry.db");
    revocations_take_effect_and_other_changes_wait(pair, || {
        let writer = rusqlite::Connection::open(path).unwrap();
        writer.execute_batch("BEGIN IMMEDIATE").unwrap();
        writer
    });
}

#[test]
fn a_revocation_takes_effect_during_a_long_change_in_postgres() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let pair = Pair::direct("tcp", &["--database", &database.url()]);
    revocations_take_effect_and_other_changes_wait(pair, || lock(&database));
}
