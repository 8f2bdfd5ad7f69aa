use amphikey::{Fingerprint, Mode};
use c1222::ApTitle;

/// Why something that arrived was dropped. The sender is not told.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The bytes are not a C12.22 APDU.
    #[error("not a valid C12.22 APDU: {0}")]
    Malformed(#[from] c1222::ParseError),
    /// The APDU is C12.22, but carries no AmphiKey fragment.
    #[error("plain C12.22 is not accepted here, only AmphiKey")]
    NotAmphiKey,
    /// The fragment is of another version of the carriage.
    #[error("carriage version {0} is not supported")]
    Version(u8),
    /// The APDU is addressed to another node.
    #[error("the APDU is addressed to {0}, which is not this node's ApTitle")]
    WrongApTitle(ApTitle),
    /// The two ApTitles leave too little of the APDU limit for data.
    #[error("the ApTitles are too long for an APDU limit of {0} bytes")]
    NoRoom(u16),
    /// An Open's cookie is stale, forged, or was issued to another address.
    #[error("the cookie is stale or not for this address")]
    Cookie,
    /// A fragment belongs to no channel that is open on its path.
    #[error("the fragment belongs to no open channel")]
    UnknownChannel,
    /// A fragment does not continue the message that is being reassembled.
    #[error("the fragment does not continue the message before it")]
    StrayFragment,
    /// A message is longer than its kind may be.
    #[error("a message of {len} bytes is past the limit of {limit}")]
    TooLarge {
        /// The length that the fragment announced.
        len: usize,
        /// The most that would have been accepted.
        limit: usize,
    },
    /// A message has no place at this point of the protocol.
    #[error("unexpected {0}")]
    Unexpected(&'static str),
    /// An Open asks for another server's key.
    #[error("the device expects the hub key {0}, which is not this node's")]
    WrongServer(Fingerprint),
    /// An Open names a key that the server has not been told to trust.
    #[error("the key is not trusted")]
    UntrustedKey,
    /// The server that answered an enrolment has another key than the token names.
    #[error("the hub's key is not the one that the token names")]
    Impostor,
    /// A Deniable Open was not made with the device's current link key. An unknown device with a
    /// wrong tag gets this too, so that the time of a refusal does not show who is known.
    #[error("wrong link key")]
    WrongLinkKey,
    /// An Open was admitted before, and its handshake is over.
    #[error("the Open is a replay")]
    ReplayedOpen,
    /// There is no room for another handshake now. This refusal alone is hinted to the sender.
    #[error("too many handshakes at once")]
    Busy,
    /// An Open, Hello or Reply failed a check.
    #[error("handshake: {0}")]
    Handshake(amphikey::Error),
    /// A record was altered or replayed.
    #[error("{0}")]
    Record(amphikey::Error),
    /// A record names no session of its link.
    #[error("the record belongs to no live session")]
    UnknownSession,
    /// A record was held back until a later one had been delivered.
    #[error("the record was overtaken by a later one")]
    Overtaken,
}

/// Why a message was not sent. Nothing of it has left this node.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// There is no live session of the mode. There is never a fallback to the other.
    #[error("there is no {0} session")]
    NoSession(Mode),
    /// The payload is past [`Limits::payload`](crate::Limits::payload).
    #[error("the message is past the size limit")]
    TooLarge,
    /// The link has [`Limits::backlog`](crate::Limits::backlog) bytes waiting already.
    #[error("the link is congested")]
    Congested,
}
