//! A gateway tries the settings that its hub pushes, and goes back by itself.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{LOCALHOST, eventually, free_address};

/// The answer, or the refusal. It waits for a link.
fn call(hub: &Node, name: &str, call: Value) -> Result<Value, String> {
    eventually("an answer", || {
        let answer = hub.ask(json!({"call": [DEVICE, name, call.to_string()]}))?;
        match (answer["Ok"].as_str(), answer["Err"]["refused"].as_str()) {
            (Some(json), _) => Some(Ok(serde_json::from_str(json).unwrap())),
            (_, cause) => cause.map(|cause| Err(cause.to_owned())),
        }
    })
}

fn push(hub: &Node, id: u64, patch: &str, seconds: u32) -> Result<Value, String> {
    let push = json!({"id": id, "patch": patch, "trial_seconds": seconds});
    call(hub, "push-config", push)
}

fn outcome(hub: &Node, id: u64) -> Value {
    eventually("the trial's end", || {
        Some(call(hub, "trial", json!({"id": id})).unwrap()).filter(|it| it != "running")
    })
}

fn file(field: &Node) -> String {
    fs::read_to_string(field.dir.join("amphikey.toml")).unwrap()
}

#[test]
fn a_change_is_kept_once_it_has_given_a_new_link_and_a_narrowed_reach_stays_narrow() {
    let meter = Peer::obliging();
    let Pair { hub, mut field, .. } = Pair::serving(&meter);
    let before = file(&field);
    let patch = "field.reach = ['127.0.0.1']\nlimits.keep_alive_seconds = 20";
    push(&hub, 1, patch, 600).unwrap();
    assert_eq!(outcome(&hub, 1), "kept");
    let log = field.log();
    let (_, since) = log.split_once("configuration reloaded").unwrap();
    assert!(since.contains("is up"), "{log}");
    hub.wait_for_a_read();
    let after = file(&field);
    assert!(after.contains("keep_alive_seconds = 20"));
    assert!(before.lines().all(|line| after.contains(line)));
    hub.ask("store-vitals");
    let reach = &hub.json(&["device", "show", DEVICE])["vitals"]["reach"];
    assert_eq!(*reach, json!(["127.0.0.1/32"]));

    // A repeated call starts nothing.
    push(&hub, 1, "limits.keep_alive_seconds = 21", 600).unwrap();
    for (patch, cause) in [
        ("field.reach = ['127.0.0.0/8']", "widen the gateway's reach"),
        ("field.deniable_classes = ['control']", "floor"),
        ("[[tunnel]]", "line 1: a hub cannot change `tunnel`"),
    ] {
        let refusal = push(&hub, 2, patch, 600).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    field.kill();
    field.start();
    assert_eq!(file(&field), after);
}

#[test]
fn a_change_that_gives_no_link_is_undone_after_its_time_or_a_crash() {
    let Pair { hub, mut field, .. } = Pair::direct("tcp", &[]).start();
    let before = file(&field);
    let silent = TcpListener::bind(free_address(LOCALHOST)).unwrap();
    let address = silent.local_addr().unwrap();
    let patch = format!("[field]\nhub = 'tcp://{address}'\nreach = []");

    push(&hub, 1, &patch, 2).unwrap();
    let undone = json!({"undone": "the new settings gave no link to a hub in 2 s"});
    assert_eq!(outcome(&hub, 1), undone);
    assert_eq!(file(&field), before);
    field.wait_until("the old hub", |status| status["healthy"] == true);

    push(&hub, 2, &patch, 600).unwrap();
    // A second process must leave the first one's trial alone.
    field
        .run(&["serve"])
        .assert_fails(1, "being served already");
    assert_ne!(file(&field), before);
    field.kill();
    field.edit_config(|_| "no start works under this".into());
    field.start();
    assert_eq!(file(&field), before);
    let undone = outcome(&hub, 2)["undone"].to_string();
    assert!(undone.contains("stopped while"), "{undone}");
}
