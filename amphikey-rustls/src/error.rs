use std::io;
use std::sync::Arc;

use amphikey::{Fingerprint, Mode};
use rustls::{CertificateError, OtherError};

/// Why this end refused its peer. A fingerprint in it is what the peer claimed, and is not proved.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The client speaks only standard TLS, which the acceptor was not asked to serve.
    #[error("the client offers no AmphiKey group, and standard TLS is not served here")]
    StandardTls,
    /// The acceptor is restricted to the other mode.
    #[error("the client asks for {0} mode, which is not served here")]
    Mode(Mode),
    /// The client offers only application protocols that are not served. This is its first.
    #[error("the client asks for the protocol {0:?}, which is not served here")]
    Protocol(String),
    /// The peer store does not know this key.
    #[error("key {0} is not trusted")]
    Unknown(Fingerprint),
    /// The peer store has revoked this key.
    #[error("key {0} is revoked")]
    Revoked(Fingerprint),
    /// The server is not the one that the client pinned.
    #[error("the server should be {expected}, but is {found}")]
    WrongServer {
        /// The server that the client asked for.
        expected: Fingerprint,
        /// The server that it reached.
        found: Fingerprint,
    },
    /// The peer claims this node's own key, as a connection that is turned back on itself does.
    #[error("the peer claims this node's own key")]
    OwnKey,
    /// The peer store has no link key for this peer, or none of the epoch in use.
    #[error("there is no link key for {0}, or none of this epoch")]
    NoLinkKey(Fingerprint),
    /// The peer's key, certificate or link name is missing, or not of the form that the mode needs.
    #[error("the peer does not name itself as this mode requires")]
    Malformed,
    /// A signature or tag is wrong: the peer lacks the key that it claims, or its chain is forged.
    #[error("the peer's signature or link tag does not verify")]
    BadProof,
}

/// Why a handshake failed.
///
/// rustls and tokio-rustls wrap a [`Refusal`] in their own errors. Convert those to get it back.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HandshakeError {
    /// This end refused the peer.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// TLS itself failed. A peer that refuses this end shows as [`rustls::Error::AlertReceived`].
    #[error(transparent)]
    Tls(rustls::Error),
    /// The connection failed.
    #[error(transparent)]
    Io(io::Error),
    /// The handshake outlasted its time limit.
    #[error("the handshake timed out")]
    TimedOut,
}

/// Why a configuration could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A Deniable client needs a link key for its server.
    #[error("the peer store has no link key for {0}")]
    NoLinkKey(Fingerprint),
    /// Only a certificate can vouch for a server's name.
    #[error("a client that pins no server needs certificates")]
    NoCertificates,
    /// The chain is empty, or its first certificate is not for this node's key.
    #[error("the chain does not start with a certificate for this node's key")]
    Chain,
    /// No authority was given, or one of them is not a certificate.
    #[error("the certificate authorities are missing or damaged")]
    Authorities,
}

impl From<Refusal> for rustls::Error {
    fn from(refusal: Refusal) -> Self {
        Self::InvalidCertificate(match refusal {
            // RFC 8446 prescribes this one's alert, `decrypt_error`.
            Refusal::BadProof => CertificateError::BadSignature,
            other => CertificateError::Other(OtherError(Arc::new(other))),
        })
    }
}

impl From<rustls::Error> for HandshakeError {
    fn from(error: rustls::Error) -> Self {
        let refusal = match &error {
            rustls::Error::InvalidCertificate(CertificateError::BadSignature) => {
                Some(Refusal::BadProof)
            }
            rustls::Error::InvalidCertificate(CertificateError::Other(OtherError(cause))) => {
                cause.downcast_ref().cloned()
            }
            _ => None,
        };
        refusal.map_or(Self::Tls(error), Self::Refused)
    }
}

impl From<io::Error> for HandshakeError {
    fn from(error: io::Error) -> Self {
        error
            .downcast::<rustls::Error>()
            .map_or_else(Self::Io, Self::from)
    }
}
