//! What any user may do to their own account. Each change asks for the password again, so that an
//! unattended login cannot take the account over.

use amphikey_model::random;
use amphikey_store::registry::UserRow;
use rand::RngExt;

use super::bearer::Bearer;
use super::logins::{check_code, check_password};
use super::totp::TotpOffer;
use super::users::require_user;
use super::{logins, password, totp};
use crate::clock::now;
use crate::prelude::*;

/// A wrong `current` is refused at the field `current`, and a weak `new` at `password`.
pub fn change_password(node: &mut Node, login: &Bearer, current: &str, new: &str) -> Result<()> {
    change_account(node, login, current, "account.password", |_, user| {
        let password_hash = password::hash_new(new, user.name.as_str())?;
        Ok(|user: &mut UserRow| user.password_hash = password_hash)
    })
}

/// Offers a second factor, and stores nothing. The `salt` of an earlier offer shows that offer
/// again.
pub fn begin_totp(node: &mut Node, login: &Bearer, salt: Option<&str>) -> Result<TotpOffer> {
    let user = own_account(node, login)?;
    ensure!(user.totp_salt.is_none(), has_totp());
    let salt = salt.map_or_else(|| Ok(random::system().random()), parse_salt)?;
    totp::prepare(&node.folder)?;
    let account = format!(
        "{} on {} {}",
        user.name,
        node.config.role.name(),
        node.config.ap_title
    );
    Ok(totp::Secret::derive(&node.folder, &user.name, &salt)?.offer(&salt, &account))
}

pub fn enable_totp(
    node: &mut Node,
    login: &Bearer,
    current: &str,
    salt: &str,
    code: &str,
) -> Result<()> {
    change_account(node, login, current, "account.totp-on", |node, user| {
        ensure!(user.totp_salt.is_none(), has_totp());
        let salt = parse_salt(salt)?;
        let step = check_code(node, user, &salt, code).map_err(at_fault("code"))?;
        Ok(move |user: &mut UserRow| (user.totp_salt, user.totp_step) = (Some(salt), step))
    })
}

pub fn disable_totp(node: &mut Node, login: &Bearer, current: &str) -> Result<()> {
    change_account(node, login, current, "account.totp-off", |_, _| {
        Ok(|user: &mut UserRow| user.totp_salt = None)
    })
}

/// Checks the user's password before a page grants admin access. A refusal is audited under
/// `action`.
pub fn confirm_password(
    node: &mut Node,
    login: &Bearer,
    current: &str,
    action: &'static str,
    subject: &Name,
) -> Result<()> {
    let user = own_account(node, login)?;
    let checked = check_own_password(node, user, current).map(drop);
    node.audit_if_refused(&AuditedAction::admin(action, subject), checked)
}

fn check_own_password(node: &Node, user: UserRow, current: &str) -> Result<UserRow> {
    ensure!(
        !current.is_empty(),
        Refusal::invalid("enter your own password, to confirm this").at("current")
    );
    let name = user.name.clone();
    let checked = check_password(node, name.as_str(), Some(user), current);
    let user = checked.map_err(at_fault("current"))?;
    node.folder
        .login_backoff()
        .forgive(&node.actor.origin, name.as_str());
    Ok(user)
}

/// `prepare` does the slow part before the transaction. The user's other logins end.
fn change_account<Edit: FnOnce(&mut UserRow)>(
    node: &mut Node,
    login: &Bearer,
    current: &str,
    action: &'static str,
    prepare: impl FnOnce(&Node, &UserRow) -> Result<Edit>,
) -> Result<()> {
    let user = own_account(node, login)?;
    let name = user.name.clone();
    let checked = check_own_password(node, user, current);
    let edit = checked.and_then(|user| prepare(node, &user));
    let audited = AuditedAction::viewer(action, &name);
    node.change(audited, |tables, _| {
        let edit = edit?;
        // An admin may have reset the password meanwhile. Do not overwrite that.
        ensure!(
            tables.user_of_login(&login.digest(), now())?.is_some(),
            logged_out()
        );
        let mut user = require_user(tables, &name)?;
        edit(&mut user);
        tables.store_user(&user)?;
        tables.delete_logins_of(&name, Some(&login.digest()))
    })
}

fn own_account(node: &mut Node, login: &Bearer) -> Result<UserRow> {
    let user = logins::authenticate(node, login)?.ok_or_else(logged_out)?;
    node.read(|tables| require_user(tables, &user.name))
}

/// For a user who is logged in, a wrong password or code is a form error, and not a failed login.
fn at_fault(field: &'static str) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| match error.downcast::<Refusal>() {
        Ok(refusal) if refusal.kind == RefusalKind::Throttled => refusal.at(field).into(),
        Ok(refusal) if field == "code" => Refusal::invalid(refusal.message).at(field).into(),
        Ok(_) => Refusal::invalid("that is not your password")
            .at(field)
            .into(),
        Err(error) => error,
    }
}

fn parse_salt(text: &str) -> Result<totp::Salt, Refusal> {
    hex::FromHex::from_hex(text).map_err(|_| Refusal::invalid("start again from the QR code"))
}

fn has_totp() -> Refusal {
    Refusal::conflict("you have a second factor already; turn that off first")
}

fn logged_out() -> Refusal {
    Refusal::new(RefusalKind::Unauthenticated, "your login has ended")
}
