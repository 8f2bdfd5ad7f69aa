//! Health, live state, metrics, logs, and what the audit log keeps of a gateway's refusals.

use std::fs;
use std::process::{Command, Stdio};

use amphikey_testkit::program;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::apdu::{self, ISC, OTHER_METER, READ, UAT};
use crate::support::foreign::Peer;
use crate::support::manual::documented_metrics;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::proxy::Proxy;
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, eventually, free_address};

const DENY_COMMANDS: &str = "class = \"control\"\naction = \"deny\"";

#[test]
fn health_is_red_in_a_black_hole_and_green_again_after_it() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    pair.set_limits("keep_alive_seconds = 1\ndead_after_seconds = 6");
    let pair = pair.start_with(&meter);
    let api = pair.field.anonymous_api();
    let becomes = |status, healthy: bool| {
        let reply = eventually("health to change", || {
            Some(api.get("/api/v1/health")).filter(|reply| reply.status == status)
        });
        assert_eq!(reply.expect(status), json!({ "healthy": healthy }));
    };

    becomes(200, true);
    proxy.black_hole();
    becomes(503, false);
    proxy.behave();
    becomes(200, true);
}

#[test]
fn the_status_command_prints_what_the_control_socket_answers() {
    let pair = Pair::serving(&Peer::obliging());
    for node in [&pair.hub, &pair.field] {
        // Ages and counters may move on between the two questions.
        let printed = eventually("two equal answers", || {
            let printed = node.json(&["status"]);
            (node.status()? == printed).then_some(printed)
        });
        assert_eq!(printed["healthy"], true);
        assert_eq!(printed["sessions"][0]["mode"], "authenticated");
        assert_eq!(printed["sessions"][1]["mode"], "deniable");
    }
}

#[test]
fn live_state_follows_traffic_and_devices() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let absent = Node::field(LOCALHOST, "tcp://127.0.0.1:1", &pair.hub.key_file(), &[]);
    pair.hub.add_device("absent", &absent.key_file());
    let api = pair.hub.api("viewer");
    let get = |path: &str| api.get(&format!("/api/v1/{path}")).expect(200);

    let mut head_end = pair.hub.connect();
    let bytes = apdu::read(1).len() + head_end.ask(&apdu::read(1)).len();
    assert_eq!(head_end.code(&apdu::request(OTHER_METER, 2, READ)), UAT);
    let status = get("status");
    assert_eq!([&status["devices_up"], &status["devices_down"]], [1, 1]);
    assert_eq!(
        status["sessions"],
        json!({ "deniable": 1, "authenticated": 1 })
    );
    assert_eq!(
        status["totals"]["messages"],
        json!({ "deniable": 2, "authenticated": 0 })
    );
    assert_eq!(status["totals"]["bytes"]["deniable"], bytes);
    assert_eq!(status["totals"]["refusals"]["unknown-meter"], 1);
    assert_eq!(get("refusals")[0]["reason"], "unknown-meter");
    let up = &get("links?state=up")["items"][0];
    assert_eq!(
        (&up["name"], up["sessions"].as_array().unwrap().len()),
        (&json!(DEVICE), 2)
    );

    pair.field.kill();
    pair.hub.wait_for_sessions(0);
    let after = get("status");
    assert_eq!(after["totals"]["messages"], status["totals"]["messages"]);
    assert_eq!(
        after["sessions"],
        json!({ "deniable": 0, "authenticated": 0 })
    );
    assert_eq!(get("links?state=down&limit=1")["next"], "absent");
    let down = get("links?state=down&search=po");
    assert_eq!(down["items"].as_array().unwrap().len(), 1);
    assert!(down["items"][0]["last_down"].is_string() && down["items"][0]["since"].is_string());
    assert_eq!(pair.hub.json(&["status", "--down"])[1]["name"], DEVICE);

    pair.hub.run(&["device", "revoke", DEVICE]).success();
    assert_eq!(get("status")["devices_down"], 1);
    pair.field.start();
    eventually("the refusal", || {
        (get(&format!("links/{DEVICE}"))["last_refusal"]["reason"] == "revoked-key").then_some(())
    });
    api.get("/api/v1/links/nobody").expect(404);
}

#[test]
fn an_alarm_has_a_kind_a_device_and_a_remedy() {
    let pair = Pair::direct("tcp", &[]).start();
    let url = format!("tcp://{}", pair.wan);
    let mut clone = Node::field(LOCALHOST, &url, &pair.hub.key_file(), &[]);
    fs::copy(
        pair.field.dir.join("identity.pem"),
        clone.dir.join("identity.pem"),
    )
    .unwrap();
    clone.start();

    let api = pair.hub.api("viewer");
    let alarm = eventually("the alarm", || {
        api.get("/api/v1/alarms").expect(200).get(0).cloned()
    });
    assert_eq!(
        [&alarm["kind"], &alarm["device"]],
        ["duplicate-key", DEVICE]
    );
    assert!(alarm["since"].is_string() && alarm["remedy"].as_str().unwrap().contains("revoke"));
    assert!(
        api.get("/metrics")
            .text()
            .contains("amphikey_alarms{kind=\"duplicate-key\"} 1\n")
    );
}

