//! The APDU: the connectionless ACSE envelope of every C12.22 message.

mod decode;
mod encode;

use alloc::vec::Vec;
use core::fmt;

pub(crate) use decode::{Wire, declared_len, decode};

use crate::ber::Writer;
use crate::{
    AeQualifier, Authentication, DEFAULT_MAX_APDU_LEN, Epsem, InvocationId, Oid, ParseError,
};

/// The tags of the APDU and its elements, in wire order.
pub(crate) mod tag {
    pub(crate) const APDU: u8 = 0x60;
    pub(crate) const CONTEXT: u8 = 0xA1;
    pub(crate) const CALLED_TITLE: u8 = 0xA2;
    pub(crate) const CALLED_QUALIFIER: u8 = 0xA3;
    pub(crate) const CALLED_ID: u8 = 0xA4;
    pub(crate) const CALLING_TITLE: u8 = 0xA6;
    pub(crate) const CALLING_QUALIFIER: u8 = 0xA7;
    pub(crate) const CALLING_ID: u8 = 0xA8;
    pub(crate) const MECHANISM: u8 = 0x8B;
    pub(crate) const AUTHENTICATION: u8 = 0xAC;
    pub(crate) const USER_INFORMATION: u8 = 0xBE;
}

/// One C12.22 message, or one segment of it, borrowing from the bytes that it was parsed from.
///
/// Encoding writes the shortest lengths and leaves out the optional "indirect reference" of `AC`
/// and `BE`. Parsing accepts the longer spellings too, and a MAC covers whichever was sent, so a
/// relay should forward the bytes it received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Apdu<'a> {
    /// `A1`, the application context, an absolute identifier. Absent means `2.16.124.113620.1.22`.
    pub context: Option<Oid<'a>>,
    /// `A2`, the node that the message is for.
    pub called_ap_title: Option<Oid<'a>>,
    /// `A4`, in a response: the calling invocation id of the request. Segments have none.
    pub called_invocation_id: Option<InvocationId>,
    /// `A6`, the node that sent the message.
    pub calling_ap_title: Option<Oid<'a>>,
    /// `A7`, the marks for test, urgent and notification.
    pub calling_ae_qualifier: Option<AeQualifier>,
    /// `A8`, the sender's number for the message.
    pub calling_invocation_id: InvocationId,
    /// `8B`, the security mechanism, an absolute identifier. Absent means EAX'. Segments have none.
    pub mechanism: Option<Oid<'a>>,
    /// `AC`, the parameters of the security mechanism. Segments have none.
    pub authentication: Option<Authentication<'a>>,
    /// `BE`, the user information.
    pub payload: Payload<'a>,
}

/// What an [`Apdu`] carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload<'a> {
    /// The services of a whole message.
    Epsem(Epsem<'a>),
    /// A slice of a larger APDU.
    Segment(Segment<'a>),
}

/// A slice of an APDU that was too large to travel in one piece.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Segment<'a> {
    /// The size of the whole APDU, sent in element `A3`.
    pub total: u32,
    /// Where the slice starts in the whole APDU.
    pub offset: u32,
    /// The slice.
    pub bytes: &'a [u8],
}

impl<'a> Apdu<'a> {
    /// An APDU with only the two required elements.
    pub fn new(id: InvocationId, payload: Payload<'a>) -> Self {
        Self {
            context: None,
            called_ap_title: None,
            called_invocation_id: None,
            calling_ap_title: None,
            calling_ae_qualifier: None,
            calling_invocation_id: id,
            mechanism: None,
            authentication: None,
            payload,
        }
    }

    /// A request to `called` from `calling`, each an [`Oid`] or an [`&ApTitle`](crate::ApTitle).
    pub fn request(
        called: impl Into<Oid<'a>>,
        calling: impl Into<Oid<'a>>,
        id: InvocationId,
        epsem: Epsem<'a>,
    ) -> Self {
        Self {
            called_ap_title: Some(called.into()),
            calling_ap_title: Some(calling.into()),
            ..Self::new(id, Payload::Epsem(epsem))
        }
    }

    /// The reply to this APDU, with `id` as its own invocation id.
    ///
    /// The titles change places and keep their form, the request's id is echoed byte for byte, and
    /// the context stays. The mechanism and the authentication value do not carry over.
    pub fn reply(&self, id: InvocationId, epsem: Epsem<'a>) -> Self {
        Self {
            context: self.context,
            called_ap_title: self.calling_ap_title,
            called_invocation_id: Some(self.calling_invocation_id),
            calling_ap_title: self.called_ap_title,
            ..Self::new(id, Payload::Epsem(epsem))
        }
    }

    /// Parses exactly one APDU of at most [`DEFAULT_MAX_APDU_LEN`] bytes, without allocating.
    ///
    /// Unknown, repeated and misplaced elements are refused, and so are bytes after the APDU. The
    /// services are not looked at until [`Epsem::services`] is called.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ParseError> {
        Self::parse_with_limit(bytes, DEFAULT_MAX_APDU_LEN)
    }

    /// Like [`parse`](Self::parse), with another limit. The length field itself stops at 16 MiB.
    pub fn parse_with_limit(bytes: &'a [u8], max_len: usize) -> Result<Self, ParseError> {
        decode(bytes, max_len).map(|(apdu, _)| apdu)
    }

    /// The EPSEM of a whole APDU, or `None` for a segment.
    pub fn epsem(&self) -> Option<Epsem<'a>> {
        match self.payload {
            Payload::Epsem(epsem) => Some(epsem),
            Payload::Segment(_) => None,
        }
    }

    /// Whether this is a segment and not a whole APDU.
    pub fn is_segment(&self) -> bool {
        matches!(self.payload, Payload::Segment(_))
    }

    /// Appends the encoding to `out`. A segment is written without the elements it cannot have.
    pub fn encode(&self, out: &mut Vec<u8>) {
        out.reserve(self.encoded_len());
        self.write(&mut Writer::Append(out));
    }

    /// The encoding, in a vector of its own.
    pub fn to_vec(&self) -> Vec<u8> {
        const USUAL_HEADERS: usize = 80;
        let payload = match self.payload {
            Payload::Epsem(epsem) => epsem.body(),
            Payload::Segment(segment) => segment.bytes,
        };
        let mut out = Vec::with_capacity(USUAL_HEADERS + payload.len());
        self.write(&mut Writer::Append(&mut out));
        out
    }

    /// The exact number of bytes that [`encode`](Self::encode) appends. It copies nothing.
    pub fn encoded_len(&self) -> usize {
        Writer::measure(|out| self.write(out))
    }
}

/// Leaves out the bytes, which may hold a password.
impl fmt::Debug for Segment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segment")
            .field("total", &self.total)
            .field("offset", &self.offset)
            .field("len", &self.bytes.len())
            .finish()
    }
}
