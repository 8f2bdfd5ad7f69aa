//! Sockets, and whole APDUs over them.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

pub mod receive_buffer;
pub mod routes;
pub mod socket;
pub mod wire;
