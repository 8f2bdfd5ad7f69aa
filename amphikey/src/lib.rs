#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod error;
pub mod evidence;
mod handshake;
mod identity;
mod kdf;
mod kem;
mod labels;
mod link;
mod pem;
#[doc(hidden)]
pub mod primitives;
mod record;
mod succession;
pub mod tls;

pub use error::{Error, KeyError};
pub use handshake::{
    AwaitingHello, AwaitingReply, Credentials, Mode, Open, Refused, SpareKeys, simulate,
};
pub use identity::{Algorithm, Fingerprint, Identity, PublicKey};
pub use link::{Epoch, LinkKey, LinkSecret};
pub use record::{Session, SessionHint, SessionId, Voucher};
