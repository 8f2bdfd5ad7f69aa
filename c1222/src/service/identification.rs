//! The answer to an identify request.

use alloc::vec::Vec;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::eof;
use nom::multi::many_till;
use nom::number::complete::be_u8;

use super::fields::write_counted;
use crate::ber::Writer;
use crate::parse::{Parsed, array, named, prefixed};
use crate::{EncodeError, Oid};

const END_OF_LIST: u8 = 0x00;
const MECHANISM: u8 = 0x04;
const SESSIONS: u8 = 0x05;
const DEVICE_CLASS: u8 = 0x06;
const IDENTITY: u8 = 0x07;
const SESSIONLESS: u8 = 0x80;

/// The protocol that a node speaks, and what it offers. The default is C12.22 with no features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identification<'a> {
    /// Which standard: 3 for C12.22.
    pub standard: u8,
    /// The version of that standard.
    pub version: u8,
    /// The revision of that version.
    pub revision: u8,
    /// What the node offers.
    pub features: Vec<Feature<'a>>,
}

/// One entry in the feature list of an [`Identification`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature<'a> {
    /// A security mechanism that the node supports.
    Mechanism(Oid<'a>),
    /// How the node can be talked to.
    Sessions {
        /// How many sessions it holds at once, up to 127.
        max: u8,
        /// Whether it also serves requests outside a session.
        sessionless: bool,
    },
    /// The node's device class.
    DeviceClass(Oid<'a>),
    /// The node's identity: a format byte, then the identity in that format.
    Identity(&'a [u8]),
    /// A feature that this crate does not know. Its length is unknown too, so it ends the list.
    Unknown {
        /// The first byte of the feature.
        code: u8,
        /// The rest of the list, without the end mark.
        rest: &'a [u8],
    },
}

impl Default for Identification<'_> {
    fn default() -> Self {
        Self {
            standard: 3,
            version: 1,
            revision: 0,
            features: Vec::new(),
        }
    }
}

impl<'a> Identification<'a> {
    /// The service's own length ends the list just as clearly, so the end mark may be left out.
    pub(super) fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let end = alt((nom::bytes::complete::tag(&[END_OF_LIST][..]), eof));
        (array, many_till(named("feature", Feature::parse), end))
            .map(|([standard, version, revision], (features, _))| Self {
                standard,
                version,
                revision,
                features,
            })
            .parse(input)
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        out.extend_from_slice(&[self.standard, self.version, self.revision]);
        for feature in &self.features {
            feature.write(out)?;
        }
        out.push(END_OF_LIST);
        Ok(())
    }
}

impl<'a> Feature<'a> {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let (input, code) = be_u8(input)?;
        match code {
            MECHANISM => Oid::parse_in_service.map(Self::Mechanism).parse(input),
            SESSIONS => be_u8
                .map(|bits| Self::Sessions {
                    max: bits & !SESSIONLESS,
                    sessionless: bits & SESSIONLESS != 0,
                })
                .parse(input),
            DEVICE_CLASS => Oid::parse_in_service.map(Self::DeviceClass).parse(input),
            IDENTITY => prefixed(be_u8).map(Self::Identity).parse(input),
            _ => {
                let rest = input.strip_suffix(&[END_OF_LIST]).unwrap_or(input);
                Ok((&input[rest.len()..], Self::Unknown { code, rest }))
            }
        }
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        match *self {
            Self::Mechanism(oid) => {
                out.push(MECHANISM);
                oid.write(&mut Writer::Append(out));
            }
            Self::Sessions { max, sessionless } => {
                EncodeError::check_range("the number of sessions", max.into(), 0, 127)?;
                let flag = if sessionless { SESSIONLESS } else { 0 };
                out.extend_from_slice(&[SESSIONS, flag | max]);
            }
            Self::DeviceClass(oid) => {
                out.push(DEVICE_CLASS);
                oid.write(&mut Writer::Append(out));
            }
            Self::Identity(identity) => {
                out.push(IDENTITY);
                write_counted(out, "the length of an identity", identity)?;
            }
            Self::Unknown {
                code: code @ (END_OF_LIST | MECHANISM..=IDENTITY),
                ..
            } => return Err(EncodeError::WrongCode(code)),
            Self::Unknown { code, rest } => {
                out.push(code);
                out.extend_from_slice(rest);
            }
        }
        Ok(())
    }
}
