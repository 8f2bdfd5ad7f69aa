//! A new gateway's side of an enrolment, and the token that starts it.

mod dialogue;
mod token;

pub use self::dialogue::enrol;
pub use self::token::{MAX_URLS, Token};
