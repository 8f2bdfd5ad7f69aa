//! Sockets, and whole APDUs over them.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

pub mod scratch;
pub mod socket;
pub mod wire;
