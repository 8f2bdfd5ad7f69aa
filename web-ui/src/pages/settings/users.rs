//! Users and API tokens, as an admin runs them.

use amphikey_model::name::Name;
use amphikey_model::role::{TokenRole, UserRole};
use amphikey_service::access::account;
use amphikey_service::access::api_tokens::{self, ApiToken, TokenLife};
use amphikey_service::access::users::{self, User, UserChange};
use amphikey_service::paging::Paging;
use anyhow::Result;
use axum::Router;

use crate::Time;
use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::ADMIN;
use crate::pages::views;
use crate::views::settings::{EditUser, RemoveUser, RevokeToken, TokenRow, Tokens, UserRow, Users};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings/users", ADMIN.form(users, add_user))
        .route("/settings/user", ADMIN.page(user))
        .route("/settings/user/role", ADMIN.action(change_role, user))
        .route("/settings/user/recover", ADMIN.action(recover, user))
        .route("/settings/user/remove", ADMIN.form(remove_page, remove))
        .route(
            "/settings/tokens",
            ADMIN.form(|visit| tokens(visit, None), create_token),
        )
        .route(
            "/settings/token/revoke",
            ADMIN.form(revoke_page, revoke_token),
        )
}

/// Whatever hands out an admin's access asks for the password again. Otherwise whoever finds a
/// login left open could keep it: by recovering its account, or through a new admin or token.
fn confirm_if_admin(
    visit: &mut Visit<'_>,
    role: UserRole,
    action: &'static str,
    subject: &Name,
) -> Result<()> {
    if role != UserRole::Admin {
        return Ok(());
    }
    let (throttle, current) = (&visit.caller.app.throttle, visit.text("current"));
    account::confirm_password(
        &mut visit.node,
        throttle,
        &visit.login,
        &current,
        action,
        subject,
    )
}

fn users(visit: &mut Visit<'_>) -> Result<Reply> {
    let users = Paging::all(|paging| users::list(&mut visit.node, paging));
    let users = users
        .map(|user| user.map(user_row))
        .collect::<Result<_>>()?;
    visit.form().suggest("role", UserRole::Viewer);
    visit.show(Users {
        frame: visit.frame(),
        users,
    })
}

fn add_user(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, role) = (visit.required("name")?, visit.required("role")?);
    confirm_if_admin(visit, role, "user.add", &name)?;
    let password = visit.text("password");
    users::add(&mut visit.node, &name, role, &password)?;
    Ok(Reply::done(
        "/settings/users",
        format!("{name} can log in now."),
    ))
}

fn user(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let user = users::show(&mut visit.node, &name)?;
    visit.form().suggest("role", user.role);
    visit.show(EditUser {
        frame: visit.frame(),
        account: user_row(user),
    })
}

fn change_role(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, role): (Name, _) = (visit.required("name")?, visit.required("role")?);
    // Saving an admin's form as it is hands out nothing, and so changes nothing.
    let current = users::show(&mut visit.node, &name)?.role;
    if role != current {
        confirm_if_admin(visit, role, "user.update", &name)?;
    }
    users::update(
        &mut visit.node,
        &name,
        &UserChange {
            role: (role != current).then_some(role),
            ..UserChange::default()
        },
    )?;
    let to = if name.as_str() == visit.user() {
        "/settings"
    } else {
        "/settings/users"
    };
    Ok(Reply::done(to, format!("{name} has the role {role} now.")))
}

fn recover(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let role = users::show(&mut visit.node, &name)?.role;
    confirm_if_admin(visit, role, "user.update", &name)?;
    let change = UserChange {
        role: None,
        password: Some(visit.text("password")),
        remove_totp: true,
    };
    users::update(&mut visit.node, &name, &change)?;
    Ok(Reply::done(
        "/settings/users",
        format!("{name} can log in with the new password."),
    ))
}

fn remove_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    let name = users::show(&mut visit.node, &name)?.name.to_string();
    visit.show(RemoveUser {
        frame: visit.frame(),
        name,
    })
}

fn remove(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    users::remove(&mut visit.node, &name)?;
    Ok(Reply::done(
        "/settings/users",
        format!("{name} is removed."),
    ))
}

fn tokens(visit: &mut Visit<'_>, created: Option<String>) -> Result<Reply> {
    let tokens = Paging::all(|paging| api_tokens::list(&mut visit.node, paging));
    let tokens = tokens
        .map(|token| token.map(token_row))
        .collect::<Result<_>>()?;
    visit.form().suggest("role", UserRole::Viewer);
    visit.form().suggest("days", TokenLife::USUAL_DAYS);
    visit.show(Tokens {
        frame: visit.frame(),
        tokens,
        created: created.map(Into::into),
    })
}

fn create_token(visit: &mut Visit<'_>) -> Result<Reply> {
    let (name, role): (_, TokenRole) = (visit.required("name")?, visit.required("role")?);
    let life = match visit.text("days").as_str() {
        "never" => TokenLife::UntilRevoked,
        _ => TokenLife::new(visit.optional("days")?, false)?,
    };
    confirm_if_admin(visit, role.into(), "api-token.create", &name)?;
    let issued = api_tokens::create(&mut visit.node, &name, role, life)?;
    visit.form().values.clear();
    tokens(visit, Some(issued.secret.expose().into()))
}

fn revoke_page(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required::<Name>("name")?.to_string();
    visit.show(RevokeToken {
        frame: visit.frame(),
        name,
    })
}

fn revoke_token(visit: &mut Visit<'_>) -> Result<Reply> {
    let name = visit.required("name")?;
    api_tokens::revoke(&mut visit.node, &name)?;
    Ok(Reply::done(
        "/settings/tokens",
        format!("The token {name} is revoked."),
    ))
}

fn user_row(user: User) -> UserRow {
    UserRow {
        name: user.name.to_string(),
        role: views::role(user.role),
        has_totp: user.totp,
        last_login: user.last_login_at.map(Time),
    }
}

fn token_row(token: ApiToken) -> TokenRow {
    TokenRow {
        name: token.name.to_string(),
        role: views::role(token.role.into()),
        added: Time(token.created_at),
        expires: token.expires_at.map(Time),
    }
}
