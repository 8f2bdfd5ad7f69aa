//! Requests: the services with codes `20` to `7F`.

use alloc::vec::Vec;

use nom::Parser;
use nom::combinator::{cond, rest};
use nom::number::complete::{be_u8, be_u16, be_u24};

use super::fields::{all_or_nothing, write_u24};
use super::{Indices, Password, Registration, TableData, TableId, UserName};
use crate::ber::Writer;
use crate::parse::{Parsed, array, fail, named, run};
use crate::{EncodeError, ErrorKind, Oid, ParseError};

const IDENTIFY: u8 = 0x20;
const TERMINATE: u8 = 0x21;
const DISCONNECT: u8 = 0x22;
const DEREGISTER: u8 = 0x24;
const RESOLVE: u8 = 0x25;
const TRACE: u8 = 0x26;
const REGISTER: u8 = 0x27;
const FULL_READ: u8 = 0x30;
const FIRST_INDEX_READ: u8 = 0x31;
const LAST_INDEX_READ: u8 = 0x39;
const DEFAULT_READ: u8 = 0x3E;
const OFFSET_READ: u8 = 0x3F;
const FULL_WRITE: u8 = 0x40;
const FIRST_INDEX_WRITE: u8 = 0x41;
const LAST_INDEX_WRITE: u8 = 0x49;
const OFFSET_WRITE: u8 = 0x4F;
const LOGON: u8 = 0x50;
const SECURITY: u8 = 0x51;
const LOGOFF: u8 = 0x52;
const WAIT: u8 = 0x70;

