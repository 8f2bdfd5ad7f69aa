//! The user's own password and authenticator app.

use amphikey_service::access::{TotpOffer, account};
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{Context, Reply, VIEWER};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/settings", VIEWER.page(account))
        .route("/settings/password", VIEWER.action(set_password, account))
        .route("/settings/totp", VIEWER.form(totp_page, enable_totp))
        .route(
            "/settings/totp/off",
            VIEWER.form(totp_off_page, disable_totp),
        )
}

#[derive(Template)]
#[template(path = "settings/account.html")]
struct Account {
    frame: Frame,
}

fn account(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| Account { frame })
}

fn set_password(cx: &mut Context<'_>) -> Result<Reply> {
    let (current, new) = (cx.text("current"), cx.new_password()?);
    account::change_password(cx.node, &cx.login, &current, &new)?;
    Ok(Reply::done("/settings", "Your password is changed."))
}

#[derive(Template)]
#[template(path = "settings/totp.html")]
struct EnableTotp {
    frame: Frame,
    offer: TotpOffer,
}

fn totp_page(cx: &mut Context<'_>) -> Result<Reply> {
    // Reuse the salt only after a refused POST, so that a link cannot choose the secret.
    let salt = cx.form().error.is_some().then(|| cx.text("salt"));
    let offer = account::begin_totp(cx.node, &cx.login, salt.as_deref())?;
    cx.show(|frame| EnableTotp { frame, offer })
}

fn enable_totp(cx: &mut Context<'_>) -> Result<Reply> {
    let [current, salt, code] = ["current", "salt", "code"].map(|field| cx.text(field));
    account::enable_totp(cx.node, &cx.login, &current, &salt, &code)?;
    let message = "From now on, logging in also takes a code from your app.";
    Ok(Reply::done("/settings", message))
}

#[derive(Template)]
#[template(path = "settings/totp_off.html")]
struct DisableTotp {
    frame: Frame,
}

fn totp_off_page(cx: &mut Context<'_>) -> Result<Reply> {
    cx.show(|frame| DisableTotp { frame })
}

fn disable_totp(cx: &mut Context<'_>) -> Result<Reply> {
    let current = cx.text("current");
    account::disable_totp(cx.node, &cx.login, &current)?;
    let message = "Your authenticator app is turned off.";
    Ok(Reply::done("/settings", message))
}
