//! A deny stops all that may be what it names, and no change lifts it unconfirmed.

use c1222::security::{Key, SecurityContext};
use c1222::{Apdu, SecurityMode};
use rusqlite::Connection as Database;
use serde_json::json;

use super::with_rule;
use crate::support::apdu::{self, HEAD_END, ISC, METER};
use crate::support::browser::{Browser, prefilled};
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};

const HOSPITAL: &str =
    "group = 'hospital'\nclass = 'control'\naction = 'deny'\nreason = 'never disconnect'";
const KEYS: &str = "tables = ['ST42']\naction = 'deny'";
const OPENS: &str = "lets through what is denied today";
const BOX: &str = "Let through what is denied today";

fn sealed(key_id: u8, cleartext: &[u8]) -> Vec<u8> {
    let context = SecurityContext::new(key_id, Key::new(&[7; 16]));
    let apdu = Apdu::parse(cleartext).unwrap();
    context.seal(&apdu, SecurityMode::Encrypted, 1).unwrap()
}

fn write_to(table: u16, id: u32) -> Vec<u8> {
    let service = [&[0x40], &table.to_be_bytes()[..], &apdu::table_data(b"k")].concat();
    apdu::request(METER, id, &service)
}

/// A hub with `.123.1` behind the hospital's gateway, and the gateways `ward` and `street`.
fn hospital() -> Node {
    let hub = Pair::direct("tcp", &[]).hub;
    for name in ["ward", "street"] {
        hub.add_fresh_device(name);
    }
    hub.add_meter(".123.1", DEVICE, "tcp://127.0.0.1:1");
    hub.run(&["group", "add", "hospital", DEVICE, "ward"])
        .success();
    hub.add_rule(HOSPITAL);
    hub
}

fn device_of_meter(hub: &Node) -> serde_json::Value {
    hub.json(&["meter", "show", ".123.1"])["device"].clone()
}

fn needs_confirming(hub: &Node, command: &[&str], words: &str) {
    let changes = || hub.json(&["audit", "verify"])["changes"].clone();
    let (before, refused) = (changes(), hub.run(command));
    refused.assert_fails(1, OPENS);
    assert!(
        refused.stderr.contains(words) && refused.stderr.contains("--allow-denied"),
        "{refused:?}"
    );
    assert_eq!(changes(), before);
    hub.run(&[command, &["--allow-denied"]].concat()).success();
}

#[test]
fn a_deny_on_commands_stops_an_encrypted_one_unless_a_rule_says_otherwise() {
    let meter = Peer::obliging();
    let Pair {
        hub, field: _field, ..
    } = Pair::serving(&meter);
    hub.run(&["group", "add", "hospital", DEVICE]).success();
    let said = hub.add_rule(HOSPITAL);

    assert_eq!(hub.connect().code(&sealed(1, &apdu::command(1))), ISC);
    assert_eq!(meter.received().len(), 0);
    assert!(said.contains("may stop encrypted billing reads"), "{said}");
    assert_eq!(hub.connect().code(&apdu::read(2)), 0);

    hub.add_rule("class = 'opaque'\nkey_id = 2\naction = 'deniable'");
    assert_eq!(hub.connect().code(&sealed(2, &apdu::read(3))), 0);
    assert_eq!(hub.connect().code(&sealed(1, &apdu::command(4))), ISC);

    let text = hub.run(&["policy", "export"]).stdout;
    let text = text.replace(HOSPITAL, &format!("{HOSPITAL}\nexcept = ['unreadable']"));
    needs_confirming(
        &hub,
        &["policy", "import", &hub.file("p.toml", text)],
        "an encrypted message",
    );
    assert_eq!(hub.connect().code(&sealed(1, &apdu::command(5))), 0);
    assert_eq!(hub.connect().code(&apdu::command(6)), ISC);
}

