//! Listing, exporting and verifying a node's evidence.

use std::fs;

use amphikey::{Fingerprint, PublicKey};
use amphikey_store::evidence::{Signer, TrustedKeys};
use serde_json::Value;

use super::node::{Node, Pair};
use super::tools::{Finished, amphikey};
use super::{LOCALHOST, eventually};

pub const HEADER_LEN: usize = 18;
/// The kind of a chained receipt's record.
pub const RECEIPT: u8 = 7;

/// Waits until both ends' receipts for this many messages are stored.
pub fn settled(node: &Node, count: usize) -> Vec<Value> {
    eventually("every receipt", || {
        let listed = node.json(&["evidence", "list"]).as_array().unwrap().clone();
        let is_settled = |message: &Value| message["signed"] == true && message["accepted"] == true;
        (listed.len() == count && listed.iter().all(is_settled)).then_some(listed)
    })
}

pub fn export(node: &Node, options: &[&str]) -> Vec<u8> {
    let path = node.file("export", "");
    node.run(&[&["evidence", "export", "--out", &path], options].concat())
        .success();
    fs::read(path).unwrap()
}

/// Somebody with two public keys, and no state folder.
pub struct Auditor {
    desk: Node,
    pub keys: [String; 2],
}

impl Auditor {
    pub fn of(pair: &Pair) -> Self {
        Self {
            desk: Node::empty(LOCALHOST),
            keys: [pair.hub.key_file(), pair.field.key_file()],
        }
    }

    pub fn trusted_keys(&self) -> impl TrustedKeys + use<> {
        let read = |path| PublicKey::from_pem(&fs::read_to_string(path).unwrap()).unwrap();
        let [hub, device] = self.keys.each_ref().map(|path| read(path).fingerprint());
        Parties { hub, device }
    }

    pub fn verify(&self, export: &[u8]) -> Finished {
        let file = self.desk.file("evidence", export);
        Finished::run(
            amphikey().args([
                "evidence",
                "verify",
                &file,
                "--key",
                &self.keys[0],
                "--key",
                &self.keys[1],
            ]),
            b"",
        )
    }
}

struct Parties {
    hub: Fingerprint,
    device: Fingerprint,
}

impl TrustedKeys for Parties {
    fn accepts(&self, signer: Signer, key: Fingerprint) -> bool {
        match signer {
            Signer::Hub | Signer::Exporter => key == self.hub,
            Signer::Device => key == self.device,
        }
    }

    fn key(&self, _: Fingerprint) -> Option<PublicKey> {
        None
    }
}

/// The records of a file, as `docs/specification/file-formats.md` lays them out.
pub fn records(file: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = &file[HEADER_LEN..];
    let next = || {
        let len = u32::from_be_bytes(rest.get(1..5)?.try_into().unwrap()) as usize;
        rest.split_off(..5 + len + 8).map(<[u8]>::to_vec)
    };
    std::iter::from_fn(next).collect()
}
