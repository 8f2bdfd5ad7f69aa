//! The hybrid KEM: ML-KEM-768 beside DHKEM(X25519, HKDF-SHA256).

pub(crate) mod x25519;

use std::fmt;

use ml_kem::{Decapsulate, DecapsulationKey768, EncapsulationKey768, KeyExport, Seed, SharedKey};
use rand_core::CryptoRng;
use zeroize::Zeroize;

use self::x25519::{Fastest, POINT_LEN, Point, Scalar};
use crate::kdf::{self, Secret};
use crate::{Error, labels};

pub(crate) const ML_KEM_KEY_LEN: usize = 1184;
pub(crate) const ML_KEM_CIPHERTEXT_LEN: usize = 1088;

/// The length of `pk`.
pub(crate) const KEY_LEN: usize = ML_KEM_KEY_LEN + POINT_LEN;
/// The length of `c`.
pub(crate) const CIPHERTEXT_LEN: usize = ML_KEM_CIPHERTEXT_LEN + POINT_LEN;

#[derive(Debug)]
pub(crate) struct SharedSecrets {
    pub(crate) k1: Secret,
    pub(crate) k2: Secret,
}

/// The server's keys for one handshake. Both wipe themselves on drop.
pub(crate) struct EphemeralKeys<S = Fastest> {
    ml_kem: DecapsulationKey768,
    scalar: S,
    point: Point,
}

impl<S: Scalar> EphemeralKeys<S> {
    pub(crate) fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Box<Self> {
        wiping_stack(|| Self::draw(rng))
    }

    fn draw<R: CryptoRng + ?Sized>(rng: &mut R) -> Box<Self> {
        let mut seed = Seed::default();
        rng.fill_bytes(&mut seed);
        let ml_kem = ml_kem_key(&seed);
        seed.as_mut_slice().zeroize();

        let (scalar, point) = S::new(&Secret::random(rng));
        Box::new(Self {
            ml_kem,
            scalar,
            point,
        })
    }

    /// `pk`.
    pub(crate) fn public_key(&self) -> Vec<u8> {
        [ml_kem_public(&self.ml_kem).as_slice(), &self.point].concat()
    }

    pub(crate) fn decapsulate(&self, c: &[u8]) -> Result<SharedSecrets, Error> {
        let (ml_kem, client_point) = split_point::<ML_KEM_CIPHERTEXT_LEN>(c)?;
        wiping_stack(|| {
            Ok(SharedSecrets {
                k1: ml_kem_decapsulate(&self.ml_kem, ml_kem),
                k2: dhkem(&self.scalar, &client_point, [&client_point, &self.point])?,
            })
        })
    }
}

impl<S> fmt::Debug for EphemeralKeys<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

/// Returns `c` and the secrets that it carries to the holder of `pk`.
pub(crate) fn encapsulate<R: CryptoRng + ?Sized>(
    pk: &[u8],
    rng: &mut R,
) -> Result<(Vec<u8>, SharedSecrets), Error> {
    wiping_stack(|| encapsulate_to_both::<Fastest, R>(pk, rng))
}

pub(crate) fn encapsulate_to_both<S: Scalar, R: CryptoRng + ?Sized>(
    pk: &[u8],
    rng: &mut R,
) -> Result<(Vec<u8>, SharedSecrets), Error> {
    let (ml_kem, server_point) = split_point::<ML_KEM_KEY_LEN>(pk)?;
    let (ciphertext, k1) = ml_kem_encapsulate(ml_kem, &Secret::random(rng))?;

    let (scalar, point) = S::new(&Secret::random(rng));
    let k2 = dhkem(&scalar, &server_point, [&point, &server_point])?;

    let c = [ciphertext.as_slice(), &point].concat();
    Ok((c, SharedSecrets { k1, k2 }))
}

// ML-KEM's generic code is instantiated by these four, so that it is optimised as this crate is,
// and not as an unoptimised caller.

#[inline(never)]
pub(crate) fn ml_kem_key(seed: &Seed) -> DecapsulationKey768 {
    DecapsulationKey768::from_seed(*seed)
}

