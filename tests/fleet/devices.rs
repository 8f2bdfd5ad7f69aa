//! The device directory: finding, importing, revoking and replacing.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use amphikey::{Algorithm, Identity, PublicKey};
use serde_json::{Value, json};

use crate::support::apdu::{self, ISC, METER, NETR, OK};
use crate::support::api::Reply;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::{LOCALHOST, eventually, free_address};

fn new_key() -> PublicKey {
    let identity = Identity::generate(Algorithm::MlDsa65, &mut rand::rng());
    identity.unwrap().public_key().clone()
}

fn hub() -> Node {
    Node::hub(free_address(LOCALHOST), &["--signature", "ml-dsa"])
}

fn csv(rows: &[(&str, &PublicKey)]) -> String {
    let rows = rows
        .iter()
        .map(|(name, key)| format!("{name},\"{}\"\n", key.to_pem().replace('\n', " ")));
    format!("name,public key\n{}", rows.collect::<String>())
}

fn standings(hub: &Node) -> Vec<String> {
    let devices = hub.json(&["device", "list"]);
    let standing = |device: &Value| {
        [&device["name"], &device["trust"]]
            .map(|text| text.as_str().unwrap())
            .join(" ")
    };
    devices.as_array().unwrap().iter().map(standing).collect()
}

#[test]
fn devices_are_paged_searched_filtered_and_counted() {
    let mut hub = hub();
    let names = ["100%", "Pole-1", "pole-1", "POLE-2", "pole-3", "yard/7"];
    let keys = names.map(|_| new_key());
    let rows: Vec<_> = names.into_iter().zip(&keys).collect();
    hub.run(&[
        "device",
        "import",
        &hub.file("keys.csv", csv(&rows)),
        "--trust",
    ])
    .success();
    hub.run(&["device", "revoke", "pole-1", "ghost"])
        .assert_fails(1, "no device \"ghost\"");
    hub.run(&["device", "revoke", "Pole-1", "pole-3"]).success();
    hub.add_device("POLE-2", &hub.file("new.pem", new_key().to_pem()));
    hub.start();

    let api = hub.api("operator");
    let walk = |query: &[(&str, &str)]| {
        let (mut found, mut after) = (Vec::new(), None::<String>);
        loop {
            let mut url =
                reqwest::Url::parse_with_params("x:/api/v1/devices?limit=1", query).unwrap();
            url.query_pairs_mut()
                .extend_pairs(after.map(|after| ("after", after)));
            let page = api.get(&url.as_str()[2..]).expect(200);
            found.extend(page["items"][0]["name"].as_str().map(String::from));
            after = page["next"].as_str().map(String::from);
            if after.is_none() {
                return found;
            }
        }
    };
    assert_eq!(walk(&[]), names);
    assert_eq!(walk(&[("search", "pOLE-")]), names[1..5]);
    assert_eq!(
        walk(&[("search", "pole"), ("trust", "revoked")]),
        ["Pole-1", "pole-3"]
    );
    assert_eq!(walk(&[("search", "%")]), [""; 0]);
    assert_eq!(
        walk(&[("search", &keys[5].fingerprint().to_string()[..9])]),
        ["yard/7"]
    );

    api.send("DELETE", "/api/v1/devices/yard%2F7", json!(null))
        .expect(204);
    let totals =
        json!({ "all": 5, "unverified": 0, "verified": 2, "key_changed": 1, "revoked": 2 });
    assert_eq!(api.get("/api/v1/device-totals").expect(200), totals);
    let revocations = api
        .get("/api/v1/audit?action=device.revoke&refused=false")
        .expect(200);
    assert_eq!(revocations["items"].as_array().unwrap().len(), 2);
}

