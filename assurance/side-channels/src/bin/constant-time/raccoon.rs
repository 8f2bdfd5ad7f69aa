//! Every private-key operation of Raccoon.

use amphikey::tls::VerifyInput;
use amphikey::{Algorithm, Identity};
use amphikey_raccoon::{Backend, Error, Shares, SigningKey, VERIFYING_KEY_LEN};
use amphikey_side_channels::certificate_verify_input;
use signature::RandomizedSignerMut;

use crate::secrets::{SecretRng, assert_public, assert_secret, public_rng};
use crate::{Case, case};

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for backend in [Backend::Portable, Backend::Avx2] {
        let select = move || backend.select().expect("the processor has AVX2");
        for shares in Shares::ALL {
            let name = format!("Raccoon, {backend}, d = {}", shares.count());
            cases.push(case(name, move || {
                select();
                life_of_a_key(shares);
            }));
        }
        cases.push(case(format!("Raccoon, {backend}, restarts"), move || {
            select();
            restarts();
        }));
    }
    cases.push(case("Raccoon, as an Identity", identity));
    cases
}

fn life_of_a_key(shares: Shares) {
    let rng = &mut SecretRng::new();
    let mut key = SigningKey::generate(shares, rng).expect("the generator works");
    assert_public(key.verifying_key().as_ref());
    assert_public(key.sign_with_rng(rng, b"message").as_ref());

    // With public randomness, only the key itself can keep its export secret.
    let mut fork = key.fork(rng).expect("the generator works");
    let bytes = fork.to_bytes(&mut public_rng());
    assert_secret(&bytes.expect("the generator works")[VERIFYING_KEY_LEN..]);

    let bytes = key.to_bytes(rng).expect("the generator works");
    assert_secret(&bytes[VERIFYING_KEY_LEN..]);
    SigningKey::from_bytes(&bytes).expect("the key was just exported");
}

/// A sound key hardly ever needs a second attempt, and a damaged one needs them all.
fn restarts() {
    let rng = &mut SecretRng::new();
    let mut key = SigningKey::generate(Shares::Two, rng).expect("the generator works");
    let mut bytes = key.to_bytes(rng).expect("the generator works");
    bytes[VERIFYING_KEY_LEN] ^= 1;
    let mut key = SigningKey::from_bytes(&bytes).expect("any seed is in range");
    let error = key.try_sign_with_rng(rng, b"message").err();
    let cause = error.as_ref().and_then(std::error::Error::source);
    assert_eq!(
        cause.and_then(|it| it.downcast_ref()),
        Some(&Error::DamagedKey)
    );
}

fn identity() {
    let (rng, input) = (&mut SecretRng::new(), certificate_verify_input());
    let identity = Identity::generate(Algorithm::Raccoon, rng).expect("the generator works");
    let input = VerifyInput::new(&input).expect("a CertificateVerify input");
    assert_public(&input.sign(&identity, rng).expect("the key is sound"));
}
