//! Key files: what is written loads again, and what is wrong is named.

use amphikey::{Algorithm, Epoch, Fingerprint, Identity, KeyError, LinkKey, LinkSecret, PublicKey};
use rand::rng;

fn identity(algorithm: Algorithm) -> Identity {
    Identity::generate(algorithm, &mut rng()).unwrap()
}

#[test]
fn identities_survive_pem() {
    for algorithm in [Algorithm::Raccoon, Algorithm::MlDsa65] {
        let identity = identity(algorithm);
        let loaded = Identity::from_pem(&identity.to_pem(&mut rng()).unwrap()).unwrap();
        let public_key = PublicKey::from_pem(&identity.public_key().to_pem()).unwrap();
        assert_eq!(*loaded.public_key(), public_key);
        assert_eq!(public_key.algorithm(), algorithm);
    }
}

#[test]
fn a_public_key_loads_as_editors_and_mail_leave_it() {
    let key = identity(Algorithm::Raccoon).public_key().clone();
    let pem = key.to_pem();
    for text in [
        format!("\u{feff}{}", pem.replace('\n', "\r\n")),
        format!("Key of pole 7:\n\n{pem}\nRegards\n"),
        pem.replace('\n', " \n    "),
        pem.replace('\n', ""),
    ] {
        assert_eq!(PublicKey::from_pem(&text).as_ref(), Ok(&key));
    }
}

#[test]
fn what_is_not_a_public_key_is_named() {
    let identity = identity(Algorithm::MlDsa65);
    let pem = identity.public_key().to_pem();
    let error = |text: &str| PublicKey::from_pem(text).unwrap_err();

    assert_eq!(error(""), KeyError::NoPem("PUBLIC KEY"));
    assert_eq!(error(&pem[..500]), KeyError::DamagedPem);
    assert_eq!(error(&pem.replacen("MII", "M!I", 1)), KeyError::DamagedPem);
    assert_eq!(error(&pem.repeat(2)), KeyError::SeveralPem);
    assert_eq!(
        error(&identity.to_pem(&mut rng()).unwrap()).to_string(),
        r#"this is a "PRIVATE KEY", but a "PUBLIC KEY" is needed"#
    );
    assert!(PublicKey::from_pem("-----BEGIN PUBLIC KEY----------END PUBLIC KEY-----").is_err());

    let der = identity.public_key().to_der();
    for len in 0..der.len() {
        assert_eq!(
            PublicKey::from_der(&der[..len]),
            Err(KeyError::UnknownAlgorithm)
        );
    }
}

#[test]
fn link_keys_survive_pem_and_are_never_zero() {
    let (secret, epoch) = (
        LinkSecret::generate(&mut rng()),
        Epoch::generate(&mut rng()),
    );
    let client = Fingerprint::from([1; 32]);
    let link = secret.derive(&client, epoch);

    assert_eq!(
        LinkSecret::from_pem(&secret.to_pem())
            .unwrap()
            .derive(&client, epoch),
        link
    );
    assert_eq!(LinkKey::from_pem(&link.to_pem()), Ok(link));
    assert_eq!(LinkKey::from_bytes(&[0; 48]), Err(KeyError::Invalid));

    let later = "-----BEGIN AMPHIKEY LINK KEY-----\nAgAA\n-----END AMPHIKEY LINK KEY-----\n";
    assert_eq!(LinkKey::from_pem(later), Err(KeyError::Version(2)));
}

#[test]
fn secrets_are_never_printed() {
    let secret = LinkSecret::generate(&mut rng());
    let link = secret.derive(&Fingerprint::from([1; 32]), Epoch::NONE);
    let identity = identity(Algorithm::Raccoon);

    assert_eq!(format!("{secret:?}"), "LinkSecret(<secret>)");
    assert_eq!(
        format!("{link:?}"),
        format!("LinkKey {{ epoch: {:032}, key: <secret> }}", 0)
    );
    assert_eq!(
        format!("{identity:?}"),
        format!(
            "Identity {{ public_key: Raccoon-128 {}, .. }}",
            identity.fingerprint()
        )
    );
}

#[test]
fn fingerprints_parse_as_people_type_them() {
    let fingerprint = Fingerprint::from([0xab; 32]);
    for text in [
        fingerprint.to_string(),
        "AB:".repeat(32),
        "abab ".repeat(16),
    ] {
        assert_eq!(text.parse(), Ok(fingerprint));
    }
    for text in ["ab".repeat(31), "ab".repeat(33), "xy".repeat(32)] {
        assert_eq!(text.parse::<Fingerprint>(), Err(KeyError::Fingerprint));
    }
}
