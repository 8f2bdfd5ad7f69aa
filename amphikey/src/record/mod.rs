//! Records: `session hint (8) ‖ counter (8) ‖ ciphertext ‖ tag (16)` under Ascon-AEAD128.

mod window;

use std::fmt;

use ascon_aead::aead::{AeadInOut, KeyInit};
use ascon_aead::{AsconAead128, AsconAead128Nonce};

use self::window::ReplayWindow;
use crate::evidence::{Ledger, Party, Transcript};
use crate::kdf::{Secret, write_hex};
use crate::{Error, Identity, Mode, PublicKey, labels};

const HINT_LEN: usize = 8;
const HEADER_LEN: usize = HINT_LEN + size_of::<u64>();
const TAG_LEN: usize = 16;

/// `sid`: a hash of the handshake, which names a session. It is public.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SessionId([u8; 32]);

impl SessionId {
    /// The hash itself.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// What each record of this session starts with.
    pub fn hint(&self) -> SessionHint {
        SessionHint(std::array::from_fn(|i| self.0[i]))
    }
}

impl From<[u8; 32]> for SessionId {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl fmt::Debug for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_hex(f, &self.0)
    }
}

/// The start of a [`SessionId`]. It tells a receiver which of its sessions to try.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SessionHint([u8; HINT_LEN]);

impl SessionHint {
    /// The hint as a record starts with it.
    pub fn as_bytes(&self) -> &[u8; 8] {
        &self.0
    }

    /// The session that `record` claims to belong to, unless it is too short to say.
    pub fn of_record(record: &[u8]) -> Option<Self> {
        record.first_chunk().copied().map(Self)
    }
}

/// A secret of one session, by which either end shows in another session that both are its own.
#[derive(Debug, Clone)]
pub struct Voucher(Secret);

impl Voucher {
    /// The proof to send in the session `other`. It is worth nothing in any third one.
    pub fn vouch(&self, other: SessionId) -> [u8; 32] {
        self.0.tag(&[other.as_bytes()])
    }

    /// Checks what [`vouch`](Self::vouch) made at the other end.
    pub fn verify(&self, other: SessionId, proof: &[u8; 32]) -> Result<(), Error> {
        self.0.verify_tag(&[other.as_bytes()], proof).map(|_| ())
    }
}

/// An established session: a key for each direction, and a guard against replays.
///
/// It cannot be cloned or stored, since a second copy would repeat nonces.
#[derive(Debug)]
pub struct Session {
    id: SessionId,
    mode: Mode,
    sending: Direction,
    receiving: Direction,
    voucher: Voucher,
    sealed: u64,
    window: ReplayWindow,
    ledger: Option<Box<Ledger>>,
}

impl Session {
    /// How many bytes longer a record is than its plaintext.
    pub const OVERHEAD: usize = HEADER_LEN + TAG_LEN;

    /// The most records that one end may seal. Replace the session well before.
    pub const MAX_RECORDS: u64 = 1 << 32;

    pub(crate) fn new(party: Party, mode: Mode, sid: [u8; 32], k_sh: &Secret) -> Self {
        let (sending, receiving) = match party {
            Party::Client => (labels::CLIENT_RECORDS, labels::SERVER_RECORDS),
            Party::Server => (labels::SERVER_RECORDS, labels::CLIENT_RECORDS),
        };
        Self {
            id: SessionId(sid),
            mode,
            sending: Direction(k_sh.expand(&[sending])),
            receiving: Direction(k_sh.expand(&[receiving])),
            voucher: Voucher(k_sh.expand(&[labels::VOUCHER])),
            sealed: 0,
            window: ReplayWindow::default(),
            ledger: None,
        }
    }

    pub(crate) fn with_ledger(
        self,
        party: Party,
        identity: &Identity,
        peer: &PublicKey,
        transcript: Transcript,
    ) -> Self {
        let ledger = Ledger::new(self.id, party, identity.clone(), peer.clone(), transcript);
        Self {
            ledger: Some(Box::new(ledger)),
            ..self
        }
    }

    /// The books for [receipts](crate::evidence), once. A Deniable session has none, and keeps
    /// nothing of its handshake.
    pub fn take_ledger(&mut self) -> Option<Box<Ledger>> {
        self.ledger.take()
    }

    /// The session's name, which is the same at both ends.
    pub fn id(&self) -> SessionId {
        self.id
    }

