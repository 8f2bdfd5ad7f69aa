//! What gateways say to each other: the payload of a message.

use amphikey::SessionHint;
use amphikey::evidence::Salt;
use c1222::ResponseCode;

use crate::{Features, KeyMessage, Stamp};

const REQUEST: u8 = 0x01;
const ANSWER: u8 = 0x02;
const FAILURE: u8 = 0x03;
const FLOW_CLOSED: u8 = 0x04;
const HOLDS: u8 = 0x05;
const ASSIGNMENT: u8 = 0x06;
const PROVABLE: u8 = 0x07;
const RECEIPT: u8 = 0x08;
const DONE: u8 = 0x09;
const MOVE: u8 = 0x0b;
const STANDING: u8 = 0x0c;
const PROFILE: u8 = 0x0d;
const CHAINED_RECEIPT: u8 = 0x0e;
const STAMPED: u8 = 0x0f;
const DELIVERED: u8 = 0x11;
const SIGHTING: u8 = 0x20;
const ECHO: u8 = 0x10;
const KEYS: u8 = 0x0a;

pub(crate) const MAX_TEXT_LEN: usize = u8::MAX as usize;

/// Names a request, since the APDU itself cannot be rewritten. Its sender picks both numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    /// The LAN connection or UDP peer that the request came from.
    pub flow: u64,
    /// The request within that flow.
    pub request: u32,
}

/// A step by which a device leaves a hub without losing a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Move {
    /// From a hub that is being drained: open a link elsewhere, and then leave this one.
    Asked,
    /// From a device, asked or not: it sends no further request on this link.
    Ready {
        /// Whether it has a link to another hub.
        is_elsewhere: bool,
    },
    /// The hub's answer: nor does it. The device closes the link once all on it is settled.
    Released,
}

/// How fresh the registry of a hub in a cluster is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// Grows with every change, and falls only when the database is restored.
    pub revision: u64,
    /// Whether the hub is in touch with its database.
    pub is_current: bool,
}

/// What an end of a link says about itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Profile<'a> {
    /// What it can do.
    pub features: Features,
    /// Microseconds on a clock of its own that never steps.
    pub uptime: u64,
    /// From a hub: the `uptime` of the profile that this one answers. From a device: 0.
    pub echo: u64,
    /// The release that it runs, for an operator to read. Text past 255 bytes is cut.
    pub release: &'a str,
}

