//! Raccoon keys and signatures, and the key files of both algorithms.

use std::sync::LazyLock;

use amphikey::{Fingerprint, Identity, LinkKey, LinkSecret, PublicKey};
use amphikey_raccoon::{Shares, Signature, SigningKey, VerifyingKey};
use signature::{RandomizedSignerMut, Verifier};

use crate::Case;
use crate::fixtures::{ALGORITHMS, epoch, identity, link_secret, rng};
use crate::script::{FLIP, KEEP, Script};

pub const CASES: &[Case] = &[
    Case::new(signature, || vec![SIGNED.1.as_ref().to_vec()]),
    Case::new(verifying_key, || vec![SIGNED.0.as_ref().to_vec()]),
    Case::new(signing_key, signing_key_seeds),
    Case::new(binary_keys, binary_key_seeds),
    Case::new(key_files, key_file_seeds),
    Case::new(succession, succession_seeds),
];

const MESSAGE: &[u8] = b"disconnect meter 9";

static SIGNED: LazyLock<(VerifyingKey, Signature)> = LazyLock::new(|| {
    let mut key = SigningKey::generate(Shares::One, &mut rng(0)).unwrap();
    let signature = key.try_sign_with_rng(&mut rng(1), MESSAGE).unwrap();
    (key.verifying_key().clone(), signature)
});

/// No other bytes verify: not even another encoding of the same signature.
fn signature(input: &[u8]) {
    let (key, genuine) = &*SIGNED;
    let verifies = Signature::try_from(input).is_ok_and(|it| key.verify(MESSAGE, &it).is_ok());
    assert_eq!(verifies, input == genuine.as_ref());
}

fn verifying_key(input: &[u8]) {
    let (genuine, signature) = &*SIGNED;
    let verifies = VerifyingKey::try_from(input).is_ok_and(|key| {
        assert_eq!(key.as_ref(), input);
        key.verify(MESSAGE, signature).is_ok()
    });
    assert_eq!(verifies, input == genuine.as_ref());
}

/// A key that is accepted signs or refuses to, in bounded time, and can be stored again.
fn signing_key(input: &[u8]) {
    let Ok(mut key) = SigningKey::from_bytes(input) else {
        return;
    };
    if let Ok(signature) = key.try_sign_with_rng(&mut rng(0), MESSAGE) {
        key.verifying_key().verify(MESSAGE, &signature).unwrap();
    }
    let again = SigningKey::from_bytes(&key.to_bytes(&mut rng(0)).unwrap()).unwrap();
    assert_eq!(again.verifying_key(), key.verifying_key());
    assert_eq!(again.shares(), key.shares());
}

fn signing_key_seeds() -> Vec<Vec<u8>> {
    let encoded = |shares| {
        let mut key = SigningKey::generate(shares, &mut rng(0)).unwrap();
        key.to_bytes(&mut rng(1)).unwrap().to_vec()
    };
    [Shares::One, Shares::Two].map(encoded).into()
}

fn binary_keys(input: &[u8]) {
    if let Ok(key) = PublicKey::from_der(input) {
        assert_eq!(key.to_der(), input, "one key must have one fingerprint");
    }
    if let Ok(key) = LinkKey::from_bytes(input) {
        assert_eq!(*key.to_bytes(), input);
    }
}

fn binary_key_seeds() -> Vec<Vec<u8>> {
    let mut seeds = ALGORITHMS
        .map(|it| identity(it, 0).public_key().to_der())
        .to_vec();
    seeds.push(link_secret().derive_token(epoch(1)).to_bytes().to_vec());
    seeds
}

fn key_files(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(key) = PublicKey::from_pem(&text) {
        assert_eq!(
            PublicKey::from_pem(&key.to_pem()).unwrap().to_der(),
            key.to_der()
        );
    }
    if let Ok(identity) = Identity::from_pem(&text) {
        let again = Identity::from_pem(&identity.to_pem(&mut rng(0)).unwrap()).unwrap();
        assert_eq!(again.fingerprint(), identity.fingerprint());
    }
    if let Ok(key) = LinkKey::from_pem(&text) {
        assert_eq!(
            LinkKey::from_pem(&key.to_pem()).unwrap().to_bytes(),
            key.to_bytes()
        );
    }
    if let Ok(secret) = LinkSecret::from_pem(&text) {
        assert_eq!(
            LinkSecret::from_pem(&secret.to_pem()).unwrap().to_pem(),
            secret.to_pem()
        );
    }
    if let Ok(fingerprint) = text.parse::<Fingerprint>() {
        assert_eq!(fingerprint.to_string().parse().ok(), Some(fingerprint));
    }
}

fn key_file_seeds() -> Vec<Vec<u8>> {
    let mut texts = vec![
        link_secret().to_pem().to_string(),
        link_secret().derive_token(epoch(1)).to_pem().to_string(),
    ];
    for identity in ALGORITHMS.map(|algorithm| identity(algorithm, 0)) {
        texts.push(identity.to_pem(&mut rng(0)).unwrap().to_string());
        texts.push(identity.public_key().to_pem());
        texts.push(identity.fingerprint().to_string());
    }
    texts.into_iter().map(String::into_bytes).collect()
}

fn succession(input: &[u8]) {
    static CLAIMS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        ALGORITHMS.map(|algorithm| {
            let old = identity(algorithm, 0).fingerprint();
            identity(algorithm, 1)
                .claim_succession(&old, &mut rng(0))
                .unwrap()
        })
    });
    let mut script = Script(input);
    let choice = script.below(2);
    let [old, new] = [0, 1].map(|number| identity(ALGORITHMS[choice], number));
    let claim = script.altered(&CLAIMS[choice]);
    let verdict = new
        .public_key()
        .verify_succession(&old.fingerprint(), &claim);
    assert_eq!(verdict.is_ok(), claim == CLAIMS[choice]);
}

fn succession_seeds() -> Vec<Vec<u8>> {
    [0, 1]
        .iter()
        .flat_map(|&choice| [KEEP, FLIP].map(|edit| [&[choice], edit].concat()))
        .collect()
}