    /// The same at both ends, and known to nobody else.
    pub fn voucher(&self) -> &Voucher {
        &self.voucher
    }

    /// The mode of the handshake that made it.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Encrypts `plaintext` into the next record.
    pub fn seal(&mut self, plaintext: &[u8]) -> Result<Vec<u8>, Error> {
        if self.sealed == Self::MAX_RECORDS {
            return Err(Error::Exhausted);
        }
        let counter = self.sealed;
        self.sealed += 1;

        let mut record = Vec::with_capacity(plaintext.len() + Self::OVERHEAD);
        record.extend(self.id.hint().0);
        record.extend(counter.to_be_bytes());
        record.extend(plaintext);
        let (header, body) = record.split_at_mut(HEADER_LEN);
        let (cipher, nonce) = self.sending.for_record(counter);
        let tag = cipher
            .encrypt_inout_detached(&nonce, header, body.into())
            .expect("Ascon refuses only lengths beyond 2^64");
        record.extend(tag);
        Ok(record)
    }

    /// Decrypts a record from the peer. Each is accepted once, in any order within the last 128
    /// counters. A refused record leaves the session as it was.
    pub fn open(&mut self, record: &[u8]) -> Result<Vec<u8>, Error> {
        let (header, rest) = record
            .split_first_chunk::<HEADER_LEN>()
            .ok_or(Error::Record)?;
        let (ciphertext, tag) = rest.split_last_chunk::<TAG_LEN>().ok_or(Error::Record)?;
        let counter = u64::from_be_bytes(std::array::from_fn(|i| header[HINT_LEN + i]));

        // The tag goes first, so that only a record that the peer really sent is called a replay.
        let mut plaintext = ciphertext.to_vec();
        let (cipher, nonce) = self.receiving.for_record(counter);
        let body = plaintext.as_mut_slice().into();
        let verdict = cipher.decrypt_inout_detached(&nonce, header, body, tag.into());
        // Public: the verdict.
        #[cfg(amphikey_memcheck)]
        let verdict = memcheck::declassify(verdict);
        verdict.map_err(|_| Error::Record)?;
        if !self.window.admit(counter) {
            zeroize::Zeroize::zeroize(&mut plaintext);
            return Err(Error::Replay(counter));
        }
        Ok(plaintext)
    }
}

/// One direction's 16-byte key, then its 16-byte nonce base.
#[derive(Debug)]
struct Direction(Secret);

impl Direction {
    fn for_record(&self, counter: u64) -> (AsconAead128, AsconAead128Nonce) {
        let (halves, _) = self.0.expose().as_chunks::<16>();
        let (key, base) = (&halves[0], halves[1]);
        let nonce = u128::from_be_bytes(base) ^ u128::from(counter);
        (AsconAead128::new(key.into()), nonce.to_be_bytes().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_stops_at_the_limit() {
        let mut session = Session::new(Party::Client, Mode::Deniable, [1; 32], &Secret::zero());
        session.sealed = Session::MAX_RECORDS - 1;
        assert!(session.seal(b"last").is_ok());
        assert_eq!(session.seal(b"one more"), Err(Error::Exhausted));
    }

    #[test]
    fn a_record_is_laid_out_as_the_protocol_says() {
        let k_sh = [7; 32];
        let mut expanded = [0; 32];
        let hkdf = hkdf::Hkdf::<sha2::Sha256>::from_prk(&k_sh).unwrap();
        hkdf.expand(b"AmphiKey1 server records", &mut expanded)
            .unwrap();
        let mut nonce: [u8; 16] = expanded[16..].try_into().unwrap();
        nonce[15] ^= 1;
        let header = [9, 9, 9, 9, 9, 9, 9, 9, 0, 0, 0, 0, 0, 0, 0, 1];
        let mut body = b"reading".to_vec();
        let cipher = AsconAead128::new_from_slice(&expanded[..16]).unwrap();
        cipher
            .encrypt_in_place(&nonce.into(), &header, &mut body)
            .unwrap();

        let mut server = Session::new(
            Party::Server,
            Mode::Deniable,
            [9; 32],
            &Secret::copy_of(&k_sh),
        );
        server.seal(b"record 0").unwrap();
        assert_eq!(
            server.seal(b"reading").unwrap(),
            [&header, &body[..]].concat()
        );
    }
}
