//! Runs a node: its sockets, workers and background jobs.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

pub mod gateway;
pub mod log;
pub mod systemd;
pub mod tunnel;
