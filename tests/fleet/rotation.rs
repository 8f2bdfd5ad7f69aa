//! Every kind of key is replaced from the hub, and no crash or absence strands a gateway.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use amphikey::{Identity, LinkKey, Mode};
use amphikey_c1222::{ClientConfig, Envelope, KeyMessage, default_ap_title};
use serde_json::json;

use crate::support::api::Api;
use crate::support::auditor::{export, settled};
use crate::support::backup::Safe;
use crate::support::foreign::Peer;
use crate::support::keys::is_settled;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::proxy::{Proxy, RECORD, REPLY, unwrap};
use crate::support::rogue::{self, RogueDevice};
use crate::support::{LOCALHOST, apdu, eventually};

const DEVICE_KEY: &[&str] = &["device", "rotate", DEVICE];
const LINK_KEY: &[&str] = &["device", "rotate", DEVICE, "--link"];
const HUB_KEY: &[&str] = &["key", "rotate"];
const ML_DSA: &[&str] = &["--signature", "ml-dsa"];

fn file_of(node: &Node, name: &str) -> Vec<u8> {
    eventually(name, || fs::read(node.dir.join(name)).ok())
}

fn fingerprint_of(pair: &Pair, index: usize) -> String {
    let keys = pair.hub.json(&["key", "list"]);
    keys["keys"][index]["fingerprint"].as_str().unwrap().into()
}

#[track_caller]
fn assert_both_modes_flow(pair: &Pair) {
    pair.hub.wait_for_a_read();
    assert_eq!(pair.hub.connect().code(&apdu::command(2)), 0);
}

#[test]
fn every_key_is_rotated_and_not_one_request_fails() {
    for scheme in ["tcp", "udp"] {
        let meter = Peer::obliging();
        let pair = Pair::direct(scheme, &[]);
        pair.set_limits("session_wait_seconds = 60");
        let pair = pair.start_with(&meter);
        let viewer = pair.hub.viewer();
        let configs = || [&pair.hub, &pair.field].map(|node| file_of(node, "amphikey.toml"));
        let configs_before = configs();
        viewer.wait_until_settled();

        thread::scope(|scope| {
            let rotations = scope.spawn(|| {
                for (command, signature, file) in [
                    (DEVICE_KEY, "ml-dsa", "identity.pem"),
                    (LINK_KEY, "", "link-key.pem"),
                    (HUB_KEY, "ml-dsa", "hub.pem"),
                    (DEVICE_KEY, "raccoon", "identity.pem"),
                    (&["device", "rotate", "--all", "--link"], "", "link-key.pem"),
                ] {
                    let before = file_of(&pair.field, file);
                    let options = ["--signature", signature];
                    let options = if signature.is_empty() {
                        &[][..]
                    } else {
                        &options
                    };
                    pair.hub.run(&[command, options].concat()).success();
                    let status = viewer.wait_until_settled();
                    assert_ne!(file_of(&pair.field, file), before);
                    assert_eq!(status["fingerprint"], pair.field.fingerprint());
                    assert_eq!(status["hub_key"], pair.hub.fingerprint());
                    assert!(command != DEVICE_KEY || status["signature"] == signature);
                }
                pair.hub
                    .run(&["key", "retire", &fingerprint_of(&pair, 0)])
                    .success();
            });
            let mut head_end = pair.hub.connect();
            for id in (0..).take_while(|_| !rotations.is_finished()) {
                let request = if id % 8 == 0 {
                    apdu::command(id)
                } else {
                    apdu::read(id)
                };
                assert_eq!(head_end.code(&request), 0, "request {id}");
                thread::sleep(std::time::Duration::from_millis(5));
            }
        });

        assert_both_modes_flow(&pair);
        assert!(!pair.hub.log().contains("is down"));
        assert_eq!(configs(), configs_before);
        assert_eq!(
            pair.field.status().unwrap()["fingerprint"],
            pair.field.fingerprint()
        );
        assert!(!pair.field.dir.join("next-identity.pem").exists());
        for (action, count) in [
            ("key.rotated", 2),
            ("key.hub-rotated", 1),
            ("key.link-rotated", 2),
        ] {
            let entries = pair.field.json(&["audit", "list", "--action", action]);
            assert_eq!(entries.as_array().unwrap().len(), count, "{action}");
        }
    }
}

