//! The frames on a link between hubs. docs/specification/cluster.md has the format.

#![allow(
    missing_debug_implementations,
    reason = "frames hold readings, passwords and keys"
)]

use amphikey_c1222::Ticket;
use amphikey_model::name::Name;
use amphikey_model::probe::ProbeFailure;
use amphikey_model::status::{HubState, Reason};
use c1222::ResponseCode;

use crate::fields::Reader;
use crate::time::Uptime;

/// The longest frame, without its length. That is twice the largest APDU that a hub can accept.
pub const MAX_FRAME_LEN: usize = 2 << 20;

const HELLO: u8 = 0x01;
const BEAT: u8 = 0x02;
const DEVICE: u8 = 0x03;
const REQUEST: u8 = 0x04;
const ANSWER: u8 = 0x05;
const FAILURE: u8 = 0x06;
const RETURNED: u8 = 0x07;
const FLOW_CLOSED: u8 = 0x08;
const ASK: u8 = 0x09;
const REPLY: u8 = 0x0a;
const STAMP: u8 = 0x0b;
const PASSED: u8 = 0x14;
const BROADCAST: u8 = 0x18;
const FINDING: u8 = 0x19;

#[doc(hidden)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Frame<'a> {
    Hello {
        release: Name,
    },
    Beat(HubState),
    Device(Name, Presence),
    /// When the next request reached the calling hub, and from whom. With no sender, its time now.
    Stamp(Uptime, &'a str),
    Request(Request<'a>),
    Answer {
        ticket: Ticket,
        last: bool,
        apdu: &'a [u8],
    },
    Failure {
        ticket: Ticket,
        code: ResponseCode,
        failure: ProbeFailure,
    },
    /// The request was not delivered and never will be from here, so the caller may reroute it.
    Returned {
        ticket: Ticket,
        apdu: &'a [u8],
    },
    Broadcast(BroadcastFrame<'a>),
    /// What became of a broadcast for some meters, encoded. An empty one is the last.
    Finding(Ticket, &'a [u8]),
    FlowClosed(u64),
    Ask(u32, &'a [u8]),
    Reply(u32, &'a [u8]),
    /// The sender has passed this device's kept messages to the head-end, up to that ticket.
    Passed(Name, Ticket),
    /// A frame from a later release.
    Unknown,
}

/// Whether a hub holds a device, which means that it has a link to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    None = 0,
    Held = 1,
    /// Still held, but about to move to another hub.
    Leaving = 2,
}

#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct Request<'a> {
    pub ticket: Ticket,
    /// Changes each time that the flow picks another hub for this meter.
    pub turn: u32,
    /// The APDU holds a password that must not be stored as evidence.
    pub is_secret: bool,
    pub listener: Name,
    pub apdu: &'a [u8],
}

/// A broadcast, for some devices that the other hub holds.
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct BroadcastFrame<'a> {
    pub ticket: Ticket,
    pub segment_len: u32,
    pub listener: Name,
    pub devices: Vec<Name>,
    pub apdu: &'a [u8],
}

/// Another hub has sent bytes that are not a frame.
#[derive(Debug, thiserror::Error)]
pub enum BadFrame {
    /// A field is missing or out of range.
    #[error("it sent a malformed frame")]
    Malformed,
    /// Its length is over [`MAX_FRAME_LEN`].
    #[error("it sent a frame of more than {MAX_FRAME_LEN} bytes")]
    TooLarge,
}

impl<'a> Frame<'a> {
    /// Encodes the frame, with its length in front.
    pub fn to_bytes(&self) -> Vec<u8> {
        let join = |kind: u8, parts: &[&[u8]]| {
            let len = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
            let mut bytes = Vec::with_capacity(4 + len);
            bytes.extend((len as u32).to_be_bytes());
            bytes.push(kind);
            parts.iter().for_each(|part| bytes.extend(*part));
            bytes
        };
        match self {
            Self::Hello { release } => join(HELLO, &[release.as_str().as_bytes()]),
            Self::Beat(state) => join(BEAT, &[&[*state as u8]]),
            Self::Device(name, presence) => {
                join(DEVICE, &[&[*presence as u8], name.as_str().as_bytes()])
            }
            Self::Request(request) => {
                let listener = request.listener.as_str().as_bytes();
                let (ticket, turn) = (encode(request.ticket), request.turn.to_be_bytes());
                let head = [request.is_secret.into(), listener.len() as u8];
                join(REQUEST, &[&ticket, &turn, &head, listener, request.apdu])
            }
            Self::Answer { ticket, last, apdu } => {
                join(ANSWER, &[&encode(*ticket), &[u8::from(*last)], apdu])
            }
            Self::Failure {
                ticket,
                code,
                failure,
            } => {
                let (reason, cause) = (failure.reason.as_str().as_bytes(), &failure.cause);
                let head = [code.value(), failure.is_remote.into(), reason.len() as u8];
                join(
                    FAILURE,
                    &[&encode(*ticket), &head, reason, cause.as_bytes()],
                )
            }
            Self::Returned { ticket, apdu } => join(RETURNED, &[&encode(*ticket), apdu]),
            Self::Stamp(uptime, origin) => {
                let origin = &origin.as_bytes()[..origin.floor_char_boundary(u8::MAX.into())];
                let uptime = uptime.as_micros().to_be_bytes();
                join(STAMP, &[&uptime, &[origin.len() as u8], origin])
            }
            Self::Broadcast(it) => {
                let counted =
                    |name: &Name| [&[name.as_str().len() as u8], name.as_str().as_bytes()].concat();
                let (segment_len, count) = (it.segment_len.to_be_bytes(), it.devices.len() as u32);
                let devices = Vec::from_iter(it.devices.iter().flat_map(counted));
                let head = [&encode(it.ticket)[..], &segment_len, &counted(&it.listener)].concat();
                join(BROADCAST, &[&head, &count.to_be_bytes(), &devices, it.apdu])
            }
            Self::Finding(ticket, finding) => join(FINDING, &[&encode(*ticket), finding]),
            Self::FlowClosed(flow) => join(FLOW_CLOSED, &[&flow.to_be_bytes()]),
            Self::Ask(id, question) => join(ASK, &[&id.to_be_bytes(), question]),
            Self::Reply(id, answer) => join(REPLY, &[&id.to_be_bytes(), answer]),
            Self::Passed(name, ticket) => {
                join(PASSED, &[&encode(*ticket), name.as_str().as_bytes()])
            }
            Self::Unknown => join(u8::MAX, &[]),
        }
    }

    /// For a frame about a request, whether it goes to the hub that has dialled the link.
    pub(crate) fn is_for_caller(&self) -> Option<bool> {
        match self {
            Self::Broadcast(_) => Some(false),
            Self::Finding(..) => Some(true),
            Self::Request(_) | Self::Stamp(..) | Self::FlowClosed(_) => Some(false),
            Self::Answer { .. } | Self::Failure { .. } | Self::Returned { .. } => Some(true),
            _ => None,
        }
    }

    /// Decodes what [`split_frame`] has cut off.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, BadFrame> {
        Self::read(Reader(bytes)).ok_or(BadFrame::Malformed)
    }

    fn read(mut reader: Reader<'a>) -> Option<Self> {
        Some(match reader.byte()? {
            HELLO => Self::Hello {
                release: name(reader.0)?,
            },
            BEAT => Self::Beat(match reader.byte()? {
                0 => HubState::Ready,
                2 => HubState::Drained,
                _ => HubState::Draining,
            }),
            DEVICE => {
                let has_device = [Presence::None, Presence::Held, Presence::Leaving];
                let presence = *has_device.get(usize::from(reader.byte()?))?;
                Self::Device(name(reader.0)?, presence)
            }
            REQUEST => Self::Request(Request {
                ticket: reader.ticket()?,
                turn: reader.u32()?,
                is_secret: reader.byte()? != 0,
                listener: name(reader.short_counted()?)?,
                apdu: reader.0,
            }),
            ANSWER => Self::Answer {
                ticket: reader.ticket()?,
                last: reader.byte()? != 0,
                apdu: reader.0,
            },
            FAILURE => Self::Failure {
                ticket: reader.ticket()?,
                code: ResponseCode::new(reader.byte()?).filter(|code| *code != ResponseCode::OK)?,
                failure: ProbeFailure {
                    is_remote: reader.byte()? != 0,
                    reason: Reason::of_any_release(reader.short_counted()?),
                    cause: str::from_utf8(reader.0).ok()?.into(),
                },
            },
            RETURNED => Self::Returned {
                ticket: reader.ticket()?,
                apdu: reader.0,
            },
            STAMP => Self::Stamp(
                Uptime::from_micros(u64::from_be_bytes(reader.array()?)),
                str::from_utf8(reader.short_counted()?).ok()?,
            ),
            BROADCAST => Self::Broadcast(BroadcastFrame {
                ticket: reader.ticket()?,
                segment_len: reader.u32()?,
                listener: name(reader.short_counted()?)?,
                devices: (0..reader.u32()?)
                    .map(|_| name(reader.short_counted()?))
                    .collect::<Option<_>>()?,
                apdu: reader.0,
            }),
            FINDING => Self::Finding(reader.ticket()?, reader.0),
            FLOW_CLOSED => Self::FlowClosed(u64::from_be_bytes(reader.array()?)),
            ASK => Self::Ask(reader.u32()?, reader.0),
            REPLY => Self::Reply(reader.u32()?, reader.0),
            PASSED => {
                let ticket = reader.ticket()?;
                Self::Passed(name(reader.0)?, ticket)
            }
            _ => Self::Unknown,
        })
    }
}

/// Cuts the first frame off `bytes`, unless it is not whole yet.
pub fn split_frame<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a [u8]>, BadFrame> {
    let Some((len, rest)) = bytes.split_first_chunk() else {
        return Ok(None);
    };
    let len = u32::from_be_bytes(*len) as usize;
    if len > MAX_FRAME_LEN {
        return Err(BadFrame::TooLarge);
    }
    Ok(rest.split_at_checked(len).map(|(frame, rest)| {
        *bytes = rest;
        frame
    }))
}

fn encode(ticket: Ticket) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&ticket.flow.to_be_bytes());
    bytes[8..].copy_from_slice(&ticket.request.to_be_bytes());
    bytes
}

