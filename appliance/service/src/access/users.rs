//! The people who may use the web interface, as an admin manages them.

use amphikey_store::registry::UserRow;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::password;
use crate::brake_ledger::note_account_change;
use crate::clock::now;
use crate::prelude::*;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct User {
    pub name: Name,
    pub role: UserRole,
    /// Logging in also takes a code from an authenticator app.
    pub totp: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_login_at: Option<Timestamp>,
}

/// What is left out stays as it is.
#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    pub role: Option<UserRole>,
    /// Setting one ends the user's logins.
    #[schema(format = Password, min_length = 12)]
    pub password: Option<String>,
    /// For a user who has lost their authenticator app.
    #[serde(default)]
    pub remove_totp: bool,
}

pub fn list(node: &mut Node, paging: &Paging) -> Result<Page<User>> {
    let after = paging.after.as_deref().unwrap_or_default();
    let rows = node.view(UserRole::Admin, "user.list", |tables| {
        tables.users_after(after, paging.rows()?)
    })?;
    Ok(paging.page(rows, |user: &User| user.name.to_string()))
}

pub fn show(node: &mut Node, name: &Name) -> Result<User> {
    node.view(UserRole::Admin, "user.show", |tables| {
        require_user(tables, name)
    })
    .map(User::from)
}

pub fn add(node: &mut Node, name: &Name, role: UserRole, password: &str) -> Result<User> {
    let audited = AuditedAction::admin("user.add", name);
    node.authorise(&audited)?;
    // Outside the transaction, which would keep other writers waiting.
    let password_hash = password::hash_new(password, name.as_str());
    node.change(audited, |tables, audited| {
        audited.detail = format!("role {role}");
        insert_user(tables, name, role, password_hash?).map(User::from)
    })
}

pub fn update(node: &mut Node, name: &Name, change: &UserChange) -> Result<User> {
    let audited = AuditedAction::admin("user.update", name).revoking();
    node.authorise(&audited)?;
    let password_hash = change
        .password
        .as_ref()
        .map(|new| password::hash_new(new, name.as_str()));
    node.change(audited, |tables, audited| {
        let (mut user, mut what) = (require_user(tables, name)?, Vec::new());
        let may_lift = |user: &UserRow| user.role >= UserRole::Operator;
        let could_lift = may_lift(&user);
        if let Some(role) = change.role.filter(|role| *role != user.role) {
            keep_an_admin(tables, &user)?;
            what.push(format!("role {} to {role}", user.role));
            user.role = role;
        }
        if let Some(password_hash) = password_hash {
            user.password_hash = password_hash?;
            tables.delete_logins_of(name, None)?;
            what.push("new password".into());
        }
        if change.remove_totp && user.totp_salt.take().is_some() {
            what.push("second factor removed".into());
        }
        if change.password.is_some() || change.remove_totp || may_lift(&user) != could_lift {
            note_account_change(tables, name)?;
        }
        audited.detail = what.join(", ");
        tables.store_user(&user)?;
        Ok(user.into())
    })
}

pub fn remove(node: &mut Node, name: &Name) -> Result<()> {
    let audited = AuditedAction::admin("user.remove", name).revoking();
    node.change(audited, |tables, _| {
        keep_an_admin(tables, &require_user(tables, name)?)?;
        note_account_change(tables, name)?;
        tables.delete_user(name)
    })
}

pub(super) fn insert_user(
    tables: &Tables<'_>,
    name: &Name,
    role: UserRole,
    password_hash: String,
) -> Result<UserRow> {
    ensure!(
        tables.find_user(name.as_str())?.is_none(),
        Refusal::conflict(format!("there is a user {name:?} already"))
            .at("name")
            .hint("`amphikey user reset` sets a new password")
    );
    let user = UserRow {
        name: name.clone(),
        role,
        password_hash,
        totp_salt: None,
        totp_step: 0,
        created_at: now(),
        last_login_at: None,
    };
    note_account_change(tables, name)?;
    tables.store_user(&user)?;
    Ok(user)
}

pub(super) fn require_user(tables: &Tables<'_>, name: &Name) -> Result<UserRow> {
    let missing = || {
        Refusal::not_found(format!("there is no user {name:?}")).hint("see `amphikey user list`")
    };
    Ok(tables.find_user(name.as_str())?.ok_or_else(missing)?)
}

fn keep_an_admin(tables: &Tables<'_>, leaving: &UserRow) -> Result<()> {
    ensure!(
        leaving.role != UserRole::Admin || tables.count_admins()? > 1,
        Refusal::conflict(format!(
            "{:?} is the only admin; make another one first",
            leaving.name
        ))
        .at("role")
    );
    Ok(())
}

impl From<UserRow> for User {
    fn from(row: UserRow) -> Self {
        Self {
            name: row.name,
            role: row.role,
            totp: row.totp_salt.is_some(),
            created_at: row.created_at,
            last_login_at: row.last_login_at,
        }
    }
}
