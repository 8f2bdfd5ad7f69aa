//! Evidence of messages, and the audit log.

use askama::Template;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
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
    /// What its receiver has signed became of it.
    pub outcome: Option<Badge>,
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
    /// Messages that rest on their receiver's word alone.
    pub unsigned: Count,
    pub withheld: Count,
}

/// The audit log, newest first.
#[derive(Debug, Template)]
#[template(path = "records/audit.html")]
pub struct Audit {
    pub frame: Frame,
    pub is_filtered: bool,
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

impl AuditEntry {
    /// The action in words that the subject can follow. One without such words shows as it is.
    pub(crate) fn deed(&self) -> &str {
        match self.action.as_str() {
            "account.password" => "Password change",
            "account.totp-off" => "Authenticator app turned off",
            "account.totp-on" => "Authenticator app turned on",
            "api-token.create" => "New API token",
            "api-token.revoke" => "Revocation of the API token",
            "backup.create" => "Backup",
            "backup.restore" => "Restore",
            "backup.set-key" => "New recovery key",
            "device.add" => "New key for",
            "device.announce" => "Next key of",
            "device.budget" => "Data budget of",
            "device.connect" => "Connection as",
            "device.enrol" => "Enrolment of",
            "device.import" => "Import of keys",
            "device.reject" => "Rejection of a key for",
            "device.remove" | "meter.remove" | "user.remove" => "Removal of",
            "device.replace" => "Replacement of",
            "device.revoke" => "Revocation of",
            "device.rotate" => "Order to rotate",
            "device.rotate-all" => "Order to rotate every device",
            "device.rotated" => "Completed rotation of",
            "device.take-over" => "Take-over by",
            "device.trust" => "Confirmation of",
            "evidence.archive" => "Archiving of evidence of",
            "evidence.delete" => "Deletion of evidence of",
            "evidence.export" => "Download of evidence",
            "key.fetched" => "Key fetched from another hub",
            "key.hub-rotated" => "New key of the hub",
            "key.link-rotated" => "New link key",
            "key.retire" => "Retirement of a hub key",
            "key.rotate" => "New hub key",
            "key.rotated" => "New key",
            "login" => "Login",
            "logout" => "Logout",
            "meter.add" => "New meter",
            "meter.import" => "Import of meters",
            "meter.read" => "Test read of",
            "meter.update" | "user.update" => "Change to",
            "node.init" => "Set-up of this node",
            "page.request" => "Request for",
            "policy.apply" | "policy.group" => "Policy change",
            "policy.rollback" => "Policy rollback",
            "recovery.confirm" => "Confirmation of a recovery",
            "token.issue" => "Enrolment token for",
            "token.revoke" => "Cancellation of an enrolment token",
            "user.add" => "New user",
            "user.link" => "Login link for",
            other => other,
        }
    }

    /// Nothing, if it would only repeat the deed or who did it.
    pub(crate) fn shown_subject(&self) -> &str {
        let is_own = self.action.starts_with("log") || self.action.starts_with("account.");
        let is_implied = self.action.starts_with("policy.") || self.action == "node.init";
        if is_implied || is_own && self.subject == self.actor {
            ""
        } else {
            &self.subject
        }
    }
}