#[test]
fn a_deny_on_commands_stops_ciphertext_that_comes_as_a_reply() {
    let head_end = Peer::start(|report, connection| {
        connection.send(&sealed(1, &apdu::reply(report, &apdu::write(b"off"))))
    });
    let meter = Peer::silent();
    let pair = Pair::direct("tcp", &["--head-end", &head_end.url()]).start_with(&meter);
    let is_delivered = |id| {
        let reply = pair.field.connect().ask(&apdu::report(METER, id));
        apdu::element(&reply, 0xac).is_some()
    };
    pair.hub.add_rule("class = 'opaque'\naction = 'deny'");
    assert!(is_delivered(1));
    pair.hub
        .add_rule("class = 'control'\nlistener = 'dialled'\naction = 'deny'");
    assert!(!is_delivered(2));
    assert_eq!(head_end.received().len(), 2);
}

#[test]
fn a_deny_on_a_table_stops_every_way_to_it() {
    let meter = Peer::obliging();
    let Pair {
        hub, field: _field, ..
    } = Pair::serving(&meter);
    hub.add_rule(KEYS);
    hub.add_rule("class = 'telemetry'\ntables = [23]\naction = 'deny'");
    let bundle = apdu::epsem(0x80, &[apdu::READ, &apdu::write(b"x")]);
    let ways = [
        ("pending", write_to(0x102a, 1)),
        ("encrypted", sealed(1, &write_to(42, 2))),
        ("segment", apdu::segment(3, &write_to(42, 3), 0..10)),
        ("reserved bit", write_to(0x802a, 4)),
        ("unknown service", apdu::request(METER, 5, &[0x80, 0, 42])),
        ("default read", apdu::request(METER, 6, &[0x3e])),
        ("bundled", apdu::message(METER, HEAD_END, 7, &bundle)),
    ];
    let passed = ways
        .iter()
        .filter(|(_, message)| hub.connect().code(message) != ISC);
    assert_eq!(Vec::from_iter(passed.map(|(way, _)| *way)), [""; 0]);
    assert_eq!(meter.received().len(), 0);
    assert_eq!(hub.connect().code(&write_to(0x1007, 8)), 0);
}

#[test]
fn a_deny_on_a_key_stops_it_in_segments() {
    let meter = Peer::obliging();
    let Pair {
        hub, field: _field, ..
    } = Pair::serving(&meter);
    hub.add_rule("key_id = 3\naction = 'deny'");
    let segment = apdu::segment(1, &sealed(3, &apdu::command(1)), 0..10);
    assert_eq!(hub.connect().code(&segment), ISC);
    assert_eq!(hub.connect().code(&sealed(2, &apdu::command(2))), 0);
    assert_eq!(hub.connect().code(&apdu::command(3)), 0);
}

#[test]
fn stored_rules_say_what_they_did_and_raise_an_alarm_until_each_is_reviewed() {
    let meter = Peer::obliging();
    let pair = Pair::on_sqlite();
    pair.hub
        .run(&["group", "add", "hospital", DEVICE])
        .success();
    // As the first release stores it, with no word of a format.
    let text = with_rule(&pair.hub, &format!("{HOSPITAL}\n\n[[rule]]\n{KEYS}"));
    let registry = Database::open(pair.hub.dir.join("registry.db")).unwrap();
    registry
        .execute("INSERT INTO policies (toml) VALUES (?)", [&text])
        .unwrap();
    let Pair {
        hub, field: _field, ..
    } = pair.start_with(&meter);
    let billing = |id| hub.connect().code(&sealed(2, &apdu::read(id)));

    assert_eq!(
        [billing(1), hub.connect().code(&apdu::command(2))],
        [0, ISC]
    );
    assert!(hub.has_alarm("as it did before the upgrade"));
    let shown = hub.run(&["policy", "show", "3"]).stdout;
    assert!(
        shown.contains("except = [\"unreadable\"]\nreviewed = false"),
        "{shown}"
    );

    // Neither another edit nor the review of another rule counts.
    hub.run(&["group", "add", "north"]).success();
    hub.run(&["policy", "review", "--keep", "2"]).success();
    assert!(hub.has_alarm("rule 1 of the policy denies control"));
    assert_eq!(hub.run(&["policy", "review"]).success().lines().count(), 1);
    hub.run(&["policy", "review", "--keep", "2"])
        .assert_fails(1, "no rule 2 that awaits");
    assert_eq!(billing(3), 0);

    let tighten = json!({ "decision": "tighten", "base": 5 });
    hub.api("operator")
        .send("POST", "/api/v1/policy/review", tighten)
        .expect(200);
    eventually("the alarm's end", || {
        (!hub.has_alarm("upgrade")).then_some(())
    });
    assert_eq!(billing(4), ISC);

    needs_confirming(&hub, &["policy", "rollback", "3"], "an encrypted message");
    assert_eq!(billing(5), 0);
    assert!(hub.has_alarm("1 more rule(s) await review"));

    let operator = Browser::new_user(&hub, "operator");
    assert!(
        operator
            .get("/policy")
            .text()
            .contains("Some rules await review")
    );
    let page = operator.get("/policy/rule?number=2").text();
    assert!(
        page.contains(
            r#"name="except_pending" aria-describedby="hint-except_pending" value="yes" checked"#
        ),
        "{page}"
    );
    let fields = [
        ("stamp", prefilled(&page, "stamp")),
        ("number", "2"),
        ("tables", "ST42"),
        ("action", "deny"),
        ("except_unreadable", "yes"),
    ];
    assert_eq!(operator.post("/policy/rule", &fields).status, 303);
    let review = operator.get("/policy/review").text();
    operator.post("/policy/review", &[("stamp", prefilled(&review, "stamp"))]);
    let rule = &hub.api("viewer").get("/api/v1/policy/rules").expect(200)[1];
    assert_eq!(
        rule,
        &json!({ "tables": ["ST42"], "action": "deny", "except": ["unreadable"] })
    );
}

