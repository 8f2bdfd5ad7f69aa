//! A stream of bytes under HPKE, in chunks.
//!
//! HPKE counts its messages in the nonce, so chunks cannot be reordered or left out. Only the last
//! chunk is short, and its tag says that it is the last, so the end cannot be moved.

use std::io::{self, Read, Write};

use amphikey::Fingerprint;
use amphikey_model::random;
use anyhow::{Context, Result, anyhow, ensure};
use hpke::aead::{AeadCtxR, AeadCtxS, ChaCha20Poly1305};
use hpke::kdf::HkdfSha256;
use hpke::{Deserializable, OpModeR, OpModeS, Serializable};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::{Kem, RecoveryKey, RecoveryPublicKey};

pub const MAGIC: &[u8; 16] = b"AmphiKey backup\n";
const VERSION: u8 = 1;
/// The magic, the version and the recovery key's fingerprint, which are also HPKE's `info`.
const PREAMBLE_LEN: usize = MAGIC.len() + 1 + 32;
const HEADER_LEN: usize = PREAMBLE_LEN + 1120;
const CHUNK_LEN: usize = 64 * 1024;
const SEALED_LEN: usize = CHUNK_LEN + 16;

/// Encrypts what is written to it. The stream is complete only after [`finish`](Self::finish).
pub struct Sealer<W> {
    out: W,
    context: AeadCtxS<ChaCha20Poly1305, HkdfSha256, Kem>,
    chunk: Zeroizing<Vec<u8>>,
    hash: Sha256,
}

impl<W: Write> Sealer<W> {
    pub fn new(mut out: W, recipient: &RecoveryPublicKey) -> Result<Self> {
        let fingerprint = recipient.fingerprint();
        let mut header = [MAGIC.as_slice(), &[VERSION], fingerprint.as_bytes()].concat();
        let (encapsulated, context) =
            hpke::setup_sender_with_rng::<ChaCha20Poly1305, HkdfSha256, Kem>(
                &OpModeS::Base,
                &recipient.0,
                &header,
                &mut random::system(),
            )
            .map_err(|error| anyhow!("cannot seal to the recovery key: {error}"))?;
        header.extend(encapsulated.to_bytes());
        out.write_all(&header)?;
        Ok(Self {
            out,
            context,
            chunk: Zeroizing::new(Vec::with_capacity(CHUNK_LEN)),
            hash: Sha256::new_with_prefix(header),
        })
    }

    /// The SHA-256 of the header and all plaintext so far.
    pub fn digest(&self) -> [u8; 32] {
        self.hash.clone().finalize().into()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.seal_chunk()?;
        self.out.flush()
    }

    fn seal_chunk(&mut self) -> io::Result<()> {
        let is_last = self.chunk.len() < CHUNK_LEN;
        let sealed = self.context.seal(&self.chunk, &[is_last.into()]);
        self.chunk.clear();
        self.out
            .write_all(&sealed.map_err(|error| io::Error::other(error.to_string()))?)
    }
}

impl<W: Write> Write for Sealer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = &bytes[..bytes.len().min(CHUNK_LEN - self.chunk.len())];
        self.hash.update(taken);
        self.chunk.extend(taken);
        if self.chunk.len() == CHUNK_LEN {
            self.seal_chunk()?;
        }
        Ok(taken.len())
    }

    /// A chunk goes out only when it is full, or the last.
    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Decrypts a stream. It yields only authenticated bytes, and reports truncation as an error.
pub struct Opener<R> {
    input: R,
    context: AeadCtxR<ChaCha20Poly1305, HkdfSha256, Kem>,
    chunk: Zeroizing<Vec<u8>>,
    consumed: usize,
    has_ended: bool,
    offset: u64,
    hash: Sha256,
}

