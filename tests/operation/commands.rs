//! The command line, as an operator meets it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::node::{DEVICE, Node, Pair};
use crate::support::tools::{Finished, amphikey};
use crate::support::{LOCALHOST, eventually, free_address};

#[test]
fn the_demo_checks_itself() {
    let demo = Finished::run(amphikey().args(["demo", "--check", "--meters", "5"]), b"");
    let shown = demo.success();
    assert_eq!(shown.matches("kWh   deniable").count(), 5, "{shown}");
    for expected in [
        "12644 bytes",
        "1152 bytes",
        "completed   authenticated",
        "kWh   encrypted",
        "holds none of their answers",
        "the hub adopted them",
        "6 last gasps reached the head-end",
        "web interface shows the gateway",
    ] {
        assert!(shown.contains(expected), "{shown}");
    }
}

#[test]
fn a_state_folder_is_private_and_never_overwritten() {
    let mut pair = Pair::on_sqlite().start();
    pair.field.wait_for_link_key();
    for node in [&pair.hub, &pair.field] {
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(node.dir.clone()), 0o700);
        fs::read_dir(&node.dir)
            .unwrap()
            .for_each(|entry| assert_eq!(mode(entry.unwrap().path()), 0o600));
    }

    let key = pair.hub.run(&["key", "show"]).stdout;
    pair.hub
        .run(&["init", "hub"])
        .assert_fails(1, "holds a node already");
    pair.hub
        .run(&["serve"])
        .assert_fails(1, "is being served already");
    pair.hub.kill();
    fs::remove_file(pair.hub.dir.join("amphikey.toml")).unwrap();
    pair.hub.run(&["init", "hub"]).success();
    assert_eq!(pair.hub.run(&["key", "show"]).stdout, key);
    assert_eq!(pair.hub.json(&["device", "list"])[0]["name"], DEVICE);
}

#[test]
fn a_raccoon_key_is_masked_afresh_at_every_start() {
    let mut hub = Node::hub(free_address(LOCALHOST), &[]);
    let keys = |hub: &Node| {
        (
            fs::read(hub.dir.join("identity.pem")).unwrap(),
            hub.run(&["key", "show"]).stdout,
        )
    };
    let (private, public) = keys(&hub);
    hub.start();
    assert!(keys(&hub).0 != private && keys(&hub).1 == public);
}

#[test]
fn mistakes_say_what_to_do_and_leave_nothing_behind() {
    let node = Node::empty(LOCALHOST);
    let junk = node.file("junk.pem", "hello");
    for (args, code, message) in [
        (&["status"][..], 1, "run `amphikey init hub`"),
        (&["init", "hub", "--lan", "0.0.0.0:1153"], 2, "--allow"),
        (&["init", "hub", "--web", "192.0.2.1:80"], 2, "--web-allow"),
        (
            &["init", "hub", "--wan", "0.0.0.0:1153"],
            2,
            "a port of its own",
        ),
        (
            &["init", "hub", "--head-end", "10.0.0.1:1153"],
            2,
            "tcp:// or udp://",
        ),
        (
            &["init", "field", "--hub", "tcp://hub:1", "--hub-key", &junk],
            1,
            "no \"-----BEGIN PUBLIC KEY-----\" line",
        ),
        (
            &[
                "meter",
                "add",
                "1..2",
                "--device",
                "a",
                "--address",
                "tcp://m:1",
            ],
            2,
            "numbers joined by dots",
        ),
        (
            &["device", "add", "two\nlines", "--key", &junk],
            2,
            "no control character",
        ),
    ] {
        node.run(args).assert_fails(code, message);
        assert!(!node.dir.exists());
    }

    let pair = Pair::direct("tcp", &[]);
    let private_key = pair.field.dir.join("identity.pem");
    pair.hub
        .run(&["device", "add", "x", "--key", private_key.to_str().unwrap()])
        .assert_fails(1, "this is a \"PRIVATE KEY\"");
    pair.hub
        .run(&["device", "add", "x", "--key", &pair.hub.key_file()])
        .assert_fails(1, "this hub's own key");
    pair.hub
        .run(&["device", "add", "x", "--key", &pair.field.key_file()])
        .assert_fails(1, "belongs to \"pole-7\"");
    pair.hub
        .run(&["device", "revoke", "x"])
        .assert_fails(1, "there is no device \"x\"");
    pair.hub
        .run(&["status"])
        .assert_fails(1, "start it with `amphikey serve`");
    pair.field
        .run(&["device", "list"])
        .assert_fails(1, "do that on its hub");
}

