//! The records of evidence, and the rules for what is withheld from them and how long they are kept.

pub mod record;
mod retention;
pub mod secrets;
pub mod testing;

use std::time::{SystemTime, UNIX_EPOCH};

pub use self::record::{AnyReceipt, Content, Head, Message, Record};
pub use self::retention::{Cause, Disk, KeyUsage, Plan, Retention, Stored, Usage, WhenFull};
pub use self::secrets::{SecretParts, SegmentScanner, find_secrets};

/// Seconds since 1970, or 0 for an earlier time.
pub fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs())
}
