//! Private keys under a passphrase.

use std::fs;

use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::passphrase::{
    ENCRYPTED, PASSPHRASE, assert_no_plain_key, command_with, key_files, run_with, start_with,
};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu, eventually, free_address};

const OTHER: &str = "another line of words";

fn change_passphrase(node: &Node, old: &str, new: &str) -> Finished {
    let mut command = command_with(node, old, &["key", "passphrase"]);
    Finished::run(command.env("AMPHIKEY_NEW_PASSPHRASE", new), b"")
}

fn encrypted_hub() -> Node {
    let hub = Node::hub_on_sqlite(free_address(LOCALHOST), &[]);
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    hub
}

#[test]
fn encrypted_nodes_carry_traffic_and_store_new_keys_encrypted() {
    let (meter, wan) = (Peer::obliging(), free_address(LOCALHOST));
    let (hub, field) = (Node::hub_on_sqlite(wan, &[]), Node::empty(LOCALHOST));
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    let (url, key, lan) = (
        format!("tcp://{wan}"),
        hub.key_file(),
        field.lan.to_string(),
    );
    let init = [
        "init",
        "field",
        "--encrypt",
        "--hub",
        &url,
        "--hub-key",
        &key,
        "--lan",
        &lan,
    ];
    run_with(&field, OTHER, &init).success();
    assert_no_plain_key(&field);

    // None of this has a passphrase, or needs one.
    hub.add_device(DEVICE, &field.key_file());
    hub.add_meter(".123.1", DEVICE, &meter.url());
    field.run(&["evidence", "list"]).success();

    let mut pair = Pair { hub, field, wan };
    start_with(&mut pair.hub, PASSPHRASE);
    // A credential, as Notepad saves it, counts before the environment.
    let credential = pair
        .field
        .file("passphrase", format!("\u{feff}{OTHER}\r\n"));
    let mut serve = command_with(&pair.field, "not this one", &["serve"]);
    serve.env(
        "CREDENTIALS_DIRECTORY",
        credential.trim_end_matches("passphrase"),
    );
    pair.field.spawn(serve);
    pair.field
        .wait_until("the assignment", |status| status["healthy"] == true);
    pair.hub.wait_for_sessions(2);
    assert_eq!(pair.hub.connect().code(&apdu::read(1)), 0);
    assert_eq!(pair.hub.connect().code(&apdu::command(2)), 0);

    eventually("the link key", || {
        key_files(&pair.field).remove("link-key.pem")
    });
    assert_no_plain_key(&pair.hub);
    assert_no_plain_key(&pair.field);

    // Argon2id's 64 MiB were taken, and given back.
    if let Some(peak) = pair.field.memory("VmHWM") {
        let now = pair.field.memory("RssAnon").unwrap();
        assert!(
            peak > 64 * 1024 && now < 20 * 1024,
            "{peak} kB, then {now} kB"
        );
    }
}

#[test]
fn the_passphrase_changes_under_a_running_node_which_goes_on_storing_keys() {
    let meter = Peer::obliging();
    let mut pair = Pair::direct("tcp", &[]);
    pair.hub.add_meter(".123.1", DEVICE, &meter.url());
    run_with(&pair.field, PASSPHRASE, &["key", "encrypt"]).success();
    start_with(&mut pair.field, PASSPHRASE);

    change_passphrase(&pair.field, OTHER, OTHER).assert_fails(1, "does not open");
    change_passphrase(&pair.field, PASSPHRASE, "short").assert_fails(1, "shorter than 12");
    change_passphrase(&pair.field, PASSPHRASE, OTHER).success();
    run_with(&pair.field, OTHER, &["key", "decrypt"]).assert_fails(1, "the node is running");

    pair.hub.start();
    eventually("the link key", || {
        key_files(&pair.field).remove("link-key.pem")
    });
    assert_no_plain_key(&pair.field);
    pair.hub
        .run(&["key", "encrypt"])
        .assert_fails(1, "the node is running");

    pair.field.kill();
    run_with(&pair.field, PASSPHRASE, &["serve"]).assert_fails(1, "does not open");
    run_with(&pair.field, OTHER, &["key", "decrypt"]).success();
    assert!(key_files(&pair.field)["link-key.pem"].contains("AMPHIKEY LINK KEY"));
    pair.field.start();
    pair.field
        .wait_until("the link", |status| status["healthy"] == true);
    pair.hub.wait_for_a_read();
}

