#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

extern crate alloc;

mod address;
mod apdu;
mod authentication;
mod ber;
mod epsem;
mod error;
mod flags;
mod framer;
mod integer;
mod oid;
mod parse;
pub mod security;
pub mod segment;
pub mod service;
pub mod tables;
mod title;

pub use address::{NativeAddress, Transport};
pub use apdu::{Apdu, Payload, Segment};
pub use authentication::Authentication;
pub use epsem::{Control, Epsem, EpsemBuf, ResponseControl, SecurityMode, Service, Services};
pub use error::{EncodeError, ErrorKind, ParseError};
pub use framer::Framer;
pub use integer::{AeQualifier, InvocationId};
pub use oid::{Oid, OidError};
#[doc(no_inline)]
pub use service::{Request, Response, ResponseCode, TableId};
pub use title::{ApTitle, BaseOid};

/// The TCP and UDP port of C12.22 (RFC 6142).
pub const PORT: u16 = 1153;

/// The size of the largest APDU accepted unless the caller sets another limit: 64 KiB, with the
/// outer tag and length included.
pub const DEFAULT_MAX_APDU_LEN: usize = 64 * 1024;
