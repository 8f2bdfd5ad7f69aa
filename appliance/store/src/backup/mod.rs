//! A node's state in one file, which only the offline recovery key opens.
//!
//! `archive` is a signed run of files, and `stream` encrypts it in chunks. Neither holds more
//! than a chunk in memory, or knows what a state folder is.
//! `docs/specification/file-formats.md` has the format.

mod archive;
mod recovery;
pub mod stream;

pub use self::archive::{Entry, Kind, Manifest, NodeRole, Reader, Writer};
pub use self::recovery::{RecoveryKey, RecoveryPublicKey};
pub use self::stream::MAGIC;

/// ML-KEM-768 + X25519.
type Kem = hpke::kem::XWing;
