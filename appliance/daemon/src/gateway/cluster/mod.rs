//! What hubs ask of each other beside forwarding: status, revocations and the cluster's keys.

mod custodian;
mod inquiry;

pub use self::custodian::keep_custody;
pub use self::inquiry::{Inquiry, MAX_QUESTIONS, serve_inquiries};
