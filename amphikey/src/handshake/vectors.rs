//! Whole handshakes that were computed apart from this code, replayed through both state machines.

use std::convert::Infallible;

use amphikey_testkit::json_bytes;
use rand_core::{TryCryptoRng, TryRng, utils};
use serde_json::Value;

use super::schedule::server_hello_len;
use super::*;
use crate::kem;
use crate::kem::x25519::{Scalar, aws_lc, dalek};

/// Hands out the named fields of a vector in place of randomness.
struct Script(Vec<u8>);

impl Script {
    fn new(vector: &Value, fields: &[&str]) -> Self {
        Self(
            fields
                .iter()
                .filter_map(|name| vector.get(name))
                .flat_map(json_bytes)
                .collect(),
        )
    }
}

impl TryRng for Script {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Infallible> {
        let rest = self.0.split_off(output.len());
        output.copy_from_slice(&self.0);
        self.0 = rest;
        Ok(())
    }
}

impl TryCryptoRng for Script {}

fn array<const N: usize>(value: &Value) -> [u8; N] {
    json_bytes(value).try_into().unwrap()
}

fn public_key(node: &Value) -> PublicKey {
    let key = PublicKey::from_der(&json_bytes(&node["spki"])).unwrap();
    assert_eq!(key.raw(), json_bytes(&node["public_key"]));
    assert_eq!(key.fingerprint().to_string(), node["fingerprint"]);
    key
}

fn reproduce_kem<S: Scalar>(vector: &Value, pk: &[u8], c: &[u8]) {
    let mut random = Script::new(vector, &["server_mlkem_seed", "server_x25519_secret"]);
    let keys = kem::EphemeralKeys::<S>::generate(&mut random);
    assert_eq!(keys.public_key(), pk);

    let mut random = Script::new(vector, &["client_mlkem_randomness", "client_x25519_secret"]);
    let (our_c, sent) = kem::encapsulate_to_both::<S, _>(pk, &mut random).unwrap();
    assert_eq!(our_c, c);
    for secrets in [sent, keys.decapsulate(c).unwrap()] {
        assert_eq!(*secrets.k1.expose(), array(&vector["k1"]));
        assert_eq!(*secrets.k2.expose(), array(&vector["k2"]));
    }
}

/// Returns the Reply's length.
fn reproduce(name: &str) -> usize {
    let vectors: Vec<Value> =
        serde_json::from_str(include_str!("../../tests/data/handshakes.json")).unwrap();
    let vector = vectors
        .iter()
        .find(|vector| vector["name"] == name)
        .unwrap();
    let field = |name: &str| json_bytes(&vector[name]);
    let (hello, reply) = (field("hello"), field("reply"));
    let (server_key, client_key) = (public_key(&vector["server"]), public_key(&vector["client"]));

    let mode = Mode::try_from(vector["mode"].as_u64().unwrap() as u8).unwrap();
    let open = Open::new(
        mode,
        client_key.fingerprint(),
        server_key.fingerprint(),
        array(&vector["epoch"]).into(),
        &mut Script::new(vector, &["nonce"]),
    );
    assert_eq!(open.to_bytes(), field("open"));
    assert_eq!(open.context(), array(&vector["context"]));

    let credentials = |own: &PublicKey, signature: &[u8], peer: &PublicKey| match mode {
        Mode::Authenticated => Credentials::Authenticated {
            identity: Identity::recorded(own.clone(), signature),
            peer: peer.clone(),
        },
        Mode::Deniable if field("link") == [0; 32] => Credentials::Anonymous,
        Mode::Deniable => Credentials::Deniable(
            LinkKey::from_bytes(&[field("epoch"), field("link")].concat()).unwrap(),
        ),
    };
    let server_random = || {
        Script::new(
            vector,
            &["server_mlkem_seed", "server_x25519_secret", "r_s"],
        )
    };
    let mut client_random =
        Script::new(vector, &["client_mlkem_randomness", "client_x25519_secret"]);

    let (c, sig_c) = reply.split_at(kem::CIPHERTEXT_LEN);
    reproduce_kem::<aws_lc::AwsLc>(vector, &hello[..kem::KEY_LEN], c);
    reproduce_kem::<dalek::Dalek>(vector, &hello[..kem::KEY_LEN], c);

    let server = credentials(&server_key, &hello[server_hello_len(mode)..], &client_key);
    // A spare key gives the same Hello, once. After it, the same stock makes a new one.
    let (mut spare, mut random) = (SpareKeys::new(1), server_random());
    spare.make_one(&mut random);
    spare.make_one(&mut random);
    assert!(spare.is_full());
    let from_spare = AwaitingReply::with_spare_keys(&open, server.clone(), &mut spare, &mut random);
    assert_eq!(from_spare.unwrap().hello(), hello);
    assert!(!spare.is_full());
    assert_ne!(
        spare.take(&mut rand::rng()).public_key(),
        hello[..kem::KEY_LEN]
    );

    let server = AwaitingReply::new(&open, server, &mut server_random()).unwrap();
    assert_eq!(server.hello(), hello);

    let client = AwaitingHello::new(open, credentials(&client_key, sig_c, &server_key)).unwrap();
    let (client, our_reply) = client.receive_hello(&hello, &mut client_random).unwrap();
    assert_eq!(our_reply, reply);
    let server = server.receive_reply(&reply).unwrap();

    // A session keeps only what it expands from `k_sh`, so compare what each one seals.
    let k_sh = Secret::copy_of(&array(&vector["k_sh"]));
    for (mut session, party) in [(client, Party::Client), (server, Party::Server)] {
        assert_eq!(*session.id().as_bytes(), array(&vector["sid"]));
        let mut expected = crate::Session::new(party, mode, array(&vector["sid"]), &k_sh);
        assert_eq!(session.seal(b"reading"), expected.seal(b"reading"));
    }
    reply.len()
}

#[test]
fn deniable() {
    assert_eq!(reproduce("deniable"), 1_152);
}

#[test]
fn deniable_anonymous() {
    assert_eq!(reproduce("deniable-anonymous"), 1_152);
}

#[test]
fn authenticated_raccoon() {
    assert_eq!(reproduce("authenticated-raccoon"), 12_644);
}

#[test]
fn authenticated_ml_dsa() {
    assert_eq!(reproduce("authenticated-ml-dsa"), 4_429);
}

#[test]
fn authenticated_mixed() {
    assert_eq!(reproduce("authenticated-mixed"), 12_644);
}
