//! The two-message key encapsulation. Names such as `sh` and `sig_s` are those of the protocol.

mod client;
pub(crate) mod key_share;
mod open;
mod schedule;
mod server;
mod spare_keys;
#[cfg(test)]
mod vectors;

use std::fmt;

pub use self::client::AwaitingHello;
pub use self::open::Open;
pub use self::server::{AwaitingReply, simulate};
pub use self::spare_keys::SpareKeys;
use crate::evidence::{self, Party};
use crate::kdf::Secret;
use crate::{Error, Identity, LinkKey, PublicKey};

/// How the two ends prove who they are. It never changes within a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    /// By a link key, so that either end could have made the whole transcript.
    Deniable,
    /// By signatures, which a third party can check.
    Authenticated,
}

impl From<Mode> for u8 {
    /// The MODE byte.
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Deniable => 0x00,
            Mode::Authenticated => 0x01,
        }
    }
}

impl TryFrom<u8> for Mode {
    type Error = Error;

    fn try_from(byte: u8) -> Result<Self, Error> {
        match byte {
            0x00 => Ok(Self::Deniable),
            0x01 => Ok(Self::Authenticated),
            _ => Err(Error::Mode(byte)),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Deniable => "deniable",
            Self::Authenticated => "authenticated",
        })
    }
}

/// The keys that one end brings to a handshake. They come from its own state, never from a message.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Credentials {
    /// Authenticated Mode.
    Authenticated {
        /// This end's key.
        identity: Identity,
        /// The key that the other end must prove it holds.
        peer: PublicKey,
    },
    /// Deniable Mode, between the two holders of a link key.
    Deniable(LinkKey),
    /// Deniable Mode as the paper has it, which **authenticates nobody**: anyone can pose as
    /// either end, or sit between them. It stops only a passive eavesdropper.
    Anonymous,
}

/// Credentials that were found to fit an Open.
#[derive(Debug)]
enum Keys {
    Signing { identity: Identity, peer: PublicKey },
    Link(Secret),
}

impl Keys {
    fn new(credentials: Credentials, open: &Open, party: Party) -> Result<Self, Error> {
        let named = match party {
            Party::Client => (open.client(), open.server()),
            Party::Server => (open.server(), open.client()),
        };
        match (open.mode(), credentials) {
            (Mode::Authenticated, Credentials::Authenticated { identity, peer })
                if (identity.fingerprint(), peer.fingerprint()) == named =>
            {
                Ok(Self::Signing { identity, peer })
            }
            (Mode::Deniable, Credentials::Deniable(link)) if link.epoch() == open.epoch() => {
                Ok(Self::Link(link.secret().clone()))
            }
            (Mode::Deniable, Credentials::Anonymous) => Ok(Self::Link(Secret::zero())),
            _ => Err(Error::Credentials),
        }
    }

    /// The length of what the peer appends to its message: a signature or a tag.
    fn peer_proof_len(&self) -> usize {
        match self {
            Self::Signing { peer, .. } => peer.algorithm().signature_len(),
            Self::Link(_) => crate::kdf::TAG_LEN,
        }
    }
}

/// A message that failed verification, with the state that it left unchanged.
///
/// A forgery therefore costs nothing: take the state back and wait for the real message.
#[derive(Debug)]
pub struct Refused<State> {
    state: Box<State>,
    error: Error,
}

impl<State> Refused<State> {
    fn new(state: State, error: Error) -> Self {
        Self {
            state: Box::new(state),
            error,
        }
    }

    /// Why the message was refused.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The state as it was before the message.
    pub fn into_state(self) -> State {
        *self.state
    }
}

impl<State> fmt::Display for Refused<State> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<State: fmt::Debug> std::error::Error for Refused<State> {}

/// Makes both ends' signature checks again, as a third party.
pub(crate) fn verify_transcript(
    messages: &evidence::Transcript,
    client: &PublicKey,
    server: &PublicKey,
) -> Result<crate::SessionId, Error> {
    let evidence::Transcript { open, hello, reply } = messages;
    let mode = Mode::Authenticated;
    if (open.mode(), open.client(), open.server())
        != (mode, client.fingerprint(), server.fingerprint())
    {
        return Err(Error::Credentials);
    }
    let (sh, sig_s) = split_proof(
        "Hello",
        hello,
        schedule::server_hello_len(mode),
        server.algorithm().signature_len(),
    )?;
    let (c, sig_c) = split_proof(
        "Reply",
        reply,
        crate::kem::CIPHERTEXT_LEN,
        client.algorithm().signature_len(),
    )?;
    let transcript = schedule::Transcript::new(open, sh.to_vec());
    server.verify(&transcript.signed_by_server(), sig_s)?;
    client.verify(&transcript.signed_by_client(c), sig_c)?;
    Ok(transcript.sid(c).into())
}

/// Splits a message that must have exactly `body_len + proof_len` bytes.
fn split_proof<'a>(
    name: &'static str,
    message: &'a [u8],
    body_len: usize,
    proof_len: usize,
) -> Result<(&'a [u8], &'a [u8]), Error> {
    let expected = body_len + proof_len;
    if message.len() != expected {
        return Err(Error::Length {
            message: name,
            expected,
            actual: message.len(),
        });
    }
    Ok(message.split_at(body_len))
}
