//! From bytes to an [`Apdu`].

use nom::combinator::{consumed, rest};
use nom::sequence::preceded;
use nom::{Offset, Parser};

use super::{Apdu, Payload, Segment, tag};
use crate::ber::{self, optional, tlv};
use crate::integer::Integer;
use crate::parse::{Parse, Parsed, fail, named, run};
use crate::{AeQualifier, Authentication, Epsem, ErrorKind, InvocationId, Oid, ParseError};

/// The elements exactly as they were sent, which is what a MAC covers. Absent ones are empty.
#[derive(Clone, Copy)]
pub(crate) struct Wire<'a> {
    pub(crate) context: &'a [u8],
    pub(crate) called_title: &'a [u8],
    pub(crate) called_id: &'a [u8],
    pub(crate) calling_title: &'a [u8],
    /// Everything after the calling ApTitle, up to the end of the APDU.
    pub(crate) tail: &'a [u8],
}

pub(crate) fn decode(bytes: &[u8], max_len: usize) -> Result<(Apdu<'_>, Wire<'_>), ParseError> {
    declared_len(bytes, max_len)?;
    run(
        "APDU",
        bytes,
        0,
        tlv(tag::APDU, |input| elements(bytes, input)),
    )
}

/// The size of the APDU that starts `bytes`, or `None` until all of its length field is there.
pub(crate) fn declared_len(bytes: &[u8], limit: usize) -> Result<Option<usize>, ParseError> {
    let whole_len = |input| {
        let (content, len) = ber::header(tag::APDU, input)?;
        Ok((&[][..], bytes.offset(content).saturating_add(len)))
    };
    let len = match run("APDU", bytes, 0, whole_len) {
        Ok(len) => len,
        Err(error) if matches!(error.kind(), ErrorKind::Missing | ErrorKind::Truncated) => {
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    if len > limit {
        return Err(ParseError::new(
            "APDU",
            1,
            ErrorKind::TooLarge { len, limit },
        ));
    }
    Ok(Some(len))
}

/// The content of the APDU that starts at `origin`.
fn elements<'a>(origin: &'a [u8], input: &'a [u8]) -> Parsed<'a, (Apdu<'a>, Wire<'a>)> {
    let context = optional(tag::CONTEXT, tlv(ber::OID, Oid::parse_content));
    let called_title = optional(tag::CALLED_TITLE, Oid::parse_title);
    let total = optional(tag::CALLED_QUALIFIER, Integer::parse);
    let (input, (context, called_title, total)) = (
        named("application context", consumed(context)),
        named("called ApTitle", consumed(called_title)),
        named("called AE qualifier", total),
    )
        .parse(input)?;

    let is_segment = total.is_some();
    let called_id = whole_only(is_segment, tag::CALLED_ID, Integer::parse.map(InvocationId));
    let calling_title = optional(tag::CALLING_TITLE, Oid::parse_title);
    let (tail, (called_id, calling_title)) = (
        named("called AP invocation id", consumed(called_id)),
        named("calling ApTitle", consumed(calling_title)),
    )
        .parse(input)?;

    let qualifier = optional(tag::CALLING_QUALIFIER, Integer::parse.map(AeQualifier));
    let calling_id = tlv(tag::CALLING_ID, Integer::parse.map(InvocationId));
    let mechanism = whole_only(is_segment, tag::MECHANISM, Oid::parse_content);
    let authentication = whole_only(is_segment, tag::AUTHENTICATION, Authentication::parse);
    let external = tlv(ber::EXTERNAL, |input| payload(origin, total, input));
    let (input, (calling_ae_qualifier, calling_invocation_id, mechanism, authentication, payload)) =
        (
            named("calling AE qualifier", qualifier),
            named("calling AP invocation id", calling_id),
            named("mechanism name", mechanism),
            named("calling authentication value", authentication),
            named("user information", tlv(tag::USER_INFORMATION, external)),
        )
            .parse(tail)?;

    let apdu = Apdu {
        context: context.1,
        called_ap_title: called_title.1,
        called_invocation_id: called_id.1,
        calling_ap_title: calling_title.1,
        calling_ae_qualifier,
        calling_invocation_id,
        mechanism,
        authentication,
        payload,
    };
    let wire = Wire {
        context: context.0,
        called_title: called_title.0,
        called_id: called_id.0,
        calling_title: calling_title.0,
        tail,
    };
    Ok((input, (apdu, wire)))
}

/// An optional element that a segment must not have.
fn whole_only<'a, T>(
    is_segment: bool,
    tag: u8,
    content: impl Parse<'a, T>,
) -> impl Parse<'a, Option<T>> {
    let mut element = optional(tag, content);
    move |input: &'a [u8]| {
        if is_segment && input.first() == Some(&tag) {
            return fail(input, ErrorKind::Invalid("is not allowed in a segment"));
        }
        element.parse(input)
    }
}

fn payload<'a>(
    origin: &'a [u8],
    total: Option<Integer>,
    input: &'a [u8],
) -> Parsed<'a, Payload<'a>> {
    if let Some(total) = total {
        let (input, offset) = named("segment offset", Integer::parse).parse(input)?;
        let (input, bytes) = named("segment", tlv(ber::OCTET_ALIGNED, rest)).parse(input)?;
        let segment = Segment {
            total: total.value,
            offset: offset.value,
            bytes,
        };
        return Ok((input, Payload::Segment(segment)));
    }
    let indirect_reference = optional(ber::INTEGER, Integer::parse_content);
    let epsem = |input| Epsem::parse_at(origin.offset(input), input);
    preceded(
        indirect_reference,
        named("EPSEM", tlv(ber::OCTET_ALIGNED, epsem)),
    )
    .map(Payload::Epsem)
    .parse(input)
}
