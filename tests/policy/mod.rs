//! Changing the policy safely: its tests, its history, trials of a draft, and a damaged one.

mod deny_rules;

use c1222::security::{Key, SecurityContext};
use c1222::{Apdu, Authentication, SecurityMode};
use rusqlite::Connection as Database;
use serde_json::{Value, json};

use crate::support::apdu::{self, HEAD_END, ISC, METER, OK, OTHER_METER};
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};

const DENY_COMMANDS: &str = "class = \"control\"\naction = \"deny\"\nreason = \"not today\"";

fn text(hub: &Node) -> String {
    hub.run(&["policy", "export"]).success().into()
}

/// The policy in force, tests and all, with one more rule at the top.
fn with_rule(hub: &Node, rule: &str) -> String {
    text(hub).replacen("[[rule]]", &format!("[[rule]]\n{rule}\n\n[[rule]]"), 1)
}

fn draft(hub: &Node, rule: &str) -> String {
    hub.file("draft.toml", with_rule(hub, rule))
}

fn revision(hub: &Node) -> Value {
    hub.json(&["policy", "history"])[0]["revision"].clone()
}

fn encrypted(called: &[u8], calling: &[u8], id: u32) -> Vec<u8> {
    apdu::message(called, calling, id, &[0x88, 1, 2, 3, 4, 5, 6, 7, 8])
}

#[test]
fn a_change_is_checked_noted_and_rolled_back_while_traffic_follows() {
    let meter = Peer::obliging();
    let Pair {
        hub, field: _field, ..
    } = Pair::serving(&meter);
    let (original, file) = (text(&hub), draft(&hub, DENY_COMMANDS));
    let change = "rule 1 added: control: deny (\"not today\")\n";

    let check = hub.run(&["policy", "check", &file]);
    assert_eq!(check.success(), change);
    assert!(
        check.stderr.contains("rule 3: it is never reached"),
        "{check:?}"
    );
    hub.run(&["policy", "import", &file, "--dry-run"]).success();
    assert_eq!(
        (revision(&hub), hub.connect().code(&apdu::command(1))),
        (json!(1), 0)
    );

    for _ in 0..2 {
        hub.run(&["policy", "import", &file, "--note", "storm"])
            .success();
    }
    assert_eq!(hub.connect().code(&apdu::command(2)), ISC);
    assert_eq!(hub.run(&["policy", "diff"]).success(), change);
    assert!(
        hub.run(&["policy", "diff", "2", "--text"])
            .success()
            .contains("\n+action = \"deny\"\n")
    );
    assert_eq!(hub.run(&["policy", "show", "1"]).success(), original);

    hub.run(&["policy", "rollback", "9"])
        .assert_fails(1, "no revision 9");
    hub.run(&["policy", "rollback", "1", "--allow-denied"])
        .success();
    assert_eq!(
        (text(&hub), hub.connect().code(&apdu::command(3))),
        (original, 0)
    );
    let history = hub.json(&["policy", "history"]);
    let notes: Vec<_> = history
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| &entry["note"])
        .collect();
    assert_eq!(notes, ["back to revision 1", "storm", "the default"]);
    assert!(history[1]["author"].as_str().unwrap().starts_with("local:"));
}

#[test]
fn a_policy_that_fails_its_own_tests_is_not_applied() {
    let hub = Pair::direct("tcp", &[]).hub;
    let file = draft(&hub, "action = \"deniable\"");
    let failure = "the test \"a command never goes unsigned\" fails: it expects authenticated (signed before delivery) or deny, but gets deniable (rule 1)";
    hub.run(&["policy", "check", &file])
        .assert_fails(1, failure);
    hub.run(&["policy", "import", &file])
        .assert_fails(1, failure);

    // A group is part of the policy, so the tests guard it too.
    hub.run(&["group", "add", "north", DEVICE]).success();
    let test =
        "[[test]]\nname = \"kept\"\ndevice = \"pole-7\"\nclass = \"control\"\nexpect = \"deny\"";
    let guarded = with_rule(&hub, "group = \"north\"\naction = \"deny\"") + test;
    hub.run(&["policy", "import", &hub.file("guarded.toml", guarded)])
        .success();
    hub.run(&["group", "remove", "north", DEVICE])
        .assert_fails(1, "the test \"kept\" fails");
    hub.run(&["group", "delete", "north"])
        .assert_fails(1, "rule 1 names the group");
    assert_eq!(
        hub.json(&["group", "list"]),
        json!([{ "name": "north", "devices": [DEVICE], "rules": [1] }])
    );
    assert_eq!(revision(&hub), 3);
}

