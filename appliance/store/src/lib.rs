//! All that touches a disk or a database.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

pub mod armor;
pub mod backup;
pub mod core_dumps;
pub mod evidence;
pub mod files;
pub mod privilege;
pub mod registry;
pub mod vault;