#[test]
fn a_new_first_rule_or_an_emptied_group_must_be_confirmed() {
    let hub = hospital();
    let file = hub.file(
        "p.toml",
        with_rule(&hub, "class = 'control'\naction = 'authenticated'"),
    );
    needs_confirming(&hub, &["policy", "import", &file], "never disconnect");
    hub.run(&["policy", "rollback", "3"]).success();
    let check = hub.run(&["policy", "check", &file]);
    assert!(
        check
            .stderr
            .contains("lets through: a command, for device \"pole-7\" (and 1 more)"),
        "{check:?}"
    );

    needs_confirming(
        &hub,
        &["group", "remove", "hospital", DEVICE, "ward"],
        "pole-7",
    );
    hub.run(&["group", "add", "hospital", DEVICE]).success();
    needs_confirming(&hub, &["policy", "rollback", "1"], "a command");
    assert!(
        hub.json(&["audit", "list"])
            .to_string()
            .contains("confirmed to let through a command")
    );
}

#[test]
fn a_meter_leaves_a_denied_group_only_when_that_is_confirmed() {
    let hub = hospital();
    let update = |device| ["meter", "update", ".123.1", "--device", device];
    needs_confirming(
        &hub,
        &update("street"),
        "moved from \"pole-7\" to \"street\"",
    );
    hub.run(&update(DEVICE)).success();
    hub.run(&update("ward")).success();

    let list = hub.file(
        "m.csv",
        "ap_title,device,address\n.123.1,street,tcp://127.0.0.1:1\n",
    );
    let add = [
        "meter",
        "add",
        ".123.1",
        "--device",
        "street",
        "--address",
        "tcp://127.0.0.1:1",
    ];
    let import = ["meter", "import", &list];
    for (is_removed, command) in [(false, &import[..]), (true, &import), (true, &add)] {
        if is_removed {
            hub.run(&["meter", "remove", ".123.1"]).success();
        }
        needs_confirming(&hub, command, "moved from \"ward\" to \"street\"");
        assert_eq!(device_of_meter(&hub), "street");
        hub.run(&update("ward")).success();
    }

    hub.add_rule("device = 'street'\nclass = 'control'\naction = 'authenticated'");
    needs_confirming(
        &hub,
        &["device", "replace", "ward", "street"],
        "in place of \"ward\"",
    );
}

