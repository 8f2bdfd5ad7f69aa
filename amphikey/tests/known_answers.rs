//! What one release derives or signs, another must accept. The answers were worked out from
//! `docs/specification/handshake.md`, with Python's `hmac` and with OpenSSL.

use amphikey::{Epoch, Fingerprint, LinkSecret, PublicKey};
use serde_json::Value;

/// The bytes 0 to 31.
const LINK_SECRET: &str = "\
-----BEGIN AMPHIKEY LINK SECRET-----
AQABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
-----END AMPHIKEY LINK SECRET-----
";

#[test]
fn the_key_of_an_enrolment_token() {
    let (secret, id) = (LinkSecret::from_pem(LINK_SECRET).unwrap(), [0x11; 16]);
    let token = secret.derive_token(Epoch::from(id));
    let key = "1192e5a67ef0c7e75bcce2ad1cfb6d9d7d4132bea16d7f93781d0f5701b589c3";
    assert_eq!(hex::encode(token.to_bytes()), hex::encode(id) + key);
}

#[test]
fn the_tag_that_vouches_for_a_record() {
    let secret = LinkSecret::from_pem(LINK_SECRET).unwrap();
    let tag = "28b143018a45b9cc2adb0c95466da9b1c05d2798b7fa8ac16bece9bb4c4d195a";
    assert_eq!(hex::encode(secret.vouch(b"a record")), tag);
    assert!(secret.has_vouched(b"a record", &hex::decode(tag).unwrap()));
}

#[test]
fn a_claim_of_succession() {
    let sample: Value = serde_json::from_str(include_str!("data/succession.json")).unwrap();
    let text = |name: &str| sample[name].as_str().unwrap();
    let [key, claim] = ["key", "claim"].map(|name| hex::decode(text(name)).unwrap());
    let predecessor: Fingerprint = text("predecessor").parse().unwrap();
    let key = PublicKey::from_der(&key).unwrap();
    key.verify_succession(&predecessor, &claim).unwrap();
}
