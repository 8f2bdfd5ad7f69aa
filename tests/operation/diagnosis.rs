//! `amphikey doctor` and the test read: each fault is put in the real path, and must be named.

use std::fs::{self, Permissions};
use std::net::{Shutdown, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::thread;

use serde_json::{Value, json};

use crate::support::apdu::{self, HEAD_END, ISC};
use crate::support::auditor::export;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::proxy::Proxy;
use crate::support::tools::SimulatedMeter;
use crate::support::{LOCALHOST, contains, eventually, free_address};

const KEY: &str = "2:000102030405060708090a0b0c0d0e0f";
const PASSWORD: &str = "open sesame";
/// For a probe that will be answered, so that a loaded machine is not taken for a fault.
const AMPLE: [&str; 2] = ["--timeout", "60"];

#[track_caller]
fn doctor(node: &Node, args: &[&str]) -> Value {
    let finished = node.run(&[&["doctor", "--json"], args].concat());
    let report: Value = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    assert_eq!(
        finished.code,
        Some((report["ok"] != true).into()),
        "{report:#}"
    );
    report
}

fn probe(node: &Node, meter: &str) -> Value {
    doctor(node, &[&[meter][..], &AMPLE].concat())
}

fn failed<'a>(report: &'a Value, list: &str) -> Vec<&'a Value> {
    let all = report[list].as_array().unwrap().iter();
    all.filter(|entry| entry["verdict"] == "failed").collect()
}

/// Each failing hop, with its obstacle.
#[track_caller]
fn failing_hops(report: &Value) -> String {
    let name = |hop: &Value| {
        assert!(hop["remedy"].is_string(), "{hop}");
        format!(
            "{}: {}",
            hop["place"].as_str().unwrap(),
            hop["obstacle"].as_str().unwrap()
        )
    };
    failed(report, "path")
        .into_iter()
        .map(name)
        .collect::<Vec<_>>()
        .join(", ")
}

fn failing_checks(node: &Node) -> Vec<Value> {
    let report = doctor(node, &[]);
    failed(&report, "checks")
        .iter()
        .map(|check| check["subject"].clone())
        .collect()
}

#[test]
fn a_sound_path_passes_whatever_the_allow_list_and_only_a_read_reaches_the_meter() {
    let meter = Peer::obliging();
    let pair = Pair::direct("tcp", &["--allow", "192.0.2.0/24"]).start_with(&meter);

    let report = probe(&pair.hub, ".123.1");
    let path = report["path"].as_array().unwrap();
    let places: Vec<_> = path.iter().map(|hop| &hop["place"]).collect();
    assert_eq!(
        places,
        ["head-end", "hub", "link", "field-gateway", "meter"]
    );
    assert!(
        report["ok"] == true && path.iter().all(|hop| hop["verdict"] == "ok"),
        "{report:#}"
    );
    assert_eq!(path[3]["label"], DEVICE);
    assert_eq!(pair.hub.messages(), [2, 0]);
    assert_eq!(apdu::service(&meter.received()[0]), [0x30, 0, 1]);
    eventually("the probe's connection to close", || {
        (meter.open_connections() == 0).then_some(())
    });

    pair.hub.add_rule("action = \"authenticated\"");
    let text = pair.hub.run(&["doctor", ".123.1", "--timeout", "60"]);
    assert!(
        text.success().contains("goes in authenticated mode"),
        "{text:#?}"
    );
    assert_eq!(pair.hub.messages(), [2, 2]);

    let report = probe(&pair.field, ".123.1");
    let verdicts = [2, 3, 4].map(|hop| &report["path"][hop]["verdict"]);
    assert_eq!(verdicts, ["ok"; 3], "{report:#}");

    assert_eq!(pair.hub.connect().next(), None);
    assert_eq!(probe(&pair.hub, ".123.1")["path"][0]["verdict"], "warning");
}

