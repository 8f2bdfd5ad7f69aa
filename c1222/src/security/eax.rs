//! The EAX' mode of Moise, Beroset, Phinney and Burns (May 2011).
//!
//! It doubles in the opposite byte order from CMAC and EAX, so their implementations do not fit.

use core::fmt;

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use subtle::ConstantTimeEq;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::SecurityError;

const BLOCK_LEN: usize = 16;

type Block = Zeroizing<[u8; BLOCK_LEN]>;

/// An AES-128 key, made ready for EAX'. It is wiped on drop and never printed.
#[derive(Clone)]
pub struct Key {
    cipher: Aes128,
    d: Block,
    q: Block,
}

impl Key {
    /// Expands a key. Wiping `bytes` is up to the caller.
    pub fn new(bytes: &[u8; 16]) -> Self {
        let cipher = Aes128::new(bytes.into());
        let mut l = Block::default();
        cipher.encrypt_block((&mut *l).into());
        let d = double(&l);
        let q = double(&d);
        Self { cipher, d, q }
    }

    /// Encrypts `buffer` in place, and returns the MAC over `cleartext` and the ciphertext. With an
    /// empty buffer this only authenticates, as security mode 1 does.
    ///
    /// `cleartext` is also the nonce: it must never repeat under one key, and must be longer than
    /// 16 bytes.
    pub fn encrypt(&self, cleartext: &[u8], buffer: &mut [u8]) -> Result<[u8; 4], SecurityError> {
        let nonce = self.nonce(cleartext)?;
        self.apply_key_stream(&nonce, buffer);
        Ok(self.mac(&nonce, buffer))
    }

    /// Checks `mac` in constant time, and only then decrypts `buffer` in place.
    pub fn decrypt(
        &self,
        cleartext: &[u8],
        buffer: &mut [u8],
        mac: [u8; 4],
    ) -> Result<(), SecurityError> {
        let nonce = self.nonce(cleartext)?;
        let matches = bool::from(self.mac(&nonce, buffer).ct_eq(&mac));
        // Public: the verdict.
        #[cfg(amphikey_memcheck)]
        let matches = memcheck::declassify(matches);
        if !matches {
            return Err(SecurityError::BadMac);
        }
        self.apply_key_stream(&nonce, buffer);
        Ok(())
    }

    fn nonce(&self, cleartext: &[u8]) -> Result<Block, SecurityError> {
        if cleartext.len() <= BLOCK_LEN {
            return Err(SecurityError::ShortCleartext);
        }
        Ok(self.cmac(&self.d, cleartext))
    }

    fn mac(&self, nonce: &Block, ciphertext: &[u8]) -> [u8; 4] {
        let mut tag = nonce.clone();
        if !ciphertext.is_empty() {
            xor(&mut *tag, &*self.cmac(&self.q, ciphertext));
        }
        let [.., a, b, c, d] = *tag;
        [a, b, c, d]
    }

    /// CMAC', which starts its chain at `start` where CMAC starts at zero.
    fn cmac(&self, start: &Block, message: &[u8]) -> Block {
        let (body, last) =
            message.split_at(message.len().saturating_sub(1) / BLOCK_LEN * BLOCK_LEN);
        let mut state = start.clone();
        for block in body.chunks_exact(BLOCK_LEN) {
            xor(&mut *state, block);
            self.cipher.encrypt_block((&mut *state).into());
        }
        xor(&mut *state, last);
        if last.len() == BLOCK_LEN {
            xor(&mut *state, &*self.d);
        } else {
            state[last.len()] ^= 0x80;
            xor(&mut *state, &*self.q);
        }
        self.cipher.encrypt_block((&mut *state).into());
        state
    }

    /// CTR', which clears two bits of the nonce so that small devices need not carry across words.
    fn apply_key_stream(&self, nonce: &Block, buffer: &mut [u8]) {
        let mut counter = u128::from_be_bytes(**nonce) & !0x8000_8000;
        let mut stream = Block::default();
        for chunk in buffer.chunks_mut(BLOCK_LEN) {
            *stream = counter.to_be_bytes();
            self.cipher.encrypt_block((&mut *stream).into());
            xor(chunk, &*stream);
            counter = counter.wrapping_add(1);
        }
    }
}

// The bound stops the build if `aes` ever comes without its `zeroize` feature.
impl ZeroizeOnDrop for Key where Aes128: ZeroizeOnDrop {}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// Multiplies by x in GF(2¹²⁸), little-endian, with no branch on the secret.
fn double(block: &Block) -> Block {
    let value = u128::from_le_bytes(**block);
    let reduction = (value >> 127).wrapping_neg() & 0x87;
    Zeroizing::new((value << 1 ^ reduction).to_le_bytes())
}

fn xor(target: &mut [u8], other: &[u8]) {
    for (byte, other) in target.iter_mut().zip(other) {
        *byte ^= other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subkeys_are_doubled_little_endian() {
        let key = Key::new(&[1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8]);
        assert_eq!(hex::encode(*key.d), "013d27b19d897ced55bf53b2fa0dda70");
        assert_eq!(hex::encode(*key.q), "027a4e623b13f9daab7ea764f51bb4e1");
    }
}
