//! LM-OTS (RFC 8554, section 4), with the parameter set LMOTS_SHA256_N24_W8 of NIST SP 800-208.

use rand_core::CryptoRng;
use sha2::block_api::compress256;
use zeroize::Zeroize;

use crate::Error;
use crate::kdf::{Secret, sha256, wiping_stack};

/// `n`: SHA-256 is cut to 192 bits.
const HASH_LEN: usize = 24;
/// `p`: a hash chain for each byte of the message's hash, and two for its checksum.
const CHAINS: usize = HASH_LEN + 2;
const CHAIN_END: u8 = u8::MAX;
const TYPECODE: [u8; 4] = 8u32.to_be_bytes();
const D_PBLC: [u8; 2] = [0x80, 0x80];
const D_MESG: [u8; 2] = [0x81, 0x81];

/// SHA-256's initial state.
const IV: [u32; 8] = [
    0x6a09_e667,
    0xbb67_ae85,
    0x3c6e_f372,
    0xa54f_f53a,
    0x510e_527f,
    0x9b05_688c,
    0x1f83_d9ab,
    0x5be0_cd19,
];
/// Enough to cover the frames of a hash chain.
const STACK_DEPTH: usize = 8 * 1024;

type Hash = [u8; HASH_LEN];

/// `K`, the hash of the ends of all chains.
pub(super) type OneTimePublicKey = Hash;

/// `I ‖ q`, which starts every hash, so that no two keys can be attacked together.
pub(super) type KeyId = [u8; 20];

/// A key that [`sign`](Self::sign) consumes. It cannot be cloned or encoded.
#[derive(Debug)]
pub(super) struct OneTimeKey {
    id: KeyId,
    seed: Secret,
}

/// Works out a key's public half on another thread, and cannot sign.
#[derive(Debug)]
pub(super) struct PublicHalf(OneTimeKey);

impl OneTimeKey {
    pub(super) fn generate<R: CryptoRng + ?Sized>(id: KeyId, rng: &mut R) -> (Self, PublicHalf) {
        let seed = Secret::random(rng);
        let twin = Self {
            id,
            seed: seed.clone(),
        };
        (Self { id, seed }, PublicHalf(twin))
    }

    pub(super) fn sign<R: CryptoRng + ?Sized>(self, message: &[u8], rng: &mut R) -> Vec<u8> {
        let mut randomizer = Hash::default();
        rng.fill_bytes(&mut randomizer);
        let values = self.values_at(digits(&self.id, &randomizer, message));
        [&TYPECODE[..], &randomizer, values.as_flattened()].concat()
    }

    /// Each chain's value after that many steps. Its start is derived as in the RFC's appendix A,
    /// which is the step numbered `FF` applied to the seed.
    fn values_at(&self, steps: [u8; CHAINS]) -> [Hash; CHAINS] {
        let seed = &self.seed.expose()[..HASH_LEN];
        wiping_stack::<STACK_DEPTH, _>(|| {
            std::array::from_fn(|chain| {
                let numbers = [CHAIN_END].into_iter().chain(0..steps[chain]);
                walk(&self.id, chain, seed, numbers)
            })
        })
    }
}

impl PublicHalf {
    pub(super) fn compute(self) -> OneTimePublicKey {
        public_key(&self.0.id, &self.0.values_at([CHAIN_END; CHAINS]))
    }
}

pub(super) fn verify(
    id: &KeyId,
    key: &OneTimePublicKey,
    message: &[u8],
    signature: &[u8],
) -> Result<(), Error> {
    let hashes = signature.strip_prefix(&TYPECODE).map(<[u8]>::as_chunks);
    let Some(([randomizer, values @ ..], [])) = hashes else {
        return Err(Error::Signature);
    };
    let values: &[Hash; CHAINS] = values.try_into().map_err(|_| Error::Signature)?;
    let digits = digits(id, randomizer, message);
    let ends =
        std::array::from_fn(|chain| walk(id, chain, &values[chain], digits[chain]..CHAIN_END));
    match public_key(id, &ends) == *key {
        true => Ok(()),
        false => Err(Error::Signature),
    }
}

