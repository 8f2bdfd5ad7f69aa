//! Nodes whose private keys are under a passphrase.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use super::node::Node;
use super::tools::Finished;

pub const PASSPHRASE: &str = "quiet pylons hum at dawn, ça va";
pub const ENCRYPTED: &str = "BEGIN AMPHIKEY ENCRYPTED FILE";

pub fn command_with(node: &Node, passphrase: &str, args: &[&str]) -> Command {
    let mut command = node.command(args);
    command.env("AMPHIKEY_PASSPHRASE", passphrase);
    command
}

pub fn run_with(node: &Node, passphrase: &str, args: &[&str]) -> Finished {
    Finished::run(&mut command_with(node, passphrase, args), b"")
}

pub fn start_with(node: &mut Node, passphrase: &str) {
    node.start_as(command_with(node, passphrase, &["serve"]));
}

pub fn key_files(node: &Node) -> BTreeMap<String, String> {
    let entries = fs::read_dir(&node.dir).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), entry.path()))
        .filter(|(name, _)| name.ends_with(".pem") || name.ends_with(".new"))
        .filter_map(|(name, path)| Some((name, fs::read_to_string(path).ok()?)))
        .collect()
}

#[track_caller]
pub fn assert_no_plain_key(node: &Node) {
    let files = key_files(node);
    assert!(files["identity.pem"].contains(ENCRYPTED));
    for (name, text) in files {
        let is_plain = text.contains("PRIVATE KEY") || text.contains("AMPHIKEY LINK");
        assert!(!is_plain, "{name} is plain");
    }
}
