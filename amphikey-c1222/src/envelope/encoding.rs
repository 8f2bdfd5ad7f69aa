//! The bytes of each envelope.

use amphikey::SessionHint;
use c1222::ResponseCode;

use super::outbox::{self, OutboxMessage};
use super::{Envelope, MalformedEnvelope, Move, Profile, Standing, Ticket};
use crate::fields::{MAX_TEXT_LEN, Reader, clip};
use crate::{Audience, Features, KeyMessage, Stamp};

const REQUEST: u8 = 0x01;
const ANSWER: u8 = 0x02;
const FAILURE: u8 = 0x03;
const FLOW_CLOSED: u8 = 0x04;
const HOLDS: u8 = 0x05;
const ASSIGNMENT: u8 = 0x06;
const PROVABLE: u8 = 0x07;
const RECEIPT: u8 = 0x08;
const DONE: u8 = 0x09;
const KEYS: u8 = 0x0a;
const MOVE: u8 = 0x0b;
const STANDING: u8 = 0x0c;
const PROFILE: u8 = 0x0d;
const CHAINED_RECEIPT: u8 = 0x0e;
const STAMPED: u8 = 0x0f;
const ECHO: u8 = 0x10;
const DELIVERED: u8 = 0x11;
const UPDATE: u8 = 0x12;
const COMPARISON: u8 = 0x13;
const BROADCAST: u8 = 0x18;
const REPORT: u8 = 0x19;
const DIAL: u8 = 0x1c;
const VITALS: u8 = 0x1d;
const SIGHTING: u8 = 0x20;
const REGISTERED: u8 = 0x21;

impl<'a> Envelope<'a> {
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
            Self::Broadcast {
                ticket,
                policy,
                listener,
                audience,
                stamp,
                apdu,
            } => {
                let terms = [audience.to_bytes(), stamp.to_bytes()].concat();
                request(BROADCAST, ticket, policy, listener, &terms, apdu)
            }
            Self::Report {
                ticket,
                first,
                runs,
            } => [
                &[REPORT],
                &ticket.to_bytes()[..],
                &first.to_be_bytes(),
                runs,
            ]
            .concat(),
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
            Self::Registered { ap_title, address } => {
                let ap_title = clip(ap_title);
                [&[REGISTERED, ap_title.len() as u8], ap_title, clip(address)].concat()
            }
            Self::Dial {
                mode,
                is_for_device,
                token,
            } => [&[DIAL, mode.into(), is_for_device.into()], clip(token)].concat(),
            Self::Vitals { bytes } => [&[VITALS], bytes].concat(),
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
            Self::Outbox(message) => message.to_bytes(),
            Self::Move(Move::Asked) => vec![MOVE, 1],
            Self::Move(Move::Ready { is_elsewhere }) => vec![MOVE, 2, is_elsewhere.into()],
            Self::Move(Move::Released) => vec![MOVE, 3],
            Self::Standing(Standing {
                revision,
                is_current,
            }) => [&[STANDING, is_current.into()], &revision.to_be_bytes()[..]].concat(),
            Self::Holds { digest } => [&[HOLDS], &digest[..]].concat(),
            Self::Unknown { bytes } => bytes.to_vec(),
            Self::Update {
                offset,
                total,
                bytes,
            } => [
                &[UPDATE],
                &offset.to_be_bytes()[..],
                &total.to_be_bytes(),
                bytes,
            ]
            .concat(),
            Self::Comparison { bytes } => [&[COMPARISON], bytes].concat(),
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
            BROADCAST => Self::Broadcast {
                ticket: reader.ticket()?,
                policy: reader.u32()?,
                listener: reader.text()?,
                audience: Audience::read(&mut reader)?,
                stamp: Stamp::read(&mut reader)?,
                apdu: reader.0,
            },
            REPORT => Self::Report {
                ticket: reader.ticket()?,
                first: reader.u32()?,
                runs: Some(reader.0).filter(|runs| runs.len().is_multiple_of(5))?,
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
            REGISTERED => Self::Registered {
                ap_title: reader.text()?,
                address: str::from_utf8(reader.0)
                    .ok()
                    .filter(|address| address.len() <= MAX_TEXT_LEN)?,
            },
            DIAL => Self::Dial {
                mode: reader.byte()?.try_into().ok()?,
                is_for_device: reader.byte().filter(|flag| *flag <= 1)? == 1,
                token: str::from_utf8(reader.0)
                    .ok()
                    .filter(|token| token.len() <= MAX_TEXT_LEN)?,
            },
            VITALS => Self::Vitals { bytes: reader.0 },
            HOLDS => Self::Holds {
                digest: reader.0.try_into().ok()?,
            },
            UPDATE => Self::Update {
                offset: reader.u32()?,
                total: reader.u32()?,
                bytes: reader.0,
            },
            COMPARISON => Self::Comparison { bytes: reader.0 },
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
            kind @ outbox::PASSED..=outbox::LOSSES => {
                Self::Outbox(OutboxMessage::read(kind, reader)?)
            }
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

impl Ticket {
    pub(super) fn to_bytes(self) -> [u8; 12] {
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

impl Reader<'_> {
    pub(super) fn ticket(&mut self) -> Option<Ticket> {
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
            Envelope::Update {
                offset: 1,
                total: 9,
                bytes: b"piece",
            },
            Envelope::Comparison { bytes: b"spans" },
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
