//! Fault 19: the files of every format version still load, and ML-DSA keys suit OpenSSL.
//!
//! `golden/README.md` says how the files are made.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use amphikey::{Epoch, Identity, LinkKey, LinkSecret, PublicKey};
use amphikey_testkit::openssl_3_5;

use crate::at_rest::run_with;
use crate::support::foreign::Peer;
use crate::support::node::{DEVICE, Node, Pair};
use crate::support::rogue::identity;
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu, free_address};

const PASSPHRASE: &str = "golden files, version 1";
/// The version that this release writes. A migration raises it.
const REGISTRY_VERSION: u32 = 1;

fn golden(name: &str) -> String {
    format!("{}/../tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn text(name: &str) -> String {
    fs::read_to_string(golden(name)).unwrap()
}

#[test]
fn plain_keys_of_version_1_load() {
    for scheme in ["raccoon", "ml-dsa"] {
        let identity = Identity::from_pem(&text(&format!("keys-1/{scheme}.pem"))).unwrap();
        let public = text(&format!("keys-1/{scheme}.pub"));
        assert_eq!(identity.public_key().to_pem(), public);
        assert_eq!(
            *identity.public_key(),
            PublicKey::from_pem(&public).unwrap()
        );
    }

    let secret = LinkSecret::from_pem(&text("keys-1/link-secret.pem")).unwrap();
    let key = LinkKey::from_pem(&text("keys-1/link-key.pem")).unwrap();
    let device = PublicKey::from_pem(&text("keys-1/ml-dsa.pub")).unwrap();
    assert_ne!(key.epoch(), Epoch::NONE);
    assert_eq!(secret.derive(&device.fingerprint(), key.epoch()), key);
    assert_eq!(*secret.to_pem(), text("keys-1/link-secret.pem"));
    assert_eq!(*key.to_pem(), text("keys-1/link-key.pem"));
}

#[test]
fn encrypted_keys_of_version_1_open() {
    let hub = Node::hub(free_address(LOCALHOST), &[]);
    for name in ["vault.pem", "identity.pem", "link-secret.pem"] {
        fs::copy(
            golden(&format!("keys-1/encrypted/{name}")),
            hub.dir.join(name),
        )
        .unwrap();
    }
    // A line with the hub's ApTitle comes first, since this key does not imply it.
    let shown = hub.run(&["key", "show"]);
    assert_eq!(
        shown.success().split_once('\n').unwrap().1,
        text("keys-1/raccoon.pub")
    );
    run_with(&hub, PASSPHRASE, &["key", "decrypt"]).success();
    for (name, plain) in [("identity", "raccoon"), ("link-secret", "link-secret")] {
        let decrypted = fs::read_to_string(hub.dir.join(format!("{name}.pem"))).unwrap();
        assert_eq!(decrypted, text(&format!("keys-1/{plain}.pem")));
    }
}

#[test]
fn a_backup_of_each_registry_version_restores() {
    for version in 1..=REGISTRY_VERSION {
        let (hub, key) = (Node::empty(LOCALHOST), golden("keys-1/recovery"));
        let backup = golden(&format!("registry-{version}/hub.backup"));
        hub.run(&["restore", &backup, "--key", &key]).success();

        assert_eq!(
            hub.run(&["key", "show"]).success(),
            text("keys-1/raccoon.pub")
        );
        let meters = hub.json(&["meter", "list"]);
        let spare = meters.as_array().unwrap().last().unwrap();
        assert_eq!(
            [&spare["device"], &spare["address"]],
            ["pole-8", "udp://192.0.2.8:1153"]
        );
        assert!(
            hub.run(&["policy", "export"])
                .success()
                .contains("a golden rule")
        );
        assert!(hub.run(&["device", "list"]).success().contains("revoked"));
        assert!(
            !hub.json(&["evidence", "list"])
                .as_array()
                .unwrap()
                .is_empty()
        );
        hub.run(&["audit", "verify"]).success();
    }
}

/// A node that `init` sets up around a key that is in the folder already.
fn with_key(private: &str, init: &[&str]) -> Node {
    let node = Node::empty(LOCALHOST);
    fs::create_dir(&node.dir).unwrap();
    fs::write(node.dir.join("identity.pem"), private).unwrap();
    node.run(&[&["init"], init, &["--lan", &node.lan.to_string()]].concat())
        .success();
    node
}

fn pair_with_keys(hub_key: &str, hub_scheme: &str, ml_dsa_key: &str) -> Pair {
    let wan = free_address(LOCALHOST);
    let hub = with_key(
        hub_key,
        &["hub", "--wan", &wan.to_string(), "--signature", hub_scheme],
    );
    let (url, key) = (format!("tcp://{wan}"), hub.key_file());
    let field = with_key(
        ml_dsa_key,
        &[
            "field",
            "--hub",
            &url,
            "--hub-key",
            &key,
            "--signature",
            "ml-dsa",
        ],
    );
    hub.add_device(DEVICE, &field.key_file());
    Pair { hub, field, wan }
}

fn openssl(program: &Path, arguments: &str, input: &str) -> String {
    let mut command = Command::new(program);
    Finished::run(command.args(arguments.split(' ')), input.as_bytes())
        .success()
        .into()
}

#[test]
fn ml_dsa_keys_go_to_openssl_and_back() {
    let Some(program) = openssl_3_5() else { return };
    let hub = Node::hub(free_address(LOCALHOST), &["--signature", "ml-dsa"]);
    let private = fs::read_to_string(hub.dir.join("identity.pem")).unwrap();
    let public = hub.run(&["key", "show"]).stdout;
    assert_eq!(openssl(&program, "pkey -pubout", &private), public);
    assert_eq!(openssl(&program, "pkey -pubin", &public), public);

    // OpenSSL writes the seed, the expanded key, or by default both.
    for form in ["seed-priv", "seed-only", "priv-only"] {
        let form = format!("-provparam ml-dsa.output_formats={form}");
        let returned = openssl(&program, &format!("pkey {form}"), &private);
        let foreign = openssl(
            &program,
            &format!("genpkey -algorithm ML-DSA-65 {form}"),
            "",
        );

        let meter = Peer::obliging();
        let pair = pair_with_keys(&returned, "ml-dsa", &foreign).start_with(&meter);
        assert_eq!(pair.hub.run(&["key", "show"]).success(), public);
        assert_eq!(
            pair.field.run(&["key", "show"]).success(),
            openssl(&program, "pkey -pubout", &foreign)
        );
        assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    }
}

/// Keeps the golden files' recipe working. With `AMPHIKEY_WRITE_GOLDEN=1` it also replaces them.
#[test]
fn a_fleet_fills_the_registry_and_its_backup() {
    let meter = Peer::obliging();
    let pair = pair_with_keys(
        &text("keys-1/raccoon.pem"),
        "raccoon",
        &text("keys-1/ml-dsa.pem"),
    );
    let pair = pair.start_with(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(1)), 0);
    populate(&pair.hub);

    let out = match env::var_os("AMPHIKEY_WRITE_GOLDEN") {
        Some(_) => PathBuf::from(golden(&format!("registry-{REGISTRY_VERSION}"))),
        None => pair.hub.dir.with_file_name("golden"),
    };
    let _ = fs::remove_dir_all(&out);
    fs::create_dir(&out).unwrap();
    let path = |name: &str| out.join(name).to_str().unwrap().to_owned();
    for (node, name) in [(&pair.hub, "hub.db"), (&pair.field, "field.db")] {
        let registry = rusqlite::Connection::open(node.dir.join("registry.db")).unwrap();
        let version = registry.pragma_query_value(None, "user_version", |row| row.get(0));
        assert_eq!(version, Ok(REGISTRY_VERSION));
        registry.execute("VACUUM INTO ?", [path(name)]).unwrap();
    }
    pair.hub
        .run(&["backup", "create", &path("hub.backup")])
        .success();
}

/// Puts rows into the tables. A new table gets its command here.
fn populate(hub: &Node) {
    let run = |args: &[&str]| {
        Finished::run(&mut hub.command(args), b"eleven blue transformers\n").success();
    };
    let new_key = || hub.file("new.pem", identity().public_key().to_pem());
    for name in ["pole-8", "pole-9"] {
        hub.add_device(name, &new_key());
    }
    run(&["device", "add", "pole-10", "--key", &new_key()]);
    run(&["device", "revoke", "pole-9"]);
    hub.add_meter(".123.8", "pole-8", "udp://192.0.2.8:1153");
    hub.add_rule("device = \"pole-8\"\naction = \"deny\"\nreason = \"a golden rule\"");
    run(&["api-token", "create", "billing", "--role", "viewer"]);
    run(&["user", "add", "admin"]);
    run(&["token", "issue", "pole-11"]);
    run(&["device", "rotate", "pole-8"]);
    run(&["backup", "set-key", &golden("keys-1/recovery.pub")]);
}
