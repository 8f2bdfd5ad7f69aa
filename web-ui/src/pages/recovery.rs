//! What may be out of date after a restore or a database rewind, and confirming it.

use amphikey_model::name::Name;
use amphikey_service::backup::recovery;
use amphikey_service::backup::recovery::Review;
use amphikey_service::devices;
use anyhow::Result;
use askama::Template;
use axum::Router;
use jiff::Timestamp;

use crate::app::App;
use crate::handler::{ADMIN, Context, Reply};
use crate::widgets::*;

/// In each of the page's two lists.
const MAX_DEVICES_SHOWN: usize = 50;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/recovery", ADMIN.form(page, confirm))
        .route("/recovery/accept", ADMIN.action(accept, page))
}

#[derive(Template)]
#[template(path = "recovery.html")]
struct Recovery {
    frame: Frame,
    review: Review,
}

impl Recovery {
    /// The code to confirm with, and the time after which changes were lost.
    fn unconfirmed(&self) -> Option<(&String, Timestamp)> {
        let as_of = self.review.recoveries.iter().map(|it| it.as_of).min();
        self.review.code.as_ref().zip(as_of)
    }
}

fn page(cx: &mut Context<'_>) -> Result<Reply> {
    let review = recovery::review(cx.node)?;
    cx.show(|frame| Recovery { frame, review })
}

fn confirm(cx: &mut Context<'_>) -> Result<Reply> {
    recovery::confirm(cx.node, &cx.text("code"))?;
    let message = "Confirmed. Devices, API tokens and users are let in again.";
    Ok(Reply::done("/recovery", message))
}

fn accept(cx: &mut Context<'_>) -> Result<Reply> {
    let name: Name = cx.required("name")?;
    devices::trust(cx.node, &name, cx.required("fingerprint")?)?;
    Ok(Reply::done("/recovery", format!("{name} has its new key.")))
}
