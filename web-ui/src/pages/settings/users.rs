//! Managing users and API tokens.

use amphikey_model::name::Name;
use amphikey_model::role::{TokenRole, UserRole};
use amphikey_service::access::api_tokens::{ApiToken, TokenLife};
use amphikey_service::access::users::{User, UserChange};
use amphikey_service::access::{Bearer, account, api_tokens, users};
use amphikey_service::paging::Paging;
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{ADMIN, Context, Reply};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings/users", ADMIN.form(users, add_user))
        .route("/settings/user", ADMIN.page(user))
        .route("/settings/user/role", ADMIN.action(change_role, user))
        .route("/settings/user/recover", ADMIN.action(recover, user))
        .route("/settings/user/remove", ADMIN.form(remove_page, remove))
        .route("/settings/tokens", ADMIN.form(tokens, create_token))
        .route("/settings/token/revoke", ADMIN.form(revoke_page, revoke))
}

/// Granting admin access asks for the password again. Otherwise, whoever finds a browser logged in
/// could keep that access: by recovering its account, or through a new admin or token.
fn confirm_if_admin(
    cx: &mut Context<'_>,
    role: UserRole,
    action: &'static str,
    subject: &Name,
) -> Result<()> {
    if role != UserRole::Admin {
        return Ok(());
    }
    let current = cx.text("current");
    account::confirm_password(cx.node, &cx.login, &current, action, subject)
}

#[derive(Template)]
#[template(path = "settings/users.html")]
struct Users {
    frame: Frame,
    users: Vec<User>,
}

fn users(cx: &mut Context<'_>) -> Result<Reply> {
    let users = Paging::all(|paging| users::list(cx.node, paging)).collect::<Result<_>>()?;
    cx.form().prefill("role", UserRole::Viewer);
    cx.show(|frame| Users { frame, users })
}

fn add_user(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, role) = (cx.required("name")?, cx.required("role")?);
    confirm_if_admin(cx, role, "user.add", &name)?;
    users::add(cx.node, &name, role, &cx.text("password"))?;
    let message = format!("{name} can log in now.");
    Ok(Reply::done("/settings/users", message))
}

#[derive(Template)]
#[template(path = "settings/user.html")]
struct EditUser {
    frame: Frame,
    account: User,
}

fn user(cx: &mut Context<'_>) -> Result<Reply> {
    let account = users::show(cx.node, &cx.required("name")?)?;
    cx.form().prefill("role", account.role);
    cx.show(|frame| EditUser { frame, account })
}

fn change_role(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, role): (Name, _) = (cx.required("name")?, cx.required("role")?);
    let mut change = UserChange::default();
    // An unchanged role is left out, so that saving without a password never grants admin access.
    if role != users::show(cx.node, &name)?.role {
        confirm_if_admin(cx, role, "user.update", &name)?;
        change.role = Some(role);
    }
    users::update(cx.node, &name, &change)?;
    let to = match name.as_str() == cx.user_name() {
        true => "/settings",
        false => "/settings/users",
    };
    Ok(Reply::done(to, format!("{name} has the role {role} now.")))
}

fn recover(cx: &mut Context<'_>) -> Result<Reply> {
    let User { name, role, .. } = users::show(cx.node, &cx.required("name")?)?;
    confirm_if_admin(cx, role, "user.update", &name)?;
    let change = UserChange {
        role: None,
        password: Some(cx.text("password")),
        remove_totp: true,
    };
    users::update(cx.node, &name, &change)?;
    let message = format!("{name} can log in with the new password.");
    Ok(Reply::done("/settings/users", message))
}

#[derive(Template)]
#[template(path = "settings/user_remove.html")]
struct RemoveUser {
    frame: Frame,
    name: Name,
}

fn remove_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name = users::show(cx.node, &cx.required("name")?)?.name;
    cx.show(|frame| RemoveUser { frame, name })
}

fn remove(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    users::remove(cx.node, &name)?;
    let message = format!("{name} is removed.");
    Ok(Reply::done("/settings/users", message))
}

#[derive(Template)]
#[template(path = "settings/tokens.html")]
struct Tokens {
    frame: Frame,
    tokens: Vec<ApiToken>,
    /// The token that was just created. It is never shown again.
    created: Option<Bearer>,
}

fn tokens(cx: &mut Context<'_>) -> Result<Reply> {
    show_tokens(cx, None)
}

fn show_tokens(cx: &mut Context<'_>, created: Option<Bearer>) -> Result<Reply> {
    let tokens = Paging::all(|paging| api_tokens::list(cx.node, paging)).collect::<Result<_>>()?;
    cx.form().prefill("role", UserRole::Viewer);
    cx.form().prefill("days", TokenLife::USUAL_DAYS);
    cx.show(|frame| Tokens {
        frame,
        tokens,
        created,
    })
}

fn create_token(cx: &mut Context<'_>) -> Result<Reply> {
    let (name, role): (_, TokenRole) = (cx.required("name")?, cx.required("role")?);
    let life = match cx.text("days").as_str() {
        "never" => TokenLife::UntilRevoked,
        _ => TokenLife::new(cx.optional("days")?, false)?,
    };
    confirm_if_admin(cx, role.into(), "api-token.create", &name)?;
    let issued = api_tokens::create(cx.node, &name, role, life)?;
    cx.form().values.clear();
    show_tokens(cx, Some(issued.secret))
}

#[derive(Template)]
#[template(path = "settings/token_revoke.html")]
struct RevokeToken {
    frame: Frame,
    name: Name,
}

fn revoke_page(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    cx.show(|frame| RevokeToken { frame, name })
}

fn revoke(cx: &mut Context<'_>) -> Result<Reply> {
    let name = cx.required("name")?;
    api_tokens::revoke(cx.node, &name)?;
    let message = format!("The token {name} is revoked.");
    Ok(Reply::done("/settings/tokens", message))
}