#[test]
fn metrics_and_the_manuals_alert_rules_pass_promtool() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    pair.hub.anonymous_api().get("/metrics").expect(401);
    let [hub, field] =
        [&pair.hub, &pair.field].map(|node| node.api("viewer").get("/metrics").text());
    assert!(
        hub.contains("amphikey_messages_total{mode=\"authenticated\"} 2\n"),
        "{hub}"
    );
    assert!(hub.contains("amphikey_devices{state=\"up\"} 1\n") && !hub.contains(DEVICE));
    assert!(field.contains("amphikey_hub_connected 1\n"), "{field}");

    let manual = include_str!("../../docs/operate/monitoring.md");
    let rules = manual
        .split("```")
        .find_map(|block| block.strip_prefix("yaml\ngroups:"))
        .unwrap();
    // A cluster's own are looked for in one.
    for metric in documented_metrics().filter(|name| !name.starts_with("amphikey_cluster_")) {
        let declared = format!("# TYPE {metric} ");
        assert!(
            hub.contains(&declared) || field.contains(&declared),
            "{metric}"
        );
    }

    let Some(promtool) = program("promtool") else {
        return;
    };
    for metrics in [hub, field] {
        Finished::run(
            Command::new(&promtool).args(["check", "metrics"]),
            metrics.as_bytes(),
        )
        .success();
    }
    let rules = pair.hub.file("rules.yml", format!("groups:{rules}"));
    Finished::run(
        Command::new(&promtool).args(["check", "rules", &rules]),
        b"",
    )
    .success();
}

#[test]
fn a_json_log_has_fields_and_one_object_to_a_line() {
    let mut hub = Pair::direct("tcp", &[]).hub;
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:1");
    hub.add_rule(DENY_COMMANDS);
    hub.spawn(hub.command(&["serve", "--log-format", "json"]));
    hub.wait_until("the hub", |_| true);

    assert_eq!(hub.connect().code(&apdu::command(1)), ISC);
    hub.signal(Signal::TERM);
    hub.wait_for_exit();
    let lines: Vec<Value> = hub
        .log()
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    let denial = lines
        .iter()
        .find(|line| line["reason"] == "policy")
        .unwrap();
    assert_eq!([&denial["level"], &denial["device"]], ["WARN", DEVICE]);
    assert!(denial["meter"].as_str().unwrap().ends_with(".123.1"));
    assert!(
        denial["origin"]
            .as_str()
            .unwrap()
            .starts_with("tcp://127.0.0.1:")
    );
}

#[test]
fn a_log_that_nobody_reads_holds_up_nothing() {
    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    hub.process = Some(
        hub.command(&["serve"])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    hub.wait_until("the hub", |_| true);
    // These lines are twice what a pipe holds.
    let mut head_end = hub.connect();
    for id in 0..600 {
        assert_eq!(head_end.code(&apdu::read(id)), UAT);
    }
    assert_eq!(hub.status().unwrap()["refusals"], 600);
}

#[test]
fn many_refusals_become_few_audit_entries() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    pair.hub.add_rule(DENY_COMMANDS);
    let url = format!("tcp://{}", pair.wan);
    let mut stranger = Node::field(LOCALHOST, &url, &pair.hub.key_file(), &[]);
    stranger.start();
    let audited =
        |hub: &Node, action| hub.json(&["audit", "list", "--refused", "--action", action]);

    let entry = eventually("the unknown key", || {
        audited(&pair.hub, "device.connect").get(0).cloned()
    });
    assert_eq!(entry["subject"], "127.0.0.1");
    assert!(
        entry["detail"].as_str().unwrap().contains("unknown key"),
        "{entry}"
    );

    let mut head_end = pair.hub.connect();
    assert_eq!(head_end.code(&apdu::command(0)), ISC);
    eventually("the denial", || {
        audited(&pair.hub, "message.forward").get(0).cloned()
    });
    for id in 1..=500 {
        assert_eq!(head_end.code(&apdu::command(id)), ISC);
    }
    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();
    let entries = audited(&pair.hub, "message.forward");
    assert_eq!(entries.as_array().unwrap().len(), 2);
    assert!(
        entries[1]["detail"]
            .as_str()
            .unwrap()
            .starts_with("500 refusals"),
        "{entries}"
    );
    pair.hub.run(&["audit", "verify"]).success();
}
