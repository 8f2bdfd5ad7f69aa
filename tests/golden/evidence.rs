//! An export goes on proving what it proved, to someone with only the two public keys.

use std::fs;

use rustix::process::Signal;

use super::{golden, output, pair_with_keys, text};
use crate::support::auditor::{Auditor, export, settled};
use crate::support::foreign::Peer;
use crate::support::rogue::identity;
use crate::support::tools::{Finished, amphikey};
use crate::support::{apdu, eventually};

/// The version that this release writes.
const EVIDENCE_VERSION: u32 = 2;

/// The report on a file, by the keys of a sample's hub and of its field gateway.
pub fn verify(file: &str, sample: &str) -> Finished {
    let mut command = amphikey();
    command.args(["evidence", "verify", file]);
    for key in [&format!("{sample}/hub.pub"), "keys-1/ml-dsa.pub"] {
        command.args(["--key", &golden(key)]);
    }
    Finished::run(&mut command, b"")
}

#[test]
fn an_export_of_each_version_verifies() {
    for version in 1..=EVIDENCE_VERSION {
        let sample = format!("evidence-{version}");
        let report = verify(&golden(&format!("{sample}/export")), &sample);
        for expected in [
            "request from .2 to .123.1",
            "writes ST7: 00c0ffee",
            "the hub signed that it sent this; the device signed that it accepted it",
            "the device signed that it sent this; the hub signed that it accepted it",
            "Both ends closed",
        ] {
            assert!(report.success().contains(expected), "{}", report.stdout);
        }
    }
}

#[test]
fn recipe() {
    let meter = Peer::obliging();
    let hub_key = identity().to_pem(&mut rand::rng()).unwrap();
    let mut pair =
        pair_with_keys(&hub_key, "ml-dsa", &text("keys-1/ml-dsa.pem")).start_with(&meter);
    assert_eq!(pair.hub.connect().code(&apdu::command(0xc0ffee)), 0);
    settled(&pair.hub, 2);
    pair.hub.signal(Signal::TERM);
    pair.hub.wait_for_exit();
    let auditor = Auditor::of(&pair);
    let closed = eventually("the final receipts", || {
        let file = export(&pair.hub, &[]);
        let report = auditor.verify(&file);
        report
            .success()
            .contains("Both ends closed")
            .then_some(file)
    });

    let out = output(&format!("evidence-{EVIDENCE_VERSION}"), &pair.hub);
    fs::write(out.join("export"), closed).unwrap();
    fs::copy(pair.hub.key_file(), out.join("hub.pub")).unwrap();
}
