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
mod management;
mod runner;
pub mod streams;
pub mod systemd;
mod tunnel;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one task must not take the others with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
