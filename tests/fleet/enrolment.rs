//! From an empty folder to a gateway online, with one token.

use std::process::Stdio;
use std::{fs, thread};

use data_encoding::BASE32_NOPAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair, running_hub};
use crate::support::proxy::{Proxy, REPLY, Way, unwrap};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu, contains, eventually, free_address};

fn issue(hub: &Node, name: &str, options: &[&str]) -> String {
    let issued = hub.run(&[&["token", "issue", name], options].concat());
    issued.success().trim().into()
}

fn enrol(field: &Node, token: &str, options: &[&str]) -> Finished {
    let lan = field.lan.to_string();
    field.run(
        &[
            &["enrol", token, "--lan", &lan, "--web", "127.0.0.1:0"],
            options,
        ]
        .concat(),
    )
}

fn enrolled(token: &str) -> Node {
    let field = Node::empty(LOCALHOST);
    enrol(&field, token, &[]).success();
    field
}

#[track_caller]
fn assert_fails(token: &str, options: &[&str], message: &str) {
    let field = Node::empty(LOCALHOST);
    enrol(&field, token, options).assert_fails(1, message);
    assert!(!field.dir.join("amphikey.toml").exists());
}

fn newest_token(hub: &Node) -> Value {
    hub.json(&["token", "list"])[0].clone()
}

fn trust_of(hub: &Node) -> Value {
    hub.json(&["device", "list"])[0]["trust"].clone()
}

/// Flips a bit of the token's content, and makes its checksum right again.
fn altered(token: &str, index: usize) -> String {
    let (prefix, code) = token.rsplit_once('-').unwrap();
    let mut bytes = BASE32_NOPAD.decode(code.to_uppercase().as_bytes()).unwrap();
    bytes.truncate(bytes.len() - 4);
    bytes[index] ^= 1;
    bytes.extend(&Sha256::digest(&bytes)[..4]);
    format!("{prefix}-{}", BASE32_NOPAD.encode(&bytes))
}

#[test]
fn one_token_leads_from_an_empty_folder_to_a_meter_read() {
    for (scheme, signature) in [("tcp", "raccoon"), ("udp", "raccoon"), ("udp", "ml-dsa")] {
        let (meter, wan) = (Peer::obliging(), free_address(LOCALHOST));
        let url = format!("{scheme}://{wan}");
        let mut hub = Node::hub(wan, &["--public-url", &url, "--ap-title", ".7.7"]);
        hub.start();
        let token = issue(&hub, DEVICE, &[]);

        let mut field = Node::empty(LOCALHOST);
        let wrapped = format!("> {}\r\n> {}\r\n", &token[..70], &token[70..]);
        let lan = field.lan.to_string();
        let mut command = field.command(&["enrol", "-", "--lan", &lan, "--signature", signature]);
        command.args(["--web", "127.0.0.1:0"]);
        Finished::run(&mut command, wrapped.as_bytes()).success();
        hub.add_meter(".123.1", DEVICE, &meter.url());
        field.start();
        field.wait_until("the link", |status| status["healthy"] == true);
        assert_eq!(hub.connect().code(&apdu::read(1)), 0);
        assert_eq!(field.status().unwrap()["hub"]["url"], url);

        assert_eq!(newest_token(&hub)["used_by"], field.fingerprint());
        let entries = hub.json(&["audit", "list", "--action", "device.enrol"]);
        assert_eq!(entries[0]["subject"], DEVICE);
        assert!(entries[0]["origin"].as_str().unwrap().contains("127.0.0.1"));
    }
}

#[test]
fn a_used_expired_revoked_or_mistyped_token_fails_and_says_why() {
    let hub = running_hub(&[]);
    let used = issue(&hub, DEVICE, &[]);
    let field = enrolled(&used);
    assert_fails(&used, &[], "used by another gateway");
    enrol(&field, &used, &[]).assert_fails(1, "holds a node already");
    hub.run(&["token", "revoke", "1"])
        .assert_fails(1, "has been used");

    let revoked = issue(&hub, "b", &[]);
    hub.run(&["token", "revoke", "2"]).success();
    assert_fails(&revoked, &[], "has been revoked");

    let expired = issue(&hub, "c", &["--expires", "1s"]);
    eventually("its expiry", || {
        (newest_token(&hub)["state"] == "expired").then_some(())
    });
    assert_fails(&expired, &[], "expired at");

    let good = issue(&hub, "d", &[]);
    assert_fails(&good[..good.len() - 9], &[], "typing error");
    assert_fails("hunter2", &[], "not an enrolment token");
    assert_eq!(hub.json(&["device", "list"]).as_array().unwrap().len(), 1);
    let refusals = hub.json(&["audit", "list", "--action", "device.enrol", "--refused"]);
    assert_eq!(refusals.as_array().unwrap().len(), 3);
}

