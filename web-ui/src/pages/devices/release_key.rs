//! The key that packages must be signed with.

use amphikey_service::release_key;
use anyhow::Result;
use askama::Template;
use axum::Router;

use crate::app::App;
use crate::handler::{ADMIN, Context, Reply, at_field};
use crate::widgets::*;

pub fn routes() -> Router<App> {
    Router::new().route("/devices/release-key", ADMIN.form(page, set))
}

#[derive(Template)]
#[template(path = "devices/release_key.html")]
struct ReleaseKey {
    frame: Frame,
    fingerprint: Option<String>,
}

fn page(cx: &mut Context<'_>) -> Result<Reply> {
    let fingerprint = release_key::get(cx.node)?.map(|key| key.fingerprint.to_string());
    cx.show(|frame| ReleaseKey { frame, fingerprint })
}

fn set(cx: &mut Context<'_>) -> Result<Reply> {
    let text = cx.file()?.key_text()?;
    release_key::set(cx.node, &text).map_err(at_field("file"))?;
    Ok(Reply::done(
        "/devices/release-key",
        "The release key is set.",
    ))
}
