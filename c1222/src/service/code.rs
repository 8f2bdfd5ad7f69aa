//! The first byte of a response.

use core::fmt;

/// The outcome of a service: a byte from `00` to `1F`.
///
/// It displays as the standard's short name, such as `uat`, or in hex if it is reserved.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResponseCode(u8);

macro_rules! response_codes {
    ($($constant:ident = $value:literal, $name:literal, $meaning:literal;)*) => {
        impl ResponseCode {
            $(
                #[doc = concat!("`", stringify!($value), "`: ", $meaning, ".")]
                pub const $constant: Self = Self($value);
            )*

            fn name_and_meaning(self) -> Option<(&'static str, &'static str)> {
                match self {
                    $(Self::$constant => Some(($name, $meaning)),)*
                    _ => None,
                }
            }
        }
    };
}

response_codes! {
    OK = 0x00, "ok", "the request was carried out";
    ERR = 0x01, "err", "the request was refused with no reason given";
    SNS = 0x02, "sns", "the service is not supported";
    ISC = 0x03, "isc", "the security clearance is insufficient";
    ONP = 0x04, "onp", "the operation is not possible";
    IAR = 0x05, "iar", "the table, offset or action is inappropriate";
    BSY = 0x06, "bsy", "the device is busy";
    DNR = 0x07, "dnr", "the data is not ready";
    DLK = 0x08, "dlk", "the data is locked";
    RNO = 0x09, "rno", "the parameters have to be negotiated again";
    ISSS = 0x0A, "isss", "the service is not allowed in the present state";
    SME = 0x0B, "sme", "the security mechanism refused the message";
    UAT = 0x0C, "uat", "the called ApTitle is unknown";
    NETT = 0x0D, "nett", "the network timed out";
    NETR = 0x0E, "netr", "the network cannot be reached";
    RQTL = 0x0F, "rqtl", "the request is too large";
    RSTL = 0x10, "rstl", "the response would be too large";
    SGNP = 0x11, "sgnp", "the message needs segments and the node cannot make them";
    SGERR = 0x12, "sgerr", "the segments could not be put together";
}

impl ResponseCode {
    pub(crate) const COUNT: usize = 0x20;

    /// The code with this value, or `None` if the byte does not start a response.
    pub const fn new(value: u8) -> Option<Self> {
        if (value as usize) < Self::COUNT {
            Some(Self(value))
        } else {
            None
        }
    }

    /// The byte on the wire.
    pub const fn value(self) -> u8 {
        self.0
    }

    /// What the code means, as a clause for an error message.
    pub fn meaning(self) -> &'static str {
        self.name_and_meaning()
            .map_or("the code is reserved", |(_, meaning)| meaning)
    }
}

impl fmt::Display for ResponseCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name_and_meaning() {
            Some((name, _)) => f.pad(name),
            None => write!(f, "{:#04x}", self.0),
        }
    }
}

impl fmt::Debug for ResponseCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ResponseCode({self})")
    }
}
