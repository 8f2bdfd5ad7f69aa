//! X25519, from aws-lc where that has assembly for it and from x25519-dalek elsewhere.

use crate::Error;
use crate::kdf::Secret;

pub(super) const POINT_LEN: usize = 32;
pub(crate) type Point = [u8; POINT_LEN];

const REFUSED: Error = Error::KeyShare("X25519");

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(crate) type Fastest = aws_lc::AwsLc;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) type Fastest = dalek::Dalek;

/// A private key, which wipes itself on drop. It must outlive a forged Reply, so is not one-shot.
pub(crate) trait Scalar: Sized {
    /// The key with these bytes, and its public point.
    fn new(bytes: &Secret) -> (Self, Point);

    /// The Diffie-Hellman result, unless it is all zero.
    fn agree(&self, peer: &Point) -> Result<Secret, Error>;
}

#[cfg(any(test, target_arch = "x86_64", target_arch = "aarch64"))]
pub(crate) mod aws_lc {
    use aws_lc_rs::agreement::{PrivateKey, UnparsedPublicKey, X25519, agree};

    use super::{Error, Point, REFUSED, Scalar, Secret};

    pub(crate) struct AwsLc(PrivateKey);

    impl Scalar for AwsLc {
        fn new(bytes: &Secret) -> (Self, Point) {
            const VALID: &str = "any 32 bytes are an X25519 key, and its point has 32 too";
            let key = PrivateKey::from_private_key(&X25519, bytes.expose()).expect(VALID);
            let point = key.compute_public_key().expect(VALID);
            (Self(key), point.as_ref().try_into().expect(VALID))
        }

        fn agree(&self, peer: &Point) -> Result<Secret, Error> {
            let peer = UnparsedPublicKey::new(&X25519, peer);
            agree(&self.0, peer, REFUSED, |shared| {
                shared.try_into().map(Secret::copy_of).map_err(|_| REFUSED)
            })
        }
    }
}

#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(crate) mod dalek {
    use x25519_dalek::{PublicKey, StaticSecret};

    use super::{Error, Point, REFUSED, Scalar, Secret};

    pub(crate) struct Dalek(StaticSecret);

    impl Scalar for Dalek {
        fn new(bytes: &Secret) -> (Self, Point) {
            let key = StaticSecret::from(*bytes.expose());
            let point = PublicKey::from(&key).to_bytes();
            (Self(key), point)
        }

        fn agree(&self, peer: &Point) -> Result<Secret, Error> {
            let shared = self.0.diffie_hellman(&PublicKey::from(*peer));
            let secret = Secret::copy_of(shared.as_bytes());
            shared.was_contributory().then_some(secret).ok_or(REFUSED)
        }
    }
}
