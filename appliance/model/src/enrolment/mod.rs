//! A new gateway's side of an enrolment, the token that starts it, and the notice that
//! spares a second one after a recovery.

mod notice;
mod token;

pub use self::notice::{Handover, MAX_FORMER, Notice, Piece};
pub use self::token::{MAX_URLS, Token};
