//! Evidence of what travelled in Authenticated sessions: stored, exported and verified.
//!
//! Nothing of a Deniable session, and no key management, ever comes here.

mod age;
mod broadcast;
mod closing;
mod export;
mod report;
mod session;
mod store;
mod summary;
mod verify;

pub use self::age::{AgeClock, PLAUSIBLE_FROM};
pub use self::broadcast::Reports;
pub use self::closing::close_session;
pub use self::export::{Export, Exported, Selection, Withholding, meter_of};
pub use self::report::{MessageCounts, VerifiedSession, role, timestamp};
pub use self::session::{Contents, Item, Session};
pub use self::store::{OpenSessions, Store, StoredFile, stored_files, stored_names};
pub use self::summary::Summary;
pub use self::verify::{Signer, TrustedKeys, verify};