#[test]
fn each_fault_at_the_meter_is_told_apart_from_both_ends() {
    let guarded = SimulatedMeter::start(".123.1", &["--key", KEY], None);
    let strict = Peer::start(|request, connection| connection.send(&apdu::reply(request, &[ISC])));
    let rude = Peer::start(|_, connection| drop(connection.0.shutdown(Shutdown::Both)));
    let foreign = Peer::start(|_, connection| {
        let request = apdu::message(
            &[0x7b, 0x63],
            HEAD_END,
            0x0100_0000,
            &apdu::epsem(0x80, &[]),
        );
        connection.send(&apdu::reply(&request, apdu::OK));
    });
    let web = Peer::start(|_, connection| connection.send(b"HTTP/1.1 400 Bad Request\r\n\r\n"));
    let silent = Peer::silent();
    let cases = [
        (guarded.udp_url(), ""),
        (strict.url(), ""),
        (guarded.url(), "meter: wrong-ap-title"),
        (foreign.url(), "meter: wrong-ap-title"),
        (
            format!("tcp://{}", free_address(LOCALHOST)),
            "meter: meter-unreachable",
        ),
        (
            format!("udp://{}", free_address(LOCALHOST)),
            "meter: meter-unreachable",
        ),
        (rude.url(), "meter: meter-hangs-up"),
        (web.url(), "meter: bad-answer"),
    ];
    let pair = Pair::direct("tcp", &[]);
    for (number, (url, _)) in (1..).zip(&cases) {
        pair.hub.add_meter(&format!(".123.{number}"), DEVICE, url);
    }
    pair.hub.add_meter(".123.50", DEVICE, &silent.url());
    let pair = pair.start();
    eventually("the meters to be stored", || {
        pair.field.json(&["meter", "list"]).get(0).cloned()
    });

    for (node, place) in [(&pair.hub, "hub"), (&pair.field, "field-gateway")] {
        for (number, (_, expected)) in (1..).zip(&cases) {
            let report = probe(node, &format!(".123.{number}"));
            assert_eq!(failing_hops(&report), *expected, "{report:#}");
        }
        assert_eq!(
            failing_hops(&probe(node, ".123.98")),
            format!("{place}: not-registered")
        );
        eventually("the silent meter to be named", || {
            let report = doctor(node, &[".123.50", "--timeout", "2"]);
            (failing_hops(&report) == "meter: meter-silent").then_some(())
        });
    }
}

#[test]
fn policy_floor_and_trust_are_told_apart() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let hops = |node: &Node, meter| failing_hops(&probe(node, meter));

    pair.hub
        .add_rule("tables = [\"ST23\"]\naction = \"deny\"\nreason = \"billing is closed\"");
    let denied = pair.hub.run(&["doctor", ".123.1", "--table", "23"]);
    denied.assert_fails(1, "the first failure is at: hub");
    assert!(denied.stdout.contains("billing is closed"), "{denied:#?}");
    eventually("the field gateway to deny it too", || {
        let report = doctor(&pair.field, &[".123.1", "--table", "23"]);
        (failing_hops(&report) == "field-gateway: policy-denies").then_some(())
    });
    assert_eq!(hops(&pair.hub, ".123.1"), "");

    pair.field.edit_config(|config| {
        let others = config
            .lines()
            .filter(|line| !line.starts_with("deniable_classes"));
        let config = others.collect::<Vec<_>>().join("\n");
        config.replace("\n[field]", "\n[field]\ndeniable_classes = []")
    });
    pair.field.run(&["config", "reload"]).success();
    let received = meter.received().len();
    for node in [&pair.hub, &pair.field] {
        assert_eq!(hops(node, ".123.1"), "field-gateway: floor-refuses");
    }
    assert_eq!(meter.received().len(), received);

    pair.field.kill();
    pair.hub.wait_for_sessions(0);
    assert_eq!(hops(&pair.hub, ".123.1"), "link: device-offline");
    pair.hub.run(&["device", "revoke", DEVICE]).success();
    assert_eq!(hops(&pair.hub, ".123.1"), "link: device-revoked");

    let newcomer = Node::field(LOCALHOST, "tcp://127.0.0.1:1", &pair.hub.key_file(), &[]);
    pair.hub
        .run(&["device", "add", "new", "--key", &newcomer.key_file()])
        .success();
    pair.hub.add_meter(".123.2", "new", &meter.url());
    assert_eq!(hops(&pair.hub, ".123.2"), "link: device-unverified");

    pair.hub.kill();
    assert_eq!(
        hops(&pair.hub, ".123.2"),
        "hub: not-running, link: device-unverified"
    );
}