/// An inner APDU with what its receiver must know of it, or a gateway's own word.
///
/// A device that embeds this crate speaks these to a hub.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Envelope<'a> {
    /// An APDU to deliver: a head-end's request, or a meter's own message.
    Request {
        /// What its answer must name.
        ticket: Ticket,
        /// The first four bytes of the digest of the assignment that the sender judged it by.
        policy: u32,
        /// The name of the listener that it came in on. Text past 255 bytes is cut.
        listener: &'a str,
        /// The APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// A request that says when it was sent, by whom, and how long it may be delivered. Only for a
    /// peer with [`Features::STAMPS`].
    Stamped {
        /// What its answer must name.
        ticket: Ticket,
        /// As in [`Request`](Self::Request).
        policy: u32,
        /// As in [`Request`](Self::Request).
        listener: &'a str,
        /// The rest of what its sender says of it.
        stamp: Stamp<'a>,
        /// The APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// From a device: a stamped command that wants to hear only of errors was written to its meter.
    Delivered {
        /// The request.
        ticket: Ticket,
    },
    /// From a device ahead of its first [`Holds`](Self::Holds), and whenever it wants to read its
    /// hub's clock. The hub answers each with its own.
    Profile(Profile<'a>),
    /// An APDU that came back, in the mode of its request.
    Answer {
        /// The request.
        ticket: Ticket,
        /// Whether the request is now settled. It is not until the last segment of an answer.
        last: bool,
        /// The APDU, byte for byte.
        apdu: &'a [u8],
    },
    /// A gateway's own error, in the mode of its request.
    Failure {
        /// The request.
        ticket: Ticket,
        /// What to answer the requester. It is never `ok`.
        code: ResponseCode,
        /// The cause, for the log. Text past 255 bytes is cut.
        cause: &'a str,
    },
    /// Shows that the link carries messages now. Its receiver sends it back, as a reply.
    Echo {
        /// Any number, which the reply repeats.
        token: u64,
        /// Whether this is the reply.
        is_reply: bool,
    },
    /// The sender's flow has ended, so the connections made for it can close.
    FlowClosed {
        /// The flow.
        flow: u64,
    },
    /// From a device: a meter that is not in its assignment has spoken to it.
    Sighting {
        /// The meter's absolute ApTitle, dotted. Text past 255 bytes is cut.
        ap_title: &'a str,
        /// Where its message came from, for an operator to read. Text past 255 bytes is cut.
        from: &'a str,
    },
    /// From a device, whenever its link comes up: which assignment it has.
    Holds {
        /// The assignment's SHA-256, or zeros.
        digest: [u8; 32],
    },
    /// From a hub, in Authenticated Mode only: a piece of the device's meters and policy.
    Assignment {
        /// Where the piece starts.
        offset: u32,
        /// The length of the whole.
        total: u32,
        /// The piece.
        bytes: &'a [u8],
    },
    /// How a request travels in Authenticated Mode, so that receipts can name it. So does an answer,
    /// unless the [`Stamp`] of its request says otherwise.
    Provable {
        /// The session whose ledger it is booked in.
        session: SessionHint,
        /// Its number among its sender's messages there.
        counter: u64,
        /// Fresh for each message.
        salt: Salt,
        /// The encoded request or answer.
        inner: &'a [u8],
    },
    /// In Authenticated Mode only: an encoded [`Receipt`](amphikey::evidence::Receipt).
    Receipt {
        /// The receipt.
        bytes: &'a [u8],
    },
    /// In Authenticated Mode only, for a peer with [`Features::CHAINED_RECEIPTS`]: an encoded
    /// [`ChainedReceipt`](amphikey::evidence::ChainedReceipt).
    ChainedReceipt {
        /// The receipt.
        bytes: &'a [u8],
    },
    /// In Authenticated Mode only: the sender books no further message of its own in a session.
    Done {
        /// The session.
        session: SessionHint,
    },
    /// A step of a key rotation or an enrolment.
    Keys(KeyMessage<'a>),
    /// A step of leaving this link for another.
    Move(Move),
    /// From a hub in a cluster, in Authenticated Mode only: ahead of each assignment, and when it
    /// loses or regains its database.
    Standing(Standing),
    /// Of a kind that this version does not know. Skip it, so that kinds can be added.
    Unknown {
        /// The whole payload, whose first byte is its kind.
        bytes: &'a [u8],
    },
}

/// A payload is empty, or is not what its kind of [`Envelope`] must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the message is malformed, or of a later version")]
#[non_exhaustive]
pub struct MalformedEnvelope;

impl<'a> Envelope<'a> {
    /// The most that an envelope adds to its APDU.
    pub const MAX_OVERHEAD: usize =
        (1 + 8 + 8 + 16) + (1 + 12 + 4 + 1 + MAX_TEXT_LEN) + Stamp::MAX_LEN;

    /// The payload to send.
    pub fn to_bytes(&self) -> Vec<u8> {
        match *self {
            Self::Request {
                ticket,
                policy,
                listener,
                apdu,
            } => request(REQUEST, ticket, policy, listener, &[], apdu),
            Self::Stamped {
                ticket,
                policy,
                listener,
                stamp,
                apdu,
            } => request(STAMPED, ticket, policy, listener, &stamp.to_bytes(), apdu),
            Self::Answer { ticket, last, apdu } => {
                [&[ANSWER], &ticket.to_bytes()[..], &[last.into()], apdu].concat()
            }
            Self::Failure {
                ticket,
                code,
                cause,
            } => [
                &[FAILURE],
                &ticket.to_bytes()[..],
                &[code.value()],
                clip(cause),
            ]
            .concat(),
            Self::Echo { token, is_reply } => {
                [&[ECHO, is_reply.into()], &token.to_be_bytes()[..]].concat()
            }
            Self::FlowClosed { flow } => [&[FLOW_CLOSED], &flow.to_be_bytes()[..]].concat(),
            Self::Provable {
                session,
                counter,
                salt,
                inner,
            } => [
                &[PROVABLE],
                &session.as_bytes()[..],
                &counter.to_be_bytes(),
                &salt,
                inner,
            ]
            .concat(),
            Self::Sighting { ap_title, from } => {
                let ap_title = clip(ap_title);
                [&[SIGHTING, ap_title.len() as u8], ap_title, clip(from)].concat()
            }
            Self::Receipt { bytes } => [&[RECEIPT], bytes].concat(),
            Self::ChainedReceipt { bytes } => [&[CHAINED_RECEIPT], bytes].concat(),
            Self::Delivered { ticket } => [&[DELIVERED], &ticket.to_bytes()[..]].concat(),
            Self::Profile(profile) => {
                let release = clip(profile.release);
                [
                    &[PROFILE],
                    &profile.features.bits().to_be_bytes()[..],
                    &profile.uptime.to_be_bytes(),
                    &profile.echo.to_be_bytes(),
                    &[release.len() as u8],
                    release,
                ]
                .concat()
            }
            Self::Done { session } => [&[DONE], &session.as_bytes()[..]].concat(),
            Self::Keys(message) => [vec![KEYS], message.to_bytes()].concat(),
            Self::Move(Move::Asked) => vec![MOVE, 1],
            Self::Move(Move::Ready { is_elsewhere }) => vec![MOVE, 2, is_elsewhere.into()],
            Self::Move(Move::Released) => vec![MOVE, 3],
            Self::Standing(Standing {
                revision,
                is_current,
            }) => [&[STANDING, is_current.into()], &revision.to_be_bytes()[..]].concat(),
            Self::Holds { digest } => [&[HOLDS], &digest[..]].concat(),
            Self::Unknown { bytes } => bytes.to_vec(),
            Self::Assignment {
                offset,
                total,
                bytes,
            } => [
                &[ASSIGNMENT],
                &offset.to_be_bytes()[..],
                &total.to_be_bytes(),
                bytes,
            ]
            .concat(),
        }
    }

    /// What a receipt signs, and a store keeps, if that is not the payload itself: a stamped request
    /// with zeros for its secrets, and the commitment to them in place of the opening.
    pub fn without_secrets(&self) -> Option<Vec<u8>> {
        let Self::Stamped { stamp, apdu, .. } = *self else {
            return None;
        };
        let (secrets, blanked) = stamp.secrets?.take_out_of(apdu)?;
        let mut signed = *self;
        if let Envelope::Stamped { stamp, apdu, .. } = &mut signed {
            (stamp.secrets, *apdu) = (Some(secrets), &blanked);
        }
        Some(signed.to_bytes())
    }

    /// Decodes a payload. The APDU in it is not looked at.
    pub fn parse(payload: &'a [u8]) -> Result<Self, MalformedEnvelope> {
        Self::read(Reader(payload)).ok_or(MalformedEnvelope)
    }

    fn read(mut reader: Reader<'a>) -> Option<Self> {
        let bytes = reader.0;
        Some(match reader.byte()? {
            REQUEST => Self::Request {
                ticket: reader.ticket()?,
                policy: reader.u32()?,
                listener: reader.text()?,
                apdu: reader.0,
            },
            STAMPED => Self::Stamped {
                ticket: reader.ticket()?,
                policy: reader.u32()?,
                listener: reader.text()?,
                stamp: Stamp::read(&mut reader)?,
                apdu: reader.0,
            },
            ANSWER => Self::Answer {
                ticket: reader.ticket()?,
                last: reader.byte()? != 0,
                apdu: reader.0,
            },
            FAILURE => Self::Failure {
                ticket: reader.ticket()?,
                code: ResponseCode::new(reader.byte()?).filter(|code| *code != ResponseCode::OK)?,
                cause: str::from_utf8(reader.0)
                    .ok()
                    .filter(|cause| cause.len() <= MAX_TEXT_LEN)?,
            },
            ECHO => Self::Echo {
                is_reply: reader.byte()? != 0,
                token: u64::from_be_bytes(reader.0.try_into().ok()?),
            },
            FLOW_CLOSED => Self::FlowClosed {
                flow: u64::from_be_bytes(reader.0.try_into().ok()?),
            },
            SIGHTING => Self::Sighting {
                ap_title: reader.text()?,
                from: str::from_utf8(reader.0)
                    .ok()
                    .filter(|from| from.len() <= MAX_TEXT_LEN)?,
            },
            HOLDS => Self::Holds {
                digest: reader.0.try_into().ok()?,
            },
            ASSIGNMENT => Self::Assignment {
                offset: reader.u32()?,
                total: reader.u32()?,
                bytes: reader.0,
            },
            PROVABLE => Self::Provable {
                session: SessionHint::of_record(&reader.array::<8>()?)?,
                counter: u64::from_be_bytes(reader.array()?),
                salt: reader.array()?,
                inner: reader.0,
            },
            RECEIPT => Self::Receipt { bytes: reader.0 },
            CHAINED_RECEIPT => Self::ChainedReceipt { bytes: reader.0 },
            DELIVERED => Self::Delivered {
                ticket: reader.ticket()?,
            },
            // What follows the release is left for later releases to define.
            PROFILE => Self::Profile(Profile {
                features: Features::from_bits(reader.u32()?),
                uptime: reader.u64()?,
                echo: reader.u64()?,
                release: reader.text()?,
            }),
            DONE => Self::Done {
                session: SessionHint::of_record(reader.0).filter(|_| reader.0.len() == 8)?,
            },
            MOVE => Self::Move(match *reader.0 {
                [1] => Move::Asked,
                [2, flag @ (0 | 1)] => Move::Ready {
                    is_elsewhere: flag == 1,
                },
                [3] => Move::Released,
                _ => return None,
            }),
            STANDING => Self::Standing(Standing {
                is_current: reader.byte()? != 0,
                revision: u64::from_be_bytes(reader.0.try_into().ok()?),
            }),
            KEYS => Self::Keys(KeyMessage::read(reader)?),
            _ => Self::Unknown { bytes },
        })
    }
}

/// Leaves out the APDUs, which hold readings and passwords.
impl std::fmt::Debug for Envelope<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Request {
                ticket, listener, ..
            } => write!(f, "Request({ticket:?}, {listener:?})"),
            Self::Stamped {
                ticket, listener, ..
            } => write!(f, "Stamped({ticket:?}, {listener:?})"),
            Self::Delivered { ticket } => write!(f, "Delivered({ticket:?})"),
            Self::Profile(profile) => profile.fmt(f),
            Self::ChainedReceipt { bytes } => write!(f, "ChainedReceipt({} bytes)", bytes.len()),
            Self::Answer { ticket, last, .. } => write!(f, "Answer({ticket:?}, last: {last})"),
            Self::Failure {
                ticket,
                code,
                cause,
            } => write!(f, "Failure({ticket:?}, {code}, {cause:?})"),
            Self::Echo { token, is_reply } => write!(f, "Echo({token}, is_reply: {is_reply})"),
            Self::FlowClosed { flow } => write!(f, "FlowClosed({flow})"),
            Self::Provable {
                session, counter, ..
            } => write!(f, "Provable({session:?}, {counter})"),
            Self::Receipt { bytes } => write!(f, "Receipt({} bytes)", bytes.len()),
            Self::Done { session } => write!(f, "Done({session:?})"),
            Self::Sighting { ap_title, from } => write!(f, "Sighting({ap_title:?}, {from:?})"),
            Self::Move(step) => write!(f, "Move({step:?})"),
            Self::Standing(standing) => standing.fmt(f),
            Self::Unknown { bytes } => write!(f, "Unknown({} bytes)", bytes.len()),
            Self::Keys(_) => f.write_str("Keys"),
            Self::Holds { digest } => write!(f, "Holds({digest:02x?})"),
            Self::Assignment { offset, total, .. } => write!(f, "Assignment({offset} of {total})"),
        }
    }
}