#[test]
fn the_api_asks_for_the_same_confirmation() {
    let mut hub = hospital();
    hub.start();
    let api = hub.api("operator");
    let meter = "/api/v1/meters/.123.1";
    let refusal = api
        .send("PATCH", meter, json!({ "device": "street" }))
        .expect(409);
    assert_eq!(refusal["field"], "allow_denied");
    api.send(
        "PATCH",
        meter,
        json!({ "device": "street", "allow_denied": true }),
    )
    .expect(200);

    let leave = || json!({ "remove": ["ward"] });
    api.send("PATCH", "/api/v1/groups/hospital", leave())
        .expect(409);
    api.send(
        "PATCH",
        "/api/v1/groups/hospital?allow_denied=true",
        leave(),
    )
    .expect(200);

    let toml = with_rule(&hub, "class = 'opaque'\naction = 'authenticated'");
    let preview = api
        .send("POST", "/api/v1/policy/preview", json!({ "toml": toml }))
        .expect(200);
    assert_eq!(preview["openings"].as_array().unwrap().len(), 1);
    let put = |allow| json!({ "toml": toml, "base": 4, "allow_denied": allow });
    api.send("PUT", "/api/v1/policy", put(false)).expect(409);
    assert_eq!(
        api.send("PUT", "/api/v1/policy", put(true)).expect(200)["openings"],
        preview["openings"]
    );
    let back = |allow| json!({ "revision": 1, "base": 5, "allow_denied": allow });
    api.send("POST", "/api/v1/policy/rollback", back(false))
        .expect(409);
    api.send("POST", "/api/v1/policy/rollback", back(true))
        .expect(200);
}

#[test]
fn the_pages_ask_for_the_same_confirmation() {
    let mut hub = hospital();
    hub.start();
    let operator = Browser::new_user(&hub, "operator");
    let confirm = |path: &str, fields: &[(&str, &str)], tick: &str| {
        let refused = operator.post(path, fields);
        assert_eq!(refused.status, 409, "{path}");
        assert_eq!(prefilled(&refused.text(), "allow_denied"), tick);
        let fields = [fields, &[("allow_denied", tick)]].concat();
        assert_eq!(operator.post(path, &fields).status, 303, "{path}");
    };

    let address = "tcp://127.0.0.1:1";
    let moved = [
        ("ap_title", ".123.1"),
        ("device", "street"),
        ("address", address),
        ("seen_device", DEVICE),
        ("seen_address", address),
    ];
    let for_another = [&moved[..], &[("allow_denied", "ward")]].concat();
    assert_eq!(operator.post("/meter/edit", &for_another).status, 409);
    confirm("/meter/edit", &moved, "street");

    // An import is confirmed for what its preview showed, and for no more.
    hub.run(&["meter", "update", ".123.1", "--device", "ward"])
        .success();
    let list = format!("ap_title,device,address\n.123.1,street,{address}\n");
    let import = |preview: &str, tick| {
        let fields = [
            ("upload", prefilled(preview, "upload")),
            ("allow_denied", tick),
        ];
        operator.post("/meters/import/apply", &fields).status
    };
    let preview = operator
        .upload("/meters/import", &operator.csrf, &list)
        .text();
    assert!(preview.contains(BOX), "{preview}");
    assert_eq!(import(&preview, ""), 409);
    hub.add_rule("device = 'ward'\naction = 'deny'");
    assert_eq!(import(&preview, "yes"), 409);
    let preview = operator
        .upload("/meters/import", &operator.csrf, &list)
        .text();
    assert_eq!(import(&preview, "yes"), 303);

    let page = operator.get("/policy/group?name=hospital").text();
    operator.post(
        "/policy/group",
        &[("stamp", prefilled(&page, "stamp")), ("name", "hospital")],
    );
    let review = operator.get("/policy/review").text();
    assert!(review.contains(OPENS) && review.contains(BOX), "{review}");
    confirm(
        "/policy/review",
        &[("stamp", prefilled(&review, "stamp"))],
        "yes",
    );
    confirm(
        "/policy/rollback",
        &[("revision", "3"), ("base", "5")],
        "yes",
    );

    hub.add_rule("device = 'street'\nclass = 'control'\naction = 'authenticated'");
    confirm(
        "/device/replace",
        &[("name", "ward"), ("spare", "street")],
        "street",
    );
}
