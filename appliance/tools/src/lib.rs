//! Reads, decodes and simulates C12.22.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

pub mod capture;
pub mod describe;
pub mod enrol;
pub mod head_end;
pub mod rehearsal;
pub mod simulator;
