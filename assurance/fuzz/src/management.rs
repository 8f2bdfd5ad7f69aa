//! What passes between a hub and a gateway that it manages: signatures, settings and vitals.

use amphikey_model::config::patch::{Patch, Site};
use amphikey_model::config::{Config, Role};
use amphikey_model::management::release::{Manifest, PackageSignature, ReleaseKey};
use amphikey_model::vitals::Vitals;

use crate::Case;

pub const CASES: &[Case] = &[
    Case::new(signature, || {
        vec![key().sign(manifest()).unwrap().to_string().into()]
    }),
    Case::new(patch, || {
        vec![
            "[field]\nhub = ['tcp://hub:2']\nreach = ['192.0.2.0/25']\ndeniable_classes = []"
                .into(),
            "[[lan]]\nallow = ['192.0.2.7']\n[limits]\nkeep_alive_seconds = 20".into(),
        ]
    }),
    Case::new(vitals, || {
        let vitals = Vitals {
            clock: Some(1_800_000_000),
            alarms: vec!["storage".into()],
            reach: vec!["192.0.2.0/24".into()],
            ..Vitals::default()
        };
        vec![vitals.to_bytes()]
    }),
];

const FILE: &str = "version = 2\nap_title = '.1.2'\n[field]\nhub = 'tcp://hub:1'\nhub_ap_title = '.1'\n\
    deniable_classes = ['telemetry']\n[[lan]]\nlisten = '192.0.2.1:1153'\nallow = ['192.0.2.0/24']\n";

fn key() -> ReleaseKey {
    ReleaseKey::from_bytes(&[7; 32]).unwrap()
}

fn manifest() -> Manifest {
    Manifest {
        package: "amphikey".into(),
        version: "1:0.2.0~rc.1-3".parse().unwrap(),
        architecture: "arm64".into(),
        size: 9_000_000,
        sha256: "5a".repeat(32),
        rollback_from: None,
    }
}

/// No input makes the key vouch for another manifest than it has signed.
fn signature(input: &[u8]) {
    if let Ok(signature) = PackageSignature::parse(&String::from_utf8_lossy(input))
        && let Ok(verified) = signature.verify(key().public_key().fingerprint())
    {
        assert_eq!(verified.to_string(), manifest().to_string());
    }
}

/// No patch lowers the floor, or widens the reach.
fn patch(input: &[u8]) {
    let site = Site {
        networks: Vec::new(),
        resolve: &|_| Vec::new(),
    };
    let patch = Patch::parse(&String::from_utf8_lossy(input));
    let Ok(Ok(text)) = patch.map(|patch| patch.apply(FILE, &site)) else {
        return;
    };
    let [old, new] = [FILE, &text].map(|text| Config::parse(text).unwrap());
    let (Role::Field(was), Role::Field(is)) = (&old.role, &new.role) else {
        panic!("the role has changed");
    };
    let floor = &was.deniable_classes;
    assert!(is.deniable_classes.iter().all(|it| floor.contains(it)));
    assert!(new.reach().iter().all(|it| old.reach()[0].covers(it)));
}

/// A gateway's words reach a terminal.
fn vitals(input: &[u8]) {
    if let Ok(vitals) = Vitals::parse(input) {
        let mut words = vitals.alarms.iter().chain(&vitals.reach);
        assert!(words.all(|word| !word.contains(char::is_control)));
    }
}