impl Ticket {
    fn to_bytes(self) -> [u8; 12] {
        let mut bytes = [0; 12];
        bytes[..8].copy_from_slice(&self.flow.to_be_bytes());
        bytes[8..].copy_from_slice(&self.request.to_be_bytes());
        bytes
    }
}

fn request(
    kind: u8,
    ticket: Ticket,
    policy: u32,
    listener: &str,
    stamp: &[u8],
    apdu: &[u8],
) -> Vec<u8> {
    let (ticket, policy, listener) = (ticket.to_bytes(), policy.to_be_bytes(), clip(listener));
    let len = [listener.len() as u8];
    [&[kind], &ticket[..], &policy, &len, listener, stamp, apdu].concat()
}

pub(crate) fn clip(text: &str) -> &[u8] {
    &text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_LEN)]
}

pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    pub(crate) fn byte(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub(crate) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub(crate) fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// UTF-8 behind its length.
    pub(crate) fn text(&mut self) -> Option<&'a str> {
        let len = self.byte()?;
        str::from_utf8(self.0.split_off(..usize::from(len))?).ok()
    }

    fn ticket(&mut self) -> Option<Ticket> {
        Some(Ticket {
            flow: u64::from_be_bytes(self.array()?),
            request: self.u32()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICKET: Ticket = Ticket {
        flow: 1 << 40,
        request: 7,
    };

    #[test]
    fn every_kind_survives_encoding_and_no_prefix_panics() {
        let session = SessionHint::of_record(b"a record").unwrap();
        for envelope in [
            Envelope::Request {
                ticket: TICKET,
                policy: 9,
                listener: "billing",
                apdu: b"apdu",
            },
            Envelope::Answer {
                ticket: TICKET,
                last: true,
                apdu: b"apdu",
            },
            Envelope::Failure {
                ticket: TICKET,
                code: ResponseCode::NETR,
                cause: "refused",
            },
            Envelope::Echo {
                token: 7,
                is_reply: true,
            },
            Envelope::FlowClosed { flow: 3 },
            Envelope::Sighting {
                ap_title: "2.9.1",
                from: "udp://192.0.2.7:1153",
            },
            Envelope::Provable {
                session,
                counter: 2,
                salt: [4; 16],
                inner: b"inner",
            },
            Envelope::Receipt { bytes: b"receipt" },
            Envelope::Done { session },
            Envelope::Move(Move::Asked),
            Envelope::Move(Move::Ready { is_elsewhere: true }),
            Envelope::Move(Move::Released),
            Envelope::Standing(Standing {
                revision: 1 << 40,
                is_current: true,
            }),
            Envelope::Holds { digest: [5; 32] },
            Envelope::Unknown { bytes: b"\xffnew" },
            Envelope::Assignment {
                offset: 1,
                total: 9,
                bytes: b"piece",
            },
        ] {
            let bytes = envelope.to_bytes();
            assert_eq!(Envelope::parse(&bytes), Ok(envelope));
            for len in 0..bytes.len() {
                assert_ne!(Envelope::parse(&bytes[..len]), Ok(envelope));
            }
        }
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        let cause = "é".repeat(200);
        let failure = |cause| Envelope::Failure {
            ticket: TICKET,
            code: ResponseCode::ERR,
            cause,
        };
        assert_eq!(
            Envelope::parse(&failure(&cause).to_bytes()),
            Ok(failure(&cause[..254]))
        );
    }

    #[test]
    fn a_failure_cannot_claim_success() {
        let failure = Envelope::Failure {
            ticket: TICKET,
            code: ResponseCode::OK,
            cause: "",
        };
        assert_eq!(Envelope::parse(&failure.to_bytes()), Err(MalformedEnvelope));
    }
}
