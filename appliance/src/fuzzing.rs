//! The parsers as a library, for the targets in `fuzz/`. In any other build it is empty.
//!
//! The binary does not link it: a library keeps its generic code apart for its users, which costs
//! a gateway megabytes of memory.

#![cfg(fuzzing)]
#![allow(
    unused,
    missing_docs,
    missing_debug_implementations,
    private_interfaces
)]

// As in `main.rs`.
mod armor;
mod as_text;
mod assignment;
mod backup;
mod bench;
mod capture;
mod cli;
mod config;
mod control;
mod core_dumps;
mod demo;
mod describe;
mod endpoint;
mod enrolment;
mod evidence;
mod files;
mod gateway;
mod hashing;
mod head_end;
mod http;
mod inventory;
mod load;
mod log;
mod meter_key;
mod name;
mod policy;
mod privilege;
mod random;
mod refusal;
mod registry;
mod scratch;
mod service;
mod simulator;
mod systemd;
mod text;
mod tunnel;
mod usage;
mod vault;
mod watchdog;
mod wire;

pub use crate::armor::encode as armor;
pub use crate::assignment::Assignment;
pub use crate::backup::stream::{Opener, Sealer};
pub use crate::backup::{Entry, Kind, Manifest, Reader, RecoveryKey, RecoveryPublicKey, Writer};
pub use crate::capture::Capture;
pub use crate::config::Config;
pub use crate::describe::Decoder;
pub use crate::describe::json::apdu as apdu_as_json;
pub use crate::describe::text::apdu as apdu_as_text;
pub use crate::endpoint::Endpoint;
pub use crate::enrolment::{Handover, Notice, Piece, Token};
pub use crate::evidence::{
    AnyReceipt, Content, Message, Record, Signer, Summary, Trust, VerifiedSession,
    verify as verify_evidence,
};
pub use crate::files::LineError;
pub use crate::gateway::cluster::{Frame as HubFrame, split_frame};
pub use crate::inventory::key_list::KeyList;
pub use crate::inventory::{ListOptions, MeterList, to_csv};
pub use crate::meter_key::MeterKey;
pub use crate::name::Name;
pub use crate::policy::{DEFAULT_POLICY, Direction, Draft, Inspected, Policy, RuleKeys};
pub use crate::vault::{Parcel, Sealed, VaultKey, Wrapped};
