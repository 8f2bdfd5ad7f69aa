//! A revocation outlasts another change that keeps the registry locked, as a large import does.

use std::thread;

use amphikey_testkit::Postgres;
use serde_json::json;
use tokio::runtime;
use tokio_postgres::NoTls;

use crate::support::node::{Node, running_hub};
use crate::support::rogue::identity;
use crate::support::{LOCALHOST, eventually, free_address};

const WAITING: &str = "waiting for another change";

/// `lock` takes the writers' turn, and keeps it until what it returns is dropped.
fn revocations_wait_and_other_changes_do_not<T>(hub: &Node, lock: impl FnOnce() -> T) {
    for name in ["by-command", "by-api"] {
        hub.add_device(name, &hub.file("key.pem", identity().public_key().to_pem()));
    }
    let (api, _leaked) = (hub.api("operator"), hub.api("viewer"));
    let import = lock();

    let mut commands = [
        ["device", "revoke", "by-command"],
        ["api-token", "revoke", "viewer"],
    ]
    .map(|arguments| {
        let mut process = Node::empty(LOCALHOST);
        process.spawn(hub.command(&arguments));
        process
    });
    thread::scope(|scope| {
        let request = scope.spawn(|| api.send("POST", "/api/v1/devices/by-api/revoke", json!({})));
        hub.run(&["token", "issue", "later"])
            .assert_fails(1, "has it locked");
        for process in &commands {
            let said = eventually("a word", || {
                Some(process.log()).filter(|log| log.contains('\n'))
            });
            assert!(said.contains(WAITING), "{said}");
        }
        hub.wait_for_log(WAITING);
        drop(import);
        request.join().unwrap().expect(204);
    });

    for process in &mut commands {
        assert!(process.wait_for_exit().success(), "{}", process.log());
    }
    for name in ["by-command", "by-api"] {
        assert_eq!(hub.json(&["device", "show", name])["trust"], "revoked");
    }
    assert!(!hub.run(&["api-token", "list"]).success().contains("viewer"));
}

#[test]
fn a_revocation_outlasts_a_long_change_in_sqlite() {
    let mut hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    hub.start();
    let path = hub.dir.join("registry.db");
    revocations_wait_and_other_changes_do_not(&hub, || {
        let writer = rusqlite::Connection::open(path).unwrap();
        writer.execute_batch("BEGIN IMMEDIATE").unwrap();
        writer
    });
}

#[test]
fn a_revocation_outlasts_a_long_change_in_postgres() {
    let Some(database) = Postgres::start() else {
        return;
    };
    let hub = running_hub(&["--database", &database.url()]);
    revocations_wait_and_other_changes_do_not(&hub, || {
        // The lock lasts as long as its connection, which lasts as long as this runtime.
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
    });
}