impl<R: Read> Opener<R> {
    pub fn new(mut input: R, key: &RecoveryKey) -> Result<Self> {
        let header = read_up_to(&mut input, HEADER_LEN)?;
        let rest = header
            .strip_prefix(MAGIC)
            .context("it is not an AmphiKey backup")?;
        let ([version, recipient @ ..], encapsulated) =
            rest.split_first_chunk::<33>().context("it is cut short")?;
        ensure!(
            *version == VERSION,
            "its format version {version} needs a later release of amphikey"
        );
        let (recipient, own) = (
            Fingerprint::from(*recipient),
            key.public_key().fingerprint(),
        );
        ensure!(
            recipient == own,
            "it is sealed to the recovery key {recipient}, but this key is {own}"
        );
        let context = Deserializable::from_bytes(encapsulated).and_then(|encapsulated| {
            hpke::setup_receiver::<ChaCha20Poly1305, HkdfSha256, Kem>(
                &OpModeR::Base,
                &key.0,
                &encapsulated,
                &header[..PREAMBLE_LEN],
            )
        });
        Ok(Self {
            input,
            context: context.ok().context("it is cut short")?,
            chunk: Zeroizing::default(),
            consumed: 0,
            has_ended: false,
            offset: HEADER_LEN as u64,
            hash: Sha256::new_with_prefix(&header),
        })
    }

    /// The SHA-256 of the header and all plaintext so far.
    pub fn digest(&self) -> [u8; 32] {
        self.hash.clone().finalize().into()
    }

    fn open_chunk(&mut self) -> io::Result<()> {
        let sealed = read_up_to(&mut self.input, SEALED_LEN)?;
        let is_last = sealed.len() < SEALED_LEN;
        let opened = self.context.open(&sealed, &[is_last.into()]).map_err(|_| {
            let fault = if is_last {
                "cut short or damaged"
            } else {
                "damaged"
            };
            let message = format!("it is {fault} after byte {}", self.offset);
            io::Error::new(io::ErrorKind::InvalidData, message)
        })?;
        (self.chunk, self.consumed, self.has_ended) = (opened.into(), 0, is_last);
        self.offset += sealed.len() as u64;
        Ok(())
    }
}

impl<R: Read> Read for Opener<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.consumed == self.chunk.len() && !self.has_ended {
            self.open_chunk()?;
        }
        let len = (&self.chunk[self.consumed..]).read(buffer)?;
        self.hash.update(&buffer[..len]);
        self.consumed += len;
        Ok(len)
    }
}

fn read_up_to(input: &mut impl Read, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len);
    input.take(len as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seal(key: &RecoveryKey, plaintext: &[u8]) -> Vec<u8> {
        let mut sealed = Vec::new();
        let mut sealer = Sealer::new(&mut sealed, &key.public_key()).unwrap();
        sealer.write_all(plaintext).unwrap();
        sealer.finish().unwrap();
        sealed
    }

    fn open(key: &RecoveryKey, sealed: &[u8]) -> Result<Vec<u8>> {
        let mut plaintext = Vec::new();
        Opener::new(sealed, key)?.read_to_end(&mut plaintext)?;
        Ok(plaintext)
    }

    #[test]
    fn any_length_comes_back() {
        let key = RecoveryKey::generate();
        for len in [0, 1, CHUNK_LEN - 1, CHUNK_LEN, CHUNK_LEN + 1, 2 * CHUNK_LEN] {
            let plaintext: Vec<_> = (0..len).map(|index| (index % 251) as u8).collect();
            assert_eq!(open(&key, &seal(&key, &plaintext)).unwrap(), plaintext);
        }
    }

    #[test]
    fn chunks_cannot_be_moved_dropped_repeated_or_borrowed() {
        let key = RecoveryKey::generate();
        let [sealed, other] = [(); 2].map(|()| seal(&key, &[7; 2 * CHUNK_LEN + 9]));
        let (header, body) = sealed.split_at(HEADER_LEN);
        let chunks: Vec<_> = body.chunks(SEALED_LEN).collect();
        let (first, second, last) = (chunks[0], chunks[1], chunks[2]);
        let borrowed = &other[HEADER_LEN..][..SEALED_LEN];
        for parts in [
            &[header][..],
            &[header, first, second],
            &[header, first, last],
            &[header, second, first, last],
            &[header, first, first, second, last],
            &[header, borrowed, second, last],
            &[header, first, second, &last[1..]],
            &[header, first, second, last, b"\n"],
            &[&header[..HEADER_LEN - 1]],
            &[&header[..20]],
        ] {
            assert!(open(&key, &parts.concat()).is_err());
        }
    }
}
