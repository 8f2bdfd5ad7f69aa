//! The parsers, for the targets in `fuzz/`. Only cargo-fuzz builds this module.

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
pub use crate::enrolment::Token;
pub use crate::evidence::{Message, Record, Summary, VerifiedSession, verify as verify_evidence};
pub use crate::files::LineError;
pub use crate::gateway::cluster::{Frame as HubFrame, split_frame};
pub use crate::inventory::key_list::KeyList;
pub use crate::inventory::{MeterList, to_csv};
pub use crate::meter_key::MeterKey;
pub use crate::name::Name;
pub use crate::policy::{DEFAULT_POLICY, Direction, Draft, Inspected, Policy};
pub use crate::vault::{Parcel, Sealed, VaultKey, Wrapped};
