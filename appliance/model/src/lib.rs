//! Plain values and rules. Nothing here opens a socket, a file or a database.
//!
//! - What an operator writes: [`config`], [`policy`], [`name`], [`endpoint`], [`role`].
//! - What a hub knows of its fleet: [`device`], [`assignment`], [`changes`], [`activity`], [`usage`],
//!   [`brake`].
//! - What a policy would do and cost: [`observation`], [`cost`].
//! - Where meters are: [`subtree`], [`registration`].
//! - Messages to many meters: [`broadcast`].
//! - Reaching a gateway that only dials out: [`tunnel`], [`management`], [`vitals`].
//! - Changing many gateways: [`rollout`].
//! - Keys and proof: [`keys`], [`enrolment`], [`evidence`], [`meter_key`].
//! - What a node answers: [`status`], [`probe`], [`refusal`].

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(missing_docs, reason = "most fields and methods say it in their names")]

pub mod activity;
pub mod as_text;
pub mod assignment;
pub mod brake;
pub mod broadcast;
pub mod changes;
pub mod config;
pub mod cost;
pub mod device;
pub mod endpoint;
pub mod enrolment;
pub mod evidence;
pub mod hashing;
pub mod keys;
pub mod management;
pub mod meter_key;
pub mod name;
pub mod observation;
pub mod policy;
pub mod probe;
pub mod random;
pub mod refusal;
pub mod registration;
pub mod role;
pub mod rollout;
pub mod status;
pub mod subtree;
pub mod text;
pub mod throttle;
pub mod title_order;
pub mod toml_file;
pub mod tunnel;
pub mod usage;
pub mod vitals;
