//! The calling authentication value, element `AC` of an APDU.

use nom::Parser;
use nom::combinator::{recognize, rest};
use nom::number::complete::be_u8;
use nom::sequence::preceded;

use crate::ErrorKind;
use crate::ber::{self, Writer, optional, tlv};
use crate::integer::Integer;
use crate::parse::{Parsed, array, checked, fail, named, prefixed};

const EXTERNAL: u8 = 0xA2;
const SINGLE_ASN1: u8 = 0xA0;
const C1221: u8 = 0xA0;
const C1222: u8 = 0xA1;
const KEY_ID: u8 = 0x80;
const IV: u8 = 0x81;
const IDENTIFICATION: u8 = 0x80;
const REQUEST: u8 = 0x81;
const RESPONSE: u8 = 0x82;

/// What a security mechanism needs in the header of an APDU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Authentication<'a> {
    /// The standard mechanism, EAX'. Some peers insist on both fields.
    C1222 {
        /// Which key protects the APDU. Absent means key 0.
        key_id: Option<u8>,
        /// The initialisation vector: by convention, seconds since 1970 UTC.
        iv: Option<u32>,
    },
    /// The identification step of the C12.21 mechanism: 3 bytes, or 5 to 259.
    C1221Identification(&'a [u8]),
    /// The request step of the C12.21 mechanism: 1 to 255 bytes.
    C1221Request(&'a [u8]),
    /// The response step of the C12.21 mechanism: up to 255 bytes.
    C1221Response(&'a [u8]),
    /// Another mechanism's ASN.1 value: one whole element, whose tag is not `A0` or `A1`.
    Asn1(&'a [u8]),
    /// Another mechanism's opaque bytes.
    Octets(&'a [u8]),
}

impl<'a> Authentication<'a> {
    pub(crate) fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let indirect_reference = optional(ber::INTEGER, Integer::parse_content);
        tlv(EXTERNAL, preceded(indirect_reference, Self::parse_encoding)).parse(input)
    }

    fn parse_encoding(input: &'a [u8]) -> Parsed<'a, Self> {
        match input.first() {
            Some(&ber::OCTET_ALIGNED) => {
                tlv(ber::OCTET_ALIGNED, rest.map(Self::Octets)).parse(input)
            }
            _ => tlv(SINGLE_ASN1, Self::parse_asn1).parse(input),
        }
    }

    fn parse_asn1(input: &'a [u8]) -> Parsed<'a, Self> {
        match input.first() {
            Some(&C1222) => {
                let key_id = named("key id", optional(KEY_ID, be_u8));
                let iv = named("IV", optional(IV, array.map(u32::from_be_bytes)));
                tlv(C1222, (key_id, iv))
                    .map(|(key_id, iv)| Self::C1222 { key_id, iv })
                    .parse(input)
            }
            Some(&C1221) => tlv(C1221, Self::parse_c1221).parse(input),
            _ => recognize((be_u8, prefixed(ber::length)))
                .map(Self::Asn1)
                .parse(input),
        }
    }

    fn parse_c1221(input: &'a [u8]) -> Parsed<'a, Self> {
        let (_, step) = be_u8(input)?;
        if !(IDENTIFICATION..=RESPONSE).contains(&step) {
            return fail(input, ErrorKind::UnexpectedTag(step));
        }
        checked(tlv(step, rest), |bytes: &'a [u8]| {
            match (step, bytes.len()) {
                (IDENTIFICATION, 3 | 5..=259) => Ok(Self::C1221Identification(bytes)),
                (REQUEST, 1..=255) => Ok(Self::C1221Request(bytes)),
                (RESPONSE, 0..=255) => Ok(Self::C1221Response(bytes)),
                _ => Err(ErrorKind::Invalid("the C12.21 value has the wrong size")),
            }
        })
        .parse(input)
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        let c1221 = |out: &mut Writer<'_>, step, bytes| {
            out.nested(SINGLE_ASN1, |out| {
                out.nested(C1221, |out| out.primitive(step, bytes));
            });
        };
        out.nested(EXTERNAL, |out| match *self {
            Self::C1222 { key_id, iv } => out.nested(SINGLE_ASN1, |out| {
                out.nested(C1222, |out| {
                    if let Some(key_id) = key_id {
                        out.primitive(KEY_ID, &[key_id]);
                    }
                    if let Some(iv) = iv {
                        out.primitive(IV, &iv.to_be_bytes());
                    }
                });
            }),
            Self::C1221Identification(bytes) => c1221(out, IDENTIFICATION, bytes),
            Self::C1221Request(bytes) => c1221(out, REQUEST, bytes),
            Self::C1221Response(bytes) => c1221(out, RESPONSE, bytes),
            Self::Asn1(element) => out.primitive(SINGLE_ASN1, element),
            Self::Octets(bytes) => out.primitive(ber::OCTET_ALIGNED, bytes),
        });
    }
}