#[test]
fn a_crash_while_encrypting_or_decrypting_loses_no_key_and_either_command_finishes() {
    let mut hub = Node::hub(free_address(LOCALHOST), &["--signature", "ml-dsa"]);
    let plain = key_files(&hub);
    // Both commands pass through this state: a vault, with one file sealed and one not.
    let leave_plain = |hub: &Node, name| {
        fs::write(hub.dir.join(name), &plain["link-secret.pem"]).unwrap();
    };
    let interrupt = |hub: &Node| leave_plain(hub, "link-secret.pem");
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();

    interrupt(&hub);
    leave_plain(&hub, "link-secret.new");
    run_with(&hub, OTHER, &["key", "encrypt"]).assert_fails(1, "does not open");
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    assert_no_plain_key(&hub);

    interrupt(&hub);
    run_with(&hub, PASSPHRASE, &["key", "decrypt"]).success();
    assert_eq!(key_files(&hub), plain);

    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    interrupt(&hub);
    start_with(&mut hub, PASSPHRASE);
}

#[test]
fn what_keeps_a_node_locked_is_named_and_nothing_is_lost() {
    let (hub, stranger) = (encrypted_hub(), encrypted_hub());
    let before = key_files(&hub);
    hub.run(&["serve"])
        .assert_fails(1, "set AMPHIKEY_PASSPHRASE");
    run_with(&hub, OTHER, &["serve"]).assert_fails(1, "from AMPHIKEY_PASSPHRASE does not open");
    run_with(&hub, OTHER, &["key", "decrypt"]).assert_fails(1, "does not open");
    assert_eq!(key_files(&hub), before);

    fs::copy(
        stranger.dir.join("link-secret.pem"),
        hub.dir.join("link-secret.pem"),
    )
    .unwrap();
    run_with(&hub, PASSPHRASE, &["key", "decrypt"]).assert_fails(1, "another vault.pem");
    assert_no_plain_key(&hub);

    fs::remove_file(hub.dir.join("vault.pem")).unwrap();
    for command in [&["serve"][..], &["key", "encrypt"]] {
        run_with(&hub, PASSPHRASE, command).assert_fails(1, "has no vault.pem");
    }
    hub.run(&["key", "decrypt"])
        .assert_fails(1, "not encrypted");
}

#[test]
fn encrypted_files_load_after_a_trip_through_windows() {
    let mut hub = encrypted_hub();
    let key = hub.run(&["key", "show"]).stdout;
    for (name, text) in key_files(&hub) {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        fs::write(hub.dir.join(name), text).unwrap();
    }
    assert_eq!(hub.run(&["key", "show"]).success(), key);
    start_with(&mut hub, PASSPHRASE);
}

#[test]
fn a_linked_key_stays_where_it_is_and_another_programs_stays_plain() {
    let hub = Node::hub(free_address(LOCALHOST), &[]);
    let plain = key_files(&hub).remove("identity.pem").unwrap();
    let [own, foreign] = ["identity.pem", "our-web-key.pem"].map(|name| {
        let (target, link) = (hub.file(name, &plain), hub.dir.join(name));
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(&target, link).unwrap();
        target
    });
    run_with(&hub, PASSPHRASE, &["key", "encrypt"]).success();
    assert!(fs::read_to_string(own).unwrap().contains(ENCRYPTED));
    assert_eq!(fs::read_to_string(foreign).unwrap(), plain);
}
