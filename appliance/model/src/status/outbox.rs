//! The messages that a field gateway keeps for its meters, and those that it has lost.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What each record of the outbox's files starts with.
pub const OUTBOX_MAGIC: &[u8; 4] = b"AKO1";

/// The meters' own messages that no hub has passed to the head-end yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OutboxStatus {
    pub messages: u64,
    /// How many of them are on the disk.
    pub stored: u64,
    /// The room that they take.
    pub bytes: u64,
    pub capacity_bytes: u64,
    /// How long the oldest has waited, or 0.
    pub oldest_seconds: u64,
}

/// The meters' own messages that one device has reported as lost.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LostMessages {
    pub count: u64,
    /// When the hub heard of the latest.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// Why that one was lost.
    pub cause: String,
}
