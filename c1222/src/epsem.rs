//! The EPSEM: a control byte and a list of services.

mod buf;
mod control;
mod services;

use core::fmt;

pub use buf::EpsemBuf;
pub use control::{Control, ResponseControl, SecurityMode};
use nom::Parser;
use nom::combinator::rest;
pub use services::{Service, Services};

use crate::parse::{Parsed, fail, run};
use crate::{ErrorKind, ParseError, ResponseCode};

pub(crate) const MAC_LEN: usize = 4;
const ED_CLASS_LEN: usize = 4;

/// The user information of a whole APDU, borrowed. Build one with [`EpsemBuf`].
#[derive(Clone, Copy)]
pub struct Epsem<'a> {
    control: Control,
    /// Long enough for the ed-class and the MAC that `control` announces.
    body: &'a [u8],
    /// Where `body` starts in the message. It serves only to place errors.
    origin: usize,
}

impl<'a> Epsem<'a> {
    /// Parses an EPSEM from its control byte on.
    ///
    /// The undefined value 3 is refused, as a security mode and as a response control.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ParseError> {
        run("EPSEM", bytes, 0, |input| Self::parse_at(0, input))
    }

    /// A cleartext EPSEM whose one service is a bare response code.
    pub fn answer(code: ResponseCode) -> Self {
        static SERVICES: [[u8; 2]; ResponseCode::COUNT] = {
            let mut services = [[1, 0]; ResponseCode::COUNT];
            let mut code = 0;
            while code < services.len() {
                services[code][1] = code as u8;
                code += 1;
            }
            services
        };
        Self::from_parts(Control::CLEARTEXT, &SERVICES[usize::from(code.value())])
    }

    /// The control byte.
    pub fn control(&self) -> Control {
        self.control
    }

    /// Everything after the control byte: ed-class, services or ciphertext, and MAC.
    pub fn body(&self) -> &'a [u8] {
        self.body
    }

    /// The sender's device class, if it is there and not encrypted.
    pub fn ed_class(&self) -> Option<[u8; 4]> {
        let readable = self.control.has_ed_class() && !self.is_encrypted();
        self.body.first_chunk().copied().filter(|_| readable)
    }

    /// The MAC, in security modes 1 and 2: the last four bytes, as EAX' has it. With another
    /// mechanism, work from [`body`](Self::body).
    pub fn mac(&self) -> Option<[u8; 4]> {
        let secured = self.control.security_mode() != SecurityMode::Cleartext;
        self.body.last_chunk().copied().filter(|_| secured)
    }

    /// The services, in order. This needs no key in security modes 0 and 1, and checks no MAC.
    ///
    /// Whatever is not a service comes out as an error, which is then the last item: ciphertext
    /// ([`ErrorKind::Encrypted`]), a list with no service ([`ErrorKind::Missing`]) and bytes after
    /// the terminator ([`ErrorKind::Padding`]). If every item is `Ok`, the caller has seen at least
    /// one service, and all that the message holds.
    pub fn services(&self) -> Services<'a> {
        if self.is_encrypted() {
            return Services::failed(self.origin, ErrorKind::Encrypted);
        }
        let start = self.control.ed_class_len();
        Services::new(&self.protected()[start..], self.origin + start)
    }

    /// What lies between the control byte and the MAC.
    pub(crate) fn protected(&self) -> &'a [u8] {
        &self.body[..self.body.len() - self.control.mac_len()]
    }

    /// The same EPSEM with its protection taken off. `plaintext` stands in for
    /// [`Self::protected`], and errors in it point into the message as it was sent.
    pub(crate) fn with_plaintext<'p>(&self, plaintext: &'p [u8]) -> Epsem<'p> {
        Epsem {
            control: self.control.with_security_mode(SecurityMode::Cleartext),
            body: plaintext,
            origin: self.origin,
        }
    }

    /// `body` must have room for the ed-class and the MAC that `control` announces.
    pub(crate) fn from_parts(control: Control, body: &'a [u8]) -> Self {
        Self {
            control,
            body,
            origin: 1,
        }
    }

    /// Parses an EPSEM that starts `offset` bytes into its message.
    pub(crate) fn parse_at(offset: usize, input: &'a [u8]) -> Parsed<'a, Self> {
        let (end, (control, body)) = (Control::parse, rest).parse(input)?;
        if body.len() < control.ed_class_len() + control.mac_len() {
            return fail(end, ErrorKind::Truncated);
        }
        let epsem = Self {
            control,
            body,
            origin: offset + 1,
        };
        Ok((end, epsem))
    }

    fn is_encrypted(&self) -> bool {
        self.control.security_mode() == SecurityMode::Encrypted
    }
}

impl PartialEq for Epsem<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.control, self.body) == (other.control, other.body)
    }
}

impl Eq for Epsem<'_> {}

/// Leaves out the body, which may hold a password.
impl fmt::Debug for Epsem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epsem")
            .field("control", &self.control)
            .field("body_len", &self.body.len())
            .finish()
    }
}
