//! The tokens with which programs use the REST API.

use amphikey_model::role::TokenRole;
use amphikey_store::registry::ApiTokenRow;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::bearer::Bearer;
use crate::clock::now;
use crate::folder::Revoked;
use crate::node::{Actor, require_confirmed};
use crate::prelude::*;

/// Lets secret scanners recognise a leaked token.
const PREFIX: &str = "amphikey_api1_";
const MAX_DAYS: u32 = 3650;

#[derive(Debug, Clone, Copy)]
pub enum TokenLife {
    Days(u32),
    UntilRevoked,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct ApiToken {
    pub name: Name,
    pub role: TokenRole,
    pub created_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// Null if it lasts until it is revoked.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct IssuedApiToken {
    #[serde(flatten)]
    pub about: ApiToken,
    /// Shown this once.
    #[schema(value_type = String)]
    pub secret: Bearer,
}

pub fn create(
    node: &mut Node,
    name: &Name,
    role: TokenRole,
    life: TokenLife,
) -> Result<IssuedApiToken> {
    let (secret, created_by) = (Bearer::generate(PREFIX), node.actor.name.clone());
    let audited = AuditedAction::admin("api-token.create", name);
    node.change(audited, |tables, audited| {
        let token = ApiTokenRow {
            name: name.clone(),
            role,
            created_by,
            created_at: now(),
            expires_at: life.end()?,
        };
        ensure!(
            tables.insert_api_token(&secret.digest(), &token)?,
            Refusal::conflict(format!("there is an API token {name:?} already")).at("name")
        );
        audited.detail = match token.expires_at {
            Some(end) => format!("role {role}, until {end}"),
            None => format!("role {role}, until it is revoked"),
        };
        Ok(IssuedApiToken {
            about: token.into(),
            secret,
        })
    })
}

pub fn revoke(node: &mut Node, name: &Name) -> Result<()> {
    let audited = AuditedAction::admin("api-token.revoke", name);
    node.authorise(&audited)?;
    let tokens = node.read(|tables| tables.api_token_digests())?;
    let found = tokens.into_iter().find(|(known, _)| known == name);
    let found = found.ok_or_else(|| {
        let missing = Refusal::not_found(format!("there is no API token {name:?}"));
        missing.hint("see `amphikey api-token list`").into()
    });
    let (_, digest) = node.audit_if_refused(&audited, found)?;
    node.revoke_at_once(audited, &[Revoked::ApiToken(digest)], |tables, _| {
        tables.delete_api_token(name).map(drop)
    })
}

pub fn list(node: &mut Node, paging: &Paging) -> Result<Page<ApiToken>> {
    let after = paging.after.as_deref().unwrap_or_default();
    let rows = node.view(UserRole::Admin, "api-token.list", |tables| {
        tables.api_tokens_after(after, paging.rows()?)
    })?;
    Ok(paging.page(rows, |token: &ApiToken| token.name.to_string()))
}

/// Checks the token, and makes it the node's actor.
pub fn authenticate(node: &mut Node, secret: &Bearer) -> Result<()> {
    let digest = secret.digest();
    // Check pending revocations first, which works even if the registry cannot be read.
    let found = match node.folder.is_revoked(&Revoked::ApiToken(digest)) {
        true => None,
        false => node.read_credentials(|tables| {
            require_confirmed(tables)?;
            tables.find_api_token(&digest)
        })?,
    };
    let reason = match found {
        Some(token) if token.expires_at.is_none_or(|end| now() < end) => {
            node.actor = Actor {
                name: format!("token:{}", token.name),
                role: Some(token.role.into()),
                origin: node.actor.origin.clone(),
            };
            return Ok(());
        }
        Some(token) => format!("the API token {:?} has expired", token.name),
        None => "that API token is unknown, or was revoked".into(),
    };
    bail!(Refusal::new(RefusalKind::Unauthenticated, reason))
}

impl TokenLife {
    pub const USUAL_DAYS: u32 = 365;

    /// Tokens expire unless `never_expires` is set.
    pub fn new(days: Option<u32>, never_expires: bool) -> Result<Self, Refusal> {
        match (days, never_expires) {
            (days, false) => Ok(Self::Days(days.unwrap_or(Self::USUAL_DAYS))),
            (None, true) => Ok(Self::UntilRevoked),
            (Some(_), true) => {
                Err(Refusal::invalid("a token that never expires has no days").at("days"))
            }
        }
    }

    fn end(self) -> Result<Option<Timestamp>, Refusal> {
        match self {
            Self::Days(days @ 1..=MAX_DAYS) => Ok(Some(
                now() + SignedDuration::from_hours(24 * i64::from(days)),
            )),
            Self::Days(_) => {
                Err(Refusal::invalid(format!("a token lasts from 1 to {MAX_DAYS} days")).at("days"))
            }
            Self::UntilRevoked => Ok(None),
        }
    }
}

impl From<ApiTokenRow> for ApiToken {
    fn from(row: ApiTokenRow) -> Self {
        Self {
            name: row.name,
            role: row.role,
            created_by: row.created_by,
            created_at: row.created_at,
            expires_at: row.expires_at,
        }
    }
}
