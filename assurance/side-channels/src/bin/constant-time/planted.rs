//! Leaks that memcheck must report. Each secret has been through the real code and its hooks.

use std::hint::black_box;

use amphikey::tls::VerifyInput;
use amphikey_raccoon::{Shares, SigningKey};
use amphikey_side_channels::{certificate_verify_input, leaky_equal};
use c1222::security::Key;
use signature::RandomizedSignerMut;

use crate::secrets::{SecretRng, public_rng};
use crate::{Case, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("a branch on a Raccoon key that has signed", branch),
        case("a table look-up by an EAX' MAC", look_up),
        case("a tag comparison that stops early", early_exit),
    ]
}

fn branch() {
    let mut key = SigningKey::generate(Shares::Two, &mut SecretRng::new()).expect("a key");
    key.sign_with_rng(&mut public_rng(), b"message");
    let bytes = key.to_bytes(&mut public_rng()).expect("an export");
    if bytes[bytes.len() - 1] & 1 == 1 {
        black_box(&bytes);
    }
}

fn look_up() {
    let key = Key::new(&SecretRng::new().bytes());
    let mac = key.encrypt(&[1; 17], &mut []).expect("a long header");
    black_box(black_box(&[0_u8; 256])[usize::from(mac[0])]);
}

fn early_exit() {
    let input = certificate_verify_input();
    let input = VerifyInput::new(&input).expect("a CertificateVerify input");
    let tag = input.tag(&SecretRng::new().link_key());
    black_box(leaky_equal(&tag, &[0; 32]));
}
