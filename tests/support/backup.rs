//! Making and restoring backups.

use super::LOCALHOST;
use super::node::Node;
use super::passphrase::{PASSPHRASE, run_with};
use super::tools::Finished;

/// A machine that has no node, and keeps the recovery key and the backups.
pub struct Safe(Node);

impl Safe {
    pub fn new() -> Self {
        let safe = Self(Node::empty(LOCALHOST));
        safe.0.run(&["backup", "keygen", &safe.key()]).success();
        safe
    }

    pub fn path(&self, name: &str) -> String {
        self.0.dir.with_file_name(name).to_str().unwrap().into()
    }

    pub fn key(&self) -> String {
        self.path("recovery")
    }

    pub fn public_key(&self) -> String {
        self.path("recovery.pub")
    }

    pub fn adopt(&self, node: &Node) {
        node.run(&["backup", "set-key", &self.public_key()])
            .success();
    }

    pub fn back_up(&self, node: &Node, options: &[&str]) -> String {
        self.adopt(node);
        let file = self.path("node.backup");
        run_with(
            node,
            PASSPHRASE,
            &[&["backup", "create", &file], options].concat(),
        )
        .success();
        file
    }

    pub fn verify(&self, file: &str) -> serde_json::Value {
        self.0
            .json(&["backup", "verify", file, "--key", &self.key()])
    }

    pub fn restore(&self, file: &str, into: &Node, options: &[&str]) -> Finished {
        into.run(&[&["restore", file, "--key", &self.key()], options].concat())
    }
}

/// An empty machine that takes over the addresses of a dead one.
pub fn spare_for(node: &mut Node) -> Node {
    node.kill();
    let mut spare = Node::empty(LOCALHOST);
    spare.lan = node.lan;
    spare
}