/// Cuts the link at the first message of a rotation and kills one end, then does so at the second
/// message of another, and so on until a rotation gets through.
fn kill_at_each_step(command: &[&str], kills_hub: bool) {
    /// The record that confirms a session changes nothing on either disk.
    const CONFIRM_LEN: usize = 33;
    let meter = Peer::obliging();
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, ML_DSA);
    pair.set_limits("wan_apdu_bytes = 65000");
    let mut pair = pair.start_with(&meter);

    for step in 0.. {
        let viewer = pair.hub.viewer();
        viewer.wait_until_settled();
        assert_both_modes_flow(&pair);
        let (is_cut, mut count) = (Arc::new(AtomicBool::new(false)), 0);
        let cut = Arc::clone(&is_cut);
        // The command's last receipts would otherwise count as steps.
        settled(&pair.hub, 2 * (step + 1));
        proxy.meddle(move |_, apdu| {
            let is_step = unwrap(&apdu).is_some_and(|(kind, bytes)| {
                [REPLY, RECORD].contains(&kind) && bytes.len() > CONFIRM_LEN
            });
            count += usize::from(is_step);
            cut.store(count > step, Ordering::SeqCst);
            Vec::from_iter((count <= step).then_some(apdu))
        });

        pair.hub.run(command).success();
        let was_cut = eventually("the cut, or the end", || {
            match is_cut.load(Ordering::SeqCst) {
                true => Some(true),
                false => is_settled(&viewer.key_status()).then_some(false),
            }
        });
        if !was_cut {
            return assert!(step >= 6, "only {step} steps were seen");
        }
        let victim = if kills_hub {
            &mut pair.hub
        } else {
            &mut pair.field
        };
        victim.kill();
        proxy.behave();
        victim.start();

        let status = pair.hub.viewer().wait_until_settled();
        assert_eq!(
            status["fingerprint"],
            pair.field.fingerprint(),
            "step {step}"
        );
        if command == HUB_KEY {
            pair.hub
                .run(&["key", "retire", &fingerprint_of(&pair, step)])
                .success();
        }
    }
}

fn kill_either_end_at_each_step(command: &[&str]) {
    thread::scope(|scope| {
        scope.spawn(|| kill_at_each_step(command, true));
        kill_at_each_step(command, false);
    });
}

#[test]
fn a_crash_at_any_step_of_a_device_key_rotation_leaves_a_key_that_works() {
    kill_either_end_at_each_step(DEVICE_KEY);
}

#[test]
fn a_crash_at_any_step_of_a_hub_key_rotation_leaves_a_key_that_works() {
    kill_either_end_at_each_step(HUB_KEY);
}

#[test]
fn a_crash_at_any_step_of_a_link_key_rotation_leaves_a_key_that_works() {
    kill_either_end_at_each_step(LINK_KEY);
}

#[test]
fn a_device_returns_after_two_hub_key_rotations_and_its_own_order() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    pair.hub.viewer().wait_until_settled();
    let first_key = pair.field.fingerprint();
    pair.field.kill();
    for command in [HUB_KEY, &[HUB_KEY, ML_DSA].concat(), DEVICE_KEY, LINK_KEY] {
        pair.hub.run(command).success();
    }
    pair.hub.kill();
    pair.hub.start();

    let retire = |pair: &Pair, index| {
        pair.hub
            .run(&["key", "retire", &fingerprint_of(pair, index)])
    };
    let devices = |pair: &Pair| {
        [0, 1, 2].map(|index| pair.hub.json(&["key", "list"])["keys"][index]["devices"].clone())
    };
    assert_eq!(devices(&pair), [1, 0, 0]);
    retire(&pair, 0).assert_fails(1, "1 device(s) that know the hub by it");
    retire(&pair, 1).assert_fails(1, "may have been told of it");
    retire(&pair, 2).assert_fails(1, "current key");

    pair.field.start();
    assert_ne!(
        pair.hub.viewer().wait_until_settled()["fingerprint"],
        first_key
    );
    assert_eq!(devices(&pair), [0, 0, 1]);
    retire(&pair, 0).success();
    retire(&pair, 1).success();
    retire(&pair, 1).assert_fails(1, "retired already");
    for node in [&mut pair.hub, &mut pair.field] {
        node.kill();
        node.start();
    }
    assert_both_modes_flow(&pair);
}

