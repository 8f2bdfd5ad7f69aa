//! Responses: the services with codes `00` to `1F`.

use alloc::vec::Vec;

use nom::Parser;
use nom::combinator::{eof, rest};
use nom::multi::many_till;
use nom::number::complete::{be_u8, be_u16};

use super::fields::{all_or_nothing, write_counted, write_u24};
use super::{Identification, Registered, Request, ResponseCode, TableData};
use crate::ber::Writer;
use crate::parse::{Parsed, checked, exactly, named, prefixed, run, unsigned};
use crate::{EncodeError, ErrorKind, Oid, ParseError};

/// The answer to one [`Request`]. Every variant but [`Error`](Self::Error) is a success.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Response<'a> {
    /// To a request whose answer has no parameters, such as a write or a logoff.
    Done,
    /// To an identify request.
    Identify(Identification<'a>),
    /// To a read of any kind.
    Read(TableData<'a>),
    /// To a logon.
    Logon {
        /// The seconds of silence after which the node ends the session.
        idle_timeout: u16,
    },
    /// To a resolve request.
    Resolve {
        /// The address of the node, or of the relay that leads to it. On an IP network it is a
        /// [`NativeAddress`](crate::NativeAddress).
        native_address: &'a [u8],
    },
    /// To a trace request: the relays on the way.
    Trace(Vec<Oid<'a>>),
    /// To a register request.
    Register(Registered<'a>),
    /// To a [`Request::Unknown`]: the bytes after the code.
    Unknown(&'a [u8]),
    /// The request failed.
    Error {
        /// Why. It is never [`ResponseCode::OK`].
        code: ResponseCode,
        /// What follows the code.
        detail: ErrorDetail<'a>,
    },
}

/// What follows the code of a [`Response::Error`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorDetail<'a> {
    /// Nothing.
    None,
    /// After `rqtl` and `rstl`: the size of the largest APDU that would do.
    MaxSize(u32),
    /// After `sgerr`: where reassembly failed. Both numbers have 24 bits.
    Segment {
        /// The position in the whole APDU.
        offset: u32,
        /// The size of the whole APDU.
        total: u32,
    },
    /// After any other failure of a trace: the relays that it passed.
    Relays(Vec<Oid<'a>>),
    /// Bytes that fit none of the above.
    Other(&'a [u8]),
}

impl<'a> Response<'a> {
    /// The failure with this code and no detail.
    pub const fn error(code: ResponseCode) -> Self {
        Self::Error {
            code,
            detail: ErrorDetail::None,
        }
    }

    /// Parses a code and its parameters. Nothing in an answer says what it answers, so this needs
    /// the request. For a whole list of answers, use [`pair`](super::pair).
    pub fn parse(service: &'a [u8], request: &Request<'_>) -> Result<Self, ParseError> {
        Self::parse_at(0, service, request)
    }

    /// Appends the code and its parameters to `out`, or nothing after an error.
    pub fn encode(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        all_or_nothing(out, |out| {
            out.push(self.code().value());
            self.write_parameters(out)
        })
    }

    /// The first byte on the wire.
    pub fn code(&self) -> ResponseCode {
        match self {
            Self::Error { code, .. } => *code,
            _ => ResponseCode::OK,
        }
    }

    pub(crate) fn parse_at(
        origin: usize,
        service: &'a [u8],
        request: &Request<'_>,
    ) -> Result<Self, ParseError> {
        let mut code = checked(be_u8, |code| {
            ResponseCode::new(code).ok_or(ErrorKind::Invalid("the code is not 00 to 1F"))
        });
        run("response", service, origin, |input| {
            match code.parse(input)? {
                (input, ResponseCode::OK) => Self::parse_success(request, input),
                (input, code) => rest
                    .map(|bytes| ErrorDetail::decode(code, request, bytes))
                    .map(|detail| Self::Error { code, detail })
                    .parse(input),
            }
        })
    }

    fn parse_success(request: &Request<'_>, input: &'a [u8]) -> Parsed<'a, Self> {
        match request {
            Request::Identify => Identification::parse.map(Self::Identify).parse(input),
            Request::FullRead { .. } | Request::DefaultRead | Request::OffsetRead { .. } => {
                TableData::parse.map(Self::Read).parse(input)
            }
            Request::IndexRead { .. } => TableData::parse_indexed.map(Self::Read).parse(input),
            Request::Logon { .. } => named("idle timeout", be_u16)
                .map(|idle_timeout| Self::Logon { idle_timeout })
                .parse(input),
            Request::Resolve(_) => named("native address", prefixed(be_u8))
                .map(|native_address| Self::Resolve { native_address })
                .parse(input),
            Request::Trace(_) => parse_relays.map(Self::Trace).parse(input),
            Request::Register(_) => Registered::parse.map(Self::Register).parse(input),
            Request::Unknown { .. } => rest.map(Self::Unknown).parse(input),
            Request::Terminate
            | Request::Disconnect
            | Request::Deregister(_)
            | Request::FullWrite { .. }
            | Request::IndexWrite { .. }
            | Request::OffsetWrite { .. }
            | Request::Security { .. }
            | Request::Logoff
            | Request::Wait { .. } => Ok((input, Self::Done)),
        }
    }

    fn write_parameters(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        match self {
            Self::Done => {}
            Self::Identify(identification) => identification.write(out)?,
            Self::Read(data) => data.write(out),
            Self::Logon { idle_timeout } => out.extend_from_slice(&idle_timeout.to_be_bytes()),
            Self::Resolve { native_address } => {
                write_counted(out, "the length of a native address", native_address)?;
            }
            Self::Trace(relays) => write_relays(relays, out),
            Self::Register(registered) => registered.write(out)?,
            Self::Unknown(parameters) => out.extend_from_slice(parameters),
            Self::Error { code, .. } if *code == ResponseCode::OK => {
                return Err(EncodeError::WrongCode(code.value()));
            }
            Self::Error { detail, .. } => detail.write(out)?,
        }
        Ok(())
    }
}

impl<'a> ErrorDetail<'a> {
    /// Never fails: an odd detail must not hide the code, which is what the caller acts on.
    fn decode(code: ResponseCode, request: &Request<'_>, bytes: &'a [u8]) -> Self {
        let detail = match (code, bytes.len(), request) {
            (_, 0, _) => return Self::None,
            (ResponseCode::RQTL | ResponseCode::RSTL, width @ 1..=4, _) => {
                exactly(bytes, unsigned(width)).map(Self::MaxSize)
            }
            (ResponseCode::SGERR, len @ (2 | 4 | 6), _) => {
                exactly(bytes, (unsigned(len / 2), unsigned(len / 2)))
                    .map(|(offset, total)| Self::Segment { offset, total })
            }
            (ResponseCode::RQTL | ResponseCode::RSTL | ResponseCode::SGERR, ..) => {
                return Self::Other(bytes);
            }
            (_, _, Request::Trace(_)) => exactly(bytes, parse_relays).map(Self::Relays),
            _ => return Self::Other(bytes),
        };
        detail.unwrap_or(Self::Other(bytes))
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        match self {
            Self::None => {}
            Self::MaxSize(size) => out.extend_from_slice(&size.to_be_bytes()),
            Self::Segment { offset, total } => {
                write_u24(out, "a segment offset", *offset)?;
                write_u24(out, "the size of a segmented APDU", *total)?;
            }
            Self::Relays(relays) => write_relays(relays, out),
            Self::Other(bytes) => out.extend_from_slice(bytes),
        }
        Ok(())
    }
}

fn parse_relays(input: &[u8]) -> Parsed<'_, Vec<Oid<'_>>> {
    many_till(named("relay ApTitle", Oid::parse_in_service), eof)
        .map(|(relays, _)| relays)
        .parse(input)
}

fn write_relays(relays: &[Oid<'_>], out: &mut Vec<u8>) {
    for relay in relays {
        relay.write(&mut Writer::Append(out));
    }
}