#[test]
fn a_black_hole_is_not_blamed_on_the_meter_and_other_questions_do_not_wait() {
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    let pair = pair.start_with(&meter);
    let api = pair.hub.api("viewer");
    proxy.black_hole();

    thread::scope(|scope| {
        let diagnosis = scope.spawn(|| doctor(&pair.hub, &[".123.1", "--timeout", "8"]));
        // A request is open only while the probe lasts.
        eventually("an answer during the probe", || {
            (api.get("/api/v1/status").expect(200)["open_requests"] != 0).then_some(())
        });
        assert_eq!(failing_checks(&pair.field), ["link"]);
        assert_eq!(
            failing_hops(&diagnosis.join().unwrap()),
            "link: link-silent"
        );
    });
}

#[test]
fn a_stopped_node_is_checked_as_far_as_its_files_go() {
    let wan = free_address(LOCALHOST);
    let hub = Node::hub_on_sqlite(wan, &[]);
    assert_eq!(failing_checks(&hub), ["service"]);

    let _taken = TcpListener::bind(wan).unwrap();
    for path in [hub.dir.clone(), hub.dir.join("identity.pem")] {
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    fs::write(hub.dir.join("identity.pem"), "no key").unwrap();
    fs::write(hub.dir.join("registry.db"), "").unwrap();
    assert_eq!(
        failing_checks(&hub),
        ["keys", "permissions", "registry", "service", "ports"]
    );
    assert_eq!(failing_hops(&probe(&hub, ".123.1")), "hub: gateway-trouble");

    hub.edit_config(|config| config + "apdu_bytes = \"big\"\n");
    assert_eq!(failing_checks(&hub), ["configuration"]);
}

#[test]
fn a_test_read_decodes_the_table_and_keeps_no_secret() {
    let meter = SimulatedMeter::start(
        ".123.1",
        &["--key", KEY, "--serial", "A-17"],
        Some(PASSWORD),
    );
    let pair = Pair::direct("tcp", &[]);
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    let pair = pair.start();
    eventually("the meters to be stored", || {
        pair.field.json(&["meter", "list"]).get(0).cloned()
    });
    let order = |key: &str, password: &str| json!({ "meter": ".123.1", "table": "ST1", "key": key, "password": password, "timeout_seconds": 60 });

    for node in [&pair.hub, &pair.field] {
        let api = node.api("operator");
        let send = |order| api.send("POST", "/api/v1/test-reads", order);
        let read = send(order(KEY, PASSWORD)).expect(200);
        assert_eq!(read["fields"]["serial_number"], "A-17", "{read:#}");
        assert_eq!(read["mode"], "authenticated");

        for (key, password, advice) in [("", "", "key"), (KEY, "wrong", "password")] {
            let failure = &send(order(key, password)).expect(200)["failure"];
            assert_eq!(failure["obstacle"], "meter-refuses");
            assert!(
                failure["remedy"].as_str().unwrap().contains(advice),
                "{failure}"
            );
        }
        assert_eq!(send(order(&KEY[..30], "")).expect(422)["field"], "key");
        send(json!({ "meter": ".123.2", "table": "1" })).expect(404);

        let audited = node.json(&["audit", "list", "--action", "meter.read"]);
        assert_eq!(audited[0]["detail"], "ST1 was read");
        assert_eq!(audited[0]["actor"], "token:operator");
        let files = fs::read_dir(&node.dir)
            .unwrap()
            .filter_map(|file| fs::read(file.ok()?.path()).ok());
        for content in files.chain([node.log().into_bytes()]) {
            for secret in [&KEY[2..30], PASSWORD] {
                assert!(!contains(&content, secret.as_bytes()));
            }
        }
    }

    let admin = pair.hub.api("admin");
    pair.hub.add_rule("action = \"authenticated\"");
    admin
        .send("POST", "/api/v1/test-reads", order("", PASSWORD))
        .expect(200);
    let file = eventually("its evidence", || {
        let listed = pair.hub.json(&["evidence", "list"]);
        let is_stored = listed.to_string().contains("security, ");
        is_stored.then(|| export(&pair.hub, &["--include-passwords"]))
    });
    assert!(contains(&file, b"token:admin") && !contains(&file, PASSWORD.as_bytes()));

    let viewer = pair.hub.api("viewer");
    viewer
        .send("POST", "/api/v1/test-reads", order(KEY, PASSWORD))
        .expect(403);
    assert_eq!(
        viewer
            .get("/api/v1/doctor?meter=.123.1&timeout_seconds=60")
            .expect(200)["ok"],
        true
    );
    viewer
        .get("/api/v1/doctor?meter=.123.1&timeout_seconds=61")
        .expect(422);
    viewer
        .get("/api/v1/doctor?meter=.123.1&listener=none")
        .expect(404);
}