#[test]
fn a_forced_retirement_strands_a_device_until_it_is_given_the_new_key() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    pair.hub.run(&["token", "issue", "new"]).success();
    pair.field.kill();
    pair.hub.run(HUB_KEY).success();
    let retire = ["key", "retire", &fingerprint_of(&pair, 0), "--force"];
    pair.hub
        .run(&retire[..3])
        .assert_fails(1, "1 open enrolment token(s)");
    pair.hub.run(&retire).success();
    assert_eq!(pair.hub.json(&["token", "list"])[0]["state"], "revoked");

    pair.field.start();
    pair.hub.wait_for_log("expects the hub key");
    let key = pair.hub.run(&["key", "show"]);
    fs::write(pair.field.dir.join("hub.pem"), key.success()).unwrap();
    assert_both_modes_flow(&pair);
}

#[test]
fn a_retired_key_never_comes_back_but_its_evidence_still_verifies() {
    let meter = Peer::obliging();
    let mut pair = Pair::serving(&meter);
    let (old_private, old_public) = (file_of(&pair.field, "identity.pem"), pair.field.key_file());
    let mut keys = vec![pair.hub.fingerprint(), pair.field.fingerprint()];
    assert_both_modes_flow(&pair);
    pair.hub.run(DEVICE_KEY).success();
    pair.hub.run(HUB_KEY).success();
    pair.hub.viewer().wait_until_settled();
    pair.hub.run(&["key", "retire", &keys[0]]).success();
    keys.extend([pair.hub.fingerprint(), pair.field.fingerprint()]);

    for node in [&pair.hub, &pair.field] {
        settled(node, 2);
        let file = node.file("evidence", export(node, &["--device", DEVICE]));
        let mut verify = vec!["evidence".to_owned(), "verify".into(), file];
        for key in &keys {
            let pem = node.run(&["key", "show", key]);
            verify.extend(["--key".into(), node.file(key, pem.success())]);
        }
        let report = node.run(&Vec::from_iter(verify.iter().map(String::as_str)));
        assert!(report.success().contains("writes ST7"));
    }

    for name in [DEVICE, "another"] {
        let add = ["device", "add", name, "--key", &old_public, "--trust"];
        pair.hub.run(&add).assert_fails(1, "retired");
    }
    pair.field.kill();
    fs::write(pair.field.dir.join("identity.pem"), old_private).unwrap();
    pair.field.start();
    pair.hub.wait_for_log("a rotation has retired that key");
}

#[test]
fn revocation_in_mid_rotation_takes_the_new_key_too() {
    let (proxy, pair) = Proxy::with_pair("tcp", LOCALHOST, ML_DSA);
    pair.set_limits("wan_apdu_bytes = 65000");
    let mut pair = pair.start();
    let viewer = pair.hub.viewer();
    proxy.meddle(|_, apdu| {
        Vec::from_iter(
            unwrap(&apdu)
                .is_none_or(|(kind, _)| kind != REPLY)
                .then_some(apdu),
        )
    });
    pair.hub.run(DEVICE_KEY).success();
    eventually("the announcement", || {
        viewer.key_status()["next_fingerprint"].as_str().map(drop)
    });
    let other_scheme = [DEVICE_KEY, &["--signature", "raccoon"]].concat();
    pair.hub
        .run(&other_scheme)
        .assert_fails(1, "changing to a new key already");

    pair.hub.run(&["device", "revoke", DEVICE]).success();
    pair.field.kill();
    proxy.behave();
    let dir = &pair.field.dir;
    fs::rename(dir.join("next-identity.pem"), dir.join("identity.pem")).unwrap();
    let add = [
        "device",
        "add",
        DEVICE,
        "--key",
        &pair.field.key_file(),
        "--trust",
    ];
    pair.hub.run(&add).assert_fails(1, "revoked");
    pair.hub.run(DEVICE_KEY).assert_fails(1, "no verified key");
    assert_eq!(pair.hub.status().unwrap()["sessions"], json!([]));
}

