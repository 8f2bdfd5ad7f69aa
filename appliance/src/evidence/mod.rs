//! Evidence of what travelled in Authenticated sessions: stored, exported and verified.
//!
//! Nothing of a Deniable session, and no key management, ever comes here.

mod export;
mod record;
mod report;
mod session;
mod store;
mod summary;
mod verify;

pub use self::export::{Exported, Selection, Withholding, export};
pub use self::record::{Message, Record, device_of, whole_records};
pub use self::report::{VerifiedSession, role};
pub use self::session::{Item, Session, read_session};
pub use self::store::{Retention, Store, StoredFile, stored_files};
pub use self::summary::Summary;
pub use self::verify::{Signer, verify};