#[test]
fn two_operators_cannot_overwrite_each_other() {
    let mut hub = Pair::direct("tcp", &[]).hub;
    hub.start();
    let (api, viewer) = (hub.api("operator"), hub.api("viewer"));
    let base = api.get("/api/v1/policy").expect(200)["revision"].clone();
    let [first, second] =
        [DENY_COMMANDS, "class = \"opaque\"\naction = \"deny\""].map(|rule| with_rule(&hub, rule));

    let preview = viewer
        .send("POST", "/api/v1/policy/preview", json!({ "toml": first }))
        .expect(200);
    assert_eq!(
        (&preview["base"], &preview["problems"]),
        (&base, &json!([]))
    );
    assert_eq!(preview["diff"]["changes"][0]["kind"], "added");
    let put = |toml: &str| {
        api.send(
            "PUT",
            "/api/v1/policy",
            json!({ "toml": toml, "base": base }),
        )
    };
    assert_eq!(put(&first).expect(200)["revision"], 2);

    let conflict = put(&second).expect(409);
    assert!(
        conflict["detail"]
            .as_str()
            .unwrap()
            .contains("token:operator put revision 2"),
        "{conflict}"
    );
    api.send("PUT", "/api/v1/policy", json!({ "toml": second }))
        .expect(422);
    api.send(
        "POST",
        "/api/v1/policy/rollback",
        json!({ "revision": 1, "base": 1 }),
    )
    .expect(409);
    api.send(
        "PATCH",
        "/api/v1/groups/north?base=1",
        json!({ "add": [DEVICE] }),
    )
    .expect(409);
    hub.run(&[
        "policy",
        "import",
        &hub.file("second.toml", second),
        "--base",
        "1",
    ])
    .assert_fails(1, "based on revision 1");
    assert_eq!(text(&hub), first);
    assert_eq!(
        viewer.get("/api/v1/policy/rules").expect(200)[0]["reason"],
        "not today"
    );

    let newest = viewer.get("/api/v1/policy/revisions?limit=1").expect(200);
    assert_eq!(
        (&newest["items"][0]["author"], &newest["next"]),
        (&json!("token:operator"), &json!("2"))
    );
    assert_eq!(
        viewer.get("/api/v1/policy/revisions/2/diff").expect(200),
        preview["diff"]
    );
}

#[test]
fn no_edit_can_leave_the_policy_naming_a_device_that_is_gone() {
    let hub = Pair::direct("tcp", &[]).hub;
    hub.run(&["group", "add", "north", "ghost"])
        .assert_fails(1, "no device \"ghost\"");
    hub.run(&["group", "add", "north", DEVICE]).success();
    let naming_it = hub.file("old.toml", text(&hub));
    hub.run(&["device", "remove", DEVICE])
        .assert_fails(1, "in the group \"north\"");

    hub.run(&["group", "delete", "north"]).success();
    hub.run(&["device", "remove", DEVICE]).success();
    let gone = "there is no device \"pole-7\", which the group \"north\" names";
    hub.run(&["policy", "rollback", "2"]).assert_fails(1, gone);
    hub.run(&["policy", "import", &naming_it])
        .assert_fails(1, gone);
    assert_eq!(revision(&hub), 3);
}

#[test]
fn a_hub_starts_with_a_damaged_policy_and_can_be_repaired_by_command_or_api() {
    let meter = Peer::obliging();
    let mut pair = Pair::on_sqlite().start_with(&meter);
    let api = pair.hub.api("operator");
    let damages = [
        "substr(toml, 1, length(toml) - 9)",
        "toml || CAST(x'23ff' AS TEXT)",
    ];
    for (damage, by_api) in damages.into_iter().zip([false, true]) {
        pair.hub.kill();
        let sql =
            format!("INSERT INTO policies (toml) SELECT {damage} FROM policies WHERE revision = 1");
        Database::open(pair.hub.dir.join("registry.db"))
            .unwrap()
            .execute(&sql, [])
            .unwrap();
        pair.hub.start();
        let (hub, mut again) = (&pair.hub, pair.hub.anonymous_api());
        again.token.clone_from(&api.token);

        assert!(hub.has_alarm("policy is damaged"));
        assert_eq!(hub.connect().code(&apdu::read(1)), ISC);
        assert_eq!(hub.json(&["device", "show", DEVICE])["trust"], "verified");
        again.get("/api/v1/devices/pole-7").expect(200);
        hub.run(&["policy", "diff"]).success();
        hub.run(&["group", "add", "north"])
            .assert_fails(1, "is damaged");
        let stored = again.get("/api/v1/policy").expect(200);
        assert!(stored["damage"].as_str().unwrap().starts_with("line "));

        if by_api {
            again
                .send(
                    "POST",
                    "/api/v1/policy/rollback",
                    json!({ "revision": 1, "base": stored["revision"] }),
                )
                .expect(200);
        } else {
            hub.run(&["policy", "rollback", "1"]).success();
        }
        hub.wait_until("the link", |status| status["sessions"] != json!([]));
        assert_eq!(hub.connect().code(&apdu::read(2)), 0);
        assert!(!hub.has_alarm("policy is damaged"));
    }
}

