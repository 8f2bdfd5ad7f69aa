//! The files of every format version still load, and do their job.
//!
//! `golden/README.md` says how the files are made.

mod evidence;
mod fleet;
mod keys;
mod postgres;
mod registry;

use std::path::PathBuf;
use std::{env, fs};

use crate::support::node::{DEVICE, Node, Pair, any_web_port};
use crate::support::{LOCALHOST, free_address};

const PASSPHRASE: &str = "golden files, version 1";

fn golden(name: &str) -> String {
    format!("{}/../tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn text(name: &str) -> String {
    fs::read_to_string(golden(name)).unwrap()
}

/// The empty folder that a recipe fills: `name` itself with `AMPHIKEY_WRITE_GOLDEN=1`, and otherwise
/// one that goes with `node`, so that each run keeps the recipe working.
fn output(name: &str, node: &Node) -> PathBuf {
    let out = match env::var_os("AMPHIKEY_WRITE_GOLDEN") {
        Some(_) => PathBuf::from(golden(name)),
        None => node.dir.with_file_name("golden"),
    };
    let _ = fs::remove_dir_all(&out);
    fs::create_dir(&out).unwrap();
    out
}

/// Changes the first setting of this name. A stored configuration has ports that may be taken now.
#[track_caller]
fn set(node: &Node, name: &str, value: impl ToString) {
    node.edit_config(|config| {
        let start = format!("\n{name} = ");
        let (before, rest) = config.split_once(&start).unwrap();
        let (_, after) = rest.split_once('\n').unwrap();
        format!("{before}{start}{:?}\n{after}", value.to_string())
    });
}

/// A node that `init` sets up around a key that is in the folder already.
fn with_key(private: &str, init: &[&str]) -> Node {
    let node = Node::empty(LOCALHOST);
    fs::create_dir(&node.dir).unwrap();
    fs::write(node.dir.join("identity.pem"), private).unwrap();
    let lan = ["--lan", &node.lan.to_string()];
    node.run(&[&["init"], init, &lan, any_web_port(init)].concat())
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
