//! Evidence of what travelled in Authenticated sessions: stored, exported and verified.
//!
//! Nothing of a Deniable session, and no key management, ever comes here.

mod age;
mod closing;
mod export;
mod record;
mod report;
mod retention;
mod secrets;
mod session;
mod store;
mod summary;
#[cfg(test)]
pub mod testing;
mod verify;

use std::time::{SystemTime, UNIX_EPOCH};

pub use self::age::{AgeClock, PLAUSIBLE_FROM};
pub use self::closing::close_session;
pub use self::export::{Export, Exported, Selection, Withholding, meter_of};
pub use self::record::{AnyReceipt, Content, Head, Message, Record, whole_records};
pub use self::report::{MessageCounts, VerifiedSession, role, timestamp};
pub use self::retention::{Cause, Disk, KeyUsage, Plan, Retention, Stored, Usage, WhenFull};
pub use self::secrets::{SecretParts, SegmentScanner, find_secrets};
pub use self::session::{Contents, Item, Session};
pub use self::store::{OpenSessions, Store, StoredFile, stored_files, stored_names};
pub use self::summary::Summary;
pub use self::verify::{Signer, Trust, verify};

/// Seconds since 1970, or 0 for an earlier time.
pub fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs())
}
