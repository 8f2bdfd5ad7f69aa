//! Users, and the audit log of what they did.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::api::Reply;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, contains, free_address};

const PASSWORD: &str = "correct horse battery";

fn with_password(node: &Node, args: &[&str], password: &str) -> Finished {
    Finished::run(
        &mut node.command(args),
        format!("{password}\r\n").as_bytes(),
    )
}

fn entries(node: &Node, filter: &[&str]) -> Vec<Value> {
    let listed = node.json(&[&["audit", "list", "--last", "1000"], filter].concat());
    serde_json::from_value(listed).unwrap()
}

#[test]
fn there_is_no_user_until_one_is_made_and_the_last_admin_stays() {
    let hub = Node::hub(free_address(LOCALHOST), &[]);
    assert_eq!(hub.json(&["user", "list"]), json!([]));
    with_password(&hub, &["user", "add", "ana"], "too short")
        .assert_fails(1, "at least 12 characters");
    with_password(&hub, &["user", "add", "ana"], PASSWORD).success();
    with_password(&hub, &["user", "add", "ana"], PASSWORD).assert_fails(1, "amphikey user reset");
    with_password(&hub, &["user", "add", "ben"], PASSWORD).success();
    let users = hub.json(&["user", "list"]);
    assert_eq!([&users[0]["role"], &users[1]["role"]], ["admin", "viewer"]);

    hub.run(&["user", "remove", "ana"])
        .assert_fails(1, "the only admin");
    hub.run(&["user", "role", "ana", "viewer"])
        .assert_fails(1, "the only admin");
    hub.run(&["user", "role", "ben", "admin"]).success();
    hub.run(&["user", "remove", "ana"]).success();

    let stored = hub.stored();
    assert!(contains(&stored, b"$argon2id$") && !contains(&stored, PASSWORD.as_bytes()));
}

#[test]
fn changes_and_refusals_say_who_and_from_where() {
    let pair = Pair::direct("tcp", &[]).start();
    let (hub, user) = (
        &pair.hub,
        json!({"name": "ana", "role": "admin", "password": PASSWORD}),
    );
    hub.api("viewer")
        .send("POST", "/api/v1/users", user.clone())
        .expect(403);
    hub.anonymous_api()
        .send("POST", "/api/v1/users", user.clone())
        .expect(401);
    hub.api("admin")
        .send("POST", "/api/v1/users", user)
        .expect(201);
    Finished::run(
        hub.command(&["device", "revoke", DEVICE])
            .env("SUDO_USER", "ben"),
        b"",
    )
    .success();

    let told = |action| {
        let fields = |entry: &Value| {
            json!(["actor", "origin", "subject", "refused"].map(|field| &entry[field]))
        };
        Value::from_iter(entries(hub, &["--action", action]).iter().map(fields))
    };
    assert_eq!(
        told("api.request"),
        json!([
            ["token:viewer", "127.0.0.1", "POST /api/v1/users", true],
            ["stranger", "127.0.0.1", "POST /api/v1/users", true],
        ])
    );
    assert_eq!(
        told("user"),
        json!([["token:admin", "127.0.0.1", "ana", false]])
    );
    assert_eq!(
        told("device.revoke"),
        json!([["local:ben", "command line", DEVICE, false]])
    );
    assert!(!hub.run(&["audit", "export"]).success().contains(PASSWORD));
    hub.run(&["audit", "verify"]).success();
}

#[test]
fn a_flood_leaves_a_bounded_trace_and_hides_nobody_else() {
    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    hub.start();
    let (stranger, viewer) = (hub.anonymous_api(), hub.api("viewer"));
    for _ in 0..300 {
        Reply::to(
            stranger
                .request("GET", "/api/v1/users")
                .bearer_auth("x".repeat(9000)),
        )
        .expect(401);
    }
    for _ in 0..100 {
        viewer.get("/api/v1/users").expect(403);
    }

    let refusals = entries(&hub, &["--refused"]);
    assert_eq!(refusals.len(), 120);
    assert!(
        refusals[59]["detail"]
            .as_str()
            .unwrap()
            .contains("may go unrecorded")
    );
    assert_eq!(refusals[60]["actor"], "token:viewer");
}

#[test]
fn verify_names_each_kind_of_tampering() {
    let hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    for name in ["a", "b", "c"] {
        hub.run(&["api-token", "create", name]).success();
        hub.run(&["api-token", "create", name])
            .assert_fails(1, "already");
    }
    let head = hub.run(&["audit", "verify"]).success().trim().to_owned();
    let path = hub.dir.join("registry.db");
    let intact = fs::read(&path).unwrap();

    for (sql, fault) in [
        (
            "UPDATE audit SET actor = 'local:eve' WHERE sequence = 4",
            "entry 4 was altered",
        ),
        (
            "UPDATE audit SET at = at - 1 WHERE sequence = 5",
            "entry 5 was altered",
        ),
        (
            "DELETE FROM audit WHERE sequence = 1",
            "before 2 was removed",
        ),
        (
            "DELETE FROM audit WHERE sequence = 3",
            "before 5 was removed",
        ),
        ("DELETE FROM audit WHERE sequence = 6", "the newest entries"),
        ("DELETE FROM audit", "the newest entries"),
        (
            "DELETE FROM audit WHERE sequence > 5; UPDATE sqlite_sequence SET seq = 5 WHERE name = 'audit'",
            "no entry has that head",
        ),
    ] {
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        hub.run(&["audit", "verify", "--head", &head])
            .assert_fails(1, fault);
        fs::write(&path, &intact).unwrap();
    }
    hub.run(&["api-token", "revoke", "a"]).success();
    hub.run(&["audit", "verify", "--head", &head]).success();
}
