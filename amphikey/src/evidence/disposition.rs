use std::fmt;

use crate::Error;

/// What became of a message at its receiver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It was written to the meter or head-end that it was for.
    Delivered = 1,
    /// No connection to that could be had, so it was not written.
    Unreachable = 2,
    /// It was too late, and was not written.
    Expired = 3,
    /// A newer command had been written to its meter, so it was not.
    Superseded = 4,
    /// It was not written for any other reason, such as the policy.
    Refused = 5,
}

/// A receiver's signed word on one message from its peer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Disposition {
    /// The message's number among its sender's.
    pub counter: u32,
    /// What became of it.
    pub outcome: Outcome,
    /// Seconds since 1970, by the receiver's clock.
    pub time: u64,
}

impl Disposition {
    const LEN: usize = 4 + 1 + 8;

    pub(super) fn to_bytes(self) -> [u8; Self::LEN] {
        let mut bytes = [self.outcome as u8; Self::LEN];
        bytes[..4].copy_from_slice(&self.counter.to_be_bytes());
        bytes[5..].copy_from_slice(&self.time.to_be_bytes());
        bytes
    }

    pub(super) fn from_bytes(
        [a, b, c, d, code, time @ ..]: [u8; Self::LEN],
    ) -> Result<Self, Error> {
        Ok(Self {
            counter: u32::from_be_bytes([a, b, c, d]),
            outcome: code.try_into()?,
            time: u64::from_be_bytes(time),
        })
    }
}

impl TryFrom<u8> for Outcome {
    type Error = Error;

    fn try_from(code: u8) -> Result<Self, Error> {
        use Outcome::{Delivered, Expired, Refused, Superseded, Unreachable};
        [Delivered, Unreachable, Expired, Superseded, Refused]
            .into_iter()
            .find(|outcome| *outcome as u8 == code)
            .ok_or(Error::Receipt("names an unknown outcome"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Delivered => "delivered",
            Self::Unreachable => "unreachable",
            Self::Expired => "expired",
            Self::Superseded => "superseded",
            Self::Refused => "refused",
        })
    }
}
