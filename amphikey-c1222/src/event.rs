use std::fmt;
use std::time::Duration;

use amphikey::evidence::Ledger;
use amphikey::{Epoch, Fingerprint, LinkKey, Mode, PublicKey};

use crate::{Path, Refusal};

/// Something that the application must know or do. `peer` is the fingerprint that the other end
/// was first known by: it stays the same when that end's key is rotated.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// Client only: open a new connection or UDP socket to the server, then call
    /// [`handle_connected`](crate::Client::handle_connected) or
    /// [`handle_disconnected`](crate::Client::handle_disconnected).
    Dial,
    /// The peer has proved who it is. Its first session follows at once.
    #[non_exhaustive]
    Up {
        /// The other end.
        peer: Fingerprint,
    },
    /// The books of a new Authenticated session, just ahead of its [`Session`](Self::Session).
    /// An application that wants no receipts drops them.
    #[non_exhaustive]
    Ledger {
        /// The other end.
        peer: Fingerprint,
        /// The books.
        ledger: Box<Ledger>,
    },
    /// A session is ready, in place of any earlier one of its mode.
    #[non_exhaustive]
    Session {
        /// The other end.
        peer: Fingerprint,
        /// The session's mode.
        mode: Mode,
        /// What it cost.
        handshake: HandshakeReport,
    },
    /// Client only: the server has issued a new link key. Store it durably, then call
    /// [`set_link_key`](crate::Client::set_link_key).
    LinkKey(LinkKey),
    /// [Enrolling](crate::Client::enrol) client only: the server's key, which has the fingerprint
    /// that the token names. An Authenticated session under it follows.
    ServerKey(PublicKey),
    /// Server only: the holder of a token has proved that it holds a key. Whether the token is
    /// still good is for the application to judge, and to say with
    /// [`answer_enrolment`](crate::Server::answer_enrolment).
    #[non_exhaustive]
    Enrolling {
        /// The token's id. It was derived from this server's link secret.
        token: Epoch,
        /// The key to register.
        key: PublicKey,
        /// Where its holder is.
        path: Path,
    },
    /// A message from the peer. Messages arrive at most once, and in order across both modes.
    #[non_exhaustive]
    Message {
        /// The sender.
        peer: Fingerprint,
        /// The mode of the session that carried it.
        mode: Mode,
        /// Its number among the peer's messages on this link, from 0. After a gap, someone on the
        /// path has removed the missing ones.
        order: u64,
        /// What the peer passed to `send`.
        payload: Vec<u8>,
    },
    /// The link is gone with its sessions, and whatever was still queued on it is never sent.
    ///
    /// A client also reports each failed attempt this way. It should drop its socket, once it has
    /// sent what `poll_transmit` still holds; a [`Dial`](Self::Dial) will follow.
    #[non_exhaustive]
    Down {
        /// The other end.
        peer: Fingerprint,
        /// Why.
        reason: DownReason,
    },
    /// Server only: a second node has proved that it holds the key of a device that is alive.
    /// The first keeps its link.
    #[non_exhaustive]
    Duplicate {
        /// The key that both hold.
        peer: Fingerprint,
        /// Where the second one is.
        path: Path,
    },
    /// Something was dropped, and changed no state.
    #[non_exhaustive]
    Refused {
        /// Where it came from. A client has only one path, and gives `None`.
        path: Option<Path>,
        /// The key that it came in the name of, which proves nothing.
        claimed: Option<Fingerprint>,
        /// Why.
        reason: Refusal,
    },
}

/// Why a link ended, or an attempt at one failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DownReason {
    /// The connection closed, or could not be made.
    Disconnected,
    /// Nothing that speaks AmphiKey answered.
    NoAnswer,
    /// The server answered, but did not complete the handshake.
    NotAccepted,
    /// The server had no room for the handshake.
    Busy,
    /// The peer fell silent.
    TimedOut,
    /// A session reached its age limit and was not replaced.
    Expired,
    /// One end has closed the link, as when it shuts down.
    Shutdown,
    /// The server no longer trusts the device's key.
    Distrusted,
    /// The device has connected anew.
    Replaced,
    /// Another node is connected with the same key.
    Duplicate,
    /// A [sibling](crate::Client::note_sibling) of this client has a link to the same server.
    AlreadyLinked,
}

impl fmt::Display for DownReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Disconnected => "the connection closed or could not be made",
            Self::NoAnswer => "no hub with that ApTitle answered",
            Self::NotAccepted => "the hub did not complete the handshake; its log says why",
            Self::Busy => "the hub is busy with other handshakes",
            Self::TimedOut => "the peer fell silent",
            Self::Expired => "a session reached its age limit and was not replaced",
            Self::Shutdown => "one end has closed the link",
            Self::Distrusted => "the hub no longer trusts the device's key",
            Self::Replaced => "the device has connected anew",
            Self::Duplicate => "another node is connected with the same key",
            Self::AlreadyLinked => "it is the same hub as at another address",
        })
    }
}

/// The size and duration of one handshake, as one end saw it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HandshakeReport {
    /// The bytes of the Hello.
    pub hello_len: usize,
    /// The bytes of the Reply.
    pub reply_len: usize,
    /// The APDUs that Open, Hello and Reply were cut into, retransmissions left out.
    pub fragments: usize,
    /// The time from the Open to the first valid record.
    pub elapsed: Duration,
}
