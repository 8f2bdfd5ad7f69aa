//! Building a cleartext EPSEM.

use alloc::vec::Vec;
use core::fmt;

use super::control::{ED_CLASS, PROXY, RECOVERY};
use super::{Control, Epsem, ResponseControl};
use crate::ber::Writer;
use crate::{EncodeError, Request, Response};

/// An owned cleartext [`Epsem`], built one service at a time.
///
/// It is not wiped on drop, and neither is the encoding of an APDU made from it.
#[derive(Clone, PartialEq, Eq)]
pub struct EpsemBuf {
    control: Control,
    body: Vec<u8>,
}

impl EpsemBuf {
    /// An EPSEM with no services yet, which asks for an answer.
    pub fn new() -> Self {
        Self {
            control: Control::CLEARTEXT,
            body: Vec::new(),
        }
    }

    /// An EPSEM with these requests.
    pub fn from_requests(requests: &[Request<'_>]) -> Result<Self, EncodeError> {
        let mut epsem = Self::new();
        for request in requests {
            epsem.push_request(request)?;
        }
        Ok(epsem)
    }

    /// Sets when the receiver should answer.
    #[must_use]
    pub fn with_response_control(mut self, control: ResponseControl) -> Self {
        self.control = self.control.with_response_control(control);
        self
    }

    /// Sets the sender's device class, which unsolicited and one-way messages should carry.
    #[must_use]
    pub fn with_ed_class(mut self, ed_class: [u8; 4]) -> Self {
        self.body.splice(..self.control.ed_class_len(), ed_class);
        self.control = self.control.with_flag(ED_CLASS);
        self
    }

    /// Marks the message as part of a recovery session.
    #[must_use]
    pub fn with_recovery(mut self) -> Self {
        self.control = self.control.with_flag(RECOVERY);
        self
    }

    /// Marks the message as having passed a proxy relay.
    #[must_use]
    pub fn with_proxy(mut self) -> Self {
        self.control = self.control.with_flag(PROXY);
        self
    }

    /// Appends a request. After an error the EPSEM is as it was.
    pub fn push_request(&mut self, request: &Request<'_>) -> Result<(), EncodeError> {
        self.push(|out| request.encode(out))
    }

    /// Appends a response. After an error the EPSEM is as it was.
    pub fn push_response(&mut self, response: &Response<'_>) -> Result<(), EncodeError> {
        self.push(|out| response.encode(out))
    }

    /// The borrowed form, as an [`Apdu`](crate::Apdu) holds it.
    pub fn as_epsem(&self) -> Epsem<'_> {
        Epsem::from_parts(self.control, &self.body)
    }

    fn push(
        &mut self,
        encode: impl FnOnce(&mut Vec<u8>) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        const USUAL_SERVICE: usize = 256;
        self.body.reserve(USUAL_SERVICE);
        self.body.push(0);
        let start = self.body.len();
        encode(&mut self.body).inspect_err(|_| self.body.truncate(start - 1))?;
        Writer::Append(&mut self.body).fill_in_length(start);
        Ok(())
    }
}

impl Default for EpsemBuf {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for EpsemBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_epsem().fmt(f)
    }
}
