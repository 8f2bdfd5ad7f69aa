//! Why a gateway refuses something, or fails to carry it.

use c1222::ApTitle;
use serde::{Deserialize, Deserializer};

use crate::keywords::keywords;
use crate::name::Name;

keywords! {
    /// The kinds of refusal. Their words are a promise: more may be added, but none is changed.
    pub enum Reason {
        /// A device dialled with a key that the registry does not hold.
        UnknownKey = "unknown-key",
        /// A device dialled with a key that nobody has confirmed.
        UnverifiedKey = "unverified-key",
        /// A device dialled with a revoked key.
        RevokedKey = "revoked-key",
        /// Something else came from the WAN, in no known key's name.
        Stranger = "stranger",
        /// A handshake or a record in a known key's name failed a check.
        Link = "link",
        /// The client's address is not in the listener's allow list.
        NotAllowed = "not-allowed",
        /// The input is not valid C12.22.
        BadInput = "bad-input",
        /// A request or an answer is past a size limit.
        TooLarge = "too-large",
        /// The meter is not registered.
        UnknownMeter = "unknown-meter",
        /// The policy denies the message, or wants it in the other mode.
        Policy = "policy",
        /// The field gateway's own floor bars the message from Deniable Mode.
        Floor = "floor",
        /// The message is in the name of a meter that is not its sender's.
        ForeignMeter = "foreign-meter",
        /// The message has no place where it came, such as an answer that nobody awaits.
        Stray = "stray",
        /// A retry or a segment repeats one that is still under way.
        Duplicate = "duplicate",
        /// Some segments of a message never came.
        Incomplete = "incomplete",
        /// The meter's device is unverified or revoked.
        DeviceUntrusted = "device-untrusted",
        /// There is no link to carry the request, or no session on it.
        NoLink = "no-link",
        /// The link went down with the request under way.
        LinkLost = "link-lost",
        /// The meter or head-end cannot be connected to.
        Unreachable = "unreachable",
        /// The connection to the meter, head-end or client broke.
        ConnectionLost = "connection-lost",
        /// No answer came in time.
        NoAnswer = "no-answer",
        /// A command was not delivered in time, or sat through a stall.
        Expired = "expired",
        /// A newer command reached the meter first.
        Superseded = "superseded",
        /// Evidence of the request cannot be stored, or has no room.
        Evidence = "evidence",
        /// A queue or a connection limit is full, or the node is stopping.
        Busy = "busy",
    }
}

/// A refusal's reason, and as much as is known of whom it concerns.
#[derive(Debug, Clone, Copy)]
pub struct Refused<'a> {
    pub reason: Reason,
    pub device: Option<&'a Name>,
    pub meter: Option<&'a ApTitle>,
    /// Where it came from.
    pub origin: Option<&'a str>,
}

impl From<Reason> for Refused<'_> {
    fn from(reason: Reason) -> Self {
        Self {
            reason,
            device: None,
            meter: None,
            origin: None,
        }
    }
}

impl Reason {
    /// Another hub may run a later release, which has more reasons.
    pub fn of_any_release(word: &[u8]) -> Self {
        let mut known = Self::ALL.iter().copied();
        let found = known.find(|reason| reason.as_str().as_bytes() == word);
        found.unwrap_or(Self::Link)
    }

    pub fn deserialize_any_release<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from).map(|word| Self::of_any_release(word.as_bytes()))
    }

    pub fn origin(self, origin: &str) -> Refused<'_> {
        Refused {
            origin: Some(origin),
            ..self.into()
        }
    }
}

impl<'a> Refused<'a> {
    pub fn device(self, device: Option<&'a Name>) -> Self {
        Self { device, ..self }
    }

    pub fn meter(self, meter: Option<&'a ApTitle>) -> Self {
        Self { meter, ..self }
    }
}
