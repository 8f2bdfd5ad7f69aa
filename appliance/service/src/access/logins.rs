//! Logging in: with a password, or once through a link.

use std::time::Instant;

use amphikey_store::registry::UserRow;
use jiff::SignedDuration;

use super::bearer::Bearer;
use super::users::{User, insert_user, require_user};
use super::{password, totp};
use crate::clock::now;
use crate::node::{Actor, audit_chain, require_confirmed};
use crate::prelude::*;

/// One work shift.
pub const LOGIN_LIFE: SignedDuration = SignedDuration::from_hours(12);
const LOGINS_PER_USER: u32 = 20;
/// Short, since a link stays behind in a terminal and in a browser's history.
const LINK_LIFE: SignedDuration = SignedDuration::from_hours(1);
const WRONG_PASSWORD: &str = "the name or the password is wrong";

/// `code` matters only for a user with a second factor. A refusal at the field `code` means that
/// the password was right.
pub fn log_in(node: &mut Node, name: &str, password: &str, code: &str) -> Result<Bearer> {
    let (name, origin) = (name.trim(), node.actor.origin.clone());
    let found = node.read_credentials(|tables| {
        require_confirmed(tables)?;
        tables.find_user(name)
    })?;
    // An unknown name is not recorded, since it may be a password in the wrong box.
    let audited = AuditedAction::viewer("login", if found.is_some() { name } else { "" });

    let checked = check_password(node, name, found, password);
    let user = node.audit_if_refused(&audited, checked)?;
    if user.totp_salt.is_some() && code.trim().is_empty() {
        node.folder.login_backoff().forgive(&origin, name);
        bail!(wrong("enter the code from your authenticator app", "code"));
    }
    let step = user.totp_salt.map(|it| check_code(node, &user, &it, code));
    let step = node.audit_if_refused(&audited, step.transpose())?;

    let login = start_login(node, audited, |tables| {
        // Check again: another login or an admin may have changed the user meanwhile.
        let mut current = require_user(tables, &user.name)?;
        ensure!(
            (&current.password_hash, current.totp_salt) == (&user.password_hash, user.totp_salt),
            wrong(WRONG_PASSWORD, "password")
        );
        if let Some(step) = step {
            ensure!(
                step > current.totp_step,
                wrong("that code was used already; wait for the next", "code")
            );
            current.totp_step = step;
        }
        Ok(current)
    })?;
    node.folder.login_backoff().succeed(&origin, name);
    Ok(login)
}

/// Does `work` in the name of a user who proves who they are, whoever the node's actor is.
pub(crate) fn as_user<T>(
    node: &mut Node,
    name: &str,
    password: &str,
    code: &str,
    work: impl FnOnce(&mut Node, &Name) -> Result<T>,
) -> Result<T> {
    let caller = node.actor.clone();
    let outcome = log_in(node, name, password, code).and_then(|login| {
        let user = authenticate(node, &login)?.ok_or_else(|| wrong(WRONG_PASSWORD, "password"))?;
        node.write(|tables| tables.delete_login(&login.digest()))?;
        work(node, &user.name)
    });
    node.actor = caller;
    outcome
}

/// If the login is valid, makes its user the node's actor.
pub fn authenticate(node: &mut Node, login: &Bearer) -> Result<Option<User>> {
    let user = node.read_credentials(|tables| tables.user_of_login(&login.digest(), now()))?;
    if let Some(user) = &user {
        node.actor = actor_of(user, node.actor.origin.clone());
    }
    Ok(user.map(User::from))
}

pub fn log_out(node: &mut Node, login: &Bearer) -> Result<()> {
    let Some(user) = authenticate(node, login)? else {
        return Ok(());
    };
    node.change(AuditedAction::viewer("logout", user.name), |tables, _| {
        tables.delete_login(&login.digest())
    })
}

pub fn has_admin(node: &mut Node) -> Result<bool> {
    Ok(node.read(|tables| tables.count_admins())? > 0)
}

/// The secret of a link that creates the first admin, unless one exists. Earlier links stop
/// working.
pub fn issue_setup_link(node: &mut Node) -> Result<Option<Bearer>> {
    node.require(UserRole::Admin, "user.link", "")?;
    if has_admin(node)? {
        return Ok(None);
    }
    // Only using the link is audited, since one may be issued at every start.
    node.write(|tables| issue_link(tables, None)).map(Some)
}

/// The secret of a link that logs a user in, with no password.
pub fn issue_login_link(node: &mut Node, user: &Name) -> Result<Bearer> {
    let audited = AuditedAction::admin("user.link", user);
    node.change(audited, |tables, _| {
        require_user(tables, user)?;
        issue_link(tables, Some(user))
    })
}

