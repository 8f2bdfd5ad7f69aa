//! Walking the service list of an EPSEM.

use core::fmt;
use core::iter::FusedIterator;

use nom::combinator::rest;

use crate::parse::{prefixed, run};
use crate::{ErrorKind, ParseError, Request, Response, ResponseCode, ber};

const ELEMENT: &str = "service list";

/// The iterator behind [`Epsem::services`](crate::Epsem::services).
#[derive(Clone)]
pub struct Services<'a> {
    unread: &'a [u8],
    /// Where `unread` starts in the message.
    origin: usize,
    /// What to report when `unread` runs out.
    final_error: Option<ErrorKind>,
}

impl<'a> Services<'a> {
    pub(super) fn new(list: &'a [u8], origin: usize) -> Self {
        Self {
            unread: list,
            origin,
            // Until a service turns up.
            final_error: Some(ErrorKind::Missing),
        }
    }

    pub(super) fn failed(origin: usize, kind: ErrorKind) -> Self {
        Self {
            unread: &[],
            origin,
            final_error: Some(kind),
        }
    }

    /// The next service, or `None` at the end of the list. An error leaves nothing unread.
    fn advance(&mut self) -> Result<Option<Service<'a>>, ParseError> {
        let list = core::mem::take(&mut self.unread);
        if list.is_empty() {
            return Ok(None);
        }
        let (bytes, after) = run("service", list, self.origin, (prefixed(ber::length), rest))
            .inspect_err(|_| self.final_error = None)?;
        self.origin += list.len() - after.len();
        if bytes.is_empty() {
            if !after.is_empty() {
                self.final_error
                    .get_or_insert(ErrorKind::Padding(after.len()));
            }
            return Ok(None);
        }
        self.unread = after;
        self.final_error = None;
        Ok(Some(Service {
            bytes,
            origin: self.origin - bytes.len(),
        }))
    }
}

impl<'a> Iterator for Services<'a> {
    type Item = Result<Service<'a>, ParseError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose().or_else(|| {
            let kind = self.final_error.take()?;
            Some(Err(ParseError::new(ELEMENT, self.origin, kind)))
        })
    }
}

impl FusedIterator for Services<'_> {}

impl fmt::Debug for Services<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// One request or response, not yet decoded.
#[derive(Clone, Copy)]
pub struct Service<'a> {
    /// Never empty.
    bytes: &'a [u8],
    origin: usize,
}

impl<'a> Service<'a> {
    /// The first byte: `00` to `1F` in a response, `20` to `7F` in a request.
    pub fn code(&self) -> u8 {
        self.bytes[0]
    }

    /// The code and its parameters, without the length.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The outcome, if this is a response.
    pub fn response_code(&self) -> Option<ResponseCode> {
        ResponseCode::new(self.code())
    }

    /// Decodes the service as a request. See [`Request::parse`].
    pub fn request(&self) -> Result<Request<'a>, ParseError> {
        Request::parse_at(self.origin, self.bytes)
    }

    /// Decodes the service as the answer to `request`. See [`Response::parse`].
    pub fn response_to(&self, request: &Request<'_>) -> Result<Response<'a>, ParseError> {
        Response::parse_at(self.origin, self.bytes, request)
    }

    pub(crate) fn origin(&self) -> usize {
        self.origin
    }
}

/// Leaves out the parameters, which may hold a password.
impl fmt::Debug for Service<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service")
            .field("code", &format_args!("{:#04x}", self.code()))
            .field("len", &self.bytes.len())
            .finish()
    }
}