#[test]
fn a_changed_key_is_never_accepted_silently_and_a_revoked_one_never_again() {
    let pair = Pair::direct("tcp", &[]);
    let spare = Node::field(
        LOCALHOST,
        "tcp://127.0.0.1:1",
        &pair.hub.key_file(),
        &["--signature", "ml-dsa"],
    );
    let [old, new] = [&pair.field, &spare].map(|node| {
        node.run(&["key", "fingerprint"])
            .success()
            .trim()
            .to_owned()
    });
    let standing = || {
        let device = &pair.hub.json(&["device", "list"])[0];
        [&device["trust"], &device["fingerprint"]].map(|value| value.as_str().unwrap().to_owned())
    };

    pair.hub.add_device(DEVICE, &spare.key_file());
    assert_eq!(standing(), ["key-changed", &old]);
    pair.hub
        .run(&["device", "trust", DEVICE, &"0".repeat(64)])
        .assert_fails(1, "no key with that fingerprint");
    pair.hub.run(&["device", "trust", DEVICE, &new]).success();
    assert_eq!(standing(), ["verified", &new]);

    pair.hub.run(&["device", "revoke", DEVICE]).success();
    assert_eq!(standing(), ["revoked", &new]);
    pair.hub.run(&["device", "remove", DEVICE]).success();
    for node in [&pair.field, &spare] {
        pair.hub
            .run(&[
                "device",
                "add",
                "again",
                "--key",
                &node.key_file(),
                "--trust",
            ])
            .assert_fails(1, "revoked, which is final");
    }
}

#[test]
fn meters_are_listed_absolute_and_text_stays_text() {
    let pair = Pair::direct("tcp", &[]);
    let hub = Node::hub(pair.wan, &[]);
    let name = "'; DROP TABLE meters; -- <b>é";
    hub.add_device(name, &pair.field.key_file());
    hub.run(&[
        "meter",
        "add",
        ".123.10",
        "--device",
        name,
        "--address",
        "udp://[::1]:1153",
        "--serial",
        "007",
    ])
    .success();
    hub.add_meter(
        "2.16.124.113620.1.22.0.123.9",
        name,
        "tcp://meter.example:1153",
    );
    hub.add_meter(".123.9", name, "tcp://meter.example:1153");
    hub.run(&[
        "meter",
        "add",
        ".123.9",
        "--device",
        name,
        "--address",
        "tcp://other:1",
    ])
    .assert_fails(1, "is registered already");
    hub.run(&["device", "remove", name])
        .assert_fails(1, "still has 2 meter(s)");

    let expected = json!([
        { "ap_title": "2.16.124.113620.1.22.0.123.9", "device": name, "address": "tcp://meter.example:1153", "serial": null },
        { "ap_title": "2.16.124.113620.1.22.0.123.10", "device": name, "address": "udp://[::1]:1153", "serial": "007" },
    ]);
    assert_eq!(hub.json(&["meter", "list"]), expected);
    hub.run(&["meter", "remove", ".123.9"]).success();
    assert_eq!(hub.json(&["meter", "list"]), json!([expected[1]]));
}

#[test]
fn a_policy_with_a_mistake_changes_nothing() {
    let pair = Pair::direct("tcp", &[]);
    let export = || pair.hub.run(&["policy", "export"]).stdout;
    let import = |text: String| {
        pair.hub
            .run(&["policy", "import", &pair.hub.file("p.toml", text)])
    };
    let original = export();

    let line = original.lines().count() + 2;
    import(format!("{original}[[rule]]\naction = \"allow\"\n"))
        .assert_fails(1, &format!("line {line}: unknown variant `allow`"));
    import(format!(
        "{original}[[rule]]\ndevice = \"ghost\"\naction = \"deny\"\n"
    ))
    .assert_fails(1, "no device \"ghost\"");
    import(format!("\u{feff}{}", original.replace('\n', "\r\n"))).success();
    assert_eq!(export(), original);

    pair.hub.add_rule("device = \"pole-7\"\naction = \"deny\"");
    pair.hub
        .run(&["device", "remove", DEVICE])
        .assert_fails(1, "the policy names");
}

#[test]
fn a_folder_with_a_long_path_still_answers_status() {
    let mut hub = Node::empty(LOCALHOST);
    hub.dir.push("d".repeat(120));
    hub.run(&[
        "init",
        "hub",
        "--wan",
        "127.0.0.1:0",
        "--lan",
        "127.0.0.1:0",
    ])
    .success();
    hub.spawn(hub.command(&["serve"]));
    let by_environment = eventually("the status", || {
        let status = Finished::run(amphikey().arg("status").env("AMPHIKEY_DIR", &hub.dir), b"");
        (status.code == Some(0)).then_some(status)
    });
    assert!(by_environment.success().contains("healthy"));
}
