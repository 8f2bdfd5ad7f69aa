//! Listing and verifying the audit log.

use amphikey_store::registry::{AuditFilter, AuditRow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::node::audit_chain;
use crate::node::audit_chain::{AuditVerdict, GENESIS};
use crate::prelude::*;

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct AuditEntry {
    pub sequence: i64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// `user:NAME`, `token:NAME`, `local:ACCOUNT`, `node` or `stranger`.
    pub actor: String,
    pub origin: String,
    #[schema(example = "device.revoke")]
    pub action: String,
    pub subject: String,
    /// Of a refusal, its reason.
    pub detail: String,
    pub refused: bool,
    /// Its place in its chain, from 1.
    pub link: i64,
    /// The hash of the entry before it in its chain.
    pub previous: String,
    pub hash: String,
}

#[derive(Debug, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    pub actor: Option<String>,
    /// Such as `device.revoke`, or `device` for all of that kind.
    pub action: Option<String>,
    pub subject: Option<String>,
    pub refused: Option<bool>,
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    #[param(value_type = Option<String>, format = DateTime)]
    pub until: Option<Timestamp>,
}

/// The newest first.
pub fn list(node: &mut Node, query: &AuditQuery, paging: &Paging) -> Result<Page<AuditEntry>> {
    let filter = AuditFilter {
        actor: query.actor.as_deref(),
        action: query.action.as_deref(),
        subject: query.subject.as_deref(),
        refused: query.refused,
        since: query.since.map(Timestamp::as_millisecond),
        until: query.until.map(Timestamp::as_millisecond),
        before_sequence: paging.after()?,
    };
    let rows = node.view(UserRole::Viewer, "audit.list", |tables| {
        tables.audit_rows(&filter, paging.rows()?)
    })?;
    Ok(paging.page(rows, |entry: &AuditEntry| entry.sequence.to_string()))
}

/// Checks both chains, and that `earlier_head` is still in one.
pub fn verify(node: &mut Node, earlier_head: Option<&str>) -> Result<AuditVerdict> {
    let parse = |text: &str| {
        let hash = hex::decode(text.trim())
            .ok()
            .filter(|hash| hash.len() == GENESIS.len());
        hash.ok_or_else(|| Refusal::invalid("a head is 64 hex digits").at("head"))
    };
    let earlier_head = earlier_head.map(parse).transpose()?;
    node.view(UserRole::Viewer, "audit.verify", |tables| {
        audit_chain::verify(tables, earlier_head)
    })
}

impl From<AuditRow> for AuditEntry {
    fn from(row: AuditRow) -> Self {
        Self {
            sequence: row.sequence,
            at: Timestamp::from_millisecond(row.at).unwrap_or_default(),
            actor: row.actor,
            origin: row.origin,
            action: row.action,
            subject: row.subject,
            detail: row.detail,
            refused: row.refused,
            link: row.link,
            previous: hex::encode(row.previous),
            hash: hex::encode(row.hash),
        }
    }
}
