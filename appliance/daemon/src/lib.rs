//! Runs a node. One task, the `driver`, runs the engine on real sockets, and waits for nothing but
//! its next input. `workers` do the public-key work, and `jobs` all that needs a disk or a database.
//! Start at [`gateway::Gateway::start`].

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

mod clock;
mod driver;
pub mod gateway;
mod handle;
mod hub_links;
mod inbox;
mod io;
mod jobs;
pub mod log;
mod runner;
pub mod systemd;
pub mod tunnel;
mod workers;
