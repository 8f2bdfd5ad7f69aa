//! The test kit's hand-written C12.22, and APDUs with random content.

pub use amphikey_testkit::apdu::*;
use c1222::security::{Key, SecurityContext};
use c1222::{Apdu, SecurityMode};

/// Under a key that no node has. Only this uses our codec.
pub fn encrypted(cleartext: &[u8]) -> Vec<u8> {
    let context = SecurityContext::new(2, Key::new(&[7; 16]));
    context
        .seal(
            &Apdu::parse(cleartext).unwrap(),
            SecurityMode::Encrypted,
            rand::random(),
        )
        .unwrap()
}

pub fn random_bytes(len: usize) -> Vec<u8> {
    (0..len).map(|_| rand::random()).collect()
}
