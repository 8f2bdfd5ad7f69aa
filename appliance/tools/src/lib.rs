//! Reads, decodes and simulates C12.22.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(missing_docs, reason = "most fields and methods say it in their names")]
#![allow(missing_debug_implementations, reason = "some types hold secrets")]

pub mod capture;
pub mod describe;
pub mod enrol;
pub mod head_end;
pub mod rehearsal;
pub mod simulator;
