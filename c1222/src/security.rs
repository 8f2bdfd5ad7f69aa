//! EAX' with AES-128, the standard security mechanism.
//!
//! A [`SecurityContext`] seals and opens whole APDUs, and a [`Key`] is the bare cipher.
//!
//! ```
//! use c1222::security::{Key, SecurityContext};
//! use c1222::{ApTitle, Apdu, EpsemBuf, Request, SecurityMode, TableId};
//!
//! let context = SecurityContext::new(2, Key::new(&[7; 16]));
//! let (meter, head_end): (ApTitle, ApTitle) = (".123.8437".parse()?, ".123.4".parse()?);
//! let read = Request::FullRead { table: TableId(1) };
//! let epsem = EpsemBuf::from_requests(&[read.clone()])?;
//! let apdu = Apdu::request(&meter, &head_end, 1.into(), epsem.as_epsem());
//!
//! let now = 1_800_000_000;
//! let wire = context.seal(&apdu, SecurityMode::Encrypted, now)?;
//!
//! let opened = context.open(&wire)?;
//! assert_eq!(opened.epsem().services().next().unwrap()?.request()?, read);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What is left to the caller
//!
//! - **Fresh headers.** The header is the nonce. Never seal two APDUs under one key with the same
//!   titles, invocation ids and IV, or their key streams are the same.
//! - **Replays.** Opening does not judge the IV or the invocation id. Go by those and not by the
//!   bytes: the MAC covers neither the outer length nor the form of a title.
//! - **Direction.** Both sides share the key, so an APDU that is sent back to its maker opens too,
//!   and can teach a [`Session`] the wrong rule. Check the called ApTitle before opening.
//! - **Failed attempts.** The MAC has 32 bits, so one guess in 2³² succeeds. Limit how often a peer
//!   may fail.
//! - **The mode.** Both secured modes open. Check [`Opened::security_mode`] to insist on one.

mod canonical;
mod context;
mod eax;
mod session;

pub use context::{Opened, SecurityContext};
pub use eax::Key;
pub use session::{IvRule, Session};

use crate::ParseError;

/// Why a message could not be sealed or opened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SecurityError {
    /// The APDU is malformed or too large.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The MAC does not match.
    #[error("the MAC is wrong: the key or the base OID differs, or the message was altered")]
    BadMac,
    /// Security mode 0 was found in an APDU to open, or asked for in one to seal.
    #[error("security mode 0 has no protection")]
    Cleartext,
    /// The APDU to seal is in security mode 1 or 2 already.
    #[error("the APDU is protected already")]
    AlreadySealed,
    /// Only whole APDUs are protected.
    #[error("a segment has no protection of its own; seal before cutting and open after joining")]
    Segment,
    /// The APDU names another mechanism, or has another mechanism's authentication value.
    #[error("the APDU uses a security mechanism other than EAX'")]
    OtherMechanism,
    /// The APDU names another key.
    #[error("the APDU needs key {0}")]
    OtherKey(u8),
    /// The APDU has no IV, so it can only be opened as part of a [`Session`].
    #[error("the APDU has no IV; it belongs to a session")]
    NoIv,
    /// The APDU has no called ApTitle.
    #[error("a protected APDU needs a called ApTitle")]
    NoCalledTitle,
    /// The cleartext is one block or less, for which EAX' is broken (IACR ePrint 2012/018).
    #[error("EAX' needs more than 16 bytes of cleartext")]
    ShortCleartext,
}