#[test]
fn explain_names_the_rule_that_the_gateway_applies() {
    let meter = Peer::obliging();
    let Pair {
        hub, field: _field, ..
    } = Pair::serving(&meter);
    hub.add_rule("device = 'pole-7'\ntables = ['ST42']\naction = 'deny'\nexcept = ['unreadable']");
    let secret_read = apdu::message(
        METER,
        HEAD_END,
        4,
        &apdu::epsem(0x80, &[apdu::READ, &[0x30, 0, 42]]),
    );

    for (message, rule) in [
        (apdu::read(1), 2),
        (apdu::command(2), 3),
        (encrypted(METER, HEAD_END, 3), 4),
        (secret_read, 1),
    ] {
        let explained = hub.json(&["policy", "explain", "--hex", &hex::encode(&message)]);
        let before = hub.messages();
        hub.connect().ask(&message);
        let after = hub.messages();
        let travelled = match [0, 1].map(|mode| after[mode] > before[mode]) {
            [true, _] => "deniable",
            [_, true] => "authenticated",
            _ => "deny",
        };
        assert_eq!(
            (&explained["rule"], &explained["action"]),
            (&json!(rule), &json!(travelled))
        );
    }

    let described = |flags: &[&str]| {
        hub.json(
            &[
                &["policy", "explain", "--class", "telemetry", "--table", "42"],
                flags,
            ]
            .concat(),
        )["rule"]
            .clone()
    };
    assert_eq!([described(&["--meter", ".123.1"]), described(&[])], [1, 2]);
    let lax = draft(&hub, "class = \"control\"\naction = \"deniable\"");
    let explained = hub.run(&["policy", "explain", "--class", "control", "--draft", &lax]);
    assert!(
        explained
            .success()
            .starts_with("control: deniable (rule 1)")
    );
    assert!(explained.stdout.contains("floor refuses control"));

    let answer = hex::encode(apdu::reply(&apdu::read(1), OK));
    hub.run(&["policy", "explain", "--hex", &answer])
        .assert_fails(1, "travels in the mode of its request");
    hub.run(&["policy", "explain", "--hex", "6003"])
        .assert_fails(1, "APDU 1");
    let tunnel = json!({ "message": { "class": "tunnel", "device": DEVICE } });
    assert_eq!(
        hub.api("viewer")
            .send("POST", "/api/v1/policy/explain", tunnel)
            .expect(200)["action"],
        "both"
    );
}

