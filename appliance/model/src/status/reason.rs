//! Why a gateway refuses something, or fails to carry it.

use c1222::ApTitle;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::name::Name;

/// The kinds of refusal. Their names are stable: more may be added, but none is changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(utoipa::ToSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    /// A device dialled with a key that the registry does not hold.
    UnknownKey,
    /// A device dialled with a key that nobody has confirmed.
    UnverifiedKey,
    /// A device dialled with a revoked key.
    RevokedKey,
    /// Other traffic came from the WAN, under no known key.
    Stranger,
    /// A handshake or a record in a known key's name failed a check.
    Link,
    /// The client's address is not in the listener's allow list.
    NotAllowed,
    /// The input is not valid C12.22.
    BadInput,
    /// A request or an answer is past a size limit.
    TooLarge,
    /// The meter is not registered.
    UnknownMeter,
    /// The policy denies the message, or wants it in the other mode.
    Policy,
    /// The field gateway's own floor bars the message from Deniable Mode.
    Floor,
    /// A brake on mass commands is on.
    Braked,
    /// The message is in the name of a meter that is not its sender's.
    ForeignMeter,
    /// A meter has registered, and the registry cannot follow it.
    Registration,
    /// The message is unexpected, such as an answer to no request.
    Stray,
    /// A retry or a segment repeats one that is still under way.
    Duplicate,
    /// A broadcast has come back, or a meter has addressed one.
    Loop,
    /// Some segments of a message never came.
    Incomplete,
    /// The meter's device is unverified or revoked.
    DeviceUntrusted,
    /// There is no link to carry the request, or no session on it.
    NoLink,
    /// The link went down with the request under way.
    LinkLost,
    /// The meter or head-end cannot be connected to.
    Unreachable,
    /// The connection to the meter, head-end or client broke.
    ConnectionLost,
    /// No answer came in time.
    NoAnswer,
    /// A command was not delivered in time, or the node stalled while it waited.
    Expired,
    /// A newer command reached the meter first.
    Superseded,
    /// A gateway's outbox has no room for a meter's own message.
    OutboxFull,
    /// A meter's own message that a gateway had taken will never be delivered.
    Lost,
    /// Evidence of the request cannot be stored, or has no room.
    Evidence,
    /// A queue or a connection limit is full, or the node is stopping.
    Busy,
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
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Parses a name from another hub. One that only a later release knows becomes [`Self::Link`].
    pub fn of_any_release(name: &[u8]) -> Self {
        String::from_utf8_lossy(name).parse().unwrap_or(Self::Link)
    }

    pub(super) fn deserialize_any_release<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Self, D::Error> {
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
