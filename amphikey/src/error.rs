/// Why a handshake step or a record was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A message is not of the one length that its mode and keys allow.
    #[error("the {message} has {actual} bytes, but {expected} were expected")]
    Length {
        /// The message's name in the protocol.
        message: &'static str,
        /// The length that it must have.
        expected: usize,
        /// The length that it has.
        actual: usize,
    },
    /// An Open is of another protocol version.
    #[error("protocol version {0} is not supported")]
    Version(u8),
    /// A MODE byte is undefined, or not the one that the client asked for.
    #[error("MODE {0:#04x} is not the mode of this handshake")]
    Mode(u8),
    /// The credentials are for another mode or other keys than the Open names.
    #[error("the credentials do not fit the mode and keys that the Open names")]
    Credentials,
    /// A signature is malformed, or was not made by the peer's key over this handshake.
    #[error("the signature does not verify")]
    Signature,
    /// A handshake tag is wrong.
    #[error("the tag does not verify: the link keys differ, or the message was altered")]
    Tag,
    /// The peer's ML-KEM key fails the FIPS 203 check, or its X25519 point has low order.
    #[error("the peer's {0} key share is invalid")]
    KeyShare(&'static str),
    /// Our own key could not sign.
    #[error("this node's key could not sign")]
    Signing,
    /// A record was altered, cut short, or sealed for another session or direction.
    #[error("the record does not verify")]
    Record,
    /// A record was accepted before, or is too old for the replay window.
    #[error("record {0} is a replay")]
    Replay(u64),
    /// A receipt is malformed, or out of its place.
    #[error("the receipt {0}")]
    Receipt(&'static str),
    /// The session has sealed [`Session::MAX_RECORDS`](crate::Session::MAX_RECORDS) records.
    #[error("the session has reached its record limit")]
    Exhausted,
}

/// Why a key could not be made, read or written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The text holds no PEM block.
    #[error("there is no \"-----BEGIN {0}-----\" line")]
    NoPem(&'static str),
    /// The text holds more than one PEM block, and it is not ours to pick.
    #[error("there are several PEM blocks, but only one is expected")]
    SeveralPem,
    /// The PEM block is cut short or is not base64.
    #[error("the PEM block is cut short or damaged")]
    DamagedPem,
    /// The PEM block holds something else.
    #[error("this is a {found:?}, but a {expected:?} is needed")]
    WrongLabel {
        /// The label that was wanted.
        expected: &'static str,
        /// The label that the block has.
        found: String,
    },
    /// The key is of another algorithm, or its encoding is cut short.
    #[error("this is not a whole Raccoon-128 or ML-DSA-65 key")]
    UnknownAlgorithm,
    /// The key is of a known kind, but its content is impossible.
    #[error("the key is damaged")]
    Invalid,
    /// A stored secret is of a later format.
    #[error("key format version {0} is not supported")]
    Version(u8),
    /// Text that should be a fingerprint is not.
    #[error("a fingerprint is 64 hexadecimal digits")]
    Fingerprint,
    /// The signature library failed.
    #[error("the key could not be generated or encoded")]
    Backend,
}
