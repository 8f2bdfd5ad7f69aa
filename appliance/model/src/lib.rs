//! Plain values and rules. Nothing here touches a socket, a file or a database.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

mod alarm_kind;
pub mod as_text;
pub mod assignment;
pub mod changes;
mod cluster_status;
pub mod config;
pub mod device;
pub mod endpoint;
pub mod enrolment;
pub mod evidence;
pub mod hashing;
pub mod keys;
mod keywords;
pub mod live;
pub mod meter_key;
pub mod name;
pub mod policy;
pub mod probe;
pub mod random;
pub mod reason;
pub mod refusal;
pub mod role;
pub mod sightings;
pub mod status;
pub mod text;
pub mod throttle;
pub mod title_order;
pub mod toml_file;
pub mod usage;
