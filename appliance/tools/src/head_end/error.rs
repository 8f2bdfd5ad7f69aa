//! Why a meter could not be read, and what the operator can do about it.

use std::io;
use std::time::Duration;

use c1222::security::SecurityError;
use c1222::segment::SegmentError;
use c1222::{EncodeError, ParseError, ResponseCode};

/// A failed read or procedure. Each message suggests what to check.
#[derive(Debug, thiserror::Error)]
pub enum HeadEndError {
    #[error("{0}; check the address, and that the gateway or meter is running")]
    Network(io::Error),
    #[error(
        "the connection was closed before an answer came; check that this port takes plain C12.22 from your address"
    )]
    Closed,
    #[error("no answer within {0:?}; check the address and the ApTitle, or raise --timeout")]
    Timeout(Duration),
    #[error("the answer is {code} ({}){}", code.meaning(), advice(*code))]
    Refused {
        code: ResponseCode,
        /// With `rstl`: the largest APDU that would do.
        max_apdu_len: Option<u32>,
    },
    #[error("the meter refused the password with {0}; check the password and --user-id")]
    PasswordRefused(ResponseCode),
    #[error(
        "the answer claims success without the key's protection, so anyone could have sent it; check that the meter has this key"
    )]
    Unprotected,
    #[error("the answer cannot be trusted: {0}; check --key and --base-oid")]
    Unverified(SecurityError),
    #[error("the request cannot be protected: {0}")]
    Unsealable(SecurityError),
    #[error("the answer is malformed: {0}")]
    Malformed(ParseError),
    #[error("the answer's segments do not fit together: {0}")]
    Segments(SegmentError),
    #[error(transparent)]
    Unencodable(#[from] EncodeError),
    #[error("the answer does not fit the request")]
    Mismatch,
    #[error("the table is larger than 1 MiB")]
    TableTooLarge,
    #[error(
        "the meter took the procedure but has posted no outcome; read ST8 before running it again"
    )]
    NoOutcome,
}

impl HeadEndError {
    /// Whether another table may well be read where this one failed.
    pub fn concerns_one_table(&self) -> bool {
        match *self {
            Self::Refused { code, .. } => !concerns_the_path(code),
            Self::Malformed(_) => true,
            _ => false,
        }
    }
}

/// Whether the code says that the request never got as far as the meter's services.
pub(super) fn concerns_the_path(code: ResponseCode) -> bool {
    use ResponseCode as Code;
    [Code::UAT, Code::NETR, Code::NETT, Code::BSY, Code::SME].contains(&code)
}

// Not `#[from]`, which would make the cause a source as well, and so print it twice.
impl From<io::Error> for HeadEndError {
    fn from(error: io::Error) -> Self {
        Self::Network(error)
    }
}

impl From<ParseError> for HeadEndError {
    fn from(error: ParseError) -> Self {
        Self::Malformed(error)
    }
}

fn advice(code: ResponseCode) -> &'static str {
    match code {
        ResponseCode::UAT => {
            "; check the ApTitle, and register the meter on the hub with `amphikey meter add`"
        }
        ResponseCode::NETR => {
            "; check with `amphikey status` that the meter's field gateway is connected, and that \
             it can reach the meter's address"
        }
        ResponseCode::NETT => {
            "; check that the meter is powered and on its network, then try again"
        }
        ResponseCode::ISC => {
            "; either the meter wants a password, or another one (--ask-password), or a gateway's \
             policy denies this (`amphikey policy export`)"
        }
        ResponseCode::BSY | ResponseCode::DNR | ResponseCode::DLK => "; try again in a moment",
        ResponseCode::SME => "; give the meter's key with --key ID:HEX, and check --base-oid",
        ResponseCode::IAR | ResponseCode::ONP => "; ST0 lists the tables that the meter has",
        ResponseCode::ISSS => "; an earlier session may still be open, so let it time out",
        _ => "",
    }
}
