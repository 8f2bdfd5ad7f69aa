//! One's own password and authenticator app.

use amphikey_service::access::{account, logins};
use anyhow::Result;
use axum::Router;

use crate::app::App;
use crate::handler::context::{Reply, Visit};
use crate::handler::route::VIEWER;
use crate::pages::login::new_password;
use crate::views::settings::{Account, StartTotp, StopTotp};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings", VIEWER.page(account))
        .route(
            "/settings/password",
            VIEWER.action(change_password, account),
        )
        .route("/settings/totp", VIEWER.form(totp_page, enable_totp))
        .route(
            "/settings/totp/off",
            VIEWER.form(totp_off_page, disable_totp),
        )
}

fn account(visit: &mut Visit<'_>) -> Result<Reply> {
    let user = logins::authenticate(&mut visit.node, &visit.login)?;
    visit.show(Account {
        frame: visit.frame(),
        has_totp: user.is_some_and(|user| user.totp),
    })
}

fn change_password(visit: &mut Visit<'_>) -> Result<Reply> {
    let (current, new) = (visit.text("current"), new_password(visit)?);
    account::change_password(
        &mut visit.node,
        &visit.caller.app.throttle,
        &visit.login,
        &current,
        &new,
    )?;
    Ok(Reply::done("/settings", "Your password is changed."))
}

fn totp_page(visit: &mut Visit<'_>) -> Result<Reply> {
    // Only after a refused POST, so that no link can choose the secret.
    let salt = visit.frame.form.error.is_some().then(|| visit.text("salt"));
    let offer = account::begin_totp(&mut visit.node, &visit.login, salt.as_deref())?;
    visit.show(StartTotp {
        frame: visit.frame(),
        salt: offer.salt,
        secret: offer.secret.as_str().into(),
        uri: offer.uri.as_str().into(),
    })
}

fn enable_totp(visit: &mut Visit<'_>) -> Result<Reply> {
    let [current, salt, code] = ["current", "salt", "code"].map(|field| visit.text(field));
    account::enable_totp(
        &mut visit.node,
        &visit.caller.app.throttle,
        &visit.login,
        &current,
        &salt,
        &code,
    )?;
    Ok(Reply::done(
        "/settings",
        "From now on, logging in also takes a code from your app.",
    ))
}

fn totp_off_page(visit: &mut Visit<'_>) -> Result<Reply> {
    visit.show(StopTotp {
        frame: visit.frame(),
    })
}

fn disable_totp(visit: &mut Visit<'_>) -> Result<Reply> {
    let current = visit.text("current");
    account::disable_totp(
        &mut visit.node,
        &visit.caller.app.throttle,
        &visit.login,
        &current,
    )?;
    Ok(Reply::done(
        "/settings",
        "Your authenticator app is turned off.",
    ))
}
