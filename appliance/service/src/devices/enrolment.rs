//! Enrolment tokens. Expiry goes by the hub's clock alone.

use std::slice;

use amphikey::{Epoch, PublicKey};
use amphikey_model::config::Hub;
use amphikey_model::device::KeyState;
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::enrolment::{MAX_URLS, Token};
use amphikey_model::random;
use amphikey_store::registry::TokenRow;
use clap::ValueEnum;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::key_states::add_key;
use crate::access::Bearer;
use crate::clock::now;
use crate::cluster::membership;
use crate::cluster::membership::Membership;
use crate::keys::hub_sync::current_hub_key;
use crate::lookup::key_in;
use crate::node::{audit_chain, require_confirmed};
use crate::prelude::*;

const DEFAULT_SECONDS: u32 = 24 * 3600;
const MAX_SECONDS: u32 = 90 * 24 * 3600;

/// What becomes of the key that a token brings.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ValueEnum,
    utoipa::ToSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TokenPurpose {
    /// It is trusted, unless the device has a key in force: then it waits for approval.
    #[default]
    Enrol,
    /// It waits until a person approves its fingerprint.
    Approve,
    /// It is trusted, and the device's key in force is revoked. The meters stay.
    Replace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, utoipa::ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TokenState {
    Open,
    Used,
    Expired,
    Revoked,
}

#[derive(Debug, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub device: Name,
    #[serde(default)]
    pub purpose: TokenPurpose,
    /// How long it lasts. Left out, a day.
    #[schema(minimum = 1, maximum = 7_776_000)]
    pub seconds: Option<u32>,
    /// Where the gateway reaches the hub. Left out, the hub's `public_urls`, or else its WAN address.
    #[serde(default, with = "amphikey_model::as_text::List")]
    #[schema(value_type = Vec<String>, max_items = 8, example = json!(["tcp://hub.example:1154"]))]
    pub urls: Vec<Endpoint>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct EnrolmentToken {
    pub id: i64,
    pub device: Name,
    pub purpose: TokenPurpose,
    pub state: TokenState,
    pub created_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
    /// The fingerprint of the key that it has enrolled.
    pub used_by: Option<String>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct IssuedToken {
    #[serde(flatten)]
    pub about: EnrolmentToken,
    /// For `amphikey enrol`. It is shown this once.
    #[schema(value_type = String)]
    pub token: Bearer,
    pub urls: Vec<String>,
    /// Whether a person will have to approve the key that it brings, as things stand.
    pub needs_approval: bool,
}

/// The outcome of an enrolment.
#[derive(Debug)]
pub struct Admission {
    pub device: Name,
    pub is_trusted: bool,
}

pub fn issue(node: &mut Node, new: NewToken) -> Result<IssuedToken> {
    let audited = AuditedAction::operator("token.issue", &new.device);
    node.authorise(&audited)?;
    let hub = node.hub()?.clone();
    let (id, hub_key) = (
        Epoch::generate(&mut random::system()),
        current_hub_key(node)?,
    );
    let (link_secret, removed) = (node.link_secret()?, membership::remembered(node)?.removed);
    let secret = link_secret.derive_token(id);
    let (hub_ap_title, created_by) = (node.config.ap_title.clone(), node.actor.name.clone());

    node.change(audited, |tables, audited| {
        let names_all_hubs = new.urls.is_empty() && hub.database.is_some();
        let mut urls = public_urls(new.urls, &hub)?;
        if names_all_hubs {
            let members = Membership::read(tables, &link_secret, removed)?.members;
            for url in members.into_iter().flat_map(|member| member.urls) {
                if urls.len() < MAX_URLS && !urls.contains(&url) {
                    urls.push(url);
                }
            }
        }
        let needs_approval = needs_approval(tables, &new.device, new.purpose)?;
        let created_at = now();
        let mut row = TokenRow {
            number: 0,
            id,
            device: new.device,
            purpose: new.purpose.to_string(),
            hub_key,
            created_by,
            created_at,
            expires_at: created_at.checked_add(lifetime(new.seconds)?)?,
            is_revoked: false,
            used_by: None,
        };
        row.number = tables.insert_token(&row)?;
        audited.detail = format!(
            "token {} ({}), until {}",
            row.number, row.purpose, row.expires_at
        );
        let shown = urls.iter().map(Endpoint::to_string).collect();
        let token = Token {
            hub: hub_key,
            secret,
            hub_ap_title,
            urls,
            release_key: crate::release_key::registered(tables)?,
        };
        Ok(IssuedToken {
            about: describe(row)?,
            token: Bearer::from_text(&token.to_text()),
            urls: shown,
            needs_approval,
        })
    })
}

/// The newest first.
pub fn list(node: &mut Node, paging: &Paging) -> Result<Page<EnrolmentToken>> {
    node.hub()?;
    node.view(UserRole::Viewer, "token.list", |tables| {
        let rows = tables.tokens_before(paging.after()?.unwrap_or(i64::MAX), paging.rows()?)?;
        let tokens = rows.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(paging.page(tokens, |token: &EnrolmentToken| token.id.to_string()))
    })
}

pub fn revoke(node: &mut Node, id: i64) -> Result<()> {
    let audited = AuditedAction::operator("token.revoke", id).revoking();
    node.change(audited, |tables, audited| {
        let Some(row) = tables.token_numbered(id)? else {
            bail!(
                Refusal::not_found(format!("there is no token {id}"))
                    .hint("see `amphikey token list`")
            );
        };
        (audited.subject, audited.detail) = (row.device.to_string(), format!("token {id}"));
        ensure!(
            row.used_by.is_none(),
            Refusal::conflict(format!(
                "token {id} has been used; to undo that, revoke the device {:?}",
                row.device
            ))
        );
        tables.revoke_token(id)
    })
}

/// Registers a key whose holder has proved the token. The same request may be repeated, since the
/// answer can be lost.
pub fn redeem(node: &mut Node, id: Epoch, key: PublicKey) -> Result<Admission> {
    let actor = node.actor.clone();
    let mut audited = AuditedAction::operator("device.enrol", "");
    let outcome = node.hub_registry()?.write(|tables| {
        require_confirmed(tables)?;
        let Some(row) = tables.token_with_id(id)? else {
            bail!(Refusal::not_found("it has no record of this token"));
        };
        let fingerprint = key.fingerprint();
        audited.subject = row.device.to_string();
        audited.detail = format!("token {}, key {fingerprint}", row.number);
        if row.used_by != Some(fingerprint) {
            spend(tables, &row, key, &mut audited)?;
            let mut by_token = actor.clone();
            by_token.name = format!("enrolment-token:{}", row.number);
            audit_chain::append(tables, &by_token, &audited)?;
        }
        match tables.find_key(&fingerprint)? {
            Some((state @ (KeyState::Verified | KeyState::Pending), Some(device))) => {
                let is_trusted = state == KeyState::Verified;
                Ok(Admission { device, is_trusted })
            }
            _ => bail!(Refusal::conflict(
                "the token has been used, and its key withdrawn since"
            )),
        }
    });
    if let Some(refusal) = outcome.as_ref().err().and_then(Refusal::within) {
        node.audit_refusal(&audited, &refusal.message);
    }
    outcome
}

fn spend(
    tables: &Tables<'_>,
    row: &TokenRow,
    key: PublicKey,
    audited: &mut AuditedAction,
) -> Result<()> {
    let spent = |how: &str| Refusal::conflict(format!("the token {how}; ask for a new one"));
    match state_of(row) {
        TokenState::Open => {}
        TokenState::Used => bail!(spent("has been used by another gateway")),
        TokenState::Expired => bail!(spent(&format!("expired at {}", row.expires_at))),
        TokenState::Revoked => bail!(spent("has been revoked")),
    }
    let (purpose, fingerprint) = (purpose_of(row)?, key.fingerprint());
    let keys = tables.keys_of(&row.device)?;
    let in_force = key_in(&keys, KeyState::Verified).map(|old| old.key.fingerprint());
    ensure!(
        purpose != TokenPurpose::Replace || in_force != Some(fingerprint),
        Refusal::conflict(
            "this gateway has the key of the one that it is to replace; empty its state folder, and \
             enrol it again with the same token"
        )
    );
    match in_force.filter(|old| *old != fingerprint) {
        Some(old) if purpose == TokenPurpose::Replace => {
            tables.change_key_state(&row.device, KeyState::Verified, KeyState::Revoked)?;
            audited.detail += &format!(", in place of {old}, which is revoked");
        }
        Some(old) => audited.detail += &format!(", which waits for approval behind {old}"),
        None => {}
    }
    add_key(tables, &row.device, key, purpose != TokenPurpose::Approve)?;
    tables.note_first_hub_key(&fingerprint, &row.hub_key)?;
    tables.spend_token(row.number, &fingerprint)?;
    tables.revoke_tokens_of(slice::from_ref(&row.device), None)
}

fn needs_approval(tables: &Tables<'_>, device: &Name, purpose: TokenPurpose) -> Result<bool> {
    Ok(match purpose {
        TokenPurpose::Enrol => key_in(&tables.keys_of(device)?, KeyState::Verified).is_some(),
        TokenPurpose::Approve => true,
        TokenPurpose::Replace => {
            let unknown = Refusal::not_found(format!("there is no device {device:?} to replace"));
            ensure!(tables.has_device(device)?, unknown.at("device"));
            false
        }
    })
}

fn lifetime(seconds: Option<u32>) -> Result<SignedDuration> {
    let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
    ensure!(
        (1..=MAX_SECONDS).contains(&seconds),
        Refusal::invalid("a token lasts from a second to 90 days").at("seconds")
    );
    Ok(SignedDuration::from_secs(seconds.into()))
}

fn public_urls(given: Vec<Endpoint>, hub: &Hub) -> Result<Vec<Endpoint>> {
    let urls = if given.is_empty() {
        hub.public_urls.clone()
    } else {
        given
    };
    ensure!(
        urls.len() <= MAX_URLS,
        Refusal::invalid(format!("a token holds at most {MAX_URLS} addresses")).at("urls")
    );
    if !urls.is_empty() {
        return Ok(urls);
    }
    ensure!(
        !hub.wan.ip().is_unspecified() && hub.wan.port() != 0,
        Refusal::conflict(format!(
            "this hub listens at {}, which does not tell a gateway where to dial; give its public \
             address, or set public_urls in amphikey.toml",
            hub.wan
        ))
        .at("urls")
        .hint("for one token, add `--url tcp://HOST:PORT`")
    );
    Ok([Scheme::Tcp, Scheme::Udp]
        .map(|scheme| Endpoint::new(scheme, hub.wan))
        .into())
}

fn state_of(row: &TokenRow) -> TokenState {
    if row.used_by.is_some() {
        TokenState::Used
    } else if row.is_revoked {
        TokenState::Revoked
    } else if now() >= row.expires_at {
        TokenState::Expired
    } else {
        TokenState::Open
    }
}

fn purpose_of(row: &TokenRow) -> Result<TokenPurpose> {
    TokenPurpose::from_str(&row.purpose, false).map_err(anyhow::Error::msg)
}

fn describe(row: TokenRow) -> Result<EnrolmentToken> {
    Ok(EnrolmentToken {
        id: row.number,
        purpose: purpose_of(&row)?,
        state: state_of(&row),
        device: row.device,
        created_by: row.created_by,
        created_at: row.created_at,
        expires_at: row.expires_at,
        used_by: row.used_by.map(|key| key.to_string()),
    })
}
