//! The token that enrols a new gateway, and the notice that saves enrolling it again after its hub
//! has been restored.

mod notice;
mod token;

pub use self::notice::{Handover, MAX_FORMER, Notice, Piece};
pub use self::token::{MAX_URLS, Token};
