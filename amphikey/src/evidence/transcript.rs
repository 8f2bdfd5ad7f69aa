use crate::handshake::verify_transcript;
use crate::{Error, Open, PublicKey, SessionId};

/// The three messages of an Authenticated handshake. They hold no secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Transcript {
    /// The client's request, which names both keys.
    pub open: Open,
    /// The server's signed Hello.
    pub hello: Vec<u8>,
    /// The client's signed Reply.
    pub reply: Vec<u8>,
}

impl Transcript {
    /// Checks both signatures, and returns the id of the session that the two keys made.
    pub fn verify(&self, client: &PublicKey, server: &PublicKey) -> Result<SessionId, Error> {
        verify_transcript(self, client, server)
    }
}

impl std::fmt::Debug for Transcript {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transcript")
            .field("open", &self.open)
            .finish_non_exhaustive()
    }
}
