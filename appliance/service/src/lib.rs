//! What an operator can do to a node. The command line, the web pages, the REST API and the
//! running gateway all go through this crate.
//!
//! An operation is a function in the module of its subject, and takes a [`node::Node`]: for instance
//! `devices::revoke(&mut node, &names)`. The node checks the actor's role and writes the audit log.
//! Whoever can open the state folder is its administrator.
//!
//! Imports go one way. The subjects build on [`node`], which builds on [`control`] and [`folder`].

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

pub mod access;
mod actor;
pub mod audit;
pub mod backup;
pub mod brake_ledger;
pub mod brakes;
pub mod broadcasts;
mod clock;
pub mod cluster;
pub mod control;
pub mod devices;
pub mod doctor;
pub mod evidence;
pub mod folder;
pub mod inventory;
pub mod keys;
mod login_backoff;
mod lookup;
pub mod meters;
pub mod node;
pub mod packages;
pub mod paging;
pub mod policy;
mod prelude;
pub mod pushed_config;
pub mod release_key;
pub mod rollouts;
pub mod runtime;
pub mod setup;
pub mod status;
pub mod trials;
pub mod tunnels;
pub mod upgrade;
pub mod watchdog;
