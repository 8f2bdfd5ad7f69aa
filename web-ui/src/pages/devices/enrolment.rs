//! Enrolment tokens.

use amphikey_model::refusal::Refusal;
use amphikey_service::devices::enrolment;
use amphikey_service::devices::enrolment::{
    EnrolmentToken, IssuedToken, NewToken, TokenPurpose, TokenState,
};
use anyhow::Result;
use askama::Template;
use axum::Router;

use super::retirement::replace_page;
use crate::app::App;
use crate::handler::{Context, OPERATOR, Reply, at_field};
use crate::widgets::*;

const DAY_IN_SECONDS: u32 = 24 * 3600;

pub fn routes() -> Router<App> {
    let enrol = |cx: &mut Context<'_>| issue(cx, TokenPurpose::Enrol);
    let replace = |cx: &mut Context<'_>| issue(cx, TokenPurpose::Replace);
    Router::new()
        .route("/devices/enrol", OPERATOR.form(page, enrol))
        .route("/devices/enrol/cancel", OPERATOR.action(cancel, page))
        .route(
            "/device/replace/token",
            OPERATOR.action(replace, replace_page),
        )
}

#[derive(Template)]
#[template(path = "devices/enrol.html")]
struct Enrol {
    frame: Frame,
    open: Listing<EnrolmentToken>,
}

fn page(cx: &mut Context<'_>) -> Result<Reply> {
    // This also renders a failed cancellation, whose paging links must point here.
    cx.frame.path = "/devices/enrol".into();
    let mut tokens = enrolment::list(cx.node, &cx.paging())?;
    tokens.items.retain(|token| token.state == TokenState::Open);
    let open = cx.listing(tokens, &[]);
    cx.form().prefill("seconds", DAY_IN_SECONDS);
    cx.show(|frame| Enrol { frame, open })
}

/// Shows a new token, once.
#[derive(Template)]
#[template(path = "devices/token.html")]
struct Issued {
    frame: Frame,
    issued: IssuedToken,
}

fn issue(cx: &mut Context<'_>, purpose: TokenPurpose) -> Result<Reply> {
    let new = NewToken {
        device: cx.required("name")?,
        purpose,
        seconds: cx.optional("seconds")?,
        urls: cx.optional("hub")?.into_iter().collect(),
    };
    let at_hub = |error| match Refusal::within(&error).and_then(|it| it.field) {
        Some("urls") => at_field("hub")(error),
        _ => error,
    };
    let issued = enrolment::issue(cx.node, new).map_err(at_hub)?;
    cx.show(|frame| Issued { frame, issued })
}

fn cancel(cx: &mut Context<'_>) -> Result<Reply> {
    enrolment::revoke(cx.node, cx.required("id")?)?;
    Ok(Reply::done("/devices/enrol", "The token is cancelled."))
}