#[test]
fn a_leaked_link_key_is_refused_at_once_and_the_device_recovers() {
    let meter = Peer::obliging();
    let pair = Pair::serving(&meter);
    let leaked = file_of(&pair.field, "link-key.pem");
    pair.hub.run(&[LINK_KEY, &["--now"]].concat()).success();
    pair.hub.wait_for_log("is down");
    pair.hub.wait_for_log("wrong link key");
    assert_both_modes_flow(&pair);
    eventually("the new key", || {
        (file_of(&pair.field, "link-key.pem") != leaked).then_some(())
    });
}

#[test]
fn a_link_too_thin_for_signatures_gets_its_link_keys_in_files() {
    let (proxy, mut pair) = Proxy::with_pair("tcp", LOCALHOST, &[]);
    // Signed messages need offset writes, and all of a Deniable handshake fits into full ones.
    proxy.meddle(|_, apdu| Vec::from_iter((apdu::service(&apdu)[0] != 0x4f).then_some(apdu)));
    let carry = |pair: &Pair| {
        let file = pair.hub.file("link.pem", "");
        pair.hub
            .run(&["key", "export-link", DEVICE, "--out", &file])
            .success();
        let text = fs::read_to_string(&file).unwrap().replace('\n', "\r\n");
        let file = pair.hub.file("mailed.pem", format!("\u{feff}{text}"));
        pair.field.run(&["key", "import-link", &file]).success();
        file
    };
    let file = carry(&pair);
    let other = Node::field(LOCALHOST, &proxy.url, &pair.hub.key_file(), &[]);
    other
        .run(&["key", "import-link", &file])
        .assert_fails(1, "and this gateway's is");
    pair.hub.run(LINK_KEY).success();
    let file = pair.hub.file("not-a-link-key", "hello");
    pair.field
        .run(&["key", "import-link", &file])
        .assert_fails(1, "not a link key");

    pair.hub.start();
    pair.field.start();
    pair.hub.wait_for_sessions(1);
    assert_eq!(pair.hub.key_status()["rotating_link_key"], true);
    pair.field.kill();
    carry(&pair);
    pair.field.start();
    pair.hub.viewer().wait_until_settled();
}

#[test]
fn the_api_rotates_and_retires() {
    let pair = Pair::direct("tcp", &[]).start();
    let (admin, old) = (pair.hub.api("admin"), pair.hub.fingerprint());
    let post = |path: &str, body| admin.send("POST", &format!("/api/v1/{path}"), body);
    post("rotations", json!({"key": "link", "signature": "ml-dsa"})).expect(422);
    post("devices/nobody/rotation", json!({"key": "link"})).expect(404);
    let order = json!({"key": "signing", "signature": "ml-dsa"});
    assert_eq!(post("rotations", order).expect(202)["devices"], 1);
    let new = post("keys", json!({})).expect(201);

    let status = admin.wait_until_settled();
    assert_eq!(
        (&status["signature"], &status["hub_key"]),
        (&json!("ml-dsa"), &new["fingerprint"])
    );
    let old = format!("/api/v1/keys/{old}");
    admin.send("DELETE", &old, json!({})).expect(204);
    assert_eq!(
        admin.get("/api/v1/keys").expect(200)["keys"][0]["state"],
        "retired"
    );
    assert!(admin.get(&old).expect(200)["pem"].is_string());
    let file = post(&format!("devices/{DEVICE}/link-key"), json!({})).expect(200);
    pair.field
        .api("admin")
        .send("PUT", "/api/v1/link-key", file)
        .expect(204);
    pair.field
        .run(HUB_KEY)
        .assert_fails(1, "rotated from its hub");
}

