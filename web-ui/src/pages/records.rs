//! Evidence of messages, and the audit log.

use askama::Template;

use crate::icon::Icon;
use crate::{Badge, Count, Frame, Listing, Time};

/// Messages that travelled in Authenticated Mode.
#[derive(Debug, Template)]
#[template(path = "records/evidence.html")]
pub struct Evidence {
    pub frame: Frame,
    pub is_filtered: bool,
    pub messages: Listing<Message>,
}

/// A message, and who has signed for it.
#[derive(Debug)]
pub struct Message {
    pub id: String,
    pub time: Time,
    pub device: String,
    pub meter: Option<String>,
    pub is_answer: bool,
    pub services: String,
    pub is_signed: bool,
    pub is_accepted: bool,
}

/// Asks what an evidence file is to hold.
#[derive(Debug, Template)]
#[template(path = "records/export.html")]
pub struct ExportEvidence {
    pub frame: Frame,
}

/// Checks an evidence file.
#[derive(Debug, Template)]
#[template(path = "records/verify.html")]
pub struct VerifyEvidence {
    pub frame: Frame,
    pub verified: Option<Verified>,
}

/// What a sound evidence file holds.
#[derive(Debug)]
pub struct Verified {
    pub sealed_by: String,
    pub sessions: Count,
    pub messages: Count,
    pub withheld: Count,
}

/// The audit log, newest first.
#[derive(Debug, Template)]
#[template(path = "records/audit.html")]
pub struct Audit {
    pub frame: Frame,
    pub entries: Listing<AuditEntry>,
}

/// Something that somebody did, or tried to.
#[derive(Debug)]
pub struct AuditEntry {
    pub time: Time,
    pub actor: String,
    pub origin: String,
    /// Such as `device.revoke`.
    pub action: String,
    pub subject: String,
    pub detail: String,
    pub outcome: Badge,
}