fn name(bytes: &[u8]) -> Option<Name> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICKET: Ticket = Ticket {
        flow: 7,
        request: 9,
    };

    fn request() -> Frame<'static> {
        Frame::Request(Request {
            ticket: TICKET,
            turn: 3,
            is_secret: true,
            listener: Name::fixed("ab"),
            apdu: &[0x60, 0],
        })
    }

    #[test]
    fn a_request_has_the_documented_bytes() {
        assert_eq!(
            hex::encode(request().to_bytes()),
            "00000017 04 0000000000000007 00000009 00000003 01 02 6162 6000".replace(' ', "")
        );
    }

    #[test]
    fn each_frame_reads_back_and_no_part_of_one_is_taken_for_it() {
        let (ticket, apdu) = (TICKET, &[0x60, 0][..]);
        let release = Name::fixed("1.2.3");
        let failure = ProbeFailure {
            reason: Reason::Floor,
            cause: "too löw".into(),
            is_remote: true,
        };
        for frame in [
            Frame::Hello { release },
            Frame::Beat(HubState::Ready),
            Frame::Beat(HubState::Draining),
            Frame::Beat(HubState::Drained),
            Frame::Device(Name::fixed("pole-7"), Presence::Leaving),
            request(),
            Frame::Answer {
                ticket,
                last: true,
                apdu,
            },
            Frame::Failure {
                ticket,
                code: ResponseCode::ISC,
                failure,
            },
            Frame::Returned { ticket, apdu },
            Frame::Stamp(Uptime::from_micros(5), "user:ada"),
            Frame::FlowClosed(7),
            Frame::Ask(1, b"{}"),
            Frame::Reply(1, b"{}"),
            Frame::Unknown,
        ] {
            let bytes = frame.to_bytes();
            let whole = split_frame(&mut &bytes[..]).unwrap().unwrap();
            assert_eq!(Frame::parse(whole).unwrap(), frame);
            for len in 0..whole.len() {
                assert_eq!(split_frame(&mut &bytes[..len + 4]).unwrap(), None);
                assert!(Frame::parse(&whole[..len]).ok().as_ref() != Some(&frame));
            }
        }
        assert!(split_frame(&mut &[0, 0x20, 0, 1][..]).is_err());
    }
}
