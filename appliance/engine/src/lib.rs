//! The logic of a hub or a field gateway, with no I/O.
//!
//! The [`Engine`] opens no socket or file, starts no thread, reads no clock, and draws randomness
//! only from the source in its [`Setup`]. The same inputs therefore always give the same actions.
//! A *driver* does the rest: the daemon with real sockets and disks, or a simulator with virtual ones.
//!
//! A driver repeats these steps until [`Engine::is_stopped`]:
//!
//! 1. Carry out each [`Action`] from [`Engine::poll_action`], in order, until there is none.
//! 2. Wait for an [`Input`], or until [`Engine::poll_timeout`].
//! 3. Report the bytes that have been written since, with [`Engine::note_written`] and
//!    [`Engine::note_written_to_hub`].
//! 4. Call [`Engine::handle`] or [`Engine::handle_timeout`].
//!
//! Signing, verifying and storing receipts is slow, so it is a second state machine, the
//! [`EvidenceWriter`], which a driver may run on another thread.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod action;
mod alarms;
mod cluster;
mod directory;
mod engine;
mod expiry;
mod fields;
mod framing;
mod hashing;
mod input;
mod outbox;
mod ports;
mod receipts;
mod relay;
mod setup;
mod sockets;
mod stats;
mod time;
mod wan;

pub use self::action::{Action, Dial, EchoId};
pub use self::alarms::{Alarm, OverBudget};
// For fuzzing.
#[doc(hidden)]
pub use self::cluster::Frame;
pub use self::cluster::{
    BadFrame, ClusterAction, ClusterEvent, LinkId, MAX_FRAME_LEN, Member, Membership, split_frame,
};
pub use self::engine::Engine;
pub use self::framing::StreamFramer;
pub use self::input::{Accepted, Incoming, Input};
pub use self::outbox::OutboxPage;
pub use self::ports::{Port, PortId};
pub use self::receipts::{EvidenceReport, EvidenceStore, EvidenceTask, EvidenceWriter};
pub use self::relay::{BrakeTask, MAX_CLAIMS};
pub use self::setup::{ControlError, RoleSetup, Setup};
pub use self::sockets::{
    ConnectionId, ProbeEvent, Side, SocketAction, SocketError, SocketEvent, Write, WriteOutcome,
};
pub use self::stats::RefusalSummary;
pub use self::time::{Now, Uptime};
pub use self::wan::{EnrolmentReply, KeyTask, KeyUpdate, RegistryTask};