/// Whether [`set_up_admin`] would accept the link.
pub fn is_valid_setup_link(node: &mut Node, link: &Bearer) -> Result<bool> {
    node.read(|tables| is_setup_link(tables, link))
}

/// Creates the first admin, and logs them in.
pub fn set_up_admin(node: &mut Node, link: &Bearer, name: &Name, password: &str) -> Result<Bearer> {
    let audited =
        AuditedAction::viewer("user.add", name).with_detail("role admin, through the set-up link");
    let password_hash = match is_valid_setup_link(node, link)? {
        true => password::hash_new(password, name.as_str()),
        false => Err(dead_link().into()),
    };
    let password_hash = node.audit_if_refused(&audited, password_hash)?;
    start_login(node, audited, |tables| {
        ensure!(is_setup_link(tables, link)?, dead_link());
        tables.delete_login_link(&link.digest())?;
        insert_user(tables, name, UserRole::Admin, password_hash)
    })
}

pub fn log_in_by_link(node: &mut Node, link: &Bearer) -> Result<Bearer> {
    let audited = AuditedAction::viewer("login", "").with_detail("through a one-time link");
    start_login(node, audited, |tables| {
        let user = tables.find_login_link(&link.digest(), now())?.flatten();
        tables.delete_login_link(&link.digest())?;
        require_user(tables, &user.ok_or_else(dead_link)?)
    })
}

/// The attempt counts as failed until the caller clears it in the login backoff.
pub(super) fn check_password(
    node: &Node,
    name: &str,
    user: Option<UserRow>,
    password: &str,
) -> Result<UserRow> {
    let backoff = node.folder.login_backoff();
    if let Err(wait) = backoff.begin(Instant::now(), &node.actor.origin, name) {
        let message = format!(
            "too many failed attempts; try again in {} seconds",
            wait.as_secs() + 1
        );
        bail!(Refusal::new(RefusalKind::Throttled, message).at("password"));
    }
    let is_right = password::matches(
        password,
        user.as_ref().map(|user| user.password_hash.as_str()),
    )?;
    Ok(user
        .filter(|_| is_right)
        .ok_or_else(|| wrong(WRONG_PASSWORD, "password"))?)
}

/// Returns the code's time step.
pub(super) fn check_code(
    node: &Node,
    user: &UserRow,
    salt: &totp::Salt,
    code: &str,
) -> Result<i64> {
    let step = totp::Secret::derive(&node.folder, &user.name, salt)?.check(code);
    let message = "that code is wrong, or the clock of this node or of your phone is off";
    Ok(step.ok_or_else(|| wrong(message, "code"))?)
}

/// `admit` runs in the transaction, and returns the user whose credentials are valid.
fn start_login(
    node: &mut Node,
    mut audited: AuditedAction,
    admit: impl FnOnce(&Tables<'_>) -> Result<UserRow>,
) -> Result<Bearer> {
    let (login, origin) = (Bearer::generate(""), node.actor.origin.clone());
    let admitted = node.write(|tables| {
        let mut user = admit(tables)?;
        user.last_login_at = Some(now());
        tables.store_user(&user)?;
        let expires_at = now() + LOGIN_LIFE;
        tables.insert_login(&login.digest(), &user.name, expires_at, LOGINS_PER_USER)?;

        let actor = actor_of(&user, origin);
        audited.subject = user.name.to_string();
        audit_chain::append(tables, &actor, &audited)?;
        Ok(actor)
    });
    node.actor = node.audit_if_refused(&audited, admitted)?;
    Ok(login)
}

fn actor_of(user: &UserRow, origin: String) -> Actor {
    Actor {
        name: format!("user:{}", user.name),
        role: Some(user.role),
        origin,
    }
}

fn issue_link(tables: &Tables<'_>, user: Option<&Name>) -> Result<Bearer> {
    let link = Bearer::generate("");
    tables.store_login_link(&link.digest(), user, now() + LINK_LIFE)?;
    Ok(link)
}

fn is_setup_link(tables: &Tables<'_>, link: &Bearer) -> Result<bool> {
    Ok(tables.count_admins()? == 0 && tables.find_login_link(&link.digest(), now())? == Some(None))
}

fn wrong(message: &str, field: &'static str) -> Refusal {
    Refusal::new(RefusalKind::Unauthenticated, message).at(field)
}

fn dead_link() -> Refusal {
    Refusal::new(
        RefusalKind::Unauthenticated,
        "that link was used, replaced, or is over an hour old",
    )
}

#[cfg(test)]
mod tests;