#[test]
fn an_altered_token_and_an_impostor_hub_get_nowhere() {
    let mut hub = Node::hub_on_sqlite(free_address(LOCALHOST), &["--ap-title", ".7.7"]);
    hub.start();
    let token = issue(&hub, DEVICE, &[]);
    // It has the link secret and the token's row, and lacks only the signing key.
    let wan = free_address(LOCALHOST);
    let mut impostor = Node::hub_on_sqlite(wan, &["--ap-title", ".7.7"]);
    for file in ["link-secret.pem", "registry.db", "registry.db-wal"] {
        fs::copy(hub.dir.join(file), impostor.dir.join(file)).unwrap();
    }
    impostor.start();

    let (url, unknown) = (format!("tcp://{wan}"), "does not know this token");
    thread::scope(|scope| {
        // In the hub's fingerprint, the id and the secret.
        for index in [0, 32, 48] {
            let token = altered(&token, index);
            scope.spawn(move || assert_fails(&token, &[], unknown));
        }
        assert_fails(&token, &["--hub", &url], unknown);
    });
    for node in [&hub, &impostor] {
        assert_eq!(node.json(&["device", "list"]), json!([]));
    }
    enrolled(&token);
}

#[test]
fn of_gateways_that_race_for_a_token_exactly_one_gets_it() {
    let hub = running_hub(&[]);
    let token = issue(&hub, DEVICE, &[]);
    let fields = [(); 4].map(|()| Node::empty(LOCALHOST));
    let outcomes = thread::scope(|scope| {
        let racers = fields
            .each_ref()
            .map(|field| scope.spawn(|| enrol(field, &token, &[])));
        racers.map(|racer| racer.join().unwrap().code)
    });
    let winners = Vec::from_iter(
        fields
            .iter()
            .zip(outcomes)
            .filter(|(_, code)| *code == Some(0)),
    );
    assert_eq!(winners.len(), 1);
    assert_eq!(newest_token(&hub)["used_by"], winners[0].0.fingerprint());
    assert_eq!(trust_of(&hub), "verified");
    assert_eq!(hub.status().unwrap()["alarms"], json!([]));
}

#[test]
fn a_token_is_spent_only_on_proof_and_a_lost_answer_can_be_fetched_again() {
    let (proxy, Pair { mut hub, .. }) =
        Proxy::with_pair("tcp", LOCALHOST, &["--signature", "ml-dsa"]);
    hub.set_limits("wan_apdu_bytes = 65000");
    hub.start();
    let token = issue(&hub, "new", &["--url", &proxy.url]);
    let field = Node::empty(LOCALHOST);
    let attempt = |done: &dyn Fn() -> bool| {
        let mut command = field.command(&["enrol", &token]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        eventually("the cut", || done().then_some(()));
        child.kill().unwrap();
        child.wait().unwrap();
    };
    // Only a signed Reply is cut into offset writes.
    let is_signed_reply = |apdu: &[u8]| {
        matches!(
            apdu::service(apdu),
            [0x4f, _, _, _, _, _, _, _, 0x01, REPLY, ..]
        )
    };

    proxy.meddle(move |_, apdu| Vec::from_iter((!is_signed_reply(&apdu)).then_some(apdu)));
    attempt(&|| {
        proxy
            .recording()
            .iter()
            .any(|(_, apdu)| is_signed_reply(apdu))
    });
    assert_eq!(newest_token(&hub)["state"], "open");

    let mut has_proved = false;
    proxy.meddle(move |way, apdu| {
        has_proved |= is_signed_reply(&apdu);
        let is_lost = has_proved && way == Way::ToField && unwrap(&apdu).is_some();
        Vec::from_iter((!is_lost).then_some(apdu))
    });
    attempt(&|| newest_token(&hub)["state"] == "used");
    assert!(!field.dir.join("amphikey.toml").exists());

    proxy.behave();
    enrol(&field, &token, &[]).success();
    assert_eq!(newest_token(&hub)["used_by"], field.fingerprint());
}

#[test]
fn a_changed_key_waits_for_approval_unless_the_token_replaces_the_gateway() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let key_in_force = |hub: &Node| hub.key_status()["fingerprint"].clone();

    let issued = pair.hub.run(&["token", "issue", DEVICE]);
    assert!(issued.stderr.contains("has a key in force"));
    let mut other = enrolled(issued.success());
    other.start();
    pair.hub.wait_for_log("its key is unverified");
    assert_eq!(trust_of(&pair.hub), "key-changed");
    assert_eq!(key_in_force(&pair.hub), pair.field.fingerprint());
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);
    other.kill();

    pair.field.kill();
    let mut spare = enrolled(&issue(&pair.hub, DEVICE, &["--replace"]));
    spare.start();
    spare.wait_until("the link", |status| status["healthy"] == true);
    assert_eq!(trust_of(&pair.hub), "verified");
    assert_eq!(key_in_force(&pair.hub), spare.fingerprint());
    assert_eq!(pair.hub.connect().code(&apdu::read(2)), 0);
    pair.field.start();
    pair.hub.wait_for_log("its key is revoked");
}