#[inline(never)]
pub(crate) fn ml_kem_public(key: &DecapsulationKey768) -> [u8; ML_KEM_KEY_LEN] {
    key.encapsulation_key().to_bytes().into()
}

/// The crate's own `encapsulate_with_rng` does the same, but leaves `m` unwiped.
#[inline(never)]
pub(crate) fn ml_kem_encapsulate(
    key: &[u8; ML_KEM_KEY_LEN],
    m: &Secret,
) -> Result<([u8; ML_KEM_CIPHERTEXT_LEN], Secret), Error> {
    let key = EncapsulationKey768::new(key.into()).map_err(|_| Error::KeyShare("ML-KEM"))?;
    let (ciphertext, k1) = key.encapsulate_deterministic(m.expose().into());
    Ok((ciphertext.into(), take_secret(k1)))
}

#[inline(never)]
pub(crate) fn ml_kem_decapsulate(
    key: &DecapsulationKey768,
    ciphertext: &[u8; ML_KEM_CIPHERTEXT_LEN],
) -> Secret {
    take_secret(key.decapsulate(ciphertext.into()))
}

/// `ExtractAndExpand` of RFC 9180, section 4.1, over the Diffie-Hellman result.
fn dhkem(own: &impl Scalar, peer: &Point, [client, server]: [&Point; 2]) -> Result<Secret, Error> {
    let dh = own.agree(peer)?;
    let output_len = 32u16.to_be_bytes();
    Ok(Secret::derive(
        b"",
        &[labels::DHKEM_SUITE, labels::DHKEM_EXTRACT, dh.expose()],
        &[
            &output_len,
            labels::DHKEM_SUITE,
            labels::DHKEM_EXPAND,
            client,
            server,
        ],
    ))
}

/// Both KEMs pass secrets by value.
fn wiping_stack<T>(operation: impl FnOnce() -> T) -> T {
    kdf::wiping_stack::<{ 48 * 1024 }, T>(operation)
}

fn split_point<const N: usize>(share: &[u8]) -> Result<(&[u8; N], Point), Error> {
    let (ml_kem, point) = share.split_first_chunk().ok_or(Error::KeyShare("ML-KEM"))?;
    let point = Point::try_from(point).map_err(|_| Error::KeyShare("X25519"))?;
    Ok((ml_kem, point))
}

fn take_secret(mut key: SharedKey) -> Secret {
    let secret = Secret::copy_of(key.as_ref());
    key.as_mut_slice().zeroize();
    secret
}

#[cfg(test)]
mod tests {
    use super::x25519::aws_lc::AwsLc;
    use super::x25519::dalek::Dalek;
    use super::*;

    #[test]
    fn an_ml_kem_key_with_an_unreduced_coefficient_is_refused() {
        let mut pk = <EphemeralKeys>::generate(&mut rand::rng()).public_key();
        pk[..2].fill(0xff);
        let error = encapsulate(&pk, &mut rand::rng()).unwrap_err();
        assert_eq!(error, Error::KeyShare("ML-KEM"));
    }

    #[test]
    fn low_order_points_are_refused_at_both_ends() {
        refuse_low_order_points::<AwsLc>();
        refuse_low_order_points::<Dalek>();
    }

    fn refuse_low_order_points<S: Scalar>() {
        let keys = EphemeralKeys::<S>::generate(&mut rand::rng());
        let mut pk = keys.public_key();
        let (mut c, _) = encapsulate(&pk, &mut rand::rng()).unwrap();

        for u in [0, 1] {
            let mut point = [0; POINT_LEN];
            point[0] = u;
            pk[ML_KEM_KEY_LEN..].copy_from_slice(&point);
            c[ML_KEM_CIPHERTEXT_LEN..].copy_from_slice(&point);

            let refused = Error::KeyShare("X25519");
            let encapsulated = encapsulate_to_both::<S, _>(&pk, &mut rand::rng());
            assert_eq!(encapsulated.unwrap_err(), refused);
            assert_eq!(keys.decapsulate(&c).unwrap_err(), refused);
        }
    }
}