#[test]
fn a_waiting_key_is_rejected_or_confirmed_by_its_fingerprint() {
    let mut hub = hub();
    hub.start();
    let (api, [old, wrong, new]) = (hub.api("operator"), [(); 3].map(|()| new_key()));
    let add = |name: &str, key: &PublicKey| {
        api.send(
            "POST",
            "/api/v1/devices",
            json!({ "name": name, "key": key.to_pem(), "trust": true }),
        )
    };
    let answer = |verb: &str, key: &PublicKey| {
        api.send(
            "POST",
            &format!("/api/v1/devices/a/{verb}"),
            json!({ "fingerprint": key.fingerprint().to_string() }),
        )
    };

    assert_eq!(add("a", &old).expect(201)["trust"], "verified");
    add("b", &old).expect(409);
    assert_eq!(
        add("a", &wrong).expect(201)["new_fingerprint"],
        wrong.fingerprint().to_string()
    );
    answer("reject", &new).expect(409);
    assert_eq!(answer("reject", &wrong).expect(200)["trust"], "verified");
    answer("trust", &wrong).expect(422);
    add("b", &wrong).expect(201);

    add("a", &new).expect(201);
    answer("trust", &new).expect(200);
    answer("trust", &old).expect(409);
    hub.run(&["group", "add", "north", "a"]).success();
    let mut detail = hub.json(&["device", "show", "a"]);
    // In a cluster the command adds what the API has with the device's link.
    if let Some(held_by) = detail.as_object_mut().unwrap().remove("held_by") {
        assert_eq!(held_by, api.get("/api/v1/links/a").expect(200)["held_by"]);
    }
    let usage = detail.as_object_mut().unwrap().remove("usage");
    assert_eq!(usage, Some(api.get("/api/v1/devices/a/usage").expect(200)));
    assert_eq!(detail, api.get("/api/v1/devices/a").expect(200));
    assert_eq!(
        (&detail["groups"], &detail["algorithm"]),
        (&json!(["north"]), &json!("ML-DSA-65"))
    );
    let keys: Vec<_> = detail["keys"]
        .as_array()
        .unwrap()
        .iter()
        .map(|key| json!([key["state"], key["fingerprint"]]))
        .collect();
    assert_eq!(
        keys,
        [("verified", new), ("revoked", old)]
            .map(|(state, key)| json!([state, key.fingerprint().to_string()]))
    );
}