#[test]
fn a_restore_keeps_former_keys_and_orders_but_no_open_token() {
    let (meter, safe) = (Peer::obliging(), Safe::new());
    let mut pair = Pair::serving(&meter);
    file_of(&pair.field, "link-key.pem");
    pair.field.kill();
    for command in [HUB_KEY, DEVICE_KEY, &["token", "issue", "new"]] {
        pair.hub.run(command).success();
    }
    let backup = safe.back_up(&pair.hub, &[]);
    pair.hub.kill();
    let mut spare = Node::empty(LOCALHOST);
    spare.lan = pair.hub.lan;
    safe.restore(&backup, &spare, &[]).success();
    assert_eq!(spare.json(&["token", "list"])[0]["state"], "revoked");

    let old_key = pair.field.fingerprint();
    spare.confirm_recovery();
    pair.hub = spare;
    pair.hub.start();
    pair.field.start();
    let status = pair.hub.viewer().wait_until_settled();
    assert_ne!(status["fingerprint"], old_key);
    assert_both_modes_flow(&pair);
}

fn pem_of(node: &Node, name: &str) -> String {
    String::from_utf8(file_of(node, name)).unwrap()
}

/// A running hub that has ordered an ML-DSA key of a gateway, which the test then plays.
fn pair_with_order() -> Pair {
    let mut pair = Pair::direct("tcp", &[]);
    pair.hub.run(&[DEVICE_KEY, ML_DSA].concat()).success();
    pair.hub.start();
    pair
}

