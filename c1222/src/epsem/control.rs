//! The first byte of an EPSEM.

use core::fmt;

use nom::Parser;
use nom::number::complete::be_u8;

use super::{ED_CLASS_LEN, MAC_LEN};
use crate::ErrorKind;
use crate::parse::{Parsed, checked, named};

const RESERVED: u8 = 0x80;
pub(super) const RECOVERY: u8 = 0x40;
pub(super) const PROXY: u8 = 0x20;
pub(super) const ED_CLASS: u8 = 0x10;
const SECURITY_MODE: u8 = 0x0C;
const RESPONSE_CONTROL: u8 = 0x03;

/// The control byte of an [`Epsem`](crate::Epsem).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Control(u8);

/// How an EPSEM is protected. `as u8` gives the number of the mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SecurityMode {
    /// Mode 0: not at all.
    Cleartext = 0,
    /// Mode 1: readable, with a MAC.
    Authenticated = 1,
    /// Mode 2: encrypted, with a MAC.
    Encrypted = 2,
}

/// When the receiver should answer. `as u8` gives the value on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResponseControl {
    /// Whatever the outcome.
    Always = 0,
    /// Only if a service fails.
    OnError = 1,
    /// Not at all.
    Never = 2,
}

impl Control {
    pub(super) const CLEARTEXT: Self = Self(RESERVED);

    /// The byte as it is on the wire.
    pub fn bits(self) -> u8 {
        self.0
    }

    /// How the EPSEM is protected.
    pub fn security_mode(self) -> SecurityMode {
        match (self.0 & SECURITY_MODE) >> 2 {
            0 => SecurityMode::Cleartext,
            1 => SecurityMode::Authenticated,
            _ => SecurityMode::Encrypted,
        }
    }

    /// When the receiver should answer.
    pub fn response_control(self) -> ResponseControl {
        match self.0 & RESPONSE_CONTROL {
            0 => ResponseControl::Always,
            1 => ResponseControl::OnError,
            _ => ResponseControl::Never,
        }
    }

    /// Whether the message belongs to a recovery session.
    pub fn is_recovery(self) -> bool {
        self.0 & RECOVERY != 0
    }

    /// Whether the message passed a proxy relay.
    pub fn is_proxied(self) -> bool {
        self.0 & PROXY != 0
    }

    /// Whether the sender's device class comes before the services.
    pub fn has_ed_class(self) -> bool {
        self.0 & ED_CLASS != 0
    }

    pub(crate) fn with_security_mode(self, mode: SecurityMode) -> Self {
        Self(self.0 & !SECURITY_MODE | (mode as u8) << 2)
    }

    pub(super) fn with_response_control(self, control: ResponseControl) -> Self {
        Self(self.0 & !RESPONSE_CONTROL | control as u8)
    }

    pub(super) fn with_flag(self, flag: u8) -> Self {
        Self(self.0 | flag)
    }

    pub(super) fn ed_class_len(self) -> usize {
        if self.has_ed_class() { ED_CLASS_LEN } else { 0 }
    }

    pub(super) fn mac_len(self) -> usize {
        match self.security_mode() {
            SecurityMode::Cleartext => 0,
            SecurityMode::Authenticated | SecurityMode::Encrypted => MAC_LEN,
        }
    }

    /// The reserved bit should be 1 but goes unchecked, because termineter sends 0.
    pub(super) fn parse(input: &[u8]) -> Parsed<'_, Self> {
        let control = checked(be_u8, |bits| {
            if bits & SECURITY_MODE == SECURITY_MODE {
                Err(ErrorKind::Invalid("security mode 3 is undefined"))
            } else if bits & RESPONSE_CONTROL == RESPONSE_CONTROL {
                Err(ErrorKind::Invalid("response control 3 is undefined"))
            } else {
                Ok(Self(bits))
            }
        });
        named("EPSEM control", control).parse(input)
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Control({:#04x})", self.0)
    }
}