/// A request service.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request<'a> {
    /// `20`: which protocol and features does the node have?
    Identify,
    /// `21`: abandon the session.
    Terminate,
    /// `22`: leave the network.
    Disconnect,
    /// `24`: forget the registration of this ApTitle.
    Deregister(Oid<'a>),
    /// `25`: at which native address is this ApTitle?
    Resolve(Oid<'a>),
    /// `26`: which relays lead to this ApTitle?
    Trace(Oid<'a>),
    /// `27`: register a node.
    Register(Registration<'a>),
    /// `30`: read a whole table.
    FullRead {
        /// The table.
        table: TableId,
    },
    /// `31` to `39`: read elements of a table.
    IndexRead {
        /// The table.
        table: TableId,
        /// The first element.
        indices: Indices,
        /// How many elements.
        count: u16,
    },
    /// `3E`: read the node's default table.
    DefaultRead,
    /// `3F`: read a range of bytes.
    OffsetRead {
        /// The table.
        table: TableId,
        /// The first byte (24 bits).
        offset: u32,
        /// How many bytes.
        count: u16,
    },
    /// `40`: write a whole table.
    FullWrite {
        /// The table.
        table: TableId,
        /// The new contents.
        data: TableData<'a>,
    },
    /// `41` to `49`: write elements of a table.
    IndexWrite {
        /// The table.
        table: TableId,
        /// The first element.
        indices: Indices,
        /// The new contents.
        data: TableData<'a>,
    },
    /// `4F`: write a range of bytes.
    OffsetWrite {
        /// The table.
        table: TableId,
        /// The first byte (24 bits).
        offset: u32,
        /// The new contents.
        data: TableData<'a>,
    },
    /// `50`: open a session.
    Logon {
        /// The user's number.
        user_id: u16,
        /// The user's name.
        user: UserName,
        /// The seconds of silence after which the session should end.
        idle_timeout: u16,
    },
    /// `51`: present a password.
    Security {
        /// The password.
        password: Password,
        /// The user's number, sent only outside a session.
        user_id: Option<u16>,
    },
    /// `52`: close the session.
    Logoff,
    /// `70`: allow one longer silence in the session.
    Wait {
        /// How long.
        seconds: u8,
    },
    /// A code from `20` to `7F` that C12.22 does not define. A node answers it with
    /// [`SNS`](super::ResponseCode::SNS).
    Unknown {
        /// The first byte.
        code: u8,
        /// The bytes after it.
        parameters: &'a [u8],
    },
}

impl<'a> Request<'a> {
    /// Parses a code and its parameters. Bytes left over, a wrong checksum and a code outside `20`
    /// to `7F` are errors.
    pub fn parse(service: &'a [u8]) -> Result<Self, ParseError> {
        Self::parse_at(0, service)
    }

    /// Appends the code and its parameters to `out`, or nothing after an error.
    pub fn encode(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        all_or_nothing(out, |out| {
            out.push(self.code());
            if let Some(table) = self.table() {
                out.extend_from_slice(&table.0.to_be_bytes());
            }
            self.write_after_table(out)
        })
    }

    /// The first byte on the wire.
    pub fn code(&self) -> u8 {
        match self {
            Self::Identify => IDENTIFY,
            Self::Terminate => TERMINATE,
            Self::Disconnect => DISCONNECT,
            Self::Deregister(_) => DEREGISTER,
            Self::Resolve(_) => RESOLVE,
            Self::Trace(_) => TRACE,
            Self::Register(_) => REGISTER,
            Self::FullRead { .. } => FULL_READ,
            Self::IndexRead { indices, .. } => FULL_READ + indices.len(),
            Self::DefaultRead => DEFAULT_READ,
            Self::OffsetRead { .. } => OFFSET_READ,
            Self::FullWrite { .. } => FULL_WRITE,
            Self::IndexWrite { indices, .. } => FULL_WRITE + indices.len(),
            Self::OffsetWrite { .. } => OFFSET_WRITE,
            Self::Logon { .. } => LOGON,
            Self::Security { .. } => SECURITY,
            Self::Logoff => LOGOFF,
            Self::Wait { .. } => WAIT,
            Self::Unknown { code, .. } => *code,
        }
    }

    /// The name of the service in lower case, such as `full read`.
    pub fn name(&self) -> &'static str {
        name_of(self.code()).unwrap_or("unknown")
    }

    /// The table that a read or a write names.
    pub fn table(&self) -> Option<TableId> {
        match self {
            Self::FullRead { table }
            | Self::IndexRead { table, .. }
            | Self::OffsetRead { table, .. }
            | Self::FullWrite { table, .. }
            | Self::IndexWrite { table, .. }
            | Self::OffsetWrite { table, .. } => Some(*table),
            _ => None,
        }
    }

    pub(crate) fn parse_at(origin: usize, service: &'a [u8]) -> Result<Self, ParseError> {
        let name = service.first().and_then(|&code| name_of(code));
        run(
            name.unwrap_or("request"),
            service,
            origin,
            Self::parse_service,
        )
    }

    fn parse_service(service: &'a [u8]) -> Parsed<'a, Self> {
        let (input, code) = be_u8(service)?;
        let table = || named("table id", be_u16.map(TableId));
        let title = || named("ApTitle", Oid::parse_in_service);
        match code {
            IDENTIFY => Ok((input, Self::Identify)),
            TERMINATE => Ok((input, Self::Terminate)),
            DISCONNECT => Ok((input, Self::Disconnect)),
            DEREGISTER => title().map(Self::Deregister).parse(input),
            RESOLVE => title().map(Self::Resolve).parse(input),
            TRACE => title().map(Self::Trace).parse(input),
            REGISTER => Registration::parse.map(Self::Register).parse(input),
            FULL_READ => table().map(|table| Self::FullRead { table }).parse(input),
            FIRST_INDEX_READ..=LAST_INDEX_READ => {
                (table(), Indices::parser(code - FULL_READ), be_u16)
                    .map(|(table, indices, count)| Self::IndexRead {
                        table,
                        indices,
                        count,
                    })
                    .parse(input)
            }
            DEFAULT_READ => Ok((input, Self::DefaultRead)),
            OFFSET_READ => (table(), be_u24, be_u16)
                .map(|(table, offset, count)| Self::OffsetRead {
                    table,
                    offset,
                    count,
                })
                .parse(input),
            FULL_WRITE => (table(), TableData::parse)
                .map(|(table, data)| Self::FullWrite { table, data })
                .parse(input),
            FIRST_INDEX_WRITE..=LAST_INDEX_WRITE => {
                let indices = Indices::parser(code - FULL_WRITE);
                (table(), indices, TableData::parse_indexed)
                    .map(|(table, indices, data)| Self::IndexWrite {
                        table,
                        indices,
                        data,
                    })
                    .parse(input)
            }
            OFFSET_WRITE => (table(), be_u24, TableData::parse)
                .map(|(table, offset, data)| Self::OffsetWrite {
                    table,
                    offset,
                    data,
                })
                .parse(input),
            LOGON => (be_u16, array.map(UserName), be_u16)
                .map(|(user_id, user, idle_timeout)| Self::Logon {
                    user_id,
                    user,
                    idle_timeout,
                })
                .parse(input),
            SECURITY => {
                let (input, password) = array.map(Password::from_wire).parse(input)?;
                let (input, user_id) = cond(!input.is_empty(), be_u16).parse(input)?;
                Ok((input, Self::Security { password, user_id }))
            }
            LOGOFF => Ok((input, Self::Logoff)),
            WAIT => be_u8.map(|seconds| Self::Wait { seconds }).parse(input),
            _ if is_request(code) => rest
                .map(|parameters| Self::Unknown { code, parameters })
                .parse(input),
            _ => fail(service, ErrorKind::Invalid("the code is not 20 to 7F")),
        }
    }

    fn write_after_table(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        match self {
            Self::Identify
            | Self::Terminate
            | Self::Disconnect
            | Self::FullRead { .. }
            | Self::DefaultRead
            | Self::Logoff => {}
            Self::Deregister(title) | Self::Resolve(title) | Self::Trace(title) => {
                title.write(&mut Writer::Append(out));
            }
            Self::Register(registration) => registration.write(out)?,
            Self::IndexRead { indices, count, .. } => {
                indices.write(out);
                out.extend_from_slice(&count.to_be_bytes());
            }
            Self::OffsetRead { offset, count, .. } => {
                write_u24(out, "a table offset", *offset)?;
                out.extend_from_slice(&count.to_be_bytes());
            }
            Self::FullWrite { data, .. } | Self::OffsetWrite { data, .. }
                if data.element_count().is_some() =>
            {
                return Err(EncodeError::ElementCount);
            }
            Self::FullWrite { data, .. } => data.write(out),
            Self::IndexWrite { indices, data, .. } => {
                indices.write(out);
                data.write(out);
            }
            Self::OffsetWrite { offset, data, .. } => {
                write_u24(out, "a table offset", *offset)?;
                data.write(out);
            }
            Self::Logon {
                user_id,
                user,
                idle_timeout,
            } => {
                out.extend_from_slice(&user_id.to_be_bytes());
                out.extend_from_slice(user.as_bytes());
                out.extend_from_slice(&idle_timeout.to_be_bytes());
            }
            Self::Security { password, user_id } => {
                out.extend_from_slice(password.as_bytes());
                out.extend(user_id.iter().flat_map(|id| id.to_be_bytes()));
            }
            Self::Wait { seconds } => out.push(*seconds),
            Self::Unknown { code, .. } if !is_request(*code) || name_of(*code).is_some() => {
                return Err(EncodeError::WrongCode(*code));
            }
            Self::Unknown { parameters, .. } => out.extend_from_slice(parameters),
        }
        Ok(())
    }
}

fn is_request(code: u8) -> bool {
    (0x20..=0x7F).contains(&code)
}

fn name_of(code: u8) -> Option<&'static str> {
    Some(match code {
        IDENTIFY => "identify",
        TERMINATE => "terminate",
        DISCONNECT => "disconnect",
        DEREGISTER => "deregister",
        RESOLVE => "resolve",
        TRACE => "trace",
        REGISTER => "register",
        FULL_READ => "full read",
        FIRST_INDEX_READ..=LAST_INDEX_READ => "index read",
        DEFAULT_READ => "default read",
        OFFSET_READ => "offset read",
        FULL_WRITE => "full write",
        FIRST_INDEX_WRITE..=LAST_INDEX_WRITE => "index write",
        OFFSET_WRITE => "offset write",
        LOGON => "logon",
        SECURITY => "security",
        LOGOFF => "logoff",
        WAIT => "wait",
        _ => return None,
    })
}