/// Waits until the hub has said something of keys that `is_awaited`.
fn hear(device: &mut RogueDevice, is_awaited: fn(KeyMessage<'_>) -> bool) {
    loop {
        if let Ok(Envelope::Keys(message)) = Envelope::parse(&device.receive().1)
            && is_awaited(message)
        {
            return;
        }
    }
}

/// Answers the order with `new`, on a link of its own.
fn announce(pair: &Pair, new: &Identity) -> RogueDevice {
    pair.hub.wait_for_sessions(0);
    let old = Identity::from_pem(&pem_of(&pair.field, "identity.pem")).unwrap();
    let claim = &new
        .claim_succession(&old.fingerprint(), &mut rand::rng())
        .unwrap();
    let config = ClientConfig::new(old, rogue::public_key(&pair.hub));
    let mut device = RogueDevice::dial(config, pair.wan);
    device.send(Mode::Deniable, &Envelope::Holds { digest: [0; 32] });
    hear(&mut device, |message| {
        matches!(message, KeyMessage::Rotate { .. })
    });
    let key = &new.public_key().to_der();
    device.send(
        Mode::Authenticated,
        &Envelope::Keys(KeyMessage::Successor { key, claim }),
    );
    device
}

fn have_accepted(pair: &Pair, viewer: &Api, new: &Identity) {
    let _link = announce(pair, new);
    eventually("the announcement", || {
        (viewer.key_status()["next_fingerprint"] == new.fingerprint().to_string()).then_some(())
    });
}

#[test]
fn announced_keys_are_kept_and_limited_and_a_repeat_changes_nothing() {
    let pair = pair_with_order();
    let (viewer, keys) = (pair.hub.viewer(), [(); 5].map(|()| rogue::identity()));
    for index in [0, 0, 1, 2, 3] {
        have_accepted(&pair, &viewer, &keys[index]);
    }
    let entries = pair
        .hub
        .json(&["audit", "list", "--action", "device.announce"]);
    assert_eq!(entries.as_array().unwrap().len(), 4);

    let _link = announce(&pair, &keys[4]);
    pair.hub.wait_for_log("announced too many keys");
    let status = viewer.key_status();
    assert_eq!(
        status["next_fingerprint"],
        keys[3].fingerprint().to_string()
    );
    assert_eq!(status["fingerprint"], pair.field.fingerprint());

    let shown = pair
        .hub
        .run(&["key", "show", &keys[0].fingerprint().to_string()]);
    let lost = pair.hub.file("lost.pem", shown.success());
    pair.hub
        .run(&["device", "add", "another", "--key", &lost])
        .assert_fails(1, "revoked");
}

#[test]
fn a_link_key_order_outlasts_the_key_rotation_that_it_meets() {
    let (pair, new) = (pair_with_order(), rogue::identity());
    let (viewer, fingerprint) = (pair.hub.viewer(), new.fingerprint().to_string());
    have_accepted(&pair, &viewer, &new);
    pair.hub.wait_for_sessions(0);
    let config = ClientConfig::new(new, rogue::public_key(&pair.hub));
    let mut device = RogueDevice::dial(config, pair.wan);
    device.send(Mode::Deniable, &Envelope::Holds { digest: [0; 32] });
    hear(&mut device, |message| message == KeyMessage::Ask);

    pair.hub.run(LINK_KEY).success();
    let stored = KeyMessage::Stored(device.deniable_keys());
    device.send(Mode::Deniable, &Envelope::Keys(stored));
    let status = eventually("the new key", || {
        Some(viewer.key_status()).filter(|status| status["fingerprint"] == fingerprint)
    });
    assert_eq!(status["rotating_link_key"], true);
    pair.hub
        .run(&["device", "trust", DEVICE, &pair.field.fingerprint()])
        .assert_fails(1, "retired by a rotation");
}

#[test]
fn a_link_key_alone_does_not_move_a_device_to_the_new_hub_key() {
    let mut pair = Pair::direct("tcp", &[]).start();
    let (viewer, old) = (
        pair.hub.viewer(),
        rogue::public_key(&pair.hub).fingerprint(),
    );
    viewer.wait_until_settled();
    let link_key = LinkKey::from_pem(&pem_of(&pair.field, "link-key.pem")).unwrap();
    pair.field.kill();
    pair.hub.wait_for_sessions(0);
    pair.hub.run(HUB_KEY).success();

    // The identity only gives it its name: it signs nothing.
    let identity = Identity::from_pem(&pem_of(&pair.field, "identity.pem")).unwrap();
    let mut config = ClientConfig::new(identity, rogue::public_key(&pair.hub));
    (config.link_key, config.server_ap_title) = (Some(link_key), default_ap_title(&old));
    let mut holder = RogueDevice::dial(config, pair.wan);
    // The hub logs the second, which shows that it has read the first.
    for message in [KeyMessage::Stored(holder.deniable_keys()), KeyMessage::Ask] {
        holder.send(Mode::Deniable, &Envelope::Keys(message));
    }
    pair.hub.wait_for_log("may not send this key message");
    let retire = ["key", "retire", &old.to_string()];
    pair.hub
        .run(&retire)
        .assert_fails(1, "1 device(s) that know the hub by it");
    drop(holder);

    // As after a crash between storing the key and saying so: the hub must ask for the proof.
    fs::copy(pair.hub.key_file(), pair.field.dir.join("hub.pem")).unwrap();
    pair.field.start();
    viewer.wait_until_settled();
    pair.hub.run(&retire).success();
}

#[test]
fn a_gateway_set_up_from_a_rotated_hubs_key_file_reaches_it() {
    let mut pair = Pair::direct("tcp", &[]);
    pair.hub.run(HUB_KEY).success();
    let shown = pair.hub.run(&["key", "show"]).stdout.replace('\n', "\r\n");
    let file = pair.hub.file("mailed.pem", format!("\u{feff}{shown}"));
    pair.field = Node::field(LOCALHOST, &format!("tcp://{}", pair.wan), &file, &[]);
    pair.hub.add_device("later", &pair.field.key_file());
    pair.start();
}
