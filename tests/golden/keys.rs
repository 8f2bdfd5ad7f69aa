//! Key files load, and ML-DSA keys suit OpenSSL.

use std::fs;
use std::path::Path;
use std::process::Command;

use amphikey::{Epoch, Identity, LinkKey, LinkSecret, PublicKey};
use amphikey_testkit::openssl_3_5;

use super::{PASSPHRASE, golden, pair_with_keys, text};
use crate::support::foreign::Peer;
use crate::support::node::Node;
use crate::support::passphrase::run_with;
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu, free_address};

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
