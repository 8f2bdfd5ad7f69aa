use rand_core::CryptoRng;

use super::schedule::{Transcript, server_hello_len};
use super::{Credentials, Keys, Open, Party, Refused, split_proof};
use crate::kdf::{Secret, Verified};
use crate::{Error, Session, evidence, kem};

/// A client that has sent its Open.
#[derive(Debug)]
pub struct AwaitingHello {
    open: Open,
    keys: Keys,
}

impl AwaitingHello {
    /// Starts the handshake that `open` asks for. An Open serves one handshake only.
    pub fn new(open: Open, credentials: Credentials) -> Result<Self, Error> {
        let keys = Keys::new(credentials, &open, Party::Client)?;
        Ok(Self { open, keys })
    }

    /// The Open to send.
    pub fn open(&self) -> &Open {
        &self.open
    }

    /// Verifies the server's Hello, and only then encapsulates. Returns the session and the Reply
    /// to send. Records may follow the Reply at once.
    pub fn receive_hello<R: CryptoRng + ?Sized>(
        self,
        hello: &[u8],
        rng: &mut R,
    ) -> Result<(Session, Vec<u8>), Refused<Self>> {
        self.reply_to(hello, rng)
            .map_err(|error| Refused::new(self, error))
    }

    fn reply_to<R: CryptoRng + ?Sized>(
        &self,
        hello: &[u8],
        rng: &mut R,
    ) -> Result<(Session, Vec<u8>), Error> {
        let mode = self.open.mode();
        let (sh, proof) = split_proof(
            "Hello",
            hello,
            server_hello_len(mode),
            self.keys.peer_proof_len(),
        )?;
        let transcript = Transcript::new(&self.open, sh.to_vec());
        if transcript.mode_byte() != [u8::from(mode)] {
            return Err(Error::Mode(transcript.mode_byte()[0]));
        }

        match &self.keys {
            Keys::Signing { identity, peer } => {
                let verified = peer.verify(&transcript.signed_by_server(), proof)?;
                let (c, secrets) = kem::encapsulate(transcript.pk(), rng)?;
                let sig_c = identity.sign(&transcript.signed_by_client(&c), rng)?;
                let keys = [peer, identity.public_key()];
                let k_sh = transcript.authenticated_key(&secrets, &c, [proof, &sig_c], keys);
                let session = transcript.session(verified, Party::Client, &c, &k_sh);
                let reply = [c, sig_c].concat();
                let messages = evidence::Transcript {
                    open: self.open.clone(),
                    hello: hello.to_vec(),
                    reply: reply.clone(),
                };
                Ok((
                    session.with_ledger(Party::Client, identity, peer, messages),
                    reply,
                ))
            }
            Keys::Link(link) => {
                let verified = transcript.verify_hello_tag(link, proof)?;
                deniable_reply(verified, &transcript, link, rng)
            }
        }
    }
}

/// Needs nothing that only a client has, which is what makes the mode deniable.
pub(super) fn deniable_reply<R: CryptoRng + ?Sized>(
    verified: Verified,
    transcript: &Transcript,
    link: &Secret,
    rng: &mut R,
) -> Result<(Session, Vec<u8>), Error> {
    let (c, secrets) = kem::encapsulate(transcript.pk(), rng)?;
    let (k_auth, k_sh) = transcript.deniable_keys(link, &secrets, &c);
    let tag = k_auth.tag(&transcript.tagged_by_client(&c));
    let session = transcript.session(verified, Party::Client, &c, &k_sh);
    Ok((session, [c.as_slice(), &tag].concat()))
}
