//! All that touches a disk or a database.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(missing_docs, reason = "most fields and methods say it in their names")]
#![allow(missing_debug_implementations, reason = "some types hold secrets")]

pub mod armor;
pub mod backup;
pub mod core_dumps;
pub mod evidence;
pub mod files;
pub mod outbox;
pub mod privilege;
pub mod registry;
pub mod vault;
