use rand_core::CryptoRng;

use super::client::deniable_reply;
use super::schedule::{R_S_LEN, Transcript};
use super::{Credentials, Keys, Mode, Open, Party, Refused, SpareKeys, split_proof};
use crate::kem::{self, EphemeralKeys};
use crate::{Error, Session, evidence};

/// A server that has sent its Hello. It holds the ephemeral keys, which a valid Reply consumes.
#[derive(Debug)]
pub struct AwaitingReply {
    open: Open,
    transcript: Transcript,
    /// `sig_s` or `tag_s`.
    proof: Vec<u8>,
    ephemeral: Box<EphemeralKeys>,
    keys: Keys,
}

impl AwaitingReply {
    /// Answers `open` with fresh ephemeral keys. The caller has chosen to trust its client, and
    /// has looked up that client's `credentials`.
    pub fn new<R: CryptoRng + ?Sized>(
        open: &Open,
        credentials: Credentials,
        rng: &mut R,
    ) -> Result<Self, Error> {
        Self::with_spare_keys(open, credentials, &mut SpareKeys::new(0), rng)
    }

    /// As [`new`](Self::new), but takes the ephemeral keys out of `spare`, unless that is empty.
    pub fn with_spare_keys<R: CryptoRng + ?Sized>(
        open: &Open,
        credentials: Credentials,
        spare: &mut SpareKeys,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let keys = Keys::new(credentials, open, Party::Server)?;
        let ephemeral = spare.take(rng);

        let mut sh = ephemeral.public_key();
        if open.mode() == Mode::Deniable {
            let mut r_s = [0; R_S_LEN];
            rng.fill_bytes(&mut r_s);
            sh.extend(r_s);
        }
        sh.push(open.mode().into());
        let transcript = Transcript::new(open, sh);

        let proof = match &keys {
            Keys::Signing { identity, .. } => identity.sign(&transcript.signed_by_server(), rng)?,
            Keys::Link(link) => transcript.hello_tag(link).to_vec(),
        };
        Ok(Self {
            open: open.clone(),
            transcript,
            proof,
            ephemeral,
            keys,
        })
    }

    /// The Hello to send. It is the same on every call, so a repeated Open costs no new work.
    pub fn hello(&self) -> Vec<u8> {
        [self.transcript.sh(), &self.proof].concat()
    }

    /// Verifies the client's Reply. A signature is checked before anything is decapsulated.
    pub fn receive_reply(self, reply: &[u8]) -> Result<Session, Refused<Self>> {
        self.session_from(reply)
            .map_err(|error| Refused::new(self, error))
    }

    fn session_from(&self, reply: &[u8]) -> Result<Session, Error> {
        let transcript = &self.transcript;
        let (c, proof) = split_proof(
            "Reply",
            reply,
            kem::CIPHERTEXT_LEN,
            self.keys.peer_proof_len(),
        )?;

        let (verified, k_sh) = match &self.keys {
            Keys::Signing { identity, peer } => {
                let verified = peer.verify(&transcript.signed_by_client(c), proof)?;
                let secrets = self.ephemeral.decapsulate(c)?;
                let keys = [identity.public_key(), peer];
                (
                    verified,
                    transcript.authenticated_key(&secrets, c, [&self.proof, proof], keys),
                )
            }
            Keys::Link(link) => {
                let secrets = self.ephemeral.decapsulate(c)?;
                let (k_auth, k_sh) = transcript.deniable_keys(link, &secrets, c);
                (
                    k_auth.verify_tag(&transcript.tagged_by_client(c), proof)?,
                    k_sh,
                )
            }
        };
        let session = transcript.session(verified, Party::Server, c, &k_sh);
        let Keys::Signing { identity, peer } = &self.keys else {
            return Ok(session);
        };
        let messages = evidence::Transcript {
            open: self.open.clone(),
            hello: self.hello(),
            reply: reply.to_vec(),
        };
        Ok(session.with_ledger(Party::Server, identity, peer, messages))
    }
}

/// The deniability simulator: fabricates the client's side from the server's secrets alone.
///
/// `server` accepts the returned Reply, and then the records that the returned session seals,
/// exactly as it would a real client's. So a recording of a Deniable session proves nothing about
/// the client, even if the server reveals every key. An Authenticated handshake cannot be
/// simulated, and gives [`Error::Credentials`].
pub fn simulate<R: CryptoRng + ?Sized>(
    server: &AwaitingReply,
    rng: &mut R,
) -> Result<(Session, Vec<u8>), Error> {
    let Keys::Link(link) = &server.keys else {
        return Err(Error::Credentials);
    };
    let verified = server.transcript.verify_hello_tag(link, &server.proof)?;
    deniable_reply(verified, &server.transcript, link, rng)
}
