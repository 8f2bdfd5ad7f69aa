//! The key encapsulation as a pair of TLS 1.3 key shares.

use rand_core::CryptoRng;

use super::schedule::{Transcript, server_hello_len};
use super::{Mode, split_proof};
use crate::Error;
use crate::kdf::{Secret, TAG_LEN};
use crate::kem::{self, EphemeralKeys};

/// A TLS client's key share, `SH`, with the ephemeral keys behind it.
#[derive(Debug)]
pub struct KeyShare {
    mode: Mode,
    transcript: Transcript,
    ephemeral: Box<EphemeralKeys>,
}

/// What the key shares yield for the TLS key schedule. Nobody is authenticated by it.
#[derive(Debug)]
pub struct SharedSecret(Secret);

impl KeyShare {
    /// Fresh ephemeral keys, for one handshake.
    pub fn generate<R: CryptoRng + ?Sized>(mode: Mode, rng: &mut R) -> Self {
        let ephemeral = <EphemeralKeys>::generate(rng);
        let mut r_s = vec![0; server_hello_len(mode) - kem::KEY_LEN - 1];
        rng.fill_bytes(&mut r_s);
        let sh = [ephemeral.public_key(), r_s, vec![mode.into()]].concat();
        Self {
            mode,
            transcript: Transcript::for_tls(mode, sh),
            ephemeral,
        }
    }

    /// The share to send: 1,217 bytes in Authenticated Mode, 1,233 in Deniable Mode.
    pub fn as_bytes(&self) -> &[u8] {
        self.transcript.sh()
    }

    /// Takes the server's share, which [`answer`] made.
    pub fn finish(self, answer: &[u8]) -> Result<SharedSecret, Error> {
        let tag_len = match self.mode {
            Mode::Authenticated => 0,
            Mode::Deniable => TAG_LEN,
        };
        let (c, tag) = split_proof("server key share", answer, kem::CIPHERTEXT_LEN, tag_len)?;
        let (transcript, secrets) = (self.transcript, self.ephemeral.decapsulate(c)?);
        Ok(SharedSecret(match self.mode {
            Mode::Authenticated => transcript.unsigned_key(&secrets, c),
            Mode::Deniable => {
                let (k_auth, k_sh) = transcript.deniable_keys(&Secret::zero(), &secrets, c);
                k_auth.verify_tag(&transcript.tagged_by_client(c), tag)?;
                k_sh
            }
        }))
    }
}

impl SharedSecret {
    /// The secret itself.
    pub fn expose(&self) -> &[u8; 32] {
        self.0.expose()
    }
}

/// Answers a client's [`KeyShare`] as the TLS server. Returns the share to send, which is `c`
/// (1,120 bytes) in Authenticated Mode and `c ‖ tag` (1,152) in Deniable Mode, and the secret.
pub fn answer<R: CryptoRng + ?Sized>(
    mode: Mode,
    share: &[u8],
    rng: &mut R,
) -> Result<(Vec<u8>, SharedSecret), Error> {
    let (sh, _) = split_proof("client key share", share, server_hello_len(mode), 0)?;
    let transcript = Transcript::for_tls(mode, sh.to_vec());
    if transcript.mode_byte() != [u8::from(mode)] {
        return Err(Error::Mode(transcript.mode_byte()[0]));
    }

    let (mut c, secrets) = kem::encapsulate(transcript.pk(), rng)?;
    let k_sh = match mode {
        Mode::Authenticated => transcript.unsigned_key(&secrets, &c),
        Mode::Deniable => {
            let (k_auth, k_sh) = transcript.deniable_keys(&Secret::zero(), &secrets, &c);
            let tag = k_auth.tag(&transcript.tagged_by_client(&c));
            c.extend(tag);
            k_sh
        }
    };
    Ok((c, SharedSecret(k_sh)))
}

#[cfg(test)]
mod tests {
    use hkdf::Hkdf;
    use hmac::{Hmac, KeyInit, Mac};
    use sha2::{Digest, Sha256};

    use super::*;

    fn hkdf(salt: &[u8], ikm: &[&[u8]], label: &[u8]) -> [u8; 32] {
        let info = [label, &Sha256::digest(b"AmphiKey1 tls context")].concat();
        let mut output = [0; 32];
        let hkdf = Hkdf::<Sha256>::new(Some(salt), &ikm.concat());
        hkdf.expand(&info, &mut output).unwrap();
        output
    }

    #[test]
    fn the_authenticated_secret_is_the_documented_one() {
        let share = KeyShare::generate(Mode::Authenticated, &mut rand::rng());
        let (c, secret) = answer(Mode::Authenticated, share.as_bytes(), &mut rand::rng()).unwrap();
        assert_eq!((share.as_bytes().len(), c.len()), (1217, 1120));

        let k = share.ephemeral.decapsulate(&c).unwrap();
        let ikm = [k.k1.expose().as_slice(), k.k2.expose(), &c, &[0x01]];
        let expected = hkdf(b"", &ikm, b"AmphiKey1 session");
        assert_eq!(secret.expose(), &expected);
        assert_eq!(share.finish(&c).unwrap().expose(), &expected);
    }

    #[test]
    fn the_deniable_secret_and_tag_are_the_documented_ones() {
        let share = KeyShare::generate(Mode::Deniable, &mut rand::rng());
        let (reply, secret) = answer(Mode::Deniable, share.as_bytes(), &mut rand::rng()).unwrap();
        assert_eq!((share.as_bytes().len(), reply.len()), (1233, 1152));

        let (pk, r_s) = share.as_bytes()[..1232].split_at(1216);
        let (c, tag) = reply.split_at(1120);
        let k = share.ephemeral.decapsulate(c).unwrap();
        let (k1, k2) = (k.k1.expose().as_slice(), k.k2.expose().as_slice());
        let mut salt = [0; 32];
        let no_link = Hkdf::<Sha256>::from_prk(&[0; 32]).unwrap();
        no_link.expand(b"AmphiKey1 salt", &mut salt).unwrap();

        let mac = Hmac::<Sha256>::new_from_slice(&hkdf(&salt, &[k1, k2, r_s], b"auth")).unwrap();
        let mac = mac.chain_update([c, r_s, &[0x00]].concat());
        mac.verify_slice(tag).unwrap();
        let expected = hkdf(&salt, &[k1, k2, c, r_s, pk, &[0x00]], b"AmphiKey1 session");
        assert_eq!(secret.expose(), &expected);
        assert_eq!(share.finish(&reply).unwrap().expose(), &expected);
    }

    #[test]
    fn shares_of_any_other_length_are_refused() {
        let rng = &mut rand::rng();
        for mode in [Mode::Authenticated, Mode::Deniable] {
            for len in [0, 1, 1119, 1151, 1216, 1234] {
                let junk = vec![mode.into(); len];
                let finished = KeyShare::generate(mode, rng).finish(&junk);
                assert!(matches!(finished, Err(Error::Length { .. })));
                assert!(matches!(
                    answer(mode, &junk, rng),
                    Err(Error::Length { .. })
                ));
            }
        }
    }
}