#[test]
fn a_rule_matches_the_caller_and_the_key_that_protects_a_message() {
    let meter = Peer::obliging();
    let Pair {
        hub, field: _field, ..
    } = Pair::serving(&meter);
    let file = draft(
        &hub,
        "calling = '.3'\naction = 'deny'\n\n[[rule]]\nkey_id = [2, 4]\naction = 'deniable'",
    );
    let sealed = |key_id, cleartext: Vec<u8>| {
        let context = SecurityContext::new(key_id, Key::new(&[7; 16]));
        let apdu = Apdu::parse(&cleartext).unwrap();
        context.seal(&apdu, SecurityMode::Encrypted, 1).unwrap()
    };
    let read_from =
        |caller, id| apdu::message(METER, caller, id, &apdu::epsem(0x80, &[apdu::READ]));
    let command = apdu::command(3);
    let mut labelled = Apdu::parse(&command).unwrap();
    labelled.authentication = Some(Authentication::C1222 {
        key_id: Some(2),
        iv: Some(1),
    });
    let traffic = [
        (sealed(2, apdu::read(1)), 2, "deniable"),
        (sealed(1, apdu::read(2)), 5, "authenticated"),
        (labelled.to_vec(), 4, "authenticated"),
        (
            apdu::segment(4, &sealed(2, apdu::read(4)), 0..10),
            4,
            "authenticated",
        ),
        (read_from(&[3, 1], 5), 1, "deny"),
        (read_from(&[31], 6), 3, "deniable"),
    ];

    let capture: Vec<_> = traffic.iter().flat_map(|case| case.0.clone()).collect();
    let capture = hub.file("traffic", capture);
    let rehearsal = hub.json(&["policy", "rehearse", &capture, "--draft", &file]);
    assert_eq!([&rehearsal["requests"], &rehearsal["changed"]], [6, 2]);
    let import = hub.run(&["policy", "import", &file]);
    import.success();
    assert!(import.stderr.contains("read-only rights"), "{import:?}");

    for (message, rule, action) in traffic {
        let explained = hub.json(&["policy", "explain", "--hex", &hex::encode(&message)]);
        assert_eq!(
            (&explained["rule"], &explained["action"]),
            (&json!(rule), &json!(action))
        );

        let before = hub.messages();
        let code = hub.connect().code(&message);
        let after = hub.messages();
        let travelled = match (code, [0, 1].map(|mode| after[mode] > before[mode])) {
            (0, [true, false]) => "deniable",
            (0, [false, true]) => "authenticated",
            (ISC, [false, false]) => "deny",
            other => panic!("rule {rule}: {other:?}"),
        };
        assert_eq!(travelled, action, "rule {rule}");
    }

    for (flags, expected) in [
        (["--key-id", "4"], "deniable (rule 2)"),
        (["--calling", ".3.9"], "deny (rule 1)"),
        (
            ["--key-id", "0"],
            "signed before delivery, answer not signed (rule 5)",
        ),
    ] {
        let explained =
            hub.run(&[&["policy", "explain", "--class", "opaque"][..], &flags].concat());
        assert!(explained.success().contains(expected), "{explained:?}");
    }
    let rules = hub.api("viewer").get("/api/v1/policy/rules").expect(200);
    assert_eq!(
        [&rules[0]["calling"], &rules[1]["key_id"]],
        [&json!(".3"), &json!([2, 4])]
    );
}

#[test]
fn a_rehearsal_judges_each_request_as_a_gateway_would_and_no_answer() {
    let hub = Pair::direct("tcp", &[]).hub;
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:1");
    let (read, command) = (apdu::read(1), apdu::command(2));
    let traffic = [
        read.clone(),
        apdu::reply(&read, OK),
        command.clone(),
        apdu::reply(&command, OK),
        encrypted(METER, HEAD_END, 3),
        // The first is an answer that does not name its request, and the second is unasked.
        encrypted(HEAD_END, METER, 4),
        encrypted(HEAD_END, METER, 5),
        apdu::report(METER, 6),
        apdu::segment(7, &read, 0..10),
        apdu::segment(7, &read, 10..read.len()),
        apdu::request(OTHER_METER, 8, &apdu::write(b"x")),
    ];
    let capture = hub.file("traffic", traffic.concat());
    let file = draft(
        &hub,
        "device = \"pole-7\"\nclass = \"control\"\naction = \"deny\"",
    );

    let report = hub.json(&["policy", "rehearse", &capture, "--draft", &file]);
    let totals =
        ["requests", "answers", "changed", "unregistered", "faults"].map(|name| &report[name]);
    assert_eq!(totals, [8, 3, 4, 1, 0]);
    let kinds = report["kinds"].as_array().unwrap().iter();
    let kinds: Vec<_> = kinds
        .map(|kind| {
            json!([
                kind["count"],
                kind["direction"],
                kind["class"],
                kind["in_force"]["action"],
                kind["draft"]["action"]
            ])
        })
        .collect();
    assert_eq!(
        json!(kinds),
        json!([
            [1, "to-meter", "telemetry", "deniable", "deniable"],
            [1, "to-meter", "control", "authenticated", "deny"],
            [1, "to-meter", "control", "authenticated", "authenticated"],
            [2, "to-meter", "opaque", "authenticated", "deny"],
            [1, "to-meter", "opaque", "authenticated", "deny"],
            [2, "from-meter", "telemetry", "deniable", "deniable"],
        ])
    );
    assert_eq!(revision(&hub), 1);
    hub.run(&["policy", "rehearse", &file])
        .assert_fails(1, "the capture holds no C12.22");
}
