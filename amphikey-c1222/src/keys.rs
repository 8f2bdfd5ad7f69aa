//! What a hub and a device say to each other about keys.

use amphikey::{Algorithm, Epoch, Fingerprint};

use crate::fields::Reader;

const HUB_KEY: u8 = 0x01;
const ROTATE: u8 = 0x02;
const SUCCESSOR: u8 = 0x03;
const ASK: u8 = 0x04;
const STORED: u8 = 0x05;
const ENROLLED: u8 = 0x06;
const DECLINED: u8 = 0x07;

const ALGORITHMS: [(u8, Algorithm); 2] = [(0x01, Algorithm::Raccoon), (0x02, Algorithm::MlDsa65)];

/// The keys that a session was made under.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SessionKeys {
    /// The device's key.
    pub client: Fingerprint,
    /// The hub's key.
    pub server: Fingerprint,
    /// The link key that a Deniable session used, or that an Authenticated one delivered.
    pub epoch: Epoch,
}

/// A step of a rotation or of an enrolment. It travels as [`Envelope::Keys`](crate::Envelope::Keys).
///
/// [`Ask`](Self::Ask) and [`Stored`](Self::Stored) go in Deniable Mode. They name no key that the
/// session's Open did not. All others are valid in Authenticated Mode only.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyMessage<'a> {
    /// From a hub: the key that it wants to be known by.
    HubKey {
        /// A DER SubjectPublicKeyInfo.
        key: &'a [u8],
    },
    /// From a hub: replace your key.
    Rotate {
        /// The key to replace. A device that has another by now does nothing.
        key: Fingerprint,
        /// The scheme of the new one.
        algorithm: Algorithm,
        /// The successor that the hub has stored, and gives sessions to.
        accepted: Option<Fingerprint>,
    },
    /// From a device: the new key that it has made and stored.
    Successor {
        /// A DER SubjectPublicKeyInfo.
        key: &'a [u8],
        /// From [`Identity::claim_succession`](amphikey::Identity::claim_succession).
        claim: &'a [u8],
    },
    /// From a hub: say when you need no other keys than those of the Deniable session.
    Ask,
    /// From a device: these keys are on its disk, and it sends under no others.
    Stored(SessionKeys),
    /// From a hub: the token is spent, and the key is registered.
    Enrolled {
        /// Whether it gets sessions already, or waits for a person to approve it.
        is_trusted: bool,
        /// The device's name.
        device: &'a str,
    },
    /// From a hub: the enrolment has failed.
    Declined {
        /// Why, for a person to read.
        cause: &'a str,
    },
}

impl<'a> KeyMessage<'a> {
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        match self {
            Self::HubKey { key } => [&[HUB_KEY], key].concat(),
            Self::Rotate {
                key,
                algorithm,
                accepted,
            } => {
                let known = ALGORITHMS.iter().find(|(_, known)| *known == algorithm);
                let mut bytes = vec![ROTATE, known.map_or(0, |(code, _)| *code)];
                bytes.extend(key.as_bytes());
                bytes.extend(accepted.iter().flat_map(Fingerprint::as_bytes));
                bytes
            }
            Self::Successor { key, claim } => {
                let len = (key.len() as u32).to_be_bytes();
                [&[SUCCESSOR], &len[..], key, claim].concat()
            }
            Self::Ask => vec![ASK],
            Self::Stored(keys) => [
                &[STORED][..],
                keys.client.as_bytes(),
                keys.server.as_bytes(),
                keys.epoch.as_bytes(),
            ]
            .concat(),
            Self::Enrolled { is_trusted, device } => {
                [&[ENROLLED, is_trusted.into()], device.as_bytes()].concat()
            }
            Self::Declined { cause } => [&[DECLINED], cause.as_bytes()].concat(),
        }
    }

    pub(crate) fn read(mut reader: Reader<'a>) -> Option<Self> {
        Some(match reader.byte()? {
            HUB_KEY => Self::HubKey { key: reader.0 },
            ROTATE => {
                let code = reader.byte()?;
                Self::Rotate {
                    algorithm: ALGORITHMS.iter().find(|(known, _)| *known == code)?.1,
                    key: reader.array()?.into(),
                    accepted: match reader.0 {
                        [] => None,
                        bytes => Some(<[u8; 32]>::try_from(bytes).ok()?.into()),
                    },
                }
            }
            SUCCESSOR => {
                let len = reader.u32()?;
                let (key, claim) = reader.0.split_at_checked(len as usize)?;
                Self::Successor { key, claim }
            }
            ASK if reader.0.is_empty() => Self::Ask,
            STORED => Self::Stored(SessionKeys {
                client: reader.array()?.into(),
                server: reader.array()?.into(),
                epoch: <[u8; 16]>::try_from(reader.0).ok()?.into(),
            }),
            ENROLLED => Self::Enrolled {
                is_trusted: reader.byte()? != 0,
                device: str::from_utf8(reader.0).ok()?,
            },
            DECLINED => Self::Declined {
                cause: str::from_utf8(reader.0).ok()?,
            },
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Envelope;

    #[test]
    fn every_kind_survives_encoding_and_no_prefix_panics() {
        let (client, server) = ([1; 32].into(), [2; 32].into());
        let rotate = |algorithm, accepted| KeyMessage::Rotate {
            key: client,
            algorithm,
            accepted,
        };
        for message in [
            KeyMessage::HubKey { key: b"key" },
            rotate(Algorithm::Raccoon, None),
            rotate(Algorithm::MlDsa65, Some(server)),
            KeyMessage::Successor {
                key: b"key",
                claim: b"claim",
            },
            KeyMessage::Ask,
            KeyMessage::Stored(SessionKeys {
                client,
                server,
                epoch: [3; 16].into(),
            }),
            KeyMessage::Enrolled {
                is_trusted: true,
                device: "pole-7",
            },
            KeyMessage::Declined { cause: "expired" },
        ] {
            let envelope = Envelope::Keys(message);
            let bytes = envelope.to_bytes();
            assert_eq!(Envelope::parse(&bytes), Ok(envelope));
            for len in 0..bytes.len() {
                assert_ne!(Envelope::parse(&bytes[..len]), Ok(envelope));
            }
        }
    }
}