fn hash(parts: &[&[u8]]) -> Hash {
    let full = sha256(parts);
    std::array::from_fn(|index| full[index])
}

fn public_key(id: &KeyId, ends: &[Hash; CHAINS]) -> OneTimePublicKey {
    hash(&[id, &D_PBLC, ends.as_flattened()])
}

/// How far along each chain the signature lies. The checksum falls when any digit rises.
fn digits(id: &KeyId, randomizer: &Hash, message: &[u8]) -> [u8; CHAINS] {
    let hash = hash(&[id, &D_MESG, randomizer, message]);
    let checksum: u16 = hash.iter().map(|byte| u16::from(CHAIN_END - byte)).sum();
    let mut digits = [0; CHAINS];
    digits[..HASH_LEN].copy_from_slice(&hash);
    digits[HASH_LEN..].copy_from_slice(&checksum.to_be_bytes());
    digits
}

/// Applies `value = H(id ‖ chain ‖ step ‖ value)` for each step. A key takes 6,656 of these, and
/// each fits one block, so the block is padded once and compressed directly.
fn walk(id: &KeyId, chain: usize, start: &[u8], steps: impl Iterator<Item = u8>) -> Hash {
    const STEP: usize = size_of::<KeyId>() + 2;
    const VALUE: usize = STEP + 1;
    const END: usize = VALUE + HASH_LEN;

    let mut block = [0; 64];
    block[..STEP - 2].copy_from_slice(id);
    block[STEP - 2..STEP].copy_from_slice(&(chain as u16).to_be_bytes());
    block[VALUE..END].copy_from_slice(start);
    block[END] = 0x80;
    block[62..].copy_from_slice(&(8 * END as u16).to_be_bytes());
    for step in steps {
        block[STEP] = step;
        let mut state = IV;
        compress256(&mut state, std::slice::from_ref(&block));
        for (bytes, word) in block[VALUE..END].as_chunks_mut().0.iter_mut().zip(state) {
            *bytes = word.to_be_bytes();
        }
    }
    let value = std::array::from_fn(|index| block[VALUE + index]);
    block.zeroize();
    value
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    use super::*;

    fn id() -> KeyId {
        std::array::from_fn(|index| index as u8)
    }

    /// Both answers were computed with the Python package pyhsslms.
    #[test]
    fn a_key_and_a_signature_match_another_implementation() {
        let key = || OneTimeKey {
            id: id(),
            seed: Secret::copy_of(&[0x5e; 32]),
        };
        assert_eq!(
            hex::encode(PublicHalf(key()).compute()),
            "8ea35276381dfb7f1338a6d691438c42d9cb74f35794367b"
        );
        let values = key().values_at(digits(&id(), &[0xc0; HASH_LEN], b"disconnect"));
        assert_eq!(
            hex::encode(sha256(&[
                &TYPECODE,
                &[0xc0; HASH_LEN],
                values.as_flattened()
            ])),
            "c9bc63744c513d13210c4b60f2058163f11420cd73ac55fc2e14e011e8aa22dc"
        );
    }

    #[test]
    fn a_signature_holds_for_its_own_message_key_and_bytes_alone() {
        let rng = &mut StdRng::seed_from_u64(1);
        let (key, public) = OneTimeKey::generate(id(), rng);
        let (public, signature) = (public.compute(), key.sign(b"disconnect", rng));
        assert_eq!(signature.len(), 652);
        assert_eq!(verify(&id(), &public, b"disconnect", &signature), Ok(()));

        assert!(verify(&id(), &public, b"reconnect", &signature).is_err());
        assert!(verify(&[0; 20], &public, b"disconnect", &signature).is_err());
        let altered = (0..signature.len()).step_by(11).map(|at| {
            let mut altered = signature.clone();
            altered[at] ^= 1;
            altered
        });
        let resized = [0, 4, 28, 628, 651, 653, 676].map(|len| {
            let mut resized = signature.clone();
            resized.resize(len, 0);
            resized
        });
        for forged in altered.chain(resized) {
            assert!(verify(&id(), &public, b"disconnect", &forged).is_err());
        }
    }
}