#[test]
fn a_token_can_leave_the_key_to_be_approved() {
    let hub = running_hub(&[]);
    let mut field = enrolled(&issue(&hub, DEVICE, &["--needs-approval"]));
    assert_eq!(trust_of(&hub), "unverified");
    hub.run(&["device", "trust", DEVICE, &field.fingerprint()])
        .success();
    field.start();
    field.wait_until("the link", |status| status["healthy"] == true);
}

#[test]
fn the_hub_must_know_its_public_address_and_stores_no_secret() {
    let hub = Node::empty(LOCALHOST);
    hub.run(&["init", "hub"]).success();
    hub.run(&["token", "issue", DEVICE])
        .assert_fails(1, "--url");
    let url = format!("tcp://{}", free_address(LOCALHOST));
    let replace = ["token", "issue", "typo", "--replace", "--url", &url];
    hub.run(&replace)
        .assert_fails(1, "no device \"typo\" to replace");

    let token = issue(&hub, DEVICE, &["--url", &url]);
    assert_fails(&token, &["--wait", "2"], "safe to run this command again");
    let code = token.rsplit_once('-').unwrap().1.to_uppercase();
    let bytes = BASE32_NOPAD.decode(code.as_bytes()).unwrap();
    let registry = fs::read(hub.dir.join("registry.db")).unwrap();
    assert!(contains(&registry, &bytes[32..48]), "the id is stored");
    assert!(!contains(&registry, &bytes[48..80]) && !contains(&registry, token.as_bytes()));
}

#[test]
fn tokens_are_issued_listed_and_revoked_through_the_api() {
    const TOKENS: &str = "/api/v1/enrolment-tokens";
    let hub = running_hub(&[]);
    let api = hub.api("operator");
    let issue = |body| api.send("POST", TOKENS, body);
    issue(json!({"device": "a", "seconds": 0})).expect(422);
    enrolled(
        issue(json!({"device": "a"})).expect(201)["token"]
            .as_str()
            .unwrap(),
    );
    let id = issue(json!({"device": "b", "purpose": "approve"})).expect(201)["id"].clone();
    api.send("DELETE", &format!("{TOKENS}/{id}"), json!({}))
        .expect(204);

    let first = api.get(&format!("{TOKENS}?limit=1")).expect(200);
    assert_eq!(first["items"][0]["state"], "revoked");
    let next = first["next"].as_str().unwrap();
    let rest = api.get(&format!("{TOKENS}?after={next}")).expect(200);
    assert_eq!(rest["items"][0]["state"], "used");
    assert!(rest["items"][0].get("token").is_none());
}

#[test]
fn open_tokens_end_with_what_they_were_issued_for() {
    let hub = running_hub(&[]);
    let open = || {
        let tokens = hub.json(&["token", "list"]);
        let open = tokens
            .as_array()
            .unwrap()
            .iter()
            .filter(|token| token["state"] == "open");
        Value::from_iter(open.map(|token| json!([token["device"], token["purpose"]])))
    };
    let issue_both = || [&[][..], &["--replace"]].map(|options| issue(&hub, DEVICE, options));
    let (spare, mislaid) = (issue(&hub, "spare", &[]), issue(&hub, DEVICE, &[]));
    enrolled(&issue(&hub, DEVICE, &[]));
    assert_eq!(open(), json!([["spare", "enrol"]]));
    assert_fails(&mislaid, &[], "has been revoked");
    enrolled(&spare);

    issue_both();
    hub.run(&["device", "revoke", DEVICE]).success();
    assert_eq!(open(), json!([[DEVICE, "replace"]]));
    issue_both();
    hub.run(&["device", "replace", DEVICE, "spare"]).success();
    assert_eq!(open(), json!([]));
    issue_both();
    hub.run(&["device", "remove", DEVICE]).success();
    assert_eq!(open(), json!([]));
}

#[test]
fn a_spare_with_the_old_gateways_key_is_declined_and_keeps_its_token() {
    let hub = running_hub(&[]);
    let spare = enrolled(&issue(&hub, DEVICE, &[]));
    fs::remove_file(spare.dir.join("amphikey.toml")).unwrap();
    let token = issue(&hub, DEVICE, &["--replace"]);
    enrol(&spare, &token, &[]).assert_fails(1, "empty its state folder");

    fs::remove_dir_all(&spare.dir).unwrap();
    enrol(&spare, &token, &[]).success();
    assert_eq!(hub.key_status()["fingerprint"], spare.fingerprint());
}