#[test]
fn a_factory_list_goes_in_whole_or_not_at_all_and_can_be_repeated() {
    let mut hub = hub();
    let [a, b, c] = [(); 3].map(|()| new_key());
    let flawed = csv(&[("a", &a), ("a", &a), ("a", &b), ("c", &a)]) + "d,AAAA\n";
    let refused = hub.run(&[
        "device",
        "import",
        &hub.file("flawed.csv", &flawed),
        "--trust",
    ]);
    for mistake in [
        "line 4: line 2 has another key",
        "line 5: line 2 has the same key",
        "line 6: the key cannot",
        "3 mistake(s)",
    ] {
        refused.assert_fails(1, mistake);
    }
    let list = hub.file("keys.csv", csv(&[("a", &a), ("b", &b), ("a", &a)]));
    let import = |args: &[&str]| {
        let report = hub.json(&[&["device", "import"], args].concat());
        ["added", "trusted", "unchanged"].map(|count| report[count].as_u64().unwrap())
    };
    assert_eq!(import(&[&list, "--trust", "--dry-run"]), [2, 2, 0]);
    assert_eq!(standings(&hub), [""; 0]);

    // The keys come one way, and their fingerprints another.
    assert_eq!(import(&[&list]), [2, 0, 0]);
    let fingerprints = hub.file(
        "fingerprints.csv",
        format!("device;fingerprint\r\nb;{}\r\n", b.fingerprint()),
    );
    assert_eq!(import(&[&fingerprints, "--trust"]), [0, 1, 0]);
    assert_eq!(import(&[&list]), [0, 0, 2]);
    assert_eq!(standings(&hub), ["a unverified", "b verified"]);

    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [
        ("a.pem", a.to_pem()),
        ("c.PEM", c.to_pem()),
        ("notes.txt", String::new()),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    assert_eq!(
        import(&[folder.path().to_str().unwrap(), "--trust"]),
        [1, 2, 0]
    );

    hub.start();
    let api = hub.api("operator");
    let post = |query: &str, body: String| {
        Reply::to(
            api.request("POST", &format!("/api/v1/device-imports{query}"))
                .body(body),
        )
    };
    assert_eq!(
        post("?dry_run=true", flawed.clone()).expect(200)["mistakes"][0]["place"],
        "line 4"
    );
    post("", flawed).expect(422);
    post("", String::new()).expect(422);
    assert_eq!(
        post("?trust=true", format!("# d\n{}", new_key().to_pem())).expect(200)["is_applied"],
        true
    );
    assert_eq!(
        standings(&hub),
        ["a verified", "b verified", "c verified", "d verified"]
    );
}

#[test]
fn no_list_can_change_a_key_or_bring_a_revoked_device_back() {
    let hub = hub();
    let [a, b, new_a, new_b] = [(); 4].map(|()| new_key());
    let first = hub.file("first.csv", csv(&[("a", &a), ("b", &b)]));
    let second = hub.file("second.csv", csv(&[("a", &new_a), ("b", &new_b)]));
    hub.run(&["device", "import", &first, "--trust"]).success();
    hub.run(&["device", "revoke", "b"]).success();
    hub.run(&["device", "import", &first, "--trust"]).success();
    assert_eq!(standings(&hub), ["a verified", "b revoked"]);

    for _ in 0..2 {
        assert_eq!(
            hub.json(&["device", "import", &second, "--trust"])["waiting"],
            json!(["a", "b"])
        );
        assert_eq!(standings(&hub), ["a key-changed", "b unverified"]);
    }
    assert_eq!(
        hub.json(&["device", "show", "a"])["fingerprint"],
        a.fingerprint().to_string()
    );
    hub.run(&["device", "reject", "b"]).success();
    assert_eq!(standings(&hub), ["a key-changed", "b revoked"]);
}

#[test]
fn revocation_in_mid_transfer_lets_nothing_more_pass_even_after_a_restart() {
    // The meter sends half of each answer, and the rest only when it is told to.
    let may_finish = Arc::new(AtomicBool::new(false));
    let meters = [(); 2].map(|()| {
        let told = Arc::clone(&may_finish);
        Peer::start(move |request, connection| {
            let answer = apdu::reply(request, &apdu::read_result(&[7; 20_000]));
            let (first, second) = answer.split_at(answer.len() / 2);
            connection.send(first);
            eventually("the revocation", || {
                told.load(Ordering::SeqCst).then_some(())
            });
            connection.send(second);
        })
    });
    let head_end = Peer::obliging();
    let pair = Pair::direct("tcp", &["--head-end", &head_end.url()]);
    pair.hub.add_meter(".123.2", DEVICE, &meters[1].url());
    let mut pair = pair.start_with(&meters[0]);
    let command = apdu::request(apdu::OTHER_METER, 2, &apdu::write(&[1]));
    let requests = [apdu::read(1), command];
    let mut open = requests.each_ref().map(|request| {
        let mut connection = pair.hub.connect();
        connection.send(request);
        connection
    });
    for meter in &meters {
        meter.wait_for(1);
    }

    pair.hub
        .api("operator")
        .send("POST", "/api/v1/devices/pole-7/revoke", json!(null))
        .expect(204);
    assert_eq!(pair.hub.status().unwrap()["sessions"], json!([]));
    may_finish.store(true, Ordering::SeqCst);
    for connection in &mut open {
        assert_eq!(apdu::service(&connection.next().unwrap()), [NETR]);
        assert_eq!(connection.code(&apdu::read(3)), NETR);
    }
    pair.field.wait_until("the device to know", |status| {
        status["healthy"] == false && status["sessions"] == json!([])
    });

    for node in [&mut pair.hub, &mut pair.field] {
        node.kill();
        node.start();
    }
    pair.hub.wait_for_log("its key is revoked");
    assert_eq!(pair.hub.connect().code(&apdu::command(4)), NETR);
    pair.field.connect().send(&apdu::report(METER, 5));
    (pair.field).wait_until("the message to wait", |it| it["outbox"]["stored"] == 1);
    assert_eq!(pair.hub.status().unwrap()["sessions"], json!([]));
    assert_eq!(standings(&pair.hub), ["pole-7 revoked"]);
    assert_eq!(meters.map(|it| it.received().len()), [1, 1]);
    assert!(head_end.received().is_empty());
}

#[test]
fn a_spare_takes_over_the_meters_and_the_place_in_the_policy() {
    let meter = Peer::obliging();
    let Pair {
        hub,
        mut field,
        wan,
    } = Pair::serving(&meter);
    hub.run(&["group", "add", "hospital", DEVICE]).success();
    hub.add_rule("# Ward 3.\ngroup = \"hospital\"\nclass = \"control\"\naction = \"deny\"");
    hub.add_rule("device = \"pole-7\"\nclass = \"telemetry\"\naction = \"authenticated\"");
    let policy = hub.run(&["policy", "export"]).stdout;
    field.kill();

    let mut spare = Node::field(LOCALHOST, &format!("tcp://{wan}"), &hub.key_file(), &[]);
    hub.run(&["device", "add", "spare", "--key", &spare.key_file()])
        .success();
    hub.run(&["device", "replace", DEVICE, "spare"])
        .assert_fails(1, "the spare must be verified");
    hub.run(&["device", "replace", DEVICE, DEVICE])
        .assert_fails(1, "its own spare");
    assert_eq!(standings(&hub), ["pole-7 verified", "spare unverified"]);

    hub.add_device("spare", &spare.key_file());
    spare.start();
    spare.wait_for_sessions(2);
    hub.run(&["device", "replace", DEVICE, "spare"]).success();
    assert_eq!(standings(&hub), ["pole-7 revoked", "spare verified"]);
    assert_eq!(hub.json(&["device", "show", "spare"])["meters"], 1);
    let (comments, rest) = policy.split_once("version = 1").unwrap();
    assert_eq!(
        hub.run(&["policy", "export"]).success(),
        format!("{comments}version = 1{}", rest.replace(DEVICE, "spare"))
    );

    assert_eq!(
        hub.connect().ask(&apdu::read(1)),
        apdu::reply(&apdu::read(1), OK)
    );
    assert_eq!(spare.messages(), [0, 2]);
    assert_eq!(hub.connect().code(&apdu::command(2)), ISC);
    hub.run(&["device", "remove", DEVICE]).success();
}
