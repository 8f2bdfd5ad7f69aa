//! Backups, inside and outside their encryption, and the key files of the vault and of recovery.

use std::io::{Read, Write};
use std::path::{Component, Path};
use std::sync::LazyLock;

use amphikey::evidence::seal_export;
use amphikey::{Algorithm, Identity};
use amphikey_store::armor;
use amphikey_store::backup::stream::{Opener, Sealer};
use amphikey_store::backup::{
    Entry, Kind, Manifest, Reader, RecoveryKey, RecoveryPublicKey, Writer,
};
use amphikey_store::vault::{PortableSecret, Sealed, VaultKey, Wrapped};

use crate::Case;
use crate::fixtures::{identity, link_secret, rng};
use crate::script::{FLIP, KEEP, Script};

pub const CASES: &[Case] = &[
    Case::new(envelope, || vec![KEEP.into(), FLIP.into()]),
    Case::new(archive, archive_seeds),
    Case::new(key_text, key_text_seeds),
    Case::new(key_body, key_body_seeds),
    Case::new(sealed_file, || vec![KEEP.into(), FLIP.into()]),
];

static KEY: LazyLock<(RecoveryKey, RecoveryPublicKey)> = LazyLock::new(|| {
    let key = RecoveryKey::generate();
    let public = key.public_key();
    (key, public)
});

fn signer() -> &'static Identity {
    identity(Algorithm::MlDsa65, 0)
}

fn backup_with(registry_len: u64) -> Vec<u8> {
    let manifest = serde_json::json!({
        "made_at": "2030-01-02T03:04:05Z", "release": "1.0.0", "role": "hub", "ap_title": ".1",
        "includes_evidence": true, "keys_were_encrypted": false,
    });
    let manifest: Manifest = serde_json::from_value(manifest).unwrap();
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &KEY.1, signer(), &manifest).unwrap();
    for (kind, name, len) in [
        (Kind::Text, "amphikey.toml", 3),
        (Kind::Registry, "registry.db", registry_len),
        (Kind::Evidence, "0123456789abcdef.evidence", 0),
    ] {
        let entry = Entry {
            kind,
            name: name.into(),
            modified: manifest.made_at,
            len,
        };
        writer.add(&entry, std::io::repeat(7)).unwrap();
    }
    writer.finish().unwrap();
    file
}

/// Whether all of it reads. No file in it may lead out of the folder, even before that is known.
fn reads(file: &[u8]) -> bool {
    let mut is_whole = true;
    let verdict = Reader::new(file, &KEY.0).and_then(|mut reader| {
        reader.read_all(|entry, content| {
            let parts: Vec<_> = Path::new(&entry.name).components().collect();
            assert!(matches!(parts[..], [Component::Normal(part)] if *part == *entry.name));
            is_whole &= std::io::copy(content, &mut std::io::sink())? == entry.len;
            Ok(())
        })
    });
    assert!(is_whole || verdict.is_err(), "a file was cut short");
    verdict.is_ok()
}

fn envelope(input: &[u8]) {
    // Two chunks.
    static GENUINE: LazyLock<Vec<u8>> = LazyLock::new(|| backup_with(64 << 10));
    assert!(!reads(input));
    let file = Script(input).altered(&GENUINE);
    assert_eq!(reads(&file), file == *GENUINE);
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
}

/// Anyone with the public key can encrypt, so the input is the plaintext after the signer's key.
fn archive(input: &[u8]) {
    let mut script = Script(input);
    let (is_signed, key) = (
        script.flag(),
        script.altered(&with_length(&signer().public_key().to_der())),
    );
    let mut file = Vec::new();
    let mut sealer = Sealer::new(&mut file, &KEY.1).unwrap();
    sealer.write_all(&[&key, script.rest()].concat()).unwrap();
    if is_signed {
        let signature = seal_export(signer(), &sealer.digest(), &mut rng(0)).unwrap();
        sealer.write_all(&with_length(&signature)).unwrap();
    }
    sealer.finish().unwrap();
    assert!(!reads(&file) || is_signed, "an unsigned backup was read");
}

fn archive_seeds() -> Vec<Vec<u8>> {
    let (file, mut plaintext) = (backup_with(5), Vec::new());
    Opener::new(file.as_slice(), &KEY.0)
        .unwrap()
        .read_to_end(&mut plaintext)
        .unwrap();
    let key = with_length(&signer().public_key().to_der());
    let signature = with_length(&seal_export(signer(), &[0; 32], &mut rng(0)).unwrap());
    let middle = &plaintext[key.len()..plaintext.len() - signature.len()];
    vec![[&[1], KEEP, middle].concat(), [&[0], KEEP, middle].concat()]
}

static VAULT: LazyLock<(VaultKey, String)> = LazyLock::new(|| {
    let key = VaultKey::generate();
    let sealed = Sealed::new(&key, &link_secret().to_pem())
        .unwrap()
        .to_pem()
        .to_string();
    (key, sealed)
});

fn key_text(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(key) = RecoveryKey::from_pem(&text) {
        assert_eq!(
            RecoveryKey::from_pem(&key.to_pem()).unwrap().to_pem(),
            key.to_pem()
        );
    }
    if let Ok(key) = RecoveryPublicKey::from_pem(&text) {
        assert_eq!(RecoveryPublicKey::from_pem(&key.to_pem()).unwrap(), key);
    }
    if let Ok(wrapped) = Wrapped::from_pem(&text) {
        assert_eq!(Wrapped::from_pem(&wrapped.to_pem()).unwrap(), wrapped);
    }
    if let Ok(portable) = PortableSecret::from_pem(PORTABLE, &text) {
        let written = portable.to_pem(PORTABLE);
        assert_eq!(
            PortableSecret::from_pem(PORTABLE, &written)
                .unwrap()
                .to_pem(PORTABLE),
            written
        );
    }
    if let Ok(sealed) = Sealed::from_pem(&text) {
        drop(sealed.public_key());
        assert_eq!(sealed.open(&VAULT.0).is_ok(), *sealed.to_pem() == VAULT.1);
    }
}

fn key_text_seeds() -> Vec<Vec<u8>> {
    [&*KEY.0.to_pem(), &KEY.1.to_pem(), &VAULT.1]
        .map(|text| text.as_bytes().to_vec())
        .into()
}

const PORTABLE: &str = "PORTABLE";
const LABELS: [&str; 5] = [
    "AMPHIKEY VAULT KEY",
    "AMPHIKEY ENCRYPTED FILE",
    "AMPHIKEY RECOVERY PRIVATE KEY",
    "AMPHIKEY RECOVERY PUBLIC KEY",
    PORTABLE,
];

/// The input is what stands behind the base64, and behind the checksum if there is one.
fn key_body(input: &[u8]) {
    let mut script = Script(input);
    let (label, mut body) = (script.pick(&LABELS), script.rest().to_vec());
    if label.contains("RECOVERY") || label == PORTABLE {
        body.extend(crate::fixtures::checksum::<4>(&body));
    }
    key_text(armor::encode(label, &body).as_bytes());
}

fn key_body_seeds() -> Vec<Vec<u8>> {
    let cost = [65_536_u32, 3, 4].map(u32::to_be_bytes);
    let wrapped = [&[0; 17], cost.as_flattened(), &[0; 76]].concat();
    let portable = [&[4], &wrapped[1..], &[0; 40]].concat();
    vec![wrapped, portable, vec![1; 300], vec![2; 33], vec![3; 1217]]
}

fn sealed_file(input: &[u8]) {
    key_text(&Script(input).altered(VAULT.1.as_bytes()));
}
